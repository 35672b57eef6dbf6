"""The note that points to `trend` when dated rows are summed although their rate changed."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from howsure.call import shell_word
from howsure.data.counting.count_rows import EVENTS, TRIALS
from howsure.data.counting.over_time import calendar
from howsure.data.counting.over_time.order import as_labels, text_readings
from howsure.data.dates import looks_dated
from howsure.data.readers.table import Column, folded
from howsure.data.timeline import RateChanged
from howsure.display.formats import rate
from howsure.errors import quoted
from howsure.notes import Note, Severity
from howsure.numerics.series import design_effects, strongest_drift

_NAMES_OF_TIME = frozenset({"date", "day", "week", "month", "quarter", "year", "period"})
_MOST_MOMENTS = 10_000


def change_notes(sample: pl.DataFrame, columns: Sequence[Column]) -> list[Note]:
    """From rows with EVENTS and TRIALS, by the first of these columns that holds dates."""
    present = (each for each in columns if each.key in sample)
    dated = (x for x in present if folded(x.name) in _NAMES_OF_TIME or looks_dated(sample[x.key]))
    if (column := next(dated, None)) is None:
        return []
    when = calendar.to_the_hour(sample[column.key], pl, column.key)
    moments = sample.group_by(when=column.values if when is None else when)
    rows = moments.agg(pl.col(EVENTS, TRIALS).sum()).drop_nulls("when").filter(pl.col(TRIALS) > 0)
    if not 1 < rows.height <= _MOST_MOMENTS:
        return []
    text = as_labels(calendar.whole_hours(rows["when"]).sort())
    orders = [each.rank("dense") for each in text_readings(text, False) if not each.has_nulls()]
    if not orders or any(not each.equals(orders[0]) for each in orders):
        return []
    rows = rows.sort("when").sort(orders[0])
    events, trials = rows[EVENTS].to_numpy(), rows[TRIALS].to_numpy()
    # Days that merely vary more than chance have not changed.
    effects = design_effects(events, trials)
    effects = np.ones(len(events)) if effects is None else effects
    events, trials = np.cumsum(events / effects), np.cumsum(trials / effects)
    drift = strongest_drift(events, trials)
    if drift is None:
        return []
    last = np.searchsorted(trials, drift.at)
    return [
        RateChanged(
            "rate_changed",
            f"The rate changed over {quoted(column.name)}, from about {rate(drift.before)} to "
            f"{rate(drift.after)}, so this is an average of different times. For the rate now, "
            f"use trend with --order {shell_word(column.name)}.",
            Severity.WARNING,
            since=float((events[-1] - events[last]) / (trials[-1] - trials[last])),
        )
    ]
