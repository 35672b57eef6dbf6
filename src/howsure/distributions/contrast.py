"""How one uncertain rate stands to another: their difference and their ratio.

Everything here is a lower tail, P(U - V < d) or P(U / V < r). For an upper tail, swap U and V.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from howsure.distributions.betas import Betas, cornish_fisher
from howsure.numerics.arrays import Bools, Floats, Ints, Numbers
from howsure.numerics.beta import Point, log_kernel, lower_tail, lower_tail_or_end
from howsure.numerics.search import solve
from howsure.numerics.window import Problems, Window

# Pairs of components that weigh less than this cannot reach the stated accuracy.
_NEGLIGIBLE = np.log(1e-17)
# Past this a ratio counts as 0 or infinite.
_LARGEST_LOG_RATIO = 700.0
_SIGNS_OF_A_DIFFERENCE = np.array([[-1], [1], [-1], [1]])
_SQRT_2PI = np.sqrt(2 * np.pi)


class _Pairs(NamedTuple):
    """Every pairing of a component of U with one of V, flat."""

    problem: Ints
    weight: Floats | None
    """None where each problem is one pair."""
    shapes: Floats
    """Rows: U's two shapes, then V's."""

    @classmethod
    def of(cls, u: Betas, v: Betas) -> "_Pairs":
        if len(u.a) == len(v.a) == 1:
            return cls(np.arange(u.a.size), None, np.concatenate([u.a, u.b, v.a, v.b]))
        joint = (u.log_weight[:, None] + v.log_weight).T
        problem, j, i = np.nonzero(joint > _NEGLIGIBLE)
        shapes = np.array([u.a[i, problem], u.b[i, problem], v.a[j, problem], v.b[j, problem]])
        return cls(problem, np.exp(joint[problem, j, i]), shapes)

    def summed(self, values: Floats) -> Floats:
        """Each problem's weighted sum over its pairs."""
        if self.weight is None:
            return values
        starts = np.flatnonzero(np.diff(self.problem, prepend=-1))
        return np.add.reduceat(self.weight * values, starts, axis=-1)


def chance_of_gap(u: Betas, v: Betas, gap: Numbers) -> Floats:
    """P(U - V < gap). A zero shape puts a rate wholly at that end, and two make the answer NaN."""
    pairs = _Pairs.of(u, v)
    proper = pairs.shapes.min(axis=0) > 0
    chances, gaps = np.empty(len(proper)), (gap + np.zeros(u.a.shape[1]))[pairs.problem]
    if proper.any():
        chances[proper] = _below(pairs.shapes[:, proper], gaps[proper], ~proper[proper])[0]
    if not proper.all():
        chances[~proper] = _below_with_an_end(pairs.shapes[:, ~proper], gaps[~proper])
    return np.minimum(pairs.summed(chances), 1)


class Request(NamedTuple):
    """A question about U and V, for several pairs of columns of one `Betas`."""

    u: Ints
    v: Ints
    given: float
    """The chance below a quantile, or the gap whose chance is wanted."""
    of_ratio: bool = False
    """Whether it is about log(U / V) rather than U - V."""


def quantiles_and_gaps(
    betas: Betas, quantiles: Sequence[Request], gaps: Sequence[Request]
) -> tuple[Floats, Floats]:
    """A row of answers for each request.

    For a few groups, a pass through the integrator costs the same whatever it carries. So all the
    quantiles are sought together, and the gaps ride along with the first pass.
    """
    requests, size = [*quantiles, *gaps], len(gaps[0].u)
    first, second, given, is_ratio = (np.array(column) for column in zip(*requests, strict=True))
    given, is_ratio = given.repeat(size), is_ratio.repeat(size)
    u, v, asked = betas.take(first.ravel()), betas.take(second.ravel()), len(quantiles) * size
    chances: list[Floats] = []

    def tail_and_slopes(value: Floats, index: Ints) -> Floats:
        count, these = len(index), (u, v)
        if chances:
            these = u.take(index), v.take(index)
        else:
            value, index = np.concatenate([value, given[asked:]]), np.arange(len(given))
        pairs = _Pairs.of(*these)
        found = _below(pairs.shapes, value[pairs.problem], is_ratio[index][pairs.problem])
        found = pairs.summed(found)
        chances.append(found[0, count:])
        return found[:, :count]

    both = _cumulants(np.array([u.matched, v.matched])[..., :asked], is_ratio[:asked])
    cumulants = both[:, 0] + both[:, 1] * _SIGNS_OF_A_DIFFERENCE
    limit = np.where(is_ratio[:asked], _LARGEST_LOG_RATIO, 1.0)
    smallest = float(np.minimum(betas.a, betas.b).min())
    found = invert(tail_and_slopes, given[:asked], cumulants, limit, smallest_shape=smallest)
    if smallest < 1:
        found[np.abs(found) > _LARGEST_LOG_RATIO - 1e-6] *= np.inf
    return found.reshape(-1, size), np.minimum(chances[0], 1).reshape(-1, size)


