"""What the routes learn about one target, before it becomes a verdict."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from exactfit.evidence.denominators import log2_chance_of_denominator
from exactfit.evidence.powers import is_power_of_an_accident
from exactfit.evidence.significance import SIGNIFICANT
from exactfit.model.equations import Misfit
from exactfit.model.problem import Problem
from exactfit.model.vector import Vector


@dataclass
class Findings:
    """Filled in as a search goes, so that what was learnt outlasts a timeout.

    Attributes:
        solution: A significant vector that fits all rows, allowed or not.
        near: The most significant vector that misses some of the digits.
        dependencies: Significant relations among the columns.
        kernel: Relations that only say that exact data have too few rows.
        start: The solution that the kernel is added to.
        partial: Some combinations of the unknowns look rational, and others do not.
        fitting: Allowed vectors known to fit, significant or not.
        complete: Proved: `fitting` holds every allowed vector that fits.
        chances: log2 of the chance of an accident, for the vectors that have been judged.
        bits: The independent bits that all rows together hold.
        scatter: log2 of the least-squares residual over the size of y, if there are spare rows.
        obstacle: Why the search could not be carried out, if it could not.
    """

    problem: Problem
    target: int = 0
    solution: Vector | None = None
    near: Vector | None = None
    dependencies: list[Vector] = field(default_factory=list)
    kernel: list[Vector] = field(default_factory=list)
    start: Vector | None = None
    partial: bool = False
    fitting: set[Vector] = field(default_factory=set)
    complete: bool = False
    chances: dict[Vector, float] = field(default_factory=dict)
    height: int | None = None
    bits: float = 0.0
    scatter: float | None = None
    held_out_rows: int = 0
    suspect_rows: tuple[int, ...] = ()
    trace: list[tuple[float, float, float]] = field(default_factory=list)
    timed_out: bool = False
    obstacle: str = ""
    _doubts: dict[Vector, float] = field(default_factory=dict)
    _misfits: dict[Vector, Misfit] = field(default_factory=dict)

    def misfit(self, vector: Vector) -> Misfit:
        """How the vector compares with all the rows."""
        if vector not in self._misfits:
            if len(self._misfits) * self.problem.equations.rows > 1_000_000:
                self._misfits.clear()
            self._misfits[vector] = self.problem.equations.misfit(*vector, self.target)
        return self._misfits[vector]

    def fits(self, vector: Vector) -> bool:
        return bool(self.misfit(vector).fits.all())

    def offer(self, vector: Vector) -> None:
        """Keep the vector among `fitting` if it is allowed and fits."""
        problem = self.problem
        if vector in self.fitting or not (problem.allowed.admits(vector) and self.fits(vector)):
            return
        if problem.confirm is None or problem.confirm(vector):
            self.fitting.add(vector)

    def chance_of(self, vector: Vector, in_lattice: float) -> float:
        """log2 of the chance of an accident, given what the lattice's shape says of it."""
        if in_lattice >= SIGNIFICANT:
            return in_lattice
        if vector not in self._doubts:
            equations, doubt = self.problem.equations, -math.inf
            if equations.targets <= 1 and is_power_of_an_accident(equations, vector):
                doubt = 0.0
            elif not self.problem.allowed.denominator:
                doubt = log2_chance_of_denominator(equations, vector, self.misfit(vector))
            self._doubts[vector] = doubt
        return max(in_lattice, self._doubts[vector])

    def offer_near(self, vector: Vector, chance: float) -> None:
        """Keep a significant vector that misses digits, if it is the best so far."""
        # The zero vector "nearly fits" every small y, and matches none of its digits.
        if self.problem.errors_declared or not any(vector.numerators):
            return
        if self.problem.allowed.admits(vector) and (
            self.near is None or chance < self.chances[self.near]
        ):
            self.near, self.chances[vector] = vector, chance

    def suspect(self, rows: NDArray[np.intp]) -> None:
        """Name the rows that alone stand against a significant fit, if they are few."""
        samples = np.unique(rows % self.problem.samples)
        if 0 < len(samples) <= max(1, self.problem.samples // 10):
            self.suspect_rows = tuple(samples.tolist())

    @property
    def has_answer(self) -> bool:
        """Whether something significant has been found."""
        return self.solution is not None or self.near is not None
