"""The height below which it is proved that nothing fits, or nothing but the solution."""

import math
from collections.abc import Iterator

from exactfit.evidence.findings import Findings
from exactfit.lattice.certificate import certificate
from exactfit.model.problem import Problem
from exactfit.model.vector import Vector
from exactfit.numbers.logarithms import log2_norm, power_of_two
from exactfit.numbers.matrix import Floats
from exactfit.routes.reduction.listing import FEW_NODES, proved_region, vectors_at
from exactfit.routes.reduction.search import Search


def prove_heights(search: Search, pairs: list[tuple[Problem, Findings]]) -> Iterator[Findings]:
    """The heights that the basis shows as it stands, where floats can certify it."""
    own = int(not search.equations.targets)  # a relation that is sought counts as a dependency
    pairs = [(problem, found) for problem, found in pairs if len(found.dependencies) <= own]
    checked = certificate(search.basis) if pairs else None
    if checked is None:
        return
    profile, unit_box = checked.profile, [(-1, 1)] * search.equations.unknowns
    for problem, found in pairs:
        if search.has_targets:
            clear = _in_coset(search, problem, found.solution, profile)
        else:
            clear = _in_lattice(search, found.solution, profile)
        if clear is not None:
            # The extents of the box of height h are at most h times those of height 1.
            extents = search.embedding.extents(unit_box, 1, problem.target)
            yield Findings(problem.target, height=power_of_two(clear - log2_norm(extents) - 1e-6))


def _in_lattice(search: Search, solution: Vector | None, profile: Floats) -> float:
    """log2 of a length that every vector reaches, multiples of the solution apart."""
    is_first = solution is not None and len(profile) > 1 and search.embedding.row(0) == solution
    return float(profile[int(is_first) :].min())


def _in_coset(
    search: Search, problem: Problem, solution: Vector | None, profile: Floats
) -> float | None:
    """log2 of a length that every vector of the coset that fits reaches, the solution apart."""
    row = search.basis.rank + problem.target
    half, length = float(profile.min()) - 1, search.basis.lengths[row] + 0.01
    if length < half:  # any other differs from the target row by a whole lattice vector
        inside, clear = [search.embedding.row(row)], half + math.log2(2 - 2 ** (length - half))
    else:
        region, clear = proved_region(search, problem, half), half
        if region is None:
            return None
        batches = list(region.points(search.effort, FEW_NODES))
        inside = [vector for points in batches for vector, _ in vectors_at(search, problem, points)]
        if not region.complete:
            return None
    return None if any(vector != solution and problem.fits(vector) for vector in inside) else clear
