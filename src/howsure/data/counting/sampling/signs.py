"""Signs, in the first rows of a source, that the trials are not independent or not comparable.

A sign only proposes a check. It must be rare in honest data, since each can hold back a verdict.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice, starmap
from typing import NamedTuple

import numpy as np
import polars as pl

from howsure.data.counting.count_rows import EVENTS, TRIALS
from howsure.data.counting.sampling.design import Control
from howsure.data.counting.sampling.first_rows import (
    CELL,
    MANY_UNITS,
    MAX_OF_A_KIND,
    FirstRows,
    by_id,
    ids_to_follow,
)
from howsure.data.counting.sampling.library import Filter, InPolars
from howsure.data.counting.sampling.names import (
    names_a_question,
    names_a_weight,
    names_an_id,
)
from howsure.data.counting.sampling.rows import POSITION
from howsure.data.counting.sampling.variation import (
    chance_of_spread,
    chance_of_uneven_difference,
    reverses,
)
from howsure.data.numbers import amounts
from howsure.data.readers.table import WEIGHT, Column
from howsure.numerics.arrays import Floats

LEAST_UNITS = 5
BEYOND_CHANCE = 0.005

_FAR_BEYOND_CHANCE = 0.001
_BEYOND_CHANCE_AMONG_FEW = 0.05
"""Few users or cards can only ever give weak evidence that they differ."""
_LARGE_UNIT = 10
_LEAST_DAYS = 3
_MAX_LABELS, _MAX_COMBINATIONS = 100, 1_000_000
_TRIALS = pl.col(TRIALS)


class Sign(NamedTuple):
    option: str
    """The option to check under: item, cluster, weight or within."""
    column: Column | None
    """None for rows of counts that no column names."""
    is_shared: bool = False
    """Whether the groups being compared went through the same items or clusters."""


def weight_columns(runner: InPolars, top: pl.DataFrame, columns: Iterable[Column]) -> list[Column]:
    """Those that are named like weights, whose first rows mostly hold numbers, and that vary."""

    def holds_weights(key: str) -> bool:
        read = amounts(key, top.schema[key], decimal_comma=runner.source.table.decimal_comma)
        return bool(top.select((read > 0).sum() * 2 >= pl.len()).item())

    def varies(column: Column) -> bool:
        values = top[column.key].drop_nulls()
        if values.n_unique() != 1:
            return bool(len(values))
        # Rows that are sorted by stratum all start with the same weight.
        rows = runner.kept([column])
        others = rows.select(runner.name(rows, column) != values[0]).filter(column.key)
        return bool(runner.fetch(others.head(1)).height)

    named = (each for each in columns if names_a_weight(each.name) and each.key in top)
    return [each for each in named if holds_weights(each.key) and varies(each)]


def occur_evenly(counts: pl.Series, *, is_cut: bool) -> bool:
    """Whether nearly all values occur equally often, and more than once."""
    # A sample may end in the middle of one value's rows, or of a round through all of them.
    whole = counts.head(len(counts) - is_cut)
    sizes = whole.filter(whole > 1).sort().to_numpy()
    alike = sizes.searchsorted(sizes + is_cut, "right") - np.arange(len(sizes))
    return bool(alike.max(initial=0) >= 0.9 * len(whole))


def _is_thin(rows: pl.DataFrame, units: int, is_id: bool) -> bool:
    """Whether these rows hold too little to show if their units differ."""
    cells = rows.group_by(CELL).agg(pl.col(EVENTS, TRIALS).sum())
    rarer: float = cells.select(pl.min_horizontal(EVENTS, _TRIALS - pl.col(EVENTS)).sum()).item()
    if rows[WEIGHT].sum() > _LARGE_UNIT * units:
        # It takes two events to show that they come together.
        return rarer < (2 if is_id else 1)
    return units < MANY_UNITS or not rarer


class Sample(FirstRows):
    """The first rows, and the signs in them."""

    def signs(self, control: Control | None) -> list[Sign]:
        """The most telling first. With a `control`, the segments are groups to compare."""
        design = self._design
        if self._rows.source.reading.independent or not (self._unused or self._adds_rows):
            return []
        signs: list[Sign] = []
        if control and self._rows.keys and not (design.has_strata or design.item or design.weight):
            signs += islice(self._reversals(control), MAX_OF_A_KIND)
        if not (design.weight or design.has_strata):
            find = partial(weight_columns, self._rows.runner, self._frame, self._unused)
            weights = self._rows.source.attempt(find)
            signs += (Sign("weight", column) for column in weights[:MAX_OF_A_KIND])
        if not (design.item or design.cluster):
            if self._adds_rows:
                named = {sign.column for sign in signs}
                signs += (each for each in self._uneven_rows(control) if each.column not in named)
            named = {sign.column for sign in signs}
            new = (sign for sign in self._repeats(control) if sign.column not in named)
            signs += islice(new, MAX_OF_A_KIND)
        return signs

    def _repeats(self, control: Control | None) -> Iterator[Sign]:
        """Columns of items or clusters."""
        # In rows of counts, every shop has a row for every day, which says nothing of its trials.
        is_log, has_sign = self._frame.select(_TRIALS.max() <= 1).item(), False
        for column, sample, units, is_even in self._repeating_columns():
            if units.filter(pl.col(WEIGHT) > 1)[column.key].n_unique() < LEAST_UNITS:
                continue
            size, is_even = units[column.key].n_unique(), is_even and is_log
            is_id, is_counter = names_an_id(column.name), self._is_counter(column)
            is_planned = names_a_question(column.name) or (
                is_even and (is_id or size >= MANY_UNITS)
            )
            # Data too thin to tell are checked once, under the column with the most values.
            is_thin = not has_sign and (is_id or is_even) and _is_thin(sample, size, is_id)
            needs_evidence = is_counter or not (is_planned or is_thin)
            bar = _FAR_BEYOND_CHANCE
            if is_id:
                bar = _BEYOND_CHANCE_AMONG_FEW if size < MANY_UNITS else BEYOND_CHANCE
            if needs_evidence and self._spread(units, column, control) >= bar:
                continue
            has_sign, is_shared = True, bool(control) and units.height > size
            is_item = is_even and not (is_counter or self._design.has_strata)
            yield Sign("item" if is_item else "cluster", column, is_shared)

    def _repeating_columns(self) -> Iterator[tuple[Column, pl.DataFrame, pl.DataFrame, bool]]:
        """Each with the rows seen, its units, and whether it is even. The most values first."""
        frame = self._frame.with_columns(pl.lit(1).alias(WEIGHT))
        later = ids_to_follow(self._rows.runner, frame, self._counts) if self._is_cut else {}
        for column, counts in sorted(self._counts.items(), key=lambda each: -len(each[1])):
            if column in later:
                units = self._later_units(column, later[column])
                sizes = units.group_by(column.key).agg(pl.col(WEIGHT).sum())[WEIGHT]
                yield column, units, units, occur_evenly(sizes, is_cut=False)
            elif LEAST_UNITS <= len(counts) <= frame.height - LEAST_UNITS:
                is_even = occur_evenly(counts, is_cut=self._is_cut)
                if is_even or names_an_id(column.name):
                    yield column, frame, self._units(frame, column), is_even

    def _later_units(self, column: Column, only: Filter) -> pl.DataFrame:
        rows, names = self._rows, [column, *self._strata]
        keys = list(dict.fromkeys([*(each.key for each in names), *rows.keys]))
        sums = {each: rows.library.col(each).sum() for each in (EVENTS, TRIALS)}
        sums[WEIGHT] = rows.library.len()
        units = rows.source.attempt(
            lambda: rows.fetch(by_id(rows.frame(names, only=only), keys, **sums), names)
        )
        return self._with_cells(units)

    def _spread(self, units: pl.DataFrame, column: Column | None, control: Control | None) -> float:
        """The chance of such uneven rates. For groups that share the units, of the difference."""
        units = units.filter(_TRIALS > 0)
        pairs = (
            self._pairs(units, column, control) if control and column and not self._strata else []
        )
        shared = [len(trials) for _, trials in pairs]
        if pairs and min(shared) >= _LEAST_DAYS and 4 * sum(shared) >= units.height:
            return len(pairs) * min(chance_of_uneven_difference(*each) for each in pairs)
        events, trials, cell = (units[name].to_numpy() for name in (EVENTS, TRIALS, CELL))
        return chance_of_spread(events, trials, cell)

    def _pairs(
        self, units: pl.DataFrame, column: Column, control: Control
    ) -> list[tuple[Floats, Floats]]:
        """For each other group, its events and trials beside the control's, in shared units."""
        rows = self._rows
        cells = rows.placed(rows.with_text_names(units.select(*rows.keys, CELL).unique(CELL)))
        rates = (rows.sums[EVENTS] / rows.sums[TRIALS]).to_numpy()
        chosen = cells.filter(pl.col(POSITION) == control.position(rows, rates))[CELL].to_list()
        is_control = pl.col(CELL).is_in(chosen)
        joined = units.filter(~is_control).join(units.filter(is_control), on=column.key)
        return [
            (
                group.select(f"{EVENTS}_right", EVENTS).to_numpy(),
                group.select(f"{TRIALS}_right", TRIALS).to_numpy(),
            )
            for group in joined.partition_by(CELL)
        ]

    def _reversals(self, control: Control) -> Iterator[Sign]:
        """Columns of labels within which a group's difference from the control changes sign."""
        if self._rows.sums.height > _MAX_LABELS:
            return
        frame, labels = self._labelled_rows()
        all_trials = frame[TRIALS].to_numpy().sum()
        for column in labels:
            units = self._units(frame, column).filter(_TRIALS > 0)
            # Strata that a group lacks say nothing, so the others must hold most of the trials.
            shared = units.filter(pl.len().over(column.key) == units[CELL].n_unique())
            is_enough = shared[TRIALS].to_numpy().sum() >= 0.8 * all_trials
            if is_enough and any(starmap(reverses, self._pairs(shared, column, control))):
                yield Sign("within", column)

    def _labelled_rows(self) -> tuple[pl.DataFrame, list[Column]]:
        """The first rows and their columns of labels; if sorted by group, sums of all the rows."""
        rows, frame = self._rows, self._frame
        sizes = {each: len(counts) for each, counts in self._values.items()}
        labels = [each for each, size in sizes.items() if size <= _MAX_LABELS]
        if not self._is_cut:
            return frame, labels
        seen = rows.by_segment(rows.with_text_names(rows.summed(frame, seen=pl.len())))["seen"]
        whole = rows.sums[WEIGHT].to_numpy()
        if seen.all() and np.abs(seen / seen.sum() - whole / whole.sum()).max() < 0.05:
            return frame, labels
        # The rows may be sorted by a label too, which then has one value at the top.
        others = (each for each in self._unused if each.key in frame and each not in sizes)
        labels += [each for each in others if not frame[each.key].has_nulls()]
        # Only so many combinations can be added up, so columns with few values go first.
        labels.sort(key=lambda each: sizes.get(each, 2))
        combinations = np.cumprod([float(sizes.get(each, 2)) for each in labels])
        labels = labels[: (combinations <= _MAX_COMBINATIONS / 10).sum()]
        if not labels:
            return frame, []
        keys = [*rows.keys, *(each.key for each in labels)]
        added = rows.library.col(EVENTS, TRIALS).sum()
        sums = rows.collect(
            lambda _, each: each.group_by(keys).agg(added).head(_MAX_COMBINATIONS), labels
        )
        if sums.height == _MAX_COMBINATIONS:
            return frame, []
        labels = [each for each in labels if sums[each.key].n_unique() <= _MAX_LABELS]
        return self._with_cells(sums), labels

    def _uneven_rows(self, control: Control | None) -> Iterator[Sign]:
        """Rows of counts whose rates vary far beyond chance."""
        if self._frame.height < LEAST_UNITS:
            return
        frame, columns = self._frame.filter(_TRIALS > 0), self._naming_columns
        for column in columns:
            # Three days of two groups are already six rows.
            least = _LEAST_DAYS if control and self._is_counter(column) else LEAST_UNITS
            if self._is_uneven(self._units(frame, column), least, column, control):
                yield Sign("cluster", column)
                return
        if any(frame.n_unique([CELL, each.key]) == frame.height for each in columns):
            return
        # No one column names the rows. Groups are matched by all of them together.
        row = Column("", "unit", "") if columns and control else None
        if row:
            named = frame.with_columns(unit=pl.struct(each.key for each in columns).rank("dense"))
            frame = self._units(named, row)
        if self._is_uneven(frame, LEAST_UNITS, row, control):
            yield Sign("cluster", None)

    def _is_uneven(
        self, units: pl.DataFrame, least: int, column: Column | None, control: Control | None
    ) -> bool:
        enough = units.filter(pl.len().over(CELL) >= least)
        return bool(enough.height) and self._spread(enough, column, control) < _FAR_BEYOND_CHANCE
