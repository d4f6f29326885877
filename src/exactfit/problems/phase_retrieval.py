"""Real coefficients from the magnitudes of ``X b`` alone."""

from dataclasses import replace
from typing import Any

from exactfit.dialect import Rows
from exactfit.errors import InputError
from exactfit.model.posing import pose
from exactfit.numbers import arithmetic
from exactfit.numbers.convert import as_matrix, as_vector
from exactfit.numbers.matrix import Data
from exactfit.numbers.written import as_rounded
from exactfit.problems.ending import conclude
from exactfit.results.fit import Fit
from exactfit.rewrites.alphabet import Alphabet
from exactfit.rewrites.phases import by_products, by_signs
from exactfit.runtime.progress import Report
from exactfit.runtime.running import running


def phase_retrieval(
    X: Any,
    magnitudes: Any,
    *,
    denominator: int | None = None,
    max_denominator: int | None = None,
    bounds: Any = None,
    alphabet: Any = None,
    noise: Any = None,
    sigma: Any = None,
    exact: bool = False,
    max_candidates: int = 2,
    time_limit: float | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: bool | Report = False,
) -> Fit:
    """Find real coefficients b from ``|X b|``, for real or complex X.

    The data cannot tell b from -b. If both are allowed, the first non-zero entry is positive.

    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(2, 6))
    >>> [*map(int, phase_retrieval(X, abs(X @ [-3, 1, 4, -1, 5, 9])).coef)]
    [3, -1, -4, 1, -5, -9]

    The options are those of `solve`. For complex X, the unknowns are the p (p + 1) / 2 products
    of coefficients, which take many more digits.
    """
    with running(time_limit, n_jobs, progress) as effort:
        data = as_matrix(X, exact=exact, flat="row")
        m = as_vector(magnitudes, "magnitudes", exact=exact, like=data)
        if m.imaginary is not None:
            raise InputError("magnitudes must be real")
        data, m = as_rounded(data), as_rounded(m)  # a proof must hold under the widest reading
        asked = pose(
            replace(data, imaginary=None),
            m,
            denominator=denominator,
            max_denominator=max_denominator,
            bounds=bounds,
            noise=noise,
            sigma=sigma,
            exact=exact,
            max_candidates=max_candidates,
            seed=seed,
        )
        if (noise := asked.equations.noise) is not None:
            m = arithmetic.widened(m, extra=noise.bound[:, None])
        ball = m.real.rational()
        if (negative := ball.numerators < -ball.radii).any():
            raise InputError(
                "magnitudes, ", Rows([int(negative.argmax())]), ": must not be negative"
            )
        letters = None if alphabet is None else Alphabet(alphabet, m, asked.prior, exact)
        if letters is not None and letters.values.imaginary is not None:
            raise InputError("alphabet must be real")
        is_complex = data.imaginary is not None and data.imaginary.rational().numerators.any()
        if is_complex:
            return conclude(*by_products(data, m, asked, letters, effort), effort)
        return conclude(*by_signs(Data(data.real), m, asked, letters, effort), effort)
