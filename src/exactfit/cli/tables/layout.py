"""Finding the header and the rows of numbers among titles, units, counts and footers."""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from exactfit.cli.tables.cells import counts_up, is_label, is_name, is_numeric
from exactfit.cli.tables.marks import is_readable
from exactfit.cli.tables.table import Hints, Row, Table
from exactfit.errors import InputError
from exactfit.numbers import limits

SAMPLE_ROWS = 60
_SAMPLE_COLUMNS = 200
_SHORT_NUMBER = re.compile(r"-?\d{1,4}(?:/\d{1,2})?")  # as the name of a constant column
_SWALLOWED_ROW = re.compile(r"\n.*\d[,;|\t]|\n\W*\d")  # into a cell, by a quote left open
_NO_UNIT = re.compile(r"[\[(]?1[\])]?")
_ODD_UNIT = re.compile(r"[\u2013\u2014-]*|\W?(?:1/[^\W\d]|10\^|1000 [^\W\d]).*")  # 1/s, 10^3 kg


@dataclass
class Layout:
    """A row has at least `needed` cells, and nothing but empty ones beyond the header's."""

    source: str
    line_word: str
    header: list[str]
    needed: int
    lines: range
    skipped: list[int]
    counts: Row | None  # a line that announces the size of the table

    def fitted(self, rows: Iterable[Row]) -> Iterator[Row]:
        """The rows of numbers, all of the header's width."""
        width = len(self.header)
        for line, cells in (row for row in rows if row.line in self.lines):
            if len(cells) < self.needed or any(cells[width:]):
                count = len(cells) if len(cells) < width else _extent(cells)
                raise InputError(
                    f"{self.source}, {self.line_word} {line}: this row has {count}"
                    f" cell{'s' * (count != 1)}, but the table has {self.needed}; it reads"
                    f" {' | '.join(cells[:count])[:60]!r}. Mend it, or start it with # to skip it"
                )
            yield Row(line, cells if len(cells) == width else (cells + [""] * width)[:width])

    def table(self, rows: Iterable[Row]) -> Table:
        body = list(self.fitted(rows))
        columns = list(zip(*(row.cells for row in body), strict=True))
        return self.table_of(columns, [row.line for row in body])

    def table_of(self, columns: Sequence[Any], lines: Any, kind: type[Table] = Table) -> Table:
        where = f"{self.source}, {self.line_word}"
        limits.check_shape(len(lines), len(columns), self.source)
        if self.counts and self.counts.cells[0].lstrip("0") != str(len(lines)):
            raise InputError(
                f"{where} {self.counts.line}: this is too short for a row, and as a count it says"
                f" {self.counts.cells[0]} rows, but {len(lines)} follow; mend it or remove it"
            )
        listed = ", ".join(map(str, self.skipped))
        note = f"{self.source}: skipped {self.line_word}{'s' * (',' in listed)} {listed}"
        notes = [note] if listed else []
        return kind(self.source, self.header, columns, lines, self.line_word, notes)


def build_table(rows: list[Row], source: str, hints: Hints, line_word: str = "line") -> Table:
    return find_layout(rows, rows, source, hints, line_word).table(rows)


def find_layout(
    rows: list[Row], tail: list[Row], source: str, hints: Hints, word: str, spaced: bool = False
) -> Layout:
    """Judge the first rows and the last. Where cells are `spaced`, any title splits into many."""
    rows, tail = rows[:SAMPLE_ROWS], tail[-SAMPLE_ROWS:] or rows
    limits.check_shape(len(rows), max((len(row.cells) for row in rows), default=0), source)
    header, start, typical = _find_header(rows, spaced)
    if header is not None and hints.header is False:
        start, header = header, None
    elif header is not None and hints.header is None and _resembles(rows[header], rows[typical]):
        raise InputError(
            f"{source}, {word} {rows[header].line}: {' | '.join(rows[header].cells)[:60]!r} may be"
            " names or a damaged row; give --header, or mend it"
        )
    counts = None
    if header is None and start < typical and _is_counts(rows[start].cells, rows[typical].cells):
        counts, start = rows[start], start + 1
    if header is None and hints.header:
        header, start = start, start + 1
    elif header is None and hints.header is None:
        start += _numbers_the_columns(rows[start:])
    if start == len(rows):
        raise InputError(f"{source} has no rows of numbers")

    model, first = rows[max(start, typical)].cells, rows[start].line
    names, needed = [""] * len(model), _extent(model)
    if header is not None:
        names = [" ".join(name.split()) for name in rows[header].cells]
        if len(names) == needed - 1 and _has_row_names(rows[start:]):
            names.insert(0, "")
        needed = _extent(names)
        if not any(model[len(names) :]):
            names += [""] * (len(model) - len(names))
    footer = _footer([row for row in tail if row.line >= first], model, spaced)
    skipped = [row.line for index, row in enumerate(rows[:start]) if index != header] + footer
    lines = range(first, min(footer, default=sys.maxsize))
    return Layout(source, word, names, needed, lines, skipped, counts)


