"""The chance that two independent rates lie below a line: U < V + value, or U < V exp(value).

The line maps a window of V's rates onto a window of U's. The narrower of the two rates gives the
density, and the other's tail is averaged over it. Two mixtures are integrated whole where one set
of nodes can see all their components, and otherwise a pair of components at a time.
"""

from typing import NamedTuple

import numpy as np

from howsure.distributions.betas import NEGLIGIBLE, Betas
from howsure.numerics.arrays import Bools, Floats, Ints, in_chunks, log_sum
from howsure.numerics.beta import Point, log_kernel, lower_tail
from howsure.numerics.quadrature import FIRST_STEPS, steps_to_resolve
from howsure.numerics.window import Layout, Problems, Window

# Under this shape a density is so skewed that the first steps are never enough.
_SKEWED = 12
_MAX_FIRST_STEPS = 128 * FIRST_STEPS


class ComponentPairs(NamedTuple):
    """Every pairing of a component of U with one of V, side by side."""

    problem: Ints
    weight: Floats
    u: Betas
    v: Betas

    @classmethod
    def of(cls, u: Betas, v: Betas) -> "ComponentPairs":
        joint = (u.log_weight[:, None] + v.log_weight).T
        problem, j, i = np.nonzero(joint > NEGLIGIBLE)
        sides = (
            Betas.single(each.a[k, problem], each.b[k, problem]) for each, k in ((u, i), (v, j))
        )
        return cls(problem, np.exp(joint[problem, j, i]), *sides)

    def summed(self, values: Floats) -> Floats:
        """Each problem's weighted sum over its pairs."""
        starts = np.flatnonzero(np.diff(self.problem, prepend=-1))
        return np.add.reduceat(self.weight * values, starts, axis=-1)


