"""The fields of a `Fit`: a verdict, its coefficients and its evidence."""

from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from typing import Any

from exactfit.results.notes import Note, Noted


class Status(StrEnum):
    """How far a result can be trusted. docs/verdicts.md says what each one promises."""

    __module__ = "exactfit"  # the name that it is pickled under

    UNIQUE = "unique"
    LIKELY = "likely"
    NOISY = "noisy"
    FEASIBLE = "feasible"
    AMBIGUOUS = "ambiguous"
    NONE = "none"
    INSUFFICIENT = "insufficient"
    TIMEOUT = "timeout"


@dataclass(frozen=True, repr=False)
class Record(Noted):
    """What is known of ``y = X b``.

    Attributes:
        status: The verdict.
        message: What happened and what to try next.
        coef: One Fraction per column (an item of the alphabet, with one), or None.
        candidates: The vectors that fit, simplest first.
        dependencies: Integer relations found among the columns of X.
        columns: The name of each column.
        target: The name of y; None where `coef` is a relation, whose terms sum to zero.
        intercept: Whether the last column is a constant term that `solve` added.
        residual: The largest ``|y - X b|`` for the first candidate.
        row_digits: For each row, the leading digits on which y and ``X b`` agree (inf: all).
        chance: An estimate from above of the probability of so good a fit by accident.
        height: Proved: no other allowed vector fits whose numerators and common denominator
            are all at most this in size.
        digits_needed: About how many more digits in every row should settle the problem.
        rows_needed: About how many more rows should settle it.
        held_out_rows: How many rows the search never saw and the result fits all the same.
        suspect_rows: Rows, counted from 0, without which the others have a significant fit.
        trace: Per step of the search, the digits fed so far over all rows, and log10 of the
            lengths of the shortest candidate and of a typical lattice vector.
        notes: The facts that `message` puts into words.
        resolution: For each coefficient, how far it could move, with the others held or all scaled
            alike, before the data would show it.
        settled: For each coefficient, its value if that is significant alone, else None.
    """

    status: Status
    message: str
    coef: tuple[Any, ...] | None = None
    candidates: tuple[tuple[Any, ...], ...] = ()
    dependencies: tuple[tuple[int, ...], ...] = ()
    columns: tuple[str, ...] = ()
    target: str | None = "y"
    intercept: bool = False
    residual: Decimal | None = None
    row_digits: tuple[float, ...] = ()
    chance: float | None = None
    height: int | None = None
    digits_needed: int | None = None
    rows_needed: int | None = None
    held_out_rows: int = 0
    suspect_rows: tuple[int, ...] = ()
    trace: tuple[tuple[float, float, float], ...] = ()
    notes: tuple[Note, ...] = ()
    resolution: tuple[float, ...] = ()
    settled: tuple[Any, ...] = ()

    @property
    def digits_matched(self) -> float | None:
        """The digits matched in the worst row."""
        return min(self.row_digits, default=None)
