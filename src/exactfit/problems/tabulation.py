"""A table of a function and its basis, which grows by a few points at a time."""

import math
import random
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from fractions import Fraction
from functools import partial
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from exactfit.errors import InputError, require
from exactfit.numbers import arithmetic, functions
from exactfit.numbers.containers import is_container
from exactfit.numbers.convert import as_matrix
from exactfit.numbers.functions import GUARD_BITS, Function, Value, ball, evaluate
from exactfit.numbers.limits import check_shape
from exactfit.numbers.matrix import Data
from exactfit.numbers.objects import library_of
from exactfit.numbers.options import number
from exactfit.results.formulas import Power
from exactfit.runtime.effort import Effort
from exactfit.runtime.workers import Crew, remote_backend

_GOLDEN = (math.sqrt(5) - 1) / 2
_END_ANGLE, _JITTER = 0.05, 0.01  # as shares of the half circle
_SPARE_BITS = 64
_MOST_FAILURES = 8  # with no success
_RECENT = 2  # points from which the next loss is expected
_PROBES, _PROBE_BITS = 32, 256  # at which a relation in the basis is tested


class Row(NamedTuple):
    x: Any
    basis: list[Any]  # balls
    value: Value


class Tabulation:
    """f and its basis on a domain. `rows` holds the points at which f has been evaluated."""

    def __init__(self, f: Any, basis: Any, domain: Any, seed: int) -> None:
        self.f, self.basis = _read_functions(f, basis)
        self._low, self._high = _read_domain(domain)
        self._random, self._drawn = random.Random(seed), 0
        self.rows: list[Row] = []

    @property
    def costs(self) -> list[int]:
        """The precision of every evaluation of f so far."""
        return [bits for row in self.rows for bits in row.value.costs]

    @property
    def precisions(self) -> list[int]:
        """That of the value at each point."""
        return [row.value.costs[0] for row in self.rows]

    @property
    def lost(self) -> int:
        """The bits that f is expected to lose: the most that it did at the last points."""
        return max((row.value.lost for row in self.rows[-_RECENT:]), default=0)

    def extend(self, count: int, bits: int, calls: int, most_bits: int, effort: Effort) -> None:
        """Add checked values at `count` new points, with at most so many calls of f for each."""
        points = [self._next_point(bits) for _ in range(count)]
        jobs = [partial(_measure, self.f, x, bits, self.lost, calls, most_bits) for x, _ in points]
        is_shared = count > 1 and remote_backend()  # threads would share mpmath's precision
        here = nullcontext(job(effort) for job in jobs)
        with Crew().results(jobs) if is_shared else here as values:
            for point, value in zip(points, values, strict=True):
                self.rows.append(Row(*point, value))
                effort.check()
        if len(self.rows) >= _MOST_FAILURES and all(row.value.number is None for row in self.rows):
            raise self.refusal()

    def refusal(self) -> InputError:
        """The error for an f that has told nothing."""
        x, _, value = self.rows[-1]
        if value.failure is None:
            return InputError("no value of f had a digit that could be trusted")
        return _refusal("f", x, value.failure)

    def add_unchecked(self, bits: int) -> bool:
        """Add one value, and tell whether f had one."""
        x, basis = self._next_point(bits)
        self.rows.append(Row(x, basis, functions.unchecked(self.f, x, bits, self.lost)))
        return self.rows[-1].value.number is not None

    def check_last(self, calls: int, most_bits: int) -> Value:
        x, basis, value = self.rows[-1]
        self.rows[-1] = Row(x, basis, functions.checked(self.f, x, value, calls, most_bits))
        return self.rows[-1].value

    def data(self, recent: int) -> tuple[Data, Data] | None:
        """X and y, if any row tells something. Those before `recent` keep fewer digits."""
        # If a loss grew with the precision, the checks of shorter values may have missed it.
        unsteady = (row.value.costs[0] for row in self.rows[recent:] if not row.value.is_steady)
        doubted, rows, values = max(unsteady, default=0), [], []
        for index, (_, row, value) in enumerate(self.rows):
            if value.error < math.inf:
                is_doubted = index < recent or value.costs[0] < doubted
                rows.append(row)
                values.append([ball(value.number, value.difference if is_doubted else value.error)])
        if not rows:
            return None
        X = as_matrix(rows, "basis")
        return replace(X, names=tuple(self.basis)), replace(as_matrix(values, "f"), names=("f",))

    def are_identities(self, relations: tuple[tuple[int, ...], ...]) -> bool:
        """Whether relations in the basis hold all over the domain, and to many more digits."""
        bits = _PROBE_BITS + 2 * max(self.precisions)
        X = as_matrix([self._next_point(bits)[1] for _ in range(_PROBES)], "basis")
        weights = np.array(relations, object).T
        errors = arithmetic.radii(X) @ abs(weights)
        return all(
            (abs(part.midpoints() @ weights) <= errors).all() for part in arithmetic.parts(X)
        )

    def _next_point(self, bits: int) -> tuple[Any, list[Any]]:
        """A point at which the whole basis has values, and those, with bits to spare."""
        for _ in range(_MOST_FAILURES):
            x, row = self._draw(bits + _SPARE_BITS), []
            for name, function in self.basis.items():
                entry = _basis_value(function, x, bits + bits // 2 + _SPARE_BITS, name)
                if isinstance(entry, Exception):
                    break
                row.append(entry)
            else:
                return x, row
        raise _refusal(name, x, entry)

    def _draw(self, bits: int) -> Any:
        """Any run of these points is spread nearly as Chebyshev's are, but keeps off the ends.

        The first two are the outermost, so that even the quickest answer has seen both sides. All
        their bits are random, since a short number has relations of its own.
        """
        mpmath = require("mpmath", "mpmath")
        turn = self._drawn if self._drawn < 2 else (self._drawn - 1) * _GOLDEN % 1
        self._drawn += 1
        angle = _END_ANGLE + (1 - 2 * _END_ANGLE) * turn + _JITTER * self._random.uniform(-1, 1)
        share = Fraction(math.cos(math.pi * angle / 2) ** 2)
        share += Fraction(self._random.getrandbits(bits), 2 ** (bits + 40))
        x = self._low + (self._high - self._low) * share
        spare = int(abs(x) / (self._high - self._low)).bit_length()
        return mpmath.fdiv(x.numerator, x.denominator, prec=bits + 40 + spare)


def _measure(
    f: Function, x: Any, bits: int, lost: int, calls: int, most_bits: int, _: Effort
) -> Value:
    return functions.checked(f, x, functions.unchecked(f, x, bits, lost), calls - 1, most_bits)


def _basis_value(function: Function, x: Any, bits: int, name: str) -> Any:
    """A ball, or an exception. The basis is taken to be cheap, so only agreement is believed."""
    number, check = (evaluate(function, x, each, name) for each in (bits + _SPARE_BITS, bits))
    if isinstance(number, Exception) or isinstance(check, Exception):
        return number if isinstance(number, Exception) else check
    rounding = functions.size_of(number) - bits
    return ball(number, max(functions.distance(number, check), rounding) + GUARD_BITS)


def _refusal(name: str, x: Any, failure: Exception) -> InputError:
    error = InputError(
        f"{name} failed at every point that was tried; at {require('mpmath', 'mpmath').nstr(x)}:"
        f" {type(failure).__name__}: {failure}"
    )
    error.__cause__ = failure
    return error


def _read_domain(domain: Any) -> tuple[Fraction, Fraction]:
    if not is_container(domain) or len(domain) != 2:
        raise InputError("domain must be a pair (low, high)")
    ends = (end.evalf(50) if _is_expression(end) and end.is_number else end for end in domain)
    low, high = (number(end, "an end of the domain") for end in ends)
    if low >= high:
        raise InputError("domain must be a pair (low, high) with low below high")
    return low, high


def _is_expression(item: Any) -> bool:
    if library_of(item) != "sympy":
        return False
    sympy = require("sympy", "sympy")
    return isinstance(item, sympy.Expr) and not isinstance(item, sympy.Lambda)


def _read_functions(f: Any, basis: Any) -> tuple[Function, dict[str, Function]]:
    if not (isinstance(basis, Mapping) or is_container(basis)):
        raise InputError("basis must be a list of functions, or a dict that names them")
    if isinstance(basis, Mapping):
        named = [(str(name), item) for name, item in basis.items()]
    else:
        named = [(_name(item, j), item) for j, item in enumerate(basis)]
    check_shape(1, len(named), "basis")
    if len(dict(named)) < len(named):
        raise InputError("basis lists the same item twice")
    items = [f, *(item for _, item in named)]
    symbols = {symbol for item in items if _is_expression(item) for symbol in item.free_symbols}
    if len(symbols) > 1:
        listed = ", ".join(sorted(map(str, symbols)))
        raise InputError(f"the expressions must share one variable, but they have {listed}")
    variable = next(iter(symbols), None)
    return _callable(f, "f", variable), {name: _callable(g, name, variable) for name, g in named}


def _name(item: Any, position: int) -> str:
    if _is_expression(item) and item.is_Pow and item.base.is_Symbol and item.exp.is_Integer:
        return Power(f"{item.base}^{item.exp}") if item.exp > 0 else str(item)
    return str(item) if _is_expression(item) or isinstance(item, Number) else f"basis[{position}]"


def _callable(item: Any, name: str, variable: Any) -> Function:
    if _is_expression(item):
        sympy = require("sympy", "sympy")
        return sympy.lambdify(sympy.Dummy() if variable is None else variable, item, "mpmath")
    if isinstance(item, Number) or hasattr(item, "_mpf_"):
        return lambda _: item
    if not callable(item):
        raise InputError(f"{name} must be a function, a SymPy expression or a number")
    return item
