"""Finding the header and the first row of numbers among titles, units and other lines."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from exactfit.cli.tables.cells import is_name
from exactfit.cli.tables.marks import Marks, find_marks, is_readable
from exactfit.cli.tables.table import Hints, Row, Table
from exactfit.errors import InputError
from exactfit.numbers import limits

SAMPLE_ROWS = 60
_SAMPLE_COLUMNS = 200
_SHORT_NUMBER = re.compile(r"-?\d{1,4}(?:/\d{1,2})?")  # as the name of a constant column


class Layout(NamedTuple):
    """A row has at least `needed` cells, and nothing but empty ones beyond the header's."""

    header: list[str]
    needed: int
    first_line: int
    skipped: list[int]

    def fitted(self, rows: Iterable[Row], where: str) -> list[Row]:
        """The rows from the first line on, all of the header's width."""
        width = len(self.header)
        kept = [row for row in rows if row.line >= self.first_line]
        for line, cells in kept:
            if len(cells) != width:
                if len(cells) < self.needed or any(cells[width:]):
                    count = len(cells) if len(cells) < width else _extent(cells)
                    raise InputError(
                        f"{where} {line}: this row has {count} cell{'s' * (count != 1)}, but the"
                        f" table has {self.needed}"
                    )
                cells[:] = (cells + [""] * width)[:width]
        return kept


def build_table(
    rows: list[Row], layout: Layout, source: str, hints: Hints, line_word: str, semicolons: bool
) -> Table:
    where = f"{source}, {line_word}"
    body = layout.fitted(rows, where)
    limits.check_shape(len(body), len(layout.header), source)
    cells = ((line, cell) for line, row in body for cell in row)
    marks = (
        Marks(hints.decimal)
        if hints.decimal
        else find_marks(cells, semicolons, lambda line: f"{where} {line}")
    )
    columns = list(zip(*(row.cells for row in body), strict=True))
    lines = ", ".join(map(str, layout.skipped))
    notes = [f"{source}: skipped {line_word}{'s' * (',' in lines)} {lines}"] if lines else []
    return Table(source, layout.header, columns, [r.line for r in body], line_word, marks, notes)


def find_layout(
    rows: Sequence[Row], source: str, has_header: bool | None = None, spaced: bool = False
) -> Layout:
    """Judge the first rows. Where cells are `spaced`, any title splits into several."""
    rows = rows[:SAMPLE_ROWS]
    limits.check_shape(len(rows), max((len(row.cells) for row in rows), default=0), source)
    header, start = _find_header(rows, spaced)
    if header is not None and has_header is False:
        start, header = header, None
    elif has_header and header is None:
        header, start = start, start + 1
    if start == len(rows):
        raise InputError(f"{source} has no rows of numbers")
    first = rows[start]
    skipped = [row.line for index, row in enumerate(rows[:start]) if index != header]
    if header is None:
        if has_header is None and _numbers_the_columns(rows[start:]):
            first, skipped = rows[start + 1], [*skipped, first.line]
        return Layout([""] * len(first.cells), _extent(first.cells), first.line, skipped)
    names = [" ".join(name.split()) for name in rows[header].cells]
    if len(names) == _extent(first.cells) - 1 and _has_row_names(rows[start:]):
        names.insert(0, "")
    needed = _extent(names)
    if not any(first.cells[len(names) :]):
        names += [""] * (len(first.cells) - len(names))
    return Layout(names, needed, first.line, skipped)


def _find_header(rows: Sequence[Row], spaced: bool) -> tuple[int | None, int]:
    """The indices of the header, if any, and of the first row of numbers."""
    heads = [row.cells[:_SAMPLE_COLUMNS] for row in rows]
    numbers = [[column for column, cell in enumerate(head) if is_readable(cell)] for head in heads]
    numeric = set().union(*numbers[len(rows) // 2 :])
    if not numeric:
        widest = max(range(len(rows)), key=lambda index: _extent(rows[index].cells))
        return (widest, widest + 1) if any(map(is_name, heads[widest])) else (None, widest)
    usual = Counter(len(found) for found in reversed(numbers) if found).most_common(1)[0][0]
    headers: dict[int, set[str]] = {}
    for start, head in enumerate(heads):
        names = {cell for column, cell in enumerate(head) if column in numeric and is_name(cell)}
        if start < len(rows) - 1 and _is_header(names, [head[at] for at in numbers[start]]):
            headers[start] = names
        elif len(numbers[start]) >= usual:
            break
    width = _extent(rows[start].cells)

    def merit(index: int) -> tuple[bool, int, int]:
        fits = 0 <= width - _extent(rows[index].cells) <= 1
        return fits, index if {"y", "Y"} & set(heads[index]) else -1, len(headers[index])

    header = max(headers, key=merit, default=None)
    if header is not None:
        fits, y_index, _ = merit(header)
        alone = _extent(heads[header]) == 1 < width
        apart = rows[header + 1].line > rows[header].line + 1
        if alone or (not fits and y_index < 0 and (spaced or apart)):
            header = None  # a title
    # A damaged row is still a row: it must be reported, not skipped as if it held units.
    for index in range(0 if header is None else header + 1, start):
        damaged = [cell for cell in heads[index] if cell and not is_name(cell)]
        if damaged and (header is not None or (index not in headers and numbers[index][:1] == [0])):
            return header, index
        if damaged and index not in headers and len(rows[index].cells) == width > 2:
            return header, index
    return header, start


def _is_header(names: set[str], numbers: list[str]) -> bool:
    if not names or not all(map(_SHORT_NUMBER.fullmatch, numbers)):
        return False
    return len(names) >= len(numbers) or not names.isdisjoint("yY")


def _numbers_the_columns(rows: Sequence[Row]) -> bool:
    """Whether the first row is the 0, 1, 2 that pandas writes above columns with no names."""
    cells = rows[0].cells
    indexed = not cells[0]
    if len(rows) < 2 or cells[indexed] != "0" or not _counts(cells[indexed:]):
        return False
    return indexed or (len(cells) > 2 and not any(map(_SHORT_NUMBER.fullmatch, rows[1].cells)))


def _has_row_names(rows: Sequence[Row]) -> bool:
    """R, and pandas in a terminal, write no header above the names of the rows."""
    first = [row.cells[0] for row in rows]
    return all(map(is_name, first)) or (len(rows) > 1 and _counts(first))


def _counts(cells: Sequence[str]) -> bool:
    start = int(cells[0] == "1")
    return all(cell == str(count) for count, cell in enumerate(cells, start))


def _extent(cells: Sequence[str]) -> int:
    """The number of cells without the empty ones at the end."""
    return next((count for count in range(len(cells), 0, -1) if cells[count - 1]), 0)
