"""Lists and matrices as Mathematica, PARI, MATLAB, Python and NumPy print them."""

import re

from exactfit.cli.tables.layout import build_table
from exactfit.cli.tables.splitting import SPACED_CELL
from exactfit.cli.tables.table import Hints, Row, Table
from exactfit.errors import InputError
from exactfit.numbers import limits

# Arb's [1.5 +/- 2e-9] is a number, not a list.
_BALL = r"\[[^\[\]{},;+±]*(?:\+[^\[\]{},;+±/]+)?(?:\+/-|±)[^\[\]{},;]*\]"
_PROMPT = r"In\[\d+\]:=|\? |gp >|>>> "
_COMMENT = (
    rf"\(\*[^*]*(?:\*(?!\))[^*]*)*\*\)|(?m:^ *(?:#|//|\\\\|```|%(?!\d+ =)|{_PROMPT}).*$|^>(?= ))"
)
# What may come before the first bracket: comments, "name =" and "array(".
_START = re.compile(
    rf"(?:\s|{_COMMENT})*(?P<name>(?:Out\[\d+\](?://\w+)?|%?\w+) *:?=\s*)?(?:[\w.]+\()?(?!{_BALL})"
    r"(?=\{|\[\s*(?:\[|(?:['\"(+\N{MINUS SIGN}-]|np\.\w+\(|mpf\(')*(?:\.?\d|I,)))"
)
_END = re.compile(r"(?:,\s*(?:dtype|shape)=.*)?[\s~);]*\Z")
_LIST = re.compile(rf"[\[{{]([^\[\]{{}}]*(?:{_BALL}[^\[\]{{}}]*)*)[\]}}]")  # with none inside it
_WRAPPER = re.compile(r"(?:np\.\w+|mpf|Decimal)\(([^()]*)\)")
_PADDING = re.compile(r" +(?=[+-][\d.]+(?:e[+-]\d+)?j)")  # NumPy aligns imaginary parts
_CITATION = re.compile(r"[\[{][^\[\]{};\n]*[\]}]")  # or any other title or label in brackets
_ELISION = re.compile(r"\.\.\.|…|<<\d+>>|\[\+\+\+\]")
_SHORT_LINE = 37  # half of NumPy's width: it wraps no shorter line between two numbers


def read(text: str, source: str, hints: Hints) -> Table | None:
    if not (start := _START.match(text)):
        return None
    body = re.sub(_COMMENT, lambda comment: "\n" * comment[0].count("\n"), text[start.end() :])
    end = max(body.rfind("]"), body.rfind("}")) + 1
    is_closed = _END.match(body, end)
    if not is_closed and _CITATION.match(body):
        return None
    if elision := _ELISION.search(body):
        line = text.count("\n", 0, start.end()) + body.count("\n", 0, elision.start()) + 1
        raise InputError(
            f"{source}, line {line}: {elision[0]!r} stands for numbers that were not printed;"
            " write them all, as numpy.savetxt does"
        )
    # With each innermost list as a NUL, only rows and one pair of brackets may be left.
    outline = re.sub(r"[\s,~]", "", _LIST.sub("\0", body[:end] if is_closed else body))
    if not re.fullmatch(r"\0+|\[\0+\]|\{\0+\}", outline):
        raise InputError(
            f"{source} is not one list or matrix: its brackets read"
            f" {re.sub(chr(0) + '+', ' rows ', outline)[:60]!r}. Close each bracket, and give X and"
            " y as one matrix or as two files"
        )
    # Only a matrix in MATLAB's style may end its rows with no more than a new line.
    is_typed = outline == "\0" and (start["name"] or 0 < body.find("\n") < _SHORT_LINE)
    breaks = r";|(?<![,\s])[^\S\n]*\n(?!\s*,)" if is_typed and body[0] == "[" else ";"
    pieces = (piece for found in _LIST.findall(body) for piece in re.split(breaks, found))
    lists = list(map(_cells, filter(str.strip, pieces)))
    if len(lists) == 1 and len(lists[0]) > limits.MAX_DENSE_COLUMNS:  # too long for a row
        lists = [[cell] for cell in lists[0]]
    return build_table([Row(*pair) for pair in enumerate(lists, 1)], source, hints, "item")


def _cells(row: str) -> list[str]:
    row = " ".join(_WRAPPER.sub(r"\1", row).split()).removesuffix(",")
    cells = row.split(",") if "," in row else SPACED_CELL.findall(_PADDING.sub("", row))
    return [_plain(cell.strip()) for cell in cells]


def _plain(cell: str) -> str:
    """These programs print a float that is whole as "3.", and the imaginary unit as "I"."""
    if cell in ("I", "-I"):
        return cell.replace("I", "1*I")
    return cell[:-1] if re.fullmatch(r"-?\d+\.", cell) else cell.strip("'\"")
