"""Counting events and trials in a file, a frame or a sequence."""

from typing import Any

import polars as pl

from howsure.counts import Counts
from howsure.data.counting.count_rows import EVENTS, TRIALS
from howsure.data.counting.query import Selection
from howsure.data.counting.trials import NUMBER, open_trials, trials_by_group, trials_by_row
from howsure.data.options import Names, Values, Where, given_options
from howsure.data.source import Source
from howsure.errors import InputError


def count(
    source: Any,
    *,
    outcome: str | None = None,
    event: Values | None = None,
    non_event: Values | None = None,
    events: str | None = None,
    trials: str | None = None,
    non_events: str | None = None,
    percent: str | None = None,
    by: Names | None = None,
    each_row: bool = False,
    where: Where | None = None,
    missing: str | None = None,
    totals: str | None = None,
    sheet: str | int | None = None,
    header: int | None = None,
    encoding: str | None = None,
) -> Counts:
    """Count events and trials, in all or for each segment.

    Args:
        source: A file (CSV or TSV, also gzipped, Parquet, JSON Lines, Excel), a pattern, a folder
            of Parquet files, "-" for standard input, a data frame, or a sequence of outcomes.
        outcome: The column with one outcome per row: 1/0, true/false or yes/no.
        event: The value or values that count as an event, for any other coding.
        non_event: The values that are no event. With it, any other value stops the run.
        events: The column of event counts, if the rows are counts and it is not named "events".
        trials: The column of trial counts, if it is not named "trials".
        non_events: The column of non-event counts, in place of `trials`.
        percent: The column of events as a percentage of `trials`, in place of `events`.
        by: The column or columns whose values make the segments.
        each_row: Make each row of counts a segment, named by its number from 1.
        where: A condition such as "rig=north", "rig!=north" or "year>=2020", several of them, or
            a mapping of columns to the values to keep.
        missing: What a blank outcome is: "drop", "event" or "non-event".
        totals: What to do with rows that may be totals of the others: "drop" or "keep".
        sheet: An Excel sheet's name, or its number from 1.
        header: The number of the row with the column names, or 0 if there is none.
        encoding: A text file's encoding, if it is not UTF-8, UTF-16 or Windows-1252.

    Examples:
        >>> import howsure as hs
        >>> runs = {"rig": ["a", "a", "b", "b"], "result": ["pass", "fail", "pass", "pass"]}
        >>> hs.count(runs, outcome="result", event="fail")
        Counts(events=1, trials=4)
        >>> hs.count(runs, outcome="result", event="fail", by="rig").events.tolist()
        [1, 0]
    """
    options = given_options(
        outcome=outcome,
        event=event,
        non_event=non_event,
        events=events,
        trials=trials,
        non_events=non_events,
        percent=percent,
        by=by,
        each_row=each_row,
        where=where,
        missing=missing,
        totals=totals,
        sheet=sheet,
        header=header,
        encoding=encoding,
    )
    if each_row and "by" in options:
        raise InputError("--each-row and --by both make segments. Give one.", option="each_row")
    with open_trials(source, options) as selection:
        return _each_row(selection) if each_row else _by_segment(selection)


def counts_from(source: Source, rows: pl.DataFrame, groups: pl.DataFrame | None = None) -> Counts:
    """One element for each row of EVENTS and TRIALS."""
    events, trials = rows[EVENTS].to_numpy(), rows[TRIALS].to_numpy()
    return Counts(events, trials, groups=groups, notes=source.notes, origin=source.origin)


def sorted_by_name(rows: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    return rows.sort(keys if len(keys) == 1 else [pl.concat_str(keys, separator=" / "), *keys])


def _by_segment(selection: Selection) -> Counts:
    source = selection.source
    columns = source.columns(source.reading.by, "by")
    rows = trials_by_group(selection, columns)
    if not columns:
        return Counts(rows[EVENTS][0], rows[TRIALS][0], notes=source.notes, origin=source.origin)
    rows = sorted_by_name(rows, [column.key for column in columns])
    groups = pl.DataFrame({column.name: rows[column.key] for column in columns})
    return counts_from(source, rows, groups)


def _each_row(selection: Selection) -> Counts:
    source = selection.source
    if source.reading.outcome is not None or source.is_bare:
        raise InputError(
            "--each-row is for rows of counts. With one row per trial, make segments with --by.",
            option="each_row",
        )
    if not source.table.ordered:
        raise InputError(
            f"The rows of a {source.origin.name} have no order to number them by. Name the "
            "segments with --by.",
            option="each_row",
        )
    rows = trials_by_row(selection)
    # A row keeps its number when --where leaves out others.
    renumbered = rows[NUMBER][-1] != rows.height
    return counts_from(source, rows, rows.select(row=NUMBER) if renumbered else None)
