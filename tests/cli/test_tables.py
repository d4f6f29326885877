"""Files as people save them: each gives the clean file's numbers, or says why not."""

import io
import json
import re
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactfit import InputError
from exactfit.cli.loading import load
from exactfit.cli.tables import Hints

NAMES = ["a", "b", "y"]
ROWS = [
    ["1234.567890123456789012345678", "-0.250000000000000000000000013", "3.1415926535897932384626"],
    ["-7.000000000000000000000000011", "0.333333333333333333333333331", "-2.718281828459045235360"],
    ["0.125000000000000000000000007", "19.99999999999999999999999997", "1.4142135623730950488016"],
]
VALUES = [[Fraction(cell) for cell in row] for row in ROWS]


def lines(rows, delimiter=","):
    return "".join(delimiter.join(row) + "\n" for row in rows)


CLEAN = lines([NAMES, *ROWS])
BODY = lines(ROWS)
SEMICOLONS = lines([NAMES, *ROWS], ";")
COLUMNS = dict(zip(NAMES, zip(*ROWS, strict=True), strict=True))
RECORDS = [dict(zip(NAMES, row, strict=True)) for row in ROWS]


def bare_json(document):
    return re.sub(r'"(-?\d+\.\d+)"', r"\1", json.dumps(document))


def labelled(name, labels):
    return lines(
        [[label, *row] for label, row in zip([name, *labels], [NAMES, *ROWS], strict=True)]
    )


@pytest.fixture
def save(tmp_path):
    def write(content, name="table"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return str(tmp_path / name)

    return write


def midpoints(data):
    return data.real.rational().midpoints().tolist()


def numbers(problem):
    return [x + y for x, y in zip(midpoints(problem.X), midpoints(problem.Y), strict=True)]


NAMED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": SEMICOLONS,
    "spaces": CLEAN.replace(",", " "),
    "aligned": "".join("".join(cell.rjust(34) for cell in row) + "\n" for row in [NAMES, *ROWS]),
    "spaces after commas": CLEAN.replace(",", ", "),
    "markdown": "| a | b | y |\n|---|---|---|\n" + "".join(f"| {' | '.join(r)} |\n" for r in ROWS),
    "quoted": lines([[f'"{cell}"' for cell in row] for row in [NAMES, *ROWS]]),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "quoted decimal commas": lines([NAMES, *[[f'"{c}"' for c in r] for r in ROWS]]).replace(
        ".", ","
    ),
    "thousands points": SEMICOLONS.replace(".", ",").replace("1234,", "1.234,"),
    "thousands commas": SEMICOLONS.replace("1234.", "1,234."),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "cp1252": ("Mesures d'été\n" + CLEAN).encode("cp1252"),
    "comments": "# made, by hand\n" + CLEAN.replace("\n0.1", " # checked\n% next\n\n,,\n0.1"),
    "savetxt header": "# " + CLEAN,
    "title": "Results of 2024, run 3\nRows,3\n\n" + CLEAN,
    "spaced title": "Fit of y\n" + CLEAN.replace(",", " "),
    "units": "a,b,y\nm,-,kg\n" + BODY,
    "separator line": "sep=;\n" + SEMICOLONS,
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "labels": labelled("site", ["north", "south", "run 7"]),
    "dates": labelled("day", ["2024-01-01", "2024-01-02", "2024-01-03"]),
    "pandas index": labelled("", "012"),
    "row names of R": labelled("", "123")[1:],
    "json rows": bare_json([NAMES, *ROWS]),
    "json records": bare_json(RECORDS),
    "json lines": "\n".join(map(bare_json, RECORDS)),
    "json in a fence": f"```json\n{bare_json(RECORDS)}\n```\n",
    "json columns": bare_json(COLUMNS),
    "json of pandas": bare_json({name: dict(enumerate(c)) for name, c in COLUMNS.items()}),
    "json split": bare_json({"columns": NAMES, "data": ROWS}),
    "json X and y": json.dumps(
        {"X": [r[:2] for r in ROWS], "y": COLUMNS["y"], "names": ["a", "b"]}
    ),
}


