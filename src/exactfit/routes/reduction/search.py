"""Feed a lattice until its short vectors settle the problem or the digits run out."""

from __future__ import annotations

import math
from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np

from exactfit.evidence.findings import Findings
from exactfit.evidence.judge import SIGNIFICANT, may_be_noisy
from exactfit.lattice.enumeration import log2_ball
from exactfit.model.equations import Equations, Misfit
from exactfit.model.prior import simplest_first
from exactfit.model.problem import Problem
from exactfit.model.vector import Vector
from exactfit.numbers.logarithms import DIGITS_PER_BIT, log2_norm
from exactfit.numbers.matrix import Floats
from exactfit.routes.families import separate
from exactfit.routes.reduction.counting import PROMISING, chance_outside, log2_chance
from exactfit.routes.reduction.embedding import Embedding
from exactfit.routes.reduction.frames import Frame, proof_frame
from exactfit.routes.reduction.short_rows import (
    SLACK,
    is_partly_solved,
    leading_relations,
    neighbours,
)
from exactfit.runtime.effort import Effort

FINE_BITS = 30  # over all rows: no significant fit comes and goes within fewer
_ANY_STRIDE = 64  # more bits than a step ever takes
_USUAL_SLOPE = 0.1  # bits per row by which a reduced profile may fall
_USUAL_REACH = 7  # log2 of the size of the dependencies that are worth some work to rule out
# After an answer, the bits fed for each unknown, the work, and the least nominal seconds that go
# into looking for dependencies; tuned on benchmarks/speed.py.
_SPARE_BITS, _SPARE_STEPS, _SPARE_WORK = 20, 25_000, 0.01


