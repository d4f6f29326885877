"""One grammar for numbers as Python, C, Fortran, PARI, Mathematica and Arb print them."""

import math
import re
import sys

from flint import fmpq

from exactfit.numbers import limits
from exactfit.numbers.scalars import (
    DOUBLE_BITS,
    MISSING,
    NOT_A_NUMBER,
    NOT_FINITE,
    ZERO,
    Ball,
    Number,
    Real,
    Unreadable,
    make_ball,
    make_binary,
    make_float,
    make_ratio,
    midpoint,
    parse_integer,
)

# Every repeat of a character is possessive and no group repeats freely, so matching takes linear
# time on any text. No group is possessive: Python before 3.11.5 gets those wrong.
_BODY = r"(?:\d++(?:\.\d*+)?|\.\d++)"
_POWER = r"(?: *+[edq]|\*\^)"
_DECIMAL = rf"{_BODY}(?:{_POWER}[+-]?+\d++)?"
_HEX_BODY = r"(?:[\da-f]++(?:\.[\da-f]*+)?|\.[\da-f]++)"
_TERM = (  # one real number, loosely: enough to find where the parts of a complex one end
    rf"(?:\[[^\]]*+\]|0x{_HEX_BODY}(?:p[+-]?+\d++)?|\d++ *+/ *+\d++"
    rf"|{_BODY}(?:``?+(?:-?+{_BODY})?)?(?:{_POWER}[+-]?+\d++)?)"
)


def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


_PLAIN = _compiled(rf"({_BODY})(?:{_POWER}([+-]?+\d++))?")
_FORTRAN = _compiled(r"(\d*+\.\d++)([+-]\d{3,4}+)")  # a wide exponent pushes the letter out
_RATIO = _compiled(r"(\d++) *+/ *+(\d++)")
_HEX = _compiled(rf"0x({_HEX_BODY})(?:p([+-]?+\d++))?")
_MARKED = _compiled(rf"({_BODY})(?:`|(``?+)(-?+{_BODY}))(?:{_POWER}([+-]?+\d++))?")
_BALL = _compiled(rf"([+-]?+{_DECIMAL})? *+\+/- *+({_DECIMAL})")
_COMPLEX = _compiled(
    rf"(?:([+-]?+ *+{_TERM}) *+(?=[+-]))?((?:[+-] *+){{0,2}})"
    rf"(?:(?:({_TERM}) *+\*?+ *+)?(?:im|i|j)|i *+\* *+({_TERM}))"
)
_SPECIAL = _compiled(r"[+-]?+(?:s?nan|inf|infinity|oo|indeterminate)")
_SPELLINGS = str.maketrans(
    {"\N{MINUS SIGN}": "-", "\N{PLUS-MINUS SIGN}": "+/-", "\N{NO-BREAK SPACE}": " "}
)


def is_number(text: str) -> bool:
    """Whether the text is a finite number within the limits.

    >>> [is_number(text) for text in ("1.35 E-19", "0.3`20", "1 - 2*I", "2024-01", "nan")]
    [True, True, True, False, False]

    A bare ``i`` is far more often a column's name than a number, so it does not count.
    """
    try:
        parse(text)
    except Unreadable:
        return False
    return any(map(str.isdigit, text))


def parse(text: str) -> Number:
    """Read one real or complex number, or raise `Unreadable`."""
    text = text.strip().lower()
    if len(text) > 5 * limits.MAX_DIGITS:
        raise Unreadable(limits.TOO_LONG)
    if not text.isascii():
        text = text.translate(_SPELLINGS)
    if (real := _real(text)) is not None:
        return real, None
    if parts := _COMPLEX.fullmatch(_unwrapped(text, "()")):
        first, signs, before, after = parts.groups()
        real = _real(first) if first else ZERO
        imaginary = _real("-" * (signs.count("-") % 2) + (before or after or "1"))
        if real is not None and imaginary is not None:
            return real, imaginary
    if not text:
        raise Unreadable(MISSING)
    raise Unreadable(NOT_FINITE if _SPECIAL.fullmatch(text) else NOT_A_NUMBER)


def _unwrapped(text: str, brackets: str) -> str:
    return text[1:-1].strip() if text[:1] + text[-1:] == brackets else text


def _real(text: str) -> Real | None:
    minus = "-" if text.startswith("-") else ""
    sign = -1 if minus else 1
    rest = text[1:].lstrip(" ") if text.startswith(("+", "-")) else text
    if found := _PLAIN.fullmatch(rest) or _FORTRAN.fullmatch(rest):
        return minus + _decimal(*found.groups())
    if found := _RATIO.fullmatch(rest):
        top, bottom = (parse_integer(_decimal(part)) for part in found.groups())
        return make_ratio(sign * top, bottom)
    if found := _HEX.fullmatch(rest):
        return _hexadecimal(sign, *found.groups())
    if found := _MARKED.fullmatch(rest):
        body, mark, amount, power = found.groups()
        return _marked(minus + _decimal(body, power), mark, amount)
    if not rest.startswith("["):
        return _ball(1, text, is_rounded=True)
    return _ball(sign, _unwrapped(rest, "[]"), is_rounded=False)


def _exponent(text: str, limit: int = limits.MAX_EXPONENT) -> int:
    if abs(value := float(text)) > limit:
        raise Unreadable(limits.TOO_FAR)
    return int(value)


def _decimal(body: str, power: str | None = None) -> str:
    if len(body) - body.count(".") > limits.MAX_DIGITS:
        raise Unreadable(limits.TOO_LONG)
    return body if power is None else f"{body}e{_exponent(power)}"


def _hexadecimal(sign: int, body: str, power: str | None) -> Real:
    whole, point, places = body.partition(".")
    mantissa = sign * int(whole + places, 16)
    if not point and power is None:
        return make_ratio(mantissa, 1)
    exponent = _exponent(power or "0", limits.MAX_BINARY_EXPONENT) - 4 * len(places)
    return make_binary(mantissa, exponent, max(mantissa.bit_length(), DOUBLE_BITS))


def _marked(decimal: str, mark: str | None, amount: str | None) -> Real:
    """Mathematica: one backquote gives significant digits, two give places, a bare one a double."""
    middle = midpoint(decimal)
    if amount is None:
        if sys.float_info.min <= abs(value := float(decimal)) < math.inf or not middle:
            return make_float(value)
        return make_ball(middle, abs(middle) / 2 ** (DOUBLE_BITS - 1))
    whole = _exponent(amount)
    factor = fmpq(math.ceil(1000 * 10 ** (whole - float(amount))), 1000)
    radius = factor * fmpq(10) ** -whole
    return make_ball(middle, radius * abs(middle) if mark == "`" else radius)


def _ball(sign: int, text: str, is_rounded: bool) -> Ball | None:
    """In brackets the radius allows for the printing, as Arb's does. Without, it may not."""
    if not (found := _BALL.fullmatch(text)):
        return None
    middle, spread = (str(parse(part or "0")[0]) for part in found.groups())
    radius = midpoint(spread)
    if is_rounded and not middle.lstrip("-").isdigit():
        body, _, power = middle.partition("e")
        radius += fmpq(10) ** (int(power or 0) - len(body.partition(".")[2]))
    return make_ball(sign * midpoint(middle), radius)
