"""Real-valued columns: eliminate them, search among the rest, and complete what is found.

The equations that are left allow every vector that the whole does, and perhaps more. So a proof
that no other vector fits carries over, while each vector that does fit is tested again.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from exactfit.dialect import Call, Option
from exactfit.errors import InputError
from exactfit.evidence.agreement import Agreement
from exactfit.evidence.findings import Findings
from exactfit.evidence.rewrite import Encoding, Rewrite
from exactfit.model.equations import Noise
from exactfit.model.float_equations import equations_for
from exactfit.model.prior import simplest_first
from exactfit.model.problem import Problem
from exactfit.model.real_options import grid_bounds, real_positions
from exactfit.model.vector import Vector
from exactfit.numbers import arithmetic
from exactfit.numbers.convert import as_vector
from exactfit.numbers.logarithms import log2
from exactfit.numbers.matrix import Data, Floats
from exactfit.results.notes import Note, note
from exactfit.rewrites.generators import read_alphabet
from exactfit.rewrites.real_completion import Completer, Completion, completion_work
from exactfit.rewrites.real_elimination import Elimination, eliminate
from exactfit.runtime.effort import Effort


class Remainder(NamedTuple):
    """The arguments of `solve` once the columns `free` are gone."""

    X: Data
    y: Data
    options: dict[str, Any]
    free: list[int]
    left: Elimination
    completion_work: float


def without_real(
    asked: Problem, real: Any, effort: Effort, options: dict[str, Any]
) -> Remainder | Note:
    """What is left to solve, or else why nothing is."""
    equations, names = asked.equations, asked.columns
    free = real_positions(real, names)
    if len(free) == len(names):
        raise InputError(
            Option("real"), " lists every column; for that, use ", Call("least_squares")
        )
    box = grid_bounds(options.get("bounds"), len(names), free, asked.intercept)
    if equations.rows <= len(free):
        return note("real_uses_all_rows", len(free) + 1 - equations.rows)
    if (left := eliminate(equations, free, effort)) is None:
        return note("real_dependent")
    effort.reserve(work := completion_work(equations, left.pivots))
    rest = options | {"intercept": False, "bounds": box if box.low else None}
    rest["any_solution"] = False  # the first vector that fits the looser rows may not complete
    for name in ("noise", "sigma"):
        if options.get(name) is not None:
            sizes = arithmetic.sizes(as_vector(options[name], name, exact=True))[:, 0]
            rest[name] = left.carry(np.resize(sizes, equations.rows)) if sizes.any() else 0
    # The errors of the pivot rows have gone into every row, in proportion to its real columns.
    columns, units, _ = equations.take(left.rows).design()
    rest["shared_errors"] = columns[:, free] * np.exp2(units - units.max())[:, None]
    X, y = (Data(left.table.take(columns=part)) for part in (slice(-1), slice(-1, None)))
    X = replace(X, names=tuple(name for j, name in enumerate(names) if j not in free))
    return Remainder(X, y, rest, free, left, work)


class WithReal(Rewrite):
    """The way back to all the columns, after that of the `inner` rewrite of the remainder."""

    def __init__(
        self, inner: Rewrite, asked: Problem, remainder: Remainder, effort: Effort
    ) -> None:
        super().__init__(inner.problem, asked)
        self._inner, self._rest, self._free = inner, remainder, remainder.free
        self._completions: dict[Vector, Completion] = {}
        self._meter, self._is_cut = effort.for_listing(), False

    def restore(self, found: Findings) -> Findings:
        found, asked = self._inner.restore(found), self.asked
        tried = self._completed(simplest_first(found.witnesses)[: max(2, asked.max_candidates)])
        tried += [vector for vector in found.witnesses - {*tried} if vector == found.answer]
        confirmed = frozenset(vector for vector in tried if self._completion(vector).fits)
        samples = self._rest.left.rows[list(found.suspect_rows)] % asked.samples
        found = found._replace(held_out_rows=0, suspect_rows=tuple(np.unique(samples).tolist()))
        if confirmed == found.witnesses:
            return found
        # A failure to find real values proves nothing.
        is_noisy = found.answer not in confirmed and not asked.errors_declared
        return found._replace(
            answer=found.answer if found.answer in confirmed or is_noisy else None,
            solution=found.solution if found.solution in confirmed else None,
            near_family=tuple(tried) if found.dependencies and is_noisy else found.near_family,
            witnesses=confirmed,
            proof=None,
            height=None,
        )

    def _completed(self, vectors: list[Vector]) -> list[Vector]:
        """The first of them, as many as there is time to complete. Two decide the verdict."""
        for count, vector in enumerate(vectors):
            if vector not in self._completions:
                self._meter.work += self._rest.completion_work
                if count > 1 and self._meter.is_overdue:
                    self._is_cut = True
                    return vectors[:count]
                self._completion(vector)
        return vectors

    def resolution(self, logarithms: Floats | None) -> tuple[float, ...]:
        own = self._inner.resolution(logarithms)
        return own and self._whole(own, [math.inf] * len(self._free))

    def settled(self, values: Mapping[int, Fraction]) -> tuple[Any, ...]:
        return self._whole(self._inner.settled(values), [None] * len(self._free))

    def values(self, vector: Vector) -> tuple[Any, ...]:
        return self._whole(self._inner.values(vector), self._completion(vector).values)

    def agreement(self, vector: Vector) -> Agreement:
        return self._completion(vector).agreement

    def relations(self, relations: Sequence[Vector]) -> tuple[tuple[int, ...], ...]:
        zeros = [0] * len(self._free)
        return tuple(self._whole(each, zeros) for each in self._inner.relations(relations))

    def notes(self, notes: list[Note], candidates: Sequence[Vector]) -> list[Note]:
        notes, names = self._inner.notes(notes, candidates), self.asked.columns
        if candidates:
            notes.append(Note("real_estimates", columns=tuple(names[j] for j in self._free)))
        is_related = any(each.kind == "dependent" for each in notes)
        if self._is_cut and note("list_cut_short") not in notes:
            notes.append(note("list_cut_short"))
        return notes + [note("relations_up_to_real")] * is_related

    def _whole(self, on_grid: Sequence[Any], real: Sequence[Any]) -> tuple[Any, ...]:
        sources = iter(on_grid), iter(real)
        return tuple(next(sources[j in self._free]) for j in range(len(self.asked.columns)))

    def _completion(self, vector: Vector) -> Completion:
        if vector not in self._completions:
            values, problem = self._numbers(self._inner.values(vector))
            completer = Completer(problem, self._free, self._rest.left.pivots, values)
            self._completions[vector] = completer.complete(weighted=self.problem.fits(vector))
        return self._completions[vector]

    def _numbers(self, candidate: Sequence[Any]) -> tuple[list[Fraction], Problem]:
        """A candidate's values, and the problem with the error of an alphabet's items as noise."""
        problem, equations = self.asked, self.asked.equations
        if not isinstance(self._inner, Encoding):
            return list(candidate), problem
        values = read_alphabet(candidate, Data(equations.Y), False)[1]
        if not values.real.is_exact:
            grid = [j for j in range(equations.unknowns) if j not in self._free]
            slack = (
                arithmetic.sizes(Data(equations.X.take(columns=grid))) @ arithmetic.radii(values)[0]
            )
            slack = slack + (equations.noise.bound if equations.noise else 0)
            noise = Noise(slack, np.array([*map(log2, slack)]))
            problem = replace(problem, equations=equations_for(equations.X, equations.Y, noise))
        return values.real.rational().midpoints()[0].tolist(), problem
