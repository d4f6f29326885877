"""A Fit as a picture: its formula, and whichever it has of coefficients, digits and a search."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Callable
from io import BytesIO
from typing import TYPE_CHECKING, Any

import numpy as np

from exactfit.errors import require
from exactfit.results.formulas import (
    column_names,
    exact_parts,
    formula_pieces,
    name_text,
    printable,
    value_text,
)
from exactfit.results.record import Record

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_BLUE, _RED, _GREY = "#0072b2", "#d55e00", "0.45"
_NAMED_COLUMNS = 30
_LABEL_LENGTH, _LINE = 14, 150  # characters
_FEW_ROWS = 5
_MARKED_POINTS = 200
_LINEAR_DECADES = 3  # beyond this spread, small coefficients would vanish beside large ones


def draw(fit: Record, figure: Figure | None = None, first: int = 0) -> Figure:
    """Draw on `figure`, or on a new one that leaves pyplot alone. Counting starts at `first`."""
    if figure is None:
        figure = require("matplotlib.figure", "plot").Figure((12, 4.4), layout="constrained")
        # A notebook shows a figure unaided only once pyplot has been imported.
        figure._repr_png_ = lambda: _png(figure)
    panels: dict[Callable[[Axes, Record, int], None], float] = {}  # each with its width
    if fit.coef or fit.candidates or any(value is not None for value in fit.settled):
        panels[_coefficients] = 1.5
    if np.isfinite(fit.row_digits).any():
        panels[_digits] = 1 if len(fit.row_digits) > _FEW_ROWS else 0.4
    if fit.trace:
        panels[_search] = 1
    if panels:
        (row,) = figure.subplots(1, len(panels), width_ratios=[*panels.values()], squeeze=False)
        for panel, axes in zip(panels, row, strict=True):
            panel(axes, fit, first)
            axes.spines[["top", "right"]].set_visible(False)
    figure.suptitle(_heading(fit), fontsize=10, parse_math=False)
    return figure


def _heading(fit: Record) -> str:
    """The formula if there is one, and the verdict."""
    subject = "" if fit.target is None or fit.coef else f" ({name_text(fit.target, 40)})"
    paragraphs = [" ".join(formula_pieces(fit, fit.coef, brief=True))] if fit.coef else []
    paragraphs.append(f"{fit.status}{subject}: {fit.message}")
    return "\n".join(
        textwrap.fill(printable(words), _LINE, max_lines=2, placeholder=" ...")
        for words in paragraphs
    )


def _png(figure: Any) -> bytes:
    figure.savefig(buffer := BytesIO(), format="png")
    return buffer.getvalue()


def _coefficients(axes: Axes, fit: Record, first: int) -> None:
    vectors = fit.candidates[:2] if fit.coef is None else (fit.coef,)
    axes.set_title("Candidates" if fit.coef is None and vectors else "Coefficients")
    unsettled = {j for j, value in enumerate(fit.settled) if value is None}
    if is_partial := fit.coef is None and len(unsettled) < len(fit.settled):
        axes.set_title("Settled coefficients")
        vectors = (tuple(value or 0 for value in fit.settled),)
    if sizes := [size for size in fit.resolution if 0 < size < math.inf]:
        axes.set_title(f"{axes.get_title()} (resolved to {max(sizes):.0e} or better)")
    names, shown = column_names(fit, len(vectors[0])), range(len(vectors[0]))
    used = [j for j in shown if (is_partial and j in unsettled) or any(v[j] != 0 for v in vectors)]
    if len(shown) > _NAMED_COLUMNS >= len(used) > 0:
        axes.set_xlabel(f"the other {len(shown) - len(used):,} are 0")
        vectors, names = (
            tuple(tuple(v[j] for j in used) for v in vectors),
            tuple(names[j] for j in used),
        )
        unsettled = {place for place, j in enumerate(used) if j in unsettled}
    parts = np.array([list(map(exact_parts, vector)) for vector in vectors], object)
    values, is_complex = parts[:, :, 0], parts[:, :, 1].any()
    if is_complex:  # the two colours go to the parts of the first vector
        values = parts[0].T
        vectors = tuple(map(tuple, values))
    decades = np.array(
        [
            [math.log10(abs(v.numerator)) - math.log10(v.denominator) if v else np.nan for v in row]
            for row in values
        ]
    )
    known = decades[~np.isnan(decades)]
    if known.size and (np.ptp(known) > _LINEAR_DECADES or np.abs(known).max() > 15):
        floor = math.floor(known.min()) - 1
        heights = np.nan_to_num(decades - floor) * np.where(values < 0, -1, 1)
        axes.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
        axes.yaxis.set_major_formatter(
            lambda at, _: f"${'-' * bool(at < 0)}10^{{{abs(at) + floor:.0f}}}$" if at else "0"
        )
    else:
        heights = values.astype(float)

    count = values.shape[1]
    named = count <= _NAMED_COLUMNS
    for index, (vector, row, color) in enumerate(
        zip(vectors, heights, (_BLUE, _RED), strict=False)
    ):
        places = first + np.arange(count) + 0.8 * (index + 0.5) / len(vectors) - 0.4
        if not named:
            axes.vlines(places, 0, row, color=color, linewidth=min(3, 200 / count))
            continue
        bars = axes.bar(places, row, 0.7 / len(vectors), color=color)
        labels = [text if len(text) <= _LABEL_LENGTH else "" for text in map(value_text, vector)]
        for j in unsettled if is_partial else ():
            labels[j] = "?"
        upright = 90 * (max(map(len, labels)) * values.size > 56)
        axes.bar_label(bars, labels, padding=2, fontsize=8, rotation=upright, parse_math=False)
    if is_complex:
        axes.legend(axes.containers or axes.collections, ["real part", "imaginary part"])
    axes.axhline(0, color=_GREY, linewidth=0.8)
    axes.use_sticky_edges = False
    axes.margins(y=0.18)
    if named:
        ticks = [name_text(name, _LABEL_LENGTH) for name in names]
        upright = 90 * (max(map(len, ticks)) * count > 52)
        axes.set_xticks(
            first + np.arange(count), ticks, rotation=upright, fontsize=9, parse_math=False
        )
    else:
        axes.set_xlabel("column")


def _digits(axes: Axes, fit: Record, first: int) -> None:
    axes.set_title("Digits matched")
    digits = np.maximum(fit.row_digits, 0)
    exact = np.isinf(digits)
    rows = np.arange(len(digits)) + first
    top = 1.15 * max(digits[~exact].max(), 1)
    many = len(digits) > _MARKED_POINTS
    style: dict[str, Any] = {"linestyle": "", "markersize": 1.5 if many else 5, "rasterized": many}
    if not many:
        axes.vlines(rows, 0, np.minimum(digits, top), color=_BLUE, linewidth=0.8)
    axes.plot(rows[~exact], digits[~exact], marker="o", color=_BLUE, **style)
    if exact.any():
        axes.plot(rows[exact], np.full(exact.sum(), top), "k", marker="^", label="exact", **style)
    if suspects := list(fit.suspect_rows):
        axes.plot(rows[suspects], digits[suspects], "X", color=_RED, markersize=9, label="suspect")
    if exact.any() or suspects:
        axes.legend(loc="lower right")
    margin = 0.5 + len(rows) / 30
    axes.set(xlabel="row", xlim=(rows[0] - margin, rows[-1] + margin), ylim=(0, 1.05 * top))
    axes.locator_params(axis="x", integer=True, min_n_ticks=1, nbins=5)


def _search(axes: Axes, fit: Record, _: int) -> None:
    axes.set_title("Search")
    fed, shortest, typical = zip(*fit.trace, strict=True)
    size = 4 * (len(fed) <= _MARKED_POINTS / 4)
    axes.plot(fed, typical, "o--", color=_GREY, markersize=size, label="typical vector")
    axes.plot(fed, shortest, "o-", color=_BLUE, markersize=size, label="shortest vector")
    axes.set(xlabel="digits fed, over all rows", ylabel="log10 of length")
    axes.legend()
