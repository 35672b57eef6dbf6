"""Paired outcomes with a row for each system and item, or for each try."""

from collections.abc import Mapping, Sequence
from functools import reduce
from operator import and_

import polars as pl

from howsure.data.counting.comparing.layouts import CELL, ITEM, THEIRS, PairedLayout, check_systems
from howsure.data.counting.count_rows import TRIALS
from howsure.data.counting.query import Selection
from howsure.data.counting.sampling.amounts import AMOUNT
from howsure.data.counting.sampling.design import refuse_different_questions
from howsure.data.counting.sampling.items import squares_in
from howsure.data.counting.sampling.library import Frame
from howsure.data.counting.sampling.rows import POSITION, TrialRows
from howsure.data.readers.table import WEIGHT, Column
from howsure.display.formats import counted
from howsure.errors import InputError, quoted
from howsure.notes import Note, Severity


class RowEach(PairedLayout):
    """Call `match` before asking for the cells."""

    _items: Frame
    """For each item: how many `systems` have it, and how many of those `tried` it."""
    _coverage: pl.DataFrame
    """How many items have each of those two numbers."""
    _stored: pl.DataFrame
    """Each system's values as the engine holds them, with its POSITION."""

    def __init__(self, selection: Selection, by: Sequence[Column], items: Sequence[Column]) -> None:
        self._trials = trials = TrialRows(selection, by, credit=True)
        super().__init__(trials.runner, items)
        self.system_keys, self.has_credit = trials.keys, trials.has_credit
        self.names = [trials.segment_name(i) for i in range(trials.sums.height)]
        self.used = [*by, *trials.columns]
        self._order = list(range(len(self.names)))
        self.source.attempt(self._sum_cells)

    @property
    def shares_items(self) -> bool:
        return bool((self._coverage["systems"] > 1).any())

    def match(self, positions: Mapping[str, int], *, drop: bool) -> None:
        """Keep the items that every system has. `positions` orders and names the systems."""
        size, col = len(self.names), self.library.col
        check_systems(size, "by")
        self._refuse_blank_items(self._rows)
        advice = (
            "Run the same task on the same version of its data, or give --independent to compare "
            "without pairing."
        )
        refuse_different_questions(self._trials, self.items, (), advice, "data")
        coverage = self._coverage
        every, matched, whole = (
            int(coverage.filter(test)[WEIGHT].sum())
            for test in (True, pl.col("systems") == size, pl.col("tried") == size)
        )
        if matched < every:
            self._settle_unmatched(every - matched, every, drop=drop and matched > 0)
        self._note_blanks(matched - whole, whole)
        if whole < every:
            complete = self._items.filter(col("tried") == size).select(ITEM)
            self._rows = self.runner.held(self._rows.join(complete, on=ITEM))
        self.names, self._order = list(positions), list(positions.values())

    def cells(self) -> Frame:
        return self._rows

    def against(self, control: int) -> Frame:
        col, stored = (
            self.library.col,
            self._stored.filter(pl.col(POSITION) == self._order[control]),
        )
        tests = (
            col(key).is_null() if value is None else (col(key) == value).fill_null(False)
            for key, value in stored.select(self.system_keys).row(0, named=True).items()
        )
        is_control = reduce(and_, tests)
        theirs = self._rows.filter(is_control).select(ITEM, **{THEIRS + k: col(k) for k in CELL})
        return self._rows.filter(~is_control).join(theirs, on=ITEM)

    def fetch(self, rows: Frame) -> pl.DataFrame:
        placed = self._trials.placed(self._trials.fetch(rows))
        return placed.with_columns(
            pl.col(POSITION).replace_strict(self._order, range(len(self._order)))
        )

    def _weigh(self, weight: Column, *, is_check: bool) -> None:
        stored = self._amounts(weight, self.runner.kept([*self.items, weight]), is_check=is_check)
        named = stored.select(AMOUNT, *(self.runner.name(stored, each) for each in self.items))
        items = named.with_columns(item=self._item()).group_by(ITEM)
        amounts = items.agg(self.library.col(AMOUNT).mean())
        self._rows = self.runner.held(self._rows.drop(AMOUNT).join(amounts, on=ITEM))

    def _sum_cells(self) -> None:
        library, col, keys = self.library, self.library.col, self.system_keys
        squares = squares_in(self._trials)
        rows = self._trials.frame(self.items).with_columns(item=self._item(), squares=squares)
        cells = rows.group_by(ITEM, *keys).agg(col(*CELL).sum())
        self._rows = self.runner.held(
            cells.with_columns(library.lit(1).alias(WEIGHT), amount=library.lit(1.0))
        )
        is_tried = library.when(col(TRIALS) > 0).then(1).otherwise(0)
        by_item = self._rows.with_columns(tried=is_tried).group_by(ITEM)
        self._items = by_item.agg(col("tried").sum(), systems=library.len())
        coverage = self._items.group_by("systems", "tried").agg(library.len().alias(WEIGHT))
        self._coverage = self.runner.fetch(coverage)
        stored = self.runner.fetch(self._rows.select(keys).unique())
        self._stored = self._trials.with_positions(stored)

    def _settle_unmatched(self, unmatched: int, every: int, *, drop: bool) -> None:
        col = self.library.col
        lone = self._items.filter(col("systems") < len(self.names)).select(ITEM)
        name, place = self._first_item(lone) or ("", "")
        has = self.fetch(self._rows.join(lone.sort(ITEM).head(1), on=ITEM))[POSITION]
        lacking = quoted(next(each for i, each in enumerate(self.names) if i not in has))
        if drop:
            text = (
                f"Left out {unmatched:,} of {counted(every, 'item')} that some group lacks, such "
                f"as {quoted(name)}, which {lacking} lacks."
            )
            self.notes.append(Note("unmatched", text, Severity.WARNING))
            return
        unpair = "leave out --paired" if self.items[0].option == "paired" else "give --independent"
        advice = "Compare only the items that all have with --unmatched drop"
        if self.items[0].option == "item" and not self.source.table.implied:
            advice = (
                f"If the groups need not have the same items, name them with --cluster. {advice}"
            )
        if unmatched == every:
            advice = f"If the groups are meant to have different items, {unpair}"
        raise InputError(
            f"The item {quoted(name)}{place} has no row for {lacking} ({unmatched:,} unmatched of "
            f"{every:,}). {advice}, or run every item through each system.",
            option="unmatched",
        )
