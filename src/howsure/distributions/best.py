"""Among several rates: the chance that each is the highest, and the loss of picking it."""

import math

import numpy as np

from howsure.distributions.betas import NEGLIGIBLE, Betas
from howsure.numerics.arrays import Floats
from howsure.numerics.beta import Point, log_kernel, logit_bounds, lower_tail
from howsure.numerics.quadrature import PANEL_NODES, over_panels

# A tiny shape spreads its logit over thousands, while the rate itself changes only near zero.
_FAR_EDGES = 0, 4, 10, 18, 28, 40, *(2**power for power in range(6, 17))
_STANDING_EDGES = {sign * edge for edge in _FAR_EDGES for sign in (-1, 1)}


def seconds_for_best(groups: Betas) -> float:
    """A cautious estimate for `best_and_loss`, at a rate measured on one core."""
    return float(3e-7 * PANEL_NODES * len(_panel_edges(groups)) * groups.sizes.sum())


@np.errstate(under="ignore")
def best_and_loss(groups: Betas) -> tuple[Floats, Floats]:
    """For each group: P(it is the highest), and the expected shortfall from the highest."""
    owner, component = np.nonzero(groups.log_weight.T > NEGLIGIBLE)
    log_weight, a, b = (part[component, owner, None] for part in groups)
    size, mean = groups.a.shape[1], groups.mean
    starts, leader = np.searchsorted(owner, np.arange(size)), mean.argmax()
    weight = np.exp(log_weight)

    def integrand(logit: Floats) -> Floats:
        at = Point.at_logit(logit)
        density, below = np.exp(log_kernel(a, b, at)), lower_tail(a, b, at, relative=False)
        if len(a) > size:
            density, below = np.add.reduceat(weight * [density, below], starts, axis=1)
        log_below = np.log(np.maximum(below, 1e-300))
        others_below = np.minimum(log_below.sum(axis=0) - log_below, 0)
        overtaken = below[leader] * -np.expm1(others_below[leader]) * at.x * at.y
        return np.concatenate([density * np.exp(others_below), overtaken[None]])

    integrals = over_panels(integrand, _panel_edges(groups), rows=size + 1, cost=len(a))
    # Every loss is the leader's, plus the distance to the leader's mean.
    return np.minimum(integrals[:-1], 1), integrals[-1] + (mean[leader] - mean)


def best_and_loss_of_two(groups: Betas, best: list[float]) -> tuple[Floats, Floats]:
    """For two plain Betas, the losses follow in closed form from each one's chance."""
    (a, c), (b, d) = groups.a[0].tolist(), groups.b[0].tolist()
    first, second = np.array([[a, c, a + c], [b, d, b + d]])
    kernels = log_kernel(first, second, Point.at_mean(first[2:], second[2:])).tolist()
    # B(a + c, b + d) / (B(a, b) B(c, d)): what one more event adds to the chance, times the shape.
    overlap = math.exp(kernels[0] + kernels[1] - kernels[2]) * (1 / (a + b) + 1 / (c + d))
    lead = (c * b - a * d) / (a + b) / (c + d)
    return np.array(best), np.maximum([overlap + lead * best[1], overlap - lead * best[0]], 0)


def _panel_edges(groups: Betas) -> Floats:
    """Panels a few standard deviations wide across each peak. Similar peaks share theirs."""
    present, leader = groups.log_weight > NEGLIGIBLE, groups.mean.argmax()
    lows, highs = logit_bounds(groups.a, groups.b)
    lowest = lows.min(axis=0, where=present, initial=np.inf)
    low, high = float(lowest[leader]), float(highs[present].max())
    # Only the leader matters below the point that some group is sure to exceed.
    matters = present & ((highs > lowest.max()) | (np.arange(len(lowest)) == leader))
    a, b = groups.a[matters, None], groups.b[matters, None]
    width = 2 ** np.round(np.log2(5 * np.minimum(np.sqrt(1 / a + 1 / b), 1)))
    across = width * (np.round(np.log(a / b) / width) + np.arange(-2, 3))
    inside = {*across.ravel().tolist(), *_STANDING_EDGES}
    return np.array([low, *sorted(edge for edge in inside if low < edge < high), high])
