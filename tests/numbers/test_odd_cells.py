"""Odd cells in a table that is long enough to be kept in doubles."""

from fractions import Fraction

import numpy as np
import pytest

from exactfit.numbers import odd_cells
from exactfit.numbers.convert import as_matrix, as_written
from exactfit.numbers.matrix import FloatMatrix

LONG = "0." + "142857" * 9


def ball(matrix):
    whole = matrix.take([20], [1]).rational()
    return whole.midpoints()[0, 0], Fraction(whole.radii[0, 0], whole.denominators[0, 0])


def read(usual, odd, least, monkeypatch):
    monkeypatch.setattr(odd_cells, "_MANY_ENTRIES", least)
    table = [[usual.format(3 * row + column) for column in range(2)] for row in range(300)]
    table[20][1] = odd
    return as_matrix(table)


@pytest.mark.parametrize(
    ("usual", "odd", "in_doubles"),
    [
        ("{}", "1/2", True),
        ("{}", "1/3", False),
        ("{}", "1.5+2.5i", True),
        ("{}", f"{LONG}+2i", False),
        ("{}", f"{10**400}/3", False),
        ("{}.25", "1/3", True),
        ("{}.25", "1/30000001", False),
        ("{}.25", "[2.1 +/- 5]", True),
        ("{}.12345678901234", "1/30000001", True),
    ],
)
def test_doubles_hold_the_ball_and_are_as_sharp(usual, odd, in_doubles, monkeypatch):
    quick, slow = (read(usual, odd, least, monkeypatch) for least in (0, np.inf))
    assert isinstance(quick.real, FloatMatrix) == in_doubles
    assert quick.real.is_exact == slow.real.is_exact
    for ours, theirs in (quick.real, slow.real), (quick.imaginary, slow.imaginary):
        if theirs is not None:
            (centre, reach), (middle, radius) = ball(ours), ball(theirs)
            assert abs(centre - middle) + radius <= reach <= 2 * radius + abs(middle) / 2**50


def test_a_fraction_among_prices_is_still_exact_as_written(monkeypatch):
    exact = as_written(read("{}.15", "1/3", 0, monkeypatch)).real.rational().midpoints()
    assert exact[20].tolist() == [Fraction("60.15"), Fraction(1, 3)]
