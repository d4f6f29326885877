"""Options that are single numbers, read exactly and checked."""

import operator
from typing import Any

from exactfit.errors import InputError
from exactfit.numbers.containers import is_container
from exactfit.numbers.convert import as_fraction


def whole_number(value: Any, name: str, least: int) -> int:
    """An option that must be a whole number."""
    number = (
        operator.index(value)
        if hasattr(value, "__index__") and not is_container(value)
        else as_fraction(value, name)
    )
    if number.denominator != 1 or number < least:
        raise InputError(f"{name} must be a whole number of at least {least}")
    return int(number)
