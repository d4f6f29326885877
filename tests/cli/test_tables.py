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
    "boxed": "".join(f"| {' | '.join(r)} |\n" for r in [NAMES, *ROWS]) + "Took 2 seconds\n",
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
    "a unit of 1": "a,b,y\nm,1,J\n" + BODY,
    "units with numbers": "a,b,y\nm,1/s,10^3 kg\n" + BODY,
    "footer": CLEAN + "\nSource: lab notebook\n\nRows,3\n",
    "spaced footer": CLEAN.replace(",", " ")
    + "Source: lab notebook\nPage 1 of the log\n(3 rows)\n",
    "currency signs": re.sub(r"(-?)(\d+\.)", r"\1$\2", CLEAN),
    "currency codes": re.sub(r"-?\d+\.", r"EUR \g<0>", CLEAN),
    "euros": re.sub(r"\.(\d+)", r",\1 €", SEMICOLONS).replace("1234,", "1.234,"),
    "accounting": re.sub(r"-([\d.]+)", r"($\1)", SEMICOLONS).replace("1234.", "$1,234."),
    "trailing minus": re.sub(r"-([\d.]+)", r"\1-", CLEAN),
    "unicode minus": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "wrapped": CLEAN.replace("00000", "000\\\n00", 3),
    "a path in a comment": "# from C:\\data\\\n" + CLEAN,
    "separator line": "sep=;\n" + SEMICOLONS,
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "labels": labelled("site", ["north", "south", "run 7"]),
    "dates": labelled("day", ["2024-01-01", "2024-01-02", "2024-01-03"]),
    "months": labelled("day", ["31 Jan 2024", "1 Feb 2024", "2. März 2024"]),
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
    "content",
    [
        *(line + BODY for line in ("", "A title\n", "0,1,2\n", "(1),(2),(3)\n", "3,2\n")),
        *(
            line + BODY.replace(",", " ")
            for line in ("", "3\n", "A =\n\n", "# sizes\n3 2\n", "3 3\n\n")
        ),
        bare_json(ROWS),
    ],
)
def test_files_with_no_names(content, save):
    problem = load(save(content))
    assert numbers(problem) == VALUES
    assert (problem.X.names, problem.Y.names) == (("x1", "x2"), ("y",))


@pytest.mark.parametrize("name", ["√2", "π", "ζ(3)", "Größe", "温度"])
def test_utf_8_is_never_taken_for_another_encoding(name, save):
    assert load(save(f"a,{name},y\n1,2,8\n3,5,21\n7,1,17\n")).X.names == ("a", name)


def test_whole_dollars_and_an_accountants_zero(save):
    assert numbers(load(save('a,y\n"$1,200", $ - \n'))) == [[1200, 0]]


def test_a_row_of_totals_is_kept_and_named(save):
    problem = load(save("name,a,y\nr,1,2\ns,3,6\nTotal,4,8\n"))
    assert numbers(problem) == [[1, 2], [3, 6], [4, 8]]
    assert "the last row, row 3 (line 4), is called 'Total'" in problem.notes[-1]


