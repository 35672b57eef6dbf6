"""The change-point model: each period starts a new rate with some chance, drawn from the prior.

Log chances here are relative to each period's best-fitting rate, which keeps them small.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from howsure.distributions.betas import Betas
from howsure.errors import InputError
from howsure.lazy import lazy
from howsure.models.trend.grid import LogitGrid
from howsure.numerics.arrays import Floats, Ints, floats, log_sum
from howsure.numerics.beta import log_beta, log_kernel
from howsure.numerics.series import log_likelihood_peak, log_likelihood_ratio

MAX_WORK = 6e9
"""Periods, times rates on the grid, times chances of a change."""

_LOG_FLOOR = -640.0
_NEGLIGIBLE = 1e-10
_SURE_OF_A_CHANGE = 0.9
_LOG_PLAIN_DIFFERENCE = 4.0
_LOG_NEARLY_AS_LIKELY = 3.0


class Step(NamedTuple):
    """The first period at a new rate, and the first and last that it could well be."""

    at: int
    earliest: int
    latest: int


class Levels(NamedTuple):
    """The rate in each period, given all of them."""

    mean: Floats
    lower: Floats
    upper: Floats
    change: Floats
    """The chance that the period starts a new rate."""


@dataclass(frozen=True, eq=False)
class ChangePoints:
    events: Floats
    trials: Floats
    prior: Betas
    change: float | None
    """None to average over it."""

    @lazy
    def hazards(self) -> Floats:
        """The chances of a change to average over: for 0.1, 0.8, 6, 50... changes in all."""
        if self.change is not None:
            return np.array([self.change])
        hazards = 0.1 / max(len(self.events) - 1, 1) * 8.0 ** np.arange(12)
        return hazards[hazards <= 0.5]

    @lazy
    def last_start(self) -> Floats:
        """The log chance that the rate now began in each period (columns), from each component of
        the prior (rows)."""
        joint = self._log_starts(0, len(self.events))
        total = log_sum(joint.ravel())
        # These exact Betas and the grid disagree if the prior's density underflows at the data.
        if abs(total) > 1e-6 + 1e-14 * self.trials.sum():
            raise InputError(
                "The prior gives rates like these next to no chance, so it cannot say what a new "
                "rate may be. Give a wider one, wrap it in robust(...), or leave it out.",
                option="prior",
            )
        return np.asarray(joint - total)

    @lazy
    def steps(self) -> list[Step]:
        """The changes that are plain, in order. Each is sought given those after it."""
        steps: list[Step] = []
        end = len(self.events)
        while step := self._last_step(end):
            steps.append(step)
            end = step.at
        # A high chance of change expects some even between rates that look alike.
        kept: list[Step] = []
        for step, until in pairwise([*steps[::-1], Step(len(self.events), 0, 0)]):
            before = self.counts(kept[-1].at if kept else 0, step.at)
            ratio = log_likelihood_ratio(*floats(*before, *self.counts(step.at, until.at)))
            kept += [step] * bool(ratio[0] >= _LOG_PLAIN_DIFFERENCE)
        return kept

    def counts(self, start: Ints | int, end: Ints | int) -> tuple[Floats, Floats]:
        """The events and trials from `start` up to `end`."""
        events, trials = (each[end] - each[start] for each in self._running[:2])
        return np.minimum(events, trials), trials

    def levels(self, level: float, rivals: Callable[[Ints], Betas | None]) -> Levels:
        """A forward and a backward pass. The model reads the same in either direction.

        `rivals` gives other models' rates in some periods, if any, weighted by their chances.
        """
        grid, fresh = self._grid, self._fresh
        weights = np.exp(self._log_hazard_weights + self._forward[-1] - self._log_evidence(-1))
        likely = weights > _NEGLIGIBLE
        hazards, weights = self.hazards[likely], weights[likely]
        state, checkpoints = np.tile(fresh, (len(hazards), 1)), []
        for chunk in self._chunks():
            checkpoints.append((chunk, state.copy()))
            _filter(state, self._likelihoods(chunk), hazards, fresh)
        state[:] = fresh
        mean, lower, upper = np.empty((3, len(self.events)))
        chances = np.empty((len(self.events), len(hazards)))
        for chunk, earlier in reversed(checkpoints):
            likelihoods = self._likelihoods(chunk)
            past, future = np.empty((2, len(likelihoods), *state.shape))
            _filter(earlier, likelihoods, hazards, fresh, past)
            chances[chunk] = _filter(state, likelihoods[::-1], hazards, fresh, future[::-1])[::-1]
            past *= (likelihoods / fresh)[:, None]
            past *= future
            masses = ((weights / past.sum(axis=2))[:, None] @ past)[:, 0]
            others = rivals(np.arange(len(mean))[chunk])
            mean[chunk], lower[chunk], upper[chunk] = grid.summary(masses, level, others)
        forward, backward = self._forward[:, likely], np.log(chances[::-1]).cumsum(axis=0)[::-1]
        change = np.exp(forward[:-1] + np.log(hazards) + backward - forward[-1]) @ weights
        return Levels(mean, lower, upper, np.append(0, np.minimum(change[1:], 1)))

    @lazy
    def _grid(self) -> LogitGrid:
        """A given chance of change asks for exact figures, and quantiles need finer panels."""
        grid = LogitGrid.for_series(self.events, self.trials, self.prior)
        return grid if self.change is None else grid.halved()

    @lazy
    def _fresh(self) -> Floats:
        """The prior's mass at each node."""
        log_weight, a, b = self.prior
        log_density = log_sum(log_weight + log_kernel(a, b, self._grid.rates))
        return np.exp(np.maximum(log_density + np.log(self._grid.weights), _LOG_FLOOR))

    @lazy
    def _peaks(self) -> Floats:
        """Any scale would do, and whole numbers add up without rounding."""
        return log_likelihood_peak(self.events, self.trials).round()

    @lazy
    def _running(self) -> tuple[Floats, ...]:
        return tuple(np.append(0, np.cumsum(x)) for x in (self.events, self.trials, self._peaks))

    @lazy
    def _log_hazard_weights(self) -> Floats:
        """Each is half as likely as the one before."""
        weights = 0.5 ** np.arange(len(self.hazards))
        return np.asarray(np.log(weights / weights.sum()))

    @lazy
    def _forward(self) -> Floats:
        """The log chance of the first 0, 1, 2... periods (rows), under each hazard (columns)."""
        state = np.tile(self._fresh, (len(self.hazards), 1))
        if state.size * len(self.events) > MAX_WORK:
            raise InputError(
                f"{len(self.events):,} periods with this many trials, at so many different rates, "
                "are too much to follow. Make the periods longer with --per, or take the later "
                "ones with --where.",
                option="per",
            )
        parts = map(self._likelihoods, self._chunks())
        chances = [_filter(state, each, self.hazards, self._fresh) for each in parts]
        return np.cumsum(np.log(np.concatenate([np.ones((1, len(state))), *chances])), axis=0)

    def _chunks(self) -> Iterator[slice]:
        size = max(math.isqrt(len(self.events)), 128)
        return (slice(start, start + size) for start in range(0, len(self.events), size))

    def _likelihoods(self, periods: slice) -> Floats:
        events, rates = self.events[periods], self._grid.rates
        counts = np.stack([events, self.trials[periods] - events, -self._peaks[periods]], axis=1)
        logs = counts @ np.stack([rates.log_x, rates.log_y, np.ones_like(rates.x)])
        likelihoods: Floats = np.exp(np.maximum(logs, _LOG_FLOOR, out=logs), out=logs)
        return likelihoods

    def _log_evidence(self, end: int) -> Floats:
        return log_sum(self._log_hazard_weights + self._forward[end])

    def _log_starts(self, first: int, end: int) -> Floats:
        """Given the periods up to `end`: `last_start`, for the starts from `first` on."""
        starts = np.arange(first, end)
        begins = np.where(starts[:, None] > 0, np.log(self.hazards), 0)
        lasts = (end - 1 - starts)[:, None] * np.log1p(-self.hazards)
        before = log_sum(self._log_hazard_weights + self._forward[starts] + begins + lasts, axis=1)
        (log_weight, a, b), (events, trials) = self.prior, self.counts(starts, end)
        since = log_weight + log_beta(a + events, b + (trials - events)) - log_beta(a, b)
        peaks = self._running[2][end] - self._running[2][starts]
        return np.asarray((since - peaks) + (before - self._log_evidence(end)))

    def _last_step(self, end: int) -> Step | None:
        """The last change before `end`, if there surely was one."""
        first, reach, logs = 0, 512, np.zeros(1)
        # Looking back no further than need be keeps many changes from costing their square.
        while end > 1:
            first, reach = max(end - reach, 0), reach * 4
            logs = log_sum(self._log_starts(first, end))
            if not first or log_sum(logs) > -0.01:
                break
        if not first:
            if logs[0] > math.log(1 - _SURE_OF_A_CHANGE):
                return None
            first, logs = 1, logs[1:]
        # One late period may be the likeliest alone, yet less likely than all the earlier ones.
        running = np.exp(logs - logs.max()).cumsum()
        at = int(logs[: np.searchsorted(running, running[-1] / 2) + 1].argmax())
        unlikely = np.flatnonzero(logs < logs[at] - _LOG_NEARLY_AS_LIKELY)
        earliest = int(unlikely[unlikely < at].max(initial=-1)) + 1
        latest = int(unlikely[unlikely > at].min(initial=len(logs))) - 1
        at = earliest + int(logs[earliest : latest + 1].argmax())
        return Step(first + at, first + earliest, first + latest)


def _filter(
    state: Floats, likelihoods: Floats, hazards: Floats, fresh: Floats, seen: Floats | None = None
) -> Floats:
    """Move `state`, the belief about the next period's rate, past these periods.

    It gives each period's chance under each hazard. `seen` gets the state before each period.
    """
    chances = np.empty((len(likelihoods), len(hazards), 1))
    stay, restart = 1 - hazards[:, None], hazards[:, None] * fresh
    for period, (likelihood, chance) in enumerate(zip(likelihoods, chances, strict=True)):
        if seen is not None:
            seen[period] = state
        np.dot(state, likelihood, out=chance[:, 0])
        state *= likelihood
        state *= stay / chance
        state += restart
    return chances[:, :, 0]
