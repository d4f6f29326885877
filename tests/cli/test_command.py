"""exactfit solve from end to end."""

import json
import random
import signal
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from exactfit.cli import main

ROOT = Path(__file__).parents[2]
DEMO = str(ROOT / "examples" / "constants.csv")
COMMAND = [sys.executable, "-m", "exactfit"]


@pytest.fixture
def run(capsys):
    def call(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["solve", *map(str, arguments)])
        return stop.value.code, *capsys.readouterr()

    return call


@pytest.fixture
def record(run):
    return lambda *arguments: json.loads(run(*arguments, "--json")[1])


@pytest.fixture
def table(tmp_path):
    def write(**columns):
        rows = [columns, *zip(*columns.values(), strict=True)]
        (tmp_path / "t.csv").write_text("".join(",".join(map(str, r)) + "\n" for r in rows))
        return tmp_path / "t.csv"

    return write


def doubles(rows, columns=3):
    return np.random.default_rng(rows).normal(size=(columns, rows))


def test_the_demo_agrees_with_the_closed_form(run, record):
    code, out, _ = run(DEMO)
    assert code == 0
    assert out.startswith("y = 1/48*pi^2 - 1/12*pi*ln(2) + 1/3*catalan - 1/6*pi + 1/3\n")
    assert record(DEMO)["coef"] == ["1/48", "0", "-1/12", "0", "1/3", "-1/6", "0", "1/3"]
    assert run(DEMO, "--latex")[1].startswith(r"y = \frac{1}{48}\,\text{pi\textasciicircum{}2}")
    assert run(DEMO, "--sympy")[1].startswith("Add(Rational(1, 48)*Symbol('pi^2'), ")


@pytest.mark.parametrize("style", ["%.18e", "%r", "%.15g", "npy", "xlsx"])
def test_doubles_are_likely_however_they_were_written(style, record, tmp_path):
    X = doubles(5, 8).T
    rows, path = np.column_stack([X, X @ np.arange(-3, 5)]), tmp_path / "doubles.npy"
    if style == "npy":
        np.save(path, rows)
    elif style == "xlsx":
        book = pytest.importorskip("openpyxl").Workbook()
        for row in rows.tolist():
            book.active.append(row)
        book.save(path)
    else:
        path.write_text("".join(" ".join(style % x for x in row) + "\n" for row in rows.tolist()))
    result = record(path)
    assert result["status"] in ("likely", "unique")
    assert result["coef"] == [str(b) for b in range(-3, 5)]


def test_no_answer_is_exit_code_1(run, table):
    a, b, y = doubles(1)
    code, out, _ = run(table(a=a, b=b, y=y), "--json")
    assert (code, json.loads(out)["coef"]) == (1, None)


def test_several_targets_give_a_line_each(run, table):
    a, b, c = doubles(3)
    path = table(a=a, b=b, u=a - 2 * b, v=c, w=b / 4)
    code, out, _ = run(path, "-t", "U,v", "-t", "w", "--json")
    found = [(line["target"], line["coef"]) for line in map(json.loads, out.splitlines())]
    assert (code, found) == (1, [("u", ["1", "-2"]), ("v", None), ("w", ["0", "1/4"])])


def test_model_options(record, table):
    a, b, c = doubles(6)
    assert record(table(a=a, y=3 * a + 7), "--intercept")["coef"] == ["3", "7"]
    path = table(a=a, b=b, y=a / 2 - 5 * b)
    assert record(path, "--denominator", 4, "--bounds", "0,-9", "inf")["coef"] == ["1/2", "-5"]
    assert record(path, "--max-denominator", 2, "--seed", 1, "--time-limit", 60)["coef"]
    assert record(path, "--denominator", 1)["coef"] is None
    assert record(path, "--bounds", -4, 4)["coef"] is None
    root = repr(2**0.5)
    path = table(a=a, b=b, c=c, y=2**0.5 * a - c)
    assert record(path, "--alphabet", f"-1,0,{root}")["coef"] == [root, "0", "-1"]
    first, *others = record(path, "--real", "A")["coef"]
    assert (float(Fraction(first)), others) == (pytest.approx(2**0.5), ["0", "-1"])


