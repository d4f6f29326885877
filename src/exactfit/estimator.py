"""`solve` as a scikit-learn regressor, with least squares where nothing is exact."""

import math
import time
from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from scipy.linalg import lstsq
from scipy.optimize import lsq_linear
from scipy.sparse import issparse

from exactfit.errors import InputError, require
from exactfit.model.posing import column_names
from exactfit.model.real_options import grid_bounds, real_positions
from exactfit.numbers.containers import as_frame, is_container, unpack
from exactfit.numbers.convert import Flat, as_design, as_matrix, as_targets, as_vector
from exactfit.numbers.matrix import Data, FloatMatrix, Floats, Matrix
from exactfit.numbers.sparse import in_full
from exactfit.problems.batches import solve_many, take_targets
from exactfit.problems.least_squares import least_squares
from exactfit.results.fit import Fit, Status
from exactfit.results.formulas import exact_value
from exactfit.results.ranking import Ranking, quotient
from exactfit.runtime.progress import Report

if not TYPE_CHECKING:
    require("sklearn", "sklearn")

from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

_EXTRA_SECONDS = 0.3  # for each later stage, when the first has used up `time_limit`
_GRIDS = "denominator", "max_denominator", "alphabet"
_RARE = 1e-6
_FINEST = 10**6  # the grid on which an alphabet with no coarser one is approached


class LatticeRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Linear regression that finds exact rational coefficients wherever `solve` does.

    >>> X = [["3.14159265358979323846", "2.71828182845904523536"]]
    >>> model = LatticeRegressor().fit(X, ["-0.36208733826670030651"])
    >>> model.status_.value, model.exact_coef_
    ('likely', (Fraction(3, 4), Fraction(-1, 1)))

    Where nothing is exact it is least squares, on a grid only if one was declared:

    >>> model = LatticeRegressor().fit([[0.13], [1.21], [2.08], [3.35]], [0.9, 2.7, 4.9, 7.1])
    >>> model.status_.value, model.exact_coef_, model.coef_.round(2)
    ('insufficient', None, array([1.97]))

    Args:
        fit_intercept: True and False are `solve`'s `intercept`. "auto" solves without one, then
            with one if that finds nothing exact, and gives the least-squares fit a real one.
            The other arguments are those of `solve`.

    Attributes:
        coef_: The coefficients as floats, with a row for each target if y has two dimensions.
            Each of the following then has an entry for each target.
        intercept_: The constant term as a float.
        status_: The verdict of `solve`.
        exact_coef_: The recovered coefficients, or None if there was no exact recovery.
        exact_intercept_: The recovered constant term, or None likewise.
        result_: The `Fit`, with the evidence.
        ranking_: The result of `least_squares` if a declared grid needed it, else None.
    """

    __module__ = "exactfit"  # the name that it is pickled under
    max_terms: int | None = None  # for a model that was pickled without these
    dependent: Literal["report", "drop"] = "report"
    any_solution = False

    def __init__(
        self,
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
        fit_intercept: bool | Literal["auto"] = "auto",
        max_candidates: int = 2,
        any_solution: bool = False,
        time_limit: float | None = None,
        seed: int = 0,
        n_jobs: int | None = None,
        progress: bool | Report = False,
    ) -> None:
        self.denominator = denominator
        self.max_denominator = max_denominator
        self.bounds = bounds
        self.alphabet = alphabet
        self.max_terms = max_terms
        self.dependent = dependent
        self.noise = noise
        self.sigma = sigma
        self.exact = exact
        self.real = real
        self.fit_intercept = fit_intercept
        self.max_candidates = max_candidates
        self.any_solution = any_solution
        self.time_limit = time_limit
        self.seed = seed
        self.n_jobs = n_jobs
        self.progress = progress

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """Find the coefficients. X and y are whatever `solve` reads, and keep all their digits."""
        began = time.monotonic()
        options = self.get_params(deep=False)
        intercept = options.pop("fit_intercept")
        if not isinstance(intercept, bool | np.bool_ | str) or intercept not in (0, 1, "auto"):
            raise InputError(f'fit_intercept must be True, False or "auto", not {intercept!r}')
        validate_data(self, X, y, skip_check_array=True, ensure_2d=False)
        data = _read(X, "X", self.exact)
        targets, is_flat = _read_targets(y, self.exact, data)
        p = self.n_features_in_ = data.real.shape[1]
        if data.names:
            self.feature_names_in_ = np.array(data.names, object)
        is_auto = intercept == "auto"
        options["intercept"] = not is_auto and bool(intercept)
        names = column_names(data)
        options["real"] = real_positions(self.real, names + ("1",) * options["intercept"])

        def next_stage() -> dict[str, Any]:
            if self.time_limit is None:
                return options
            limit = float(self.time_limit)
            left = limit - (time.monotonic() - began) / len(fits)
            return options | {"time_limit": max(left, min(limit, _EXTRA_SECONDS))}

        fits = solve_many(data, targets, **options)
        if is_auto:
            _try_intercept(fits, data, targets, next_stage())
        has_grid = any(options[name] is not None for name in _GRIDS)
        weights, rankings = np.zeros((len(fits), p + 1)), list[Ranking | None]([None] * len(fits))
        for k, fit in enumerate(fits):
            vector: Any = _fitting_vector(fit) if has_grid else fit.coef
            if not vector and has_grid:
                rankings[k] = _best_on_grid(
                    in_full(data), take_targets(targets, [k]), next_stage(), is_auto
                )
                vector = _spelt(rankings[k], options)
            if vector:
                weights[k, : len(vector)] = [quotient(exact_value(value)) for value in vector]
            else:
                weights[k] = _ordinary(in_full(data), take_targets(targets, [k]), options, is_auto)

        def each(values: Any) -> Any:
            return values[0] if is_flat else values

        self.coef_, self.intercept_ = each(weights[:, :p]), each(weights[:, p])
        self.result_, self.ranking_ = each(fits), each(rankings)
        self.status_ = each([fit.status for fit in fits])
        self.exact_coef_ = each([fit.coef and fit.coef[:p] for fit in fits])
        self.exact_intercept_ = each([fit.coef and (*fit.coef, Fraction(0))[p] for fit in fits])
        return self

    def predict(self, X: Any) -> Floats:
        """``X b`` as floats. Input beyond float64 meets exact coefficients before it is rounded."""
        check_is_fitted(self)
        data = _read(self._in_order(X), "X", False)
        if (width := data.real.shape[1]) != self.n_features_in_:
            raise InputError(
                f"X has {width} features, but {type(self).__name__} is expecting"
                f" {self.n_features_in_} features as input"
            )
        if isinstance(data.real, FloatMatrix):
            return data.real.values @ self.coef_.T + self.intercept_
        is_flat = self.coef_.ndim == 1
        rows = np.column_stack([np.atleast_2d(self.coef_), np.atleast_1d(self.intercept_)])
        columns = []
        for fit, row in zip([self.result_] if is_flat else self.result_, rows, strict=True):
            model = fit if fit.coef else Fit(fit.status, "", (*map(Fraction, row),), intercept=True)
            columns.append([quotient(value) for value in model.predict(Data(data.real))])
        return np.array(columns[0]) if is_flat else np.array(columns).T

    def _in_order(self, X: Any) -> Any:
        """Named columns are found by name, and others by position."""
        fit = self.result_ if self.coef_.ndim == 1 else self.result_[0]
        wanted, frame = fit.columns[: self.n_features_in_], as_frame(X, "X")
        given = dict(zip(frame.names, frame.columns, strict=True)) if frame and frame.names else {}
        missing = [name for name in wanted if name not in given]
        if frame and frame.names != wanted and not missing:
            return {name: given[name] for name in wanted}
        if missing and (not given or hasattr(X, "columns")):
            validate_data(self, X, reset=False, skip_check_array=True, ensure_2d=False)
        was_named = wanted != tuple(f"x{j}" for j in range(len(wanted)))
        if given and missing and (was_named or len(missing) < len(wanted)):
            raise InputError(f"X has no column {missing[0]!r}, which the model uses")
        return X

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The coefficient of determination, for any y that `fit` reads."""
        observed = _floats(_read(y, "y", False, "column").real)
        return float(r2_score(observed, self.predict(X), sample_weight=sample_weight))


