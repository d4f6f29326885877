"""Large files are read by kernels, which must agree with the reader that goes cell by cell."""

import random
import re
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactfit import InputError
from exactfit.cli.loading import load
from exactfit.cli.tables import Hints, large, read_table, text
from exactfit.cli.tables.blocks import Block, Doubles
from exactfit.numbers import decimals

SEEDED = settings(max_examples=500, deadline=None, derandomize=True, database=None)


def lines(rows):
    return "".join(",".join(row) + "\n" for row in rows)


@pytest.fixture
def save(tmp_path):
    def write(content):
        (tmp_path / "table").write_bytes(content.encode())
        return str(tmp_path / "table")

    return write


def outcome(table, groups, exact=False):
    """Every entry of every field, or the message."""
    try:
        parts = table.parts(groups, exact=exact)
    except InputError as error:
        return str(error)
    return [
        (part.names, field, np.broadcast_to(array, part.real.shape).tolist())
        for part in parts
        for field, array in vars(part.real).items()
    ]


def scanned(cells):
    """A column of cells as a block and its doubles; None if the kernel refuses it."""
    block = Block(lines(zip(cells, strict=True)).encode, ",", ".", np.arange(1), 0)
    doubles = Doubles(len(cells), [1])
    return (block, doubles) if block.read(doubles) else None


@SEEDED
@given(st.text("0012..e+-", min_size=1, max_size=7))
def test_the_kernel_accepts_and_measures_as_the_general_scanner_does(cell):
    found, expected = scanned([cell]), decimals.scan([cell], 1)
    assert (found is None) == (expected is None)
    if found:
        block, doubles = found
        block.settle(doubles)
        assert doubles.memory.tobytes() == expected.values.tobytes()
        assert block.cells()[1][0, 2:].tolist() == [expected.exponents[0, 0], expected.digits[0, 0]]


def test_doubles_are_correctly_rounded_even_beside_a_tie():
    rng, cells = random.Random(0), []
    for _ in range(10_000):
        cells.append(f"{rng.randrange(10 ** rng.randint(1, 21))}e{rng.randint(-345, 310)}")
        tie = (2 * rng.randrange(2**52, 2**53) + 1) * Fraction(2) ** rng.choice(
            [-3, -1, 0, 5, -700]
        )
        places = 19 - len(str(tie.numerator)) + len(str(tie.denominator)) - 1
        cells += [f"-{int(tie * Fraction(10) ** places) + step}e{-places}" for step in (-1, 0, 1)]
    block, doubles = scanned(cells)
    assert 0 < np.isnan(doubles.memory).mean() < 0.5
    block.settle(doubles)
    assert doubles.memory.tolist() == list(map(float, cells))


PIECES = [*'017.,;|\t  "#%e-/', "\n", "//", "a", "\xe9", "2.50", "1e-3", "9" * 25]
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
    path.write_bytes((usual * 61 + delimiter.join(row) + "\n" + usual).encode())
    outcomes = []
    for size in (1 << 20, 0):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(text, "LARGE", size)
            patch.setattr(large, "BLOCK", 200)
            try:
                outcomes.append(outcome(read_table(str(path), Hints(decimal=mark)), groups))
            except InputError as error:
                outcomes.append(str(error))
    assert outcomes[0] == outcomes[1]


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
    "ratios": lambda rng: f"{rng.randint(1, 99)}/7",
}
DRESSES = {
    "plain": lambda content: content,
    "aligned": lambda content: content.replace(",", "   ").rstrip(),
    "german": lambda content: content.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
    "untidy": lambda content: "Title\n" + content.replace("0\n", "0\n\n# note\n"),
    "labelled": lambda content: content.replace("\n", ',"a, b"\n'),
    "quoted": lambda content: re.sub(r"[^,\n]+", r'"\g<0>"', content),
    "tabs": lambda content: content.replace(",", "\t").replace("\n", "\t\xe9t\xe9 1/2\n"),
}


@pytest.fixture
def in_blocks(monkeypatch):
    def switch_on():
        monkeypatch.setattr(text, "LARGE", 0)
        monkeypatch.setattr(large, "BLOCK", 700)

    return switch_on


@pytest.mark.parametrize("dress", DRESSES)
@pytest.mark.parametrize("kind", WRITERS)
def test_reading_in_blocks_gives_the_same_data(kind, dress, save, in_blocks):
    rng = random.Random(kind + dress)
    writers = [WRITERS[name] for name in (kind, "prices", kind)]
    path = save(
        DRESSES[dress](lines([["a", "b", "y"]] + [[w(rng) for w in writers] for _ in range(150)]))
    )
    whole = read_table(path)
    in_blocks()
    blocks = read_table(path)
    assert isinstance(blocks, large.LargeTable)
    for groups, exact in ([[2, 0], [1]], False), ([[0, 2]], True):
        assert outcome(blocks, groups, exact) == outcome(whole, groups, exact)
    assert list(blocks.lines) == list(whole.lines)


@pytest.mark.parametrize("bad", ["1.2.3,4", "1,", "1 2,3", "1,2,3", "1", "1,nan", "1,1e9999999"])
def test_a_bad_row_deep_in_a_large_file_is_named(bad, save, in_blocks):
    in_blocks()
    with pytest.raises(InputError, match=r"row 501 \(line 502|, line 502"):
        load(save("a,y\n" + "1.5,2.5\n" * 500 + bad + "\n" + "1.5,2.5\n" * 9))


def test_x_reaches_the_solver_without_another_copy(save, in_blocks):
    in_blocks()
    problem = load(save("a,b,y\n" + "1.5,2.5,4.0\n" * 500))
    assert problem.X.real.values.flags.c_contiguous
    assert problem.X.real.values.tolist() == [[1.5, 2.5]] * 500
