"""Blocks of plain decimals as one matrix, judged by the same rule as any other table."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate, pairwise, repeat
from typing import Literal

import numpy as np

from exactfit.cli.tables import scanning
from exactfit.cli.tables.scanning import DIGITS, DOUBTFUL, EXPONENT, LIMB_DIGITS, START
from exactfit.cli.tables.splitting import SPACES, WIDE_SPACES
from exactfit.numbers import decimals
from exactfit.numbers.decimals import Counts
from exactfit.numbers.matrix import Floats, Integers, Matrix
from exactfit.numbers.precision import DOUBLE_DIGITS, ColumnDigits, judge_decimals
from exactfit.numbers.scalars import parse_integer

_GAPS = {SPACES: scanning.SPACED, WIDE_SPACES: scanning.WIDELY_SPACED}
_MOST_LIMBS = 128  # FLINT converts longer numbers sooner
_ORDER: Literal["little"] = "little"
_NO_VALUES, _NO_COUNTS = np.empty(0), np.empty((0, 0), np.int64)


class Doubles:
    """Room for the nearest doubles. Each group of columns is contiguous, as the solver wants it."""

    def __init__(self, height: int, widths: Sequence[int]) -> None:
        self.spans = [slice(*ends) for ends in pairwise(accumulate(widths, initial=0))]
        self.memory = np.empty(height * sum(widths))
        self.groups = [
            self.memory[height * span.start : height * span.stop].reshape(height, -1)
            for span in self.spans
        ]
        self._steps = np.repeat(widths, widths)
        self._firsts = np.concatenate(
            [height * span.start + np.arange(span.stop - span.start) for span in self.spans]
        )

    def places(self, row: int) -> Counts:
        """For each column, where that row is in `memory`, and the step to the next."""
        return np.column_stack([self._firsts + row * self._steps, self._steps])


@dataclass
class Block:
    """Whole lines, which are made anew when needed so that no file is held twice.

    `slots` numbers the wanted columns and has -1 for the others. `first` is a row of `Doubles`.
    """

    content: Callable[[], bytes]
    delimiter: str
    point: str
    slots: Counts
    first: int
    rows: int = field(init=False)
    extremes: Counts = field(init=False)

    def read(self, doubles: Doubles) -> bool:
        """Measure the cells and write their doubles; False unless all are plain decimals."""
        self.extremes = np.full((self.slots.max() + 1, DOUBTFUL + 1), -scanning.FAR)
        places = doubles.places(self.first)
        self.rows = self._scan(self.content(), doubles.memory, places, _NO_COUNTS)
        return self.rows != scanning.REFUSED

    def settle(self, doubles: Doubles) -> None:
        """Round the few cells that the kernel left in doubt."""
        if self.extremes[:, DOUBTFUL].any():
            firsts, steps = doubles.places(self.first).T
            places = (firsts + np.arange(self.rows)[:, None] * steps).ravel()
            doubtful = np.isnan(doubles.memory[places])
            content, cells = self.cells()
            found = [value for value, _ in self.entries(content, cells[doubtful])]
            doubles.memory[places[doubtful]] = found

    def cells(self) -> tuple[bytes, Counts]:
        """The text, and the fields of its wanted cells, row by row."""
        content, cells = self.content(), np.empty((self.rows * len(self.extremes), 4), np.int64)
        self._scan(content, _NO_VALUES, _NO_COUNTS, cells)
        return content, cells

    def entries(self, content: bytes, cells: Counts) -> Iterator[tuple[float, str]]:
        """The nearest double of each cell, and its sign and digits."""
        for start, end, exponent, _ in cells.tolist():
            body = content[start:end].decode().replace(self.point, "")
            yield float(f"{body}e{exponent}"), body

    def write_integers(self, mantissas: Integers, exponents: Counts, digits: Counts) -> None:
        """Fill flat arrays with the parts of ``mantissa * 10**exponent`` for each cell."""
        content, cells = self.cells()
        exponents[:], digits[:] = cells[:, EXPONENT], cells[:, DIGITS]
        text = np.frombuffer(content, np.uint8)
        count = min(max(-(-digits.max() // LIMB_DIGITS), 2), _MOST_LIMBS)
        limbs = np.zeros((len(cells), count), np.uint32)
        scanning.to_binary(text, cells, limbs)
        numbers, negative = limbs.astype("<u4", copy=False), text[cells[:, START]] == ord("-")
        if count == 2:
            mantissas[:] = numbers.view("<i8").ravel() * (1 - 2 * negative)
        else:
            strings = numbers.view(f"V{4 * count}").ravel().tolist()
            sizes = map(int.from_bytes, strings, repeat(_ORDER))
            mantissas[:] = np.fromiter(sizes, mantissas.dtype, len(strings))
            np.negative(mantissas, out=mantissas, where=negative)
        long = digits > LIMB_DIGITS * count
        mantissas[long] = [parse_integer(body) for _, body in self.entries(content, cells[long])]

    def _scan(self, content: bytes, values: Floats, places: Counts, cells: Counts) -> int:
        text = np.frombuffer(content, np.uint8)
        marks = _GAPS.get(self.delimiter) or ord(self.delimiter), ord(self.point)
        return int(scanning.scan(text, *marks, self.slots, self.extremes, values, places, cells))


def join_blocks(
    blocks: list[Block],
    doubles: Doubles,
    exact: bool,
    table_digits: int,
    place: decimals.Place,
    pool: Executor,
) -> list[Matrix]:
    """A matrix for each group of columns, from blocks that have been read into `doubles`."""
    columns, ends = _summaries(blocks), np.cumsum([block.rows for block in blocks])
    height = int(ends[-1])
    precisions = judge_decimals(columns, height, exact=exact, table_digits=table_digits)
    if all(map(decimals.fits_float, columns, precisions)):
        for block in blocks:
            block.settle(doubles)
        return [
            decimals.float_matrix(_without_gaps(values, blocks), columns[span], precisions[span])
            for values, span in zip(doubles.groups, doubles.spans, strict=True)
        ]
    width = len(columns)
    mantissas, exponents, digits = arrays = [
        np.empty((height, width), kind) for kind in (object, np.int32, np.int32)
    ]
    shares = (np.split(array.ravel(), ends[:-1] * width) for array in arrays)
    list(pool.map(Block.write_integers, blocks, *shares))
    whole = decimals.rational_matrix(mantissas, exponents, digits, precisions, place)
    return [whole.take(columns=span) for span in doubles.spans]


def _without_gaps(values: Floats, blocks: list[Block]) -> Floats:
    """Move the rows up over the room that comments and empty lines did not use."""
    row = 0
    for block in blocks:
        if block.first > row:
            values[row : row + block.rows] = values[block.first : block.first + block.rows]
        row += block.rows
    return values[:row]


def _summaries(blocks: list[Block]) -> list[ColumnDigits]:
    extremes = np.max([block.extremes for block in blocks], axis=0)
    extremes[extremes[:, 0] == 0, 1] = extremes[extremes[:, 0] == 0, 3:6] = 0  # columns of zeros
    cells_of = lru_cache(maxsize=1)(lambda index: blocks[index].cells())

    def entries(column: int) -> Iterator[tuple[float, str]]:
        for index, block in enumerate(blocks):
            content, cells = cells_of(index)
            yield from block.entries(content, cells[column :: len(extremes)])

    summaries = []
    for column, fields in enumerate(extremes.tolist()):
        digits, kept, finest, finest_kept, top, bottom, fractional, _ = fields
        bits = decimals.double_bits(entries(column)) if digits > DOUBLE_DIGITS[-1] else 0
        summaries.append(
            ColumnDigits(digits, kept, -finest, -finest_kept, top, -bottom, not fractional, bits)
        )
    return summaries
