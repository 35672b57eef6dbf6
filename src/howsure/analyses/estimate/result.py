"""The figures of one rate."""

from typing import NamedTuple

import numpy as np

from howsure.analyses.modelling import ModelResult
from howsure.display.formats import span
from howsure.distributions.base import Distribution
from howsure.distributions.betas import Betas
from howsure.distributions.frequentist import Frequentist, confidence_intervals, lot_interval
from howsure.distributions.interval import split_note
from howsure.distributions.lot import LotShares
from howsure.distributions.mixture import BetaMixture
from howsure.effective import JudgeAccuracy
from howsure.lazy import lazy
from howsure.models.fit import Check, Fit
from howsure.notes import Note, Severity
from howsure.numerics.arrays import floats
from howsure.priors.conflict import reported_conflicts
from howsure.results.designs import RowCheck, differ_much
from howsure.results.imperfect_test import TestSummary, accuracy_notes
from howsure.results.reasons import conflict_notes, robust_advice
from howsure.results.result import figure


class LotCounts(NamedTuple):
    """The events in the whole lot, those seen included."""

    size: int
    mean: float
    lower: int
    upper: int


class WeightShift(NamedTuple):
    """How the data moved the weight on one of the beliefs in a mixture."""

    name: str
    before: float
    after: float


class Estimate(ModelResult):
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
    def observed(self) -> float | None:
        """The rate in the data alone, by the design's own estimate where there is one."""
        if self.design:
            return float(self.design.observed[0])
        return self.events / self.trials if self.trials else None

    @figure
    def judge(self) -> JudgeAccuracy | None:
        return self.design.judge if self.design else None

    @figure
    def checks(self) -> tuple[RowCheck, ...]:
        """The answer under each design that the rows suggest, but that nobody named."""
        return tuple(
            RowCheck(check.code, design.column, design.option, *self._figures_under(check))
            for design, check in self.problem.row_checks(self.fit)
        )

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
    def lot(self) -> LotCounts | None:
        if self.problem.lot is None:
            return None
        size = int(self.problem.lot[0])
        return LotCounts(size, self.mean * size, round(self.lower * size), round(self.upper * size))

    @figure
    def test(self) -> TestSummary | None:
        if (test := self.problem.test) is None:
            return None
        doubt = test.doubt(self.worth[1], self.mean, float(self.fit.posterior.variance[0]))
        return TestSummary.of(test, self.observed, doubt)

    @figure
    def frequentist(self) -> Frequentist | None:
        if self.lot and not self.design:
            counts = int(self.events), self.trials, self.lot.size
            return lot_interval(*counts, self.level, self.interval)
        if not self.problem.is_binomial:
            return None
        return confidence_intervals(
            round(self.worth[0]), round(self.worth[1]), self.level, self.interval
        )

    @figure
    def conflict(self) -> float | None:
        """The smaller tail of the prior predictive at the observed count."""
        if self.problem.test:
            return None
        return reported_conflicts(self.prior, *self.model.data[:2])[0]

    @property
    def is_full_count(self) -> bool:
        return self.lot is not None and self.lot.size == self.trials

    @property
    def worth(self) -> tuple[float, float]:
        """The events and trials that the model was given."""
        return float(self.model.data[0][0]), float(self.model.data[1][0])

    @lazy
    def fit(self) -> Fit:
        return self.model.fit_to(*self.model.data)

    @property
    def prior_interval(self) -> tuple[float, float]:
        return self._ends_of(self.prior.betas)[:2]

    @property
    def weight_shifts(self) -> list[WeightShift]:
        """Empty unless the prior mixes several beliefs."""
        names = list(dict.fromkeys(self.prior.parts))
        if len(names) < 2 or not isinstance(self.fit.posterior, Betas | LotShares):
            return []
        prior = self.prior.betas
        after = prior.weights_after(*self.model.data[:2])
        weights = np.array([np.exp(prior.log_weight[:, 0]), after])
        parts = np.array(self.prior.parts)
        return [WeightShift(name, *weights[:, parts == name].sum(axis=1)) for name in names]

    @lazy
    def _ends(self) -> tuple[float, float, bool]:
        return self._ends_of(self.fit.posterior)

    def _ends_of(self, belief: Distribution) -> tuple[float, float, bool]:
        lower, upper, split = self.choice.of(belief)
        return float(lower[0]), float(upper[0]), bool(split[0])

    def _figures_under(self, check: Check) -> tuple[float, float, float | None]:
        posterior = check.fit(np.zeros(1, np.int64)).posterior
        return *self._ends_of(posterior)[:2], self._probability_under(posterior)

    def _probability_under(self, posterior: Distribution) -> float | None:
        return None

    def _check_notes(self) -> list[Note]:
        """A check that changes little says nothing."""
        notes = []
        for _, check in self.problem.row_checks(self.fit):
            lower, upper, _ = self._figures_under(check)
            if differ_much(floats(self.lower, self.upper), floats(lower, upper))[0]:
                text = f"But {check.reading}, it is from {span(lower, upper)}. {check.advice}"
                notes.append(Note(check.code, text, Severity.WARNING))
        return notes

    def _own_notes(self) -> list[Note]:
        advice = robust_advice(self.prior)
        conflicts, counts = conflict_notes(self.conflict, advice=advice), floats(*self.worth)
        if test := self.problem.test:
            conflicts = accuracy_notes(test, *counts, lambda _: "")
            if self.problem.surprises(self.prior, *counts)[0]:
                text = f"The data surprise the prior. {advice}".strip()
                conflicts.append(Note("conflict", text, Severity.WARNING))
        return [split_note()] * self._ends[2] + self._check_notes() + conflicts
