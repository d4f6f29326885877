"""Rectangles of entries as balls: each group of like columns takes the fastest exact way."""

import reprlib
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactfit.errors import InputError
from exactfit.numbers import limits, odd_cells
from exactfit.numbers.arrays import complex_data, is_machine_type, read_array
from exactfit.numbers.decimals import Place, decimal_matrix, scan
from exactfit.numbers.matrix import Data, exact_ratios
from exactfit.numbers.mixtures import mixed_matrix
from exactfit.numbers.objects import read_number
from exactfit.numbers.peers import lent_by
from exactfit.numbers.precision import whole_bits
from exactfit.numbers.scalars import DOUBLE_BITS, ZERO, Ball, Number, Real, Unreadable
from exactfit.numbers.stacking import exact_floats, interleave

Column = Sequence[Any] | NDArray[Any]

_TEXT = {str, np.str_, Decimal}
_INTEGER = {int, bool}
_DOUBLE = {float, np.float64}
_OBJECT = np.dtype(object)
MANY_ROWS = 200  # from here it pays to read a few odd cells apart
_EXACT_BITS = whole_bits(DOUBLE_BITS, rows=1)  # a longer int would not stay exact as a float


def read_entries(
    entries: list[Any], width: int, exact: bool, like: Data | None, place: Place
) -> Data:
    """Read a table of Python objects given row by row."""
    types, peers = set(map(type, entries)), [like] if like else []
    if types <= _INTEGER:
        return _read_integers(entries, width, place)
    if len(entries) == width and types <= _INTEGER | {Fraction}:
        return _read_row_of_fractions(entries, place)
    if (dtype := _machine_type(entries, types)) != _OBJECT:
        return read_array(np.array(entries, dtype).reshape(-1, width), exact, place, peers)
    if not any(issubclass(kind, int | float | complex | np.number) for kind in types):
        return _read_objects(entries, types, width, exact, peers, place)
    return read_columns([entries[column::width] for column in range(width)], exact, peers, place)


def read_columns(columns: Sequence[Column], exact: bool, lenders: list[Data], place: Place) -> Data:
    """Read columns of equal length, each of its own type."""
    groups: dict[np.dtype[Any], list[int]] = defaultdict(list)
    for index, column in enumerate(columns):
        if isinstance(column, np.ndarray) and is_machine_type(column.dtype):
            groups[column.dtype].append(index)
        else:
            groups[_machine_type(column, set(map(type, column)))].append(index)

    def within(group: list[int]) -> Place:
        return lambda row, column: place(row, group[column])

    others = groups.pop(_OBJECT, [])
    arrays = [
        (np.array([columns[index] for index in group], dtype).T, exact, within(group))
        for dtype, group in groups.items()
    ]
    parts = [read_array(*array, lenders) for array in arrays]
    if others:
        entries = list(chain.from_iterable(zip(*(columns[i] for i in others), strict=True)))
        types, peers = set(map(type, entries)), parts + lenders
        parts.append(_read_objects(entries, types, len(others), exact, peers, within(others)))
    for index, array in enumerate(arrays):  # short floats borrow from columns of other types too
        if parts[index].real.written is not None:
            peers = [p for p in parts if p is not parts[index] and not p.real.is_exact]
            parts[index] = read_array(*array, peers + lenders) if peers else parts[index]
    return interleave(parts, [*groups.values(), others])


def _machine_type(entries: Column, types: set[type]) -> np.dtype[Any]:
    """The NumPy type that holds the entries and their precision, else the object type."""
    if not types <= _DOUBLE | _INTEGER | {complex}:
        if len(types) == 1 and issubclass(kind := next(iter(types)), np.number | np.bool_):
            return np.dtype(kind) if is_machine_type(np.dtype(kind)) else _OBJECT
        return _OBJECT
    if types <= _INTEGER:
        return _OBJECT if max(map(int.bit_length, entries)) > DOUBLE_BITS else np.dtype(np.int64)
    if int in types and any(type(x) is int and x.bit_length() > _EXACT_BITS for x in entries):
        return _OBJECT
    return np.dtype(complex if complex in types else float)


