"""The subcommands, one line each."""

from typing import Annotated

import typer

from exactfit.cli import identify, least_squares, plan, relation, reproduce, solve, starting

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("exactfit", version("exactfit"))
        raise typer.Exit


@app.callback()
def _root(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Find the exact integer or rational coefficients of y = X b from a few precise samples."""
    context.with_resource(starting.rare_collections())
    context.with_resource(starting.CompilingNotice())


app.command("solve")(solve.command)
app.command("least-squares")(least_squares.command)
app.command("relation", cls=relation.Command, context_settings=relation.SETTINGS)(relation.command)
app.command("identify", cls=relation.Command)(identify.command)
app.command("plan")(plan.command)
app.command("reproduce")(reproduce.command)
