"""Tables of every type: the values are kept, the radii hold the truth and waste little."""

import random
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction

import flint
import gmpy2
import mpmath
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from exactfit.errors import InputError
from exactfit.numbers import tables
from exactfit.numbers.arithmetic import parts
from exactfit.numbers.convert import as_fraction, as_matrix, as_vector, from_columns
from exactfit.numbers.limits import MAX_COLUMNS, MAX_ROWS
from exactfit.numbers.matrix import FloatMatrix
from exactfit.numbers.objects import read_number
from exactfit.numbers.stacking import hstack, vstack

fuzz = settings(derandomize=True, deadline=None, max_examples=150, database=None)
fractions_of = np.frompyfunc(Fraction, 1, 1)
DOUBLES = np.random.default_rng(0).normal(size=(12, 5)) * [1, 1, 30, 0.1, 1e4]
BIG = 2**63 + 1
ULP = Fraction(1, 2**52)


def long(digits, seed=0):
    return "0.3" + "".join(random.Random(seed).choices("123456789", k=digits - 1))


def middles(matrix):
    return matrix.rational().midpoints()


def radii(matrix):
    matrix = matrix.rational()
    spread = np.frompyfunc(Fraction, 2, 1)(matrix.radii, matrix.denominators)
    return np.broadcast_to(spread, matrix.shape)


def holds(matrix, truth):
    return (abs(middles(matrix) - truth) <= radii(matrix)).all()


def good_digits(matrix):
    """Minus the decimal logarithm of each radius in the first row."""
    return [round(-float(mpmath.log10(mpmath.mpmathify(r)))) for r in radii(matrix)[0]]


@pytest.mark.parametrize(
    "table",
    [
        [[BIG, 1]],
        ((BIG, True),),
        iter([iter([BIG, 1])]),
        np.array([[BIG, 1]], np.uint64),
        np.array([[BIG, 1]], object),
        np.array([[str(BIG), "1"]]),
        np.array([[str(BIG), "1"]], bytes),
        [[np.uint64(BIG), np.int8(1)]],
        [[BIG, 1.0]],
        [[Fraction(BIG), Decimal(1)]],
        [[gmpy2.mpz(BIG), gmpy2.mpq(1)]],
        flint.fmpz_mat([[BIG, 1]]),
        flint.fmpq_mat([[BIG, 1]]),
        flint.arb_mat([[BIG, 1]]),
        sympy.Matrix([[BIG, 1]]),
        pd.DataFrame({"a": [BIG], "b": [1.0]}),
        pd.DataFrame({"a": pd.array([BIG], "UInt64"), "b": pd.array(["1"], "string")}),
        pl.DataFrame({"a": pl.Series([BIG], dtype=pl.Int128), "b": [1.0]}),
        pl.DataFrame({"a": [Decimal(BIG)], "b": [True]}),
        np.array([(BIG, 1.0)], [("a", np.uint64), ("b", float)]),
        {"a": [BIG], "b": np.ones(1, np.float32)},
        scipy.sparse.csr_array(np.array([[BIG, 1]], np.uint64)),
    ],
    ids=lambda table: type(table).__name__,
)
def test_integers_never_pass_through_a_double(table):
    data = as_matrix(table)
    assert middles(data.real).tolist() == [[BIG, 1]]
    assert data.real.is_exact
    assert data.imaginary is None


def test_names_come_from_frames_and_series():
    for library in pd, pl:
        frame = library.DataFrame({"mass": [1.5, 2.5], "count": [1, 2]})
        assert as_matrix(frame).names == ("mass", "count")
        assert as_vector(frame["mass"]).names == as_vector(frame[["mass"]]).names == ("mass",)
    assert as_matrix(pd.DataFrame(DOUBLES)).names is None


