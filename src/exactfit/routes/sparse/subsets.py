"""Lattices on random subsets of the columns, each small enough for the digits at hand."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from exactfit.model.bits_needed import subset_size
from exactfit.model.grids import support_bits
from exactfit.model.problem import Problem
from exactfit.model.vector import Vector
from exactfit.numbers.matrix import Floats
from exactfit.routes.reduction.embedding import Embedding
from exactfit.runtime.effort import Effort

# log2 of the lengths of the answers that the subsets are sized for, in turn: one-digit terms most.
USUAL_LENGTH = 3.7
_LENGTHS = USUAL_LENGTH, 2.0, USUAL_LENGTH, 6.0, USUAL_LENGTH, 9.0, 2.8, 14.0, 4.8, 24.0
_TURN_WORK, _SUBSET_WORK = 0.004, 2.5e-4  # nominal seconds: for one length; of Python for a subset
_TERM_BITS, _STRIKING = 1.0, 14  # to name a term's size; the excess of the data over a whole name
_ANY_STRIDE, _DEEP_PASSES, _ROWS_SEEN = 64, 2, 8


def search(
    problem: Problem,
    bits: float,
    odds: Floats,
    effort: Effort,
    lengths: Sequence[float] = _LENGTHS,
    margin: float = _STRIKING,
) -> Iterator[Vector]:
    """Striking vectors, until the effort is spent. `odds` are each column's log odds."""
    p, random = problem.equations.unknowns, np.random.default_rng(problem.seed)
    least = 2 if problem.targets else 3
    sizes = [size for length in lengths if (size := subset_size(bits, length, p)) >= least]
    costs = dict.fromkeys(sizes, _TURN_WORK)

    def run(columns: list[int]) -> tuple[list[Vector], float]:
        meter = effort.part()
        with np.errstate(all="ignore"):  # each thread has a state of its own
            return [
                *striking_vectors(problem, columns, bits, meter, margin)
            ], meter.work + _SUBSET_WORK

    for size in itertools.cycle(sizes):
        if effort.is_spent:
            return
        count = 2 * max(1, round(max(_TURN_WORK, max(costs.values())) / costs[size]))
        draws = odds + random.gumbel(size=(count, p))
        found = effort.map(run, np.sort(np.argpartition(-draws, size)[:, :size]).tolist())
        effort.spend(spent := sum(work for _, work in found))
        costs[size] = spent / count
        yield from dict.fromkeys(vector for vectors, _ in found for vector in vectors)


def striking_vectors(
    problem: Problem, columns: list[int], bits: float, effort: Effort, margin: float = _STRIKING
) -> Iterator[Vector]:
    """The vectors on these columns that take a `margin` fewer bits to name than they explain."""
    embedding = Embedding(problem.equations.take(columns=columns), None, None, effort)
    basis, p = embedding.basis, problem.equations.unknowns
    while True:
        if (left := embedding.bits_left()) > 0:
            embedding.feed(left, _ANY_STRIDE)
        else:
            basis.reduce(deep_passes=_DEEP_PASSES)
        rows = np.argsort(basis.lengths)[:_ROWS_SEEN]
        entries = np.abs(basis.floats[rows, : basis.rank])
        sizes = np.log2(entries) + basis.exponents[rows, None] + 1.5
        names = np.where(entries > 0, sizes + _TERM_BITS, 0).sum(axis=1)
        explained = min(bits, basis.profile.sum() - embedding.empty_volume)
        for row, name, entry in zip(rows.tolist(), names, entries, strict=True):
            if name + margin < explained and (entry[-1] or not problem.targets):
                terms = int(np.count_nonzero(entry[: len(columns)]))
                if name + support_bits(terms, p) + margin < explained:
                    yield embedding.row(row).placed(columns, p)
        if left <= 0:
            return
