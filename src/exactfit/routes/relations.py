"""Relations among values of unlike sizes and precisions: several searches, each on some of them."""

import math
from collections.abc import Iterator, Sequence
from itertools import filterfalse
from typing import Any

import numpy as np
from flint import fmpz_mat

from exactfit.evidence.agreement import agreement
from exactfit.evidence.findings import TIMEOUT, Findings, Proof
from exactfit.evidence.judge import SIGNIFICANT, judge
from exactfit.lattice.integers import ENTRY_WORK, longest, solve_work, to_array, to_flint
from exactfit.model.posing import pose
from exactfit.model.problem import Problem
from exactfit.model.vector import Vector
from exactfit.numbers import arithmetic
from exactfit.numbers.matrix import ALL, Data, Floats, Index, Integers
from exactfit.routes.families import tidied
from exactfit.routes.table import attempt, investigate
from exactfit.runtime.effort import Effort

_MAX_LEVELS = 6
_LOOK_BITS = 3  # of significance, which pay for looking at the same data several times
_FURTHER_BITS = 4000  # beyond those that the first relation took, for finding others
_LEAST_DIGITS = 6  # that a noisy relation matches: one that only names a tiny value matches none
_FEW_BITS = 32  # no more than a price or a measurement has
_SLIP_BITS = 8  # what a few operations in working precision lose
_SETUP_WORK = 1.2e-6  # nominal seconds to make a double a ball of integers; measured
_WRONG_SHARES = 0.1, 0.25, 0.4, 0.6  # with more digits wrong, a near miss is the likelier cause


def find_relations(problem: Problem, data: Data, effort: Effort, may_be_noisy: bool) -> Findings:
    """The relations are the `dependencies`; a proof is one up to multiples."""
    if problem.equations.unknowns == 1 and not problem.fits(Vector((1,), 0)):
        return Findings(proof=Proof())
    if problem.equations.is_exact:
        return _with_exact_relations(problem, data, investigate(problem, effort), effort)
    if not effort.has_room(problem.equations.rows * problem.equations.unknowns * _SETUP_WORK):
        return Findings(obstacle=TIMEOUT)
    scales = _Scales(data)
    found = _significant(problem, attempt(problem, effort), scales.bits())
    found = _look_in_groups(problem, found, data, scales, effort)
    if not found.dependencies and may_be_noisy:
        found = _look_through_noise(problem, found, data, scales, effort)
    if not (found.dependencies or found.timed_out) and effort.deadline is not None:
        found = _significant(problem, investigate(problem, effort), scales.bits())
    return _with_exact_relations(problem, data, found, effort)


def coarser(bits: float) -> list[int]:
    """How many of so many bits to disbelieve, in turn, when looking for a noisy answer."""
    if not math.isfinite(bits):
        return []
    drops = [_SLIP_BITS, *(bits * share for share in _WRONG_SHARES)]
    return sorted({int(drop) for drop in drops if _SLIP_BITS <= drop <= bits - _FEW_BITS})


def _with_exact_relations(
    problem: Problem, data: Data, found: Findings, effort: Effort
) -> Findings:
    """Exact values have all the relations that their rank allows, however long these are."""
    equations, relations = problem.equations, list(found.dependencies)
    inexact = np.any([part.inexact_columns for part in (data.real, data.imaginary) if part], axis=0)
    columns = [j for j in _free_columns(relations, equations.unknowns) if not inexact[j]]
    if columns:
        integers = equations.in_integers().integers[:, columns]
        if not effort.has_room(_kernel_work(integers)):
            return found._replace(obstacle=TIMEOUT)
        kernel, nullity = to_flint(integers).nullspace()
        rows = to_array(kernel).T[:nullity].tolist()
        relations += tidied(
            [Vector(tuple(row), 0).placed(columns, equations.unknowns) for row in rows]
        )
    if not all(map(problem.prior.is_short_enough, relations)):  # then the list proves nothing
        short = tuple(filter(problem.prior.is_short_enough, relations))
        return found._replace(dependencies=short, height=None)
    if len(relations) == 1 > len(found.dependencies) and not equations.is_exact:
        alone = found._replace(dependencies=tuple(relations), height=None)
        return _significant(problem, alone, math.inf)
    if len(relations) > len(found.dependencies):
        found = found._replace(dependencies=tuple(relations), height=None)
    return found._replace(proof=Proof(frozenset(relations))) if equations.is_exact else found


def _kernel_work(integers: Integers) -> float:
    """FLINT's elimination, and the way of each relation to the verdict."""
    rank, count = min(integers.shape), integers.shape[1]
    nullity = max(1, count - rank)
    return solve_work(rank, nullity, longest(integers)) + 4 * nullity * count * ENTRY_WORK


class _Scales:
    """log2 of the size and of the error of each column, in whole bits."""

    def __init__(self, data: Data) -> None:
        def largest(arrays: list[tuple[Any, Any]]) -> Floats:
            lengths = np.frompyfunc(lambda value: value.bit_length() or -np.inf, 1, 1)
            logarithms = [(lengths(top) - lengths(bottom)).max(axis=0) for top, bottom in arrays]
            return np.array(logarithms, float).max(axis=0)

        parts = arithmetic.parts(data)
        self.sizes = largest([(part.numerators, part.denominators) for part in parts])
        self.errors = largest([(part.radii, part.denominators) for part in parts])

    def bits(self, columns: Index = ALL) -> float:
        return float(self.sizes[columns].max() - self.errors[columns].max())

    def levels(self, columns: list[int]) -> Iterator[list[int]]:
        """The columns that stand clear of the largest error; then so again among the finer ones.

        A value lost in the error of others looks like a relation, and hides the true ones.
        """
        for _ in range(_MAX_LEVELS):
            if not columns or (error := self.errors[columns].max()) == -np.inf:
                return
            bits = max(0.0, self.bits(columns))
            clear = (self.sizes > error + bits / 2) | (self.sizes <= self.errors)
            if group := [j for j in columns if clear[j]]:
                yield group
            columns = [j for j in columns if self.errors[j] < error - max(8, bits / 4)]


