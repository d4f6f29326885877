"""Blocks of plain decimals as one matrix, judged by the same rule as any other table."""

import re
from collections.abc import Iterator
from concurrent.futures import Executor
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactfit.cli.tables.scanning import measure, tidy
from exactfit.numbers import decimals, limits
from exactfit.numbers.matrix import Floats, Integers, Matrix
from exactfit.numbers.precision import DOUBLE_DIGITS, ColumnDigits, judge_decimals
from exactfit.numbers.scalars import parse_integer

_FAR = 1 << 30  # beyond any exponent
_CELL_A_LINE = bytes.maketrans(b", ", b"\n\n")


class Block(NamedTuple):
    """Tidy text, `width` cells a line, and the measures of the `chosen` columns.

    `extremes` has a row for each field of `ColumnDigits`, turned so that blocks merge by maximum.
    """

    text: bytes
    width: int
    chosen: list[int]
    exponents: NDArray[Any]
    digits: NDArray[Any]
    extremes: NDArray[Any]

    @property
    def rows(self) -> int:
        return len(self.digits)

    def write_floats(self, out: Floats) -> None:
        import polars  # rounds correctly, several times as fast as numpy.loadtxt

        cells = self.text.translate(_CELL_A_LINE).lstrip()
        column = polars.read_csv(cells, has_header=False, schema={"cell": polars.Float64})["cell"]
        column.drop_nulls().to_numpy().reshape(-1, self.width).take(self.chosen, 1, out, "clip")

    def mantissas(self) -> Integers:
        bodies = re.sub(rb"e[+-]?\d+", b"", self.text).translate(_CELL_A_LINE, b".")
        integers = np.fromiter(map(parse_integer, bodies.decode().split()), object)
        return integers.reshape(-1, self.width)[:, self.chosen]


def scan_block(content: bytes, delimiter: str, width: int, chosen: list[int]) -> Block | None:
    """None unless every line holds `width` plain decimals, all well within the limits."""
    text = tidy(content, delimiter)
    found = measure(text, width, bool(delimiter.strip(" "))) if text else None
    if text is None or found is None:
        return None
    exponents, digits, kept = (part.T[chosen] for part in found[:3])
    if max(digits.max(), -exponents.min()) > limits.MAX_DIGITS // 2:
        return None
    leads, zero, whole = exponents + digits, (digits == 0) * _FAR, found.whole.T[chosen]
    fields = digits, kept, -exponents, kept - leads - zero, leads - zero, -leads - zero, ~whole
    extremes = np.array([field.max(axis=1) for field in fields])
    return Block(text, width, chosen, _compact(exponents.T), _compact(digits.T), extremes)


def join_blocks(
    blocks: list[Block], exact: bool, table_digits: int, place: decimals.Place, pool: Executor
) -> Matrix:
    columns, ends = _summaries(blocks), np.cumsum([block.rows for block in blocks])
    precisions = judge_decimals(columns, int(ends[-1]), exact=exact, table_digits=table_digits)
    if all(map(decimals.fits_float, columns, precisions)):
        values = np.empty((ends[-1], len(columns)))
        list(pool.map(Block.write_floats, blocks, np.split(values, ends[:-1])))
        return decimals.float_matrix(values, columns, precisions)
    return decimals.rational_matrix(
        np.concatenate([block.mantissas() for block in blocks]),
        np.concatenate([block.exponents for block in blocks], dtype=np.int64),
        np.concatenate([block.digits for block in blocks], dtype=np.int64),
        precisions,
        place,
    )


def _compact(counts: NDArray[Any]) -> NDArray[Any]:
    return counts.astype(np.min_scalar_type(min(counts.min(), -1 - counts.max(), -1)))


def _summaries(blocks: list[Block]) -> list[ColumnDigits]:
    @lru_cache(maxsize=1)
    def cells(index: int) -> list[str]:
        return blocks[index].text.translate(_CELL_A_LINE).decode().split()

    def entries(column: int) -> Iterator[tuple[float, str]]:
        for index, block in enumerate(blocks):
            for cell in cells(index)[block.chosen[column] :: block.width]:
                yield float(cell), cell.partition("e")[0].replace(".", "")

    extremes = np.max([block.extremes for block in blocks], axis=0)
    extremes[3:6] *= extremes[0] > 0  # a column of zeros has no leading digit
    summaries = []
    for column, fields in enumerate(extremes.T.tolist()):
        digits, kept, finest, finest_kept, top, bottom, fractional = fields
        bits = decimals.double_bits(entries(column)) if digits > DOUBLE_DIGITS[-1] else 0
        summaries.append(
            ColumnDigits(digits, kept, -finest, -finest_kept, top, -bottom, not fractional, bits)
        )
    return summaries
