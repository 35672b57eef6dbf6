"""Counts in time order: whether their rate changed, and whether they vary more than chance."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, ndtri, xlogy

from howsure.numerics.arrays import Floats, Ints
from howsure.numerics.beta import log_beta

DRIFT_ODDS = 100.0

_MAX_BLOCKS = 2**18
_FEWEST_DIFFERENCES = 5
_CHI_SQUARE_MEDIAN = 0.455
_STEP_NOT_NOISE = 12.0


class Drift(NamedTuple):
    """The likeliest change in a rate, from the first `at` trials to those up to `until`."""

    at: int
    until: int
    before: float
    after: float
    log_bf: float
    """For one change in the rate, against the best constant rate."""


def positions(sizes: Ints) -> tuple[Ints, Ints]:
    """For runs of these sizes laid end to end: each element's run, and its place in that run."""
    run = np.repeat(np.arange(len(sizes)), sizes)
    return run, np.arange(len(run)) - (np.cumsum(sizes) - sizes)[run]


def log_likelihood_peak(events: Floats, trials: Floats) -> Floats:
    """The log chance of one ordering of these outcomes, at the rate that suits them best."""
    some, others = np.where(trials > 0, trials, 1), np.maximum(trials - events, 0)
    return np.asarray(xlogy(events, events / some) + xlogy(others, others / some), np.float64)


def log_likelihood_ratio(y0: Floats, n0: Floats, y1: Floats, n1: Floats) -> Floats:
    """For two rates against one."""
    apart = log_likelihood_peak(y0, n0) + log_likelihood_peak(y1, n1)
    return apart - log_likelihood_peak(y0 + y1, n0 + n1)


def strongest_drift(events: Floats, trials: Floats) -> Drift | None:
    """From running totals: the evidence that the rate changed, if it ever reached 100 to 1.

    It sets a model with one change, at a look drawn from a fixed prior, against the constant rate
    that fits best. That is at most the ratio against the true rate, so by Ville's inequality it
    reaches 100 in at most 1% of constant streams, however often it is checked.

    The prior picks a size of block, 1, 2, 4... looks, and then a block's end. Each such change is
    checked a few blocks later. No check depends on how many looks follow, so more data never take
    a finding back. Far into a very long stream, only the larger blocks are checked.
    """
    return strongest_drifts(events, trials, np.array([0, len(events)])).get(0)


@np.errstate(divide="ignore", invalid="ignore")
def strongest_drifts(events: Floats, trials: Floats, bounds: Ints) -> dict[int, Drift]:
    """`strongest_drift` by stream, where stream i runs from `bounds[i]` up to `bounds[i + 1]`."""
    found: dict[int, Drift] = {}
    lengths = np.diff(bounds)
    for level in range(int(lengths.max()).bit_length()):
        stream, block = positions(np.minimum(lengths >> level, _MAX_BLOCKS))
        ends = bounds[stream] + ((block + 1) << level) - 1
        all_events, all_trials = events[ends], trials[ends]
        log_weight = np.log(_prior_of(level + 1) * _prior_of(block + 1))
        needed = math.log(DRIFT_ODDS) - log_weight
        # Shorter stretches are checked more finely at the level below.
        for later in range(4 if level else 1, min(8, len(ends))):
            y0, n0 = all_events[:-later], all_trials[:-later]
            y, n = all_events[later:], all_trials[later:]
            # Pearson's statistic bounds the log likelihood ratio, and rules nearly all of them out.
            pearson = (y0 * n - y * n0) ** 2 * n / (n0 * (n - n0) * y * (n - y))
            kept = np.flatnonzero(pearson > needed[:-later])
            kept = kept[stream[kept] == stream[kept + later]]
            y0, n0, y, n = y0[kept], n0[kept], y[kept], n[kept]
            changed = _log_sequence(y0, n0) + _log_sequence(y - y0, n - n0)
            log_bf = log_weight[kept] + changed - log_likelihood_peak(y, n)
            enough = np.flatnonzero(log_bf >= math.log(DRIFT_ODDS))
            enough = enough[np.argsort(-log_bf[enough], kind="stable")]
            owners, firsts = np.unique(stream[kept[enough]], return_index=True)
            for owner, i in zip(owners.tolist(), enough[firsts], strict=True):
                if owner not in found or log_bf[i] > found[owner].log_bf:
                    rates = float(y0[i] / n0[i]), float((y[i] - y0[i]) / (n[i] - n0[i]))
                    found[owner] = Drift(int(n0[i]), int(n[i]), *rates, float(log_bf[i]))
    return found


def design_effects(events: Floats, trials: Floats, beyond: float = 0.04) -> Floats | None:
    """How many times the binomial variance each period has, if that is plainly more than once.

    It is judged from the differences between neighbours, as in Laney's p' chart, so that a slow
    drift adds little. The largest differences are left out, as they may be real changes. The
    excess is that of a beta-binomial: it grows with a period's trials. About `beyond` of binomial
    series get an answer by chance.
    """
    y, n = events[trials > 0], trials[trials > 0]
    both, pooled = n[1:] + n[:-1], (y[1:] + y[:-1]) / (n[1:] + n[:-1])
    size = 2 * n[1:] * n[:-1] / both
    telling = (pooled > 0) & (pooled < 1) & (size > 1)
    if np.count_nonzero(telling) < _FEWEST_DIFFERENCES:
        return None
    variance = (2 / size * pooled * (1 - pooled) * both / (both - 1))[telling]
    moves, size = np.diff(y / n)[telling] / np.sqrt(variance), size[telling]
    squares, largest = moves**2, int(np.abs(moves).argmax())
    is_noise = squares <= _STEP_NOT_NOISE * max(np.median(squares) / _CHI_SQUARE_MEDIAN, 1)
    had_no_step = is_noise.all()
    # A change in the middle of a period shows as two moves in one direction.
    beside = slice(max(largest - 1, 0), largest + 2)
    is_noise[beside] &= moves[beside] * np.sign(moves[largest]) < math.sqrt(_STEP_NOT_NOISE)
    is_noise[largest] = False
    expected = float(np.count_nonzero(is_noise))
    if had_no_step:
        # By chance alone, the largest of so many squares is about this big.
        expected = max(expected + 1 - ndtri(0.28 / len(squares)) ** 2, expected / 2)
    excess = squares[is_noise].sum() / expected - 1
    # Neighbouring differences share a period, so three of them say as much as two.
    degrees = 2 / 3 * expected
    if chdtrc(degrees, degrees * (1 + excess)) > beyond:
        return None
    correlation = min(excess / (size[is_noise] - 1).mean(), 1)
    effects: Floats = 1 + np.maximum(trials - 1, 0) * correlation
    return effects


def _prior_of(number: Ints | int) -> Floats:
    """A very wide prior on 1, 2, 3..."""
    return np.asarray(1 / np.log2(number + 1) - 1 / np.log2(number + 2))


def _log_sequence(events: Floats, trials: Floats) -> Floats:
    """The log chance of one ordering of these outcomes, under Jeffreys' prior."""
    return log_beta(events + 0.5, trials - events + 0.5) - math.log(math.pi)
