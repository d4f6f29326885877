"""Cells as spans of one text, which become objects only on request."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Any, Literal

import numpy as np

from exactfit.cli.tables import scanning
from exactfit.cli.tables.scanning import LIMB_DIGITS, Words
from exactfit.numbers.matrix import Counts, Floats, Integers
from exactfit.numbers.precision import ColumnDigits
from exactfit.numbers.scalars import parse_integer

# Set with benchmarks/reading.py.
BLOCK = 1 << 20  # bytes that a thread takes at a time
_THREADS = 4  # more only wait for the interpreter's lock
_MOST_LIMBS = 128  # FLINT converts longer numbers sooner

_BATCH = 500  # cells, which outweigh the cost of a call
_ORDER: Literal["little"] = "little"
_EXTREMES = ColumnDigits._fields.index("whole") + 1
_LOWEST = np.iinfo(np.int64).min
_NO_PARTS = np.empty((0, 3), np.int64)


@dataclass
class Spans:
    """UTF-8 `text`, and the `bounds` of its cells as `scanning` has them."""

    text: bytes
    bounds: Words

    @classmethod
    def of(cls, rows: Sequence[Sequence[str]]) -> "Spans":
        """Each cell is quoted, so that any quotes of its own survive."""
        text = ('"' + '"\0"'.join(chain(*rows)) + '"\0').encode()
        ends = np.flatnonzero(np.frombuffer(text, np.uint8) == 0) + 1
        starts = np.concatenate([[0], ends[:-1]]).reshape(len(rows), -1)
        width = starts.shape[1]
        return cls(text, np.column_stack([starts, ends[width - 1 :: width]]).astype(np.uint32))

    @property
    def _bytes(self) -> scanning.Bytes:
        return np.frombuffer(self.text, np.uint8)

    def texts(self, rows: Any, columns: Any) -> list[str]:
        """The cells at these indices, which NumPy broadcasts."""
        spans = np.stack([self.bounds[rows, columns], self.bounds[rows, columns + 1]], axis=-1)
        joined = scanning.gather(self._bytes, spans.reshape(-1, 2).astype(np.int64))
        return list(map(str.strip, joined.tobytes().decode().split("\0")[:-1]))

    def doubles(self, columns: Counts, point: str) -> tuple[Floats, Counts, Counts]:
        """The nearest doubles, the extremes of the columns, and the places of all other cells."""
        values = np.empty((len(self.bounds), len(columns)))

        def read(rows: slice) -> tuple[Counts, Counts]:
            extremes, left = self._scan(rows, columns, point, values[rows], _NO_PARTS)
            others = np.argwhere(np.isinf(values[rows] if left else values[:0]))
            if left > len(others):
                at, slots = np.nonzero(np.isnan(values[rows]))
                cells = self.texts(at + rows.start, columns[slots])
                values[rows][at, slots] = [float(respelt(cell, point)) for cell in cells]
            return extremes, others + np.array([rows.start, 0])

        extremes, others = zip(*self._in_blocks(read), strict=True)
        return values, np.max(extremes, axis=0), np.concatenate(others)

    def integers(self, columns: Counts, point: str) -> tuple[Integers, Counts, Counts]:
        """The mantissas, exponents and digits. Scanning again saves memory where doubles do."""
        shape = len(self.bounds), len(columns)
        mantissas: Integers = np.empty(shape, object)
        exponents, digits = np.empty(shape, np.int32), np.empty(shape, np.int32)

        def read(rows: slice) -> None:
            values = np.empty(mantissas[rows].shape)
            parts = np.zeros((values.size, 3), np.int64)
            self._scan(rows, columns, point, values, parts)
            digits[rows], exponents[rows] = parts.T[1:].reshape(2, *values.shape)
            self._write_mantissas(mantissas[rows].ravel(), parts, np.signbit(values).ravel(), point)

        self._in_blocks(read)
        return mantissas, exponents, digits  # type: ignore[return-value]

    def _write_mantissas(self, out: Integers, parts: Counts, negative: Any, point: str) -> None:
        count = min(max(-(-parts[:, 1].max() // LIMB_DIGITS), 2), _MOST_LIMBS)
        limbs = np.zeros((len(parts), count), np.uint32)
        scanning.to_binary(self._bytes, parts, limbs)
        numbers = limbs.astype("<u4", copy=False)
        if count == 2:
            out[:] = numbers.view("<i8").ravel() * (1 - 2 * negative)
            return
        strings = numbers.view(f"V{4 * count}").ravel().tolist()
        out[:] = np.fromiter(map(int.from_bytes, strings, repeat(_ORDER)), object, len(strings))
        for cell in np.flatnonzero(parts[:, 1] > LIMB_DIGITS * count):
            start, digits, _ = parts[cell]
            body = self.text[start : start + digits + 1].replace(point.encode(), b"")
            out[cell] = parse_integer(body[:digits].decode())
        np.negative(out, out=out, where=negative)

    def _scan(
        self, rows: slice, columns: Counts, point: str, values: Floats, parts: Counts
    ) -> tuple[Counts, int]:
        extremes, bounds = np.full((len(columns), _EXTREMES), _LOWEST), self.bounds[rows]
        left = scanning.scan(self._bytes, bounds, columns, ord(point), extremes, values, parts)
        return extremes, left

    def _in_blocks(self, read: Callable[[slice], Any]) -> list[Any]:
        height = len(self.bounds)
        step = max(1, height * BLOCK // len(self.text))
        return in_threads(read, [slice(at, at + step) for at in range(0, height, step)])


@dataclass
class Column(Sequence[str]):
    """One column, as a sequence of texts."""

    spans: Spans
    number: int

    def __len__(self) -> int:
        return len(self.spans.bounds)

    def __getitem__(self, rows: Any) -> Any:
        cells = self.spans.texts(rows, self.number)
        return cells[0] if isinstance(rows, int | np.integer) else cells

    def __iter__(self) -> Iterator[str]:
        """In batches, since most tests of a column end at its first cell."""
        for start in range(0, len(self), _BATCH):
            yield from self[start : start + _BATCH]


def in_threads(read: Callable[[Any], Any], blocks: Sequence[Any]) -> list[Any]:
    with ThreadPoolExecutor(min(_THREADS, os.cpu_count() or 1)) as pool:
        return list(pool.map(read, blocks))


def respelt(decimal: str, point: str) -> str:
    """A cell that the kernel reads, as Python writes it."""
    return decimal.replace(point, ".").lower().replace("d", "e")


def column_digits(extremes: Sequence[int]) -> ColumnDigits:
    """From the maxima that the kernel keeps."""
    digits, kept, finest, finest_kept, top, bottom, fractional = extremes
    if not digits:
        kept = finest_kept = top = bottom = 0
    return ColumnDigits(digits, kept, -finest, -finest_kept, top, -bottom, not fractional)
