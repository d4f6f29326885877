"""How much information a problem needs: the one model behind `plan` and a Fit's advice.

Bits are independent bits summed over all rows. `log2_height` describes the unknowns: p integer
numerators, uniform up to ``2^log2_height`` in size.
"""

import math

# Fitted to the solver by benchmarks/planning.py.
_BITS_PER_UNKNOWN = 0.2  # the search covers a ball, which is larger than the box of answers
_EXHAUSTIVE_P = 62  # up to here the default search finds whatever is significant
_REDUCTION_LOSS = 0.023  # per unknown, for each dimension beyond that
_WORK_PER_BIT = 2e-9  # and per entry of the basis
_SIGNIFICANCE_BITS = 22.0  # one accident in a million, with the test's margins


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
    return counting_bits(p, log2_height) + _overhead_bits(p)


def lacking_bits(p: int, log2_height: float, bits: float) -> float:
    """How many bits to ask for beyond `bits`: enough for nearly all problems, not for half.

    >>> lacking_bits(30, 7, practical_bits(30, 7)) > 0
    True
    """
    return practical_bits(p, log2_height) + safety_bits(p) - bits


def safety_bits(p: int) -> float:
    """How far the bits needed vary from one problem to the next."""
    return 3 * math.sqrt(p) + 4


def reachable_log2_height(p: int, bits: float) -> float:
    """The inverse of `practical_bits`; negative where the bits suffice for no height at all.

    >>> round(reachable_log2_height(30, practical_bits(30, 7)), 6)
    7.0
    """
    log2_values = (bits - _overhead_bits(p)) / p  # of 2 height + 1
    if log2_values < math.log2(3):
        return log2_values - math.log2(3)
    return log2_values + math.log2(1 - 2.0**-log2_values) - 1


def rough_seconds(p: int, bits: float) -> float:
    """The order of magnitude of the time that `solve` takes to use so many bits."""
    return 0.001 + 1e-8 * bits * p**2 * (1 + p / 500)


def lattice_work(p: int, log2_height: float) -> float:
    """The nominal seconds of a plain reduction that finds such unknowns."""
    return _WORK_PER_BIT * practical_bits(p, log2_height) * p**2


def _overhead_bits(p: int) -> float:
    loss = _REDUCTION_LOSS * max(0, p - _EXHAUSTIVE_P)
    return p * (_BITS_PER_UNKNOWN + loss) + _SIGNIFICANCE_BITS
