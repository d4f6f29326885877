"""An exact lattice basis that takes in digits gradually and is kept reduced."""

import itertools

import numpy as np

from exactfit.lattice import limbs, lll, tape, triangular
from exactfit.lattice.bkz import improve_row
from exactfit.lattice.compiling import Line, Tape, kernel
from exactfit.lattice.effort import Effort
from exactfit.lattice.enumeration import NODE_WORK
from exactfit.lattice.limbs import Exponents, Limbs
from exactfit.numbers.matrix import Floats

WHOLE = 128  # up to this rank, LLL runs on the whole basis at once
WINDOW = 96
_MAX_ROUNDS = 2000
_SWAP_WORK, _FLOP_WORK, _CALL_WORK = 6e-10, 4e-11, 3e-5
TOL = 0.3


class OutOfPrecision(Exception):
    """Float64 cannot resolve this basis, however it is size-reduced."""


@kernel
def _segments(profile: Line) -> tuple[Exponents, float]:
    """Cuts where the profile rises so that no swap can cross, and its deepest fall."""
    size = len(profile)
    lowest_after = np.empty(size)
    lowest = np.inf
    for k in range(size - 1, -1, -1):
        lowest = lowest_after[k] = min(lowest, profile[k])
    cuts, count = np.zeros(size + 1, np.int64), 1
    lowest, highest, fall = profile[0], profile[0], 0.0
    for k in range(1, size):
        if lowest_after[k] > max(highest, lowest + 16) or profile[k] > lowest + 200:
            cuts[count], count = k, count + 1
            lowest = highest = profile[k]
        lowest, highest = min(lowest, profile[k]), max(highest, profile[k])
        fall = max(fall, highest - profile[k])
    cuts[count] = size
    return cuts[: count + 1], fall


