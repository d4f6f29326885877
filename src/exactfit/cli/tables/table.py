"""A table as its file holds it: named columns of cells that are not yet numbers."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactfit.cli.tables.cells import MISSING
from exactfit.cli.tables.marks import COMMA, POINT, Marks, currencies, find_marks
from exactfit.errors import InputError
from exactfit.numbers.convert import from_columns
from exactfit.numbers.decimals import Place
from exactfit.numbers.matrix import Data

Groups: TypeAlias = Sequence[Sequence[int]]  # of columns, none of them twice
_SAMPLED_CELLS = 100_000


class Hints(NamedTuple):
    """What the user has said about a file; None leaves it to the content."""

    header: bool | None = None
    decimal: str | None = None
    sheet: str | None = None


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass
class Table:
    """Rows and columns count from 0 here and from 1 in every message.

    Attributes:
        header: The name that the file gives each column, or "".
        columns: Each a sequence of texts or an array.
        lines: The line of the file, or the row of the sheet, that holds each row.
        line_word: What the file's own program calls one of those.
        notes: What was skipped or assumed, for the user to see.
        targets: The columns that the file itself marks as targets.
        rows: The place of each row among all, once some have been dropped.
    """

    source: str
    header: Sequence[str]
    columns: Sequence[Any]
    lines: Any = ()
    line_word: str = "line"
    notes: list[str] = field(default_factory=list)
    delimiter: str = ""
    marks: Marks = POINT
    targets: Sequence[int] = ()
    rows: Any = ()

    @property
    def names(self) -> list[str]:
        return [name or f"x{index + 1}" for index, name in enumerate(self.header)]

    @property
    def step(self) -> int:
        """Every so many rows are looked at to tell what a column holds."""
        return max(1, len(self.columns[0]) * len(self.columns) // _SAMPLED_CELLS)

    def row_name(self, row: int) -> str:
        where = f" ({self.line_word} {self.lines[row]})" if len(self.lines) else ""
        return f"row {(self.rows[row] if len(self.rows) else row) + 1}{where}"

    def column_name(self, column: int) -> str:
        return f"column {repr(self.header[column]) if self.header[column] else column + 1}"

    def cell_name(self, row: int, column: int) -> str:
        return f"{self.source}, {self.row_name(row)}, {self.column_name(column)}"

    def holds_text(self, column: int) -> bool:
        return isinstance(self.columns[column][0], str)

    def sample(self, column: int) -> Sequence[Any]:
        return list(self.columns[column][:: self.step])

    def choose_marks(self, decimal: str | None) -> None:
        """Take the decimal mark from the user, else from the cells, else from the delimiter."""
        if decimal:
            self.marks = Marks(decimal)
            return
        texts = list(filter(self.holds_text, range(len(self.columns))))
        if find_marks([self.columns[column][0] for column in texts]) == (POINT, None):
            return  # one sure point settles it
        cells = [cell for column in texts for cell in self.columns[column][:: self.step]]
        self.marks, doubtful = find_marks(cells)
        if doubtful is None:
            return
        cell, (column, row) = cells[doubtful], divmod(doubtful, len(cells) // len(texts))
        doubt = (
            f"{self.cell_name(row * self.step, texts[column])}: {cell!r} may be {POINT.plain(cell)}"
            f" or {COMMA.plain(cell)}; name the decimal mark with --decimal . or --decimal ,"
        )
        # Semicolons go with decimal commas, and other delimiters with decimal points.
        if ("," in cell) != (self.delimiter == ";"):
            raise InputError(doubt)
        self.marks = COMMA if "," in cell else POINT
        if self.delimiter == "\t":  # as a spreadsheet copies its cells, in any language
            self.notes.append(f"{doubt} (the first is assumed)")

    def plain(self, column: int, rows: Sequence[int], cells: Sequence[str]) -> list[str]:
        """Some cells of a column, as the number grammar reads them."""
        plain = list(map(self.marks.plain, cells))
        money = currencies([cell * (cell != new) for cell, new in zip(cells, plain, strict=True)])
        if len(money) > 1:
            (first, _), (_, at), *_ = money.items()
            raise InputError(
                f"{self.cell_name(rows[at], column)}: {cells[at]!r} is in a column that also has"
                f" amounts in {first}; convert them to one currency"
            )
        return plain

    def missing(self, column: int) -> NDArray[np.bool_]:
        if not self.holds_text(column):
            return self.columns[column] != self.columns[column]  # true of NaN alone
        return np.array([bool(re.match(MISSING, cell)) for cell in self.columns[column]])

    def keep(self, rows: NDArray[np.intp]) -> None:
        self.columns = [
            np.array(cells, object)[rows] if isinstance(cells, list | tuple) else cells[rows]
            for cells in self.columns
        ]
        self.rows, self.lines = rows, np.asarray(self.lines)[rows] if len(self.lines) else ()

    def data(self, chosen: Sequence[int], *, exact: bool = False, like: Data | None = None) -> Data:
        """Read the chosen columns together, so that each is judged among the others."""
        return self.parts([chosen], exact=exact, like=like)[0]

    def parts(self, groups: Groups, *, exact: bool = False, like: Data | None = None) -> list[Data]:
        """As `data` on all the groups together, but with a result for each."""
        chosen, rows = list(chain(*groups)), range(len(self.columns[0]))
        columns = [
            self.plain(c, rows, list(self.columns[c])) if self.holds_text(c) else self.columns[c]
            for c in chosen
        ]
        names, place = self.names_of(chosen), self.place(chosen)
        whole = from_columns(
            columns, exact=exact, names=names, place=place, like=like, name=self.source
        )
        ends = accumulate(map(len, groups), initial=0)
        return [part_of(whole, slice(*span)) for span in pairwise(ends)]

    def transposed(self) -> Table:
        rows = [list(row) for row in zip(*self.columns, strict=True)]
        return Table(self.source, [""] * len(rows), rows, marks=self.marks, notes=self.notes)

    def names_of(self, chosen: Sequence[int]) -> tuple[str, ...]:
        return distinct(map(self.names.__getitem__, chosen), self.source)

    def place(self, chosen: Sequence[int]) -> Place:
        return lambda row, column: self.cell_name(row, chosen[column])


def distinct(names: Iterable[str], source: str) -> tuple[str, ...]:
    """The names, unless one is repeated: no formula could tell its columns apart."""
    counts = Counter(names)
    for name, count in counts.items():
        if count > 1:
            raise InputError(f"{source}: the name {name!r} is repeated; rename one of them")
    return tuple(counts)


def part_of(data: Data, columns: slice) -> Data:
    imaginary = data.imaginary and data.imaginary.take(columns=columns)
    return Data(data.real.take(columns=columns), imaginary, data.names and data.names[columns])
