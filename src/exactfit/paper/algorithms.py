"""ELO and LBR of Gamarnik and Zadik (NeurIPS 2018), step by step in the paper's notation.

FLINT reduces the lattice, so these are an independent check on the engine behind `solve`.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from random import Random
from typing import Any

import numpy as np
from flint import fmpz_mat

from exactfit.errors import InputError
from exactfit.evidence.findings import Findings
from exactfit.evidence.rewrite import Rewrite
from exactfit.evidence.verdict import verdict
from exactfit.model.posing import pose
from exactfit.model.vector import Vector
from exactfit.numbers.convert import as_matrix, as_vector
from exactfit.numbers.matrix import Data, Integers
from exactfit.numbers.options import not_negative, whole_number
from exactfit.results.fit import Fit
from exactfit.results.notes import note
from exactfit.routes.table import investigate
from exactfit.runtime.running import running

# FLINT's reduction cannot be interrupted, and past these sizes it runs for hours.
MAX_DIMENSION = 600
MAX_N = 1_000_000


def elo(Y: Any, X: Any, R_hat: Any, W_hat: Any, seed: int = 0) -> Fit:
    """Extended Lagarias-Odlyzko: integer coefficients from integer data.

    `R_hat` bounds the coefficients and `W_hat` the noise; the paper sets it to 1 for none.
    `seed` draws the shift.

    >>> X = [[3**60, 5**41, 7**34]]
    >>> [int(b) for b in elo([4 * 3**60 - 9 * 5**41 + 2 * 7**34], X, R_hat=10, W_hat=1).coef]
    [4, -9, 2]
    >>> print(elo([1000], [[31, 41, 59]], R_hat=100, W_hat=1).coef)  # too few bits
    None
    """
    R_hat, W_hat = whole_number(R_hat, "R_hat"), not_negative(W_hat, "W_hat")
    Y, X = _read(Y, X, exact=True)
    integers = _integers(Y, "Y")[:, 0], _integers(X, "X")
    return _judge(Y, X, _propose(*integers, R_hat, math.ceil(W_hat), seed), 1, R_hat, W_hat)


def lbr(Y: Any, X: Any, N: Any, Q_hat: Any, R_hat: Any, W_hat: Any, seed: int = 0) -> Fit:
    """Lattice Based Regression: rational coefficients from real data cut to N fractional bits.

    `Q_hat` is a multiple of the common denominator, `R_hat` bounds the coefficients and `W_hat`
    the noise. The result is checked on the data as given, not as cut.

    >>> X = [[2**0.5, 3**0.5]]
    >>> lbr([0.5 * 2**0.5 - 1.5 * 3**0.5], X, N=48, Q_hat=2, R_hat=2, W_hat=0).coef
    (Fraction(1, 2), Fraction(-3, 2))
    """
    N, Q_hat, R_hat = (
        whole_number(N, "N", most=MAX_N),
        whole_number(Q_hat, "Q_hat"),
        whole_number(R_hat, "R_hat"),
    )
    W_hat = not_negative(W_hat, "W_hat")
    Y, X = _read(Y, X, exact=False)
    p = X.real.shape[1]

    # Step 1: truncate.
    Y_N, X_N = _truncate(Y, N)[:, 0], _truncate(X, N)
    # Step 2: ELO, whose unknown is Q_hat beta.
    noise = math.ceil(2 * Q_hat * (2**N * W_hat + R_hat * p))
    b = _propose(Q_hat * Y_N, X_N, Q_hat * R_hat, noise, seed)
    # Step 3: undo the scaling.
    beta = None if b is None else [entry / Q_hat for entry in b]
    return _judge(Y, X, beta, Q_hat, R_hat, W_hat)


def _propose(Y: Integers, X: Integers, R_hat: int, W_hat: int, seed: int) -> list[Fraction] | None:
    """The seven steps of ELO. Nothing is checked yet."""
    n, p = X.shape

    # Step 1: the shift.
    rng = Random(whole_number(seed, "seed", least=0))
    log_p = p.bit_length() - 1
    Z = np.array([rng.randint(R_hat + 1, 2 * R_hat + log_p) for _ in range(p)], dtype=object)
    # Step 2: the unknown becomes beta + Z.
    Y1 = Y + X @ Z
    # Step 3: keep the matrix non-singular.
    Y2 = np.where(abs(Y1) < 3, 3, Y1)
    # Step 4: a weight that forces the first block of a short vector to zero.
    m = 2 ** (n + (p + 1) // 2 + 3) * p * (R_hat * _ceil_sqrt(p) + W_hat * _ceil_sqrt(n))
    # Step 5: reduce the columns of A.
    I_n, I_p = np.identity(n, dtype=object), np.identity(p, dtype=object)
    A = np.block(
        [
            [m * X, -m * np.diag(Y2), m * I_n],
            [I_p, np.zeros((p, 2 * n), dtype=object)],
            [np.zeros((n, p + n), dtype=object), I_n],
        ]
    )
    reduced = fmpz_mat(A.T.tolist()).lll()
    z = np.array([int(reduced[0, k]) for k in range(2 * n + p)], dtype=object)
    # Step 6. The paper takes gcd(x) for the multiple of the target that z is. That loses its sign
    # and any factor of beta + Z itself, so read the multiple off the equations instead.
    first_block, x, w = np.split(z, [n, n + p])
    multiples = set((X @ x + w) // Y2)
    if first_block.any() or len(multiples) > 1 or 0 in multiples:
        return None
    (multiple,) = multiples
    # Step 7: undo the multiple and the shift.
    return [Fraction(entry, multiple) - shift for entry, shift in zip(x, Z, strict=True)]


def _judge(
    Y: Data, X: Data, beta: Sequence[Fraction] | None, Q_hat: int, R_hat: int, W_hat: Fraction
) -> Fit:
    """The verdict on the proposal, which the paper returns unchecked."""
    # The multiple reveals a denominator that Q_hat missed; it is then judged as an unknown one.
    on_grid = beta is None or all(Q_hat % entry.denominator == 0 for entry in beta)
    options: dict[str, Any] = {"denominator": Q_hat if on_grid else None, "bounds": (-R_hat, R_hat)}
    with running(n_jobs=1) as effort:
        problem = pose(X, Y, noise=W_hat, **options)
        if beta is None:
            return verdict(Rewrite(problem), Findings(obstacle=note("no_proposal")))
        vector = Vector.from_fractions(beta)
        found = (
            Findings().including(Findings(solution=vector), problem)
            if problem.fits(vector)
            else Findings()
        )
        if found.witnesses:  # the search may yet prove it the only one, or find others
            found = found.including(
                investigate(problem, effort, 0)._replace(rulings={}, answer=None), problem
            )
        if found.answer == vector:  # W_hat may be far above the noise, and then others fit too
            found = (
                found if found.witnesses == {vector} else found._replace(proof=None, height=None)
            )
        elif found.witnesses != {vector} or not found.proof:
            found = Findings(witnesses=found.witnesses & {vector}, obstacle=note("wrong_proposal"))
        return verdict(Rewrite(problem), found)


def _read(Y: Any, X: Any, exact: bool) -> tuple[Data, Data]:
    X = as_matrix(X, "X", exact=exact, flat="row")
    Y = as_vector(Y, "Y", exact=exact, like=X)
    n, p = X.real.shape
    if X.imaginary is not None or Y.imaginary is not None:
        raise InputError("the paper's algorithms take real data; solve takes complex data too")
    if Y.real.shape[0] != n:
        raise InputError(f"X has {n} rows, but Y has {Y.real.shape[0]}")
    if 2 * n + p > MAX_DIMENSION:
        raise InputError(
            f"the paper's lattice would have dimension 2n + p = {2 * n + p}, and the limit is"
            f" {MAX_DIMENSION}; use fewer rows, or solve"
        )
    return Y, X


def _integers(data: Data, name: str) -> Integers:
    matrix = data.real.rational()
    for row, column in np.argwhere(matrix.numerators % matrix.denominators):
        place = f"{name}, row {row}" + (f", column {column}" if name == "X" else "")
        raise InputError(f"{place}: elo takes integers; use lbr for other numbers")
    return matrix.numerators // matrix.denominators


def _truncate(data: Data, N: int) -> Integers:
    """The entries times 2^N, cut toward zero."""
    matrix = data.real.rational()
    return np.sign(matrix.numerators) * ((abs(matrix.numerators) << N) // matrix.denominators)


def _ceil_sqrt(value: int) -> int:
    return math.isqrt(value - 1) + 1
