"""Coefficients from a known finite set, as bounded integers that spell its items."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from exactfit.errors import InputError
from exactfit.evidence.findings import Findings
from exactfit.evidence.verdict import to_fit
from exactfit.model.equations import TYPICAL_SHARE, Noise
from exactfit.model.float_equations import equations_for
from exactfit.model.prior import Allowed
from exactfit.model.problem import Problem, pose
from exactfit.model.vector import Vector
from exactfit.numbers import arithmetic
from exactfit.numbers.arithmetic import centres, difference, take
from exactfit.numbers.logarithms import log2
from exactfit.numbers.matrix import Data
from exactfit.numbers.stacking import exact_floats, hstack
from exactfit.results.fit import Fit, Status
from exactfit.rewrites.generators import Spelling, is_rational, read_alphabet, spell, spell_one_hot
from exactfit.routes.table import attempt, investigate
from exactfit.runtime.effort import Effort

_LARGE = 100_000  # entries of X: beyond, rewriting them costs more than a coarser grid saves
_MAX_ONE_HOT = 12


class Alphabet:
    """The user's items, and what the other options allow of them."""

    def __init__(self, alphabet: Any, y: Data, allowed: Allowed, exact: bool) -> None:
        self.items, self.values = read_alphabet(alphabet, y, exact)
        self.numbers: list[Fraction] = self.values.real.rational().midpoints()[0].tolist()
        self._allowed = allowed
        if not is_rational(self.values) and (allowed.denominator or allowed.max_denominator):
            raise InputError("an alphabet with irrational items takes no denominator")
        if self.values.imaginary is not None and allowed.low:
            raise InputError("an alphabet with complex items takes no bounds")

    def admits(self, positions: Sequence[int | None]) -> bool:
        """Whether all positions are those of items, and these meet the other options."""
        numbers = [self.numbers[k] for k in positions if k is not None]
        return len(numbers) == len(positions) and (
            self._allowed == Allowed() or self._allowed.admits(Vector.from_fractions(numbers))
        )


def first_positions(keys: Sequence[Any]) -> dict[Any, int]:
    """Of items that are equal, the first stands for all."""
    return {key: k for k, key in reversed(list(enumerate(keys)))}


def solve_in_alphabet(X: Data, y: Data, effort: Effort, alphabet: Any, **options: Any) -> Fit:
    """`solve` for coefficients that are items of `alphabet`."""
    problem = pose(X, y, **options)
    letters = Alphabet(alphabet, y, problem.allowed, options.get("exact", False))
    values, (rows, p) = letters.values, (problem.samples, problem.equations.unknowns)
    if is_rational(values) and rows * p > _LARGE:
        return _on_common_denominator(problem, letters, effort)
    if problem.intercept:
        X = hstack([X, Data(exact_floats(np.ones((rows, 1))))])
    origin = take(values, columns=[int(arithmetic.sizes(values).argmin())])
    errors: dict[str, Any] = {name: options.get(name) for name in ("noise", "sigma")}
    is_exact = all(part.is_exact for part in arithmetic.parts(values))
    item_parts, original = [letters.numbers], problem.equations
    if is_exact and values.imaginary is not None:
        item_parts.append(values.imaginary.rational().midpoints()[0].tolist())
        turned = arithmetic.product(X, arithmetic.exact_table([[0]], [[1]]))
        original = pose(hstack([X, turned]), y, **errors).equations

    def search(spelling: Spelling, run: Callable[[Problem, Effort], Findings]) -> Fit:
        positions = first_positions([*map(tuple, spelling.words.tolist())])

        def read(vector: Vector) -> list[Any]:
            return [positions.get(word) for word in spelling.split(vector.numerators)]

        def fits(vector: Vector) -> bool:
            numbers = [part[k] for part in item_parts for k in read(vector)]
            return bool(original.misfit(*Vector.from_fractions(numbers)).fits.all())

        spelt = _spelt(problem, X, y, spelling, errors)
        allowed = replace(spelt.allowed, accept=lambda vector: letters.admits(read(vector)))
        spelt = replace(spelt, allowed=allowed, confirm=fits if is_exact else None)
        found = run(spelt, effort)
        fit = restated(found, problem, lambda vector: [letters.items[k] for k in read(vector)])
        return replace(fit, dependencies=_among_columns(fit, problem, spelling))

    spelling = spell(values, origin, effort)
    few = 2 < len(letters.items) <= _MAX_ONE_HOT and spelling.words.any()
    one_hot = spell_one_hot(values, origin) if few else spelling
    if one_hot.bits_needed(p) >= spelling.bits_needed(p):
        return search(spelling, investigate)
    fit = search(spelling, attempt)
    if fit.status is not Status.INSUFFICIENT:
        return fit
    second = search(one_hot, investigate)
    return fit if second.status is Status.INSUFFICIENT else second


