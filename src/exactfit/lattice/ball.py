"""All the vectors of a lattice, or of a coset, that lie in a ball; or those in a pruned part."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from exactfit.lattice import enumeration
from exactfit.lattice.certificate import Certificate
from exactfit.lattice.limbs import Exponents
from exactfit.numbers.matrix import Floats
from exactfit.runtime.effort import Effort

_BATCH = 512  # points between turns of the caller
_SHARES = 4  # fixed, so that the order of the points does not depend on the threads
_SHARED_SIZE, _SHARED_NODES = 24, 2e5  # a smaller walk (under 2 ms) is not worth threads


@dataclass
class Ball:
    """A ball in Gram-Schmidt coordinates, scaled so that its squared radius is `square`.

    Rows past ``len(lengths)`` are too long to take part, and their coordinates are 0.
    `complete` tells whether the last walk got to its end.
    """

    mu: Floats
    lengths: Floats
    target: Floats  # empty for the lattice itself
    square: float
    rank: int
    complete: bool = False

    @property
    def profile(self) -> Floats:
        return np.log2(self.lengths) / 2

    def expected_nodes(self) -> float:
        if self.square <= 0:
            return 1.0
        return enumeration.expected_nodes(self.profile, math.log2(self.square) / 2)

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
        is_long = size > _SHARED_SIZE and min(nodes, self.expected_nodes()) > _SHARED_NODES
        shares = _SHARES if is_long else 1
        walks = [
            enumeration.start_walk(self.mu, self.lengths, 0, size, self.target, share, shares)
            for share in range(shares)
        ]

        def step(walk: enumeration.Walk) -> tuple[Floats, bool, int]:
            before = int(walk[3][enumeration.NODES])
            points, finished = enumeration.collect(walk, limits, before + stride, _BATCH)
            return points, finished, int(walk[3][enumeration.NODES]) - before

        while walks and nodes > 0:
            stride = int(min(enumeration.SLICE, nodes / len(walks) + 1))
            batches, finished, visited = zip(*effort.map(step, walks), strict=True)
            walks = [walk for walk, done in zip(walks, finished, strict=True) if not done]
            nodes -= sum(visited)
            effort.spend(sum(visited) * enumeration.NODE_WORK)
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
        lengths = np.minimum((diagonal * np.exp2(exponents[:rank] - radius)) ** 2, 1e200)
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
    return Ball(mu, lengths[:size].copy(), coset, square, rank)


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


def pruned_bounds(region: Ball, nodes: float) -> Floats:
    """Bounds that spend about this many nodes where a random short vector most likely lies.

    A branch is kept while its weight under a Gaussian of variance v is above ``1 / nodes``, as in
    sequential decoding. v is the largest for which a typical vector has a fair chance to survive.
    """
    lengths = region.lengths[::-1]
    depth = np.arange(1, len(lengths) + 1)

    def limits(variance: float) -> Floats:
        gains = np.minimum(np.log(lengths / (2 * math.pi * variance)) / 2, 1.0)
        return 2 * (math.log(nodes) - 2 + np.cumsum(gains))

    # A typical vector's squared length is chi-squared: mean `depth`, deviation sqrt(2 depth).
    variance = region.square / len(lengths)
    for _ in range(400):
        if (limits(variance) >= depth - np.sqrt(2 * depth)).all():
            break
        variance *= 0.97
    bounds = variance * np.minimum(limits(variance), depth + 3 * np.sqrt(2 * depth) + 3)
    return np.minimum(bounds, region.square)[::-1].copy()
