"""The result of a search, in all the forms that it can be shown in."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from exactfit.results import formats, formulas, picture, prediction
from exactfit.results.record import Record
from exactfit.results.record import Status as Status

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Fit(Record):
    """A verdict on ``y = X b``, with the coefficients if they can be trusted.

    `Record` describes the fields.
    """

    __module__ = "exactfit"  # the name that it is pickled under

    def formula(self) -> str:
        """The result on one line, in full. Like the other forms, it needs `coef`.

        >>> from fractions import Fraction
        >>> fit = Fit(Status.LIKELY, "", (Fraction(3, 4), 0, -1), columns=("pi", "e", "ln(2)"))
        >>> fit.formula()
        'y = 3/4*pi - ln(2)'
        """
        return formulas.formula(self)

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


__test__ = {"Fit": Fit}  # doctest passes over a class that names another module
