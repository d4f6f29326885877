"""Short decimals may be exact, rounded, or long numbers that lost their zeros. Each is searched.

Any reading may give a significant answer, but only the widest can give a proof.
"""

from collections.abc import Callable, Iterator
from typing import TypeAlias

from exactfit.evidence.findings import Findings
from exactfit.evidence.judge import judge, may_be_rounding
from exactfit.evidence.rewrite import Rewrite
from exactfit.evidence.verdict import has_coefficients
from exactfit.model.problem import Problem
from exactfit.model.vector import Vector
from exactfit.numbers.convert import as_written
from exactfit.numbers.matrix import Data
from exactfit.numbers.written import as_rounded, sharpened
from exactfit.results.notes import note
from exactfit.runtime.effort import Effort

Searched: TypeAlias = tuple[Rewrite, Findings]
# From X, y, and whether the search may take all the time that is left.
Search: TypeAlias = Callable[[Data, Data, bool], Searched]


def over_readings(X: Data, y: Data, search: Search, effort: Effort, has_noise: bool) -> Searched:
    """The first search with an answer that fits; else the one that tells most."""
    if X.real.written is None and y.real.written is None:
        return search(X, y, True)
    widest, tries = (as_rounded(X), as_rounded(y)), list[Searched]()
    rounded: Searched | None = None
    for reading in _readings(X, y, widest, has_noise):
        rewrite, found = search(reading[0], reading[1], False)
        if reading is widest:
            rounded = rewrite, found
        else:
            rounded = rounded or (search(*widest, False) if _is_zero(found.answer) else None)
            found = _as_guess(rewrite, found, rounded)
        tries.append((rewrite, found))
        if found.timed_out or (found.witnesses and has_coefficients(rewrite, found)):
            break
    if rounded is None and tries[0][0].problem.is_finite:
        rounded = search(*widest, False)
    proved = [rounded] if rounded and rounded[1].proof else []
    answers = [each for each in (*proved, *tries[::-1]) if has_coefficients(*each)]
    if answers:
        return next((each for each in answers if each[1].witnesses), answers[-1])
    rewrite, found = (*proved, *tries)[0]
    if effort.deadline is not None and not found.proof:
        likeliest = next(_readings(X, y, widest, has_noise))
        rewrite, found = search(likeliest[0], likeliest[1], True)
        found = found if likeliest is widest else _as_guess(rewrite, found, rounded)
    last = tries[-1][1]
    remarks = last.remarks if not has_coefficients(rewrite, found) else found.remarks
    return rewrite, found._replace(
        suspect_rows=found.suspect_rows or last.suspect_rows, remarks=remarks
    )


def _readings(
    X: Data, y: Data, widest: tuple[Data, Data], has_noise: bool
) -> Iterator[tuple[Data, Data]]:
    """The likeliest first. The points of a table are often exact where its values are not."""
    is_borrowed = widest[0] is not X or widest[1] is not y
    written, values = X.real.written, y.real.written
    is_y_longer = (
        written is not None
        and not y.real.is_exact
        and (values is None or values.min() > 2 * written.max())
    )
    if is_y_longer or is_borrowed:
        yield sharpened(X) if is_y_longer else X, y
    yield widest
    if written is not None and not (is_y_longer or y.real.is_exact):
        yield sharpened(X), y
    if not has_noise and (exact_X := as_written(X)) and (exact_y := as_written(y)):
        yield exact_X, exact_y


def _is_zero(vector: Vector | None) -> bool:
    return vector is not None and not any(vector.numerators)


def _accounts_for_all(problem: Problem, vector: Vector | None) -> bool:
    return bool(vector and len(vector[0]) == problem.equations.unknowns and problem.fits(vector))


def _as_guess(rewrite: Rewrite, found: Findings, rounded: Searched | None) -> Findings:
    """What is left of a search under a reading that may be too narrow."""
    guess, vector = found._replace(proof=None, height=None), found.answer
    if rounded and _is_zero(vector):  # it matches nothing but zeros that were not written
        ruling = judge(rounded[0].problem, Vector((0,) * rounded[0].problem.equations.unknowns, 1))
        guess, vector = (
            (guess._replace(answer=None), None) if ruling.unresolved else (guess, vector)
        )
    if rounded and _accounts_for_all(rounded[0].problem, found.consensus):
        guess = guess._replace(suspect_rows=())
    if not rewrite.problem.equations.is_exact or rounded is None:
        return guess
    is_declared = bool(rewrite.problem.prior.denominator)
    if (
        vector is None
        or vector not in found.witnesses
        or (not is_declared and may_be_rounding(rewrite.problem, vector))
    ):
        is_settled = found.proof and len(found.witnesses) == 1
        return guess._replace(
            answer=None, remarks=(note("exact_as_written"),) if is_settled else ()
        )
    ruling, problem = found.rulings[vector], rounded[0].problem
    if len(vector.numerators) == problem.equations.unknowns:  # the numbers may be rounded after all
        ruling = ruling._replace(resolution=judge(problem, vector).resolution)
    return guess._replace(rulings={vector: ruling}, remarks=(note("as_written"),))
