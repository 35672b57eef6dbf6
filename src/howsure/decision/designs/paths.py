"""The counts that a test with several looks can pass through without stopping.

Given a count, every ordering of its outcomes is equally likely at any rate, and in any lot. So the
share of orderings that have not stopped is worked out once, and serves every rate and belief.
All trials, and outcomes against the claim, are counted from now.
"""

from typing import NamedTuple

import numpy as np

from howsure.numerics.arrays import Floats, Ints, floats, in_chunks
from howsure.numerics.beta import Point
from howsure.numerics.predictive import log_binomial
from howsure.numerics.series import positions

_VALUES_AT_ONCE = 200_000
_LEAST_PLAIN_LOG = -600


class Stretches(NamedTuple):
    """Each run of trials between one look and the next."""

    first: Ints
    """The lowest count that it can start with."""
    width: Ints
    """How many counts it can start with."""
    end: Ints
    """The trials at its end."""
    support: Ints
    """The most against that support the claim there."""

    @property
    def near_support(self) -> int:
        """How many counts, over all stretches, can end that stretch in support."""
        return int(np.clip(self.support - self.first + 1, 0, self.width).sum())

    @property
    def moves(self) -> float:
        """How many ways lead from a count at one look to a count at the next."""
        reached = np.minimum(self.width[1:], np.diff(self.end, prepend=0)[:-1] + 1)
        return float(self.width[:-1] @ reached.astype(np.float64))


class States(NamedTuple):
    """Each count that a stretch can start with."""

    against: Floats
    trials: Floats
    stretch: Ints
    share: Floats
    """Of its orderings, those that are still running."""


def stretches(trials: Ints, support: Ints, low: Ints, high: Ints) -> Stretches:
    """For a test that goes on past a look with a count above `low` and below `high`."""
    before = np.append(0, trials)[:-1]
    first = np.maximum.accumulate(np.append(0, low + 1))[:-1]
    last = before + np.minimum.accumulate(np.append(0, high - 1 - trials))[:-1]
    reached = np.logical_and.accumulate(first <= last)
    return Stretches(*(each[reached] for each in (first, last - first + 1, trials, support)))


def states(ahead: Stretches, any_rate: Point) -> States:
    stretch, place = positions(ahead.width)
    against, trials = floats(ahead.first[stretch] + place, np.append(0, ahead.end)[stretch])
    if len(ahead.end) <= 1:
        return States(against, trials, stretch, np.ones(len(against)))
    (logs,) = in_chunks(lambda k, n: (log_binomial(k, n, any_rate),), against, trials)
    if logs.min() > _LEAST_PLAIN_LOG:
        share = _running_chances(ahead, any_rate) / np.exp(logs)
    else:
        share = _shares_in_logs(ahead, np.split(logs, np.cumsum(ahead.width)[:-1]), any_rate)
    return States(against, trials, stretch, share)


def _added(ahead: Stretches) -> tuple[Ints, Ints, Ints]:
    """For each stretch but the last: its trials, and the least and most it can add and go on."""
    steps, last = np.diff(ahead.end, prepend=0)[:-1], ahead.first + ahead.width - 1
    return steps, ahead.first[1:] - last[:-1], last[1:] - ahead.first[:-1]


def _running_chances(ahead: Stretches, at: Point) -> Floats:
    """The chance of being in each state at this rate, by a convolution for each stretch."""
    steps, least, most = _added(ahead)
    least, most = np.maximum(least, 0), np.minimum(most, steps)
    rows = np.array([steps, least, most, np.diff(ahead.first) - least, ahead.width[1:]]).T.tolist()
    jumps: dict[tuple[int, int, int], Floats] = {}
    chances = [np.ones(1)]
    for step, low, high, skipped, width in rows:
        if (key := (step, low, high)) not in jumps:
            jumps[key] = np.exp(log_binomial(*floats(np.arange(low, high + 1), step), at))
        chances.append(np.convolve(chances[-1], jumps[key])[skipped : skipped + width])
    return np.concatenate(chances)


def _shares_in_logs(ahead: Stretches, logs: list[Floats], at: Point) -> Floats:
    """The slower way, for counts whose chance at this rate is too small for a float."""
    shares = [np.ones(1)]
    for step, least, most, before, after in zip(*_added(ahead), logs, logs[1:], strict=False):
        added = np.arange(least, most + 1.0)
        possible = (added >= 0) & (added <= step)
        log_moves = np.where(possible, log_binomial(*floats(added * possible, step), at), -np.inf)
        moves = np.lib.stride_tricks.sliding_window_view(log_moves, len(before))[:, ::-1]
        rows = max(_VALUES_AT_ONCE // len(before), 1)
        parts = [
            np.exp(moves[i : i + rows] + before - after[i : i + rows, None]) @ shares[-1]
            for i in range(0, len(after), rows)
        ]
        shares.append(np.concatenate(parts))
    return np.concatenate(shares)
