"""BLASter as the reducer in a loop that feeds it the data a few bits at a time."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from benchmarks.harness.case import Case
from benchmarks.harness.embedding import IntegerProblem
from benchmarks.harness.isolation import MISS, Outcome, judged, timed
from exactfit.paper.instances import Instance

Words: TypeAlias = NDArray[np.int64]
WORKING_BITS = 44  # what BLASter's float64 QR can carry, entries and new digits together
BLOCK = 64


def blaster_feeding(case: Case, instance: Instance, limit: float) -> Outcome:
    import blaster

    if case.bound.bit_length() > WORKING_BITS:
        return Outcome(MISS, note="the coefficients do not fit in int64")
    cores = min(os.cpu_count() or 1, case.p // BLOCK + 1)

    def reduce(basis: Words) -> Words:
        return blaster.reduce(basis, lll_size=BLOCK, cores=cores, use_seysen=True)[1]

    # Idle BLAS threads would spin against BLASter's own.
    with threadpool_limits(1, user_api="blas"):
        return judged(*timed(partial(feed, IntegerProblem.of(case, instance), reduce), limit))


def feed(problem: IntegerProblem, reduce: Callable[[Words], Words]) -> bool:
    """Whether the answer appears. It is recognised on sight, which spares the peer any checking.

    Each column of the basis is a combination of X's columns and y, above what that combination
    gives on the bits fed so far. y's multiplier is weighted like a typical coefficient.
    """
    data = np.array([[*row, -y] for row, y in zip(problem.X, problem.y, strict=True)], dtype=object)
    n, size = data.shape
    weights = np.array([1] * (size - 1) + [max(1, problem.bound // 2)])[:, None]
    wanted = weights * np.array([*problem.answer, 1])[:, None]
    basis = np.vstack([np.diagflat(weights), np.zeros((n, size), np.int64)])
    unfed, fed = int(np.abs(data).max()).bit_length(), np.zeros_like(data)
    while unfed:
        room = WORKING_BITS - int(np.abs(basis).max()).bit_length() - size // 40
        step = min(unfed, max(room, 2), 28)
        unfed -= step
        previous, fed = fed, data >> unfed
        fresh = (fed - (previous << step)).astype(np.int64)
        basis[size:] = (basis[size:] << step) + fresh @ (basis[:size] // weights)
        basis = reduce(basis)
        if any((basis[:size] == sign * wanted).all(axis=0).any() for sign in (1, -1)):
            return True
    return False
