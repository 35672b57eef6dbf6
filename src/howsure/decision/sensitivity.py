"""How far a verdict leans on its prior: conflict with the data, and the strength that tips it."""

from dataclasses import replace

import numpy as np

from howsure.decision.rule import SUPPORTED, Rule, plain_verdict
from howsure.distributions.betas import Betas
from howsure.distributions.mixture import DEFAULT_PRIOR, LARGEST_SHAPE, SMALLEST_SHAPE, BetaMixture
from howsure.numerics.arrays import Bools, Floats, floats
from howsure.numerics.beta import Point
from howsure.numerics.predictive import binomial_at_most

SURPRISING = 0.01
"""A `conflict` under this is a surprise to the prior."""

_SCAN_PER_E_FOLD = 24


def conflict(prior: BetaMixture, events: Floats, trials: Floats) -> Floats:
    """The smaller tail of the prior predictive at the observed count, that count included."""
    fewer = prior.betas.predictive_at_most(events, trials)
    return np.minimum(fewer, prior.betas.mirrored.predictive_at_most(trials - events, trials))


def reported_conflicts(prior: BetaMixture, events: Floats, trials: Floats) -> list[float | None]:
    """`conflict` as results give it: None for a prior that claims nothing."""
    if not prior.is_informative:
        return [None] * len(events)
    return list(conflict(prior, events, trials).tolist())


def surprises(prior: BetaMixture, events: Floats, trials: Floats) -> Bools:
    """Where `conflict` is under 1%, sparing the exact figure where a bound rules that out."""
    surprising = np.zeros(len(events), dtype=bool)
    if not prior.is_informative:
        return surprising
    low, high = (Point.at(end) for end in prior.betas.central_interval(0.95))
    fewer = binomial_at_most(events, trials, low)
    more = binomial_at_most(trials - events, trials, high.mirrored)
    possible = 0.025 * np.minimum(fewer, more) < SURPRISING
    surprising[possible] = conflict(prior, events[possible], trials[possible]) < SURPRISING
    return surprising


def carried_by_prior(rule: Rule, events: Floats, trials: Floats) -> Bools:
    """Where the data surprise the prior, and would not support the claim without it."""
    if not rule.prior.is_informative:
        return np.zeros(len(events), dtype=bool)
    carried: Bools = replace(rule, prior=DEFAULT_PRIOR).judge(events, trials).verdict != SUPPORTED
    carried[carried] = surprises(rule.prior, events[carried], trials[carried])
    return carried


def probability_at_strength(rule: Rule, events: int, trials: int, strength: Floats) -> Floats:
    """P(claim) under the Betas with the prior's mean and each of these strengths."""
    prior = rule.prior.betas
    scaled = Betas.single(prior.mean * strength, prior.mirrored.mean * strength)
    return rule.claim.probability(scaled.shifted(*floats(events, trials)))


def strength_limits(prior: BetaMixture) -> tuple[float, float]:
    """The weakest and strongest that a single Beta can be made, within the limits on shapes."""
    _, alpha, beta = prior.components[0]
    total = alpha + beta
    return total * SMALLEST_SHAPE / min(alpha, beta), total * LARGEST_SHAPE / max(alpha, beta)


def tipping_strength(rule: Rule, events: int, trials: int) -> float | None:
    """The strength nearest the prior's own, as a ratio, at which the verdict changes."""
    own = np.log(rule.prior.strength)
    verdict = rule.judge(*floats(events, trials)).verdict[0]

    def differs(log_strength: Floats) -> Bools:
        probability = probability_at_strength(rule, events, trials, np.exp(log_strength))
        different: Bools = plain_verdict(probability, rule.tau) != verdict
        return different

    # A verdict withheld because a shape was raised is not a matter of strength.
    if rule.prior.unraised is not None and differs(np.array([own]))[0]:
        return None
    tips = []
    for end in np.log(strength_limits(rule.prior)):
        grid = np.linspace(own, end, int(abs(end - own) * _SCAN_PER_E_FOLD) + 2)
        if (changed := differs(grid[1:])).any():
            while abs(grid[1] - grid[0]) > 1e-11:
                first = int(changed.argmax()) if changed.any() else len(changed) - 1
                grid = np.linspace(grid[first], grid[first + 1], 64)
                changed = differs(grid[1:])
            tips.append(grid[1 + changed.argmax()])
    return float(np.exp(min(tips, key=lambda tip: abs(tip - own)))) if tips else None
