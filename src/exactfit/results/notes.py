"""What a result has to say, as data. `wording` makes the sentences."""

from dataclasses import dataclass, replace
from typing import Any, Self

from exactfit.dialect import PYTHON, Dialect
from exactfit.results.wording import sentence


@dataclass(frozen=True)
class Note:
    """One fact about a result: its kind, and the rows, columns and numbers that it concerns.

    >>> Note("suspect_rows", rows=(4,)).text()
    'All rows but row 4 fit: check the data there.'
    """

    __module__ = "exactfit"  # the name that it is pickled under

    kind: str
    rows: tuple[int, ...] = ()
    columns: tuple[str, ...] = ()
    numbers: tuple[Any, ...] = ()

    def text(self, dialect: Dialect = PYTHON) -> str:
        return sentence(self.kind, self.rows, self.columns, self.numbers, dialect)


def note(kind: str, *numbers: Any) -> Note:
    return Note(kind, numbers=numbers)


def message(notes: tuple[Note, ...], dialect: Dialect = PYTHON) -> str:
    return " ".join(each.text(dialect) for each in notes)


class Noted:
    """A result whose `message` is its `notes` in words."""

    message: str
    notes: tuple[Note, ...]

    def reworded(self, dialect: Dialect) -> Self:
        return replace(self, message=message(self.notes, dialect))  # type: ignore[type-var]


__test__ = {"Note": Note}  # doctest passes over a class that names another module