@pytest.mark.parametrize("kind", NAMED)
def test_each_way_of_saving_gives_the_same_numbers_and_names(kind, save):
    problem = load(save(NAMED[kind]))
    assert numbers(problem) == VALUES
    assert (problem.X.names, problem.Y.names) == (("a", "b"), ("y",))


@pytest.mark.parametrize(
    "content", [BODY, "A title\n" + BODY, "0,1,2\n" + BODY, BODY.replace(",", " "), bare_json(ROWS)]
)
def test_files_with_no_names(content, save):
    problem = load(save(content))
    assert numbers(problem) == VALUES
    assert (problem.X.names, problem.Y.names) == (("x1", "x2"), ("y",))


def test_a_constant_column_may_be_named_1(save):
    assert load(save("1,2*pi,y\n1,6.28,7.28\n")).X.names == ("1", "2*pi")


@pytest.mark.parametrize("delimiter", [",", " ", "   ", "\t"])
def test_numbers_that_hold_spaces(delimiter, save):
    row = ["1.35 E-19", "[0.92 +/- 3e-211]", "1 + 2*I", "-4"]
    problem = load(save(lines([["a", "b", "c", "y"], row], delimiter)))
    assert numbers(problem) == [[Fraction("1.35e-19"), Fraction("0.92"), 1, -4]]
    assert problem.X.imaginary.rational().midpoints().tolist() == [[0, 0, 2]]


def test_numpy_files(save):
    table = np.random.default_rng(0).normal(size=(4, 3))
    for write in (
        lambda file: np.save(file, table),
        lambda file: np.savez(file, X=table[:, :2], y=table[:, 2]),
        lambda file: np.savez_compressed(file, table[:, :2], table[:, 2]),
        lambda file: np.save(file, np.rec.fromarrays(table.T, names=NAMES)),
    ):
        write(file := io.BytesIO())
        assert numbers(load(save(file.getvalue()))) == table.tolist()
    np.savez(file := io.BytesIO(), X=[2**60 + 1, 3], y=5)
    assert numbers(load(save(file.getvalue()))) == [[2**60 + 1, 3, 5]]
    np.savez(file := io.BytesIO(), X=table, Y=table[:, :2])
    assert load(save(file.getvalue())).Y.names == ("y1", "y2")
    np.save(file := io.BytesIO(), np.array([[Fraction(1, 3), 1]]))
    with pytest.raises(InputError, match="pickled"):
        load(save(file.getvalue()))


