"""The polynomial of a number: lattices on its powers propose multiples, and FLINT factors them."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from flint import fmpz_poly

from exactfit.evidence.findings import Findings, Proof
from exactfit.evidence.judge import SIGNIFICANT
from exactfit.evidence.roots import Disc, Root, nearest_root
from exactfit.model import bits_needed
from exactfit.model.posing import pose
from exactfit.model.problem import Problem
from exactfit.model.vector import Vector
from exactfit.numbers import arithmetic
from exactfit.numbers.logarithms import DIGITS_PER_BIT, log2
from exactfit.results.notes import note
from exactfit.routes.reduction.stages import MAX_RANK
from exactfit.routes.relations import coarser
from exactfit.routes.table import attempt, investigate
from exactfit.runtime.effort import Effort

_QUICK_DEGREE = 32  # up to here, a lattice costs little more than a smaller one
_EVERY_DEGREE = 64  # beyond, the degrees that are tried lie a sixteenth apart
_MAX_STRIDE = 12
_GUARD_BITS = 32
_ACCIDENTS = 5  # the simplest, of which one may be borne out by its root
_LEAST_HEIGHT = -1.5  # log2; a degree at which the digits reach less is not worth a search
_MANY_BITS = 100  # with more, a few that may have slipped are not missed


class _Look(NamedTuple):
    """One search: for a polynomial in x^stride, with an error that is `drop` bits larger."""

    degree: int
    stride: int = 1
    drop: int = 0


class Outcome(NamedTuple):
    """The last search, the highest degree covered, and the root if a polynomial was found."""

    problem: Problem
    degree: int
    found: Findings
    root: Root | None = None

    @property
    def is_final(self) -> bool:
        return self.root is not None or self.found.timed_out


def find_polynomial(
    x: Disc, max_degree: int, may_be_noisy: bool, seed: int, effort: Effort
) -> Outcome:
    if x.radius and x.bits >= abs(x.log2_size) + 2:  # else a coefficient would be as long as x
        return _search(x, max_degree, may_be_noisy, seed, effort)
    alone = pose(arithmetic.exact_table([[x.real]], [[x.imaginary]]), None)
    return Outcome(alone, max_degree, *(_out_of_reach(x) if x.radius else _exact(x, max_degree)))


def _exact(x: Disc, max_degree: int) -> tuple[Findings, Root | None]:
    monic = [x.real**2 + x.imaginary**2, -2 * x.real] if x.imaginary else [-x.real]
    if len(monic) > max_degree:
        return Findings(proof=Proof()), None
    vector = Vector.from_fractions([*monic, x.real**0])
    root = Root(fmpz_poly([*vector.numerators]), True, -math.inf, -math.inf, -math.inf)
    return Findings(proof=Proof(frozenset([vector]))), root


def _out_of_reach(x: Disc) -> tuple[Findings, Root | None]:
    """For x within its error of zero, or with more zeros before or after it than it has digits."""
    if not x.imaginary and abs(x.real) < x.radius:
        zero = nearest_root(fmpz_poly([0, 1]), x)
        if zero.chance < SIGNIFICANT:
            return Findings(), zero
    lacking = abs(x.log2_size) - x.bits if x.bits else 0
    digits = math.ceil((lacking + _GUARD_BITS) * DIGITS_PER_BIT)
    return Findings(obstacle=note("too_few_digits_for_size", digits)), None


def _ladder(degree: int, least: int) -> list[int]:
    """Degrees that double up to this one."""
    return [degree] if degree <= least else [*_ladder((degree + 1) // 2, least), degree]


def _first_looks(top: int, bits: float, drops: list[int]) -> list[_Look]:
    """The likeliest. A degree above the true one finds multiples, but takes more digits."""
    slip = min(drops, default=0) if bits > _MANY_BITS else 0
    return [_Look(degree, drop=slip) for degree in _ladder(top, _QUICK_DEGREE)]


def _second_looks(top: int, max_degree: int, drops: list[int]) -> Iterator[_Look]:
    degree = 1
    while degree < top:
        yield _Look(degree)
        degree += 1 if degree < _EVERY_DEGREE else degree // 16
    yield _Look(top)
    for stride in range(2, min(max_degree, _MAX_STRIDE) + 1):
        for degree in _ladder(min(top, max_degree // stride), 2):
            yield _Look(degree, stride)
    for drop in drops:
        yield from (_Look(degree, drop=drop) for degree in _ladder(top, 1))


def _search(x: Disc, max_degree: int, may_be_noisy: bool, seed: int, effort: Effort) -> Outcome:
    bits = x.bits
    # The powers of a number above 1 grow without bound; 1 / x has the same polynomial, reversed.
    inverted = x.log2_size > 0
    small = x.inverse() if inverted else x
    top = min(max_degree, MAX_RANK - 1)
    while (
        top > 1
        and bits_needed.reachable_log2_height(top, bits * (1 + bool(x.imaginary))) < _LEAST_HEIGHT
    ):
        top -= 1
    lost = min(bits, _MAX_STRIDE * abs(small.log2_size))  # to the leading zeros of x^stride
    places = max(0, int(lost - log2(small.radius))) + _GUARD_BITS

    accidents: list[fmpz_poly] = []  # that fit, in case nothing significant does

    def look_at(look: _Look, deep: bool = False) -> Outcome:
        powers = arithmetic.powers(
            small.real,
            small.imaginary,
            small.radius * 2**look.drop,
            look.degree * look.stride,
            places,
        )
        problem = pose(
            arithmetic.take(powers, columns=slice(0, None, look.stride)), None, seed=seed
        )
        problem = replace(problem, may_have_few_values=False)  # the strides are for that
        found = investigate(problem, effort) if deep else attempt(problem, effort, 0)
        if found.solution is None:
            if found.shortest is not None and found.shortest.square > 1:
                accidents.append(polynomial(found.shortest, look))
            return Outcome(problem, top, found)
        root = _best_factor(polynomial(found.solution, look), x)
        is_answer = root and root.chance < SIGNIFICANT and (root.fits or may_be_noisy)
        accidents.extend([root.polynomial] if root and root.fits else [])
        return Outcome(problem, top, found, root if is_answer else None)

    def polynomial(relation: Vector, look: _Look) -> fmpz_poly:
        return fmpz_poly([*relation.numerators[:: -1 if inverted else 1]]).inflate(look.stride)

    drops = coarser(bits) if may_be_noisy else []
    first = _first_looks(top, bits, drops)
    for look in first:
        if (outcome := look_at(look)).is_final:
            return outcome
    for look in dict.fromkeys(_second_looks(top, max_degree, drops)):
        again = None if look in first else effort.look_again(partial(look_at, look))
        if again is not None and again.is_final:
            return again
    outcome = effort.look_again(partial(look_at, _Look(top), deep=True)) or outcome
    roots = (_best_factor(each, x) for each in sorted(accidents, key=_length)[:_ACCIDENTS])
    simplest = next((root for root in roots if root and root.fits), None)
    return outcome._replace(root=outcome.root or simplest)


def _length(polynomial: fmpz_poly) -> float:
    """About the bits that it takes to write down."""
    deflated = polynomial.deflation()[0]
    return sum(log2(2 * abs(int(value)) + 2) for value in deflated.coeffs())


def _best_factor(multiple: fmpz_poly, x: Disc) -> Root | None:
    """The irreducible factor whose root is nearest to x."""
    factors = [factor for factor, _ in multiple.factor()[1] if factor[0]]
    if not factors:
        return None
    root = min((nearest_root(factor, x) for factor in factors), key=lambda root: root.distance)
    if root.chance >= SIGNIFICANT and root.fits:  # as x^105 - 1 is simpler than its factors
        root = root._replace(chance=min(root.chance, nearest_root(multiple, x).chance))
    return root
