"""The same items through two systems: a flat Dirichlet prior on the four ways that a pair can end.

With repeats or partial credit, an item is won or lost only in part. Those parts are scaled to the
effective counts whose Dirichlet has the variance that the items' differences show.
"""

from collections.abc import Sequence

import numpy as np

from howsure.data.paired import Differences
from howsure.distributions.dirichlet import PairedDifference
from howsure.models import binomial
from howsure.models.fit import Check, Fit
from howsure.numerics.arrays import Floats
from howsure.priors.prior import DEFAULT_PRIOR

SAME_ITEMS = "The items are independent of each other, and each went through every system."
FLAT_PRIOR = "The prior is flat over the four ways that an item can turn out in two systems."


def fit(counts: PairedDifference, checks: Sequence[Check] = ()) -> Fit:
    """The flat Dirichlet prior is a default too, so a verdict must hold on the counts alone."""
    return Fit(counts.with_prior, [binomial.padding_check(DEFAULT_PRIOR, Fit(counts)), *checks])


def effective_table(sums: Differences) -> PairedDifference:
    """Single tries, and repeats that always agree, give the plain counts exactly."""
    scale = worth(sums) / sums.total
    tied = np.maximum(sums.total - sums.rise - sums.fall, 0)
    return PairedDifference(sums.rise * scale, sums.fall * scale, tied * scale)


def worth(sums: Differences, *, endless_repeats: bool = False) -> Floats:
    """What the items are worth, in items that each system tried once.

    Two items are added to the spread, one wholly won and one wholly lost, as the flat prior adds
    them. Without those, a few items that happen to agree would seem to settle everything.
    """
    centre = (sums.rise - sums.fall) ** 2 / sums.total
    spread = np.maximum(sums.spread - sums.noise * endless_repeats, 0)
    if_tried_once = np.maximum(sums.rise + sums.fall - centre, 0)
    return np.asarray(sums.total * ((if_tried_once + 2) / (spread + 2)))
