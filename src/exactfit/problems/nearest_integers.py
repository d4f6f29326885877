"""`nearest_integers`: integer ambiguity resolution, as in GNSS."""

import math
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactfit.errors import InputError
from exactfit.lattice import bkz, lll
from exactfit.lattice.closest import float_ranking
from exactfit.lattice.closest.float_ranking import DOUBTFUL, PROVED, UNFINISHED
from exactfit.lattice.closest.form import Form
from exactfit.lattice.closest.strategies import BLOCK_SIZE, least_values, ranking_effort
from exactfit.lattice.enumeration import NODE_WORK, NODES, SLICE
from exactfit.model.covariance import Covariance
from exactfit.numbers.containers import is_container, unpack
from exactfit.numbers.convert import as_matrix, as_vector
from exactfit.numbers.face_value import is_written, machine_array, whole_matrix
from exactfit.numbers.matrix import Floats, Integers
from exactfit.results import ranking
from exactfit.results.notes import Note
from exactfit.results.ranking import Ranking, quotient
from exactfit.runtime.effort import Effort
from exactfit.runtime.running import running

_QUICK_NODES = 100_000  # after which a problem is worth a stronger reduction
_BATCH, _BATCH_OPERATIONS = 256, 50_000_000  # the most in one call of the kernel

# What a ranking says if it is proved, and if not; made once, since a call takes microseconds.
_SAID: dict[bool, dict[str, Any]] = {
    proved: {"message": note.text(), "notes": (note,)}
    for proved, note in ((True, Note("optimal")), (False, Note("unfinished")))
}
_quotients = np.frompyfunc(quotient, 2, 1)


class _Results(NamedTuple):
    points: NDArray[Any]
    costs: Floats
    outcomes: NDArray[np.int64]
    rates: Floats


