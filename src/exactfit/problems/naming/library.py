"""The constants that `identify` knows. No rational combination of them is known to vanish."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from functools import lru_cache
from math import prod
from typing import Any, NamedTuple

from flint import acb, arb, ctx, fmpq

from exactfit.errors import InputError, require
from exactfit.numbers.containers import is_container
from exactfit.numbers.convert import as_matrix, as_vector
from exactfit.numbers.limits import BITS_PER_DIGIT
from exactfit.numbers.matrix import Data
from exactfit.numbers.objects import library_of
from exactfit.results.constants import Constant, product
from exactfit.results.formulas import latex_name, printable

MOST_CONSTANTS = 200  # that a user may add
_PRECISION = threading.RLock()  # FLINT's belongs to the process


def _whole(n: int) -> tuple[str, str, Callable[[], arb]]:
    return str(n), f"Integer({n})", lambda: arb(n)


def _log(n: int) -> tuple[str, str, Callable[[], arb]]:
    return rf"\ln({n})", f"log({n})", lambda: arb(n).log()


def _zeta(n: int) -> tuple[str, str, Callable[[], arb]]:
    return rf"\zeta({n})", f"zeta({n})", lambda: arb(n).zeta()


def _gamma(top: int, bottom: int) -> tuple[str, str, Callable[[], arb]]:
    source = f"gamma(Rational({top}, {bottom}))"
    return rf"\Gamma({top}/{bottom})", source, lambda: arb.gamma_fmpq(fmpq(top, bottom))


# For each name: LaTeX, SymPy's source, and the value.
_ATOMS: dict[str, tuple[str, str, Callable[[], arb]]] = {
    "pi": (r"\pi", "pi", arb.pi),
    "e": ("e", "E", arb.const_e),
    "euler": (r"\gamma", "EulerGamma", arb.const_euler),
    "catalan": ("G", "Catalan", arb.const_catalan),
    "phi": (r"\varphi", "GoldenRatio", lambda: (1 + arb(5).sqrt()) / 2),
    "(1+sqrt(2))": (r"(1+\sqrt{2})", "1+sqrt(2)", lambda: 1 + arb(2).sqrt()),
    "(2+sqrt(3))": (r"(2+\sqrt{3})", "2+sqrt(3)", lambda: 2 + arb(3).sqrt()),
    "exp(pi)": (r"\exp(\pi)", "exp(pi)", lambda: arb.pi().exp()),
    "exp(euler)": (r"\exp(\gamma)", "exp(EulerGamma)", lambda: arb.const_euler().exp()),
    "log(pi)": (r"\ln(\pi)", "log(pi)", lambda: arb.pi().log()),
    "log(phi)": (r"\ln(\varphi)", "log(GoldenRatio)", lambda: arb(0.5).asinh()),
    "log(1+sqrt(2))": (r"\ln(1+\sqrt{2})", "log(1+sqrt(2))", lambda: arb(1).asinh()),
    "log(2+sqrt(3))": (r"\ln(2+\sqrt{3})", "log(2+sqrt(3))", lambda: arb(2).acosh()),
    "Li4(1/2)": (r"\mathrm{Li}_4(1/2)", "polylog(4, S(1)/2)", lambda: acb(0.5).polylog(4).real),
    **{str(n): _whole(n) for n in (2, 3, 5, 7)},
    **{f"log({n})": _log(n) for n in (2, 3, 5, 7)},
    **{f"zeta({n})": _zeta(n) for n in (3, 5, 7)},
    **{f"gamma({a}/{b})": _gamma(a, b) for a, b in ((1, 3), (1, 4), (1, 5), (2, 5), (1, 8))},
}
# Products of powers of those, in order of how often they are met: the first are the common ones.
COMMON_TERMS = 12
TERMS = """
    pi pi^2 log(2) zeta(3) catalan euler e 2^1/2 3^1/2 5^1/2 log(3) pi^-1
    pi^3 pi^4 pi^6 pi^-2 pi^1/2 pi^-1/2 log(2)^2 log(2)^3 log(2)^4 pi*log(2) pi^2*log(2)
    pi*log(2)^2 pi^2*log(2)^2 pi^3*log(2) zeta(3)*log(2) zeta(5) zeta(7) pi^2*zeta(3) zeta(3)^2
    zeta(3)*pi^-2 pi*catalan catalan*pi^-1 catalan*log(2) Li4(1/2) log(5) log(7) log(pi) log(phi)
    log(1+sqrt(2)) log(2+sqrt(3)) pi*2^1/2 pi*3^1/2 pi*log(3) log(2)*log(3) euler^2 euler*log(2)
    e^-1 e^2
