"""exactfit identify: a closed form for a number."""

from typing import Annotated

from typer import Argument, Exit, Option

from exactfit.cli import options
from exactfit.errors import InputError


def command(
    number: Annotated[str, Argument(metavar="NUMBER", help="With all the digits that are right.")],
    constants: Annotated[
        list[str] | None,
        Option("--constant", metavar="NAME=VALUE", help="One more constant to try; repeat it."),
    ] = None,
    noise: Annotated[
        str | None, Option(metavar="NUMBER", help="A bound on the error of the number.")
    ] = None,
    exact: options.Exact = False,
    time_limit: options.TimeLimit = None,
    seed: options.Seed = 0,
    n_jobs: options.Jobs = None,
    as_json: options.Json = False,
    latex: options.Latex = False,
    sympy: options.Sympy = False,
    quiet: options.Quiet = False,
) -> None:
    """Find a closed form for a number, if its digits show one.

    The exit code is 0 with an answer, 1 with none or only guesses, and 2 for bad input.
    """
    from exactfit.cli import results

    form = results.choose_form(json=as_json, latex=latex, sympy=sympy)
    named = {}
    for item in constants or ():
        name, _, value = item.rpartition("=")
        if not name or name in named:
            raise InputError(f"--constant {item[:40]!r}: give NAME=VALUE, and each name once")
        named[name] = value

    from exactfit.cli.interrupts import winding_up
    from exactfit.problems.identify import identify

    with winding_up():
        fit = identify(
            number.strip(),
            named,
            noise=noise,
            exact=exact,
            time_limit=time_limit,
            seed=seed,
            n_jobs=n_jobs,
            progress=not quiet,
        )
        if not results.write_all([fit], 1, form):
            raise Exit(1)
