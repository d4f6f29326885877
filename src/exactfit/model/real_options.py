"""The option `real`, and what it leaves of `bounds`."""

import operator
from collections.abc import Sequence
from typing import Any

from exactfit.dialect import Column, Option
from exactfit.errors import InputError
from exactfit.model.box import Box
from exactfit.model.posing import read_bounds
from exactfit.numbers.containers import is_container


def real_positions(real: Any, names: Sequence[str]) -> list[int]:
    """The columns that `real` lists by name or position, in order.

    >>> real_positions(["b", -1], ["a", "b", "c"])
    [1, 2]
    """
    positions = set()
    for item in real if is_container(real) else [] if real is None else [real]:
        if isinstance(item, str):
            if names.count(item) != 1:
                raise InputError(f"real: {names.count(item) or 'no'} columns are named {item!r}")
            positions.add(names.index(item))
        elif isinstance(item, bool) or not hasattr(item, "__index__"):
            raise InputError(f"real must list names or positions of columns, not {item!r}")
        elif -len(names) <= operator.index(item) < len(names):
            positions.add(operator.index(item) % len(names))
        else:
            raise InputError(f"real: there is no column {item} among {len(names)}")
    return sorted(positions)


def grid_bounds(bounds: Any, count: int, real: list[int], intercept: bool) -> Box:
    """As `read_bounds`, for the columns that are not real. One number for all passes those by."""
    low, high = read_bounds(bounds, count, intercept)
    if not low:
        return Box()
    for given, side in zip(bounds, (low, high), strict=True):
        for j in real if is_container(given) else ():
            if side[j] is not None:
                raise InputError(
                    Option("bounds"), ", ", Column(j), ": a real column takes no bound; write None"
                )
    grid = [j for j in range(count) if j not in real]
    return Box(tuple(low[j] for j in grid), tuple(high[j] for j in grid))
