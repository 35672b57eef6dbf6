"""The Beta that says what someone believes."""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtri

from howsure.distributions.mixture import LARGEST_SHAPE, SMALLEST_SHAPE, Component
from howsure.errors import InputError
from howsure.numerics.arrays import Floats, Ints
from howsure.numerics.beta import Point, lower_tail
from howsure.numerics.search import solve
from howsure.parsing import Number, parse_probability, percent_text
from howsure.priors.prior import Prior
from howsure.priors.text import form

# Logs of shapes. The searches go past the limits, so that a refusal can say which is in the way.
_SEARCHED = -9.0, 30.0
_SEARCHED_PARTNERS = -40.0, 100.0


@form("between(1%, 6%, prob=90%)")
def between(low: Number, high: Number, prob: Number = 0.9) -> Prior:
    """The Beta with `prob` between `low` and `high`, and equal tails outside.

    >>> round(hs.priors.between("1%", "6%", prob="90%").cdf(0.06), 6)
    0.95
    """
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


@form("guess(median=3%, below=6%, prob=95%)")
def guess(
    *,
    median: Number | None = None,
    mode: Number | None = None,
    below: Number | None = None,
    above: Number | None = None,
    prob: Number = 0.95,
) -> Prior:
    """The Beta with this median or mode, and `prob` below or above a bound.

    >>> round(hs.priors.guess(median="3%", below="6%").median, 6)
    0.03
    """
    if (median is None) == (mode is None) or (below is None) == (above is None):
        raise InputError(
            "guess takes median= or mode=, and below= or above=, as in "
            "guess(median=3%, below=6%, prob=95%)."
        )
    kind, side = "median" if mode is None else "mode", "below" if above is None else "above"
    centre = median if mode is None else mode
    best = parse_probability(centre, f"guess's {kind}", ends=kind == "mode")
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


def _through(low: float, under: float, high: float, over: float, words: str) -> Prior:
    """The Beta with `under` below `low` and `over` above `high`.

    Any first shape has one second shape that meets the near tail, and the far tail then shrinks as
    the first grows. Both searches aim at normal scores, which are nearly linear in the log shapes.
    """
    start, end = Point.at(low), Point.at(high)
    if is_mirrored := low + high > 1:
        start, under, end, over = end.mirrored, over, start.mirrored, under
    near, far = ndtri(under), ndtri(over)
    odds = float(start.log_x - start.log_y)

    def partner(log_a: Floats) -> Floats:
        def near_miss(log_b: Floats, index: Ints) -> Floats:
            return ndtri(lower_tail(np.exp(log_a[index]), np.exp(log_b), start)) - near

        sd = np.minimum(np.exp(-log_a / 2) / np.sqrt(start.y), 1)
        return _zero_of(near_miss, log_a - odds + near * sd, *_SEARCHED_PARTNERS, 1e-5 * sd)

    def far_miss(log_a: Floats, _: Ints) -> Floats:
        return far - ndtri(lower_tail(np.exp(partner(log_a)), np.exp(log_a), end.mirrored))

    sd = (end.log_x - end.log_y - odds) / -(near + far)
    with np.errstate(all="ignore"):
        log_a = _zero_of(
            far_miss, -np.log([start.y * sd * np.minimum(sd, 1)]), *_SEARCHED, np.array([1e-4])
        )
        a, b = np.exp(log_a), np.exp(partner(log_a))
        misses = ndtri(lower_tail(a, b, start)) - near, ndtri(lower_tail(b, a, end.mirrored)) - far
    shapes = np.concatenate([b, a] if is_mirrored else [a, b])
    return _checked(shapes, np.abs(misses).max() < 1e-7, words)


def _with_mode(mode: float, bound: float, under: float, over: float, words: str) -> Prior:
    """Sharpen a peak at `mode`, from uniform, until the bound has the stated tails."""
    at = Point.at(bound)

    def shapes(log_sharpness: Floats) -> Floats:
        return np.asarray(1 + np.outer([mode, 1 - mode], np.exp(log_sharpness)))

    def far_tail(log_sharpness: Floats) -> Floats:
        a, b = shapes(log_sharpness)
        return lower_tail(b, a, at.mirrored) if bound > mode else lower_tail(a, b, at)

    wanted = over if bound > mode else under
    grid = np.linspace(-30, np.log(0.999 * LARGEST_SHAPE / max(mode, 1 - mode)), 240)
    tails = far_tail(grid)
    (crossings,) = np.nonzero(np.diff(tails >= wanted))
    if not len(crossings):
        word, tail = ("most", tails.max()) if wanted > tails.max() else ("least", tails.min())
        side = "above" if bound > mode else "below"
        raise InputError(
            f"No Beta fits {words}: with its peak there, at {word} {100 * tail:.3g}% lies {side} "
            f"{percent_text(bound)}. Move the bound or prob, or state a median instead."
        )
    # The tail can grow before it shrinks. Of two fits, the sharper is the one that was meant.
    low, high = grid[crossings[-1]], grid[crossings[-1] + 1]
    sign = 1 if tails[crossings[-1]] >= wanted else -1
    start, nudge = np.array([low]), np.array([1e-5])
    root = _zero_of(lambda x, _: sign * np.log(wanted / far_tail(x)), start, low, high, nudge)
    return _checked(shapes(root)[:, 0], abs(far_tail(root)[0] / wanted - 1) < 1e-7, words)


def _zero_of(
    rising: Callable[[Floats, Ints], Floats], start: Floats, low: float, high: float, nudge: Floats
) -> Floats:
    """`solve`, with slopes from a `nudge`. A step under a tenth of that is the last."""

    def with_slope(x: Floats, index: Ints) -> tuple[Floats, Floats, Floats]:
        step = nudge[index]
        both = np.concatenate([x, x + step]), np.concatenate([index, index])
        here, further = rising(*both).reshape(2, -1)
        return here, (further - here) / step, step / 10

    return solve(with_slope, start, low, high, resolution=1e-12)


def _checked(shapes: Floats, fits: bool, words: str) -> Prior:
    if not fits or shapes.min() < SMALLEST_SHAPE or shapes.max() > LARGEST_SHAPE:
        sharp = shapes.max() > LARGEST_SHAPE
        raise InputError(
            f"No Beta with shapes from 0.001 to 1e12 fits {words}: the statement is too "
            f"{'precise' if sharp else 'vague'}. Move the two rates "
            f"{'further apart, or lower' if sharp else 'closer together, or raise'} prob."
        )
    alpha, beta = shapes.tolist()
    return Prior((Component(1.0, alpha, beta),), text=words)
