"""From findings to a `Fit`. `decide` makes every `Status`."""

import math
from typing import Any

import numpy as np

from exactfit.evidence.advice import advise
from exactfit.evidence.agreement import Agreement
from exactfit.evidence.explanation import explain
from exactfit.evidence.findings import Findings
from exactfit.evidence.judge import SIGNIFICANT
from exactfit.evidence.residuals import Residuals
from exactfit.evidence.rewrite import Encoding, Rewrite
from exactfit.evidence.settled import PartialFit, Settled, settled
from exactfit.evidence.shifts import SIGMAS
from exactfit.model.prior import simplest_first
from exactfit.model.problem import Problem
from exactfit.model.rules import as_rules
from exactfit.model.vector import Vector
from exactfit.numbers.logarithms import log2
from exactfit.numbers.matrix import Floats
from exactfit.results.fit import Fit
from exactfit.results.notes import message
from exactfit.results.record import Record, Status

ANSWERS = Status.UNIQUE, Status.LIKELY, Status.NOISY, Status.FEASIBLE  # these set `coef`
_LEAST_CHANCE = -996.0  # log2 of about 1e-300, which a double still holds
_MOST_SETTLED = 2000  # columns; beyond, projecting the doubtful ones out costs more than the search


def decide(rewrite: Rewrite, found: Findings) -> tuple[Status, list[Vector]]:
    """The status, and the candidates, simplest first. `found` has been restored."""
    fitting, answer = simplest_first(found.witnesses), found.answer
    if fitting and rewrite.asked.any_solution:
        return Status.FEASIBLE, [answer] if answer in fitting else fitting[:1]
    if answer is not None and answer not in fitting and not found.dependencies:
        return Status.NOISY, [answer]
    if len(found.near_family) > 1 and not (found.proof or fitting):
        return Status.AMBIGUOUS, simplest_first(found.near_family)
    if found.proof and len(fitting) == 1 and _is_told_apart(found, fitting[0]):
        return Status.INSUFFICIENT, fitting
    if found.proof:
        return (Status.NONE, Status.UNIQUE, Status.AMBIGUOUS)[min(len(fitting), 2)], fitting
    if answer is not None and not found.dependencies:
        return Status.LIKELY, [answer]
    if _is_ambiguous(rewrite, found):
        return Status.AMBIGUOUS, fitting
    return (Status.TIMEOUT if found.timed_out else Status.INSUFFICIENT), fitting


def _is_told_apart(found: Findings, vector: Vector) -> bool:
    """A vector may stay within every row's worst case, and yet be off in a coefficient."""
    return vector in found.rulings and bool(found.rulings[vector].shifted)


def _is_ambiguous(rewrite: Rewrite, found: Findings) -> bool:
    """With no bounds, two vectors fit any rounded data: they count if a relation joins them."""
    # In a box, or in an encoding, a relation need not lead to a second allowed vector.
    least = 2 if isinstance(rewrite, Encoding) or rewrite.problem.is_finite else 1
    if found.dependencies and (found.solution or found.start):
        return len(found.witnesses) >= least
    has_kernel = bool(found.kernel) and not found.timed_out
    return len(found.witnesses) > 1 and (has_kernel or rewrite.problem.box.is_closed)


def is_open(rewrite: Rewrite, found: Findings) -> bool:
    """Whether the findings settle nothing, though there was time."""
    return decide(rewrite, rewrite.restore(found))[0] is Status.INSUFFICIENT


def has_coefficients(rewrite: Rewrite, found: Findings) -> bool:
    return decide(rewrite, rewrite.restore(found))[0] in ANSWERS


