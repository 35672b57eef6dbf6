"""A source's first rows, with the columns that no option uses; and what was summed over them."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import islice

import polars as pl

from howsure.data.counting.count_rows import EVENTS, TRIALS
from howsure.data.counting.sampling.design import SamplingDesign
from howsure.data.counting.sampling.library import Expr, Filter, Frame, InPolars
from howsure.data.counting.sampling.names import (
    names_a_counter,
    names_a_known_unit,
    names_a_row,
    names_a_run,
    names_a_weight,
    names_an_id,
)
from howsure.data.counting.sampling.rows import TrialRows
from howsure.data.dates import looks_dated
from howsure.data.readers.table import WEIGHT, Column, InputTable
from howsure.display.formats import counted
from howsure.errors import quoted
from howsure.lazy import lazy
from howsure.notes import Note, Severity

SAMPLE_ROWS = 100_000
MAX_COLUMNS, MAX_NAMED_COLUMNS = 30, 100
"""Columns that are named like ids and weights are looked at first, and up to the higher limit."""
MANY_UNITS = 10
"""So many values do not all occur equally often by accident."""
MAX_OF_A_KIND = 3
"""Each sign, and each id that is followed, costs another pass over all the rows."""

_FOLLOWED_VALUES = 2_000
CELL = "cell"
"""A number for each segment, or for each stratum in it. Rates may differ between cells."""
_MAX_NAMING_COLUMNS = 3


def unused_columns(table: InputTable, used: Sequence[Column]) -> list[Column]:
    """Those to look for signs in. A file of eval results says itself how it was collected."""
    taken, named = {each.key for each in used}, zip(table.names, table.keys, strict=True)
    unused = [Column(name, key, "") for name, key in named if name and key not in taken]
    likely = [each for each in unused if names_an_id(each.name) or names_a_weight(each.name)]
    chosen = likely[:MAX_NAMED_COLUMNS]
    others = (each for each in unused if each not in chosen)
    return [] if table.implied else [*chosen, *islice(others, max(MAX_COLUMNS - len(chosen), 0))]


def value_counts(top: pl.DataFrame, columns: Sequence[Column]) -> dict[Column, pl.Series]:
    """How often each value occurs, in each column that is mostly filled."""
    values = {each: top[each.key].drop_nulls() for each in columns if each.key in top}
    filled = (each for each in values if 2 * len(values[each]) >= top.height)
    return {each: values[each].unique_counts() for each in filled}


def ids_to_follow(
    runner: InPolars, top: pl.DataFrame, counts: Mapping[Column, pl.Series]
) -> dict[Column, Filter]:
    """Ids whose repeats the `top` of a long source cannot show, each with the rows that can."""
    has_runs = any(map(names_a_run, runner.source.table.names))
    ids = [c for c in counts if names_an_id(c.name) and (has_runs or not names_a_row(c.name))]
    found: dict[Column, Filter] = {}
    for column in sorted(ids, key=lambda each: not names_a_known_unit(each.name)):
        values, size = top[column.key].drop_nulls(), len(counts[column])
        if size > 0.99 * len(values):
            # They may come back on another day or in another run. A few of them will tell.
            some = values.gather_every(max(size // _FOLLOWED_VALUES, 1))
            found[column] = partial(runner.among, column=column, names=some)
        elif size < MANY_UNITS and size == len(values.rle()):
            # The rows are sorted by it, so most of its values are still to come.
            found[column] = lambda rows: rows
    return dict(islice(found.items(), MAX_OF_A_KIND))


def by_id(rows: Frame, keys: Sequence[str], **sums: Expr) -> Frame:
    """The sums for each value of an id, which is the first of `keys`; of too many, the lowest."""
    return rows.group_by(*keys).agg(**sums).drop_nulls(keys[0]).sort(*keys).head(SAMPLE_ROWS)


class FirstRows:
    """The first rows that are kept, with the columns that no option uses."""

    def __init__(
        self, rows: TrialRows, design: SamplingDesign, used: Sequence[Column] = ()
    ) -> None:
        self._rows, self._design = rows, design
        taken = *rows.by, *rows.columns, *design.columns, *used
        self._unused = unused_columns(rows.source.table, taken)
        self._strata = [each for each in (design.strata, design.within) if each]
        dated = [each for each in [design.cluster] if each and names_a_counter(each.name)]
        self._named = [*self._strata, *dated]
        self._adds_rows = rows.outcome is None and bool((rows.sums[WEIGHT] > 1).any())

    @property
    def first_rows(self) -> tuple[pl.DataFrame, list[Column]] | None:
        """The rows, and their columns that might hold dates. None if there are no such columns."""
        columns = [*self._named, *self._unused]
        if not columns:
            return None
        return self._frame, [each for each in columns if each.key in self._frame]

    def notes(self) -> list[Note]:
        """What was summed. It is news only where the rows are counts themselves."""
        rows, design = self._rows, self._design
        named = design.item or design.cluster or design.strata or design.within
        if not (self._adds_rows or (named and rows.outcome)):
            return []
        columns = [named] if named else self._naming_columns
        names = " and ".join(quoted(each.name) for each in columns)
        over = f" over {names}" if names else " of counts"
        verb = "Standardised" if design.within else "Weighted" if design.strata else "Summed"
        text = f"{verb} {counted(int(rows.sums[WEIGHT].sum()), 'row')}{over}."
        return [Note("summed", text, Severity.REMARK if self._adds_rows else Severity.DETAIL)]

    @lazy
    def _frame(self) -> pl.DataFrame:
        rows = self._rows

        def read() -> pl.DataFrame:
            columns = [*self._named, *rows.runner.plain(self._unused)]
            return rows.runner.fetch(rows.frame(columns, first=SAMPLE_ROWS))

        return self._with_cells(rows.source.attempt(read))

    @property
    def _is_cut(self) -> bool:
        return bool(self._frame.height < self._rows.sums[WEIGHT].sum())

    def _with_cells(self, frame: pl.DataFrame) -> pl.DataFrame:
        cells = list(dict.fromkeys([*self._rows.keys, *(each.key for each in self._strata)]))
        # Ranking each cell's first row is several times quicker than ranking its name.
        cell = pl.col(CELL).first().over(cells).rank("dense") if cells else pl.lit(0)
        numbered = frame.with_columns(pl.int_range(pl.len()).alias(CELL))
        return numbered.with_columns(cell.cast(pl.Int64).alias(CELL))

    @lazy
    def _counts(self) -> dict[Column, pl.Series]:
        return value_counts(self._frame, self._unused)

    @property
    def _values(self) -> dict[Column, pl.Series]:
        """The counts of the columns that vary."""
        return {column: counts for column, counts in self._counts.items() if len(counts) > 1}

    def _units(self, frame: pl.DataFrame, column: Column) -> pl.DataFrame:
        """Each value's rows, EVENTS and TRIALS in each cell, beside the segments' columns."""
        filled = frame.lazy().drop_nulls(column.key)
        sums = pl.len().alias(WEIGHT), pl.col(EVENTS, TRIALS).sum(), pl.col(self._rows.keys).first()
        return filled.group_by(CELL, column.key).agg(*sums).collect()

    def _is_counter(self, column: Column) -> bool:
        return names_a_counter(column.name) or looks_dated(self._frame[column.key])

    @lazy
    def _naming_columns(self) -> list[Column]:
        """The columns that tell a segment's rows of counts apart, such as the day and the shop."""
        frame, cells = self._frame, self._frame[CELL].n_unique()
        merits = {}
        for column, counts in self._values.items():
            units = frame.n_unique([CELL, column.key])
            # A day comes once in each group, where a sum of money is new in every row.
            is_shared = cells > 1 and units >= 0.8 * len(counts) * cells
            first = frame[column.key].drop_nulls().head(20).cast(pl.String)
            is_text = first.cast(pl.Float64, strict=False).has_nulls()
            is_name = is_text or self._is_counter(column) or names_an_id(column.name)
            numbers_rows = units == frame.height and first.str.contains(r"^\d+$").all()
            if (is_shared or is_name or numbers_rows) and not names_a_weight(column.name):
                merits[column] = is_shared, units, is_name
        chosen, told_apart = list[Column](), cells
        for column in sorted(merits, key=merits.__getitem__, reverse=True):
            now = frame.n_unique([CELL, column.key, *(each.key for each in chosen)])
            if now > told_apart and len(chosen) < _MAX_NAMING_COLUMNS:
                chosen, told_apart = [*chosen, column], now
        return chosen
