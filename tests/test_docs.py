"""The manual: its examples run, and its links lead somewhere."""

import doctest
import inspect
import re
import shlex
import shutil
from dataclasses import fields
from pathlib import Path

import pytest

import exactfit
from exactfit.cli import main

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^(?:\$ |(?=exactfit ))(.*)\n((?:(?!\$ |exactfit ).*\n)*)", re.MULTILINE)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def text_of(page):
    return page.read_text(encoding="utf-8")


def commands(page):
    """The words of each shell command, and the output shown below it."""
    blocks = [block for kind, block in FENCED.findall(text_of(page)) if kind != "pycon"]
    found = [match for block in blocks for match in COMMAND.findall(block)]
    return [(shlex.split(line, comments=True), shown) for line, shown in found]


def can_run(words):
    """All but the long experiments, and what needs a cluster or a file of the reader's."""
    files = [word for word in words if re.fullmatch(r"\w+\.csv", word)]
    return {"reproduce", "--scheduler"}.isdisjoint(words) and all(
        map(Path.exists, map(Path, files))
    )


def starts_as_shown(printed, shown):
    return doctest.OutputChecker().check_output(f"{shown} ...", f"{printed} end", FLAGS)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", text_of(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def for_pages(wanted=bool):
    return pytest.mark.parametrize("page", [*filter(wanted, PAGES)], ids=lambda page: page.name)


@pytest.fixture
def scratch_folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@for_pages(lambda page: ">>> " in text_of(page))
def test_python_examples(page, scratch_folder):
    outcome = doctest.testfile(
        str(page), module_relative=False, verbose=False, optionflags=FLAGS, encoding="utf-8"
    )
    assert outcome.attempted
    assert not outcome.failed


@for_pages(commands)
def test_shell_examples(page, scratch_folder, capsys):
    for (program, *words), shown in commands(page):
        if program == "cat":
            Path(words[0]).write_text(shown, encoding="utf-8")
        elif program == "exactfit":
            runs = can_run(words)
            with pytest.raises(SystemExit) as stop:
                main(words if runs else [*words, "--help"])
            printed, complaints = capsys.readouterr()
            assert stop.value.code == 0, (words, printed, complaints)
            if runs:
                assert starts_as_shown(printed, shown), printed


@for_pages()
def test_links_and_paths(page):
    prose = FENCED.sub("", text_of(page))
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    for path in re.findall(r"`(\w+/[\w/]+\.py)`", prose):
        if not any((folder / path).exists() for folder in (ROOT, ROOT / "src" / "exactfit")):
            broken.append(path)
    assert not broken


def test_the_readme_lists_every_page():
    readme = text_of(ROOT / "README.md")
    assert not [page for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme]


def test_the_api_page_has_every_name_option_and_field():
    listed = set(re.findall(r"`(\w+)", text_of(ROOT / "docs" / "api.md")))
    options = inspect.signature(exactfit.solve).parameters
    assert {*dir(exactfit), *options, *(field.name for field in fields(exactfit.Fit))} <= listed
