"""What `relation` and `minimal_polynomial` share: their errors, and the words of their verdicts."""

import math
from typing import Any

from flint import fmpz_mat

from exactfit.errors import InputError
from exactfit.evidence.findings import Findings
from exactfit.evidence.verdict import evidence
from exactfit.model import bits_needed
from exactfit.model.integer_equations import IntegerEquations
from exactfit.model.vector import Vector
from exactfit.numbers import arithmetic
from exactfit.numbers.convert import as_fraction
from exactfit.numbers.logarithms import power_of_two
from exactfit.numbers.matrix import Data
from exactfit.numbers.printing import decimal_text
from exactfit.results.fit import Fit, Status

_FEW_BITS = 32  # no more than a price or a measurement has
_SLIP_BITS = 8  # what a few operations in working precision lose
_WRONG_SHARES = 0.1, 0.25, 0.4, 0.6  # with more digits wrong, a near miss is the likelier cause
_USUAL_HEIGHT = 100


def with_noise(data: Data, noise: Any) -> Data:
    if noise is None:
        return data
    if (bound := as_fraction(noise, "noise")) < 0:
        raise InputError("noise must not be negative")
    return arithmetic.widened(data, extra=bound)


def coarser(bits: float) -> list[int]:
    """How many of so many bits to disbelieve, in turn, when looking for a noisy answer."""
    if not math.isfinite(bits):
        return []
    drops = [_SLIP_BITS, *(bits * share for share in _WRONG_SHARES)]
    return sorted({int(drop) for drop in drops if _SLIP_BITS <= drop <= bits - _FEW_BITS})


def answer_text(noun: str, status: Status, fields: dict[str, Any]) -> str:
    chance = f"the chance of so simple a one by accident is about {fields['chance']:.0e} at most"
    if status is Status.LIKELY:
        return f"The {noun} holds within the data's error; {chance}."
    return (
        f"The {noun} holds to {min(fields['row_digits']):.0f} digits, fewer than the data claim;"
        f" {chance}. If the data are that noisy, give noise=. If not, it is only a near miss."
    )


def no_answer(found: Findings, noun: str) -> Fit:
    """The verdict on a search for relations that has found none."""
    status, digits = Status.INSUFFICIENT, None
    if found.timed_out:
        status, sentences = Status.TIMEOUT, [f"The time limit ran out before a {noun} appeared."]
    elif found.obstacle:
        sentences = [f"The search gave up: {found.obstacle}."]
    else:
        sentences = [f"No significant {noun} was found."]
    if found.height:
        sentences.append(f"Proved: none has all its coefficients within {_about(found.height)}.")
    if not (found.timed_out or found.obstacle):
        height, digits = _further_reach(found)
        sentences.append(
            f"For coefficients up to {_about(height)},"
            f" about {digits:,} more digit{'s' * (digits > 1)} should do."
        )
        if found.bits < _FEW_BITS:
            sentences.append("If the numbers are exact as written, pass exact=True.")
    return Fit(
        status,
        " ".join(sentences),
        columns=found.problem.columns,
        target=None,
        height=found.height,
        digits_needed=digits,
        trace=tuple(found.trace),
    )


def _further_reach(found: Findings) -> tuple[int, int]:
    """Ten times the height that the search has covered, and the further digits that it takes."""
    equations = found.problem.equations
    free = max(1, equations.unknowns - 1)  # one coefficient is as the denominator of the others
    reached = power_of_two(bits_needed.reachable_log2_height(free, found.bits))
    height = max(_USUAL_HEIGHT, 10 * reached, 10 * (found.height or 0))
    lacking = bits_needed.lacking_bits(free, math.log2(height), found.bits)
    return height, max(1, math.ceil(lacking * math.log10(2) / min(equations.rows, free)))


def _about(height: int) -> str:
    return f"{height:,}" if height < 10**9 else decimal_text(height * 95 // 100, 2)


def _exact_nullity(found: Findings) -> int | None:
    """How many independent relations there are, where that can be proved."""
    equations = found.problem.equations
    if equations.unknowns == 1 and not found.fits(Vector((1,), 0)):
        return 0
    if not equations.is_exact:
        return None
    rows = IntegerEquations(equations.X, equations.Y, None).integers.tolist()
    return equations.unknowns - fmpz_mat(rows).rank()


def relation_fit(found: Findings) -> Fit:
    """The verdict on the relations in `found.dependencies`."""
    columns, nullity = found.problem.columns, _exact_nullity(found)
    relations = sorted(found.dependencies or found.kernel, key=Vector.complexity)
    if nullity == 0:
        message = "It is proved that the values have no relation."
        return Fit(Status.NONE, message, columns=columns, target=None)
    if not relations:
        return no_answer(found, "relation")
    fields = evidence(found, relations[0])
    if len(relations) > 1:
        status = Status.AMBIGUOUS
        message = (
            f"{len(relations):,} independent relations hold, and so does any combination of them;"
            " the simplest comes first. Leave out a value of each that you do not want."
        )
    elif nullity == 1:
        status, fields["chance"] = Status.UNIQUE, None
        message = "The relation holds exactly, and it is proved that only its multiples do."
    else:
        status = Status.LIKELY if found.fits(relations[0]) else Status.NOISY
        message = answer_text("relation", status, fields)
        if found.height:
            fields["height"] = found.height
            message += f" Proved: no other has all its coefficients within {_about(found.height)}."
    candidates = tuple(Vector(vector.numerators, 1).fractions() for vector in relations)
    return Fit(
        status,
        message,
        coef=None if status is Status.AMBIGUOUS else candidates[0],
        candidates=candidates,
        dependencies=tuple(vector.numerators for vector in relations),
        columns=columns,
        target=None,
        trace=tuple(found.trace),
        **fields,
    )
