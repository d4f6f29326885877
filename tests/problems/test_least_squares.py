"""least_squares against brute force in Fractions."""

import itertools
import json
import pickle
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import sympy
from scipy.optimize import nnls

from exactfit import InputError, least_squares
from exactfit.cli import main
from exactfit.runtime.effort import Effort

CASES = Path(__file__).parents[3] / "shared" / "cases"
exactly = np.frompyfunc(Fraction, 1, 1)


def cost(X, y, b, weights=None):
    residual = y - X @ np.array(b, object)
    return residual @ (residual if weights is None else weights @ residual)


def brute_force(X, y, ranges, k, weights=None):
    """The k least costs in a box: floats shortlist, Fractions decide."""
    points = np.array(list(itertools.product(*ranges)), object)
    if len(points) > 400 and weights is None:
        rough = ((points.astype(float) @ X.T.astype(float) - y.astype(float)) ** 2).sum(axis=1)
        points = points[np.argsort(rough)[: k + 30]]
    return sorted(cost(X, y, point, weights) for point in points)[:k]


def check(found, X, y, ranges, k, weights=None):
    X, y = exactly(np.array(X, object)), exactly(np.array(y, object))
    costs = [cost(X, y, b, weights) for b in found.candidates]
    assert costs == brute_force(X, y, ranges, k, weights)
    assert found.costs == pytest.approx([float(value) for value in costs], rel=1e-14, abs=0)
    assert found.optimal
    assert len(set(found.candidates)) == len(costs)


def inverse(matrix):
    return exactly(np.array(sympy.Matrix(exactly(matrix)).inv()))


@pytest.mark.parametrize("seed", range(60))
def test_bounded_problems_of_any_shape(seed):
    rng = np.random.default_rng(seed)
    n, p, k = (int(rng.integers(1, top)) for top in (7, 6, 6))
    X = rng.normal(size=(n, p)) if seed % 3 else rng.integers(-2, 3, (n, p)) * 1.0
    y = X @ rng.integers(-3, 4, p) + rng.normal(size=n) * 10.0 ** rng.integers(-3, 3)
    low = rng.integers(-3, 1, p)
    high = low + rng.integers(0, 5, p)
    found = least_squares(X, y, k, bounds=(low, high))
    check(found, X, y, [*map(range, low, high + 1)], k)
    assert (low <= np.array(found.candidates)).all() and (np.array(found.candidates) <= high).all()


@pytest.mark.parametrize("seed", range(30))
def test_open_sides(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(8, 3))
    y = X @ rng.uniform(-3, 3, 3) + rng.normal(size=8)
    low, high = [(None, None), (0, None), ([None, -1, None], [0, 1, None])][seed % 3]
    sides = [np.broadcast_to(np.array(side, object), 3) for side in (low, high)]
    ranges = [
        range(-12 if a is None else a, 13 if b is None else b + 1)
        for a, b in zip(*sides, strict=True)
    ]
    check(least_squares(X, y, 4, bounds=(low, high)), X, y, ranges, 4)


@pytest.mark.parametrize("seed", range(20))
def test_columns_of_very_different_sizes(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(4, 3)) * 10.0 ** rng.integers(-150, 150, 3)
    y = X @ rng.uniform(-2, 2, 3)
    check(least_squares(X, y, 3, bounds=(-2, 2)), X, y, [range(-2, 3)] * 3, 3)


