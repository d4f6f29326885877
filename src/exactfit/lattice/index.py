"""The index, among all whole vectors, of the lattice that the columns of a whole matrix span."""

import math
from typing import Annotated, Any, TypeAlias

import numpy as np
from flint import fmpz
from numba import types
from numpy.typing import NDArray

from exactfit.lattice.integers import to_flint
from exactfit.runtime.compiling import kernel

Residues: TypeAlias = Annotated[NDArray[np.uint16], types.uint16[:, ::1]]

_WORD = 1 << 16
_SPARE = 24  # generators beyond the rank: they miss a unit modulo 2 once in 2^24 times
_COPIES = 3  # of each column among the generators
_SAMPLED_ROWS, _MINORS = 12, 4  # whose exact index shows which odd primes the rows share


def log2_index(whole: Any, multiple: int = 1) -> float:
    """log2 of the greatest common divisor of the largest minors, as far as it is shared widely.

    That is its power of 2, and of each odd prime that the first few rows share. `whole` holds
    independent rows of small whole floats, dense or sparse. Of the lattice, only the points that
    are this `multiple` of a whole vector count.

    >>> log2_index(np.array([[1.0, 1, -1, 1], [1, -1, 1, 1], [-1, 1, 1, 1]]))
    2.0
    """
    generators = _generators(whole)
    sample = generators[:, :_SAMPLED_ROWS].astype(np.int64)
    random, shared = np.random.default_rng(0), 0
    for _ in range(_MINORS):
        mixing = random.integers(-9, 10, sample.shape[::-1])
        shared = math.gcd(shared, int(to_flint(mixing @ sample).det()))
    bits, n = 0.0, generators.shape[1]
    for prime in {2, *(int(prime) for prime, _ in fmpz(shared or 1).factor_smooth(16))}:
        if prime >= _WORD:  # too large for the kernel: at worst, all rows share it
            bits += math.log2(prime) * n
            continue
        modulus = prime ** int(16 / math.log2(prime))
        own = _local_bits((generators.astype(np.int64) % modulus).astype(np.uint16), modulus)
        bits += max(own - n * math.log2(math.gcd(multiple, modulus)), 0)
    return bits + n * math.log2(multiple)


def _generators(whole: Any) -> Any:
    """A few more random sums of the columns than there are rows, each as a row."""
    from scipy.sparse import csr_array

    (n, p), random = whole.shape, np.random.default_rng(0)
    count = n + _SPARE + n // 16
    if p <= count:
        mixing = csr_array((np.ones(p), (np.arange(p), np.arange(p))))
    else:
        sums = np.concatenate([random.permutation(p) % count for _ in range(_COPIES)])
        signs = random.choice([-1.0, 1.0], _COPIES * p)
        mixing = csr_array((signs, (sums, np.tile(np.arange(p), _COPIES))))
    mixed = mixing @ whole.T
    return np.ascontiguousarray(mixed if isinstance(mixed, np.ndarray) else mixed.toarray())


@kernel
def _local_bits(rows: Residues, modulus: int) -> float:
    """log2 of the product of the diagonal of the Hermite form, modulo a power of a prime."""
    (count, size), bits, top = rows.shape, 0.0, 0
    for i in range(size):
        pivot, divisor = top, modulus
        for k in range(top, count):
            own = np.gcd(np.int64(rows[k, i]), modulus)
            if own < divisor:
                pivot, divisor = k, own
            if own == 1:
                break
        bits += math.log2(divisor)
        if divisor == modulus:
            continue
        lead = rows[pivot, i:].copy()
        rows[pivot] = rows[top]
        top += 1
        inverse, other, low, high = np.array([1, 0, lead[0] // divisor, modulus])
        while low > 1:  # Euclid's algorithm, for the inverse of the pivot's unit
            inverse, other, low, high = other - high // low * inverse, inverse, high % low, low
        for k in range(top, count):
            row = rows[k, i:]
            multiple = np.uint16(-(np.int64(row[0]) // divisor) * inverse % modulus)
            if modulus == _WORD:  # words wrap by themselves, many at a time
                for j in range(len(row)):
                    row[j] += np.uint16(multiple * lead[j])
            else:
                for j in range(len(row)):
                    row[j] = (np.int64(row[j]) + np.int64(multiple) * np.int64(lead[j])) % modulus
    return bits
