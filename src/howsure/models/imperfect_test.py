"""Counts from a test that misses some events and raises some false alarms."""

from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from howsure.distributions.betas import Betas
from howsure.distributions.fitted import FittedBetas
from howsure.distributions.mixture import BetaMixture
from howsure.distributions.tabulated import DensityTable, Tabulated
from howsure.models import binomial
from howsure.models.fit import Check, Fit, by_rows
from howsure.numerics.arrays import Bools, Floats
from howsure.numerics.beta import Point
from howsure.numerics.misclassified import Chance, Likelihood
from howsure.numerics.predictive import binomial_at_most, predictive_at_most
from howsure.priors.conflict import surprises
from howsure.priors.prior import DEFAULT_PRIOR, Prior

SAME_ACCURACY = (
    "The test is as accurate on these trials as on the cases that it was checked on, and the "
    "trials were not picked by their outcome."
)


class Accuracy(NamedTuple):
    """A known rate of right calls, or so many `right` of the cases `checked`."""

    rate: float
    right: int | None = None
    checked: int | None = None

    @property
    def chance(self) -> Chance:
        if self.right is None or self.checked is None:
            return Chance(known=self.rate)
        return Chance(self.right, self.checked - self.right)


class VarianceShares(NamedTuple):
    """Roughly the share of the answer's variance that each sample is the source of."""

    trials: float
    sensitivity: float
    specificity: float


@dataclass(frozen=True, eq=False)
class ImperfectTest:
    sensitivity: Accuracy
    specificity: Accuracy
    _likelihoods: dict[tuple[float, float], Likelihood] = field(default_factory=dict)
    """By events and trials. Each takes milliseconds, and every prior needs the same one."""

    def fit(self, prior: Prior, events: Floats, trials: Floats) -> Fit:
        checks = []
        if prior.unpadded is not None:
            reading = (
                "under Jeffreys' prior, in place of the default flat one"
                if prior.is_default
                else "with half of the outcome that was added to make the history usable"
            )
            # With no padding the posterior would be improper, as any reading may be an error.
            other = by_rows(partial(self.fit, _half_padded(prior)), events, trials)
            checks.append(Check("verdict_withheld", reading, other))
        if prior.is_informative:
            without_prior = by_rows(partial(self.fit, DEFAULT_PRIOR), events, trials)
            surprised = by_rows(partial(self.surprises, prior), events, trials)
            checks.append(binomial.surprise_check(without_prior, surprised))
        betas = prior.betas.exact if isinstance(prior.betas, FittedBetas) else prior.betas
        likelihoods = map(self._likelihood, events.tolist(), trials.tolist())
        tables = [DensityTable.of(betas, each.log_at, each.joints) for each in likelihoods]
        return Fit(Tabulated(tables), checks, has_prior=not prior.is_default)

    def surprises(self, prior: Prior, events: Floats, trials: Floats) -> Bools:
        """By the Betas with the mean and variance that `prior` gives the chance of a reading."""
        log_weight, a, b = prior.betas
        p, q = a / (a + b), b / (a + b)
        hit, alarm, spread = self._hit, self._alarm, p * q / (a + b + 1)
        variance = spread * (hit.mean - alarm.mean) ** 2
        variance += (spread + p * p) * hit.variance + (spread + q * q) * alarm.variance
        yes = p * hit.mean + q * alarm.mean
        no = p * hit.mirrored.mean + q * alarm.mirrored.mean
        strength = np.clip(yes * no / variance - 1, 1e-3, 1e12)
        of_readings = BetaMixture.of(Betas(log_weight, yes * strength, no * strength))
        return surprises(Prior(of_readings.components), events, trials) & prior.is_informative

    def doubt(self, trials: float, mean: float, variance: float) -> VarianceShares:
        """By the delta method, from the posterior's mean and variance."""
        reading = mean * self._hit.mean + (1 - mean) * self._alarm.mean
        of_trials = reading * (1 - reading) / (trials + 3)
        of_hits = (mean**2 + variance) * self._hit.variance
        of_alarms = ((1 - mean) ** 2 + variance) * self._alarm.variance
        if not of_hits + of_alarms:
            return VarianceShares(1.0, 0.0, 0.0)
        parts = np.array([of_trials, of_hits, of_alarms])
        return VarianceShares(*(parts / parts.sum()).tolist())

    def corrected(self, observed: float) -> float:
        """Rogan and Gladen's estimate, which may lie outside 0 to 1."""
        false_alarms = 1 - self.specificity.rate
        return (observed - false_alarms) / (self.sensitivity.rate - false_alarms)

    def chances_at_the_ends(self, events: Floats, trials: Floats) -> tuple[Floats, Floats]:
        """That of so few readings were no trial an event, and of so many were every one."""
        fewer = _at_most(self._alarm, events, trials)
        return fewer, _at_most(self._hit.mirrored, trials - events, trials)

    @property
    def _hit(self) -> Chance:
        return self.sensitivity.chance

    @property
    def _alarm(self) -> Chance:
        return self.specificity.chance.mirrored

    def _likelihood(self, events: float, trials: float) -> Likelihood:
        if (events, trials) not in self._likelihoods:
            read = Chance(events, max(trials - events, 0))
            self._likelihoods[events, trials] = Likelihood.of(read, self._hit, self._alarm)
        return self._likelihoods[events, trials]


def _half_padded(prior: Prior) -> Prior:
    """Halfway to the prior without its padding. For the default, that is Jeffreys' prior."""
    pairs = zip(prior.components, prior.unpadded or (), strict=True)
    return Prior(
        tuple(c._replace(alpha=(c.alpha + a) / 2, beta=(c.beta + b) / 2) for c, (a, b) in pairs)
    )


def _at_most(chance: Chance, events: Floats, trials: Floats) -> Floats:
    events, trials = np.round(events), np.round(trials)
    if chance.known is not None:
        return binomial_at_most(events, trials, Point.at(chance.known))
    return predictive_at_most(np.array(chance.yes + 1), np.array(chance.no + 1), events, trials)
