"""The share of events in a finite lot, and the classical figures of a sample drawn from one."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from howsure.distributions.base import Distribution
from howsure.distributions.beta_binomial import TIE, BetaBinomials
from howsure.distributions.betas import Betas
from howsure.numerics.arrays import Floats, Numbers, floats


def most_below(share: Numbers, size: Numbers, *, inclusive: bool = False) -> Floats:
    """The most events that keep a lot's share below this one, or with `inclusive` at most this.

    In floats 7% of 100 is not 7, but 7 / 100 is 7%. So this divides to compare.
    """
    share, size = floats(share, size)
    nearest = np.round(share * size)
    return nearest - (nearest / size > share if inclusive else nearest / size >= share)


@dataclass(frozen=True, eq=False)
class LotShares(Distribution):
    """The events that were seen and those in the rest of the lot, over the lot's size."""

    seen: Floats
    rest: BetaBinomials
    size: Floats

    kind = "lot"
    is_discrete = True

    def take(self, rows: Any) -> Self:
        return type(self)(self.seen[rows], self.rest.take(rows), self.size[rows])

    @property
    def mean(self) -> Floats:
        return (self.seen + self.rest.mean) / self.size

    @property
    def variance(self) -> Floats:
        return self.rest.variance / self.size**2

    def below(self, value: Numbers, *, inclusive: bool = False) -> Floats:
        most = most_below(value, self.size, inclusive=inclusive)
        return _as_on_paper(self.rest.at_most(most - self.seen))

    def above(self, value: Numbers, *, inclusive: bool = False) -> Floats:
        fewest = most_below(value, self.size, inclusive=not inclusive) + 1
        return _as_on_paper(self.rest.at_least(fewest - self.seen))

    def quantile(self, p: float) -> Floats:
        return (self.seen + self.rest.quantile(p)) / self.size

    def curve(self, low: float, high: float) -> tuple[Floats, Floats]:
        """The shares that whole counts make, and each one's chance as a density."""
        first = most_below(low, self.size) + 1 - self.seen
        last = most_below(high, self.size, inclusive=True) - self.seen
        counts, chances = self.rest.curve(first[0], last[0])
        return (self.seen + counts) / self.size, chances * self.size


def _as_on_paper(chance: Floats) -> Floats:
    """A lot's chance may be exactly 19 in 20, and must then reach a tau of 95% in floats too."""
    nearest = np.round(chance, 3)
    return np.where((np.abs(chance - nearest) < TIE / 10) & (nearest % 1 > 0), nearest, chance)


def hypergeometric_at_most(
    events: Numbers, trials: Numbers, in_lot: Numbers, size: Numbers
) -> Floats:
    """The chance of `events` or fewer in a sample from a lot that holds `in_lot` events."""
    events, trials, in_lot, size = floats(events, trials, in_lot, size)
    chance = _passed_over(events.clip(0, trials), trials, size).at_least(in_lot - events)
    return np.where(events < 0, 0.0, np.where(events >= trials, 1.0, chance))


def classical_most(events: Floats, trials: Floats, size: Floats, tail: float) -> Floats:
    """The most events in a lot that leave so few in the sample a chance of over `tail`."""
    unseen = _passed_over(events, trials + (events == trials), size + (events == trials))
    return np.where(events < trials, events + unseen.quantile(1 - tail), size)


def _passed_over(events: Floats, trials: Floats, size: Floats) -> BetaBinomials:
    """With the lot lined up, events first: the unsampled units before sampled unit `events` + 1.

    The sample has no more than `events` just when that unit stands after the last event.
    """
    return BetaBinomials(Betas.single(events + 1, trials - events), size - trials)
