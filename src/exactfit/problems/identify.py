"""`identify`: what is this number?"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

from exactfit.errors import InputError
from exactfit.evidence.agreement import Agreement
from exactfit.evidence.findings import TIMEOUT, Findings
from exactfit.evidence.judge import SIGNIFICANT, Ruling, judge
from exactfit.evidence.rewrite import Rewrite
from exactfit.evidence.roots import Disc
from exactfit.model.bits_needed import subset_bits
from exactfit.model.grids import few_values_bits
from exactfit.model.posing import pose, with_noise
from exactfit.model.problem import Problem
from exactfit.model.vector import Vector
from exactfit.numbers import arithmetic
from exactfit.numbers.convert import as_matrix, as_vector
from exactfit.numbers.limits import BITS_PER_DIGIT
from exactfit.numbers.logarithms import DIGITS_PER_BIT, log2
from exactfit.numbers.matrix import Data
from exactfit.numbers.options import whole_number
from exactfit.problems.ending import conclude
from exactfit.problems.naming.forms import ONE, Form, Sum, algebraic, forms
from exactfit.results.fit import Fit
from exactfit.results.notes import message, note
from exactfit.routes.covering import covering
from exactfit.routes.polynomials import find_polynomial
from exactfit.routes.sparse import subsets
from exactfit.routes.table import attempt
from exactfit.runtime.effort import Effort, OutOfTime
from exactfit.runtime.progress import Report
from exactfit.runtime.running import running

MOST_DIGITS = 2000
_LOOK_BITS = math.log2(6)  # for the five forms and the algebraic numbers
_GUARD_BITS, _ROUND_BITS = 40, 64  # that the constants have beyond x; they are kept in such steps
_SLIP_BITS = 7  # by which an answer may miss: the last two digits of a computed number
_BITS_A_DEGREE, _MOST_DEGREE = 6, 32
_GUESSES = 3
# A guess is shown if it takes so few bits to name, or if so few would arise by accident.
_SIMPLE_BITS, _PROMISING = 16, -3
_MOST_MARGIN = 8  # bits by which a vector must be shorter than x, to be looked at
_LENGTHS = 3.0, 5.0, 7.0, 9.0, 12.0, 16.0, 24.0  # log2, of the vectors that subsets are sized for
# Nominal seconds among subsets: for a double, the bits that double it, and the most.
_DOUBLE_WORK, _DOUBLING_BITS, _MOST_WORK = 0.01, 8, 3.0
_PAIRS_SIZE = 9  # columns, among which a double singles out two small terms
_FIRST_TURN = 0.004


def identify(
    x: Any,
    constants: Any = None,
    *,
    noise: Any = None,
    exact: bool = False,
    time_limit: float | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: bool | Report = False,
) -> Fit:
    """Find a closed form for a real number, or say that its digits single out none.

    It tries fractions, algebraic numbers, sums of a few of 50 constants, and products of powers.
    If only the last two digits miss the form, the verdict is `noisy`; `noise=0` forbids that.

    >>> identify("1.5479824021577423046560767677530").formula()
    'x = -7/2*zeta(3) + 2*pi*catalan'
    >>> print(identify(0.7236067977499790).sympy())
    sqrt(5)/10 + 1/2

    With too few digits there is no `coef`, and `candidates` holds the best guesses:

    >>> guess = identify("3.14159")
    >>> guess.coef, guess.columns[0], guess.digits_needed
    (None, 'pi', 5)

    Args:
        x: One real number, of up to 2,000 digits.
        constants: More terms and factors: a dict of names and numbers, or SymPy expressions.
        noise: A bound on the error of x, which adds to that of its digits.

    The other options are those of `solve`.
    """
    with running(time_limit, n_jobs, progress) as effort:
        data = with_noise(as_vector(x, "x", exact=exact), noise)
        if data.real.shape[0] != 1 or data.imaginary is not None:
            raise InputError("x must be one real number; of a complex one, identify each part")
        data = Data(data.real, None, ("x",))
        if data.real.is_exact:
            problem = pose(replace(as_matrix([[1]]), names=(ONE,)), data)
            return conclude(Rewrite(problem), attempt(problem, effort), effort)
        search = _Search(data, constants, noise is None, whole_number(seed, "seed", 0), effort)
        with suppress(OutOfTime):
            for guess in search.guesses():
                if guess.ruling.accepts:
                    return search.answer(guess)
        return search.unanswered()


class _Guess(NamedTuple):
    """`bits` name it, `miss` is log2 of its distance from x, and `ruling` pays for every form."""

    terms: Sum
    bits: float
    ruling: Ruling
    miss: float


class _Search:
    def __init__(self, x: Data, constants: Any, may_slip: bool, seed: int, effort: Effort) -> None:
        middle, radius = arithmetic.parts(x)[0].midpoints()[0, 0], arithmetic.radii(x)[0, 0]
        self._x, self._disc = x, Disc(middle, Fraction(0), radius)
        self._bits = max(log2(abs(middle)) - log2(radius), 0.0)
        if self._bits > (MOST_DIGITS + 1) * BITS_PER_DIGIT:
            raise InputError(f"x has more than the limit of {MOST_DIGITS:,} digits")
        self._precision = _ROUND_BITS * math.ceil((self._bits + _GUARD_BITS) / _ROUND_BITS)
        self._forms = forms(x, constants, self._precision)
        self._may_slip, self._seed, self._effort = may_slip, seed, effort
        self._margin = min(_MOST_MARGIN, self._bits - _SIMPLE_BITS - _MOST_MARGIN)
        self._seen: set[tuple[int, Vector]] = set()
        self._kept: list[_Guess] = []

    def guesses(self) -> Iterator[_Guess]:
        """One lattice for each form, then the algebraic numbers, all pairs, and random subsets."""
        effort, bits = self._effort, self._bits
        for form in self._forms:
            yield from self._judged(form, self._among(form, [*range(len(form.odds))]))
        yield from self._algebraic()
        for form in self._forms[-2:]:
            for columns in covering([0], len(form.odds), _PAIRS_SIZE):
                yield from self._judged(form, self._among(form, columns))
        if bits > subset_bits(
            len(self._forms[-2].odds), _LENGTHS[-2]
        ):  # the whole had digits enough
            return
        doublings = min((bits - 53) / _DOUBLING_BITS, math.log2(_MOST_WORK / _DOUBLE_WORK))
        end = math.inf if effort.deadline else effort.work + _DOUBLE_WORK * 2**doublings
        turn, before = _FIRST_TURN, -1.0
        while before < effort.work < end:
            effort.report("searching subsets", effort.share_used(0, end))
            before, self._seed = effort.work, self._seed + 1
            for form in self._forms[1:]:
                # The subsets of a long list are many, so it gets more of the work.
                meter = effort.part(min(turn * (len(form.odds) / 50) ** 2, end - effort.work))
                problem = replace(form.problem, seed=self._seed)
                yield from self._judged(
                    form, subsets.search(problem, bits, form.odds, meter, _LENGTHS, self._margin)
                )
                effort.spend(meter.work)
            turn *= 2

    def _among(self, form: Form, columns: list[int]) -> Iterator[Vector]:
        return subsets.striking_vectors(
            form.problem, columns, self._bits, self._effort, self._margin
        )

    def _judged(self, form: Form, vectors: Iterator[Vector]) -> Iterator[_Guess]:
        problem = form.problem
        for vector in vectors:
            if (id(form), vector) in self._seen or not vector.terms:
                continue
            self._seen.add((id(form), vector))
            bits, misfit = few_values_bits(*vector), problem.misfit(vector)
            if len(vector.numerators) == 1:
                bits = math.log2(4 * abs(vector.numerators[0]) * vector.denominator)
            is_near = self._may_slip and misfit.residuals[0] < misfit.tolerances[0] + _SLIP_BITS
            is_simple = len(self._kept) < _GUESSES or bits < self._kept[-1].bits
            if (misfit.fits[0] or is_near) and (is_simple or bits + _SIMPLE_BITS < self._bits):
                miss = misfit.residuals[0] - log2(vector.denominator)
                miss += 0 if form.is_sum else self._disc.log2_size
                yield self._keep(form.read(vector), bits, judge(problem, vector), miss)

    def _algebraic(self) -> Iterator[_Guess]:
        degree = min(max(int(self._bits / _BITS_A_DEGREE), 2), _MOST_DEGREE)
        # With a time limit, this search would take all of it.
        root = find_polynomial(self._disc, degree, False, self._seed, Effort(n_jobs=1)).root
        if root is not None and root.fits and root.polynomial.degree() > 1:
            coefficients = [*map(int, root.polynomial.coeffs())]
            bits = sum(math.log2(4 * abs(value) + 2) for value in coefficients)
            if terms := algebraic(self._x, coefficients, self._precision):
                yield self._keep(terms, bits, Ruling(True, root.chance), root.distance)

    def _keep(self, terms: Sum, bits: float, ruling: Ruling, miss: float) -> _Guess:
        paid = ruling._replace(chance=ruling.chance + _LOOK_BITS, resolution=None)
        guess = _Guess(terms, bits, paid, miss)
        is_new = all(terms != other.terms for other in self._kept)
        if is_new and ruling.fits and (bits < _SIMPLE_BITS or guess.ruling.chance < _PROMISING):
            self._kept = sorted([*self._kept, guess], key=lambda each: each.bits)[:_GUESSES]
        return guess

    def answer(self, guess: _Guess) -> Fit:
        vector = Vector.from_fractions([*guess.terms.values()])
        fitting = frozenset([vector] if guess.ruling.fits else [])
        found = Findings(witnesses=fitting, rulings={vector: guess.ruling}, answer=vector)
        named = _Named(self._forms[0].problem, guess, self._disc.log2_size)
        return conclude(named, found, self._effort)

    def unanswered(self) -> Fit:
        effort, kept = self._effort, self._kept
        found = Findings(obstacle=TIMEOUT if effort.is_spent else None)
        fit = conclude(Rewrite(self._forms[0].problem), found, effort)
        notes, digits = [fit.notes[0] if found.obstacle else note("no_closed_form")], None
        if kept and kept[0].miss == -math.inf:  # more zeros would be no evidence
            notes.append(note("exact_guess"))
        elif kept:
            ruling = kept[0].ruling
            digits = (
                math.ceil(max(ruling.chance - SIGNIFICANT, ruling.lacking) * DIGITS_PER_BIT) + 1
            )
            notes.append(note("guesses", digits))
        else:
            notes.append(note("no_guess"))
        columns = tuple(dict.fromkeys(name for guess in kept for name in guess.terms))
        return Fit(
            fit.status,
            message(tuple(notes)),
            candidates=tuple(tuple(g.terms.get(c, Fraction(0)) for c in columns) for g in kept),
            columns=columns,
            target="x",
            digits_needed=digits,
            notes=tuple(notes),
            settled=(None,) * len(columns),
        )


class _Named(Rewrite):
    """x as the closed form of a guess, whichever search found that."""

    def __init__(self, problem: Problem, guess: _Guess, size: float) -> None:
        super().__init__(problem)
        self._guess, self._size = guess, size

    def columns(self, candidates: Sequence[Vector]) -> tuple[str, ...]:
        return tuple(self._guess.terms)

    def agreement(self, vector: Vector) -> Agreement:
        return Agreement.at(self._guess.miss, self._size - self._guess.miss)
