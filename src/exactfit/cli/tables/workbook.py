"""Tables in spreadsheets: xlsx, xls, xlsb and ods."""

import re
from collections.abc import Iterator
from functools import reduce
from io import BytesIO
from typing import Any
from xml.etree import ElementTree
from zipfile import ZipFile

from exactfit.cli.tables.files import ZIP
from exactfit.cli.tables.layout import SAMPLE_ROWS, build_table
from exactfit.cli.tables.marks import is_readable, with_sure_point
from exactfit.cli.tables.splitting import COMMENT
from exactfit.cli.tables.table import Hints, Row, Table
from exactfit.errors import InputError

_CELL = r'<(?:\w+:)?c r="([A-Z]+)(\d+)"([^>]*)(?<!/)>(?!</)'
_FORMULA = re.compile(_CELL + r"<f\b[^>]*(?:/>|>[^<]*</f>)(?:<v>([^<]*))?")
_SMALL_AREA = 1_000_000  # cells that cost little, however many are empty
_SPARSEST = 100  # cells in a larger area for each one that is filled


def read(content: bytes, source: str, hints: Hints) -> Table | None:
    """Read the sheet that was asked for, else the visible one that starts with the most numbers."""
    if not content.startswith((ZIP, b"\xd0\xcf\x11\xe0")):
        return None
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(BytesIO(content))
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        if hints.sheet is not None:
            names = [name for name in book.sheet_names if name.casefold() == hints.sheet.casefold()]
        if not names:
            raise InputError(f"{source} has no sheet {hints.sheet!r}; it has {book.sheet_names}")
        uncomputed = dict(_survey(content, names, source))
        sheets = {n: _rows(book.get_sheet_by_name(n, load_merged_cells=False)) for n in names}
    except (InputError, MemoryError):
        raise
    except Exception as error:  # calamine, zipfile and the XML parser each have their own
        raise InputError(f"{source} cannot be read as a workbook: {error}") from None
    counts = {n: _count_numbers(sheets[n]) + len(uncomputed.get(n, ())) for n in names}
    name = max(names, key=counts.__getitem__)
    if len(book.sheet_names) > 1:
        if not counts[name] and hints.sheet is None:
            raise InputError(
                f"{source} shows no numbers; --sheet chooses one of {book.sheet_names}"
            )
        source = f"{source}, sheet {name!r}"
    if formulas := uncomputed.get(name):
        raise InputError(
            f"{source}, cell {formulas[0]}: the formulas have no stored values; open the workbook"
            " in a spreadsheet program and save it, so that they are computed"
        )
    table = build_table(sheets[name], source, hints, "sheet row")
    if sum(map(bool, counts.values())) > 1:
        table.notes.append(f"{source}: other sheets hold numbers too; --sheet chooses one")
    return table


def _survey(content: bytes, names: list[str], source: str) -> Iterator[tuple[str, list[str]]]:
    """For each sheet of an xlsx file, the formulas with no value, which calamine leaves empty."""
    archive = ZipFile(BytesIO(content)) if content.startswith(ZIP) else None
    if archive is None or "xl/workbook.xml" not in archive.namelist():
        return
    book = archive.read("xl/workbook.xml")
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    paths = {link.get("Id"): link.attrib["Target"].removeprefix("/xl/") for link in links}
    for sheet in ElementTree.fromstring(book).iterfind(".//{*}sheet"):
        if (name := sheet.attrib["name"]) in names:
            link = next(value for key, value in sheet.items() if key.endswith("}id"))
            markup = archive.read(f"xl/{paths[link]}").decode(errors="replace")
            _check_area(re.findall(_CELL, markup), f"{source}, sheet {name!r}")
            found = _FORMULA.findall(markup) if "<f" in markup else []
            # XlsxWriter stores 0 for each formula, and asks for them to be computed on opening.
            zeros = b"fullCalcOnLoad" in book and all(value == "0" for *_, value in found)
            yield name, [c + r for c, r, kind, v in found if zeros or not (v or '"str"' in kind)]


def _check_area(cells: list[tuple[str, str, str]], where: str) -> None:
    """Calamine makes room for the whole rectangle around the cells, however empty it is."""
    widths = {
        letters: reduce(lambda number, letter: 26 * number + ord(letter) - ord("@"), letters, 0)
        for letters in {letters for letters, _, _ in cells}
    }
    area = max(widths.values(), default=0) * max((int(row) for _, row, _ in cells), default=0)
    if area > max(_SMALL_AREA, _SPARSEST * len(cells)):
        letters, row, _ = max(cells, key=lambda cell: widths[cell[0]] * int(cell[1]))
        raise InputError(f"{where}: the stray cell {letters}{row} is far from the table; clear it")


def _rows(sheet: Any) -> list[Row]:
    values = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    rows = [Row(line, list(map(_text, row))) for line, row in enumerate(values, 1)]
    rows = [row for row in rows if any(row.cells) and not _is_comment(row.cells)]
    margin = min((next(i for i, cell in enumerate(row.cells) if cell) for row in rows), default=0)
    return [Row(line, cells[margin:]) for line, cells in rows]


def _is_comment(cells: list[str]) -> bool:
    return bool(COMMENT.match(cells[0])) and not any(cells[1:])


def _text(value: Any) -> str:
    """A cell as it was typed: a sheet holds 0.123 as a double, but it has three digits."""
    if isinstance(value, bool | float):
        is_whole = abs(value) < 1e15 and value % 1 == 0
        return str(int(value)) if is_whole else with_sure_point(str(value))
    return str(getattr(value, "value", value)).strip()  # an error has its text in `value`


def _count_numbers(rows: list[Row]) -> int:
    return sum(is_readable(cell) for row in rows[:SAMPLE_ROWS] for cell in row.cells)
