"""Relations beside mpmath and PARI, and subset sums beside fpylll. All get the same digits."""

import random
import statistics
from argparse import Namespace
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from itertools import compress
from typing import Any

import mpmath
from flint import ctx, fmpz_poly

import exactfit
from benchmarks.harness.case import Case, select
from benchmarks.harness.isolation import MISS, SOLVED, Contender, Outcome, Worker, judged, timed
from benchmarks.harness.peers import BKZ_BLOCKS, BKZ_TOURS, _run, _strategy_file
from benchmarks.harness.report import duration, figure, print_header, print_row
from exactfit.paper.instances import Instance

HEIGHT = 100
# gp's clock counts milliseconds, so a short call is repeated for 100 of them.
GP_SCRIPT = """default(realprecision, {digits}); v = [{values}];
runs = 0; start = getwalltime();
until(spent >= 100, R = {call}; runs++; spent = getwalltime() - start);
print(spent); print(runs); print(R);
"""


def planted_relation(count: int, digits: int, seed: int) -> Instance:
    rng = random.Random(seed)
    coef = [1, *(rng.randint(-HEIGHT, HEIGHT) for _ in range(count - 1))]
    with mpmath.workdps(digits + 20):
        others = [mpmath.mpf(rng.getrandbits(4 * digits)) / 16**digits for _ in coef[1:]]
        values = [-mpmath.fdot(coef[1:], others), *others]
        return Instance([mpmath.nstr(x, digits, strip_zeros=False) for x in values], 0, tuple(coef))


def algebraic_number(degree: int, digits: int, seed: int) -> Instance:
    """The real root nearest to 1 in size of a random irreducible polynomial."""
    rng = random.Random(seed)
    while True:
        coef = [*(rng.randint(-HEIGHT, HEIGHT) for _ in range(degree)), rng.randint(1, HEIGHT)]
        polynomial = fmpz_poly(coef)
        if polynomial.factor() != (1, [(polynomial, 1)]):
            continue
        with ctx.workdps(digits + 20):
            if roots := [root.real for root, _ in polynomial.complex_roots() if root.imag == 0]:
                x = min(roots, key=lambda root: abs(float(abs(root).log())))
                return Instance([x.str(digits, radius=False)], 0, tuple(coef))


def planted_subset(count: int, bits: int, seed: int) -> Instance:
    rng = random.Random(seed)
    weights = [rng.getrandbits(bits) for _ in range(count)]
    subset = tuple(rng.getrandbits(1) for _ in weights)
    return Instance(weights, sum(compress(weights, subset)), subset)


def _up_to_sign(found: Any, instance: Instance, seconds: float) -> Outcome:
    right = tuple(found or ()) in (instance.coef, tuple(-value for value in instance.coef))
    return judged(right, seconds)


def _ours(call: Callable[[], exactfit.Fit], instance: Instance, limit: float) -> Outcome:
    fit, seconds = timed(call, limit)
    return judged(fit.coef == instance.coef, seconds, str(fit.status))


def our_relation(case: Case, instance: Instance, limit: float) -> Outcome:
    return _ours(partial(exactfit.relation, instance.X), instance, limit)


def our_polynomial(case: Case, instance: Instance, limit: float) -> Outcome:
    return _ours(partial(exactfit.minimal_polynomial, instance.X[0], case.p), instance, limit)


def our_subset(case: Case, instance: Instance, limit: float) -> Outcome:
    return _ours(partial(exactfit.subset_sum, instance.X, instance.y), instance, limit)


def pslq(case: Case, instance: Instance, limit: float) -> Outcome:
    with mpmath.workdps(case.scale):
        values = [*map(mpmath.mpf, instance.X)]
        found, seconds = timed(partial(mpmath.pslq, values, maxcoeff=10**4, maxsteps=10**7), limit)
    return _up_to_sign(found, instance, seconds)


def pari(call: str, case: Case, instance: Instance, limit: float) -> Outcome:
    call = call.format(degree=case.p, trusted=case.scale - 2)
    script = GP_SCRIPT.format(digits=case.scale, values=",".join(instance.X), call=call)
    output = _run(["gp", "-q", "-f", "-D", "parisize=512M"], script, limit).stdout
    spent, runs, vector = output.split("\n", 2)
    found = map(int, vector.strip("[]~\n").split(","))
    return _up_to_sign(found, instance, int(spent) / int(runs) / 1000)


