"""Large text tables, split by a kernel. Only odd lines and odd cells become objects."""

import re
from itertools import chain, pairwise
from string import ascii_letters, digits

import numpy as np
from numpy.typing import NDArray

from exactfit.cli.tables import scanning
from exactfit.cli.tables.cells import MISSING
from exactfit.cli.tables.files import MAX_BYTES, check_size
from exactfit.cli.tables.layout import Layout
from exactfit.cli.tables.long_columns import read_groups
from exactfit.cli.tables.scanning import ENDS_LINE, HAS_QUOTE, IS_ODD, STARTS_CELL
from exactfit.cli.tables.spans import BLOCK, Column, Spans, in_threads
from exactfit.cli.tables.splitting import SPACES, WIDE_SPACES, split_rows
from exactfit.cli.tables.table import Groups, Row, Table
from exactfit.numbers import limits
from exactfit.numbers.matrix import Counts, Data


class LargeTable(Table):
    @property
    def spans(self) -> Spans:
        return self.columns[0].spans

    def sample(self, column: int) -> Column:
        return Column(Spans(self.spans.text, self.spans.bounds[:: self.step]), column)

    def missing(self, column: int) -> NDArray[np.bool_]:
        rows = self.spans.doubles(np.array([column]), self.marks.decimal or ".")[2][:, 0]
        gaps = np.zeros(len(self.lines), bool)
        gaps[rows] = [bool(re.match(MISSING, cell)) for cell in self.columns[column][rows]]
        return gaps

    def keep(self, rows: NDArray[np.intp]) -> None:
        self.spans.bounds = self.spans.bounds[rows]
        self.rows, self.lines = rows, self.lines[rows]

    def parts(self, groups: Groups, *, exact: bool = False, like: Data | None = None) -> list[Data]:
        self.names_of(list(chain(*groups)))  # refuses a name that two groups share
        quickly = read_groups(self, self.spans, groups, exact, like)
        return quickly or super().parts(groups, exact=exact, like=like)


def read(text: bytes, layout: Layout, delimiter: str) -> Table:
    """Read UTF-8 text whose last line is ended too."""
    source, width, first = layout.source, len(layout.header), layout.lines.start - 1
    check_size(len(text), MAX_BYTES, f"{source} in UTF-8 has")
    start = 0
    for _ in range(first):
        start = text.index(b"\n", start) + 1
    bounds, lines = _split(text, start, delimiter, width)
    ends, is_plain = lines[: layout.lines.stop - 1 - first].T
    numbers = np.flatnonzero(is_plain) + first + 1
    limits.check_shape(len(numbers) or 1, width, source)
    spans = Spans(text, bounds[: len(numbers)])

    # The other lines go through the general reader, and their cells are put after the text.
    odd = np.flatnonzero(is_plain == 0)
    extents = zip(np.where(odd, ends[odd - 1], start), ends[odd], strict=True)
    others = (text[begin : end - 1].decode() for begin, end in extents)
    split = split_rows(others, delimiter, source, first=0)
    if rows := list(layout.fitted(Row(int(odd[at]) + first + 1, cells) for at, cells in split)):
        mended, added = Spans.of([row.cells for row in rows]), [row.line for row in rows]
        check_size(len(text) + len(mended.text), MAX_BYTES, f"{source} in UTF-8 has")
        places = np.searchsorted(numbers, added)
        bounds = np.insert(spans.bounds, places, mended.bounds + len(text), axis=0)
        spans, numbers = Spans(text + mended.text, bounds), np.insert(numbers, places, added)
    return layout.table_of([Column(spans, index) for index in range(width)], numbers, LargeTable)


def _split(text: bytes, start: int, delimiter: str, width: int) -> tuple[scanning.Words, Counts]:
    """The `bounds` and the `lines` of `scanning.split`, for all the text from `start` on."""
    array = np.frombuffer(text, np.uint8)
    marks = _pairs(delimiter), ord(delimiter[0]), delimiter == WIDE_SPACES
    cuts = [start]
    while cuts[-1] < len(text):
        cut = text.find(b"\n", cuts[-1] + BLOCK) + 1 or len(text)
        if text.find(b'"', cuts[-1], cut) >= 0 and text.count(b'"', cuts[-1], cut) % 2:
            cut = len(text)  # a quoted cell may go on in the next line
        cuts.append(cut)

    blocks = list(pairwise(cuts))
    counts = in_threads(lambda block: np.count_nonzero(array[slice(*block)] == ord("\n")), blocks)
    # Room for a row a line would be out of all proportion if most lines are empty.
    rooms = np.minimum(counts, np.diff(cuts) // width) + 1
    bounds = np.empty((rooms.sum(), width + 1), np.uint32)
    lines = np.empty((sum(counts), 2), np.int64)
    shares = np.split(bounds, rooms.cumsum()[:-1]), np.split(lines, np.cumsum(counts)[:-1])
    jobs = list(zip(blocks, *shares, strict=True))
    heights = in_threads(lambda job: scanning.split(array, *marks, *job), jobs)
    row = 0
    for share, height in zip(shares[0], heights, strict=True):  # close the gaps
        bounds[row : row + height], row = share[:height], row + height
    return bounds[:row], lines


def _pairs(delimiter: str) -> scanning.Bytes:
    """The flags of each byte after each other. A line is odd if `split_rows` may differ on it."""

    def among(characters: str) -> NDArray[np.bool_]:
        return np.isin(np.arange(256), list(characters.encode()))

    blank, visible = among(" \t\n"), among("".join(map(chr, range(ord("!"), ord("~") + 1))))
    odd = np.outer(~visible, among("%!/`")) | among("#")  # comments and fences
    if delimiter in (SPACES, WIDE_SPACES):
        starts, quotes = np.outer(blank, ~blank), among("")
        odd |= ~(blank | among(ascii_letters + digits + "_.,:/+-"))
        # Spaces may be part of a number: 1.35 E-19, 1 + 2 I.
        odd |= np.outer(blank, among("EeIi")) | np.outer(among("+-"), blank)
    else:
        starts, quotes = among(delimiter + "\n")[:, None], among('"')
    flags = starts * STARTS_CELL + odd * IS_ODD + quotes * HAS_QUOTE + among("\n") * ENDS_LINE
    return flags.astype(np.uint8).ravel()
