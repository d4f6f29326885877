"""The balls that are left by the elimination of real columns, against exact rationals."""

import sys
from fractions import Fraction

import flint
import numpy as np
import pytest

from exactfit import InputError
from exactfit.model.float_equations import equations_for
from exactfit.numbers import arithmetic
from exactfit.numbers.convert import as_matrix
from exactfit.numbers.matrix import Data
from exactfit.rewrites.real_elimination import eliminate
from exactfit.runtime.effort import Effort, OutOfTime

pytestmark = pytest.mark.filterwarnings("ignore:divide by zero")  # log2(0) means exact


def equations(table):
    matrix = as_matrix(table).real
    return equations_for(matrix.take(columns=slice(-1)), matrix.take(columns=[-1]), None)


def eliminated(values, left, count):
    """The rows that are left, and their multipliers, by Gauss's method in Fractions."""
    rows = values[[*left.pivots, *left.rows]]
    rows = np.hstack([rows, np.eye(len(rows), count, dtype=object)])
    for j in range(count):
        pivot = j + np.flatnonzero(rows[j:count, j])[0]
        rows[[j, pivot]] = rows[[pivot, j]]
        rows[j + 1 :] -= np.outer(rows[j + 1 :, j] / rows[j, j], rows[j])
    return rows[count:, count:-count], rows[count:, -count:]


def table_of(kind, size, rng):
    values = rng.normal(size=(size, size))
    if kind == "scaled":
        return (
            values * 10.0 ** rng.integers(-40, 40, (size, 1)) * 10.0 ** rng.integers(-40, 40, size)
        )
    if kind == "doubles":
        return values
    digits = rng.integers(1, 10, (size, size, 4 if kind == "short" else 50)).astype(str)
    texts = [["0." + "".join(entry) for entry in row] for row in digits]
    for row in texts:
        if kind == "nearly dependent":
            row[1] = row[0][:30] + row[1][30:]
        if kind == "fractions":
            row[0], row[2] = (Fraction(*rng.integers(1, 999, 2).tolist()) for _ in range(2))
    return texts


@pytest.mark.parametrize("count", [1, 3, 8])
@pytest.mark.parametrize("kind", ["doubles", "scaled", "short", "nearly dependent", "fractions"])
def test_the_balls_hold_every_table_within_the_error(kind, count):
    rng = np.random.default_rng(count)
    table = table_of(kind, count + 3, rng)
    data = as_matrix(table)
    left = eliminate(equations(table), [*range(count)], Effort())
    middles, radii = left.table.midpoints(), arithmetic.radii(Data(left.table))
    fullest = 0
    for _ in range(20):
        signs = rng.choice([-1, 1], data.real.shape).astype(object)
        corner = data.real.rational().midpoints() + signs * arithmetic.radii(data)
        result, multipliers = eliminated(corner, left, count)
        assert (abs(result - middles) <= radii).all() and (abs(multipliers) <= left.reach).all()
        fullest = np.maximum(fullest, abs(result - middles) / radii)
    # Sums of doubles get a few roundoffs more than their own radii.
    assert fullest[:, -1].min() > (0.05 if kind in ("doubles", "scaled") else 0.3) / count


def test_exact_rows_give_exact_rows():
    rng = np.random.default_rng(0)
    table = np.frompyfunc(Fraction, 2, 1)(*rng.integers(1, 99, (2, 6, 5)).astype(object))
    left = eliminate(equations(table), [0, 1], Effort())
    result, multipliers = eliminated(table, left, 2)
    assert left.table.is_exact and (left.table.midpoints() == result).all()
    assert (left.reach == abs(multipliers)).all()


def test_an_intercept_leaves_exact_columns_exact():
    left = eliminate(equations([[1, 5, "0.123"], [1, 7, "4.567"], [1, 2, "8.901"]]), [0], Effort())
    assert left.table.take(columns=[0]).is_exact and not left.table.is_exact


def test_columns_that_are_dependent_within_their_error():
    table = [["1.01", "1.02", "3.14"], ["2.03", "2.03", "2.72"], ["3.05", "3.04", "1.41"]]
    assert eliminate(equations(table), [0, 1], Effort()) is None


def test_flints_precision_never_changes():
    seen, given = set(), equations(np.random.default_rng(0).normal(size=(4, 5)))
    sys.setprofile(lambda *_: seen.add(flint.ctx.prec))
    try:
        eliminate(given, [0, 1], Effort())
    finally:
        sys.setprofile(None)
    assert seen == {flint.ctx.prec}


def test_too_much_work_is_refused_or_times_out():
    given = equations(np.random.default_rng(0).integers(-(10**15), 10**15, (500, 500)))
    with pytest.raises(InputError, match="limit of about 30 seconds"):
        eliminate(given, [*range(250)], Effort())
    with pytest.raises(OutOfTime):
        eliminate(given, [*range(250)], Effort(1))
