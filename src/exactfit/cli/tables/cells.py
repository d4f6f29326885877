"""Telling names, labels and damaged numbers apart among the cells that are not numbers."""

import re
from collections.abc import Sequence

from exactfit.cli.tables.marks import is_readable

SPREADSHEET_ERROR = r"#(?:N/[AD]|NV\b|GETTING_DATA|[¡¿]?[A-Z][A-Z/0]+[!?])"
MISSING = (
    r"(?i)^(?:[+-]?nan|<?n/?a>?|null|none|missing|indeterminate|[.?]|[\u2013\u2014-]*|err:5\d\d"
    rf"|{SPREADSHEET_ERROR})$"
)

_OVERFLOW = re.compile(r"(?i)[+-]?(?:inf|infinity|∞)|\*{3,}|#{3,}|\.\.\.|…")
_DATE_OR_TIME = re.compile(
    r"(?i)\d{1,4}([-/.])\w{1,3}\1\d{1,4}\b|\d{4}-[qw]?\d\d?$|\d\d?:\d\d"
    r"|(?:\d\d?\.? )?[^\W\d]{3,9}\.? (?:\d\d?, )?(?:19|20)\d\d$"
)
_STARTS_AS_NUMBER = re.compile(r"\W{0,3}\d")
_HOLDS_DECIMALS = re.compile(r"^\W{0,3}\d+[.,]\d|\d{8}")


def is_missing(cell: str) -> bool:
    """Whether the cell stands where a program failed to write a number."""
    return bool(re.match(MISSING, cell) or _OVERFLOW.fullmatch(cell))


def is_date(cell: str) -> bool:
    return bool(_DATE_OR_TIME.match(cell))


def is_name(cell: str) -> bool:
    """Whether the cell could head a column.

    >>> [is_name(cell) for cell in ("2*pi", "x^0.5", "0.25x", "NaN", "7")]
    [True, True, False, False, False]
    """
    return not (_HOLDS_DECIMALS.search(cell) or is_missing(cell) or is_readable(cell))


def is_label(cell: str) -> bool:
    """Whether the cell was never meant as a number.

    >>> [is_label(cell) for cell in ("run 7", "2024-01-31", "EUR 3.50", "12 kg", "n/a")]
    [True, True, False, False, False]
    """
    if is_missing(cell) or is_readable(cell):
        return False
    return is_date(cell) or not _STARTS_AS_NUMBER.match(cell)


def is_numeric(cell: str) -> bool:
    """Whether the cell is a number, or surely stands for one."""
    return bool(cell) and not (is_name(cell) or is_label(cell))


def counts_up(cells: Sequence[object]) -> bool:
    """Whether the cells count from 0 or from 1."""
    return all(str(cell) == str(n) for n, cell in enumerate(cells, int(str(cells[0]) == "1")))
