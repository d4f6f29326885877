"""The polynomial that an algebraic number satisfies: lattices propose, and its root decides."""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

from flint import fmpz_poly

from exactfit.errors import InputError
from exactfit.evidence.findings import Findings
from exactfit.evidence.relation_verdict import answer_text, coarser, no_answer, with_noise
from exactfit.evidence.roots import Disc, Root, nearest_root
from exactfit.evidence.significance import SIGNIFICANT
from exactfit.model import bits_needed
from exactfit.model.problem import pose
from exactfit.model.vector import Vector
from exactfit.numbers import arithmetic
from exactfit.numbers.convert import as_vector
from exactfit.numbers.logarithms import log2
from exactfit.numbers.options import whole_number
from exactfit.numbers.printing import rough
from exactfit.results.fit import Fit, Status
from exactfit.results.formulas import Power
from exactfit.routes.elimination import MAX_RANK
from exactfit.routes.table import attempt, investigate
from exactfit.runtime.effort import Effort
from exactfit.runtime.progress import Report
from exactfit.runtime.running import running

_QUICK_DEGREE = 32  # up to here, a lattice costs little more than a smaller one
_EVERY_DEGREE = 64  # beyond, the degrees that are tried lie a sixteenth apart
_MAX_STRIDE = 12
_GUARD_BITS = 32


class _Look(NamedTuple):
    """One search: for a polynomial in x^stride, with an error that is `drop` bits larger."""

    degree: int
    stride: int = 1
    drop: int = 0


def minimal_polynomial(
    x: Any,
    max_degree: int,
    *,
    noise: Any = None,
    exact: bool = False,
    time_limit: float | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: bool | Report = False,
) -> Fit:
    """Find the irreducible integer polynomial that has the real or complex root x.

    `coef` runs from the constant to the leading term, which is positive.

    >>> minimal_polynomial("3.14626436994197234232913506571557", 20).formula()
    '1 - 10*x^2 + x^4 = 0'
    >>> minimal_polynomial(3.141592653589793, 20).status.value
    'insufficient'

    Args:
        x: One number.
        max_degree: The largest degree to try. A generous one costs only time.
        noise: A bound on the error of x, which adds to that of its digits.

    The other options are those of `solve`.
    """
    with running(time_limit, n_jobs, progress) as effort:
        max_degree, seed = whole_number(max_degree, "max_degree", 1), whole_number(seed, "seed", 0)
        disc = _read(x, noise, exact)
        if not disc.radius:
            return _exact_fit(disc, max_degree)
        if disc.bits < abs(disc.log2_size) + 2:  # a coefficient would be as long as x
            return _unreachable_fit(disc)
        return _search(disc, max_degree, noise is None, seed, effort)


def _read(x: Any, noise: Any, exact: bool) -> Disc:
    data = with_noise(as_vector(x, "x", exact=exact), noise)
    if data.real.shape[0] != 1:
        raise InputError(f"x must be a single number, but it has {data.real.shape[0]}")
    real, imaginary, *_ = [
        *(part.midpoints()[0, 0] for part in arithmetic.parts(data)),
        Fraction(0),
    ]
    radius = arithmetic.radii(data)[0, 0]
    return Disc(real, imaginary if abs(imaginary) > radius else Fraction(0), radius)


def _names(degree: int) -> tuple[str, ...]:
    return ("1", "x", *(Power(f"x^{k}") for k in range(2, degree + 1)))


def _fit(status: Status, message: str, coefficients: Any, **fields: Any) -> Fit:
    coef = tuple(Fraction(int(value)) for value in coefficients)
    return Fit(status, message, coef, (coef,), columns=_names(len(coef) - 1), target=None, **fields)


def _exact_fit(x: Disc, max_degree: int) -> Fit:
    monic = [x.real**2 + x.imaginary**2, -2 * x.real] if x.imaginary else [-x.real]
    if len(monic) > max_degree:
        message = "It is proved that none exists: x is not real, so its degree is at least 2."
        return Fit(Status.NONE, message, columns=_names(max_degree), target=None)
    coefficients = Vector.from_fractions([*monic, Fraction(1)]).numerators
    message = "x is exact, so this is its minimal polynomial."
    return _fit(Status.UNIQUE, message, coefficients, residual=rough(0), row_digits=(math.inf,))


