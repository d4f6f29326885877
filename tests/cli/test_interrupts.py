"""Ctrl-C ends a search as a time limit does."""

import json
import random
import signal

import pytest

from exactfit.cli import main
from exactfit.runtime.effort import Effort


@pytest.fixture
def interrupted(monkeypatch, capsys):
    def call(*arguments, presses=1):
        spend = Effort.spend

        def press(effort, work):
            monkeypatch.setattr(Effort, "spend", spend)
            for _ in range(presses):
                signal.raise_signal(signal.SIGINT)
            spend(effort, work)

        monkeypatch.setattr(Effort, "spend", press)
        with pytest.raises(SystemExit) as stop:
            main([*map(str, arguments), "--json"])
        assert stop.value.code == 130
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
        assert not Effort().is_interrupted
        return [*map(json.loads, capsys.readouterr().out.splitlines())]

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield call
    signal.signal(signal.SIGINT, handler)


@pytest.fixture
def table(tmp_path):
    rng = random.Random(0)
    rows = [[f"x{j}" for j in range(30)], *([rng.random() for _ in range(30)] for _ in range(40))]
    (tmp_path / "t.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return tmp_path / "t.csv"


def test_the_verdict_so_far_is_printed(interrupted, table):
    for arguments in (
        ["solve", table],
        ["relation", table],
        ["relation", "0.123456789123456781", "--max-degree", 9],
    ):
        (record,) = interrupted(*arguments)
        assert record["status"] == "timeout"
        assert record["message"].startswith("The search was interrupted.")


def test_least_squares_prints_its_best_so_far_and_leaves_other_targets(interrupted, table):
    (record,) = interrupted("least-squares", table, "-t", "x0,x1")
    assert not record["optimal"]


def test_a_second_ctrl_c_does_not_wait(interrupted, table):
    assert interrupted("solve", table, presses=2) == []
