"""Every search ends: at its time limit, or without one at a fixed amount of work."""

import random
import time

import numpy as np
import pytest

from exactfit import minimal_polynomial, phase_retrieval, relation, solve, solve_many
from exactfit.paper.instances import float_instance
from exactfit.rewrites import alphabet, phases, real_columns
from exactfit.routes import exact, peeling, relations
from exactfit.runtime.effort import Effort


def kinds(fit):
    return [note.kind for note in fit.notes]


def doubles(*shape):
    return np.random.default_rng(shape).normal(size=shape)


def digits(count, seed=0):
    return "0." + "".join(random.Random(seed).choices("123456789", k=count))


def integers(rows, columns, bits):
    rng = random.Random(0)
    return [[rng.getrandbits(bits) for _ in range(columns)] for _ in range(rows)]


def forbidden(*_):
    pytest.fail("this step cannot end in time")


UNANSWERABLE = {
    "solve": lambda **options: solve(doubles(10, 30), doubles(10), **options),
    "relation": lambda **options: relation([digits(60, k) for k in range(20)], **options),
    "polynomial": lambda **options: minimal_polynomial(digits(60), 12, **options),
}


@pytest.mark.parametrize("call", UNANSWERABLE.values(), ids=UNANSWERABLE)
def test_the_cap_on_work_ends_a_search_unless_a_time_limit_lifts_it(call, monkeypatch):
    monkeypatch.setattr(Effort, "SEARCH_WORK", 1e-5)
    fit = call()
    assert (fit.status, kinds(fit)[0]) == ("timeout", "work_limit")
    assert "time_limit" in fit.message
    assert call(time_limit=float("inf")).status == "insufficient"


@pytest.mark.parametrize("call", UNANSWERABLE.values(), ids=UNANSWERABLE)
def test_second_looks_end_first_and_leave_the_advice(call, monkeypatch):
    assert "looks_skipped" not in kinds(call())
    monkeypatch.setattr(Effort, "LOOK_WORK", 1e-5)
    fit = call()
    assert (fit.status, kinds(fit)[-1]) == ("insufficient", "looks_skipped")
    assert fit.digits_needed


def test_the_first_pass_needs_no_second_looks(monkeypatch):
    monkeypatch.setattr(Effort, "LOOK_WORK", 0.0)
    instance = float_instance(30, 10)
    assert solve(instance.X, instance.y).coef == instance.coef
    assert minimal_polynomial("3.14626436994197234232913506571557", 20).status == "likely"


def test_a_second_look_stops_part_way_and_the_search_goes_on():
    effort, steps = Effort(is_capped=True), []
    assert effort.look_again(lambda: [steps.append(effort.spend(1)) for _ in range(99)]) is None
    assert len(steps) == Effort.LOOK_WORK
    effort.spend(1)


def test_targets_on_threads_keep_the_cap(monkeypatch):
    monkeypatch.setattr(Effort, "SEARCH_WORK", 1e-5)
    monkeypatch.setattr("exactfit.problems.batches._THREAD_SECONDS", -1)
    monkeypatch.setattr("exactfit.problems.batches._BATCH_SECONDS", -1)
    fits = solve_many(doubles(10, 30), doubles(10, 5), n_jobs=2)
    assert [kinds(fit)[0] for fit in fits] == ["work_limit"] * 5


@pytest.mark.parametrize("real", [(), [0]])
def test_a_long_list_is_cut_short(real, monkeypatch):
    monkeypatch.setattr(Effort, "LIST_WORK", 0.0)
    monkeypatch.setattr(Effort, "GRACE", 0.01)
    X = doubles(8, 4)[:, [0, 1, 2, 3, 3]]
    fit = solve(X, X @ [1, 2, 3, 4, 5], denominator=1, real=real, max_candidates=10**7)
    assert fit.status == "ambiguous"
    assert kinds(fit).count("list_cut_short") == 1
    assert 2 <= len(fit.candidates) < (20 if real else 5000)


def test_complex_magnitudes_are_refused_before_their_products_are_built(monkeypatch):
    squared = phases.squared
    monkeypatch.setattr(
        phases, "squared", lambda X, m: forbidden() if X.real.shape[0] > 4 else squared(X, m)
    )
    fit = phase_retrieval(doubles(600, 50) * 1j, abs(doubles(600)))
    assert kinds(fit) == ["too_many_unknowns"]


TOO_LONG = {
    "exact solution": (exact, "fmpz_mat", lambda: (solve, integers(12, 12, 9), [1] * 12), {}),
    "kernel": (relations, "to_flint", lambda: (relation, integers(8, 12, 90)), {"time_limit": 0}),
    "peeling": (peeling, "propose", lambda: (solve, doubles(99, 3), doubles(99)), {}),
    "signs": (phases, "with_signs", lambda: (phase_retrieval, doubles(9, 3), [1.5] * 9), {}),
    "products": (phases, "squared", lambda: (phase_retrieval, doubles(9, 3) * 1j, [1.5] * 9), {}),
    "alphabet": (
        alphabet,
        "_on_generators",
        lambda: (solve, doubles(9, 3), doubles(9)),
        {"alphabet": [0, 1, 2**0.5]},
    ),
    "completion": (
        real_columns,
        "Completer",
        lambda: (solve, doubles(9, 3), doubles(9, 3) @ [0.5, 2, 3]),
        {"real": [0]},
    ),
}


@pytest.mark.parametrize(("module", "step", "make", "options"), TOO_LONG.values(), ids=TOO_LONG)
def test_a_step_that_cannot_end_in_time_is_not_begun(module, step, make, options, monkeypatch):
    call, *data = make()
    monkeypatch.setattr(module, step, forbidden)
    monkeypatch.setattr(Effort, "has_room", lambda _, work: work <= 0)
    assert call(*data, **options).status == "timeout"


def test_there_is_room_until_a_little_past_the_deadline(monkeypatch):
    monkeypatch.setattr(time, "monotonic", lambda: 0.0)
    assert Effort(10).has_room(10.5)
    assert not Effort(10).has_room(12)
    assert Effort().has_room(1e9)
    assert not Effort(is_capped=True).has_room(1e9)
