"""The command line: tables in, reports out.

A subcommand is a module with a `command` function and one line in `app`. It takes its common
options from `options`, reads files with `tables.read_table` or `loading.load`, and prints with
`report`. It imports NumPy and the solver inside `command`, so that --help stays instant. It raises
InputError for bad input and ``typer.Exit(1)`` when it has no result; `main` does the rest.
"""

import sys
from collections.abc import Sequence

from exactfit.errors import InputError

BAD_INPUT = 2
INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command and exit; what a user can cause ends in a message, not a traceback."""
    try:
        _run(arguments)
    except (KeyboardInterrupt, SystemError) as error:
        if not _is_interrupt(error):
            raise
        sys.exit(INTERRUPTED)


def _is_interrupt(error: BaseException | None) -> bool:
    """Numba wraps a Ctrl-C that arrives during a kernel in one SystemError or more."""
    return isinstance(error, KeyboardInterrupt) or (
        error is not None and _is_interrupt(error.__cause__)
    )


def _run(arguments: Sequence[str] | None) -> None:
    from exactfit.cli import report
    from exactfit.cli.app import app

    report.prepare_output()
    try:
        app(arguments, prog_name="exactfit", windows_expand_args=False)
    except InputError as error:
        report.complain(report.CommandDialect().say(*error.pieces))
    except ImportError as error:
        report.complain(str(error))
    except OSError as error:
        report.complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        report.complain("the problem does not fit in memory; use fewer rows or columns")
    sys.exit(BAD_INPUT)
