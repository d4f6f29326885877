"""exactfit solve: the exact coefficients of a table."""

from contextlib import closing
from typing import Annotated

from typer import Exit, Option

from exactfit.cli import options, report
from exactfit.cli.scheduler import connected


def command(
    file: options.File,
    target_file: options.TargetFile = None,
    targets: options.Targets = None,
    columns: options.Columns = None,
    exclude: options.Exclude = None,
    intercept: options.Intercept = False,
    denominator: Annotated[
        str | None,
        Option(metavar="N", help="A multiple of the common denominator; 1 for integers."),
    ] = None,
    max_denominator: Annotated[
        str | None, Option(metavar="N", help="The largest common denominator allowed.")
    ] = None,
    bounds: options.Bounds = None,
    alphabet: Annotated[
        str | None,
        Option(metavar="VALUES", help="The only values allowed, separated by commas."),
    ] = None,
    max_terms: options.MaxTerms = None,
    dependent: Annotated[
        str,
        Option(metavar="report|drop", help="drop: of dependent columns, use only the earliest."),
    ] = "report",
    real: options.Real = None,
    noise: Annotated[
        str | None,
        Option(metavar="NUMBER|COLUMN", help="A bound on the noise in y, or a column of bounds."),
    ] = None,
    sigma: Annotated[
        str | None,
        Option(metavar="NUMBER|COLUMN", help="The standard deviation of the noise, likewise."),
    ] = None,
    exact: options.Exact = False,
    max_candidates: Annotated[
        int, Option(metavar="N", help="How many vectors to list if several fit.")
    ] = 2,
    any_solution: Annotated[
        bool, Option("--any-solution", help="Stop at the first allowed vector that fits.")
    ] = False,
    time_limit: options.TimeLimit = None,
    seed: options.Seed = 0,
    n_jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    header: options.Header = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    skip_missing: options.SkipMissing = False,
    as_json: options.Json = False,
    latex: options.Latex = False,
    sympy: options.Sympy = False,
    plot: Annotated[
        str | None, Option(metavar="FILE", help="Save a picture: .png, .svg or .pdf.")
    ] = None,
    quiet: options.Quiet = False,
) -> None:
    """Find the exact coefficients of y = X b from a table.

    The exit code is 0 if every target has coefficients, 1 if not, and 2 for bad input.
    """
    from exactfit.cli import loading, results
    from exactfit.cli.tables import Hints

    form = results.choose_form(json=as_json, latex=latex, sympy=sympy)
    if plot is not None:
        results.check_picture_path(plot)
    problem = loading.load(
        file,
        target_file,
        targets=targets,
        columns=columns,
        exclude=exclude,
        errors={"noise": noise, "sigma": sigma},
        exact=exact,
        hints=Hints(header, decimal, sheet),
        skip_missing=skip_missing,
    )
    for note in () if quiet else problem.notes:
        report.complain(note)
    free = problem.positions(real)

    from exactfit.cli.interrupts import winding_up
    from exactfit.problems.batches import solve_each

    fits = solve_each(
        problem.X,
        problem.Y,
        denominator=denominator,
        max_denominator=max_denominator,
        bounds=loading.bounds_of(bounds),
        alphabet=None if alphabet is None else [item.strip() for item in alphabet.split(",")],
        max_terms=max_terms,
        dependent=dependent,
        noise=problem.errors.get("noise"),
        sigma=problem.errors.get("sigma"),
        exact=exact,
        real=free,
        intercept=intercept,
        max_candidates=max_candidates,
        any_solution=any_solution,
        time_limit=time_limit,
        seed=seed,
        n_jobs=n_jobs,
        progress=not quiet,
    )
    with (
        connected(scheduler),
        winding_up(),
        closing(fits),
        results.errors_in_file_terms(problem.table),
    ):
        solved = results.write_all(fits, problem.Y.real.shape[1], form, problem.table, plot)
    if not solved:
        raise Exit(1)
