import json
import math

import pytest

import exactfit
from exactfit import InputError, paper, plan
from exactfit.cli import main
from exactfit.model import bits_needed


@pytest.mark.parametrize(("p", "n"), [(10, 1), (30, 1), (50, 3)])
def test_prediction_is_within_a_tenth_of_what_solve_needs(p, n):
    def successes(digits):
        instances = [paper.decimal_instance(p, n, digits, seed=seed) for seed in range(3)]
        return sum(exactfit.solve(each.X, each.y).coef == each.coef for each in instances)

    digits = plan(p, 100, n).digits
    assert successes(math.floor(digits / 1.1)) <= 1
    assert successes(math.ceil(digits / 0.9)) == 3


def test_the_three_figures():
    answer = plan(30, 100)
    assert answer.counting.digits == len(str(201**30))
    assert answer.guarantee.digits == len(str(2**4758))
    assert plan(30, 100, exact=True).guarantee.digits == len(str(2**2004))
    assert answer.counting.digits < answer.digits < answer.guarantee.digits


@pytest.mark.parametrize("options", [{}, {"exact": True}, {"noise": "1e-12"}, {"denominator": 9}])
def test_rows_needed_are_the_fewest_that_are_enough(options):
    n = plan(40, 100, digits=16, **options).n
    assert plan(40, 100, n, 16, **options).enough
    assert not plan(40, 100, n - 1, 16, **options).enough
    assert plan(40, 100, n, **options).digits <= 16


def test_rows_that_the_theorem_needs():
    n = plan(30, 100, digits=300).guarantee.n
    assert paper.lbr_bits(30, n, 100)[0] <= 300 * math.log2(10) < paper.lbr_bits(30, n - 1, 100)[0]
    assert plan(30, 100, digits=16).guarantee.n is None


def test_noise_limits_what_digits_can_do():
    assert plan(30, 100, 10, noise=math.exp(-4)).counting.digits is None
    assert plan(30, 100, 10, noise=math.exp(-20)).digits is not None
    assert plan(30, 100, 1, sigma="1e-5000").guarantee == plan(30, 100, 1).guarantee


def test_huge_bounds():
    assert plan(20, "1e5000").counting.digits == 100_007


@pytest.mark.parametrize("p", [1, 10, 200, 5000])
@pytest.mark.parametrize("log2_height", [0, 6.5, 1e5])
def test_the_model_inverts_and_respects_counting(p, log2_height):
    bits = bits_needed.practical_bits(p, log2_height)
    assert bits > bits_needed.counting_bits(p, log2_height)
    assert bits_needed.reachable_log2_height(p, bits) == pytest.approx(log2_height, abs=1e-6)


@pytest.mark.parametrize(
    "options",
    [{"p": 0}, {"p": 10**9}, {"bound": 0.5}, {"n": 1.5}, {"noise": -1}, {"noise": 1, "sigma": 1}],
)
def test_bad_input(options):
    with pytest.raises(InputError):
        plan(**{"p": 3, "bound": 10} | options)


def test_command(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["plan", "-p", "30", *arguments])
        return stop.value.code, capsys.readouterr().out

    assert run("--bound", "100") == (0, f"{plan(30, 100)}\n")
    record = json.loads(run("--bound", "100", "--digits", "16", "--json")[1])
    assert record["n"] == plan(30, 100, digits=16).n
    assert record["guarantee"] == {"n": None, "digits": 16}
    assert run("--bound", "many") == (2, "")
