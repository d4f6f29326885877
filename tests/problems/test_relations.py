"""relation, minimal_polynomial and their command, against mpmath and SymPy."""

import cmath
import json
import math
import random
from fractions import Fraction

import mpmath
import pytest
import sympy

from exactfit import InputError, minimal_polynomial, relation
from exactfit.cli import main

PI, E = math.pi, math.e


def digits(rng, count):
    return rng.randrange(-(10**count), 10**count)


def planted(seed, count, places, height=50):
    rng = random.Random(seed)
    values = [digits(rng, places) for _ in range(count - 1)]
    weights = [rng.randint(-height, height) for _ in values]
    last = sum(a * b for a, b in zip(weights, values, strict=True))
    return [f"{value}e-{places}" for value in [-last, *values]], (1, *weights)


@pytest.mark.parametrize("seed", range(6))
def test_relation_agrees_with_pslq(seed):
    values, weights = planted(seed, 3 + seed, 50)
    with mpmath.workdps(50):
        oracle = mpmath.pslq([*map(mpmath.mpf, values)], maxcoeff=1000, maxsteps=10**5)
    fit = relation(values)
    assert fit.status == "likely"
    assert fit.coef == weights == tuple(value * oracle[0] for value in oracle)


@pytest.mark.parametrize(
    ("values", "status", "found"),
    [
        ([0], "unique", [(1,)]),
        ([2, Fraction(3)], "unique", [(3, -2)]),
        ([1.5], "none", []),
        ([[1, 2], [3, 4]], "none", []),
        ([2, 3, 5], "ambiguous", [(1, 1, -1), (3, -2, 0)]),
        ([PI, 0, E], "likely", [(0, 1, 0)]),
        ([0, 1e-30, PI], "likely", [(1, 0, 0)]),
        ([1e-30, PI, E], "insufficient", []),
        ([1e-30, PI, 2 * PI], "likely", [(0, 2, -1)]),
        ([PI * 1e-300, PI * 3e-300, E], "likely", [(3, -1, 0)]),
        ([PI * 1e-30, PI * 2e-30, 3 * E, E], "ambiguous", [(2, -1, 0, 0), (0, 0, 1, -3)]),
        ([PI + E * 1j, PI, E * 2j], "likely", [(2, -2, -1)]),
        ([PI * 1j, PI, 1 + 2j], "insufficient", []),
        ([PI, E, PI + E + 1e-13], "noisy", [(1, 1, -1)]),
    ],
)
def test_verdicts(values, status, found):
    fit = relation(values)
    assert (fit.status, list(fit.candidates)) == (status, found)
    assert fit.coef == (found[0] if len(found) == 1 else None)


def test_a_long_relation_is_listed_beside_a_short_one():
    values, weights = planted(0, 4, 200, height=10**25)
    fit = relation([*values, values[-1]])
    assert fit.status == "ambiguous"
    assert sympy.Matrix([*fit.candidates, (*weights, 0), (0, 0, 0, 1, -1)]).rank() == 2


def test_a_coarse_value_does_not_spoil_the_others():
    values, weights = planted(1, 8, 60)
    assert relation([*values, PI]).coef == (*weights, 0)


def test_declared_noise_is_believed():
    values = [PI, E, PI + E + 1e-13]
    assert relation(values, noise=1e-13).status == "likely"
    assert relation(values, noise=0).coef is None


def test_the_advice_suffices():
    first = relation(planted(2, 12, 20, height=100)[0])
    assert first.status == "insufficient"
    values, weights = planted(2, 12, 20 + first.digits_needed, height=100)
    assert relation(values).coef == weights


@pytest.mark.parametrize("seed", range(40))
def test_random_numbers_have_no_answer(seed):
    rng = random.Random(seed)
    u = rng.random()
    count = rng.randint(2, 9)
    for values in (
        [rng.random() * 10.0 ** rng.randint(-30, 3) for _ in range(count)],
        [u**k for k in range(count)],
        [cmath.exp(1j * u * k) for k in range(count)],
    ):
        assert relation(values).candidates == ()
    x = [u, 1000 * u, 1 + u / 1000, cmath.exp(1j * u), 0.5 + u * 1j, u * 1j, u + u * 1j][seed % 7]
    assert minimal_polynomial(x, count).status == "insufficient"


@pytest.mark.parametrize(
    "number",
    [
        "sqrt(2) + sqrt(3) + sqrt(5)",
        "2**(1/3) * 10**6 + 1",
        "-(2**(1/3)) / 10**6",
        "2**(1/3) + sqrt(3) * I",
        "sqrt(2) * I",
        "exp(2 * pi * I / 7)",
        "cos(2 * pi / 17)",
    ],
)
@pytest.mark.parametrize("max_degree", [8, 500])
def test_minimal_polynomial_agrees_with_sympy(number, max_degree):
    x = sympy.sympify(number)
    oracle = sympy.minimal_polynomial(x, polys=True).all_coeffs()[::-1]
    fit = minimal_polynomial(x.evalf(110), max_degree)
    assert (fit.status, list(fit.coef)) == ("likely", oracle)


