"""The weighted lattice that the peers reduce. None of this work is counted in their times."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from operator import mul
from typing import Any

from benchmarks.harness.case import Case
from exactfit.paper.instances import Instance


@dataclass(frozen=True)
class IntegerProblem:
    """``y = X answer + w`` in integers, with the denominator cleared. `answer` may be empty."""

    X: list[list[int]]
    y: list[int]
    answer: list[int]
    bound: int

    @classmethod
    def of(cls, case: Case, instance: Instance) -> IntegerProblem:
        return cls(
            [[_scaled(value, case.scale) for value in row] for row in instance.X],
            [_scaled(value, case.scale * case.denominator) for value in instance.y],
            [int(value * case.denominator) for value in instance.coef],
            case.bound,
        )

    @property
    def bits(self) -> int:
        return max(abs(value) for row in self.X for value in row).bit_length()

    def cut(self, bits: int) -> IntegerProblem:
        """The same problem, rounded so that X keeps its leading `bits` bits."""
        shift = max(self.bits - bits, 0)
        half = (1 << shift) >> 1
        return replace(
            self,
            X=[[(value + half) >> shift for value in row] for row in self.X],
            y=[(value + half) >> shift for value in self.y],
        )

    def noise(self) -> int:
        """The true root mean square of w, rounded up; without an answer, that of rounding X."""
        if not self.answer:
            return self.bound * math.isqrt(len(self.X[0])) // 6 + 1
        rows = zip(self.X, self.y, strict=True)
        squares = sum((y - sum(map(mul, row, self.answer))) ** 2 for row, y in rows)
        return math.isqrt(squares // len(self.y)) + 1 if squares else 0


def _scaled(value: Any, scale: int) -> int:
    # Decimal reads text of any length; Fraction alone stops at 4,300 digits.
    return round(Fraction(Decimal(value) if isinstance(value, str) else value) * scale)


@dataclass(frozen=True)
class Embedding:
    """Rows ``(a e_j, b X_j, 0)`` and ``(0, -b y, M)``; the answer is ``(a answer, -b w, M)``."""

    rows: list[list[int]]
    wanted: list[int]  # the answer's row, without its residuals

    @classmethod
    def of(cls, problem: IntegerProblem) -> Embedding:
        p, bound, noise = len(problem.X[0]), problem.bound, problem.noise()
        if noise:
            a, b = max(1, round(Fraction(noise, bound))), max(1, round(Fraction(bound, noise)))
        else:
            a, b = 1, 2 ** (math.ceil(p / 2) + 1) * bound * math.ceil(math.sqrt(p + 1))
        marker = max(1, a * bound // 2)
        rows = [
            [a * (i == j) for i in range(p)] + [b * value for value in column] + [0]
            for j, column in enumerate(zip(*problem.X, strict=True))
        ]
        rows.append([0] * p + [-b * value for value in problem.y] + [marker])
        return cls(rows, [a * value for value in problem.answer] + [marker])

    def is_solved_by(self, basis: Iterable[Sequence[int]]) -> bool:
        """Whether a row is the answer, up to sign. With nothing to find, any basis will do."""
        p = len(self.wanted) - 1
        either_sign = (self.wanted, [-value for value in self.wanted])
        return not p or any([*row[:p], row[-1]] in either_sign for row in basis)
