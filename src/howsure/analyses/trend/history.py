"""One rate's past, with its periods named: the figures that a trend and each segment have."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from howsure.lazy import lazy
from howsure.models.trend.course import Course
from howsure.models.trend.steps import Levels
from howsure.numerics.arrays import Floats


class Period(NamedTuple):
    """`mean`, `lower` and `upper` are of the fitted level, given all the periods."""

    name: str
    events: float
    trials: int
    mean: float
    lower: float
    upper: float
    change: float
    """The chance that it starts a new rate."""


class Change(NamedTuple):
    name: str
    """The first period at the new rate."""
    earliest: str
    latest: str
    before: float
    after: float


class SlowDrift(NamedTuple):
    since: str
    until: str | None
    """None if it goes on."""
    before: float
    after: float


@dataclass(frozen=True, eq=False)
class History:
    course: Course
    events: Floats
    trials: Floats
    """As the rows have them."""
    names: tuple[str, ...]
    level: float

    @lazy
    def levels(self) -> Levels:
        return self.course.levels(self.level)

    @lazy
    def periods(self) -> tuple[Period, ...]:
        events = self.events if (self.events % 1).any() else self.events.astype(np.int64)
        columns = (each.tolist() for each in (events, self.trials.astype(np.int64), *self.levels))
        return tuple(map(Period, self.names, *columns))

    @lazy
    def changes(self) -> tuple[Change, ...]:
        bounds, line = np.array(self.bounds), self.course.line
        events, trials = self.course.series.counts(bounds[:-1], bounds[1:])
        rates = (events / np.where(trials > 0, trials, 1)).tolist()
        if line:
            rates[-1] = float(line.rates(np.array([line.start])).mean[0])
        return tuple(
            Change._make([*(self.names[each] for each in step), *between])
            for step, between in zip(self.course.steps, pairwise(rates), strict=True)
        )

    @lazy
    def drift(self) -> SlowDrift | None:
        if (slope := self.course.drift) is None:
            return None
        last = len(self.names) - 1
        ends = slope.rates(np.array([slope.start, last])).mean
        until = self.names[slope.stop] if slope.stop < last else None
        return SlowDrift(self.names[slope.bend], until, *ends.tolist())

    @property
    def dispersion(self) -> float | None:
        """How many times the variance of chance a typical period has, if plainly more than once."""
        effects = self.course.effects
        return None if effects is None else float(np.median(effects[self.trials > 0]))

    def counts(self, start: int, end: int) -> tuple[float, int]:
        return float(self.events[start:end].sum()), int(self.trials[start:end].sum())

    @property
    def is_idle(self) -> bool:
        """Whether the last tenth of the periods, and three at least, have no trials."""
        return not self.trials[-max(len(self.names) // 10, 3) :].any()

    @property
    def last_moved(self) -> int:
        """The last period in which the rate moved, or 0."""
        return self.course.drift.stop if self.course.drift else self.course.last_start

    @property
    def bounds(self) -> list[int]:
        """Where the stretches between the changes start, and where the last one ends."""
        return [0, *(each.at for each in self.course.steps), len(self.names)]
