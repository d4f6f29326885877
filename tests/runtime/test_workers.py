"""Batches and the deep search on threads, on processes and on a Dask cluster on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
from fractions import Fraction

import joblib
import pytest
from flint import arb

from benchmarks.boxes import planted_sum
from exactfit import InputError, solve, solve_each, solve_many, subset_sum
from exactfit.cli import main
from exactfit.paper.instances import decimal_instance, integer_instance
from exactfit.runtime.effort import OutOfTime
from exactfit.runtime.workers import Crew, WorkersLost, remote_backend

DEEP = decimal_instance(80, 1, 210)  # beyond LLL, but soon found by the deep search
ENDLESS = decimal_instance(120, 1, 310)  # neither found nor ruled out in hours


def batch(count):
    """One exact sample, a target for each seed, and the coefficients that made them."""
    X = integer_instance(12, 1, 200).X
    coefs = [integer_instance(12, 1, 200, seed=seed).coef for seed in range(count)]
    return X, [[sum(x * b for x, b in zip(X[0], coef, strict=True)) for coef in coefs]], coefs


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main([*map(str, arguments)])
    return stop.value.code


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as started:
        yield started


@pytest.fixture
def client(cluster):
    with cluster.get_client() as connected, joblib.parallel_config(backend="dask"):
        connected.wait_for_workers(2)
        yield connected


@pytest.fixture
def shallow_at_home(monkeypatch):
    monkeypatch.setattr("exactfit.routes.distributed._LOCAL_WORK", 1e-4)


def test_threads_give_the_same_fits_in_the_same_order(monkeypatch):
    X, Y, coefs = batch(12)
    alone = solve_many(X, Y, n_jobs=1)
    monkeypatch.setattr("exactfit.problems.batches._THREAD_SECONDS", -1)
    monkeypatch.setattr("exactfit.problems.batches._BATCH_SECONDS", -1)
    reports = []
    assert solve_many(X, Y, n_jobs=3, progress=lambda *report: reports.append(report)) == alone
    assert [fit.coef for fit in alone] == coefs
    assert reports[-1] == ("solving targets", 1)


def test_leaving_early_stops_the_threads():
    started, ended = threading.Event(), threading.Event()

    def endless(effort):
        started.set()
        try:
            while True:
                effort.check()
        finally:
            ended.set()

    with Crew(2).results([lambda effort: started.wait(), endless]) as results:
        assert next(results)
    assert ended.wait(60)


def test_processes_solve_a_batch_and_search_deeply(shallow_at_home):
    X, Y, coefs = batch(6)
    with joblib.parallel_config(backend="loky", n_jobs=2):
        assert [fit.coef for fit in solve_many(X, Y)] == coefs
        assert solve(DEEP.X, DEEP.y, time_limit=100).coef == DEEP.coef


def test_no_result_is_lost_with_a_worker(client):
    def die_in_the_next_task():
        from exactfit.problems import solve

        solve.pose = lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL)

    X, Y, coefs = batch(30)
    with joblib.parallel_config(backend="sequential"):
        expected = solve_many(X, Y)
    victim = min(client.nthreads())
    client.run(die_in_the_next_task, workers=[victim])
    assert solve_many(X, Y) == expected
    assert [fit.coef for fit in expected] == coefs
    assert victim not in client.nthreads()


def test_the_deep_search_goes_to_the_cluster_only_when_needed(client, shallow_at_home):
    scheduler, easy = client.cluster.scheduler, decimal_instance(10, 1, 60)
    before = scheduler.n_tasks
    assert solve(easy.X, easy.y, time_limit=100).coef == easy.coef
    assert scheduler.n_tasks == before
    assert solve(DEEP.X, DEEP.y, time_limit=100).coef == DEEP.coef
    assert scheduler.n_tasks > before


def test_a_subset_that_a_worker_finds_is_not_lost(client, shallow_at_home):
    weights, total = planted_sum(56, 60, 0)
    before = client.cluster.scheduler.n_tasks
    first = subset_sum(weights, total, any_solution=True, time_limit=100)
    assert first.status == "feasible" and client.cluster.scheduler.n_tasks > before
    assert sum(w * b for w, b in zip(weights, first.coef, strict=True)) == total
    assert first.coef in subset_sum(weights, total, time_limit=100).candidates


def test_the_deep_search_ends_with_the_time_or_with_the_hope(client, shallow_at_home):
    assert solve(ENDLESS.X, ENDLESS.y, time_limit=1).status == "timeout"
    hopeless = decimal_instance(30, 1, 20)
    assert solve(hopeless.X, hopeless.y, time_limit=10**6).status == "insufficient"


def test_a_batch_that_is_closed_frees_the_workers(client):
    Y = [[ENDLESS.X[0][0], *ENDLESS.y * 3]]
    fits = solve_each(ENDLESS.X, Y, time_limit=10**6)
    assert next(fits).coef[:2] == (1, 0)
    fits.close()
    for worker in client.nthreads():
        assert client.submit(abs, -1, workers=[worker], pure=False).result(timeout=100) == 1


def test_bad_input_comes_back_from_the_cluster(client):
    X, Y, _ = batch(3)
    with pytest.raises(InputError, match="no column 99"):
        solve_many(X, Y, real=[99])
    with pytest.raises(InputError, match="alphabet cannot be sent"):
        solve_many(X, Y, alphabet=(item for item in [0, arb(2).sqrt()]))


def nested_calls():
    X, Y, coefs = batch(8)
    for fit, coef in zip(solve_each(X, Y), coefs, strict=True):
        assert fit.coef == coef
        if coef == coefs[1]:
            assert solve(DEEP.X, DEEP.y, time_limit=100).coef == DEEP.coef
            assert solve(ENDLESS.X, ENDLESS.y, time_limit=0.3).status == "timeout"
            assert [inner.coef for inner in solve_many(X, Y)] == coefs


def test_a_call_inside_a_batch_on_a_cluster(client, shallow_at_home):
    nested_calls()


def test_a_call_inside_a_batch_on_processes(shallow_at_home):
    with joblib.parallel_config(backend="loky", n_jobs=2):
        nested_calls()


def lost_after(jobs, match):
    """The results that came in order, and the error."""
    given = []
    with pytest.raises(WorkersLost, match=match) as error, Crew().results(jobs) as results:
        given.extend(results)
    return given, error.value


def test_a_task_that_kills_its_workers_ends_in_an_error(client, monkeypatch):
    monkeypatch.setattr(client.cluster.scheduler, "allowed_failures", 0)
    monkeypatch.setattr("exactfit.runtime.cluster._TASKS_EACH", 1)
    jobs = [lambda effort: "first", lambda effort: os._exit(1), lambda effort: "last"]
    monkeypatch.setattr(type(remote_backend()), "effective_n_jobs", lambda *_: 1)  # no bystanders
    given, error = lost_after(jobs, "killed every worker")
    assert (given, error.finished) == (["first"], {0: "first", 2: "last"})


def test_a_dead_process_ends_in_an_error():
    with joblib.parallel_config(backend="loky", n_jobs=2):
        lost_after([lambda effort: os._exit(1)] * 2, "a worker process died")


def test_the_time_limit_holds_whatever_the_workers_do():
    may_end = threading.Event()
    jobs = [lambda effort: may_end.wait(60)] * 2
    with pytest.raises(OutOfTime), Crew(2).results(jobs, 0.05, race=True) as results:
        next(results)
    may_end.set()


WITHOUT_EXACTFIT = """
import sys, distributed
sys.modules["exactfit"] = None
options = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
with distributed.LocalCluster(
    n_workers=0, host="127.0.0.1", dashboard_address=None, scheduler_kwargs=options
) as cluster:
    print(cluster.scheduler_address, flush=True)
    sys.stdin.read()
