"""How many digits of a column to believe, from a few statistics of it and of its neighbours."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import ceil, inf
from typing import NamedTuple

from exactfit.numbers.limits import BITS_PER_DIGIT
from exactfit.numbers.scalars import DOUBLE_BITS, SINGLE_BITS

DOUBLE_DIGITS = range(15, 20)  # from a spreadsheet's 15 digits to the 19 of numpy.savetxt
ROUND_TRIP_DIGITS = 17  # enough to tell any two doubles apart
SINGLE_DIGITS = 8  # what a float32 mostly prints as; no longer decimal is taken for one
FEW_ROWS = 2  # up to here a column says little about its own format
SAMPLED_ENTRIES = 32  # of a column, to tell whether it holds binary floats
ROUND_BITS = 16  # a binary fraction as short as this is a round number
# The width of float32, x87 and quad, by the digits in which programs print them to be read back.
ROUND_TRIP_BITS = {8: 24, 9: 24, 10: 24, 20: 64, 21: 64, 22: 64, 35: 113, 36: 113, 37: 113}

_FORMATS = SINGLE_BITS, DOUBLE_BITS, 64, 113
_SHORT_DIGITS = 5  # printf's default of six digits is a rounded number, not a short one
_SHORT_DIGITS_IN_FEW_ROWS = 9
_WRITTEN_DIGITS = 12  # prices and counts have no more
_REPR_DIGITS = 14  # the shortest repr of a double seldom has fewer
_PADDED_DIGITS = 10  # fewer digits before a run of zeros make a round number
_PADDING_ZEROS = 5  # in a whole column: once in 100,000 times they were measured
_ROUND_PADDING_ZEROS = 3  # after a round number
_SHORT_BITS = 36
_LOST_BITS = 16  # a mantissa ends in more zeros than this once in 65,536 times
_LOST_BITS_OF_FORMAT = 10
SURE_BITS = 20  # decimals are binary floats by chance once in a million times
_LIKELY_BITS = 4  # enough for a round-trip print, where a mistake costs about as many bits
_WHOLE_BITS = 8  # zeros after the binary point, in a whole column, that show it was not rounded
_WHOLE_BITS_EACH = 2


class ColumnDigits(NamedTuple):
    """What the rule needs to know of a column of decimals. The examples are for "0.01250"."""

    digits: int  # the most significant digits in an entry (4)
    kept: int  # the same without trailing zeros (3)
    finest: int  # the lowest last place of an entry, as a power of ten (-5)
    finest_kept: int  # the same without trailing zeros, over non-zero entries (-4)
    top: int  # every entry is below 10**top (-1); this and the next are 0 if all are zero
    bottom: int  # the least such power for a non-zero entry (-1)
    whole: bool  # every entry is written as an integer, with no point and no exponent
    bits: int = 0  # this and the next are from `expansions.binary_width`
    surprise: float = inf


class Precision(NamedTuple):
    """An entry below ``10**k`` is good to ``10**max(finest, k - digits)``, unless `exact`.

    The first term rules in a column of fixed decimals, the second in one of significant digits.
    A float of so many `bits` is also good to no more than its last, and may have been summed in
    that format. `written` is as in `FloatMatrix`.
    """

    digits: int
    finest: int
    bits: int = 0
    exact: bool = False
    written: int = 0


def judge_decimals(
    columns: Sequence[ColumnDigits],
    rows: int,
    *,
    exact: bool = False,
    table_digits: int = 0,
    table_places: Iterable[int] = (),
) -> list[Precision]:
    """The precision of each column.

    `table_digits` and `table_places`, the last places, are those of any columns not given here.

    >>> half = ColumnDigits(1, 1, -1, -1, 0, 0, False)
    >>> long = ColumnDigits(50, 50, -49, -49, 1, 1, False)
    >>> [column.digits for column in judge_decimals([half, long], rows=1)]
    [50, 50]
    """
    widths = _binary_widths(columns, rows)
    printed = [
        _as_printed(column, width, rows, exact)
        for column, width in zip(columns, widths, strict=True)
    ]
    padded = [_is_padded(column, rows) for column in columns]
    lenders = [own for own, zeros in zip(printed, padded, strict=True) if not (zeros or own.exact)]
    table = max([table_digits, *(own.digits for own in lenders)])
    # In a table of fixed decimals 0.000012 is small, not short: it ends where the long ones do.
    places = {own.finest for own in lenders if not _lost_its_zeros(own.digits, rows, table)}
    places.update(table_places)

    def judged(column: ColumnDigits, own: Precision, is_padded: bool) -> Precision:
        if own.exact or (own.finest in places and own.digits < _REPR_DIGITS):
            return own
        borrowed = min(own.finest, column.bottom - table)
        if _lost_its_zeros(own.digits, rows, table):
            return _believed(table, borrowed, own.written)
        if not is_padded or column.finest_kept >= 0 or own.finest in places or table >= own.digits:
            return own
        # Zeros count only as far as another column has measured digits.
        if table <= column.kept:
            return _believed(column.kept, column.finest_kept, own.written)
        finest = max(own.finest, min(column.finest_kept, column.bottom - table))
        return _believed(table, finest, own.written)

    return list(map(judged, columns, printed, padded))


def _believed(digits: int, finest: int, written: int) -> Precision:
    return Precision(digits, finest, DOUBLE_BITS * (digits in DOUBLE_DIGITS), False, written)


def _as_printed(column: ColumnDigits, width: int, rows: int, exact: bool) -> Precision:
    """The precision of a column by itself, with the zeros of round numbers believed."""
    if exact or column.whole:
        return Precision(column.digits, column.finest, exact=True)
    is_expansion = 0 < width < column.kept * BITS_PER_DIGIT and column.surprise >= SURE_BITS
    written = 0 if is_expansion or column.kept > _WRITTEN_DIGITS else max(column.kept, 1)
    is_round = column.finest_kept >= 0 or 0 < column.bits <= ROUND_BITS
    is_filled = column.kept >= _PADDED_DIGITS and _padding(column, rows) >= _PADDING_ZEROS
    if width and not (is_filled and column.kept < width / BITS_PER_DIGIT):
        digits = min(column.digits, ceil(width / BITS_PER_DIGIT) + 1)
        return Precision(
            digits, max(column.finest, column.bottom - digits - 2), width, False, written
        )
    if is_filled and not is_round:
        return _believed(column.kept, column.finest_kept, written)
    return _believed(column.digits, column.finest, written)


def _padding(column: ColumnDigits, rows: int) -> int:
    """The zeros in which all entries end, over the whole column."""
    return min(column.digits - column.kept, column.finest_kept - column.finest) * rows


def _is_padded(column: ColumnDigits, rows: int) -> bool:
    """Whether the column holds round numbers and then zeros, as "6.780000" does."""
    is_round = column.kept < _PADDED_DIGITS or column.finest_kept >= 0
    return is_round and (_padding(column, rows) >= _ROUND_PADDING_ZEROS or not column.digits)


def _binary_widths(columns: Sequence[ColumnDigits], rows: int) -> list[int]:
    """The width of the binary floats that each column prints at length, or 0."""
    lengths = Counter(column.bits for column in columns if column.bits > ROUND_BITS)
    if not lengths:
        return [0] * len(columns)
    count = min(rows, SAMPLED_ENTRIES)

    def filled(length: int) -> int:
        """Mantissas may end in zeros, so a slightly longer neighbour or format tells the width."""
        alike = [other for other in lengths if abs(other - length) * count <= _LOST_BITS]
        longest, entries = max(alike), count * sum(lengths[other] for other in alike)
        near = (
            bits for bits in _FORMATS if 0 <= (bits - longest) * entries <= _LOST_BITS_OF_FORMAT
        )
        return next(near, longest)

    widths = {length: filled(length) for length in lengths}
    long = [column for column in columns if column.kept >= SINGLE_DIGITS and not column.whole]
    together = 0.0
    if all(column.bits for column in long):
        widest = max(widths.values())
        together = sum(max(0, c.surprise - count * (widest - c.bits)) for c in long)

    def width(column: ColumnDigits) -> int:
        bits = widths.get(column.bits, 0)
        needed = _LIKELY_BITS if ROUND_TRIP_BITS.get(column.digits) == bits else SURE_BITS
        # 1234567.5 ends where its measurement did, not where a float's expansion does.
        is_expansion = column.kept >= column.digits - 1 or (
            column.kept > (SINGLE_DIGITS if bits <= SINGLE_BITS else DOUBLE_DIGITS[0])
        )
        is_double = bits == DOUBLE_BITS and column.surprise >= _LOST_BITS_OF_FORMAT
        is_sure = is_double or column.surprise >= SURE_BITS or together >= needed
        return bits if is_sure and (is_expansion or bits == DOUBLE_BITS) else 0

    return list(map(width, columns))


def _lost_its_zeros(digits: int, rows: int, table: int) -> bool:
    """Whether a column is shorter than its table only because trailing zeros were not printed."""
    if rows > FEW_ROWS:
        return digits <= min(_SHORT_DIGITS, table // 2)
    shortest_repr = table == ROUND_TRIP_DIGITS and _REPR_DIGITS <= digits < table
    return shortest_repr or digits <= min(_SHORT_DIGITS_IN_FEW_ROWS, table // 2)


def whole_bits(bits: int, rows: int) -> int:
    """The length up to which a column of whole floats is exact.

    Where floats are about 1 apart they are whole whatever was rounded to them.

    >>> whole_bits(24, rows=1), whole_bits(53, rows=100)
    (16, 51)
    """
    return min(bits, DOUBLE_BITS) - max(_WHOLE_BITS_EACH, ceil(_WHOLE_BITS / rows))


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