def _read(obj: Any, name: str, exact: bool, flat: Flat = None, like: Data | None = None) -> Data:
    """`as_matrix`, whose refusals gain the words that scikit-learn's users know."""
    table = obj.tocsr() if issparse(obj) else obj
    try:
        if name == "X":
            data = as_design(table, exact=exact, flat=flat)
        elif like is None:
            data = as_matrix(table, name, exact=exact, flat=flat)
        else:
            data = as_targets(table, name, exact=exact, flat=flat, like=like)
    except InputError as error:
        if isinstance(obj, np.ndarray) and obj.dtype.kind in "biuf":
            try:
                check_array(obj, ensure_2d=flat is None, input_name=name)
            except ValueError as theirs:
                raise InputError(f"{error}. {theirs}") from None
        raise
    if data.imaginary is not None:
        raise InputError(f"Complex data not supported in {name}: call exactfit.solve instead")
    return data


def _floats(matrix: Matrix) -> Floats:
    if isinstance(matrix, FloatMatrix):
        return matrix.values
    return np.vectorize(quotient, [float])(matrix.numerators, matrix.denominators)


def _read_targets(y: Any, exact: bool, like: Data) -> tuple[Data, bool]:
    """The targets, and whether they came as one flat column."""
    if isinstance(y, list | tuple):
        is_flat = not (len(y) and is_container(y[0]))
    elif as_frame(y, "y"):
        is_flat = False
    elif not hasattr(y, "shape") and is_container(y):
        return _read_targets(unpack(y, "y"), exact, like)
    else:
        is_flat = len(getattr(y, "shape", ())) < 2
    return _read(y, "y", exact, "column", like), is_flat


def _fitting_vector(fit: Fit) -> tuple[Any, ...]:
    """The answer, or the simplest of several that fit all the digits; else empty."""
    is_tied = fit.status is Status.AMBIGUOUS and fit.candidates
    return fit.candidates[0] if is_tied else fit.coef or ()


def _try_intercept(fits: list[Fit], X: Data, Y: Data, options: dict[str, Any]) -> None:
    """Replace each fit that a constant term makes exact."""
    rows, p = X.real.shape
    wanting = [k for k, fit in enumerate(fits) if fit.coef is None or fit.status is Status.NOISY]
    if not wanting:
        return
    named = Data(Y.real, None, tuple(str(fit.target) for fit in fits))
    again = solve_many(X, take_targets(named, wanting), **options | {"intercept": True})
    for k, fit in zip(wanting, again, strict=True):
        # With no row to spare, one more unknown fits any exact data.
        is_judged = fit.status not in (Status.UNIQUE, Status.FEASIBLE)
        is_evidence = is_judged or rows > p + 1 or (fit.chance or 1) < _RARE
        is_better = fits[k].coef is None or fit.status is not Status.NOISY
        if fit.coef is not None and is_evidence and is_better:
            fits[k] = fit


