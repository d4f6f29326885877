"""The harness must judge fairly: a miss is a miss, and a null problem has no relation."""

from argparse import Namespace
from fractions import Fraction
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from flint import fmpz_mat

pytest.importorskip("resource", reason="the harness needs POSIX")


@pytest.fixture(autouse=True)
def importable_benchmarks(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1])


@pytest.mark.parametrize(("digits", "state"), [(60, "solved"), (12, "miss")])
def test_a_peer_scores_only_if_its_basis_holds_the_answer(digits, state):
    from benchmarks.harness.case import decimals
    from benchmarks.harness.isolation import Worker
    from benchmarks.harness.peers import PEERS

    worker = Worker(PEERS["FLINT"], decimals("case", 10, 1, digits, denominator=7))
    try:
        assert worker.run(seed=1, limit=60).state == state
    finally:
        worker.close()


def test_the_limit_stops_a_peer_inside_compiled_code():
    from benchmarks.harness.case import doubles
    from benchmarks.harness.isolation import Worker
    from benchmarks.harness.peers import PEERS

    worker = Worker(PEERS["FLINT"], doubles("case", 200, 60))
    try:
        assert worker.run(seed=1, limit=0.01).state == "timeout"
    finally:
        worker.close()


def test_ratios_ignore_misses_and_targets_count_them():
    from benchmarks.harness.case import Target, doubles
    from benchmarks.harness.isolation import Outcome
    from benchmarks.harness.race import Result

    case = doubles("case", 3, 1).but(target=Target(ratio=5))
    quick, miss = Outcome("solved", 1.0), Outcome("miss", 0.1)
    peers = {"wrong": [miss], "right": [Outcome("solved", 8.0)]}
    assert Result(case, {"exactfit": [quick]}, peers).ratio == 8
    assert Result(case, {"exactfit": [quick]}, peers).meets_target is True
    assert Result(case, {"exactfit": [quick, miss]}, peers).meets_target is False
    stopped = {"slow": [Outcome("timeout", 3.0)]}
    assert Result(case, {"exactfit": [quick]}, stopped).meets_target is None


def test_the_feeding_loop_recovers_with_an_independent_reducer():
    from benchmarks.harness.case import decimals
    from benchmarks.harness.embedding import IntegerProblem
    from benchmarks.harness.feeding import feed

    def reduce(basis):
        return np.array(fmpz_mat(basis.T.tolist()).lll().tolist(), dtype=np.int64).T

    case = decimals("case", 12, 2, 40)
    problem = IntegerProblem.of(case, case.make(seed=3))
    assert feed(problem, reduce)
    assert not feed(problem.cut(20), reduce)


def test_tall_null_problems_leave_a_residual():
    from benchmarks.null_problems import FAMILIES

    for family in ("tall", "exact-tall"):
        for seed in range(20):
            problem = FAMILIES[family](seed)
            X, y = np.array(problem.X, dtype=float), np.array(problem.y, dtype=float)
            residual = y - X @ np.linalg.lstsq(X, y)[0]
            assert np.linalg.norm(residual) > 1e-6 * np.linalg.norm(y)


def test_null_problems_depend_only_on_their_seed():
    from benchmarks.null_problems import FAMILIES

    for make in FAMILIES.values():
        first, again, other = (list(map(Fraction, make(seed).y)) for seed in (1, 1, 2))
        assert first == again != other


def test_a_poisson_polynomial_counts_only_if_more_digits_bear_it_out():
    from benchmarks.poisson import is_minimal_polynomial

    known = [1, 52, -26, -12, 1]  # for s = 5
    assert is_minimal_polynomial(known, 5, 50)
    assert not is_minimal_polynomial([*known[:-1], 2], 5, 50)
    assert not is_minimal_polynomial([0, *known], 5, 50)


@pytest.mark.parametrize(
    ("suite", "case"), [("sparse", "5-of-1000-44-rows"), ("images", "1024-a-tenth-lit")]
)
def test_a_suite_runs_a_chosen_case(suite, case, capsys):
    options = Namespace(cases=[case], seeds=1, first_seed=0, limit=None)
    import_module(f"benchmarks.{suite}").main(options)
    assert "1 of 1" in capsys.readouterr().out
