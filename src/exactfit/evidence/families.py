"""Several short relations at once: dependent columns, and the solutions that they relate."""

import heapq
from operator import mul

from flint import fmpz_mat

from exactfit.evidence.findings import Findings
from exactfit.model.vector import Vector

_MAX_TIDIED = 40


def separate(relations: list[Vector]) -> tuple[Vector | None, list[Vector]]:
    """From relations among X and y, a solution with a small denominator, and those within X."""
    solutions = sorted(
        (vector for vector in relations if vector.denominator), key=Vector.complexity
    )
    dependencies = [vector for vector in relations if not vector.denominator]
    if len(solutions) > 1 and len(relations) <= _MAX_TIDIED:
        # A heavy denominator leaves it in one row alone, at its least.
        weight = max(vector.complexity()[1] + vector.denominator**2 for vector in relations) << 50
        rows = fmpz_mat([[*vector.numerators, weight * vector.denominator] for vector in relations])
        reduced = [[*map(int, row)] for row in rows.lll().tolist()]
        relations = [Vector.of(row[:-1], row[-1] // weight) for row in reduced]
        solutions = [vector for vector in relations if vector.denominator]
        dependencies = [vector for vector in relations if not vector.denominator]
    for numerators, q in solutions[1:]:
        pairs = zip(solutions[0].numerators, numerators, strict=True)
        dependencies.append(Vector.of([q * a - solutions[0].denominator * b for a, b in pairs], 0))
    return (solutions[0] if solutions else None), sorted(dependencies, key=Vector.complexity)


def family(findings: Findings, start: Vector, dependencies: list[Vector]) -> list[Vector]:
    """Allowed vectors that differ from `start` by dependencies, met from the shortest outwards."""
    problem = findings.problem
    wanted, q = max(2, problem.max_candidates), problem.allowed.denominator or start.denominator
    steps = [vector.numerators for vector in dependencies[: max(24, wanted)]]
    first = tuple(value * q // start.denominator for value in start.numerators)
    frontier, seen, members = [(0, first)], {first}, list[Vector]()
    patience = 40 + 2000 // len(first)  # for vectors that lie outside the bounds
    while frontier and patience and len(members) <= wanted:
        patience -= 1
        point = heapq.heappop(frontier)[1]
        if problem.allowed.admits(vector := Vector.of(point, q)):
            members.append(vector)
            patience += 20
        for step in steps:
            for sign in (1, -1):
                neighbour = tuple(a + sign * b for a, b in zip(point, step, strict=True))
                if neighbour not in seen:
                    seen.add(neighbour)
                    heapq.heappush(frontier, (sum(map(mul, neighbour, neighbour)), neighbour))
    return members
