"""The largest input that is read. Anything beyond is refused before it costs time or memory."""

from exactfit.errors import InputError

MAX_DIGITS = 250_000  # of one number
MAX_EXPONENT = 250_000  # decimal, of either sign
MAX_ROWS = 20_000_000
MAX_COLUMNS = 100_000
MAX_DENSE_COLUMNS = 5_000  # for the calls that have no use for a sparse answer
MAX_ENTRIES = 250_000_000
MAX_TOTAL_DIGITS = 400_000_000  # of a table, once each column is aligned on its last place

BITS_PER_DIGIT = 3.321928094887362
MAX_BITS = int(MAX_DIGITS * BITS_PER_DIGIT) + 1
MAX_BINARY_EXPONENT = int(MAX_EXPONENT * BITS_PER_DIGIT) + 1

TOO_LONG = f"has more than the limit of {MAX_DIGITS:,} digits"
TOO_FAR = f"has an exponent beyond the limit of {MAX_EXPONENT:,}"


def check_shape(rows: int, columns: int, name: str, stored: int | None = None) -> None:
    """Refuse a table that is empty or too large. Of a sparse one, the `stored` entries count."""
    if rows == 0 or columns == 0:
        raise InputError(f"{name} is empty: it has no {'columns' if rows else 'rows'}")
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns if stored is None else stored, MAX_ENTRIES, "entries"),
    ):
        if count > limit:
            raise InputError(f"{name} has more than the limit of {limit:,} {what}")


def check_dense(columns: int, name: str) -> None:
    if columns > MAX_DENSE_COLUMNS:
        raise InputError(f"{name} has more than the limit of {MAX_DENSE_COLUMNS:,} columns")


def check_total_digits(digits: float, widest: str) -> None:
    """Refuse a table whose exact form is too large; `widest` names the place most to blame."""
    if digits > MAX_TOTAL_DIGITS:
        raise InputError(
            f"{widest}: holding the table exactly takes about {digits:,.0f} digits, more than the"
            f" limit of {MAX_TOTAL_DIGITS:,}; use fewer rows or a narrower range of magnitudes"
        )
