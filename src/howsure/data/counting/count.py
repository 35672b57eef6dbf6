"""Counting events and trials in a file, a frame or a sequence."""

from typing import Any

import polars as pl

from howsure.counts import Counts
from howsure.data.counting.count_rows import EVENTS, TRIALS
from howsure.data.counting.trials import NUMBER, open_trials, trials_by_group, trials_by_row
from howsure.data.options import Names, Values, Where, as_list, given_options
from howsure.data.source import Source
from howsure.errors import InputError


def count(
    source: Any,
    *,
    outcome: str | None = None,
    event: Values | None = None,
    events: str | None = None,
    trials: str | None = None,
    by: Names | None = None,
    each_row: bool = False,
    where: Where | None = None,
    missing: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
) -> Counts:
    """Count events and trials, in all or for each segment.

    Args:
        source: A file (CSV or TSV, also gzipped, Parquet, JSON Lines, Excel), a pattern, a folder
            of Parquet files, "-" for standard input, a data frame, or a sequence of outcomes.
        outcome: The column with one outcome per row: 1/0, true/false or yes/no.
        event: The value or values that count as an event, for any other coding.
        events: The column of event counts, if the rows are counts and it is not named "events".
        trials: The column of trial counts, if it is not named "trials".
        by: The column or columns whose values make the segments.
        each_row: Make each row of counts a segment, named by its number from 1.
        where: "COLUMN=VALUE" or "COLUMN!=VALUE", several of them, or a mapping of values to keep.
        missing: What a blank outcome is: "drop", "event" or "non-event".
        sheet: An Excel sheet's name, or its number from 1.
        encoding: A text file's encoding, if it is not UTF-8, UTF-16 or Windows-1252.
    """
    options = given_options(
        outcome=outcome,
        event=event,
        events=events,
        trials=trials,
        by=by,
        each_row=each_row,
        where=where,
        missing=missing,
        sheet=sheet,
        encoding=encoding,
    )
    if each_row and "by" in options:
        raise InputError("--each-row and --by both make segments. Give one.", option="each_row")
    names = as_list(options.get("by"))
    with open_trials(source, options, [("by", name) for name in names]) as opened:
        return _each_row(opened) if each_row else _by_segment(opened, names)


def counts_from(source: Source, rows: pl.DataFrame, groups: pl.DataFrame | None = None) -> Counts:
    """One element for each row of EVENTS and TRIALS."""
    events, trials = rows[EVENTS].to_numpy(), rows[TRIALS].to_numpy()
    return Counts(events, trials, groups=groups, notes=source.notes, origin=source.origin)


def sorted_by_name(rows: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    return rows.sort(keys if len(keys) == 1 else [pl.concat_str(keys, separator=" / "), *keys])


def _by_segment(source: Source, by: list[str]) -> Counts:
    columns = source.columns(by, "by")
    rows = trials_by_group(source, columns)
    if not columns:
        return Counts(rows[EVENTS][0], rows[TRIALS][0], notes=source.notes, origin=source.origin)
    rows = sorted_by_name(rows, [column.key for column in columns])
    groups = pl.DataFrame({column.name: rows[column.key] for column in columns})
    return counts_from(source, rows, groups)


def _each_row(source: Source) -> Counts:
    if "outcome" in source.origin.options or source.is_bare:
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
    rows = trials_by_row(source)
    # A row keeps its number when --where leaves out others.
    renumbered = rows[NUMBER][-1] != rows.height
    return counts_from(source, rows, rows.select(row=NUMBER) if renumbered else None)