def _best_on_grid(X: Data, y: Data, options: dict[str, Any], free_intercept: bool) -> Ranking:
    """Least squares on the grid that the options declare."""
    denominator = options["denominator"] or options["max_denominator"]
    bounds = options["bounds"]
    if options["alphabet"] is not None:
        items = [exact_value(item) for item in options["alphabet"]]
        denominator = min(math.lcm(*(item.denominator for item in items)), _FINEST)
        bounds = (min(items), max(items)) if bounds is None else bounds
    return least_squares(
        X,
        y,
        denominator=denominator,
        bounds=bounds,
        real=options["real"] + [-1] * free_intercept,
        cov=None if (spreads := _row_spreads(options)) is None else spreads**2,
        intercept=options["intercept"] or free_intercept,
        **{name: options[name] for name in ("time_limit", "n_jobs", "progress")},
    )


def _row_spreads(options: dict[str, Any]) -> Any:
    """The size of each row's error as Fractions, if one was given for each and none is 0."""
    for spread in (options["sigma"], options["noise"]):
        if is_container(spread):
            sizes = as_vector(spread, exact=True).real.rational().midpoints()[:, 0]
            return sizes if len(sizes) > 1 and sizes.all() else None
    return None


def _ordinary(X: Data, y: Data, options: dict[str, Any], free_intercept: bool) -> Floats:
    """Real coefficients within the bounds, then the intercept if there is one."""
    rows, p = X.real.shape
    table = np.column_stack([_floats(X.real), np.ones(rows), _floats(y.real)])
    if not np.isfinite(table).all():
        raise InputError(
            "nothing exact was found, and least squares needs numbers that floats hold"
        )
    count = p + options["intercept"]
    low, high = sides = np.array([[-np.inf], [np.inf]]).repeat(p + 1, axis=1)
    given = grid_bounds(options["bounds"], count, options["real"], options["intercept"])
    for side, limits in zip(sides, given, strict=True):
        for j, limit in zip(np.delete(range(count), options["real"]), limits, strict=False):
            side[j] = side[j] if limit is None else quotient(limit)
    if not (free_intercept or options["intercept"]):
        low[p] = high[p] = 0
    spreads = _row_spreads(options)
    weights = np.ones(rows) if spreads is None else (spreads.min() / spreads).astype(float)
    # Centring spares the digits that a large offset would cancel.
    is_centred = bool(np.isinf(sides[:, p]).all())
    means = np.average(table, axis=0, weights=weights**2) * is_centred
    table = (table - means) * weights[:, None]
    coef = _bounded_solution(table[:, :-1], table[:, -1], low, high)
    coef[p] = means[-1] - means[:p] @ coef[:p] if is_centred else coef[p]
    return coef


def _bounded_solution(A: Floats, b: Floats, low: Floats, high: Floats) -> Floats:
    coef, sizes = np.clip(0.0, low, high), np.abs(A).max(axis=0)
    free = (low < high) & (sizes > 0)
    if free.any():
        b, A, sizes = b - A[:, ~free] @ coef[~free], A[:, free], sizes[free]
        cutoff = np.finfo(float).eps * max(A.shape)
        scaled, _, rank, _ = lstsq(A / sizes, b, cutoff, lapack_driver="gelsy")
        if rank < len(sizes):  # unscaled, so that the answer is the shortest of those that tie
            sizes, scaled = np.ones(len(sizes)), lstsq(A, b, cutoff, lapack_driver="gelsy")[0]
        coef[free] = scaled / sizes
        if ((coef < low) | (coef > high)).any():
            unit = np.abs(b).max() or 1.0
            sides = low[free] * sizes / unit, high[free] * sizes / unit
            coef[free] = lsq_linear(A / sizes, b / unit, sides, "bvls").x * unit / sizes
    return np.clip(coef, low, high)


def _spelt(ranking: Any, options: dict[str, Any]) -> Sequence[Any]:
    """The best vector, with each value on the grid moved to the nearest item of an alphabet."""
    if options["alphabet"] is None:
        return ranking.coef
    items = [exact_value(item) for item in options["alphabet"]]
    return [
        value if isinstance(value, float) else min(items, key=lambda item: abs(item - value))
        for value in ranking.coef
    ]


# doctest passes over a class that names another module
__test__ = {"LatticeRegressor": LatticeRegressor}
