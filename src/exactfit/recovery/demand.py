"""How much information a problem demands: the one model behind `plan` and a Fit's advice.

Bits are independent bits summed over all rows. `log2_height` describes the unknowns: p integer
numerators, uniform up to ``2^log2_height`` in size.
"""

import math

# Fitted to the solver by benchmarks/planning.py.
_BITS_PER_UNKNOWN = 1.3  # the sign, and the corners of the ball around the box of answers
_REDUCTION_LOSS = 0.022  # per unknown and dimension: reduction finds only roughly short vectors
_SIGNIFICANCE_BITS = 20.0  # one accident in a million


def counting_bits(p: int, log2_height: float) -> float:
    """The bits that name one of the ``(2 height + 1)^p`` vectors. No method can do with fewer.

    >>> round(counting_bits(30, math.log2(100)))
    230
    """
    return p * (log2_height + math.log2(2 + 2.0**-log2_height))


def practical_bits(p: int, log2_height: float) -> float:
    """The bits that `solve` needs with its default options.

    >>> practical_bits(30, 7) > counting_bits(30, 7)
    True
    """
    return (p + 1) * (log2_height + _BITS_PER_UNKNOWN + _REDUCTION_LOSS * p) + _SIGNIFICANCE_BITS


def reachable_log2_height(p: int, bits: float) -> float:
    """The inverse of `practical_bits`; negative where the bits suffice for no height at all.

    >>> round(reachable_log2_height(30, practical_bits(30, 7)), 6)
    7.0
    """
    return (bits - practical_bits(p, 0)) / (p + 1)


def rough_seconds(p: int, bits: float) -> float:
    """The order of magnitude of the time that `solve` takes to use so many bits."""
    return 0.002 + 1e-8 * bits * p**2 * (1 + p / 500)
