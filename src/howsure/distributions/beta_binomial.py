"""The events in trials that have not been seen yet: a binomial count, averaged over the rate."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from howsure.distributions.base import Distribution
from howsure.distributions.betas import Betas
from howsure.numerics.arrays import Bools, Floats, Ints, Numbers, floats
from howsure.numerics.predictive import predictive_at_most
from howsure.numerics.search import first_true

_CURVE_POINTS = 300
# So that a tail which equals a level on paper, as 1 in 40 equals 2.5%, does so in floats too.
TIE = 1e-12


class Count(Distribution):
    """A distribution of whole numbers. Its `curve` gives the chance of each."""

    is_discrete = True

    @abstractmethod
    def at_most(self, count: Numbers) -> Floats: ...

    @abstractmethod
    def at_least(self, count: Numbers) -> Floats: ...

    def below(self, value: Numbers, *, inclusive: bool = False) -> Floats:
        return self.at_most(np.floor(value) if inclusive else np.ceil(value) - 1)

    def above(self, value: Numbers, *, inclusive: bool = False) -> Floats:
        return self.at_least(np.ceil(value) if inclusive else np.floor(value) + 1)


def curve_counts(low: float, high: float) -> Floats:
    """The whole numbers from `low` to `high`, or an even sample of them."""
    counts = np.unique(np.linspace(np.ceil(low), np.floor(high), _CURVE_POINTS).round())
    return np.asarray(counts[(counts >= low) & (counts <= high)])


@dataclass(frozen=True, eq=False)
class BetaBinomials(Count):
    """A batch of counts. No figure sums over the trials, so there may be a trillion of them."""

    rate: Betas
    trials: Floats

    kind = "beta_binomial"

    @classmethod
    def clustered(cls, rate: Betas, trials: Floats, design_effect: Floats) -> Self:
        """For trials that come in clusters, and so vary `design_effect` times as much by chance.

        Each Beta keeps its mean, and is made just so much weaker that the count has that variance.
        """
        effect, strength = np.clip(design_effect, 1, np.maximum(trials - 0.5, 1)), rate.a + rate.b
        extra = (effect - 1) * strength
        kept = np.maximum(trials - effect, 0.5) / (np.maximum(trials - 1, 0.5) + extra)
        return cls(type(rate)(rate.log_weight, rate.a * kept, rate.b * kept), trials)

    def take(self, rows: Any) -> Self:
        return type(self)(self.rate.take(rows), self.trials[rows])

    @property
    def mirrored(self) -> Self:
        """The counts of non-events."""
        return type(self)(self.rate.mirrored, self.trials)

    @property
    def mean(self) -> Floats:
        return self.trials * self.rate.mean

    @property
    def variance(self) -> Floats:
        rate = self.rate
        by_chance = rate.average(rate.a * rate.b / ((rate.a + rate.b) * (rate.a + rate.b + 1)))
        return self.trials * (by_chance + self.trials * rate.variance)

    @property
    def cumulants(self) -> tuple[Floats, Floats, Floats]:
        """The first three. The third is by the law of total cumulance, from the rate's own."""
        rate, n = self.rate, self.trials
        total, mean, variance = rate.a + rate.b, rate.mean, rate.variance
        within, gap = rate.a * rate.b / (total**2 * (total + 1)), rate.a / total - mean
        lean = 2 * within * (rate.b - rate.a) / (total * (total + 2))
        third, side = rate.average(lean + 3 * within * gap + gap**3), 1 - 2 * mean
        by_chance = (mean * rate.mirrored.mean - 3 * variance) * side + 2 * third
        shared = 3 * (variance * side - third)
        return self.mean, self.variance, n * (by_chance + n * (shared + n * third))

    def at_most(self, count: Numbers) -> Floats:
        """A zero shape puts the whole count at that end. Two zero shapes give NaN."""
        a, b, count, trials = floats(self.rate.a, self.rate.b, count, self.trials)
        is_proper, is_open = (a > 0) & (b > 0), (count >= 0) & (count < trials)
        chance = predictive_at_most(a, b, np.where(is_proper, count, -1), trials)
        chance = np.where(is_proper, chance, np.where(a + b > 0, b > 0, np.nan))
        # Weights that add up to nearly 1 must not blur what is certain.
        return np.where(is_open[0], np.minimum(self.rate.average(chance), 1), count[0] >= 0)

    def at_least(self, count: Numbers) -> Floats:
        return self.mirrored.at_most(self.trials - count)

    def quantile(self, p: float) -> Floats:
        def has_reached(count: Ints, index: Ints) -> Bools:
            these, counts = self.take(index), count.astype(np.float64)
            # The lower tail is the quicker one, but lacks the digits when very near 1.
            if p < 1 - 1e-4:
                return these.at_most(counts) >= p * (1 - TIE)
            return these.at_least(counts + 1) <= (1 - p) * (1 + TIE)

        last = self.trials.astype(np.int64) - 1
        found = first_true(has_reached, 0, last, guess=self._rough_quantile(p), batch=16)
        return found.astype(np.float64)

    def curve(self, low: float, high: float) -> tuple[Floats, Floats]:
        counts = curve_counts(max(low, 0), min(high, self.trials[0]))
        return counts, np.exp(self.rate.log_predictive(*floats(counts, self.trials)))

    def _rough_quantile(self, p: float) -> Ints:
        """From the Betas that have the mean and variance of the count's share of the trials."""
        log_weight, a, b = self.rate
        kept = np.maximum(self.trials - 1, 1) / (a + b + self.trials)
        shares = Betas(log_weight, np.maximum(a * kept, 0.01), np.maximum(b * kept, 0.01))
        return np.round(shares.quantile(p) * self.trials).astype(np.int64)
