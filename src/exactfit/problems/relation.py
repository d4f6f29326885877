"""Integer relations among numbers."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from flint import fmpz_mat

from exactfit.evidence.findings import Findings
from exactfit.evidence.relation_verdict import coarser, relation_fit, with_noise
from exactfit.evidence.significance import SIGNIFICANT
from exactfit.evidence.verdict import evidence
from exactfit.model.problem import pose
from exactfit.model.vector import Vector
from exactfit.numbers import arithmetic
from exactfit.numbers.matrix import ALL, Data, Floats, Index
from exactfit.problems.named_values import read_values
from exactfit.results.fit import Fit
from exactfit.routes.table import attempt, investigate
from exactfit.runtime.effort import Effort
from exactfit.runtime.progress import Report
from exactfit.runtime.running import running

_MAX_LEVELS = 6
_LOOK_BITS = 3  # of significance, which pay for looking at the same data several times
_FURTHER_BITS = 4000  # beyond those that the first relation took, for finding others
_LEAST_DIGITS = 6  # that a noisy relation matches: one that only names a tiny value matches none


def relation(
    values: Any,
    *,
    noise: Any = None,
    exact: bool = False,
    time_limit: float | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: bool | Report = False,
) -> Fit:
    """Find integers, not all zero, that weigh the values to a sum of zero.

    >>> from math import atan, e, log, pi
    >>> relation({"pi": pi, "acot(5)": atan(1 / 5), "acot(239)": atan(1 / 239)}).formula()
    'pi - 16*acot(5) + 4*acot(239) = 0'

    Any three doubles satisfy relations with six-digit coefficients. None of those is returned:

    >>> relation([pi, e, log(2)]).status.value
    'insufficient'

    `coef` is primitive, and its first non-zero entry is positive. Several independent relations
    make the verdict `ambiguous`, and `candidates` lists them all.

    Args:
        values: Real or complex numbers, a dict of them, or rows that must all hold.
        noise: A bound on the error of every value, which adds to that of its digits.

    The other options are those of `solve`.
    """
    with running(time_limit, n_jobs, progress) as effort:
        data = with_noise(read_values(values, "values", exact), noise)
        problem = pose(data, None, seed=seed)
        if problem.equations.is_exact:
            return relation_fit(investigate(problem, effort))
        found, scales = attempt(problem, effort), _Scales(data)
        _drop_accidents(found, scales.bits())
        _look_in_groups(found, data, scales, effort)
        if not found.dependencies and noise is None:
            _look_through_noise(found, data, scales, effort)
        if not (found.dependencies or found.timed_out) and effort.deadline is not None:
            found = investigate(problem, effort)
            _drop_accidents(found, scales.bits())
        return relation_fit(found)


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


def _drop_accidents(found: Findings, bits: float) -> None:
    """Keep only the short ones of several relations that use up the bits of one part of a value.

    Where the imaginary parts cancel exactly, whatever fits the real parts seems significant.
    """
    problem, relations = found.problem, found.dependencies
    if len(relations) < 2 or problem.equations.rows == problem.samples:
        return
    lengths = [math.log2(vector.complexity()[1]) / 2 for vector in relations]
    most = bits * problem.samples + SIGNIFICANT
    if sum(lengths) > most:
        kept = [v for v, size in zip(relations, lengths, strict=True) if size * len(lengths) < most]
        found.dependencies, found.solution = kept, found.solution if kept else None


def _look(
    found: Findings, data: Data, group: list[int], drop: float, effort: Effort
) -> list[Vector]:
    """The relations within a group of columns, with errors that are `drop` bits larger."""
    part = arithmetic.take(data, columns=group)
    if drop > 0:
        part = arithmetic.widened(part, 1 << int(drop))
    seen = attempt(pose(part, None, seed=found.problem.seed), effort, work=0)
    found.timed_out |= seen.timed_out
    _drop_accidents(seen, _Scales(part).bits())
    if seen.solution is None or (chance := seen.chances[seen.solution] + _LOOK_BITS) >= SIGNIFICANT:
        return []
    relations = []
    for vector in seen.dependencies:
        entries = dict(zip(group, vector.numerators, strict=True))
        relations.append(Vector.of([entries.get(j, 0) for j in range(data.real.shape[1])], 0))
        found.chances[relations[-1]] = chance
    return relations


def _free_columns(relations: list[Vector], count: int) -> list[int]:
    """All columns but one for each relation, so that any relation among them is a new one."""
    if not relations:
        return list(range(count))
    rows = np.array([vector.numerators for vector in relations], object)
    order = np.argsort(abs(rows).max(axis=0), kind="stable")  # small pivots keep the others short
    echelon = fmpz_mat(rows[:, order].tolist()).rref()[0].tolist()
    pivots = {order[next(j for j, value in enumerate(row) if value)] for row in echelon}
    return [j for j in range(count) if j not in pivots]


def _look_in_groups(found: Findings, data: Data, scales: _Scales, effort: Effort) -> None:
    """Add the relations that longer coefficients, tiny values or coarse ones have hidden."""
    rows, count = found.problem.equations.rows, data.real.shape[1]
    # The search stops soon after a relation appears, and may leave digits unused.
    unused = scales.bits() - found.bits / rows if found.dependencies else 0
    tried = [] if unused > count else [_free_columns(found.dependencies, count)]
    while True:
        free = _free_columns(found.dependencies, count)
        group = next((group for group in scales.levels(free) if group not in tried), None)
        if group is None or found.timed_out:
            return
        tried.append(group)
        drop = scales.bits(group) - found.bits - _FURTHER_BITS if found.dependencies else 0
        if more := [*filter(found.fits, _look(found, data, group, drop, effort))]:
            found.dependencies, found.height = [*found.dependencies, *more], None


def _look_through_noise(found: Findings, data: Data, scales: _Scales, effort: Effort) -> None:
    """Believe fewer and fewer of the digits: the last ones of a computed value are often wrong."""
    group = next(scales.levels(list(range(data.real.shape[1]))), [])
    for drop in coarser(scales.bits(group)) if len(group) > 1 else ():
        if found.timed_out:
            return
        near = _look(found, data, group, drop, effort)
        near = [v for v in near if min(evidence(found, v)["row_digits"]) >= _LEAST_DIGITS]
        if near:
            found.dependencies, found.height = near, None
            return
