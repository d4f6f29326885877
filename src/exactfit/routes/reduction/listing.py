"""Complete enumerations: every allowed vector that fits. docs/verdicts.md has the proof."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from exactfit.evidence.findings import Findings, Proof
from exactfit.lattice import limbs
from exactfit.lattice.ball import Ball, proved_box
from exactfit.lattice.branching import points_in_box
from exactfit.lattice.certificate import certificate
from exactfit.lattice.enumeration import log2_ball
from exactfit.model.problem import Problem
from exactfit.model.vector import Vector
from exactfit.numbers.logarithms import log2_norm, power_of_two
from exactfit.numbers.matrix import Floats
from exactfit.routes.inquiry import can_report
from exactfit.routes.reduction.frames import proof_frame
from exactfit.routes.reduction.search import Search

_POINT_WORK, _TEST_WORK = 4e-7, 3e-5
FEW_NODES = 30_000  # a walk that takes well under a millisecond
_TIDYING_WORK = 0.05  # nominal seconds for making sure of the simplest, once enough are listed
_SMALL_WALK = 30  # up to this rank, a walk that cannot finish may still meet witnesses
_ENUMERABLE = 60  # up to this many unknowns, a proof is worth a lattice of its own
_FEW_DENOMINATORS = 16
SLIGHT_WORK = 0.002  # nominal seconds that are not worth any preparation
_SMALL_RANK, _WIDE_BITS = 24, 1  # BKZ gains nothing, and branching pays if ranges deviate by more
# Tours go on while the walk costs several times their work, unless no tours could make it
# affordable. Measured on market split and subset sums; `_LONGEST_WALK` stands for a time limit.
_BLOCK_SIZES = 16, 20, 24, 28, 32, 32, 36, 36, 40, 40, 44, 44, 48, 48
_WALKS_PER_TOUR, _MOST_GAIN, _LONGEST_WALK = 20, 100, 1e4


def _target_row(search: Search, problem: Problem) -> int | None:
    return problem.target if search.has_targets else None


def box_extents(search: Search, problem: Problem) -> Floats:
    """log2 of a bound on each coordinate of every allowed vector that fits."""
    ends = proof_frame(problem) or []
    return search.embedding.extents(ends, problem.prior.max_denominator or 1, problem.target)


def vectors_at(
    search: Search, problem: Problem, points: Floats, extents: Floats | None = None
) -> Iterator[tuple[Vector, float]]:
    """The vectors at these coordinates, less those beyond `extents`, with log2 of their lengths."""
    basis, target = search.basis, _target_row(search, problem)
    rows = basis.combine(points, target)
    floats, exponents, lengths = limbs.approximate(rows, basis.weights)
    search.effort.spend(len(points) * _POINT_WORK * (1 + basis.rank / 8))
    inside = np.ones(len(rows), bool)
    if extents is not None and not exponents.any():  # longer rows have lost their low limbs
        inside = (
            np.log2(np.abs(floats[:, : len(extents)])) + exponents[:, None] <= extents + 1e-9
        ).all(axis=1)
    coordinates = limbs.to_integers(rows[inside, :, : basis.rank]).tolist()
    for point, length in zip(coordinates, lengths[inside].tolist(), strict=True):
        search.effort.spend(_TEST_WORK + search.embedding.testing_work(length))
        yield search.embedding.decode(point, target is not None), length


def tighten(search: Search, problem: Problem) -> None:
    """Weigh the residuals as suits a proof, feeding no more digits than it needs."""
    embedding, basis = search.embedding, search.basis
    while True:
        extents = box_extents(search, problem)
        radius = log2_norm(extents)
        gap = radius + 1.5 - basis.profile[search.related :].min(initial=math.inf)
        needed = gap * basis.rank / search.equations.rows
        sizes = [max(abs(low or 0), abs(high or 0)) for low, high in problem.ranges]
        q = problem.prior.denominator
        times = 1 if q else problem.prior.max_denominator or 1
        misfit = search.equations.misfit(
            [times * size for size in sizes], q or times, problem.target
        )
        # A residual at its tolerance should weigh as much as an unknown at its bound.
        typical = max(0.0, log2_norm(extents[: basis.rank]) - math.log2(basis.rank) / 2)
        crowding = max(0.0, math.log2(search.equations.rows / basis.rank) / 2)
        goals = np.minimum(
            typical - crowding - misfit.tolerances, embedding.grid_weights + typical + 12
        )
        if gap < 0 and not (search.related and (goals < embedding.row_weights).any()):
            return
        weights = basis.weights
        left = embedding.aim(goals)
        if left and gap >= 0:
            search.step(min(left, max(basis.safe_step, int(needed))))
        elif np.array_equal(weights, basis.weights):
            basis.reduce(deep_passes=1)
            return


def proof_work(search: Search, problem: Problem) -> float:
    """About the nominal seconds of the complete walk, if the basis were reduced no further."""
    if not search.equations.is_exact:  # a proof allows for far larger residuals than a search does
        search = search.snapshot()
        tighten(search, problem)
    return _walk_work(_whole_box(search, problem))


def _walk_work(region: Ball | None) -> float:
    return math.inf if region is None else region.expected_nodes() * region.node_work


def proved_region(
    search: Search, problem: Problem, radius: float, extents: Floats | None = None
) -> Ball | None:
    """A ball whose walk meets every vector of the target's lattice within these limits."""
    checked = certificate(search.basis, _target_row(search, problem))
    return None if checked is None else proved_box(checked, search.basis.rank, radius, extents)


