"""The chance of a count of events: at a known rate, and averaged over a Beta."""

import numpy as np
from scipy.special import betaln

from howsure.numerics.arrays import Floats, Ints, floats, in_chunks
from howsure.numerics.beta import (
    Point,
    are_modest,
    log_kernel,
    log_lower_tail,
    log_peak,
    lower_tail,
)
from howsure.numerics.quadrature import over_one_peak
from howsure.numerics.search import solve

# Summing is quicker than integrating up to this many terms in each problem, or this many in all.
_MAX_TERMS, _MAX_TERMS_IN_ALL = 256, 4096


@np.errstate(invalid="ignore")
def log_binomial(events: Floats, trials: Floats, at: Point) -> Floats:
    kernel = log_kernel(events + 1, trials - events + 1, at)
    log_chance: Floats = kernel - at.log_x - at.log_y - np.log1p(trials)
    if np.all(at.x * at.y > 0):
        return log_chance
    certain = np.where(events == np.where(at.x > 0.5, trials, 0), 0.0, -np.inf)
    return np.where(np.isinf(at.log_x + at.log_y), certain, log_chance)


def binomial_at_most(events: Floats, trials: Floats, at: Point, *, relative: bool = True) -> Floats:
    tail = lower_tail(
        np.maximum(trials - events, 1), np.maximum(events + 1, 1), at.mirrored, relative=relative
    )
    return np.where(events < 0, 0.0, np.where(events >= trials, 1.0, tail))


def log_beta_binomial(a: Floats, b: Floats, events: Floats, trials: Floats) -> Floats:
    after = a + events, b + (trials - events)
    if are_modest(*after):
        orderings = betaln(events + 1, trials - events + 1) + np.log1p(trials)
        return np.asarray(betaln(*after) - betaln(a, b) - orderings)
    # Likelihood times prior over posterior, read at the posterior mean, where none is huge.
    at = Point.at_mean(*after)
    return log_binomial(events, trials, at) + log_kernel(a, b, at) - log_peak(*after)


def predictive_at_most(a: Floats, b: Floats, events: Floats, trials: Floats) -> Floats:
    """The chance of `events` or fewer, with relative accuracy however small it is."""
    a, b, events, trials = floats(a, b, events, trials)
    chance = (events >= trials).astype(np.float64)
    unsure = (events >= 0) & (events < trials)
    is_short = events < max(_MAX_TERMS, _MAX_TERMS_IN_ALL // max(events.size, 1))
    for some, method in (
        (unsure & is_short, _by_summing),
        (unsure & ~is_short, _by_integrating),
    ):
        if some.any():
            (chance[some],) = in_chunks(
                method, a[some], b[some], events[some], trials[some], size=1024
            )
    return np.minimum(chance, 1)


@np.errstate(divide="ignore")
def _by_summing(a: Floats, b: Floats, events: Floats, trials: Floats) -> tuple[Floats]:
    """Each term follows from the one above it by a ratio."""
    k = events[:, None] - np.arange(events.max())
    above = np.maximum(k, 1)
    others = trials[:, None] - above
    ratios = np.maximum(k, 0) * (others + b[:, None]) / ((others + 1) * (above - 1 + a[:, None]))
    top = log_beta_binomial(a, b, events, trials)
    return (np.exp(top) + np.exp(top[:, None] + np.log(ratios).cumsum(axis=1)).sum(axis=1),)


def _by_integrating(a: Floats, b: Floats, events: Floats, trials: Floats) -> tuple[Floats]:
    """The count is at most k when the rate is below the (k + 1)-th smallest of n uniforms.

    That is one Beta's density times another's tail. The narrower is made the density, and the nodes
    are placed about the peak of the product, wherever in the tails that is.
    """
    c, d = events + 1, trials - events
    swap = 1 / a + 1 / b + 1 / a**2 + 1 / b**2 < 1 / c + 1 / d + 1 / c**2 + 1 / d**2
    a, b, c, d = np.where(swap, [d, c, b, a], [a, b, c, d])

    def slopes(logit: Floats, index: Ints) -> tuple[Floats, Floats, Floats]:
        at = Point.at_logit(logit)
        hazard = np.exp(-log_lower_tail(a[index], b[index], at)[1])
        fall = d[index] * at.x - c[index] * at.y - hazard
        from_tail = hazard * (hazard - a[index] * at.y + b[index] * at.x)
        # Far out, that difference is lost in rounding; the density's own curvature bounds it.
        from_tail = np.clip(from_tail, 0, (a + b + 1)[index] * at.x * at.y)
        curvature = (c + d)[index] * at.x * at.y + from_tail
        return fall, curvature, 0.1 / np.sqrt(1 + curvature)

    own = np.log(c / d)
    peak = solve(slopes, np.log((a + c) / (b + d)), own, np.log((a + c) / d) + 1)
    scale = 1 / np.sqrt(slopes(peak, np.arange(len(peak)))[1])

    def product(logit: Floats, index: Ints) -> Floats:
        at, rows = Point.at_logit(logit), (index, None)
        return (np.exp(log_kernel(c[rows], d[rows], at)) * lower_tail(a[rows], b[rows], at))[None]

    reach = scale * (10 + 30 * scale)
    return (over_one_peak(product, peak, np.minimum(scale, 1), peak - reach, peak + reach)[0],)
