"""Each route has a problem that needs it, so that none can stop working unnoticed."""

import math
from fractions import Fraction

import numpy as np
import pytest

from benchmarks.wide_problems import sparse_vector
from exactfit import solve
from exactfit.evidence.findings import Findings
from exactfit.model.posing import pose
from exactfit.numbers.convert import as_matrix, as_vector
from exactfit.paper.instances import decimal_instance, float_instance, integer_instance
from exactfit.routes import table
from exactfit.routes.inquiry import Inquiry
from exactfit.runtime.effort import Effort

BOX = {"denominator": 1, "bounds": (-100, 100)}


def finds(instance, **options):
    return lambda: solve(instance.X, instance.y, **options).coef == instance.coef


def gives(status, *data, **options):
    return lambda: solve(*data, **options).status == status


def one_sided_bounds():
    X = [[x - 2**257 for x in integer_instance(30, 1, 258).X[0]]]
    b = np.random.default_rng(0).integers(0, 201, 30).tolist()
    return solve(X, [sum(map(int.__mul__, X[0], b))], denominator=1, bounds=(0, None)).coef


def hidden_noise():
    instances = (float_instance(4, 3, noise=2.0**-16, seed=seed) for seed in (0, 8, 18))
    return all(solve(each.X, each.y).coef == each.coef for each in instances)


def separate_denominators(p):
    X, b = (
        np.random.default_rng(0).normal(size=(2 * p, p)),
        [Fraction(1, 1000 + j) for j in range(p)],
    )
    return lambda: solve(X, X @ np.array(b, float)).coef == tuple(b)


def noisy_fractions():
    rng = np.random.default_rng(0)
    X, b = rng.normal(size=(4000, 8)), [Fraction(int(v), 5003) for v in rng.integers(1, 10**8, 8)]
    return solve(X, X @ np.array(b, float) + 1e-5 * rng.normal(size=4000)).coef == tuple(b)


def corrupt_row():
    instance = float_instance(12, 8, gaussian=True)
    return solve(instance.X, instance.y + np.eye(8)[3]).suspect_rows == (3,)


def dependent_columns():
    return len(solve(np.log([[2, 3, 6]]), np.log([72]), max_candidates=5).candidates) == 5


def sparse(n, p, terms, seed=0):
    rng = np.random.default_rng(seed)
    X, b = rng.normal(size=(n, p)), sparse_vector(rng, p, terms)
    return lambda: solve(X, X @ b).coef == tuple(b)


def image(n, p, seed=0, noise=0.0):
    rng = np.random.default_rng(seed)
    X, b = rng.normal(size=(n, p)), rng.integers(0, 2, p)
    y = X @ b + noise * rng.normal(size=n)
    return lambda: solve(X, y, alphabet=[0, 1]).coef == tuple(b)


def twin_of_a_term():
    X = np.random.default_rng(0).normal(size=(20, 900))
    X[:, 7] = X[:, 3]
    return solve(X, 2 * X[:, 3] - X[:, 5]).status == "ambiguous"


def twin_pixels():
    rng = np.random.default_rng(0)
    X, b = rng.normal(size=(500, 820)), rng.integers(0, 2, 820)
    X[:, 0], b[:2] = X[:, 1], (0, 1)
    return solve(X, X @ b, alphabet=[0, 1]).status == "ambiguous"


DENSE = "elimination", "lattice"
MESSAGES = "quick messages", "careful messages", "hand-over"
SPARSE = "pursuit", "linear program", "sparse search"
# The route, a check that needs it, and any other routes that could stand in for it.
NEEDS = {
    "empty box": (gives("none", np.ones((1, 900)), [1.5], denominator=1, bounds=(0.2, 0.4)),),
    "rounding": (finds(float_instance(20, 30)), "lattice", "averaging", "peeling"),
    "exact algebra": (gives("unique", [[2, 1], [1, 3]], [3, 4]),),
    "peeling": (separate_denominators(20),),
    "elimination": (finds(float_instance(120, 100, gaussian=True)), "lattice"),
    "lattice": (finds(decimal_instance(10, 1, 60)),),
    "late peeling": (separate_denominators(12),),
    "other frames": (one_sided_bounds, "deepening", "proofs"),
    "small steps": (hidden_noise, "deepening"),
    "averaging": (noisy_fractions,),
    "witnesses": (lambda: solve([["3.14", "2.72"]], ["-0.36"]).candidates,),
    "bad rows": (corrupt_row, "small steps"),
    "deepening": (finds(integer_instance(70, 1, 600)),),
    "proofs": (gives("unique", [[math.pi, math.e]], [math.pi + math.e], **BOX),),
    "inconsistency": (gives("none", [[2, 4, 6]], [3], denominator=1),),
    "pursuit": (sparse(60, 900, 4), *MESSAGES, *SPARSE[1:]),
    "linear program": (sparse(60, 900, 4), *MESSAGES, "pursuit", "sparse search"),
    "sparse search": (sparse(6, 900, 3),),
    "quick messages": (image(140, 200), *DENSE, *SPARSE, *MESSAGES[1:]),
    "careful messages": (image(140, 200), *DENSE, *SPARSE, "quick messages", "hand-over"),
    "hand-over": (twin_pixels, *SPARSE, "careful messages"),
    "twins": (twin_of_a_term,),
    "families": (dependent_columns,),
}


def test_every_route_has_a_check():
    problem = pose(as_matrix(np.ones((1, 900))), as_vector(1))
    names = [route.name for route in table.routes(Inquiry((problem,), (Findings(),), Effort()))]
    assert set(names) == set(NEEDS)


@pytest.mark.parametrize("name", NEEDS)
def test_a_route_does_what_no_other_does(name, monkeypatch):
    (check, *stand_ins), routes = NEEDS[name], table.routes

    def holds_without(names):
        monkeypatch.setattr(
            table, "routes", lambda i: [r for r in routes(i) if r.name not in names]
        )
        return bool(check())

    assert holds_without(stand_ins)
    assert not holds_without([name, *stand_ins])
