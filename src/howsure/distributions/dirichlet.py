"""The same items through two systems: a Dirichlet(1, 1, 1, 1) prior on each 2x2 table."""

from typing import Any, NamedTuple

import numpy as np

from howsure.distributions.base import Distribution
from howsure.distributions.contrast import invert
from howsure.numerics.arrays import Bools, Floats, Numbers, floats
from howsure.numerics.beta import Point, log_kernel, lower_tail, lower_tail_or_end
from howsure.numerics.window import Problems, Window


class _Shapes(NamedTuple):
    first: Floats
    second: Floats
    tied: Floats


class PairedDifference(_Shapes, Distribution):
    """The first system's rate less the second's.

    Its Dirichlet shapes are for the items where only the first has an event, only the second, and
    both or neither. The difference in rates is the first share less the second.
    """

    __slots__ = ()

    kind = "paired_difference"

    def take(self, rows: Any) -> "PairedDifference":
        return PairedDifference(*(part[rows] for part in self))

    @property
    def swapped(self) -> "PairedDifference":
        return PairedDifference(self.second, self.first, self.tied)

    @property
    def with_prior(self) -> "PairedDifference":
        return PairedDifference(self.first + 1, self.second + 1, self.tied + 2)

    @property
    def mean(self) -> Floats:
        return (self.first - self.second) / (self.first + self.second + self.tied)

    @property
    def variance(self) -> Floats:
        total = self.first + self.second + self.tied
        return ((self.first + self.second) / total - self.mean**2) / (total + 1)

    def below(self, value: Numbers, *, inclusive: bool = False) -> Floats:
        return self.swapped.above(-value)

    def above(self, value: Numbers, *, inclusive: bool = False) -> Floats:
        """A zero shape is a share of zero. With all three zero, the chance is NaN."""
        first, second, tied, gap = floats(*self, value)
        if not gap.any():
            # Ties do not bear on which is ahead, so that is one Beta's tail.
            ahead = lower_tail_or_end(second, first, Point.at(0.5))
            return np.where((first + second == 0) & (tied > 0), 0.5, ahead)
        proper = np.minimum(np.minimum(first, second), tied) > 0
        usable = PairedDifference(*np.where(proper, [first, second, tied], 1))
        chance = _below(usable.swapped, -gap)[0]

        def share_above(own: Floats, rest: Floats, size: Numbers) -> Floats:
            return lower_tail_or_end(rest, own, Point.at(np.clip(size, 0, 1)).mirrored)

        cases: list[tuple[Bools, Numbers]] = [
            (proper, np.clip(chance, 0, 1)),
            (first + second + tied == 0, np.nan),
            (first + second == 0, (1 - np.sign(gap)) / 2),
            (tied == 0, share_above(first, second, (1 + gap) / 2)),
            (second == 0, share_above(first, tied, gap)),
        ]
        otherwise = 1 - share_above(second, tied, -gap)
        return np.select([when for when, _ in cases], [then for _, then in cases], otherwise)

    def quantile(self, p: float) -> Floats:
        if p > 0.5:
            return -self.swapped.quantile(1 - p)
        total = self.first + self.second + self.tied
        return invert(
            lambda gap, index: _below(self.take(index), gap),
            np.full(len(total), p),
            np.array([self.mean, self.variance, 0 * total, 0 * total]),
            np.ones(len(total)),
            smallest_shape=float(np.min(self)),
        )

    def expected_shortfall(self) -> Floats:
        """E[max(0, -difference)]: what is lost on average by choosing the first system."""
        first, second, tied = self
        half = Point.at(0.5)
        behind = second * lower_tail(first, second + 1, half) - first * lower_tail(
            first + 1, second, half
        )
        return np.maximum(behind, 0) / (first + second + tied)


@np.errstate(divide="ignore")
def _below(shares: PairedDifference, gap: Floats) -> Floats:
    """P(difference < gap), and its two derivatives.

    With V = 1 - the larger share and Y = the smaller share / V, which are independent Betas, the
    larger leads by more than g exactly when V < (1 - g) / (1 + Y).
    """
    swap = shares.first < shares.second
    larger, smaller, tied = np.where(swap, shares.swapped, shares)
    lead = np.where(swap, -gap, gap)
    # The smaller of the two chances is the one integrated, so that it keeps its digits.
    likely = (larger - smaller) / (larger + smaller + tied) > lead
    behind = np.maximum(-lead, 0)
    window = Window(np.log(behind), np.log1p(-behind), np.full(len(gap), -np.inf))
    log_ahead, log_room = np.log(np.maximum(lead, 0)), np.log1p(-lead)

    def tail_and_slopes(inner: Point, at: Point, rows: Problems) -> tuple[Floats, Floats, Floats]:
        scale = np.log1p(at.x)
        log_rest = np.logaddexp(log_ahead[rows], window.width[rows] + inner.log_x)
        there = Point.at_logs(log_room[rows] - scale, log_rest - scale)
        a, b = (smaller + tied)[rows], larger[rows]
        log_slope = log_kernel(a, b, there) - there.log_x - there.log_y - scale
        bend = ((a - 1) / there.x - (b - 1) / there.y) / (1 + at.x)
        own, rest = np.where(likely[rows], [b, a], [a, b])
        tail = lower_tail(
            own, rest, Point(*np.where(likely[rows], there.mirrored, there)), relative=False
        )
        return tail, log_slope, bend

    chance, density, bend = window.average(
        smaller, tied, tail_and_slopes, np.minimum(smaller, tied)
    )
    chance += ~likely * window.chance_below(smaller, tied)
    return np.array(
        [np.where(swap == likely, 1 - chance, chance), density, np.where(swap, bend, -bend)]
    )
