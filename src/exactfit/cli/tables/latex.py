"""Tables in LaTeX: a tabular or a matrix, or only its rows."""

import re

from exactfit.cli.tables.layout import build_table
from exactfit.cli.tables.table import Hints, Row, Table
from exactfit.errors import InputError

_GROUP = r"\{(?:[^{}]|\{[^{}]*\})*\}"
_TABLE = re.compile(
    rf"\\begin\{{((?:tabular|longtable|array)[x*]?(?=\}}((?:\[\w\]|{_GROUP})*))|\w*matrix)\}}"
    r"(?(2)\2)(.*?)\\end\{\1\}",
    re.S,
)
_BARE_ROW = re.compile(r"^[^&\n]*&.*\\\\ *(?:\\hline *)?$", re.M)
_SPELLINGS = [
    (rf"\\(?:hline|(?:top|mid|bottom)rule|addlinespace|end\w*(?:head|foot))|\\c(?:line|midrule)"
     rf"(?:\(\w+\))?{_GROUP}|\\(?:h?phantom|caption|label){_GROUP}", ""),
    (r"(?<!\\)\$|\\[(),;!]", ""),
    (r"\\(?:text(?:rm|bf|it|tt)?|math(?:rm|bf|it|tt)|num|bm|emph)\s*(?=\{)", ""),
    (r"(?<![\d\s}])\s*\\[dt]?frac\{(-?\d+)\}\{(\d+)\}", r"\1/\2"),
    (r"\s*\\(?:times|cdot)\s*10\^(\d(?!\d)|\{[+-]?\d+\})", r"e\1"),
    (r"\\pm\b", "±"),
    (r"\\([$%_#&])", r"\1"),
    (r"[{}]", ""),
]  # fmt: skip


def read(text: str, source: str, hints: Hints) -> Table | None:
    if "\\" not in text:
        return None
    text = re.sub(r"(?<!\\)%.*", "", text)
    tables = list(_TABLE.finditer(text))
    if len(tables) > 1:
        raise InputError(f"{source} holds {len(tables)} LaTeX tables; keep one of them")
    if not tables and not _BARE_ROW.search(text):
        return None
    if tables and re.search(r"@\{[.,]\}", tables[0][2] or ""):
        raise InputError(f"{source} splits its numbers over two columns with @{{.}}; join them")
    start, end = tables[0].span(3) if tables else (0, len(text))
    rows, line = [], text.count("\n", 0, start) + 1
    for piece in re.split(r"\\\\(?:\[[\d.-]+\w\w\])?|\\tabularnewline", text[start:end]):
        line += piece.count("\n")
        if any(cells := list(map(_plain, re.split(r"(?<!\\)&", piece)))):
            rows.append(Row(line, cells))
    return build_table(rows, source, hints)


def _plain(cell: str) -> str:
    cell = re.sub(rf"\\multicolumn\{{1\}}{_GROUP}", "", cell)
    for spelling, plain in _SPELLINGS:
        cell = re.sub(spelling, plain, cell.strip())
    return cell.strip()
