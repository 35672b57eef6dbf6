"""The figures of a decision about one rate."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from howsure.analyses.appraisal import Appraisal, ValueOfData
from howsure.analyses.estimate.result import Estimate
from howsure.analyses.model_options import settles
from howsure.data.timeline import RateChanged
from howsure.decision import evidence, sensitivity
from howsure.decision.claim import Claim
from howsure.decision.designs.value import DecisionCosts
from howsure.decision.outlook import Continuation, Outlook
from howsure.decision.rule import Rule
from howsure.decision.verdict import SUPPORTED, VERDICTS, Judgement, judge
from howsure.distributions.base import Distribution
from howsure.lazy import lazy
from howsure.models.fit import Check
from howsure.notes import Note
from howsure.numerics.arrays import Floats, floats
from howsure.priors import jeffreys, uniform
from howsure.priors.prior import Prior
from howsure.results.reasons import verdict_notes
from howsure.results.result import NotInJson, figure

_LARGEST_LOG = math.log(1.7e308)


class BayesFactor(NamedTuple):
    bf10: float | None
    """None where it is too large for a float."""
    log_bf10: float
    log_bf_claim: float
    prior_h1: float
    posterior_h1: float


class Sensitivity(NamedTuple):
    prior: Prior
    role: str
    probability: float
    verdict: str
    log_bf10: float | None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Decision(Estimate):
    tau: float
    tested: NotInJson[Claim]
    costs: NotInJson[DecisionCosts | None] = None
    _also: tuple[Prior, ...]
    _prior_h1: float

    @figure
    def claim(self) -> str:
        return str(self.tested)

    @figure
    def probability(self) -> float:
        return float(self.judgement.probability[0])

    @figure
    def complement(self) -> float:
        return float(self.tested.complement(self.fit.posterior)[0])

    @figure
    def verdict(self) -> str:
        return VERDICTS[self.judgement.verdict[0]]

    @figure
    def risk(self) -> float:
        """The chance of being wrong: by acting if supported, otherwise by holding back."""
        return self.complement if self.verdict == "supported" else self.probability

    @figure
    def clean_trials(self) -> int | None:
        """The fewest further trials, all in the claim's favour, that would support it."""
        if self.tested.is_range or not self.problem.is_plain:
            return None
        more = self._continuation.clean_trials()[0]
        return None if math.isnan(more) else int(more)

    @figure
    def clean_chance(self) -> float | None:
        """The chance of such a run."""
        if self.clean_trials is None:
            return None
        facing, _ = self.tested.facing(self._continuation.rate)
        return min(math.exp(facing.log_predictive(*floats(0, self.clean_trials))[0]), 1.0)

    @figure
    def outlook(self) -> Outlook | None:
        """If undecided: the further trials after which a verdict, either way, is likely."""
        if self.verdict != "undecided" or not self.problem.has_outlook:
            return None
        return self._continuation.likely_verdict()

    @figure
    def value(self) -> ValueOfData | None:
        return self.appraisal.figures if self.appraisal else None

    @figure
    def gain_by_stopping_early(self) -> float | None:
        """Where no fixed size pays: the least that a rule which may stop early would save."""
        if not self.appraisal or not self.value or self.value.more_trials:
            return None
        from howsure.decision.designs.induction import gain_by_stopping_early

        return gain_by_stopping_early(self.appraisal.value)

    @figure
    def bayes_factor(self) -> BayesFactor | None:
        log_bf10 = self._log_bf10(self.prior)
        if log_bf10 is None:
            return None
        return BayesFactor(
            math.exp(log_bf10) if log_bf10 < _LARGEST_LOG else None,
            log_bf10,
            float(evidence.log_bf_claim(self.prior.betas, self.tested, *floats(*self.worth))[0]),
            self._prior_h1,
            float(expit(log_bf10 + logit(self._prior_h1))),
        )

    @figure
    def sensitivity(self) -> tuple[Sensitivity, ...]:
        """The answer under the given prior and under others that a reviewer might prefer."""
        priors = [("given", self.prior), ("reference", uniform()), ("reference", jeffreys())]
        priors += [("also", each) for each in self._also]
        priors += sensitivity.rescaled(self.prior)
        rows: dict[object, Sensitivity] = {}
        for role, prior in priors:
            other = judge(self.problem.model(prior).fit(), self.tested, self.tau)
            probability, verdict = float(other.probability[0]), VERDICTS[other.verdict[0]]
            row = Sensitivity(prior, role, probability, verdict, self._log_bf10(prior))
            rows.setdefault((prior.components, verdict), row)
        return tuple(rows.values())

    @figure
    def tipping_strength(self) -> float | None:
        """The prior strength nearest its own, at the same mean, where the verdict changes."""
        if not self.strength_limits:
            return None
        return sensitivity.tipping_strength(self.rule, *self.worth)

    @figure
    def notes(self) -> tuple[Note, ...]:
        ends = self.tested.low, self.tested.high
        return tuple(
            each.beside(*ends) if isinstance(each, RateChanged) else each for each in super().notes
        )

    @property
    def holds_gate(self) -> bool:
        """Advice to test more speaks against acting now."""
        return self.more_data_pay or super().holds_gate

    @property
    def interval_straddles(self) -> bool:
        """Whether the interval holds both rates that meet the claim and rates that do not."""
        if not self.lot:
            return any(self.lower < end < self.upper for end in self.tested.thresholds)
        fewest, most = self.tested.counts_in(self.lot.size)
        return self.lot.lower < fewest <= self.lot.upper or self.lot.lower <= most < self.lot.upper

    @lazy
    def judgement(self) -> Judgement:
        return judge(self.fit, self.tested, self.tau)

    @lazy
    def appraisal(self) -> Appraisal | None:
        return self.costs and Appraisal.of(self.problem, self.model, 0, self.tested, self.costs)

    @property
    def more_data_pay(self) -> bool:
        return bool(self.value and (self.value.more_trials or self.gain_by_stopping_early))

    @lazy
    def supporting_check(self) -> Check | None:
        """The prior without its pseudo-counts, if the claim would be supported under that."""
        for check in (each for each in self.fit.checks if each.code == "verdict_withheld"):
            unpadded = check.fit(np.zeros(1, np.int64))
            if judge(unpadded, self.tested, self.tau).verdict[0] == SUPPORTED:
                return check
        return None

    @property
    def is_certain(self) -> bool:
        """Whether the claim is true, or false, of the lot whatever the rest of it holds."""
        sizes = self.problem.lot
        return sizes is not None and bool(settles(self.tested, self.problem.counts, sizes)[0])

    @property
    def rule(self) -> Rule:
        return Rule(self.tested, self.tau, self.prior, self.lot.size if self.lot else None)

    @property
    def strength_limits(self) -> tuple[float, float] | None:
        """How weak and how strong the prior can be made. None unless it is one informative Beta."""
        return sensitivity.strength_limits(self.prior) if self.problem.is_binomial else None

    @property
    def dissenting_priors(self) -> int:
        """How many of those in `sensitivity` give another verdict."""
        return sum(row.verdict != self.verdict for row in self.sensitivity)

    def probability_at_strength(self, strengths: Floats) -> Floats:
        return sensitivity.probability_at_strength(self.rule, *self.worth, strengths)

    @lazy
    def _continuation(self) -> Continuation:
        return Continuation(self.rule, *floats(*self.worth), self.problem.lot)

    def _log_bf10(self, prior: Prior) -> float | None:
        if self.tested.is_range or not self.problem.is_binomial:
            return None
        return float(evidence.log_bf10(prior.betas, self.tested, *floats(*self.worth))[0])

    def _probability_under(self, posterior: Distribution) -> float:
        return float(self.tested.probability(posterior)[0])

    def _check_notes(self) -> list[Note]:
        """Here a check speaks only through the verdict."""
        return []

    def _own_notes(self) -> list[Note]:
        return super()._own_notes() + verdict_notes(self.judgement)

    def _verdicts_to_gate(self) -> list[str]:
        return [self.verdict]
