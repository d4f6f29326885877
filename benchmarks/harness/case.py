"""A benchmark case: seeded instances of one shape, and the target set for it."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

from exactfit.paper.instances import (
    PAPER_BOUND,
    Instance,
    decimal_instance,
    float_instance,
    integer_instance,
)

FLOAT_SCALE = 2**53
REDUCERS = ("flatter", "FLINT", "PARI", "fpylll")


@dataclass(frozen=True)
class Target:
    """Each part that is set must hold. `ratio` is the best peer's time over ours."""

    ratio: float | None = None
    seconds: float | None = None
    megabytes: float | None = None
    success: float = 1.0


@dataclass(frozen=True)
class Case:
    """`make(seed=...)` gives an instance, whose `coef` is empty if there is nothing to find.

    `scale` turns the data into integers at full precision; it is 1 for exact data. `bound` and
    `denominator` describe the coefficients to the peers. exactfit sees only `hints`.
    """

    name: str
    p: int
    n: int
    data: str
    make: Callable[..., Instance]
    scale: int
    bound: int = PAPER_BOUND
    denominator: int = 1
    hints: dict[str, Any] = field(default_factory=dict)
    peers: tuple[str, ...] = REDUCERS
    target: Target = Target()

    def but(self, **changes: Any) -> Case:
        return replace(self, **changes)


def integers(name: str, p: int, n: int, bits: int, **options: Any) -> Case:
    return _case(name, p, n, f"exact, {bits:,} bits", 1, integer_instance, bits=bits, **options)


def doubles(name: str, p: int, n: int, **options: Any) -> Case:
    data = "float64, Gaussian" if options.get("gaussian") else "float64"
    return _case(name, p, n, data, FLOAT_SCALE, float_instance, **options)


def decimals(name: str, p: int, n: int, digits: int, **options: Any) -> Case:
    data = f"{digits:,} digits"
    return _case(name, p, n, data, 10**digits, decimal_instance, digits=digits, **options)


def _case(
    name: str, p: int, n: int, data: str, scale: int, make: Callable[..., Instance], **options: Any
) -> Case:
    told = {key: options[key] for key in ("bound", "denominator") if key in options}
    return Case(name, p, n, data, partial(make, p, n, **options), scale, **told)


def counting_bits(p: int, bound: int = PAPER_BOUND) -> float:
    """The bits that it takes to write the coefficients down; no method can do with fewer."""
    return p * math.log2(2 * bound + 1)


def lll_bits(p: int, bound: int = PAPER_BOUND) -> float:
    """About the fewest bits, over all rows, from which LLL recovers the coefficients."""
    return counting_bits(p, bound) + 0.028 * p**2


def select(names: Iterable[str], patterns: list[str] | None) -> list[str]:
    """The names that match a pattern, or all for None. A pattern that matches none is an error."""
    known = list(names)
    if patterns is None:
        return known
    for pattern in patterns:
        if not any(fnmatchcase(name.lower(), pattern.lower()) for name in known):
            raise SystemExit(f"nothing is called {pattern!r}; choose from {', '.join(known)}")
    return [
        name
        for name in known
        if any(fnmatchcase(name.lower(), pattern.lower()) for pattern in patterns)
    ]
