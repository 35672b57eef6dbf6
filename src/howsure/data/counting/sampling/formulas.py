"""From sums over the rows to effective trials. Each array has an element per segment.

The design effect is how many trials (or units of weight) are worth one independent trial:

    (spread + lump²) / (total * rate * (1 - rate) + lump)

Without the lump this is Korn and Graubard's (1998). The lump is the size of one more bunch of
events that the sample happened to miss, which keeps a small or event-free sample honest.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, ndtri, stdtrit

from howsure.numerics.arrays import Floats, Ints

LEAST_LUMP = 30
"""A bunch of this many events is allowed for, wherever a cluster is large enough to hold it."""
UNSEEN_SIZE = 5
"""A cluster this many times the largest is allowed for, where the rate changes with the size."""
HEAVY_TAIL = 10
"""That is only if the largest is over this many times the average, so that larger may exist."""


class Worth(NamedTuple):
    rate: Floats
    trials: Floats
    units: Ints | None = None
    most_trials: Floats | None = None
    shared: bool = False


def design_effect(rate: Floats, total: Floats, spread: Floats, lump: Floats) -> Floats:
    return (np.maximum(spread, 0) + lump**2) / (total * rate * (1 - rate) + lump)


def spread_about(mean: Floats, weights: Floats, values: Floats, squares: Floats) -> Floats:
    """The sum of w²(x - mean)², from the sums of w², w²x and w²x²."""
    return squares - 2 * mean * values + mean**2 * weights


def few_clusters_factor(clusters: Floats) -> Floats:
    """(t / z)² at 97.5%: a spread that is measured on few clusters may be too small."""
    return np.asarray((stdtrit(np.maximum(clusters - 1, 1), 0.975) / ndtri(0.975)) ** 2)


def steadied(values: Floats) -> Floats:
    """To 12 digits. The last ones depend on the order in which the engine happened to add."""
    scale = 10 ** (11 - np.floor(np.log10(np.where(values > 1e-200, values, 1))))
    return np.asarray(np.round(values * scale) / scale)


def chance_of_all(events: Floats, tries: Floats, k: int) -> Floats:
    """The chance that k of an item's tries, drawn without replacement, are all events.

    It is the unbiased estimate of p^k (Chen et al., 2021, for pass@k).
    """
    enough = np.maximum(events, k)
    ways = (gammaln(enough + 1) - gammaln(enough - k + 1)) - (
        gammaln(tries + 1) - gammaln(tries - k + 1)
    )
    return np.where(events >= k, np.exp(ways), 0.0)
