"""Simple directions that hold all of a vector's fractional part.

The coefficients ``1 + t`` and ``3 - 2 t`` have one real number between them. A fraction that
matches t by accident matches both, and the second is no evidence for it.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from exactfit.lattice.enumeration import log2_ball
from exactfit.lattice.integers import to_flint
from exactfit.numbers.logarithms import log2

_MOST_COLUMNS = 16  # in which directions are looked for, so that LLL takes under a millisecond
_COMMON = 12  # up to this denominator, any vector at all lies along a simple direction
_SIMPLE_BITS = 3  # log2 of the height of a subspace that is simple as it stands
_NOTABLE_BITS = 4  # or by so much simpler than those of other vectors with its denominator


class Subspace(NamedTuple):
    """`steps` are rows of numerators, each needing its own of the `denominators`."""

    steps: list[list[int]]
    denominators: list[int]
    order: int  # the index of the whole vectors among the steps' combinations


def simple_subspaces(numerators: Sequence[int], q: int, most: int) -> Iterator[Subspace]:
    """Those of up to `most` dimensions. Each is spanned by short multiples of the vector mod 1."""
    p, steps = len(numerators), list[list[int]]()
    for multiple in _short_multiples(numerators, q)[:most]:
        steps = [*steps, [(multiple * value + q // 2) % q - q // 2 for value in numerators]]
        k, matrix = len(steps), to_flint(np.array(steps, object))
        if not (square := int((matrix * matrix.transpose()).det())):
            return
        hermite = matrix.transpose().hnf()
        content = math.prod(int(hermite[i, i]) for i in range(k))
        index, height = max(q**k // content, 1), log2(square) / 2 - log2(content)
        # About V_p height^p subspaces are as simple, and each holds index^k of index^p vectors.
        rarity = (p - k) * log2(index) - p * height - log2_ball(p)
        if index > _COMMON and (height <= _SIMPLE_BITS or rarity > _NOTABLE_BITS):
            yield Subspace(steps, [q // math.gcd(q, *step) for step in steps], index)


def _short_multiples(numerators: Sequence[int], q: int) -> list[int]:
    """The multiples of the vector that come nearest to whole vectors, the nearest first."""
    parts = {min(value % q, -value % q) for value in numerators} - {0}
    finest = sorted(parts, key=lambda part: (math.gcd(part, q), part))[:_MOST_COLUMNS]
    basis = np.diag(np.array([1, *[q * q] * len(finest)], object))
    basis[0, 1:] = [part * q for part in finest]
    return [int(row[0]) for row in to_flint(basis).lll().tolist() if any(row[1:])]
