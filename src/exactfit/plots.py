"""Pictures of the paper's experiments. They need Matplotlib, and leave pyplot's state alone."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from exactfit.errors import InputError, require
from exactfit.paper.instances import PAPER_BOUND, PAPER_P, SPARSE_P, SPARSE_TERMS
from exactfit.paper.theory import impossible_log2_noise, sharp_log2_noise, tolerated_log2_noise

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from exactfit.paper.experiments import Cell, Score

_STYLES: dict[str, dict[str, Any]] = {
    "paper": {"color": "#d55e00", "marker": "s", "markersize": 7, "fillstyle": "none", "ls": "--"},
    "solve": {"color": "#0072b2", "marker": "o", "markersize": 4},
    "lasso": {"color": "#999999", "marker": "v", "markersize": 4},
    "basis pursuit": {"color": "#009e73", "marker": "^", "markersize": 4},
    "OMP": {"color": "#cc79a7", "marker": "d", "markersize": 4},
}


def draw_experiment(scores: Sequence[Score]) -> Figure:
    """Draw the scores that `paper.reproduce` gave for the cells of one figure."""
    drawers = {
        "figure1": _figure1,
        "figure2": _figure2,
        "phase": _phase_diagram,
        "samples": _samples,
    }
    names = {score.cell.figure for score in scores}
    if len(names) != 1 or not names <= drawers.keys():
        raise InputError(f"scores must all belong to one of {', '.join(drawers)}")
    figure = require("matplotlib.figure", "plot").Figure(layout="constrained")
    title, p = (
        drawers[name := names.pop()](figure, scores),
        SPARSE_P if name == "samples" else PAPER_P,
    )
    figure.suptitle(f"{title} (p = {p}, {scores[0].trials} trials a cell)")
    return figure


def _figure1(figure: Figure, scores: Sequence[Score]) -> str:
    panels = _group(scores, lambda cell: cell.n)
    figure.set_size_inches(11, 6)
    grid = figure.subplots(2, len(panels), sharex=True, sharey="row", squeeze=False)
    for (n, part), rates, times in zip(panels.items(), *grid, strict=True):
        _curves(rates, part, "ELO", lambda s: (s.cell.alpha, s.recovered / s.trials))
        _curves(times, part, "ELO", lambda s: (s.cell.alpha, s.seconds))
        rates.axvspan(0, 1, color="0.92", zorder=0, label="no failures in the paper")
        rates.set(title=f"n = {n}", xlim=(0.1, 2.9), ylim=(-0.05, 1.05))
        times.set(xlabel=r"$\alpha = p^2 / (2nN)$: fewer bits to the right", yscale="log")
    grid[0, 0].set_ylabel("share recovered")
    grid[1, 0].set_ylabel("median seconds")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return "Figure 1: integer data of N bits, no noise"


def _figure2(figure: Figure, scores: Sequence[Score]) -> str:
    panels = _group(scores, lambda cell: cell.log2_sigma)
    figure.set_size_inches(12, 3.6)
    (row,) = figure.subplots(1, len(panels), sharey=True, squeeze=False)
    for (log2_sigma, part), axes in zip(panels.items(), row, strict=True):
        _curves(axes, part, "LBR", lambda s: (s.cell.N, s.recovered / s.trials))
        sigma = "0" if math.isinf(log2_sigma) else f"e^{{{log2_sigma * math.log(2):.3g}}}"
        axes.set(title=rf"$\sigma = {sigma}$", xlabel="N, bits kept", xscale="log")
        _plain_ticks(axes, [10, 20, 30, 45, 60, 100, 200])
    row[0].set(ylabel="share recovered", ylim=(-0.05, 1.05))
    row[-1].legend(loc="upper right")
    return "Figure 2: 10 real samples cut to N bits"


def _phase_diagram(figure: Figure, scores: Sequence[Score]) -> str:
    thresholds = (
        (impossible_log2_noise, "Proposition 2.7: impossible above", "#b2182b", "-"),
        (sharp_log2_noise, "Proposition 2.8: sharp threshold", "0.3", ":"),
        (tolerated_log2_noise, "Proposition 2.6: guaranteed below, for large p", "#1b7837", "-"),
    )
    figure.set_size_inches(11, 6)
    row = figure.subplots(1, 2, sharey=True)
    sizes = sorted({score.cell.n for score in scores})
    rows = range(1, sizes[-1] + 3)
    for axes, method, title in zip(row, ("paper", "solve"), ("LBR", "solve"), strict=True):
        for threshold, label, color, dashes in thresholds:
            levels = [threshold(PAPER_P, n, PAPER_BOUND) for n in rows]
            axes.plot(rows, levels, color=color, linestyle=dashes, label=label)
        own = [score for score in scores if score.method == method]
        dots = axes.scatter(
            [score.cell.n for score in own],
            [score.cell.log2_sigma for score in own],
            c=[score.recovered / score.trials for score in own],
            cmap="Blues",
            vmin=0,
            vmax=1,
            edgecolors="0.3",
            linewidths=0.6,
            zorder=3,
        )
        axes.set(title=title, xlabel="n, samples", xscale="log")
        axes.set_yscale("asinh", linear_width=12)
        _plain_ticks(axes, sizes)
    levels = [20, 0, -10, -20, -50, -100, -200, -500]
    row[0].set_yticks(levels, labels=map(str, levels))
    row[0].set_ylabel(r"$\log_2 \sigma$: more noise upward")
    figure.colorbar(dots, ax=row, label="share recovered")
    figure.legend(*row[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return "Tolerated noise against samples"


def _samples(figure: Figure, scores: Sequence[Score]) -> str:
    figure.set_size_inches(8, 4)
    axes = figure.subplots()
    _curves(axes, [*scores], "LBR", lambda s: (s.cell.n, s.recovered / s.trials))
    axes.set(xlabel="n, samples", ylabel="share recovered", xscale="log", ylim=(-0.05, 1.05))
    _plain_ticks(axes, sorted({score.cell.n for score in scores}))
    figure.legend(loc="outside lower center", ncols=len(_STYLES))
    return f"{SPARSE_TERMS} terms from samples of {scores[0].cell.N} bits"


def _group(scores: Sequence[Score], key: Callable[[Cell], float]) -> dict[float, list[Score]]:
    values = sorted({key(score.cell) for score in scores})
    return {value: [score for score in scores if key(score.cell) == value] for value in values}


def _curves(
    axes: Axes, scores: list[Score], algorithm: str, point: Callable[[Score], tuple[Any, float]]
) -> None:
    for method in dict.fromkeys(score.method for score in scores):
        x, y = zip(*sorted(point(score) for score in scores if score.method == method), strict=True)
        axes.plot(x, y, label=algorithm if method == "paper" else method, **_STYLES[method])
    axes.grid(alpha=0.3)


def _plain_ticks(axes: Axes, ticks: list[int]) -> None:
    axes.set_xticks(ticks, labels=map(str, ticks))
    axes.minorticks_off()
