"""What happened and what to try next, in plain words."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from exactfit.evidence.findings import Findings
from exactfit.model import bits_needed
from exactfit.numbers.logarithms import DIGITS_PER_BIT, power_of_two
from exactfit.numbers.printing import decimal_text
from exactfit.results.fit import Status

_USUAL_HEIGHT = math.log2(100)
_LARGE_HEIGHT = 10_000
_SHOWN_RELATIONS, _SHOWN_TERMS = 3, 8


class Advice(NamedTuple):
    """More digits in every row, or more rows, that would reach numerators of this height."""

    digits: int
    rows: int
    height: int


def advise(found: Findings) -> Advice | None:
    """What the declared bounds need; without them, ten times the height now within reach."""
    problem, equations = found.problem, found.problem.equations
    if (found.dependencies and found.solution) or found.timed_out or found.obstacle:
        return None
    p, allowed = equations.unknowns, problem.allowed
    log2_height = max(
        _USUAL_HEIGHT, bits_needed.reachable_log2_height(p, found.bits) + math.log2(10)
    )
    if allowed.is_boxed:
        widths = [math.log2((high or 0) - (low or 0) + 1) - 1 for low, high in allowed.ranges()]
        declared = sum(widths) / p + math.log2(
            1 if allowed.denominator else allowed.max_denominator or 1
        )
        log2_height = (
            declared if bits_needed.practical_bits(p, declared) > found.bits else log2_height
        )
    lacking = bits_needed.lacking_bits(p, log2_height, found.bits)
    rows = min(equations.rows, p)
    if equations.rows >= p:  # more rows only average the noise: four times as many give a bit each
        more_rows = math.ceil(problem.samples * (4 ** min(lacking / p, 20) - 1))
    else:
        more_rows = math.ceil(
            min(lacking * rows / max(found.bits, 1), p - rows) * problem.samples / equations.rows
        )
    return Advice(
        max(1, math.ceil(lacking * DIGITS_PER_BIT / rows)),
        max(1, more_rows),
        power_of_two(log2_height + 1e-9),
    )


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _rough(value: int) -> str:
    return f"{value:,}" if value < 10**9 else decimal_text(value, 2)


def relation_text(relation: tuple[int, ...], columns: tuple[str, ...]) -> str:
    """A relation among named columns, cut short if it is long."""
    terms = [(value, name) for value, name in zip(relation, columns, strict=True) if value]
    pieces = [
        ("- " if value < 0 else "+ ") + f"{_rough(abs(value))}*" * (abs(value) != 1) + name
        for value, name in terms[:_SHOWN_TERMS]
    ]
    return " ".join([*pieces, *["..."] * (len(terms) > _SHOWN_TERMS), "= 0"]).removeprefix("+ ")


def _dependence(found: Findings, relations: tuple[tuple[int, ...], ...]) -> str:
    problem = found.problem
    if not found.dependencies and len(relations) == len(relations[0]) - problem.equations.rows:
        return "There are fewer exact rows than unknowns, and no vector is simpler by far."
    shown = "; ".join(relation_text(r, problem.columns) for r in relations[:_SHOWN_RELATIONS])
    more = len(relations) - _SHOWN_RELATIONS
    shown += f"; and {more} more" if more > 0 else ""
    remedy = "narrow the bounds" if problem.allowed.low else "give bounds"
    return f"The columns are dependent: {shown}. Drop one column of each relation, or {remedy}."


def _headline(found: Findings, status: Status, count: int, fields: dict[str, Any]) -> str:
    if status is Status.UNIQUE:
        return "The coefficients fit, and it is proved that no other allowed ones do."
    if fields["coef"] is not None:
        chance = f"the chance of so simple a fit by accident is {fields['chance']:.0e} or less"
        if status is Status.LIKELY:
            return f"The coefficients fit within the data's error; {chance}."
        return (
            f"The coefficients match {min(fields['row_digits']):.0f} digits, fewer than the data"
            f" claim; {chance}. If the data are that noisy, give noise= or sigma=."
            " If not, a small term may be missing from the columns."
        )
    if status is Status.AMBIGUOUS:
        exactly = f"Exactly {count:,}" if found.complete else "Several"
        verb = "fit" if found.fitting else "fit, if the data are noisier than their digits"
        return f"{exactly} allowed vectors {verb}; the simplest found comes first."
    if status is Status.NONE:
        return "It is proved that no allowed coefficients fit; least_squares finds the closest."
    if status is Status.TIMEOUT:
        return "The time limit ran out before an answer appeared. Allow more time."
    if found.obstacle:
        return f"The search gave up: {found.obstacle}. Give more rows or fewer columns."
    if count and not fields["suspect_rows"]:
        return "The vectors that fit may well do so by accident: the data say too little."
    return "No significant fit was found."


def _obstacles(found: Findings, status: Status, fields: dict[str, Any]) -> Iterator[str]:
    """What stands between the data and an answer."""
    relations = fields["dependencies"]
    if relations and status is not Status.NONE:
        yield _dependence(found, relations)
    if found.partial:
        yield "Only some of the coefficients look rational; real= frees the others."
    if found.solution is not None and not (relations or fields["candidates"]):
        yield "A vector outside the given bounds or denominators fits: try without them."
    if not (fields["suspect_rows"] or fields["candidates"]) and _is_ordinary(found):
        yield "These look like ordinary noisy data, for which least_squares ranks the best vectors."


def explain(
    found: Findings, status: Status, count: int, fields: dict[str, Any], advice: Advice | None
) -> str:
    """The message of a Fit with these fields, of which `count` vectors are known to fit."""
    sentences, height = [_headline(found, status, count, fields)], fields["height"]
    if fields["coef"] is None:
        sentences += _obstacles(found, status, fields)
    if rows := fields["suspect_rows"]:
        named = f"row {rows[0]}" if len(rows) == 1 else "rows " + ", ".join(map(str, rows[:10]))
        sentences.append(
            f"All rows but {named}{', ...' * (len(rows) > 10)} fit: check the data there."
        )
    if height and fields["coef"] and found.solution:
        if height >= max(found.solution.denominator, *map(abs, found.solution.numerators)):
            sentences.append(
                f"Proved: no other allowed vector of height up to {_rough(height)} fits."
            )
    elif height and (advice is None or advice.height > height):
        sentences.append(f"Proved: no allowed vector of height up to {_rough(height)} fits.")
    if advice is not None and not rows and _is_ordinary(found):
        sentences.append(f"More digits cannot help; about {_count(advice.rows, 'more row')} may.")
    elif advice is not None and not rows:
        sentences.append(
            f"For numerators up to {_rough(advice.height)}, about"
            f" {_count(advice.digits, 'more digit')} in each row,"
            f" or {_count(advice.rows, 'more row')}, should do."
        )
        may_be_noisy = not (found.problem.errors_declared or found.problem.equations.is_exact)
        if may_be_noisy and advice.height > _LARGE_HEIGHT:
            sentences.append(
                "If the answer should be far simpler, a column is missing or the data are"
                " noisier than their digits: give noise= or sigma=."
            )
    return " ".join(sentences)


def _is_ordinary(found: Findings) -> bool:
    """Whether spare rows leave a least-squares residual in the first few digits."""
    return found.scatter is not None and found.scatter > -20
