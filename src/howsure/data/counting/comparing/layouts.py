"""Paired outcomes in either layout: a column for each system, or a row for each system and item.

Both give lazy frames in the source's own engine. A cell is one system's tries of one item.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from copy import copy
from functools import partial, reduce
from operator import and_
from typing import Self

import polars as pl

from howsure.data.counting.count_rows import EVENTS, TRIALS
from howsure.data.counting.outcomes import Coding, NotPassOrFailError, read_outcomes
from howsure.data.counting.query import Selection, names_in
from howsure.data.counting.sampling.credit import Credit
from howsure.data.counting.sampling.library import Expr, Frame, InPolars, runner_for
from howsure.data.counting.sampling.rows import POSITION, TrialRows
from howsure.data.readers.table import WEIGHT, Column
from howsure.display.formats import counted
from howsure.errors import InputError, quoted
from howsure.notes import Note, Severity

MAX_SYSTEMS = 1_000

ITEM, SQUARES = "item", "squares"
CELL = EVENTS, TRIALS, SQUARES
"""A cell's sums over its tries. With partial credit, the squares differ from the events."""
THEIRS = "control_"
"""Comes before the names of the control's sums."""


class Layout(ABC):
    names: list[str]
    has_credit: bool
    system_keys: list[str]
    """The columns that tell the systems apart."""

    def __init__(self, selection: Selection, runner: InPolars, items: Sequence[Column]) -> None:
        self.selection, self.source, self.items = selection, selection.source, list(items)
        self.runner, self.library = runner, runner.library
        self.notes: list[Note] = []

    @abstractmethod
    def cells(self) -> Frame:
        """The system, ITEM, CELL and WEIGHT, for the items that every system has an outcome for."""

    @abstractmethod
    def against(self, control: int) -> Frame:
        """The other systems' cells, each with the control's sums for the same item."""

    @abstractmethod
    def fetch(self, rows: Frame) -> pl.DataFrame:
        """A query's result, with each system's POSITION among `names`."""

    def _item(self) -> Expr:
        """One name from the columns of items, which is null where all are blank."""
        library = self.library
        cells = [library.col(column.key) for column in self.items]
        if len(cells) == 1:
            return cells[0]
        texts = (each.cast(library.String).fill_null("") for each in cells)
        name = library.concat_str(*texts, separator=" / ")
        return library.when(name != " / " * (len(cells) - 1)).then(name)

    def _first_item(self, rows: Frame) -> tuple[str, str] | None:
        """The name of the first of these items, and its place."""
        found = self.runner.fetch(rows.select(ITEM).sort(ITEM).head(1))
        for name in found.select(names_in(found.schema, [ITEM]))[ITEM]:
            parts = name.split(" / ", len(self.items) - 1) if name else [""] * len(self.items)
            values = {column: [part] for column, part in zip(self.items, parts, strict=True)}
            return name, self.selection.place_of(values)
        return None

    def _refuse_blank_items(self, rows: Frame) -> None:
        if found := self._first_item(rows.filter(self.library.col(ITEM).is_null())):
            raise InputError(
                f"{quoted(self.items[0].name)} is blank{found[1]}. Every row must name its item.",
                option=self.items[0].option,
            )

    def _note_blanks(self, dropped: int, left: int) -> None:
        if not left:
            raise InputError("Every item has a blank outcome, so none is left.", option="missing")
        if dropped:
            text = f"Left out {counted(dropped, 'item')} with a blank outcome for some system."
            self.notes.append(Note("missing", text))


