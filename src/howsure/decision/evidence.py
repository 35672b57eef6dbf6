"""Bayes factors against a claim's threshold."""

from functools import partial

import numpy as np

from howsure.decision.claim import Claim
from howsure.distributions.betas import Betas
from howsure.distributions.fitted import FittedBetas
from howsure.numerics.arrays import Floats, log_sum
from howsure.numerics.beta import Point, log_lower_tail
from howsure.numerics.predictive import log_beta_binomial, log_binomial


def log_bf10(prior: Betas, claim: Claim, events: Floats, trials: Floats) -> Floats:
    """The prior against the rate being exactly the claim's threshold."""
    at_threshold = log_binomial(events, trials, Point.at(claim.threshold))
    return np.where(trials == 0, 0.0, prior.log_predictive(events, trials) - at_threshold)


def log_bf_claim(prior: Betas, claim: Claim, events: Floats, trials: Floats) -> Floats:
    """The same with the prior cut to the claim's side of the threshold."""
    found = _log_bf_of_side(claim, prior, events, trials)
    if not isinstance(prior, FittedBetas):
        return found
    side = max(float(claim.probability(prior)[0]), 1e-300)
    log_chance = found + np.log(side) + log_binomial(events, trials, Point.at(claim.threshold))
    doubtful = prior.in_doubt(log_chance, events, trials, 2e-4) | (side < prior.least_trusted)
    return prior.corrected(found, doubtful, partial(_log_bf_of_side, claim), events, trials)


def _log_bf_of_side(claim: Claim, prior: Betas, events: Floats, trials: Floats) -> Floats:
    prior, at = claim.facing(prior)
    against = events if claim.is_below else trials - events
    after = prior.shifted(against, trials)
    tail_before, ratio_before = log_lower_tail(prior.a, prior.b, at)
    tail_after, ratio_after = log_lower_tail(after.a, after.b, at)
    whole = log_beta_binomial(prior.a, prior.b, against, trials) - log_binomial(against, trials, at)
    # Two forms of one number. Either can be a small difference of huge terms, but not both.
    ratios_are_smaller = np.maximum(np.abs(ratio_before), np.abs(ratio_after)) < np.maximum(
        np.abs(tail_before), np.abs(tail_after)
    )
    each = np.where(
        ratios_are_smaller, ratio_after - ratio_before, whole + tail_after - tail_before
    )
    weight = prior.log_weight + tail_before
    weight -= weight.max(axis=0)
    return np.where(trials == 0, 0.0, log_sum(weight - log_sum(weight) + each))
