"""An exact lattice basis that takes in digits gradually and is kept reduced."""

import itertools
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from exactfit.lattice import bit_planes, bkz, feeding, limbs, lll, triangular
from exactfit.lattice.bkz import Strength
from exactfit.lattice.limbs import Exponents, Limbs
from exactfit.numbers.matrix import Floats
from exactfit.runtime.compiling import BitPlanes
from exactfit.runtime.effort import Effort, Result
from exactfit.runtime.simd import padded

Window: TypeAlias = tuple[int, int]  # its first row, and the one past its last

WINDOW = 128  # the most rows that one LLL takes; a larger basis is reduced in windows
_WHOLE_RANK, _WHOLE_FALL = 384, 16  # within both, feeding needs no windows; empirical
_MAX_ROUNDS = 2000
_FLOP_WORK, _CALL_WORK = 4e-11, 3e-5  # nominal seconds
# Those prices cover rows of a few limbs. Each further limb of an entry costs this much in a step.
_USUAL_LIMBS, _LIMB_WORK = 6, 2e-9
# The rest are empirical. At these falls, in bits, feeding adds deep insertions, and waits for the
# reduction to catch up, since float64 has little room left.
_DEEP_FALL, _STEEP_FALL = 24, 36
_STEEP_BLOCK, _STEEP_TOURS = 20, 8  # of the BKZ that catches up
_FEW_SWAPS = 0.8  # per row and window size: after a round with fewer, feeding pays better
_SCRAMBLED_ROWS, _SCRAMBLED_SHARE = 48, 0.15  # mixed together, and how densely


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
        multipliers: The column at which U starts. Only a surrogate keeps it apart from the lengths.
    """

    multipliers = 0

    def __init__(
        self,
        start: Floats,
        digits: BitPlanes,
        positions: Exponents,
        weights: Floats,
        effort: Effort,
    ) -> None:
        """Begin with the small whole numbers U = `start`; `positions` leave at most 36 bits."""
        self.rank, self._rounds = start.shape[1], 0
        self.planes, self.positions, self.weights, self.effort = digits, positions, weights, effort
        rows = np.zeros((len(start), 1, padded(len(weights))))
        rows[:, 0, : self.rank] = start
        unshifted = np.zeros_like(positions)
        leading = bit_planes.read(digits, positions, unshifted, True)
        self.set_rows(limbs.append_digits(rows, leading, unshifted, self.rank, self.rank, 0))
        self.profile, self.fall, self.is_settled = self.lengths[: self.rank], 0.0, True

    def set_rows(self, rows: Limbs) -> None:
        """Take other exact rows. The profile is that of the old ones until the next `factor`."""
        self.rows = rows
        self._size_reduced: tuple[Floats, Exponents] | None = None  # the factor, if they are
        self.floats, self.exponents, self.lengths = limbs.approximate(rows, self.weights)

    @property
    def _is_fed_whole(self) -> bool:
        return self.rank <= WINDOW or (self.rank <= _WHOLE_RANK and self.fall < _WHOLE_FALL)

    @property
    def safe_step(self) -> int:
        """The most bits that `feed` takes in between reductions."""
        return int(feeding.safe_step(self.fall, self.rank if self._is_fed_whole else WINDOW))

    def feed(self, goals: Exponents, cell: float, stride: int = 64) -> Floats:
        """Take in digits and reduce, towards these positions; return the history of the steps.

        It stops early when some vector is strikingly short, given the variance `cell` of the
        coordinates' unit cell, or when it has worked for a while. A step is at most `stride` bits.
        """
        rank, cuts = self.rank, triangular.segments(self.profile)[0]
        size = int(cuts[1])
        if not self._is_fed_whole or size < rank - 1:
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
            self.multipliers,
        )
        self.set_rows(limbs.stack([active, passive]) if len(passive) else active)
        self.effort.spend(
            _CALL_WORK
            + bkz.swap_work(history[:, feeding.SWAPS].sum(), size)
            + len(history) * 3 * _FLOP_WORK * self.rows.size * rank
            + len(history) * _LIMB_WORK * self.rows[:, _USUAL_LIMBS:].size
        )
        if smooth and size == rank:
            self.profile, self.fall = profile, triangular.segments(profile)[1]
            self.is_settled = True
        else:
            self.reduce(lll.WEAK, settle=False)
            history[-1] = self._summary(history[-1, feeding.BITS])
        return history

    def _feed_once(self, goals: Exponents) -> Floats:
        bits = np.minimum(self.positions - goals, self.safe_step)
        self.positions = self.positions - bits
        digits = bit_planes.read(self.planes, self.positions, bits, False)
        rank = self.rank
        self.set_rows(limbs.append_digits(self.rows, digits, bits, rank, rank, self.multipliers))
        self.effort.spend(3 * _FLOP_WORK * self.rows.size * len(bits))
        self.reduce(feeding.delta(self.fall), 2 * (self.fall > _DEEP_FALL), settle=False)
        before = np.inf
        while _STEEP_FALL < self.fall < before - 0.05:  # feeding has outrun the reduction
            before = self.fall
            for _ in range(4):
                self.reduce(block_size=_STEEP_BLOCK, settle=False, tours=_STEEP_TOURS)
        return np.array([self._summary(bits.max())])

    def _summary(self, bits: float) -> list[float]:
        targets = self.lengths[self.rank :]
        return [bits, 0, self.profile.sum(), targets.max() if len(targets) else self.lengths.min()]

    def reweigh(self, weights: Floats) -> None:
        """Change the weights of the columns."""
        self.weights = weights
        self.set_rows(self.rows)

    def scramble(self, seed: int) -> None:
        """Move to another reduced basis of the same lattice, for a search to try its luck on."""
        random = np.random.default_rng(seed)
        mixing = np.eye(len(self.rows))
        for start, stop in itertools.pairwise(triangular.segments(self.profile)[0].tolist()):
            for low in range(start, stop, _SCRAMBLED_ROWS):
                size = min(_SCRAMBLED_ROWS, stop - low)
                steps = random.integers(-1, 2, (size, size))
                steps *= random.random((size, size)) < _SCRAMBLED_SHARE
                block = np.eye(size) + np.triu(steps, 1)
                mixing[low : low + size, low : low + size] = random.permutation(block)
        self.set_rows(limbs.multiply(mixing, self.rows))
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
        products = max(_USUAL_LIMBS, self.rows.shape[1])  # for the size reduction that follows
        self.effort.spend(_CALL_WORK + products * _FLOP_WORK * self.floats.size * self.rank)
        return lower

    def _size_reduce(self, lower: Floats) -> tuple[Floats, Exponents]:
        """Size-reduce, again and again while rows shrink by more than one factor can resolve."""
        rank = self.rank
        while True:
            exponents, before = self.exponents, self.lengths
            transform = triangular.size_reduce(lower, exponents)
            if not np.abs(transform).max() < 2.0**1000:
                raise OutOfPrecision
            self.set_rows(self._apply_triangular(transform))
            shrinkage = before - self.lengths
            blurred = before[:rank] - self.profile > feeding.RESOLVED_BITS
            is_rough = shrinkage.max() >= feeding.RESOLVED_BITS - 2
            if not (is_rough or (shrinkage[:rank][blurred] > 2).any()) or shrinkage.sum() < 1:
                return lower, exponents
            lower = self.factor()
            if not is_rough and (self.lengths[:rank] - self.profile).max() < feeding.RESOLVED_BITS:
                return lower, self.exponents

    def _apply_triangular(self, transform: Floats) -> Limbs:
        rank, rows, exponents = self.rank, self.rows, self.exponents

        def apply(window: Window) -> Limbs:
            start, stop = window
            inner = min(stop, rank)
            factors = np.ascontiguousarray(transform[start:stop, :inner])
            own = rows[start:stop] if start >= rank else np.empty((stop - start, 0, rows.shape[2]))
            return limbs.add_multiples(
                own, factors, exponents[start:stop], exponents[:inner], rows[:inner]
            )

        cuts = sorted({*range(0, rank, WINDOW), rank, len(rows)})
        windows = list(itertools.pairwise(cuts))[::-1]  # the costliest first
        return limbs.stack(self._map(apply, windows)[::-1])

    def _map(self, job: Callable[[Window], Result], windows: list[Window]) -> list[Result]:
        """Threads pay only for the long jobs of a large basis."""
        return self.effort.map(job, windows) if self.rank > WINDOW else [*map(job, windows)]

    def reduce(
        self,
        delta: float = lll.STRONG,
        deep_passes: int = 0,
        block_size: int = 0,
        settle: bool = True,
        tours: int = 1,
    ) -> None:
        """LLL-reduce, with passes of deep insertions and BKZ tours of `block_size` if asked.

        Above WINDOW rows this works on windows that overlap from one round to the next. Unless it
        must `settle`, it ends once a round gains little.
        """
        self.is_settled = settle or self.rank <= WINDOW
        width, calm_rounds = min(self.rank, WINDOW), 0
        lower, exponents = self._first_factor(settle)
        for count in range(_MAX_ROUNDS):
            # 1. Choose windows. One round covers all neighbouring rows if they fit one, else two.
            windows = _windows(self._segments(), width, self._rounds)
            cover = 1 if width == self.rank else 2
            self._rounds += 1

            # 2. Reduce each in floats, and apply the transforms to the exact rows.
            passes = 0 if settle and count >= 2 else deep_passes
            strength = Strength(delta, passes, block_size if count < cover else 0, tours)
            swaps, health = self._reduce_windows(lower, exponents, windows, strength)
            if health == lll.SOUND and len(windows) == 1 and self._is_as_predicted():
                self._segments()
                return

            # 3. Factor the exact rows afresh, and size-reduce across the windows.
            lower, exponents = self._size_reduce(self.factor())

            # 4. Narrow the windows if floats failed. Stop once nothing more is to be gained.
            if health == lll.BROKEN:
                width = max(2, width // 2)
            elif health == lll.SOUND:
                few = 0 if settle else _FEW_SWAPS * self.rank * width
                calm_rounds = calm_rounds + 1 if cover == 1 or swaps <= few else 0
                if calm_rounds >= (cover if settle else 1):
                    self._segments()
                    self._size_reduced = lower, exponents
                    return
        raise OutOfPrecision

    def _first_factor(self, is_fresh: bool) -> tuple[Floats, Exponents]:
        """The factor that a reduction starts from."""
        if self._size_reduced and not is_fresh:
            return self._size_reduced
        lower = self.factor()
        is_one_block = len(self._segments()) == 2 and self.rank <= WINDOW  # it size-reduces itself
        return (lower, self.exponents) if is_one_block else self._size_reduce(lower)

    def _segments(self) -> list[int]:
        """The cuts that no swap can cross, with `fall` brought up to date."""
        cuts, self.fall = triangular.segments(self.profile)
        return [*cuts.tolist()]

    def _is_as_predicted(self) -> bool:
        """Whether the exact rows bear out the floats, and no target row awaits size reduction."""
        longest = self.profile.max() + feeding.LONGEST_ROW
        return len(self.rows) == self.rank and bool(self.lengths.max() < longest)

    def _reduce_windows(
        self, lower: Floats, exponents: Exponents, windows: list[Window], strength: Strength
    ) -> tuple[int, int]:
        """Reduce disjoint windows side by side. Returns the swaps and the worst health."""
        profile, transform = self.profile.copy(), np.eye(len(self.rows))

        def reduce_window(window: Window) -> tuple[int, float, int]:
            start, stop = window
            if stop - start == 1:
                return 0, 0.0, lll.SOUND
            done = bkz.reduce(lower, exponents, start, stop, strength, self.effort)
            if done.health == lll.BROKEN:
                return 0, 0.0, lll.BROKEN
            profile[start:stop] = np.log2(done.lengths) / 2 + self.profile[start]
            transform[start:stop, start:stop] = done.transform
            return done.swaps, done.work, done.health

        swaps, work, healths = zip(*self._map(reduce_window, windows), strict=True)
        self.set_rows(limbs.multiply(transform, self.rows))
        self.profile = profile
        self.effort.spend(sum(work))
        return sum(swaps), max(healths)


def _windows(cuts: list[int], width: int, count: int) -> list[Window]:
    """Even windows of at most this width inside each segment, shifted by half on odd counts."""
    edges = []
    for start, stop in itertools.pairwise(cuts):
        halves = 2 * -((start - stop) // width)
        inner = range(2 - count % 2, halves, 2) if halves > 2 else ()
        edges += [start, *(start + (stop - start) * k // halves for k in inner)]
    return list(itertools.pairwise(sorted({*edges, cuts[-1]})))
