"""One walk over a form, whose points are ranked exactly. Floats only rule points out."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from exactfit.lattice import enumeration
from exactfit.lattice.ball import Ball
from exactfit.lattice.certificate import factored, margin
from exactfit.lattice.closest.form import WHOLE_LIMIT, Form
from exactfit.lattice.closest.relaxation import Rebate, float_ends
from exactfit.lattice.closest.shortlist import Shortlist
from exactfit.lattice.enumeration import DISTANCE, FOUND, NODE_WORK, NODES, POINT, SLICE, advance
from exactfit.lattice.integers import ENTRY_WORK, to_array, to_flint, to_float, whole
from exactfit.lattice.pruning import hopeful_bounds
from exactfit.numbers.matrix import Floats
from exactfit.runtime.compiling import Grid, Line, kernel, subroutine
from exactfit.runtime.effort import Effort

_CLEARANCE = 10  # bits by which a step's cost should exceed the rounding of the whole
_MAX_SPREAD = 400  # bits between steps that float64 can hold side by side
_CALL_WORK = 1e-4  # nominal seconds
_LEAF_NODES = 20  # a point takes as long as this many nodes, besides its test
_FIND_SHARE = 0.1  # of the work on a find that counts against the search, which is doing well
_HOPELESS = 1e4  # expected nodes over those that the whole budget pays for
_LONGEST_WORK = 100.0  # nominal seconds that stand for the budget under a time limit


@dataclass
class FormSearch:
    """A search of the cost less `rebates`, for at most `work` nominal seconds.

    The last coordinates of the form are the unknowns `held`, whose bounds cut branches off. Other
    bounds are tested at the leaves. `search_rest` searches anew with some unknowns at given values.
    `hopeless` is set if no budget would see the walk to its end.
    """

    shortlist: Shortlist
    effort: Effort
    rebates: list[Rebate]
    work: float
    search_rest: Callable[[dict[int, int]], bool]
    hopeless: bool = False

    def explore(self, form: Form, held: list[int]) -> bool:
        """Offer the form's good points to the shortlist, and say whether surely none was missed."""
        size, (unit, exponents) = form.size, form.scaled
        limits = _limits(form, self.shortlist)
        if limits is None:
            return True
        mu, lengths, target, proved = factored(unit, -margin(size))
        if not proved:
            mu, lengths, target, definite = factored(unit, margin(size))
            if not definite:
                return False
        reach = float(lengths @ target**2) * (1 + margin(size))
        floor = int(form.gram[size, size]) - 1 - whole(np.array([reach]), 2 * exponents[-1])[0]
        first = _first_resolved(exponents, reach, bool(held))
        steps, top = exponents[first:-1], int(exponents[:-1].max())
        mu = np.ldexp(mu[first:, first:], steps[:, None] - steps)
        lengths = np.ldexp(lengths[first:], 2 * (steps - top))
        target = np.ldexp(target[first:], exponents[-1] - steps)
        if top - steps.min() > _MAX_SPREAD or not np.abs(target).max() < 2.0**_MAX_SPREAD:
            return False

        walk = enumeration.start_walk(mu, lengths, 0, size - first, target)
        limits = limits[:, first:].copy()
        walk[2][POINT] = np.clip(walk[2][POINT], *limits)
        is_tested = first == 0 and self.shortlist.bounded
        box = self._box(form, top) if is_tested else (np.empty((0, 0)), np.empty((0, 5)))
        shape = np.ones(size - first)
        if not self.shortlist.bounded and self.work > SLICE * NODE_WORK / 10:
            square = to_float(self.shortlist.bar - floor, -2 * top)
            shape = self._pruning(Ball(mu, lengths, target, square, size - first))
        most, finished = 1 if first else 1 + self.shortlist.count // 8, False
        while not (finished or self.shortlist.is_final):
            if self.work <= 0 or (walk[3][NODES] and self.effort.is_spent):
                return False
            square = to_float(self.shortlist.bar - floor, -2 * top) * (1 + 2.0**-50) + 2.0**-1000
            before = int(walk[3][NODES])
            stop = before + int(min(SLICE, self.work / NODE_WORK + 1))
            points, finished = _sift(walk, square * shape, limits, *box, stop, most)
            self._spend((int(walk[3][NODES]) - before) * NODE_WORK)
            if not self.effort.is_spent:
                self.effort.report("ranking", self.effort.share_used(0, self.effort.budget))
            if len(points):
                if not np.abs(points).max() < WHOLE_LIMIT:
                    return False
                proved &= self._follow(form, held, first, points)
        return proved and not self.hopeless

    def _follow(self, form: Form, held: list[int], first: int, points: Floats) -> bool:
        """Offer whole points. Below a partial one, search the rest, at a scale of its own."""
        if first == 0:
            self.effort.afford(2 * points.size * ENTRY_WORK)
            rows = whole(np.column_stack([points, np.ones(len(points))]))
            self.shortlist.offer(to_array(to_flint(rows) * form.frame)[:, :-1].tolist())
            self._spend(_CALL_WORK + len(points) * self.shortlist.offer_work, _FIND_SHARE)
            return True
        rest = form.arranged(range(first), [0] * first + whole(points[0]).tolist())
        self._spend(2 * form.step_work, _FIND_SHARE)
        if form.size - first <= len(held):
            # The rebates suited other values of these unknowns, so the rest needs its own.
            return self.search_rest({j: rest.origin[j] for j in held[first - form.size :]})
        return self.explore(rest.reduced(first, self.effort), [])

    def _spend(self, work: float, share: float = 1.0) -> None:
        self.work -= work * share
        self.effort.spend(work)

    def _pruning(self, region: Ball) -> Floats:
        """Shares of the radius: all of it, unless only a pruned walk can get anywhere."""
        nodes = self.work / NODE_WORK
        affordable = max(nodes, min(self.effort.budget, _LONGEST_WORK) / NODE_WORK)
        if 0 < region.square < math.inf and region.expected_nodes() > _HOPELESS * affordable:
            self.hopeless = True
            return np.maximum(hopeful_bounds(region, nodes / 4) / region.square, 0)
        return np.ones(region.rank)

    def _box(self, form: Form, top: int) -> tuple[Floats, Floats]:
        """The bounded unknowns as `_sift` takes them."""
        ranges, bounded, origin = self.shortlist.ranges, self.shortlist.bounded, form.origin
        steps = np.clip(form.steps[:, bounded].T, -(2**60), 2**60)
        box = []
        for j in bounded:
            anchor, slope, curve = self.rebates[j]
            rebate = to_float(slope, -2 * top), to_float(curve, -2 * top)
            box.append([*float_ends(ranges[j], origin[j]), to_float(anchor - origin[j]), *rebate])
        return np.ascontiguousarray(steps, float), np.array(box)


