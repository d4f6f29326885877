"""What is typed on the command line arrives as it was meant."""

import json

import pytest

from exactfit.cli import main


@pytest.fixture
def run(capsys):
    def call(*arguments):
        with pytest.raises(SystemExit):
            main([*map(str, arguments), "--json"])
        out, err = capsys.readouterr()
        return json.loads(out) if out else None, err

    return call


@pytest.mark.parametrize("value", ["-1.5q3", "-.15Q4", "-0x5dc", "-[1.5q3 +/- 1]", "-1500+0j"])
def test_no_option_is_found_inside_a_negative_number(value, run):
    assert run("relation", value, 3000, "--exact")[0]["coef"] == ["2", "1"]
    assert run("relation", "-q", "--exact", 3000, value)[0]["coef"] == ["1", "2"]


def test_negative_numbers_as_the_values_of_options(run, tmp_path):
    (path := tmp_path / "table").write_text("-1,b,y\n-1,1000,1500\n")
    found, _ = run("solve", path, "--bounds", "-1.5q3,0", "-0x5dc,0", "--denominator", 1)
    assert found["coef"] == ["-1500", "0"]
    assert run("relation", path, "-c", "-1,b", "--n-jobs", "-1")[0]["coef"] == ["1000", "1"]


def test_repeated_names_are_refused(run):
    assert "the name 'a' is repeated" in run("relation", "a=1", "a=2")[1]


@pytest.mark.parametrize("command", ["solve", "least-squares", "relation"])
def test_each_command_can_skip_missing_values(command, run, tmp_path):
    (path := tmp_path / "table").write_text("a,y\n1,2\n5,\n3,6\n4,8\n")
    assert "missing value" in run(command, path)[1]
    found, notes = run(command, path, "--skip-missing")
    assert found
    assert "skipped 1 row with a missing value, out of 4; the first is row 2 (line 3)" in notes