""".split()  # noqa: SIM905  (a list would take a line for each)
COMMON_FACTORS = 7
FACTORS = """
    2 3 5 pi e gamma(1/4) gamma(1/3)
    7 log(2) zeta(3) zeta(5) catalan euler phi (1+sqrt(2)) (2+sqrt(3)) exp(pi) exp(euler)
    gamma(1/5) gamma(2/5) gamma(1/8)
""".split()  # noqa: SIM905


class Shelf(NamedTuple):
    """Constants, and their values as one row."""

    names: tuple[Constant, ...]
    values: Data


@contextmanager
def precision(bits: int) -> Iterator[None]:
    with _PRECISION, ctx.workprec(bits):
        yield


def _atom(name: str) -> Constant:
    return Constant.of(name, *_ATOMS[name][:2])


@lru_cache(maxsize=8)
def terms(bits: int) -> Shelf:
    """The terms of a sum, after the constant 1."""
    names, values = [Constant.of("1", "1", "Integer(1)")], [arb(1)]
    with precision(bits):
        for term in TERMS:
            pairs = [factor.partition("^")[::2] for factor in term.split("*")]
            powers = [(name, Fraction(power or 1)) for name, power in pairs]
            names.append(product([(_atom(name), power) for name, power in powers]))
            each = (_ATOMS[name][2]() ** fmpq(*k.as_integer_ratio()) for name, k in powers)
            values.append(prod(each, start=arb(1)))
    return Shelf(tuple(names), as_matrix([values]))


@lru_cache(maxsize=8)
def factors(bits: int) -> Shelf:
    """The factors of a product, with their logarithms."""
    with precision(bits):
        values = [_ATOMS[name][2]().log() for name in FACTORS]
    return Shelf(tuple(map(_atom, FACTORS)), as_matrix([values]))


def read_constants(constants: Any, bits: int) -> list[tuple[Constant, Data]]:
    """The user's: a dict of names and numbers, or a list of SymPy expressions."""
    if constants is None:
        return []
    if not is_container(constants):
        raise InputError("constants must be a dict of names and numbers, or SymPy expressions")
    pairs = constants.items() if isinstance(constants, Mapping) else [(c, c) for c in constants]
    if len(pairs) > MOST_CONSTANTS:
        raise InputError(f"constants has more than the limit of {MOST_CONSTANTS} items")
    found = []
    for label, value in pairs:
        name = str(label)
        latex, source = latex_name(name), f"Symbol({name!r})"
        if library_of(value) == "sympy" and getattr(value, "is_number", False):
            sympy = require("sympy", "sympy")
            latex, source = rf"\left({sympy.latex(value)}\right)", sympy.srepr(value)
            value = value if value.is_Number else value.evalf(int(bits / BITS_PER_DIGIT))
        elif not isinstance(constants, Mapping):
            raise InputError(
                f"constants: {name:.40} needs a name; give a dict, or SymPy expressions"
            )
        data = as_vector(value, f"the constant {name!r}")
        if data.real.shape[0] != 1 or data.imaginary is not None:
            raise InputError(f"the constant {name!r} must be one real number")
        text = printable(name if name.replace("_", "a").isalnum() else f"({name})")
        found.append((Constant.of(text, latex, source), data))
    return found
