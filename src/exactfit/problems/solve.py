"""The main job: `solve` and its forms."""

from collections.abc import Sequence, Sized
from dataclasses import replace
from fractions import Fraction
from typing import Any

from exactfit.evidence.verdict import to_fit
from exactfit.model.problem import pose
from exactfit.numbers.containers import is_container
from exactfit.numbers.convert import Flat, as_matrix, as_vector
from exactfit.numbers.matrix import Data, FloatMatrix
from exactfit.results.fit import Fit, Status
from exactfit.routes.distributed import investigate_widely
from exactfit.routes.table import investigate
from exactfit.runtime.effort import Effort
from exactfit.runtime.progress import Report
from exactfit.runtime.running import running

_FEW_DIGITS, _FEW_ENTRIES = 9, 2000


def solve(
    X: Any,
    y: Any,
    *,
    denominator: int | None = None,
    max_denominator: int | None = None,
    bounds: Any = None,
    alphabet: Any = None,
    noise: Any = None,
    sigma: Any = None,
    exact: bool = False,
    real: Sequence[int | str] = (),
    intercept: bool = False,
    max_candidates: int = 2,
    time_limit: float | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: bool | Report = False,
) -> Fit:
    """Find the exact rational coefficients b of ``y = X b + w``, and say how far to trust them.

    >>> X = [["3.14159265358979323846", "2.71828182845904523536"]]
    >>> fit = solve(X, ["-0.36208733826670030651"])
    >>> fit.status.value, fit.formula()
    ('likely', 'y = 3/4*x0 - x1')

    With too few digits, many vectors fit, and none is returned:

    >>> print(solve([["3.14", "2.72"]], ["-0.36"]).coef)
    None

    Args:
        X: One row per sample. A flat list is one sample, or one column if y has several values.
        y: One value per sample.
        denominator: A multiple of the common denominator of b; 1 for integers. None finds it.
        max_denominator: The largest common denominator allowed.
        bounds: (low, high), each a number, None for an open side, or one of these per column.
        alphabet: The finite set of values that a coefficient may take, irrational ones too.
        noise: A bound on the size of w, for all rows or for each. It adds to the digits' error.
        sigma: The standard deviation of w instead.
        exact: Take every number as exact as written.
        real: Columns, by name or position, whose coefficients are any real numbers.
        intercept: Add a constant term, as the last coefficient.
        max_candidates: How many of the vectors that fit to list.
        time_limit: Search deeper and deeper for up to this many seconds, not to a fixed depth.
            Under `joblib.parallel_config`, the backend's workers share that search.
        seed: Seeds the deep search where that is randomised.
        n_jobs: The number of threads; all cores by default. The result does not depend on it.
        progress: True for a bar on standard error, or a function of a stage and a fraction.

    Raises:
        InputError: The input cannot be used; the message names the place and the cause.
    """
    with running(time_limit, n_jobs, progress) as effort:
        data = as_matrix(X, exact=exact, flat=_flat_meaning(y))
        return solve_data(
            data,
            as_vector(y, exact=exact, like=data),
            effort,
            denominator=denominator,
            max_denominator=max_denominator,
            bounds=bounds,
            alphabet=alphabet,
            noise=noise,
            sigma=sigma,
            exact=exact,
            real=real,
            intercept=intercept,
            max_candidates=max_candidates,
            seed=seed,
        )


def _flat_meaning(y: Any) -> Flat:
    """A flat X is one sample, unless y has several."""
    is_sized = is_container(y) and isinstance(y, Sized) and getattr(y, "shape", None) != ()
    return "column" if is_sized and len(y) > 1 else "row"


def solve_data(
    X: Data, y: Data, effort: Effort, *, alphabet: Any = None, real: Any = (), **options: Any
) -> Fit:
    """`solve` on numbers that have been read, within a call that is running."""
    if len(real):
        from exactfit.rewrites.real_columns import solve_with_real_columns

        return solve_with_real_columns(X, y, effort, real, alphabet=alphabet, **options)
    if alphabet is not None:
        from exactfit.rewrites.alphabet import solve_in_alphabet

        return solve_in_alphabet(X, y, effort, alphabet, **options)
    fit = to_fit(investigate_widely(pose(X, y, **options), effort))
    if fit.coef is None and _would_settle_if_exact(X, y, options):
        hint = " If the numbers are exact as written, such as prices or counts, pass exact=True."
        return replace(fit, message=fit.message + hint)
    return fit


def _would_settle_if_exact(X: Data, y: Data, options: dict[str, Any]) -> bool:
    """Whether short decimals, which may well be exact, have an answer when taken so."""
    rows, columns = X.real.shape
    if rows * columns > _FEW_ENTRIES or (X.real.is_exact and y.real.is_exact):
        return False
    if options.get("noise") is not None or options.get("sigma") is not None:
        return False
    for part in (X.real, y.real):
        if not isinstance(part, FloatMatrix):
            return False
        if any(float(f"{value:.{_FEW_DIGITS}g}") != value for value in part.values.flat):
            return False
    problem = pose(
        as_matrix(X, exact=True), as_matrix(y, exact=True), **(options | {"exact": True})
    )
    with Effort() as effort:
        return to_fit(investigate(problem, effort, work=0.01)).coef is not None


def judge(X: Any, y: Any, proposal: Sequence[Fraction] | None, **options: Any) -> Fit:
    """The verdict on a vector that another method proposes, or on its failure to propose one.

    It has `coef` only if the proposal is the vector that `solve` accepts.
    """
    if proposal is None:
        return Fit(Status.INSUFFICIENT, "The method proposed no vector.")
    fit = solve(X, y, **options)
    if fit.coef is None or fit.coef == tuple(proposal):
        return fit
    message = "The proposed vector does not pass the exact check. `solve` finds one that does."
    return Fit(Status.INSUFFICIENT, message, columns=fit.columns, target=fit.target)
