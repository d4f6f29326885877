"""Several short relations at once: dependent columns, and the solutions that they relate."""

import heapq
from collections.abc import Iterator, Sequence
from operator import mul

from flint import fmpz_mat

from exactfit.evidence.findings import Findings
from exactfit.model.prior import simplest_first
from exactfit.model.vector import Vector
from exactfit.results.notes import Note, note
from exactfit.routes.inquiry import Inquiry, can_report

_MAX_TIDIED = 40  # relations; FLINT reduces more too slowly
_STEPS = 24  # the shortest relations, by which a family is walked
# Visits outside the bounds that a walk allows itself: at first, over the length, and for each find.
_PATIENCE, _PATIENCE_ENTRIES, _REWARD = 40, 2000, 20
_STEP_WORK, _ENTRY_WORK = 2e-6, 1.5e-7  # nominal seconds for a neighbour, and each entry; measured


def tidied(relations: Sequence[Vector]) -> Sequence[Vector]:
    """The shortest relations that these add up to. One at most keeps a denominator, the least."""
    if not 1 < len(relations) <= _MAX_TIDIED:
        return relations
    weight = max(vector.square + vector.denominator**2 for vector in relations) << 50
    rows = fmpz_mat([[*vector.numerators, weight * vector.denominator] for vector in relations])
    reduced = [[*map(int, row)] for row in rows.lll().tolist()]
    return [Vector.of(row[:-1], row[-1] // weight) for row in reduced if any(row)]


def separate(relations: Sequence[Vector]) -> tuple[Vector | None, list[Vector]]:
    """From relations among X and y, a solution with a small denominator, and those within X."""
    if sum(bool(vector.denominator) for vector in relations) > 1:
        relations = tidied(relations)
    solutions = simplest_first(vector for vector in relations if vector.denominator)
    dependencies = [vector for vector in relations if not vector.denominator]
    for numerators, q in solutions[1:]:
        pairs = zip(solutions[0].numerators, numerators, strict=True)
        dependencies.append(Vector.of([q * a - solutions[0].denominator * b for a, b in pairs], 0))
    return (solutions[0] if solutions else None), simplest_first(dependencies)


def propose(inquiry: Inquiry) -> Iterator[Findings]:
    """The vectors that the relations among the columns lead to, from a solution or a near one."""
    found = inquiry.found
    start = found.solution or found.start
    if found.near is not None and found.dependencies and not found.witnesses:
        members, remarks = _family(inquiry, found.near, found.dependencies)
        yield Findings(near_family=tuple(members), remarks=remarks)
    elif start is not None and (found.dependencies or found.solution not in found.witnesses):
        members, remarks = _family(inquiry, start, found.dependencies or found.kernel)
        yield Findings(witnesses=frozenset(members), remarks=remarks)


def _family(
    inquiry: Inquiry, start: Vector, dependencies: Sequence[Vector]
) -> tuple[list[Vector], tuple[Note, ...]]:
    """Allowed vectors that differ from `start` by dependencies, met from the shortest outwards.

    With them comes a remark if there was no time for all that are wanted.
    """
    problem, effort = inquiry.problem, inquiry.effort
    wanted, q = max(2, problem.max_candidates), problem.prior.denominator or start.denominator
    steps = [vector.numerators for vector in dependencies[: max(_STEPS, wanted)]]
    first = tuple(value * q // start.denominator for value in start.numerators)
    frontier, seen, members = [(0, first)], {first}, list[Vector]()
    patience = _PATIENCE + _PATIENCE_ENTRIES // len(first)
    walk = effort.for_listing()
    while frontier and patience and len(members) <= wanted:
        walk.work += 2 * len(steps) * (_STEP_WORK + _ENTRY_WORK * len(first))
        is_over = walk.is_overdue or not can_report(len(members), problem, effort)
        if is_over and len(members) > 1:  # two decide the verdict
            return members, (note("list_cut_short"),)
        patience -= 1
        point = heapq.heappop(frontier)[1]
        if problem.prior.admits(vector := Vector.of(point, q)):
            members.append(vector)
            patience += _REWARD
        for step in steps:
            for sign in (1, -1):
                neighbour = tuple(a + sign * b for a, b in zip(point, step, strict=True))
                if neighbour not in seen:
                    seen.add(neighbour)
                    heapq.heappush(frontier, (sum(map(mul, neighbour, neighbour)), neighbour))
    return members, ()
