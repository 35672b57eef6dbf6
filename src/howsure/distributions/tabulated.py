"""A Beta mixture times any smooth likelihood, tabulated on the logit of the rate."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from howsure.distributions.base import Distribution
from howsure.distributions.betas import Betas
from howsure.numerics.arrays import Bools, Floats, Ints, Numbers
from howsure.numerics.beta import Point, log_kernel
from howsure.numerics.piecewise import Piecewise, last_terms, nodes, refine
from howsure.numerics.search import solve

# Far enough for the smallest shape that a prior may have.
_TAIL_STEPS = 2.0 ** np.arange(17)
_TOLERANCE = 1e-7
# A tail keeps all of its digits until the density has fallen by a factor of e to this power.
_FULL_DEPTH = 60


class DensityTable(NamedTuple):
    """One rate's distribution."""

    density: Piecewise
    partial: Piecewise
    """The probability from the start of a logit's panel."""
    masses: Floats
    """Each panel's probability."""
    mean: float
    variance: float

    @classmethod
    def of(
        cls, prior: Betas, log_likelihood: Callable[[Point], Floats], joints: Floats
    ) -> "DensityTable":
        """`joints` are logits at which the likelihood may change its form."""

        def by_component(logits: Floats) -> Floats:
            at, (log_weight, a, b) = Point.at_logit(logits), (each[..., None] for each in prior)
            return np.asarray(log_weight + log_kernel(a, b, at) + log_likelihood(at))

        joints = np.union1d(joints, 0.0)
        edges = np.r_[joints[0] - _TAIL_STEPS[::-1], joints, joints[-1] + _TAIL_STEPS]
        edges, logs = refine(by_component, edges, _is_rough, 4)
        heights = np.exp(logs - logs.max()).sum(axis=0)
        heights /= _areas(edges, heights).sum()
        at = Point.at_logit(nodes(edges[:-1], edges[1:]))
        mean, rest = (float(_areas(edges, heights * each).sum()) for each in (at.x, at.y))
        # Whichever of the rate and its complement is smaller holds the digits.
        gaps = at.x - mean if mean < rest else at.y - rest
        density = Piecewise.through(edges, heights)
        variance = float(_areas(edges, heights * gaps**2).sum())
        return cls(density, density.integral(), _areas(edges, heights), min(mean, 1), variance)

    def tails(self, logits: Floats) -> Floats:
        """The probability below, and that above."""
        panel = self.partial.panel_of(logits)
        within = np.minimum(np.maximum(self.partial(logits), 0), self.masses[panel])
        before = np.append(0, self.masses.cumsum())[panel]
        after = self.masses[::-1].cumsum()[::-1][panel]
        return np.asarray(np.clip([before + within, after - within], 0, 1))

    def quantile(self, p: float) -> float:
        ends = self.masses.cumsum()
        panel = min(int(np.searchsorted(ends, p)), len(ends) - 1)
        low, high = self.density.edges[panel : panel + 2]
        wanted = p - ends[panel] + self.masses[panel]

        def newton(at: Floats, _: Ints) -> tuple[Floats, Floats, float]:
            return self.partial(at) - wanted, self.density(at), 1e-6 * (high - low)

        return float(expit(solve(newton, np.array([(low + high) / 2]), low, high)[0]))


@dataclass(frozen=True, eq=False)
class Tabulated(Distribution):
    tables: Sequence[DensityTable]

    kind = "tabulated"

    def take(self, rows: Any) -> Self:
        return type(self)([self.tables[row] for row in np.arange(len(self.tables))[rows]])

    @property
    def mean(self) -> Floats:
        return np.array([each.mean for each in self.tables])

    @property
    def variance(self) -> Floats:
        return np.array([each.variance for each in self.tables])

    def below(self, value: Numbers, *, inclusive: bool = False) -> Floats:
        return np.asarray(self._tails(value)[0])

    def above(self, value: Numbers, *, inclusive: bool = False) -> Floats:
        return np.asarray(self._tails(value)[1])

    def quantile(self, p: float) -> Floats:
        return np.array([each.quantile(p) for each in self.tables])

    def curve(self, low: float, high: float) -> tuple[Floats, Floats]:
        # At the very ends, the logit's density is too small to have any digits.
        edge = (high - low) / 2000
        rates = np.linspace(low, high, 300).clip(max(edge, 1e-300), 1 - max(edge, 1e-16))
        return rates, np.maximum(self.tables[0].density(logit(rates)), 0) / (rates * (1 - rates))

    def _tails(self, value: Numbers) -> Floats:
        logits = logit(np.atleast_1d(value)).reshape(-1, 1)
        if len(self.tables) == 1:
            return self.tables[0].tails(logits[:, 0])
        pairs = zip(self.tables, np.broadcast_to(logits, (len(self.tables), 1)), strict=True)
        return np.hstack([table.tails(at) for table, at in pairs])


def _is_rough(logs: Floats) -> Bools:
    """Each component is judged alone, so that a narrow one cannot hide beneath a wide one."""
    highest = logs.max(axis=-1)
    error = last_terms(np.exp(logs - highest[..., None])) - 1e-14 * np.abs(highest).clip(max=1e12)
    # A peak between two nodes stands above them by a small part of the panel's range.
    could_reach = highest + (highest - logs.min(axis=-1)) / 20 - highest.max()
    matters = np.exp(np.minimum(could_reach + _FULL_DEPTH, 0) / 2)
    return np.asarray((error * matters > _TOLERANCE).any(axis=0))


def _areas(edges: Floats, heights: Floats) -> Floats:
    # Each Chebyshev polynomial is 1 at a panel's end.
    areas: Floats = Piecewise.through(edges, heights).integral().series.sum(axis=1)
    return areas.clip(0)
