"""The prior for a new group, as a mixture whose density is right however far out one looks.

Data that contradict the earlier groups see only the prior's far tail, where the model's two
parameters are nowhere near their usual values. So the density is integrated afresh at each of a
row of logits. Every other logit then gets a Beta that touches the density there, and the weights
are set so that the Betas add up to it. Many weights are too small for a float, and stay logarithms.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from howsure.distributions.betas import Betas
from howsure.numerics.arrays import Floats, Ints, in_chunks, log_sum
from howsure.numerics.beta import Point, log_kernel
from howsure.numerics.series import positions
from howsure.priors.group_likelihood import LogLikelihood, by_groups, by_table, rounding_scale
from howsure.priors.hierarchy import HierarchicalModel, Region, shapes_at

# One event in 1e12 trials has a logit of -28. The Betas go further, to keep their ends out of it.
FURTHEST_DATA, _WELL_PAST_DATA = 29.0, 36.0
_FURTHEST_CENTRE = 70.0
_FURTHEST_LOGIT = 2e4
# How far below its peak the log of an integrand is followed.
_DEPTH = 13.0
_NODES_PER_ROW = 24
_FEW_GROUPS = 50
# A Beta's share of the density is a bell curve with this standard deviation, counted in logits
# of the row. It is followed for `_REACH` of them on each side.
_BELL_WIDTH, _REACH = 3.0, 80
_LARGEST_STRENGTH = 1e22
_TOLERANCE = 4e-4
_MAX_ROUNDS = 4


class _Density(NamedTuple):
    """The density of a new group's logit, at some logits."""

    logit: Floats
    log_value: Floats
    slope: Floats
    strength: Floats
    """The mean of a + b given that logit. With it, a touching Beta is nowhere above the density."""

    def take(self, index: Ints | slice) -> "_Density":
        return _Density(*(each[index] for each in self))


def full_range_prior(model: HierarchicalModel, middle: float, narrowest: float) -> Betas:
    """`middle` is the logit at the density's peak, and `narrowest` the width of that peak."""
    likelihood = _quick_likelihood(model, middle)

    def density_at(logits: Floats) -> _Density:
        return _Density(*in_chunks(partial(_integrated, model, likelihood), logits, size=32))

    logits = _first_logits(middle, narrowest)
    reach = _within_reach(density_at(logits[::8]))
    logits = logits[8 * reach.start : 8 * reach.stop - 7]
    for _ in range(_MAX_ROUNDS):
        # Every other logit gets a Beta, and those between show how well the Betas add up.
        density = density_at(logits)
        a, b = _touching_shapes(density)
        log_weight, miss, gaps = _weighted(density, a, b)
        if miss.max() < _TOLERANCE:
            break
        logits = _closer_together(logits, miss, gaps)
    return Betas(log_weight[:, None], a[:, None], b[:, None])


def _first_logits(middle: float, narrowest: float) -> Floats:
    """Close together at the peak, never far apart where data could lie, and then ever wider."""
    ends = np.arcsinh((np.array([-1, 1]) * _FURTHEST_LOGIT - middle) / narrowest)
    logits = middle + narrowest * np.sinh(np.linspace(ends[0], ends[1], 8000))
    for_the_peak = 13.5 / np.hypot(logits - middle, narrowest)
    for_the_data = 3.4 / (1 + (logits / 45) ** 6)
    return _spread_out(logits, np.hypot(for_the_peak, for_the_data))


def _spread_out(logits: Floats, rate: Floats) -> Floats:
    """An odd number of new logits over the same range, with about `rate` of them to a unit."""
    count = np.append(0, np.cumsum(np.diff(logits) * (rate[1:] + rate[:-1]) / 2))
    return np.interp(np.linspace(0, count[-1], int(count[-1] / 2) * 2 + 3), count, logits)


def _quick_likelihood(model: HierarchicalModel, middle: float) -> LogLikelihood:
    events, trials = model.events, model.trials
    a, b = shapes_at(np.array(middle), np.array(model.unit))
    if len(events) <= _FEW_GROUPS and rounding_scale(events, trials, float(a), float(b)) > 1e9:
        return by_groups(events, trials)
    return by_table(events, trials)


def _integrated(model: HierarchicalModel, likelihood: LogLikelihood, logit: Floats) -> _Density:
    """For each logit, the midpoint rule on rows of equal u, each with its own range of centres."""
    at = Point.at_logit(logit)
    lowest = np.maximum(np.minimum(logit, model.overall) - 16, -_FURTHEST_CENTRE)
    highest = np.minimum(np.maximum(logit, model.overall) + 16, _FURTHEST_CENTRE)

    def log_joint(centre: Floats, u: Floats, owner: Ints) -> Floats:
        a, b = shapes_at(centre, model.unit * np.sinh(u))
        kernel = log_kernel(a, b, Point(*(part[owner, None] for part in at)))
        return model.log_prior(centre, u) + likelihood(a, b) + kernel

    region = Region(log_joint, lowest, highest, _DEPTH)
    first, last = region.range_of_u(model.largest_u)
    # The further t is past its prior's scale, the narrower a peak in u can be.
    rows_per_unit = np.maximum(2 * model.unit * np.sinh(last) / model.spread, 4)
    sizes = np.maximum(np.ceil((last - first) * rows_per_unit), 18).astype(np.int64)
    owner, place = positions(sizes)
    starts = np.cumsum(sizes) - sizes
    height = ((last - first) / sizes)[owner]
    u = first[owner] + height * (place + 0.5)
    low, high, _ = region.range_of_centres(u, owner)
    width = (high - low)[:, None] / _NODES_PER_ROW
    centre = low[:, None] + width * (np.arange(_NODES_PER_ROW) + 0.5)
    log_mass = log_joint(centre, u[:, None], owner) + np.log(width * height[:, None])
    largest = np.maximum.reduceat(log_mass.max(axis=1), starts)
    mass = np.exp(log_mass - largest[owner, None])
    a, b = shapes_at(centre, model.unit * np.sinh(u[:, None]))
    total, slope, strength = (
        np.add.reduceat((mass * each).sum(axis=1), starts)
        for each in (1, a * at.y[owner, None] - b * at.x[owner, None], a + b)
    )
    return _Density(logit, largest + np.log(total), slope / total, strength / total)


