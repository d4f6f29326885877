"""The best points met so far, by their exact costs."""

import math
from bisect import insort
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from operator import mul
from typing import NamedTuple, TypeAlias

from flint import fmpz_mat

from exactfit.lattice.closest.form import Form
from exactfit.lattice.integers import ENTRY_WORK, longest, product_work, python_work

Point: TypeAlias = tuple[int, ...]
Range: TypeAlias = tuple[int | None, int | None]

_BATCH_WORK = 0.03  # nominal seconds between looks at the clock


class Entry(NamedTuple):
    """Entries sort by cost, and among equal costs by size."""

    cost: int
    square: int
    point: Point


class Shortlist:
    """At most `count` points within `ranges`, best first, for a form that is never negative."""

    def __init__(self, form: Form, ranges: Sequence[Range], count: int) -> None:
        self.form, self.ranges, self.count = form, ranges, count
        self.bounded = [j for j, ends in enumerate(ranges) if ends != (None, None)]
        self.entries: list[Entry] = []
        self._points: set[Point] = set()
        bits = longest(form.entries.diagonal())
        form.effort.afford(python_work(bits, bits))
        self._cost_step = math.gcd(*form.entries[:-1].flat) or 1
        self._point_work = (form.size + 1) * 4 * ENTRY_WORK + product_work(form.size**2, bits, 0)
        self.offer_work = (
            1e-5 + form.size * 2e-6 + form.step_work / (20 * form.size + 20)
        )  # empirical

    @property
    def bar(self) -> int:
        """The highest cost at which another point would displace one."""
        return self.entries[-1].cost - self._cost_step

    @property
    def is_final(self) -> bool:
        """Whether the ranges hold no other point, or none can cost less."""
        return len(self.entries) < self.count or self.bar < 0

    def in_the_way(self, slopes: Sequence[int]) -> dict[int, int]:
        """The bounds that these slopes of the cost press against."""
        ends = {j: self.ranges[j][slope < 0] for j, slope in enumerate(slopes) if slope}
        return {j: end for j, end in ends.items() if end is not None}

    def offer(self, points: Iterable[Sequence[int]]) -> None:
        fresh = (p for p in map(tuple, points) if p not in self._points)
        allowed = (point for point in fresh if clipped(point, self.ranges) == point)
        most = 1 + int(_BATCH_WORK / self._point_work)
        while batch := [*dict.fromkeys(islice(allowed, most))]:
            self.form.effort.afford(len(batch) * self._point_work)
            images = (fmpz_mat([[*point, 1] for point in batch]) * self.form.gram).tolist()
            for point, image in zip(batch, images, strict=True):
                cost = int(sum(map(mul, image, point)) + image[-1])
                insort(self.entries, Entry(cost, sum(map(mul, point, point)), point))
                self._points.add(point)
                if len(self.entries) > self.count:
                    self._points.remove(self.entries.pop().point)

    def offer_around(self, centre: Sequence[int]) -> None:
        """Offer the allowed point nearest to `centre`, and neighbours enough to fill the list."""
        self.offer(islice(neighbours(centre, self.ranges), self.count))


def neighbours(centre: Sequence[int], ranges: Sequence[Range]) -> Iterator[Point]:
    """The points within `ranges`, breadth first from the one nearest to `centre`."""
    start = clipped(centre, ranges)
    met, queue = {start}, deque([start])
    yield start
    while queue:
        point = queue.popleft()
        for j, ends in enumerate(ranges):
            for value in (point[j] + 1, point[j] - 1):
                if (
                    clip(value, ends) == value
                    and (other := (*point[:j], value, *point[j + 1 :])) not in met
                ):
                    met.add(other)
                    queue.append(other)
                    yield other


def clipped(point: Sequence[int], ranges: Sequence[Range]) -> Point:
    return tuple(map(clip, point, ranges))


def clip(value: int, ends: Range) -> int:
    low, high = ends
    value = value if low is None else max(value, low)
    return value if high is None else min(value, high)