def fpylll_bkz(case: Case, instance: Instance, limit: float) -> Outcome:
    """The centred lattice under LLL and then growing BKZ blocks, until a row is the subset."""
    from fpylll import BKZ, LLL, IntegerMatrix, load_strategies_json

    strategies, n = load_strategies_json(str(_strategy_file())), case.p
    rows = [[2 * (i == j) for j in range(n)] + [0, n * w] for i, w in enumerate(instance.X)]
    matrix = IntegerMatrix.from_matrix([*rows, [1] * (n + 1) + [n * instance.y]])
    signs = [2 * value - 1 for value in instance.coef]

    def shows_subset() -> bool:
        return any([*row][:n] in (signs, [-sign for sign in signs]) for row in matrix)

    seconds = timed(partial(LLL.reduction, matrix), limit)[1]
    for block in (block for block in BKZ_BLOCKS for _ in range(BKZ_TOURS)):
        if shows_subset():
            break
        flags = BKZ.MAX_LOOPS | BKZ.GH_BND
        tour = BKZ.Param(min(block, n), strategies, flags=flags, max_loops=1)
        seconds += timed(partial(BKZ.reduction, matrix, tour), limit - seconds)[1]
    return judged(shows_subset(), seconds)


def _case(kind: str, make: Callable[..., Instance], size: int, length: int, unit: str) -> Case:
    """`scale` holds the digits or bits."""
    return Case(f"{kind}-{size}", size, 1, f"{length} {unit}", partial(make, size, length), length)


Table = tuple[list[Case], dict[str, Contender]]
TABLES: dict[str, Table] = {
    "Integer relations, coefficients up to 100": (
        [
            _case("relation", planted_relation, count, digits, "digits")
            for count, digits in ((10, 50), (30, 120), (60, 250), (100, 450))
        ],
        {"exactfit": our_relation, "PARI": partial(pari, "lindep(v, {trusted})"), "mpmath": pslq},
    ),
    "Minimal polynomials, coefficients up to 100": (
        [
            _case("degree", algebraic_number, degree, digits, "digits")
            for degree, digits in ((10, 50), (30, 120), (60, 250), (100, 450))
        ],
        {
            "exactfit": our_polynomial,
            "PARI": partial(pari, "Vecrev(algdep(v[1], {degree}, {trusted}))"),
        },
    ),
    "Subset sums": (
        [
            _case("subset", planted_subset, count, bits, "bits")
            for count, bits in ((40, 50), (60, 75), (100, 300))
        ],
        {"exactfit": our_subset, "fpylll": fpylll_bkz},
    ),
}


def _runs(contender: Contender, case: Case, options: Namespace) -> list[Outcome]:
    """One outcome per seed, up to the first that is neither solved nor missed."""
    # The worker warms up on regression instances, which only serves to load the libraries.
    worker, outcomes = Worker(contender, case), []
    try:
        for seed in range(options.first_seed, options.first_seed + (options.seeds or 3)):
            outcomes.append(worker.run(seed, options.limit or 30))
            if outcomes[-1].state not in (SOLVED, MISS):
                break
    finally:
        worker.close()
    return outcomes


def _median(outcomes: list[Outcome]) -> float:
    return statistics.median(outcome.seconds for outcome in outcomes)


def _cell(outcomes: list[Outcome], ours: list[Outcome]) -> str:
    last = outcomes[-1]
    if last.state not in (SOLVED, MISS):
        return f"over {duration(last.seconds)}" if last.seconds else f"{last.state}: {last.note}"
    solved = sum(outcome.state == SOLVED for outcome in outcomes)
    ratio = "" if outcomes is ours else f", {figure(_median(outcomes) / _median(ours))}x"
    return f"{duration(_median(outcomes))} ({solved}/{len(outcomes)}{ratio})"


def main(options: Namespace) -> list[dict[str, Any]]:
    wanted = select((case.name for cases, _ in TABLES.values() for case in cases), options.cases)
    peers = ["exactfit", *select(("PARI", "mpmath", "fpylll"), options.peers)]
    results = []
    for title, (cases, contenders) in TABLES.items():
        names = [name for name in contenders if name in peers]
        if cases := [case for case in cases if case.name in wanted]:
            print_header(title, ["Case", "Data", *names])
        for case in cases:
            runs = {name: _runs(contenders[name], case, options) for name in names}
            print_row([case.name, case.data, *(_cell(r, runs["exactfit"]) for r in runs.values())])
            results.append({"case": case.name} | {n: [*map(asdict, r)] for n, r in runs.items()})
    print("\nMedian time (instances solved, and the time over exactfit's).")
    return results
