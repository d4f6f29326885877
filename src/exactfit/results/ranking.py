"""The result of a search for the best grid points."""

from __future__ import annotations

import json
import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np

from exactfit.dialect import Option
from exactfit.errors import InputError
from exactfit.numbers.options import probability, whole_number
from exactfit.results.formulas import formula_pieces, printable, value_text
from exactfit.results.notes import Note, Noted
from exactfit.runtime.running import running

MAX_CANDIDATES, MAX_UNKNOWNS = 100_000, 1_000
MAX_COEFFICIENTS = 5_000_000  # in one ranking, where each is a Python object
_LISTED = 10
_USUAL_RATIO = 3.0


@dataclass(frozen=True, repr=False)
class Ranking(Noted):
    """The best vectors on a grid. That one is best does not make it true: see `accepted`.

    For a stack of problems the first five attributes are arrays, whose first axis is the problem.

    Attributes:
        candidates: The k best vectors, best first; fewer if the bounds allow no more, or if
            `least_squares` ran out of time.
        costs: Their squared norms, as floats.
        ratio: The second cost over the first; None if there is one candidate.
        optimal: Whether it is proved that no other vector costs less than one of these.
        success_rate: From `nearest_integers`, the bootstrapped probability that the best vector
            is the true one. It is a lower bound if the estimate is unbiased and Gaussian.
        message: What happened and what to try next.
        columns: The name of each column, from `least_squares`.
        target: The name of y.
        dependencies: Integer relations among the columns. Adding one changes no cost.
        notes: The facts that `message` puts into words.
    """

    __module__ = "exactfit"  # the name that it is pickled under

    candidates: Any
    costs: Any
    ratio: Any
    optimal: Any
    success_rate: Any = None
    message: str = ""
    columns: tuple[str, ...] = ()
    target: str = "y"
    dependencies: tuple[tuple[Any, ...], ...] = ()
    notes: tuple[Note, ...] = ()
    # From `nearest_integers`: the estimates' whole parts or None, the rest, and the covariances.
    _asked: tuple[Any, Any, Any] | None = field(default=None, compare=False)

    @property
    def _is_stack(self) -> bool:
        return isinstance(self.candidates, np.ndarray)

    @property
    def coef(self) -> Any:
        """The best vector."""
        return self.candidates[:, 0] if self._is_stack else self.candidates[0]

    def accepted(
        self,
        threshold: float | None = None,
        *,
        failure_rate: float | None = None,
        n_jobs: int | None = None,
    ) -> Any:
        """The ratio test: the search was complete, and `ratio` is at least `threshold`, or 3.

        >>> Ranking(((1,), (2,)), (0.5, 2.0), ratio=4.0, optimal=True).accepted()
        True

        Args:
            failure_rate: After `nearest_integers`, take for each covariance the threshold at which
                this share of all estimates would be accepted and wrong. Where fewer are wrong at
                all, every one is accepted. Estimates must be unbiased and Gaussian.
            n_jobs: The number of threads for a stack; all cores by default.
        """
        if self.ratio is None:
            raise InputError("the ratio test needs two candidates: pass k=2")
        if failure_rate is None:
            return self.optimal & (self.ratio >= (_USUAL_RATIO if threshold is None else threshold))
        from exactfit.model.failure_rate import LEAST_RATE, passes  # its kernels load when needed

        if threshold is not None:
            raise InputError("give threshold or failure_rate, not both")
        if (rate := probability(failure_rate, "failure_rate")) < LEAST_RATE:
            raise InputError(Option("failure_rate"), f" is below the limit of {LEAST_RATE}")
        covs, passed = self._problems("failure_rate")[2], np.array(self.optimal, ndmin=1)
        if passed.any():
            ratios, covs = (
                np.atleast_1d(self.ratio)[passed],
                covs[passed] if len(covs) > 1 else covs,
            )
            with running(None, n_jobs) as effort:
                passed[passed.copy()] = passes(ratios, covs, rate, effort)
        return passed if self._is_stack else bool(passed[0])

    def equivariant(self, *, n_jobs: int | None = None) -> Any:
        """After `nearest_integers`, the best integer-equivariant estimate, in doubles.

        It is the mean of all integer vectors, each weighted by ``exp(-cost / 2)``. Its mean squared
        error is never above that of `coef` or of the estimate itself, so it needs no test.

        >>> from exactfit import nearest_integers
        >>> nearest_integers([2.4], [[0.04]]).equivariant().round(3)
        array([2.076])
        """
        from exactfit.model.equivariant import weighted_offsets  # its kernels load when needed

        bases, floats, covs = self._problems("equivariant")
        best = np.array(self.coef, None if bases is None else object).reshape(floats.shape)
        means = whole_doubles(best)
        residuals = floats - (best if bases is None else best - bases).astype(float)
        with running(None, n_jobs) as effort:
            means += weighted_offsets(residuals, covs, effort)
        return means if self._is_stack else means[0]

    def _problems(self, use: str) -> tuple[Any, Any, Any]:
        if self._asked is None:
            raise InputError(f"{use} needs the covariance that `nearest_integers` keeps")
        return self._asked

    def to_json(self) -> str:
        """One JSON object. Coefficients are strings, and so is a number that is infinite."""

        def plain(value: Any, convert: Any) -> Any:
            if isinstance(value, tuple | list | np.ndarray):
                return [plain(item, convert) for item in value]
            return None if value is None else convert(value)

        def number(value: float) -> float | str:
            return float(value) if math.isfinite(value) else "inf"

        return json.dumps(
            {
                "status": "optimal" if np.all(self.optimal) else "incomplete",
                "target": self.target,
                "columns": list(self.columns),
                "coef": plain(self.coef, _text),
                "message": self.message,
                "candidates": plain(self.candidates, _text),
                "costs": plain(self.costs, number),
                "ratio": plain(self.ratio, number),
                "optimal": plain(self.optimal, bool),
                "success_rate": plain(self.success_rate, number),
                "dependencies": plain(self.dependencies, _text),
            }
        )

    def text(self, brief: bool = True) -> str:
        """A line for each candidate, then the verdict. Only a `brief` text leaves anything out."""
        if self._is_stack:
            return f"{len(self.candidates):,} problems. {self.message}"
        shown = self.candidates[:_LISTED] if brief else self.candidates
        lines = [f"{'cost':>12}  candidate"]
        for vector, cost in zip(shown, self.costs, strict=False):
            lines.append(f"{cost:12.6g}  {self._vector_text(vector, brief)}")
        if hidden := len(self.candidates) - len(shown):
            lines.append(f"{'':12}  and {hidden:,} more")
        facts = [printable(self.message)]
        if self.ratio is not None:
            facts.append(f"The second cost is {self.ratio:.4g} times the first.")
        if self.success_rate is not None:
            facts.append(f"The bootstrapped success rate is {self.success_rate:.4g}.")
        return "\n".join([*lines, "", textwrap.fill(" ".join(facts), 88, break_on_hyphens=False)])

    def _vector_text(self, vector: Sequence[Any], brief: bool) -> str:
        if not self.columns:
            return "(" + ", ".join(value_text(value, brief) for value in vector) + ")"
        return " ".join(formula_pieces(self, vector, brief))

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        if self._is_stack:
            return f"<Ranking of {len(self.costs):,} problems, {self.optimal.sum():,} optimal>"
        best = textwrap.shorten(self._vector_text(self.coef, True), 200, placeholder=" ...")
        return f"<Ranking {'optimal' if self.optimal else 'not optimal'}: {best}>"


