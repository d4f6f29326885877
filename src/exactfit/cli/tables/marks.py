"""Decimal commas, thousands separators and money, translated into what the number grammar reads."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from exactfit.numbers.grammar import is_number
from exactfit.numbers.limits import MAX_DIGITS

_GAPS = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}\N{RIGHT SINGLE QUOTATION MARK}"
_WITHOUT_SEPARATORS = str.maketrans("", "", _GAPS + ".,")
_SIGN = "[+\N{MINUS SIGN}-]?"
_GROUPED = {
    decimal: re.compile(rf"({_SIGN})([1-9]\d{{0,2}}(?:[{_GAPS}{other}]\d{{3}})+)([{point}]\d*)?")
    for decimal, point, other in ((".", ".", ","), (",", ",", "."), ("", ".", ""))
}
_CURRENCY = re.compile(
    r"(?:US|AU?|CA?|NZ|HK|R)?\$|[£¥\u20a0-\u20c0]|(?<![^\W\d])(?:USD|EUR|GBP|JPY|CHF|CNY|CAD|AUD|NZD"
    r"|INR|KRW|BRL|MXN|RUB|SEK|NOK|DKK|PLN|CZK|HUF|TRY|ZAR|SGD|HKD|kr\.?|zł|Kč)(?![^\W\d])"
)
_AMOUNT = rf"[\d.,](?:[\d.,{_GAPS}]*\d)?"
_MONEY = re.compile(rf"({_SIGN})\s*({_AMOUNT})|\(\s*({_AMOUNT})\s*\)|({_AMOUNT})-")
_DOLLARS = re.compile(r"(?<!R)[$£][\s(-]*\d")  # whoever writes these writes a decimal point
_USUAL = re.compile(r"-?[0-9]{1,999}(?:\.[0-9]{1,999})?")  # spares the grammar most calls
_DRESSED = re.compile(r"[^0-9.eE+-]|-$")


class Marks(NamedTuple):
    """A way of writing numbers, known by its decimal mark: "" if nothing shows it."""

    decimal: str = ""

    def plain(self, cell: str) -> str:
        """The cell with a decimal point and nothing else; as it was, if that makes no number.

        >>> Marks(",").plain("-1.234,5"), Marks(".").plain("($1,234.5)"), Marks(".").plain("1,5")
        ('-1234.5', '-1234.5', '1,5')
        """
        if len(cell) > 2 * MAX_DIGITS or not (self.decimal == "," or _DRESSED.search(cell)):
            return cell
        bare = _amount(cell)
        if grouped := _GROUPED[self.decimal].fullmatch(bare):
            sign, whole, fraction = grouped.groups("")
            return sign + whole.translate(_WITHOUT_SEPARATORS) + fraction.replace(",", ".")
        bare = bare.replace(",", ".") if self.decimal == "," else bare
        return bare if bare == cell or is_number(bare) else cell


POINT, COMMA = Marks("."), Marks(",")


def _amount(cell: str) -> str:
    """The cell with no currency at either end, and with a minus for an accountant's negative."""
    before, *after = _CURRENCY.split(cell)
    if len(after) > 1 or (after and all(re.search(r"\d", side) for side in (before, *after))):
        return cell
    rest = "".join([before, *after]).strip()
    if not (money := _MONEY.fullmatch(rest)):
        return "0" if after and rest == "-" else cell  # an accountant's zero
    return money[1] + money[2] if money[2] else f"-{money[3] or money[4]}"


def currencies(cells: Sequence[str]) -> dict[str, int]:
    """Each currency among the cells, with the index of one that has it."""
    return {found[0]: at for at, cell in enumerate(cells) if (found := _CURRENCY.search(cell))}


def is_readable(cell: str) -> bool:
    """Whether the cell is a number under either decimal mark."""
    if _USUAL.fullmatch(cell):
        return True
    return is_number(POINT.plain(cell)) or is_number(COMMA.plain(cell))


def with_sure_point(number: str) -> str:
    """A number that its file stores as such, in a form whose point cannot pass for grouping."""
    return f"{number}e0" if number[-4:-3] == "." and number[-3:].isdecimal() else number


def find_marks(cells: Sequence[str]) -> tuple[Marks, int | None]:
    """The marks that the cells show; if they leave it open, the index of one with two readings.

    >>> find_marks(["1.200", "7,5"]), find_marks(["7", "1.200"])
    ((Marks(decimal=','), None), (Marks(decimal=''), 1))
    """
    has_commas, doubtful = False, None
    for index, cell in enumerate(cells):
        if "." not in cell and "," not in cell:
            continue
        pointed, commaed = POINT.plain(cell), COMMA.plain(cell)
        if not is_number(pointed):
            has_commas = has_commas or is_number(commaed)
        elif pointed == commaed or not is_number(commaed) or _DOLLARS.search(cell):
            return POINT, None
        elif doubtful is None or ("," in cell and "," not in cells[doubtful]):
            doubtful = index
    return (COMMA, None) if has_commas else (Marks(), doubtful)