def test_skipping_rows_with_a_missing_value(save):
    path = save("a,b,dy,y\n1,,1,3\n2,,1,\nNA,4,1,5\n6,7,#N/A,8\n9,10,2,x\n")
    with pytest.raises(InputError, match=r"row 5 \(line 6\), column 'y': 'x'"):
        load(path, skip_missing=True)
    problem = load(path, targets=["b"], columns=["a"], errors={"noise": "dy"}, skip_missing=True)
    assert (numbers(problem), midpoints(problem.errors["noise"])) == ([[9, 10]], [[2]])
    assert "skipped 4 rows with a missing value, out of 5" in problem.notes[0]
    np.save(file := io.BytesIO(), [3, np.nan, 5])
    problem = load(save("1\n2\n?\n", "X"), save(file.getvalue()), skip_missing=True)
    assert numbers(problem) == [[1, 3]]
    with pytest.raises(InputError, match="every row has a missing value"):
        load(save("a,y\n1,\n,2\n"), skip_missing=True)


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
        ("a,y\n$1.50,3\n€2.50,5\n", r"line 3.*'€2.50' is in a column that also has amounts in \$"),
        ("a,y\n1$50,3\n2,5\n", r"'1\$50' is not a number"),
        ("a;b;y\n1.200;7;2.421\n", "line 2.*'1.200' may be 1.200 or 1200.*--decimal"),
        ("a,a,y\n1,2,3\n", "the name 'a' is repeated"),
        (",x1,y\n1.5,2,3\n", "the name 'x1' is repeated"),
        ('{"a": [1, 2], "a": [5, 7], "y": [1, 4]}', "the name 'a' is repeated"),
        ('[{"a": 1, "y": 2, "y": 3}]', "the name 'y' is repeated"),
        ('{"X": [{"a": 1, "b": 2}], "y": [3]}', "'y' lies beside the records"),
        ('{"X": [[1, 2], [3, 4]], "y": 5}', "'y' has the shape"),
        # Lines that may be data are not skipped.
        ("3.14159x,1\n2.5,1\n", "line 1.*'3.14159x'"),
        ("12O,5\n7,8\n", "line 1.*'12O'"),
        ("1.5,2.5\n1,2,3\n4,5,6\n", "line 1: this row has 2 cells.*'1.5 | 2.5'.*#"),
        ("r0,2,1\nr1,5,8,36\nr2,1,1,5\n", "line 1: this row has 3 cells"),
        ("a,b,y\n1 kg,2 kg,3 kg\n1,2,3\n", "line 2.*'1 kg'"),
        ("a,y\nabc,1\n1,2\n", "line 2.*'abc'"),
        ("a,b,y\n1,2,3\n4,5,6\n\n7,8\n", "line 5: this row has 2 cells"),
        ("a,b,y\n1,2,3\n4,5,6\nNA,NA,NA\n", "line 4.*'NA'"),
        ("a,y\n1,2\n4,5\nabc,def\n", "line 4.*'abc'"),
        ("name,a,b,y\nr,1,2,3\ns,4,5,6\n\nt,7\n", "line 5: this row has 2 cells"),
        ("a,y\n1,2\nsecond run\n4,5\n", "line 3: this row has 1 cell"),
        ("3 2\n1 2 3\n4 5 6\n", "line 1.*says 3 rows, but 2 follow"),
        ("a,y\n1,2\n4,5\n\nx,7\n", "line 5.*'x'"),
        ("[[1, 2], [3, 4]]\n[5, 6]", "lists inside its rows"),
        ("[[1, 2], [3, 4], [null, null]]", "item 3.*missing value; --skip-missing"),
        ("a\ty\nabout 1.5\t2\n3\t4\n", "line 2.*'about 1.5' is not a number"),
        ("abc,5\n3,4\n", r"line 1: 'abc \| 5' may be names or a damaged row; give --header"),
        ("A =\n\n 1.0e+03 *\n\n 1.5 2.5 3.5\n", "line 3: this row has 2 cells"),
        ("a,y\n\n1,2\n\n1O,2O\n", "line 5.*'1O'"),
        # Nor are columns.
        ("a,b,c\n1,2,#DIV/0!\n3,4,#DIV/0!\n", "column 'c': '#DIV/0!'"),
        ("a,b,c\n1,2,#WERT!\n3,4,#WERT!\n", "column 'c': '#WERT!'"),
        ("a,b,c\n1,2,-\n3,4,-\n", "column 'c': '-'"),
        ("a,b,y\nabout 1.5,2,3\nabout 2.5,4,5\n", "column 'a': 'about 1.5'"),
        ("time,b,y\n1,2,3\n2,4,5\nabc,6,7\n", "column 'time': 'abc'"),
        ("a,b,c\n1,2,XAU 3\n3,4,XAU 7\n", "column 'c' holds 'XAU 3'.*--target"),
        ("a,b,c\n1,2,TRUE\n3,4,FALSE\n", "column 'c' holds 'TRUE'.*--target"),
        ("a,b,index\n1,2,3\n3,4,7\n", "column 'index' holds '3'.*--target"),
        ("a,y\n1,2\n".encode("utf-16-le"), "byte-order mark"),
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
        (b"PK\x03\x04 cut short", "damaged archive or workbook"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\x81", "PNG.*not supported"),
    ],
)
def test_bad_files_name_the_place_and_the_cause(content, message, save):
    with pytest.raises(InputError, match=message):
        load(save(content))


def test_hints_settle_what_the_content_cannot(save):
    assert numbers(load(save("a\ty\n1,234\t5\n"), hints=Hints(decimal="."))) == [[1234, 5]]
    assert load(save("2.5,7\n1,2\n"), hints=Hints(header=True)).X.names == ("2.5",)


def test_limits(save):
    with pytest.raises(InputError, match="limit of 100,000 columns"):
        load(save(",".join("1" * 1_000_000)))
    with pytest.raises(InputError, match="limit of 100,000 columns"):
        load(save(" ".join("1" * 1_000_000)))
    problem = load(save(f"a;y\n{'7' * 150_000};1{'0' * 150_000}\n"))
    assert midpoints(problem.Y) == [[10**150_000]]


PIECES = [*'12.,;\t \n\n"#e-[]{}:', "y", "a", "1.5", "nan", "+/-", "\r", "\xe9", "1e400", "| "]
PIECES += ["\\", "\\\n", "&", "$", "(", ")", "[[", "]]", "3 2\n"]


@settings(max_examples=600, deadline=None, derandomize=True, database=None)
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
