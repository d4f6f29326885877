"""Subset sums with far more weights than bits: settle most greedily, and search among the rest."""

import math
import random
from collections.abc import Callable
from fractions import Fraction
from typing import TypeAlias

from exactfit.evidence.findings import Findings
from exactfit.model.posing import pose
from exactfit.model.problem import Problem
from exactfit.model.vector import Vector
from exactfit.numbers.convert import as_matrix, as_vector
from exactfit.routes.table import attempt
from exactfit.runtime.effort import Effort

Deep: TypeAlias = Callable[[Problem, Effort, float], Findings]

_MANY_WEIGHTS, _MOST_SEARCHED = 40, 70  # fewer are quick to list in full, and more too slow
_SPARE_WEIGHTS = 8  # over their bits, so that dozens of subsets share a sum
_RANDOM_PARTS = 3


def sums_between(weights: list[int], low: int, high: int, listed: int) -> Problem:
    """The subsets whose sums lie from `low` to `high`, of which `listed` are enough."""
    middle, noise = Fraction(low + high, 2), Fraction(high - low, 2)
    return pose(
        as_matrix([weights]),
        as_vector(middle),
        denominator=1,
        bounds=(0, 1),
        noise=noise,
        max_candidates=listed,
        any_solution=listed == 1,
    )


def search_subsets(
    problem: Problem, effort: Effort, depth: float, search: Deep = attempt
) -> Findings:
    """Greedily where that is enough, and else by `search` on all the weights."""
    found = _among_many_weights(problem, effort, depth / 4)
    if len(found.witnesses) >= min(2, problem.wanted):
        return found
    return search(problem, effort, depth).including(found, problem)


def _among_many_weights(problem: Problem, effort: Effort, depth: float) -> Findings:
    equations, found = problem.equations, Findings()
    if not equations.is_exact or equations.rows > 1:
        return found
    *weights, target = equations.in_integers().integers[0]
    order = sorted(range(len(weights)), key=lambda j: abs(weights[j]))
    size = (max(map(abs, weights)) // (math.gcd(*weights) or 1)).bit_length() + _SPARE_WEIGHTS
    if len(weights) <= max(_MANY_WEIGHTS, size) or size > _MOST_SEARCHED:
        return found
    rng = random.Random(problem.seed)
    for searched in [order[:size], *(rng.sample(order, size) for _ in range(_RANDOM_PARTS))]:
        chosen, part = [0] * len(weights), [weights[j] for j in searched]
        left, middle = target, sum(part) // 2  # where the sums of the part lie densest
        for j in reversed(order):
            if j not in searched and abs(left - weights[j] - middle) < abs(left - middle):
                chosen[j], left = 1, left - weights[j]
        smaller = sums_between(part, left, left, problem.wanted)
        subsets = set()
        for vector in attempt(smaller, effort, depth).witnesses:
            for j, value in zip(searched, vector.numerators, strict=True):
                chosen[j] = value
            subsets.add(Vector(tuple(chosen), 1))
        found = found.including(Findings(witnesses=frozenset(subsets)), problem)
        if len(found.witnesses) >= min(2, problem.wanted):
            break
    return found
