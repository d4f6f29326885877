"""A table as its file holds it: named columns of cells that are not yet numbers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple, TypeAlias

from exactfit.cli.tables.marks import Marks
from exactfit.numbers.convert import from_columns
from exactfit.numbers.decimals import Place
from exactfit.numbers.matrix import Data

Groups: TypeAlias = Sequence[Sequence[int]]  # of columns, none of them twice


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
        source: The file, for messages.
        header: The name that the file gives each column, or "".
        columns: Each a sequence of texts or an array.
        lines: The line of the file, or the row of the sheet, that holds each row.
        line_word: What the file's own program calls one of those.
        marks: How the cells separate decimals and thousands, if they need translating.
        notes: What was skipped or assumed, for the user to see.
        rows_before: How many rows of the file come before these, if they are only a part.
        targets: The columns that the file itself marks as targets.
    """

    source: str
    header: Sequence[str]
    columns: Sequence[Any]
    lines: Sequence[int] = ()
    line_word: str = "line"
    marks: Marks | None = None
    notes: list[str] = field(default_factory=list)
    rows_before: int = 0
    targets: Sequence[int] = ()

    @property
    def names(self) -> list[str]:
        return [name or f"x{index + 1}" for index, name in enumerate(self.header)]

    def row_name(self, row: int) -> str:
        where = f" ({self.line_word} {self.lines[row]})" if len(self.lines) else ""
        return f"row {self.rows_before + row + 1}{where}"

    def column_name(self, column: int) -> str:
        return f"column {repr(self.header[column]) if self.header[column] else column + 1}"

    def data(self, chosen: Sequence[int], *, exact: bool = False, like: Data | None = None) -> Data:
        """Read the chosen columns together, so that each is judged among the others."""
        columns = [self.columns[index] for index in chosen]
        if self.marks:
            columns = [list(map(self.marks.plain, column)) for column in columns]
        return from_columns(
            columns,
            exact=exact,
            names=self._names_of(chosen),
            place=self._place(chosen),
            like=like,
            name=self.source,
        )

    def parts(self, groups: Groups, *, exact: bool = False, like: Data | None = None) -> list[Data]:
        """As `data` on all the groups together, but with a result for each."""
        whole = self.data(list(chain(*groups)), exact=exact, like=like)
        ends = accumulate(map(len, groups), initial=0)
        return [_part(whole, slice(*span)) for span in pairwise(ends)]

    def transposed(self) -> Table:
        rows = [list(row) for row in zip(*self.columns, strict=True)]
        return Table(self.source, [""] * len(rows), rows, marks=self.marks, notes=self.notes)

    def _names_of(self, chosen: Sequence[int]) -> tuple[str, ...]:
        return tuple(map(self.names.__getitem__, chosen))

    def _place(self, chosen: Sequence[int]) -> Place:
        return lambda row, column: (
            f"{self.source}, {self.row_name(row)}, {self.column_name(chosen[column])}"
        )


def _part(data: Data, columns: slice) -> Data:
    imaginary = data.imaginary and data.imaginary.take(columns=columns)
    return Data(data.real.take(columns=columns), imaginary, data.names and data.names[columns])
