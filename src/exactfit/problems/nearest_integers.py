"""`nearest_integers`: integer ambiguity resolution, as in GNSS."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from exactfit.dialect import Option
from exactfit.errors import InputError
from exactfit.lattice.closest.float_ranking import DOUBTFUL, PROVED, UNFINISHED
from exactfit.lattice.closest.form import Form
from exactfit.lattice.closest.stacks import Stack, fill_by_rounding, least_work, rank_in_floats
from exactfit.lattice.closest.strategies import least_values, ranking_effort
from exactfit.lattice.integers import whole_matrix
from exactfit.model.covariance import Covariance
from exactfit.numbers.containers import is_container, unpack
from exactfit.numbers.convert import as_matrix, as_vector
from exactfit.numbers.face_value import is_written, machine_array
from exactfit.numbers.limits import MAX_ENTRIES
from exactfit.numbers.matrix import Data, Floats, Integers, Matrix
from exactfit.results import ranking
from exactfit.results.notes import Note
from exactfit.results.ranking import Ranking, quotient
from exactfit.runtime.effort import Effort, OutOfTime
from exactfit.runtime.running import running

# What a ranking says if it is proved, and if not; made once, since a call takes microseconds.
_SAID: dict[bool, dict[str, Any]] = {
    proved: {"message": note.text(), "notes": (note,)}
    for proved, note in ((True, Note("optimal")), (False, Note("unfinished")))
}
_READ_WORK = 5e-4  # nominal seconds to read a small problem exactly


class _Exact(NamedTuple):
    """An estimate as one column, and its covariance."""

    estimate: Matrix
    cov: Covariance


def nearest_integers(
    estimate: Any,
    cov: Any,
    k: int = 2,
    *,
    time_limit: float | None = None,
    n_jobs: int | None = None,
) -> Ranking:
    """The `k` integer vectors z with the least ``(estimate - z)' cov^-1 (estimate - z)``.

    >>> cov = [[6.290, 5.978, 0.544], [5.978, 6.292, 2.340], [0.544, 2.340, 6.288]]
    >>> found = nearest_integers([5.45, 3.10, 2.97], cov)
    >>> found.candidates, round(found.ratio, 2), found.accepted()
    (((5, 3, 4), (6, 4, 4)), 1.41, False)

    A stack of estimates gives arrays:

    >>> nearest_integers([[5.45, 3.10, 2.97], [1.01, 2.01, 3.0]], cov).accepted()
    array([False,  True])

    Args:
        estimate: The real-valued estimate, or one in each row.
        cov: Its covariance; for a stack, one for all the rows or one for each.
        k: How many vectors to rank.
        time_limit: Search for up to this many seconds in all, not for a fixed amount of work on
            each problem. A problem that the time does not reach gets its estimate rounded.
        n_jobs: The number of threads for a stack; all cores by default.

    Raises:
        InputError: The shapes disagree, or a covariance is not symmetric and positive definite.
    """
    # `running` costs more than a small problem does.
    is_plain = time_limit is None and n_jobs is None
    with Effort() if is_plain else running(time_limit, n_jobs) as effort:
        given = Estimates(estimate, cov, k, effort)
        points, costs, outcomes, rates = rank(given)
    asked = given.bases, given.floats, given.covs
    if not given.is_stack:
        row, optimal = costs[0].tolist(), bool(outcomes[0] == PROVED)
        candidates = tuple(map(tuple, points[0].tolist()))
        return Ranking(
            candidates,
            tuple(row),
            ranking.cost_ratio(row),
            optimal,
            float(rates[0]),
            _asked=asked,
            **_SAID[optimal],
        )
    ratios, proved = None, outcomes == PROVED
    if costs.shape[1] > 1:
        with np.errstate(all="ignore"):
            ratios = np.where(costs[:, 0] == costs[:, 1], 1.0, costs[:, 1] / costs[:, 0])
    return Ranking(points, costs, ratios, proved, rates, _asked=asked, **_SAID[bool(proved.all())])


def _check_shapes(estimate: tuple[int, ...], cov: tuple[int, ...]) -> None:
    if len(estimate) not in (1, 2) or not estimate[-1]:
        raise InputError("estimate must be a list of numbers, or a table with one in each row")
    square = (estimate[-1],) * 2
    if cov not in (square, estimate[:-1] + square):
        raise InputError(
            f"cov has the shape {cov}, but an estimate of shape {estimate} needs {square}"
            + f" or {estimate[:-1] + square}" * (len(estimate) == 2)
        )


def _check_stack(total: int, size: int, count: int, effort: Effort) -> None:
    if total * size * count > MAX_ENTRIES:
        raise InputError(
            f"the candidates would have more than the limit of {MAX_ENTRIES:,} entries"
        )
    most = max(1, int(effort.MOST_WORK / least_work(size, count)))
    if total > most and effort.deadline is None:
        raise InputError(
            f"{total:,} problems of this size are more than the limit of {most:,}:"
            " split the stack, or give ",
            Option("time_limit"),
        )


class Estimates:
    """Problems whose shapes have been checked, in doubles, and read exactly when that is needed.

    Attributes:
        floats: A row for each estimate, less its row of `bases` if those are not None.
        covs: One covariance for all the rows, or one for each.
        count: How many vectors to rank.
    """

    def __init__(self, estimate: Any, cov: Any, k: Any, effort: Effort) -> None:
        floats, covs = machine_array(estimate), machine_array(cov)
        if floats is None or covs is None or "c" in (floats.dtype.kind, covs.dtype.kind):
            (rows, shape), (matrices, cov_shape) = _items(estimate, "estimate"), _items(cov, "cov")
            floats = covs = None
        else:
            rows, shape, matrices, cov_shape = floats, floats.shape, covs, covs.shape
        _check_shapes(shape, cov_shape)
        self.size = size = shape[-1]
        self.is_stack, self._has_many_covs = len(shape) == 2, len(cov_shape) == 3
        self.count, self.effort = ranking.check_size(k, size), effort
        if self.is_stack:
            _check_stack(shape[0], size, self.count, effort)
        self._rows = rows if self.is_stack else [estimate]
        self._matrices = matrices if self._has_many_covs else [cov]
        self._covariances: dict[int, Covariance] = {}
        self.bases: Any = None
        if floats is None or covs is None:
            with np.errstate(all="ignore"):
                self.bases, floats = _split(
                    [self.exact(i).estimate for i in range(len(self._rows))]
                )
                covs = np.array([each.floats() for each in self._covariances.values()])
        # Copies, since a ranking keeps them.
        self.floats = np.array(floats, float, order="C").reshape(-1, size)
        self.covs = np.array(covs, float, order="C").reshape(-1, size, size)

    def exact(self, index: int) -> _Exact:
        place, own = f" of problem {index}", index * self._has_many_covs
        vector = _read(self._rows[index], "estimate" + place * self.is_stack)
        if own not in self._covariances:
            name = "cov" + place * self._has_many_covs
            matrix = _read(self._matrices[own], name, as_matrix)
            _check_shapes((self.size,), matrix.shape)
            self._covariances[own] = Covariance.of(matrix, name, self.effort.part())
        _check_shapes(vector.shape[:1], (self.size, self.size))
        return _Exact(vector, self._covariances[own])

    def check_finite(self) -> None:
        is_finite = np.isfinite(self.floats).all(axis=1) & np.isfinite(self.covs).all(axis=(1, 2))
        if self.bases is None and not is_finite.all():
            self.exact(int(is_finite.argmin()))  # the reader names the place


def rank(given: Estimates) -> Stack:
    """Floats first, and exact arithmetic for the problems that they leave in doubt."""
    bases, effort = given.bases, given.effort
    results = rank_in_floats(given.floats, given.covs, given.count, effort)
    doubtful = (results.outcomes == DOUBTFUL).nonzero()[0]
    if bases is None and not len(doubtful):
        return results

    with running():
        given.check_finite()
        results = fill_by_rounding(given.floats, given.covs, results)
        if bases is not None:
            results = results._replace(points=results.points.astype(object) + bases[:, None, :])
        with suppress(OutOfTime):
            for index in doubtful.tolist():
                part = ranking_effort(effort)
                part.afford(_READ_WORK + given.size**3 * 1e-10)
                results = _exactly(given.exact(index), results, index, part)
                part.afford(part.work, divisible=True)
    if results.points.dtype == object and np.abs(results.points).max() < 2**63:
        results = results._replace(points=results.points.astype(np.int64))
    return results


def _split(estimates: list[Matrix]) -> tuple[Integers, Floats]:
    """The nearest integers and what is left, which is all that floats need see."""
    exact = [each.rational() for each in estimates]
    tops = np.array([each.numerators[:, 0] for each in exact])
    bottoms = np.array([np.broadcast_to(each.denominators, each.shape)[:, 0] for each in exact])
    bases = (2 * tops + bottoms) // (2 * bottoms)
    return bases, ((tops - bases * bottoms) / bottoms).astype(float)


def _items(obj: Any, name: str) -> tuple[Any, tuple[int, ...]]:
    """The items of nested containers, and their shape as the first ones have it."""
    items = unpack(obj, name)
    if items is None:
        return None, ()
    inner = _items(items[0], name)[1] if len(items) and is_container(items[0]) else ()
    return items, (len(items), *inner)


def _read(obj: Any, name: str, reader: Callable[..., Data] = as_vector) -> Matrix:
    data = reader(obj, name, exact=is_written(obj))
    if data.imaginary is not None:
        raise InputError("estimate and cov must be real; least_squares takes complex data")
    return data.real


def _exactly(problem: _Exact, results: Stack, index: int, effort: Effort) -> Stack:
    """Rank one problem in exact arithmetic, in place of what floats found."""
    numerators, denominator = whole_matrix(problem.estimate, effort)
    size, count = len(numerators), results.costs.shape[1]
    columns = np.hstack([np.eye(size, dtype=object) * denominator, -numerators])
    gram, unit, error = problem.cov.weigh(columns, effort, exactly=True)
    entries, proved = least_values(gram, [(None, None)] * size, count, effort)
    points = np.array([entry.point for entry in entries], object)
    if np.abs(points).max() >= 2**63:
        results = results._replace(points=results.points.astype(object))
    top, bottom = unit.numerator, unit.denominator * denominator**2
    results.points[index] = points
    results.costs[index] = [quotient(entry.cost * top, bottom) for entry in entries]
    results.outcomes[index] = PROVED if proved and not error else UNFINISHED
    with suppress(OutOfTime):
        form = Form.of(gram, effort).reduced(size, ranking_effort(effort))
        results.rates[index] = _success_rate(form, top, bottom)
    return results


def _success_rate(form: Form, top: int, bottom: int) -> float:
    """The chance that rounding the reduced unknowns one after another gives the true vector."""
    lengths = [
        value**2 * quotient(top << 2 * exponent, bottom)
        for value, exponent in zip(
            form.lower().diagonal().tolist(), form.scaled[1].tolist(), strict=False
        )
    ]
    return math.prod(math.erf(math.sqrt(length / 8)) for length in lengths)
