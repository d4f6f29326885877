"""Which of the weights add up to a target."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from exactfit.evidence.rewrite import Encoding
from exactfit.evidence.verdict import verdict
from exactfit.model.posing import pose
from exactfit.model.vector import Vector
from exactfit.numbers.convert import as_vector
from exactfit.problems.named_values import read_values
from exactfit.results.fit import Fit
from exactfit.results.notes import Note, note
from exactfit.routes.greedy import among_many_weights
from exactfit.routes.table import investigate
from exactfit.runtime.progress import Report
from exactfit.runtime.running import running

_WORK = 12.0  # nominal seconds: near a density of 1, only the complete enumeration settles it
_FEW_WEIGHTS, _MANY_SUBSETS = 24, 1000


def subset_sum(
    weights: Any,
    target: Any,
    *,
    noise: Any = None,
    sigma: Any = None,
    exact: bool = False,
    max_candidates: int | None = None,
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
        problem = pose(
            X,
            as_vector(target, "target", exact=exact, like=X),
            denominator=1,
            bounds=(0, 1),
            noise=noise,
            sigma=sigma,
            exact=exact,
            max_candidates=max_candidates,
            seed=seed,
        )
        # Whole numbers that nearly add up are no answer.
        problem = replace(
            problem, errors_declared=problem.errors_declared or problem.equations.is_exact
        )
        found = among_many_weights(problem, effort, _WORK / 4)
        if len(found.witnesses) < 2:
            found = investigate(problem, effort, _WORK)
        return verdict(_Subsets(problem), found)


class _Subsets(Encoding):
    def notes(self, notes: list[Note], candidates: Sequence[Vector]) -> list[Note]:
        is_exact = self.problem.equations.is_exact
        if notes[0].kind == "none":
            return [note("no_subset", is_exact)]
        if is_exact and notes[0].kind in ("accidents", "nothing", "others_open"):
            return [note("subsets_open", bool(candidates))]
        return super().notes(notes, candidates)
