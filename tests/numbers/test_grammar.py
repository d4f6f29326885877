"""The number grammar and printing, against the standard library's readers."""

import re
import sys
from decimal import Context, Decimal
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactfit.errors import InputError
from exactfit.numbers import grammar
from exactfit.numbers.convert import as_fraction, as_vector, is_number
from exactfit.numbers.decimals import scan
from exactfit.numbers.grammar import parse
from exactfit.numbers.limits import MAX_DIGITS
from exactfit.numbers.printing import decimal_text, fraction_text, integer_text, rough

fuzz = settings(derandomize=True, deadline=None, max_examples=300, database=None)
PIECES = [*"0017.+-eEdq`*^[]/ ijIxp()_,\n\0\u2212\u0663\ud800", "+/-", "0x", "270", "9" * 13, "nan"]
number_like = st.lists(st.sampled_from(PIECES), max_size=9).map("".join)


def ball(matrix):
    matrix = matrix.rational()
    return matrix.midpoints()[0, 0], Fraction(matrix.radii[0, 0], matrix.denominators[0, 0])


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("1.5e-3", "0.0015"),
        (" +.5E+1\t", "5"),
        ("1.23D-02", "0.0123"),
        ("-1.23Q+4000", "-1.23e4000"),
        ("0.14-270", "0.14e-270"),
        ("-0.14+270", "-0.14e270"),
        ("1.35 E-19", "1.35e-19"),
        ("0.3`20", "0.3"),
        ("0.3``20", "0.3"),
        ("-0.3`20.5*^-5", "-0.3e-5"),
        ("0.3`", "0.3"),
        ("3*^-5", "3e-5"),
        ("[-0.92 +/- 3.8e-211]", "-0.92"),
        ("[+/- 1e-9]", "0"),
        ("-0.92 \u00b1 0.01", "-0.92"),
        ("-3 / 7", "-3/7"),
        ("0x1.8p-3", "3/16"),
        ("-0X1E", "-30"),
        ("\u22121.5e\u22123", "-0.0015"),
    ],
)
def test_every_spelling_has_its_value(text, meant):
    assert is_number(text)
    assert as_fraction(text, "x") == Fraction(meant)


@pytest.mark.parametrize(
    ("text", "real", "imaginary"),
    [
        ("1.5+2i", "1.5", "2"),
        ("(1e-3-2e+3j)", "0.001", "-2000"),
        ("-1/3 + 2/7*I", "-1/3", "2/7"),
        ("0.14-270i", "0.14", "-270"),
        ("-2.5j", "0", "-2.5"),
        ("1 - I", "1", "-1"),
        ("1.35 E-19 - 2.5 E-3*I", "1.35e-19", "-0.0025"),
        ("0.3`20*^-5 + 0.7`20 I", "0.3e-5", "0.7"),
        ("[1.5 +/- 1e-9] + [-2.5 +/- 1e-9]j", "1.5", "-2.5"),
        ("1.0 + -2.0im", "1", "-2"),
    ],
)
def test_complex_spellings(text, real, imaginary):
    data = as_vector(text, exact=True)
    assert ball(data.real) == (Fraction(real), 0)
    assert ball(data.imaginary) == (Fraction(imaginary), 0)


@pytest.mark.parametrize(
    ("text", "radius"),
    [
        ("0.3`20", "3e-21"),
        ("0.3``20", "1e-20"),
        ("3``20*^-5", "1e-20"),
        ("0``-2", "100"),
        ("0.3`20.5", "9.51e-22"),
        ("[0.92 +/- 3.8e-211]", "3.8e-211"),
        ("3/7", "0"),
    ],
)
def test_marked_numbers_carry_their_radius(text, radius):
    assert ball(as_vector(text).real)[1] == Fraction(radius)


@pytest.mark.parametrize(
    "text",
    [
        *("", ".", "-", "e5", "1e", "1.2.3", ".-5", "--1", "1 2", "1_000", "1,5", "\u0663", "1/0"),
        *("2024-01", "2024-01-02", "1.5-3", "12/31/2024", "nan", "-Inf", "2**3", "1+2", "5%"),
        *("[1, 2]", "[1 +/- -1]", "1i+2i", "print(1)", "1e999999999999", "0x1p99999999999"),
        *("2d", "5 e", "2e+", "1.5q", "3*^", "0x1p", "1``", "[1e +/- 1]", "2ei"),
        *("1`99999999999", "[1 +/- 1e-99999999]"),
        pytest.param("1e" + "9" * 5000, id="long exponent"),
        pytest.param("1" * (MAX_DIGITS + 1), id="too many digits"),
        pytest.param("1" * 100_000 + " " * 100_000 + "x", id="invites backtracking"),
    ],
)
def test_other_text_is_refused_with_its_place(text):
    assert not is_number(text)
    with pytest.raises(InputError, match="y, row 1: ") as error:
        as_vector(["1.5", text])
    assert len(str(error.value)) < 200


@fuzz
@given(number_like | st.text(max_size=8))
def test_any_text_is_read_or_refused(text):
    try:
        data = as_vector(text)
    except InputError:
        assert not is_number(text)
    else:
        assert data.real.shape == (1, 1)
        assert is_number(text) or not any(map(str.isdigit, text))


@fuzz
@given(st.text("0019.+-eE", max_size=6))
def test_fast_path_and_grammar_agree_with_decimal(text):
    if scan([text], 1) is None:
        assert not is_number(text)
        return
    assert Decimal(parse(text)[0]).as_tuple() == Decimal(text).as_tuple()
    middle, radius = ball(as_vector(text).real)
    assert abs(middle - Fraction(Decimal(text))) <= radius
    assert as_fraction(text, "x") == Fraction(Decimal(text))


@fuzz
@given(st.floats(allow_nan=False, allow_infinity=False))
def test_hexadecimal_floats(value):
    assert as_fraction(value.hex(), "x") == Fraction(value)


@fuzz
@given(st.fractions(), st.integers(-400, 400), st.integers(1, 40))
def test_rounding_matches_decimal_division(value, power, digits):
    value *= Fraction(10) ** power
    expected = Context(digits).divide(value.numerator, value.denominator)
    assert Decimal(decimal_text(value, digits)) == expected
    assert rough(value) == Context(3).divide(value.numerator, value.denominator)
    assert fraction_text(value) == str(value)


def test_no_group_is_possessive():
    """Python before 3.11.5 matches those wrongly."""
    patterns = [value.pattern for value in vars(grammar).values() if isinstance(value, re.Pattern)]
    assert not re.search(r"\)(?:[?*+]|\{[\d,]+\})\+", " ".join(patterns))


def test_a_hundred_thousand_digits_are_read_and_printed():
    limit, sevens = sys.get_int_max_str_digits(), "7" * 100_000
    value = as_fraction("-" + sevens, "x")
    assert value == -7 * (10**100_000 - 1) // 9
    assert integer_text(value.numerator) == "-" + sevens
    middle, radius = ball(as_vector("0." + sevens).real)
    assert decimal_text(middle, 100_000) == "0." + sevens
    assert rough(radius) == Decimal("1e-100000")
    assert sys.get_int_max_str_digits() == limit
