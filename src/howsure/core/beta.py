"""The Beta density and its lower tail, on arrays. An upper tail is the mirror's lower tail."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import betainc, betaincc, gammaln

from howsure.core.arrays import Floats, Numbers

# Below this the continued fraction needs only a dozen terms.
_FAR_TAIL = 1e-50
_FRACTION_TERMS = 14
_UNDERFLOW = 1e-290
_LOG_SQRT_2PI = 0.5 * np.log(2 * np.pi)


class Point(NamedTuple):
    """A rate x with y = 1 - x and both logs, so that neither end of 0..1 loses digits."""

    x: Floats
    y: Floats
    log_x: Floats
    log_y: Floats

    @classmethod
    @np.errstate(divide="ignore")
    def at(cls, rate: Numbers) -> "Point":
        x = np.asarray(rate, dtype=np.float64)
        return cls(x, 1 - x, np.log(x), np.log1p(-x))

    @classmethod
    def at_logit(cls, logit: Floats) -> "Point":
        shared = np.log1p(np.exp(-np.abs(logit)))
        return cls.at_logs(np.minimum(logit, 0) - shared, -np.maximum(logit, 0) - shared)

    @classmethod
    def at_logs(cls, log_x: Floats, log_y: Floats) -> "Point":
        return cls(np.exp(log_x), np.exp(log_y), log_x, log_y)

    @classmethod
    def at_mean(cls, a: Floats, b: Floats) -> "Point":
        return cls(a / (a + b), b / (a + b), -np.log1p(b / a), -np.log1p(a / b))

    @property
    def mirrored(self) -> "Point":
        return Point(self.y, self.x, self.log_y, self.log_x)


def log_peak(a: Floats, b: Floats) -> Floats:
    """The largest value of `log_kernel`, which it takes at the mean."""
    errors = _stirling_error(np.array(np.broadcast_arrays(a + b, a, b)))
    peak: Floats = 0.5 * np.log(a * b / (a + b)) - _LOG_SQRT_2PI + errors[0] - errors[1] - errors[2]
    return peak


def log_beta(a: Floats, b: Floats) -> Floats:
    """log B(a, b). Differences of log-gammas lose digits when one shape dwarfs the other."""
    return -a * np.log1p(b / a) - b * np.log1p(a / b) - log_peak(a, b)


def log_kernel(a: Floats, b: Floats, at: Point, peak: Floats | None = None) -> Floats:
    """log(x^a y^b / B(a, b)), the density of the rate's logit.

    Written as a fall from the peak, so that terms of size 1e12 cancel on paper, not in floats.
    """
    slope = a * at.y - b * at.x
    fall = a * _excess(-slope / a, at.log_x + np.log1p(b / a))
    fall += b * _excess(slope / b, at.log_y + np.log1p(a / b))
    return (log_peak(a, b) if peak is None else peak) - fall


def lower_tail(a: Floats, b: Floats, at: Point) -> Floats:
    """P(rate < x), with relative accuracy however small it is."""
    a, b = _off_weak_spots(a, b)
    # SciPy takes one of x and y and derives the other, so it must be given the smaller.
    flip = at.x > 0.5
    near = np.minimum(at.x, at.y)
    direct = betainc(np.where(flip, b, a), np.where(flip, a, b), near)
    tail: Floats = np.where(flip, 1 - direct, direct)
    cancelled = flip & (tail < 1e-4)
    if cancelled.any():
        tail[cancelled] = betaincc(*_where(cancelled, b, a, at.y))
    beyond_floats = near < _UNDERFLOW
    if beyond_floats.any():
        beyond_floats = np.broadcast_to(beyond_floats, tail.shape)
        a, b, log_x, log_y, flip = _where(beyond_floats, a, b, at.log_x, at.log_y, flip)
        leading = np.where(flip, b * log_y - np.log(b), a * log_x - np.log(a)) - log_beta(a, b)
        tail[beyond_floats] = np.where(flip, -np.expm1(leading), np.exp(leading))
    return tail


def lower_tail_or_end(a: Floats, b: Floats, at: Point) -> Floats:
    """`lower_tail` where a zero shape puts the whole rate at that end. NaN where both are zero."""
    tail = lower_tail(np.where(a > 0, a, 1), np.where(b > 0, b, 1), at)
    return np.where(a > 0, np.where(b > 0, tail, 0.0), np.where(b > 0, 1.0, np.nan))


@np.errstate(divide="ignore")
def log_lower_tail(a: Floats, b: Floats, at: Point) -> tuple[Floats, Floats]:
    """log P(rate < x), and that less `log_kernel`: the ratio stays modest where both are huge."""
    tail, kernel = lower_tail(a, b, at), log_kernel(a, b, at)
    log_tail = np.log(tail)
    log_ratio = log_tail - kernel
    far = tail < _FAR_TAIL
    if far.any():
        log_ratio[far] = -np.log(_continued_fraction(*_where(far, a, b, at.x, at.y)))
        log_tail[far] = log_ratio[far] + kernel[far]
    return log_tail, log_ratio


def mass_between(a: Floats, b: Floats, low: float, high: float) -> Floats:
    """P(low < rate < high), from whichever tails leave the most digits."""
    start, end = Point.at(low), Point.at(high)
    below, above = lower_tail(a, b, end), lower_tail(b, a, start.mirrored)
    mass = np.where(
        below < above, below - lower_tail(a, b, start), above - lower_tail(b, a, end.mirrored)
    )
    # So thin a slice cancels in any difference of tails, but its density is nearly constant.
    thin = mass < 1e-3 * np.minimum(below, above)
    if thin.any():
        nodes, weights = np.polynomial.legendre.leggauss(16)
        half = (high - low) / 2
        x, y = low + half * (1 + nodes), end.y + half * (1 - nodes)
        a, b = _where(thin, a, b)
        kernel = log_kernel(a[:, None], b[:, None], Point(x, y, np.log(x), np.log(y)))
        mass[thin] = np.exp(kernel + np.log(half / x / y)) @ weights
    return mass


def _where(mask: Any, *arrays: Any) -> list[Any]:
    return [np.broadcast_to(array, mask.shape)[mask] for array in arrays]


def _off_weak_spots(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """The shapes, one moved by its last bit where SciPy would take a lossy short cut.

    It has one for equal shapes, and one for whole shapes of which one is under 40.
    """
    large = a + b > 1e5
    if not large.any():
        return a, b
    move_a, move_b = large & (b < 41), large & ((a < 41) | (a == b))
    return a * (1 + move_a * 2.0**-52), b * (1 + move_b * 2.0**-52)


def _stirling_error(z: Floats) -> Floats:
    """log Gamma(z) less Stirling's formula."""
    inverse = 1 / z
    square = inverse * inverse
    error: Floats = inverse * (1 / 12 - square * (1 / 360 - square * (1 / 1260 - square / 1680)))
    small = z < 20
    if small.any():
        z = z[small]
        error[small] = gammaln(z) - (z - 0.5) * np.log(z) + z - _LOG_SQRT_2PI
    return error


def _excess(e: Floats, log_1_plus_e: Floats) -> Floats:
    """e - log(1 + e). The caller's logarithm serves where 1 + e has lost its digits."""
    excess: Floats = e - np.where(e < -0.5, log_1_plus_e, np.log1p(np.maximum(e, -0.5)))
    return np.where(np.abs(e) < 2e-4, e * e * (1 / 2 - e * (1 / 3 - e * (1 / 4 - e / 5))), excess)


def _continued_fraction(a: Floats, b: Floats, x: Floats, y: Floats) -> Floats:
    """The kernel over the lower tail (DiDonato and Morris, 1992), for x well below the mean."""
    slope = a * y - b * x + 1
    rest = np.zeros_like(slope)
    for m in range(_FRACTION_TERMS, 0, -1):
        shared = m * (b - m) * x / (a + 2 * m - 1)
        above = shared * (a + m - 1) * (a + b + m - 1) * x / (a + 2 * m - 1)
        rest = above / (m + shared + (a + m) * (slope + m * (1 + y)) / (a + 2 * m + 1) + rest)
    return a * slope / (a + 1) + rest
