"""The figures of one rate."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from howsure.analyses.modelling import Problem
from howsure.distributions.base import Distribution
from howsure.distributions.betas import Betas
from howsure.distributions.frequentist import Frequentist, confidence_intervals
from howsure.distributions.interval import IntervalChoice, split_note
from howsure.distributions.mixture import BetaMixture
from howsure.lazy import lazy
from howsure.models.fit import Fit, Model
from howsure.notes import Note
from howsure.priors.conflict import reported_conflicts
from howsure.priors.prior import Prior
from howsure.results.reasons import conflict_notes
from howsure.results.result import NotInJson, Result, figure


class WeightShift(NamedTuple):
    """How the data moved the weight on one of the beliefs in a mixture."""

    name: str
    before: float
    after: float


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Estimate(Result):
    problem: NotInJson[Problem]
    model: NotInJson[Model]
    choice: NotInJson[IntervalChoice]

    @figure
    def prior(self) -> Prior:
        return self.model.prior

    @figure
    def events(self) -> int:
        return int(self.problem.counts.events)

    @figure
    def trials(self) -> int:
        return int(self.problem.counts.trials)

    @figure
    def observed(self) -> float | None:
        return self.events / self.trials if self.trials else None

    @figure
    def posterior(self) -> BetaMixture | Distribution:
        posterior = self.fit.posterior
        return BetaMixture.of(posterior) if isinstance(posterior, Betas) else posterior

    @figure
    def mean(self) -> float:
        return float(self.fit.posterior.mean[0])

    @figure
    def median(self) -> float:
        return float(self.fit.posterior.quantile(0.5)[0])

    @figure
    def level(self) -> float:
        return self.choice.level

    @figure
    def interval(self) -> str:
        """The kind that `lower` and `upper` are."""
        return "central" if self._ends[2] else self.choice.kind

    @figure
    def lower(self) -> float:
        return self._ends[0]

    @figure
    def upper(self) -> float:
        return self._ends[1]

    @figure
    def frequentist(self) -> Frequentist:
        return confidence_intervals(self.events, self.trials, self.level)

    @figure
    def conflict(self) -> float | None:
        """The smaller tail of the prior predictive at the observed count."""
        return reported_conflicts(self.prior, *self.model.data[:2])[0]

    @lazy
    def fit(self) -> Fit:
        return self.model.fit_to(*self.model.data)

    @property
    def prior_interval(self) -> tuple[float, float]:
        lower, upper, _ = self.choice.of(self.prior.betas)
        return float(lower[0]), float(upper[0])

    @property
    def weight_shifts(self) -> list[WeightShift]:
        """Empty unless the prior mixes several beliefs."""
        names, posterior = list(dict.fromkeys(self.prior.parts)), self.fit.posterior
        if len(names) < 2 or not isinstance(posterior, Betas):
            return []
        weights = np.exp([self.prior.betas.log_weight[:, 0], posterior.log_weight[:, 0]])
        parts = np.array(self.prior.parts)
        return [WeightShift(name, *weights[:, parts == name].sum(axis=1)) for name in names]

    @lazy
    def _ends(self) -> tuple[float, float, bool]:
        lower, upper, split = self.choice.of(self.fit.posterior)
        return float(lower[0]), float(upper[0]), bool(split[0])

    def _own_notes(self) -> list[Note]:
        advice = "" if "doubt" in self.prior.parts else "To allow for that, wrap it in robust(...)."
        return [split_note()] * self._ends[2] + conflict_notes(self.conflict, advice=advice)