def _whole_box(search: Search, problem: Problem) -> Ball | None:
    extents = box_extents(search, problem)
    return proved_region(search, problem, log2_norm(extents), extents)


def _prepared_box(search: Search, problem: Problem, budget: float) -> Ball | None:
    """`_whole_box`, after as many tours of BKZ as the walk repays."""
    effort, basis, start = search.effort, search.basis, search.effort.work
    region = _whole_box(search, problem)
    for block_size in _BLOCK_SIZES if basis.rank > _SMALL_RANK else ():
        least = SLIGHT_WORK + _WALKS_PER_TOUR * (effort.work - start)
        if not least < _walk_work(region) < _MOST_GAIN * min(budget - effort.work, _LONGEST_WALK):
            break
        basis.reduce(deep_passes=1, block_size=block_size)
        region = _whole_box(search, problem)
    return region


class _Listing:
    """The allowed vectors found to fit, and the work that is left for more."""

    def __init__(
        self, search: Search, problem: Problem, known: frozenset[Vector], work: float
    ) -> None:
        self.search, self.problem, self.effort = search, problem, search.effort
        self.fitting, self.budget = set(known), search.effort.work + work
        self.add([])

    @property
    def has_enough(self) -> bool:
        return len(self.fitting) >= self.problem.wanted

    def add(self, vectors: Iterable[Vector]) -> bool:
        """Keep those that are allowed and fit, and say whether the listing may go on."""
        problem, effort, fitting = self.problem, self.effort, self.fitting
        fitting.update(v for v in vectors if v not in fitting and problem.is_solved_by(v))
        if self.has_enough:
            tidying = -math.inf if problem.any_solution else _TIDYING_WORK
            self.budget = min(self.budget, effort.work + tidying)
        return effort.work <= self.budget and can_report(len(fitting), problem, effort)

    def walk(self, whole: Ball) -> bool:
        """List the box by enumeration, and say whether that is complete.

        Balls of growing radius meet the short vectors first, so that a problem with very many
        solutions still yields witnesses.
        """
        search, problem, effort = self.search, self.problem, self.effort
        size, square = max(1, len(whole.lengths)), whole.square
        extents = box_extents(search, problem)
        if whole.expected_nodes() > FEW_NODES:  # begin with a ball of about 32 points
            square = 4 ** ((whole.profile.sum() - log2_ball(size) + 5) / size)
        while True:
            # Past the reach of the walls, a larger ball costs no more.
            part = replace(
                whole, square=square if square < min(whole.reach, whole.square) else whole.square
            )
            is_too_long = effort.work + _walk_work(part) / 4 > self.budget
            if is_too_long and (size > _SMALL_WALK or self.has_enough):
                return False
            for points in part.points(effort, (self.budget - effort.work) / part.node_work):
                if not self.add(v for v, _ in vectors_at(search, problem, points, extents)):
                    return False
            if not part.complete or part.square == whole.square:
                return part.complete
            square *= 4 ** (4 / size)

    def branch(self, work: float) -> bool:
        """List the box by exact branching, within `work`, and say whether that is complete."""
        search, problem, stop = self.search, self.problem, self.effort.work + work
        embedding, rank, target = search.embedding, search.basis.rank, _target_row(search, problem)
        extents = box_extents(search, problem) - np.log2(search.basis.weights)
        reach = np.array([power_of_two(max(size, -1)) for size in extents.tolist()], object)
        if embedding.denominator:  # to the last unit, since a side may miss a point by no more
            ends, centre = proof_frame(problem) or [], embedding.centre or [0] * rank
            for j, ((low, high), middle) in enumerate(zip(ends, centre, strict=True)):
                reach[j] = max(middle - embedding.stride * low, embedding.stride * high - middle)
        rows = limbs.to_integers(search.basis.rows)[:, : len(reach)]
        origin = 0 * reach if target is None else rows[rank + target]
        for point in points_in_box(rows[:rank], origin, reach, self.effort):
            met = [] if point is None else [embedding.decode([*point[:rank]], target is not None)]
            self.effort.spend(_TEST_WORK * len(met))
            if not self.add(met) or self.effort.work > stop:
                return False
        return True


