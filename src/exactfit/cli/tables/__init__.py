"""Reading a table from a file, whose format is told by its content."""

import sys
from pathlib import Path

from charset_normalizer import from_bytes

from exactfit.cli.tables import documents, numpy_files, text, workbook
from exactfit.cli.tables.table import Hints, Table
from exactfit.errors import InputError

__all__ = ["Hints", "Table", "read_table"]

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


def read_table(path: str, hints: Hints | None = None) -> Table:
    """Read a file, or standard input for "-". `Table.data` then gives the numbers."""
    hints = hints or Hints()
    if hints.decimal not in (None, ".", ","):
        raise InputError(f"--decimal must be . or , but it is {hints.decimal!r}")
    source = "standard input" if path == "-" else path
    content = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    if numpy_files.recognises(content):
        return numpy_files.read(content, source)
    if workbook.recognises(content):
        return workbook.read(content, source, hints)
    match = from_bytes(content, cp_isolation=_ENCODINGS, threshold=1).best()
    decoded = str(match)
    if match is None or "\0" in decoded:
        raise InputError(f"{source} is not text, JSON, npy, npz or a workbook")
    del content, match  # a large file need not be held twice
    if documents.recognises(decoded):
        return documents.read(decoded, source, hints)
    return text.read(decoded, source, hints)
