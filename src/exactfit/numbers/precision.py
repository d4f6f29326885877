"""How many digits of a column to believe, from a few statistics of it and of its neighbours."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from exactfit.numbers.scalars import DOUBLE_BITS

DOUBLE_DIGITS = range(15, 20)  # from a spreadsheet's 15 digits to the 19 of numpy.savetxt
ROUND_TRIP_DIGITS = 17  # enough to tell any two doubles apart
FEW_ROWS = 2  # up to here a column says little about its own format

_SHORT_DIGITS = 5  # printf's default of six digits is a rounded number, not a short one
_SHORT_DIGITS_IN_FEW_ROWS = 9
_REPR_DIGITS = 14  # the shortest repr of a double seldom has fewer
_PADDED_DIGITS = 10  # fewer digits before a run of zeros make a round number
_PADDING_ZEROS = 5
_ROUND_BITS = 20  # a binary fraction as short as this is a round number too
_SHORT_BITS = 36
_LOST_BITS = 16  # a mantissa ends in more zeros than this once in 65,536 times


class ColumnDigits(NamedTuple):
    """What the rule needs to know of a column of decimals. The examples are for "0.01250"."""

    digits: int  # the most significant digits in an entry (4)
    kept: int  # the same without trailing zeros (3)
    finest: int  # the lowest last place of an entry, as a power of ten (-5)
    finest_kept: int  # the same without trailing zeros, over non-zero entries (-4)
    top: int  # every entry is below 10**top (-1); this and the next are 0 if all are zero
    bottom: int  # the least such power for a non-zero entry (-1)
    whole: bool  # every entry is written as an integer, with no point and no exponent
    bits: int = 0  # see `decimals.double_bits`; matters only above 19 digits


class Precision(NamedTuple):
    """An entry below ``10**k`` is good to ``10**max(finest, k - digits)``, unless `exact`.

    The first term rules in a column of fixed decimals, the second in one of significant digits.
    A `double` is also good to no more than its last bit, and may have been summed in doubles.
    """

    digits: int
    finest: int
    double: bool = False
    exact: bool = False


def judge_decimals(
    columns: Sequence[ColumnDigits], rows: int, *, exact: bool = False, table_digits: int = 0
) -> list[Precision]:
    """The precision of each column. `table_digits` is that of any columns not given here.

    >>> half = ColumnDigits(1, 1, -1, -1, 0, 0, False)
    >>> long = ColumnDigits(50, 50, -49, -49, 1, 1, False)
    >>> [column.digits for column in judge_decimals([half, long], rows=1)]
    [50, 50]
    """
    alone = [_judge_alone(column, rows, exact) for column in columns]
    table = max([table_digits, *(own.digits for own in alone if not own.exact)])
    short = [not own.exact and _lost_its_zeros(own.digits, rows, table) for own in alone]
    # In a table of fixed decimals 0.000012 is small, not short: it ends where the long ones do.
    places = {own.finest for own, few in zip(alone, short, strict=True) if not (few or own.exact)}
    return [
        _believed(table, min(own.finest, column.bottom - table))
        if few and not (own.finest in places and own.digits < _REPR_DIGITS)
        else own
        for column, own, few in zip(columns, alone, short, strict=True)
    ]


def _believed(digits: int, finest: int) -> Precision:
    return Precision(digits, finest, digits in DOUBLE_DIGITS)


def _judge_alone(column: ColumnDigits, rows: int, exact: bool) -> Precision:
    if exact or column.whole:
        return Precision(column.digits, column.finest, exact=True)
    # One entry of 20 digits matches a double by accident once in a few thousand times.
    if column.bits > _ROUND_BITS and column.kept > ROUND_TRIP_DIGITS and column.digits + rows > 21:
        return _believed(ROUND_TRIP_DIGITS, max(column.finest, column.bottom - DOUBLE_DIGITS[-1]))
    is_round = column.finest_kept >= 0 or 0 < column.bits <= _ROUND_BITS
    if _PADDED_DIGITS <= column.kept <= column.digits - _PADDING_ZEROS and not is_round:
        return _believed(column.kept, column.finest_kept)
    return _believed(column.digits, column.finest)


def _lost_its_zeros(digits: int, rows: int, table: int) -> bool:
    """Whether a column is shorter than its table only because trailing zeros were not printed."""
    if rows > FEW_ROWS:
        return digits <= min(_SHORT_DIGITS, table // 2)
    shortest_repr = table == ROUND_TRIP_DIGITS and _REPR_DIGITS <= digits < table
    return shortest_repr or digits <= min(_SHORT_DIGITS_IN_FEW_ROWS, table // 2)


def has_short_repr(floats: Iterable[object], digits: int = DOUBLE_DIGITS[0]) -> bool:
    """Whether every float prints in at most so many significant digits, as 19.99 does."""
    return all(len(str(x).partition("e")[0].replace(".", "").strip("-0")) <= digits for x in floats)


def judge_mantissas(longest: Sequence[int], formats: Sequence[int], table_bits: int) -> list[int]:
    """The bits to believe in columns of multiprecision floats, which drop their trailing zeros.

    `longest` is each column's longest mantissa and `formats` the precision that its type or
    context claims. The claim counts only where the mantissas bear it out, or are all short.

    >>> judge_mantissas([167, 52, 1], formats=[169, 169, 169], table_bits=0)
    [169, 53, 169]
    """

    def filled(length: int, *widths: int) -> int:
        return next((bits for bits in widths if 0 <= bits - length <= _LOST_BITS), length)

    table = max(longest)
    own = [
        filled(length, DOUBLE_BITS, claimed, table) if length > _SHORT_BITS else 0
        for length, claimed in zip(longest, formats, strict=True)
    ]
    table = max(own) and max(*own, table_bits)
    return [
        bits or table or max(claimed, length, table_bits)
        for bits, claimed, length in zip(own, formats, longest, strict=True)
    ]
