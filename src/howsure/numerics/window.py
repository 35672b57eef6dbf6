"""Averaging over a Beta, or a mixture of them, within a window of rates.

The window is stretched onto the whole line by its own logit. A density that is infinite at an end,
or a function with a kink at an edge, then becomes a smooth tail.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from howsure.numerics.arrays import Floats, Ints, log_sum
from howsure.numerics.beta import Point, log_kernel, logit_bounds, lower_tail
from howsure.numerics.quadrature import FIRST_STEPS, over_one_peak

Problems = tuple[Ints, None]
Averaged = Callable[[Point, Point, Problems], tuple[Floats, ...]]
"""A position in the window, the rate there, and which problems: to a value and, if wanted, the log
of its slope in some parameter and the slope of that log."""

# Beyond an edge's logit by this much, what is left weighs under 1e-15.
_PAST_AN_EDGE = 35.0


class Layout(NamedTuple):
    """Where the mass of a distribution lies, on a window's own logit."""

    centre: Floats
    scale: Floats
    low: Floats
    high: Floats


class Window(NamedTuple):
    """The logs of the three parts that it cuts 0..1 into."""

    left: Floats
    width: Floats
    right: Floats

    def place(self, inner: Point, rows: Problems) -> Point:
        """The rates at these positions within the window."""
        width = self.width[rows]
        return Point.at_logs(
            np.logaddexp(self.left[rows], width + inner.log_x),
            np.logaddexp(self.right[rows], width + inner.log_y),
        )

    def chance_above(self, a: Floats, b: Floats) -> Floats:
        """The Beta's probability to the right of the window."""
        return self.mirrored.chance_below(b, a)

    def chance_below(self, a: Floats, b: Floats) -> Floats:
        cut = self.left > -np.inf
        edge = Point.at_logs(np.where(cut, self.left, -1), np.logaddexp(self.width, self.right))
        return cut * lower_tail(a, b, edge, relative=False)

    @property
    def mirrored(self) -> "Window":
        return Window(self.right, self.width, self.left)

    def average(self, a: Floats, b: Floats, of: Averaged, smallest_shape: Floats) -> Floats:
        """The integrals over the window of the density times a value and its two derivatives."""
        mixture = np.zeros((1, len(a))), a[None], b[None]
        return self.mixture_average(mixture, of, smallest_shape, self.layout(a, b))

    @np.errstate(all="ignore")
    def mixture_average(
        self,
        mixture: tuple[Floats, Floats, Floats],
        of: Averaged,
        smallest_shape: Floats,
        layout: Layout,
        steps: int = FIRST_STEPS,
        cost: int = 1,
    ) -> Floats:
        """The same for log weights and shapes, each with a row per component."""

        def integrand(position: Floats, index: Ints) -> Floats:
            inner, rows = Point.at_logit(position), (index, None)
            at = self.place(inner, rows)
            log_weight, a, b = (part[:, index, None] for part in mixture)
            kernels = log_kernel(a, b, at)
            log_density = kernels[0] if len(a) == 1 else log_sum(log_weight + kernels)
            log_density += self.width[rows] + (inner.log_x - at.log_x) + (inner.log_y - at.log_y)
            value, *slopes = of(inner, at, rows)
            if not slopes:
                return (np.exp(log_density) * value)[None]
            slope = np.exp(log_density + slopes[0])
            return np.array([np.exp(log_density) * value, slope, slope * slopes[1]])

        # A small shape can leave a faint, sharp feature far out, whose error does not square.
        agreement = np.minimum(2e-7 * smallest_shape, 1e-6)
        return over_one_peak(
            integrand, *layout, agreement=agreement, floor=1e-13, steps=steps, cost=cost
        )

    @np.errstate(all="ignore")
    def layout(self, a: Floats, b: Floats) -> Layout:
        step = np.minimum(np.sqrt(1 / a + 1 / b), 1)
        start = self.left - np.logaddexp(self.width, self.right) + step
        end = np.logaddexp(self.left, self.width) - self.right - step
        middle = np.minimum(np.maximum(np.log(a / b), start), end)
        at = Point.at_logit(np.array([middle, *logit_bounds(a, b)]))
        inside_left = np.log(-np.expm1(self.left - at.log_x))
        inside_right = np.log(-np.expm1(self.right - at.log_y))
        centre, low, high = at.log_x + inside_left - at.log_y - inside_right
        roomy = start < end
        scale = np.where(roomy, step * np.exp(self.width - inside_left[0] - inside_right[0]), 1)
        centre, scale = np.where(roomy, centre, 0), np.minimum(scale, 1)
        # A bound that is outside the window has no position in it, and compares as false.
        low = np.where(low < centre, low, np.minimum(centre, 0) - _PAST_AN_EDGE)
        high = np.where(high > centre, high, np.maximum(centre, 0) + _PAST_AN_EDGE)
        return Layout(centre, scale, low, high)
