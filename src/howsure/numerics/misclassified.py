"""The likelihood of a true rate p, from the readings of a test that is not always right.

Three chances are involved: of a false alarm, of a hit (the sensitivity), and of reading as an
event, which is (1 - p) alarm + p hit. Each has its own counts. The first two are integrated out,
over alarm < hit. Any of the three may be millions of times narrower than the rest, or be dragged
far from its own counts by them. So for each p this first finds the range in which each one matters,
and then puts Gauss-Legendre nodes on the polygon that those ranges cut out.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import xlog1py

from howsure.numerics.arrays import Bools, Floats, Ints, Numbers
from howsure.numerics.beta import Point
from howsure.numerics.piecewise import Piecewise, last_terms, refine

# A range ends where the density has fallen by a factor of e to this power.
_DEPTH = 19.0
_NODES = 22
_TOLERANCE = 1e-6
_PIECES_AT_ONCE = 48


class Chance(NamedTuple):
    """A chance that is `known`, or else has a flat prior and these counts."""

    yes: float = 0.0
    no: float = 0.0
    known: float | None = None

    @property
    def mirrored(self) -> "Chance":
        return Chance(self.no, self.yes, None if self.known is None else 1 - self.known)

    @property
    def mean(self) -> float:
        return (self.yes + 1) / (self.yes + self.no + 2) if self.known is None else self.known

    @property
    def variance(self) -> float:
        return self.mean * self.mirrored.mean / (self.yes + self.no + 3) * (self.known is None)

    def log_likelihood(self, centre: Numbers, offset: Floats) -> Floats:
        """At centre + offset, less its value at `centre`: huge counts then lose no digits."""
        up, down = np.maximum(offset / centre, _ALL), np.maximum(offset / (centre - 1), _ALL)
        return np.asarray(self.yes * np.log1p(up) + self.no * np.log1p(down))

    def log_likelihood_at(self, chance: Floats) -> Floats:
        """Less its value at the mean."""
        if self.known is not None:
            return np.zeros_like(chance)
        mean, up = self.mean, chance / self.mean
        far = self.yes * np.log(np.maximum(up, 1e-300)) + xlog1py(
            self.no, (mean - chance) / (1 - mean)
        )
        return np.where(up < 0.5, far, self.log_likelihood(mean, chance - mean))

    def slope(self, chance: float) -> float:
        """Of the log density of its logit, as a function of the chance."""
        return (self.yes + 1) / chance - (self.no + 1) / (1 - chance)

    def peak(self, slope: Floats) -> Floats:
        """The chance at which `slope` has this value."""
        if self.known is not None:
            return np.full_like(slope, self.known)
        a, b = self.yes + 1, self.no + 1
        # The root of a quadratic, in the form that cancels nothing on either side.
        root = np.sqrt((slope - a + b) ** 2 + 4 * a * b) + np.abs(slope + a + b)
        return np.asarray(np.where(slope + a + b > 0, 2 * a / root, root / (-2 * slope)))

    def range_about(self, peak: Floats) -> tuple[Floats, Floats]:
        """Where it matters, once the other two have moved its peak to here."""
        if self.known is not None:
            return peak, peak
        a, b, rest = self.yes + 1, self.no + 1, np.maximum(1 - peak, 1e-16)
        return peak - _reach(a, b, peak, rest), peak + _reach(b, a, rest, peak)


# The share of a chance that can be taken away while its log stays finite.
_ALL = -1 + 2e-16


class Likelihood(NamedTuple):
    """log L(p), less a constant. It is worked out once, and serves any prior."""

    smooth: Piecewise
    powers: tuple[float, float]
    """Of p and 1 - p. A test that never errs one way makes L vanish at that end."""
    is_mirrored: bool

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, read: Chance, hit: Chance, alarm: Chance) -> "Likelihood":
        # Floats have more digits near 0 than near 1, so the rarer reading is taken as the event.
        if is_mirrored := read.yes > read.no:
            read, hit, alarm = read.mirrored, alarm.mirrored, hit.mirrored
        powers = read.yes * (alarm.known == 0), read.no * (hit.known == 1)

        def smooth_part(rates: Floats) -> Floats:
            p = rates.ravel()
            whole = _log_likelihood(read, hit, alarm, p)
            return (whole - powers[0] * np.log(p) - powers[1] * np.log1p(-p)).reshape(rates.shape)

        def is_rough(values: Floats) -> Bools:
            depth = values.max() - values.max(axis=1)
            noise = 1e-14 * np.abs(values).max(axis=1)
            return np.asarray(last_terms(values) > _TOLERANCE * (1 + depth) + noise)

        finest = np.sqrt(read.variance + alarm.variance)
        edges = np.append(0, 0.5 ** np.arange(np.ceil(-np.log2(finest)))[::-1])
        return cls(Piecewise.through(*refine(smooth_part, edges, is_rough, 2)), powers, is_mirrored)

    @property
    def joints(self) -> Floats:
        """The logits at which its panels meet."""
        inner = self.smooth.edges[1:-1]
        return np.asarray(np.log(inner / (1 - inner)) * (-1 if self.is_mirrored else 1))

    def log_at(self, at: Point) -> Floats:
        at = at.mirrored if self.is_mirrored else at
        return self.smooth(at.x) + self.powers[0] * at.log_x + self.powers[1] * at.log_y


def _log_likelihood(read: Chance, hit: Chance, alarm: Chance, p: Floats) -> Floats:
    q = 1 - p
    peaks, widest_gap = _peaks(read, hit, alarm, p)
    (read_low, read_high), (hit_low, hit_high), (low, high) = (
        each.range_about(peak) for each, peak in zip((read, hit, alarm), peaks, strict=True)
    )
    if alarm.known is None:
        starts = low, (read_low - p * hit_high) / q, hit_low - widest_gap, read_low - p * widest_gap
        ends = high, (read_high - p * hit_low) / q, hit_high, read_high
        low, high = np.max(starts, axis=0), np.min(ends, axis=0)
    # The polygon is cut at its corners, where the inner integral changes abruptly.
    corners = []
    if alarm.known is None and hit.known is None:
        first = np.minimum((read_low - p * hit_low) / q, read_low)
        corners = [first, (read_high - p * hit_high) / q, hit_low]
    cuts = np.sort(np.clip([low, *corners, high], low, high), axis=0)
    piece, rate = np.nonzero((np.diff(cuts, axis=0) > 0) | (alarm.known is not None))

    def integral(piece: Ints, rate: Ints) -> Floats:
        alarms, outer = _nodes(alarm, cuts[piece, rate], cuts[piece + 1, rate])
        i = rate, None
        lowest = np.maximum(np.maximum(hit_low[i], alarms), (read_low[i] - q[i] * alarms) / p[i])
        highest = np.minimum(hit_high[i], (read_high[i] - q[i] * alarms) / p[i])
        highest = np.minimum(highest, alarms + widest_gap[i])
        hits, inner = _nodes(hit, lowest, np.maximum(highest, lowest))
        j = rate, None, None
        by_alarm, by_hit = alarms - peaks[2][i], hits - peaks[1][j]
        logs = read.log_likelihood(centre[j], (q[i] * by_alarm)[..., None] + p[j] * by_hit)
        if hit.known is None:
            logs += hit.log_likelihood(peaks[1][j], by_hit)
        if alarm.known is None:
            logs += alarm.log_likelihood(peaks[2][i], by_alarm)[..., None]
        return np.asarray(((np.exp(logs) * inner).sum(axis=-1) * outer).sum(axis=-1))

    centre = q * peaks[2] + p * peaks[1]
    parts = [
        integral(piece[start : start + _PIECES_AT_ONCE], rate[start : start + _PIECES_AT_ONCE])
        for start in range(0, len(rate), _PIECES_AT_ONCE)
    ]
    at_peak = read.log_likelihood_at(centre) + hit.log_likelihood_at(peaks[1])
    at_peak += alarm.log_likelihood_at(peaks[2])
    return np.asarray(at_peak + np.log(np.bincount(rate, np.concatenate(parts), len(p))))


def _peaks(read: Chance, hit: Chance, alarm: Chance, p: Floats) -> tuple[list[Floats], Floats]:
    """The likeliest three chances that agree with each p, and how far hit may be above alarm."""

    def peaks_at(pull: Floats) -> list[Floats]:
        return [read.peak(-pull), hit.peak(p * pull), alarm.peak((1 - p) * pull)]

    # The pull is a Lagrange multiplier, which may have either sign and any size. The larger
    # the counts, the more of its digits matter.
    position, step = np.zeros_like(p), 32.0
    counts = sum(each.yes + each.no for each in (read, hit, alarm))
    for _ in range(14 + int(np.log2(counts + 16))):
        reads, hits, alarms = peaks_at(np.sinh(position))
        position -= np.copysign(step, reads - p * hits - (1 - p) * alarms)
        step /= 2
    peaks = peaks_at(np.sinh(position))
    if not (crossed := peaks[2] >= peaks[1]).any():
        return peaks, np.ones_like(p)
    # There the test would be worse than chance. The peak is then where all three are equal.
    three = read, hit, alarm
    pooled = sum(each.yes + 1 for each in three) / sum(each.yes + each.no + 2 for each in three)
    equal = next((each.known for each in three if each.known is not None), pooled)
    by_hit = -read.slope(equal) - alarm.slope(equal) if hit.known is not None else hit.slope(equal)
    fall = np.maximum(-by_hit - p * read.slope(equal), _DEPTH)
    return [np.where(crossed, equal, each) for each in peaks], np.where(crossed, _DEPTH / fall, 1)


def _reach(a: float, b: float, near: Floats, far: Floats) -> Floats:
    """How far a tilted Beta reaches from its peak, towards the end that is `near` away."""
    own, other = (np.sqrt(2 * _DEPTH / shape) + _DEPTH / shape for shape in (a, b))
    reach = np.minimum(-np.expm1(-own) * near, other * far)
    # The fall is convex, so Newton's steps from beyond the answer stay beyond it.
    for _ in range(2):
        down, up = reach / near, reach / far
        fall = b * (up - np.log1p(up)) - a * (down + np.log1p(-down))
        reach = reach - (fall - _DEPTH) / (a * down / (near - reach) + b * up / (far + reach))
    return np.asarray(reach)


def _nodes(chance: Chance, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """Nodes and weights along a new last axis. A known chance is its own one node."""
    if chance.known is not None:
        return np.full((*low.shape, 1), chance.known), np.ones((*low.shape, 1))
    places, weights = _rule()
    width = (high - low)[..., None]
    return low[..., None] + width * places, width * weights


@cache
def _rule() -> tuple[Floats, Floats]:
    places, weights = np.polynomial.legendre.leggauss(_NODES)
    return (places + 1) / 2, weights / 2
