"""The hierarchical model behind `studies` and `pooled`, integrated over its two parameters.

Each group's rate is Beta(1 / (t^2 (1 - m)), 1 / (t^2 m)). t is half-normal, and logit(m) is normal
with sd 2 about the logit of the overall rate.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from howsure.distributions.betas import Betas
from howsure.lazy import lazy
from howsure.numerics.arrays import Floats, Ints
from howsure.numerics.series import positions
from howsure.priors.group_likelihood import (
    Amounts,
    LogLikelihood,
    by_groups,
    by_margins,
    rounding_scale,
)

_CENTRE_SD = 2.0
# Keeps every shape above 0.001.
_LARGEST_T = 30.0
# SciPy's tail is NaN once both shapes pass 1e15.
_SMALLEST_T = 1e-7
# How far below its peak the log posterior is followed.
_DEPTH = 28.0
_CORE_DEPTH = 22.0
_ZOOM_POINTS = 14
_NODES_PER_ROW = 32, 600


class Hierarchy(NamedTuple):
    """The posterior of the two parameters, as weighted nodes."""

    weight: Floats
    centre: Floats
    """logit(m)."""
    t: Floats
    model: "HierarchicalModel"

    @property
    def core(self) -> "Hierarchy":
        """Without the nodes that matter only to a new group's far tails."""
        kept = self.weight > self.weight.max() * np.exp(-_CORE_DEPTH)
        return Hierarchy(self.weight[kept], self.centre[kept], self.t[kept], self.model)

    @property
    def betas(self) -> Betas:
        """The distribution of a new group's rate, with a component per node."""
        a, b = shapes_at(self.centre, self.t)
        return Betas(np.log(self.weight)[:, None], a[:, None], b[:, None])


def shapes_at(centre: Floats, t: Floats) -> tuple[Floats, Floats]:
    return (1 + np.exp(centre)) / (t * t), (1 + np.exp(-centre)) / (t * t)


@dataclass(frozen=True, eq=False)
class HierarchicalModel:
    """The groups' counts, and the scale of the prior on t."""

    events: Amounts
    trials: Amounts
    spread: float

    @lazy
    def overall(self) -> float:
        """The logit of the overall rate."""
        return math.log(self._totals[0] / self._totals[1])

    @lazy
    def unit(self) -> float:
        """t is integrated as unit sinh(u), since below the centre's own error it hardly matters."""
        return min(math.sqrt(1 / self._totals[0] + 1 / self._totals[1]), self.spread)

    @property
    def largest_u(self) -> float:
        return math.asinh(_LARGEST_T / self.unit)

    def log_prior(self, centre: Floats, u: Floats) -> Floats:
        """The density of the centre and u, up to a constant."""
        t, distance = self.unit * np.sinh(u), centre - self.overall
        return np.log(np.cosh(u)) - (t / self.spread) ** 2 / 2 - (distance / _CENTRE_SD) ** 2 / 2

    @lazy
    def _totals(self) -> tuple[float, float]:
        events, trials = (float(each.sum(dtype=np.float64)) for each in (self.events, self.trials))
        return events + 0.5, trials - events + 0.5


def fit_hierarchy(events: Amounts, trials: Amounts, spread: float) -> Hierarchy:
    model = HierarchicalModel(events, trials, spread)
    fit = _integrated(model, by_margins(events, trials))
    tightest = fit.t.argmin()
    a, b = shapes_at(fit.centre[tightest], fit.t[tightest])
    if rounding_scale(events, trials, float(a), float(b)) > 1e12:
        return _integrated(model, by_groups(events, trials))
    return fit


