"""Large files are read by kernels, which must agree with the reader that goes cell by cell."""

import random
import re
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactfit import InputError
from exactfit.cli.loading import load
from exactfit.cli.tables import Hints, large, read_table, spans, text
from exactfit.numbers.convert import as_matrix
from exactfit.numbers.matrix import FloatMatrix

SEEDED = settings(max_examples=200, deadline=None, derandomize=True, database=None)


def lines(rows):
    return "".join(",".join(row) + "\n" for row in rows)


@pytest.fixture
def save(tmp_path):
    def write(content):
        (tmp_path / "table").write_bytes(content.encode())
        return str(tmp_path / "table")

    return write


def outcome(table, groups, exact=False, like=None):
    """The names, midpoints and radii, or the message."""
    try:
        parts = table.parts(groups, exact=exact, like=like)
    except InputError as error:
        return str(error)
    ratios, matrices = np.frompyfunc(Fraction, 2, 1), [part.real.rational() for part in parts]
    return [
        (
            part.names,
            matrix.midpoints().tolist(),
            np.broadcast_to(ratios(matrix.radii, matrix.denominators), matrix.shape).tolist(),
            matrix.log2_roundoff.tolist(),
            None if matrix.written is None else matrix.written.tolist(),
            part.imaginary and part.imaginary.rational().midpoints().tolist(),
        )
        for part, matrix in zip(parts, matrices, strict=True)
    ]


def take_all_for_large(patch):
    patch.setattr(text, "LARGE", 0)
    patch.setattr(large, "BLOCK", 500)
    patch.setattr(spans, "BLOCK", 5000)


def both_ways(path, groups, hints=None, exact=False, like=None):
    outcomes = []
    for is_large in False, True:
        with pytest.MonkeyPatch.context() as patch:
            if is_large:
                take_all_for_large(patch)
            try:
                table = read_table(str(path), hints)
                assert isinstance(table, large.LargeTable) == is_large
                found = outcome(table, groups, exact, like)
                outcomes.append((found, list(table.lines), table.notes))
            except InputError as error:
                outcomes.append(str(error))
    return outcomes


@SEEDED
@given(st.text("0012..eE+-_d", min_size=1, max_size=7) | st.sampled_from(["inf", "nan", "1e999"]))
def test_any_cell_is_read_or_refused_alike(tmp_path_factory, cell):
    path = tmp_path_factory.getbasetemp() / "cell"
    path.write_text("a,y\n" + "1,2\n" * 200 + f"{cell},3\n4,5\n")
    small, big = both_ways(path, [[0], [1]])
    assert small == big


PIECES = [*'017.,;|\t  "#%e-/', "\n", "//", "a", "\xe9", "2.50", "1e-3", "9" * 25, *"E+I`!\xa0"]
CELLS = st.sampled_from(["1.5", "-20", '"3"', " 4 "]) | st.lists(
    st.sampled_from(PIECES), max_size=3
).map("".join)


@SEEDED
@given(
    st.sampled_from([",", ";", "\t", " ", "  "]),
    st.lists(CELLS, min_size=3, max_size=3),
    st.sampled_from([[[0, 1], [2]], [[2], [1]], [[0]]]),
    st.sampled_from(".,"),
)
def test_any_row_deep_in_a_file_gives_the_same_data_or_message(
    tmp_path_factory, delimiter, row, groups, mark
):
    path = tmp_path_factory.getbasetemp() / "deep"
    usual = delimiter.join(["125", "-7", "3"]) + "\n"
    path.write_bytes((usual * 201 + delimiter.join(row) + "\n" + usual).encode())
    small, big = both_ways(path, groups, Hints(decimal=mark), exact=True)
    # Of two bad cells, either may be named.
    assert small == big or all("row 202 (line 202)" in found[0] for found in (small, big))


WRITERS = {
    "repr": lambda rng: repr(rng.gauss() * 10 ** rng.randint(-7, 2)),
    "savetxt": lambda rng: f"{rng.gauss():.18E}",
    "prices": lambda rng: f"{rng.uniform(-1, 50):.2f}",
    "six digits": lambda rng: f"{rng.gauss() * 10 ** rng.randint(-7, 7):g}",
    "integers": lambda rng: str(rng.randint(-9, 9) * 100),
    "terse": lambda rng: rng.choice(["+1.", "-.5", "007", "+.25E+1", "-0", "1.e-2"]),
    "zeros": lambda rng: "0.00",
    "doubles at length": lambda rng: f"{rng.gauss():.30f}",
    "long": lambda rng: f"{rng.randint(-9, 9)}.{rng.getrandbits(130):040}e{rng.randint(-3, 3)}",
    "ties": lambda rng: f"{2**53 + rng.getrandbits(9)}.0",
    "far": lambda rng: f"{rng.gauss():.16f}e-{rng.randint(250, 258)}",
    "uneven": lambda rng: str(rng.choice([-1, 1]) * rng.getrandbits(rng.choice([3, 64, 5000]))),
    "fortran": lambda rng: f"{rng.gauss():.9E}".replace("E", rng.choice("EED")),
    "some ratios": lambda rng: rng.choice([f"{rng.gauss():.6f}"] * 20 + ["1/3", "[2 +/- 1e-9]"]),
    "some complex": lambda rng: rng.choice([str(rng.randint(0, 99))] * 20 + ["1/2", "1.5-2i"]),
    "respelt": lambda rng: rng.choice(["{:.25f}", "\N{MINUS SIGN}{:.25f}"]).format(rng.random()),
    "short doubles": lambda rng: f"{rng.randint(1, 999) / 100:.18e}",
    "singles": lambda rng: f"{np.float32(rng.gauss()):.9g}",
    "ratios": lambda rng: f"{rng.randint(1, 99)}/7",
}
DRESSES = {
    "plain": lambda content: content,
    "aligned": lambda content: content.replace(",", "   ").rstrip(),
    "german": lambda content: content.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
    "untidy": lambda content: "Title\n" + content.replace("0\n", "0\n\n# note\n") + "The end",
    "labelled": lambda content: content.replace("\n", ',"a, b"\n'),
    "two lines": lambda content: content.replace("\n", ',"a\n1,2,3,4\nb"\n'),
    "quoted": lambda content: re.sub(r"[^,\n]+", r'"\g<0>"', content),
    "tabs": lambda content: content.replace(",", "\t").replace("\n", "\t\xe9t\xe9 1/2\n"),
}


