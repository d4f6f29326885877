"""Whether the data tell a coefficient apart from its value, and how far it could move unseen."""

import math
from typing import NamedTuple

import numpy as np

from exactfit.evidence.residuals import RANK_FLOOR, Residuals, log2_rms
from exactfit.model.grids import log2_choose
from exactfit.numbers.matrix import Floats

SIGMAS = 5.0  # normal noise passes this in one direction three times in ten million
_FALSE_ALARM = math.log2(1e-4)  # a Chernoff bound, some twenty times above the true rate
_MOST_FREED = 4  # coefficients that are freed one after another, before all are at once
# Rounding errors may all lean one way, as truncated digits do: by so many usual errors.
_LEANING = 2.0
_FINE = math.log2(1e-6)  # of a step: below it, a shift that leaning could explain is taken for that
_CUT_ROWS = 20  # past which rounding errors of one sign are a one in a million accident
_UNDITHERED = 0.25  # residuals below this share of the rounding show that it is not random


class Shifts(NamedTuple):
    """`resolution` and `gain` are log2 of unseen moves: of each numerator, and of a common factor.

    `shifted` are the columns whose coefficients the data tell apart from their values.
    """

    resolution: Floats
    gain: float
    shifted: tuple[int, ...]


def shifts(residuals: Residuals) -> Shifts:
    (columns, lengths), (fitted, gain), r = residuals.weighted, residuals.fitted, residuals.values
    n, square = len(r), float(r @ r)
    leaning = _LEANING * residuals.rounding * math.sqrt(n)
    is_rounding = residuals.fits and not residuals.has_noise
    is_fine = math.log2(leaning or 1e-300) - lengths.min() < _FINE
    if is_rounding and is_fine and square <= leaning**2:  # then no test can fire
        reach = math.log2(math.sqrt(square) + max(leaning, SIGMAS))
        return Shifts(reach - lengths, reach - gain, ())

    both = np.column_stack([columns, fitted])
    moves = r @ both
    # Noise may be larger just where a column is (White's sandwich), once its shift is taken out.
    spreads = np.einsum("ij,ij->j", left := both * (r[:, None] - both * moves), left)
    sigmas = SIGMAS
    if residuals.is_estimated:  # Student's t, from its density
        sigmas = math.sqrt(n * math.expm1(SIGMAS**2 / n))
        sigmas = min(sigmas, SIGMAS * residuals.stated) if residuals.fits else sigmas
    reach = np.abs(moves) + sigmas * np.sqrt(np.maximum(spreads, 1))
    is_patterned = not residuals.equations.x_errors.max() > -np.inf
    is_cut = is_rounding and _is_truncated(r, fitted)
    is_undithered = square < (_UNDITHERED * residuals.rounding) ** 2 * n
    if is_rounding and (is_fine or is_cut or is_patterned or is_undithered):
        reach += leaning
    reach = np.log2(reach)
    may_lean = is_cut | (np.log2(leaning) - np.append(lengths, gain) < _FINE)
    slack = _attenuation(residuals) + leaning * may_lean
    shifted = _shifted(residuals, both, moves, spreads, slack)
    return Shifts(reach[:-1] - lengths, float(reach[-1] - gain), shifted)


def _is_truncated(r: Floats, fitted: Floats) -> bool:
    """Whether y was cut off and not rounded: always down, always up, or always towards zero."""
    return (
        any(lean.min() >= 0 or lean.max() <= 0 for lean in (r, r * fitted)) and len(r) > _CUT_ROWS
    )


def _attenuation(residuals: Residuals) -> Floats:
    """Errors in X shrink each coefficient, and the whole, by up to so many standard errors."""
    n, lengths = len(residuals.values), residuals.weighted[1]
    share = 2 * log2_rms(residuals.x_rounding - residuals.sigma) + math.log2(n)
    sizes = np.log2(np.abs(residuals.v)) + residuals.shift
    crowded = share + sizes - lengths - 2 * residuals.size  # were all the error in this column
    each = np.append(np.fmin(crowded, share - sizes - lengths), share - residuals.fitted[1])
    return np.nan_to_num(np.exp2(each), posinf=0.0)


def _shifted(
    residuals: Residuals, both: Floats, moves: Floats, spreads: Floats, slack: Floats
) -> tuple[int, ...]:
    """Free each coefficient, the common scale, the few that explain most, and all together."""
    r, (n, p) = residuals.values, residuals.X.shape
    square, floor = float(r @ r), min(residuals.stated, 1.0) ** 2
    is_known, width = residuals.has_noise and residuals.fits, residuals.width or p

    def is_real(freed: list[int], explained: float, count: int, ways: float) -> bool:
        variance = max((square - explained) / max(n - count, 1), floor)
        excess = math.sqrt(max(explained, 0)) - float(np.linalg.norm(slack[freed]))
        if excess <= 0 or (n <= count and not is_known):
            return False
        usual = np.maximum(square - moves[freed] ** 2, floor * n) / n
        ratio = excess**2 / count / variance / max(1.0, float(np.mean(spreads[freed] / usual)))
        return _log2_tail(ratio, count, math.inf if is_known else n - count) + ways < _FALSE_ALARM

    best = int((np.abs(moves) - slack)[:p].argmax())
    if is_real([best], moves[best] ** 2, 1, math.log2(width)):
        return (int(residuals.columns[best]),)
    everything = [*range(p)]
    if is_real([p], float(moves[p]) ** 2, 1, 0.0):
        return tuple(residuals.columns[residuals.v != 0].tolist())
    order, explained = _forward(both[:, :p], r, best)
    for count in range(2, len(order) + 1):
        if is_real(order[:count], explained[count - 1], count, log2_choose(width, count)):
            return tuple(sorted(residuals.columns[order[:count]].tolist()))
    if len(order) < p == width and (n > p or is_known):
        whole, rank = residuals.explained
        if rank and is_real(everything, whole, rank, 0.0):
            return tuple(residuals.columns.tolist())
    return ()


def _forward(columns: Floats, r: Floats, first: int) -> tuple[list[int], list[float]]:
    """The columns that explain most of r, one after another, and the squares explained so far."""
    order, explained, axes = [first], list[float](), np.empty((0, len(r)))
    moves, squares = r @ columns, np.ones(columns.shape[1])
    while True:
        axis = columns[:, order[-1]] - (axes @ columns[:, order[-1]]) @ axes
        axis /= np.linalg.norm(axis) or 1
        axes, overlaps = np.vstack([axes, axis]), axis @ columns
        explained.append(float(np.sum((axes @ r) ** 2)))
        moves, squares = moves - overlaps * (axis @ r), squares - overlaps**2
        squares[order] = 0
        gains = np.where(squares > RANK_FLOOR, moves**2 / squares, 0)
        if len(order) >= min(_MOST_FREED, len(r) - 1) or not gains.any():
            return order, explained
        order.append(int(gains.argmax()))


def _log2_tail(ratio: float, count: int, spare: float) -> float:
    """Chernoff's bound on the chance that Fisher's F, of these degrees, passes the ratio."""
    if ratio <= 1:
        return 0.0
    cost = count * (ratio - 1)
    if spare < math.inf:
        cost = (count + spare) * math.log1p(cost / (count + spare))
    return (count * math.log(ratio) - cost) / math.log(4)