"""


def test_only_workers_need_exactfit_and_their_loss_is_named():
    distributed = pytest.importorskip("distributed")
    X, Y, coefs = batch(3)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", WITHOUT_EXACTFIT], **pipes) as scheduler:
        address = scheduler.stdout.readline().strip()
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--no-nanny"]
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        worker = subprocess.Popen([*command, *local, "--nthreads", "1"])
        try:
            with distributed.Client(address) as client:
                client.wait_for_workers(1, timeout=60)
                with joblib.parallel_config(backend="dask", wait_for_workers_timeout=0.1):
                    client.run(exec, "import sys; sys.modules['exactfit'] = None", {})
                    with pytest.raises(WorkersLost, match="needs the same version of exactfit"):
                        solve_many(X, Y)
                    client.run(exec, "import sys; del sys.modules['exactfit']", {})
                    assert [fit.coef for fit in solve_many(X, Y)] == coefs
                    lost_after([lambda effort: os._exit(1)], "has had no worker")
        finally:
            worker.kill()
            worker.wait()


def test_the_commands_take_a_scheduler(cluster, tmp_path, capsys, monkeypatch):
    X, Y, coefs = batch(4)
    header = [*(f"x{j}" for j in range(12)), *"abcd"]
    path = tmp_path / "batch.csv"
    path.write_text("\n".join(",".join(map(str, row)) for row in (header, X[0] + Y[0])))
    address, before = cluster.scheduler_address, cluster.scheduler.n_tasks
    assert run("solve", path, "-t", "a,b,c,d", "--json", "--scheduler", address) == 0
    records = map(json.loads, capsys.readouterr().out.splitlines())
    assert [tuple(map(Fraction, record["coef"])) for record in records] == coefs
    assert cluster.scheduler.n_tasks == before + 4

    pytest.importorskip("matplotlib")
    from exactfit.paper.experiments import Cell

    cells = [Cell("figure1", n=1, N=450, alpha=1)]
    monkeypatch.setattr("exactfit.paper.experiments.figure_cells", lambda: cells)
    assert run("reproduce", "--quick", "-o", tmp_path, "--scheduler", address) == 0
    assert "solve: 2 of 2 recovered" in capsys.readouterr().out
    assert cluster.scheduler.n_tasks > before + 4


def test_a_scheduler_that_is_not_there_is_bad_input(tmp_path, capsys, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("exactfit.cli.scheduler._CONNECT_SECONDS", 0.2)
    (tmp_path / "t.csv").write_text("x,y\n1,2\n")
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        assert run("solve", tmp_path / "t.csv", "--scheduler", address) == 2
    assert f"--scheduler {address}" in capsys.readouterr().err