def _within_reach(density: _Density) -> slice:
    """As far as data could lie, and then until nothing is left of the tail that lies beyond."""
    log_mass = density.log_value + np.log(np.gradient(density.logit))
    inside = np.flatnonzero(np.abs(density.logit) < _WELL_PAST_DATA)
    first, last = inside[0] - 1, inside[-1] + 1
    before = np.count_nonzero(log_mass[:first] > log_mass[first] - 18)
    after = np.count_nonzero(log_mass[last:] > log_mass[last] - 18)
    return slice(max(first - before - 1, 0), last + after + 1)


@np.errstate(all="ignore")
def _touching_shapes(density: _Density) -> tuple[Floats, Floats]:
    """At every other logit, the Beta whose share of the density fades within a few steps.

    A touching Beta's log density is linear in its strength, so the least that will do is a ratio.
    """
    size = len(density.logit)
    own = np.arange(0, size, 2)[:, None]
    offsets = np.append(np.arange(2, 16), np.arange(16, size, size // 200 + 1))
    others = np.clip(own + np.append(-offsets, offsets), 0, size - 1)
    logit, log_value, slope, strength = density.take(own)
    at, step = Point.at_logit(logit), density.logit[others] - logit
    # The fall of the Beta's log density from its tangent, for each unit of strength.
    near, inwards = np.minimum(at.x, at.y), np.where(logit < 0, step, -step)
    fall = np.log1p(near * np.expm1(np.minimum(inwards, 700))) - near * inwards
    fade = np.minimum(((others - own) / _BELL_WIDTH) ** 2 / 2, 8)
    wanted = slope * step - (density.log_value[others] - log_value) + fade
    needed = np.where(wanted > 0, wanted / fall, 0).max(axis=1, keepdims=True)
    # Both shapes must stay positive, even at the ends, where no other logit sees to that.
    needed = np.maximum(needed, 1.2 * np.maximum(-slope / at.x, slope / at.y))
    strength = np.fmin(needed, np.maximum(strength, _LARGEST_STRENGTH))
    return (strength * at.x + slope)[:, 0], (strength * at.y - slope)[:, 0]


def _weighted(density: _Density, a: Floats, b: Floats) -> tuple[Floats, Floats, Floats]:
    """The log weights, the sum's relative miss at each logit, and the gaps between the Betas.

    A gap is in standard deviations of a Beta's share. Bell curves add up to a level line only if
    they are no more than about one apart.
    """
    size = len(density.logit)
    places = np.arange(0, size, 2)[:, None] + np.arange(-_REACH, _REACH + 1)
    inside = (places >= 0) & (places < size)
    places = places.clip(0, size - 1)
    at = Point.at_logit(density.logit[places])
    log_share = log_kernel(a[:, None], b[:, None], at) - density.log_value[places]
    own = log_share[:, _REACH].copy()
    log_share -= own[:, None]
    share = np.exp(np.minimum(log_share, 0)) * inside
    # Each weight is divided by the sum's excess at its own logit, until there is none.
    scale = np.ones(len(a))
    for _ in range(100):
        scale /= np.bincount(places[:, ::2].ravel(), (scale[:, None] * share[:, ::2]).ravel())[::2]
    total = np.bincount(places.ravel(), (scale[:, None] * share).ravel())
    miss = np.abs(total - 1) * (np.abs(density.logit) < FURTHEST_DATA)
    gaps = np.sqrt(np.maximum(-log_share[:, _REACH - 2] - log_share[:, _REACH + 2], 0))
    log_weight = np.log(scale) - own
    log_weight -= log_weight.max()
    return log_weight - log_sum(log_weight), miss, gaps


def _closer_together(logits: Floats, miss: Floats, gaps: Floats) -> Floats:
    """More logits where the Betas missed, with a spacing that still changes smoothly."""
    index = np.arange(len(logits))
    gaps = np.interp(index, index[::2], gaps)
    factor = np.where(miss > _TOLERANCE / 2, np.maximum(gaps, 1.4), 1)
    bell = np.hanning(61) ** 2
    log_factor = _neighbours(_neighbours(np.log(factor)).max(axis=1)) @ bell / bell.sum()
    return _spread_out(logits, np.exp(log_factor) / np.gradient(logits))


def _neighbours(values: Floats) -> Floats:
    return np.lib.stride_tricks.sliding_window_view(np.pad(values, 30, "edge"), 61)