def test_flat_inputs():
    assert as_matrix([1, 2, 3], flat="row").real.shape == (1, 3)
    assert as_matrix(np.arange(3), flat="column").real.shape == (3, 1)
    for one in 2.5, "2.5", np.float32(2.5), np.array(2.5), [[2.5]], mpmath.mpf(2.5), sympy.S(2.5):
        assert middles(as_vector(one).real).tolist() == [[2.5]]


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.longdouble])
@pytest.mark.parametrize("wrap", [np.asarray, list, lambda array: [list(row) for row in array]])
def test_floats_are_good_to_their_last_bit(dtype, wrap):
    array = DOUBLES.astype(dtype) / dtype(3)
    matrix = as_matrix(wrap(array)).real
    values = np.array([[Fraction(*x.as_integer_ratio()) for x in row] for row in array])
    assert (middles(matrix) == values).all()
    ulps = radii(matrix) / abs(values) / Fraction(*np.finfo(dtype).eps.as_integer_ratio())
    assert 0.5 <= ulps.min() <= ulps.max() < 1.01
    assert (matrix.rational().log2_roundoff == -np.finfo(dtype).nmant - 1).all()


def test_whole_float_columns_are_exact_unless_they_may_be_rounded():
    array = np.array([[3.0, 2.0**51, 2.0**52 + 1, 1.0]] * 20_000)
    array[-1, 3] = 1 / 3
    matrix = as_matrix(array).real
    assert np.shares_memory(matrix.values, array)
    assert (matrix.relative > 0).tolist() == (matrix.roundoff > 0).tolist() == [0, 0, 1, 1]
    assert (as_matrix(np.float32([[2**16, 2**23 + 1]])).real.relative > 0).tolist() == [0, 1]
    assert as_matrix([[2**53 - 1, 0.1]]).real.inexact_columns.tolist() == [False, True]


@pytest.mark.parametrize("tiny", [np.float16(1e-7), np.float64(1e-320)])
def test_subnormal_floats_have_fewer_bits(tiny):
    assert radii(as_vector(np.array([tiny])).real)[0, 0] >= float(np.spacing(tiny))


@pytest.mark.parametrize("rows", [1, 12])
@pytest.mark.parametrize("beside", [[], [long(100)]], ids=["alone", "beside long"])
@pytest.mark.parametrize("form", ["%r", "%.15g", "%.16g", "%.17g", "%.18e", "%.25e", "%.60f"])
def test_printed_doubles_are_doubles(form, beside, rows):
    texts = [[form % x for x in row] + beside for row in DOUBLES[:rows].tolist()]
    matrix = as_matrix(texts).real.take(columns=slice(5))
    truth = fractions_of(DOUBLES[:rows])
    assert isinstance(matrix, FloatMatrix) == (not beside)
    assert holds(matrix, truth * (1 + ULP / 2))
    ulps = {"%.15g": 500, "%.16g": 50}.get(form, 50 if beside and rows == 1 else 6)
    assert (radii(matrix) < abs(truth) * ULP * ulps).all()
    assert (matrix.rational().log2_roundoff == -53).sum() >= 4


def test_padding_adds_no_precision():
    column = DOUBLES[:, 0].tolist()
    with mpmath.workdps(50):
        for padded in (
            [f"{x:.16f}" + "0" * 30 for x in column],
            [Decimal(x) for x in column],
            [mpmath.mpf(x) for x in column],
            [gmpy2.mpfr(x, 200) for x in column],
            [sympy.Float(x, 60) for x in column],
            np.array(column, np.longdouble),
        ):
            assert good_digits(as_vector(padded).real)[0] in (16, 17)
    assert good_digits(as_vector(long(40) + "0" * 60).real) == [40]
    assert good_digits(as_matrix([["0.5000000000", "1.0000000000000"]]).real) == [1, 13]
    assert good_digits(as_matrix([["0.5000000000", long(6), long(7)]]).real) == [7, 6, 7]
    assert good_digits(as_matrix([["0.5000000000", long(50)]]).real) == [10, 50]
    assert good_digits(as_vector(f"{2**-40:.100f}").real) == [100]


