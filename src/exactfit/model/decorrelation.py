"""LAMBDA's decorrelation: integer combinations of the unknowns that are nearly independent."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import erf

from exactfit.errors import InputError
from exactfit.lattice import lll
from exactfit.lattice.closest.float_ranking import whiten
from exactfit.lattice.closest.form import Form
from exactfit.lattice.closest.strategies import ranking_effort
from exactfit.lattice.lll import reduce, transform
from exactfit.model.covariance import Covariance
from exactfit.numbers.convert import as_matrix
from exactfit.numbers.matrix import Floats
from exactfit.runtime.compiling import Cube, kernel
from exactfit.runtime.effort import Effort, OutOfTime

_DELTA = 0.999999  # LAMBDA swaps whenever that lowers a conditional variance
_DEEP_PASSES = 2  # which LAMBDA lacks; in 20 dimensions they fix about a tenth more
_ROUGHEST = 1e-3  # the largest bound on the relative error of a variance that is accepted
_BATCH = 5e7  # problems times size^3 between looks at the clock: about a tenth of a second


class Decorrelated(NamedTuple):
    """For each covariance, unknowns x such that ``x @ steps`` are the given ones.

    ``x @ lower`` has the identity for its covariance, so the last x are the best known.
    """

    steps: Floats
    lower: Floats

    @property
    def lengths(self) -> Floats:
        """The inverse of each unknown's variance, given those after it."""
        return np.ascontiguousarray(self.lower.diagonal(axis1=1, axis2=2) ** 2)

    @property
    def mu(self) -> Floats:
        return np.ascontiguousarray(self.lower / self.lower.diagonal(axis1=1, axis2=2)[:, None])

    def success_rates(self) -> Floats:
        """Entry k is the chance that bootstrapping gets the last k unknowns right."""
        rates = np.cumprod(erf(np.sqrt(self.lengths[:, ::-1] / 8)), axis=1)
        return np.hstack([np.ones((len(rates), 1)), rates])

    def coordinates(self, vectors: Floats) -> Floats:
        """The x of each row."""
        if len(self.steps) == 1:
            return np.asarray(np.linalg.solve(self.steps[0].T, vectors.T).T)
        return np.asarray(np.linalg.solve(self.steps.mT, vectors[..., None])[..., 0])


def times(vectors: Floats, matrices: Floats) -> Floats:
    """Each row times its own matrix, or times the only one."""
    return vectors @ matrices[0] if len(matrices) == 1 else (vectors[:, None] @ matrices)[:, 0]


def decorrelate(covs: Floats, effort: Effort) -> Decorrelated:
    """Floats first, and exact arithmetic for the covariances that are too much for them."""
    covs = np.array(covs[:1] if (covs == covs[:1]).all() else covs, order="C")
    total, size, _ = covs.shape
    steps, bases = np.zeros_like(covs), np.zeros_like(covs)
    batch = 1 + int(_BATCH / size**3)
    parts = [slice(start, start + batch) for start in range(0, total, batch)]
    effort.map(lambda part: _reduce_each(covs[part], steps[part], bases[part]), parts)
    doubtful = np.flatnonzero(~steps[:, 0].any(axis=1))
    bases[doubtful] = np.eye(size)
    lower: Any = np.linalg.cholesky(bases @ bases.mT)
    for index in doubtful.tolist():
        name = f"cov of problem {index}" if total > 1 else "cov"
        try:
            steps[index], lower[index] = _reduce_exactly(covs[index], name, effort.part())
        except (OutOfTime, OverflowError):
            raise InputError(f"{name} is too nearly singular to decorrelate") from None
    return Decorrelated(steps, lower)


@kernel
def _reduce_each(covs: Cube, steps: Cube, bases: Cube) -> None:
    """Write the steps, and the same whitened. They stay zero where floats will not do."""
    size = covs.shape[1]
    exponents = np.zeros(size, np.int64)
    for index in range(len(covs)):
        white, error = whiten(covs[index])
        if not error < _ROUGHEST:
            continue
        table, _, _, health = reduce(white, exponents, 0, size, _DELTA, _DEEP_PASSES)
        change, health = transform(table, health)
        for i in range(size if health == lll.SOUND else 0):
            for j in range(size):
                steps[index, i, j] = change[i, j]
                for k in range(j + 1 if change[i, j] else 0):
                    bases[index, i, k] += change[i, j] * white[j, k]


def _reduce_exactly(cov: Floats, name: str, effort: Effort) -> tuple[Floats, Floats]:
    size = len(cov)
    covariance = Covariance.of(as_matrix(cov, name).real, name, effort)
    gram, unit, error = covariance.weigh(np.eye(size, size + 1, dtype=object), effort, exactly=True)
    if not error < _ROUGHEST:
        raise OutOfTime
    form = Form.of(gram, effort).reduced(size, ranking_effort(effort))
    scales = [float(unit * 4**exponent) for exponent in form.scaled[1][:size].tolist()]
    return form.steps.astype(float), form.lower()[:size] * np.sqrt(scales)[:, None]
