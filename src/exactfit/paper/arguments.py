"""Single numbers that callers pass, read exactly and checked."""

from fractions import Fraction
from typing import Any

from exactfit.errors import InputError
from exactfit.numbers.convert import as_fraction


def whole(value: Any, name: str, most: int | None = None, *, least: int = 1) -> int:
    """A whole number from `least` to `most`."""
    number = as_fraction(value, name)
    if number.denominator != 1 or number < least:
        raise InputError(f"{name} must be a whole number, at least {least}")
    if most is not None and number > most:
        raise InputError(f"{name} must be at most {most:,}")
    return number.numerator


def size(value: Any, name: str) -> Fraction:
    """A number that is not negative."""
    number = as_fraction(value, name)
    if number < 0:
        raise InputError(f"{name} must not be negative")
    return number
