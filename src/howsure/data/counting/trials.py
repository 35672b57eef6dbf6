"""Trials from either shape of table: one row for each, or rows of counts."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from howsure.data.counting.count_rows import EVENTS, TRIALS, CountRows
from howsure.data.counting.outcomes import read_outcomes
from howsure.data.options import missing_rule
from howsure.data.readers.table import ROW, WEIGHT, Column, Wanted
from howsure.data.source import KEPT, Source, names_in
from howsure.data.words import some_of
from howsure.errors import InputError
from howsure.parsing import flag

NUMBER = "number"


def open_trials(data: Any, options: Mapping[str, Any], beside: Wanted) -> Source:
    """The source for these options, whose header also holds the columns `beside`."""
    missing_rule(options.get("missing"))
    for one, other in (("outcome", EVENTS), ("outcome", TRIALS), ("event", EVENTS)):
        if one in options and other in options:
            raise InputError(
                f"{flag(one)} is for one row per trial, and {flag(other)} for rows of counts. "
                "Give --outcome COLUMN (with --event VALUE), or --events COLUMN --trials COLUMN.",
                option=other,
            )
    if "outcome" in options:
        return Source(data, options, [("outcome", options["outcome"]), *beside])
    counts = [(option, options.get(option, option)) for option in (EVENTS, TRIALS)]
    return Source(data, options, [*counts, *beside])


def trials_by_group(source: Source, columns: Sequence[Column]) -> pl.DataFrame:
    """EVENTS and TRIALS for each combination of the columns' values, as text."""
    options, keys = source.origin.options, [column.key for column in columns]
    sums = pl.col(EVENTS, TRIALS).sum()
    if outcome := _outcome_column(source):
        tally, (coding,) = read_outcomes(
            source, [outcome], columns, event=options.get("event"), missing=options.get("missing")
        )
        is_event = coding.is_event(tally.schema)
        parts = tally.with_columns(
            events=pl.col(WEIGHT) * is_event, trials=pl.col(WEIGHT) * is_event.is_not_null()
        )
    else:
        parts = _count_rows(source, columns, keep_rows=False).collect(
            lambda rows: rows.filter(KEPT).group_by(keys or KEPT).agg(sums)
        )
        parts = source.attempt(lambda: parts.with_columns(names_in(parts.schema, keys)))
    return parts.group_by(keys).agg(sums) if keys else parts.select(sums)


def trials_by_row(source: Source, columns: Sequence[Column] = ()) -> pl.DataFrame:
    """EVENTS, TRIALS, ROW, the columns and the NUMBER from 1 of each kept row, in order."""
    options = source.origin.options

    def kept(rows: pl.LazyFrame) -> pl.LazyFrame:
        numbered = rows.with_row_index(NUMBER, 1).filter(KEPT)
        return numbered.select(NUMBER, ROW, EVENTS, TRIALS, *(column.key for column in columns))

    outcome = _outcome_column(source)
    if outcome is None:
        return _count_rows(source, columns, keep_rows=True).collect(kept)
    _, (coding,) = read_outcomes(
        source, [outcome], event=options.get("event"), missing=options.get("missing")
    )

    def coded(rows: pl.LazyFrame) -> pl.LazyFrame:
        is_event = coding.is_event(rows.collect_schema())
        marked, mark = rows.with_columns(events=is_event), pl.col(EVENTS)
        return kept(marked.with_columns(events=mark.fill_null(False), trials=mark.is_not_null()))

    rows = source.collect(coded, [outcome, *columns])
    return rows.with_columns(pl.col(EVENTS, TRIALS).cast(pl.Int64))


def _outcome_column(source: Source) -> Column | None:
    options = source.origin.options
    if "outcome" in options or (source.is_bare and not {EVENTS, TRIALS} & options.keys()):
        return source.column(options.get("outcome", "outcome"), "outcome")
    unnamed = [name for name in (EVENTS, TRIALS) if name not in options and not source.has(name)]
    if "event" in options or unnamed:
        for option in {EVENTS, TRIALS} & options.keys():
            source.column(options[option], option)
        half_named = len(unnamed) == 1 and "event" not in options
        raise InputError(
            (
                f"Name the column of {unnamed[0]} with {flag(unnamed[0])} COLUMN."
                if half_named
                else "Say what to count: --outcome COLUMN for one row per trial, or --events "
                "COLUMN --trials COLUMN for rows of counts."
            )
            + f" The columns of {source.label} are {some_of(source.table.names, 12) or 'none'}.",
            option=unnamed[0] if half_named else "outcome",
        )
    return None


def _count_rows(source: Source, columns: Sequence[Column], *, keep_rows: bool) -> CountRows:
    options = source.origin.options
    events, trials = (source.column(options.get(name, name), name) for name in (EVENTS, TRIALS))
    if events.key == trials.key:
        raise InputError("--events and --trials name the same column. Name two.", option=TRIALS)
    missing = options.get("missing")
    return CountRows(source, events, trials, columns, missing=missing, keep_rows=keep_rows)
