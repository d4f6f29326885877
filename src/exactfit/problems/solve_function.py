"""`solve_function`: the trade of samples for digits, made automatic."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from exactfit.evidence.findings import TIMEOUT, Findings
from exactfit.evidence.judge import SIGNIFICANT
from exactfit.evidence.rewrite import Rewrite
from exactfit.model.posing import pose
from exactfit.numbers.limits import BITS_PER_DIGIT
from exactfit.numbers.matrix import Data
from exactfit.numbers.options import whole_number
from exactfit.numbers.stacking import exact_floats
from exactfit.problems.ending import conclude
from exactfit.problems.schedule import POINT_BITS, Schedule
from exactfit.problems.tabulation import Tabulation
from exactfit.results.fit import Fit, Status
from exactfit.results.notes import Note, message, note
from exactfit.routes.table import attempt
from exactfit.runtime.effort import Effort, OutOfTime
from exactfit.runtime.progress import Report
from exactfit.runtime.running import running

# Older values add little, and one whose error was misjudged would spoil all. So they are believed
# only as far as their checks agreed.
_KEPT_ROUNDS = 8
_KEPT_NOTES = frozenset(["dependent", "not_allowed", "timeout", "work_limit", "interrupted"])


def solve_function(
    f: Any,
    basis: Any,
    domain: Any = (0, 1),
    *,
    denominator: int | None = None,
    max_denominator: int | None = None,
    bounds: Any = None,
    max_terms: int | None = None,
    min_digits: int = 50,
    max_digits: int | None = None,
    max_evaluations: int | None = None,
    time_limit: float | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: bool | Report = False,
) -> Fit:
    """Find the rational coefficients of f in a basis of functions, from few digits of f.

    Points and digits are added until an answer appears and holds at a fresh point. Under
    `joblib.parallel_config`, the backend's workers evaluate f.

    >>> from mpmath import cos, sin
    >>> basis = {"sin(x)": sin, "sin(3x)": lambda x: sin(3 * x), "cos(x)": cos}
    >>> solve_function(lambda x: sin(x) ** 3, basis).formula()
    'f = 3/4*sin(x) - 1/4*sin(3x)'

    Args:
        f: Maps an mpmath number to one, at mpmath's current precision; or a SymPy expression.
            The digits that it loses are measured, and a point at which it raises is passed over.
        basis: More of the same, in a list or in a dict that names them. They should be cheap.
        domain: (low, high), both finite. No point is at either end.
        min_digits: One value of f gets at least this precision. A term of f that is too small
            for it, or that cancels to exactly 0 at it, may go unseen.
        max_digits: The highest precision to evaluate f at. Without it, the search ends when the
            points have about 1,000 digits in all, and 40 more for each item of the basis.
        max_evaluations: The most calls of f; at least 3.
        time_limit: The most seconds to take, but a call of f is never interrupted.
        seed: Seeds the points.

    The other options are those of `solve`.
    """
    with running(time_limit, n_jobs, progress) as effort:
        table = Tabulation(f, basis, domain, whole_number(seed, "seed", 0))
        grid = {"denominator": denominator, "max_denominator": max_denominator, "bounds": bounds}
        grid["max_terms"] = max_terms
        schedule = Schedule(table, min_digits, max_digits, max_evaluations)
        return _Search(table, schedule, effort, grid).run()


class _Look(NamedTuple):
    rewrite: Rewrite
    found: Findings
    fit: Fit


class _Search:
    """Rounds of evaluations, with a look at the data after each."""

    def __init__(
        self, table: Tabulation, schedule: Schedule, effort: Effort, grid: dict[str, Any]
    ) -> None:
        self._table, self._schedule, self._effort, self._grid = table, schedule, effort, grid
        self._starts, self._looks = [0], 0  # the first row of each round; the looks so far
        pose(Data(exact_floats(np.ones((1, len(table.basis))))), None, **grid)  # before f is called

    def run(self) -> Fit:
        table, schedule, look = self._table, self._schedule, None
        try:
            while not schedule.obstacle:
                if look:
                    self._effort.spend(0)
                self._add_round(self._effort if look else Effort())
                look = self._look(is_last=bool(schedule.obstacle)) or look
                if look and look.found.obstacle:
                    break
                if look and self._is_claim(look.fit) and (fit := self._confirmed(look.fit)):
                    return self._told(fit, note("confirmed"))
        except OutOfTime:
            look = look and look._replace(found=look.found._replace(obstacle=TIMEOUT))
        if look is None:
            raise table.refusal()
        return self._unanswered(look)

    def _add_round(self, effort: Effort) -> None:
        table, schedule = self._table, self._schedule
        count, bits = schedule.next_round()
        start, calls = len(table.rows), (schedule.calls_left - 1) // count
        table.extend(count, bits, calls, schedule.most_bits, effort)
        has_values = any(not row.value.failure for row in table.rows[start:])
        if start and has_values and bits < schedule.most_bits:  # at the limit, every point counts
            self._starts.append(start)

    def _look(self, is_last: bool = False) -> _Look | None:
        """A plain reduction, since the next round is worth more than depth, if there is one."""
        kept = min(_KEPT_ROUNDS, len(self._table.basis) + 2)
        if (data := self._table.data(self._starts[-kept:][0])) is None:
            return None
        self._looks += 1
        rewrite = Rewrite(pose(*data, exact=True, **self._grid))
        found = attempt(rewrite.problem, self._effort, None if is_last else 0)
        found = found._replace(proof=None, height=None)  # the errors were measured, not proved
        return _Look(rewrite, found, conclude(rewrite, found, self._effort))

    def _is_claim(self, fit: Fit) -> bool:
        """Coefficients, or a family of them where the basis is dependent."""
        if fit.status is Status.AMBIGUOUS and fit.dependencies:
            return self._table.are_identities(fit.dependencies)
        return fit.status is Status.LIKELY

    def _confirmed(self, claim: Fit) -> Fit | None:
        """The verdict with a fresh point, if it is the same and pays for all the looks."""
        table, schedule = self._table, self._schedule
        self._effort.check()
        if not table.add_unchecked(schedule.fresh_bits()):
            return None
        look = self._look()
        if look and not _repeats(look.fit, claim) and schedule.calls_left:
            # f may lose more digits here than elsewhere.
            value = table.check_last(schedule.calls_left, schedule.most_bits)
            look = self._look() if value.costs[0] - value.lost > POINT_BITS / 2 else None
        if not (look and _repeats(look.fit, claim)):
            return None
        if look.fit.chance is None:
            return look.fit
        # Look k may err 1 / (k (k + 1)) as often as a single one, and these shares sum to 1.
        chance = look.fit.chance * self._looks * (self._looks + 1)
        if math.log2(chance) >= SIGNIFICANT:
            return None
        held_out = max(look.fit.held_out_rows, 1)
        return replace(
            look.fit, chance=chance, notes=(note("likely", chance),), held_out_rows=held_out
        )

    def _unanswered(self, look: _Look) -> Fit:
        fit = conclude(look.rewrite, look.found._replace(answer=None), self._effort)
        # Outside the span, rough coefficients are those of a Taylor series, and look simple.
        finest = 2.0 ** (-POINT_BITS / 2)
        is_sharp = [size < finest for size in fit.resolution] or [False] * len(fit.settled)
        settled = tuple(
            b if sharp else None for b, sharp in zip(fit.settled, is_sharp, strict=True)
        )
        fit = replace(fit, digits_needed=None, rows_needed=None, chance=None, settled=settled)
        if look.found.obstacle:
            return self._told(fit)
        if look.fit.coef is not None:
            fit = replace(fit, notes=(note("unconfirmed"),), settled=(None,) * len(settled))
        return self._told(fit, note("function_limit", self._schedule.obstacle))

    def _told(self, fit: Fit, *more: Note) -> Fit:
        """Without the advice on tables, and with what f has cost."""
        digits = [round(bits / BITS_PER_DIGIT - 1) for bits in self._table.costs]
        kept = (each for each in fit.notes[1:] if each.kind in _KEPT_NOTES)
        notes = (
            fit.notes[0],
            *kept,
            *more,
            note("evaluations", len(digits), max(digits), sum(digits)),
        )
        if failed := sum(row.value.number is None for row in self._table.rows):
            notes += (note("failed_points", failed),)
        return replace(fit, notes=notes, message=message(notes))


def _repeats(fit: Fit, claim: Fit) -> bool:
    return (fit.status, fit.candidates[:1]) == (claim.status, claim.candidates[:1])