def _find_header(rows: Sequence[Row], spaced: bool) -> tuple[int | None, int, int]:
    """The indices of the header, if any, of the first row of data, and of the first whole one."""
    heads = [row.cells[:_SAMPLE_COLUMNS] for row in rows]
    numbers = [[column for column, cell in enumerate(head) if is_readable(cell)] for head in heads]
    if not any(numbers):
        widest = max(range(len(rows)), key=lambda index: _extent(rows[index].cells))
        named = any(map(is_name, heads[widest]))
        return widest if named else None, widest + named, min(widest + named, len(rows) - 1)
    end = _extent(numbers)
    numeric = set().union(*numbers[end // 2 :])
    usual = max(Counter(map(len, filter(None, numbers))).items(), key=lambda pair: pair[::-1])[0]
    headers: dict[int, set[str]] = {}
    for start, head in enumerate(heads[:end]):
        names = {cell for column, cell in enumerate(head) if column in numeric and is_name(cell)}
        if start < end - 1 and _is_header(names, [head[at] for at in numbers[start]]):
            headers[start] = names
        elif len(numbers[start]) >= usual:
            break
    width = _extent(rows[start].cells)

    def merit(index: int) -> tuple[bool, int, int]:
        fits = 0 <= width - _extent(rows[index].cells) <= 1
        return fits, index if {"y", "Y"} & set(heads[index]) else -1, len(headers[index])

    def is_apart(index: int) -> bool:
        return rows[index + 1].line > rows[index].line + 1

    header = max(headers, key=merit, default=None)
    if header is not None:
        fits, y_index, _ = merit(header)
        alone = _extent(heads[header]) == 1 < width or heads[header][-1] == "="
        if alone or (not fits and y_index < 0 and (spaced or is_apart(header))):
            header = None  # a title
    # A damaged row is still a row: it must be reported, not skipped as a title or as units.
    for index in range(0 if header is None else header + 1, start):
        if header is None:
            if _may_be_data(rows[index].cells, rows[start].cells, is_apart(index), spaced):
                return None, index, start
        elif not _are_units(heads[index]):
            return header, index, start
    return header, start, start


def _footer(rows: Sequence[Row], model: list[str], spaced: bool) -> list[int]:
    """The lines of the prose below the last row of data."""
    for index in range(len(rows) - 1, -1, -1):
        apart = index > 0 and rows[index].line > rows[index - 1].line + 1
        if index == 0 or _may_be_data(rows[index].cells, model, apart, spaced):
            return [row.line for row in rows[index + 1 :]]
    return []


def _may_be_data(cells: list[str], model: list[str], apart: bool, spaced: bool) -> bool:
    """Whether a line beside a table, or `apart` from it, could be a damaged row like `model`."""
    filled = list(filter(None, cells))[:_SAMPLE_COLUMNS]
    if any(map(_SWALLOWED_ROW.search, filled)):
        return True
    numbers, is_full = sum(map(is_numeric, filled)), _extent(cells) == _extent(model)
    if not numbers:
        has_words = re.search("[ :]", "".join(filled)) or (apart and len(filled) > 1)
        return not filled or (is_full and not (has_words and all(map(is_label, filled))))
    is_heading = filled[0].endswith(":") and not model[0].endswith(":")
    starts_otherwise = is_heading or (is_readable(model[0]) and not is_numeric(filled[0]))
    is_mostly_words = 2 * numbers < len(filled) + (apart and not is_full)
    is_set_off = apart and spaced if is_full else apart or spaced
    return not (starts_otherwise and is_mostly_words and is_set_off)


def _is_header(names: set[str], numbers: list[str]) -> bool:
    if not any(map(is_label, names)):  # "2x" may be a name, but alone it is a damaged number
        return len(names) > 1 and not numbers
    if not all(map(_SHORT_NUMBER.fullmatch, numbers)):
        return False
    return len(names) >= len(numbers) or not names.isdisjoint("yY")


def _resembles(header: Row, row: Row) -> bool:
    """Whether a header with no y holds a number, other than a constant 1, like that below it."""
    pairs = (pair for pair in zip(header.cells, row.cells, strict=False) if pair[0] != "1")
    is_alike = any(all(map(_SHORT_NUMBER.fullmatch, pair)) for pair in pairs)
    return is_alike and {"y", "Y"}.isdisjoint(header.cells)


def _are_units(cells: list[str]) -> bool:
    """Whether the cells are words. A few may be the 1 of a quantity that has no unit."""
    words = [cell for cell in cells if not (_NO_UNIT.fullmatch(cell) or _ODD_UNIT.fullmatch(cell))]
    ones = sum(map(bool, map(_NO_UNIT.fullmatch, cells)))
    are_symbols = bool(words) and not re.search(r"\w{3}", " ".join(words))
    return all(map(is_label, words)) and (not ones or ones < len(words) or are_symbols)


def _is_counts(cells: list[str], model: list[str]) -> bool:
    """Whether a short row says "rows" or "rows columns", with or without the target."""
    width, counts = _extent(model), cells[: _extent(cells)]
    sizes = rf"\d{{1,9}}(?: {width}| {width - 1})?"
    return len(counts) < width and bool(re.fullmatch(sizes, " ".join(counts)))


def _numbers_the_columns(rows: Sequence[Row]) -> bool:
    """Whether the first row is the 0, 1, 2 that pandas writes, or the (1), (2) of a journal."""
    cells = rows[0].cells
    indexed = not cells[0]
    if len(rows) > 1 and all(cell == f"({n})" for n, cell in enumerate(cells[indexed:], 1)):
        return len(cells) > 1
    if len(rows) < 2 or cells[indexed] != "0" or not counts_up(cells[indexed:]):
        return False
    return indexed or (len(cells) > 2 and not any(map(_SHORT_NUMBER.fullmatch, rows[1].cells)))


def _has_row_names(rows: Sequence[Row]) -> bool:
    """R, and pandas in a terminal, write no header above the names of the rows."""
    first = [row.cells[0] for row in rows if len(row.cells) == len(rows[0].cells)]
    return all(map(is_name, first)) or (len(first) > 1 and counts_up(first))


def _extent(cells: Sequence[object]) -> int:
    """The number of cells without the empty ones at the end."""
    return next((count for count in range(len(cells), 0, -1) if cells[count - 1]), 0)
