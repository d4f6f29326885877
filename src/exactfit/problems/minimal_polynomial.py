"""The polynomial that an algebraic number satisfies: lattices propose, and its root decides."""

from fractions import Fraction
from typing import Any

from exactfit.errors import InputError
from exactfit.evidence.roots import Disc
from exactfit.model.posing import with_noise
from exactfit.numbers import arithmetic
from exactfit.numbers.convert import as_vector
from exactfit.numbers.options import whole_number
from exactfit.problems.ending import conclude
from exactfit.results.fit import Fit
from exactfit.rewrites.relations import Polynomial
from exactfit.routes.polynomials import find_polynomial
from exactfit.runtime.progress import Report
from exactfit.runtime.running import running


def minimal_polynomial(
    x: Any,
    max_degree: int,
    *,
    noise: Any = None,
    exact: bool = False,
    time_limit: float | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: bool | Report = False,
) -> Fit:
    """Find the irreducible integer polynomial that has the real or complex root x.

    `coef` runs from the constant to the leading term, which is positive.

    >>> minimal_polynomial("3.14626436994197234232913506571557", 20).formula()
    '1 - 10*x^2 + x^4 = 0'
    >>> minimal_polynomial(3.141592653589793, 20).status.value
    'insufficient'

    Args:
        x: One number.
        max_degree: The largest degree to try. A generous one costs only time.
        noise: A bound on the error of x, which adds to that of its digits.

    The other options are those of `solve`.
    """
    with running(time_limit, n_jobs, progress) as effort:
        max_degree, seed = whole_number(max_degree, "max_degree", 1), whole_number(seed, "seed", 0)
        disc = _read(x, noise, exact)
        problem, degree, found, root = find_polynomial(
            disc, max_degree, noise is None, seed, effort
        )
        return conclude(Polynomial(problem, disc, degree, root), found, effort)


def _read(x: Any, noise: Any, exact: bool) -> Disc:
    data = with_noise(as_vector(x, "x", exact=exact), noise)
    if data.real.shape[0] != 1:
        raise InputError(f"x must be a single number, but it has {data.real.shape[0]}")
    real, imaginary, *_ = [
        *(part.midpoints()[0, 0] for part in arithmetic.parts(data)),
        Fraction(0),
    ]
    radius = arithmetic.radii(data)[0, 0]
    return Disc(real, imaginary if abs(imaginary) > radius else Fraction(0), radius)
