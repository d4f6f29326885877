"""Where the digits of plain decimals lie in a block of text, found with no object per cell."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Positions = NDArray[np.intp]
Bytes = NDArray[np.uint8]

_NEWLINE, _POINT, _MINUS, _PLUS, _ZERO, _E = b"\n.-+0e"
_EXPONENT_DIGITS = 5  # the general reader judges longer ones against the limit


class Digits(NamedTuple):
    """For each cell, what `numbers.decimals.Decimals` calls by these names."""

    exponents: Positions
    digits: Positions
    kept: Positions
    whole: NDArray[np.bool_]


def tidy(block: bytes, delimiter: str) -> bytes | None:
    """The block with commas for delimiters; None if it holds more than decimals and spaces."""
    alphabet = bytearray(256)
    for old, new in zip(b"0123456789+-.eE \t\n", b"0123456789+-.ee  \n", strict=True):
        alphabet[old] = new
    if delimiter.strip(" "):
        alphabet[ord(delimiter)] = ord(",")
    block = block.translate(alphabet)
    return None if b"\0" in block else block


def measure(block: bytes, width: int, delimited: bool) -> Digits | None:
    """Measure tidy lines; None unless each holds `width` plain decimals.

    >>> measure(b"-0.01250, 3e2\\n", 2, delimited=True).digits
    array([[4, 1]])
    """
    text = np.frombuffer(b"\n" + block, np.uint8)
    inside = (text > _PLUS - 1) & (text != ord(","))
    edges = np.flatnonzero(inside[1:] != inside[:-1]) + 1
    starts, ends = edges[::2].copy(), edges[1::2].copy()
    if not _is_rectangle(text, starts, ends, width, delimited):
        return None
    letters = _one_in_each(text, _E, starts, ends) if b"e" in block else ends
    points = _one_in_each(text, _POINT, starts, ends)
    if letters is None or points is None:
        return None
    pointed, marked = points < ends, letters < ends
    signed = _is_sign(text[starts])
    powers = _powers(text, letters, ends, marked)
    signs = np.count_nonzero(signed) + np.count_nonzero(_is_sign(text[letters[marked] + 1]))
    if (
        powers is None
        or signs != np.count_nonzero(_is_sign(text))
        or (pointed & (points > letters)).any()
        or (letters - starts - signed - pointed < 1).any()
    ):
        return None
    first = _skip_zeros(text, starts + signed, 1)
    last = _skip_zeros(text, letters - 1, -1)
    after = pointed & (points > first)
    digits = letters - first - after
    kept = (last + 1 - first - (after & (points < last))) * (digits > 0)
    exponents = powers - (letters - points - 1) * pointed
    counts = [part.reshape(-1, width) for part in (exponents, digits, kept)]
    return Digits(counts[0], counts[1], counts[2], (~pointed & ~marked).reshape(-1, width))


def _is_sign(characters: Bytes) -> NDArray[np.bool_]:
    return (characters == _MINUS) | (characters == _PLUS)


def _is_rectangle(
    text: Bytes, starts: Positions, ends: Positions, width: int, delimited: bool
) -> bool:
    newlines = text == _NEWLINE
    breaks = np.flatnonzero(newlines | (text == ord(",")) if delimited else newlines)
    step = 1 if delimited else width
    return bool(
        len(starts) == (len(breaks) - 1) * step == (np.count_nonzero(newlines) - 1) * width
        and (starts[::step] > breaks[:-1]).all()
        and (ends[step - 1 :: step] <= breaks[1:]).all()
        and newlines[breaks[:: width // step]].all()
    )


def _one_in_each(
    text: Bytes, character: int, starts: Positions, ends: Positions
) -> Positions | None:
    """Where each cell has the character, or else its end; None if a cell has it twice."""
    found = np.flatnonzero(text == character)
    if len(found) == len(ends) and (found >= starts).all() and (found < ends).all():
        return found
    cells = np.searchsorted(ends, found)
    if (cells[1:] == cells[:-1]).any():
        return None
    positions = ends.copy()
    positions[cells] = found
    return positions


def _powers(
    text: Bytes, letters: Positions, ends: Positions, marked: NDArray[np.bool_]
) -> Positions | None:
    powers = np.zeros(len(ends), np.intp)
    if marked.any():
        signs, stops = text[letters[marked] + 1], ends[marked]
        lengths = stops - letters[marked] - 1 - _is_sign(signs)
        if lengths.min() < 1 or lengths.max() > _EXPONENT_DIGITS:
            return None
        sizes = sum(
            (text[stops - 1 - place].astype(np.intp) - _ZERO) * (place < lengths) * 10**place
            for place in range(lengths.max())
        )
        powers[marked] = np.where(signs == _MINUS, -sizes, sizes)
    return powers


def _skip_zeros(text: Bytes, positions: Positions, step: int) -> Positions:
    """Move each position past zeros and the point."""

    def blank(characters: Bytes) -> NDArray[np.bool_]:
        return (characters == _ZERO) | (characters == _POINT)

    moving = np.flatnonzero(blank(text[positions]))
    while len(moving):
        positions[moving] = reached = positions[moving] + step
        moving = moving[blank(text[reached])]
    return positions
