"""All the vectors of a lattice, or of a coset, that lie in a ball, and perhaps in a box as well."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from exactfit.lattice import enumeration
from exactfit.lattice.certificate import Certificate
from exactfit.lattice.limbs import Exponents
from exactfit.numbers.matrix import Floats
from exactfit.runtime.effort import Effort
from exactfit.runtime.simd import padded

_BATCH = 512  # points between turns of the caller
# The nodes alone decide how a walk is shared, so that the order of the points does not depend on
# the threads. A smaller walk than the last (under 10 ms) is not worth threads.
_SHARES, _SHARED_SIZE = ((5e8, 64), (2e7, 16), (1e6, 4)), 24
_LONGEST = 1e200  # squared lengths are cut to this, which keeps their sums finite
_NO_WALLS: enumeration.Walls = np.empty((0, 0)), np.empty((0, 0)), 0.0
# Of the squared radius: Hölder's test fails a Gaussian w from 2 / pi on, give or take a little.
_HOELDER_SHARE = 0.68
_WALL_WORK = 8e-11  # nominal seconds that each coordinate of a box adds to a node; measured


@dataclass
class Ball:
    """A ball in Gram-Schmidt coordinates, scaled so that its squared radius is `square`.

    Rows past ``len(lengths)`` are too long to take part, and their coordinates are 0.
    `complete` tells whether the last walk got to its end. A true length of 2^unit has become 1.
    """

    mu: Floats
    lengths: Floats
    target: Floats  # empty for the lattice itself
    square: float
    rank: int
    complete: bool = False
    unit: float = 0.0
    walls: enumeration.Walls = _NO_WALLS
    reach: float = math.inf  # the squared distance from which the walls cut off most branches

    @property
    def profile(self) -> Floats:
        return np.log2(self.lengths) / 2

    @property
    def node_work(self) -> float:
        return enumeration.NODE_WORK + _WALL_WORK * self.walls[0].shape[1]

    def expected_nodes(self) -> float:
        square = min(self.square, self.reach)
        return enumeration.expected_nodes(self.profile, math.log2(square) / 2) if square > 0 else 1

    def points(
        self, effort: Effort, nodes: float, bounds: Floats | None = None
    ) -> Iterator[Floats]:
        """Batches of coordinates, from a walk of at most about this many nodes."""
        size = len(self.lengths)
        self.complete = self.square < 0 or size == 0
        if self.complete:
            if self.square >= 0 and len(self.target):
                yield np.zeros((1, self.rank))
            return
        limits = np.full(size, self.square) if bounds is None else bounds
        expected = min(nodes, self.expected_nodes()) if size > _SHARED_SIZE else 0
        shares = next((count for least, count in _SHARES if expected > least), 1)
        steps, projections, allowance = self.walls
        walks = [
            (walk, (steps, projections.copy(), allowance))
            for walk in enumeration.shared_walks(self.mu, self.lengths, self.target, limits, shares)
        ]

        def step(share: tuple[enumeration.Walk, enumeration.Walls]) -> tuple[Floats, bool, int]:
            walk, walls = share
            before = int(walk[3][enumeration.NODES])
            points, finished = enumeration.collect(walk, limits, walls, before + stride, _BATCH)
            return points, finished, int(walk[3][enumeration.NODES]) - before

        while walks and nodes > 0:
            stride = int(min(enumeration.SLICE, min(nodes, 4 * enumeration.SLICE) / len(walks) + 1))
            batches, finished, visited = zip(*effort.map(step, walks), strict=True)
            walks = [walk for walk, done in zip(walks, finished, strict=True) if not done]
            nodes -= sum(visited)
            effort.spend(sum(visited) * self.node_work)
            found = np.concatenate(batches)
            if len(found):
                yield np.hstack([found, np.zeros((len(found), self.rank - size))])
        self.complete = not walks


def ball(
    lower: Floats, exponents: Exponents, rank: int, radius: float, spent: float = 0.0
) -> Ball | None:
    """The ball of radius 2^radius, less a share `spent` of its square; None if floats fall short.

    A row of `lower` past `rank` is the coset.
    """
    with np.errstate(all="ignore"):
        diagonal = lower.diagonal()[:rank]
        lengths = np.minimum((diagonal * np.exp2(exponents[:rank] - radius)) ** 2, _LONGEST)
        mu = np.ldexp(lower[:, :rank] / diagonal, exponents[:, None] - exponents[:rank])
        target = mu[rank] if len(lower) > rank else np.zeros(rank)
        # From the end, rows that would leave the ball with any coordinate but 0 drop out.
        room = 1 + 1e-9 - spent
        free = np.flatnonzero(~(np.maximum(1 - np.abs(target), 0) ** 2 * lengths > 1.001 * room))
        size = int(free[-1]) + 1 if len(free) else 0
        square = room - float(target[size:] ** 2 @ lengths[size:])
    mu = np.ascontiguousarray(np.tril(mu[:size, :size], -1))
    sane = np.isfinite(mu).all() and np.isfinite(target).all() and (lengths[:size] > 1e-24).all()
    if not (sane or square < 0):
        return None
    coset = target[: max(size, 1)].copy() if len(lower) > rank else np.empty(0)
    return Ball(mu, lengths[:size].copy(), coset, square, rank, unit=radius)


def proved_ball(certificate: Certificate, rank: int, radius: float) -> Ball | None:
    """A ball whose complete walk is sure to meet every vector of length at most 2^radius."""
    lower, exponents = certificate.lower, certificate.exponents
    if len(lower) == rank:
        return ball(lower, exponents, rank, radius + math.log2(certificate.stretch))
    radius = float(np.logaddexp2(2 * radius, 2 * exponents[-1])) / 2 + math.log2(
        certificate.stretch
    )
    spent = (lower[-1, -1] * 2.0 ** (exponents[-1] - radius)) ** 2
    return ball(lower, exponents, rank, radius, spent)


def proved_box(
    certificate: Certificate, rank: int, radius: float, extents: Floats | None
) -> Ball | None:
    """`proved_ball`, less branches that hold no vector with every ``|v[j]| <= 2^extents[j]``."""
    region = proved_ball(certificate, rank, radius)
    if region is None or extents is None or region.square < 0 or not len(region.lengths):
        return region
    if region.lengths.max() >= _LONGEST:  # its steps would not add up to the vector
        return region
    lower, size, rows = certificate.lower, len(region.lengths), certificate.rows
    ends, fixed = np.zeros(rows.shape[1]), np.zeros(0)
    ends[: len(extents)] = np.exp2(np.minimum(extents - region.unit, 0))
    if len(lower) > rank:  # the target's own coordinate, and its part beyond the walk's levels
        ends[-1] = 2.0 ** (certificate.exponents[-1] - region.unit)
        fixed = lower[-1, size:] * ends[-1]
    used = np.flatnonzero(ends)
    frame = certificate.inverse @ rows[:, used] * ends[used]
    slack = 2 * (certificate.stretch - 1) + 1e-9  # for rounding; see docs/verdicts.md
    steps, projections = np.zeros((2, size + 1, padded(len(used))))
    units = np.copysign(np.sqrt(region.lengths), lower.diagonal()[:size])
    steps[:size, : len(used)] = frame[:size] * units[:, None]
    steps[size, : len(used)] = ends[used] * (ends[used] + slack)
    projections[size, : len(used)] = fixed @ frame[size : size + len(fixed)]
    region.walls = steps, projections, slack - float(fixed @ fixed)
    region.reach = _HOELDER_SHARE * float(ends[: len(extents)] @ ends[: len(extents)])
    return region
