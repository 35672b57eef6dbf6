"""A group against a control, each with independent trials."""

from functools import partial

import numpy as np

from howsure.distributions.difference import RateDifference
from howsure.models import binomial
from howsure.models.fit import Fit
from howsure.numerics.arrays import Bools, Floats, Ints
from howsure.priors.prior import DEFAULT_PRIOR, Prior

Observed = tuple[Floats, Floats]
"""Events and trials."""

SEPARATE_ITEMS = "The groups share no items, and differ only in what is being compared."
SHARED_CLUSTERS = "Within each cluster, the groups differ only in what is being compared."


def fit(control_prior: Prior, prior: Prior, control: Observed, group: Observed) -> Fit:
    """For as many controls as groups. The posterior is of the group's rate less the control's."""
    ours, theirs = prior.betas.updated(*group), control_prior.betas.updated(*control)
    checks = []
    if prior.unpadded or control_prior.unpadded:
        unpadded = RateDifference(
            prior.without_padding(ours, *group),
            control_prior.without_padding(theirs, *control),
        )
        smallest = np.minimum(unpadded.first.smallest_shape, unpadded.second.smallest_shape)
        padded = prior if prior.unpadded else control_prior
        checks.append(binomial.padding_check(padded, Fit(unpadded), smallest))
    if prior.is_informative or control_prior.is_informative:
        surprised = partial(_either_is_surprised, control_prior, prior, control, group)
        checks.append(binomial.surprise_check(partial(_without_priors, control, group), surprised))
    return Fit(RateDifference(ours, theirs), checks)


def _without_priors(control: Observed, group: Observed, rows: Ints) -> Fit:
    theirs, ours = ((events[rows], trials[rows]) for events, trials in (control, group))
    return fit(DEFAULT_PRIOR, DEFAULT_PRIOR, theirs, ours)


def _either_is_surprised(
    control_prior: Prior, prior: Prior, control: Observed, group: Observed, rows: Ints
) -> Bools:
    in_control = binomial.is_surprised(control_prior, *control, rows)
    return in_control | binomial.is_surprised(prior, *group, rows)
