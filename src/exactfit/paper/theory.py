"""The paper's theorems and propositions as functions, in the paper's notation.

Noise levels go in and come out as base-2 logarithms, because they lie far below the smallest
float. R and Q may be integers of any size. `c` bounds how concentrated an entry of X is.
docs/paper.md lists the readings taken where the printed text is in doubt.
"""

from __future__ import annotations

import math
from math import log2
from typing import Literal, TypeAlias, get_args

import numpy as np

from exactfit.errors import InputError

Reading: TypeAlias = Literal["corrected", "printed", "outside"]


def elo_bits(p: int, n: int, R_hat: int, W_max: int = 0, *, c: float = 1) -> int:
    """Theorem 2.1: the size N of X's entries, in bits, from which ELO is guaranteed.

    >>> elo_bits(p=30, n=1, R_hat=100)
    2004
    """
    _require_positive(p=p, n=n, R_hat=R_hat, c=c)
    if not W_max >= 0:
        raise InputError("W_max must not be negative")
    dimension = 2 * n + p
    length = _log2_sum(log2(R_hat) + log2(p) / 2, log2(W_max + 1) + log2(n) / 2)
    return math.ceil(dimension / (2 * n) * (dimension + 10 * length) + 6 * log2((1 + c) * n * p))


def lbr_bits(
    p: int,
    n: int,
    R_hat: int,
    Q_hat: int = 1,
    log2_sigma: float = -math.inf,
    *,
    random_noise: bool = False,
    c: float = 1,
    reading: Reading = "corrected",
) -> tuple[int, float] | None:
    """Theorems 2.5.A and 2.5.B: the first and last truncation level N at which LBR is guaranteed.

    Sigma bounds the noise (2.5.A) or, with `random_noise`, its standard deviation (2.5.B).
    N is on both sides of the condition, so noise closes the interval above, or empties it (None).

    The "corrected" `reading` restores the factor 1/n that Theorem 2.1 has. "printed" does not, and
    "outside" also takes the last term out of the bracket.

    >>> lbr_bits(p=30, n=10, R_hat=100)
    (955, inf)
    >>> lbr_bits(p=30, n=10, R_hat=100, log2_sigma=-1000)
    (955, 1013)
    >>> lbr_bits(p=30, n=10, R_hat=100, log2_sigma=-29) is None
    True
    """
    _require_positive(p=p, n=n, R_hat=R_hat, Q_hat=Q_hat, c=c)
    if reading not in get_args(Reading):
        raise InputError(f"reading must be one of {get_args(Reading)}, not {reading!r}")
    if not log2_sigma < math.inf:
        raise InputError("log2_sigma must be a number below infinity")
    dimension = 2 * n + p
    factor = dimension / (2 * n if reading == "corrected" else 2)
    last_term = 20 * log2(3 * (1 + c) * n * p) * (1 if reading == "outside" else factor)
    constant = factor * (dimension + 10 * log2(Q_hat)) + last_term
    slope = 10 * factor
    log2_truncation = log2(R_hat) + log2(p)
    log2_noise = log2_sigma + (log2(n * p) / 2 if random_noise else 0)

    def holds(N: int) -> bool:
        return constant + slope * _log2_sum(N + log2_noise, log2_truncation) < N

    def edge(inside: int, outside: int) -> int:
        while abs(inside - outside) > 1:
            middle = (inside + outside) // 2
            inside, outside = (middle, outside) if holds(middle) else (inside, middle)
        return inside

    if log2_sigma == -math.inf:
        return math.floor(constant + slope * log2_truncation) + 1, math.inf
    # The slack is concave in N, so if any N has some, an integer next to the peak has.
    peak = math.floor(log2_truncation - log2(slope - 1) - log2_noise)
    best = next((N for N in (peak, peak + 1) if holds(N)), None)
    if best is None:
        return None
    return edge(best, 0), edge(best, math.ceil(-2 * log2_noise))


def tolerated_log2_noise(p: int, n: int, R: int, Q: int = 1, *, eps: float = 0) -> float:
    """Proposition 2.6: LBR succeeds below this log2(sigma), for N from minus this to -log2(sigma).

    The default is the limit of small `eps`. The proposition needs ``p >= tolerance_min_p(eps)``.

    >>> round(tolerated_log2_noise(p=30, n=10, R=100))
    -158
    """
    _require_positive(p=p, n=n, R=R, Q=Q)
    if not eps >= 0:
        raise InputError("eps must not be negative")
    return -(1 + eps) * ((p + 2 * n) ** 2 / (2 * n) + (2 + p / n) * (log2(R) + log2(Q)))


def tolerance_min_p(eps: float, *, c: float = 1) -> int:
    """The fewest unknowns that Proposition 2.6 covers.

    >>> tolerance_min_p(eps=1)
    2169
    """
    _require_positive(eps=eps, c=c)
    return max(1, math.ceil(300 / eps * log2(300 / ((1 + c) * eps))))


def impossible_log2_noise(p: int, n: int, R: int, Q: int = 1) -> float:
    """Proposition 2.7: above this log2(sigma) of Gaussian noise, no method is reliable.

    >>> round(impossible_log2_noise(p=30, n=1, R=100))
    -208
    """
    _require_positive(p=p, n=n, R=R, Q=Q)
    exponent = 2 * p * _log2_sum(1 + log2(Q) + log2(R), 0) / n
    log2_of_power_less_one = exponent + log2(-math.expm1(-exponent * math.log(2)))
    return log2(R) + 3 * log2(n * p) - log2_of_power_less_one / 2


def sharp_log2_noise(p: int, n: int, R: int, Q: int = 1) -> float:
    """Proposition 2.8: log2(sigma_0), where 2.6 and 2.7 meet once R Q far exceeds 2^p.

    >>> sharp_log2_noise(p=30, n=2, R=2**1000)
    -15000.0
    """
    _require_positive(p=p, n=n, R=R, Q=Q)
    return -p * (log2(R) + log2(Q)) / n


def _log2_sum(log2_a: float, log2_b: float) -> float:
    return float(np.logaddexp2(float(log2_a), float(log2_b)))


def _require_positive(**values: float) -> None:
    for name, value in values.items():
        if not 0 < value < math.inf:
            raise InputError(f"{name} must be positive and finite")