def test_fixed_decimals_and_significant_digits():
    table = [["123.456", "123.456"], ["0.001", "0.00123456"], ["7", "1.5e+06"]]
    expected = np.array([[1e-3, 1e-3], [1e-3, 1e-8], [1e-3, 10]])
    for beside in [], [long(50)]:
        matrix = as_matrix([row + beside for row in table]).real
        assert radii(matrix)[:, :2].astype(float) == pytest.approx(expected, rel=1e-6, abs=0)


def test_short_entries_take_the_precision_of_the_table():
    row = [long(100), "0.5", "0.0", "0.015625", long(16), 0.25]
    assert good_digits(as_matrix([row]).real) == [100, 100, 100, 101, 16, 100]
    assert good_digits(as_matrix([[long(6), "0.5", long(6, 1)]]).real) == [6, 6, 6]
    assert good_digits(as_matrix([[long(100), "0.5", long(6)]] * 5).real) == [100, 100, 6]
    assert good_digits(as_vector([long(100), "0.5"]).real.take([1])) == [100]
    assert as_matrix([[long(100), "3"]]).real.take(columns=[1]).is_exact


@pytest.mark.parametrize(
    ("entry", "digits"), [(long(100), 100), (1 / 3, 16), (0.123, 3), (long(6), 6), (3, 1)]
)
def test_a_short_target_is_judged_with_its_table(entry, digits):
    assert good_digits(as_vector("0.5", like=as_matrix([[entry]])).real) == [digits]


def test_small_entries_of_fixed_decimals_borrow_no_digits():
    data = as_matrix([["1234.567891", "0.000012", "0.000000"]])
    assert good_digits(data.real) == [6, 6, 6]
    for small in "0.000345", "0.001000", "0.500000", 0.000345:
        assert good_digits(as_vector(small, like=data).real) == [6]


def test_mpmath_values_keep_their_digits_after_the_context_is_reset():
    with mpmath.workdps(50):
        row = [mpmath.sqrt(2) / 2, mpmath.mpf(0.5), mpmath.pi / 4]
        assert good_digits(as_vector(row[1]).real) == [51]
    assert good_digits(as_matrix([row]).real) == [51] * 3
    assert as_matrix(mpmath.matrix([[1, 2], [3, 4]])).real.is_exact


def test_balls_carry_their_radius():
    for third in flint.arb(1) / 3, mpmath.iv.mpf(1) / 3, str(flint.arb(1) / 3):
        matrix = as_vector(third).real
        assert holds(matrix, Fraction(1, 3))
        assert radii(matrix)[0, 0] < 1e-15


