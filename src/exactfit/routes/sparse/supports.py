"""How strikingly a few columns span y."""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from exactfit.model.float_table import FloatTable
from exactfit.model.grids import log2_choose
from exactfit.numbers.matrix import Floats

FLOAT_FLOOR = 2.0**-46  # of y, what a QR in doubles may leave unexplained
STRIKING = 8  # bits by which a support must beat chance, to be worth completing
_PRUNINGS = 3


class Support(NamedTuple):
    """`angle` is log2 of the share of y that the columns leave.

    `score` is the bits by which that beats what so many columns would do by chance.
    """

    columns: tuple[int, ...] = ()
    score: float = -math.inf
    angle: float = 0.0

    @property
    def is_striking(self) -> bool:
        return self.score > STRIKING


def best_support(table: FloatTable, order: list[int], y: Floats) -> Support:
    """The most striking of the first so many columns, less those that turn out to be idle.

    y is the table's own, what is left of that, or one of its columns.
    """
    best, order = Support(), order[: len(y) - 1]
    size = max(float(np.linalg.norm(y)), float(np.linalg.norm(table.y)))
    if not 0 < size < math.inf:
        return Support((), math.inf if size == 0 else -math.inf)
    for _ in range(_PRUNINGS):
        both = np.column_stack([table.unit_columns(order), y / size])
        upper = np.triu(lapack.dgeqrf(both, 64 * len(both.T))[0][: len(both.T)])
        left = np.sqrt(np.cumsum(upper[::-1, -1] ** 2))[::-1]
        by_size = scores(left, *table.X.shape)
        count = int(by_size.argmax())
        if not by_size[count] > best.score:
            break
        best = Support(tuple(order[:count]), float(by_size[count]), float(np.log2(left[count])))
        if count < 2 or not best.is_striking:
            break
        inverse = lapack.dtrtri(upper[:count, :count])[0]
        needs = np.abs(inverse @ upper[:count, -1]) / np.linalg.norm(inverse, axis=1)
        order = [order[j] for j in np.argsort(-needs)]
    return best


def scores(left: Floats, rows: int, columns: int) -> Floats:
    """The score of each number of columns, from the share of y that they leave."""
    ways = [log2_choose(columns, k) + log2_choose(rows / 2, k / 2) for k in range(len(left))]
    angles: Floats = np.log2(np.maximum(left, FLOAT_FLOOR))
    return -(rows - np.arange(len(left))) * angles - np.array(ways, float)
