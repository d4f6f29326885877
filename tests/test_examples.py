"""Every example runs, passes its own assertions, and writes only where it is told to."""

import runpy
import sys
from pathlib import Path

import pytest

EXAMPLES = sorted((Path(__file__).parent.parent / "examples").glob("*.py"))


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_example(path, tmp_path, monkeypatch, capsys):
    here, pictures = tmp_path / "here", tmp_path / "pictures"
    here.mkdir()
    pictures.mkdir()
    monkeypatch.chdir(here)
    monkeypatch.setattr(sys, "argv", [str(path), str(pictures)])
    runpy.run_path(str(path), run_name="__main__")
    assert capsys.readouterr().out
    assert not any(here.iterdir())
    assert any(pictures.iterdir()) == ("savefig" in path.read_text(encoding="utf-8"))