def invert(
    tail_and_slopes: Callable[[Floats, Ints], Floats],
    p: Floats,
    cumulants: Floats,
    limit: Floats,
    *,
    smallest_shape: float,
) -> Floats:
    """The values within `limit` of zero where a tail reaches `p`, by Halley's method."""
    score = ndtri(p)
    # Small shapes put a kink or a cusp at no difference, where a short step proves less.
    smooth = smallest_shape >= 5
    last_step = 2e-3 if smooth else 1e-5 if smallest_shape >= 1 else 1e-10

    def halley(value: Floats, index: Ints) -> tuple[Floats, Floats, Floats]:
        tail, density, bend = tail_and_slopes(value, index)
        # On the scale of normal scores the tail is nearly a straight line.
        z = ndtri(np.minimum(tail, 1))
        miss, slope = z - score[index], density * np.exp(z * z / 2) * _SQRT_2PI
        scale = np.minimum(1 / slope, 1)
        if not smooth:
            return miss, slope, last_step * np.minimum(scale, np.abs(value) + 1e-3 * scale)
        curvature = bend / density / slope + z
        slope *= 1 - np.minimum(np.maximum(miss * curvature, -1), 1) / 2
        return miss, slope, last_step * scale / (1 + 10 * np.abs(curvature))

    start = cornish_fisher(score, *cumulants)
    start = np.where(np.abs(start) < limit, start, cumulants[0])
    return solve(halley, start, -limit, limit, resolution=1e-15)


def _cumulants(shapes: Floats, of_log: Bools) -> Floats:
    """The first four cumulants of each Beta, or roughly those of its logarithm."""
    a, b = shapes[:, 0], shapes[:, 1]
    total = a + b
    variance = a * b / (total * total * (total + 1))
    lean = 2 * (b - a) / (total * (total + 2))
    fourth = variance * (1.5 * lean * lean * (total + 2) - 6 * variance) / (total + 3)
    own, whole = 1 / np.maximum(a - 0.5, 0.5), 1 / np.maximum(total - 0.5, 0.5 + b)
    own2, whole2 = own * own, whole * whole
    third = own2 * own - whole2 * whole
    logs = (
        np.log(whole / own) + (own2 - whole2) / 24,
        own - whole - third / 12,
        whole2 - own2,
        2 * third,
    )
    return np.where(of_log, logs, (a / total, variance, variance * lean, fourth))


@np.errstate(divide="ignore", over="ignore", invalid="ignore")
def _below(shapes: Floats, value: Floats, is_ratio: Bools) -> Floats:
    """P(U < V + value), or P(U < V exp(value)), for plain Betas; and two derivatives.

    The line maps a window of V's rates onto a window of U's. The narrower of the two gives the
    density, and the other's tail is averaged over it.
    """
    rise, fall = np.maximum(value, 0), np.maximum(-value, 0)
    ends = np.array([rise, fall])
    gaps, nothing = np.log(ends), np.full(ends.shape, -np.inf)
    # Indexed by part (gap on the left, width, gap on the right), then by V or U.
    windows = np.where(
        is_ratio,
        [nothing, -ends, np.where(ends < 1, np.log(-np.expm1(-ends)), np.log1p(-np.exp(-ends)))],
        [gaps[::-1], np.log1p(-(ends + ends[::-1])), gaps],
    )
    a, b = shapes[::2], shapes[1::2]
    spread = b / (a * (a + b + 1)) * np.where(is_ratio, 1, np.square(a / (a + b)))
    # U < g(V) says the same as 1 - V < h(1 - U), which makes U the one with the density.
    swap = spread[0] < spread[1]
    tail_a, tail_b, own_a, own_b = np.where(swap, shapes[::-1], shapes)
    windows = np.where(swap, windows[::-1, ::-1], windows)
    own, other = Window(*windows[:, 0]), Window(*windows[:, 1])
    # A ratio's line rises in proportion to U, which is 1 less the density's variable if swapped.
    direct, swapped = 1.0 * (is_ratio & ~swap), 1.0 * (is_ratio & swap)
    lean = direct - swapped

    def tail_and_slopes(inner: Point, at: Point, rows: Problems) -> tuple[Floats, Floats, Floats]:
        there, a, b = other.place(inner, rows), tail_a[rows], tail_b[rows]
        log_density = log_kernel(a, b, there) - there.log_x - there.log_y
        log_rise = direct[rows] * there.log_x + swapped[rows] * there.log_y
        bend = ((a - 1) / there.x - (b - 1) / there.y) * np.exp(log_rise) + lean[rows]
        return lower_tail(a, b, there, relative=False), log_density + log_rise, bend

    found = own.average(own_a, own_b, tail_and_slopes, shapes.min(axis=0))
    found[0] += own.chance_above(own_a, own_b)
    return found


def _below_with_an_end(shapes: Floats, gap: Floats) -> Floats:
    u_a, u_b, v_a, v_b = shapes
    u_end, v_end = 1.0 * (u_b == 0), 1.0 * (v_b == 0)
    u_fixed, v_fixed = u_a * u_b == 0, v_a * v_b == 0
    v_above = lower_tail_or_end(v_b, v_a, Point.at(np.clip(u_end - gap, 0, 1)).mirrored)
    u_below = lower_tail_or_end(u_a, u_b, Point.at(np.clip(v_end + gap, 0, 1)))
    # Two rates at the same end are a tie, which favours neither.
    both = (1 + np.sign(gap - (u_end - v_end))) / 2
    chance = np.where(u_fixed, np.where(v_fixed, both, v_above), u_below)
    return np.where((u_a + u_b > 0) & (v_a + v_b > 0), chance, np.nan)
