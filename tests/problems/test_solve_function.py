"""solve_function on functions whose coefficients are known, and on ones that have none."""

import math
import pickle
from fractions import Fraction

import mpmath
import pytest
import sympy
from joblib import parallel_config

from benchmarks.functions import CASES, counted
from exactfit import InputError, solve_function
from exactfit.problems import solve_function as module

x = sympy.Symbol("x")
COEFFICIENTS = tuple(j * j * 3701 % 100_001 - 50_000 for j in range(15))


def powers(count):
    return [lambda t, j=j: t**j for j in range(count)]


def polynomial(t):
    return mpmath.polyval(COEFFICIENTS[::-1], t)


def kinds(fit):
    return {note.kind for note in fit.notes}


@pytest.mark.parametrize("name", ["powers-10", "powers-20-long", "logs-18", "lossy-20"])
def test_it_asks_for_at_most_three_times_the_digits_that_name_the_answer(name):
    case, digits = CASES[name], []
    f, basis, truth = case.make(seed=7)
    fit = solve_function(counted(f, digits), basis)
    assert fit.status == "likely" and fit.coef == truth and fit.held_out_rows
    assert sum(digits) <= 3 * (case.items * math.log10(2 * 10**case.digits) + case.lost)
    assert fit.notes[-1].numbers == (len(digits), max(digits), sum(digits))


def test_expressions_names_and_complex_values():
    legendre = sympy.legendre(12, x)
    fit = solve_function(legendre, [x**j for j in range(13)], (-1, 1))
    assert fit.sympy() == legendre and pickle.loads(pickle.dumps(fit)) == fit
    waves = {"up": mpmath.expj, "down": lambda t: mpmath.expj(-t), "1": 1}
    fit = solve_function(lambda t: mpmath.cos(t) - 2, waves, (0, sympy.pi))
    assert fit.formula() == "f = 1/2*up + 1/2*down - 2" and mpmath.mp.prec == 53


def hidden(t):
    large = mpmath.mpf(10) ** 40
    return 2 * t + ((large + 3 * t * t) - large)


def by_differences(t):
    step = mpmath.cbrt(mpmath.eps)
    return (polynomial(t + step) - polynomial(t - step)) / (2 * step)


@pytest.mark.parametrize(
    ("f", "truth"),
    [
        (hidden, (0, 2, 3)),
        (lambda t: (1 + t * t / 10**70 - 1) * 10**70, (0, 0, 1)),
        (lambda t: ((1 + t / 10**30) ** 2 - 1) * 10**30, (0, 2, Fraction(1, 10**30))),
        (lambda t: mpmath.sin(t) ** 2 + mpmath.cos(t) ** 2 - 1, (0, 0, 0)),
        (by_differences, tuple(j * c for j, c in enumerate(COEFFICIENTS))[1:]),
    ],
)
def test_lost_digits_are_measured(f, truth):
    assert solve_function(f, powers(len(truth))).coef == truth


def test_points_stay_inside_and_failures_are_passed_over():
    def f(t):
        assert 2 < t < 3
        if t < 2.3:
            raise RuntimeError("diverged")
        return mpmath.nan if t > 2.9 else polynomial(t)

    fit = solve_function(f, powers(15), (2, 3))
    assert fit.coef == COEFFICIENTS and "failed_points" in kinds(fit)


@pytest.mark.parametrize(
    "f",
    [
        mpmath.exp,
        lambda t: t + mpmath.exp(t) / 10**40,
        lambda t: max(0, t - 0.125),
        lambda t: abs(t - Fraction(19, 20) * mpmath.mpf(1)),
        lambda t: mpmath.mpf(hash((t, mpmath.mp.prec)) % 1009) / 7,
    ],
)
def test_a_function_outside_the_span_ends_without_coefficients(f):
    fit = solve_function(f, powers(4))
    assert fit.status == "insufficient" and fit.coef is None and "max_digits" in fit.message


def test_only_sharp_coefficients_are_settled():
    assert solve_function(lambda t: 2 + mpmath.pi * t, powers(3)).settled == (2, None, 0)
    assert solve_function(mpmath.exp, powers(6)).settled == (None,) * 6


