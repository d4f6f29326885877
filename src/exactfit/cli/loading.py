"""From files and column options to X and y."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from exactfit.cli.tables import Hints, Table, read_table
from exactfit.cli.tables.selection import (
    check_no_target_among,
    listing,
    named,
    number_columns,
    select,
)
from exactfit.errors import InputError
from exactfit.numbers.convert import is_number, may_be_round
from exactfit.numbers.matrix import Data
from exactfit.numbers.peers import digits_of


@dataclass(frozen=True)
class Regression:
    """`Y` has a column for each target. `table` is where their rows are, for messages.

    `errors` holds each option such as `noise` as one number or as a column.
    """

    X: Data
    Y: Data
    errors: dict[str, Data | str]
    table: Table
    notes: list[str]

    def positions(self, wanted: Sequence[str] | None) -> list[int]:
        """The indices in X of the columns that an option lists."""
        return select(self.X.names or (), wanted or (), "X")


def load(
    path: str,
    target_path: str | None = None,
    *,
    targets: Sequence[str] | None = None,
    columns: Sequence[str] | None = None,
    exclude: Sequence[str] | None = None,
    errors: dict[str, str | None] | None = None,
    exact: bool = False,
    hints: Hints | None = None,
    skip_missing: bool = False,
) -> Regression:
    """Read X from `path`, and the targets from there too or from `target_path`."""
    if path == target_path == "-":
        raise InputError("standard input can stand for only one of the two files")
    left = right = read_table(path, hints)
    if target_path is not None:
        left, right = _matched(left, read_table(target_path, hints))
    tables = [left] if left is right else [right, left]
    free = {id(table): dict.fromkeys(range(len(table.header))) for table in tables}

    def claim(table: Table, chosen: list[int]) -> list[int]:
        for column in chosen:
            free[id(table)].pop(column, None)
        return chosen

    read_errors: dict[str, Data | str] = {}
    error_columns: dict[str, tuple[Table, list[int]]] = {}
    for option, value in (errors or {}).items():
        if value is not None and is_number(value):
            read_errors[option] = value
        elif value is not None:
            table = next((table for table in tables if named(table.names, value)), None)
            if table is None:
                raise InputError(
                    f"--{option} {value!r} is neither a number nor one of the columns"
                    f" {listing(right.names)}"
                )
            chosen = claim(table, select(table.names, [value], table.source))
            error_columns[option] = table, chosen
    claim(left, select(left.names, exclude or (), left.source))
    listed = select(left.names, columns or (), left.source)
    if targets:
        ys = select(right.names, targets, right.source)
    else:
        ys = _default_targets(right, list(free[id(right)]), listed, alone=left is not right)
    claim(right, ys)
    xs = [x for x in listed if x in free[id(left)]] if columns else None
    xs = number_columns(left, free[id(left)]) if xs is None else xs
    if not xs:
        raise InputError(
            f"{left.source} has no column of numbers for X besides the target; its columns are"
            f" {listing(left.names)}"
        )
    heights = len(left.columns[0]), len(right.columns[0])
    if heights[0] != heights[1]:
        raise InputError(
            f"{left.source} has {heights[0]} rows, but {right.source} has {heights[1]}"
        )

    with complete_rows([(left, xs), (right, ys), *error_columns.values()], skip_missing):
        for option, (table, chosen) in error_columns.items():
            read_errors[option] = table.data(chosen, exact=True)
        X, Y = _read(left, xs, right, ys, exact)
    y_names = [right.header[y] or f"y{count}" for count, y in enumerate(ys, 1)]
    Y = replace(Y, names=(right.header[ys[0]] or "y",) if len(ys) == 1 else tuple(y_names))
    notes = dict.fromkeys(note for table in reversed(tables) for note in table.notes)
    return Regression(X, Y, read_errors, right, list(notes))


@contextmanager
def complete_rows(used: Sequence[tuple[Table, list[int]]], skip_missing: bool) -> Iterator[None]:
    """Drop the rows that lack a value in a column used, or else offer that if reading fails."""

    def find_gaps() -> Any:
        return np.any([table.missing(c) for table, columns in used for c in columns], axis=0)

    if skip_missing and (gaps := find_gaps()).any():
        first, count = used[0][0], int(gaps.sum())
        if gaps.all():
            raise InputError(f"{first.source}: every row has a missing value")
        first.notes.append(
            f"{first.source}: skipped {count:,} row{'s' * (count > 1)} with a missing value, out"
            f" of {len(gaps):,}; the first is {first.row_name(int(gaps.argmax()))}"
        )
        for table in {id(table): table for table, _ in used}.values():
            table.keep(np.flatnonzero(~gaps))
    try:
        yield
    except InputError as error:
        if (gaps := find_gaps()).all() or not gaps.any():
            raise
        raise InputError(*error.pieces, "; --skip-missing leaves out incomplete rows") from None


def bounds_of(sides: tuple[str, str] | None) -> tuple[Any, Any] | None:
    """The value of --bounds as the library takes it.

    >>> bounds_of(("0,-inf", "100"))
    (['0', None], '100')
    """

    def side(text: str) -> Any:
        items = [item.strip() for item in text.split(",")]
        values = [None if i.lower().lstrip("+-") in ("", "inf", "none") else i for i in items]
        return values if len(values) > 1 else values[0]

    return None if sides is None else (side(sides[0]), side(sides[1]))


def _default_targets(table: Table, free: list[int], listed: list[int], alone: bool) -> list[int]:
    """The column named y; else the last, or all in a file that holds targets `alone`."""
    if any(column in free for column in named(table.header, "y")):
        return select(table.header, ["y"], table.source)
    if marked := [column for column in table.targets if column in free]:
        return marked
    numeric = number_columns(table, free)
    if not numeric:
        raise InputError(f"{table.source} has no column of numbers for the target")
    check_no_target_among(table, [c for c in free if c > numeric[-1] and c not in listed])
    return numeric if alone else ([c for c in numeric if c not in listed] or numeric)[-1:]


def _matched(left: Table, right: Table) -> tuple[Table, Table]:
    """Turn a bare list of numbers the way that the other file needs."""
    (height, width), (targets_height, targets_width) = (
        (len(table.columns[0]), len(table.columns)) for table in (left, right)
    )
    if targets_height == 1 < height and not any(right.header):
        if targets_width > 1:
            right = right.transposed()
        elif width == 1 and not any(left.header):
            left = left.transposed()
    return left, right


def _read(
    left: Table, xs: list[int], right: Table, ys: list[int], exact: bool
) -> tuple[Data, Data]:
    if left is right:
        X, Y = left.parts([xs, ys], exact=exact)
        longest = max(len(str(cell)) for column in ys for cell in left.columns[column][:100])
        has_borrowed = longest < digits_of(Y.real) and not may_be_round(Y)
        return X, right.data(ys, exact=exact) if has_borrowed else Y
    Y = right.data(ys, exact=exact)
    X = left.data(xs, exact=exact, like=Y)
    if may_be_round(Y):
        Y = right.data(ys, exact=exact, like=X)
    return X, Y