def _ladder(degree: int, least: int) -> list[int]:
    """Degrees that double up to this one."""
    return [degree] if degree <= least else [*_ladder((degree + 1) // 2, least), degree]


def _looks(top: int, max_degree: int, bits: float, may_be_noisy: bool) -> Iterator[_Look]:
    """The likeliest first. A degree above the true one finds multiples, but takes more digits."""
    drops = coarser(bits) if may_be_noisy else []
    slip = min(drops, default=0) if bits > 100 else 0
    yield from (_Look(degree, drop=slip) for degree in _ladder(top, _QUICK_DEGREE))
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


def _unreachable_fit(x: Disc) -> Fit:
    """For x within its error of zero, or with more zeros before or after it than it has digits."""
    if not x.imaginary and abs(x.real) < x.radius:
        zero = nearest_root(fmpz_poly([0, 1]), x)
        if zero.chance < SIGNIFICANT:
            return _root_fit(zero, x)
    lacking = abs(x.log2_size) - x.bits if x.bits else 0
    digits = math.ceil((lacking + _GUARD_BITS) * math.log10(2))
    message = (
        "x has too few digits for its size: no polynomial can be significant. Give at least"
        f" {digits:,} more digits; if x is exact as written, pass exact=True."
    )
    return Fit(Status.INSUFFICIENT, message, target=None, digits_needed=digits)


def _search(x: Disc, max_degree: int, may_be_noisy: bool, seed: int, effort: Effort) -> Fit:
    bits = x.bits
    # The powers of a number above 1 grow without bound; 1 / x has the same polynomial, reversed.
    inverted = x.log2_size > 0
    small = x.inverse() if inverted else x
    top = min(max_degree, MAX_RANK - 1)
    while top > 1 and bits_needed.reachable_log2_height(top, bits * (1 + bool(x.imaginary))) < -1.5:
        top -= 1
    lost = min(bits, _MAX_STRIDE * abs(small.log2_size))  # to the leading zeros of x^stride
    places = max(0, int(lost - log2(small.radius))) + _GUARD_BITS

    def look_at(look: _Look, deep: bool = False) -> tuple[Findings, Root | None]:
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
        found = investigate(problem, effort) if deep else attempt(problem, effort, work=0)
        if found.solution is None:
            return found, None
        coefficients = list(found.solution.numerators[:: -1 if inverted else 1])
        root = _best_factor(fmpz_poly(coefficients).inflate(look.stride), x)
        return found, root if root and (root.fits or may_be_noisy) else None

    for look in dict.fromkeys(_looks(top, max_degree, bits, may_be_noisy)):
        found, root = look_at(look)
        if root is not None or found.timed_out:
            break
    else:
        found, root = look_at(_Look(top), deep=True)
    if root is not None:
        return replace(_root_fit(root, x), trace=tuple(found.trace))
    if found.timed_out or found.solution is not None:
        found.solution, found.dependencies, found.height = None, [], None
    return replace(no_answer(found, f"polynomial of degree up to {top}"), columns=_names(top))


def _best_factor(multiple: fmpz_poly, x: Disc) -> Root | None:
    """The irreducible factor whose root x is, if that or the multiple is significant."""
    factors = [factor for factor, _ in multiple.factor()[1] if factor[0]]
    if not factors:
        return None
    root = min((nearest_root(factor, x) for factor in factors), key=lambda root: root.distance)
    if root.chance >= SIGNIFICANT and root.fits:  # as x^105 - 1 is simpler than its factors
        root = root._replace(chance=nearest_root(multiple, x).chance)
    return root if root.chance < SIGNIFICANT else None


def _root_fit(root: Root, x: Disc) -> Fit:
    status = Status.LIKELY if root.fits else Status.NOISY
    matched = x.log2_size - root.distance if root.distance > -math.inf else math.inf
    residual = 0 if root.residual == -math.inf else Fraction(2 ** (root.residual % 1))
    fields = {
        "residual": rough(residual and residual * Fraction(2) ** math.floor(root.residual)),
        "row_digits": (round(max(0.0, matched) * math.log10(2), 1),),
        "chance": 2.0 ** max(-996.0, root.chance),
    }
    message = answer_text("polynomial", status, fields)
    return _fit(status, message, root.polynomial.coeffs(), **fields)