class Search:
    """One lattice, built on `equations`, and what it shows of each of the `problems`.

    `equations` may be some of the problem's rows, or combinations of them. Vectors are always
    tested on the problem's own. `implied` says that whatever fits those fits these, as proofs need.

    Attributes:
        findings: As they stand, for each problem. A later step may withdraw an earlier one's.
        core: How many leading rows a vector that fits can be made of.
        related: How many leading rows are significant relations.
        bits: The information fed so far.
        coarsest: The most bits fed in one step, over all rows.
        at_errors: The search as it was before the weights rose past the rows' errors. That helps
            to find an answer, but hides the simplest vectors and spoils the height.
    """

    def __init__(
        self,
        problems: Sequence[Problem],
        equations: Equations,
        effort: Effort,
        frame: Frame | None = None,
        implied: bool = True,
    ) -> None:
        self.problems, self.problem, self.equations = problems, problems[0], equations
        self.effort, self.frame, self.implied = effort, frame, implied
        self.findings = [Findings(problem.target) for problem in problems]
        self.embedding = Embedding(equations, self.problem.prior.denominator, frame, effort)
        self.basis = self.embedding.basis
        self.core, self.related, self.bits, self.coarsest = self.basis.rank, 0, 0.0, 0
        self._trace: list[tuple[float, float, float]] = []
        self._near_chances = [0.0] * len(problems)
        self.at_errors: Search | None = None
        self._bearable = math.inf  # the bits after which the most promising vector starts to grow

    @property
    def found(self) -> Findings:
        return self.findings[0]

    def record(self, problem: Problem, **fields: Any) -> None:
        self.findings[problem.target] = self.findings[problem.target]._replace(**fields)

    def snapshot(self) -> Search:
        """A basis replaces its arrays and never writes to them, so shallow copies do."""
        twin, embedding = copy(self), copy(self.embedding)
        twin.embedding, twin.findings = embedding, list(self.findings)
        twin.basis = embedding.basis = copy(self.basis)
        return twin

    def report(self) -> list[Findings]:
        """The findings, with the vectors that the basis holds next to each proposal."""
        return [
            found._replace(
                others={
                    vector: neighbours(self.embedding, vector)
                    for vector in (found.solution, found.near, *simplest_first(found.witnesses)[:2])
                    if vector and vector.denominator and not found.dependencies
                }
            )
            for found in self.findings
        ]

    def news(self, earlier: Findings) -> Findings:
        """What a second search adds to the `earlier` findings: no more than an answer."""
        (found,) = self.report()
        bits = max(earlier.bits, found.bits) if self.implied else found.bits
        if found.near is None and (found.solution is None or earlier.kernel):
            return Findings(bits=bits, suspect_rows=earlier.suspect_rows or found.suspect_rows)
        return found._replace(
            bits=bits,
            dependencies=earlier.dependencies or found.dependencies,
            held_out_rows=None if self.implied else 0,
            partial=False,
        )

    @property
    def has_targets(self) -> bool:
        return len(self.basis.rows) > self.basis.rank

    @property
    def rest(self) -> Floats:
        """The profile of the directions that significance is reckoned in."""
        return self.basis.profile[self.related : self.core]

    @property
    def box_length(self) -> float:
        """In an exact kernel, log2 of the radius of a ball with as many points as the bounds allow.

        Only allowed vectors can become an answer, so no accident is likelier than one so long.
        """
        embedding, rank = self.embedding, self.basis.rank
        is_boxed = self.frame is not None and self.frame == proof_frame(self.problem)
        if not (is_boxed and self.has_targets and self.core < rank):
            return math.inf
        return embedding.widest + math.log2(embedding.stride * 12**0.5) - log2_ball(rank) / rank

    def run(self, fine: bool = False) -> None:
        """Feed and judge.

        Noise that nobody declared leaves only a window of weights in which the answer is short;
        `fine` takes the small steps that cannot jump over it.
        """
        embedding, basis, effort = self.embedding, self.basis, self.effort
        rows, rank = self.equations.rows, basis.rank
        # After an answer, a little more feeding looks for dependencies that are longer than it.
        spare_bits, spare_work = min(_SPARE_BITS * rank, _SPARE_STEPS // rank**2), math.inf
        while self.core == rank and (left := embedding.bits_left()) > 0:
            if embedding.shortfall == 0 and self.found.solution is None:
                self.at_errors = self.snapshot()
            bits, stride = min(left, self._bearable), _ANY_STRIDE
            if fine or (embedding.shortfall <= 0 and not self.equations.is_exact):
                stride = max(2, FINE_BITS // rows, (embedding.total - embedding.shortfall) // 10)
                if fine and stride >= basis.safe_step:
                    return
                bits = min(bits, 6 * stride if embedding.shortfall > 0 else stride)
            if spare_work < math.inf:
                bits = min(bits, basis.safe_step)
                spare_bits -= int(bits) * rows
            self.step(int(bits), stride)
            self.assess()
            if all(found.solution is not None for found in self.findings):
                spare_work = min(spare_work, effort.work + max(_SPARE_WORK, effort.work))
                is_shallow = self.rest.min(initial=math.inf) < _USUAL_REACH
                look_on = is_shallow and not self.problem.is_finite
                if spare_bits <= 0 and not (look_on and effort.work < spare_work):
                    return
                self._bearable = min(map(self._room_of_solution, self.problems))
                if self._bearable < 1:
                    return
        if self.core == rank and any(found.solution is None for found in self.findings):
            basis.reduce(deep_passes=1)
            self.assess()
            if not self.related and is_partly_solved(embedding, self.problem):
                self.record(self.problem, partial=True)

    def _room_of_solution(self, problem: Problem) -> float:
        """The bits of weight after which the solution would start to grow, and be lost."""
        solution = self.findings[problem.target].solution
        assert solution is not None
        rows = [self.basis.rank + problem.target] if self.has_targets else slice(self.related)
        length = self.basis.lengths[rows].max()
        expected = self.embedding.error_length(solution)
        return float(length - max(self._residual_length(problem, solution), expected) - 1)

    def _own_misfit(self, problem: Problem, vector: Vector) -> Misfit:
        if self.equations is problem.equations:
            return problem.misfit(vector)
        return self.equations.misfit(*vector, problem.target)

    def _residual_length(self, problem: Problem, vector: Vector) -> float:
        """log2 of the length of the vector's residuals in the lattice."""
        embedding, q = self.embedding, vector.denominator
        scale = math.log2(embedding.denominator // q) if embedding.denominator and q else 0.0
        return (
            log2_norm(self._own_misfit(problem, vector).residuals + embedding.row_weights) + scale
        )

    def step(self, bits: int, stride: int = _ANY_STRIDE) -> None:
        """Feed at most this many bits of every row, `stride` at a time, and reduce."""
        embedding, rank = self.embedding, self.basis.rank
        self.effort.report("reducing", 1 - max(embedding.shortfall, 0) / (embedding.total + 1))
        is_informative, ball = (
            embedding.shortfall > 0 or not self.equations.is_exact,
            log2_ball(rank),
        )
        for fed, _, volume, shortest in embedding.feed(bits, stride).tolist():
            self.coarsest = max(self.coarsest, int(fed) * self.equations.rows)
            if is_informative and volume - embedding.empty_volume > self.bits + 1e-6:
                self.bits = volume - embedding.empty_volume
                digits, typical = self.bits * DIGITS_PER_BIT, (volume - ball) / rank
                self._trace.append((digits, shortest * DIGITS_PER_BIT, typical * DIGITS_PER_BIT))
        trace = tuple(self._trace)
        for problem in self.problems:
            self.record(problem, bits=self.bits, trace=trace)

    def assess(self) -> None:
        """Judge the rows of the basis as they stand."""
        basis = self.basis
        earlier = [found.near for found in self.findings]
        self._judge_rows()
        is_news = earlier != [found.near for found in self.findings]
        is_past_the_end = self.equations.is_exact and self.embedding.shortfall < 0
        is_rough = not basis.is_settled and (
            is_past_the_end or basis.fall > _USUAL_SLOPE * basis.rank
        )
        if is_rough and (is_news or self.related or any(found.solution for found in self.findings)):
            # In a half-reduced basis, the first of many short vectors looks like the only one.
            for problem, near in zip(self.problems, earlier, strict=True):
                self.record(problem, near=near)
            basis.reduce(0.9)
            self._judge_rows()
        kernel_rank = max(2 - bool(self.equations.targets), basis.rank - self.equations.rows)
        is_kernel = self.equations.is_exact and self.related >= kernel_rank
        if (
            is_kernel
            and self.core == basis.rank
            and self.found.solution
            and self.found.dependencies
        ):
            self._enter_kernel()

    def _enter_kernel(self) -> None:
        """In the end, exact rows single out their kernel: look for an answer within it."""
        self.core = self.related
        for problem, found in zip(self.problems, self.findings, strict=True):
            self.record(problem, kernel=found.dependencies, start=found.solution)
        self.basis.reduce(deep_passes=1)
        self._judge_rows()

    def _judge_rows(self) -> None:
        basis, first = self.basis, self.problem
        relations, miss = leading_relations(self.embedding, first, self.core)
        self.related, self._bearable = len(relations), math.inf
        if miss is not None:
            self._near_miss(first, miss[0], basis.lengths[miss[1]], miss[1])
        if not self.has_targets:
            solution, dependencies = separate(relations)
            if not self.equations.targets and dependencies:
                solution = dependencies[0]
            self.record(first, solution=solution, dependencies=tuple(dependencies))
            return
        for problem in self.problems:
            self.record(problem, solution=None, dependencies=tuple(relations))
            row = basis.rank + problem.target
            chance = log2_chance(self.rest, basis.lengths[row], self.embedding.cell, False, 0.0)
            if chance < PROMISING:
                self.consider(problem, self.embedding.row(row), basis.lengths[row], row)

    def witness(self, problem: Problem, vector: Vector) -> None:
        witnesses = self.findings[problem.target].witnesses
        if vector not in witnesses and problem.is_solved_by(vector):
            self.record(problem, witnesses=witnesses | {vector})

    def _chance(
        self, vector: Vector, length: float, looks: float = 0.0, row: int | None = None
    ) -> float:
        """log2 of the chance of so short a vector, perhaps a `row`, beside the relations known."""
        length = max(min(length, self.box_length), self.embedding.error_length(vector))
        rest, cell = self.rest, self.embedding.cell
        if row == self.related < self.core - 1 and not self.has_targets:
            return float(log2_chance(rest[1:], length, cell, True, looks))
        return chance_outside(rest, length, cell, not self.has_targets, looks)

    def consider(
        self, problem: Problem, vector: Vector, length: float, row: int | None = None
    ) -> None:
        """Record a vector of the length 2^length: a target row, or one that enumeration has met."""
        if not problem.fits(vector):
            self._near_miss(problem, vector, length, row)
            return
        self.witness(problem, vector)
        if self._chance(vector, length) < SIGNIFICANT:
            if not vector.denominator:
                self.record(problem, dependencies=(*self.found.dependencies, vector))
            if vector.denominator or not self.equations.targets:
                self.record(problem, solution=vector)

    def _near_miss(self, problem: Problem, vector: Vector, length: float, row: int | None) -> None:
        """For a short vector that misses: note how long it stays short, and its significance."""
        if not vector.denominator:
            return
        equations, embedding = self.equations, self.embedding
        if row is not None and len(self.problems) == 1:
            residual = self._residual_length(problem, vector)
            size = max(length, math.log2(embedding.cell) / 2)
            bearable = size + min(0.0, math.log2(equations.rows / self.basis.rank) / 2) - residual
            self._bearable = max(1.0, bearable) if bearable > 0.5 else math.inf
        # Each bit of weight is another look at the data, and so another chance of an accident.
        chance = self._chance(vector, length, math.log2(embedding.total + 2), row)
        if chance >= SIGNIFICANT:
            return
        found = self.findings[problem.target]
        if self.implied and equations is not problem.equations:  # unseen rows must not miss by more
            misfit, own = problem.misfit(vector), self._own_misfit(problem, vector)
            excess = 0.0 if equations.is_exact else max(0.0, (own.residuals - own.tolerances).max())
            tolerable = np.maximum(misfit.tolerances + excess, own.residuals.max()) + SLACK
            outliers = np.flatnonzero(~misfit.fits & (misfit.residuals > tolerable))
            if len(outliers):
                suspects = problem.few_samples(outliers) or found.suspect_rows
                self.record(problem, suspect_rows=suspects, consensus=vector)
                return
        is_best = found.near is None or chance < self._near_chances[problem.target]
        if is_best and may_be_noisy(problem, vector):
            self.record(problem, near=vector)
            self._near_chances[problem.target] = chance
