"""The one rule that turns counts into a verdict."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from howsure.decision.claim import Claim
from howsure.distributions.betas import Betas
from howsure.distributions.mixture import BetaMixture
from howsure.errors import InputError, nearest_hint, quoted
from howsure.numerics.arrays import Bools, Floats, Ints, floats
from howsure.numerics.search import first_true
from howsure.parsing import MAX_TRIALS, blame, parse_positive, parse_probability

SUPPORTED, REFUTED, UNDECIDED = range(3)
VERDICTS = ("supported", "refuted", "undecided")
CONTEXTS = {"confirmatory": 0.95, "balanced": 0.90, "diagnostic": 0.80}


class Judgement(NamedTuple):
    probability: Floats
    verdict: Ints


def plain_verdict(probability: Floats, tau: float) -> Ints:
    """Supported, refuted or undecided by the probability alone. NaN is undecided."""
    return np.where(probability >= tau, SUPPORTED, UNDECIDED - (1 - probability >= tau))


def confirmed(verdict: Ints, second_opinion: Floats, tau: float) -> Ints:
    """`verdict` where this other probability gives it too, otherwise undecided."""
    return np.where(plain_verdict(second_opinion, tau) == verdict, verdict, UNDECIDED)


def is_withheld(judgement: Judgement, tau: float) -> Bools:
    """Where the probability alone would have given a verdict."""
    withheld: Bools = judgement.verdict != plain_verdict(judgement.probability, tau)
    return withheld


def raise_could_matter(probability: Floats, tau: float, smallest_shape: Floats) -> Bools:
    """Whether a verdict needs checking without the raise.

    Lowering shapes by 1 or less, to no less than 2, takes a probability q to at most 2 sqrt(q), by
    the Cauchy-Schwarz inequality. With two groups it is 4 sqrt(q).
    """
    near: Bools = 16 * np.minimum(probability, 1 - probability) + 1e-14 >= min(tau, 1 - tau) ** 2
    decided: Bools = plain_verdict(probability, tau) != UNDECIDED
    return decided & (near | (smallest_shape < 2))


def without_raise(prior: BetaMixture, posterior: Betas, events: Floats, trials: Floats) -> Betas:
    """`posterior` with the prior's unraised shapes, which may leave a shape at zero."""
    if prior.unraised is None:
        return posterior
    a, b = np.array(prior.unraised).T[:, :, None]
    return Betas(posterior.log_weight, a + events, b + (trials - events))


