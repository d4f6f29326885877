"""GNSS: simulated failure rates beside those asked for, and partial_fix beside cssrlib."""

import statistics
from argparse import Namespace
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from benchmarks.ambiguities import problems, timed
from benchmarks.harness.case import select
from benchmarks.harness.report import figure, print_header, print_row

# Dimensions; a factor on the covariances of `problems`; and how many satellites have just risen.
MODELS = {"6": (6, 0.1, 0), "10": (10, 0.4, 0), "10-weak": (10, 1.0, 0), "20": (20, 2.5, 0)}
MODELS["20-rising"] = (20, 0.6, 4)
RISING_VARIANCE = 0.04
RATES = (0.01, 0.001)
TIMED, SINGLE_CALLS = 2_000, 100


def errors(model: str, count: int, seed: int, is_shared: bool) -> tuple[Any, Any]:
    """Estimates whose true integers are 0, and their covariances: one for all, or one for each."""
    size, factor, rising = MODELS[model]
    covs = factor * problems(size, 1 if is_shared else count, seed)[1]
    covs += RISING_VARIANCE * np.diag(np.arange(size) < rising)
    white = np.random.default_rng([seed, 1]).normal(size=(count, size, 1))
    return (np.linalg.cholesky(covs) @ white)[..., 0], covs[0] if is_shared else covs


def is_wrong(fix: Any, covs: Any) -> Any:
    """Right integers leave an error that the new covariance allows, and wrong ones do not."""
    weighted = np.linalg.solve(covs, fix.estimate[..., None])
    outside = fix.estimate[..., None] - fix.cov @ weighted
    return (outside.mT @ np.linalg.solve(covs, outside))[:, 0, 0] > 1e-6


def simulate(model: str, count: int, seed: int, is_shared: bool) -> list[dict[str, Any]]:
    from exactfit import nearest_integers, partial_fix

    estimates, covs = errors(model, count, seed, is_shared)
    found, results = nearest_integers(estimates, covs), []
    wrong = found.coef.any(axis=1)
    for rate in RATES:
        accepted, fix = found.accepted(failure_rate=rate), partial_fix(estimates, covs, 1 - rate)
        # A covariance with which fewer are wrong at all has no more to give.
        is_weak = 1 - found.success_rate > 4 * rate
        run = {
            "model": model,
            "covariances": "one" if is_shared else "each its own",
            "wrong": wrong.mean(),
            "asked": rate,
            "failed": (accepted & wrong).mean(),
            "failed_of_weak": (accepted & wrong)[is_weak].sum() / max(is_weak.sum(), 1),
            "accepted": accepted.mean(),
            "fixed": fix.fixed.mean(),
            "fix_failed": is_wrong(fix, covs).mean(),
            "fix_bound": 1 - fix.success_rate.mean(),
        }
        shares = [f"{run[key]:.3%}" for key in ("asked", "failed", "failed_of_weak")]
        shares += [f"{run['accepted']:.1%}", f"{run['fixed']:.1f}"]
        shares += [f"{run[key]:.3%}" for key in ("fix_failed", "fix_bound")]
        print_row([model, run["covariances"], f"{run['wrong']:.1%}", *shares])
        results.append(run)
    return results


def time_calls(model: str, seed: int) -> dict[str, Any]:
    from exactfit import nearest_integers, partial_fix

    calls = {
        "partial_fix": partial_fix,
        "accepted": lambda *given: nearest_integers(*given).accepted(failure_rate=0.001),
        "equivariant": lambda *given: nearest_integers(*given).equivariant(),
    }
    estimates, covs = errors(model, TIMED, seed, False)
    shared, run = errors(model, TIMED, seed, True), dict[str, Any](model=model)
    for name, call in calls.items():
        call(estimates[:2], covs[:2])
        singles = zip(estimates[:SINGLE_CALLS], covs, strict=False)
        run[name] = [
            statistics.median(timed(call, *pair)[0] for pair in singles),
            timed(call, estimates, covs)[0] / TIMED,
            timed(call, *shared)[0] / TIMED,
        ]
        print_row([model, name, *(figure(1e6 * seconds) for seconds in run[name])])
    return run


def beside_cssrlib(model: str, seed: int) -> dict[str, Any]:
    """Two reductions may pick different combinations, so estimates agree only where those do."""
    from exactfit import nearest_integers, partial_fix

    mlambda = import_module("cssrlib.mlambda").mlambda
    estimates, covs = errors(model, SINGLE_CALLS, seed, False)
    fix, found = partial_fix(estimates, covs), nearest_integers(estimates, covs)
    full_times, full = zip(*map(partial(timed, mlambda), estimates, covs), strict=True)
    part_times, part = zip(*map(partial(timed, mlambda, armode=2), estimates, covs), strict=True)
    counts = np.array([each[2] for each in part])
    theirs = np.array([each[0].reshape(len(covs[0]), -1)[:, 0] for each in part])
    rates = np.nan_to_num([each[3] for each in part], nan=1.0)
    is_alike = (counts == fix.fixed) & np.isclose(1 - rates, 1 - fix.success_rate, 1e-4, 0)
    differ = np.abs(theirs - fix.estimate).max(axis=1) > 1e-6
    best = np.array([each[0][:, 0] for each in full])
    run = {
        "model": model,
        "full": statistics.median(full_times),
        "full_differ": int((best != found.coef).any(axis=1).sum()),
        "partial": statistics.median(part_times),
        "peer_fixed": counts.mean(),
        "fixed": fix.fixed.mean(),
        "alike": int(is_alike.sum()),
        "differ": int((differ & is_alike).sum()),
    }
    cells = [figure(1e6 * run["full"]), run["full_differ"], figure(1e6 * run["partial"])]
    cells += [f"{run['peer_fixed']:.2f}", f"{run['fixed']:.2f}", run["alike"], run["differ"]]
    print_row([model, *cells])
    return run


def main(options: Namespace) -> list[dict[str, Any]]:
    models, seed = select(MODELS, options.cases), options.first_seed
    print_header("Microseconds a problem", ["Model", "Call", "Single", "Stack", "One covariance"])
    results = [time_calls(model, seed) for model in models]
    if find_spec("cssrlib") and options.peers != []:
        columns = ["Model", "Full fix, µs", "Best differs", "Partial fix, µs", "Fixed", "exactfit"]
        columns += ["Same combinations", "Of those, estimates differ"]
        print_header(f"cssrlib on {SINGLE_CALLS} problems", columns)
        results += [beside_cssrlib(model, seed) for model in models]
    columns = [
        "Model",
        "Covariances",
        "Best is wrong",
        "Asked",
        "Accepted and wrong",
        "Of the weak",
    ]
    columns += ["Accepted", "partial_fix: fixed", "Wrong", "Its bound"]
    print_header(f"Failure rates over {options.count:,} estimates", columns)
    for model in models:
        for is_shared in (True, False):
            results += simulate(model, options.count, seed, is_shared)
    return results
