"""Relations among columns, as rules that express later columns by earlier ones."""

from collections.abc import Sequence
from typing import TypeAlias

from flint import fmpz_mat

from exactfit.model.vector import Vector

Relation: TypeAlias = tuple[int, ...]

_MOST_WORK = 3e9  # relations squared, times columns and bits: about a second in FLINT


def as_rules(relations: Sequence[Relation]) -> tuple[Relation, ...]:
    """The same span, with each relation's last column in no other. Too many stay as they are.

    >>> as_rules([(0, 1, 1, -1), (1, 1, -1, 0)])
    ((1, 1, -1, 0), (1, 2, 0, -1))
    """
    used = sorted({j for each in relations for j in Vector(each, 0).support}, reverse=True)
    bits = max((max(map(abs, each)).bit_length() for each in relations), default=0)
    if len(relations) < 2 or len(relations) ** 2 * len(used) * (bits + 8) > _MOST_WORK:
        return tuple(relations)
    echelon, _, rank = fmpz_mat([[each[j] for j in used] for each in relations]).rref()
    rules = [Vector(tuple(map(int, row)), 0) for row in echelon.tolist()[:rank]]
    return tuple(rule.placed(used, len(relations[0])).numerators for rule in reversed(rules))


def last_column(relation: Relation) -> int:
    """The one that a rule expresses by the others."""
    return Vector(relation, 0).support[-1]
