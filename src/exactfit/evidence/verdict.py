"""From findings to a `Fit`. `decide` makes every `Status`."""

from typing import Any

import numpy as np

from exactfit.evidence.advice import advise
from exactfit.evidence.agreement import Agreement
from exactfit.evidence.explanation import explain
from exactfit.evidence.findings import Findings
from exactfit.evidence.rewrite import Encoding, Rewrite
from exactfit.evidence.significance import SIGNIFICANT
from exactfit.model.prior import simplest_first
from exactfit.model.problem import Problem
from exactfit.model.vector import Vector
from exactfit.results.fit import Fit
from exactfit.results.notes import message
from exactfit.results.record import Record, Status

ANSWERS = Status.UNIQUE, Status.LIKELY, Status.NOISY  # the verdicts that set `coef`
_LEAST_CHANCE = -996.0  # log2 of about 1e-300, which a double still holds


def decide(rewrite: Rewrite, found: Findings) -> tuple[Status, list[Vector]]:
    """The status, and the candidates, simplest first. `found` has been restored."""
    fitting, is_significant = simplest_first(found.witnesses), found.solution in found.witnesses
    if found.near is not None and not (is_significant or found.timed_out):
        if not found.dependencies:
            return Status.NOISY, [found.near]
        if len(found.near_family) > 1 and not (found.proof or fitting):
            return Status.AMBIGUOUS, simplest_first(found.near_family)
    if found.proof:
        return (Status.NONE, Status.UNIQUE, Status.AMBIGUOUS)[min(len(fitting), 2)], fitting
    if found.solution is not None and is_significant and not found.dependencies:
        return Status.LIKELY, [found.solution]
    if _is_ambiguous(rewrite, found):
        return Status.AMBIGUOUS, fitting
    return (Status.TIMEOUT if found.timed_out else Status.INSUFFICIENT), fitting


def _is_ambiguous(rewrite: Rewrite, found: Findings) -> bool:
    """With no bounds, two vectors fit any rounded data: they count if a relation joins them."""
    # A relation among the unknowns of an encoding need not lead to a second allowed vector.
    least = 2 if isinstance(rewrite, Encoding) else 1
    if found.dependencies and (found.solution or found.start):
        return len(found.witnesses) >= least
    has_kernel = bool(found.kernel) and not found.timed_out
    return len(found.witnesses) > 1 and (has_kernel or rewrite.problem.box.is_closed)


def is_open(rewrite: Rewrite, found: Findings) -> bool:
    """Whether the findings settle nothing, though there was time."""
    return decide(rewrite, rewrite.restore(found))[0] is Status.INSUFFICIENT


def verdict(rewrite: Rewrite, found: Findings) -> Fit:
    """The result for the problem as it was asked, from the findings on its rewritten form."""
    problem, asked, found = rewrite.problem, rewrite.asked, rewrite.restore(found)
    status, vectors = decide(rewrite, found)
    is_answered = status in ANSWERS
    if status is Status.INSUFFICIENT and found.suspect_rows:
        vectors = []  # whatever fits a corrupt row too is an accident
    candidates = tuple(map(rewrite.values, vectors[: asked.max_candidates]))
    advice = None if is_answered or found.proof else advise(problem, found)
    relations = found.dependencies or (() if is_answered else found.kernel)
    has_height = not found.proof and status not in (Status.AMBIGUOUS, Status.NOISY)
    residual, row_digits = rewrite.agreement(vectors[0]) if vectors else Agreement()
    record = Record(
        status,
        "",
        coef=candidates[0] if is_answered else None,
        candidates=candidates,
        dependencies=rewrite.relations(relations or (() if asked.targets else vectors)),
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
    )
    notes = tuple(rewrite.notes(explain(problem, found, record, len(vectors), advice), vectors))
    fields: dict[str, Any] = vars(record) | {"message": message(notes), "notes": notes}
    return Fit(**fields)


def _chance(status: Status, found: Findings, vectors: list[Vector]) -> float | None:
    chance = found.chances.get(vectors[0]) if vectors else None
    if chance is None or status is Status.AMBIGUOUS:
        return None
    if status is Status.UNIQUE and chance > SIGNIFICANT:  # beside a proof, it is beside the point
        return None
    return 2.0 ** max(_LEAST_CHANCE, min(float(chance), 0.0))


def _suspects(problem: Problem, status: Status, found: Findings) -> tuple[int, ...]:
    if status is Status.NOISY and found.near and problem.targets and problem.samples > 1:
        return problem.few_samples(np.flatnonzero(~problem.misfit(found.near).fits))
    return () if status in ANSWERS else found.suspect_rows
