"""How few bits suffice, as a multiple of the counting limit, and how long the proofs take."""

import math
from argparse import Namespace
from dataclasses import replace
from typing import Any

from benchmarks.harness.case import Case, Target, counting_bits, decimals, integers
from benchmarks.harness.comparison import LEGEND, chosen, compare
from benchmarks.harness.isolation import MISS, Outcome
from benchmarks.harness.ours import deepening, function
from benchmarks.harness.variants import unrelated
from exactfit.paper.instances import PAPER_BOUND, Instance

HINTS = {"denominator": 1, "bounds": (-PAPER_BOUND, PAPER_BOUND)}


def near_limit(p: int, multiple: float, target: Target) -> Case:
    case = integers(f"{p}-at-{multiple:.2f}", p, 1, math.ceil(multiple * counting_bits(p)))
    return case.but(hints=HINTS, peers=("fpylll-BKZ",), target=target)


REACH = [
    near_limit(30, 1.05, Target(success=0.9)),
    near_limit(60, 1.07, Target(success=0.9, ratio=3)),
    near_limit(100, 1.15, Target()),
    near_limit(100, 1.08, Target(success=0.9, seconds=10)),
    near_limit(200, 1.45, Target(success=0.9, seconds=60)),
    near_limit(200, 1.30, Target(success=0.9, seconds=15)),
]
_PROVABLE = decimals("unique", 100, 1, 550).but(hints=HINTS, peers=(), target=Target(seconds=10))
PROOFS = [_PROVABLE, unrelated(_PROVABLE).but(name="none")]


def proving(case: Case, instance: Instance, limit: float) -> Outcome:
    """The right coefficients are not enough here: the verdict must be the proved one."""
    outcome = function(case, instance, limit)
    proved = outcome.note == ("unique" if instance.coef else "none")
    return outcome if proved else replace(outcome, state=MISS)


def main(options: Namespace) -> list[dict[str, Any]]:
    wanted = chosen(REACH + PROOFS, options)
    reach, proofs = ([case for case in cases if case in wanted] for cases in (REACH, PROOFS))
    results = compare(
        "Reach", reach, options, limit=60, seeds=10, solver=deepening, interfaces=False
    )
    results += compare("Proofs", proofs, options, limit=60, solver=proving, interfaces=False)
    print(LEGEND)
    return [result.record() for result in results]