def restated(found: Findings, problem: Problem, decode: Callable[[Vector], Sequence[Any]]) -> Fit:
    """The verdict on a rewritten form of `problem`, in the terms of that."""
    found.height = None
    fit = to_fit(found)
    if fit.status is Status.AMBIGUOUS and len(fit.candidates) < min(2, problem.max_candidates):
        # The rewritten columns are dependent, but no second allowed vector has turned up.
        message = "The candidate fits, but the search could not tell whether others do too."
        fit = replace(fit, status=Status.INSUFFICIENT, message=message)
    candidates = tuple(tuple(decode(Vector.from_fractions(vector))) for vector in fit.candidates)
    return replace(
        fit,
        message=re.sub(r"For numerators up to \S+ about", "About", fit.message),
        coef=None if fit.coef is None else candidates[0],
        candidates=candidates,
        columns=problem.columns,
        target=problem.targets[0],
        intercept=problem.intercept,
    )


def _on_common_denominator(problem: Problem, letters: Alphabet, effort: Effort) -> Fit:
    numbers, p = letters.numbers, problem.equations.unknowns
    positions = first_positions(numbers)

    def read(vector: Vector) -> list[Any]:
        return [*map(positions.get, vector.fractions())]

    allowed = Allowed(
        Vector.from_fractions(numbers).denominator,
        low=(min(numbers),) * p,
        high=(max(numbers),) * p,
        accept=lambda vector: letters.admits(read(vector)),
    )
    found = investigate(replace(problem, allowed=allowed), effort)
    return restated(found, problem, lambda vector: [letters.items[k] for k in read(vector)])


def box_of(words: Any, count: int) -> Allowed:
    """The integer vectors made of `count` words, each in the range of these."""
    low, high = (tuple(map(Fraction, side)) * count for side in (words.min(0), words.max(0)))
    return Allowed(1, None, low, high)


def spelt_names(names: Sequence[str], spelling: Spelling) -> tuple[str, ...]:
    if spelling.length == 1:
        return tuple(names)
    return tuple(f"{name}[{k}]" for name in names for k in range(spelling.length))


def _spelt(problem: Problem, X: Data, y: Data, spelling: Spelling, errors: Any) -> Problem:
    """The equations for the words: ``(X x generators) words = y - X origin``."""
    p, origin_size = X.real.shape[1], arithmetic.sizes(spelling.origin)[0, 0]
    if origin_size:
        y = difference(y, arithmetic.product(arithmetic.row_sums(centres(X)), spelling.origin))
    equations = pose(spelling.expand(X), y, **errors).equations
    if spelling.error or origin_size:
        # What the shift and the spelling leave out is noise, whose bound is far above its size.
        radii = arithmetic.radii(X).sum(axis=1)
        sizes = arithmetic.sizes(X).sum(axis=1) + radii
        slack = sizes * spelling.error + radii * origin_size
        typical = np.array([*map(log2, slack)]) + math.log2(TYPICAL_SHARE / math.sqrt(p))
        roundoff = y.real.rational().log2_roundoff[0]
        if roundoff > -math.inf:
            slack = slack + sizes * (origin_size * (p + 1) * Fraction(2) ** math.ceil(roundoff))
        slack, typical = np.resize(slack, equations.rows), np.resize(typical, equations.rows)
        if (declared := equations.noise) is not None:
            slack, typical = slack + declared.bound, np.logaddexp2(typical, declared.typical)
        equations = equations_for(equations.X, equations.Y, Noise(slack, typical))
    return replace(
        problem,
        equations=equations,
        allowed=box_of(spelling.words, p),
        columns=spelt_names(problem.columns, spelling),
    )


def _among_columns(fit: Fit, problem: Problem, spelling: Spelling) -> tuple[tuple[int, ...], ...]:
    """Those of the relations among the spelt columns that the columns of X satisfy."""
    slices = (
        Vector.of(relation[k :: spelling.length], 0).numerators
        for relation in fit.dependencies
        for k in range(spelling.length)
    )
    return tuple(
        relation
        for relation in dict.fromkeys(slices)
        if any(relation) and problem.equations.misfit(relation, 0).fits.all()
    )