def test_a_generous_degree_costs_no_digits():
    coef = (-41, 17, -29, 33, 5, 19)
    with mpmath.workdps(40):
        root = mpmath.findroot(lambda t: mpmath.polyval(coef[::-1], t), 1)
    found = {}
    for places in range(16, 24):
        text = mpmath.nstr(root, places)
        found[places] = minimal_polynomial(text, 5).coef
        assert minimal_polynomial(text, 30).coef == found[places]
    assert set(found.values()) == {None, coef}


@pytest.mark.parametrize(
    ("x", "max_degree", "status", "coef"),
    [
        (0, 3, "unique", (0, 1)),
        (Fraction(-3, 7), 5, "unique", (3, 7)),
        (2 + 3j, 2, "unique", (13, -4, 1)),
        (2 + 3j, 1, "none", None),
        ("0.000000000000", 2, "likely", (0, 1)),
        ("1e-200000", 4, "insufficient", None),
        (1 / 3, 4, "likely", (-1, 3)),
        (2**0.01, 100, "likely", (-2, *[0] * 99, 1)),
        (2**0.25, 3, "insufficient", None),
        (2**0.5 + 1e-14, 4, "noisy", (-2, 0, 1)),
        (sympy.exp(sympy.pi * sympy.sqrt(163)).evalf(100), 4, "insufficient", None),
    ],
)
def test_polynomial_verdicts(x, max_degree, status, coef):
    fit = minimal_polynomial(x, max_degree)
    assert (fit.status, fit.coef) == (status, coef)


def test_a_time_limit_leaves_room_for_every_look():
    assert relation([1e-30, PI, 2 * PI], time_limit=60).coef == (0, 2, -1)
    assert minimal_polynomial(2**0.01, 100, time_limit=60).status == "likely"
    assert relation([PI, E], time_limit=0).status == "timeout"
    assert minimal_polynomial(PI, 9, time_limit=0).status == "timeout"


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: relation([]), "empty"),
        (lambda: relation([1, "x"]), "column 1"),
        (lambda: relation([1, 2], noise=-1), "negative"),
        (lambda: minimal_polynomial([PI, E], 2), "single number"),
        (lambda: minimal_polynomial(PI, 0), "max_degree"),
    ],
)
def test_bad_input(call, words):
    with pytest.raises(InputError, match=words):
        call()


@pytest.fixture
def run(capsys):
    def call(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["relation", *map(str, arguments)])
        return stop.value.code, *capsys.readouterr()

    return call


def test_the_command_reads_arguments(run):
    code, out, _ = run(f"pi={PI}", -2 * PI, f"-{E}+1j")
    assert (code, out.splitlines()[0]) == (0, "2*pi + x2 = 0")
    code, out, _ = run(-(2**0.5), "--max-degree", 6, "--json")
    assert (code, json.loads(out)["coef"]) == (0, ["-2", "0", "1"])
    assert run(PI, E)[0] == 1


@pytest.mark.parametrize(
    ("text", "formula"),
    [
        (f"a,b,c\n{PI},{E},{3 * PI}\n", "3*a - c = 0"),
        (f"{PI}\n{E}\n{3 * PI}\n", "3*x1 - x3 = 0"),
        (f"name,value\na,{PI}\nb,{E}\nc,{3 * PI}\n", "3*a - c = 0"),
        ("a,b,c\n1,2,3\n4,5,9\n", "a + b - c = 0"),
    ],
)
def test_the_command_reads_files(run, tmp_path, text, formula):
    (tmp_path / "values.csv").write_text(text)
    code, out, _ = run(tmp_path / "values.csv")
    assert (code, out.splitlines()[0]) == (0, formula)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((1, "two"), "value 2"),
        ((1, 2, "--max-degree", 3), "one number"),
        ((1, 2, "--jsno"), "no option"),
        (("absent.csv",), "absent.csv"),
    ],
)
def test_the_command_refuses(run, arguments, words):
    code, out, error = run(*arguments)
    assert (code, out) == (2, "")
    assert words in error


@pytest.mark.parametrize("more", [[], [PI]])
def test_exact_values_have_all_the_relations_that_their_rank_allows(more):
    values = [10**30 + 7, 3 * 10**30 + 21, 5**60]
    fit = relation(values + more)
    assert (fit.status, len(fit.candidates), fit.candidates[0][:3]) == ("ambiguous", 2, (3, -1, 0))
    assert sum(a * b for a, b in zip(fit.candidates[1], values, strict=False)) == 0
    assert ("may be incomplete" in fit.message) == bool(more)


@pytest.mark.parametrize("x", [1e300, "1e20", "-1e9"])
def test_one_digit_of_a_large_number_is_no_evidence_for_zero(x):
    assert minimal_polynomial(x, 3).coef is None