class ColumnEach(Layout):
    """Without `items`, each row is one."""

    def __init__(
        self, selection: Selection, outcomes: Sequence[Column], items: Sequence[Column]
    ) -> None:
        super().__init__(selection, runner_for(selection), items)
        _check_systems(len(outcomes), "outcome")
        self.outcomes, self.names = list(outcomes), [column.name for column in outcomes]
        self.system_keys = [POSITION]
        self._tally, self._coders = self._read_outcomes()
        self.has_credit = self._tally is None
        self.source.attempt(self._sum_items)

    def by_item(self, item: Column) -> Self:
        """The same rows, with those that agree in this column as one item's repeats."""
        other = copy(self)
        other.items, other.notes = [item], []
        self.source.attempt(partial(other._sum_items, blanks_are_an_item=True))
        return other

    def top(self, columns: Sequence[Column], rows: int) -> tuple[pl.DataFrame, list[str]]:
        """The first rows of these columns and of the systems' shares; and the shares' names."""
        runner = runner_for(self.selection)
        columns = runner.plain(columns)
        stored = runner.kept([*columns, *self.outcomes], rows)
        shares = self._shares(runner, stored)
        names = (runner.name(stored, column) for column in columns)
        return runner.fetch(stored.select(*names, **shares)), list(shares)

    def cells(self) -> Frame:
        return self._stacked(range(len(self.names)), {})

    def against(self, control: int) -> Frame:
        theirs = {THEIRS + each: self.library.col(f"{each}{control}") for each in CELL}
        return self._stacked([i for i in range(len(self.names)) if i != control], theirs)

    def fetch(self, rows: Frame) -> pl.DataFrame:
        return self.runner.fetch(rows)

    def _stacked(self, systems: Sequence[int], beside: Mapping[str, Expr]) -> Frame:
        col, kept = self.library.col, [ITEM, WEIGHT] if self.items else [WEIGHT]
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

    def _read_outcomes(self) -> tuple[pl.DataFrame | None, Sequence[Coding | Credit]]:
        """The tally of the outcomes' patterns, unless they are partial credit; and their coding."""
        reading = self.source.reading
        try:
            return read_outcomes(self.selection, self.outcomes)
        except NotPassOrFailError:
            if reading.event or reading.non_event:
                raise
        coders = [
            Credit(self.selection, self.runner, each, (), is_tidy=position > 0)
            for position, each in enumerate(self.outcomes)
        ]
        text = "The outcomes are partial credit, so 0.5 counts as half an event."
        self.notes.append(Note("partial_credit", text))
        return None, coders

    def _sum_items(self, *, blanks_are_an_item: bool = False) -> None:
        if self._tally is not None and not self.items:
            # The tally has all that is needed, which spares a second pass over the rows.
            self.runner, self.library = InPolars(self.selection), pl
            stored: Frame = self._tally.lazy()
        else:
            self.runner = runner_for(self.selection)
            self.library = self.runner.library
            stored = self.runner.kept([*self.items, *self.outcomes]).with_columns(
                self.library.lit(1).alias(WEIGHT)
            )
        library, col = self.library, self.library.col
        shares = self._shares(self.runner, stored)
        names = (self.runner.name(stored, column) for column in self.items)
        parts = {}
        for i, share in enumerate(map(col, shares)):
            parts[f"{EVENTS}{i}"] = share.fill_null(0.0)
            parts[f"{SQUARES}{i}"] = (share * share).fill_null(0.0)
            parts[f"{TRIALS}{i}"] = library.when(share.is_null()).then(0.0).otherwise(1.0)
        rows = stored.select(WEIGHT, *names, **shares)
        if self.items:
            rows = rows.select(self._item().alias(ITEM), **parts).group_by(ITEM)
            rows = rows.agg(col(*parts).sum()).with_columns(library.lit(1).alias(WEIGHT))
        else:
            rows = rows.select(WEIGHT, **parts)
        rows = self.runner.held(rows)
        if self.items and not blanks_are_an_item:
            self._refuse_blank_items(rows)
        tries = (col(f"{TRIALS}{i}") for i in range(len(shares)))
        self._rows = rows.filter(library.min_horizontal(*tries) > 0)
        every, whole = (
            int(self.runner.fetch(each.select(col(WEIGHT).sum())).item() or 0)
            for each in (rows, self._rows)
        )
        self._note_blanks(every - whole, whole)

    def _shares(self, runner: InPolars, rows: Frame) -> dict[str, Expr]:
        def share(coder: Coding | Credit) -> Expr:
            if isinstance(coder, Credit):
                return coder.share(rows)
            return runner.meaning(
                rows, coder.column, lambda key, dtype: coder.is_event(pl.Schema({key: dtype}))
            )

        return {f"share{i}": share(coder) for i, coder in enumerate(self._coders)}


