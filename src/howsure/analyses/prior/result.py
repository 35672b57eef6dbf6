"""The figures of a prior."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from howsure.decision.claim import Claim
from howsure.distributions.base import Distribution
from howsure.distributions.beta_binomial import BetaBinomials
from howsure.distributions.betas import Betas
from howsure.distributions.mixture import Component
from howsure.priors.prior import Prior
from howsure.results.interval_result import IntervalResult
from howsure.results.result import NotInJson, figure


class Predictive(NamedTuple):
    """The events that a prior expects in so many trials."""

    trials: int
    mean: float
    lower: int
    upper: int


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PriorSummary(IntervalResult):
    distribution: NotInJson[Prior]
    tested: NotInJson[Claim | None]
    _trials: int | None

    @figure
    def kind(self) -> str:
        return Betas.kind

    @figure
    def spec(self) -> str:
        return self.distribution.spec

    @figure
    def mean(self) -> float:
        return self.distribution.mean

    @figure
    def sd(self) -> float:
        return self.distribution.sd

    @figure
    def strength(self) -> float:
        return self.distribution.strength

    @figure
    def components(self) -> tuple[Component, ...]:
        return self.distribution.components

    @figure
    def median(self) -> float:
        return self.distribution.median

    @figure
    def claim(self) -> str | None:
        return str(self.tested) if self.tested else None

    @figure
    def probability(self) -> float | None:
        """The claim's, before any data."""
        return float(self.tested.probability(self.distribution.betas)[0]) if self.tested else None

    @figure
    def predictive(self) -> Predictive | None:
        if self._trials is None:
            return None
        lower, upper = (int(end[0]) for end in self.count.central_interval(self.level))
        return Predictive(self._trials, self._trials * self.mean, lower, upper)

    @property
    def count(self) -> BetaBinomials:
        """The events in the trials to come."""
        return BetaBinomials(self.distribution.betas, np.array([self._trials or 0], np.float64))

    @property
    def _belief(self) -> Distribution:
        return self.distribution.betas
