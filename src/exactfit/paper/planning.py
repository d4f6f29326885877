"""How many rows or digits a problem needs: by counting, in practice, and by the theorems."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from math import log2
from typing import Any

import numpy as np

from exactfit.errors import InputError
from exactfit.model import bits_needed
from exactfit.numbers.limits import BITS_PER_DIGIT, MAX_COLUMNS, MAX_DIGITS, MAX_ROWS
from exactfit.numbers.options import not_negative, whole_number
from exactfit.paper.theory import elo_bits, lbr_bits

_SEARCH_SECONDS, _GRAM_SECONDS = 0.3, 3e-11  # for sparse answers; for each term of a Gram matrix
_QUICK_RANK = 200  # unknowns beyond the rows, up to which a lattice competes with a short cut
_SEARCH_LIMIT = 10**13  # above any need that the limits on p and on numbers allow without noise


@dataclass(frozen=True)
class Need:
    """So many rows at so many digits. The one sought is None if no amount of it suffices."""

    n: int | None
    digits: int | None


@dataclass(frozen=True)
class Plan:
    """Three answers to one question.

    Attributes:
        counting: Below this, the data hold fewer bits than it takes to name the answer.
        practical: About what `solve` needs by default; `n` and `digits` are short for its fields.
        guarantee: What the paper's theorem asks for.
        seconds: The order of magnitude of the time that `solve` takes.
        enough: If both rows and digits were given, whether they meet the practical need.
    """

    p: int
    counting: Need
    practical: Need
    guarantee: Need
    seconds: float
    enough: bool | None = None

    @property
    def n(self) -> int | None:
        return self.practical.n

    @property
    def digits(self) -> int | None:
        return self.practical.digits

    def __str__(self) -> str:
        needs = {
            "counting limit": self.counting,
            "solve, in practice": self.practical,
            "paper's guarantee": self.guarantee,
        }
        lines = [f"{'':18} {'rows':>12} {'digits':>12}"]
        for label, need in needs.items():
            cells = ("out of reach" if x is None else f"{x:,}" for x in (need.n, need.digits))
            lines.append(f"{label:18} " + " ".join(f"{cell:>12}" for cell in cells))
        if self.n is None or self.digits is None:
            lines.append("solve is unlikely to succeed: it needs less noise, or more of both.")
        else:
            lines.append(f"solve takes roughly {float(f'{self.seconds:.1g}'):,g} s.")
        if self.enough is not None:
            lines.append(f"The data given are {'' if self.enough else 'not '}enough in practice.")
        return "\n".join(lines)


def plan(
    p: int,
    bound: Any,
    n: int | None = None,
    digits: int | None = None,
    *,
    denominator: Any = 1,
    max_terms: int | None = None,
    levels: int | None = None,
    noise: Any = None,
    sigma: Any = None,
    exact: bool = False,
) -> Plan:
    """The digits needed at `n` rows (default 1), or the rows needed at `digits`.

    The p coefficients are spread over ``-bound..bound`` and have a common `denominator`. X's
    entries are independent, about 1 in size, and like y rounded to `digits` decimals; with `exact`
    they are integers of that many digits. `noise` bounds the noise in y, or `sigma` gives its
    standard deviation. With `max_terms`, only so many coefficients are not zero; with `levels`,
    they take only so many evenly spaced values. `solve` is then to be told as much.

    >>> answer = plan(p=30, bound=100, n=1)
    >>> answer.counting.digits < answer.digits < answer.guarantee.digits
    True
    >>> plan(p=30, bound=100, n=10, digits=16).enough
    True
    >>> plan(p=1000, bound=9, digits=16, max_terms=5).n, plan(1024, 1, digits=16, levels=2).n
    (27, 553)
    >>> print(plan(p=30, bound=100, n=1, noise=1e-6).digits)  # the noise drowns further digits
    None
    """
    p, denominator = (
        whole_number(p, "p", most=MAX_COLUMNS),
        whole_number(denominator, "denominator"),
    )
    n = None if n is None else whole_number(n, "n", most=MAX_ROWS)
    digits = None if digits is None else whole_number(digits, "digits", most=MAX_DIGITS)
    height = math.floor(not_negative(bound, "bound") * denominator)
    if height < 1:
        raise InputError("bound must be at least 1/denominator, or only zero is allowed")
    if noise is not None and sigma is not None:
        raise InputError("give `noise` or `sigma`, not both")
    level = not_negative(sigma, "sigma") if sigma is not None else not_negative(noise or 0, "noise")
    terms = None if max_terms is None else min(whole_number(max_terms, "max_terms"), p)
    levels = None if levels is None else whole_number(levels, "levels", 2, 2 * height + 1)
    model = _Model(p, height, denominator, level, sigma is not None, exact, terms, levels)

    if n is None and digits is not None:
        needs = [Need(rows, digits) for rows in model.rows_needed(digits)]
    else:
        needs = [Need(n or 1, figures) for figures in model.digits_needed(n or 1)]
    counting, practical, guarantee = needs
    enough = None if n is None or digits is None else model.is_practical(n, digits)
    seconds = model.seconds(practical)
    return Plan(p, counting, practical, guarantee, seconds, enough)


@dataclass(frozen=True)
class _Model:
    p: int
    height: int  # of the numerators
    denominator: int
    noise: Fraction
    is_deviation: bool
    exact: bool
    terms: int | None
    levels: int | None

    @property
    def log2_height(self) -> float:
        """Of the whole numbers about zero that are as many as the values."""
        return log2(self.height if self.levels is None else (self.levels - 1) / 2)

    def digits_needed(self, n: int) -> tuple[int | None, int | None, int | None]:
        bits = self.guaranteed_bits(n)
        return (
            _least(lambda digits: self.is_countable(n, digits)),
            _least(lambda digits: self.is_practical(n, digits)),
            None if bits is None else math.ceil(bits / BITS_PER_DIGIT),
        )

    def rows_needed(self, digits: int) -> tuple[int | None, int | None, int | None]:
        def is_guaranteed(n: int) -> bool:
            return (self.guaranteed_bits(n) or math.inf) <= digits * BITS_PER_DIGIT

        # The theorems' demand falls with n and then rises, so first find any n in the valley.
        valley = next(filter(is_guaranteed, map(round, np.geomspace(1, MAX_ROWS, 400))), None)
        return (
            _least(lambda n: self.is_countable(n, digits)),
            _least(lambda n: self.is_practical(n, digits)),
            valley and _least(lambda n: n >= valley or is_guaranteed(n)),
        )

    def is_countable(self, n: int, digits: int) -> bool:
        needed = bits_needed.counting_bits(self.p, self.log2_height)
        if self.terms:
            sparse = bits_needed.sparse_counting_bits(self.p, self.terms, log2(self.height))
            needed = min(needed, sparse)
        return n * self.row_bits(digits) >= needed

    def is_practical(self, n: int, digits: int) -> bool:
        # Rows beyond p only repeat what the others say about the same unknowns.
        bits = min(n, self.p) * self.row_bits(digits)
        needed = bits_needed.practical_bits(self.p, self.log2_height)
        is_in_reach = not (self.terms or self.levels) or self.p - n <= _QUICK_RANK
        return self.has_short_cut(n, bits) or (is_in_reach and bits >= needed)

    def has_short_cut(self, n: int, bits: float) -> bool:
        p, terms, levels = self.p, self.terms, self.levels
        if terms and bits_needed.is_enough_if_sparse(p, terms, log2(self.height), n, bits):
            return True
        return bool(levels and bits_needed.is_enough_for_levels(p, levels, n, bits))

    def seconds(self, need: Need) -> float:
        p, (n, digits) = self.p, (need.n or 1, need.digits or 1)
        if self.has_short_cut(n, n * self.row_bits(digits)):
            return bool(self.terms) * _SEARCH_SECONDS + _GRAM_SECONDS * n * n * p
        return bits_needed.rough_seconds(p, bits_needed.practical_bits(p, self.log2_height))

    def row_bits(self, digits: int) -> float:
        """The capacity of one row: log2 of the spread of y over that of its error."""
        log2_spread = log2(self.height) + log2(self.p) / 2 - log2(6)  # of denominator times y
        log2_noise = self.log2_noise() + log2(self.denominator)
        log2_noise -= 0 if self.is_deviation else log2(3) / 2
        if self.exact:
            log2_spread += digits * BITS_PER_DIGIT
            log2_rounding = -log2(12) / 2
        else:
            log2_rounding = log2_spread - digits * BITS_PER_DIGIT
        log2_variance = np.logaddexp2(2 * log2_rounding, 2 * log2_noise)
        return float(np.logaddexp2(0, 2 * log2_spread - log2_variance)) / 2

    def guaranteed_bits(self, n: int) -> int | None:
        """Theorem 2.1 for integers, else 2.5.A, or 2.5.B for a standard deviation."""
        if self.exact:
            margin = math.isqrt(n * self.p) + 1 if self.is_deviation else 1  # as in 2.5.B
            W_max = math.ceil(self.noise * self.denominator * margin)
            return elo_bits(self.p, n, self.height, W_max)
        R_hat = -(-self.height // self.denominator)
        window = lbr_bits(
            self.p, n, R_hat, self.denominator, self.log2_noise(), random_noise=self.is_deviation
        )
        return window[0] if window else None

    def log2_noise(self) -> float:
        if not self.noise:
            return -math.inf
        return log2(self.noise.numerator) - log2(self.noise.denominator)


def _least(suffices: Callable[[int], bool]) -> int | None:
    """The least positive amount that suffices, given that more never does harm."""
    amount = bisect_left(range(_SEARCH_LIMIT), True, lo=1, key=suffices)
    return amount if amount < _SEARCH_LIMIT else None
