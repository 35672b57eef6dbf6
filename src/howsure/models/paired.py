"""The same items through two systems: a flat Dirichlet prior on the four ways that a pair can end.

With repeats or partial credit, an item is won or lost only in part. Those parts are scaled to the
effective counts whose Dirichlet has the variance that the items' differences show.
"""

from collections.abc import Sequence

from howsure.distributions.dirichlet import PairedDifference
from howsure.models import binomial
from howsure.models.fit import Check, Fit
from howsure.priors.prior import DEFAULT_PRIOR

SAME_ITEMS = "The items are independent of each other, and each went through every system."
FLAT_PRIOR = "The prior is flat over the four ways that an item can turn out in two systems."


def fit(counts: PairedDifference, checks: Sequence[Check] = ()) -> Fit:
    """The flat Dirichlet prior is a default too, so a verdict must hold on the counts alone."""
    return Fit(counts.with_prior, [binomial.padding_check(DEFAULT_PRIOR, Fit(counts)), *checks])
