"""The result of a search: a verdict, its coefficients and its evidence."""

from __future__ import annotations

import json
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from exactfit.results import formats, formulas, picture, prediction

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Status(StrEnum):
    """How far a result can be trusted. docs/verdicts.md says what each one promises."""

    UNIQUE = "unique"
    LIKELY = "likely"
    NOISY = "noisy"
    AMBIGUOUS = "ambiguous"
    NONE = "none"
    INSUFFICIENT = "insufficient"
    TIMEOUT = "timeout"


@dataclass(frozen=True)
class Fit:
    """A verdict on ``y = X b``, with the coefficients if they can be trusted.

    Attributes:
        status: The verdict.
        message: What happened and what to try next.
        coef: One Fraction per column (an item of the alphabet, with one), or None.
        candidates: The vectors that fit, simplest first.
        dependencies: Integer relations found among the columns of X.
        columns: The name of each column.
        target: The name of y; None where `coef` is a relation, whose terms sum to zero.
        intercept: Whether the last column is a constant term that `solve` added.
        residual: The largest ``|y - X b|`` for the first candidate.
        row_digits: For each row, the leading digits on which y and ``X b`` agree (inf: all).
        chance: An estimate from above of the probability of so good a fit by accident.
        height: Proved: no other allowed vector fits whose numerators and common denominator
            are all at most this in size.
        digits_needed: About how many more digits in every row should settle the problem.
        rows_needed: About how many more rows should settle it.
        held_out_rows: How many rows the search never saw and the result fits all the same.
        suspect_rows: Rows, counted from 0, without which the others have a significant fit.
        trace: Per step of the search, the digits fed so far over all rows, and log10 of the
            lengths of the shortest candidate and of a typical lattice vector.
    """

    status: Status
    message: str
    coef: tuple[Any, ...] | None = None
    candidates: tuple[tuple[Any, ...], ...] = ()
    dependencies: tuple[tuple[int, ...], ...] = ()
    columns: tuple[str, ...] = ()
    target: str | None = "y"
    intercept: bool = False
    residual: Decimal | None = None
    row_digits: tuple[float, ...] = ()
    chance: float | None = None
    height: int | None = None
    digits_needed: int | None = None
    rows_needed: int | None = None
    held_out_rows: int = 0
    suspect_rows: tuple[int, ...] = ()
    trace: tuple[tuple[float, float, float], ...] = ()

    @property
    def digits_matched(self) -> float | None:
        """The digits matched in the worst row."""
        return min(self.row_digits, default=None)

    def formula(self) -> str:
        """The result on one line, in full. Like the other forms, it needs `coef`.

        >>> from fractions import Fraction
        >>> fit = Fit(Status.LIKELY, "", (Fraction(3, 4), 0, -1), columns=("pi", "e", "ln(2)"))
        >>> fit.formula()
        'y = 3/4*pi - ln(2)'
        """
        return " ".join(formulas.formula_pieces(self, formulas.coefficients(self), brief=False))

    def latex(self) -> str:
        r"""The formula for LaTeX's math mode, with the names set as text.

        >>> print(Fit(Status.LIKELY, "", (2, -1), columns=("x", "cost_$")).latex())
        y = 2\,x - \text{cost\_\$}
        """
        return formulas.latex(self)

    def sympy(self) -> Any:
        """``X b`` as a SymPy expression with a Symbol for each column, whatever its name.

        >>> Fit(Status.LIKELY, "", (2, 5), columns=("x", "1")).sympy()
        2*x + 5
        """
        return formulas.sympy_expression(self)

    def to_json(self) -> str:
        """The verdict and the evidence as one JSON object; coefficients are strings.

        >>> json.loads(Fit(Status.LIKELY, "", (2, -5)).to_json())["coef"]
        ['2', '-5']
        """
        return json.dumps(formats.as_record(self))

    def predict(self, X: Any) -> tuple[Any, ...]:
        """``X b`` for new rows, taken as exact: a Fraction each, or a pair if it is complex.

        Symbolic items of an alphabet give SymPy expressions.

        Columns that have the fit's names are found by name. Leave out the intercept's.

        >>> fit = Fit(Status.LIKELY, "", (2, 1), intercept=True)
        >>> fit.predict([["0.1"], ["1/3"]]), fit.predict([[3j]])
        ((Fraction(6, 5), Fraction(5, 3)), ((Fraction(1, 1), Fraction(6, 1)),))
        """
        return prediction.predict(self, X)

    def plot(self, figure: Figure | None = None) -> Figure:
        """Draw the coefficients, the digits matched in each row and the search's progress.

        Save the result with its `savefig`; for a window, pass ``matplotlib.pyplot.figure()``.
        """
        return picture.draw(self, figure)

    def __str__(self) -> str:
        return formats.as_text(self)

    def __repr__(self) -> str:
        return formats.as_line(self)

    def _repr_html_(self) -> str:
        return formats.as_html(self)
