"""The cells of a large table as balls, by the same steps and rules as `numbers.tables` takes."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, chain, pairwise

import numpy as np

from exactfit.cli.tables.spans import Spans, column_digits, respelt
from exactfit.cli.tables.table import Groups, Table, part_of
from exactfit.numbers import decimals, odd_cells
from exactfit.numbers.matrix import Data, Matrix
from exactfit.numbers.peers import lent_by
from exactfit.numbers.precision import ColumnDigits, Precision, judge_decimals
from exactfit.numbers.stacking import hstack
from exactfit.numbers.tables import MANY_ROWS, with_odd_rows

_FIRST = np.zeros(1, np.int64)


class _Group:
    """Columns of plain decimals.

    Attributes:
        patches: For each column, by row, a plain decimal for each cell that the kernel left: the
            same number if there is one, and else a neighbour, which says nothing new.
        odd: For each column, the rows of the latter kind.
    """

    def __init__(self, table: Table, spans: Spans, columns: Sequence[int]) -> None:
        self.spans, self.columns, self.point = spans, np.array(columns), table.marks.decimal or "."
        self.values, self.extremes, others = spans.doubles(self.columns, self.point)
        self.patches: list[dict[int, str]] = [{} for _ in columns]
        self.odd: list[list[int]] = [[] for _ in columns]
        self.is_mostly_odd = False
        for slot in np.unique(others[:, 1]).tolist():
            rows, column = others[others[:, 1] == slot, 0].tolist(), columns[slot]
            cells = table.plain(column, rows, spans.texts(rows, column))
            odd = odd_cells.respell(cells, range(len(rows)), len(self.values))
            if odd is None:
                self.is_mostly_odd = True
                return
            self._patch(slot, dict(zip(rows, cells, strict=True)), [rows[at] for at in odd])

    def _patch(self, slot: int, patch: dict[int, str], odd: list[int]) -> None:
        self.patches[slot], self.odd[slot] = patch, odd
        patch |= dict.fromkeys(odd, self._texts([odd_cells.neighbour(odd)], slot)[0])
        values, extremes, _ = self._spans_of(patch).doubles(_FIRST, ".")
        self.values[list(patch), slot] = values[:, 0]
        self.extremes[slot] = np.maximum(self.extremes[slot], extremes[0])

    @staticmethod
    def _spans_of(patch: dict[int, str]) -> Spans:
        return Spans.of([[respelt(cell, ".")] for cell in patch.values()])

    def _texts(self, rows: Sequence[int], slot: int) -> list[str]:
        cells = zip(rows, self.spans.texts(rows, self.columns[slot]), strict=True)
        return [self.patches[slot].get(row) or respelt(cell, self.point) for row, cell in cells]

    def summaries(self, exact: bool) -> list[ColumnDigits]:
        def entries(slot: int, step: int) -> decimals.Entries:
            sample = decimals.scan(self._texts(range(0, len(self.values), step), slot), 1)
            assert sample is not None
            return zip(sample.bodies, sample.exponents[:, 0].tolist(), strict=True)

        columns = list(map(column_digits, self.extremes.tolist()))
        if exact:
            return columns
        return decimals.with_binary_floats(columns, len(self.values), lambda: self.values, entries)

    def rational(self, precisions: Sequence[Precision], place: decimals.Place) -> Matrix:
        fields = self.spans.integers(self.columns, self.point)
        for slot, patch in enumerate(self.patches):
            patched = self._spans_of(patch).integers(_FIRST, ".") if patch else ()
            for field, cells in zip(fields, patched, strict=False):
                field[list(patch), slot] = cells[:, 0]
        return decimals.rational_matrix(*fields, precisions, place)


def read_groups(
    table: Table, spans: Spans, groups: Groups, exact: bool, like: Data | None
) -> list[Data] | None:
    """As `Table.parts`; None if so much is odd that the table is better read cell by cell."""
    read = [_Group(table, spans, group) for group in groups]
    chosen, peers, height = list(chain(*groups)), [like] if like else [], len(spans.bounds)
    odd = [rows for group in read for rows in group.odd]
    if any(group.is_mostly_odd for group in read) or (any(odd) and height < MANY_ROWS):
        return None

    summaries = [summary for group in read for summary in group.summaries(exact)]
    digits, places = lent_by(() if exact else peers)
    judged = judge_decimals(
        summaries, height, exact=exact, table_digits=digits, table_places=places
    )
    shares = [slice(*ends) for ends in pairwise(accumulate(map(len, groups), initial=0))]
    fit_floats = all(map(decimals.fits_float, summaries, judged))
    parts = [
        Data(
            decimals.float_matrix(group.values, summaries[share], judged[share])
            if fit_floats
            else group.rational(judged[share], table.place(chosen[share]))
        )
        for group, share in zip(read, shares, strict=True)
    ]
    if rows := sorted(set().union(*odd)):
        columns = [table.plain(column, rows, spans.texts(rows, column)) for column in chosen]
        held, plain = list(chain(*zip(*columns, strict=True))), hstack(parts)
        del read, parts  # a large table need not be held twice
        whole = with_odd_rows(plain, held, odd, exact, peers, table.place(chosen))
        parts = [part_of(whole, share) for share in shares]
    return [replace(p, names=table.names_of(g)) for p, g in zip(parts, groups, strict=True)]
