"""The Beta that says what someone believes."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit, logit, ndtri

from howsure.core.arrays import Floats, Ints
from howsure.core.beta import Point, lower_tail
from howsure.core.mixture import LARGEST_SHAPE, SMALLEST_SHAPE, BetaMixture, Component
from howsure.core.parse import Number, parse_probability, percent_text
from howsure.core.search import solve
from howsure.errors import InputError

_LOG_LIMITS = np.log([SMALLEST_SHAPE, LARGEST_SHAPE])
_NUDGE = 1e-6


def between(low: Number, high: Number, *, prob: Number = 0.9) -> BetaMixture:
    """The Beta with `prob` between `low` and `high`, and equal tails outside."""
    start = parse_probability(low, "between's lower end")
    end = parse_probability(high, "between's upper end")
    inside = parse_probability(prob, "between's prob")
    ends = percent_text(start), percent_text(end)
    words = f"between({ends[0]}, {ends[1]}, prob={percent_text(inside)})"
    if start >= end:
        raise InputError(
            f"No Beta fits {words}: the first rate must be below the second, as in "
            "between(1%, 6%, prob=90%)."
        )
    return _through(start, (1 - inside) / 2, end, (1 - inside) / 2, words)


def guess(
    *,
    median: Number | None = None,
    mode: Number | None = None,
    below: Number | None = None,
    above: Number | None = None,
    prob: Number = 0.95,
) -> BetaMixture:
    """The Beta with this median or mode, and `prob` below or above a bound."""
    if (median is None) == (mode is None) or (below is None) == (above is None):
        raise InputError(
            "guess takes median= or mode=, and below= or above=, as in "
            "guess(median=3%, below=6%, prob=95%)."
        )
    kind, side = "median" if mode is None else "mode", "below" if above is None else "above"
    best = parse_probability(
        median if mode is None else mode, f"guess's {kind}", ends=kind == "mode"
    )
    bound = parse_probability(below if above is None else above, f"guess's {side}")
    sure = parse_probability(prob, "guess's prob")
    words = (
        f"guess({kind}={percent_text(best)}, {side}={percent_text(bound)}, "
        f"prob={percent_text(sure)})"
    )
    under, over = (sure, 1 - sure) if side == "below" else (1 - sure, sure)
    if kind == "mode":
        return _with_mode(best, bound, under, over, words)
    if (bound - best) * (under - 0.5) <= 0:
        raise InputError(
            f"No Beta fits {words}: half the probability lies on each side of the median. Put the "
            f"bound {'above' if side == 'below' else 'below'} the median, with prob over 50%."
        )
    if bound > best:
        return _through(best, 0.5, bound, over, words)
    return _through(bound, under, best, 0.5, words)


def _through(low: float, under: float, high: float, over: float, words: str) -> BetaMixture:
    """The Beta with `under` below `low` and `over` above `high`.

    Newton's method on the log shapes, aimed at the tails' normal scores, which are nearly linear.
    """
    wanted = ndtri([under, over])
    ends = Point(*map(np.array, zip(Point.at(low), Point.at(high).mirrored, strict=True)))

    def misses(log_shapes: Floats) -> Floats:
        shapes = np.exp(log_shapes)
        missed: Floats = ndtri(lower_tail(shapes, shapes[:, ::-1], ends)) - wanted
        return missed

    sd = (logit(high) - logit(low)) / -wanted.sum()
    odds = logit(low) - wanted[0] * sd
    log_shapes = np.clip(-np.log(expit([-odds, odds]) * sd * min(sd, 1)), *_LOG_LIMITS)
    with np.errstate(all="ignore"):
        for _ in range(100):
            # Moving the mean is felt far more than moving the strength, so each has its own nudge.
            nudges = _NUDGE * np.array([[min(np.exp(-log_shapes.min() / 2), 1), 0], [100, 100]])
            here, *nudged = misses(np.vstack([log_shapes, log_shapes + nudges]))
            step = np.linalg.lstsq(np.nan_to_num(nudged - here).T, np.nan_to_num(-here))[0] @ nudges
            step /= max(np.abs(step).max() / 2, 1)
            trials = np.clip(log_shapes + 0.5 ** np.arange(12)[:, None] * step, *_LOG_LIMITS)
            errors = np.nan_to_num(np.abs(misses(trials)).max(axis=1), nan=np.inf)
            if not errors.min() < np.abs(here).max():
                break
            log_shapes = trials[errors.argmin()]
            if errors.min() < 1e-12:
                break
        return _checked(np.exp(log_shapes), np.abs(misses(log_shapes[None])).max() < 1e-7, words)


def _with_mode(mode: float, bound: float, under: float, over: float, words: str) -> BetaMixture:
    """Sharpen a peak at `mode`, from uniform, until the bound has the stated tails."""
    at = Point.at(bound)

    def shapes(log_sharpness: Floats) -> Floats:
        both: Floats = 1 + np.outer([mode, 1 - mode], np.exp(log_sharpness))
        return both

    def far_tail(log_sharpness: Floats) -> Floats:
        a, b = shapes(log_sharpness)
        return lower_tail(b, a, at.mirrored) if bound > mode else lower_tail(a, b, at)

    wanted = over if bound > mode else under
    grid = np.linspace(-30, _LOG_LIMITS[1] - np.log(max(mode, 1 - mode)), 240)
    tails = far_tail(grid)
    if wanted > tails.max():
        side = "above" if bound > mode else "below"
        raise InputError(
            f"No Beta fits {words}: with its peak there, at most {100 * tails.max():.3g}% can lie "
            f"{side} {percent_text(bound)}. Move the bound or prob, or state a median instead."
        )
    # The tail can grow before it shrinks. Of two fits, the sharper is the one that was meant.
    last = min(int(np.flatnonzero(tails >= wanted)[-1]), len(grid) - 2)
    root = _zero_of(lambda x: np.log(wanted / far_tail(x)), grid[last], grid[last + 1])
    return _checked(shapes(root)[:, 0], abs(far_tail(root)[0] / wanted - 1) < 1e-7, words)


def _zero_of(rising: Callable[[Floats], Floats], low: float, high: float) -> Floats:
    def secant(x: Floats, _: Ints) -> tuple[Floats, Floats, float]:
        here, further = rising(x + np.array([0, _NUDGE]))[:, None]
        return here, (further - here) / _NUDGE, 1e-7

    return solve(secant, np.array([(low + high) / 2]), low, high)


def _checked(shapes: Floats, fits: bool, words: str) -> BetaMixture:
    if not fits:
        sharp = shapes.max() > 1e6
        raise InputError(
            f"No Beta with shapes from 0.001 to 1e12 fits {words}: the statement is too "
            f"{'precise' if sharp else 'vague'}. Move the two rates "
            f"{'further apart, or lower' if sharp else 'closer together, or raise'} prob."
        )
    alpha, beta = np.clip(shapes, SMALLEST_SHAPE, LARGEST_SHAPE).tolist()
    return BetaMixture((Component(1.0, alpha, beta),), wording=words)
