"""Numbers of any size as text. `str` refuses integers of more than 4,300 digits; FLINT does not."""

from decimal import MAX_EMAX, MIN_EMIN, ROUND_HALF_EVEN, Context, Decimal
from fractions import Fraction

from flint import fmpz

from exactfit.numbers.limits import BITS_PER_DIGIT


def integer_text(value: int) -> str:
    """All the digits of an integer.

    >>> len(integer_text(10**5000))
    5001
    """
    return str(fmpz(int(value)))


def fraction_text(value: Fraction | int) -> str:
    """A fraction in full.

    >>> fraction_text(Fraction(-3, 4)), fraction_text(Fraction(8, 2))
    ('-3/4', '4')
    """
    top = integer_text(value.numerator)
    return top if value.denominator == 1 else f"{top}/{integer_text(value.denominator)}"


def decimal_text(value: Fraction | int, digits: int) -> str:
    """A fraction rounded to `digits` significant digits, less the zeros that end an exact one.

    >>> decimal_text(Fraction(2, 3), 5), decimal_text(Fraction(1, 4), 5), decimal_text(10**30, 2)
    ('0.66667', '0.25', '1.0e+30')
    """
    return str(_rounded(value, digits)).lower()


def rough(value: Fraction | int) -> Decimal:
    """Three significant digits, at exponents where a float would overflow or vanish.

    >>> rough(Fraction(1, 3 * 10**500))
    Decimal('3.33E-501')
    """
    return _rounded(value, 3) if value else Decimal(0)


def _rounded(value: Fraction | int, digits: int) -> Decimal:
    top, bottom = fmpz(abs(int(value.numerator))), fmpz(int(value.denominator))
    places = digits + 2 - int((top.bit_length() - bottom.bit_length()) / BITS_PER_DIGIT)
    scale = fmpz(10) ** abs(places)
    quotient, rest = divmod(top * scale, bottom) if places > 0 else divmod(top, bottom * scale)
    text = f"{quotient}{int(rest != 0)}"  # the last digit breaks what only looks like a tie
    spare = min(len(text) - len(text.rstrip("0")), max(places + 1, 0), len(text) - 1)
    text = f"{'-' * (value < 0)}{text[: len(text) - spare]}e{spare - places - 1}" if top else "0"
    context = Context(digits, ROUND_HALF_EVEN, MIN_EMIN, MAX_EMAX, clamp=0, traps=[])
    return context.create_decimal(text)
