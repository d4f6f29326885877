"""What importing costs, what a missing extra says, and what a call leaves behind."""

import ast
import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import flint
import numpy as np
import pytest
import threadpoolctl

import exactfit
from exactfit.cli import main
from exactfit.paper.instances import decimal_instance

EXTRAS = ["dask", "distributed", "matplotlib", "mpmath", "pandas", "sklearn", "sympy"]
ENDLESS = decimal_instance(120, 1, 310)


def python(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_importing_loads_nothing_and_solving_loads_no_extra():
    modules = "print(*{name.split('.')[0] for name in sys.modules})"
    solving = "exactfit.solve_many([[2, 1], [1, 3]], [[3, 1], [4, -2]], time_limit=9)"
    lines = python(f"import sys, exactfit; {modules}; {solving}; {modules}").splitlines()
    assert {"numba", "numpy", "flint", *EXTRAS}.isdisjoint(lines[0].split())
    assert {"joblib", *EXTRAS}.isdisjoint(lines[1].split())


def test_without_extras_all_else_works_and_each_gives_its_install_command():
    printed = python(f"""
import inspect, sys
sys.modules.update(dict.fromkeys({EXTRAS}))
from exactfit import *
import exactfit
from exactfit.cli.scheduler import connected
inspect.getmembers(exactfit)
fit = solve([[2]], [6])
for use in (lambda: exactfit.LatticeRegressor, fit.plot, fit.sympy, connected("unused").__enter__):
    try:
        use()
    except ImportError as error:
        print(error)
""")
    for line, extra in zip(printed.splitlines(), ["sklearn", "plot", "sympy", "dask"], strict=True):
        assert f'pip install ".[{extra}]"' in line


def test_type_checkers_see_the_names_that_load_lazily():
    tree = ast.parse(Path(exactfit.__file__).read_text(encoding="utf-8"))
    block = next(node for node in tree.body if isinstance(node, ast.If))
    declared = {alias.asname: node.module for node in block.body for alias in node.names}
    lazy = {name: f"exactfit.{home}" for name, home in exactfit._HOMES.items()}
    assert declared == lazy | {"paper": "exactfit"}


@pytest.mark.skipif(os.name != "posix", reason="closes a descriptor")
@pytest.mark.parametrize("closing", ["2>&-", "2</dev/null"])
def test_notes_stay_out_of_json_when_standard_error_is_closed(closing, tmp_path):
    (tmp_path / "t.csv").write_text("name,x,y\nada,1,2\nbob,3,6\n")
    noting = (
        "from exactfit.cli import main, report; report.prepare_output(); report.complain('note')"
    )
    command = [sys.executable, "-c", f"{noting}; main()", "solve", tmp_path / "t.csv", "--json"]
    printed = subprocess.check_output(["sh", "-c", f'exec "$@" {closing}', "sh", *command])
    assert json.loads(printed)["coef"] == ["2"]


def test_patterns_in_arguments_are_not_expanded_on_windows(monkeypatch):
    seen = {}
    monkeypatch.setattr("exactfit.cli.app.app", lambda *_, **options: seen.update(options))
    with pytest.raises(SystemExit):
        main([])
    assert seen["windows_expand_args"] is False


def settings():
    mpmath = pytest.importorskip("mpmath")
    return (
        {pool["filepath"]: pool["num_threads"] for pool in threadpoolctl.threadpool_info()},
        (flint.ctx.prec, flint.ctx.threads, mpmath.mp.prec),
        (np.geterr(), sys.get_int_max_str_digits(), signal.getsignal(signal.SIGINT)),
    )


def test_threads_solve_at_once_and_leave_the_settings_as_found():
    problems = [decimal_instance(20, 3, 60, seed=seed) for seed in range(16)]

    def solved(k):
        return exactfit.solve(problems[k].X, problems[k].y, real=[0] * (k % 2))

    alone = [solved(k) for k in range(16)]
    with threadpoolctl.threadpool_limits(2, "blas"), flint.ctx.workprec(77):
        before = settings()
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(solved, range(16))) == alone
        assert settings() == before
    assert [fit.coef[1:] for fit in alone] == [problem.coef[1:] for problem in problems]


def test_blas_is_serial_in_any_thread_and_restored_by_the_last_to_leave():
    inside, may_leave, seen = threading.Event(), threading.Event(), set()
    deep, solve = decimal_instance(80, 1, 210), exactfit.solve

    def counts():
        pools = threadpoolctl.threadpool_info()
        return {pool["num_threads"] for pool in pools if pool["user_api"] == "blas"}

    def outlast(stage, fraction):
        inside.set()
        may_leave.wait(60)
        seen.update(counts())

    with threadpoolctl.threadpool_limits(2, "blas"), ThreadPoolExecutor(1) as pool:
        before, others = counts(), []

        def start_another(stage, fraction):
            if not others:
                others.append(pool.submit(solve, deep.X, deep.y, progress=outlast))
                inside.wait(60)

        solve(deep.X, deep.y, progress=start_another)
        may_leave.set()
        others[0].result()
        assert (seen, counts()) == ({1}, before)
        seen.clear()
        pool.submit(solve, deep.X, deep.y, progress=outlast).result()
        assert (seen, counts()) == ({1}, before)


def test_the_time_limit_ends_an_endless_search():
    assert exactfit.solve(ENDLESS.X, ENDLESS.y, time_limit=0.2).status == "timeout"


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_ctrl_c_ends_an_endless_search_and_leaves_nothing_behind():
    timer = threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT))

    def progress(stage, fraction):
        if stage.startswith("searching") and timer.ident is None:
            timer.start()

    solve = exactfit.solve
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        before, threads = settings(), set(threading.enumerate())
        with pytest.raises(KeyboardInterrupt):
            solve(ENDLESS.X, ENDLESS.y, time_limit=100, progress=progress)
        timer.join()
        assert settings() == before
        assert set(threading.enumerate()) <= threads
    finally:
        signal.signal(signal.SIGINT, handler)
