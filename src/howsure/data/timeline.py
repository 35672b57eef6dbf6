"""Counts in the order they came. Quick to import: no dataframe library is needed."""

from dataclasses import dataclass, replace

import numpy as np

from howsure.counts import Counts
from howsure.errors import InputError
from howsure.notes import Note, Severity
from howsure.numerics.arrays import Floats, Ints

MAX_PERIODS = 200_000

_ENTRIES_CHECKED = 10_000


@dataclass(frozen=True, kw_only=True)
class RateChanged(Note):
    """The note on summed rows whose rate changed."""

    since: float
    """The rate in the rows after the change."""

    def beside(self, low: float, high: float) -> Note:
        """A claim that the rate is in this range does not pass if the later rows are outside it."""
        return self if low <= self.since <= high else replace(self, severity=Severity.HOLDS_GATE)


@dataclass(frozen=True, eq=False)
class Timeline:
    """The arrays have an entry for each moment and segment, with the earliest moments first.

    Groups that are to be compared may have several.
    """

    events: Floats
    trials: Floats
    """Where there is a `unit`, these count each one once, with its share of events."""
    moment: Ints
    """A number from 0 for each row, each value of --order, or each period."""
    segment: Ints
    totals: Counts
    """Each segment's raw totals, with the names, the notes and the checks on the rows."""
    unit: str = ""
    """The column of items or clusters."""
    periods: tuple[str, ...] = ()
    """Each moment's name, where they are periods."""
    raw: tuple[Floats, Floats] | None = None
    """For periods with a `unit`: each entry's events and trials as the rows have them."""
    last_seen: Floats | None = None
    """For periods with a `unit`: how many of them appear in this entry and never again."""
    is_log: bool = False
    """Whether howsure added up the counts itself, from a row for each trial."""

    def __len__(self) -> int:
        return len(self.events)


def check_periods(periods: int) -> None:
    if periods > MAX_PERIODS:
        raise InputError(
            f"There are {periods:,} periods, and the limit is {MAX_PERIODS:,}. For dates, make "
            "them longer with --per. Otherwise give --order a column of days or batches.",
            option="per",
        )


def check_running_totals(timeline: Timeline, independent: bool) -> None:
    """Counts that only grow have two readings, so the user must say which is meant."""
    if timeline.is_log or not _could_be_running_totals(timeline):
        return
    growth = "The counts keep growing from batch to batch"
    if not independent:
        raise InputError(
            f"{growth}, as running totals do. Give each batch's own counts. If these are its own "
            "already, add --independent.",
            option="data",
        )
    text = f"{growth}. These are taken as each batch's own counts, not as running totals."
    timeline.totals.notes += (Note("running_totals", text),)


def _could_be_running_totals(timeline: Timeline) -> bool:
    """Dashboards export running totals, which would count the first trials again at each look.

    Honest counts often rise two or three times by chance, but seldom by a whole batch each time.
    """
    order = np.argsort(timeline.segment[:_ENTRIES_CHECKED], kind="stable")
    is_step = np.diff(timeline.segment[order]) == 0
    events, trials = (np.diff(each[order])[is_step] for each in (timeline.events, timeline.trials))
    if (events < 0).any() or (events > trials).any():
        return False
    rises, first = trials[trials > 0], timeline.trials[0]
    are_batches = ((first / 2.5 < rises) & (rises < first * 2.5)).all()
    return len(rises) >= (2 if are_batches and timeline.moment[-1] > 1 else 4)
