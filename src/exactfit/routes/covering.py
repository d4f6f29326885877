"""Sets of columns that leave no pair out."""

import itertools
from collections.abc import Iterator

_MOST_GROUPS = 16  # whose pairs are all tried


def covering(support: list[int], p: int, size: int) -> Iterator[list[int]]:
    """Sets of about `size` columns with the support in each, and between them any other two.

    Where that would take too many, any other one.
    """
    others, step = sorted(set(range(p)).difference(support)), max(2, size - len(support))
    is_paired = len(others) <= _MOST_GROUPS * (step // 2)
    step = step // 2 if is_paired else step
    groups = [others[start : start + step] for start in range(0, len(others), step)]
    for chosen in itertools.combinations(groups, min(1 + is_paired, len(groups))):
        yield sorted(itertools.chain(support, *chosen))
