"""Trials from either shape of table: one row for each, or rows of counts."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import polars as pl

from howsure.data.counting.count_rows import EVENTS, TRIALS, CountRows
from howsure.data.counting.outcomes import Coding
from howsure.data.counting.query import KEPT, Selection
from howsure.data.options import Reading
from howsure.data.readers.table import WEIGHT, Column, Wanted
from howsure.data.source import Source
from howsure.data.words import some_of
from howsure.errors import InputError
from howsure.parsing import flag

NUMBER = "number"
DESIGN_COLUMNS = ("item", "cluster", "weight", "strata", "size", "truth", "within")
"""The options that name a column about how the trials were collected."""

_FOR_LOGS = ("outcome", "event", "non_event", "truth")
_FOR_COUNTS = (EVENTS, "percent", TRIALS, "non_events")
_SHAPES = (
    "--outcome COLUMN for one row per trial, or --events COLUMN --trials COLUMN for rows of counts"
)


@contextmanager
def open_trials(data: Any, given: Mapping[str, Any], beside: Wanted = ()) -> Iterator[Selection]:
    """The rows for these options, from a table that also has the columns `beside`."""
    reading = Reading.parse(given)
    for_logs, for_counts = _given(reading, _FOR_LOGS), _given(reading, _FOR_COUNTS)
    if for_logs and for_counts:
        raise InputError(
            f"{flag(for_logs[0])} and {flag(for_counts[0])} do not go together. Give {_SHAPES}.",
            option=for_counts[0],
        )
    for one, other in ((EVENTS, "percent"), (TRIALS, "non_events"), ("non_events", "percent")):
        if one in for_counts and other in for_counts:
            raise InputError(
                f"{flag(one)} and {flag(other)} do not go together. Give --trials with --events or "
                "--percent, or --events with --non-events.",
                option=other,
            )
    named = _count_columns(reading) if reading.outcome is None else [("outcome", reading.outcome)]
    sampling = [(option, getattr(reading, option)) for option in _given(reading, DESIGN_COLUMNS)]
    wanted = [*named, *(("by", name) for name in reading.by), *sampling, *beside]
    with Source(data, reading, wanted, given=given) as source:
        yield Selection(source)


def coded_tally(tally: pl.DataFrame, coding: Coding) -> pl.DataFrame:
    is_event, rows = coding.is_event(tally.schema), pl.col(WEIGHT)
    return tally.with_columns(events=rows * is_event, trials=rows * is_event.is_not_null())


def added_up(parts: pl.DataFrame, columns: Sequence[Column]) -> pl.DataFrame:
    """EVENTS, TRIALS and the number of rows, WEIGHT, for each combination of values."""
    keys, sums = [column.key for column in columns], pl.col(EVENTS, TRIALS, WEIGHT).sum()
    return parts.group_by(keys).agg(sums) if keys else parts.select(sums)


def trials_by_row(selection: Selection) -> pl.DataFrame:
    """EVENTS, TRIALS and the NUMBER from 1 of each kept row of counts, in order."""

    def kept(rows: pl.LazyFrame) -> pl.LazyFrame:
        return rows.with_row_index(NUMBER, 1).filter(KEPT).select(NUMBER, EVENTS, TRIALS)

    _check_count_columns(selection.source)
    return count_rows(selection, ()).collect(kept)


def sorted_by_name(rows: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    return rows.sort(keys if len(keys) == 1 else [pl.concat_str(keys, separator=" / "), *keys])


def _given(reading: Reading, options: Sequence[str]) -> list[str]:
    return [option for option in options if getattr(reading, option) not in (None, ())]


def _count_columns(reading: Reading) -> Wanted:
    part = EVENTS if reading.percent is None else "percent"
    whole = TRIALS if reading.non_events is None else "non_events"
    return [(option, getattr(reading, option) or option) for option in (part, whole)]


def outcome_column(source: Source) -> Column | None:
    """None for rows of counts."""
    reading, named = source.reading, _given(source.reading, _FOR_COUNTS)
    if reading.outcome is not None or (source.is_bare and not named):
        return source.column("outcome" if reading.outcome is None else reading.outcome, "outcome")
    if source.table.implied and not named:
        return source.column(source.table.implied.outcome(source.label), "outcome")
    _check_count_columns(source)
    return None


def _check_count_columns(source: Source) -> None:
    reading = source.reading
    for option in _given(reading, _FOR_COUNTS):
        source.column(getattr(reading, option), option)
    absent = [option for option, name in _count_columns(reading) if not source.has(name)]
    columns = f"The columns of {source.label} are {some_of(source.table.names, 12) or 'none'}."
    if len(absent) == 2 or _given(reading, _FOR_LOGS):
        raise InputError(f"Say what to count: {_SHAPES}. {columns}", option="outcome")
    for option in absent:
        raise InputError(
            f"Name the column of {option} with {flag(option)} COLUMN. {columns}", option=option
        )


def count_rows(selection: Selection, columns: Sequence[Column]) -> CountRows:
    source = selection.source
    part, whole = (source.column(name, option) for option, name in _count_columns(source.reading))
    if part.key == whole.key:
        raise InputError(
            f"{flag(part.option)} and {flag(whole.option)} name the same column. Name two.",
            option=whole.option,
        )
    return CountRows(selection, part, whole, columns)