def _list_within_box(
    search: Search, problem: Problem, known: frozenset[Vector], work: float
) -> Iterator[Findings]:
    """List the allowed vectors that fit, as far as `work` goes; with a proof if that is all."""
    tighten(search, problem)
    listing, is_complete = _Listing(search, problem, known, work), False
    try:
        whole = _prepared_box(search, problem, listing.budget)
        is_wide = search.basis.rank <= _SMALL_RANK and search.embedding.widest > _WIDE_BITS
        if is_wide and _walk_work(whole) > SLIGHT_WORK:
            is_complete = listing.branch(min(_walk_work(whole), work))
        is_complete = is_complete or bool(whole and listing.add([]) and listing.walk(whole))
    finally:
        listed = frozenset(listing.fitting)
        yield Findings(
            problem.target, witnesses=listed, proof=Proof(listed) if is_complete else None
        )


def list_allowed(
    search: Search, problem: Problem, found: Findings, work: float
) -> Iterator[Findings]:
    """List the vectors of a finite allowed set that fit; with a proof if `work` suffices."""
    prior, is_small = problem.prior, search.basis.rank <= _ENUMERABLE
    largest = prior.max_denominator or 1
    denominators: Sequence[int | None] = [prior.denominator]
    if is_small and prior.denominator is None and largest <= _FEW_DENOMINATORS:
        # Every denominator up to the largest divides one in the upper half.
        denominators = range(largest // 2 + 1, largest + 1)
    elif not is_small or search.frame == proof_frame(problem):
        yield from _list_within_box(search, problem, found.witnesses, work)
        return
    proofs = []
    for denominator in denominators:
        for part in _list_over(denominator, search, problem, work / len(denominators)):
            proofs += [part.proof] if part.proof else []
            yield Findings(problem.target, witnesses=part.witnesses)
    if len(proofs) == len(denominators):
        listed = frozenset().union(*(proof.vectors for proof in proofs))
        yield Findings(problem.target, proof=Proof(listed))


def _list_over(
    denominator: int | None, search: Search, problem: Problem, work: float
) -> Iterator[Findings]:
    """List what fits over this denominator, on a lattice of its own."""
    prior = replace(problem.prior, denominator=denominator, bounds=problem.box)
    part, equations = replace(problem.alone(), prior=prior), search.equations
    if part.is_empty:
        yield Findings(proof=Proof())
        return
    if equations.targets > 1:
        equations = equations.take(targets=[problem.target])
    prover = Search([part], equations, search.effort, proof_frame(part))
    prover.basis.reduce()
    yield from _list_within_box(prover, part, frozenset(), work)
