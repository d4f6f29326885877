"""Lines of text as rows of cells. A number may hold spaces or a comma, so numbers decide."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from exactfit.cli.tables.cells import SPREADSHEET_ERROR
from exactfit.cli.tables.marks import is_readable
from exactfit.cli.tables.table import Row
from exactfit.errors import InputError
from exactfit.numbers import limits

SPACES, WIDE_SPACES = " ", "  "
_DELIMITERS = ",", ";", "\t", "|", WIDE_SPACES, SPACES  # the earlier wins a tie

COMMENT = re.compile(rf"\s*(?!{SPREADSHEET_ERROR})(?:[#%!]+|//)")
_DECORATION = re.compile(r"\s*(?:```\w*|sep=.|\"sep=.\"|[\s|:+=-]*---[\s|:+=-]*|===+|\x1a)\s*")
_END_COMMENT = re.compile(rf"(?<=[\d\]])\s+(?!{SPREADSHEET_ERROR}|#\d)#[^\"]*$")
SPACED_CELL = re.compile(
    r'"[^"]*"|(?:\[[^\[\]]*\]|\([^()]*\)'
    r"|(?<=[\d.]) (?=[Ee][+-]?\d+(?![\w.]))"  # 1.35 E-19
    r"|(?<=[\d.\]]) (?:[+-]|\+/-|\N{PLUS-MINUS SIGN}) (?=[\d.\[Ii])"  # 1 + 2*I
    r"|(?<=\d) (?=I\b)|[^ \t\[(]\d*|[\[(])+"
)
_WIDE_GAP = re.compile(r"[ \t]{2,}|\t")
_SCORED_LINES, _SCORED_LENGTH = 30, 1000
_WORDS_IN_CELL = 7  # the most that a number has: [1 +/- 2] + [3 +/- 4]j


def split_rows(lines: Iterable[str], delimiter: str, source: str, first: int = 1) -> Iterator[Row]:
    """The rows that hold anything, numbered from the line `first`."""
    content = (_content(line, delimiter, source) for line in lines)
    if delimiter in (SPACES, WIDE_SPACES):
        split = SPACED_CELL.findall if delimiter == SPACES else _WIDE_GAP.split
        for number, line in enumerate(content, first):
            if line := line.strip():
                yield Row(number, [cell.strip('"') for cell in split(line)])
        return
    csv.field_size_limit(2**31 - 1)
    reader = csv.reader(
        (f"{line}\n" for line in content), delimiter=delimiter, skipinitialspace=True
    )
    number = first
    for cells in reader:
        if any(cells := list(map(str.strip, cells))):
            yield Row(number, cells)
        number = first + reader.line_num


def _content(line: str, delimiter: str, source: str) -> str:
    if COMMENT.match(line) or (len(line) < _SCORED_LENGTH and _DECORATION.fullmatch(line)):
        return ""
    if len(line) > 2 * limits.MAX_COLUMNS:  # refuse a huge line before it is split
        words = len(line.split(None, _WORDS_IN_CELL * (limits.MAX_COLUMNS + 1)))
        cells = words // _WORDS_IN_CELL if " " in delimiter else line.count(delimiter)
        limits.check_shape(1, max(1, cells), source)
    return _END_COMMENT.sub("", line) if "#" in line else line


def find_delimiter(lines: Sequence[str]) -> str:
    """The delimiter that puts most digits into numbers, then most rows at one width.

    >>> [find_delimiter([line]) for line in ("1,5,2", "1,5;2", "1.35 E-19 2 + 3*I")]
    [',', ';', ' ']
    """
    filled = [line for line in lines if line.strip() and not COMMENT.match(line)]
    sample = [
        re.sub(r"\d{9,}", "1" * 9, line[: 8 * limits.MAX_DIGITS])[:_SCORED_LENGTH]
        for line in filled[-_SCORED_LINES:]
    ]

    def merit(delimiter: str) -> tuple[int, bool, int]:
        rows: list[Row] = []
        with suppress(InputError):
            rows.extend(split_rows(sample, delimiter, ""))
        numbers = "".join(cell for row in rows for cell in row.cells if is_readable(cell))
        widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
        regular = max(widths.values(), default=0)
        return sum(map(str.isdigit, numbers)), 2 * regular > len(rows), regular

    best = max(_DELIMITERS, key=merit)
    # A number among words, in one cell or in a footer, is no reason to split all at spaces.
    if best == SPACES and merit("\t")[2] > merit(SPACES)[2]:
        return "\t"
    if best == SPACES and 2 * sum(line[0] == "|" for line in sample) > merit(SPACES)[2]:
        return "|"
    return best if merit(best)[1] or not any(";" in line or "," in line for line in sample) else ","
