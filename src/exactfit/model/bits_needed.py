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
# log2 of the gap to a usual vector at which LLL with deep insertions finds a short one half the
# time: at least, for each dimension, and less this.
_LEAST_GAP, _GAP_EACH, _GAP_OFFSET = 0.3, 0.02, 0.45
_MOST_COLUMNS, _MOST_SHARE = 127, 0.8  # in a subset, and of all
_SUBSETS = 50  # of the right size, that a second of search tries
# Rows for each term, and for the logarithm of the columns to a term: with a wide beam, which takes
# so many columns, and with none. Up to three terms are found by looking two ahead.
_BEAM_ROWS, _BEAM_COLUMNS, _PURSUIT_ROWS, _LOOK_AHEAD = 0.7, 5000, 1.5, 3
_LEAST_AVERAGED, _LEVEL_LIMIT = (
    200,
    0.92,
)  # unknowns; rows spared, as a share of them over the levels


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


def subset_bits(size: int, log2_length: float) -> float:
    """The bits with which LLL on so many columns finds a vector of this length."""
    usual = math.log2(max(size / (2 * math.pi * math.e), 1 / 4)) / 2
    return size * (log2_length - usual + max(_LEAST_GAP, _GAP_EACH * size - _GAP_OFFSET))


def subset_size(bits: float, log2_length: float, p: int) -> int:
    """The most of p columns for which these bits are enough, leaving one dimension for y."""
    sizes = range(2, min(_MOST_COLUMNS, int(_MOST_SHARE * p)) + 1)
    return max((size - 1 for size in sizes if subset_bits(size, log2_length) <= bits), default=0)


def sparse_counting_bits(p: int, terms: int, log2_height: float) -> float:
    return math.log2(math.comb(p, terms)) + terms * (log2_height + 1)


def is_enough_if_sparse(p: int, terms: int, log2_height: float, rows: int, bits: float) -> bool:
    """Whether `solve`, told `max_terms`, should find so many: by their rows, or by subsets."""
    if bits < sparse_counting_bits(p, terms, log2_height) + 2 * _SIGNIFICANCE_BITS:
        return False
    has_beam = p <= _BEAM_COLUMNS
    each = 1 + (_BEAM_ROWS if has_beam else _PURSUIT_ROWS) * math.log(p / terms)
    if rows >= _LOOK_AHEAD + terms * (1 if has_beam and terms <= _LOOK_AHEAD else each):
        return True
    size = math.ceil(terms + (p - terms) * _SUBSETS ** (-1 / terms)) + 1
    length = log2_height + math.log2(terms / 2) / 2
    return size <= _MOST_COLUMNS and bits >= subset_bits(size, length)


def is_enough_for_levels(p: int, levels: int, rows: int, bits: float) -> bool:
    """Whether message passing should find unknowns that take so many values equally often."""
    is_significant = bits >= p * math.log2(levels) + 2 * _SIGNIFICANCE_BITS
    return p >= _LEAST_AVERAGED and is_significant and rows >= p * (1 - _LEVEL_LIMIT / levels)


def _overhead_bits(p: int) -> float:
    loss = _REDUCTION_LOSS * max(0, p - _EXHAUSTIVE_P)
    return p * (_BITS_PER_UNKNOWN + loss) + _SIGNIFICANCE_BITS
