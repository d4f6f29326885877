"""Names of columns that stand for closed forms, and know themselves in LaTeX and for SymPy."""

import re
from collections.abc import Sequence
from fractions import Fraction


class Constant(str):
    """The text is safe to use as a factor. `source` is what `sympy.sympify` makes it from."""

    __module__ = "exactfit"  # the name that it is pickled under

    latex: str
    source: str

    @staticmethod
    def of(text: str, latex: str, source: str) -> "Constant":
        constant = Constant(text)
        constant.latex, constant.source = latex, source
        return constant


def product(factors: Sequence[tuple[Constant, Fraction]]) -> Constant:
    r"""Of rational powers.

    >>> pi, two = Constant.of("pi", r"\pi", "pi"), Constant.of("2", "2", "Integer(2)")
    >>> both = product([(two, Fraction(1, 2)), (pi, Fraction(-3))])
    >>> print(both, both.latex, both.source, sep="  ")
    sqrt(2)/pi^3  \sqrt{2}\,\pi^{-3}  (Integer(2))**Rational(1, 2)*(pi)**Rational(-3, 1)
    """

    def text(base: Constant, power: Fraction) -> str:
        if power == Fraction(1, 2):
            return f"sqrt{base}" if base.startswith("(") else f"sqrt({base})"
        return base if power == 1 else f"{base}^{power if power.denominator == 1 else f'({power})'}"

    def latex(base: Constant, power: Fraction) -> str:
        if power == Fraction(1, 2):
            return rf"\sqrt{{{base.latex}}}"
        return base.latex if power == 1 else f"{base.latex}^{{{power}}}"

    above = "*".join(text(base, power) for base, power in factors if power > 0)
    below = "".join(f"/{text(base, -power)}" for base, power in factors if power < 0)
    return Constant.of(
        above + below if above else "*".join(text(*factor) for factor in factors),
        r"\,".join(latex(*factor) for factor in sorted(factors, key=lambda factor: factor[1] < 0)),
        "*".join(f"({b.source})**Rational({k.numerator}, {k.denominator})" for b, k in factors),
    )


def real_root(coefficients: Sequence[int], index: int) -> Constant:
    """Of a polynomial whose constant comes first. The real roots count from 0, upwards.

    >>> real_root([-1, -1, 0, 1], 0)
    'root(t^3 - t - 1, 0)'
    """
    terms = []
    for k, value in reversed([*enumerate(coefficients)]):
        factors = [str(abs(value))] * (abs(value) != 1 or not k) + [f"t^{k}" if k > 1 else "t"] * (
            k > 0
        )
        terms += [("- " if value < 0 else "+ ") + "*".join(factors)] * bool(value)
    polynomial = " ".join(terms).removeprefix("+ ")
    latex = re.sub(r"\^(\d+)", r"^{\1}", polynomial).replace("*", "")
    return Constant.of(
        f"root({polynomial}, {index})",
        rf"\operatorname{{root}}_{{{index}}}({latex})",
        f"CRootOf(Poly({[*reversed(coefficients)]}, Symbol('t')), {index})",
    )
