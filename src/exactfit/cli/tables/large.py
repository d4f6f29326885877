"""Large text tables, as Polars' columns of text. Only odd lines and odd cells become objects."""

from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import numpy as np
import polars as pl
from numpy.typing import NDArray

from exactfit.cli.tables.cells import MISSING
from exactfit.cli.tables.layout import Layout
from exactfit.cli.tables.long_columns import LongColumn, join_columns
from exactfit.cli.tables.splitting import SPACES, WIDE_SPACES, split_rows
from exactfit.cli.tables.table import Groups, Row, Table
from exactfit.numbers import limits
from exactfit.numbers.matrix import Data

_THREADS = 4  # each holds a column's worth of scratch
_WORD = r"(?:[+-]?\.?[0-9]|[A-DF-HJ-Za-df-z])[\w./+-]*"  # no part of 1.35 E-19 or 1 + 2 I
_GAPS = {SPACES: r"[ \t]+", WIDE_SPACES: r"(?:[ \t]{2,}|\t)"}


class LargeTable(Table):
    def missing(self, column: int) -> NDArray[np.bool_]:
        return self.columns[column].str.contains(MISSING).to_numpy()

    def parts(self, groups: Groups, *, exact: bool = False, like: Data | None = None) -> list[Data]:
        chosen = list(chain(*groups))
        self.names_of(chosen)  # refuses a name that two groups share
        with ThreadPoolExecutor(min(_THREADS, pl.thread_pool_size())) as pool:
            scanned = pool.map(lambda column: LongColumn(self, column, exact), chosen)
            columns = dict(zip(chosen, scanned, strict=True))
        if any(column.is_complex for column in columns.values()):
            return super().parts(groups, exact=exact, like=like)
        matrices = join_columns(columns, groups, self, exact, like)
        return [Data(m, names=self.names_of(g)) for m, g in zip(matrices, groups, strict=True)]


def read(text: str, layout: Layout, delimiter: str) -> Table:
    first, width = layout.lines.start, len(layout.header)
    raw = pl.Series(text.split("\n")[first - 1 : layout.lines.stop - 1])
    # A line is regular if splitting it at each separator gives what the general reader would.
    if delimiter in _GAPS:
        lines, separator = raw.str.strip_chars(" \t"), " "
        regular = lines.str.contains(f"^{_WORD}(?:{_GAPS[delimiter]}{_WORD})*$")
        lines = lines.str.replace_all(_GAPS[WIDE_SPACES], separator)
    else:
        lines, separator = raw, delimiter
        regular = ~raw.str.contains(r"^\s*[%!/]|^[^0-9]*$") & ~raw.str.contains("#", literal=True)
        if '"' in text:
            quotes = raw.str.count_matches('"', literal=True)
            cell = f'(?:"[^"{separator}]*"|[^"{separator}]*)'
            regular &= raw.str.contains(f"^{cell}(?:[{separator}]{cell})*$")
            regular &= quotes.cum_sum() % 2 == 0  # else inside a cell of several lines
            lines = raw.str.replace_all('"', "", literal=True)
    regular &= lines.str.count_matches(separator, literal=True) == width - 1
    limits.check_shape(int(regular.sum()) or 1, width, layout.source)

    # The other lines go through the general reader, and come back with a separator of their own.
    numbers = ((~regular).arg_true() + first).to_list()
    others = split_rows(raw.filter(~regular), delimiter, layout.source, first=0)
    rows = layout.fitted(Row(numbers[index], cells) for index, cells in others)
    if mended := {row.line - first: "\0".join(row.cells) for row in rows}:
        lines, separator = lines.str.replace_all(separator, "\0", literal=True), "\0"
        lines = lines.scatter(list(mended), list(mended.values()))
        regular = regular.scatter(list(mended), True)
    cells = lines.filter(regular).str.splitn(separator, width).struct.unnest()
    is_padded = lines.str.contains(rf"[\s--{separator}]").any()
    columns = [column.str.strip_chars() if is_padded else column for column in cells]
    return layout.table_of(columns, regular.arg_true().to_numpy() + first, LargeTable)
