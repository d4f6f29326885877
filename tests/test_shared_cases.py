"""Problems from the literature and from public reports, kept in a folder beside the repository."""

import json
from fractions import Fraction
from pathlib import Path

import pytest
import sympy

from exactfit import minimal_polynomial, relation, solve, subset_sum

FOLDER = Path(__file__).parent.parent.parent / "shared" / "cases"
pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="the folder of cases is absent")


def cases(name):
    path = FOLDER / f"{name}.json"
    return json.loads(path.read_text(encoding="utf-8"))["cases"] if path.exists() else []


def each(found, key="name"):
    return pytest.mark.parametrize("case", found, ids=[str(case[key]) for case in found])


def report(name):
    return next(case for case in cases("reports") if case["name"] == name)


@each(cases("feynman"), "eps_order")
def test_feynman(case):
    fit = solve([case["X"]], [case["y"]])
    if case["eps_order"] <= 3 or fit.coef is not None:
        assert fit.coef == tuple(map(Fraction, case["coefficients"]))
        assert fit.status == "noisy"
    else:
        assert fit.status == "insufficient"


@each(cases("relations"))
def test_relations(case):
    fit, known = relation(case["values"]), case["relation"]
    if case["name"].startswith("bbp"):
        assert fit.status == "ambiguous"
        listed = sympy.Matrix(fit.dependencies)
        assert listed.rank() == listed.rows == listed.col_join(sympy.Matrix([known])).rank()
        for vector in fit.candidates:
            terms = zip(vector, map(Fraction, case["values"]), strict=True)
            assert abs(sum(a * b for a, b in terms)) < Fraction(1, 10**290)
    elif len(known) < 50:
        assert list(fit.coef) in (known, [-value for value in known])
    else:  # 50 coefficients of up to nine digits cannot be told from 300 digits
        assert fit.status == "insufficient"
        assert fit.height < max(known)


@each([case for case in cases("relations") if case["columns"][0] == "x^0"])
@pytest.mark.parametrize("spare", [0, 11])
def test_minimal_polynomials(case, spare):
    fit = minimal_polynomial(case["values"][1], len(case["values"]) - 1 + spare)
    assert (fit.status, list(fit.coef)) == ("likely", case["relation"])


@each(cases("subset_sum"))
def test_subset_sum(case):
    fit = subset_sum(case["weights"], case["target"])
    assert sorted(map(list, fit.candidates)) == sorted(case["all_solutions"])
    assert fit.status == ("unique" if len(case["all_solutions"]) == 1 else "ambiguous")


@pytest.mark.parametrize("kind", [str, float])
def test_three_floats_have_no_relation(kind):
    fit = relation([*map(kind, report("three_floats_no_relation")["values"])])
    assert (fit.status, fit.coef) == ("insufficient", None)


def test_coins():
    case = report("coins")
    bounds = case["lower_bound"], None
    fit = solve(case["X"], case["y"], denominator=1, bounds=bounds, max_candidates=1000)
    assert (fit.status, len(fit.candidates)) == ("ambiguous", case["number_of_solutions"])
    assert tuple(case["one_solution"]) in fit.candidates


def test_relation_equals_one():
    case = report("relation_equals_one")
    X = [[f"{value} +/- 5e-7" for value in case["X"][0]]]
    fit = solve(X, case["y"], denominator=1, bounds=(-50, 50), max_candidates=100)
    assert fit.status == "ambiguous"
    assert sorted(map(list, fit.candidates)) == case["all_solutions"]


def test_truncation():
    case = report("truncation")
    fit = solve(case["X"], case["y"])
    assert (fit.status, list(fit.coef)) == ("unique", case["solution"])