def _integrated(model: HierarchicalModel, likelihood: LogLikelihood) -> Hierarchy:
    """The midpoint rule on rows of equal t, each row spanning its own range of centres."""
    own, unit = np.log((model.events + 0.5) / (model.trials - model.events + 0.5)), model.unit
    own = np.append(own, model.overall)
    lowest, highest = own.min(keepdims=True), own.max(keepdims=True)

    def log_posterior(centre: Floats, u: Floats, _: object = None) -> Floats:
        return model.log_prior(centre, u) + likelihood(*shapes_at(centre, unit * np.sinh(u)))

    region = Region(log_posterior, lowest - 7 * _CENTRE_SD, highest + 7 * _CENTRE_SD, _DEPTH)
    (first,), (last,) = region.range_of_u(model.largest_u)
    count = int(np.clip((last - first) / 0.15, 24, 120))
    u = first + (last - first) * (np.arange(count) + 0.5) / count
    low, high, peak = region.range_of_centres(u, np.zeros(count, np.int64))
    t = unit * np.sinh(u)
    # A row's Betas blend into a smooth density only if they are as close as they are wide.
    sizes = np.clip(np.ceil((high - low) / t), *_NODES_PER_ROW).astype(np.int64)
    row, place = positions(sizes)
    step = ((high - low) / sizes)[row]
    centre = low[row] + step * (place + 0.5)
    log_weight = log_posterior(centre, u[row]) + np.log(step)
    kept = log_weight - np.log(step) > peak.max() - _DEPTH - 2
    # Where that would take too many, they are made wider, and their weights make up for it.
    width = np.where(sizes[row] == _NODES_PER_ROW[1], np.maximum(t[row], step), t[row])
    log_weight -= (width**2 - t[row] ** 2) * _effect_of_widening(log_weight, centre, step)
    weight = np.exp(log_weight[kept] - log_weight[kept].max())
    width = np.maximum(width[kept], _SMALLEST_T)
    return Hierarchy(weight / weight.sum(), centre[kept], width, model)


def _effect_of_widening(log_weight: Floats, centre: Floats, step: Floats) -> Floats:
    """The rise in the log density for each unit added to t squared, by the diffusion equation."""
    slope = np.gradient(log_weight) / step
    bend, m = np.gradient(slope) / step, expit(centre)
    effect = (bend + slope * (slope + 1 - 2 * m)) / 2 - m * (1 - m)
    # The differences mean nothing across the ends of a row, where there is no weight.
    return np.asarray(np.clip(effect, -0.1 / step**2, 0.1 / step**2))


class Region(NamedTuple):
    """Where each of some integrands, over the centre and u, is within `depth` of its peak."""

    log_density: Callable[[Floats, Floats, Ints], Floats]
    """From rows of centres, a column of u, and which integrand each row belongs to."""
    lowest: Floats
    highest: Floats
    """For each integrand, the centres to search between."""
    depth: float

    def range_of_centres(self, u: Floats, owner: Ints) -> tuple[Floats, Floats, Floats]:
        """At each u: the two ends, and the peak."""

        def along_rows(centre: Floats, rows: Ints) -> Floats:
            return self.log_density(centre, u[rows, None], owner[rows])

        return _zoom(along_rows, self.lowest[owner], self.highest[owner], self.depth)

    def range_of_u(self, largest: float) -> tuple[Floats, Floats]:
        def masses(u: Floats, owner: Ints) -> Floats:
            low, high, peak = self.range_of_centres(u.ravel(), owner.repeat(u.shape[1]))
            return (peak + np.log(high - low)).reshape(u.shape)

        start = np.zeros(len(self.lowest))
        return _zoom(masses, start, start + largest, self.depth)[:2]


def _zoom(
    log_density: Callable[[Floats, Ints], Floats], low: Floats, high: Floats, depth: float
) -> tuple[Floats, Floats, Floats]:
    """For each row, narrow low..high to where the density is near its peak. Also gives the peak."""
    peak, rows = np.empty(len(low)), np.arange(len(low))
    while rows.size:
        start, step = low[rows], (high - low)[rows] / _ZOOM_POINTS
        values = log_density(start[:, None] + step[:, None] * (np.arange(_ZOOM_POINTS) + 0.5), rows)
        peak[rows] = values.max(axis=1)
        # A second peak may lie between two points. It tops them by under an eighth of their bend.
        inner, left, right = values[:, 1:-1], values[:, :-2], values[:, 2:]
        inner += (2 * inner - left - right) / 8 * ((inner > left) & (inner > right))
        near = values >= peak[rows, None] - depth
        first = np.maximum(near.argmax(axis=1) - 0.5, 0)
        last = np.minimum(_ZOOM_POINTS - near[:, ::-1].argmax(axis=1) + 0.5, _ZOOM_POINTS)
        low[rows], high[rows] = start + first * step, start + last * step
        rows = rows[(last - first < 0.55 * _ZOOM_POINTS) & (step > 1e-11)]
    return low, high, peak
