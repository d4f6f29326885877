"""exactfit relation: an integer relation among numbers, or the minimal polynomial of one."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option
from typer.core import TyperCommand

from exactfit.cli import options, report
from exactfit.errors import InputError

if TYPE_CHECKING:
    from exactfit.cli.tables import Table
    from exactfit.numbers.matrix import Data

SETTINGS = {"ignore_unknown_options": True}  # `command` refuses them, and says where to look
_NEGATIVE = re.compile(r"-(?:[^-a-z]|[ij])")


class Command(TyperCommand):
    """Hides negative numbers behind a space, lest -q be found in -1.5q3 or -x in -0x1f."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        return super().parse_args(ctx, [f" {a}" if _NEGATIVE.match(a) else a for a in args])


def command(
    values: Annotated[
        list[str],
        Argument(
            metavar="VALUES|FILE",
            help="Numbers, each as VALUE or NAME=VALUE; or a table with one row of them, one "
            "column, or several rows that must all hold. - is standard input.",
        ),
    ],
    max_degree: Annotated[
        int | None,
        Option(
            "--max-degree",
            "--degree",
            metavar="N",
            help="Find the minimal polynomial of one number, up to this degree.",
        ),
    ] = None,
    max_terms: options.MaxTerms = None,
    columns: options.Columns = None,
    exclude: options.Exclude = None,
    noise: Annotated[
        str | None, Option(metavar="NUMBER", help="A bound on the error of every value.")
    ] = None,
    exact: options.Exact = False,
    time_limit: options.TimeLimit = None,
    seed: options.Seed = 0,
    n_jobs: Annotated[int | None, Option(metavar="N", help="Workers; -1 for all cores.")] = None,
    header: options.Header = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    skip_missing: options.SkipMissing = False,
    as_json: options.Json = False,
    latex: options.Latex = False,
    sympy: options.Sympy = False,
    quiet: options.Quiet = False,
) -> None:
    """Find an integer relation, or a minimal polynomial.

    The exit code is 0 with one answer, 1 with none or several, and 2 for bad input.
    """
    from exactfit.cli import results
    from exactfit.cli.tables import Hints, read_table
    from exactfit.numbers.convert import is_number

    form = results.choose_form(json=as_json, latex=latex, sympy=sympy)
    values = [value.removeprefix(" ") for value in values]
    for value in values:
        if value.startswith("--"):
            raise InputError(f"there is no option {value[:40]!r}; see exactfit relation --help")
    if len(values) == 1 and not is_number(values[0].rpartition("=")[2]):
        table = read_table(values[0], Hints(header, decimal, sheet))
        data = _from_table(table, columns, exclude, exact, skip_missing)
        for note in () if quiet else table.notes:
            report.complain(note)
    elif columns or exclude:
        raise InputError("--columns and --exclude choose from a file, but numbers were given")
    else:
        data = _from_arguments(values, exact)

    from exactfit.cli.interrupts import winding_up
    from exactfit.problems.minimal_polynomial import minimal_polynomial
    from exactfit.problems.relation import relation

    shared: dict[str, Any] = {
        "noise": noise,
        "time_limit": time_limit,
        "seed": seed,
        "n_jobs": n_jobs,
    }
    if max_degree is None and data.real.shape[1] == 1:
        raise InputError(
            "a relation needs two numbers; for the polynomial of one, give --max-degree"
        )
    if max_degree is not None and data.real.shape != (1, 1):
        raise InputError(
            "--max-degree asks for the polynomial of one number, but there are several"
        )
    if max_degree is not None and max_terms is not None:
        raise InputError("--max-terms is for a relation, and cannot go with --max-degree")
    with winding_up():
        if max_degree is None:
            fit = relation(data, max_terms=max_terms, progress=not quiet, **shared)
        else:
            fit = minimal_polynomial(data, max_degree, progress=not quiet, **shared)
        if not results.write_all([fit], 1, form):
            raise Exit(1)


def _from_arguments(arguments: list[str], exact: bool) -> Data:
    from exactfit.cli.tables.table import distinct
    from exactfit.numbers.convert import from_columns

    pieces = [argument.rpartition("=") for argument in arguments]
    names = (name or f"x{count}" for count, (name, _, _) in enumerate(pieces, 1))
    return from_columns(
        [[value] for _, _, value in pieces],
        exact=exact,
        names=distinct(names, "the list of values"),
        place=lambda _, column: f"value {column + 1}",
        name="the list of values",
    )


def _from_table(
    table: Table,
    columns: list[str] | None,
    exclude: list[str] | None,
    exact: bool,
    skip_missing: bool,
) -> Data:
    """The chosen columns. A single one lists the values, and a column of labels names them."""
    from exactfit.cli.loading import complete_rows
    from exactfit.cli.tables.cells import is_label
    from exactfit.cli.tables.selection import number_columns, select
    from exactfit.cli.tables.table import distinct
    from exactfit.numbers.arithmetic import as_row

    dropped = select(table.names, exclude or (), table.source)
    listed = select(table.names, columns, table.source) if columns else range(len(table.header))
    chosen = [column for column in listed if column not in dropped]
    before = len(table.notes)
    chosen = chosen if columns else number_columns(table, chosen)
    if not chosen:
        raise InputError(f"{table.source} has no column of numbers")
    on_labels = slice(before, len(table.notes))
    with complete_rows([(table, chosen)], skip_missing):
        data = table.data(chosen, exact=exact)
    count = data.real.shape[0]
    if len(chosen) > 1 or count == 1:
        return data
    names = tuple(f"x{row + 1}" for row in range(count))
    for cells in table.columns:
        if isinstance(cells[0], str) and any(map(is_label, cells)):
            names = distinct(map(lambda cell, name: cell or name, cells, names), table.source)
            del table.notes[on_labels]
            break
    return replace(as_row(data), names=names)
