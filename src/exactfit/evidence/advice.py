"""What more data could do. Where the size of the answer is unknown, it grows geometrically."""

import math
from bisect import bisect_left
from collections.abc import Callable, Collection
from typing import NamedTuple

from exactfit.evidence.findings import Findings
from exactfit.evidence.judge import HUNDREDTH, SIGNIFICANT
from exactfit.evidence.settled import PartialFit
from exactfit.model import bits_needed
from exactfit.model.float_table import available_bits
from exactfit.model.grids import is_sparse
from exactfit.model.problem import Problem
from exactfit.numbers.logarithms import DIGITS_PER_BIT, log2, power_of_two
from exactfit.results.notes import Note, note

_USUAL_HEIGHT = 100  # that of the paper's experiments
_GROWTH = 2  # times the bits at hand, to add once those reach the usual height
_SEARCH_SHARE = 0.3  # of the bits at hand, to add where they suffice and only the search is short
_MOST_AVERAGING = 13  # log2 of the most times the rows that are worth asking for
_UNEXPLAINED = 0.0  # log2 of a scatter as large as the fit
_LEAST_BITS = 24  # in each row, to add where rows are many: enough for significance by itself


class Advice(NamedTuple):
    """More digits in every row, or more rows; None where they cannot help, or we cannot tell."""

    digits: int | None
    rows: int | None
    notes: tuple[Note, ...] = ()


def advise(problem: Problem, found: Findings, settled: Collection[int]) -> Advice | None:
    match found.obstacle:  # one that is a lack of data knows how much
        case Note(kind="too_few_digits_for_size", numbers=(digits,)):
            return Advice(digits, None)
        case Note(kind="real_uses_all_rows", numbers=(rows,)):
            return Advice(None, rows)
        case Note(kind="too_many_unknowns"):
            return _if_sparse(problem, found)
        case Note():
            return None
    if found.suspect_rows or (found.dependencies and (found.has_lead or not problem.targets)):
        return None
    if found.partial_fit is not None and found.partial_fit.widths is not None:
        return _with_spare_rows(problem, found, found.partial_fit, settled)
    if found.scatter is not None and found.scatter > -_LEAST_BITS and not found.witnesses:
        return Advice(None, None, (note("cannot_tell"),))
    return _if_sparse(problem, found) or _by_counting(problem, found)


def _if_sparse(problem: Problem, found: Findings) -> Advice | None:
    """For as many terms as the user allows, or as a vector has that lacks only some evidence."""
    equations, terms = problem.equations, problem.prior.max_terms
    n, p = equations.rows, equations.unknowns
    hopeful = (v for v in found.witnesses if v in found.rulings and is_sparse(v.terms, p))
    if any(found.rulings[vector].chance < 0 for vector in hopeful) and n > 1:
        return Advice(None, more := max(n, _LEAST_BITS), (note("more_rows", more),))
    if not terms or not is_sparse(terms, p) or n >= p:
        return None
    each, height = max(found.bits or available_bits(equations), 1) / n, math.log2(_USUAL_HEIGHT)

    def least(suffices: Callable[[int], bool], most: int) -> int | None:
        return more if (more := bisect_left(range(most), True, 1, key=suffices)) < most else None

    def is_enough(rows: int, bits: float) -> bool:
        return bits_needed.is_enough_if_sparse(p, terms, height, rows, rows * bits)

    if is_enough(n, each):  # then the coefficients are larger, or there are more of them
        return None
    rows = least(lambda more: is_enough(n + more, each), p) if problem.targets else None
    digits = least(lambda more: is_enough(n, each + more / DIGITS_PER_BIT), p)
    if digits and not equations.is_exact:
        words = note("more_data", digits, rows) if rows else note("more_digits", digits)
        return Advice(digits, rows, (words,))
    return Advice(None, rows, (note("more_rows", rows),)) if rows else None


def _by_counting(problem: Problem, found: Findings) -> Advice:
    """Digits and rows both bring bits, until there is a row for each unknown."""
    equations, prior, bits = problem.equations, problem.prior, found.bits
    p = equations.unknowns if problem.targets else max(1, equations.unknowns - 1)
    lacking = bits_needed.lacking_bits(p, math.log2(_USUAL_HEIGHT), bits)
    lacking = max(lacking, bits if lacking > 0 else _GROWTH * bits)
    if problem.is_finite:
        widths = [math.log2((high or 0) - (low or 0) + 1) - 1 for low, high in problem.ranges]
        declared = sum(widths) / p + math.log2(
            1 if prior.denominator else prior.max_denominator or 1
        )
        lacking = max(bits_needed.lacking_bits(p, declared, bits), _SEARCH_SHARE * bits)
    rows = min(equations.rows, p)
    digits = None if equations.is_exact else math.ceil(max(lacking * DIGITS_PER_BIT / rows, 1))
    wanted, room = lacking * rows / max(bits, 1), p - rows
    more_rows = math.ceil(min(wanted, room) * problem.samples / equations.rows)
    if digits and found.promising_denominator not in (None, 1):
        more_rows = 0  # it must beat an unknown gain, which more rows barely sharpen
    if digits and not (problem.targets and more_rows):
        notes = [note("more_digits", digits)]
    elif digits is None:
        notes = [
            note("more_rows", more_rows) if more_rows and problem.targets else note("cannot_tell")
        ]
    else:
        notes = [
            note("more_data" if wanted <= room else "more_data_or_all_rows", digits, more_rows)
        ]
    if digits and not problem.is_finite:
        reach = bits_needed.reachable_log2_height(p, bits + lacking - bits_needed.safety_bits(p))
        notes.append(note("reach", power_of_two(reach + 1e-9), bool(problem.targets)))
        if lacking == _GROWTH * bits and problem.targets and not problem.errors_declared:
            notes.append(note("far_simpler"))
    return Advice(digits, more_rows if problem.targets and more_rows else None, tuple(notes))


def _with_spare_rows(
    problem: Problem, found: Findings, fit: PartialFit, settled: Collection[int]
) -> Advice:
    """Least squares has measured the noise. Digits help only if that noise is their rounding."""
    assert fit.widths is not None and found.scatter is not None
    equations, declared, p = problem.equations, problem.prior.denominator, len(fit.widths)
    # Whole numbers need this width in every coefficient, to be resolved and to be significant.
    needed = -1 - log2(declared) if declared else min(HUNDREDTH, SIGNIFICANT / p) - 1
    lacking = float(fit.widths.max()) - needed
    rows = math.ceil(problem.samples * (4 ** min(max(lacking, 1), _MOST_AVERAGING) - 1))
    may_be_whole = all(value.denominator == 1 or declared for value in fit.values.values())
    is_off_grid = any(fit.widths[j] < -2 - log2(declared or 1) for j in {*range(p)} - {*fit.values})
    can_average = may_be_whole and not is_off_grid and -1 < lacking <= _MOST_AVERAGING / 2
    is_rounding = fit.left @ fit.left <= len(fit.left) * (3 * fit.residuals.rounding) ** 2
    if is_rounding and not equations.is_exact:
        bits = max(lacking, -_GROWTH * found.scatter, _LEAST_BITS)
        digits = math.ceil(bits * DIGITS_PER_BIT)
        return Advice(digits, None, (note("more_digits", digits), note("may_be_irrational")))
    if found.scatter > _UNEXPLAINED:
        return Advice(None, None, (note("unexplained"),))
    if can_average:
        return Advice(
            None, rows, (note("ordinary_noise"), note("more_noisy_rows", rows, bool(declared)))
        )
    return Advice(None, None, (note("ordinary_noise"), note("cannot_tell")))
