"""Writing results to standard output and complaints to standard error."""

import io
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any

from exactfit.dialect import Dialect

# The options that the command calls otherwise.
_FLAGS = {"constants": "constant", "p": "unknowns", "n": "rows"}


class CommandDialect(Dialect):
    """Options are flags, and rows and columns count from 1, or as `row_name` says.

    >>> CommandDialect().option("exact", True), CommandDialect().option("max_denominator", 9)
    ('--exact', '--max-denominator 9')
    """

    def __init__(self, row_name: Callable[[int], str] = lambda row: f"row {row + 1}") -> None:
        self.row_name = row_name

    def option(self, name: str, value: object = None) -> str:
        flag = "--" + _FLAGS.get(name, name).replace("_", "-")
        return flag if value is None or value is True or value == "" else f"{flag} {value}"

    def call(self, name: str) -> str:
        return "exactfit " + name.replace("_", "-")

    def rows(self, indices: Sequence[int]) -> str:
        return ", ".join(map(self.row_name, indices))

    def column(self, index: int) -> str:
        return f"column {index + 1}"


class _Notes(io.FileIO):
    """Standard error, which may be closed or full: a lost note is no reason to lose the result."""

    def write(self, content: Any) -> int:
        try:
            return super().write(content)
        except OSError:
            return len(content)


def prepare_output() -> None:
    """Write each line at once, and survive a Greek name where the output is not Unicode."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")
    stream: Any = sys.stderr
    if stream is None:  # `print` would take that for standard output
        sys.stderr = open(os.devnull, "w", errors="backslashreplace")  # noqa: SIM115
    elif not stream.isatty() and sys.stderr is sys.__stderr__:
        notes = _Notes(stream.fileno(), "w", closefd=False)
        sys.stderr = io.TextIOWrapper(
            notes, stream.encoding, "backslashreplace", write_through=True
        )


def complain(message: str) -> None:
    print(f"exactfit: {message}", file=sys.stderr)
