"""Events and trials in each period, for following a rate over time."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import polars as pl

from howsure.data.counting.count_rows import EVENTS, TRIALS
from howsure.data.counting.over_time import calendar
from howsure.data.counting.over_time.calendar import Periods
from howsure.data.counting.over_time.order import as_labels, order_keys
from howsure.data.counting.over_time.stream import (
    UNIT,
    WHEN,
    TimedRows,
    timed_rows,
)
from howsure.data.readers.table import Column
from howsure.data.timeline import Timeline
from howsure.errors import InputError, quoted
from howsure.notes import Note

_EVENTS, _TRIALS = pl.col(EVENTS), pl.col(TRIALS)


def count_by_period(source: Any, *, order: str | None, per: str | None, **options: Any) -> Timeline:
    """Periods with no trials have a name, but need have no entry."""
    with timed_rows(source, order, options) as timed:
        if (column := timed.order) is None:
            raise InputError(
                "Name the column of dates or numbers that puts the rows in time with --order.",
                option="order",
            )
        rows, periods = _by_calendar(timed, column, per) or _by_value(timed, column, per)
        rows = rows.with_columns(periods.place.cast(pl.Int64).alias(WHEN)).filter(_TRIALS > 0)
        is_order = timed.unit and timed.unit.key == column.key
        if is_order and rows[UNIT].n_unique() == rows[WHEN].n_unique():
            # As one trial each, the periods would hide every change.
            text = (
                f"Each {quoted(column.name)} is a period already, so --cluster adds nothing. "
                "It takes six periods to see whether they vary more than chance."
            )
            timed.source.notes.append(Note("periods_are_clusters", text))
            rows, timed.unit = rows.drop(UNIT), None
        rows = _worth_of_units(timed, rows) if timed.unit else timed.merged(rows)
        timeline = replace(timed.timeline(rows, rows[WHEN]), periods=tuple(periods.names))
    if not timed.unit:
        return timeline
    raw = rows["raw_events"].to_numpy(), rows["raw_trials"].to_numpy()
    return replace(timeline, raw=raw, last_seen=rows["last_seen"].cast(pl.Float64).to_numpy())


def _by_calendar(
    timed: TimedRows, order: Column, per: str | None
) -> tuple[pl.DataFrame, Periods] | None:
    """The quick way, for times that the engine can cut to the hour."""
    if not (per or timed.rows.outcome):
        return None
    hours = calendar.to_the_hour(timed.first_values(), timed.rows.library, order.key)
    if hours is None:
        return None
    rows = timed.fetch(lambda _: hours, empty=True)
    # The slow way will refuse a bad value as it was written.
    with suppress(InputError):
        key, *_ = order_keys(timed.rows.selection, order, calendar.whole_hours(rows[WHEN]))
        moments = calendar.moments_of(as_labels(key.head(1)), key, numbers=False)
        if moments is not None and (per or calendar.spans_days(moments)):
            return rows, _in_calendar(timed, moments, per)
    return None


def _by_value(timed: TimedRows, order: Column, per: str | None) -> tuple[pl.DataFrame, Periods]:
    rows = timed.fetch(empty=True)
    rows = rows.filter((_TRIALS > 0) | (as_labels(rows[WHEN]) != ""))
    text, readings = as_labels(rows[WHEN]), []
    for key in order_keys(timed.rows.selection, order, rows[WHEN]):
        moments = calendar.moments_of(text, key, numbers=per is not None)
        if moments is not None and (per or (timed.rows.outcome and calendar.spans_days(moments))):
            readings.append(_in_calendar(timed, moments, per))
        elif per is None:
            readings.append(calendar.own_periods(text, key, moments))
    if not readings:
        raise InputError(
            f"--per needs dates, such as 2024-01-31, but {quoted(order.name)} holds values such as "
            f"{quoted(text[0])}. Leave it out to make each value a period.",
            option="per",
        )
    if per and any(not each.names.equals(readings[0].names) for each in readings):
        raise InputError(
            f"Dates such as {quoted(text[-1])} in {quoted(order.name)} are ambiguous: the day or "
            "the month could come first. Write them as 2024-01-31.",
            option="order",
        )
    # The readings agree on the order, so they differ only in their empty periods.
    return rows, min(readings, key=lambda each: len(each.names))


def _in_calendar(timed: TimedRows, moments: pl.Series, per: str | None) -> Periods:
    periods = calendar.calendar_periods(moments, per or "day")
    note = Note("per_day", "Each day is a period. For longer or shorter ones, set --per.")
    if per is None and note not in timed.source.notes:
        timed.source.notes.append(note)
    return periods


def _worth_of_units(timed: TimedRows, rows: pl.DataFrame) -> pl.DataFrame:
    """In a period, an item or a cluster is worth one trial at most: Kish's effective size."""
    segment = timed.segment
    units = rows.group_by(*segment, WHEN, UNIT).agg(_EVENTS.sum(), _TRIALS.sum())
    weight = _TRIALS / _TRIALS if timed.design.item else _TRIALS
    scale = weight.sum() / (weight**2).sum()
    is_last = pl.col(WHEN) == pl.col(WHEN).max().over(*segment, UNIT)
    periods = units.with_columns(last_seen=is_last).group_by(*segment, WHEN)
    return periods.agg(
        pl.col("last_seen").sum(),
        raw_events=_EVENTS.sum(),
        raw_trials=_TRIALS.sum(),
        events=(weight * _EVENTS / _TRIALS).sum() * scale,
        trials=weight.sum() * scale,
    ).sort(WHEN)
