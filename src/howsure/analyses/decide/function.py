"""Does the claim hold, and what do we risk by acting now?"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple, Unpack, cast

from scipy.special import expit, logit

from howsure.analyses.decide.view import decision_view
from howsure.analyses.estimate.function import Estimate
from howsure.analyses.inputs import Data, Prior, origins_of, read_counts, read_prior
from howsure.data.options import DataOptions, as_list
from howsure.decision import evidence, sensitivity
from howsure.decision.claim import parse_claim
from howsure.decision.rule import (
    SUPPORTED,
    VERDICTS,
    Judgement,
    Rule,
    is_withheld,
    parse_tau,
)
from howsure.display.blocks import View
from howsure.distributions.interval import IntervalChoice
from howsure.distributions.mixture import BetaMixture, Component
from howsure.errors import InputError
from howsure.lazy import lazy
from howsure.notes import Note
from howsure.numerics.arrays import floats
from howsure.parsing import MAX_TRIALS, Number, parse_probability
from howsure.priors.basic import jeffreys, uniform
from howsure.results import wording
from howsure.results.call import recorded
from howsure.results.result import Judged, figure, gate_status

if TYPE_CHECKING:
    from howsure.analyses.segments.result import DecidedSegments

MAX_OTHER_PRIORS = 20
_LARGEST_LOG = math.log(1.7e308)


@recorded
def decide(
    data: Data,
    claim: str,
    *,
    prior: Prior = None,
    tau: Number | None = None,
    cost_wrong_support: Number | None = None,
    cost_missed_support: Number | None = None,
    level: Number = 0.95,
    interval: str = "central",
    also: Prior | Sequence[Prior] = None,
    prior_h1: Number | None = None,
    **reading: Unpack[DataOptions],
) -> "Decision | DecidedSegments":
    """How likely a claim about the rate is, and the verdict; for segments, each one's.

    Args:
        data: "7/400", (7, 400), `Counts`, or a source to read with the options of `count`.
        claim: "p < 2%", "p > 0.9" or "45% < p < 55%".
        prior: What was known before, such as "beta(3, 97)" or "history(5/6)".
        tau: How sure is sure enough: a probability, "confirmatory" (0.95, the default),
            "balanced" (0.90) or "diagnostic" (0.80).
        cost_wrong_support: The cost of acting on a false claim. With the next, it sets tau.
        cost_missed_support: The cost of holding back on a true one.
        level: The probability that the interval holds.
        interval: "central" for equal tails, or "hdi" for the highest density.
        also: More priors to check the verdict under.
        prior_h1: The chance, before the data, that the rate is not exactly the claim's threshold.
    """
    tested = parse_claim(claim)
    sure = parse_tau(tau, cost_wrong_support, cost_missed_support)
    choice = IntervalChoice.parse(level, interval)
    if len(others := as_list(also)) > MAX_OTHER_PRIORS:
        raise InputError(f"--also has {len(others):,} priors. Give {MAX_OTHER_PRIORS} or fewer.")
    counts = read_counts(data, reading)
    if counts.segmented:
        from howsure.analyses.segments.result import analyse_segments

        if others or prior_h1 is not None:
            raise InputError(
                "--also and --prior-h1 are for one rate. Pick one segment with --where, or run "
                "again with another --prior."
            )
        return cast("DecidedSegments", analyse_segments(counts, prior, choice, tested, sure))
    rule = Rule(tested, sure, read_prior(prior))
    return Decision(
        prior=rule.prior,
        _rule=rule,
        _counts=counts,
        _choice=choice,
        _also=tuple(read_prior(each, "also") for each in others),
        _prior_h1=0.5 if prior_h1 is None else parse_probability(prior_h1, "prior_h1"),
        _origins=origins_of(counts),
    )


class BayesFactor(NamedTuple):
    bf10: float | None
    """None where it is too large for a float."""
    log_bf10: float
    log_bf_claim: float
    prior_h1: float
    posterior_h1: float


class Sensitivity(NamedTuple):
    prior: BetaMixture
    role: str
    probability: float
    verdict: str
    log_bf10: float | None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Decision(Judged, Estimate):
    _rule: Rule
    _also: tuple[BetaMixture, ...]
    _prior_h1: float

    @figure
    def probability(self) -> float:
        return float(self._judgement.probability[0])

    @figure
    def complement(self) -> float:
        return float(self._rule.claim.complement(self._posterior)[0])

    @figure
    def verdict(self) -> str:
        return VERDICTS[int(self._judgement.verdict[0])]

    @figure
    def risk(self) -> float:
        """The chance of being wrong: by acting if supported, otherwise by holding back."""
        return self.complement if self.verdict == "supported" else self.probability

    @figure
    def clean_trials(self) -> int | None:
        """The fewest further trials, all in the claim's favour, that would support it."""
        if self._rule.claim.is_range:
            return None
        more = int(self._rule.clean_trials(*self._data)[0])
        return more if self.trials + more <= MAX_TRIALS else None

    @figure
    def clean_chance(self) -> float | None:
        """The chance of such a run."""
        if self.clean_trials is None:
            return None
        facing, _ = self._rule.claim.facing(self._posterior)
        return min(math.exp(facing.log_predictive(*floats(0, self.clean_trials))[0]), 1.0)

    @figure
    def bayes_factor(self) -> BayesFactor | None:
        log_bf10 = self._log_bf10(self.prior)
        if log_bf10 is None:
            return None
        return BayesFactor(
            math.exp(log_bf10) if log_bf10 < _LARGEST_LOG else None,
            log_bf10,
            float(evidence.log_bf_claim(self.prior.betas, self._rule.claim, *self._data)[0]),
            self._prior_h1,
            float(expit(log_bf10 + logit(self._prior_h1))),
        )

    @figure
    def sensitivity(self) -> tuple[Sensitivity, ...]:
        """The answer under the given prior and under others that a reviewer might prefer."""
        priors = [("given", self.prior), ("reference", uniform()), ("reference", jeffreys())]
        priors += [("also", each) for each in self._also]
        if self._has_strength:
            weakest, strongest = sensitivity.strength_limits(self.prior)
            _, alpha, beta = self.prior.components[0]
            for role, factor in (("a tenth", 0.1), ("ten times", 10)):
                shapes = (float(f"{shape * factor:.15g}") for shape in (alpha, beta))
                if weakest <= self.prior.strength * factor <= strongest:
                    priors.append((role, BetaMixture((Component(1.0, *shapes),))))
        rows: list[Sensitivity] = []
        for role, prior in priors:
            probability, verdict = replace(self._rule, prior=prior).judge(*self._data)
            row = Sensitivity(
                prior, role, float(probability[0]), VERDICTS[int(verdict[0])], self._log_bf10(prior)
            )
            if not any((row.prior, row.verdict) == (seen.prior, seen.verdict) for seen in rows):
                rows.append(row)
        return tuple(rows)

    @figure
    def tipping_strength(self) -> float | None:
        """The prior strength nearest its own, at the same mean, where the verdict changes."""
        if not self._has_strength:
            return None
        return sensitivity.tipping_strength(self._rule, self.events, self.trials)

    @property
    def gate(self) -> int:
        """The exit status of --gate: 0 supported, 4 refuted, otherwise 3."""
        return gate_status([self.verdict], held_back=self._carried_by_prior)

    def view(self) -> View:
        return decision_view(self)

    @lazy
    def _judgement(self) -> Judgement:
        return self._rule.judge(*self._data)

    @property
    def _has_strength(self) -> bool:
        return self.prior.is_informative and len(self.prior.components) == 1

    @property
    def _withheld(self) -> bool:
        return bool(is_withheld(self._judgement, self.tau)[0])

    @lazy
    def _carried_by_prior(self) -> bool:
        supported = self._judgement.verdict[0] == SUPPORTED
        return bool(supported and sensitivity.carried_by_prior(self._rule, *self._data)[0])

    def _log_bf10(self, prior: BetaMixture) -> float | None:
        if self._rule.claim.is_range:
            return None
        return float(evidence.log_bf10(prior.betas, self._rule.claim, *self._data)[0])

    def _own_notes(self) -> list[Note]:
        notes = super()._own_notes()
        if self._withheld:
            reason = wording.withheld_reason(self.prior)
            notes.append(Note("verdict_withheld", f"That would settle it, but {reason}."))
        if self._carried_by_prior:
            notes.append(wording.CARRIED_BY_PRIOR)
        return notes