def test_more_digits_show_a_smaller_term():
    def f(t):
        return t + t * t / 10**80

    assert solve_function(f, powers(3)).resolution[2] > 1e-80
    assert solve_function(f, powers(3), min_digits=100).coef == (0, 1, Fraction(1, 10**80))


def test_a_basis_is_dependent_only_if_it_is_so_everywhere():
    fit = solve_function(sympy.cos(2 * x), [1, sympy.sin(x) ** 2, sympy.cos(x) ** 2])
    assert fit.status == "ambiguous" and fit.dependencies == ((1, -1, -1),)

    def bump(t):
        return max(0, (t - 0.25) * (0.75 - t))

    assert solve_function(lambda t: t + 3 * bump(t), [x, bump]).coef == (1, 3)


@pytest.mark.parametrize(
    ("digits", "calls", "is_enough"),
    [(15, None, True), (None, 3, True), (None, 8, True), (30, 21, True), (15, 6, False)],
)
def test_limits_are_respected(digits, calls, is_enough):
    used = []
    fit = solve_function(
        counted(polynomial, used), powers(15), max_digits=digits, max_evaluations=calls
    )
    assert max(used) <= (digits or math.inf) and len(used) <= (calls or math.inf)
    assert fit.coef == (COEFFICIENTS if is_enough else None)
    assert ("max_evaluations" in fit.message) != is_enough


def test_an_answer_needs_a_fresh_point_and_pays_for_every_look(monkeypatch):
    def once(t):
        if t < 0.5:
            raise ValueError
        return 3 * t

    fit = solve_function(once, [x], max_evaluations=3)
    assert fit.coef is None and fit.candidates[0] == (3,) and "unconfirmed" in kinds(fit)

    looks, conclude = [], module.conclude
    monkeypatch.setattr(module, "conclude", lambda *a: looks.append(conclude(*a)) or looks[-1])
    fit = solve_function(polynomial, powers(15))
    assert len(looks) > 2 and fit.chance == pytest.approx(
        looks[-1].chance * len(looks) * (len(looks) + 1), abs=0
    )


def test_max_terms_rules_out_a_longer_answer():
    assert solve_function(1 + x, [1, x, x**2], max_terms=2).coef == (1, 1, 0)
    assert solve_function(1 + x, [1, x, x**2], max_terms=1).coef is None


def test_measured_errors_prove_nothing():
    fit = solve_function(lambda t: 3 * t + 1, powers(3), denominator=1, bounds=(-5, 5))
    assert (fit.status, fit.coef, fit.height) == ("likely", (1, 3, 0), None)
    assert solve_function(mpmath.exp, powers(3), time_limit=0).status == "timeout"


def test_workers_give_the_same_result():
    f, basis, truth = CASES["powers-30"].make(seed=0)
    calls = []
    with parallel_config(backend="loky", n_jobs=2):
        shared = solve_function(counted(f, calls), basis, max_digits=12)
    assert shared.coef == truth and shared == solve_function(f, basis, max_digits=12)
    assert len(calls) < shared.notes[-1].numbers[0]  # the others were made elsewhere


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        ((lambda t: 1 / 0, [x]), {}, "f failed at every point.*ZeroDivisionError"),
        ((x, {"g": lambda t: mpmath.inf}), {}, "g failed at every point"),
        ((math.sin, [x]), {}, "f returned the float"),
        ((lambda t: [t, t], [x]), {}, "one number"),
        (("x", [x]), {}, "f must be a function"),
        ((x, mpmath.sin), {}, "basis must be a list"),
        ((x, []), {}, "empty"),
        ((x, [x, x]), {}, "twice"),
        ((x, [sympy.Symbol("y")]), {}, "one variable"),
        ((x, [x], (1, 0)), {}, "low below high"),
        ((x, [x], (0, math.inf)), {}, "not a finite number"),
        ((x, [x]), {"max_evaluations": 2}, "at least 3"),
        ((x, [x]), {"bounds": (1, 0)}, "lower bound is above"),
    ],
)
def test_bad_input(arguments, options, cause):
    with pytest.raises(InputError, match=cause):
        solve_function(*arguments, **options)
