"""Rows recombined so that the columns point every which way, as far as the digits allow.

Monomials and polylogarithms are nearly parallel, and no greedy choice tells them apart. Making the
rows orthonormal and the columns of length 1, in turn, spreads them evenly (Forster's transform).
"""

import math

import numpy as np
from scipy.linalg import blas, lapack

from exactfit.lattice.integers import ENTRY_WORK, product, whole
from exactfit.model.design import TERM_WORK
from exactfit.model.float_table import FloatTable
from exactfit.model.problem import Problem
from exactfit.numbers.face_value import float_columns
from exactfit.numbers.matrix import FloatMatrix, Floats, Integers, exact_ratios
from exactfit.runtime.effort import Effort

_MOST_ROUNDS, _EVEN = 12, 2.0  # it ends once a round changes no two columns' ratio by more
_CLEAR_BITS = 16  # by which every direction that is raised stays above the noise
_FAINT = 1e-6  # of the largest square: a direction that the noise has kept this low is left out
_ROUND_BITS = 40  # that one QR in doubles can raise a direction by
_DOUBLE_BITS, _MOST_BITS = 52, 400
_ROUND_WORK = 1e-4  # nominal seconds of Python


def work(rows: int, columns: int) -> float:
    """The nominal seconds of the two rounds that random columns need."""
    return 2 * (_ROUND_WORK + 6 * TERM_WORK * rows * rows * columns + 1e-8 * rows * columns)


def whiten(problem: Problem, effort: Effort) -> FloatTable:
    """A table whose columns and y have length 1.

    Where doubles would lose what longer numbers hold, each round is applied exactly.
    """
    table, p = FloatTable.of(problem), problem.equations.unknowns
    floats = np.column_stack([table.X, table.y] if problem.targets else [table.X])
    scales = np.append(table.scales, 0.0)[: floats.shape[1]] + _normalize(floats)
    sizes = np.linalg.norm(floats[:, :p], axis=1) / math.sqrt(p)
    stated = table.noise / (np.linalg.norm(table.y) or 1)
    is_long = not isinstance(problem.equations.X, FloatMatrix)
    errors = np.maximum(stated, sizes * 2.0 ** -(_MOST_BITS if is_long else _DOUBLE_BITS))
    noise, exact = np.diag(errors * 2.0**_CLEAR_BITS * math.sqrt(p)), None
    for turn in range(_MOST_ROUNDS):
        effort.spend(work(*floats.shape) / 2)
        change, loss = _orthonormalizer(floats[:, :p], noise)
        if turn == 0 and is_long and loss > _ROUND_BITS / 2:
            exact, origin = _in_integers(problem, scales, effort)
        if exact is None:
            floats = change @ floats
            growth = _normalize(floats)
        else:
            unit = _DOUBLE_BITS - np.frexp(np.abs(change).max(axis=1).min())[1]
            exact, origin = product(whole(change, unit), exact, effort), origin - unit
            effort.spend(exact.size * 4 * ENTRY_WORK)
            floats, exponents = float_columns(exact_ratios(exact))
            growth = origin + exponents + _normalize(floats) - scales
        # The columns have grown unevenly. The noise is that of y, or else of a usual column.
        noise = change @ noise * 2.0 ** -(growth[-1] if problem.targets else np.median(growth))
        scales += growth
        if np.ptp(growth[:p]) < math.log2(_EVEN) or (turn and loss < math.log2(_EVEN)):
            break
    squares, axes = np.linalg.eigh(floats[:, :p] @ floats[:, :p].T)
    if not (is_seen := squares > _FAINT * squares[-1]).all():
        floats = axes.T[is_seen] @ floats
        scales += _normalize(floats)
    y = floats[:, p:].sum(axis=1)
    return FloatTable(floats[:, :p].copy(), y, np.zeros(len(y)), scales[:p] - scales[p:].sum())


def _normalize(columns: Floats) -> Floats:
    """Scale each to length 1, and return log2 of the lengths that they had. Zeros stay."""
    tops = np.abs(columns).max(axis=0)
    columns /= np.where(tops > 0, tops, 1)
    lengths = np.sqrt(np.einsum("ij,ij->j", columns, columns))
    columns /= np.maximum(lengths, 1)
    return np.where(tops > 0, np.log2(tops * lengths), 0)


def _orthonormalizer(X: Floats, noise: Floats) -> tuple[Floats, float]:
    """What makes the rows of ``[X | noise]`` orthonormal; and log2 of their condition number."""
    n, sizes = len(X), np.linalg.norm(X, axis=1)
    sizes[sizes == 0] = 1
    ridge = np.diag(sizes * 2.0**-_ROUND_BITS)
    upper = np.triu(lapack.dgeqrf(np.hstack([X, noise, ridge]).T, 64 * n)[0][:n])
    pivots = np.abs(upper.diagonal()) / sizes
    return blas.dtrsm(1.0, upper, np.eye(n), trans_a=1), math.log2(pivots.max() / pivots.min())


def _in_integers(problem: Problem, scales: Floats, effort: Effort) -> tuple[Integers, Floats]:
    """The table as `FloatTable` has its rows, and for each column log2 of the unit of that."""
    equations = problem.equations
    effort.spend(equations.rows * equations.unknowns * ENTRY_WORK)
    bits = _MOST_BITS + int(np.ptp(scales))
    integers = equations.in_integers().cut(equations.design()[1].astype(np.int64) - bits)
    return integers, np.full(len(scales), -float(bits))