def test_errors_from_a_column(record, table):
    a, b, w = doubles(6)
    errors = 10.0 ** -np.arange(7, 13)
    result = record(table(a=a, b=b, y=4 * a - b + w * errors / 4, dy=errors), "--noise", "dy")
    assert result["status"] in ("likely", "unique")
    assert (result["columns"], result["coef"]) == (["a", "b"], ["4", "-1"])


def test_a_corrupt_row_is_named_by_its_line(run, record, table):
    a, b, _ = doubles(200)
    y = 2 * a + 3 * b
    y[4] += 0.7312
    path = table(a=a, b=b, y=y)
    result = record(path)
    assert (result["suspect_rows"], result["suspect_lines"]) == ([4], [6])
    assert "ow 5 (line 6)" in result["message"]
    assert "row 5 (line 6)" in run(path)[1]


def test_pictures(run, tmp_path, monkeypatch):
    pytest.importorskip("matplotlib")
    assert run(DEMO, "--plot", tmp_path / "fit.png")[0] == 0
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    code, _, err = run(DEMO, "--plot", tmp_path / "fit.png")
    assert code == 2
    assert 'pip install ".[plot]"' in err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["missing.csv"], "missing.csv: No such file"),
        ([DEMO, "--target", "z"], "no column 'z'"),
        ([DEMO, "--noise", "dy"], "neither a number nor"),
        ([DEMO, "--denominator", "0"], "denominator"),
        ([DEMO, "--bounds", "abc", "5"], "'abc' is not a number"),
        ([DEMO, "--json", "--latex"], "exclude each other"),
        ([DEMO, "--plot", "fit.doc"], "must end in"),
        ([DEMO, "--unknown"], "No such option"),
    ],
)
def test_bad_input_is_exit_code_2(arguments, words, run):
    code, out, err = run(*arguments)
    assert (code, out) == (2, "")
    assert words in err


@pytest.mark.parametrize("arguments", [["solve", "--help"], ["solve", "-"]])
def test_help_and_bad_input_do_not_wait_for_the_compiler(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "exactfit", *arguments]
    done = subprocess.run(command, input="a,y\n1,2\n3,abc\n", capture_output=True, text=True)
    assert "Usage" in done.stdout or "standard input, row 2 (line 3), column 'y'" in done.stderr
    assert "numba" not in done.stderr


def test_compiling_is_announced_once_and_loading_is_not(tmp_path):
    (tmp_path / "tiny.py").write_text(
        "from exactfit.runtime.compiling import kernel\n"
        "@kernel\ndef half(x: float): return x / 2\n"
        "@kernel\ndef twice(x: float): return x * 2\n"
    )
    script = (
        "from exactfit.cli import app, main\n"
        "app.app.command('tiny')(lambda: __import__('tiny').half(1.0) and None)\n"
        "main(['tiny'])"
    )
    options = {"cwd": tmp_path, "capture_output": True, "text": True, "check": True}
    first, second = (subprocess.run([sys.executable, "-c", script], **options) for _ in range(2))
    assert first.stderr.count("exactfit: compiling") == 1
    assert first.stdout == second.stdout == second.stderr == ""


def test_a_closed_pipe_leaves_no_traceback():
    pipe = subprocess.PIPE
    with subprocess.Popen([*COMMAND, "solve", DEMO, "-q"], stdout=pipe, stderr=pipe) as process:
        process.stdout.close()
        assert b"Error" not in process.stderr.read()


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_a_batch_streams_and_ctrl_c_ends_it_quietly(table):
    rng = random.Random(0)
    columns = {f"x{i}": [f"{rng.getrandbits(300)}e-90"] for i in range(100)}
    hard = {f"hard{i}": [f"{rng.getrandbits(303)}e-90"] for i in range(100)}
    path = table(**columns, easy=columns["x0"], **hard)
    command = [*COMMAND, "solve", path, "-t", "easy,hard*", "--time-limit", "100", "--json"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert json.loads(process.stdout.readline())["target"] == "easy"
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == 130


def test_a_rounded_target_keeps_its_own_digits(record, tmp_path):
    X = np.random.default_rng(0).normal(size=(6, 2))
    path = tmp_path / "rounded.csv"
    path.write_text("".join(f"{a!r},{b!r},{3 * a - 2 * b:.2f}\n" for a, b in X.tolist()))
    assert record(path, "--denominator", 1, "--bounds", -5, 5)["status"] == "unique"
