"""The end of every search: its verdict, and what cut it short if something did."""

from dataclasses import replace

from exactfit.evidence.findings import TIMEOUT, Findings
from exactfit.evidence.rewrite import Rewrite
from exactfit.evidence.verdict import verdict
from exactfit.results.fit import Fit
from exactfit.results.notes import message, note
from exactfit.runtime.effort import Effort


def conclude(rewrite: Rewrite, found: Findings, effort: Effort) -> Fit:
    """The `verdict`. Routes know only that they had to stop; the effort knows why."""
    fit = verdict(rewrite, found)
    if fit.coef is not None or (found.proof and not found.timed_out):
        return fit
    if found.timed_out and effort.is_interrupted:
        cause = note("interrupted")
    elif effort.deadline is None and (found.timed_out or effort.has_skipped):
        cause = note("work_limit" if found.timed_out else "looks_skipped")
    else:
        return fit
    late = TIMEOUT, note("no_time_for_others")
    notes = tuple(cause if each in late else each for each in fit.notes)
    notes += () if cause in notes else (cause,)
    return replace(fit, notes=notes, message=message(notes))
