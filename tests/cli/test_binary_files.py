"""Packed files, Parquet, MATLAB's files and workbooks."""

import bz2
import gzip
import io
import lzma
import pickle
import re
import sys
import zipfile
from decimal import Decimal
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from scipy.io import savemat

from exactfit import InputError
from exactfit.cli.loading import load
from exactfit.cli.tables import Hints, files
from exactfit.numbers import limits

ROWS = [[1, 2, 8], [3, 5, 21], [7, 1, 17]]
TABLE = [["a", "b", "y"], *ROWS]
CSV = b"a,b,y\n1,2,8\n3,5,21\n7,1,17\n"


@pytest.fixture
def read(tmp_path):
    def rows_of(content, **options):
        (tmp_path / "file").write_bytes(content)
        problem = load(str(tmp_path / "file"), **options)
        return np.hstack([d.real.rational().midpoints() for d in (problem.X, problem.Y)]).tolist()

    return rows_of


def written(write, *arguments):
    write(file := io.BytesIO(), *arguments)
    return file.getvalue()


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def workbook(hidden=(), cells=(), **sheets):
    book = pytest.importorskip("openpyxl").Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    for place, value in cells:
        sheet[place] = value
    return written(book.save)


@pytest.mark.parametrize("packer", [gzip, bz2, lzma])
def test_packed_files(packer, read, monkeypatch):
    assert read(packer.compress(CSV)) == read(packer.compress(written(np.save, ROWS))) == ROWS
    with pytest.raises(InputError, match="damaged archive"):
        read(packer.compress(CSV)[:-9])
    monkeypatch.setattr(files, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to more than the limit of 1,000 bytes"):
        read(packer.compress(CSV * 100))


def test_limits(read, monkeypatch):
    monkeypatch.setattr(files, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read(written(np.savez_compressed, np.zeros((99, 9))))
    monkeypatch.setattr(limits, "MAX_ROWS", 100)
    for content in b"1,2\n" * 999, written(pl.DataFrame(np.ones((101, 2))).write_parquet):
        with pytest.raises(InputError, match="limit of 100 rows"):
            read(content)
    monkeypatch.setattr(files, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="limit of 10 bytes"):
        read(CSV)


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"\x89HDF\r\n\x1a\n\0", "HDF5"),
        (b"MATLAB 7.3 MAT-file\0", "MATLAB 7.3"),
        (b"%PDF-1.7\n1 0 obj\n", "PDF"),
        (b"%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 5\n2 2 7\n", "Matrix Market"),
        (b"<!DOCTYPE html>\n<table>", "HTML"),
        (gzip.compress(b"RDX3\nX\n\0\0"), "R data"),
        (pickle.dumps(ROWS), "pickle"),
        (written(pl.DataFrame(ROWS).write_ipc), "Feather"),
        (zipped({"table.csv": CSV}), "zip archive"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unsupported_formats_are_named(content, name, read):
    with pytest.raises(InputError, match=f"{name}.*not supported"):
        read(content)


def test_parquet_keeps_every_digit(read):
    long = "0.1234567890123456789012345678"
    columns = {
        "site": ["north", None, "south"],
        "a": [2**60 + 1, None, 3],
        "b": [Decimal(long)] * 3,
        "c": [long + "9"] * 3,
        "d": [True, True, False],
        "total": [0.5, 1.5, 2.5],
        "__index_level_0__": [7, 3, 5],
    }
    content = written(pl.DataFrame(columns).write_parquet)
    first = [2**60 + 1, Fraction(long), Fraction(long + "9"), 1, 0.5]
    assert read(content, skip_missing=True)[0] == first
    with pytest.raises(InputError, match=r"row 2, column 'a'.*missing"):
        read(content)
    with pytest.raises(InputError, match="cannot be read as Parquet"):
        read(content[:-20])


def test_matlab_files(read):
    table = np.array(ROWS, float)
    X, y = table[:, :2], table[:, 2]
    for saved in (
        {"data": table},
        {"y": y, "X": X, "seed": 5, "title": "run"},
        {"A": sparse.csc_matrix(X), "b": y[:, None]},
        {"problem": {"X": X, "y": y}},
    ):
        assert read(written(savemat, saved)) == ROWS
    assert read(written(savemat, {"X": X[:1], "y": 8})) == ROWS[:1]
    with pytest.raises(InputError, match="cannot be read as a MATLAB file"):
        read(written(savemat, {"data": table})[:-20])


def test_the_sheet_with_most_numbers_or_the_one_asked_for(read):
    data = [[None, *row] for row in [["Title"], [], *TABLE, [], ["Source: a survey"]]]
    content = workbook(about=[["Read me"]], data=data, bad=[[1.5, "#DIV/0!", 2.5], [1.5, 2, 2.5]])
    assert read(content) == ROWS
    with pytest.raises(InputError, match=r"sheet 'bad', row 1 \(sheet row 1\), column 2"):
        read(content, hints=Hints(sheet="BAD"))
    with pytest.raises(InputError, match="no sheet 'other'"):
        read(content, hints=Hints(sheet="other"))


def test_a_hidden_sheet_is_read_only_when_asked_for(read):
    content = workbook(hidden=["old"], new=TABLE, old=[[1, 2, 3]] * 9)
    assert read(content) == ROWS
    assert read(content, hints=Hints(sheet="old")) == [[1, 2, 3]] * 9
    with pytest.raises(InputError, match=r"shows no numbers; --sheet .*'old'"):
        read(workbook(hidden=["old"], about=[["Read me"]], old=TABLE))


@pytest.mark.parametrize("header", [[], [["a", "b", "c"]], [["a", "b", "c", "d"]]])
@pytest.mark.parametrize(
    ("cell", "message"),
    [("#DIV/0!", "'#DIV/0!' is not a number"), ("=A2+B2", r"cell D\d.*no stored values")],
)
def test_a_column_with_no_values_does_not_vanish(header, cell, message, read):
    with pytest.raises(InputError, match=f"{message}|this row has 4 cells"):
        read(workbook(data=header + [[*row, cell] for row in ROWS]))


def test_stored_values_of_formulas_are_read_unless_all_are_placeholders(read):
    def storing(value):
        archive = zipfile.ZipFile(io.BytesIO(workbook(data=TABLE, cells=[("C2", "=2*A2+3*B2")])))
        members = {name: archive.read(name).decode() for name in archive.namelist()}
        return zipped(
            {n: re.sub("<v ?/>|<v></v>", f"<v>{value}</v>", m) for n, m in members.items()}
        )

    assert read(storing(8)) == ROWS
    with pytest.raises(InputError, match=r"cell C2.*no stored values"):
        read(storing(0))


@pytest.mark.parametrize("place", ["Z1048576", "XFD1048576", "XFD99"])
def test_a_stray_cell_is_named(place, read):
    with pytest.raises(InputError, match=f"stray cell {place}"):
        read(workbook(data=TABLE, cells=[(place, "x")]))


def test_stored_numbers_keep_their_point_under_a_decimal_comma(read):
    for content in workbook(data=[[1.234, "2,5"]]), b'[[1.234, "2,5"]]':
        assert read(content, hints=Hints(decimal=","), exact=True) == [[Fraction("1.234"), 2.5]]


def test_parquet_without_polars_names_the_extra(read, monkeypatch):
    content = written(pl.DataFrame({"a": [1], "y": [2]}).write_parquet)
    monkeypatch.setitem(sys.modules, "polars", None)
    with pytest.raises(ImportError, match=r"\[parquet\]"):
        read(content)
