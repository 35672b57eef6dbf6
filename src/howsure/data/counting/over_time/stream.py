"""Trials in the order they came, for watching a test as it runs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import polars as pl

from howsure.data.counting.count_rows import EVENTS, TRIALS
from howsure.data.counting.over_time.order import order_keys
from howsure.data.counting.query import Selection
from howsure.data.counting.sampling.design import Control, named_design, with_implied_item
from howsure.data.counting.sampling.library import Expr, Frame
from howsure.data.counting.sampling.names import names_a_counter
from howsure.data.counting.sampling.rows import POSITION, TrialRows
from howsure.data.counting.sampling.signs import Sample
from howsure.data.counting.sampling.worth import checks
from howsure.data.counting.trials import open_trials
from howsure.data.dates import iso_form
from howsure.data.options import given_options
from howsure.data.readers.table import WEIGHT, Column
from howsure.data.timeline import Timeline
from howsure.display.formats import counted
from howsure.errors import InputError, quoted
from howsure.notes import Note
from howsure.parsing import MAX_TRIALS

WHEN, UNIT = "when", "unit"

_PEEK = 2000
_COUNTS = pl.col(EVENTS, TRIALS)


def count_in_order(
    source: Any, *, order: str | None = None, control: Control | None = None, **options: Any
) -> Timeline:
    """The events and trials that each look adds: a row, or all the rows tied on `order`.

    With a `control`, the segments are groups to compare.
    """
    with timed_rows(source, order, options) as timed:
        if order is None and not timed.source.table.ordered:
            raise InputError(
                f"The rows of a {timed.source.origin.name} have no order of their own. Name a "
                "column of times or sequence numbers with --order.",
                option="order",
            )
        rows = timed.fetch() if timed.order is None else _in_time(timed, timed.order)
        if control and not (timed.order or timed.rows.outcome or timed.unit):
            rows = _in_rounds(rows)
        if timed.unit:
            rows = _each_unit_once(timed, timed.unit, rows)
        if WHEN in rows:
            # Groups are added up by look later, whatever entries they come in.
            rows = _sorted(rows) if control else timed.merged(rows)
            is_merged = rows.height < timed.rows.sums[WEIGHT].sum()
            if timed.order and is_merged and not (timed.unit or control):
                text = f"Rows with the same {quoted(timed.order.name)} make one look."
                timed.source.notes.append(Note("tied_rows", text))
        moment = rows[WHEN].rle_id().to_numpy() if WHEN in rows else np.arange(rows.height)
        return timed.timeline(rows, moment, control)


@contextmanager
def timed_rows(source: Any, order: str | None, options: dict[str, Any]) -> Iterator["TimedRows"]:
    given = given_options(**options, order=order)
    with open_trials(source, given, [] if order is None else [("order", order)]) as selection:
        yield TimedRows(selection, order)


class TimedRows:
    """A source's trials, checked, with the columns that say when each was and of which unit."""

    def __init__(self, selection: Selection, order: str | None) -> None:
        source = self.source = selection.source
        by, design = source.columns(source.reading.by, "by"), named_design(source)
        self.order = None if order is None else source.column(order, "order")
        for column in (*by, *design.columns):
            if self.order and column.key == self.order.key and column.option != "cluster":
                raise InputError(
                    f"--order and --{column.option} both name {quoted(column.name)}. Give each its "
                    "own column, or leave one out.",
                    option=column.option,
                )
        if design.item and design.cluster:
            raise InputError(
                "Over time, --item and --cluster each count one of theirs as a trial, so only one "
                "can be given. Name the larger groups alone.",
                option="cluster",
            )
        self.rows = TrialRows(selection, by, credit=bool(design.item or source.table.implied))
        self.design = design if design.cluster else with_implied_item(design, self.rows)
        self.unit = self.design.item or self.design.cluster
        self.segment = [POSITION] if by else []
        """The column to group by, to keep the segments apart."""
        total = self.rows.sums[TRIALS].cast(pl.Float64).sum()
        if not 0 < total <= MAX_TRIALS:
            raise InputError(
                f"The rows of {source.label} add up to {total:.0f} trials, and the limit is 1e12."
                if total
                else f"There are no trials in {source.label}: every count is 0."
            )

    def fetch(
        self, when: Callable[[Frame], Expr] | None = None, empty: bool = False
    ) -> pl.DataFrame:
        """EVENTS and TRIALS, with WHEN, UNIT and the segment's POSITION where there are such.

        WHEN is the column of --order, or what `when` makes of it. Rows that tie on it may be added
        up already. Those with no trials are left out, unless `empty` is true.
        """
        rows, order, units = self.rows, self.order, [self.unit] if self.unit else []
        col = rows.library.col

        def frame(first: int | None = None) -> Frame:
            if order is None:
                return rows.frame(units)
            computed = {WHEN: when or (lambda _: col(order.key))}
            return rows.frame(units, [order], first=first, **computed)  # type: ignore[arg-type]

        def read() -> pl.DataFrame:
            kept = frame() if empty else frame().filter(col(TRIALS) > 0)
            if order and (self.source.table.merges_rows or _has_ties(frame(_PEEK))):
                keys = dict.fromkeys([WHEN, *rows.keys, *(each.key for each in units)])
                kept = kept.group_by(*keys).agg(col(EVENTS, TRIALS).sum())
                # A refusal then names the same value every time.
                return rows.runner.fetch(kept).sort(WHEN, nulls_last=True)
            return rows.runner.fetch(kept)

        fetched = self.source.attempt(read)
        if self.unit:
            fetched = fetched.with_columns(self.unit.values.alias(UNIT))
            if fetched.filter(pl.col(TRIALS) > 0)[UNIT].has_nulls():
                place = rows.selection.place_of({self.unit: [""]})
                raise InputError(
                    f"{quoted(self.unit.name)} is blank{place}. Fill it in, or leave those rows "
                    "out with --where.",
                    option=self.unit.option,
                )
        if rows.keys:
            keys = fetched.lazy().select(rows.keys)
            places = rows.with_positions(keys.unique().collect(engine="streaming")).lazy()
            placed = keys.join(places, rows.keys, maintain_order="left", nulls_equal=True)
            fetched = fetched.hstack(placed.select(POSITION).collect(engine="streaming"))
        return fetched.select(
            each for each in (WHEN, UNIT, POSITION, EVENTS, TRIALS) if each in fetched
        )

    def first_values(self) -> pl.Series:
        """A few values of the column of --order, as they are stored."""
        assert self.order
        order, runner = self.order, self.rows.runner
        top = self.source.attempt(lambda: runner.fetch(runner.kept([order], 10).select(order.key)))
        return top.to_series()

    def merged(self, rows: pl.DataFrame) -> pl.DataFrame:
        """In order, with one row for each moment and segment."""
        rows = _sorted(rows)
        if not (rows[WHEN] == rows[WHEN].shift()).any():
            return rows
        return rows.group_by(WHEN, *self.segment, maintain_order=True).agg(_COUNTS.sum())

    def timeline(self, rows: pl.DataFrame, moment: Any, control: Control | None = None) -> Timeline:
        # Rows of counts are the looks or periods themselves, which the analyses judge.
        signs = []
        if self.rows.outcome and not self.unit:
            signs = Sample(self.rows, self.design, [self.order] if self.order else []).signs(
                control
            )
        # A rate may move with the day or the month: that too is for the analyses.
        signs = [
            each
            for each in signs
            if each.column and each.option != "within" and not names_a_counter(each.column.name)
        ]
        suggested = list(checks(self.rows, self.design, control, signs))
        return Timeline(
            rows[EVENTS].cast(pl.Float64).to_numpy(),
            rows[TRIALS].cast(pl.Float64).to_numpy(),
            np.asarray(moment, np.int64),
            np.asarray(rows[POSITION], np.int64) if self.segment else np.zeros(len(rows), np.int64),
            self.rows.counts(self.source.notes, suggested),
            self.unit.name if self.unit else "",
            is_log=bool(self.rows.outcome),
        )


