"""Telling names, labels and damaged numbers apart among the cells that are not numbers."""

import re

from exactfit.cli.tables.marks import is_readable

SPREADSHEET_ERROR = r"#(?:N/A|DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|SPILL!|CALC!)"

_MISSING = re.compile(
    rf"[+-]?(?:nan|inf|infinity)|n/?a|null|none|indeterminate|\*{{3,}}|{SPREADSHEET_ERROR}", re.I
)
_DATE_OR_TIME = re.compile(r"\d{1,4}([-/.])\w{1,3}\1\d{1,4}\b|\d{4}-[qw]?\d\d?$|\d\d?:\d\d", re.I)
_STARTS_AS_NUMBER = re.compile(r"\W{0,3}\d")
_HOLDS_DECIMALS = re.compile(r"^\W{0,3}\d+[.,]\d|\d{8}")


def is_missing(cell: str) -> bool:
    """Whether the cell stands where a program failed to write a number."""
    return bool(_MISSING.fullmatch(cell))


def is_name(cell: str) -> bool:
    """Whether the cell could head a column.

    >>> [is_name(cell) for cell in ("2*pi", "x^0.5", "0.25x", "NaN", "7")]
    [True, True, False, False, False]
    """
    return bool(cell) and not (
        _HOLDS_DECIMALS.search(cell) or is_missing(cell) or is_readable(cell)
    )


def is_label(cell: str) -> bool:
    """Whether the cell was never meant as a number.

    >>> [is_label(cell) for cell in ("run 7", "2024-01-31", "$3.50", "12 kg", "n/a")]
    [True, True, False, False, False]
    """
    if not cell or is_missing(cell) or is_readable(cell):
        return False
    return bool(_DATE_OR_TIME.match(cell)) or not _STARTS_AS_NUMBER.match(cell)
