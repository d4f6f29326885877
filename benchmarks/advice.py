"""Whether following `digits_needed` or `rows_needed` gives the answer, and in how many rounds."""

from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from decimal import Context, Decimal, localcontext
from fractions import Fraction
from random import Random
from typing import Any

import exactfit
from benchmarks.harness.report import print_header, print_row

MOST_ROUNDS = 2
_FINE = Context(prec=4000)  # more than any advice here asks for
Measure = Callable[[int, int], exactfit.Fit]  # from rows and digits
Case = tuple[
    Measure, tuple[Fraction, ...], int, int
]  # the answer, and the rows and digits at first


def _real(label: str) -> Decimal:
    return Decimal(Random(label).randrange(10**3900, 10**3901)).scaleb(-3900)


def _text(value: Decimal, digits: int) -> str:
    return f"{value:.{digits - 1}e}"


def _coefficients(rng: Random, p: int) -> tuple[Fraction, ...]:
    top, q = 10 ** rng.randint(1, 3), rng.choice([1, 1, 6, 360])
    return tuple(Fraction(rng.randint(-top, top) or 1, q) for _ in range(p))


def _table(rng: Random, p: int, rows: int, digits: int) -> Case:
    b, label = _coefficients(rng, p), rng.random()

    def measure(rows: int, digits: int) -> exactfit.Fit:
        X = [[_real(f"{label} {i} {j}") for j in range(p)] for i in range(rows)]
        y = [sum(x * c.numerator / c.denominator for x, c in zip(r, b, strict=True)) for r in X]
        texts = [[_text(x, digits) for x in row] for row in X]
        return exactfit.solve(texts, [_text(Decimal(value), digits) for value in y])

    return measure, b, rows, digits


def _relation(rng: Random) -> Case:
    b, label = [c.numerator for c in _coefficients(rng, rng.randint(2, 10))], rng.random()
    values = [_real(f"{label} {j}") for j in range(len(b))]
    values = [-sum(value * c for value, c in zip(values, b, strict=True)), *values]
    answer = tuple(map(Fraction, [1, *b]))
    return (
        lambda _, digits: exactfit.relation([_text(Decimal(value), digits) for value in values]),
        answer,
        1,
        rng.randint(6, 16),
    )


FAMILIES: dict[str, Callable[[Random], Case]] = {
    "one row": lambda rng: _table(rng, rng.randint(3, 25), 1, rng.randint(6, 20)),
    "few rows": lambda rng: _table(rng, rng.randint(10, 40), rng.randint(2, 5), rng.randint(6, 16)),
    "tall": lambda rng: _table(rng, rng.randint(2, 8), rng.randint(10, 40), rng.randint(3, 6)),
    "relation": _relation,
}


def rounds(family: str, seed: int, by_rows: bool = False) -> int | None:
    """How often the advice must be followed; None if it fails or gives a wrong answer."""
    with localcontext(_FINE):
        measure, answer, rows, digits = FAMILIES[family](Random(f"{family} {seed}"))
        for count in range(MOST_ROUNDS + 1):
            fit = measure(rows, digits)
            if fit.coef is not None:
                return count if fit.coef == answer else None
            if by_rows and fit.rows_needed:
                rows += fit.rows_needed
            else:
                digits += fit.digits_needed or 0
    return None


def main(options: Namespace) -> dict[str, Any]:
    seeds = range(options.first_seed, options.first_seed + (options.seeds or 100))
    print_header("Rounds of advice", ["Family", "Following", "None needed", "1", "2", "Failed"])
    results = {}
    for family, by_rows in [*((name, False) for name in FAMILIES), ("few rows", True)]:
        counts, kind = (
            Counter(rounds(family, s, by_rows) for s in seeds),
            ("digits", "rows")[by_rows],
        )
        print_row([family, kind, *(str(counts[key]) for key in (0, 1, 2, None))])
        results[f"{family}, {kind}"] = {str(key): count for key, count in counts.items()}
    return results
