"""Counting events and trials in a file, a frame or a sequence."""

from dataclasses import replace
from typing import Any

from howsure.counts import Counts
from howsure.data.counting.count_rows import EVENTS, TRIALS
from howsure.data.counting.over_time.change_note import change_notes
from howsure.data.counting.query import Selection
from howsure.data.counting.sampling.design import Control, named_design, with_implied_item
from howsure.data.counting.sampling.rows import TrialRows
from howsure.data.counting.sampling.signs import Sample
from howsure.data.counting.sampling.worth import checks, worth
from howsure.data.counting.trials import NUMBER, open_trials, trials_by_row
from howsure.data.options import Names, Values, Where, given_options
from howsure.data.readers.table import Column
from howsure.errors import InputError
from howsure.parsing import flag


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
    item: str | None = None,
    any_of: int | None = None,
    all_of: int | None = None,
    cluster: str | None = None,
    weight: str | None = None,
    strata: str | None = None,
    size: str | None = None,
    truth: str | None = None,
    independent: bool = False,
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
        item: The column of items, each tried several times. Outcomes may be partial credit.
        any_of: With `item`, count an event in any of this many tries (pass@k).
        all_of: With `item`, count an event in all of this many tries (pass^k).
        cluster: The column of groups that trials come in, such as users or days.
        weight: The column of sampling weights, or of amounts of money.
        strata: The column of strata, each sampled on its own.
        size: With `strata`, the column of their sizes. Without it, blank outcomes are the rest.
        truth: The column with the true outcome on some rows, where `outcome` is a judge's call.
        independent: Take the trials as independent, whatever the columns suggest.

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
        item=item,
        any_of=any_of,
        all_of=all_of,
        cluster=cluster,
        weight=weight,
        strata=strata,
        size=size,
        truth=truth,
        independent=independent,
    )
    with open_trials(source, options) as selection:
        return counts_in(selection)


def counts_in(
    selection: Selection, control: Control | None = None, *, shared_item: Column | None = None
) -> Counts:
    """The counts in an open source. With a `control`, its segments are groups to compare."""
    reading = selection.source.reading
    if reading.each_row and reading.by:
        raise InputError("--each-row and --by both make segments. Give one.", option="each_row")
    return (
        _each_row(selection) if reading.each_row else _by_segment(selection, control, shared_item)
    )


def _by_segment(
    selection: Selection, control: Control | None, shared_item: Column | None
) -> Counts:
    source = selection.source
    by, design = source.columns(source.reading.by, "by"), named_design(source)
    rows = TrialRows(selection, by, credit=bool(design.item or source.table.implied))
    design = with_implied_item(design, rows)
    if shared_item:
        # What an item does to every group cancels, as it does for a cluster.
        design = replace(design, item=shared_item, cluster=shared_item)
    effective = worth(rows, design, control)
    sample = Sample(rows, design)
    suggested = list(checks(rows, design, control, sample.signs(control)))
    first_rows = None if by or source.reading.independent else sample.first_rows
    changes = change_notes(*first_rows) if first_rows else []
    return rows.counts([*source.notes, *sample.notes(), *changes], suggested, effective)


def _each_row(selection: Selection) -> Counts:
    source = selection.source
    for option, _ in named_design(source).options:
        raise InputError(
            f"--each-row makes each row a segment, so there is nothing for {flag(option)} to "
            "combine. Make the segments with --by.",
            option="each_row",
        )
    if source.reading.outcome is not None or source.is_bare or source.table.implied:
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
    groups = rows.select(row=NUMBER) if renumbered else None
    events, trials = rows[EVENTS].to_numpy(), rows[TRIALS].to_numpy()
    return Counts(events, trials, groups=groups, notes=source.notes, origin=source.origin)