@pytest.mark.parametrize(
    "value",
    [
        *(1.5 - 2j, np.complex64(1.5 - 2j), np.clongdouble(1.5 - 2j), mpmath.mpc(1.5, -2)),
        *(gmpy2.mpc(1.5, -2), flint.acb(1.5, -2), sympy.S(3) / 2 - 2 * sympy.I, "1.5-2i"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_complex_entries(value):
    data = as_matrix([[value, Fraction(1, 3)]])
    assert middles(data.real).tolist() == [[1.5, Fraction(1, 3)]]
    assert middles(data.imaginary).tolist() == [[-2, 0]]
    assert middles(as_vector(value).imaginary).tolist() == [[-2]]


def test_exact_floats_mean_short_decimals_or_else_their_bits():
    array = np.array([[19.99, 0.1, 3.0], [0.1, 1 / 3, 4.0]])
    meant = [[Fraction("19.99"), Fraction(0.1), 3], [Fraction("0.1"), Fraction(1 / 3), 4]]
    for table in array, array.tolist(), as_matrix(array), pd.DataFrame(array):
        matrix = as_matrix(table, exact=True).real
        assert matrix.is_exact
        assert middles(matrix).tolist() == meant
    assert as_fraction(np.float32(19.99), "price") == Fraction("19.99")
    mixed = as_vector([19.99, "1/3"], exact=True).real
    assert middles(mixed).tolist() == [[Fraction("19.99")], [Fraction(1, 3)]]


def test_a_random_double_with_a_short_repr_is_still_its_bits():
    row = np.random.default_rng(1).random((1, 200))
    assert (middles(as_matrix(row, exact=True).real) == fractions_of(row)).all()


@fuzz
@given(
    st.lists(st.tuples(st.integers(-(10**70), 10**70), st.integers(-3, 3)), min_size=1, max_size=6),
    st.sampled_from([0, 0, 300, -400]),
    st.integers(1, 45),
    st.sampled_from("efg"),
)
def test_rounded_columns_hold_the_truth(numbers, scale, digits, form):
    truth = [Decimal(f"{top}e{scale + power - 70}") for top, power in numbers]
    texts = [f"{value:.{digits}{form}}" for value in truth]
    matrix = as_vector(texts).real
    assert matrix.is_exact or holds(matrix, fractions_of(truth)[:, None])
    assert holds(matrix, fractions_of(texts)[:, None])


entries = st.one_of(
    st.integers(),
    st.fractions(),
    st.floats(allow_nan=False, allow_infinity=False),
    st.decimals(allow_nan=False, allow_infinity=False),
    st.decimals(-100, 100, places=3).map(str),
)


@fuzz
@given(st.lists(st.lists(entries, min_size=3, max_size=3), min_size=1, max_size=3))
def test_any_mixture_holds_its_entries_however_it_is_joined(rows):
    truth = fractions_of(np.array(rows, object))
    columns = list(zip(*rows, strict=True))
    assert holds(as_matrix(rows).real, truth)
    assert holds(from_columns(columns).real, truth)
    assert holds(hstack([as_vector(column) for column in columns]).real, truth)
    assert holds(vstack([as_matrix([row]).real for row in rows]), truth)


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize(
    "usual", [int, str, "{}.25".format, lambda k: k / 7 + 0.1, lambda k: k << 70]
)
@pytest.mark.parametrize(
    "odd", ["1/2", Fraction(1, 3**200), "1.125D0", "[2 +/- 0.5]", "1/3+2i", mpmath.mpf(1) / 3]
)
def test_an_odd_cell_is_read_apart_to_the_same_ball(usual, odd, exact, monkeypatch):
    table = [[usual(3 * row + column) for column in range(3)] for row in range(300)]
    table[20][1] = table[250][1] = table[250][2] = odd
    read = []
    monkeypatch.setattr(tables, "read_number", lambda x: read.append(x) or read_number(x))
    quick = as_matrix(table, exact=exact)
    assert len(read) <= 6
    monkeypatch.setattr(tables, "MANY_ROWS", 10**9)
    slow = as_matrix(table, exact=exact)
    for ours, theirs in zip(parts(quick), parts(slow), strict=True):
        assert holds(ours, middles(theirs))
        assert (radii(ours) <= 4 * radii(theirs)).all() and (radii(theirs) <= 4 * radii(ours)).all()


def test_stacking_keeps_each_radius():
    parts = [as_matrix(table).real for table in ([[0.1, 2.0]], [[3, "0.25"]], [[5, 7]])]
    stacked = vstack(parts)
    assert isinstance(stacked, FloatMatrix)
    ratios = (radii(stacked) + ULP**3) / (np.vstack([radii(part) for part in parts]) + ULP**3)
    assert 1 <= ratios.min() <= ratios.max() < 1.001


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (np.array([[1.0, 2.0], [np.inf, 3.0]]), "X, row 1, column 0: inf is not a finite"),
        (np.array([[1, complex(1, np.nan)]]), "row 0, column 1: nan is not a finite"),
        ([["1", 2.5], ["2", float("nan")]], "row 1, column 1: nan is not a finite"),
        ([[1, Decimal("NaN")]], "column 1: .* not a finite"),
        ([[1, mpmath.inf]], "column 1: .* not a finite"),
        ([[1, gmpy2.nan()]], "column 1: .* not a finite"),
        ([[1, sympy.oo]], "column 1: .* not a finite"),
        ([[1, sympy.zoo]], "column 1: .* not a finite"),
        ([[1, flint.arb("nan")]], "column 1: .* not a finite"),
        ([[1, sympy.sqrt(2)]], "column 1: .*evalf"),
        ([[1, sympy.Symbol("t")]], "column 1: t is not a number"),
        ([[1, None]], "column 1: None is a missing"),
        ([[1, [2]]], r"column 1: \[2\] is not a number"),
        (np.ma.array([[1.0, 2.0]], mask=[[0, 1]]), "column 1: None is a missing"),
        ([[1, np.ma.masked]], "column 1: masked is a missing"),
        ([[1.5], [np.ma.array(2.0, mask=True)]], "(?s)row 1, column 0: .* is a missing"),
        ([["1", "2"]] * 300 + [["1/2", "x"]], "row 300, column 1: 'x' is not"),
        (np.array([[1]], "m8[s]"), "column 0: .* not a number"),
        (pd.DataFrame({"a": [1.0, None]}), "row 1, column 'a'"),
        (pd.DataFrame({"a": pd.to_datetime(["2024-01-01"])}), "row 0, column 'a'"),
        (pl.DataFrame({"a": [1, None]}), "row 1, column 'a': None is a missing"),
        ([[1, 2], [3]], "row 1: its length is 1"),
        ([[1, 2], 3], "row 1: expected a flat row"),
        ({"a": [1, 2], "b": [3]}, "column 'b': its length is 1"),
        ([], "X is empty"),
        ([[]], "X is empty"),
        (np.zeros((0, 3)), "X is empty"),
        (pd.DataFrame(), "X is empty"),
        ([1, 2], "must have two dimensions"),
        (np.zeros((2, 2, 2)), "3 dimensions"),
        ({1, 2}, "no order"),
        (np.zeros((1, MAX_COLUMNS + 1)), "limit of 100,000 columns"),
        (np.broadcast_to(1.0, (MAX_ROWS + 1, 1)), "limit of .* rows"),
        (scipy.sparse.coo_array((10**6, 5000)), "limit of .* entries"),
        ([[1, 1 << 10**7]], "column 1: .* limit of .* digits"),
        ([[1, Fraction(1, 1 << 10**7)]], "column 1: .* limit of .* digits"),
        ([[mpmath.ldexp(1, 10**12)]], "column 0: .* exponent beyond"),
        ([[Decimal("1e999999999999")]], "column 0: .* exponent beyond"),
        ([["1e-99999"], ["1e99999"]] * 20_000, "column 0: .* narrower range"),
        ([["1e99999"]] * 20_000, "column 0: .* narrower range"),
        ([[mpmath.ldexp(3, -300_000)]] * 20_000, "column 0: .* narrower range"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_tables_are_refused_with_place_and_cause(table, words):
    with pytest.raises(InputError, match=words):
        as_matrix(table)


def test_bad_vectors_and_options():
    with pytest.raises(InputError, match="y must be one column of numbers, but it is 2 by 2"):
        as_vector(np.eye(2))
    with pytest.raises(InputError, match="cell B3: 'x' is not"):
        from_columns([np.ones(2), ["1", "x"]], place=lambda r, c: f"cell {'AB'[c]}{r + 2}")
    for option in [1], 1j, "abc", None, float("inf"):
        with pytest.raises(InputError, match=r"^noise"):
            as_fraction(option, "noise")


def test_no_optional_library_is_imported():
    script = (
        "import sys; from exactfit.numbers.convert import as_matrix;"
        "as_matrix([[0.5, '1/3', 2j]]);"
        "print(*{'pandas', 'polars', 'sympy', 'mpmath', 'gmpy2', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b""
