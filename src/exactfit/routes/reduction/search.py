"""Feed a lattice until its short vectors settle the problem or the digits run out."""

import math
from collections.abc import Callable

import numpy as np

from exactfit.evidence.families import separate
from exactfit.evidence.findings import Findings
from exactfit.evidence.significance import PROMISING, SIGNIFICANT, chance_outside, log2_chance
from exactfit.lattice.enumeration import log2_ball
from exactfit.model.equations import Equations, Misfit
from exactfit.model.vector import Vector
from exactfit.numbers.logarithms import DIGITS_PER_BIT, log2_norm
from exactfit.numbers.matrix import Floats
from exactfit.routes.reduction.embedding import Embedding
from exactfit.routes.reduction.frames import Frame, box_frame
from exactfit.routes.reduction.short_rows import SLACK, is_partly_solved, leading_relations
from exactfit.runtime.effort import Effort

FINE_BITS = 30  # over all rows: no significant fit comes and goes within fewer
_USUAL_SLOPE = 0.1  # bits per row by which a reduced profile may fall
_USUAL_REACH = 7  # log2 of the size of the dependencies that are worth some work to rule out


class Search:
    """One lattice, built on `equations`, and the findings of each of its targets.

    `equations` may be some of the problem's rows, or combinations of them. Vectors are always
    tested on the problem's own. `implied` says that whatever fits those fits these, as proofs need.

    Attributes:
        core: How many leading rows a vector that fits can be made of.
        related: How many leading rows are significant relations.
        bits: The information fed so far.
        coarsest: The most bits fed in one step, over all rows.
    """

    def __init__(
        self,
        equations: Equations,
        findings: list[Findings],
        effort: Effort,
        frame: Frame | None = None,
        implied: bool = True,
    ) -> None:
        self.equations, self.findings, self.effort = equations, findings, effort
        self.problem, self.frame, self.implied = findings[0].problem, frame, implied
        self.embedding = Embedding(equations, self.problem.allowed.denominator, frame, effort)
        self.basis = self.embedding.basis
        self.core, self.related, self.bits, self.coarsest = self.basis.rank, 0, 0.0, 0
        self._trace: list[tuple[float, float, float]] = []
        self._bearable = math.inf  # the bits after which the most promising vector starts to grow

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
        is_boxed = self.frame is not None and self.frame == box_frame(self.problem.allowed)
        if not (is_boxed and self.has_targets and self.core < rank):
            return math.inf
        return embedding.widest + math.log2(embedding.stride * 12**0.5) - log2_ball(rank) / rank

    def run(self, fine: bool = False, at_errors: Callable[[], None] | None = None) -> None:
        """Feed and judge.

        Noise that nobody declared leaves only a window of weights in which the answer is short;
        `fine` takes the small steps that cannot jump over it. `at_errors` is called before the
        weights rise past the rows' errors with no answer.
        """
        embedding, basis, effort = self.embedding, self.basis, self.effort
        rows, rank = self.equations.rows, basis.rank
        # After an answer, a little more feeding looks for dependencies that are longer than it.
        spare_bits, spare_work = min(20 * rank, 25_000 // rank**2), math.inf
        while self.core == rank and (left := embedding.bits_left()) > 0:
            if at_errors and embedding.shortfall == 0 and self.findings[0].solution is None:
                at_errors()
            bits, stride = min(left, self._bearable), 64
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
                spare_work = min(spare_work, effort.work + max(0.01, effort.work))
                is_shallow = self.rest.min(initial=math.inf) < _USUAL_REACH
                look_on = is_shallow and not self.problem.allowed.is_finite
                if spare_bits <= 0 and not (look_on and effort.work < spare_work):
                    return
                self._bearable = min(map(self._room_of_solution, self.findings))
                if self._bearable < 1:
                    return
        if self.core == rank and any(found.solution is None for found in self.findings):
            basis.reduce(deep_passes=1)
            self.assess()
            if not self.related:
                self.findings[0].partial |= is_partly_solved(embedding, self.findings[0])

    def _room_of_solution(self, found: Findings) -> float:
        """The bits of weight after which the solution would start to grow, and be lost."""
        assert found.solution is not None
        rows = [self.basis.rank + found.target] if self.has_targets else slice(self.related)
        length = self.basis.lengths[rows].max()
        expected = self.embedding.error_length(found.solution)
        return float(length - max(self._residual_length(found, found.solution), expected) - 1)

    def _own_misfit(self, found: Findings, vector: Vector) -> Misfit:
        is_whole = self.equations is found.problem.equations
        return found.misfit(vector) if is_whole else self.equations.misfit(*vector, found.target)

    def _residual_length(self, found: Findings, vector: Vector) -> float:
        """log2 of the length of the vector's residuals in the lattice."""
        embedding, q = self.embedding, vector.denominator
        scale = math.log2(embedding.denominator // q) if embedding.denominator and q else 0.0
        return log2_norm(self._own_misfit(found, vector).residuals + embedding.row_weights) + scale

    def step(self, bits: int, stride: int = 64) -> None:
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
        for found in self.findings:
            found.bits, found.trace = max(found.bits, self.bits), self._trace

    def assess(self) -> None:
        """Judge the rows of the basis as they stand."""
        basis, first = self.basis, self.findings[0]
        earlier = [found.near for found in self.findings]
        self._judge_rows()
        is_news = earlier != [found.near for found in self.findings]
        is_past_the_end = self.equations.is_exact and self.embedding.shortfall < 0
        is_rough = not basis.is_settled and (
            is_past_the_end or basis.fall > _USUAL_SLOPE * basis.rank
        )
        if is_rough and (is_news or self.related or any(found.solution for found in self.findings)):
            # In a half-reduced basis, the first of many short vectors looks like the only one.
            for found, near in zip(self.findings, earlier, strict=True):
                found.solution, found.near, found.dependencies = None, near, []
            basis.reduce(0.9)
            self._judge_rows()
        kernel_rank = max(2 - bool(self.equations.targets), basis.rank - self.equations.rows)
        is_kernel = self.equations.is_exact and self.related >= kernel_rank
        if is_kernel and self.core == basis.rank and first.solution and first.dependencies:
            self._enter_kernel()

    def _enter_kernel(self) -> None:
        """In the end, exact rows single out their kernel: look for an answer within it."""
        self.core = self.related
        for found in self.findings:
            found.kernel, found.dependencies = found.dependencies, []
            found.start, found.solution = found.solution, None
            if found.start is not None:
                found.chances[found.start] = 0.0
        self.basis.reduce(deep_passes=1)
        self._judge_rows()

    def _judge_rows(self) -> None:
        basis, first = self.basis, self.findings[0]
        relations, chance, miss = leading_relations(self.embedding, first, self.core)
        self.related, self._bearable = len(relations), math.inf
        if miss is not None:
            self._near_miss(first, miss[0], basis.lengths[miss[1]], miss[1])
        if not self.has_targets:
            first.solution, first.dependencies = separate(relations)
            if not self.equations.targets and first.dependencies:
                first.solution = first.dependencies[0]
            if first.solution is not None:
                first.chances[first.solution] = chance
                first.offer(first.solution)
            return
        for found in self.findings:
            found.solution, found.dependencies, row = None, relations, basis.rank + found.target
            chance = log2_chance(self.rest, basis.lengths[row], self.embedding.cell, False, 0.0)
            if chance < PROMISING:
                self.judge(found, self.embedding.row(row), basis.lengths[row], row)

    def chance(self, vector: Vector, length: float, looks: float = 0.0) -> float:
        """log2 of the chance of so short a vector, beside the relations known."""
        length = max(min(length, self.box_length), self.embedding.error_length(vector))
        return chance_outside(self.rest, length, self.embedding.cell, not self.has_targets, looks)

    def judge(self, found: Findings, vector: Vector, length: float, row: int | None = None) -> None:
        """Record a vector of the length 2^length: a target row, or one that enumeration has met."""
        if not found.fits(vector):
            self._near_miss(found, vector, length, row)
            return
        found.chances[vector] = chance = found.chance_of(vector, self.chance(vector, length))
        found.offer(vector)
        if chance < SIGNIFICANT:
            if not vector.denominator:
                found.dependencies = [*found.dependencies, vector]
            if vector.denominator or not self.equations.targets:
                found.solution = vector

    def _near_miss(self, found: Findings, vector: Vector, length: float, row: int | None) -> None:
        """For a short vector that misses: note how long it stays short, and its significance."""
        if not vector.denominator:
            return
        whole, equations, embedding = found.problem.equations, self.equations, self.embedding
        if row is not None and len(self.findings) == 1:
            residual = self._residual_length(found, vector)
            size = max(length, math.log2(embedding.cell) / 2)
            bearable = size + min(0.0, math.log2(equations.rows / self.basis.rank) / 2) - residual
            self._bearable = max(1.0, bearable) if bearable > 0.5 else math.inf
        # Each bit of weight is another look at the data, and so another chance of an accident.
        chance = found.chance_of(
            vector, self.chance(vector, length, math.log2(embedding.total + 2))
        )
        if chance >= SIGNIFICANT:
            return
        if self.implied and equations is not whole:  # the unseen rows must not miss by far more
            misfit, own = found.misfit(vector), self._own_misfit(found, vector)
            excess = 0.0 if equations.is_exact else max(0.0, (own.residuals - own.tolerances).max())
            tolerable = np.maximum(misfit.tolerances + excess, own.residuals.max()) + SLACK
            outliers = np.flatnonzero(~misfit.fits & (misfit.residuals > tolerable))
            if len(outliers):
                found.suspect(outliers)
                return
        found.offer_near(vector, chance)
