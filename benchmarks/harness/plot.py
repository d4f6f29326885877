"""Time against the number of unknowns, for exactfit and each lattice reducer."""

from __future__ import annotations

from pathlib import Path

from benchmarks.harness.case import FLOAT_SCALE, REDUCERS
from benchmarks.harness.isolation import TIMEOUT
from benchmarks.harness.ours import OURS
from benchmarks.harness.race import Result, median_seconds
from exactfit.errors import require
from exactfit.paper.instances import PAPER_BOUND


def plot_times(results: list[Result], path: Path) -> None:
    """Draw the cases that differ only in size, in one panel for each kind of data."""
    figure = require("matplotlib.figure", "plot").Figure(figsize=(9, 4), layout="constrained")
    alike = [r for r in results if r.case.peers == REDUCERS and r.case.bound == PAPER_BOUND]
    panels = figure.subplots(1, 2, sharey=True)
    for axes, is_float in zip(panels, (False, True), strict=True):
        shown = [result for result in alike if (result.case.scale == FLOAT_SCALE) == is_float]
        axes.set(xscale="log", yscale="log", xlabel="unknowns p")
        axes.set_title("float64 samples" if is_float else "High-precision samples")
        for index, name in enumerate((OURS, *REDUCERS)):
            runs = {r.case.p: (r.ours | r.peers).get(name, []) for r in shown}
            times = {p: seconds for p in runs if (seconds := median_seconds(runs[p]))}
            limits = {p: run.seconds for p in runs for run in runs[p] if run.state == TIMEOUT}
            style = {"color": f"C{index}", "linewidth": 2.5 if name == OURS else 1}
            axes.plot(list(times), list(times.values()), "o-", label=name, **style)
            axes.plot(list(limits), list(limits.values()), "^", fillstyle="none", **style)
        sizes = [result.case.p for result in shown]
        axes.set_xticks(sizes, map(str, sizes))
        axes.minorticks_off()
        axes.grid(alpha=0.3)
    panels[0].set_ylabel("seconds")
    panels[0].plot([], [], "k^", fillstyle="none", label="stopped unfinished")
    panels[0].legend()
    figure.savefig(path, dpi=150)