@pytest.mark.parametrize("bits", [10, 30, 60, 200, 3000])
def test_a_disguised_diagonal_problem(bits):
    """Bad scaling and bad conditioning together; the answer is known by construction."""
    rng = np.random.default_rng(bits)
    change = np.eye(4, dtype=int).astype(object)
    for _ in range(30):
        i, j = rng.choice(4, 2, replace=False)
        change[i] += int(rng.integers(-99, 100)) * change[j]
    scales = np.array([2**bits, 1, 2 ** (bits // 2), 3], object)
    centre = np.array([Fraction(n, 7) for n in (3, 10**20 * 7 + 2, -8, 1)])
    found = least_squares(scales[:, None] * change, scales * centre, k=2)
    assert found.optimal
    assert [list(change @ b) for b in found.candidates] == [
        [0, 10**20, -1, 0],
        [0, 10**20 + 1, -1, 0],
    ]


@pytest.mark.parametrize("sign", [1, -1])
def test_a_tie_that_only_the_hundredth_digit_breaks(sign):
    y = [Fraction(1, 2) + sign * Fraction(1, 10**100), "0.25"]
    found = least_squares([[1, 0], [0, 1]], y)
    assert found.optimal and found.coef == (int(sign > 0), 0)


def test_many_candidates_and_a_denominator():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(6, 2)), rng.normal(size=6)
    grid = [Fraction(z, 3) for z in range(-25, 26)]
    check(least_squares(X, y, 200, denominator=3), X, y, [grid] * 2, 200)


def test_bounds_that_allow_fewer_than_k():
    found = least_squares([[1.5], [2.5]], [1, 1], k=5, bounds=("-0.5", "1.5"))
    assert found.candidates == ((0,), (1,)) and found.optimal


@pytest.mark.parametrize("kind", ["one", "each", "matrix"])
def test_covariance(kind):
    rng = np.random.default_rng(1)
    X, y, root = rng.normal(size=(4, 2)), rng.normal(size=4), rng.integers(-3, 4, (4, 4))
    cov = {"one": 0.3, "each": rng.uniform(0.1, 9, 4), "matrix": root @ root.T + np.eye(4)}[kind]
    weights = inverse(cov if kind == "matrix" else np.eye(4) * cov)
    check(least_squares(X, y, 3, cov=cov), X, y, [range(-7, 8)] * 2, 3, weights)


@pytest.mark.parametrize("is_matrix", [False, True])
def test_a_large_covariance_agrees_with_whitening(is_matrix):
    rng = np.random.default_rng(2)
    X, y = rng.normal(size=(90, 4)), rng.normal(size=90) * 9
    root = np.diag(rng.uniform(1, 3, 90)) + is_matrix * np.tril(rng.normal(size=(90, 90))) / 20
    cov = root @ root.T
    found = least_squares(X, y, 3, cov=cov if is_matrix else cov.diagonal())
    plain = least_squares(np.linalg.solve(root, X), np.linalg.solve(root, y), 3)
    assert found.optimal and found.candidates == plain.candidates
    assert found.costs == pytest.approx(plain.costs)


def test_a_tie_under_rounded_weights_is_not_called_optimal():
    variances = np.random.default_rng(0).uniform(1, 2, 90)
    assert not least_squares(np.ones((90, 1)), np.full(90, 0.5), cov=variances).optimal


@pytest.mark.parametrize("gaussian", [True, False])
def test_complex_data(gaussian):
    rng = np.random.default_rng(3)
    X, root = (rng.normal(size=(3, m)) + 1j * rng.normal(size=(3, m)) for m in (2, 3))
    y, cov = 2 * rng.normal(size=3) + 1j, root @ root.conj().T
    symbols = [a + 1j * b * gaussian for a in (-1, 0, 1) for b in (-1, 0, 1)]
    costs = {
        b: ((y - X @ b).conj() @ np.linalg.solve(cov, y - X @ b)).real
        for b in itertools.product(symbols, repeat=2)
    }
    found = least_squares(X, y, 3, bounds=(-1, 1), cov=cov, gaussian=gaussian)
    assert list(found.candidates) == sorted(costs, key=costs.get)[:3]
    assert found.costs == pytest.approx(sorted(costs.values())[:3])


def test_real_columns():
    rng = np.random.default_rng(4)
    X, y = rng.normal(size=(9, 3)), rng.normal(size=9) * 3
    A = np.column_stack([X[:, 1], np.ones(9)])
    fits = {}
    for z in itertools.product(np.arange(-4, 5) / 2, repeat=2):
        x, square = np.linalg.lstsq(A, y - X[:, [0, 2]] @ z)[:2]
        fits[square[0]] = (z[0], x[0], z[1], x[1])
    found = least_squares(X, y, 3, 2, (-2, 2), real=["x1", "1"], intercept=True)
    assert found.costs == pytest.approx(sorted(fits)[:3])
    assert np.allclose(np.array(found.candidates, float), [fits[c] for c in sorted(fits)[:3]])


def test_only_real_columns_some_of_them_repeated():
    found = least_squares([[1, 2, 0], [1, 2, 1], [1, 2, 2]], [0.5, 1, 1.5], real=[0, 1, 2])
    assert found.coef == (0.5, 0, 0.5) and "coefficient 0" in found.message


@pytest.mark.parametrize("spread", [0, 30, 250])
def test_a_tall_table_has_exact_costs(spread):
    rng = np.random.default_rng(5)
    X = rng.normal(size=(2500, 2)) * 2.0 ** rng.integers(-spread, 1, (2500, 2)) * [1e9, 1]
    y = X @ [123456789, -7]
    found = least_squares(X, y, 2)
    assert found.optimal and found.coef[0] == 123456789
    assert found.costs == tuple(float(cost(exactly(X), exactly(y), b)) for b in found.candidates)


def test_repeated_columns_tie():
    rng = np.random.default_rng(6)
    X = rng.normal(size=(30, 3))
    y = X @ [4, -2, 7] + rng.normal(size=30) / 10
    found = least_squares(np.column_stack([X, 2 * X[:, 0]]), y, k=3)
    assert found.optimal and found.dependencies == ((2, 0, 0, -1),) and found.ratio == 1
    assert {(a + 2 * d, b, c) for a, b, c, d in found.candidates} == {(4, -2, 7)}
    assert len(set(found.candidates)) == 3


def test_one_exact_row_that_cannot_be_met():
    found = least_squares([[6, 10, 14]], [7])
    assert found.optimal and found.costs == (1,)


@pytest.mark.parametrize("n", [1, 3, 50])
def test_dependent_floats_give_usable_coefficients_and_no_proof(n):
    rng = np.random.default_rng(n)
    X = rng.normal(size=(n, 4)) @ rng.normal(size=(4, 6))
    y = X @ rng.normal(size=6) + rng.normal(size=n) / 10
    found = least_squares(X, y)
    assert not found.optimal and "penalty" in found.message
    assert ((X @ np.array(found.coef, float) - y) ** 2).sum() == pytest.approx(found.costs[0], 1e-3)
    assert found.costs[0] < 0.02 * n


def test_an_antenna_array_beats_or_equals_the_symbols_sent():
    rng = np.random.default_rng(7)
    for n in (24, 20):
        X, sent = rng.normal(size=(n, 24)), rng.integers(0, 4, 24)
        y = X @ sent + rng.normal(size=n) / 2
        found = least_squares(X, y, bounds=(0, 3))
        assert found.optimal and found.costs[0] <= ((y - X @ sent) ** 2).sum() * (1 + 1e-12)


def test_no_time_still_gives_coefficients():
    rng = np.random.default_rng(8)
    found = least_squares(rng.normal(size=(90, 80)), rng.normal(size=90) * 30, time_limit=0)
    assert len(found.coef) == 80 and not found.optimal and "time_limit" in found.message


def test_a_ranking_pickles_and_prints():
    found = least_squares({"a": [1, 0], "b": [0, 1]}, [0.9, -2.2], k=2)
    assert pickle.loads(pickle.dumps(found)) == found
    assert "y = a - 2*b" in str(found) and found.accepted()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"k": 0}, "k must"),
        ({"k": 10**9}, "limit"),
        ({"denominator": 0.5}, "denominator"),
        ({"bounds": (0.2, 0.8)}, "no point"),
        ({"real": [2]}, "no column 2"),
        ({"real": ["z"]}, "named 'z'"),
        ({"real": [0], "bounds": ([0, 0], 1)}, "real column takes no bound"),
        ({"cov": [1, 2, 3]}, "cov is 3 by 1"),
        ({"cov": [1, 0]}, "row 1"),
        ({"cov": [[1, 1], [1, 1]]}, "positive definite"),
        ({"cov": [[2, 1], [0, 2]]}, "symmetric"),
    ],
)
def test_bad_options(options, words):
    with pytest.raises(InputError, match=words):
        least_squares([[1, 2], [3, 4]], [1, 2], **options)