def _limits(form: Form, shortlist: Shortlist) -> Floats | None:
    """The range of each coordinate, from the unknowns that it alone moves. None if one is empty."""
    limits, origin = np.tile([[-np.inf], [np.inf]], form.size + 1), form.origin
    for j in shortlist.bounded:
        levels = np.flatnonzero(form.steps[:, j])
        ends = [None if end is None else end - origin[j] for end in shortlist.ranges[j]]
        if len(levels) == 0 and ((ends[0] or 0) > 0 or (ends[1] or 0) < 0):
            return None
        if len(levels) == 1:
            level, step = levels[0], form.steps[levels[0], j]
            low, high = ends if step > 0 else ends[::-1]
            if low is not None:
                limits[0, level] = max(limits[0, level], to_float(-(-low // step)))
            if high is not None:
                limits[1, level] = min(limits[1, level], to_float(high // step))
    return limits if (limits[0] <= limits[1]).all() else None


def _first_resolved(exponents: np.ndarray, reach: float, is_held: bool) -> int:
    """How many leading steps are so short that they vanish in the rounding of the others."""
    steps = exponents[:-1]
    largest = max(2 * steps.max(), math.log2(reach) + 2 * exponents[-1] if reach else 0)
    resolved = 2 * steps > largest + math.log2(margin(len(steps))) + _CLEARANCE
    if resolved.any() and steps.max() - steps[resolved.argmax() :].min() <= _MAX_SPREAD:
        return int(resolved.argmax())
    return len(steps) - 1 if is_held else 0


@subroutine
def _may_count(point: Floats, steps: Floats, box: Floats, room: float) -> bool:
    """Whether a point may lie in the box, with rebates that sum to at most `room`."""
    for j in range(len(steps)):
        value, size = 0.0, 0.0
        for k in range(steps.shape[1]):
            value += point[k] * steps[j, k]
            size += abs(point[k] * steps[j, k])
        if size < WHOLE_LIMIT:
            low, high, anchor, slope, curve = box[j, 0], box[j, 1], box[j, 2], box[j, 3], box[j, 4]
            if value < low or value > high:
                return False
            linear, square = slope * (value - anchor), curve * (value - anchor) ** 2
            room -= linear - square - 1e-11 * (linear + square)
    return not room < 0


@kernel
def _sift(
    walk: enumeration.Walk,
    bounds: Line,
    limits: Grid,
    steps: Grid,
    box: Grid,
    node_limit: int,
    most: int,
) -> tuple[Floats, bool]:
    """The next points of a walk within `limits` that also suit `box`, and whether it has finished.

    Row j of `steps` gives an unknown's value v from a point. Row j of `box` holds its low and high
    ends, and the anchor a, slope and curve of the rebate ``slope (v - a) - curve (v - a)^2``, by
    which the true distance exceeds that of the walk.
    """
    size, levels = len(walk[0]), walk[2]
    points, count, outcome = np.empty((most, size)), 0, FOUND
    while count < most and outcome == FOUND:
        outcome = advance(walk, bounds, node_limit, limits)
        if outcome == FOUND:
            walk[3][NODES] += _LEAF_NODES + steps.size // 16
            if _may_count(levels[POINT], steps, box, bounds[0] * (1 + 1e-11) - levels[DISTANCE, 0]):
                for k in range(size):
                    points[count, k] = levels[POINT, k]
                count += 1
    return points[:count], outcome == enumeration.FINISHED
