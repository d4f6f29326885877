"""Which of the weights add up to a target."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from exactfit.evidence.findings import Findings
from exactfit.evidence.rewrite import Encoding, Rewrite
from exactfit.model.posing import pose
from exactfit.model.vector import Vector
from exactfit.numbers.arithmetic import parts
from exactfit.numbers.convert import as_vector, as_written
from exactfit.numbers.matrix import Data
from exactfit.problems.ending import conclude
from exactfit.problems.named_values import read_values
from exactfit.results.fit import Fit
from exactfit.results.notes import Note, note
from exactfit.rewrites.readings import Searched, over_readings
from exactfit.routes.distributed import investigate_widely
from exactfit.routes.greedy import search_subsets
from exactfit.routes.nearest_totals import nearest_totals
from exactfit.routes.table import attempt
from exactfit.runtime.progress import Report
from exactfit.runtime.running import running

_WORK = 12.0  # nominal seconds: near a density of 1, only the complete enumeration settles it
_NEAREST_WORK, _NEAREST_FACTOR = 1.0, 3  # for the nearest total on a side: and times the proof's
_FEW_WEIGHTS, _MANY_SUBSETS = 24, 1000
_AMOUNT_PLACES = 3  # no currency in common use has more


def subset_sum(
    weights: Any,
    target: Any,
    *,
    noise: Any = None,
    sigma: Any = None,
    exact: bool = False,
    max_candidates: int | None = None,
    any_solution: bool = False,
    time_limit: float | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: bool | Report = False,
) -> Fit:
    """Find the subset of `weights` that adds up to `target`, as coefficients 0 and 1.

    >>> fit = subset_sum([267, 493, 869, 961, 1000], 2136)
    >>> fit.status.value, fit.formula()
    ('unique', 'y = x0 + x2 + x4')

    If several subsets do, there is no `coef`, and `candidates` lists them, smallest first:

    >>> [[*map(int, subset)] for subset in subset_sum([1, 2, 3, 4], 7).candidates]
    [[0, 0, 1, 1], [1, 1, 0, 1]]

    If none does, the message has the nearest totals:

    >>> subset_sum([6, 10, 15], 18).message
    'It is proved that no subset has this sum. The nearest totals are 16 below and 21 above.'

    Args:
        weights: Numbers of any kind and sign, a dict of them, or rows that must all be met.
        target: The sum, or one for each row.
        max_candidates: How many subsets to list: by default 1,000 for up to 24 weights, else 2.

    The other options are those of `solve`.
    """
    with running(time_limit, n_jobs, progress) as effort:
        X = read_values(weights, "weights", exact)
        if max_candidates is None:
            max_candidates = _MANY_SUBSETS if X.real.shape[1] <= _FEW_WEIGHTS else 2
        y, has_noise = (
            as_vector(target, "target", exact=exact, like=X),
            noise is not None or sigma is not None,
        )
        if not has_noise and (amounts := _as_amounts(X)) and (total := _as_amounts(y)):
            X, y = amounts, total

        def search(X: Data, y: Data, is_endless: bool) -> Searched:
            problem = pose(
                X,
                y,
                denominator=1,
                bounds=(0, 1),
                noise=noise,
                sigma=sigma,
                exact=exact,
                max_candidates=max_candidates,
                any_solution=any_solution,
                seed=seed,
            )
            if problem.equations.is_exact:  # whole numbers that nearly add up are no answer
                problem = replace(problem, errors_declared=True)
            deep = investigate_widely if is_endless else attempt
            return _Subsets(problem), search_subsets(problem, effort, _WORK, deep)

        rewrite, found = over_readings(X, y, search, effort, has_noise)
        if found.proof and not found.witnesses and rewrite.problem.equations.rows == 1:
            work = _NEAREST_WORK + _NEAREST_FACTOR * effort.work
            found = found._replace(remarks=(nearest_totals(rewrite.problem, effort, work),))
        return conclude(rewrite, found, effort)


def _as_amounts(data: Data) -> Data | None:
    """Numbers with as few decimals as money has, taken as exact."""
    exact = as_written(data)
    if exact is None or exact is data:
        return exact
    values = (value for part in parts(exact) for value in part.midpoints().ravel().tolist())
    return exact if all(10**_AMOUNT_PLACES % value.denominator == 0 for value in values) else None


class _Subsets(Encoding):
    resolution = Rewrite.resolution

    def restore(self, found: Findings) -> Findings:
        # No more rows can be had of one sum, so there is no advice to give.
        is_hard = self.problem.equations.is_exact and not (found.proof or found.obstacle)
        is_open = is_hard and len(found.witnesses) < min(2, self.problem.wanted)
        obstacle = note("subsets_open", bool(found.witnesses)) if is_open else found.obstacle
        return super().restore(found)._replace(obstacle=obstacle)

    def notes(self, notes: list[Note], candidates: Sequence[Vector]) -> list[Note]:
        if notes[0].kind == "none":
            nearest = [each for each in notes if each.kind == "nearest_totals"]
            return [note("no_subset", self.problem.equations.is_exact), *nearest]
        return super().notes(notes, candidates)
