"""exactfit least-squares: the best coefficients on a grid, for a table of noisy data."""

from typing import Annotated, Any

from typer import Option

from exactfit.cli import options, report
from exactfit.dialect import Rows
from exactfit.errors import InputError


def command(
    file: options.File,
    target_file: options.TargetFile = None,
    targets: options.Targets = None,
    columns: options.Columns = None,
    exclude: options.Exclude = None,
    k: Annotated[int, Option("-k", "--k", metavar="N", help="How many vectors to rank.")] = 2,
    denominator: Annotated[
        str, Option(metavar="N", help="The coefficients are multiples of 1/N.")
    ] = "1",
    bounds: options.Bounds = None,
    real: options.Real = None,
    intercept: options.Intercept = False,
    real_intercept: Annotated[
        bool, Option("--real-intercept", help="Add a constant term that may be any real number.")
    ] = False,
    sigma: Annotated[
        str | None,
        Option(metavar="NUMBER|COLUMN", help="The standard deviation of the noise in each row."),
    ] = None,
    cov: Annotated[
        str | None, Option(metavar="FILE", help="The noise's covariance matrix, or its variances.")
    ] = None,
    gaussian: Annotated[
        bool, Option(help="With complex data, whether the coefficients are complex too.")
    ] = True,
    time_limit: options.TimeLimit = None,
    n_jobs: options.Jobs = None,
    header: options.Header = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    skip_missing: options.SkipMissing = False,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
) -> None:
    """Rank the exact coefficients that fit noisy data best.

    The exit code is 0, or 2 for bad input. The output says whether the ranking is proved.
    """
    from dataclasses import replace

    from exactfit.cli import loading, results
    from exactfit.cli.tables import Hints, read_table
    from exactfit.numbers.arithmetic import take

    if sigma is not None and cov is not None:
        raise InputError("--sigma and --cov exclude each other")
    if skip_missing and cov is not None:
        raise InputError("--skip-missing and --cov exclude each other")
    problem = loading.load(
        file,
        target_file,
        targets=targets,
        columns=columns,
        exclude=exclude,
        errors={"sigma": sigma},
        exact=True,
        hints=Hints(header, decimal, sheet),
        skip_missing=skip_missing,
    )
    for note in () if quiet else problem.notes:
        report.complain(note)
    free, noise = problem.positions(real) + [-1] * real_intercept, None
    if cov is not None:
        table = read_table(cov, Hints(decimal=decimal))
        noise = table.data(range(len(table.columns)), exact=True)

    from exactfit.cli.interrupts import winding_up
    from exactfit.problems.least_squares import least_squares
    from exactfit.runtime.effort import Effort

    with winding_up(), results.errors_in_file_terms(problem.table):
        for column, name in enumerate(problem.Y.names or ()):
            found = least_squares(
                problem.X,
                replace(take(problem.Y, columns=[column]), names=(name,)),
                k,
                denominator,
                loading.bounds_of(bounds),
                free,
                noise if sigma is None else _variances(problem.errors["sigma"]),
                intercept=intercept or real_intercept,
                gaussian=gaussian,
                time_limit=time_limit,
                n_jobs=n_jobs,
                progress=not quiet,
            )
            found = found.reworded(report.CommandDialect())
            print(found.to_json() if as_json else "\n" * (column > 0) + found.text(brief=False))
            if Effort.interrupted_at is not None:
                break


def _variances(sigma: Any) -> Any:
    from exactfit.numbers.convert import as_vector

    data = as_vector(sigma, "--sigma", exact=True)
    sizes = data.real.rational().midpoints()[:, 0]
    if data.imaginary is not None or (sizes <= 0).any():
        place = (", ", Rows([int((sizes <= 0).argmax())])) if len(sizes) > 1 else ()
        raise InputError("--sigma", *place, ": must be a positive real number")
    return sizes**2
