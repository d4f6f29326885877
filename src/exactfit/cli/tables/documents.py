"""Tables in JSON and JSON Lines. Numbers stay text, so that none passes through a double."""

import json
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactfit.cli.tables.arrays import from_arrays
from exactfit.cli.tables.layout import build_table
from exactfit.cli.tables.marks import is_readable, with_sure_point
from exactfit.cli.tables.table import Hints, Row, Table, distinct
from exactfit.errors import InputError
from exactfit.numbers import limits

_SPACE = re.compile(r"\s*(?:(?://|```).*(?:\n\s*|\Z))*")  # comments and code fences too
_START = re.compile(r"""\{\s*["'}/]|\[\s*(?:[\[{"\]/]|[-+.\deE]+\s*[,\]])""")
_KEY = re.compile(r"""["']\s*:""")


def read(text: str, source: str, hints: Hints) -> Table | None:
    def as_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(members := dict(pairs)) < len(pairs):
            distinct((name for name, _ in pairs), source)
        return members

    def after_space(position: int) -> int:
        return _SPACE.match(text, position).end()  # type: ignore[union-attr]

    if not _START.match(text, position := after_space(0)):
        return None
    decoder = json.JSONDecoder(
        parse_float=with_sure_point, parse_int=str, parse_constant=str, object_pairs_hook=as_object
    )
    documents = []
    try:
        while (position := after_space(position)) < len(text):
            document, position = decoder.raw_decode(text, position)
            documents.append(document)
        return _table(documents[0] if len(documents) == 1 else documents, source, hints)
    except json.JSONDecodeError as error:
        if not _KEY.search(text):
            return None  # a list in some other notation
        near = " ".join(text[max(error.pos - 20, 0) : error.pos + 20].split())
        raise InputError(
            f"{source}, line {error.lineno}: not valid JSON: {error.msg}, near {near!r}"
        ) from None
    except RecursionError:
        raise InputError(f"{source} is nested too deeply to be a table") from None


def _table(document: Any, source: str, hints: Hints) -> Table:
    if isinstance(document, dict):
        return _from_object(document, source, hints)
    if document and all(isinstance(item, dict) for item in document):
        names = list(dict.fromkeys(name for record in document for name in record))
        limits.check_shape(len(document), len(names), source)
        fields = {name: [record.get(name) for record in document] for name in names}
        return from_arrays({name: _array(v, name, source) for name, v in fields.items()}, source)
    if any(isinstance(item, list) and list in map(type, item) for item in document):
        raise InputError(f"{source} is not one list or matrix: it has lists inside its rows")
    rows = [
        Row(number, list(map(_text, item if isinstance(item, list) else [item])))
        for number, item in enumerate(document, 1)
        if item != []
    ]
    return build_table(rows, source, hints, "item")


def _from_object(document: dict[str, Any], source: str, hints: Hints) -> Table:
    values = list(document.values())
    records = [item for item in values if item and isinstance(item, list) and type(item[0]) is dict]
    if len(records) == 1:
        for name, value in document.items():
            is_column = isinstance(value, list) and len(value) == len(records[0])
            if is_column and value is not records[0] and is_readable(_text(value[0])):
                raise InputError(f"{source}: {name!r} lies beside the records; move it into them")
        return _table(records[0], source, hints)
    if values and all(isinstance(value, dict) for value in values):
        if len(values) == 1 and any(isinstance(item, list) for item in values[0].values()):
            return _table(values[0], source, hints)
        if all(name.isdecimal() for name in document) and not all(map(str.isdecimal, values[0])):
            return _table(values, source, hints)  # {row: {column: value}}
        keys = dict.fromkeys(key for column in values for key in column)
        limits.check_shape(len(keys), len(values), source)
        document = {name: [column.get(key) for key in keys] for name, column in document.items()}
    arrays = {
        "" if name in ("data", "rows") else name: _array(value, name, source)
        for name, value in document.items()
    }
    return from_arrays(arrays, source)


def _array(value: Any, name: str, source: str) -> NDArray[np.object_]:
    if not isinstance(value, list):
        return np.array(_text(value), object)
    if not (value and isinstance(value[0], list)):
        return np.array(list(map(_text, value)), object)
    for number, row in enumerate(value, 1):
        if not isinstance(row, list) or len(row) != len(value[0]):
            raise InputError(
                f"{source}, row {number} of {name!r}: expected {len(value[0])} cells, as in row 1"
            )
    return np.array([list(map(_text, row)) for row in value], object)


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value.strip()
    return (
        "" if value is None else str(int(value)) if isinstance(value, bool) else json.dumps(value)
    )