def _read_integers(entries: list[int], width: int, place: Place) -> Data:
    bits = max(map(int.bit_length, entries))
    if bits <= DOUBLE_BITS:
        return Data(exact_floats(np.array(entries, np.float64).reshape(-1, width)))
    if bits > limits.MAX_BITS:
        _read_numbers(entries, width, place)  # raises, naming the place
    return Data(exact_ratios(np.array(list(map(int, entries)), object).reshape(-1, width)))


def _read_row_of_fractions(entries: list[Fraction | int], place: Place) -> Data:
    """One row needs no common denominators."""
    ratios = [entry.as_integer_ratio() for entry in entries]
    if max(map(int.bit_length, chain.from_iterable(ratios))) > limits.MAX_BITS:
        _read_numbers(entries, len(entries), place)  # raises, naming the place
    return Data(exact_ratios(*np.array(ratios, object).T[:, None]))


def _read_objects(
    entries: list[Any], types: set[type], width: int, exact: bool, peers: list[Data], place: Place
) -> Data:
    """Read entries of no machine type. Short ones may take the precision of their `peers`."""
    if types <= _INTEGER:
        return _read_integers(entries, width, place)
    table = scan(list(map(str.strip, map(str, entries))), width) if types <= _TEXT else None
    if table:
        digits, ends = lent_by(() if exact else peers)
        return Data(decimal_matrix(table, exact, digits, place, ends))
    if len(entries) >= MANY_ROWS * width and (
        data := _read_nearly_plain(entries, width, exact, peers, place)
    ):
        return data
    return _read_one_by_one(entries, width, exact, peers, place)


def _read_nearly_plain(
    entries: list[Any], width: int, exact: bool, peers: list[Data], place: Place
) -> Data | None:
    """Read a table so that only its odd cells take the slow way, if it has few."""
    columns, odd = [entries[column::width] for column in range(width)], []
    for column in columns:
        if (cells := odd_cells.take_out(column)) is None:
            return None
        odd.append(cells)
    rows = sorted(set().union(*odd))
    if not rows and all(column == entries[c::width] for c, column in enumerate(columns)):
        return None
    plain = read_columns(columns, exact, peers, place)
    if not rows:
        return plain
    held = [entry for row in rows for entry in entries[row * width : (row + 1) * width]]
    return with_odd_rows(plain, held, odd, exact, peers, place)


def with_odd_rows(
    plain: Data, held: list[Any], odd: list[list[int]], exact: bool, peers: list[Data], place: Place
) -> Data:
    """Mend the `odd` rows of each column. `held` has all entries of those rows, row by row."""
    rows, width = sorted(set().union(*odd)), len(odd)
    apart = _read_one_by_one(held, width, exact, [plain, *peers], lambda r, c: place(rows[r], c))
    return odd_cells.put_back(plain, apart, odd)


def _read_one_by_one(
    entries: list[Any], width: int, exact: bool, peers: list[Data], place: Place
) -> Data:
    digits, ends = lent_by(() if exact else peers)
    numbers = _read_numbers(entries, width, place)
    if all(imaginary is None for _, imaginary in numbers):
        return Data(mixed_matrix([real for real, _ in numbers], width, exact, digits, place, ends))
    parts: list[Real] = [part or ZERO for number in numbers for part in number]
    both = mixed_matrix(parts, 2 * width, exact, digits, lambda row, part: place(row, part // 2))
    return complex_data(both)


def _read_numbers(entries: list[Any], width: int, place: Place) -> list[Number]:
    numbers: list[Number] = []
    bits = 0
    for index, entry in enumerate(entries):
        try:
            number = read_number(entry)
        except Unreadable as cause:
            raise InputError(f"{place(*divmod(index, width))}: {_shown(entry)} {cause}") from None
        numbers.append(number)
        for part in number:
            if isinstance(part, Ball):  # a short text can make a huge one, so count as they come
                bits += sum(map(int.bit_length, part))
        if bits > limits.MAX_TOTAL_DIGITS:
            limits.check_total_digits(bits / limits.BITS_PER_DIGIT, place(*divmod(index, width)))
    return numbers


def _shown(entry: Any) -> str:
    shortener = reprlib.Repr()
    shortener.maxstring = shortener.maxother = 60
    try:
        return shortener.repr(str(entry) if isinstance(entry, str) else entry)
    except ValueError:  # an integer too long for repr
        return "the entry"
