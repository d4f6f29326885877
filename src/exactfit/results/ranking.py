"""The result of a search for the best grid points."""

from __future__ import annotations

import json
import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from exactfit.errors import InputError
from exactfit.numbers.options import whole_number
from exactfit.results.formulas import formula_pieces, printable, value_text
from exactfit.results.notes import Note, Noted

MAX_CANDIDATES, MAX_UNKNOWNS = 100_000, 1_000
MAX_COEFFICIENTS = 5_000_000  # in one ranking, where each is a Python object
_LISTED = 10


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

    @property
    def _is_stack(self) -> bool:
        return isinstance(self.candidates, np.ndarray)

    @property
    def coef(self) -> Any:
        """The best vector."""
        return self.candidates[:, 0] if self._is_stack else self.candidates[0]

    def accepted(self, threshold: float = 3.0) -> Any:
        """The ratio test: the search was complete, and `ratio` is at least `threshold`.

        >>> Ranking(((1,), (2,)), (0.5, 2.0), ratio=4.0, optimal=True).accepted()
        True
        """
        if self.ratio is None:
            raise InputError("the ratio test needs two candidates: pass k=2")
        return self.optimal & (self.ratio >= threshold)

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
