"""An exact lattice basis that takes in digits gradually and is kept reduced."""

import itertools
from collections.abc import Callable

import numpy as np

from exactfit.lattice import bit_planes, feeding, limbs, lll, triangular
from exactfit.lattice.bkz import improve_row
from exactfit.lattice.enumeration import NODE_WORK
from exactfit.lattice.limbs import Exponents, Limbs
from exactfit.numbers.matrix import Floats
from exactfit.runtime.compiling import BitPlanes
from exactfit.runtime.effort import Effort, Result
from exactfit.runtime.simd import padded

WINDOW = 128  # the most rows that one LLL takes; a larger basis is reduced in windows
_MAX_ROUNDS = 2000
_SWAP_WORK, _FLOP_WORK, _CALL_WORK = 6e-10, 4e-11, 3e-5
_STEEP = 36  # a fall that leaves float64 little room
_FEW_SWAPS = 0.8  # per row and window size: after a round with fewer, feeding pays better


class OutOfPrecision(Exception):
    """Float64 cannot resolve this basis, however it is size-reduced."""


class Basis:
    """The rows ``[U | U A]``, where A is the data cut off at `positions`, times column weights.

    The first `rank` rows are a basis. Any further rows are target rows: each stands for a coset,
    has a row of its own on the planes, and is kept at its nearest plane. All rows are exact;
    floats only choose the unimodular steps.

    Attributes:
        profile: log2 of the Gram-Schmidt lengths.
        lengths: log2 of the length of every row.
        fall: The most bits by which the profile falls. Float64 has 53 for this and the next step.
        is_settled: Whether the last reduction went on until nothing moved.
    """

    def __init__(
        self,
        start: Floats,
        digits: BitPlanes,
        positions: Exponents,
        weights: Floats,
        effort: Effort,
    ) -> None:
        """Begin with the small whole numbers U = `start`; `positions` leave at most 36 bits."""
        self.rank, self._turns = start.shape[1], 0
        self.planes, self.positions, self.weights, self.effort = digits, positions, weights, effort
        rows = np.zeros((len(start), 1, padded(len(weights))))
        rows[:, 0, : self.rank] = start
        unshifted = np.zeros_like(positions)
        leading = bit_planes.read(digits, positions, unshifted, True)
        self._set(limbs.append_digits(rows, leading, unshifted, self.rank, self.rank))
        self.profile, self.fall, self.is_settled = self.lengths[: self.rank], 0.0, True

    def _set(self, rows: Limbs) -> None:
        self.rows = rows
        self.floats, self.exponents, self.lengths = limbs.approximate(rows, self.weights)

    @property
    def safe_step(self) -> int:
        """The most bits that `feed` takes in between reductions."""
        return int(feeding.safe_step(self.fall, self.rank <= WINDOW))

    def feed(self, goals: Exponents, cell: float, stride: int = 64) -> Floats:
        """Take in digits and reduce, towards these positions; return the history of the steps.

        It stops early when some vector is strikingly short, given the variance `cell` of the
        coordinates' unit cell, or when it has worked for a while. A step is at most `stride` bits.
        """
        rank, cuts = self.rank, triangular.segments(self.profile)[0]
        size = int(cuts[1])
        if rank > WINDOW or size < rank - 1:
            return self._feed_once(np.maximum(goals, self.positions - stride))
        self.positions = self.positions.copy()
        active, passive, profile, history, smooth = feeding.feed_steps(
            self.rows[:size],
            self.rows[size:],
            self.planes,
            self.positions,
            goals,
            stride,
            self.weights,
            self.fall,
            cell,
        )
        self._set(limbs.stack([active, passive]) if len(passive) else active)
        self.effort.spend(
            _CALL_WORK
            + history[:, feeding.SWAPS].sum() * (size + 16) * _SWAP_WORK
            + len(history) * 3 * _FLOP_WORK * self.rows.size * rank
        )
        if smooth and size == rank:
            self.profile, self.fall = profile, triangular.segments(profile)[1]
        else:
            self.reduce(0.9, settle=False)
            history[-1] = self._summary(history[-1, feeding.BITS])
        return history

    def _feed_once(self, goals: Exponents) -> Floats:
        bits = np.minimum(self.positions - goals, self.safe_step)
        self.positions = self.positions - bits
        digits = bit_planes.read(self.planes, self.positions, bits, False)
        self._set(limbs.append_digits(self.rows, digits, bits, self.rank, self.rank))
        # Weak reduction is quicker, but steepens the profile, which leaves less room for a step.
        self.reduce(0.9 if self.fall < 14 else 0.99, 2 * (self.fall > 24), settle=False)
        before = np.inf
        while _STEEP < self.fall < before - 0.05:  # feeding has outrun the reduction
            before = self.fall
            for _ in range(4):
                self.reduce(0.99, 2, settle=False)
        return np.array([self._summary(bits.max())])

    def _summary(self, bits: float) -> list[float]:
        lengths, rank = self.lengths, self.rank
        return [
            bits,
            0,
            self.profile.sum(),
            lengths[rank:].max() if len(lengths) > rank else lengths.min(),
        ]

    def reweigh(self, weights: Floats) -> None:
        """Change the weights of the columns."""
        self.weights = weights
        self._set(self.rows)

    def scramble(self, seed: int) -> None:
        """Move to another reduced basis of the same lattice, for a search to try its luck on."""
        random = np.random.default_rng(seed)
        mixing = np.eye(len(self.rows))
        for start, stop in itertools.pairwise(triangular.segments(self.profile)[0].tolist()):
            for low in range(start, stop, 48):
                size = min(48, stop - low)
                steps = random.integers(-1, 2, (size, size)) * (random.random((size, size)) < 0.15)
                block = np.eye(size) + np.triu(steps, 1)
                mixing[low : low + size, low : low + size] = random.permutation(block)
        self._set(limbs.multiply(mixing, self.rows))
        self.reduce()

    def combine(self, points: Floats, target: int | None) -> Limbs:
        """The vectors with these coordinates in the basis, plus a target row if one is named."""
        if target is None:
            return limbs.multiply(np.ascontiguousarray(points), self.rows[: self.rank])
        rows = self.rows[[*range(self.rank), self.rank + target]]
        return limbs.multiply(np.column_stack([points, np.ones(len(points))]), rows)

    def factor(self) -> Floats:
        """The triangular factor, with `profile` brought up to date."""
        basis, targets = self.floats[: self.rank], self.floats[self.rank :]
        lower, self.profile = triangular.factor(basis, self.exponents, self.lengths, targets)
        self.effort.spend(_CALL_WORK + 6 * _FLOP_WORK * self.floats.size * self.rank)
        return lower

    def _size_reduce(self, lower: Floats) -> tuple[Floats, Exponents]:
        """Size-reduce, again and again while rows shrink by more than one factor can resolve."""
        rank = self.rank
        while True:
            exponents, before = self.exponents, self.lengths
            transform = triangular.size_reduce(lower, exponents)
            if not np.abs(transform).max() < 2.0**1000:
                raise OutOfPrecision
            self._set(self._apply_triangular(transform))
            shrinkage = before - self.lengths
            blurred = before[:rank] - self.profile > 42
            is_rough = shrinkage.max() >= 40 or (shrinkage[:rank][blurred] > 2).any()
            if not is_rough or shrinkage.sum() < 1:
                return lower, exponents
            lower = self.factor()

    def _apply_triangular(self, transform: Floats) -> Limbs:
        rank, rows, exponents = self.rank, self.rows, self.exponents

        def apply(span: tuple[int, int]) -> Limbs:
            start, stop = span
            inner = min(stop, rank)
            factors = np.ascontiguousarray(transform[start:stop, :inner])
            own = rows[start:stop] if start >= rank else np.empty((stop - start, 0, rows.shape[2]))
            return limbs.add_multiples(
                own, factors, exponents[start:stop], exponents[:inner], rows[:inner]
            )

        cuts = sorted({*range(0, rank, WINDOW), rank, len(rows)})
        spans = list(itertools.pairwise(cuts))[::-1]  # the costliest first
        return limbs.stack(self._map(apply, spans)[::-1])

    def _map(
        self, job: Callable[[tuple[int, int]], Result], spans: list[tuple[int, int]]
    ) -> list[Result]:
        """Threads pay only for the long jobs of a large basis."""
        return self.effort.map(job, spans) if self.rank > WINDOW else [*map(job, spans)]

    def reduce(
        self, delta: float = 0.99, deep_passes: int = 0, block_size: int = 0, settle: bool = True
    ) -> None:
        """LLL-reduce, with passes of deep insertions and a BKZ tour of `block_size` if asked.

        Above WINDOW rows this works on windows that overlap from one round to the next. Unless it
        must `settle`, it ends once a round gains little.
        """
        rank, quiet = self.rank, 0
        self.is_settled = settle or rank <= WINDOW
        window = min(rank, WINDOW)
        lower = self.factor()
        for turn in range(_MAX_ROUNDS):
            cuts, self.fall = triangular.segments(self.profile)
            whole = len(cuts) == 2 and window == rank
            exponents = self.exponents
            done = quiet >= (2 if settle and window < rank else 1)
            if turn or not whole:
                lower, exponents = self._size_reduce(lower)
                cuts, self.fall = triangular.segments(self.profile)
            if done:
                return
            windows = _windows(cuts.tolist(), window, self._turns)
            self._turns += 1
            touring = block_size if turn < (1 if window == rank else 2) else 0
            swaps, health = self._round(lower, exponents, windows, (delta, deep_passes, touring))
            if health == lll.BROKEN:
                window = max(2, window // 2)
            elif health == lll.SOUND:
                deep_passes = 0 if turn and settle else deep_passes
                if whole and len(self.rows) == rank and self._is_as_predicted():
                    self.fall = triangular.segments(self.profile)[1]
                    return
                enough = 0 if settle else _FEW_SWAPS * rank * window
                quiet = quiet + 1 if window == rank or swaps <= enough else 0
            lower = self.factor()
        raise OutOfPrecision

    def _is_as_predicted(self) -> bool:
        """Whether the exact rows bear out the floats: none is longer than the profile allows."""
        return bool(self.lengths.max() < self.profile.max() + 4)

    def _round(
        self,
        lower: Floats,
        exponents: Exponents,
        windows: list[tuple[int, int]],
        strength: tuple[float, int, int],
    ) -> tuple[int, int]:
        """Reduce disjoint windows side by side. Returns the swaps and the worst health."""
        delta, deep_passes, block_size = strength
        profile = self.profile.copy()

        def reduce_window(window: tuple[int, int]) -> tuple[Limbs, int, float, int]:
            start, stop = window
            rows = self.rows[start:stop]
            if stop - start == 1:
                return rows, 0, 0.0, lll.SOUND
            table, lengths = lll.open_block(lower, exponents, start, stop)
            swaps, health = lll.reduce_block(table, lengths, delta, deep_passes)
            nodes = 0
            for first in range(stop - start - 1 if block_size else 0):
                if health == lll.SOUND:
                    self.effort.check()
                    more, visited, health = improve_row(table, lengths, first, block_size)
                    swaps, nodes = swaps + more, nodes + visited
            transform, finite = lll.transform(table)
            if health == lll.BROKEN or not finite:
                return rows, 0, 0.0, lll.BROKEN
            profile[start:stop] = np.log2(lengths) / 2 + self.profile[start]
            work = swaps * (stop - start + 16) * _SWAP_WORK + nodes * NODE_WORK
            return limbs.multiply(transform, rows), swaps, work, health

        parts, swaps, work, healths = zip(*self._map(reduce_window, windows), strict=True)
        targets = [self.rows[self.rank :]] if len(self.rows) > self.rank else []
        self._set(limbs.stack([*parts, *targets]))
        self.profile = profile
        self.effort.spend(sum(work))
        return sum(swaps), max(healths)


def _windows(cuts: list[int], window: int, turn: int) -> list[tuple[int, int]]:
    """Even windows of at most this size inside each segment, shifted by half on odd turns."""
    edges = []
    for start, stop in itertools.pairwise(cuts):
        halves = 2 * -((start - stop) // window)
        inner = range(2 - turn % 2, halves, 2) if halves > 2 else ()
        edges += [start, *(start + (stop - start) * k // halves for k in inner)]
    return list(itertools.pairwise(sorted({*edges, cuts[-1]})))
