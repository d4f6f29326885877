"""The main job: `solve` and its forms."""

from collections.abc import Sequence, Sized
from typing import Any, Literal

from exactfit.dialect import Option
from exactfit.errors import InputError
from exactfit.evidence.findings import TIMEOUT, Findings
from exactfit.evidence.rewrite import Rewrite
from exactfit.evidence.verdict import is_open
from exactfit.model.posing import pose
from exactfit.numbers.containers import is_container
from exactfit.numbers.convert import Flat, as_design, as_vector
from exactfit.numbers.matrix import Data
from exactfit.numbers.sparse import in_full
from exactfit.problems.dependent import in_earliest_columns
from exactfit.problems.ending import conclude
from exactfit.results.fit import Fit
from exactfit.results.notes import Note
from exactfit.rewrites.alphabet import in_alphabet
from exactfit.rewrites.generators import read_alphabet
from exactfit.rewrites.readings import Searched, over_readings
from exactfit.rewrites.real_columns import WithReal, without_real
from exactfit.routes.distributed import investigate_widely
from exactfit.routes.table import attempt, investigate
from exactfit.runtime.effort import Effort, OutOfTime
from exactfit.runtime.progress import Report
from exactfit.runtime.running import running


def solve(
    X: Any,
    y: Any,
    *,
    denominator: int | None = None,
    max_denominator: int | None = None,
    bounds: Any = None,
    alphabet: Any = None,
    max_terms: int | None = None,
    dependent: Literal["report", "drop"] = "report",
    noise: Any = None,
    sigma: Any = None,
    exact: bool = False,
    real: Sequence[int | str] = (),
    intercept: bool = False,
    max_candidates: int = 2,
    any_solution: bool = False,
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
        max_terms: The most coefficients that are not zero. Sparse answers are found without it too.
        dependent: "drop" keeps the earliest of dependent columns, and gives the others 0.
        noise: A bound on the size of w, for all rows or for each. It adds to the digits' error.
        sigma: The standard deviation of w instead.
        exact: Take every number as exact as written.
        real: Columns, by name or position, whose coefficients are any real numbers.
        intercept: Add a constant term, as the last coefficient.
        max_candidates: How many of the vectors that fit to list.
        any_solution: Stop at the first allowed vector that fits, with the status `feasible`.
        time_limit: Search deeper and deeper for up to this many seconds, not to a fixed depth.
            Under `joblib.parallel_config`, the backend's workers share that search.
        seed: Seeds the deep search where that is randomised.
        n_jobs: The number of threads; all cores by default. The result does not depend on it.
        progress: True for a bar on standard error, or a function of a stage and a fraction.

    Raises:
        InputError: The input cannot be used; the message names the place and the cause.
    """
    with running(time_limit, n_jobs, progress) as effort:
        data = as_design(X, exact=exact, flat=_flat_meaning(y))
        return solve_data(
            data,
            as_vector(y, exact=exact, like=data),
            effort,
            denominator=denominator,
            max_denominator=max_denominator,
            bounds=bounds,
            alphabet=alphabet,
            max_terms=max_terms,
            dependent=dependent,
            noise=noise,
            sigma=sigma,
            exact=exact,
            real=real,
            intercept=intercept,
            max_candidates=max_candidates,
            any_solution=any_solution,
            seed=seed,
        )


def _flat_meaning(y: Any) -> Flat:
    """A flat X is one sample, unless y has several."""
    is_sized = is_container(y) and isinstance(y, Sized) and getattr(y, "shape", None) != ()
    return "column" if is_sized and len(y) > 1 else "row"


def solve_data(
    X: Data, y: Data, effort: Effort, *, dependent: Any = "report", **options: Any
) -> Fit:
    """`solve` on numbers that have been read, within a call that is running."""
    if not isinstance(dependent, str) or dependent not in ("report", "drop"):
        raise InputError(Option("dependent"), f' must be "report" or "drop", not {dependent!r}')

    def solver(X: Data, options: dict[str, Any], may_be_endless: bool) -> Fit:
        return _solve(X, y, effort, may_be_endless, **options)

    if dependent == "drop":
        return in_earliest_columns(X, options, solver, effort.deadline is not None)
    return solver(X, options, True)


def _solve(
    X: Data,
    y: Data,
    effort: Effort,
    may_be_endless: bool,
    *,
    alphabet: Any = None,
    real: Any = (),
    **options: Any,
) -> Fit:
    if len(real) and alphabet is not None and read_alphabet(alphabet, y, False)[1].imaginary:
        raise InputError("an alphabet with complex items cannot be combined with real columns")

    def search(X: Data, y: Data, is_endless: bool) -> Searched:
        is_endless &= may_be_endless
        if not len(real):
            return _search(X, y, effort, alphabet, options, is_endless)
        asked = pose(in_full(X), y, **options)
        try:
            rest = without_real(asked, real, effort, options)
        except OutOfTime:
            rest = TIMEOUT
        if isinstance(rest, Note):
            return Rewrite(asked), Findings(obstacle=rest)
        inner, found = _search(rest.X, rest.y, effort, alphabet, rest.options, is_endless)
        return WithReal(inner, asked, rest, effort), found

    has_noise = options.get("noise") is not None or options.get("sigma") is not None
    return conclude(*over_readings(X, y, search, effort, has_noise), effort)


def _search(
    X: Data, y: Data, effort: Effort, alphabet: Any, options: dict[str, Any], is_endless: bool
) -> Searched:
    if alphabet is None:
        problem = pose(X, y, **options)
        return Rewrite(problem), (investigate_widely if is_endless else attempt)(problem, effort)
    try:
        rewrites, tries = in_alphabet(X, y, effort, alphabet, **options), []
    except OutOfTime:
        return Rewrite(pose(X, y, **options)), Findings(obstacle=TIMEOUT)
    for rewrite in rewrites:
        search = investigate if is_endless and rewrite is rewrites[-1] else attempt
        tries.append((rewrite, search(rewrite.problem, effort)))
        if not is_open(*tries[-1]):
            return tries[-1]
    return tries[0]
