"""How one uncertain rate stands to another: their difference and their ratio.

Everything here is a lower tail, P(U - V < d) or P(U / V < r). For an upper tail, swap U and V.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from howsure.distributions.betas import NEGLIGIBLE, Betas, cornish_fisher
from howsure.distributions.line import ComponentPairs, Line
from howsure.numerics.arrays import Bools, Floats, Ints, Numbers
from howsure.numerics.beta import Point, lower_tail_or_end
from howsure.numerics.search import solve

# Past this a ratio counts as 0 or infinite.
_LARGEST_LOG_RATIO = 700.0
_SIGNS_OF_A_DIFFERENCE = np.array([[-1], [1], [-1], [1]])
_SQRT_2PI = np.sqrt(2 * np.pi)


def chance_of_gap(u: Betas, v: Betas, gap: Numbers) -> Floats:
    """P(U - V < gap). A zero shape puts a rate wholly at that end, and two make the answer NaN."""
    gaps = gap + np.zeros(u.a.shape[1])
    proper = np.minimum(u.smallest_shape, v.smallest_shape) > 0
    chances, never = np.empty(len(gaps)), np.zeros(len(gaps), dtype=bool)
    if proper.any():
        line = Line.between(u.take(proper), v.take(proper), gaps[proper], never[proper])
        chances[proper] = line.chance_below(slopes=False)[0]
    if not proper.all():
        pairs = ComponentPairs.of(u.take(~proper), v.take(~proper))
        chances[~proper] = pairs.summed(_with_ends(pairs, gaps[~proper][pairs.problem]))
    return np.minimum(chances, 1)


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
        found = Line.between(*these, value, is_ratio[index]).chance_below(slopes=True)
        chances.append(found[0, count:])
        return found[:, :count]

    both = _cumulants(np.array([u.matched, v.matched])[..., :asked], is_ratio[:asked])
    cumulants = both[:, 0] + both[:, 1] * _SIGNS_OF_A_DIFFERENCE
    limit = np.where(is_ratio[:asked], _LARGEST_LOG_RATIO, 1.0)
    smallest = float(
        np.minimum(betas.a, betas.b).min(where=betas.log_weight > NEGLIGIBLE, initial=99)
    )
    found = invert(tail_and_slopes, given[:asked], cumulants, limit, smallest_shape=smallest)
    if smallest < 1:
        found[np.abs(found) > _LARGEST_LOG_RATIO - 1e-6] *= np.inf
    return found.reshape(-1, size), np.minimum(chances[0], 1).reshape(-1, size)


def seconds_for_gaps(u: Betas, v: Betas) -> float:
    """A cautious estimate for `chance_of_gap`, at a rate measured on one core."""
    return 1.2e-7 * float(_evaluations(u, v)[0].sum())


def seconds_to_compare(u: Betas, v: Betas, *, drawn: bool) -> float:
    """The same for `quantiles_and_gaps`, and with `drawn` for a curve of the difference too."""
    evaluations, smallest = _evaluations(u, v)
    # Small shapes take more nodes, and more steps to find a quantile.
    effort = np.where(smallest < 0.02, 8 * (evaluations + 1000), evaluations * (1 + (smallest < 1)))
    return float(effort.sum()) * (3e-6 + 25e-6 * drawn)


def _evaluations(u: Betas, v: Betas) -> tuple[Floats, Floats]:
    """For each problem: the work in one probability, and its smallest shape."""
    u, v, is_ratio = u.pruned(), v.pruned(), np.zeros(u.a.shape[1], dtype=bool)
    evaluations = Line.between(u, v, u.mean - v.mean, is_ratio).evaluations()
    return evaluations, np.minimum(u.smallest_shape, v.smallest_shape)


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
    # Under a shape of 2 the density's own slope cannot be integrated, so Newton's method is used.
    has_bend = smallest_shape >= 2
    last_step = 2e-3 if has_bend else 1e-5 if smallest_shape >= 1 else 1e-10

    def halley(value: Floats, index: Ints) -> tuple[Floats, Floats, Floats]:
        tail, density, bend = tail_and_slopes(value, index)
        # On the scale of normal scores the tail is nearly a straight line.
        z = ndtri(np.minimum(tail, 1))
        miss, slope = z - score[index], density * np.exp(z * z / 2) * _SQRT_2PI
        scale = np.minimum(1 / slope, 1)
        if smallest_shape < 5:
            # Small shapes put a kink or a cusp at no difference, where a short step proves less.
            scale = np.minimum(scale, np.abs(value) + 1e-3 * scale)
        if not has_bend:
            return miss, slope, last_step * scale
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
    # The series for the polygamma functions are poor near 1, so each has one exact term in front.
    both = np.array([a, total])
    first, rest = 1 / both, 1 / (both + 0.5)
    first2, rest2 = first * first, rest * rest
    polygammas = np.array(
        [
            rest2 / 24 - np.log(rest) - first,
            first2 + rest - rest2 * rest / 12,
            -2 * first2 * first - rest2,
            6 * first2 * first2 + 2 * rest2 * rest,
        ]
    )
    logs = polygammas[:, 0] - polygammas[:, 1]
    return np.where(of_log, logs, (a / total, variance, variance * lean, fourth))


def _with_ends(pairs: ComponentPairs, gap: Floats) -> Floats:
    """P(U - V < gap) for pairs of plain Betas, some of which have a zero shape."""
    u_a, u_b, v_a, v_b = (shape[0] for side in (pairs.u, pairs.v) for shape in (side.a, side.b))
    u_end, v_end = 1.0 * (u_b == 0), 1.0 * (v_b == 0)
    u_fixed, v_fixed = u_a * u_b == 0, v_a * v_b == 0
    v_above = lower_tail_or_end(v_b, v_a, Point.at(np.clip(u_end - gap, 0, 1)).mirrored)
    u_below = lower_tail_or_end(u_a, u_b, Point.at(np.clip(v_end + gap, 0, 1)))
    # Two rates at the same end are a tie, which favours neither.
    both = (1 + np.sign(gap - (u_end - v_end))) / 2
    chance = np.where(u_fixed, np.where(v_fixed, both, v_above), u_below)
    if (free := ~(u_fixed | v_fixed)).any():
        chance[free] = chance_of_gap(pairs.u.take(free), pairs.v.take(free), gap[free])
    return np.where((u_a + u_b > 0) & (v_a + v_b > 0), chance, np.nan)
