"""Large text tables, read in blocks: the same `Data` as cell by cell, in far less time."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from exactfit.cli.tables.blocks import Block, join_blocks, scan_block
from exactfit.cli.tables.layout import Layout
from exactfit.cli.tables.splitting import split_rows
from exactfit.cli.tables.table import Row, Table
from exactfit.numbers import limits
from exactfit.numbers.matrix import Data
from exactfit.numbers.mixtures import digits_of

BLOCK = 1 << 20  # characters
_THREADS = 4  # more only wait for the interpreter's lock


@dataclass(kw_only=True)
class LargeTable(Table):
    """`columns` holds only the first rows, and so does `lines` until `data` has been called."""

    text: str
    start: int
    delimiter: str
    layout: Layout

    def data(self, chosen: Sequence[int], *, exact: bool = False, like: Data | None = None) -> Data:
        pool = ThreadPoolExecutor(min(_THREADS, os.cpu_count() or 1))
        try:
            if blocks := self._blocks(list(chosen), pool):
                limits.check_shape(len(self.lines), len(chosen), self.source)
                digits = digits_of(like.real) if like else 0
                matrix = join_blocks(blocks, exact, digits, self._place(chosen), pool)
                return Data(matrix, names=self._names_of(chosen))
        finally:
            pool.shutdown(cancel_futures=True)
        table = self._table_of(self._rows(self.text, 1))
        self.lines = table.lines
        return table.data(chosen, exact=exact, like=like)

    def _blocks(self, chosen: list[int], pool: Executor) -> list[Block] | None:
        """None if a cell needs the full grammar, or a quoted one spans two blocks."""
        blocks: list[Block] = []
        lines: list[Any] = []
        line, spans = self.layout.first_line, list(self._spans())
        plain = pool.map(lambda span: self._as_it_stands(self.text[span], chosen), spans)
        for span, block in zip(spans, plain, strict=True):
            if block:
                lines.append(np.arange(line, line := line + block.rows))
            else:
                text = self.text[span]
                if text.count('"') % 2:
                    return None
                rows, line = self._rows(text, line), line + text.count("\n")
                if not rows:
                    continue
                if not (block := self._picked_out(rows, chosen)):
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

    def _as_it_stands(self, text: str, chosen: list[int]) -> Block | None:
        content = (text if text.endswith("\n") else text + "\n").encode()
        if self.marks and self.marks.decimal == ",":
            if self.delimiter == "," or b"." in content:
                return None
            content = content.replace(b",", b".")
        return scan_block(content, self.delimiter, len(self.header), chosen)

    def _picked_out(self, rows: list[Row], chosen: list[int]) -> Block | None:
        """Take the chosen cells from among quotes, labels and comments."""
        cells = (map(row.cells.__getitem__, chosen) for row in rows)
        text = "".join(
            "|".join(map(self.marks.plain, c) if self.marks else c) + "\n" for c in cells
        )
        block = scan_block(text.encode(), "|", len(chosen), list(range(len(chosen))))
        return block if block and block.rows == len(rows) else None

    def _rows(self, text: str, line: int) -> list[Row]:
        rows = split_rows(text.split("\n"), self.delimiter, self.source, line)
        return self.layout.fitted(rows, f"{self.source}, line")

    def _table_of(self, rows: list[Row], before: int = 0) -> Table:
        columns = list(zip(*(row.cells for row in rows), strict=True))
        lines = [row.line for row in rows]
        return Table(self.source, self.header, columns, lines, marks=self.marks, rows_before=before)
