"""The Beta density and its lower tail, on arrays. An upper tail is the mirror's lower tail."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import betainc, betaincc, betaln, gammaln, ndtr

from howsure.numerics.arrays import Bools, Floats, Numbers

# Below this the continued fraction needs only a dozen terms.
_FAR_TAIL = 1e-50
_FRACTION_TERMS = 14
_UNDERFLOW = 1e-290
_DEPTH = 31.0
_MODEST = 1.1e5
# From this shape up, Edgeworth's series is right to 1e-12; near the peak, from a twentieth of it.
_NEARLY_NORMAL = 4e6
# From this shape up, Temme's expansion is right to 1e-9. It is quicker than SciPy for a batch.
_LARGE, _BATCH = 1000.0, 100
# Its third term carries that down to this shape, which pays only in a long batch.
_MEDIUM, _LONG_BATCH = 120.0, 4096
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
    total = a + b
    if not np.count_nonzero(np.minimum(a, b) < 1e3):
        inverse = total / (a * b)
        return np.asarray((1 / total - inverse) / 12 - 0.5 * np.log(inverse) - _LOG_SQRT_2PI)
    three = np.empty((3, *total.shape))
    three[0], three[1], three[2] = total, a, b
    errors = _stirling_error(three)
    peak: Floats = 0.5 * np.log(a * b / total) + (errors[0] - errors[1] - errors[2] - _LOG_SQRT_2PI)
    return peak


def log_beta(a: Floats, b: Floats) -> Floats:
    """log B(a, b). Differences of log-gammas lose digits when one shape dwarfs the other."""
    return -a * np.log1p(b / a) - b * np.log1p(a / b) - log_peak(a, b)


def log_kernel(a: Floats, b: Floats, at: Point) -> Floats:
    """log(x^a y^b / B(a, b)), the density of the rate's logit."""
    if are_modest(a, b):
        plain: Floats = a * at.log_x + b * at.log_y - betaln(a, b)
        return plain
    # Written as a fall from the peak, so that terms of size 1e12 cancel on paper, not in floats.
    slope, odds = a * at.y - b * at.x, a / b
    left, right = -slope / a, slope / b
    log_left = _log_1_plus(left, at.log_x, 1 / odds)
    log_right = _log_1_plus(right, at.log_y, odds)
    if not np.count_nonzero(np.abs(slope) > 1e6):
        return log_peak(a, b) + (a * log_left + b * log_right)
    return log_peak(a, b) - (a * _excess(left, log_left) + b * _excess(right, log_right))


def lower_tail(a: Floats, b: Floats, at: Point, *, relative: bool = True) -> Floats:
    """P(rate < x). With `relative`, it keeps its digits when small; else it is right to 1e-12."""
    if not relative and not np.count_nonzero(np.minimum(a, b) < _NEARLY_NORMAL):
        return _edgeworth(a, b, at)
    size = (a + at.x).size
    least = _LARGE if size < _LONG_BATCH else _MEDIUM
    if size < _BATCH or not np.count_nonzero(large := np.minimum(a, b) >= least):
        return _by_scipy(relative, a, b, at)
    tail, applies = _temme(a, b, at)
    if np.count_nonzero(rest := ~(applies & large)):
        normal = rest & (np.minimum(a, b) > _NEARLY_NORMAL / 20)
        for some, method in ((normal, _edgeworth), (rest & ~normal, partial(_by_scipy, relative))):
            if np.count_nonzero(some):
                first, second, *point = _where(some, a, b, *at)
                tail[some] = method(first, second, Point(*point))
    return tail


def _by_scipy(relative: bool, a: Floats, b: Floats, at: Point) -> Floats:
    if not are_modest(a, b):
        a, b = _off_weak_spots(a, b)
    # SciPy takes one of x and y and derives the other, so it must be given the smaller.
    flip, near = at.x > 0.5, np.minimum(at.x, at.y)
    tail: Floats
    if np.count_nonzero(flip):
        direct = betainc(np.where(flip, b, a), np.where(flip, a, b), near)
        tail = np.where(flip, 1 - direct, direct)
        if relative and np.count_nonzero(cancelled := flip & (tail < 1e-4)):
            tail[cancelled] = betaincc(*_where(cancelled, b, a, at.y))
    else:
        tail = np.asarray(betainc(a, b, near))
    if np.count_nonzero(beyond_floats := near < _UNDERFLOW):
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


def logit_bounds(a: Floats, b: Floats, depth: Numbers = _DEPTH) -> tuple[Floats, Floats]:
    """Logits with under exp(-depth) beyond each. Tails are normal at first, then exponential."""
    centre, normal = np.log(a / b), np.sqrt(2 * depth * (1 / a + 1 / b))
    return centre - normal - depth / a, centre + normal + depth / b


