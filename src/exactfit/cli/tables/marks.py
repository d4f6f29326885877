"""Decimal commas and thousands separators, translated into what the number grammar reads."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from exactfit.errors import InputError
from exactfit.numbers.grammar import is_number

_GAPS = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}\N{RIGHT SINGLE QUOTATION MARK}"
_WITHOUT_SEPARATORS = str.maketrans("", "", _GAPS + ".,")
_GROUPED = {
    decimal: re.compile(
        rf"([+\N{{MINUS SIGN}}-]?)([1-9]\d{{0,2}}(?:[{_GAPS}{other}]\d{{3}})++)([{decimal}]\d*)?"
    )
    for decimal, other in (".,", ",.")
}
_SEPARATOR = re.compile(f"[,{_GAPS}]")


class Marks(NamedTuple):
    """A way of writing numbers, known by its decimal mark."""

    decimal: str

    def plain(self, cell: str) -> str:
        """The cell with a decimal point and no grouping; as it was, if that makes no number.

        >>> Marks(",").plain("-1.234,5"), Marks(".").plain("1,234.5"), Marks(".").plain("1,5")
        ('-1234.5', '1234.5', '1,5')
        """
        if grouped := _GROUPED[self.decimal].fullmatch(cell):
            sign, whole, fraction = grouped.groups("")
            return sign + whole.translate(_WITHOUT_SEPARATORS) + fraction.replace(",", ".")
        if self.decimal == "," and "," in cell and is_number(pointed := cell.replace(",", ".")):
            return pointed
        return cell

    def reads(self, cell: str) -> bool:
        return is_number(self.plain(cell))


POINT, COMMA = Marks("."), Marks(",")


def is_readable(cell: str) -> bool:
    """Whether the cell is a number under either decimal mark."""
    return POINT.reads(cell) or COMMA.reads(cell)


def find_marks(
    cells: Iterable[tuple[int, str]], commas_likely: bool, place: Callable[[int], str]
) -> Marks | None:
    """The marks that the cells, each given with its line, show; None if none needs translating."""
    marked = [(line, cell) for line, cell in cells if "." in cell or _SEPARATOR.search(cell)]
    foreign = [
        (line, cell)
        for line, cell in marked
        if _SEPARATOR.search(cell) and not is_number(cell) and is_readable(cell)
    ]
    if not foreign:
        return None
    points = any(
        "." in cell and POINT.reads(cell) and not _GROUPED[","].fullmatch(cell)
        for _, cell in marked
    )
    if points:
        return POINT
    if not all(POINT.reads(cell) for _, cell in foreign):
        return COMMA
    doubtful = next(((line, cell) for line, cell in foreign if "," in cell), None)
    if doubtful is None:
        return POINT
    if commas_likely:
        return COMMA
    line, cell = doubtful
    raise InputError(
        f"{place(line)}: {cell!r} may be {POINT.plain(cell)} or {COMMA.plain(cell)};"
        " name the decimal mark with --decimal . or --decimal ,"
    )
