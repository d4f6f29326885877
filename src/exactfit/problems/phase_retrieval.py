"""Real coefficients from the magnitudes of ``X b`` alone."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import product as choices
from typing import Any, TypeAlias

import numpy as np

from exactfit.errors import InputError
from exactfit.evidence.findings import Findings
from exactfit.evidence.verdict import decide, evidence
from exactfit.model.prior import Allowed
from exactfit.model.problem import Problem, pose
from exactfit.model.vector import Vector
from exactfit.numbers import arithmetic
from exactfit.numbers.arithmetic import exact_table, product, take
from exactfit.numbers.convert import as_matrix, as_vector
from exactfit.numbers.matrix import Data
from exactfit.results.fit import Fit, Status
from exactfit.rewrites.alphabet import Alphabet, box_of, first_positions, restated, spelt_names
from exactfit.rewrites.generators import spell
from exactfit.rewrites.magnitudes import (
    item_factors,
    pairs,
    product_box,
    square_root,
    squared,
    with_signs,
)
from exactfit.routes.table import attempt, investigate
from exactfit.runtime.effort import Effort
from exactfit.runtime.progress import Report
from exactfit.runtime.running import running

# The coefficients that a vector stands for, with the sign that is reported; None if not allowed.
Decode: TypeAlias = Callable[[Vector], Sequence[Any] | None]

_FEW_VECTORS = 4096
_MAX_ITEMS = 64  # of an alphabet for complex X: all their products are spelt


def phase_retrieval(
    X: Any,
    magnitudes: Any,
    *,
    denominator: int | None = None,
    max_denominator: int | None = None,
    bounds: Any = None,
    alphabet: Any = None,
    noise: Any = None,
    sigma: Any = None,
    exact: bool = False,
    max_candidates: int = 2,
    time_limit: float | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: bool | Report = False,
) -> Fit:
    """Find real coefficients b from ``|X b|``, for real or complex X.

    The data cannot tell b from -b. If both are allowed, the first non-zero entry is positive.

    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(2, 6))
    >>> [*map(int, phase_retrieval(X, abs(X @ [-3, 1, 4, -1, 5, 9])).coef)]
    [3, -1, -4, 1, -5, -9]

    The options are those of `solve`. For complex X, the unknowns are the p (p + 1) / 2 products
    of coefficients, which take many more digits.
    """
    with running(time_limit, n_jobs, progress) as effort:
        data = as_matrix(X, exact=exact, flat="row")
        m = as_vector(magnitudes, "magnitudes", exact=exact, like=data)
        if m.imaginary is not None:
            raise InputError("magnitudes must be real")
        asked = pose(
            replace(data, imaginary=None),
            m,
            denominator=denominator,
            max_denominator=max_denominator,
            bounds=bounds,
            noise=noise,
            sigma=sigma,
            exact=exact,
            max_candidates=max_candidates,
            seed=seed,
        )
        if (noise := asked.equations.noise) is not None:
            m = arithmetic.widened(m, extra=noise.bound[:, None])
        if (negative := m.real.rational().midpoints() < -arithmetic.radii(m)).any():
            raise InputError(f"magnitudes, row {negative.argmax()}: must not be negative")
        letters = None if alphabet is None else Alphabet(alphabet, m, asked.allowed, exact)
        if letters is not None and letters.values.imaginary is not None:
            raise InputError("alphabet must be real")
        is_complex = data.imaginary is not None and data.imaginary.rational().numerators.any()
        if is_complex:
            fit = _by_products(data, m, asked, letters, effort)
        else:
            fit = _by_signs(Data(data.real), m, asked, letters, effort)
        note = " The data tell b only up to its sign." * bool(fit.candidates)
        return replace(fit, message=fit.message + note, dependencies=())


def _either_sign(vector: Vector) -> list[Vector]:
    """The vector and its opposite; the one whose first non-zero entry is positive comes first."""
    opposite = Vector(tuple(-value for value in vector.numerators), vector.denominator)
    return sorted([vector, opposite], reverse=True)


def _oriented(vector: Vector | None, allowed: Allowed) -> Sequence[Fraction] | None:
    signs = _either_sign(vector) if vector is not None else []
    return next((b.fractions() for b in signs if allowed.admits(b)), None)


def _oriented_items(options: Iterable[Sequence[Any]], letters: Alphabet) -> list[Any] | None:
    admitted = [positions for positions in options if letters.admits(positions)]
    best = max(admitted, key=lambda ks: [letters.numbers[k] for k in ks], default=None)
    return None if best is None else [letters.items[k] for k in best]


def _reaches(allowed: Allowed) -> list[Fraction | None]:
    """The largest size of each coefficient."""
    return [
        None if low is None or high is None else max(abs(low), abs(high))
        for low, high in zip(allowed.low, allowed.high, strict=True)
    ]


def _as_asked(problem: Problem, asked: Problem, names: Sequence[str]) -> Problem:
    columns = (*names, *(f"sign{k}" for k in range(1, problem.equations.unknowns - len(names) + 1)))
    return replace(
        asked,
        equations=problem.equations,
        allowed=problem.allowed,
        samples=problem.samples,
        columns=columns,
    )


def _by_signs(X: Data, m: Data, asked: Problem, letters: Alphabet | None, effort: Effort) -> Fit:
    names, allowed = asked.columns, asked.allowed
    if letters is None:

        def decode(vector: Vector) -> Sequence[Any] | None:
            return _oriented(vector, asked.allowed)

    else:
        spelling = spell(letters.values, exact_table([[0]]), effort)
        positions = first_positions([*map(tuple, spelling.words.tolist())])
        X, names = spelling.expand(X, spelling.error), spelt_names(names, spelling)
        allowed = box_of(spelling.words, len(asked.columns))

        def decode(vector: Vector) -> Sequence[Any] | None:
            words = (spelling.split(b.numerators) for b in _either_sign(vector))
            return _oriented_items(([*map(positions.get, each)] for each in words), letters)

    def unknowns(vector: Vector) -> Vector:
        return Vector.of(vector.numerators[: len(names)], vector.denominator)

    high = tuple(_reaches(allowed))
    low = tuple(reach and -reach for reach in high)
    allowed = replace(allowed, low=low, high=high, accept=lambda b: decode(b) is not None)
    for problem, is_last in with_signs(X, m, allowed):
        problem = _as_asked(problem, asked, names)
        found = investigate(problem, effort) if is_last else attempt(problem, effort, work=0)
        # Where errors let both signs of a row fit, one b comes up more than once.
        ordered = sorted(found.fitting, key=lambda v: (v == found.solution, v.complexity()))
        found.fitting = set({_either_sign(unknowns(v))[0]: v for v in ordered}.values())
        status, vectors = decide(found)
        if found.complete or found.timed_out or status is Status.LIKELY:
            break
    found.suspect_rows = ()  # the search numbers its rows in its own order
    fit = restated(found, asked, lambda vector: decode(unknowns(vector)) or ())
    if not vectors:
        return fit
    fields: dict[str, Any] = _evidence(X, m, unknowns(vectors[0])) | {"chance": fit.chance}
    unseen = asked.samples - found.problem.samples if fit.coef is not None else 0
    return replace(fit, held_out_rows=unseen, **fields)


def _evidence(X: Data, m: Data, b: Vector) -> dict[str, Any]:
    """How b does on all rows, each with the sign that b gives it."""
    sums = pose(X, None).equations.misfit(b.numerators, 0).mantissas
    y = product(m, exact_table(np.where(sums < 0, -1, 1)[:, None].tolist()))
    return evidence(Findings(pose(X, y)), b)


def _by_products(X: Data, m: Data, asked: Problem, letters: Alphabet | None, effort: Effort) -> Fit:
    p, given = len(asked.columns), asked.allowed
    X, y = squared(X, m)
    names = tuple(f"{asked.columns[i]}*{asked.columns[j]}" for i, j in pairs(p))
    decode: Decode
    every: Iterable[Vector] | None = None  # the products of all allowed vectors, if they are few
    if letters is None:
        allowed, decode = (
            product_box(given, p),
            lambda v: _oriented(square_root(v, p), given),
        )
        if given.is_boxed and given.denominator:
            grids = [range(low or 0, (high or 0) + 1) for low, high in given.ranges()]
            if math.prod(grid.stop - grid.start for grid in grids) <= _FEW_VECTORS:
                q = given.denominator**2
                every = (Vector.of([b[i] * b[j] for i, j in pairs(p)], q) for b in choices(*grids))
    else:
        count = len(letters.items)
        if count > _MAX_ITEMS:
            raise InputError(f"for complex X, the alphabet may have at most {_MAX_ITEMS} items")
        left, right = np.array(pairs(count)).T
        products = product(take(letters.values, columns=left), take(letters.values, columns=right))
        spelling = spell(products, exact_table([[0]]), effort)
        table = dict(zip(pairs(count), map(tuple, spelling.words.tolist()), strict=True))
        table |= {(j, i): word for (i, j), word in table.items()}
        X, names = spelling.expand(X, spelling.error), spelt_names(names, spelling)
        allowed = box_of(spelling.words, len(pairs(p)))
        if count**p <= _FEW_VECTORS:
            every = (
                Vector(sum((table[b[i], b[j]] for i, j in pairs(p)), ()), 1)
                for b in choices(range(count), repeat=p)
            )

        def decode(vector: Vector) -> Sequence[Any] | None:
            words = dict(zip(pairs(p), spelling.split(vector.numerators), strict=True))
            return _oriented_items(item_factors(words, table, p, count), letters)

    allowed = replace(allowed, accept=lambda vector: decode(vector) is not None)
    problem = _as_asked(replace(pose(X, y), allowed=allowed), asked, names)
    found = investigate(problem, effort) if every is None else attempt(problem, effort, work=0)
    if every is not None and not (found.complete or found.timed_out):
        # Dependent products, as those of Fourier rows are, leave the lattice too many points.
        for vector in filter(found.fits, every):
            found.offer(vector)
        found.complete, found.dependencies, found.kernel = True, [], []
    return restated(found, asked, lambda vector: decode(vector) or ())