def logit_cumulants(a: Floats, b: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """The first four, by series that are rough for small shapes and all but exact for large."""
    u, v = 1 / np.maximum(a - 0.5, 0.5), 1 / np.maximum(b - 0.5, 0.5)
    u2, v2 = u * u, v * v
    cubes = u2 * u + v2 * v
    return np.log(v / u) + (u2 - v2) / 24, u + v - cubes / 12, v2 - u2, 2 * cubes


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


def are_modest(a: Floats, b: Floats) -> bool:
    """Whether all shapes are so small that plain formulas keep over nine digits."""
    return not np.count_nonzero(a + b > _MODEST)


def _off_weak_spots(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """The shapes, one moved by its last bit where SciPy would take a lossy short cut.

    It has one for equal shapes, and one for whole shapes of which one is under 40.
    """
    if not np.count_nonzero(weak := (np.minimum(a, b) < 41) | (a == b)):
        return a, b
    weak &= a + b > _MODEST
    move_a, move_b = weak & (a > b), weak & (a <= b)
    return a * (1 + move_a * 2.0**-52), b * (1 + move_b * 2.0**-52)


@np.errstate(all="ignore")
def _temme(a: Floats, b: Floats, at: Point) -> tuple[Floats, Bools]:
    """The lower tail by Temme's uniform expansion, and where that applies.

    The kernel is written as exp(-r^2 / 2) times its peak, and integrated by parts in r. The terms
    cancel close to the peak, which is left to other methods.
    """
    total, rise = a + b, b * at.x - a * at.y
    curvature, left, right = a * b / total, rise / a, -rise / b
    fall = a * _excess(left, np.log1p(left)) + b * _excess(right, np.log1p(right))
    r = np.copysign(np.sqrt(2 * fall), rise)
    over_r, over_u = 1 / r, np.sqrt(curvature) / rise
    stirling = (1 / curvature - 1 / total) / 12
    over_r2, over_u2 = over_r * over_r, over_u * over_u
    bend = total * at.x * at.y / curvature * over_u2
    terms = over_u - over_r + over_r * (over_r2 - stirling) - bend * over_u
    least_fall: Numbers = 0.02
    if np.count_nonzero(medium := np.minimum(a, b) < _LARGE):
        third = over_r * (over_r2 * (stirling - 3 * over_r2) - stirling * stirling / 2)
        third += bend * over_u * (3 * bend - (at.y - at.x) / rise)
        terms += np.where(medium, third, 0)
        least_fall = np.where(medium, 0.05, least_fall)
    tail = ndtr(r) - np.exp(-fall - stirling - _LOG_SQRT_2PI) * terms
    # Far out, a rate's distance from the mean rounds to the whole mean, and the fall is not finite.
    far = ~(fall < 1e4)
    return np.where(far, rise > 0, np.maximum(tail, 0)), far | (fall > least_fall)


def _edgeworth(a: Floats, b: Floats, at: Point) -> Floats:
    """The lower tail from the logit's cumulants. SciPy's slows down as both shapes grow."""
    mean, variance, third, fourth = logit_cumulants(a, b)
    sd = np.sqrt(variance)
    z = np.minimum(np.maximum((at.log_x - at.log_y - mean) / sd, -40), 40)
    skew, square = third / (6 * variance * sd), z * z
    second = fourth / (24 * variance * variance) * (square - 3) + skew * skew / 2 * (
        (square - 10) * square + 15
    )
    tail: Floats = ndtr(z) - np.exp(-square / 2 - _LOG_SQRT_2PI) * (
        skew * (square - 1) + z * second
    )
    return tail


def _stirling_error(z: Floats) -> Floats:
    """log Gamma(z) less Stirling's formula."""
    inverse = 1 / z
    square = inverse * inverse
    error: Floats = inverse * (1 / 12 - square * (1 / 360 - square * (1 / 1260 - square / 1680)))
    if np.count_nonzero(small := z < 20):
        z = z[small]
        error[small] = gammaln(z) - (z - 0.5) * np.log(z) + z - _LOG_SQRT_2PI
    return error


def _log_1_plus(e: Floats, log_rate: Floats, odds_against: Floats) -> Floats:
    """log(1 + e), where 1 + e is a rate over its mean. Near zero only the rate has the digits."""
    if not np.count_nonzero(lost := e < -0.9):
        return np.log1p(e)
    return np.where(lost, log_rate + np.log1p(odds_against), np.log1p(np.maximum(e, -0.9)))


def _excess(e: Floats, log_1_plus_e: Floats) -> Floats:
    """e - log(1 + e)."""
    if not np.count_nonzero(small := np.abs(e) < 2e-4):
        return e - log_1_plus_e
    s = e * small
    return np.where(small, s * s * (1 / 2 - s * (1 / 3 - s * (1 / 4 - s / 5))), e - log_1_plus_e)


def _continued_fraction(a: Floats, b: Floats, x: Floats, y: Floats) -> Floats:
    """The kernel over the lower tail (DiDonato and Morris, 1992), for x well below the mean."""
    slope = a * y - b * x + 1
    rest = np.zeros_like(slope)
    for m in range(_FRACTION_TERMS, 0, -1):
        shared = m * (b - m) * x / (a + 2 * m - 1)
        above = shared * (a + m - 1) * (a + b + m - 1) * x / (a + 2 * m - 1)
        rest = above / (m + shared + (a + m) * (slope + m * (1 + y)) / (a + 2 * m + 1) + rest)
    return a * slope / (a + 1) + rest
