"""From findings to a verdict with its evidence."""

from fractions import Fraction
from typing import Any

import numpy as np

from exactfit.evidence import messages
from exactfit.evidence.families import family
from exactfit.evidence.findings import Findings
from exactfit.evidence.significance import SIGNIFICANT
from exactfit.model.vector import Vector
from exactfit.numbers.logarithms import DIGITS_PER_BIT
from exactfit.numbers.printing import rough
from exactfit.results.fit import Fit, Status


def decide(found: Findings) -> tuple[Status, list[Vector]]:
    """The status, and the candidates, simplest first."""
    allowed = found.problem.allowed
    fitting = sorted(found.fitting, key=Vector.complexity)
    significant = found.solution in found.fitting
    if found.near is not None and not significant and not found.timed_out:
        if not found.dependencies:
            return Status.NOISY, [found.near]
        if not (found.complete or fitting):
            members = family(found, found.near, found.dependencies)
            status = Status.AMBIGUOUS if len(members) > 1 else Status.INSUFFICIENT
            return status, sorted(members, key=Vector.complexity) if len(members) > 1 else []
    if found.complete and len(fitting) < 2:
        return (Status.UNIQUE if fitting else Status.NONE), fitting
    if found.complete:
        return Status.AMBIGUOUS, fitting
    if significant and found.solution is not None and not found.dependencies:
        return Status.LIKELY, [found.solution]
    relations, start = found.dependencies or found.kernel, found.solution or found.start
    if relations and start is not None:
        for vector in family(found, start, relations):
            found.offer(vector)
        fitting = sorted(found.fitting, key=Vector.complexity)
        if (fitting and found.dependencies) or (len(fitting) > 1 and not found.timed_out):
            return Status.AMBIGUOUS, fitting
    if allowed.is_boxed and len(fitting) > 1:
        return Status.AMBIGUOUS, fitting
    return (Status.TIMEOUT if found.timed_out else Status.INSUFFICIENT), fitting


def evidence(found: Findings, vector: Vector) -> dict[str, Any]:
    """The fields of a Fit that describe how well one vector does."""
    misfit, samples = found.misfit(vector), found.problem.samples
    residuals, sizes = misfit.residuals, misfit.sizes
    worst = int(residuals.argmax())
    largest = abs(Fraction(misfit.mantissas[worst])) * Fraction(2) ** int(misfit.exponents[worst])
    if len(residuals) > samples:
        residuals, sizes = (part.reshape(2, samples).max(axis=0) for part in (residuals, sizes))
    digits = np.where(
        residuals > -np.inf, np.maximum(sizes - residuals, 0) * DIGITS_PER_BIT, np.inf
    )
    chance = found.chances.get(vector)
    return {
        "residual": rough(largest / (vector.denominator or 1)),
        "row_digits": tuple(digits.round(1).tolist()),
        "chance": None if chance is None else 2.0 ** max(-996.0, min(float(chance), 0.0)),
    }


def to_fit(found: Findings) -> Fit:
    problem = found.problem
    status, vectors = decide(found)
    if status is Status.INSUFFICIENT and found.suspect_rows:
        vectors = []  # whatever fits a corrupt row too is an accident
    candidates = tuple(vector.fractions() for vector in vectors[: problem.max_candidates])
    answered = status in (Status.UNIQUE, Status.LIKELY, Status.NOISY)
    advice = None if answered or found.complete else messages.advise(found)
    suspects = found.suspect_rows
    if status is Status.NOISY:
        found.suspect_rows = ()
        found.suspect(np.flatnonzero(~found.misfit(vectors[0]).fits))
        suspects = found.suspect_rows if problem.samples > 1 else ()
    fields = evidence(found, vectors[0]) if vectors else {}
    is_beside_the_point = status is Status.UNIQUE and (fields["chance"] or 0) > 2.0**SIGNIFICANT
    if is_beside_the_point or status is Status.AMBIGUOUS:
        fields["chance"] = None
    fields.update(
        coef=candidates[0] if answered else None,
        candidates=candidates,
        dependencies=tuple(
            vector.numerators for vector in found.dependencies or (() if answered else found.kernel)
        ),
        columns=problem.columns,
        target=problem.targets[found.target],
        intercept=problem.intercept,
        height=None
        if found.complete or status in (Status.AMBIGUOUS, Status.NOISY)
        else found.height,
        digits_needed=advice and advice.digits,
        rows_needed=advice and advice.rows,
        held_out_rows=found.held_out_rows if answered else 0,
        suspect_rows=suspects if status is Status.NOISY or not answered else (),
        trace=tuple(found.trace),
    )
    return Fit(status, messages.explain(found, status, len(vectors), fields, advice), **fields)