def _significant(problem: Problem, found: Findings, bits: float) -> Findings:
    """Keep the relations that the judge accepts."""
    relations, most = found.dependencies, bits * problem.samples + SIGNIFICANT
    lengths = [math.log2(vector.square) / 2 for vector in relations]
    if len(relations) > 1 and problem.equations.rows > problem.samples and sum(lengths) > most:
        # Where the imaginary parts cancel exactly, the real parts alone must pay for all of them.
        relations = tuple(
            v for v, size in zip(relations, lengths, strict=True) if size * len(lengths) < most
        )
    # Sums of true relations hold too. Nearly equal values have short sums that only nearly do.
    near = [*filterfalse(problem.fits, tidied(relations))]
    rulings = {vector: judge(problem, vector, near) for vector in relations}
    kept = tuple(filter(problem.prior.is_short_enough, (v for v in rulings if rulings[v].accepts)))
    height = found.height if kept == found.dependencies else None
    return found._replace(dependencies=kept, solution=None, rulings=rulings, height=height)


def _look(problem: Problem, data: Data, group: list[int], drop: float, effort: Effort) -> Findings:
    """The relations within a group of columns, with errors that are `drop` bits larger."""
    if not effort.has_room(data.real.shape[0] * len(group) * _SETUP_WORK):
        return Findings(obstacle=TIMEOUT)
    return (
        effort.look_again(lambda: _search_group(problem, data, group, drop, effort)) or Findings()
    )


def _search_group(
    problem: Problem, data: Data, group: list[int], drop: float, effort: Effort
) -> Findings:
    values = arithmetic.take(data, columns=group)
    if 0 < drop < math.inf:
        values = arithmetic.widened(values, 1 << int(drop))
    part = pose(values, None, seed=problem.seed, max_terms=problem.prior.max_terms)
    seen = _significant(part, attempt(part, effort, 0), _Scales(values).bits())
    rulings = {
        vector.placed(group, problem.equations.unknowns): ruling._replace(
            chance=ruling.chance + _LOOK_BITS
        )
        for vector, ruling in seen.rulings.items()
    }
    relations = tuple(vector for vector, ruling in rulings.items() if ruling.accepts)
    obstacle = seen.obstacle if seen.timed_out else None
    return Findings(dependencies=relations, rulings=rulings, obstacle=obstacle)


def _with_more(found: Findings, seen: Findings, more: list[Vector]) -> Findings:
    return found._replace(
        dependencies=(*found.dependencies, *more),
        rulings={**found.rulings, **seen.rulings},
        height=None if more else found.height,
        obstacle=found.obstacle or seen.obstacle,
    )


def _free_columns(relations: Sequence[Vector], count: int) -> list[int]:
    """All columns but one for each relation, so that any relation among them is a new one."""
    if not relations:
        return list(range(count))
    rows = np.array([vector.numerators for vector in relations], object)
    order = np.argsort(abs(rows).max(axis=0), kind="stable")  # small pivots keep the others short
    echelon = fmpz_mat(rows[:, order].tolist()).rref()[0].tolist()
    pivots = {order[next(j for j, value in enumerate(row) if value)] for row in echelon}
    return [j for j in range(count) if j not in pivots]


def _look_in_groups(
    problem: Problem, found: Findings, data: Data, scales: _Scales, effort: Effort
) -> Findings:
    """Add the relations that longer coefficients, tiny values or coarse ones have hidden."""
    rows, count = problem.equations.rows, problem.equations.unknowns
    # The search stops soon after a relation appears, and may leave digits unused.
    unused = scales.bits() - found.bits / rows if found.dependencies else 0
    tried = [] if unused > count else [_free_columns(found.dependencies, count)]
    while True:
        free = _free_columns(found.dependencies, count)
        group = next((group for group in scales.levels(free) if group not in tried), None)
        if group is None or found.timed_out:
            return found
        tried.append(group)
        drop = scales.bits(group) - found.bits - _FURTHER_BITS if found.dependencies else 0
        seen = _look(problem, data, group, drop, effort)
        found = _with_more(found, seen, [*filter(problem.fits, seen.dependencies)])


def _look_through_noise(
    problem: Problem, found: Findings, data: Data, scales: _Scales, effort: Effort
) -> Findings:
    """Believe fewer and fewer of the digits: the last ones of a computed value are often wrong."""
    group = next(scales.levels(list(range(problem.equations.unknowns))), [])
    for drop in coarser(scales.bits(group)) if len(group) > 1 else ():
        if found.timed_out or found.dependencies:
            break
        seen = _look(problem, data, group, drop, effort)
        near = [v for v in seen.dependencies if min(agreement(problem, v)[1]) >= _LEAST_DIGITS]
        found = _with_more(found, seen, near)
    return found
