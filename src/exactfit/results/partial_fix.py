"""The result of fixing some of the ambiguities."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False)
class PartialFix:
    """An estimate, given that some integer combinations of its unknowns have been fixed.

    For a stack of problems the attributes are arrays, whose first axis is the problem.

    Attributes:
        fixed: How many combinations were fixed.
        estimate: The unknowns as they were given, in doubles: whole if all were fixed, and
            unchanged if none was.
        cov: Their covariance if the fix is right. Its rank is lower by `fixed`.
        success_rate: The bootstrapped probability that the fix is right; 1 if nothing was fixed,
            and 0 if time ran out before the search.
        optimal: Whether it is proved that no other values of the combinations cost less.
    """

    __module__ = "exactfit"  # the name that it is pickled under

    fixed: Any
    estimate: Any
    cov: Any
    success_rate: Any
    optimal: Any