def _in_time(timed: TimedRows, order: Column) -> pl.DataFrame:
    """The rows, with a WHEN that sorts as time does."""
    if timed.rows.library is pl and (form := iso_form(timed.first_values().first())):
        # Parsing as the rows stream by spares holding the text of a long log's times.
        text = order.values.cast(pl.String).str
        rows = timed.fetch(lambda _: text.to_datetime(form, strict=False, cache=False))
        if not rows[WHEN].has_nulls():
            return rows
    rows = timed.fetch()
    return rows.with_columns(order_keys(timed.rows.selection, order, rows[WHEN])[0].alias(WHEN))


def _sorted(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.set_sorted(WHEN) if rows[WHEN].is_sorted() else rows.sort(WHEN)


def _has_ties(top: pl.LazyFrame) -> bool:
    """Adding up the rows first pays only if it leaves far fewer."""
    values = top.select(WHEN).collect(engine="streaming").to_series()
    return 2 * values.n_unique() <= len(values) == _PEEK


def _in_rounds(rows: pl.DataFrame) -> pl.DataFrame:
    """Rows of counts with no --order: every group's first row is a look, then its second..."""
    if rows[POSITION].unique_counts().n_unique() > 1:
        raise InputError(
            "The groups have different numbers of rows, so it is not clear which belong together. "
            "Name the column of days or batches with --order.",
            option="order",
        )
    return rows.with_columns(pl.int_range(pl.len()).over(POSITION).alias(WHEN))


def _each_unit_once(timed: TimedRows, unit: Column, rows: pl.DataFrame) -> pl.DataFrame:
    """An item is one trial, at its first appearance, whose outcome is its share of events."""
    rows = rows if WHEN in rows else rows.with_row_index(WHEN)
    units = rows.group_by(*timed.segment, UNIT).agg(_COUNTS.sum(), pl.col(WHEN).min())
    if not timed.design.item and units[TRIALS].n_unique() > 1:
        raise InputError(
            f"The clusters of {quoted(unit.name)} differ in size, and no rule is known to be safe "
            "at every look for the rate per trial then. Name the column with --item instead, which "
            "counts each one once, or use decide or compare at a size fixed in advance.",
            option="cluster",
        )
    text = (
        f"Each {quoted(unit.name)} counts as one trial, with its share of events: "
        f"{counted(int(units[TRIALS].sum()), 'outcome')} make {counted(units.height, 'trial')}."
    )
    timed.source.notes.append(Note("items", text))
    return units.drop(UNIT).with_columns(events=pl.col(EVENTS) / pl.col(TRIALS), trials=1.0)
