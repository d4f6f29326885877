"""Large text tables, read in blocks: the same `Data` as cell by cell, in far less time."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactfit.cli.tables.layout import Layout
from exactfit.cli.tables.scanning import Digits, measure, tidy
from exactfit.cli.tables.splitting import split_rows
from exactfit.cli.tables.table import Row, Table
from exactfit.numbers import decimals, limits
from exactfit.numbers.convert import from_columns
from exactfit.numbers.matrix import Data, Floats, Matrix
from exactfit.numbers.mixtures import digits_of
from exactfit.numbers.precision import DOUBLE_DIGITS, ColumnDigits, judge_decimals
from exactfit.numbers.scalars import parse_integer

BLOCK = 1 << 18  # characters whose working arrays stay in the cache
_FAR = 1 << 30


class _Block(NamedTuple):
    """Tidy text, `width` cells a line, of which the `chosen` are wanted."""

    text: bytes
    width: int
    chosen: list[int]
    lines: Sequence[int]
    exponents: NDArray[Any]
    digits: NDArray[Any]
    extremes: NDArray[Any]

    def floats(self) -> Floats:
        lines = self.text.replace(b",", b" ").decode().splitlines()
        return np.loadtxt(lines, usecols=self.chosen, ndmin=2, comments=None)

    def mantissas(self) -> NDArray[np.object_]:
        bodies = re.sub(rb"e[+-]?\d+", b"", self.text).translate(_COMMAS_TO_SPACES, b".")
        integers = np.fromiter(map(parse_integer, bodies.decode().split()), object)
        return integers.reshape(-1, self.width)[:, self.chosen]


_COMMAS_TO_SPACES = bytes.maketrans(b",", b" ")


@dataclass(kw_only=True)
class LargeTable(Table):
    """`columns` holds only the first rows, and so does `lines` until `data` has been called."""

    text: str
    start: int
    delimiter: str
    layout: Layout

    def data(self, chosen: Sequence[int], *, exact: bool = False, like: Data | None = None) -> Data:
        blocks: list[_Block] = []
        for line, text in self._pieces():
            block = self._plain_block(line, text, list(chosen))
            if block is None and text.count('"') % 2 == 0:
                if not (rows := self._rows(text, line)):
                    continue
                block = self._tidied_block(rows, chosen, blocks)
            if block is None:
                return self._cell_by_cell().data(chosen, exact=exact, like=like)
            blocks.append(block)
        self.lines = _lines_of(blocks)
        limits.check_shape(len(self.lines), len(chosen), self.source)
        matrix = _matrix(blocks, exact, digits_of(like.real) if like else 0, self._place(chosen))
        return Data(matrix, names=self._names_of(chosen))

    def _pieces(self) -> Iterator[tuple[int, str]]:
        line, start = self.layout.first_line, self.start
        while start < len(self.text):
            stop = self.text.find("\n", start + BLOCK) + 1 or len(self.text)
            piece = self.text[start:stop]
            yield line, piece if piece.endswith("\n") else piece + "\n"
            line, start = line + piece.count("\n"), stop

    def _plain_block(self, line: int, text: str, chosen: list[int]) -> _Block | None:
        """Take the text as it stands, if it holds nothing but decimals."""
        content = text.encode(errors="replace")
        if self.marks and self.marks.decimal == ",":
            if self.delimiter == "," or b"." in content:
                return None
            content = content.replace(b",", b".")
        width, delimited = len(self.header), bool(self.delimiter.strip(" "))
        if (block := tidy(content, self.delimiter)) and (found := measure(block, width, delimited)):
            return _block(block, chosen, range(line, line + len(found.digits)), found)
        return None

    def _tidied_block(
        self, rows: list[Row], chosen: Sequence[int], before: list[_Block]
    ) -> _Block | None:
        """Take the chosen cells out from among quotes, labels and comments."""
        cells = [[row.cells[index] for index in chosen] for row in rows]
        if self.marks:
            cells = [list(map(self.marks.plain, row)) for row in cells]
        lines = [row.line for row in rows]
        text = "".join("|".join(row) + "\n" for row in cells).encode(errors="replace")
        block = tidy(text, "|")
        if block and (found := measure(block, len(chosen), True)) and len(found.whole) == len(rows):
            return _block(block, list(range(len(chosen))), lines, found)
        # Report a bad cell now, before the whole table is split into objects.
        self.lines, place = [*_lines_of(before), *lines], self._place(chosen)
        done = len(self.lines) - len(rows)
        columns = list(zip(*cells, strict=True))
        from_columns(columns, place=lambda row, column: place(done + row, column))
        return None

    def _rows(self, text: str, line: int) -> list[Row]:
        rows = split_rows(text.split("\n"), self.delimiter, self.source, line)
        return self.layout.fitted(rows, f"{self.source}, line")

    def _cell_by_cell(self) -> Table:
        rows = self._rows(self.text, 1)
        self.lines = [row.line for row in rows]
        columns = list(zip(*(row.cells for row in rows), strict=True))
        return Table(self.source, self.header, columns, self.lines, marks=self.marks)


def _lines_of(blocks: list[_Block]) -> Any:
    parts = [
        np.arange(block.lines.start, block.lines.stop)
        if type(block.lines) is range
        else block.lines
        for block in blocks
    ]
    return np.concatenate(parts) if parts else []


def _block(text: bytes, chosen: list[int], lines: Sequence[int], found: Digits) -> _Block | None:
    """Keep of each column the fields of `ColumnDigits`, negated where they are minima."""
    exponents, digits, kept = (part.T[chosen] for part in found[:3])
    if digits.max() > limits.MAX_DIGITS // 2 or exponents.min() < -limits.MAX_DIGITS // 4:
        return None
    leads, absent = exponents + digits, (digits == 0) * _FAR
    fields = (
        digits,
        kept,
        -exponents,
        kept - leads - absent,
        leads - absent,
        -leads - absent,
        ~found.whole.T[chosen],
    )
    extremes = np.array([field.max(axis=1) for field in fields])
    width = found.digits.shape[1]
    return _Block(text, width, chosen, lines, _compact(exponents.T), _compact(digits.T), extremes)


def _compact(counts: NDArray[Any]) -> NDArray[Any]:
    return counts.astype(np.min_scalar_type(-1 - int(np.abs(counts).max())))


def _summaries(blocks: list[_Block]) -> list[ColumnDigits]:
    @lru_cache(maxsize=1)
    def cells(index: int) -> list[str]:
        return blocks[index].text.translate(_COMMAS_TO_SPACES).decode().split()

    def entries(column: int) -> Iterator[tuple[float, str]]:
        for index, block in enumerate(blocks):
            for cell in cells(index)[block.chosen[column] :: block.width]:
                yield float(cell), cell.partition("e")[0].replace(".", "")

    extremes = np.max([block.extremes for block in blocks], axis=0)
    extremes[3:6] *= extremes[0] > 0
    return [
        ColumnDigits(
            *(digits, kept, -finest, -finest_kept, top, -bottom, not fractional),
            bits=decimals.double_bits(entries(column)) if digits > DOUBLE_DIGITS[-1] else 0,
        )
        for column, (digits, kept, finest, finest_kept, top, bottom, fractional) in enumerate(
            extremes.T.tolist()
        )
    ]


def _matrix(blocks: list[_Block], exact: bool, table_digits: int, place: decimals.Place) -> Matrix:
    columns, rows = _summaries(blocks), sum(len(block.lines) for block in blocks)
    precisions = judge_decimals(columns, rows, exact=exact, table_digits=table_digits)
    if all(map(decimals.fits_float, columns, precisions)):
        values = np.concatenate([block.floats() for block in blocks])
        return decimals.float_matrix(values, columns, precisions)
    return decimals.rational_matrix(
        np.concatenate([block.mantissas() for block in blocks]),
        np.concatenate([block.exponents for block in blocks], dtype=np.int64),
        np.concatenate([block.digits for block in blocks], dtype=np.int64),
        precisions,
        place,
    )