class Basis:
    """The rows ``[U | U A]``, where A is a tape cut off at `positions`, times column weights.

    The first `rank` rows are a basis. Any further rows are passengers: each stands for a coset,
    has a row of its own on the tape, and is kept at its nearest plane. All rows are exact;
    floats only choose the unimodular steps.

    Attributes:
        profile: log2 of the Gram-Schmidt lengths.
        lengths: log2 of the length of every row.
        fall: The most bits by which the profile falls. Float64 has 53 for this and the next step.
    """

    def __init__(
        self,
        start: Floats,
        digits: Tape,
        positions: Exponents,
        weights: Floats,
        effort: Effort,
    ) -> None:
        """Begin with the small whole numbers U = `start`; `positions` leave at most 36 bits."""
        self.rank = start.shape[1]
        self.tape, self.positions, self.weights, self.effort = digits, positions, weights, effort
        rows = np.zeros((len(start), 1, len(weights)))
        rows[:, 0, : self.rank] = start
        unshifted = np.zeros_like(positions)
        leading = tape.read(digits, positions, unshifted, True)
        self._set(limbs.append_digits(rows, leading, unshifted))
        self.profile, self.fall = self.lengths[: self.rank], 0.0

    def _set(self, rows: Limbs) -> None:
        self.rows = rows
        self.floats, self.exponents, self.lengths = limbs.approximate(rows, self.weights)

    def feed(self, bits: Exponents) -> None:
        """Take in this many more bits of each column of the tape."""
        self.positions = self.positions - bits
        digits = tape.read(self.tape, self.positions, bits, False)
        self._set(limbs.append_digits(self.rows, digits, bits))

    def safe_step(self) -> int:
        """The most bits to feed at once, so that float64 still resolves the shortest direction."""
        room = 33 - 1.3 * self.fall if self.rank <= WHOLE else 44 - self.fall
        return int(max(3, min(30, room)))

    def reduce_loosely(self) -> None:
        """Reduce just enough to go on feeding: less so while float64 has bits to spare."""
        self.reduce(0.9 if self.fall < 14 else 0.99, settle=False)

    def reweigh(self, weights: Floats) -> None:
        """Change the weights of the columns."""
        self.weights = weights
        self._set(self.rows)

    def combine(self, points: Floats, passenger: int | None) -> Limbs:
        """The vectors with these coordinates in the basis, plus a passenger if one is named."""
        if passenger is None:
            return limbs.multiply(np.ascontiguousarray(points), self.rows[: self.rank])
        rows = self.rows[[*range(self.rank), self.rank + passenger]]
        return limbs.multiply(np.column_stack([points, np.ones(len(points))]), rows)

    def factor(self) -> Floats:
        """The triangular factor, with `profile` brought up to date."""
        lower, self.profile = triangular.factor(
            self.floats, self.exponents, self.lengths, self.rank
        )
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
            if shrinkage.max() < 40 and not (blurred.any() and shrinkage[:rank][blurred].max() > 2):
                return lower, exponents
            lower = self.factor()

    def _apply_triangular(self, transform: Floats) -> Limbs:
        rank, rows, exponents = self.rank, self.rows, self.exponents

        def apply(span: tuple[int, int]) -> Limbs:
            start, stop = span
            inner = min(stop, rank)
            factors = np.ascontiguousarray(transform[start:stop, :inner])
            return limbs.multiply_scaled(
                factors, exponents[start:stop], exponents[:inner], rows[:inner]
            )

        if rank <= WHOLE:
            result = apply((0, len(rows)))
        else:
            cuts = [*range(0, len(rows), WINDOW), len(rows)]
            result = limbs.stack(self.effort.map(apply, list(itertools.pairwise(cuts))[::-1])[::-1])
        if len(rows) == rank:
            return result
        total = np.zeros((len(rows), max(result.shape[1], rows.shape[1]) + 1, rows.shape[2]))
        total[:, : result.shape[1]] = result
        total[rank:, : rows.shape[1]] += rows[rank:]
        return limbs.normalised(total)

    def reduce(
        self, delta: float = 0.99, deep_passes: int = 0, span: int = 0, settle: bool = True
    ) -> None:
        """LLL-reduce, with passes of deep insertions and one BKZ tour of this `span` if asked.

        Above WHOLE rows this works on windows that overlap from one round to the next. Unless it
        must `settle`, it ends once a round gains little.
        """
        rank, quiet = self.rank, 0
        window = rank if rank <= WHOLE else WINDOW
        lower = self.factor()
        for turn in range(_MAX_ROUNDS):
            cuts, self.fall = _segments(self.profile)
            whole = len(cuts) == 2 and window == rank
            exponents = self.exponents
            if turn or not whole:
                lower, exponents = self._size_reduce(lower)
                cuts, self.fall = _segments(self.profile)
            if quiet >= (1 if window == rank else 2):
                return
            windows = _windows(cuts.tolist(), window, turn)
            touring = span if turn < (1 if window == rank else 2) else 0
            swaps, standing = self._round(lower, exponents, windows, (delta, deep_passes, touring))
            if standing == lll.BROKEN:
                window = max(2, window // 2)
            elif standing == lll.SOUND:
                deep_passes = 0 if turn else deep_passes
                if whole and len(self.rows) == rank and self._is_as_predicted():
                    self.fall = _segments(self.profile)[1]
                    return
                enough = 0 if settle else TOL * rank * window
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
        """Reduce disjoint windows side by side. Returns the swaps and the worst standing."""
        delta, deep_passes, span = strength
        profile = self.profile.copy()

        def reduce_window(window: tuple[int, int]) -> tuple[Limbs, int, float, int]:
            start, stop = window
            rows = self.rows[start:stop]
            if stop - start == 1:
                return rows, 0, 0.0, lll.SOUND
            table, lengths = lll.open_block(lower, exponents, start, stop)
            swaps, standing = lll.reduce_block(table, lengths, delta, deep_passes)
            nodes = 0
            for first in range(stop - start - 1 if span else 0):
                if standing == lll.SOUND:
                    self.effort.check()
                    more, visited, standing = improve_row(table, lengths, first, span)
                    swaps, nodes = swaps + more, nodes + visited
            transform, finite = lll.transform(table)
            if standing == lll.BROKEN or not finite:
                return rows, 0, 0.0, lll.BROKEN
            profile[start:stop] = np.log2(lengths) / 2 + self.profile[start]
            work = swaps * (stop - start + 16) * _SWAP_WORK + nodes * NODE_WORK
            return limbs.multiply(transform, rows), swaps, work, standing

        if self.rank > WHOLE:
            results = self.effort.map(reduce_window, windows)
        else:
            results = [reduce_window(window) for window in windows]
        parts, swaps, work, standings = zip(*results, strict=True)
        passengers = [self.rows[self.rank :]] if len(self.rows) > self.rank else []
        self._set(limbs.stack([*parts, *passengers]))
        self.profile = profile
        self.effort.spend(sum(work))
        return sum(swaps), max(standings)


def _windows(cuts: list[int], window: int, turn: int) -> list[tuple[int, int]]:
    """Even windows of at most this size inside each segment, shifted by half on odd turns."""
    edges = []
    for start, stop in itertools.pairwise(cuts):
        halves = 2 * -((start - stop) // window)
        inner = range(2 - turn % 2, halves, 2) if halves > 2 else ()
        edges += [start, *(start + (stop - start) * k // halves for k in inner)]
    return list(itertools.pairwise(sorted({*edges, cuts[-1]})))