@pytest.fixture
def as_large(monkeypatch):
    take_all_for_large(monkeypatch)


@pytest.mark.parametrize(
    ("kind", "dress"),
    [(kind, "plain") for kind in WRITERS] + [(k, d) for k in ("repr", "long") for d in DRESSES],
)
def test_columns_of_text_give_the_same_data(kind, dress, save):
    rng = random.Random(kind + dress)
    writers = [WRITERS[name] for name in (kind, "prices", kind)]
    rows = [["a", "b", "y"]] + [[write(rng) for write in writers] for _ in range(250)]
    path = save(DRESSES[dress](lines(rows)))
    for groups, exact in ([[2, 0], [1]], False), ([[0, 2]], True):
        small, big = both_ways(path, groups, exact=exact)
        assert isinstance(small[0], list)
        assert small == big


@pytest.mark.parametrize(
    ("cell", "value", "in_doubles"),
    [("1/2", "1/2", True), ("($1 200)", -1200, True), ("0x1f", 31, True), ("1/3", "1/3", False)],
)
def test_one_odd_cell_is_the_only_one_read_singly(cell, value, in_doubles, save, as_large):
    table = read_table(save("a,b,y\n" + "1,2,3\n" * 300 + f"4,{cell},5\n" + "6,7,8\n" * 25_000))
    singly, plain = [], table.plain
    table.plain = lambda column, rows, cells: singly.extend(cells) or plain(column, rows, cells)
    X = table.data([0, 1]).real
    assert set(singly) <= {"4", cell}
    assert X.is_exact
    assert isinstance(X, FloatMatrix) == in_doubles
    assert X.rational().take(slice(299, 302)).midpoints().tolist() == [
        [1, 2],
        [4, Fraction(value)],
        [6, 7],
    ]


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("lender", ["0.12345678901234567890123", "123456789.123", "123456789.12"])
def test_short_columns_borrow_alike(lender, exact, save):
    path = save("a,b\n" + "0.125,0.25\n0.375,0.75\n" * 40)
    small, big = both_ways(path, [[0, 1]], Hints(decimal="."), exact, as_matrix([[lender]] * 3))
    assert small == big


def test_doubles_are_rounded_as_python_rounds_them():
    rng = random.Random(0)
    cells = [f"{rng.getrandbits(rng.randint(1, 90))}e{rng.randint(-330, 270)}" for _ in range(9999)]
    cells += [f"-{2**53 + 1}.{'0' * 20}{last}" for last in "01"] + [str(2**63 + 2**10), "1e999"]
    values, _, others = spans.Spans.of([[cell] for cell in cells]).doubles(np.array([0]), ".")
    assert values[:, 0].tolist() == list(map(float, cells))
    assert not len(others)


def test_missing_values_deep_in_a_large_file(save, as_large):
    path = save("a,y\n" + "1,2\n" * 99 + "n/a,3\n4,\n#N/A,6\n7,8\n")
    problem = load(path, skip_missing=True)
    assert problem.Y.real.values[-2:].tolist() == [[2], [8]]
    assert problem.table.row_name(99) == "row 103 (line 104)"
    assert "skipped 3 rows" in problem.notes[0]


def test_small_files_do_not_load_the_kernels(save):
    script = "import sys; from exactfit.cli.loading import load; load(sys.argv[1]); "
    script += "assert {'polars', 'exactfit.cli.tables.scanning'}.isdisjoint(sys.modules)"
    subprocess.run([sys.executable, "-c", script, save("a,y\n1,2\n")], check=True)


@pytest.mark.parametrize("bad", ["1.2.3,4", "1,", "1 2,3", "1,2,3", "1", "1,nan", "1,1e9999999"])
def test_a_bad_row_deep_in_a_large_file_is_named(bad, save, as_large):
    with pytest.raises(InputError, match=r"row 501 \(line 502|, line 502"):
        load(save("a,y\n" + "1.5,2.5\n" * 500 + bad + "\n" + "1.5,2.5\n" * 9))


def test_x_reaches_the_solver_without_another_copy(save, as_large):
    problem = load(save("a,b,y\n" + "1.5,2.5,4.0\n" * 500))
    assert problem.X.real.values.flags.c_contiguous
    assert problem.X.real.values.tolist() == [[1.5, 2.5]] * 500


def test_a_quote_left_open_does_not_make_a_footer_of_the_rows_below(save):
    for found in both_ways(save("a,y\n" + "1,2\n" * 70 + '"3,4\n' + "5,6\n" * 9), [[0]]):
        assert "line 72: this row has 1 cell" in found
