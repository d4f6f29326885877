"""Whether a proposed vector can be an accident."""

import math

from exactfit.evidence.denominators import log2_chance_of_denominator
from exactfit.evidence.powers import is_power_of_an_accident
from exactfit.evidence.significance import SIGNIFICANT
from exactfit.model.problem import Problem
from exactfit.model.vector import Vector


def log2_chance_of(problem: Problem, vector: Vector, in_lattice: float) -> float:
    """log2 of the chance of an accident, given what the lattice's shape says of it."""
    equations, doubt = problem.equations, -math.inf
    if in_lattice >= SIGNIFICANT:
        return in_lattice
    if equations.targets <= 1 and is_power_of_an_accident(equations, vector):
        doubt = 0.0
    elif not problem.prior.denominator:
        doubt = log2_chance_of_denominator(equations, vector, problem.misfit(vector))
    return max(in_lattice, doubt)


def may_be_noisy(problem: Problem, vector: Vector) -> bool:
    """Whether a significant vector that misses digits can still be the answer."""
    # The zero vector "nearly fits" every small y, and matches none of its digits.
    is_telling = not problem.errors_declared and any(vector.numerators)
    return is_telling and problem.prior.admits(vector)
