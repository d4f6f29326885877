"""Matrices as programs and papers print them."""

from fractions import Fraction

import numpy as np
import pytest

from exactfit import InputError
from exactfit.cli.tables import read_table

HALF = Fraction(1, 2)
MATRIX = [[1, -HALF, 3], [4, 5, 600]]
TEX_ROWS = "1 & -0.5 & 3 \\\\\n4 & 5 & 600"


@pytest.fixture
def read(tmp_path):
    def data_of(text):
        (tmp_path / "printed").write_bytes(text.encode())
        table = read_table(str(tmp_path / "printed"))
        return table.data(range(len(table.columns)), exact=True)

    return data_of


def values(data):
    return data.real.rational().midpoints().tolist()


@pytest.mark.parametrize(
    "text",
    [
        "{{1, -1/2, 3}, {4, 5, 600}}",
        "(* Created with the Wolfram Language *)\n{{1, -0.5`20., 3},\n {4, 5,\n  6.*^2}}\n",
        "Out[3]//InputForm= {{1, -0.5, 3}, {4, 5, 6\\\n00}};",
        "data = {{1, -0.50000000000\\\r\n    000, 3}, {4, 5, 600}}",
        "In[1]:= m\n\nOut[1]= {{1, -1/2, 3},\n \n>    {4, 5, 600}}",
        "? m\n%1 = [[1, -1/2, 3]~, [4, 5, 600]~]",
        "[1, -1/2, 3; 4, 5, 6.00 E2]",
        "%12 = \n[1 -1/2   3]\n\n[4    5 600]\n",
        "\\\\ from gp\nMat([1,-1/2,3;4,5,600])",
        "A = [1 -0.5 3\n     4 5 600];",
        "[1, -0.5, 3\n 4, 5, 600]",
        "[[1, -1/2, 3], [4, 5, 600]]~",
        "[[1, np.float64(-0.5), '3'],\n [4, 5, 600],\n]",
        "Matrix([\n[1, -1/2,   3],\n[4,    5, 600]])",
        "[[[1 +/- 1e-9], [-0.5 +/- 1e-9], 3], [4, 5, [6e+2 +/- 1e-9]]]",
        str(np.array(MATRIX, float)),
        repr(np.array(MATRIX, np.float32)),
        f"\\begin{{tabular}}[t]{{@{{}}r|rr@{{}}}}\n\\hline\n{TEX_ROWS}\n\\end{{tabular}}",
        f"\\[ A = \\begin{{pmatrix}}{TEX_ROWS}\\end{{pmatrix}} \\]",
        f"{TEX_ROWS} \\\\\n",
        "\\begin{array}{ccc} $1$ & $-\\frac{1}{2}$ & \\textbf{3} \\\\[2pt] % a & b \\\\\n"
        "\\num{4} & \\phantom{-}5 & $6 \\times 10^{2}$ \\\\ \\bottomrule \\end{array}",
    ],
)
def test_each_notation_gives_the_same_matrix(text, read):
    assert values(read(text)) == MATRIX


@pytest.mark.parametrize(
    "text",
    [
        '{{"a_1", "b", "y"}, {1, -1/2, 3}, {4, 5, 600}}',
        "{{a_1, b, y}, {1, -1/2, 3}, {4, 5, 600}}",
        "\\begin{table}\\caption{Run 2}\n\\begin{tabular}{rrr}\\toprule\n"
        f"a\\_1 & $b$ & \\multicolumn{{1}}{{c}}{{y}} \\\\ \\midrule\n{TEX_ROWS}\n"
        "\\end{tabular}\\end{table}",
    ],
)
def test_names(text, read):
    assert (read(text).names, values(read(text))) == (("a_1", "b", "y"), MATRIX)


@pytest.mark.parametrize("shape", [(3, 20), (8,), (20,)])
@pytest.mark.parametrize("show", [str, repr])
def test_numpy_wraps_long_rows(shape, show, read):
    array = np.random.default_rng(0).integers(-(2**20), 2**20, shape) / 256
    with np.printoptions(floatmode="fixed"):
        assert values(read(show(array))) in (np.atleast_2d(array).tolist(), array[:, None].tolist())


def test_numpy_pads_complex_numbers(read):
    data = read(str(np.array([[1 + 2j, 0.25 - 1j], [3.5, -1.5j]])))
    assert values(data) == [[1, 0.25], [3.5, 0]]
    assert data.imaginary.rational().midpoints().tolist() == [[2, -1], [0, -1.5]]


def test_the_imaginary_unit_is_no_name(read):
    assert read("{{-I, I}, {3, 4}}").imaginary.rational().midpoints().tolist() == [[-1, 1], [0, 0]]


def test_a_list_too_long_for_a_row_is_a_column(read):
    assert values(read("{" + "1, " * 5000 + "2}"))[-2:] == [[1], [2]]


def test_whole_floats_are_exact(tmp_path):
    (tmp_path / "printed").write_text("[[1. 2.]\n [3. 4.]]")
    assert read_table(str(tmp_path / "printed")).data([0, 1]).real.is_exact


def test_wrapped_lines_keep_their_numbers(read):
    assert values(read("1.41421356237\\\n309504880\\\n1688\n")) == [
        [Fraction("1.414213562373095048801688")]
    ]
    assert values(read("1 2\\\n 3\n")) == [[1, 2, 3]]
    with pytest.raises(InputError, match=r"row 2 \(line 3\).*'x'"):
        read("1,2\\\n3\nx,4\n")


def test_brackets_that_hold_no_matrix(read):
    assert values(read("[1] Smith and Jones\n\n1,2,3\n4,5,6\n")) == [[1, 2, 3], [4, 5, 6]]
    assert values(read("[1 +/- 1e-9] [2 +/- 1e-9]\n")) == [[1, 2]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (str(np.ones((40, 40))), "line 1: '...' stands for numbers that were not printed"),
        (repr(np.ones((400, 3))), "line 4: '...'"),
        ("{{1, 2}, <<5>>, {3, 4}}", "'<<5>>'"),
        ("{{1, 2}, {3, 4}", "not one list or matrix"),
        ("[[1, 2], [3,", "not one list or matrix"),
        ("[1, 2; 3, 4", "not one list or matrix"),
        ("{{{1, 2}, {3, 4}}, {5, 6}}", "not one list or matrix"),
        ("[[1 2]\n [3 4]]\n[5 6]", "not one list or matrix"),
        ("X = [1 2; 3 4];\ny = [5; 6];", "not one list or matrix"),
        ("{{1, 2, 3}, {4, 5}}", "item 2: this row has 2 cells"),
        ("{{1, 2}, {3, 4}, {no data}}", "item 3.*'no' is not a number"),
        ("{{1, 2}, {3, Pi}}", "item 2.*'Pi' is not a number"),
        ("1 & 2 \\\\\n3 & 1\\frac{1}{2} \\\\", "line 2.*is not a number"),
        ("1 & 2 \\\\\n3 & 1.5\\textsuperscript{2} \\\\", "line 2.*is not a number"),
        ("1 & 2 \\\\\n3 & 0.\\overline{3} \\\\", "line 2.*is not a number"),
        ("\\begin{tabular}{r@{.}l} 1 & 5 \\end{tabular}", "splits its numbers"),
        ("\\begin{matrix} 1 & 5 \\end{matrix}" * 2, "2 LaTeX tables"),
    ],
)
def test_what_cannot_be_read_is_named(text, message, read):
    with pytest.raises(InputError, match=message):
        read(text)
