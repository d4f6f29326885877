import csv
import math

import joblib
import pytest

from exactfit import InputError, paper
from exactfit.cli import main
from exactfit.plots import draw_experiment

CELLS = [
    paper.Cell("figure1", 1, 450, alpha=1),
    paper.Cell("figure1", 10, 24, alpha=1.9),
    paper.Cell("figure2", 10, 50, log2_sigma=-20 / math.log(2)),
    paper.Cell("figure2", 10, 30, log2_sigma=-4 / math.log(2)),
    paper.Cell("phase", 5, 78, log2_sigma=-70),
]


@pytest.fixture(scope="module")
def scores():
    return paper.reproduce(2, cells=CELLS)


def test_solve_succeeds_beyond_the_paper_and_nobody_is_wrong(scores):
    assert {cell for cell in CELLS if cell.figure != "phase"} <= set(paper.figure_cells())
    assert [s.recovered for s in scores if s.method == "paper"] == [2, 0, 0, 0, 2]
    assert [s.recovered for s in scores if s.method == "solve"] == [2, 2, 2, 0, 2]
    assert not any(score.wrong for score in scores)


@pytest.mark.parametrize(("name", "panels"), [("figure1", 4), ("figure2", 2), ("phase", 3)])
def test_pictures(scores, name, panels, tmp_path):
    figure = draw_experiment([score for score in scores if score.cell.figure == name])
    assert len(figure.axes) == panels
    figure.savefig(tmp_path / "picture.png", dpi=30)


def test_lattices_need_fewer_samples_than_the_textbook_methods():
    scores = paper.reproduce(1, cells=[paper.Cell("samples", n, 50) for n in (4, 20)])
    found = {(score.cell.n, score.method) for score in scores if score.recovered}
    methods = "paper", "solve", "lasso", "basis pursuit", "OMP"
    assert found == {(4, "solve"), *((20, method) for method in methods)}
    assert len(draw_experiment(scores).axes[0].lines) == len(methods)


def test_the_work_goes_to_a_dask_cluster():
    distributed = pytest.importorskip("distributed")
    with (
        distributed.Client(
            processes=False,
            n_workers=1,
            protocol="tcp://",
            host="127.0.0.1",
            dashboard_address=None,
            threads_per_worker=2,
        ) as client,
        joblib.parallel_config(backend="dask"),
    ):
        remote = paper.reproduce(2, cells=CELLS[:1])
        assert client.cluster.scheduler.n_tasks > 0
    assert [score.recovered for score in remote] == [2, 2]


def test_command_writes_a_picture_and_a_table(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("exactfit.paper.experiments.figure_cells", lambda: CELLS[:2])
    with pytest.raises(SystemExit) as stop:
        main(["reproduce", "--quick", "--jobs", "1", "--output", str(tmp_path / "new")])
    assert stop.value.code == 0
    assert "solve: 4 of 4 recovered, 0 wrong" in capsys.readouterr().out
    assert (tmp_path / "new/figure1.png").read_bytes().startswith(b"\x89PNG")
    rows = list(csv.DictReader((tmp_path / "new/figure1.csv").read_text().splitlines()))
    assert [row["missed_seeds"] for row in rows] == ["", "", "0 1", ""]


@pytest.mark.parametrize(
    "call",
    [
        lambda: paper.reproduce(0),
        lambda: paper.reproduce(1, n_jobs=0),
        lambda: paper.figure_cells("figure9"),
        lambda: draw_experiment([]),
    ],
)
def test_bad_input(call):
    with pytest.raises(InputError):
        call()