class _Exact(NamedTuple):
    """An estimate ``numerators / denominator``, and its covariance."""

    numerators: Integers
    denominator: int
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
            each problem. Every problem gets candidates, however short the time.
        n_jobs: The number of threads for a stack; all cores by default.

    Raises:
        InputError: The shapes disagree, or a covariance is not symmetric and positive definite.
    """
    # `running` costs more than a small problem does.
    is_plain = time_limit is None and n_jobs is None
    with Effort() if is_plain else running(time_limit, n_jobs) as effort:
        results, is_stack = _rank(estimate, cov, k, effort)
    points, costs, outcomes, rates = results
    if not is_stack:
        row, optimal = costs[0].tolist(), bool(outcomes[0] == PROVED)
        candidates = tuple(map(tuple, points[0].tolist()))
        return Ranking(
            candidates,
            tuple(row),
            ranking.cost_ratio(row),
            optimal,
            float(rates[0]),
            **_SAID[optimal],
        )
    ratios, proved = None, outcomes == PROVED
    if costs.shape[1] > 1:
        with np.errstate(all="ignore"):
            ratios = np.where(costs[:, 0] == costs[:, 1], 1.0, costs[:, 1] / costs[:, 0])
    return Ranking(points, costs, ratios, proved, rates, **_SAID[bool(proved.all())])


def _check_shapes(estimate: tuple[int, ...], cov: tuple[int, ...]) -> None:
    if len(estimate) not in (1, 2) or not estimate[-1]:
        raise InputError("estimate must be a list of numbers, or a table with one in each row")
    square = (estimate[-1],) * 2
    if cov not in (square, estimate[:-1] + square):
        raise InputError(
            f"cov has the shape {cov}, but an estimate of shape {estimate} needs {square}"
            + f" or {estimate[:-1] + square}" * (len(estimate) == 2)
        )


def _rank(estimate: Any, cov: Any, k: Any, effort: Effort) -> tuple[_Results, bool]:
    """Floats first, and exact arithmetic for the problems that they leave in doubt."""
    floats, covs = machine_array(estimate), machine_array(cov)
    if floats is None or covs is None or "c" in (floats.dtype.kind, covs.dtype.kind):
        (estimates, shape), (matrices, cov_shape) = _items(estimate, "estimate"), _items(cov, "cov")
        floats = covs = None
    else:
        estimates, shape, matrices, cov_shape = floats, floats.shape, covs, covs.shape
    _check_shapes(shape, cov_shape)
    size, is_stack, has_many_covs = shape[-1], len(shape) == 2, len(cov_shape) == 3
    count = ranking.check_size(k, size)

    def problem(index: int) -> _Exact:
        place = f" of problem {index}"
        return _read(
            (estimates[index], "estimate" + place) if is_stack else (estimate, "estimate"),
            (matrices[index], "cov" + place) if has_many_covs else (cov, "cov"),
        )

    if floats is None or covs is None:
        results = _in_fractional_parts(
            [*map(problem, range(shape[0] if is_stack else 1))], count, effort
        )
    else:
        floats, covs = _doubles(floats).reshape(-1, size), _doubles(covs).reshape(-1, size, size)
        results = _in_floats(floats, covs, count, effort)
    for index in (results.outcomes == DOUBTFUL).nonzero()[0].tolist():
        results = _exactly(problem(index), results, index, effort)
    if results.points.dtype == object and np.abs(results.points).max() < 2**63:
        results = results._replace(points=results.points.astype(np.int64))
    return results, is_stack


def _in_fractional_parts(problems: list[_Exact], count: int, effort: Effort) -> _Results:
    """For numbers that doubles may not hold: floats see only the fractional parts."""
    tops = np.array([each.numerators for each in problems], object)
    bottoms = np.array([[each.denominator] for each in problems], object)
    bases = (2 * tops + bottoms) // (2 * bottoms)
    parts = _quotients(tops - bases * bottoms, bottoms).astype(float)
    matrices = [_quotients(each.cov.integers, each.cov.denominator) for each in problems]
    results = _in_floats(parts, np.array(matrices, float), count, effort)
    return results._replace(points=results.points.astype(object) + bases[:, None, :])


def _doubles(array: NDArray[Any]) -> Floats:
    """An array that kernels accept; none of them writes to it."""
    array = np.ascontiguousarray(array, float)
    return array if array.flags.writeable else array.copy()


def _items(obj: Any, name: str) -> tuple[Any, tuple[int, ...]]:
    """The items of nested containers, and their shape as the first ones have it."""
    items = unpack(obj, name)
    if items is None:
        return None, ()
    inner = _items(items[0], name)[1] if len(items) and is_container(items[0]) else ()
    return items, (len(items), *inner)


def _read(estimate: tuple[Any, str], cov: tuple[Any, str]) -> _Exact:
    """Each comes with its name for messages."""
    vector = as_vector(*estimate, exact=is_written(estimate[0]))
    matrix = as_matrix(*cov, exact=is_written(cov[0]))
    if vector.imaginary is not None or matrix.imaginary is not None:
        raise InputError("estimate and cov must be real; least_squares takes complex data")
    _check_shapes(vector.real.shape[:1], matrix.real.shape)
    numerators, denominator = whole_matrix(vector.real)
    return _Exact(numerators[:, 0], denominator, Covariance.of(matrix.real, cov[1]))


def _in_floats(estimates: Floats, covs: Floats, count: int, effort: Effort) -> _Results:
    """A quick search of every problem, then a long one of those that need it."""
    total, size = estimates.shape
    arrays = (
        np.zeros((total, count, size), np.int64),
        np.empty((total, count)),
        np.empty(total, np.int64),
        np.empty(total),
    )
    outcomes = arrays[2]
    fewest = 2 * (size + (count + 2) ** 2)  # nodes that are sure to yield `count` points
    step = max(1, min(_BATCH, _BATCH_OPERATIONS // (size**3 + fewest)))
    if fewest > SLICE * 10:
        outcomes[:] = DOUBTFUL  # so long a list is better kept by the exact search
        return _Results(*arrays)

    def search_quickly(start: int) -> None:
        nodes = fewest if effort.is_spent else fewest + _QUICK_NODES
        float_ranking.rank_stack(estimates, covs, start, min(start + step, total), nodes, arrays)

    def search_at_length(index: int) -> None:
        part = ranking_effort(effort)
        if part.is_spent:
            return
        white, error = float_ranking.whiten(covs[index % len(covs)])
        strength = bkz.Strength(lll.STRONG, 2, min(BLOCK_SIZE, size // 3), tours=2)
        done = bkz.reduce(white, np.zeros(size, np.int64), 0, size, strength, part)
        state, usable = float_ranking.prepare(estimates[index], white, error, done.transform, count)
        if usable and done.health == lll.SOUND:
            outcome = UNFINISHED
            while outcome == UNFINISHED and not (part.work and part.is_spent):
                outcome = float_ranking.pursue(state, int(state[0][3][NODES]) + max(SLICE, fewest))
                part.spend(SLICE * NODE_WORK)
            float_ranking.conclude(state, outcome, estimates[index], index, arrays)

    effort.map(search_quickly, range(0, total, step))
    effort.map(search_at_length, (outcomes == UNFINISHED).nonzero()[0].tolist())
    return _Results(*arrays)


def _exactly(problem: _Exact, results: _Results, index: int, effort: Effort) -> _Results:
    """Rank one problem in exact arithmetic, in place of what floats found."""
    numerators, denominator, cov = problem
    size, part = len(numerators), ranking_effort(effort)
    with running():
        gram, unit = cov.weigh(
            np.column_stack([np.eye(size, dtype=object) * denominator, -numerators])
        )
        unit /= denominator**2
        entries, proved = least_values(gram, [(None, None)] * size, results.costs.shape[1], part)
        results.rates[index] = _success_rate(
            Form.of(gram).reduced(size, ranking_effort(effort)), unit
        )
    points = np.array([entry.point for entry in entries], object)
    if np.abs(points).max() >= 2**63:
        results = results._replace(points=results.points.astype(object))
    results.points[index] = points
    results.costs[index] = [quotient(entry.cost * unit) for entry in entries]
    results.outcomes[index] = PROVED if proved else UNFINISHED
    return results


def _success_rate(form: Form, unit: Fraction) -> float:
    """The chance that rounding the reduced unknowns one after another gives the true vector."""
    lengths = [
        quotient(Fraction(value) ** 2 * 4**exponent * unit)
        for value, exponent in zip(form.lower().diagonal(), form.scaled[1].tolist(), strict=False)
    ]
    return math.prod(math.erf(math.sqrt(length / 8)) for length in lengths)
