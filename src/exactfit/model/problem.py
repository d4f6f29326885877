"""One frozen description of what is asked."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from exactfit.model.box import Box, Ranges
from exactfit.model.equations import Equations, Misfit
from exactfit.model.prior import Prior
from exactfit.model.propagation import close_open_sides
from exactfit.model.vector import Vector
from exactfit.numbers.matrix import Floats

_CACHED_ROWS = 1_000_000  # over all the misfits that are kept: about 30 MB
_MANY_COLUMNS, _SPARSE = 2000, 8  # and for each term; then copying a vector's own columns pays


@dataclass(frozen=True)
class Problem:
    """Equations, the prior, and what the caller wants back.

    A complex sample is two rows: all real parts come first, so row i is sample ``i % samples``.
    Of several `targets`, the problem is about number `target`. With none, it asks for relations
    among the columns.
    """

    equations: Equations
    prior: Prior
    samples: int
    columns: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    target: int = 0
    errors_declared: bool = False  # if not, the data may be noisier than their digits say
    intercept: bool = False
    max_candidates: int = 2
    seed: int = 0
    may_have_few_values: bool = True  # not for a part of a problem, or the powers of a number
    needs_dependencies: bool = False  # all of them, so that a sparse answer is no short cut
    confirm: Callable[[Vector], bool] | None = None  # the true test, if the equations are looser
    shared_errors: Floats | None = None  # columns along which the errors of all rows go together
    any_solution: bool = False  # the first allowed vector that fits ends the search
    _misfits: dict[Vector, Misfit] = field(default_factory=dict, init=False, compare=False)

    @cached_property
    def box(self) -> Box:
        """The box of the proofs: it holds every allowed vector that fits."""
        return close_open_sides(self.prior.bounds, self.equations)

    @cached_property
    def ranges(self) -> Ranges:
        return self.box.ranges(self.prior.denominator)

    @cached_property
    def is_finite(self) -> bool:
        return self.box.is_closed and self.prior.largest_denominator is not None

    @property
    def wanted(self) -> int:
        """How many allowed vectors that fit are enough. Two show that none is the only one."""
        return 1 if self.any_solution else max(2, self.max_candidates)

    @property
    def is_empty(self) -> bool:
        """Whether the box holds no point of the grid."""
        return any(low is not None and high is not None and low > high for low, high in self.ranges)

    def misfit(self, vector: Vector) -> Misfit:
        """How the vector compares with all the rows."""
        if vector not in self._misfits:
            if len(self._misfits) * self.equations.rows > _CACHED_ROWS:
                self._misfits.clear()
            equations = self.equations
            is_sparse = equations.unknowns > max(_MANY_COLUMNS, _SPARSE * vector.terms)
            test = equations.misfit_of_terms if is_sparse else equations.misfit
            self._misfits[vector] = test(*vector, self.target)
        return self._misfits[vector]

    def fits(self, vector: Vector) -> bool:
        return bool(self.misfit(vector).fits.all())

    def is_solved_by(self, vector: Vector) -> bool:
        """Whether the vector is allowed and fits."""
        is_plausible = self.prior.admits(vector) and self.fits(vector)
        return is_plausible and (self.confirm is None or self.confirm(vector))

    def few_samples(self, rows: NDArray[np.intp]) -> tuple[int, ...]:
        """The samples of these rows, if they are one or at most a tenth of all."""
        samples = np.unique(rows % self.samples)
        return tuple(samples.tolist()) if len(samples) <= max(1, self.samples // 10) else ()

    def on_rows(self, rows: NDArray[np.intp]) -> Problem:
        shared = None if self.shared_errors is None else self.shared_errors[rows]
        return replace(
            self, equations=self.equations.take(rows), samples=len(rows), shared_errors=shared
        )

    def on_columns(self, columns: list[int]) -> Problem:
        """With the other coefficients at zero. Of the prior, only the grid and the box are kept."""
        prior = Prior(
            self.prior.denominator, self.prior.max_denominator, self.prior.bounds.on(columns)
        )
        equations = self.equations.take(columns=columns)
        return replace(self, equations=equations, prior=prior, columns=(), confirm=None)

    def alone(self) -> Problem:
        """Without the other targets."""
        if len(self.targets) <= 1:
            return self
        equations = self.equations.take(targets=[self.target])
        return replace(self, equations=equations, targets=(self.targets[self.target],), target=0)