@pytest.mark.skipif(not CASES.exists(), reason="the shared cases are absent")
def test_reported_cases():
    cases = {c["name"]: c for c in json.loads((CASES / "reports.json").read_text())["cases"]}
    for name in ("truncation", "rounding_is_not_best", "cvp_badly_scaled"):
        case = cases[name]
        found = least_squares(case["X"], case["y"], k=2)
        assert found.optimal and list(found.coef) == case.get("best", case.get("solution"))
        assert list(found.candidates[1]) == case.get("second", list(found.candidates[1]))
    coins = cases["coins"]
    count = coins["number_of_solutions"]
    found = least_squares(coins["X"], coins["y"], count + 1, bounds=(0, coins["y"][0]))
    assert found.optimal and found.costs == (0,) * count + (1,)


def run(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main(["least-squares", *map(str, arguments)])
    return stop.value.code, *capsys.readouterr()


def test_command(tmp_path, capsys):
    table, cov = tmp_path / "table.csv", tmp_path / "cov.csv"
    table.write_text("a,b,s,y\n3,0,1,2.71\n0,3,1,11.7\n1,1,10,0.5\n")
    cov.write_text("1,0,0\n0,1,0\n0,0,100\n")
    code, out, _ = run(capsys, table, "-x", "s", "--json")
    record = json.loads(out)
    assert code == 0 and record["columns"] == ["a", "b"] and record["optimal"] is True
    assert record["candidates"] == [["1", "3"], ["0", "4"]] and record["coef"] == ["1", "3"]
    weighted = run(capsys, table, "--sigma", "s")
    assert weighted == run(capsys, table, "-x", "s", "--cov", cov)
    assert "0.3766  y = a + 4*b" in weighted[1]
    code, out, _ = run(capsys, table, "-c", "b", "--real-intercept", "--bounds", 0, 2, "--json")
    assert json.loads(out)["coef"][0] == "2"
    assert float(json.loads(out)["coef"][1]) == pytest.approx((14.91 - 8) / 3)
    code, _, err = run(capsys, table, "--sigma", "a")
    assert code == 2 and "row 2 (line 3)" in err


def test_large_coefficients_against_a_bound():
    rng = np.random.default_rng(9)
    X = rng.normal(size=(5, 3))
    y = X @ [-4e11, 7e11, 2e11]
    found = least_squares(X, y, 3, bounds=(0, None))
    centre = np.rint(nnls(X, y)[0]).astype(int).tolist()
    check(found, X, y, [range(max(0, z - 3), z + 4) for z in centre], 3, np.eye(5, dtype=int))


@pytest.fixture
def no_exact_work(monkeypatch):
    """As for a table so large that no exact step can be afforded."""
    monkeypatch.setattr(Effort, "MOST_WORK", 0.0)


@pytest.mark.parametrize("kind", ["plain", "one", "each", "matrix", "complex", "long", "bounded"])
def test_floats_alone_find_a_clear_answer(kind, request):
    rng = np.random.default_rng(10)
    X, root = rng.normal(size=(30, 5)), rng.normal(size=(30, 30))
    X = X + 1j * rng.normal(size=X.shape) if kind == "complex" else X
    y = X @ [4 / 3, -2, 0.123, 7, 1 / 3] + 0.5 + rng.normal(size=30) / 100
    if kind == "long":
        X, y = exactly(X) / 10**400, exactly(y) / 10**400
    covs = {"one": 0.3, "each": rng.uniform(1, 99, 30), "matrix": root @ root.T + np.eye(30)}
    options = {"denominator": 3, "real": [2, "1"], "intercept": True, "cov": covs.get(kind)}
    options["bounds"] = (-2, 7) if kind == "bounded" else None
    exact = least_squares(X, y, 3, **options)
    request.getfixturevalue("no_exact_work")
    rough = least_squares(X, y, 3, **options)
    assert exact.optimal and not rough.optimal and "time_limit" in rough.message
    assert rough.coef == pytest.approx(exact.coef, rel=1e-6, abs=0)
    assert rough.costs[0] == pytest.approx(exact.costs[0], rel=1e-6)
    assert len(set(rough.candidates)) == 3 and sorted(rough.costs) == list(rough.costs)


@pytest.mark.parametrize("options", [{}, {"bounds": (0, 1)}, {"real": range(300)}])
def test_a_wide_table_without_time(options):
    rng = np.random.default_rng(11)
    X = rng.normal(size=(200, 600))
    y = X @ rng.integers(0, 2, 600)
    found = least_squares(X, y, time_limit=0, **options)
    b = np.array(found.coef, float)
    assert not found.optimal and found.costs[0] < y @ y / 2
    assert found.costs[0] == pytest.approx(((X @ b - y) ** 2).sum(), abs=1e-9)
    assert "bounds" not in options or set(b) == {0, 1}


def test_a_singular_covariance_that_could_not_be_checked_proves_nothing(no_exact_work):
    assert not least_squares([[1], [2]], [1, 2], cov=[[1, 1], [1, 1]]).optimal


def test_stated_limits():
    with pytest.raises(InputError, match="k times the unknowns"):
        least_squares(np.eye(100), np.ones(100), k=100_000)
    with pytest.raises(InputError, match="3,000 rows"):
        least_squares(np.ones((1501, 1)), np.full(1501, 1j), cov=np.eye(1501))
