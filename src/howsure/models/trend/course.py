"""How one rate has moved, and so what it is now.

The story that is told is one of steps or of a drift. The figures average over both, each by its
chance, since picking one would make them surer than the data are.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from howsure.distributions.betas import Betas, ImproperBetas
from howsure.distributions.fitted import FittedBetas
from howsure.distributions.mixture import Component
from howsure.lazy import lazy
from howsure.models.trend.slope import Slope, Slopes, fit_slopes
from howsure.models.trend.steps import ChangePoints, Levels, Step
from howsure.numerics.arrays import Floats, Ints, log_sum
from howsure.numerics.series import design_effects
from howsure.priors.prior import Prior

_PRUNED = 1e-12
"""The most weight that is dropped from the rate now, in all."""
# Log odds for a slope: against a steady rate, and against a plain step, which is simpler to act on.
_OVER_STEADY, _OVER_A_STEP = math.log(4), math.log(8)
_CLOSE_CALL = math.log(3)
_LEAST_WEIGHT = 1e-9
# The default prior is centred on the data, so it would count a few events twice without these.
_ADDED_TO_CENTRE = 8
# Counts in steps of this size add up without rounding.
_FINEST_COUNT = 2.0**-10


class Since(NamedTuple):
    """The rate now as a mixture: an element for each period it may date from, and each component
    of the prior. A line's component is -1: its counts are its whole shapes."""

    log_weight: Floats
    component: Ints
    events: Floats
    trials: Floats

    def under(self, shapes: Floats) -> Betas:
        """With these shapes for the prior's components, and the weights as they are."""
        a, b = np.vstack([shapes, [0, 0]])[self.component].T
        columns = self.log_weight, a + self.events, b + np.maximum(self.trials - self.events, 0)
        return Betas(*(each[:, None] for each in columns))

    def scaled(self, events: Floats | float, others: Floats | float) -> "Since":
        some = self.events * events
        return self._replace(events=some, trials=some + (self.trials - self.events) * others)


