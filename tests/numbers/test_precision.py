"""Only measured digits count, whichever type or print a number comes in."""

from decimal import Decimal
from fractions import Fraction

import gmpy2
import mpmath
import numpy as np
import pandas as pd
import pytest
import sympy

from exactfit.numbers.convert import as_matrix, as_vector, as_written, from_columns
from exactfit.numbers.matrix import Data, FloatMatrix
from exactfit.numbers.stacking import hstack, vstack

LONG = "0.70710678118654752440084436210484903928483593768847"
fractions_of = np.frompyfunc(lambda x: Fraction(str(x)), 1, 1)


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def radii(data):
    matrix = data.real.rational()
    return np.broadcast_to(matrix.radii / matrix.denominators, matrix.shape).astype(float)


def middles(data):
    return data.real.rational().midpoints()


def texts(array, form="%r"):
    return [[form % x for x in row] for row in array.tolist()]


def is_same(first, second):
    close = np.allclose(radii(first), radii(second), rtol=1e-9, atol=0)
    return close and (middles(first) == middles(second)).all()


@pytest.mark.parametrize("rows", [1, 2, 5, 300, 40_000])
@pytest.mark.parametrize("places", [1, 2, 6, 9])
def test_short_floats_are_their_text(rows, places):
    array = (normal(rows, 2, seed=rows) * [3, 300] + 0.1).round(places)
    floats, text = as_matrix(array).real, as_matrix(texts(array)).real
    assert np.shares_memory(floats.values, array)
    for field in "values", "relative", "absolute", "roundoff", "written":
        assert np.array_equal(getattr(floats, field), getattr(text, field))


@pytest.mark.parametrize("form", ["%.3g", "%.7g", "%.12g", "%.15g"])
@pytest.mark.parametrize("scale", [1e-30, 1e-5, 1, 1e40])
def test_floats_parsed_from_significant_digits_are_that_text(form, scale):
    text = texts(normal(200, 3) ** 3 * scale, form)
    assert is_same(as_matrix(np.array(text, float)), as_matrix(text))


@pytest.mark.parametrize("wrap", [list, np.array, pd.Series, lambda x: np.array(x, object)])
def test_short_floats_borrow_as_text_does(wrap):
    short, doubles = [0.5, 2.25, 6.78], normal(3).tolist()
    for other in [LONG] * 3, ["0.123456", "12.345678", "1.111111"], [1, 2, 3]:
        text = from_columns([[*map(repr, short)], other])
        assert is_same(from_columns([wrap(short), other]), text)
    assert radii(from_columns([wrap(short), doubles]))[:, 0].max() < 2e-15
    assert radii(as_vector(wrap([0.5]), like=as_matrix([[LONG]]))) < 2e-50
    assert radii(as_vector(wrap(short), like=as_matrix([[LONG]] * 3))) == pytest.approx(0.01)


@pytest.mark.parametrize(
    "shown",
    [
        *(np.float32, lambda x: float(np.float32(x)), np.longdouble, mpmath.mpf, sympy.Float),
        *(Decimal, "{:.6f}".format, "{:.18e}".format, "{:.17g}".format, "{:.60f}".format),
        *("{}`".format, lambda x: complex(x, x)),
    ],
)
def test_a_rounded_number_gains_no_digits_from_its_form(shown):
    data = as_matrix([[shown(x) for x in row] for row in [[6.78, -1.23], [0.41, 2.57]]])
    assert radii(data) == pytest.approx(0.01, rel=1e-3)
    assert middles(as_written(data))[0].tolist() == [Fraction("6.78"), Fraction("-1.23")]


@pytest.mark.parametrize("rows", [1, 2, 3, 8])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_random_floats_that_print_short_keep_their_bits(rows, dtype):
    array = normal(rows, 2000).astype(dtype)
    data = as_matrix(array)
    assert (radii(data) < 1.1 * np.finfo(dtype).eps * abs(array)).all()
    assert as_written(data) is None


def test_one_long_entry_makes_a_column_long():
    array = normal(50_000, 2).round(2)
    array[-1, 0] = np.nextafter(6.78, 7)
    assert as_matrix(array).real.written.tolist() == [0, 3]


def test_widened_singles_are_singles():
    singles = normal(20, 3).astype(np.float32)
    assert is_same(as_matrix(singles.astype(float)), as_matrix(singles))
    mixed = as_vector([*singles[:, 0].tolist(), Fraction(1, 3)])
    assert (radii(mixed)[:-1, 0] >= np.spacing(abs(singles[:, 0]))).all()
    assert radii(as_vector(np.array([2.0**-30, 3 * 2.0**-31]))).max() < 1e-24


