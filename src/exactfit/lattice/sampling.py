"""Random lattice points near a target, with the probability of each: Klein's sampler.

Distances are those of `enumeration`. Each level is drawn nearly from a discrete Gaussian, but with
geometric tails, which need no theta sums and keep the weights of importance sampling bounded.
"""

import math

import numpy as np

from exactfit.numbers.matrix import Floats
from exactfit.runtime.compiling import subroutine

_WIDE_DECAY = 1.1  # per deviation: the exponential that is closest to half a Gaussian


@subroutine
def decay(precision: float, offset: float) -> float:
    """By how much the log probability falls with each step beyond an integer `offset` away."""
    return max(precision * (offset + 0.5), _WIDE_DECAY * math.sqrt(precision))


@subroutine
def draw_steps(rate: float, uniform: float) -> tuple[float, float]:
    """A geometric number of further steps, and its probability."""
    stop = -math.expm1(-rate)
    if uniform < stop:
        return 0.0, stop
    steps = np.floor(-math.log1p(-uniform) / rate)
    return steps, stop * math.exp(-rate * steps)


@subroutine
def draw_levels(
    mu: Floats, lengths: Floats, top: int, scale: float, uniforms: Floats, offsets: Floats
) -> float:
    """Draw the levels below `top`, with odds near ``exp(-scale * distance / 2)``.

    `offsets` holds the target, as the levels above have moved it, and is left with the point's
    offset from the centre of each level. Takes two uniforms a level; returns the log probability.
    """
    log_probability = 0.0
    for k in range(top - 1, -1, -1):
        precision, point = scale * lengths[k], np.floor(-offsets[k])
        gap, side = -offsets[k] - point, -1.0
        share = 1 / (1 + math.exp(precision * (gap - 0.5)))
        if uniforms[2 * k] >= share:
            point, gap, side, share = point + 1, 1 - gap, 1.0, 1 - share
        steps, probability = draw_steps(decay(precision, gap), uniforms[2 * k + 1])
        point += side * steps
        log_probability += math.log(share * probability)
        offsets[k] += point
        if point != 0:
            for j in range(k):
                offsets[j] += point * mu[k, j]
    return log_probability