class Line(NamedTuple):
    """A batch of such problems."""

    u: Betas
    v: Betas
    value: Floats
    is_ratio: Bools
    swapped: Bools
    """U < g(V) says the same as 1 - V < h(1 - U), which makes U the one with the density."""
    averaged_over: Betas
    window: Window
    averaged: Betas
    other_window: Window

    @classmethod
    @np.errstate(divide="ignore", over="ignore", invalid="ignore")
    def between(cls, u: Betas, v: Betas, value: Floats, is_ratio: Bools) -> "Line":
        ends = np.maximum([value, -value], 0)
        gaps, nothing = np.log(ends), np.full(ends.shape, -np.inf)
        # Indexed by part (gap on the left, width, gap on the right), then by V or U.
        windows = np.where(
            is_ratio,
            [
                nothing,
                -ends,
                np.where(ends < 1, np.log(-np.expm1(-ends)), np.log1p(-np.exp(-ends))),
            ],
            [gaps[::-1], np.log1p(-(ends + ends[::-1])), gaps],
        )
        both = np.array([each.filled_to(max(len(u.a), len(v.a))) for each in (u, v)])
        spread = _spread(both[:, 0], both[:, 1], both[:, 2], is_ratio)
        if both.shape[2] > 1:
            # A density costs a tenth of a tail, so the larger mixture gives it unless far wider.
            spread /= [u.sizes, v.sizes]
        swapped = spread[0] < spread[1]
        windows = np.where(swapped, windows[::-1, ::-1], windows)
        averaged, over = np.where(swapped, both[::-1, [0, 2, 1]], both)
        return cls(
            *(u, v, value, is_ratio, swapped),
            *(Betas(*over).pruned(), Window(*windows[:, 0])),
            *(Betas(*averaged).pruned(), Window(*windows[:, 1])),
        )

    def chance_below(self, *, slopes: bool) -> Floats:
        """A row of chances and, with `slopes`, rows of their first two derivatives in the value."""
        smallest = np.minimum(self.averaged_over.smallest_shape, self.averaged.smallest_shape)
        # For a few problems, a second round of nodes costs more than twice the nodes at once.
        is_few = len(smallest) < 20
        if len(self.averaged.a) == len(self.averaged_over.a) == 1:
            layout = self.window.layout(self.averaged_over.a[0], self.averaged_over.b[0])
            steps = FIRST_STEPS * (2 if is_few and smallest.min() < _SKEWED else 1)
            return self._whole(layout, steps, smallest, slopes)
        layout, needed = self._shared_layout()
        whole = self._evaluations(needed) < self._evaluations_in_pairs()
        # The problems in one call share their nodes, so a few hard ones are done apart.
        first = whole & (needed <= 2 * needed.min(where=whole, initial=np.inf))
        if first.all():
            steps = FIRST_STEPS * max(int(np.ceil(needed.max() / FIRST_STEPS)), 1 + is_few)
            return self._whole(layout, steps, smallest, slopes)
        if whole.any():
            found = np.empty((3 if slopes else 1, len(whole)))
            for some in (first, ~first):
                found[:, some] = self._take(some).chance_below(slopes=slopes)
            return found
        pairs = ComponentPairs.of(self.u, self.v)

        def of_pairs(some: Ints) -> tuple[Floats]:
            rows, u, v = pairs.problem[some], pairs.u.take(some), pairs.v.take(some)
            line = Line.between(u, v, self.value[rows], self.is_ratio[rows])
            return (line.chance_below(slopes=slopes).T,)

        return pairs.summed(in_chunks(of_pairs, np.arange(len(pairs.problem)), size=4096)[0].T)

    def evaluations(self) -> Floats:
        """About how many values of a Beta's density or tail each problem takes."""
        return np.minimum(self._evaluations(self._shared_layout()[1]), self._evaluations_in_pairs())

    def _evaluations(self, steps: Floats) -> Floats:
        return np.where(steps < _MAX_FIRST_STEPS, steps * (self.u.sizes + self.v.sizes), np.inf)

    def _evaluations_in_pairs(self) -> Floats:
        return 4.0 * FIRST_STEPS * self.u.sizes * self.v.sizes

    def _take(self, rows: Bools) -> "Line":
        return Line.between(
            self.u.take(rows), self.v.take(rows), self.value[rows], self.is_ratio[rows]
        )

    def _shared_layout(self) -> tuple[Layout, Floats]:
        """One layout for all the components, and the steps at which none hides between nodes."""
        over, averaged = self.averaged_over, self.averaged
        own, other = self.window.layout(over.a, over.b), self.other_window.layout(*averaged[1:])
        present = over.log_weight > NEGLIGIBLE
        # The nodes are closest at the centre, so it leans to the narrowest components.
        sharpness = present / own.scale**2
        layout = Layout(
            (sharpness * own.centre).sum(axis=0) / sharpness.sum(axis=0),
            1 / over.average(1 / own.scale),
            own.low.min(axis=0, where=present, initial=np.inf),
            own.high.max(axis=0, where=present, initial=-np.inf),
        )
        rising = (
            (averaged.log_weight > NEGLIGIBLE)
            & (other.high > layout.low)
            & (other.low < layout.high)
        )
        needed = (
            steps_to_resolve(*layout, each.centre, each.scale).max(
                axis=0, where=matters, initial=FIRST_STEPS
            )
            for each, matters in ((own, present), (other, rising))
        )
        return layout, np.maximum(*needed)

    def _whole(self, layout: Layout, steps: int, smallest_shape: Floats, slopes: bool) -> Floats:
        over, averaged = self.averaged_over, self.averaged
        # A ratio's line rises in proportion to U, which if swapped is 1 less the variable.
        direct, swapped = (
            1.0 * (self.is_ratio & ~self.swapped),
            1.0 * (self.is_ratio & self.swapped),
        )

        def tail_and_slopes(inner: Point, _: Point, rows: Problems) -> tuple[Floats, ...]:
            there = self.other_window.place(inner, rows)
            these = Betas(*(part[:, rows[0], None] for part in averaged))
            log_weight, a, b = these
            tail = these.average(lower_tail(a, b, there, relative=False))
            if not slopes:
                return (tail,)
            kernels = log_kernel(a, b, there)
            if len(a) == 1:
                log_density, a, b = kernels[0], a[0], b[0]
            else:
                log_density = log_sum(kernels := kernels + log_weight)
                shares = np.exp(kernels - log_density)
                a, b = (shares * a).sum(axis=0), (shares * b).sum(axis=0)
            log_rise = direct[rows] * there.log_x + swapped[rows] * there.log_y
            bend = ((a - 1) / there.x - (b - 1) / there.y) * np.exp(log_rise)
            log_slope = log_density - there.log_x - there.log_y + log_rise
            return tail, log_slope, bend + (direct - swapped)[rows]

        cost = max(len(over.a), len(averaged.a))
        found = self.window.mixture_average(
            over, tail_and_slopes, smallest_shape, layout, steps, cost
        )
        found[0] += over.average(self.window.chance_above(over.a, over.b))
        return found


def _spread(log_weight: Floats, a: Floats, b: Floats, is_ratio: Bools) -> Floats:
    """Each rate's variance, or for a ratio that over its squared mean. Axis 1 is the components."""
    total = a + b
    means, variances = a / total, a * b / (total * total * (total + 1))
    if a.shape[1] > 1:
        weight, each = np.exp(log_weight), means
        means = (weight * each).sum(axis=1, keepdims=True)
        variances = (weight * (variances + (each - means) ** 2)).sum(axis=1, keepdims=True)
    return np.where(is_ratio, variances / means**2, variances)[:, 0]
