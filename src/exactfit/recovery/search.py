"""Feed a lattice until its short vectors settle the problem or the digits run out."""

import math

import numpy as np

from exactfit.lattice import triangular
from exactfit.lattice.effort import Effort
from exactfit.lattice.enumeration import log2_ball
from exactfit.numbers.matrix import Floats
from exactfit.recovery.allowed import Vector
from exactfit.recovery.dependence import separate
from exactfit.recovery.embedding import Embedding, Frame, log2_norm
from exactfit.recovery.equations import Equations
from exactfit.recovery.findings import Findings
from exactfit.recovery.significance import PROMISING, SIGNIFICANT, log2_chance, survey

_DIGITS_PER_BIT = math.log10(2)
FINE_BITS = 30  # over all rows: no significant fit comes and goes within fewer
_USUAL_SLOPE = 0.1  # bits per row by which a reduced profile may fall
_SLACK = 6  # bits by which a residual may pass a level and still be about as large


class Search:
    """One lattice, built on `equations`, and the findings of each of its targets.

    `equations` may be some of the problem's rows, or combinations of them. Vectors are always
    tested on the problem's own. `implied` says that whatever fits those fits these, as proofs need.
    """

    def __init__(
        self,
        equations: Equations,
        findings: list[Findings],
        effort: Effort,
        frame: Frame | None = None,
        implied: bool = True,
    ) -> None:
        self.equations, self.findings, self.effort, self.implied = (
            equations,
            findings,
            effort,
            implied,
        )
        self.problem, self.frame = findings[0].problem, frame
        self.embedding = Embedding(equations, self.problem.allowed.denominator, frame, effort)
        self.basis = self.embedding.basis
        self.core = self.basis.rank  # the rows that a vector which fits can be made of
        self.coarsest = 0  # the most bits fed in one step, over all rows
        self.related = 0  # how many of the first rows are significant relations
        self._bearable = math.inf  # the bits after which the most promising vector starts to grow
        self.bits = 0.0  # the information fed so far
        self.trace: list[tuple[float, float, float]] = []
        self._ball = log2_ball(self.basis.rank)
        self._start_volume = float(
            np.log2(self.basis.weights[: self.basis.rank] * self.embedding.stride).sum()
        )

    def run(self, fine: bool = False) -> None:
        """Feed and judge. Noise that nobody declared leaves only a window of weights in which
        the answer is short; `fine` takes the small steps that cannot jump over it."""
        embedding, rows, rank = self.embedding, self.equations.rows, self.basis.rank
        # After an answer, a little more feeding looks for dependencies that are longer than it.
        spare_bits, spare_work = min(20 * rank, 25_000 // rank**2), math.inf
        while self.core == rank and (left := embedding.bits_left()) > 0:
            fed = embedding.total - embedding.shortfall
            bits = min(left, self._bearable)
            if fine or (embedding.shortfall <= 0 and not self.equations.is_exact):
                small = max(2, FINE_BITS // rows, fed // 6)
                if fine and small >= self.basis.safe_step:
                    return
                bits = min(bits, small)
            if spare_work < math.inf:
                bits = min(bits, self.basis.safe_step)
                spare_bits -= int(bits) * rows
            self.step(int(bits))
            self.assess()
            if all(found.solution is not None for found in self.findings):
                spare_work = min(spare_work, self.effort.work + max(0.01, self.effort.work))
                shallow = (
                    self.basis.profile[self.related :].min(initial=99) < 7
                    and not self.problem.allowed.is_finite
                )
                if spare_bits <= 0 and not (shallow and self.effort.work < spare_work):
                    return
        if self.core == rank and any(found.solution is None for found in self.findings):
            self.basis.reduce(deep_passes=1)
            self.assess(final=True)

    def step(self, bits: int) -> None:
        """Feed at most this many bits of every row, and reduce."""
        embedding, rank = self.embedding, self.basis.rank
        self.effort.report("reducing", 1 - max(embedding.shortfall, 0) / (embedding.total + 1))
        informative = embedding.shortfall > 0 or not self.equations.is_exact
        for fed, _, volume, shortest in embedding.feed(bits).tolist():
            self.coarsest = max(self.coarsest, int(fed) * self.equations.rows)
            if informative and volume - self._start_volume > self.bits + 1e-6:
                self.bits = volume - self._start_volume
                typical = (volume - self._ball) / rank
                self.trace.append(
                    (
                        self.bits * _DIGITS_PER_BIT,
                        shortest * _DIGITS_PER_BIT,
                        typical * _DIGITS_PER_BIT,
                    )
                )
        for found in self.findings:
            found.bits, found.trace = max(found.bits, self.bits), self.trace

    def assess(self, final: bool = False) -> None:
        """Judge the rows of the basis as they stand."""
        basis, embedding = self.basis, self.embedding
        self._bearable = math.inf
        earlier = [found.near for found in self.findings]
        relations, chance = self._relations(final)
        if basis.rank == len(basis.rows):
            self._judge_relations(relations, chance)
        else:
            for found in self.findings:
                self._judge_passenger(found, relations)
        is_past_the_end = self.equations.is_exact and embedding.shortfall < 0
        is_claimed = relations or any(
            found.solution or found.near != near
            for found, near in zip(self.findings, earlier, strict=True)
        )
        if (
            is_claimed
            and not basis.is_settled
            and (is_past_the_end or basis.fall > _USUAL_SLOPE * basis.rank)
        ):
            # In a half-reduced basis, the first of many short vectors looks like the only one.
            for found, near in zip(self.findings, earlier, strict=True):
                found.near = near
            basis.reduce(0.9)
            self.assess(final)
        elif self.core == basis.rank and self.equations.is_exact:
            self._enter_kernel(relations, self.findings[0])

    def _enter_kernel(self, relations: list[Vector], first: Findings) -> None:
        """In the end, exact rows single out their kernel: look for an answer within it."""
        if first.solution is None or not first.dependencies:
            return
        if len(relations) < max(
            2 - bool(self.equations.targets), self.basis.rank - self.equations.rows
        ):
            return
        self.core = len(relations)
        for found in self.findings:
            found.kernel, found.dependencies = found.dependencies, []
            if found.solution is not None:
                found.offer(found.solution)
                found.chances[found.solution] = 0.0
                found.start, found.solution = found.solution, None
        self.basis.reduce(deep_passes=1)
        self.assess()

    def _relations(self, final: bool) -> tuple[list[Vector], float]:
        """The fewest leading rows that are significant, fit, and include a solution if any do."""
        basis, core, found = self.basis, self.core, self.findings[0]
        chances, shortest = survey(basis.profile[:core], basis.lengths, self.embedding.cell)
        relations: list[Vector] = []
        chance = math.inf
        if final and not basis.tape[: basis.rank].any():
            chances[core] = -math.inf  # the data are all zeros
        for count in np.flatnonzero(chances < PROMISING).tolist():
            last = shortest if count == 1 else count - 1
            vectors = [self.embedding.row(last)]
            if vectors[0].denominator and not found.fits(vectors[0]):
                if count == len(relations) + 1:
                    self._near_miss(found, vectors[0], chances[count], last)
                break
            if count == 1:
                chances[1] = found.chance_of(vectors[0], chances[1])
            if chances[count] >= SIGNIFICANT:
                continue
            vectors = vectors if count == 1 else self.embedding.rows(0, count)
            if not self._all_fit(found, vectors):
                continue
            has_solution = any(vector.denominator for vector in vectors)
            if count > 1 and self._was_shaped_by_the_data(count):
                continue
            relations, chance = vectors, float(chances[count])
            if has_solution:
                break
        self.related = len(relations)
        if final and not relations:
            found.partial |= any(
                map(self._is_partly_solved, np.flatnonzero(chances[:core] < SIGNIFICANT))
            )
        return relations, chance

    def _all_fit(self, found: Findings, vectors: list[Vector]) -> bool:
        """A relation among the columns also counts if adding it to a solution goes unnoticed."""
        solutions = [vector for vector in vectors if vector.denominator]
        if not all(map(found.fits, solutions)):
            return False
        if len(self.basis.rows) == self.basis.rank + 1:
            solutions = [self.embedding.row(self.basis.rank)]
        return all(
            found.fits(vector)
            or (solutions and found.fits(solutions[0]) and found.fits(solutions[0].plus(vector)))
            for vector in vectors[::-1]
        )

    def _is_partly_solved(self, count: int) -> bool:
        """Whether the first rows, y among them, match about all the digits, but by accident."""
        if count < 2 or not self._was_shaped_by_the_data(count):
            return False
        passengers = self.embedding.rows(self.basis.rank, self.basis.rank + 1)
        for vector in self.embedding.rows(0, count) + passengers:
            if vector.denominator:
                misfit = self.findings[0].misfit(vector)
                return bool((misfit.residuals <= misfit.tolerances + _SLACK).all())
        return False

    def _was_shaped_by_the_data(self, count: int) -> bool:
        """Whether the first rows owe their lengths to their residuals.

        They then span a part of the problem that some rows do not see, and within it they are
        ordinary accidents. True relations are as long with their residuals as without.
        """
        basis = self.basis
        unknowns = np.ascontiguousarray(basis.floats[:count, : basis.rank])
        profile = triangular.factor(unknowns, basis.exponents, basis.lengths, unknowns[:0])[1]
        return bool(basis.profile[:count].sum() - profile.sum() > 2 * count + 4)

    def _judge_relations(self, relations: list[Vector], chance: float) -> None:
        found = self.findings[0]
        found.solution, found.dependencies = separate(relations)
        if not self.equations.targets and found.dependencies:
            found.solution = found.dependencies[0]
        if found.solution is not None:
            found.chances[found.solution] = chance
            found.offer(found.solution)

    def _judge_passenger(self, found: Findings, dependencies: list[Vector]) -> None:
        basis, row = self.basis, self.basis.rank + found.target
        found.solution, found.dependencies = None, dependencies
        chance = log2_chance(self.rest, basis.lengths[row], self.embedding.cell, False)
        if chance < PROMISING:
            self.judge(found, self.embedding.row(row), chance, row)

    @property
    def rest(self) -> Floats:
        """The profile of the directions that significance is reckoned in."""
        return self.basis.profile[self.related : self.core]

    def judge(self, found: Findings, vector: Vector, chance: float, row: int | None = None) -> None:
        """Record a vector whose chance of being an accident is known."""
        if not found.fits(vector):
            self._near_miss(found, vector, chance, row)
            return
        found.chances[vector] = chance = found.chance_of(vector, chance)
        found.offer(vector)
        if chance < SIGNIFICANT:
            found.solution = vector
            if not vector.denominator:
                found.dependencies = [*found.dependencies, vector]
                found.solution = None if self.equations.targets else vector

    def _near_miss(self, found: Findings, vector: Vector, chance: float, row: int | None) -> None:
        """For a short vector that misses: note how long it stays short, and its significance."""
        if not vector.denominator:
            return
        whole, equations = found.problem.equations, self.equations
        misfit = found.misfit(vector)
        own = misfit if equations is whole else equations.misfit(*vector, found.target)
        scale = math.log2((self.embedding.denominator or vector.denominator) // vector.denominator)
        residual = log2_norm(own.residuals + self.embedding.row_weights) + scale
        if row is not None and len(self.findings) == 1:
            share = min(0.0, math.log2(equations.rows / self.basis.rank) / 2)
            bearable = (
                max(self.basis.lengths[row], math.log2(self.embedding.cell) / 2) + share - residual
            )
            self._bearable = max(1.0, bearable) if bearable > 0.5 else math.inf
        # Each bit of weight is another look at the data, and so another chance of an accident.
        looks = math.log2(self.embedding.total + 2)
        chance = found.chance_of(vector, chance) + looks
        if chance >= SIGNIFICANT:
            return
        if self.implied and equations is not whole:
            worst = (own.residuals - own.tolerances).max() if not equations.is_exact else -math.inf
            tolerable = np.maximum(misfit.tolerances + max(worst, 0), own.residuals.max())
            outliers = np.flatnonzero(~misfit.fits & (misfit.residuals > tolerable + _SLACK))
            if len(outliers):
                found.suspect(outliers)
                return
        found.offer_near(vector, chance)
