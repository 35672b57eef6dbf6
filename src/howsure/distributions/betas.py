"""Many Beta mixtures at once: the arrays beneath one rate and a million segments alike."""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import betainc, betaincinv, expit, ndtri

from howsure.distributions.base import Distribution
from howsure.numerics.arrays import Floats, Ints, Numbers, log_sum
from howsure.numerics.beta import (
    Point,
    log_kernel,
    logit_bounds,
    logit_cumulants,
    lower_tail,
    lower_tail_or_end,
    mass_between,
)
from howsure.numerics.predictive import log_beta_binomial, predictive_at_most
from howsure.numerics.search import solve

NEGLIGIBLE = float(np.log(1e-17))
"""The log of a weight that cannot reach the stated accuracy of a comparison."""

_CURVE_POINTS = 300
_FEW_COMPONENTS = 4
# For up to this many quantiles, SciPy's inverse and a check of it are quicker than our search.
_FEW_QUANTILES = 24


class _Arrays(NamedTuple):
    log_weight: Floats
    a: Floats
    b: Floats


class Betas(_Arrays, Distribution):
    """Each array has a row per component and a column per mixture."""

    __slots__ = ()

    kind = "beta_mixture"

    @classmethod
    def single(cls, a: Numbers, b: Numbers) -> "Betas":
        """One plain Beta per element of `a` and `b`."""
        a, b = np.broadcast_arrays(*(np.array(shape, np.float64, ndmin=2) for shape in (a, b)))
        return cls(np.zeros(a.shape), a, b)

    @classmethod
    def joined(cls, *parts: "Betas") -> "Betas":
        """Side by side. Those with fewer components are filled up with weightless ones."""
        most = max(len(part.a) for part in parts)
        return cls(*np.concatenate([part.filled_to(most) for part in parts], axis=2))

    def filled_to(self, components: int) -> "Betas":
        """With as many weightless components added as it takes."""
        if (own := len(self.a)) == components:
            return self
        filled = Betas(*(each[np.minimum(np.arange(components), own - 1)] for each in self))
        filled.log_weight[own:] = -np.inf
        return filled

    def pruned(self, least: Numbers = NEGLIGIBLE) -> "Betas":
        """With only as many rows as the components above this log weight need."""
        if len(self.a) == 1:
            return self
        light = self.log_weight <= least
        if not (spare := light.sum(axis=0).min(initial=len(light) - 1)):
            return self
        kept = np.argsort(light, axis=0, kind="stable")[: len(light) - spare]
        return Betas(*(np.take_along_axis(part, kept, axis=0) for part in self))

    @property
    def sizes(self) -> Ints:
        """How many components each mixture has that are not negligible."""
        return np.asarray((self.log_weight > NEGLIGIBLE).sum(axis=0))

    @property
    def mirrored(self) -> Self:
        """The distributions of 1 - rate."""
        return type(self)(self.log_weight, self.b, self.a)

    @property
    def smallest_shape(self) -> Floats:
        return np.asarray(np.minimum(self.a, self.b).min(axis=0))

    def take(self, rows: Any) -> Self:
        return type(self)(self.log_weight[:, rows], self.a[:, rows], self.b[:, rows])

    def average(self, per_component: Floats) -> Floats:
        total: Floats = (
            per_component[0]
            if len(self.a) == 1
            else (np.exp(self.log_weight) * per_component).sum(axis=0)
        )
        return total

    def shifted(self, events: Floats, trials: Floats) -> "Betas":
        """The counts added to the shapes, with the weights as they were."""
        a, log_weight = self.a + events, self.log_weight
        if log_weight.shape != a.shape:
            log_weight = log_weight + np.zeros(a.shape)
        return Betas(log_weight, a, self.b + (trials - events))

    def updated(self, events: Floats, trials: Floats) -> "Betas":
        """The posteriors, one per pair of counts."""
        posterior = self.shifted(events, trials)
        if len(self.a) == 1:
            return posterior
        joint = self.log_weight + log_beta_binomial(self.a, self.b, events, trials)
        return posterior._replace(log_weight=joint).normalised

    def weights_after(self, events: Floats, trials: Floats) -> Floats:
        """For a batch of one: each component's weight once these counts are known."""
        return np.exp(self.updated(events, trials).log_weight[:, 0])

    @property
    def normalised(self) -> "Betas":
        """With weights that add up to 1."""
        # Subtracting the largest first keeps the weights' digits when the logs are huge.
        log_weight = self.log_weight - self.log_weight.max(axis=0)
        return Betas(log_weight - log_sum(log_weight), self.a, self.b)

    def log_predictive(self, events: Floats, trials: Floats) -> Floats:
        """The log chance of exactly these counts: the marginal likelihood."""
        return log_sum(self.log_weight + log_beta_binomial(self.a, self.b, events, trials))

    def predictive_at_most(self, events: Floats, trials: Floats) -> Floats:
        return np.minimum(self.average(predictive_at_most(self.a, self.b, events, trials)), 1)

    @property
    def mean(self) -> Floats:
        return self.average(self.a / (self.a + self.b))

    @property
    def variance(self) -> Floats:
        a, b = self.matched
        return a * b / ((a + b) ** 2 * (a + b + 1))

    @property
    def strength(self) -> Floats:
        """alpha + beta, for a mixture that of the Beta with its mean and variance."""
        a, b = self.matched
        return a + b

    @property
    def matched(self) -> tuple[Floats, Floats]:
        """The shapes of the one Beta with each mixture's mean and variance."""
        if len(self.a) == 1:
            return self.a[0], self.b[0]
        weight, total = np.exp(self.log_weight), self.a + self.b
        shares = np.array([self.a, self.b]) / total
        means = (weight * shares).sum(axis=1)
        # Whichever of the rate and its complement is smaller holds the digits.
        apart = np.where(means[0] > 0.5, shares[1] - means[1], shares[0] - means[0])
        within = weight * shares[0] * shares[1] / (total + 1)
        a, b = means * (within * total).sum(axis=0) / (within + weight * apart**2).sum(axis=0)
        return a, b

    def lower_tail(self, at: Point) -> Floats:
        if len(self.a) == 1:
            return lower_tail(self.a[0], self.b[0], at)
        if len(self.a) <= _FEW_COMPONENTS:
            return np.minimum(self.average(lower_tail(self.a, self.b, at)), 1)
        # The lightest components can matter only to a very small tail.
        heavy = self.pruned()
        tail = heavy.average(lower_tail(heavy.a, heavy.b, at))
        if len(heavy.a) < len(self.a) and np.count_nonzero(small := tail < 1e-5):
            these = self.take(small) if self.a.shape[1] > 1 else self
            there = Point(*(np.broadcast_to(part, small.shape)[small] for part in at))
            tail[small] = these.average(lower_tail(these.a, these.b, there))
        return np.minimum(tail, 1)

    def below(self, value: Numbers, *, inclusive: bool = False) -> Floats:
        return self.lower_tail(Point.at(value))

    def above(self, value: Numbers, *, inclusive: bool = False) -> Floats:
        return self.mirrored.lower_tail(Point.at(value).mirrored)

    def between(
        self, low: float, high: float, inclusive: tuple[bool, bool] = (False, False)
    ) -> Floats:
        return np.minimum(self.average(mass_between(self.a, self.b, low, high)), 1)

    def density(self, rates: Floats) -> Floats:
        """At 0 and 1, its value at the nearest float inside."""
        inside = rates.clip(np.finfo(float).tiny, 1 - np.finfo(float).epsneg)
        return np.exp(self.log_density(Point.at(inside)))

    def curve(self, low: float, high: float) -> tuple[Floats, Floats]:
        """In even steps, with more across any peak that would fall between them."""
        _, a, b = self
        narrow = np.sqrt(a * b / (a + b) ** 3) < (high - low) / 50
        steps = np.linspace(-5, 5, max(200 // max(int(narrow.sum()), 1), 9))
        peaks = expit(np.log(a / b)[narrow] + np.sqrt(1 / a + 1 / b)[narrow] * steps[:, None])
        rates = np.union1d(np.linspace(low, high, _CURVE_POINTS), peaks)
        rates = rates[(rates >= low) & (rates <= high)]
        return rates, self.density(rates)

    def log_density(self, at: Point) -> Floats:
        return log_sum(self.log_weight + log_kernel(self.a, self.b, at)) - at.log_x - at.log_y

    def logit_quantile(self, p: Numbers) -> Floats:
        """The logit of the rate with `p` below it. For p near 1, ask the mirror."""
        p = p + np.zeros(self.a.shape[1])
        logit = self.logit_guess(p)
        if len(self.a) > 1:
            return self._searched(p, logit)
        if np.count_nonzero(rough := self.smallest_shape < _exact_from(p.min(initial=0.5))):
            logit[rough] = self.take(rough)._searched(p[rough], logit[rough])
        return logit

    def _searched(self, p: Floats, start: Floats) -> Floats:
        def halley(logit: Floats, index: Ints) -> tuple[Floats, Floats, Floats]:
            these, at = self if len(index) == len(p) else self.take(index), Point.at_logit(logit)
            tail = these.lower_tail(at)
            share = np.exp(these.log_weight + log_kernel(these.a, these.b, at))
            density = share.sum(axis=0)
            share /= density
            slope = density / tail
            bend = these.a * at.y - these.b * at.x - slope
            curvature = (share * (bend * bend + (these.a + these.b) * at.x * at.y)).sum(axis=0)
            miss = np.log(tail / p[index])
            correction = np.minimum(np.maximum(miss * (share * bend).sum(axis=0) / slope, -1), 1)
            # The error after a step is about the cube of the step, in units of the local scale.
            tolerance = 1e-3 / np.sqrt(1 + curvature + slope * slope)
            return np.where(np.abs(miss) < 3e-16, 0, miss), slope * (1 - correction / 2), tolerance

        low, high = logit_bounds(self.a, self.b, 5 - np.log(p * (1 - p)))
        return solve(halley, start, low.min(axis=0), high.max(axis=0))

    def quantile(self, p: float) -> Floats:
        logit = self.logit_quantile(p) if p <= 0.5 else -self.mirrored.logit_quantile(1 - p)
        return expit(logit)

    def central_interval(self, level: float) -> tuple[Floats, Floats]:
        if len(self.a) == 1 and 0 < self.a.size <= _FEW_QUANTILES:
            a, b, tail = self.a[0].tolist(), self.b[0].tolist(), (1 - level) / 2
            if ends := _checked_inverse(a, b, tail) or _nearly_normal_ends(a, b, tail):
                return ends
        both = Betas.joined(self, self.mirrored)
        lower, upper = both.logit_quantile((1 - level) / 2).reshape(2, -1)
        return expit(lower), expit(-upper)

    def logit_guess(self, p: Numbers) -> Floats:
        """`logit_quantile` roughly: Cornish-Fisher, from the logit's cumulants."""
        return cornish_fisher(np.maximum(ndtri(p), -8), *logit_cumulants(*self.matched))


class ImproperBetas(Betas):
    """A zero shape puts a component wholly at that end. With both zero, its chances are NaN."""

    __slots__ = ()

    def lower_tail(self, at: Point) -> Floats:
        return self.average(lower_tail_or_end(self.a, self.b, at))

    def between(
        self, low: float, high: float, inclusive: tuple[bool, bool] = (False, False)
    ) -> Floats:
        return Distribution.between(self, low, high)


def _exact_from(p: float) -> float:
    """The shape from which `logit_guess` needs no correction: it is then right to 1e-9."""
    return 10_000 * max(abs(float(ndtri(p))) / 2, 1) ** 2


def _checked_inverse(a: list[float], b: list[float], tail: float) -> tuple[Floats, Floats] | None:
    """Central intervals by SciPy, which can be far off. So they count only if their tails agree."""
    if min(a + b) < 0.1 or max(a + b) > 1e5:
        return None
    first, second = np.array([a + b, b + a])
    ends: Floats = np.asarray(betaincinv(first, second, tail))
    found, values, size = betainc(first, second, ends).tolist(), ends.tolist(), len(a)
    # An upper end comes from 1 less the mirror's lower end, which loses the digits of a tiny one.
    if max(values) > 1 - 1e-5 or not all(abs(each / tail - 1) < 1e-10 for each in found):
        return None
    return ends[:size], 1 - ends[size:]


def _nearly_normal_ends(a: list[Any], b: list[Any], tail: float) -> tuple[Floats, Floats] | None:
    """`logit_guess` on plain numbers, which for a few are quicker than arrays."""
    if min(a + b) < _exact_from(tail):
        return None
    z, cumulants = float(ndtri(tail)), [*map(logit_cumulants, a, b)]
    lower, upper = expit([[cornish_fisher(side, *each) for each in cumulants] for side in (z, -z)])
    return lower, upper


def cornish_fisher(
    z: Numbers, mean: Floats, variance: Floats, third: Floats, fourth: Floats
) -> Floats:
    """Roughly the quantile at a normal score, from the first four cumulants."""
    skew, square = third / variance, z * z
    wider = fourth / variance * (square - 3) / 24 - skew * skew * (2 * square - 5) / 36
    quantile: Floats = mean + skew * (square - 1) / 6 + z * (variance + wider) / np.sqrt(variance)
    return quantile
