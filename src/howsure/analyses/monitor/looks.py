"""The looks at several groups: stretches of time in which they can be held side by side."""

from typing import NamedTuple

import numpy as np

from howsure.data.timeline import Timeline
from howsure.errors import InputError
from howsure.numerics.arrays import Floats, floats

MAX_GROUP_LOOKS = 2_000_000

_OWN_LOOK = 10
"""A moment with this many trials is a look by itself."""


class Looks(NamedTuple):
    """Each look's own counts, with a row per group and a column per look."""

    events: Floats
    trials: Floats
    totals: Floats
    """Each group's events (first row) and trials, with those that fill no look yet."""

    @property
    def waiting(self) -> int:
        return int(self.totals[1].sum() - self.trials.sum())


def looks_of(timeline: Timeline, groups: int, as_given: bool) -> Looks:
    """With `as_given`, each moment is a look. Otherwise runs of small moments are joined.

    A run's look ends when the trials so far pass 8, 18, 30, 44... That depends on no outcome, and
    later rows change no earlier look.
    """
    sizes = np.bincount(timeline.moment, timeline.trials)
    is_whole = (sizes >= _OWN_LOOK) | as_given
    running = np.cumsum(sizes)
    marks = np.arange(1, np.sqrt(running[-1]) + 1) * (groups / 2)
    passing = np.searchsorted(running, marks * (marks / (groups / 2) + 7))
    ends = is_whole | np.append(is_whole[1:], False)
    ends[passing[passing < len(ends)]] = True
    size = int(np.count_nonzero(ends))
    if size * groups > MAX_GROUP_LOOKS:
        raise InputError(
            f"There are {size:,} looks at {groups:,} groups, and the limit is "
            f"{MAX_GROUP_LOOKS:,} in all. Give --order a column of hours or days.",
            option="order",
        )
    look = np.cumsum(ends, dtype=np.int32)
    look -= ends
    cell = (look * groups)[timeline.moment] + timeline.segment
    events, trials = (
        np.bincount(cell, each, (size + 1) * groups).reshape(-1, groups).T
        for each in (timeline.events, timeline.trials)
    )
    totals = np.array([events.sum(axis=1), trials.sum(axis=1)])
    if not size:
        return Looks(np.zeros((groups, 1)), np.zeros((groups, 1)), totals)
    return Looks(*floats(events[:, :size], trials[:, :size]), totals)
