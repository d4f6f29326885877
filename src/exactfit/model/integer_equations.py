"""Equations in integers of any size."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import cycle
from operator import mul
from typing import Any

import numpy as np
from flint import fmpz

from exactfit.lattice import bit_planes
from exactfit.lattice.limbs import Exponents
from exactfit.model.equations import (
    TYPICAL_SHARE,
    TYPICAL_SUMMATION,
    Equations,
    IntegerRows,
    Misfit,
    Noise,
)
from exactfit.numbers.logarithms import log2
from exactfit.numbers.matrix import Data, Floats, Matrix
from exactfit.numbers.stacking import hstack
from exactfit.runtime.compiling import BitPlanes

_LONG = 1000  # bits, from which FLINT multiplies sooner than Python; measured
_FAINT, _FAR = 2.0**-300, 10**7  # a column whose squares may vanish; beyond any exponent


def _split(numerator: int, denominator: int) -> tuple[float, int]:
    """A ratio as a float and a power of two."""
    exponent = numerator.bit_length() - denominator.bit_length() if numerator else 0
    if exponent > 0:
        return numerator / (denominator << exponent), exponent
    return (numerator << -exponent) / denominator, exponent


def _dot(row: Iterable[int], factors: Iterable[Any]) -> int:
    return int(sum(map(mul, row, factors)))


def _rough_norm(sizes: list[int]) -> float:
    """log2 of about the Euclidean norm of non-negative integers."""
    return (log2(max(sizes)) + log2(sum(sizes))) / 2


class IntegerEquations(Equations):
    """Each row of ``[X | Y]`` and of its radii, times one scale that makes them all whole."""

    def __init__(self, X: Matrix, Y: Matrix, noise: Noise | None) -> None:
        super().__init__(X, Y, noise)
        both = hstack([Data(X.rational()), Data(Y.rational())]).real.rational()
        self.scales = [math.lcm(*set(row)) for row in both.denominators.tolist()]
        self.integers, radii = both.numerators, both.radii
        factors = np.array(self.scales, object)[:, None] // both.denominators
        uneven = np.flatnonzero((factors != 1).any(axis=0))
        if len(uneven):
            self.integers = self.integers.copy()
            self.integers[:, uneven] *= factors[:, uneven]
            radii = radii * factors
        self._rows, self._radii = self.integers.tolist(), radii.tolist()
        self._roundoffs = both.log2_roundoff[self.unknowns :]
        self._log2_scales = np.resize([math.log2(scale) for scale in self.scales], self.rows)

    def _per_row(self, logarithms: list[float], share: float) -> Floats:
        return np.array(logarithms) + (math.log2(share) - self._log2_scales)

    @cached_property
    def x_errors(self) -> Floats:  # type: ignore[override]
        p = self.unknowns
        errors = self._per_row([_rough_norm(row[:p]) for row in self._radii], TYPICAL_SHARE)
        roundoff = self._roundoffs.max(initial=-math.inf)
        if roundoff == -math.inf:
            return errors
        norms = [_rough_norm([*map(abs, row[:p])]) + roundoff for row in self._rows]
        return np.logaddexp2(errors, self._per_row(norms, TYPICAL_SUMMATION * math.sqrt(p)))

    @cached_property
    def y_rounding(self) -> Floats:  # type: ignore[override]
        radii = [log2(max(row[self.unknowns :], default=0)) for row in self._radii]
        return self._per_row(radii, TYPICAL_SHARE)

    def misfit(self, numerators: Sequence[int], denominator: int, target: int = 0) -> Misfit:
        sizes: list[Any] = [*map(abs, numerators)]
        column = self.unknowns + target
        roundoff = self._roundoffs[target] if self.targets else -math.inf
        factors: Sequence[Any] = numerators
        if max(sizes).bit_length() > _LONG:
            factors, sizes = [*map(fmpz, numerators)], [*map(fmpz, sizes)]
        allowances = [
            _dot(radii, sizes) + (denominator and denominator * radii[column]) if any(radii) else 0
            for radii in self._radii
        ]
        noises = [0] if self.noise is None else self.noise.bound.tolist()
        results = []
        for row, allowed, scale, noise in zip(
            self._rows, cycle(allowances), cycle(self.scales), cycle(noises)
        ):
            observed = denominator and denominator * row[column]
            residual = _dot(row, factors) - observed
            terms = 0
            if roundoff > -math.inf or not observed:
                terms = _dot(map(abs, row), sizes)
            # The allowance as a ratio of integers.
            shift = -math.ceil(roundoff) if roundoff > -math.inf else 0
            allowed = (allowed << shift) + (terms * (self.unknowns + 1) if shift else 0)
            allowed = allowed * noise.denominator + (denominator * noise.numerator * scale << shift)
            unit = noise.denominator << shift
            results.append(
                (
                    abs(residual) * unit <= allowed,
                    *_split(residual, scale),
                    log2(abs(observed) or terms),
                    log2(allowed) - math.log2(unit) + 1e-9,
                )
            )
        fits, mantissas, exponents, log2_sizes, tolerances = map(
            np.array, zip(*results, strict=True)
        )
        scales = self._log2_scales
        return Misfit(fits, mantissas, exponents, log2_sizes - scales, tolerances - scales)

    def bit_planes(
        self, centre: Sequence[int] | None, multiple: int
    ) -> tuple[BitPlanes, Exponents, Floats]:
        whole, p = self.integers.copy(), self.unknowns
        whole[:, p:] *= -multiple
        if centre is not None:
            whole[:, p:] += (whole[:, :p] @ np.array(centre, object))[:, None]
        return *bit_planes.from_integers(whole.T), self._log2_scales

    def floats(self) -> tuple[Floats, Exponents]:
        return self._floats[0].copy(), self._floats[1]

    @cached_property
    def _floats(self) -> tuple[Floats, Exponents]:
        values, exponents, p = np.empty(self.integers.shape), [], self.unknowns
        for i, (row, scale) in enumerate(zip(self._rows, cycle(self.scales))):
            top = max(max(row[:p]), -min(row[:p])).bit_length()
            shift = max(0, top - 900)
            unit, exponent = _split(1 << top, scale)
            largest = 1 << 1000
            cut = [value >> shift for value in row] if shift else row
            values[i] = cut[:p] + [max(-largest, min(value, largest)) for value in cut[p:]]
            values[i] *= math.ldexp(unit, shift - top)
            exponents.append(exponent)
        return values, np.array(exponents)

    def design(self) -> tuple[Floats, Floats, Floats]:
        values, exponents = self._floats
        X, units = values[:, : self.unknowns].copy(), np.zeros(self.unknowns)
        for j in np.flatnonzero(np.abs(X).max(axis=0) < _FAINT).tolist():  # `floats` has lost these
            pairs = zip(self.integers[:, j].tolist(), cycle(self.scales))
            mantissas, own = np.array([_split(*pair) for pair in pairs]).T
            units[j] = (own - exponents).max(where=mantissas != 0, initial=-_FAR)
            X[:, j] = mantissas * np.exp2(np.minimum(own - exponents - units[j], 0))
        return X, exponents.astype(float), units

    def in_integers(self) -> IntegerRows:
        return IntegerRows(self.integers, np.array(self.scales, object))