@dataclass(frozen=True, eq=False)
class Course:
    events: Floats
    trials: Floats
    """By period."""
    given_prior: Prior
    change: float | None
    """Where this is given, the model is exactly that of the steps. Anything else that the data
    suggest can then only withhold a verdict."""
    independent: bool = False
    units_since: Floats | None = None
    """For each period, the distinct items or clusters from then on."""

    @lazy
    def prior(self) -> Prior:
        """What new rates are drawn from. By default, `robust`'s doubt about the overall rate."""
        if not self.given_prior.is_default:
            return self.given_prior
        events, others = float(self.events.sum()), float((self.trials - self.events).sum())
        odds = float(f"{(events + _ADDED_TO_CENTRE) / (others + _ADDED_TO_CENTRE):.3g}")
        wide = Component(0.5, max(odds, 1.0), float(f"{max(1 / odds, 1):.3g}"))
        return Prior((Component(0.5, 1.0, 1.0), wide), unpadded=((0.0, 0.0),) * 2)

    @lazy
    def new_rates(self) -> Betas:
        """The prior's Betas. A fit to earlier studies will not do where the data contradict it."""
        betas = self.prior.betas
        if not isinstance(betas, FittedBetas):
            return betas
        runs = (np.r_[x, x.cumsum(), x[::-1].cumsum()] for x in (self.events, self.trials))
        return betas.exact if betas.needs_exact(*runs).any() else betas

    @lazy
    def effects(self) -> Floats | None:
        """Each period's design effect, if the periods vary more than chance."""
        return None if self.independent else design_effects(self.events, self.trials)

    @lazy
    def series(self) -> ChangePoints:
        return self._discounted if self.change is None else self._series(self.events, self.trials)

    @lazy
    def drift(self) -> Slope | None:
        """The slope, if it plainly explains the latest periods best."""
        slope = self._slopes.smooth
        if slope is None or slope.log_odds_on_steady < _OVER_STEADY:
            return None
        return slope if self._log_odds(slope) > 0 else None

    @property
    def line(self) -> Slope | None:
        """The drift, if it is told in place of the steps."""
        return self.drift if self.change is None else None

    @lazy
    def steps(self) -> list[Step]:
        return [each for each in self.series.steps if not self.line or each.at <= self.line.start]

    @property
    def last_start(self) -> int:
        return self.steps[-1].at if self.steps else 0

    @lazy
    def unconfirmed(self) -> tuple[float, int] | None:
        """The chance that the rate changed after its last plain step, and the likeliest period."""
        first = self.steps[-1].latest + 1 if self.steps else 1
        chances = np.exp(self.series.last_start[:, first:]).sum(axis=0)
        if self.line or not chances.size:
            return None
        return min(float(chances.sum()), 1.0), first + int(chances.argmax())

    @lazy
    def now(self) -> Betas:
        return self._since.under(self._shapes)

    def levels(self, level: float) -> Levels:
        mean, lower, upper, change = self.series.levels(level, self._rates_by_lines)
        size, by_steps = len(change), change.copy()
        for slope, weight in self._lines:
            later = slice(slope.start + 1, None)
            change[later] += weight * (slope.jumps(size) - by_steps)[later]
        return Levels(mean, lower, upper, change.clip(0, 1))

    def under_flat_prior(self) -> Betas:
        return self._since.under(np.ones_like(self._shapes))

    def without_padding(self) -> Betas:
        if self.prior.unpadded is None:
            return self.now
        padded = (each[1:] for each in self.prior.components)
        unpadded = dict(zip(padded, self.prior.unpadded, strict=True))
        shapes = np.array([unpadded.get((a, b), (a, b)) for a, b in self._shapes.tolist()])
        bare, is_empty = self._since.under(shapes), self._since.trials == 0
        # A rate that began after the last trial has only its prior.
        return ImproperBetas(*np.where(is_empty[:, None], self.now, bare))

    def by_other_shape(self) -> Betas:
        """The rate now by the steps alone if a drift is told, and by a line alone if steps are,
        wherever that other reading is plausible."""
        if self.line:
            is_close = self.line.log_odds < _OVER_A_STEP + _CLOSE_CALL
            return self._by_steps.under(self._shapes) if is_close else self.now
        slope = self._slopes.smooth if self.change is None else self.drift
        if slope is None or slope.log_odds < -_CLOSE_CALL:
            return self.now
        return self._by_line(slope).under(self._shapes)

    def allowing_for_spread(self) -> Betas:
        if self.series is self._discounted:
            return self.now
        return replace(self, change=None).now

    def discounted(self, events: float, others: float) -> Betas:
        """The rate now, if each event and each non-event is worth only so much."""
        return self._since.scaled(events, others).under(self._shapes)

    @lazy
    def _discounted(self) -> ChangePoints:
        if self.effects is not None:
            return self._series(self.events / self.effects, self.trials / self.effects)
        return self._series(self.events, self.trials) if self.change is None else self.series

    def _series(self, events: Floats, trials: Floats) -> ChangePoints:
        events, trials = (np.round(x / _FINEST_COUNT) * _FINEST_COUNT for x in (events, trials))
        return ChangePoints(events, trials, self.new_rates, self.change)

    @lazy
    def _slopes(self) -> Slopes:
        return fit_slopes(self._discounted, use_prior=not self.given_prior.is_default)

    @lazy
    def _lines(self) -> list[tuple[Slope, float]]:
        """Those that the figures average over, with their chances. The steps have the rest."""
        slopes = [each for each in self._slopes if each] if self.change is None else []
        _, *chances = softmax([0, *map(self._log_odds, slopes)]).tolist()
        return [each for each in zip(slopes, chances, strict=True) if each[1] > _LEAST_WEIGHT]

    def _log_odds(self, slope: Slope) -> float:
        """Against the steps. Their wide prior undersells a small one, so a plain one is helped."""
        has_rival = any(each.at > slope.start for each in self._discounted.steps)
        return slope.log_odds - _OVER_A_STEP * has_rival

    def _rates_by_lines(self, periods: Ints) -> Betas | None:
        """Weighted by the lines' chances. Before a line starts, its chance goes to the steps."""
        if all(periods[-1] < slope.start for slope, _ in self._lines):
            return None
        parts = (
            slope.rates(periods)._replace(
                log_weight=np.where(periods >= slope.start, math.log(weight), -np.inf)[None]
            )
            for slope, weight in self._lines
        )
        return Betas(*np.concatenate(list(parts), axis=1))

    @lazy
    def _since(self) -> Since:
        parts = [(self._by_line(slope), weight) for slope, weight in self._lines]
        if (rest := 1 - sum(weight for _, weight in parts)) > _LEAST_WEIGHT:
            parts.append((self._by_steps, rest))
        weighted = (x._replace(log_weight=x.log_weight + math.log(weight)) for x, weight in parts)
        return Since._make(map(np.concatenate, zip(*weighted, strict=True)))

    @lazy
    def _shapes(self) -> Floats:
        return np.hstack([self.new_rates.a, self.new_rates.b])

    @lazy
    def _by_steps(self) -> Since:
        logs = self.series.last_start
        component, start = np.nonzero(logs > math.log(_PRUNED / logs.size))
        counts = self.series.counts(start, len(self.events))
        kept = logs[component, start]
        return self._capped(Since(kept - log_sum(kept), component, *counts), start)

    def _by_line(self, slope: Slope) -> Since:
        _, (a,), (b,) = slope.rates(np.array([len(self.events) - 1]))
        return self._capped(Since(np.zeros(1), np.full(1, -1), a, a + b), slope.start)

    def _capped(self, since: Since, start: Ints | int) -> Since:
        """Asking the same items in period after period makes them no more than they are."""
        if self.units_since is None:
            return since
        share = np.minimum(self.units_since[start] / np.maximum(since.trials, 1), 1)
        return since.scaled(share, share)
