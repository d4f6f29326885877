"""How much more data should settle a problem."""

import math
from typing import NamedTuple

from exactfit.evidence.findings import Findings
from exactfit.model import bits_needed
from exactfit.model.problem import Problem
from exactfit.numbers.logarithms import DIGITS_PER_BIT, power_of_two
from exactfit.results.notes import Note

_USUAL_HEIGHT = 100  # that of the paper's experiments
_FURTHER = 10  # times the height now within reach


class Advice(NamedTuple):
    """More digits in every row, or more rows, that would reach numerators of this height."""

    digits: int | None
    rows: int | None
    height: int


def advise(problem: Problem, found: Findings) -> Advice | None:
    """What the declared bounds need; without them, a height some way past that within reach."""
    match found.obstacle:  # one that is a lack of data knows how much
        case Note(kind="too_few_digits_for_size", numbers=(digits,)):
            return Advice(digits, None, 0)
        case Note(kind="real_uses_all_rows", numbers=(rows,)):
            return Advice(None, rows, 0)
        case Note():
            return None
    if not problem.targets:
        return None if found.dependencies else _for_relations(problem, found)
    is_only_hard = problem.equations.is_exact and problem.errors_declared and problem.is_finite
    if (found.dependencies and found.solution) or is_only_hard:
        return None
    equations, prior = problem.equations, problem.prior
    p = equations.unknowns
    reach = bits_needed.reachable_log2_height(p, found.bits) + math.log2(_FURTHER)
    log2_height = max(math.log2(_USUAL_HEIGHT), reach)
    if problem.box.is_closed:
        widths = [math.log2((high or 0) - (low or 0) + 1) - 1 for low, high in problem.ranges]
        largest = 1 if prior.denominator else prior.max_denominator or 1
        declared = sum(widths) / p + math.log2(largest)
        if bits_needed.practical_bits(p, declared) > found.bits:
            log2_height = declared
    lacking = bits_needed.lacking_bits(p, log2_height, found.bits)
    rows = min(equations.rows, p)
    if equations.rows >= p:  # more rows only average the noise: four times as many give a bit each
        more_rows = math.ceil(problem.samples * (4 ** min(lacking / p, 20) - 1))
    else:
        more_rows = math.ceil(
            min(lacking * rows / max(found.bits, 1), p - rows) * problem.samples / equations.rows
        )
    digits = max(1, math.ceil(lacking * DIGITS_PER_BIT / rows))
    return Advice(digits, max(1, more_rows), power_of_two(log2_height + 1e-9))


def _for_relations(problem: Problem, found: Findings) -> Advice:
    equations = problem.equations
    free = max(1, equations.unknowns - 1)  # one coefficient is as the denominator of the others
    reached = power_of_two(bits_needed.reachable_log2_height(free, found.bits))
    height = max(_USUAL_HEIGHT, _FURTHER * reached, _FURTHER * (found.height or 0))
    lacking = bits_needed.lacking_bits(free, math.log2(height), found.bits)
    digits = math.ceil(lacking * DIGITS_PER_BIT / min(equations.rows, free))
    return Advice(max(1, digits), None, height)
