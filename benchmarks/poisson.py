"""Bailey's Poisson polynomials beside flatter. Each answer is checked with twice the digits."""

from argparse import Namespace
from collections.abc import Sequence
from functools import partial
from typing import Any

from flint import acb, arb, arb_poly, ctx, fmpz_poly

import exactfit
from benchmarks.harness.case import Case, Target, select
from benchmarks.harness.comparison import chosen, print_results
from benchmarks.harness.isolation import Outcome, judged, timed
from benchmarks.harness.ours import GRACE, OURS
from benchmarks.harness.peers import flatter
from benchmarks.harness.race import race
from exactfit.paper.instances import Instance

_GUARD_DIGITS = 50


def poisson_number(s: int) -> arb:
    """``|θ2 θ4 / (θ1 θ3)|^4`` at z = π (1 + i) / (2 s) and q = exp(-π), to FLINT's precision."""
    one, two, three, four = acb.modular_theta(acb(1, 1) / (2 * s), acb(0, 1))
    return abs(two * four / (one * three)) ** 4


def _instance(s: int, digits: int, seed: int) -> Instance:
    """X holds the number as text, and y holds s and the digits. No answer is known beforehand."""
    with ctx.workdps(digits + _GUARD_DIGITS):
        return Instance([[poisson_number(s).str(digits, radius=False)]], (s, digits), ())


def is_minimal_polynomial(coef: Sequence[int], s: int, digits: int) -> bool:
    """Whether it is irreducible, and has a root that agrees with twice so many digits."""
    polynomial = fmpz_poly(list(coef))
    if polynomial.degree() < 1 or [power for _, power in polynomial.factor()[1]] != [1]:
        return False
    with ctx.workdps(2 * digits + _GUARD_DIGITS):
        x, exact = poisson_number(s), arb_poly(polynomial)
        return bool(abs(exact(x) / exact.derivative()(x) / x) < arb(10) ** (-2 * digits))


def _ours(case: Case, instance: Instance, limit: float) -> Outcome:
    call = partial(exactfit.minimal_polynomial, instance.X[0][0], case.p, time_limit=limit)
    fit, seconds = timed(call, limit + GRACE)
    right = is_minimal_polynomial([*map(int, fit.coef or ())], *instance.y)
    return judged(right, seconds, str(fit.status))


def _flatter(case: Case, instance: Instance, limit: float) -> Outcome:
    """On the powers of 1 / x, which stay below 1. It is told the degree, which exactfit is not."""
    digits, size = instance.y[1], case.p + 1
    with ctx.workdps(digits + _GUARD_DIGITS):
        x, scale = arb(instance.X[0][0]), arb(10) ** digits
        powers = [int((scale / x**k).mid().floor().unique_fmpz()) for k in range(size)]
    rows = [[int(i == j) for j in range(size)] + [power] for i, power in enumerate(powers)]
    basis, seconds = flatter(rows, limit)
    return judged(is_minimal_polynomial(basis[0][:size][::-1], *instance.y), seconds)


def _case(s: int, degree: int, digits: int, target: Target) -> Case:
    make, data = partial(_instance, s, digits), f"s = {s}, {digits:,} digits"
    return Case(f"degree-{degree}", degree, 1, data, make, 1, target=target)


CASES = [
    _case(25, 100, 6500, Target(ratio=25)),
    _case(32, 128, 10_000, Target(ratio=25)),
    _case(29, 196, 21_000, Target(ratio=25)),
    _case(37, 324, 51_000, Target(seconds=600)),
]


def main(options: Namespace) -> list[dict[str, Any]]:
    peers = dict.fromkeys(select(["flatter"], options.peers), _flatter)
    runs, limit = range(options.seeds or 1), options.limit or 900
    results = [race(case, {OURS: _ours}, peers, runs, limit) for case in chosen(CASES, options)]
    print_results("Poisson polynomials", results)
    return [result.record() for result in results]
