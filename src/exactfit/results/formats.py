"""A Fit with its evidence: as text, as HTML and as JSON."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

from exactfit.dialect import PYTHON, Dialect
from exactfit.numbers.printing import integer_text
from exactfit.results.formulas import (
    column_names,
    formula,
    formula_pieces,
    name_text,
    printable,
    value_text,
)
from exactfit.results.record import Record

_LISTED_ROWS = 10
_LISTED_VECTORS = 5
_REPR_LENGTH, _NAME_LENGTH = 200, 40


def as_line(fit: Record) -> str:
    pieces = [fit.message] if fit.coef is None else formula_pieces(fit, fit.coef, brief=True)
    words = textwrap.shorten(printable(" ".join(pieces)), _REPR_LENGTH, placeholder=" ...")
    return f"<Fit {fit.status}: {words}>"


def as_text(fit: Record, width: int = 88, brief: bool = True, dialect: Dialect = PYTHON) -> str:
    """The formula, the verdict and the evidence. Only a `brief` text cuts coefficients short."""
    paragraphs = []
    if fit.coef is not None:
        paragraphs.append(_flow(formula_pieces(fit, fit.coef, brief), width, "", "    "))
    paragraphs.append(_flow(printable(f"{fit.status}: {fit.message}").split(), width, "", ""))
    if formulas := _candidates(fit, brief):
        lines = [_flow(pieces, width, "  ", "      ") for pieces in formulas]
        paragraphs.append("\n".join(["Candidates:", *lines]))
    if facts := evidence(fit, dialect):
        margin = max(map(len, facts)) + 4
        indent = " " * (margin if width >= 3 * margin else 4)
        paragraphs.append(
            "\n".join(
                _flow(fact.split(), width, f"  {label}".ljust(margin), indent)
                for label, fact in facts.items()
            )
        )
    return "\n\n".join(paragraphs)


def as_html(fit: Record) -> str:
    def code(pieces: Sequence[str]) -> str:
        spans = (f'<span style="display:inline-block">{escape(piece)}</span>' for piece in pieces)
        return f'<p><code style="overflow-wrap:anywhere">{" ".join(spans)}</code></p>'

    parts = [] if fit.coef is None else [code(formula_pieces(fit, fit.coef, brief=True))]
    parts.append(f"<p><strong>{fit.status}</strong>: {escape(printable(fit.message))}</p>")
    if formulas := _candidates(fit, brief=True):
        parts += ["<p>Candidates:</p>", *map(code, formulas)]
    left = 'style="text-align:left"'
    if rows := [
        f"<tr><th {left}>{label}</th><td {left}>{escape(fact)}</td></tr>"
        for label, fact in evidence(fit, PYTHON).items()
    ]:
        parts += ["<table>", *rows, "</table>"]
    # The classes keep MathJax from reading a dollar sign in a name as mathematics.
    return "\n".join(['<div class="tex2jax_ignore mathjax_ignore">', *parts, "</div>"])


def as_record(fit: Record) -> dict[str, Any]:
    """The fields as JSON holds them. Whatever could outgrow a double is a string."""

    def texts(vector: Iterable[Any]) -> list[str]:
        return list(map(value_text, vector))

    def digits(count: float | None) -> float | str | None:
        if count is None:
            return None
        return "all" if count == math.inf else round(max(count, 0.0), 2)

    return {
        "status": str(fit.status),
        "target": fit.target,
        "columns": list(fit.columns),
        "coef": None if fit.coef is None else texts(fit.coef),
        "message": fit.message,
        "formula": None if fit.coef is None else formula(fit),
        "intercept": fit.intercept,
        "candidates": list(map(texts, fit.candidates)),
        "dependencies": list(map(texts, fit.dependencies)),
        "residual": None if fit.residual is None else str(fit.residual).lower(),
        "digits_matched": digits(fit.digits_matched),
        "row_digits": list(map(digits, fit.row_digits)),
        "chance": fit.chance,
        "height": None if fit.height is None else integer_text(fit.height),
        "digits_needed": fit.digits_needed,
        "rows_needed": fit.rows_needed,
        "held_out_rows": fit.held_out_rows,
        "suspect_rows": list(fit.suspect_rows),
        "resolution": [size if size < math.inf else None for size in fit.resolution],
        "settled": [None if value is None else value_text(value) for value in fit.settled],
    }


def evidence(fit: Record, dialect: Dialect) -> dict[str, str]:
    """The facts to check at a glance, by label. The message tells what is proved or lacking."""
    facts = {}
    if fit.row_digits:
        facts["digits matched"] = _digits_text(fit.row_digits, dialect)
    if fit.residual is not None:
        facts["largest residual"] = f"{fit.residual:.1e}" if fit.residual else "0"
    if sizes := [size for size in fit.resolution if 0 < size < math.inf]:
        low, high = (f"{size:.0e}" for size in (min(sizes), max(sizes)))
        span = low if low == high else f"{low} to {high}"
        facts["resolution"] = f"{span} (how far a coefficient could move unseen)"
    if fit.coef is None and (known := _settled(fit)):
        hidden = len(known) - _LISTED_ROWS
        facts["settled"] = ", ".join(known[:_LISTED_ROWS]) + f" and {hidden:,} more" * (hidden > 0)
    if fit.chance is not None:
        facts["chance of a fluke"] = f"{fit.chance:.0e}" if fit.chance > 1e-300 else "below 1e-300"
    if fit.held_out_rows:
        facts["rows held out"] = f"{fit.held_out_rows:,} (the search never saw them, and they fit)"
    if fit.suspect_rows:
        facts["suspect"] = dialect.rows(fit.suspect_rows[:_LISTED_ROWS])
    return facts


def _settled(fit: Record) -> list[str]:
    pairs = zip(column_names(fit, len(fit.settled)), fit.settled, strict=False)
    return [
        f"{name_text(name, _NAME_LENGTH)}: {value_text(value, brief=True)}"
        for name, value in pairs
        if value is not None
    ]


def _digits_text(row_digits: Sequence[float], dialect: Dialect) -> str:
    def whole(count: float) -> str:
        return "all" if count == math.inf else str(math.floor(max(count, 0)))

    worst, best = min(row_digits), max(row_digits)
    if len(row_digits) == 1:
        return whole(worst)
    if whole(worst) == whole(best):
        return f"{whole(worst)} in each of {len(row_digits):,} rows"
    if len(row_digits) <= _LISTED_ROWS:
        return ", ".join(map(whole, row_digits)) + " (row by row)"
    where = dialect.rows([row_digits.index(worst)])
    return f"{whole(worst)} to {whole(best)} in {len(row_digits):,} rows, fewest in {where}"


def _candidates(fit: Record, brief: bool) -> list[list[str]]:
    """The formulas of a fit that has no single answer."""
    if fit.coef is not None:
        return []
    shown = fit.candidates[:_LISTED_VECTORS] if brief else fit.candidates
    formulas = [formula_pieces(fit, vector, brief) for vector in shown]
    hidden = len(fit.candidates) - len(shown)
    return [*formulas, [f"and {hidden:,} more"]] if hidden else formulas


def _flow(pieces: Sequence[str], width: int, first: str, indent: str) -> str:
    """Fill lines without ever breaking a piece, so that a number can be copied whole."""
    lines = [first + pieces[0]]
    for piece in pieces[1:]:
        if len(lines[-1]) + 1 + len(piece) <= width:
            lines[-1] += " " + piece
        else:
            lines.append(indent + piece)
    return "\n".join(lines)