class RowEach(Layout):
    """Call `match` before asking for the cells."""

    _cells: Frame
    _items: Frame
    """For each item: how many `systems` have it, and how many of those `tried` it."""
    _coverage: pl.DataFrame
    """How many items have each of those two numbers."""
    _stored: pl.DataFrame
    """Each system's values as the engine holds them, with its POSITION."""

    def __init__(self, selection: Selection, by: Sequence[Column], items: Sequence[Column]) -> None:
        self._trials = trials = TrialRows(selection, by, credit=True)
        super().__init__(selection, trials.runner, items)
        self.system_keys, self.has_credit = trials.keys, trials.has_credit
        self.names = [trials.segment_name(i) for i in range(trials.sums.height)]
        self._order = list(range(len(self.names)))
        self.source.attempt(self._sum_cells)

    @property
    def shares_items(self) -> bool:
        return bool((self._coverage["systems"] > 1).any())

    def match(self, positions: Mapping[str, int], *, drop: bool) -> None:
        """Keep the items that every system has. `positions` orders and names the systems."""
        size, col = len(self.names), self.library.col
        _check_systems(size, "by")
        self._refuse_blank_items(self._cells)
        self._refuse_different_questions()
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
            self._cells = self.runner.held(self._cells.join(complete, on=ITEM))
        self.names, self._order = list(positions), list(positions.values())

    def cells(self) -> Frame:
        return self._cells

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
        theirs = self._cells.filter(is_control).select(ITEM, **{THEIRS + k: col(k) for k in CELL})
        return self._cells.filter(~is_control).join(theirs, on=ITEM)

    def fetch(self, rows: Frame) -> pl.DataFrame:
        placed = self._trials.placed(self._trials.fetch(rows))
        return placed.with_columns(
            pl.col(POSITION).replace_strict(self._order, range(len(self._order)))
        )

    def _sum_cells(self) -> None:
        library, col, keys = self.library, self.library.col, self.system_keys
        # In a row of counts each event is a 1, whose square is 1.
        squares = col(EVENTS) * col(EVENTS) if self.has_credit else col(EVENTS)
        rows = self._trials.frame(self.items).with_columns(item=self._item(), squares=squares)
        cells = rows.group_by(ITEM, *keys).agg(col(*CELL).sum())
        self._cells = self.runner.held(cells.with_columns(library.lit(1).alias(WEIGHT)))
        is_tried = library.when(col(TRIALS) > 0).then(1).otherwise(0)
        by_item = self._cells.with_columns(tried=is_tried).group_by(ITEM)
        self._items = by_item.agg(col("tried").sum(), systems=library.len())
        coverage = self._items.group_by("systems", "tried").agg(library.len().alias(WEIGHT))
        self._coverage = self.runner.fetch(coverage)
        stored = self.runner.fetch(self._cells.select(keys).unique())
        spelled = stored.select(names_in(stored.schema, keys)).with_row_index("row")
        self._stored = stored.with_columns(self._trials.placed(spelled).sort("row")[POSITION])

    def _settle_unmatched(self, unmatched: int, every: int, *, drop: bool) -> None:
        col = self.library.col
        lone = self._items.filter(col("systems") < len(self.names)).select(ITEM)
        name, place = self._first_item(lone) or ("", "")
        has = self.fetch(self._cells.join(lone.sort(ITEM).head(1), on=ITEM))[POSITION]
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
        if unmatched == every:
            advice = f"If the groups are meant to have different items, {unpair}"
        raise InputError(
            f"The item {quoted(name)}{place} has no row for {lacking} ({unmatched:,} unmatched of "
            f"{every:,}). {advice}, or run every item through each system.",
            option="unmatched",
        )

    def _refuse_different_questions(self) -> None:
        implied = self.source.table.implied
        if not implied or not implied.fingerprint or not self.source.has(implied.fingerprint):
            return
        mark = self.source.column(implied.fingerprint, "paired")
        rows = self._trials.frame([*self.items, mark]).with_columns(item=self._item())
        differs = mark.values.drop_nulls().n_unique().over(ITEM) > 1
        if found := self._first_item(rows.filter(differs)):
            raise InputError(
                f"The item {quoted(found[0])} is not the same question throughout "
                f"{self.source.label}: its {quoted(mark.name)} differs. Run the same task on the "
                "same version of its data, or give --independent to compare without pairing.",
                option="data",
            )


def _check_systems(systems: int, option: str) -> None:
    if not 2 <= systems <= MAX_SYSTEMS:
        raise InputError(
            f"There {'is' if systems == 1 else 'are'} {counted(systems, 'system')} here. A paired "
            f"comparison takes from 2 to {MAX_SYSTEMS:,}.",
            option=option,
        )
