"""Coefficients as a formula: in plain text, in LaTeX and for SymPy. Names are never interpreted."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, Protocol

from exactfit.errors import InputError, require
from exactfit.numbers.convert import as_vector
from exactfit.numbers.objects import library_of
from exactfit.numbers.printing import fraction_text, integer_text
from exactfit.results.constants import Constant
from exactfit.results.record import Record

BRIEF_TERMS = 40
_BRIEF_RUN, _KEPT_RUN = 80, 12  # digits or letters
_SYMBOLIC_DIGITS = 40
_PYTHON_DIGITS = 4000  # Python refuses a longer decimal literal
_LATEX_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


class Power(str):
    """A name such as ``x^3`` that the library made. In a user's name, a caret is only text."""

    __module__ = "exactfit"  # the name that it is pickled under


class Labelled(Protocol):
    """The names that a formula needs."""

    @property
    def columns(self) -> tuple[str, ...]: ...
    @property
    def target(self) -> str | None: ...


class Term(NamedTuple):
    """`coefficient` times the column `name`, or times one if that is None."""

    coefficient: Any
    name: str | None


def coefficients(fit: Record) -> tuple[Any, ...]:
    if fit.coef is None:
        raise InputError(f"this fit is {fit.status} and has no coefficients: {fit.message}")
    return fit.coef


def column_names(fit: Labelled, count: int) -> tuple[str, ...]:
    return fit.columns or tuple(f"x{index}" for index in range(count))


def value_text(value: Any, brief: bool = False) -> str:
    """A fraction in full or with its middle cut out; an alphabet's item as it prints itself.

    >>> value_text(Fraction(10**200, 7), brief=True)
    '100000000000...000000000000(201 digits)/7'
    """
    if isinstance(value, complex):
        value += 0  # -1j has the real part -0.0, and would print it
    text = fraction_text(Fraction(value)) if isinstance(value, int | Fraction) else str(value)
    if not brief:
        return text
    return re.sub(
        rf"\d{{{_BRIEF_RUN},}}",
        lambda run: f"{run[0][:_KEPT_RUN]}...{run[0][-_KEPT_RUN:]}({len(run[0]):,} digits)",
        text,
    )


