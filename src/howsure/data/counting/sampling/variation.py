"""Whether rates vary from one unit to the next by more than chance would make them."""

import numpy as np
from scipy.special import chdtrc

from howsure.numerics.arrays import Floats, Ints


def chance_of_spread(events: Floats, trials: Floats, cell: Ints) -> float:
    """The chance of so much spread among units, if the trials in a cell share one rate.

    This is Pearson's statistic without each trial's product with itself, so that it holds for
    units of two or three trials. Its tail is a chi-square's with the same first three moments.
    """
    total = np.bincount(cell, trials)[cell]
    rate = np.bincount(cell, events)[cell] / total
    usable = (rate > 0) & (rate < 1) & (trials > 1) & (trials < total)
    events, trials, total, rate = np.array([events, trials, total, rate])[:, usable]
    if not len(events):
        return 1.0
    variance = rate * (1 - rate)
    with_itself = events * (1 - rate) ** 2 + (trials - events) * rate**2
    statistic = ((events - trials * rate) ** 2 - with_itself) / (trials * variance)
    # The rate was fitted to these same units, which pulls the statistic down.
    excess = (statistic + (trials - 1) / total).sum()
    pairs = 1 - 1 / trials
    second = 2 * pairs.sum()
    third = (pairs * (4 * (1 - 2 * rate) ** 2 / variance + 8 * (trials - 2)) / trials).sum()
    degrees = 8 * second**3 / third**2 if third else 1e6
    return float(chdtrc(degrees, max(degrees + excess * np.sqrt(2 * degrees / second), 0)))


def chance_of_uneven_difference(events: Floats, trials: Floats) -> float:
    """Cochran's test that two groups differ by the same in every unit. Each group is a column."""
    usable = (events.sum(axis=1) > 0) & (events.sum(axis=1) < trials.sum(axis=1))
    events, trials = events[usable], trials[usable]
    if len(events) < 2:
        return 1.0
    total, inverse = trials.sum(axis=1), (1 / trials).sum(axis=1)
    rate = events.sum(axis=1) / total
    variance = rate * (1 - rate) * total / (total - 1)
    difference = np.diff(events / trials, axis=1)[:, 0]
    common = np.average(difference, weights=1 / inverse)
    statistic = ((difference - common) ** 2 / (variance * inverse)).sum()
    # Rare events in small units have heavier tails than a chi-square allows for.
    kurtosis = np.maximum(1 / variance - 6, 0) * (trials**-3.0).sum(axis=1) / inverse**2
    scale = 1 + kurtosis.mean() / 2
    return float(chdtrc((len(events) - 1) / scale, statistic / scale))


def reverses(events: Floats, trials: Floats) -> bool:
    """Whether two groups' unlike mixes of units reverse or erase their difference (Simpson)."""
    raw = np.diff(events.sum(axis=0) / trials.sum(axis=0))[0]
    standardised = np.diff(trials.sum(axis=1) @ (events / trials))[0]
    expected = np.outer(trials.sum(axis=1), trials.sum(axis=0)) / trials.sum()
    unevenness = ((trials - expected) ** 2 / expected).sum()
    return bool(raw and standardised / raw < 1e-9 and chdtrc(len(trials) - 1, unevenness) < 0.05)
