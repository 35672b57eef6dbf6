"""Paired outcomes with a column for each system."""

from collections.abc import Mapping, Sequence
from copy import copy
from typing import Self

import polars as pl

from howsure.data.counting.comparing.layouts import CELL, ITEM, THEIRS, PairedLayout, check_systems
from howsure.data.counting.count_rows import EVENTS, TRIALS
from howsure.data.counting.query import Selection
from howsure.data.counting.sampling.amounts import AMOUNT
from howsure.data.counting.sampling.credit import read_coders, share_of
from howsure.data.counting.sampling.items import SQUARES
from howsure.data.counting.sampling.library import Expr, Frame, InPolars, runner_for
from howsure.data.counting.sampling.rows import POSITION
from howsure.data.readers.table import WEIGHT, Column


class ColumnEach(PairedLayout):
    """Without `items`, each row is one."""

    _blanks_are_an_item = False

    def __init__(
        self, selection: Selection, outcomes: Sequence[Column], items: Sequence[Column]
    ) -> None:
        super().__init__(runner_for(selection), items)
        check_systems(len(outcomes), "outcome")
        self.outcomes, self.names = list(outcomes), [column.name for column in outcomes]
        self.system_keys, self.used = [POSITION], self.outcomes
        self._tally, self._coders = read_coders(self.runner, outcomes)
        self.has_credit = self._tally is None
        self.source.attempt(self._sum_items)

    def by_item(self, item: Column) -> Self:
        """The same rows, with those that agree in this column as one item's repeats."""
        other = copy(self)
        other.items, other.notes, other.weight = [item], [], None
        other._blanks_are_an_item = True
        self.source.attempt(other._sum_items)
        return other.weighted(self.weight) if self.weight else other

    def shares(self, runner: InPolars, rows: Frame) -> dict[str, Expr]:
        """Each system's outcomes in the stored `rows`."""
        return {f"share{i}": share_of(runner, rows, each) for i, each in enumerate(self._coders)}

    def cells(self) -> Frame:
        return self._stacked(range(len(self.names)), {})

    def against(self, control: int) -> Frame:
        theirs = {THEIRS + each: self.library.col(f"{each}{control}") for each in CELL}
        return self._stacked([i for i in range(len(self.names)) if i != control], theirs)

    def fetch(self, rows: Frame) -> pl.DataFrame:
        return self.runner.fetch(rows)

    def _stacked(self, systems: Sequence[int], beside: Mapping[str, Expr]) -> Frame:
        col, kept = self.library.col, [AMOUNT, WEIGHT, *[ITEM] * bool(self.items)]
        return self.library.concat(
            [
                self._rows.select(
                    *kept,
                    self.library.lit(i, self.library.Int64).alias(POSITION),
                    **{each: col(f"{each}{i}") for each in CELL},
                    **beside,
                )
                for i in systems
            ]
        )

    def _weigh(self, weight: Column, *, is_check: bool) -> None:
        self._sum_items(is_check=is_check)

    def _sum_items(self, *, is_check: bool = False) -> None:
        weights = [self.weight] if self.weight else []
        if self._tally is not None and not (self.items or weights):
            # The tally has all that is needed, which spares a second pass over the rows.
            self.runner, self.library = InPolars(self.selection), pl
            stored: Frame = self._tally.lazy()
        else:
            self.runner = runner_for(self.selection)
            self.library = self.runner.library
            stored = self.runner.kept([*self.items, *self.outcomes, *weights]).with_columns(
                self.library.lit(1).alias(WEIGHT)
            )
        stored = stored.with_columns(amount=self.library.lit(1.0))
        if self.weight:
            stored = self._amounts(self.weight, stored, is_check=is_check)
        library, col = self.library, self.library.col
        shares = self.shares(self.runner, stored)
        names = (self.runner.name(stored, column) for column in self.items)
        parts = {}
        for i, share in enumerate(map(col, shares)):
            parts[f"{EVENTS}{i}"] = share.fill_null(0.0)
            parts[f"{SQUARES}{i}"] = (share * share).fill_null(0.0)
            parts[f"{TRIALS}{i}"] = library.when(share.is_null()).then(0.0).otherwise(1.0)
        rows = stored.select(WEIGHT, AMOUNT, *names, **shares)
        if self.items:
            rows = rows.select(self._item().alias(ITEM), AMOUNT, **parts).group_by(ITEM)
            rows = rows.agg(col(*parts).sum(), col(AMOUNT).mean()).with_columns(
                library.lit(1).alias(WEIGHT)
            )
        else:
            rows = rows.select(WEIGHT, AMOUNT, **parts)
        rows = self.runner.held(rows)
        if self.items and not self._blanks_are_an_item:
            self._refuse_blank_items(rows)
        tries = (col(f"{TRIALS}{i}") for i in range(len(shares)))
        self._rows = rows.filter(library.min_horizontal(*tries) > 0)
        every, whole = (
            int(self.runner.fetch(each.select(col(WEIGHT).sum())).item() or 0)
            for each in (rows, self._rows)
        )
        self._note_blanks(every - whole, whole)
