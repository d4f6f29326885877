"""Closed forms, checked by evaluating them in SymPy; and numbers that have none."""

import json
import pickle
from fractions import Fraction

import pytest
import sympy
from sympy import Catalan, E, Rational, gamma, log, pi, sqrt, zeta

from benchmarks.closed_forms import is_named
from exactfit import InputError, identify, relation
from exactfit.cli import main
from exactfit.problems.naming import library
from exactfit.results.formulas import sympy_source


def text(form, digits):
    return f"{form.evalf(digits + 10):.{digits - 1}e}"


def is_equal(one, other):
    return abs((one - other).evalf(120)) < 1e-100


@pytest.mark.parametrize(
    ("form", "digits"),
    [
        (Rational(197, 144) + pi**2 / 12 - pi**2 * log(2) / 2 + 3 * zeta(3) / 4, 40),
        (2 * pi * Catalan - 7 * zeta(3) / 2, 25),
        (gamma(Rational(1, 4)) ** 4 / (4 * pi**3), 30),
        (Rational(-355, 113), 15),
        (-sqrt(pi) / E ** Rational(3, 2), 16),
        (Rational(3, 7) - sqrt(29) / 2, 20),
        (sympy.CRootOf(sympy.Poly([1, 0, -4, 1], sympy.Dummy()), 1), 20),
        (pi * zeta(5), 300),
    ],
    ids=str,
)
def test_a_closed_form_in_all_its_notations(form, digits):
    fit = pickle.loads(pickle.dumps(identify(text(form, digits))))
    assert fit.status == "likely" and fit.chance < 1e-6
    assert is_equal(fit.sympy(), form) and is_equal(sympy.sympify(sympy_source(fit)), form)
    assert json.loads(fit.to_json())["formula"] == fit.formula()
    assert fit.latex().count("{") == fit.latex().count("}") and "text" not in fit.latex()


def test_doubles_and_exact_numbers():
    assert identify(float(pi**2 / 6)).formula() == "x = 1/6*pi^2"
    assert identify(2 ** (1 / 3)).latex() == "x = 2^{1/3}"
    assert identify(Fraction(22, 7)).status == "unique"
    assert identify("0.125", exact=True).coef == (Fraction(1, 8),)


def test_the_library_has_the_values_that_it_names_and_no_relation():
    for shelf, value in (library.terms(1024), sympy.sympify), (library.factors(1024), log):
        for name, middle in zip(shelf.names, shelf.values.real.midpoints()[0], strict=True):
            assert abs(value(sympy.sympify(name.source)).evalf(40) - middle) < 1e-30
        assert relation(shelf.values).height > 1000


@pytest.mark.parametrize(("x", "guess"), [("3.14159", "pi"), ("0.1667", "1/6")])
def test_a_guess_is_marked_and_settled_by_the_digits_that_it_asks_for(x, guess):
    fit = identify(x)
    assert fit.coef is None and "only guesses" in fit.message
    assert f"Candidates:\n  x = {guess}\n" in f"{fit}\n"
    longer = text(
        sympy.sympify(guess), len(str(x).lstrip("0.").replace(".", "")) + fit.digits_needed
    )
    assert identify(longer).formula() == f"x = {guess}"


def test_a_short_decimal_may_be_exact():
    assert (
        identify(0.75).candidates[0][0] == Fraction(3, 4) and "exact=True" in identify(0.75).message
    )


def test_wrong_last_digits_are_noise_and_a_near_miss_is_nothing():
    assert identify(text(pi + Rational(3, 10**28), 30)).status == "noisy"
    assert identify(text(pi + Rational(3, 10**28), 30), noise=0).coef is None
    assert identify(text(sympy.exp(pi * sqrt(163)), 36), time_limit=0.1).coef is None


def test_the_users_constants_are_terms_and_factors():
    one = sympy.sin(1)
    assert identify(text(one, 20)).coef is None
    assert identify(text(one**2 / pi, 30), [one]).sympy() == one**2 / pi
    name = "__import__('os') $"
    fit = identify(text(3 * one - pi, 30), {name: text(one, 40)})
    assert fit.sympy() == 3 * sympy.Symbol(name) - pi and r"\$" in fit.latex()


def test_random_numbers_get_no_name():
    assert not any(map(is_named, range(20)))
    assert all(identify(x).coef is None for x in ("0.000", "1e300", 1.234e300))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("1+2j",), "one real number"),
        (([1.5, 2.5],), "one real number"),
        (("pi",), "not a number"),
        (("0." + "3" * 3000,), "limit of 2,000 digits"),
        ((1.5, "pi"), "must be a dict"),
        ((1.5, [2.5]), "needs a name"),
        ((1.5, {"c": 1j}), "'c' must be one real number"),
    ],
)
def test_bad_input(arguments, cause):
    with pytest.raises(InputError, match=cause):
        identify(*arguments)


@pytest.mark.parametrize(
    ("arguments", "code", "shown"),
    [
        (["-1.6449340668482264365"], 0, "x = -1/6*pi^2"),
        (["1.6829419696157930133", "--constant", "s=0.84147098480789650665"], 0, "x = 2*s"),
        (["3.14159"], 1, "only guesses"),
        (["1.5", "--constant", "3"], 2, "NAME=VALUE"),
    ],
)
def test_the_command(arguments, code, shown, capsys):
    with pytest.raises(SystemExit) as stop:
        main(["identify", *arguments])
    assert stop.value.code == code and shown in "".join(capsys.readouterr())
