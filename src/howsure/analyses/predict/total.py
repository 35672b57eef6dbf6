"""The sum of many counts, such as the events to come in all segments."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import gammainc, gammaincc, gammainccinv, gammaincinv

from howsure.distributions.base import Distribution
from howsure.distributions.beta_binomial import TIE, BetaBinomials, Count, curve_counts
from howsure.distributions.betas import Betas
from howsure.numerics.arrays import CHUNK, Floats, Ints, Numbers, floats
from howsure.numerics.predictive import log_beta_binomial

MAX_LISTED = 2_000_000
"""The most chances, of all counts and components, that an exact total may take."""

# What is left out at each end of a list of chances.
_NEGLIGIBLE = 1e-13
_MAX_COUNTS = 5000


def total_of(counts: BetaBinomials, repeats: Ints) -> Distribution:
    """Of independent counts. Each is in the sum so many times."""
    if repeats.sum() == 1:
        return counts
    if ends := _ends_to_list(counts, repeats):
        return _convolved(counts, repeats, *ends, is_shared=False)
    mean, variance, third = (float(each @ repeats) for each in counts.cumulants)
    return FittedTotal(mean, variance**0.5, third / variance**1.5, float(counts.trials @ repeats))


def shared_total_of(counts_at: Callable[[slice], BetaBinomials], repeats: Ints) -> Distribution:
    """Of counts that rise and fall together: whichever component holds, holds for them all.

    They are asked for a slice at a time, since each may have hundreds of components.
    """
    weights = np.exp(counts_at(slice(1)).rate.log_weight[:, 0])
    if repeats.sum() * len(weights) <= MAX_LISTED / 10:
        counts = counts_at(slice(None))
        if ends := _ends_to_list(counts, repeats):
            return _convolved(counts, repeats, *ends, is_shared=True)
    given, most, step = np.zeros((3, len(weights))), 0.0, max(CHUNK // len(weights), 1)
    for rows in (slice(start, start + step) for start in range(0, len(repeats), step)):
        counts = counts_at(rows)
        a, b, trials = (each.ravel() for each in floats(*counts.rate[1:], counts.trials))
        cumulants = BetaBinomials(Betas.single(a, b), trials).cumulants
        given += np.reshape(cumulants, (3, len(weights), -1)) @ repeats[rows]
        most += float(counts.trials @ repeats[rows])
    # The law of total cumulance, over the components.
    mean = float(weights @ given[0])
    gap = given[0] - mean
    variance = weights @ (given[1] + gap**2)
    third = weights @ (given[2] + 3 * given[1] * gap + gap**3)
    return FittedTotal(mean, variance**0.5, third / variance**1.5, most)


def _ends_to_list(counts: BetaBinomials, repeats: Ints) -> tuple[Floats, Floats] | None:
    """The least and the most that each count could well be, unless that is too many to list."""
    # Ten standard deviations are the least that a list must span, which spares a search.
    least, most = 10 * np.sqrt(counts.variance) + 1, MAX_LISTED / len(counts.rate.a)
    if repeats.sum() > _MAX_COUNTS or least @ repeats > most:
        return None
    first = counts.quantile(_NEGLIGIBLE)
    last = counts.trials - counts.mirrored.quantile(_NEGLIGIBLE)
    return (first, last) if (last - first + 1) @ repeats <= most else None


class _Total(Count):
    """A batch of one."""

    def take(self, rows: Any) -> Self:
        return self


@dataclass(frozen=True, eq=False)
class ListedTotal(_Total):
    first: float
    chances: Floats
    """Of `first` and each count after it."""

    kind = "listed_total"

    @property
    def mean(self) -> Floats:
        return np.array([self.first + self.chances @ np.arange(len(self.chances))])

    @property
    def variance(self) -> Floats:
        gaps = self.first + np.arange(len(self.chances)) - self.mean
        return np.array([self.chances @ gaps**2])

    def at_most(self, count: Numbers) -> Floats:
        return _running(self.chances, count - self.first)

    def at_least(self, count: Numbers) -> Floats:
        return _running(self.chances[::-1], self.first + len(self.chances) - 1 - count)

    def quantile(self, p: float) -> Floats:
        return np.array([self.first + np.searchsorted(self.chances.cumsum()[:-1], p * (1 - TIE))])

    def curve(self, low: float, high: float) -> tuple[Floats, Floats]:
        counts = curve_counts(max(low, self.first), min(high, self.first + len(self.chances) - 1))
        return counts, self.chances[(counts - self.first).astype(np.int64)]


@dataclass(frozen=True, eq=False)
class FittedTotal(_Total):
    """The shifted Gamma (Pearson's type III) with the total's mean, spread and skew."""

    centre: float
    sd: float
    skew: float
    most: float

    kind = "fitted_total"

    @property
    def mean(self) -> Floats:
        return np.array([self.centre])

    @property
    def variance(self) -> Floats:
        return np.array([self.sd**2])

    def at_most(self, count: Numbers) -> Floats:
        return self._tail(count + 0.5, is_lower=True)

    def at_least(self, count: Numbers) -> Floats:
        return self._tail(count - 0.5, is_lower=False)

    def quantile(self, p: float) -> Floats:
        shape, scale = self._gamma
        gamma = (gammaincinv if scale > 0 else gammainccinv)(shape, p)
        return np.array([np.ceil(self.centre + (gamma - shape) * scale - 0.5)]).clip(0, self.most)

    def curve(self, low: float, high: float) -> tuple[Floats, Floats]:
        counts = curve_counts(max(low, 0), min(high, self.most))
        half = round(self.sd / 100) + 0.5
        ends = (self._tail(counts + each, is_lower=True) for each in (half, -half))
        return counts, np.subtract(*ends) / (2 * half)

    @property
    def _gamma(self) -> tuple[float, float]:
        """Its shape, and its scale with the skew's sign."""
        skew = np.copysign(max(abs(self.skew), 1e-3), self.skew)
        return 4 / skew**2, self.sd * skew / 2

    def _tail(self, value: Numbers, *, is_lower: bool) -> Floats:
        (shape, scale), (value,) = self._gamma, floats(value)
        gamma = np.maximum(shape + (value - self.centre) / scale, 0)
        tail = (gammainc if is_lower == (scale > 0) else gammaincc)(shape, gamma)
        return np.where((value < 0) | (value > self.most), (value < 0) != is_lower, tail)


def _convolved(
    counts: BetaBinomials, repeats: Ints, first: Floats, last: Floats, *, is_shared: bool
) -> ListedTotal:
    """The two shortest lists are joined first, which keeps the work near the sum of the lengths."""
    lengths = (last - first + 1).astype(np.int64)
    owner, ends = np.repeat(np.arange(len(first)), lengths), lengths.cumsum()
    events = np.arange(ends[-1]) + (first - ends + lengths)[owner]
    each = counts.take(owner)
    # Shared components each have a row of their own, and are averaged only once summed.
    if is_shared:
        weights = np.exp(counts.rate.log_weight[:, 0])
        logs = log_beta_binomial(each.rate.a, each.rate.b, events, each.trials)
    else:
        weights, logs = np.ones(1), each.rate.log_predictive(events, each.trials)[None]
    lists = np.split(np.exp(logs), ends[:-1], axis=1)
    rows = np.repeat(np.arange(len(first)), repeats)
    queue = sorted((int(lengths[row]), i, lists[row]) for i, row in enumerate(rows))
    while len(queue) > 1:
        (size, place, one), (more, _, other) = heapq.heappop(queue), heapq.heappop(queue)
        padded = 1 << (size + more).bit_length()
        joint = np.fft.irfft(np.fft.rfft(one, padded) * np.fft.rfft(other, padded))
        heapq.heappush(queue, (size + more - 1, place, joint[:, : size + more - 1]))
    chances = weights @ queue[0][2]
    return ListedTotal(float(first @ repeats), (chances / chances.sum()).clip(0))


def _running(chances: Floats, place: Numbers) -> Floats:
    """The sum of the chances up to and including this place."""
    sums = np.r_[0, chances.cumsum()[:-1].clip(max=1), 1]
    return np.asarray(sums[np.clip(np.atleast_1d(place) + 1, 0, len(chances)).astype(np.int64)])
