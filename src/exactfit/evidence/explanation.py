"""Which notes go with a verdict: what happened, what stands in the way, and what to try."""

from collections.abc import Iterator

import numpy as np

from exactfit.evidence.advice import Advice
from exactfit.evidence.findings import Findings
from exactfit.evidence.judge import SIGNIFICANT
from exactfit.model.problem import Problem
from exactfit.results.notes import Note, note
from exactfit.results.record import Record, Status

_FEW_BITS = 32  # no more than a price or a measurement has
_LONGEST_HINT = 10**9


def explain(
    problem: Problem, found: Findings, record: Record, count: int, advice: Advice | None
) -> list[Note]:
    """The notes for a result, of which `count` vectors are known to fit."""
    remedies = advice.notes if advice else ()
    if not problem.targets:
        return [*_on_relations(found, record, count), *remedies]
    notes = [_headline(problem, found, record, count), *found.remarks]
    if notes[0].kind == "others_open" and found.obstacle:
        notes.insert(1, note("no_time_for_others") if found.timed_out else found.obstacle)
    if record.coef is None:
        notes += _obstacles(problem, found, record)
        notes += [found.hint] if found.hint and not count else []
    elif empty := _empty_columns(problem, found):
        notes.append(Note("empty_columns", columns=empty))
    if record.suspect_rows:
        notes.append(Note("suspect_rows", rows=record.suspect_rows))
    if record.height and record.coef and found.answer:
        if record.height >= max(found.answer.denominator, *map(abs, found.answer.numerators)):
            notes.append(note("height_beside", record.height))
    elif record.height:
        notes.append(note("height_beside" if found.solution else "height", record.height))
    return [*notes, *remedies]


def _empty_columns(problem: Problem, found: Findings) -> tuple[str, ...]:
    ruling = found.rulings.get(found.answer) if found.answer else None
    if (
        ruling is None
        or ruling.resolution is None
        or len(ruling.resolution) != len(problem.columns)
    ):
        return ()
    return tuple(problem.columns[j] for j in np.flatnonzero(ruling.resolution == np.inf))


def _headline(problem: Problem, found: Findings, record: Record, count: int) -> Note:
    match record.status:
        case Status.LIKELY:
            return note("likely", record.chance)
        case Status.NOISY:
            return note("noisy", record.chance, record.digits_matched)
        case Status.AMBIGUOUS if found.proof:
            return note("all_listed", count)
        case Status.AMBIGUOUS:
            return note("several" if found.witnesses else "several_noisy")
        case Status.UNIQUE | Status.NONE | Status.FEASIBLE:
            return note(record.status.value)
    if count and not found.proof and (problem.is_finite or (found.dependencies and found.solution)):
        return note("others_open")
    if found.obstacle and not (count and found.obstacle.kind == "too_many_unknowns"):
        return found.obstacle
    if found.proof:
        return note("only_within_errors")
    return note("accidents" if count else "nothing")


def _obstacles(problem: Problem, found: Findings, record: Record) -> Iterator[Note]:
    relations = record.dependencies
    if relations and record.status is not Status.NONE:
        if found.lacks_rows(problem):
            yield note("too_few_exact_rows")
        else:
            yield Note("dependent", (), record.columns, (relations, bool(problem.box.low)))
    if found.is_explained and not (relations or record.candidates):
        yield note("not_allowed")
    elif not (record.suspect_rows or relations or record.status is Status.NONE):
        yield from _objections(problem, found, record)


def _objections(problem: Problem, found: Findings, record: Record) -> Iterator[Note]:
    """Which coefficients kept the judge from accepting a vector."""
    names, fit = problem.columns, found.partial_fit
    denominator, is_tall = found.promising_denominator, problem.equations.rows > len(names)
    if denominator and denominator < _LONGEST_HINT and is_tall and not problem.prior.denominator:
        yield note("if_on_grid", denominator)
        return
    rulings = [each for each in found.rulings.values() if each.chance < SIGNIFICANT]
    shifted = next((each.shifted for each in rulings if each.shifted), ())
    unresolved = next((each.unresolved for each in rulings if each.unresolved), ())
    if any(value is not None for value in record.settled):
        shifted = tuple(j for j in range(len(names)) if fit and j not in fit.values) or shifted
    if len(names) != problem.equations.unknowns:
        return
    if shifted:
        yield Note("off_grid", columns=tuple(names[j] for j in shifted))
    elif unresolved:
        yield Note("unresolved", columns=tuple(names[j] for j in unresolved))
    elif found.partial:
        yield note("partly_rational")


def _on_relations(found: Findings, record: Record, count: int) -> Iterator[Note]:
    """The first number of some notes is left for the degree of a polynomial."""
    match record.status:
        case Status.LIKELY:
            yield note("holds", None, record.chance)
        case Status.NOISY:
            yield note("nearly_holds", None, record.chance, record.digits_matched)
        case Status.AMBIGUOUS:
            yield note("several_relations", count, found.proof is not None)
        case Status.UNIQUE:
            yield note("only_relation")
        case Status.NONE:
            yield note("no_relation")
        case _:
            yield found.obstacle or note("no_relation_found", None)
    if record.height:
        yield note("relation_height_beside" if record.coef else "relation_height", record.height)
    if (
        record.coef is None
        and not (count or found.proof or found.obstacle)
        and found.bits < _FEW_BITS
    ):
        yield note("exact_as_written")