def printable(text: str) -> str:
    """The text with control characters spelled out, so that a terminal does not obey them."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def name_text(name: str, longest: int | None = None) -> str:
    return printable(name if longest is None or len(name) <= longest else name[:longest] + "...")


def terms_of(fit: Labelled, vector: Sequence[Any]) -> list[Term]:
    names: list[str | None] = [None if n == "1" else n for n in column_names(fit, len(vector))]
    if isinstance(fit, Record) and fit.intercept:
        names[-1] = None
    return [Term(*pair) for pair in zip(vector, names, strict=True) if value_text(pair[0]) != "0"]


def formula_pieces(fit: Labelled, vector: Sequence[Any], brief: bool) -> list[str]:
    """The parts of the formula between which a line may break."""

    def write(size: str, name: str | None) -> str:
        size = _bracketed(value_text(size, brief), " +-")
        if name is None:
            return size
        factor = name_text(name, _BRIEF_RUN if brief else None)
        factor = factor if isinstance(name, Constant) else _bracketed(factor, " +-/,=")
        return factor if size == "1" else f"{size}*{factor}"

    terms = terms_of(fit, vector)
    hidden = len(terms) - BRIEF_TERMS
    if brief and hidden > 1:
        pieces = _signed([*terms[: BRIEF_TERMS - 2], *terms[-2:]], write)
        pieces.insert(-2, f"+ ...({hidden:,} more terms)")
    else:
        pieces = _signed(terms, write)
    if fit.target is None:
        return [*pieces, "= 0"]
    return [f"{name_text(fit.target, _BRIEF_RUN if brief else None)} = {pieces[0]}", *pieces[1:]]


def formula(fit: Record) -> str:
    return " ".join(formula_pieces(fit, coefficients(fit), brief=False))


def latex_name(name: str) -> str:
    if isinstance(name, Constant):
        return name.latex
    if isinstance(name, Power):
        return name.replace("^", "^{") + "}"
    if re.fullmatch("[A-Za-z]", name):
        return name
    return rf"\text{{{printable(name).translate(_LATEX_ESCAPES)}}}"


def latex(fit: Record) -> str:
    symbolic = {
        str(signed): require("sympy", "sympy").latex(signed)
        for value in filter(is_symbolic, coefficients(fit))
        for signed in (value, -value)
    }

    def write(size: str, name: str | None) -> str:
        if ratio := re.fullmatch(r"(\d+)/(\d+)", size):
            size = rf"\frac{{{ratio[1]}}}{{{ratio[2]}}}"
        elif size in symbolic:
            size = rf"\left({symbolic[size]}\right)" if _holds(size, " +-") else symbolic[size]
        elif not re.fullmatch(r"[\d.]+", size):
            size = latex_name(_bracketed(size, " +-"))
        if name is None:
            return size
        factor = latex_name(name if isinstance(name, Constant) else _bracketed(name, " +-/,="))
        times = r" \cdot " if name[:1].isdigit() else r"\,"
        return factor if size == "1" else size + times + factor

    side = " ".join(_signed(terms_of(fit, coefficients(fit)), write))
    return f"{side} = 0" if fit.target is None else f"{latex_name(fit.target)} = {side}"


def sympy_expression(fit: Record) -> Any:
    sympy = require("sympy", "sympy")

    def product(coefficient: Any, name: str | None) -> Any:
        real, imaginary = exact_parts(coefficient)
        number = coefficient if is_symbolic(coefficient) else real + sympy.I * imaginary
        if name is None:
            return number
        if isinstance(name, Constant):
            return number * sympy.sympify(name.source)
        base, exponent = _as_power(name)
        return number * sympy.Symbol(base) ** exponent

    return sympy.Add(*(product(*term) for term in terms_of(fit, coefficients(fit))))


def sympy_source(fit: Record) -> str:
    """Text from which `sympy.sympify` makes the expression. Writing it needs no SymPy."""

    def literal(integer: int) -> str:
        text = integer_text(integer)
        return text if len(text) < _PYTHON_DIGITS else hex(integer)

    def rational(value: Fraction) -> str:
        top, bottom = map(literal, value.as_integer_ratio())
        return f"Integer({top})" if bottom == "1" else f"Rational({top}, {bottom})"

    def product(coefficient: Any, name: str | None) -> str:
        real, imaginary = exact_parts(coefficient)
        number = f"({rational(real)} + I*{rational(imaginary)})" if imaginary else rational(real)
        if name is None:
            return number
        if isinstance(name, Constant):
            return f"{number}*{name.source}"
        base, exponent = _as_power(name)
        return f"{number}*Symbol({base!r})" + f"**{exponent}" * (exponent > 1)

    return f"Add({', '.join(product(*term) for term in terms_of(fit, coefficients(fit)))})"


def is_symbolic(value: Any) -> bool:
    """Whether this is a SymPy expression, such as ``sqrt(2)``, and not a plain number."""
    return library_of(value) == "sympy" and not value.is_Number


def exact_parts(value: Any) -> tuple[Fraction, Fraction]:
    """The real and the imaginary part of a coefficient; of a symbolic one, to 40 digits."""
    if isinstance(value, Fraction):
        return value, Fraction(0)
    number = value.evalf(_SYMBOLIC_DIGITS) if is_symbolic(value) else value
    data = as_vector(number, "a coefficient", exact=True)
    real, imaginary = (
        part.rational().midpoints()[0, 0] if part else Fraction(0)
        for part in (data.real, data.imaginary)
    )
    return real, imaginary


def exact_value(value: Any) -> Fraction:
    real, imaginary = exact_parts(value)
    if imaginary:
        raise InputError("a coefficient must be a real number")
    return real


def _as_power(name: str) -> tuple[str, int]:
    base, _, exponent = name.partition("^")
    return (base, int(exponent)) if isinstance(name, Power) else (name, 1)


def _signed(terms: Sequence[Term], write: Callable[[str, str | None], str]) -> list[str]:
    """Write each term from the text of its coefficient's size, and put the signs between."""
    pieces: list[str] = []
    for coefficient, name in terms:
        text = value_text(coefficient)
        negative = text.startswith("-") and not _holds(text[1:], " +-")
        sign = ("- " if negative else "+ ") if pieces else "-" * negative
        pieces.append(sign + write(text[negative:], name))
    return pieces or ["0"]


def _holds(text: str, operators: str) -> bool:
    """Whether one of the operators stands outside all brackets and exponents."""
    outside = re.sub(r"\([^()]*\)|\[[^\[\]]*\]|(?<=\d)[eE][+-]|\^-", "", text)
    return any(operator in outside for operator in operators)


def _bracketed(text: str, operators: str) -> str:
    return f"({text})" if _holds(text, operators) else text
