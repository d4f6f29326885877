"""Reading a table from a file, whose format is told by its content."""

from bs4.dammit import UnicodeDammit

from exactfit.cli.tables import arrays, brackets, documents, files, latex, text, workbook
from exactfit.cli.tables.table import Hints, Table
from exactfit.errors import InputError

__all__ = ["Hints", "Table", "read_table"]


def read_table(path: str, hints: Hints | None = None) -> Table:
    """Read a file, or standard input for "-". `Table.data` then gives the numbers."""
    hints = hints or Hints()
    if hints.decimal not in (None, ".", ","):
        raise InputError(f"--decimal must be . or , but it is {hints.decimal!r}")
    table = _read(path, "standard input" if path == "-" else path, hints)
    table.choose_marks(hints.decimal)
    return table


def _read(path: str, source: str, hints: Hints) -> Table:
    content = files.content_of(path, source)
    if table := arrays.read(content, source) or workbook.read(content, source, hints):
        return table
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    if (nul := decoded.find("\0")) >= 0:
        line = decoded.count("\n", 0, nul) + 1
        raise InputError(
            f"{source} is not text: line {line} holds a NUL, as do binary files and UTF-16 with no"
            " byte-order mark; save it as CSV in UTF-8"
        )
    joined = text.whole_lines(decoded)
    is_unchanged = joined is decoded and decoded.isascii() and len(decoded) == len(content)
    decoded, utf8 = joined, content if is_unchanged else None
    del content  # a large file need not be held a third time
    return (
        documents.read(decoded, source, hints)
        or brackets.read(decoded, source, hints)
        or latex.read(decoded, source, hints)
        or text.read(decoded, source, hints, utf8)
    )
