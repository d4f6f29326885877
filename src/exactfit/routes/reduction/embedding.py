"""A regression problem as a lattice whose residuals gain weight step by step."""

from __future__ import annotations

import math
from operator import add

import numpy as np

from exactfit.lattice import feeding, limbs, surrogates
from exactfit.lattice.basis import Basis
from exactfit.lattice.integers import testing_work
from exactfit.model.equations import Equations
from exactfit.model.float_equations import FloatEquations
from exactfit.model.vector import Vector
from exactfit.numbers.logarithms import log2_norm
from exactfit.numbers.matrix import Floats
from exactfit.routes.reduction.frames import Frame
from exactfit.runtime.effort import Effort

_MAX_WEIGHT = 100  # bits between the narrowest and the widest unknown
_FEW_LIMBS = 50  # up to so many, the test of one row is too quick to count
_TESTING_SHARE = 0.5  # of the price of a test; fitted to two unknowns at 250,000 digits
_DECODING_WORK = 1e-7  # nominal seconds for each entry; measured at 800 and 1,400 unknowns
_UNCAPPED = 1 << 40
_KERNEL_GAP = 30  # bits by which exact rows end up outweighing all coefficients


class Embedding:
    """The vectors (centred and weighted unknowns, weighted residuals).

    With a known denominator the columns of X span the lattice and each target is a target row.
    Otherwise y is one more column, whose coefficient is the denominator.

    Each row is weighed by its own error. `shortfall` is the number of bits by which all weights
    still fall short of that; below 0, rows go on gaining weight for as long as X is the more
    precise, since the best weight against an error in y grows with the unknown coefficients.
    """

    def __init__(
        self, equations: Equations, denominator: int | None, frame: Frame | None, effort: Effort
    ) -> None:
        self.equations, self.denominator = equations, denominator
        p, n = equations.unknowns, equations.rows
        rank = p + (denominator is None and equations.targets > 0)
        # A centre halfway between integers is reached by doubling the lattice.
        self.stride, self.centre, offset = 1, None, 0.0
        weights = np.ones(rank + n)
        start = np.eye(p + equations.targets, rank)
        self.widest = math.inf  # log2 of the largest deviation that the frame expects
        if frame is not None:
            sums = [low + high for low, high in frame]
            self.stride = 2 if denominator and any(value % 2 for value in sums) else 1
            self.centre = [value * self.stride // 2 for value in sums] if any(sums) else None
            widths = np.array([_log2_deviation(high - low + 1) for low, high in frame])
            self.widest = float(widths.max())
            weights[:p] = np.exp2(np.minimum(self.widest - widths, _MAX_WEIGHT))
            offset = max(0.0, math.log2(max(map(abs, sums)) + 1) - self.widest - 2)
            if self.stride == 2:
                start *= 2
                start[p:] = [-(value % 2) for value in sums]
        digits, tops, self.grid_weights = equations.bit_planes(
            self.centre, self.stride * (denominator or 1)
        )
        x_errors = equations.x_errors + (offset + self.grid_weights)
        y_errors = equations.y_errors + (math.log2(denominator or 1) + self.grid_weights)
        errors = np.logaddexp2(x_errors, y_errors)
        self._exact_rows = errors == -np.inf
        errors[self._exact_rows] = 0  # the last bit stands in for an error
        self._levels = -np.rint(errors).astype(np.int64)
        self._caps = np.rint(np.minimum(-x_errors, _UNCAPPED)).astype(np.int64)
        self._headroom = int((self._caps - self._levels).max())
        self.shortfall = self.total = max(0, int((tops + self._levels).max()))
        # Spare bits below the unit keep the error of cutting the data out of the residuals.
        self._guard = 3 + p.bit_length()
        weights[rank:] = 2.0**-self._guard
        self.cell = self.stride**2 * float(weights[:rank] @ weights[:rank]) / 12
        self.empty_volume = float(np.log2(weights[:rank] * self.stride).sum())
        self.is_blank = not digits[:rank].any()
        self.basis = Basis(start, digits, self._positions(self.shortfall), weights, effort)

    def _positions(self, shortfall: int) -> np.ndarray:
        return -self._guard - np.minimum(self._levels - shortfall, self._caps)

    @property
    def row_weights(self) -> Floats:
        """log2 of the factor from each row's residual ``X v - q y`` to its lattice coordinate."""
        basis = self.basis
        return (
            np.log2(basis.weights[basis.rank :] * self.stride) + self.grid_weights - basis.positions
        )

    def error_length(self, vector: Vector) -> float:
        """log2 of the length that the errors of y give a vector, even if it hits y's last digit."""
        if not vector.denominator or self.equations.is_exact:
            return -math.inf
        errors = self.equations.y_errors + self.row_weights
        return log2_norm(errors) + math.log2(self.denominator or vector.denominator)

    def feed(self, bits: int, stride: int) -> Floats:
        """Raise the weights by at most this many bits, and reduce; return the steps' history."""
        history = surrogates.feed(
            self.basis,
            np.minimum(self._positions(self.shortfall - bits), self.basis.positions),
            self.cell,
            stride,
        )
        self.shortfall -= int(history[:, feeding.BITS].sum()) or bits
        return history

    def bits_left(self) -> int:
        """How many more bits of weight may still tell something new."""
        if self.shortfall > 0:
            return self.shortfall
        if -self.shortfall >= self._headroom:
            return 0
        basis = self.basis
        largest = np.abs(basis.floats[:, : basis.rank]).max(axis=1)
        reach = float((np.log2(largest + 2.0**-500) + basis.exponents).max())
        if self._exact_rows.any():
            goal = reach + _KERNEL_GAP
        else:  # the size of the coefficients of the longest vector that a search can single out
            profile, middle = sorted(basis.profile.tolist()), basis.rank // 2
            median = (profile[middle] + profile[~middle]) / 2
            typical = max(sum(profile) / basis.rank, median) - 2 - basis.fall / 4
            goal = min(reach, typical + 0.5, self.widest + 0.5)
        left = math.floor(min(goal, self._headroom)) + self.shortfall
        return max(left, 8) if left > 0 and self._exact_rows.any() else max(left, 0)

    def aim(self, goals: Floats) -> int:
        """Hold `row_weights` to at most `goals` from now on. Returns the bits left to feed."""
        basis, room = self.basis, np.floor(np.minimum(goals - self.row_weights, _UNCAPPED))
        self._caps = np.maximum(room, 0).astype(np.int64) - self._guard - basis.positions
        if (room < 0).any():
            weights = basis.weights.copy()
            weights[basis.rank :] *= np.exp2(np.clip(room, -24, 0))
            basis.reweigh(np.maximum(weights, 2.0**-_MAX_WEIGHT))
            basis.reduce()
        return max(0, int(room.max()))

    def decode(self, coordinates: list[int], in_coset: bool) -> Vector:
        """The vector that a lattice point, or a point of a target's coset, stands for."""
        p, centre = self.equations.unknowns, self.centre
        if self.denominator is None:
            q = coordinates[p] if len(coordinates) > p else 0
            if centre is None:
                return Vector.of(coordinates[:p], q)
            return Vector.of([u + q * c for u, c in zip(coordinates, centre, strict=False)], q)
        if not in_coset:
            return Vector.of(coordinates, 0)
        if centre is not None:
            coordinates = [*map(add, coordinates, centre)]
        return Vector.of(coordinates, self.stride * self.denominator)

    def has_denominator(self, rows: int | slice) -> bool:
        """Whether y has a part in any of these rows of the basis."""
        return bool(self.basis.rows[rows, :, self.equations.unknowns : self.basis.rank].any())

    def are_exact_relations(self, count: int) -> bool:
        """Whether the first rows of the basis leave no residual, with every digit fed."""
        basis = self.basis
        is_all_fed = self.equations.is_exact and basis.positions.max() <= 0
        return is_all_fed and not basis.rows[:count, :, basis.rank :].any()

    def testing_work(self, length: float) -> float:
        """What long numbers add to decoding a vector of the length 2^length, and testing it."""
        rows = 0 if isinstance(self.equations, FloatEquations) else self.equations.rows
        return _TESTING_SHARE * testing_work(rows, self.basis.rank, max(0.0, length), self.total)

    def rows(self, start: int, stop: int) -> list[Vector]:
        """The vectors in these rows of the basis, or in targets' rows after it."""
        basis = self.basis
        if stop - start > 1 or basis.rows.shape[1] > _FEW_LIMBS:
            first = self.testing_work(float(basis.lengths[start:stop].max(initial=0)))
            basis.effort.spend(first + (stop - start) * basis.rank * _DECODING_WORK)
        coordinates = limbs.to_integers(basis.rows[start:stop, :, : basis.rank]).tolist()
        return [self.decode(point, start >= basis.rank) for point in coordinates]

    def direction(self, index: int) -> tuple[list[int], int]:
        """What a row of the basis adds to the numerators, and to the denominator."""
        basis, p = self.basis, self.equations.unknowns
        point = limbs.to_integers(basis.rows[index : index + 1, :, : basis.rank])[0].tolist()
        q, centre = point[p] if len(point) > p else 0, self.centre or [0] * p
        return [u // self.stride + q * c for u, c in zip(point, centre, strict=False)], q

    def row(self, index: int) -> Vector:
        return self.rows(index, index + 1)[0]

    def extents(self, ends: Frame, largest_denominator: int, target: int) -> Floats:
        """log2 of a bound on each coordinate of every vector that fits and lies within `ends`.

        `ends` bound the numerators over the known denominator, or else the coefficients.
        """
        basis, centre = self.basis, self.centre or [0] * len(ends)
        q, times = (self.denominator, 1) if self.denominator else (largest_denominator,) * 2
        reaches = [
            times * max(abs(self.stride * low - middle), abs(self.stride * high - middle))
            for (low, high), middle in zip(ends, centre, strict=True)
        ] + [q] * (basis.rank - len(ends))
        sizes = [times * max(abs(low), abs(high)) for low, high in ends]
        tolerances = self.equations.misfit(
            sizes, q if self.equations.targets else 0, target
        ).tolerances
        weights = np.log2(basis.weights)
        # Cutting an entry of the data errs by less than one unit for each unit of its multiplier.
        cutting = np.where(
            basis.positions > 0, weights[basis.rank :] + math.log2(sum(reaches) + 1), -np.inf
        )
        unknowns = [math.log2(reach) if reach else -math.inf for reach in reaches]
        residuals = np.logaddexp2(tolerances + self.row_weights, cutting)
        return np.concatenate([weights[: basis.rank] + unknowns, residuals]) + 1e-9


def _log2_deviation(count: int) -> float:
    """log2 of the standard deviation of a uniform choice among so many consecutive integers."""
    return (math.log2(max(count * count - 1, 1)) - math.log2(12)) / 2
