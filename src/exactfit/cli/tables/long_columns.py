"""Polars' columns of text as balls, judged by the same rule as any other table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from math import lcm
from typing import Any

import numpy as np
import polars as pl

from exactfit.cli.tables.table import Groups, Table
from exactfit.numbers import decimals, grammar, limits
from exactfit.numbers.convert import from_columns
from exactfit.numbers.matrix import Data, FloatMatrix, Matrix, RationalMatrix
from exactfit.numbers.mixtures import digits_of
from exactfit.numbers.precision import judge_decimals
from exactfit.numbers.scalars import DOUBLE_BITS, Unreadable, parse_integer
from exactfit.numbers.stacking import hstack, vstack


class LongColumn:
    """Plain decimals, with a zero in the `odd_rows`, whose numbers are in `odd`."""

    def __init__(self, table: Table, column: int, exact: bool) -> None:
        self.texts = cells = table.columns[column]
        if table.marks.decimal == ",":  # a point then separates thousands, and makes the cell odd
            self.texts = cells.str.replace(".", "_", literal=True).str.replace(",", ".")
        self.odd_rows: list[int] = []
        self.odd: RationalMatrix | None = None
        self.is_complex = False
        parts = _scan(self.texts)
        if rows := (~parts["plain"]).arg_true().to_list():
            plain = table.plain(column, rows, cells.gather(rows).to_list())
            respelt = list(map(_as_decimal, plain))
            self.texts = self.texts.clone().scatter(rows, [text or "0" for text in respelt])
            parts = _scan(self.texts)
            self.odd_rows = [row for row, text in zip(rows, respelt, strict=True) if not text]
        if self.odd_rows:
            odd = from_columns(
                [[cell for cell, text in zip(plain, respelt, strict=True) if not text]],
                exact=exact,
                place=lambda row, _: table.cell_name(self.odd_rows[row], column),
            )
            self.odd, self.is_complex = odd.real.rational(), odd.imaginary is not None
        fields: Any = {p.name: p.to_numpy()[:, None] for p in parts.drop("bodies", "plain")}
        scanned = decimals.Decimals(**fields | {"bodies": parts["bodies"]})
        self.values, (self.summary,) = scanned.values, decimals.summarize(scanned)


def _scan(texts: pl.Series) -> pl.DataFrame:
    """What `decimals.scan` finds, and whether each cell is a plain decimal."""
    text, power = pl.col("text"), pl.lit(0)
    frame = texts.to_frame("text").lazy().with_columns(values=text.cast(pl.Float64, strict=False))
    if marked := texts.str.contains("[eE]").any():
        halves = text.str.replace("E", "e", literal=True).str.splitn("e", 2)
        frame = frame.with_columns(halves.struct.rename_fields(["text", "power"]).alias("halves"))
        frame = frame.drop("text").unnest("halves")
        power = pl.col("power").fill_null("0").cast(pl.Int64, strict=False)
    bodies, point, length = pl.col("bodies"), pl.col("point"), text.str.len_bytes().cast(pl.Int64)
    frame = frame.with_columns(
        bodies=text.str.replace(".", "", literal=True),
        point=text.str.find(".", literal=True).cast(pl.Int64),
    ).with_columns(lead=bodies.str.strip_chars_start("+-0"))
    in_limits = (power.abs() <= limits.MAX_EXPONENT) & (length <= limits.MAX_DIGITS)
    return frame.select(
        "bodies",
        "values",
        exponents=power + (point + 1 - length).fill_null(0),
        digits=pl.col("lead").str.len_bytes().cast(pl.Int64),
        kept=pl.col("lead").str.strip_chars_end("0").str.len_bytes().cast(pl.Int64),
        whole=point.is_null() & pl.col("power").is_null() if marked else point.is_null(),
        plain=(pl.col("values").is_finite() & in_limits).fill_null(False),
    ).collect()


def _as_decimal(cell: str) -> str | None:
    try:
        real, imaginary = grammar.parse(cell)
    except Unreadable:
        return None
    return real if isinstance(real, str) and imaginary is None else None


def join_columns(
    columns: Mapping[int, LongColumn], groups: Groups, table: Table, exact: bool, like: Data | None
) -> list[Matrix]:
    """A matrix for each group: of doubles if they hold all its numbers, else of integers."""
    summaries = [column.summary for column in columns.values()]
    lent = [digits_of(like.real, min(summary.finest for summary in summaries))] if like else []
    digits = max([0, *lent, *(digits_of(c.odd) for c in columns.values() if c.odd)])
    judged = judge_decimals(summaries, len(table.lines), exact=exact, table_digits=digits)
    precision_of = dict(zip(columns, judged, strict=True))
    fit_floats = all(map(decimals.fits_float, summaries, judged))

    def joined(group: Sequence[int]) -> Matrix:
        members, precisions = [columns[c] for c in group], [precision_of[c] for c in group]
        if fit_floats:
            values = np.hstack([member.values for member in members])
            floats = decimals.float_matrix(values, [m.summary for m in members], precisions)
            if all(_put_odd(floats, index, member) for index, member in enumerate(members)):
                return floats
        tops, powers, sizes = map(np.column_stack, zip(*map(_integers, members), strict=True))
        whole = decimals.rational_matrix(tops, powers, sizes, precisions, table.place(group))
        if not any(member.odd for member in members):
            return whole
        return hstack([_with_odd(whole.take(columns=[i]), m) for i, m in enumerate(members)]).real

    return list(map(joined, groups))


def _integers(column: LongColumn) -> tuple[Any, Any, Any]:
    """The mantissas, exponents and digits. Scanning again spares the memory where doubles do."""
    parts = _scan(column.texts)
    short = parts["bodies"].cast(pl.Int64, strict=False)
    mantissas, long = short.fill_null(0).to_numpy().astype(object), short.is_null()
    parsed = map(parse_integer, parts["bodies"].filter(long))
    mantissas[long.to_numpy()] = np.fromiter(parsed, object)
    return mantissas, parts["exponents"].to_numpy(), parts["digits"].to_numpy()


def _put_odd(floats: FloatMatrix, index: int, column: LongColumn) -> bool:
    """Write the odd numbers as doubles, if each lies within the radius that its place has."""
    if (odd := column.odd) is None:
        return True
    radii = np.broadcast_to(floats.absolute, floats.shape)[column.odd_rows, index]
    balls = np.broadcast(odd.numerators, odd.denominators, odd.radii)
    for row, radius, (top, bottom, spread) in zip(column.odd_rows, radii, balls, strict=True):
        if abs(top) > bottom << DOUBLE_BITS:
            return False
        floats.values[row, index] = value = top / bottom
        error = abs(Fraction(top, bottom) - Fraction(value)) + Fraction(spread, bottom)
        if error > radius + floats.relative[index] * abs(value):
            return False
    return True


def _with_odd(plain: RationalMatrix, column: LongColumn) -> Data:
    """A column with its odd numbers in their rows, on one denominator if they have one."""
    if (odd := column.odd) is None:
        return Data(plain)
    parts = [plain, odd]
    if len(odd.denominators) == 1:
        common = lcm(plain.denominators[0, 0], odd.denominators[0, 0])
        parts = [_expanded(part, common // part.denominators[0, 0]) for part in parts]
    order = np.arange(plain.shape[0])
    order[column.odd_rows] = len(order) + np.arange(len(column.odd_rows))
    return Data(vstack(parts).take(order))


def _expanded(matrix: RationalMatrix, factor: int) -> RationalMatrix:
    fields = "numerators", "denominators", "radii"
    return replace(matrix, **{name: getattr(matrix, name) * factor for name in fields})