def test_large_whole_floats_may_be_rounded_or_exact():
    for array in np.float32([[9_000_001], [12_000_003]]), np.array([[2.0**52 + 1], [5.0]]):
        data = as_matrix(array)
        assert radii(data)[0, 0] >= 1
        assert middles(as_written(data)).tolist() == array.tolist()


def test_recorded_precision_holds_entry_by_entry():
    with gmpy2.context(precision=200):
        fine = gmpy2.const_pi()
    for row in [sympy.pi.evalf(50), sympy.sqrt(2).evalf(4)], [fine, gmpy2.mpfr(2**0.5, 17)]:
        for data in as_matrix([row]), as_vector(row):
            first, second = radii(data).ravel()
            assert first < 1e-49 and second == 2.0**-16
    assert not as_vector(sympy.Float("12345.678").evalf(3)).real.is_exact


def test_a_ball_without_brackets_has_the_error_of_its_last_place():
    balls = ["1.41 ± 1e-6", "[1.41 ± 1e-6]", "-1.41e2 +/- 0.5", "5 ± 0.25"]
    assert radii(as_vector(balls)).ravel().tolist() == [0.010001, 1e-6, 1.5, 0.25]
    assert as_written(as_vector(balls)) is as_written(as_vector(["1.5", balls[1]])) is None


@pytest.mark.parametrize("shape", [(1, 4), (4, 1), (100, 3)])
@pytest.mark.parametrize(
    ("bits", "digits"),
    [(24, 9), (24, 17), (24, 40), (30, 17), (40, 60), (53, 25), (64, 21), (113, 36), (150, 60)],
)
def test_printed_binary_floats_are_good_to_their_last_bit(bits, digits, shape):
    with mpmath.workprec(300):
        truth = [
            [mpmath.log(2 + shape[1] * i + j) for j in range(shape[1])] for i in range(shape[0])
        ]
        with mpmath.workprec(bits):
            shown = [[mpmath.nstr(+x, digits, strip_zeros=False) for x in row] for row in truth]
        exact = fractions_of(np.array(truth))
    data = as_matrix(shown)
    assert (abs(middles(data) - exact) <= radii(data)).all()
    assert (radii(data) < 16 * 2.0**-bits * exact).all()


def test_shortest_prints_of_singles_are_singles():
    singles = normal(40, 3).astype(np.float32)
    assert (radii(as_matrix(singles.astype(str))) >= np.spacing(abs(singles))).all()


@pytest.mark.parametrize("digits", [8, 9, 12, 21, 36, 60])
@pytest.mark.parametrize("shape", [(1, 300), (30, 10)])
def test_true_decimals_are_not_taken_for_floats(digits, shape):
    drawn = np.random.default_rng(0).integers(1, 10, (*shape, digits)).astype(str)
    data = as_matrix([["0." + "".join(entry) for entry in row] for row in drawn])
    assert radii(data).max() < 1.01 * 10.0**-digits


@pytest.mark.parametrize(
    "table",
    [
        np.array([[19.99, 3, 1e-3], [0.1, -4, 250.0]]),
        np.array([[1.6e-19, 6.022e23], [2.5e11, 0.0]]),
        (normal(1000, 3) * 1e6).round(3),
        np.float32([[19.99, 0.1]]),
        [["19.99", 2**70], ["0.10", 1]],
        [[19.99, Fraction(1, 3)], [Fraction(1, 7), "2.5"]],
        [[1, 2]],
    ],
    ids=range(7),
)
def test_short_decimals_as_written(table):
    meant = np.array([[Fraction(str(x)) for x in row] for row in table])
    data = as_matrix(table)
    joined = hstack([Data(data.real.take(columns=[j])) for j in range(meant.shape[1])])
    for same in data, joined, Data(data.real.rational()):
        assert as_written(same).real.is_exact
        assert (middles(as_written(same)) == meant).all()


def test_other_tables_have_no_exact_reading():
    short, long = as_matrix([[1.5], [2.25]]), as_matrix(normal(2, 1))
    assert isinstance(long.real, FloatMatrix)
    for data in long, hstack([short, long]), Data(vstack([short.real, long.real])):
        assert as_written(data) is None
    assert as_written(as_matrix([[LONG, "0.5"]])) is None
    assert as_written(as_matrix(pd.DataFrame({"price": [1.5]}))).names == ("price",)