@dataclass(frozen=True)
class Rule:
    claim: Claim
    tau: float
    prior: BetaMixture

    def judge(self, events: Floats, trials: Floats) -> Judgement:
        posterior = self.prior.betas.updated(events, trials)
        probability = self.claim.probability(posterior)
        verdict = plain_verdict(probability, self.tau)
        if self.prior.unraised is not None:
            firm = without_raise(self.prior, posterior, events, trials)
            check = raise_could_matter(
                probability, self.tau, np.minimum(firm.a, firm.b).min(axis=0)
            )
            if check.any():
                second = self._firm_probability(firm.take(check))
                verdict[check] = confirmed(verdict[check], second, self.tau)
        if self.prior.is_default and self.claim.is_range and (verdict == REFUTED).any():
            sides = Claim(low=self.claim.low), Claim(high=self.claim.high)
            low, high = (replace(self, claim=side).judge(events, trials).verdict for side in sides)
            verdict[(verdict == REFUTED) & (low != REFUTED) & (high != REFUTED)] = UNDECIDED
        return Judgement(probability, verdict)

    def events_of(self, against: Floats, trials: Floats) -> Floats:
        """Outcomes against a one-sided claim as events, or events as outcomes against it."""
        return against if self.claim.is_below else trials - against

    def verdict_with(self, against: Ints | Floats, trials: Ints | Floats) -> Ints:
        against, trials = floats(against, trials)
        return self.judge(self.events_of(against, trials), trials).verdict

    def fewest_trials(self, against: Ints, least: Ints) -> Ints:
        """The fewest trials, from `least`, that support the claim with so many against it."""
        return first_true(
            lambda trials, index: self.verdict_with(against[index], trials) == SUPPORTED,
            np.maximum(against, least),
            MAX_TRIALS,
            # For a few, testing many sizes at once takes fewer rounds than starting close.
            guess=self._rough_trials(against) if len(against) > 8 else None,
        )

    def clean_trials(self, events: Floats, trials: Floats) -> Ints:
        """The fewest further trials, all in the claim's favour, that would support it."""
        against, done = self.events_of(events, trials).astype(np.int64), trials.astype(np.int64)
        return self.fewest_trials(against, done) - done

    def most_against(self, trials: Ints) -> Ints:
        """The most outcomes against the claim that still support it, or -1."""
        too_many = first_true(
            lambda against, index: self.verdict_with(against, trials[index]) != SUPPORTED, 0, trials
        )
        return too_many - 1

    def fewest_to_refute(self, trials: Ints) -> Ints:
        """The fewest outcomes against the claim that refute it, or trials + 1."""
        return first_true(
            lambda against, index: self.verdict_with(against, trials[index]) == REFUTED, 0, trials
        )

    def _rough_trials(self, against: Ints) -> Ints:
        """`fewest_trials` by Cornish and Fisher's series for a negative binomial count."""
        prior, at = self.claim.facing(self.prior.betas)
        (a, b), z = prior.matched, ndtri(self.tau)
        shape = a + against
        needed = shape + z * np.sqrt(shape * at.y) + (z * z - 1) * (1 + at.y) / 6
        rough: Floats = np.clip(needed, 0, 4 * MAX_TRIALS * at.x) / at.x - a - b
        return rough.clip(0, MAX_TRIALS).astype(np.int64)

    def _firm_probability(self, firm: Betas) -> Floats:
        """A zero shape puts a component wholly at that end. With both zero it says nothing."""
        proper = (firm.a > 0) & (firm.b > 0)
        usable = Betas(firm.log_weight, np.where(proper, firm.a, 1), np.where(proper, firm.b, 1))
        at_end = np.where(firm.a == 0, self.claim.low == 0, self.claim.high == 1)
        each = np.where(proper, self.claim.per_component(usable), at_end)
        return firm.average(np.where(firm.a + firm.b > 0, each, np.nan))


def parse_tau(tau: object, cost_wrong: object = None, cost_missed: object = None) -> float:
    """How sure is sure enough: a probability, a context, or the two costs."""
    if cost_wrong is None and cost_missed is None:
        return _named_or_number("confirmatory" if tau is None else tau)
    if tau is not None or cost_wrong is None or cost_missed is None:
        raise InputError(
            "Give either --tau, or both --cost-wrong-support and --cost-missed-support.",
            option="tau",
        )
    wrong = parse_positive(cost_wrong, "cost_wrong_support")
    missed = parse_positive(cost_missed, "cost_missed_support")
    if not 1e-15 <= wrong / missed <= 1e15:
        raise InputError(
            f"The costs {wrong:g} and {missed:g} are too far apart to set a threshold. Keep one "
            "within 1e15 times the other.",
            option="cost_wrong_support",
        )
    return wrong / 2 / (wrong / 2 + missed / 2)


@blame("tau")
def _named_or_number(tau: object) -> float:
    if not isinstance(tau, str) or not tau.strip().isalpha():
        return parse_probability(tau, "tau")
    if tau.strip().lower() in CONTEXTS:
        return CONTEXTS[tau.strip().lower()]
    raise InputError(
        f"--tau is {quoted(tau)}, which is no context.{nearest_hint(tau, CONTEXTS)} Give a "
        f"probability such as 90%, or one of {', '.join(CONTEXTS)}."
    )
