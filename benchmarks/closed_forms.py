"""`identify` beside `mpmath.identify` and `nsimplify`: on closed forms, and on random numbers.

The peers are told the constants that each form needs. An answer is right if it holds to 80 digits.
"""

import statistics
import time
from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from random import Random
from typing import Any

import mpmath
import sympy
from joblib import Parallel, delayed
from sympy import Catalan, E, EulerGamma, Rational, gamma, log, pi, sqrt, zeta

import exactfit
from benchmarks.harness.report import duration, print_header, print_row

DIGITS = 15, 25, 40
_CHECKED = 80
_TERMS = [pi, pi**2, pi**3, pi**4, 1 / pi, log(2), log(3), log(2) ** 2, pi * log(2), zeta(3)]
_TERMS += [zeta(5), Catalan, pi * Catalan, pi**2 * log(2), EulerGamma, E, sqrt(3) * pi, sqrt(pi)]
_FACTORS = [pi, E, gamma(Rational(1, 4)), gamma(Rational(1, 3)), zeta(3), log(2)]
_USUAL = [pi, E, log(2)]  # for the peers, where there is no form


def _fraction(rng: Random) -> Any:
    return Rational(rng.choice([-1, 1]) * rng.randint(1, 12), rng.choice([1, 1, 2, 3, 4, 6, 8, 12]))


def _sum(count: int) -> Callable[[Random], tuple[Any, list[Any]]]:
    def draw(rng: Random) -> tuple[Any, list[Any]]:
        terms = rng.sample(_TERMS, count)
        return sum(_fraction(rng) * term for term in terms) + rng.randint(0, 1) * _fraction(
            rng
        ), terms

    return draw


def _product(rng: Random) -> tuple[Any, list[Any]]:
    factors = rng.sample(_FACTORS, 2)
    powers = (
        factor ** Rational(rng.choice([-3, -1, 1, 2, 4]), rng.randint(1, 2)) for factor in factors
    )
    return sympy.prod(powers) * sympy.Integer(rng.choice([2, 3, 6])) ** Rational(
        rng.randint(-5, 5), 2
    ), factors


def _surd(rng: Random) -> tuple[Any, list[Any]]:
    return _fraction(rng) + _fraction(rng) * sqrt(rng.choice([6, 7, 11, 13, 17, 29])), []


def _root(rng: Random) -> tuple[Any, list[Any]]:
    polynomial = sympy.Poly(
        [1, *(rng.randint(-5, 5) for _ in range(rng.choice([3, 5])))], sympy.Dummy()
    )
    return (sympy.CRootOf(polynomial, 0), []) if polynomial.is_irreducible else _root(rng)


def _foreign(rng: Random) -> tuple[Any, list[Any]]:
    return rng.choice([sympy.sin, sympy.erf, sympy.atan])(
        Rational(rng.randint(12, 99), 101)
    ) * 3, _USUAL


KINDS = {f"{count} of 18 constants": _sum(count) for count in (1, 2, 3, 4)}
KINDS |= {"product": _product, "surd": _surd, "root": _root, "not in any library": _foreign}


def ours(text: str, _: list[Any]) -> Any:
    fit = exactfit.identify(text, n_jobs=1)
    return fit.sympy() if fit.coef else None


def with_mpmath(text: str, constants: list[Any]) -> Any:
    with mpmath.workdps(len(text.split("e")[0].strip("-").replace(".", ""))):
        named = {
            f"c{j}": mpmath.mpf(c.evalf(_CHECKED)._to_mpmath(300)) for j, c in enumerate(constants)
        }
        found = mpmath.identify(mpmath.mpf(text), named)
    return found and sympy.sympify(found, dict(zip(named, constants, strict=True)))


def with_sympy(text: str, constants: list[Any]) -> Any:
    found = sympy.nsimplify(sympy.Float(text), constants, rational=False)
    return None if found.has(sympy.Float) else found


METHODS = {"exactfit": ours, "mpmath.identify": with_mpmath, "nsimplify": with_sympy}


def trial(kind: str, digits: int, seed: int, names: list[str]) -> list[tuple[str, float]]:
    """For each method "right", "false" or "none", and its time."""
    form, constants = KINDS[kind](Random(f"{kind} {seed}"))
    value = form.evalf(_CHECKED + 20)
    text, outcomes = f"{value:.{digits - 1}e}", []
    for name in names:
        began = time.perf_counter()
        found = METHODS[name](text, constants)
        seconds = time.perf_counter() - began
        is_right = found is not None and abs(found.evalf(_CHECKED + 20) - value) < 10**-_CHECKED
        outcomes.append(("right" if is_right else "none" if found is None else "false", seconds))
    return outcomes


def is_named(seed: int) -> bool:
    """Whether a random number gets a `coef`: nine in ten are doubles, the rest 8 to 22 digits."""
    rng = Random(seed)
    size, digits = rng.randint(-2, 3), rng.randint(8, 22)
    x = (
        rng.uniform(-1, 1) * 10.0**size
        if seed % 10
        else f"{rng.randrange(10**digits)}e{size - digits}"
    )
    return exactfit.identify(x, n_jobs=1).coef is not None


def main(options: Namespace) -> None:
    seeds = range(options.first_seed, options.first_seed + (options.seeds or 10))
    names = ["exactfit", *([*METHODS][1:] if options.peers is None else options.peers)]
    print_header("Right, false, and the median time", ["Form", "Digits", *names])
    for kind, digits in ((kind, digits) for digits in DIGITS for kind in KINDS):
        if options.cases and "forms" not in options.cases:
            break
        cells = []
        for own in zip(*(trial(kind, digits, seed, names) for seed in seeds), strict=True):
            count, median = Counter(each[0] for each in own), statistics.median(e[1] for e in own)
            cells.append(f"{count['right']}, {count['false']}, {duration(median)}")
        print_row([kind, digits, *cells])
    if not options.cases or "random" in options.cases:
        seeds = range(options.first_seed, options.first_seed + min(options.count, 10_000))
        named = Parallel(-1, batch_size=50)(map(delayed(is_named), seeds))
        print(f"\n{sum(named)} of {len(seeds):,} random numbers got a closed form.")