def _text(value: Any) -> str:
    return value_text(value).strip("()")


def quotient(top: int | Fraction, bottom: int | Fraction = 1) -> float:
    """``top / bottom`` as a float, which may be infinite."""
    try:
        return float(top / bottom)
    except (OverflowError, ZeroDivisionError):
        return math.inf if top >= 0 else -math.inf


def whole_doubles(integers: Any) -> Any:
    """The whole parts of an estimate, for a result that is in doubles."""
    if np.abs(integers).max(initial=0) >= 2**53:
        raise InputError("the estimate is too large for doubles: subtract its whole part")
    return integers.astype(float)


def cost_ratio(costs: Sequence[Any]) -> float | None:
    if len(costs) < 2:
        return None
    return 1.0 if costs[0] == costs[1] else quotient(costs[1], costs[0])


def check_size(k: Any, unknowns: int) -> int:
    """The number of candidates that is asked for."""
    count = whole_number(k, "k", 1)
    if count > MAX_CANDIDATES:
        raise InputError(f"k is above the limit of {MAX_CANDIDATES:,}")
    if unknowns > MAX_UNKNOWNS:
        raise InputError(f"{unknowns:,} unknowns are more than the limit of {MAX_UNKNOWNS:,}")
    if count * unknowns > MAX_COEFFICIENTS:
        raise InputError(f"k times the unknowns is above the limit of {MAX_COEFFICIENTS:,}")
    return count


__test__ = {"Ranking": Ranking}  # doctest passes over a class that names another module
