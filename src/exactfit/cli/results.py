"""Fits on standard output, in the file's terms: rows count from 1 and options are flags."""

import json
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from exactfit.cli import report
from exactfit.cli.tables import Table
from exactfit.dialect import Dialect
from exactfit.errors import InputError, require
from exactfit.results import formats, formulas, picture
from exactfit.results.fit import Fit
from exactfit.results.notes import note

_WIDEST = 100


def choose_form(**flags: bool) -> str:
    chosen = [form for form, wanted in flags.items() if wanted]
    if len(chosen) > 1:
        raise InputError(f"--{chosen[0]} and --{chosen[1]} exclude each other")
    return chosen[0] if chosen else "text"


def check_picture_path(path: str) -> None:
    """Refuse before the search what would fail after it."""
    require("matplotlib", "plot")
    if Path(path).suffix.lower() not in (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".eps"):
        raise InputError(f"--plot {path}: the name must end in .png, .svg, .pdf, .jpg or .eps")
    if not Path(path).parent.is_dir():
        raise InputError(f"--plot {path}: there is no folder {Path(path).parent}")


def write_all(
    fits: Iterable[Fit], count: int, form: str, table: Table | None = None, plot: str | None = None
) -> bool:
    """Write each of `count` fits as it arrives, and say whether all have coefficients."""
    solved, dialect = True, report.CommandDialect(*[table.row_name] if table else [])
    for number, fit in enumerate(fits, 1):
        fit = fit.reworded(dialect)
        if form == "text" and count > 1:
            print("\n" * (number > 1) + f"== {formulas.printable(str(fit.target))} ==")
        print(_text(fit, form, table, dialect))
        if plot is not None:
            path = Path(plot)
            path = path.with_stem(f"{path.stem}-{number}") if count > 1 else path
            picture.draw(fit, first=1).savefig(path, dpi=120)
        solved &= fit.coef is not None
        if note("interrupted") in fit.notes:
            break
    return solved


@contextmanager
def errors_in_file_terms(table: Table) -> Iterator[None]:
    """Renumber the rows and columns in what the library refuses."""
    try:
        yield
    except InputError as error:
        raise InputError(report.CommandDialect(table.row_name).say(*error.pieces)) from None


def _text(fit: Fit, form: str, table: Table | None, dialect: Dialect) -> str:
    if form == "json":
        lines = table.lines if table else ()
        suspects = [int(lines[row]) for row in fit.suspect_rows] if len(lines) else []
        return json.dumps(formats.as_record(fit) | {"suspect_lines": suspects})
    if form == "text":
        width = min(shutil.get_terminal_size((_WIDEST, 0)).columns, _WIDEST)
        return formats.as_text(fit, width, brief=False, dialect=dialect)
    # A bare formula has no room for its verdict.
    print(formulas.printable(f"{fit.status}: {fit.message}"), file=sys.stderr)
    if fit.coef is None:
        return "None" if form == "sympy" else f"% {fit.status}"
    return formulas.sympy_source(fit) if form == "sympy" else fit.latex()
