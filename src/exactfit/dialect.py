"""How a message names an option, a call, a row or a column. The command has a dialect too."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias


class Option(NamedTuple):
    """An option by its keyword, and the value to give it: "" for any, None if none is meant."""

    name: str
    value: object = None


class Call(NamedTuple):
    name: str


class Rows(NamedTuple):
    """Rows of the user's table, counted from 0."""

    indices: Sequence[int]


class Column(NamedTuple):
    position: int


Piece: TypeAlias = str | Option | Call | Rows | Column


class Dialect:
    """Python's way of speaking.

    >>> Dialect().say("in ", Rows([2, 5]), ", pass ", Option("exact", True))
    'in rows 2, 5, pass exact=True'
    """

    def say(self, *pieces: Piece) -> str:
        return "".join(map(self._spell, pieces))

    def option(self, name: str, value: object = None) -> str:
        is_word = isinstance(value, str) and value.isalpha()
        return name if value is None else f'{name}="{value}"' if is_word else f"{name}={value}"

    def call(self, name: str) -> str:
        return name

    def rows(self, indices: Sequence[int]) -> str:
        return f"row{'s' * (len(indices) > 1)} {', '.join(map(str, indices))}"

    def column(self, index: int) -> str:
        return f"column {index}"

    def _spell(self, piece: Piece) -> str:
        match piece:
            case Option(name, value):
                return self.option(name, value)
            case Call(name):
                return self.call(name)
            case Rows(indices):
                return self.rows(indices)
            case Column(index):
                return self.column(index)
        return piece


PYTHON = Dialect()
