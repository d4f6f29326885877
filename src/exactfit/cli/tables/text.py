"""Tables in text: delimited or aligned."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from exactfit.cli.tables.cells import is_name
from exactfit.cli.tables.layout import SAMPLE_ROWS, Layout, find_layout
from exactfit.cli.tables.splitting import COMMENT, SPACES, find_delimiter, split_rows
from exactfit.cli.tables.table import Hints, Table
from exactfit.numbers import limits

LARGE = 1 << 20  # characters from which the kernels repay their loading
_CACHED = 1 << 18  # bytes that stay in the cache between two looks
_FILLED_LINE = re.compile(r"^[^\S\n]*[^\s#%!].*", re.M)
_WRAPPED_LINE = re.compile(r"^(?![^\S\n]*(?:[#!]|//|%(?!\d+ =)))(?:.*(?<!\\)\\\n)+.*", re.M)
_WRAP = re.compile(r"(?<=[\d.`]{10})\\\n *|\\\n")  # an indent inside a long number is no gap


def whole_lines(text: str) -> str:
    """One kind of line end, and no line wrapped with a backslash. Lines keep their numbers."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\\" not in text:
        return text
    return _WRAPPED_LINE.sub(lambda line: _WRAP.sub("", line[0]) + "\n" * line[0].count("\n"), text)


def read(text: str, source: str, hints: Hints, utf8: bytes | None = None) -> Table:
    """`utf8` is the same text as bytes, if those are at hand."""
    count = text.count("\n") if utf8 is None else _count_lines(utf8)
    limits.check_shape(max(1, count - SAMPLE_ROWS), 1, source)
    ends = [line.end() for line in islice(_FILLED_LINE.finditer(text), SAMPLE_ROWS)]
    head = text[: max(ends, default=0)].split("\n")
    delimiter = find_delimiter(head)
    is_large = len(text) >= LARGE and count > SAMPLE_ROWS
    rows = tail = list(split_rows(head if is_large else text.split("\n"), delimiter, source))
    if is_large:
        start = len(text)
        for _ in range(SAMPLE_ROWS):  # rsplit would copy the rest
            start = text.rindex("\n", 0, start)
        last = text[start + 1 :].split("\n")
        tail = list(split_rows(last, delimiter, source, count + 2 - len(last)))
    layout = find_layout(rows, tail, source, hints, "line", spaced=delimiter == SPACES)
    if hints.header is None and not any(layout.header):
        layout.header = _commented_header(layout, head, delimiter) or layout.header
    if not is_large:
        return replace(layout.table(rows), delimiter=delimiter)
    from exactfit.cli.tables import large  # loads its kernels

    ending = b"" if text.endswith("\n") else b"\n"
    table = large.read((utf8 or text.encode()) + ending, layout, delimiter)
    return replace(table, delimiter=delimiter)


def _count_lines(utf8: bytes) -> int:
    """Several times as fast as `bytes.count`."""
    array = np.frombuffer(utf8, np.uint8)
    blocks = (array[at : at + _CACHED] for at in range(0, len(utf8), _CACHED))
    return sum(int(np.count_nonzero(block == ord("\n"))) for block in blocks)


def _commented_header(layout: Layout, lines: Sequence[str], delimiter: str) -> list[str] | None:
    """The names in the comment just above the numbers, where numpy.savetxt puts them."""
    above = next(filter(str.strip, reversed(lines[: layout.lines.start - 1])), "")
    if comment := COMMENT.match(above):
        for separator in delimiter, ",", SPACES:
            for _, names in split_rows([above[comment.end() :].strip(" ")], separator, ""):
                if len(names) == len(layout.header) and _are_names(names):
                    return names
    return None


def _are_names(cells: Sequence[str]) -> bool:
    prose = any(cell.endswith(":") or not re.search(r"\w", cell) for cell in cells if cell)
    return not prose and 2 * sum(map(is_name, cells)) >= len(cells)