def verdict(rewrite: Rewrite, found: Findings) -> Fit:
    """The result for the problem as it was asked, from the findings on its rewritten form."""
    problem, asked, found = rewrite.problem, rewrite.asked, rewrite.restore(found)
    status, vectors = decide(rewrite, found)
    is_answered = status in ANSWERS
    is_settled = is_answered and status is not Status.FEASIBLE
    if status is Status.INSUFFICIENT and found.suspect_rows and not found.proof:
        vectors = []  # whatever fits a corrupt row too is an accident
    candidates = tuple(map(rewrite.values, vectors[: asked.max_candidates]))
    known = {} if is_answered else _settled(problem, found)
    values, resolution = {j: each.value for j, each in known.items()}, _resolution(found, vectors)
    if known and resolution is not None:
        resolution = resolution.copy()
        resolution[[*known]] = np.fmax(resolution[[*known]], [e.resolution for e in known.values()])
    advice = None if is_answered or found.proof else advise(problem, found, values)
    related = found.dependencies or (() if is_answered else found.kernel)
    relations = rewrite.relations(related or (() if asked.targets else vectors))
    has_height = not found.proof and status not in (Status.AMBIGUOUS, Status.NOISY)
    residual, row_digits = rewrite.agreement(vectors[0]) if vectors else Agreement()
    record = Record(
        status,
        "",
        coef=candidates[0] if is_answered else None,
        candidates=candidates,
        dependencies=relations if found.lacks_rows(problem) else as_rules(relations),
        columns=rewrite.columns(vectors),
        target=asked.targets[asked.target] if asked.targets else None,
        intercept=asked.intercept,
        residual=residual,
        row_digits=row_digits,
        chance=_chance(status, found, vectors),
        height=found.height if has_height else None,
        digits_needed=advice and advice.digits,
        rows_needed=advice and advice.rows,
        held_out_rows=(found.held_out_rows or 0) if is_answered else 0,
        suspect_rows=_suspects(problem, status, found),
        trace=found.trace,
        resolution=rewrite.resolution(resolution),
        settled=candidates[0] if is_settled else rewrite.settled(values),
    )
    notes = tuple(rewrite.notes(explain(problem, found, record, len(vectors), advice), vectors))
    fields: dict[str, Any] = vars(record) | {"message": message(notes), "notes": notes}
    return Fit(**fields)


def _chance(status: Status, found: Findings, vectors: list[Vector]) -> float | None:
    if not vectors or vectors[0] not in found.rulings or status is Status.AMBIGUOUS:
        return None
    chance = found.rulings[vectors[0]].chance
    if status is Status.UNIQUE and chance > SIGNIFICANT:  # beside a proof, it is beside the point
        return None
    return 2.0 ** max(_LEAST_CHANCE, min(float(chance), 0.0))


def _suspects(problem: Problem, status: Status, found: Findings) -> tuple[int, ...]:
    if status is Status.NOISY and found.answer and problem.targets and problem.samples > 1:
        return problem.few_samples(np.flatnonzero(~problem.misfit(found.answer).fits))
    return () if status in ANSWERS else found.suspect_rows


def _resolution(found: Findings, vectors: list[Vector]) -> Floats | None:
    """For the first candidate, or else for the best vector that was proposed."""
    for vector in (*vectors[:1], found.near):
        if vector and vector in found.rulings:
            return found.rulings[vector].resolution
    if found.partial_fit is None:
        return None
    residuals = found.partial_fit.residuals
    return math.log2(SIGMAS) - residuals.weighted[1] - log2(residuals.q)


def _settled(problem: Problem, found: Findings) -> dict[int, Settled]:
    """The coefficients that are significant alone, where the whole vector is not."""
    partial, vector = found.partial_fit, found.solution or found.near
    if not problem.targets or found.obstacle or (found.proof and not found.witnesses):
        return {}
    if problem.equations.unknowns > _MOST_SETTLED and partial is None:
        return {}
    if (partial is None or not partial.values) and vector is not None:
        related = {
            j for each in found.dependencies for j, entry in enumerate(each.numerators) if entry
        }
        ruling = found.rulings.get(vector)
        real = related.union(ruling.shifted + ruling.unresolved if ruling else ())
        if real:
            residuals = Residuals(problem.equations, problem.misfit(vector), vector, None)
            values = {j: value for j, value in enumerate(vector.fractions()) if j not in real}
            partial = PartialFit(residuals, residuals.values, values)
    return {} if partial is None else settled(problem, partial)
