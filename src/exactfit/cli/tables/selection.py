"""Choosing columns: those that the user names, and those that are no part of the problem."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from itertools import filterfalse, islice

import numpy as np

from exactfit.cli.tables.cells import counts_up, is_date, is_label, is_missing
from exactfit.cli.tables.table import Table
from exactfit.errors import InputError

_INDEX_NAME = re.compile(r"#|id|idx|index|row|sample|obs|no\.?|nr\.?|unnamed: ?0", re.I)
_LABEL_NAME = re.compile(
    r"(?:\w+[ _])?(?:name|label|note|remark|comment|description|date|time|case|run|id)s?", re.I
)
_TOTAL = re.compile(r"(?:grand |sub)?(?:totals?|sum|summe|gesamt|mean|average)\b|Σ", re.I)
_MEASUREMENT = re.compile(r"\D*[^\w.]-?\d[\d,']*[.,]\d+(?:e[+-]?\d+)?\D*")  # about 3.5, v=0.25
_VALUE = re.compile(r"\d|^(?:true|false|yes|no)$", re.I)
_LISTED, _JUDGED_CELLS = 12, 60


def select(names: Sequence[str], wanted: Iterable[str], source: str) -> list[int]:
    """The columns given by name in any case, by number from 1, by range or by pattern.

    >>> select(["a", "x1", "x2", "Y"], ["y,1", "x*"], "data.csv"), select("abcd", ["2:d"], "")
    ([3, 0, 1, 2], [1, 2, 3])
    """
    chosen: list[int] = []
    for option in wanted:
        for item in [option] if named(names, option) else option.split(","):
            chosen += _matches(names, item.strip(), source)
    return list(dict.fromkeys(chosen))


def named(names: Sequence[str], name: str) -> list[int]:
    """The columns of that name; in any letter case, if none has it exactly."""
    same = [index for index, other in enumerate(names) if other == name]
    folded = name.casefold()
    return same or [index for index, other in enumerate(names) if other.casefold() == folded]


def _matches(names: Sequence[str], item: str, source: str) -> list[int]:
    if found := named(names, item):
        if len(found) > 1:
            numbers = " and ".join(str(index + 1) for index in found[:_LISTED])
            raise InputError(f"{source}: columns {numbers} are named {item!r}; give a number")
        return found
    if re.fullmatch(r"\d{1,9}", item) and 1 <= int(item) <= len(names):
        return [int(item) - 1]
    if item.count(":") == 1:
        first, last = item.split(":")
        start = _matches(names, first, source)[0] if first else 0
        stop = _matches(names, last, source)[-1] if last else len(names) - 1
        found = list(range(start, stop + 1))
    else:
        pattern = item.casefold().replace("[", "[[]")
        found = [at for at, name in enumerate(names) if fnmatchcase(name.casefold(), pattern)]
    if not found:
        raise InputError(f"{source} has no column {item!r}; it has {listing(names)}")
    return found


def listing(names: Sequence[str]) -> str:
    more = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
    return ", ".join(repr(name[:40]) for name in names[:_LISTED]) + more


def number_columns(table: Table, among: Iterable[int]) -> list[int]:
    """Leave out empty columns, labels and row numbers, with a note on the last two."""
    kept, headed = [], any(table.header)
    for column in among:
        role = _role(table, column, headed)
        if role is None:
            kept.append(column)
        elif role != "nothing":
            table.notes.append(
                f"{table.source}: left out {table.column_name(column)}, which holds {role}"
            )
        if role == "labels" and _TOTAL.match(label := str(table.columns[column][-1])):
            table.notes.append(
                f"{table.source}: the last row, {table.row_name(len(table.columns[column]) - 1)},"
                f" is called {label[:40]!r} but is read as a sample; remove it if it sums up others"
            )
    return kept


def check_no_target_among(table: Table, left_out: Iterable[int]) -> None:
    """Refuse to take an earlier column as the target in place of one that may hold values."""
    for column in left_out:
        name, cells = table.header[column], [*filter(None, map(str, table.sample(column)))]
        if (
            _LABEL_NAME.fullmatch(name)
            or not cells
            or counts_up(table.columns[column][:_JUDGED_CELLS])
        ):
            continue
        if all(_VALUE.search(cell) and not is_date(cell) for cell in cells):
            raise InputError(
                f"{table.source}: {table.column_name(column)} holds {cells[0][:40]!r} and the like,"
                " and may be the target; name the target with --target, or use --exclude"
            )


def _role(table: Table, column: int, headed: bool) -> str | None:
    name, cells = table.header[column], table.sample(column)
    indexes = _INDEX_NAME.fullmatch(name) or (column == 0 and headed and not name)
    if indexes and all(str(cell).isdecimal() for cell in cells):
        return "row numbers"
    if not table.holds_text(column):
        return "labels" if isinstance(cells[0], np.datetime64) else None
    declared = bool(_LABEL_NAME.fullmatch(name) or _INDEX_NAME.fullmatch(name))
    if not any(cells):
        is_empty = table.step == 1 or table.missing(column).all()
        return "nothing" if is_empty and (declared or not name) else None
    # One word alone, under a name like any other, is more likely a bad cell than a label.
    if len(cells) == 1 and not declared and (name or (column > 0 and not headed)):
        return None
    filled = list(islice(filterfalse(is_missing, cells), _JUDGED_CELLS))
    if declared:
        return "labels" if 2 * sum(map(is_label, filled)) >= max(len(filled), 1) else None
    are_labels = all(map(is_label, filterfalse(is_missing, cells)))
    return "labels" if are_labels and not all(map(_MEASUREMENT.fullmatch, filled)) else None
