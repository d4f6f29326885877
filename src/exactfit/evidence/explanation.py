"""Which notes go with a verdict: what happened, what stands in the way, and what to try."""

from collections.abc import Iterator

from exactfit.evidence.advice import Advice
from exactfit.evidence.findings import Findings
from exactfit.model.problem import Problem
from exactfit.results.notes import Note, note
from exactfit.results.record import Record, Status

_LARGE_HEIGHT = 10_000  # few answers are this complex
_ORDINARY_SCATTER = -20  # log2 of a relative residual that shows in the first six digits
_FEW_BITS = 32  # no more than a price or a measurement has


def explain(
    problem: Problem, found: Findings, record: Record, count: int, advice: Advice | None
) -> list[Note]:
    """The notes for a result, of which `count` vectors are known to fit."""
    advice = None if found.obstacle else advice
    if not problem.targets:
        return [*_on_relations(found, record, count, advice)]
    notes = [_headline(found, record, count)]
    if record.coef is None:
        notes += _obstacles(problem, found, record)
    if record.suspect_rows:
        notes.append(Note("suspect_rows", rows=record.suspect_rows))
    if record.height and record.coef and found.solution:
        if record.height >= max(found.solution.denominator, *map(abs, found.solution.numerators)):
            notes.append(note("height_beside", record.height))
    elif record.height and (advice is None or advice.height > record.height):
        notes.append(note("height", record.height))
    if advice is not None and not record.suspect_rows:
        notes += _advice(problem, found, advice)
    return notes


def _headline(found: Findings, record: Record, count: int) -> Note:
    match record.status:
        case Status.LIKELY:
            return note("likely", record.chance)
        case Status.NOISY:
            return note("noisy", record.chance, record.digits_matched)
        case Status.AMBIGUOUS if found.proof:
            return note("all_listed", count)
        case Status.AMBIGUOUS:
            return note("several" if found.witnesses else "several_noisy")
        case Status.UNIQUE | Status.NONE:
            return note(record.status.value)
    if found.obstacle:
        return found.obstacle
    if count and found.dependencies and found.solution:
        return note("others_open")
    return note("accidents" if count else "nothing")


def _obstacles(problem: Problem, found: Findings, record: Record) -> Iterator[Note]:
    relations = record.dependencies
    if relations and record.status is not Status.NONE:
        nullity = problem.equations.unknowns - problem.equations.rows
        if not found.dependencies and len(found.kernel) == nullity:
            yield note("too_few_exact_rows")
        else:
            yield Note("dependent", (), record.columns, (relations, bool(problem.box.low)))
    if found.partial:
        yield note("partly_rational")
    if found.solution is not None and not (relations or record.candidates):
        yield note("not_allowed")
    if not (record.suspect_rows or record.candidates) and _is_ordinary(found):
        yield note("ordinary_noise")


def _advice(problem: Problem, found: Findings, advice: Advice) -> Iterator[Note]:
    if _is_ordinary(found):
        yield note("more_rows", advice.rows)
        return
    yield note("more_data", *advice)
    may_be_noisy = not (problem.errors_declared or problem.equations.is_exact)
    if may_be_noisy and advice.height > _LARGE_HEIGHT:
        yield note("far_simpler")


def _is_ordinary(found: Findings) -> bool:
    return found.scatter is not None and found.scatter > _ORDINARY_SCATTER


def _on_relations(
    found: Findings, record: Record, count: int, advice: Advice | None
) -> Iterator[Note]:
    """The first number of some notes is left for the degree of a polynomial."""
    match record.status:
        case Status.LIKELY:
            yield note("holds", None, record.chance)
        case Status.NOISY:
            yield note("nearly_holds", None, record.chance, record.digits_matched)
        case Status.AMBIGUOUS:
            yield note("several_relations", count)
        case Status.UNIQUE:
            yield note("only_relation")
        case Status.NONE:
            yield note("no_relation")
        case _:
            yield found.obstacle or note("no_relation_found", None)
    if record.height:
        yield note("relation_height_beside" if record.coef else "relation_height", record.height)
    if advice is not None:
        yield note("more_digits", advice.digits, advice.height)
        if found.bits < _FEW_BITS:
            yield note("exact_as_written")
