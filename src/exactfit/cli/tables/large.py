"""Large text tables, read in blocks: the same `Data` as cell by cell, in far less time."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, chain
from typing import Any

import numpy as np

from exactfit.cli.tables.blocks import Block, Doubles, join_blocks
from exactfit.cli.tables.layout import Layout
from exactfit.cli.tables.splitting import split_rows
from exactfit.cli.tables.table import Groups, Row, Table
from exactfit.numbers import limits
from exactfit.numbers.matrix import Data
from exactfit.numbers.mixtures import digits_of

BLOCK = 1 << 20  # characters
_THREADS = 4  # more only wait for the interpreter's lock


@dataclass(kw_only=True)
class LargeTable(Table):
    """`columns` holds only the first rows, and so does `lines` until numbers have been read."""

    text: str
    start: int
    delimiter: str
    layout: Layout

    def data(self, chosen: Sequence[int], *, exact: bool = False, like: Data | None = None) -> Data:
        return self.parts([chosen], exact=exact, like=like)[0]

    def parts(self, groups: Groups, *, exact: bool = False, like: Data | None = None) -> list[Data]:
        chosen, spans = list(chain(*groups)), list(self._spans())
        pool = ThreadPoolExecutor(min(_THREADS, os.cpu_count() or 1))
        try:
            starts = list(accumulate(pool.map(self._count_lines, spans), initial=0))
            # With mostly empty lines, room for a row a line would be out of all proportion.
            if starts[-1] * len(chosen) <= len(self.text):
                doubles = Doubles(starts[-1], list(map(len, groups)))
                if blocks := self._blocks(spans, starts, chosen, doubles, pool):
                    limits.check_shape(len(self.lines), len(chosen), self.source)
                    digits, place = digits_of(like.real) if like else 0, self._place(chosen)
                    matrices = join_blocks(blocks, doubles, exact, digits, place, pool)
                    return [
                        Data(matrix, names=self._names_of(group))
                        for matrix, group in zip(matrices, groups, strict=True)
                    ]
        finally:
            pool.shutdown(cancel_futures=True)
        table = self._table_of(self._rows(self.text, 1))
        self.lines = table.lines
        return table.parts(groups, exact=exact, like=like)

    def _blocks(
        self,
        spans: list[slice],
        starts: list[int],
        chosen: list[int],
        doubles: Doubles,
        pool: Executor,
    ) -> list[Block] | None:
        """None if a cell needs the full grammar, or a quoted one spans two blocks."""
        slots = np.full(len(self.header), -1)
        slots[chosen] = range(len(chosen))
        point = self.marks.decimal if self.marks else "."

        def as_it_stands(span: slice, first: int) -> Block | None:
            block = Block(partial(self._content, span), self.delimiter, point, slots, first)
            return block if point != self.delimiter and block.read(doubles) else None

        blocks: list[Block] = []
        lines: list[Any] = []
        plain = pool.map(as_it_stands, spans, starts)
        for span, first, block in zip(spans, starts, plain, strict=False):
            line = self.layout.first_line + first
            if block:
                lines.append(np.arange(line, line + block.rows))
            else:
                text = self.text[span]
                if text.count('"') % 2:
                    return None
                if not (rows := self._rows(text, line)):
                    continue
                if not (block := self._picked_out(rows, chosen, first, doubles)):
                    # Report a bad cell now, before the whole table is split into objects.
                    self._table_of(rows, before=sum(map(len, lines))).data(chosen)
                    return None
                lines.append([row.line for row in rows])
            blocks.append(block)
        self.lines = np.concatenate(lines)  # type: ignore[assignment]
        return blocks

    def _spans(self) -> Iterator[slice]:
        start = self.start
        while start < len(self.text):
            yield slice(start, start := self.text.find("\n", start + BLOCK) + 1 or len(self.text))

    def _content(self, span: slice) -> bytes:
        text = self.text[span]
        return (text if text.endswith("\n") else text + "\n").encode()

    def _count_lines(self, span: slice) -> int:
        return int(np.count_nonzero(np.frombuffer(self._content(span), np.uint8) == ord("\n")))

    def _picked_out(
        self, rows: list[Row], chosen: list[int], first: int, doubles: Doubles
    ) -> Block | None:
        """Take the chosen cells from among comments, empty lines and thousands separators."""
        cells = (map(row.cells.__getitem__, chosen) for row in rows)
        text = "".join(
            "|".join(map(self.marks.plain, c) if self.marks else c) + "\n" for c in cells
        )
        if '"' in text or text.count("\n") > len(rows):  # from inside a quoted cell
            return None
        block = Block(text.encode, "|", ".", np.arange(len(chosen)), first)
        return block if block.read(doubles) else None

    def _rows(self, text: str, line: int) -> list[Row]:
        rows = split_rows(text.split("\n"), self.delimiter, self.source, line)
        return self.layout.fitted(rows, f"{self.source}, line")

    def _table_of(self, rows: list[Row], before: int = 0) -> Table:
        columns = list(zip(*(row.cells for row in rows), strict=True))
        lines = [row.line for row in rows]
        return Table(self.source, self.header, columns, lines, marks=self.marks, rows_before=before)
