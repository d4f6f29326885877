"""Tables in spreadsheets: xlsx, xls, xlsb and ods."""

from io import BytesIO
from typing import Any

from exactfit.cli.tables.layout import SAMPLE_ROWS, build_table, find_layout
from exactfit.cli.tables.marks import is_readable
from exactfit.cli.tables.splitting import COMMENT
from exactfit.cli.tables.table import Hints, Row, Table
from exactfit.errors import InputError


def recognises(content: bytes) -> bool:
    return content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def read(content: bytes, source: str, hints: Hints) -> Table:
    """Read the sheet that was asked for, else the one that starts with the most numbers."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(BytesIO(content))
        wanted = hints.sheet and hints.sheet.casefold()
        sheets = {
            name: _rows(book.get_sheet_by_name(name, load_merged_cells=False))
            for name in book.sheet_names
            if wanted in (None, name.casefold())
        }
    except CalamineError as error:
        raise InputError(f"{source} cannot be read as a workbook: {error}") from None
    if not sheets:
        raise InputError(f"{source} has no sheet {hints.sheet!r}; it has {book.sheet_names}")
    counts = {name: _count_numbers(rows) for name, rows in sheets.items()}
    name = max(counts, key=counts.__getitem__)
    if len(book.sheet_names) > 1:
        source = f"{source}, sheet {name!r}"
    layout = find_layout(sheets[name], source, hints.header)
    table = build_table(sheets[name], layout, source, hints, "sheet row", semicolons=False)
    if sum(map(bool, counts.values())) > 1:
        table.notes.append(f"{source}: other sheets hold numbers too; --sheet chooses one")
    return table


def _rows(sheet: Any) -> list[Row]:
    values = sheet.to_python(skip_empty_area=False)
    rows = [Row(line, list(map(_text, row))) for line, row in enumerate(values, 1)]
    rows = [row for row in rows if any(row.cells) and not _is_comment(row.cells)]
    margin = min((next(i for i, cell in enumerate(row.cells) if cell) for row in rows), default=0)
    return [Row(line, cells[margin:]) for line, cells in rows]


def _is_comment(cells: list[str]) -> bool:
    return bool(COMMENT.match(cells[0])) and not any(cells[1:])


def _text(value: Any) -> str:
    """A cell as it was typed: a sheet holds 0.123 as a double, but it has three digits."""
    if isinstance(value, bool) or (
        isinstance(value, float) and abs(value) < 1e15 and value % 1 == 0
    ):
        return str(int(value))
    return str(value).strip()


def _count_numbers(rows: list[Row]) -> int:
    return sum(is_readable(cell) for row in rows[:SAMPLE_ROWS] for cell in row.cells)
