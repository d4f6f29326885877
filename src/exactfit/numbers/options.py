"""Options that are single numbers, read exactly and checked."""

import operator
from fractions import Fraction
from typing import Any

from exactfit.dialect import Option, Piece
from exactfit.errors import InputError
from exactfit.numbers.containers import is_container
from exactfit.numbers.convert import as_fraction


def number(value: Any, *place: Piece) -> Fraction:
    """One real number. `place` says where it stands, should it be refused."""
    if hasattr(value, "__index__") and not is_container(value):
        return Fraction(operator.index(value))
    try:
        return as_fraction(value, "")
    except InputError as error:
        raise InputError(*place, *error.pieces) from None


def whole_number(value: Any, name: str, least: int = 1, most: int | None = None) -> int:
    """A whole number from `least` to `most`."""
    read = value if type(value) is int else number(value, Option(name))
    if read.denominator != 1 or read < least:
        raise InputError(Option(name), f" must be a whole number of at least {least}")
    if most is not None and read > most:
        raise InputError(Option(name), f" must be at most {most:,}")
    return int(read)


def not_negative(value: Any, name: str) -> Fraction:
    if (read := number(value, Option(name))) < 0:
        raise InputError(Option(name), " must not be negative")
    return read


def probability(value: Any, name: str) -> float:
    read = value if type(value) is float else number(value, Option(name))
    if not 0 < read < 1:
        raise InputError(Option(name), " must be a probability between 0 and 1, both excluded")
    return float(read)
