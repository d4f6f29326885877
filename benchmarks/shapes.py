"""A wide sweep for the shapes on which exactfit gains least, and how its cost grows."""

import math
from argparse import Namespace
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import exactfit
from benchmarks.harness.case import Case, Target, decimals, doubles, integers
from benchmarks.harness.comparison import LEGEND, chosen, compare, print_results
from benchmarks.harness.isolation import Outcome, judged, timed
from benchmarks.harness.ours import function
from benchmarks.harness.race import Result
from benchmarks.harness.report import figure, print_header, print_row
from benchmarks.harness.variants import (
    binary,
    fractions,
    many_targets,
    polynomial,
    redesigned,
    signs,
    unrelated,
)
from exactfit.paper.instances import Instance

NOTICEABLE = 0.01  # seconds; the target applies where the best peer takes longer
THRICE = Target(ratio=3)
SHAPES = [
    doubles("p2", 2, 1),
    decimals("p5", 5, 1, 30),
    decimals("p10", 10, 1, 50),
    decimals("p20", 20, 1, 100),
    decimals("p40", 40, 1, 160),
    decimals("p60", 60, 1, 240),
    decimals("p80", 80, 1, 320),
    integers("exact-p50", 50, 1, 700),
    integers("exact-p50-n5", 50, 5, 128),
    decimals("spare-digits", 30, 1, 3000),
    decimals("p60-n6", 60, 6, 50),
    doubles("p50-n15", 50, 15),
    doubles("p60-half", 60, 30),
    doubles("p90-half", 90, 45),
    decimals("p60-half-text", 60, 30, 30),
    doubles("p100-n90", 100, 90, gaussian=True),
    doubles("p60-square", 60, 60),
    decimals("p50-square-text", 50, 50, 100),
    doubles("p10-n100", 10, 100),
    doubles("p50-n500", 50, 500),
    decimals("p30-n300-text", 30, 300, 50),
    integers("p40-n400-exact", 40, 400, 64),
    doubles("p200-n400", 200, 400, gaussian=True),
    doubles("p500-n1000", 500, 1000, gaussian=True, noise=0.01).but(data="float64, noise 0.01"),
    binary(integers("binary-p40", 40, 1, 160)),
    binary(integers("binary-p80", 80, 1, 450)),
    decimals("coef-32-bits", 30, 1, 400, bound=2**32),
    decimals("coef-64-bits", 30, 3, 250, bound=2**64),
    integers("coef-200-bits", 12, 1, 3000, bound=2**200),
    decimals("coef-1000-bits", 10, 1, 3600, bound=2**1000),
    decimals("long-p3", 3, 1, 20_000, bound=10**6000),
    decimals("long-p10-n4", 10, 4, 3000, bound=10**1000),
    decimals("long-p50", 50, 1, 5000, bound=10**90),
    integers("rank-125", 125, 7, 100, bound=1),
    integers("rank-135", 135, 7, 120, bound=1),
    decimals("denominator-5040", 25, 1, 120, denominator=5040),
    decimals("denominator-1e18", 25, 1, 650, bound=10**18, denominator=10**18 + 9),
    decimals("sparse-p60", 60, 1, 240, sparsity=0.9),
    doubles("sparse-p100", 100, 25, sparsity=0.9),
    polynomial(decimals("powers-p30", 30, 1, 150)),
    polynomial(decimals("powers-p40-n40", 40, 40, 60)),
    polynomial(doubles("powers-p12-n50", 12, 50)),
    polynomial(decimals("powers-p60-n4", 60, 4, 100)),
    redesigned(doubles("correlated-p60", 60, 30), "correlated"),
    redesigned(doubles("correlated-tall", 60, 120), "correlated"),
    redesigned(doubles("scaled-p60", 60, 30), "scaled columns"),
    fractions(doubles("fractions-p40-n60", 40, 60)),
    doubles("sparse-p150-n40", 150, 40, gaussian=True, sparsity=0.96, bound=9),
    signs(binary(integers("camera-p144", 144, 110, 8))).but(
        hints={"bounds": (0, 1), "denominator": 1}
    ),
    signs(integers("signs-p60-n50", 60, 50, 8, bound=1)),
    signs(integers("signs-p100-n100", 100, 100, 8)),
    doubles("noise-declared", 30, 10, noise=2e-9).but(hints={"noise": 2e-9}),
    doubles("noise-undeclared", 30, 10, noise=2e-9),
    decimals("noise-undeclared-text", 50, 2, 200, noise=Fraction(1, 10**120)),
    doubles("noise-undeclared-tall", 40, 200, noise=0.01),
    unrelated(doubles("nothing-p30", 30, 10)),
    unrelated(decimals("nothing-p60", 60, 1, 240)),
    unrelated(doubles("nothing-tall", 30, 100)),
    unrelated(doubles("nothing-p100-n200", 100, 200)),
]
# The coefficients take nine tenths of the digits, so that nearly all must be read.
GROWTH = {
    digits: decimals(f"growth-{digits}", 20, 1, digits, bound=10 ** (digits * 9 // 200))
    for digits in (625, 1250, 2500, 5000, 10_000)
}
_ONE = decimals("targets-1", 100, 1, 400).but(hints={"denominator": 1}, peers=())
TARGETS = [_ONE, many_targets(_ONE, 200).but(name="targets-200")]


def one_or_many(case: Case, instance: Instance, limit: float) -> Outcome:
    if not isinstance(instance.coef[0], tuple):
        return function(case, instance, limit)
    call = partial(exactfit.solve_many, instance.X, instance.y, **case.hints)
    fits, seconds = timed(call, limit)
    right = tuple(fit.coef for fit in fits) == instance.coef
    return judged(right, seconds, "/".join(sorted({fit.status for fit in fits})))


def _with_target(result: Result) -> Result:
    if (result.best_peer_seconds or math.inf) <= NOTICEABLE:
        return result
    return replace(result, case=result.case.but(target=THRICE))


def _rank(result: Result) -> tuple[bool, bool, float]:
    """Our failures first, then by ratio; shapes too quick to have a target come last."""
    return bool(result.seconds), result.case.target != THRICE, result.ratio or math.inf


def _print_growth(results: list[Result]) -> None:
    digits = {case.name: count for count, case in GROWTH.items()}
    print_header("Cost per digit", ["Digits", "Microseconds a digit"])
    for result in results:
        count = digits[result.case.name]
        print_row([f"{count:,}", figure(1e6 * result.seconds / count) if result.seconds else ""])


def main(options: Namespace) -> list[dict[str, Any]]:
    groups = (SHAPES, list(GROWTH.values()), TARGETS)
    wanted = chosen([case for group in groups for case in group], options)
    shapes, growth, targets = ([case for case in group if case in wanted] for group in groups)
    swept = sorted(map(_with_target, compare("Shapes", shapes, options, limit=20)), key=_rank)
    if len(swept) > 1:
        print_results("Shapes, worst ratio first", swept)
    grown = compare("Cost against digits used", growth, options, limit=60)
    if grown:
        _print_growth(grown)
    shared = compare(
        "Many targets", targets, options, limit=60, solver=one_or_many, interfaces=False
    )
    if len(shared) == 2 and shared[0].seconds and shared[1].seconds:
        factor = figure(shared[1].seconds / shared[0].seconds)
        print(f"\n200 targets take {factor} times as long as one. The target is at most 10.")
    print(LEGEND)
    return [result.record() for result in swept + grown + shared]
