"""Tables in text: delimited or aligned."""

import re
from collections.abc import Sequence

from exactfit.cli.tables.cells import is_name
from exactfit.cli.tables.layout import Layout, build_table, find_layout
from exactfit.cli.tables.splitting import COMMENT, SPACES, find_delimiter, split_rows
from exactfit.cli.tables.table import Hints, Table

LARGE = 1 << 20  # characters from which a table is read in blocks
_HEAD = re.compile(r"(?:(?:[^\S\n]*+(?:[#%!].*+)?\n)*+.*+\n?){0,60}")  # lines that hold something


def read(text: str, source: str, hints: Hints) -> Table:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    head = _HEAD.match(text)[0]  # type: ignore[index]
    large = len(text) >= LARGE and len(head) < len(text)
    delimiter = find_delimiter(head.split("\n"))
    lines = (head if large else text).split("\n")
    rows = list(split_rows(lines, delimiter, source))
    layout = find_layout(rows, source, hints.header, spaced=delimiter == SPACES)
    if hints.header is None and not any(layout.header):
        layout = _with_commented_header(layout, lines, delimiter, source)
    table = build_table(rows, layout, source, hints, "line", semicolons=delimiter == ";")
    if not large:
        return table
    from exactfit.cli.tables.large import LargeTable  # loads Numba

    start = sum(len(line) + 1 for line in lines[: layout.first_line - 1])
    return LargeTable(**vars(table), text=text, start=start, delimiter=delimiter, layout=layout)


def _with_commented_header(
    layout: Layout, lines: Sequence[str], delimiter: str, source: str
) -> Layout:
    """Take names from the comment just above the numbers, where numpy.savetxt puts them."""
    above = next(filter(str.strip, reversed(lines[: layout.first_line - 1])), "")
    if comment := COMMENT.match(above):
        for separator in delimiter, ",", SPACES:
            for _, names in split_rows([above[comment.end() :].strip(" ")], separator, source):
                if len(names) == len(layout.header) and _are_names(names):
                    return layout._replace(header=names)
    return layout


def _are_names(cells: Sequence[str]) -> bool:
    prose = any(cell.endswith(":") or not re.search(r"\w", cell) for cell in cells if cell)
    return not prose and 2 * sum(map(is_name, cells)) >= len(cells)