def test_workbooks(tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("data")
    for row in [["Title"], [], NAMES, *ROWS]:
        sheet.append([None, *row])
    bad = book.create_sheet("bad")
    bad.append([1.5, "#DIV/0!", 2.5])
    bad.append([1.5, 2, 2.5])
    book.save(path := str(tmp_path / "book.xlsx"))
    assert numbers(load(path)) == VALUES
    with pytest.raises(InputError, match=r"sheet 'bad', row 1 \(sheet row 1\), column 2"):
        load(path, hints=Hints(sheet="BAD"))
    with pytest.raises(InputError, match="no sheet 'other'"):
        load(path, hints=Hints(sheet="other"))


def test_two_files(save):
    X = save(lines([row[:2] for row in ROWS]), "X")
    assert numbers(load(X, save(lines(zip(COLUMNS["y"], strict=True))))) == VALUES
    assert numbers(load(X, save(lines([COLUMNS["y"]])))) == VALUES
    assert numbers(load(save("3\n4\n", "row"), save("7\n"))) == [[3, 4, 7]]
    with pytest.raises(InputError, match=r"X has 3 rows, but .*table has 2"):
        load(X, save("1\n2\n"))


def test_choosing_columns(save):
    path = save("id,u1,u2,Err,Out,v\n1,2,3,0.5,4,5\n")
    problem = load(path, targets=["OUT,v"], errors={"noise": "err", "sigma": "1e-9"})
    assert (problem.X.names, problem.Y.names) == (("u1", "u2"), ("Out", "v"))
    assert midpoints(problem.errors["noise"]) == [[Fraction(1, 2)]]
    assert problem.errors["sigma"] == "1e-9"
    assert "left out column 'id'" in problem.notes[0]
    assert load(path, columns=["u*", "1"]).X.names == ("u1", "u2", "id")
    assert load(path, exclude=["3:err"]).X.names == ("u1", "Out")
    with pytest.raises(InputError, match="no column 'w'; it has 'id', 'u1'"):
        load(path, targets=["w"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "a,b,y\n1,2,3\n\n4,abc,6\n",
            r"table, row 2 \(line 4\), column 'b': 'abc' is not a number",
        ),
        ("a,b,y\n1.5,abc,3\n", r"line 2\), column 'b': 'abc'"),
        ("a,y\nabc,3\n1,2\n", r"line 2\), column 'a': 'abc'"),
        ("1.5,abc,2.5\n1.5,2,2.5\n", r"line 1\), column 2: 'abc'"),
        ("abc,1.5,2.5\n1.5,2,2.5\n", r"line 1\), column 1: 'abc'"),
        ("1.5,abc\n1.5,2\n", r"line 1\), column 2: 'abc'"),
        ("a,y\nnan,nan\n1,2\n", "line 2.*not a finite number"),
        ("a,y\n#N/A,1\n1,2\n", "line 2.*'#N/A'"),
        ("a,b,y\n1,2,\n3,4,\n", "line 2.*missing value"),
        ("a,b,y\n$1.50,2,3\n$2.50,4,5\n", r"'\$1.50' is not a number"),
        ("a,b,y\n1,2,3\n4,5\n", "line 3: this row has 2 cells, but the table has 3"),
        ("a,b,y\n1.5,1,234.5,3.5\n", "line 2: this row has 4 cells"),
        ("a\ty\n1,234\t5\n", "'1,234' may be 1234 or 1.234; name the decimal mark"),
        ("a;y\n1.234;2\n1.5;2,5\n", "'2,5' is not a number"),
        ("a b y\n1 2\n3 4\n", "line 2: this row has 2 cells"),
        ("a,y\n1,1e999999999999\n", "line 2.*exponent beyond the limit"),
        ("a,b,y\n", "no rows"),
        ("", "is empty"),
        ("y\n1\n", "no column of numbers for X"),
        ("y,y,a\n1,2,3\n", "columns 1 and 2 are named 'y'"),
        ('[{"a": 1, "y": NaN}]', "row 1, column 'y'.*not a finite number"),
        ('{"a": [1, 2], "y": [1, ', "line 1: not valid JSON"),
        (b"PK\x03\x04 cut short", "cannot be read as a workbook"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\x81", "is not text"),
    ],
)
def test_bad_files_name_the_place_and_the_cause(content, message, save):
    with pytest.raises(InputError, match=message):
        load(save(content))


def test_hints_settle_what_the_content_cannot(save):
    assert numbers(load(save("a\ty\n1,234\t5\n"), hints=Hints(decimal="."))) == [[1234, 5]]
    assert load(save("2.5,7\n1,2\n"), hints=Hints(header=True)).X.names == ("2.5",)


def test_limits(save):
    with pytest.raises(InputError, match="limit of 5,000 columns"):
        load(save(",".join("1" * 1_000_000)))
    problem = load(save(f"a;y\n{'7' * 150_000};1{'0' * 150_000}\n"))
    assert midpoints(problem.Y) == [[10**150_000]]


PIECES = [*'12.,;\t \n\n"#e-[]{}:', "y", "a", "1.5", "nan", "+/-", "\r", "\xe9", "1e400", "| "]


@settings(max_examples=400, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_text_is_read_or_refused(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "fuzz"
    path.write_bytes(content.encode())
    try:
        problem = load(str(path))
    except InputError as error:
        assert "fuzz" in str(error)
    else:
        assert problem.X.real.shape[0] == problem.Y.real.shape[0] > 0
