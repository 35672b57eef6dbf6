"""The hierarchical model behind `studies` and `pooled`, integrated over its two parameters.

Each group's rate is Beta(1 / (t^2 (1 - m)), 1 / (t^2 m)). t is half-normal, and logit(m) is normal
with sd 2 about the logit of the overall rate.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from howsure.distributions.betas import Betas
from howsure.numerics.arrays import Floats, Ints
from howsure.priors.group_likelihood import LogLikelihood, by_groups, by_margins, rounding_scale

_CENTRE_SD = 2.0
# Keeps every shape above 0.001.
_LARGEST_T = 30.0
# SciPy's tail is NaN once both shapes pass 1e15.
_SMALLEST_T = 1e-7
# How far below its peak the log posterior is followed.
_DEPTH = 20.0
# Larger t is followed much further, since it alone explains a new group that is far from the rest.
FAR_DEPTH = 600.0
_MAX_FAR_ROWS = 120
_ZOOM_POINTS = 14
_NODES_PER_ROW = 28, 600


class Hierarchy(NamedTuple):
    """The posterior of the two parameters, as weighted nodes."""

    weight: Floats
    centre: Floats
    """logit(m)."""
    t: Floats

    @property
    def core(self) -> "Hierarchy":
        """Without the nodes that matter only to a new group's far tails."""
        kept = self.weight > self.weight.max() * np.exp(-_DEPTH - 2)
        return Hierarchy(self.weight[kept], self.centre[kept], self.t[kept])

    @property
    def betas(self) -> Betas:
        """The distribution of a new group's rate, with a component per node."""
        a, b = shapes_at(self.centre, self.t)
        return Betas(np.log(self.weight)[:, None], a[:, None], b[:, None])


def shapes_at(centre: Floats, t: Floats) -> tuple[Floats, Floats]:
    return (1 + np.exp(centre)) / (t * t), (1 + np.exp(-centre)) / (t * t)


def fit_hierarchy(events: Ints, trials: Ints, spread: float) -> Hierarchy:
    fit = _integrated(events, trials, spread, by_margins(events, trials))
    tightest = fit.t.argmin()
    a, b = shapes_at(fit.centre[tightest], fit.t[tightest])
    if rounding_scale(events, trials, float(a), float(b)) > 1e12:
        return _integrated(events, trials, spread, by_groups(events, trials))
    return fit


def _integrated(events: Ints, trials: Ints, spread: float, likelihood: LogLikelihood) -> Hierarchy:
    """The midpoint rule on rows of equal t, each row spanning its own range of centres."""
    hits, misses = events.sum(dtype=np.float64) + 0.5, (trials - events).sum(dtype=np.float64) + 0.5
    overall = np.log(hits / misses)
    own = np.log((events + 0.5) / (trials - events + 0.5))
    widest = min(own.min(), overall) - 7 * _CENTRE_SD, max(own.max(), overall) + 7 * _CENTRE_SD
    # Rows are even in u, with t = unit sinh(u): below the centre's own error, t hardly matters.
    unit = min(np.sqrt(1 / hits + 1 / misses), spread)

    def log_posterior(centre: Floats, u: Floats) -> Floats:
        t = unit * np.sinh(u)
        prior = (
            np.log(np.cosh(u)) - (t / spread) ** 2 / 2 - ((centre - overall) / _CENTRE_SD) ** 2 / 2
        )
        total: Floats = prior + likelihood(*shapes_at(centre, t))
        return total

    def row_ranges(u: Floats) -> tuple[Floats, Floats, Floats]:
        low, high = np.full(len(u), widest[0]), np.full(len(u), widest[1])
        return _zoom(lambda centre, rows: log_posterior(centre, u[rows, None]), low, high)

    def row_masses(u: Floats, _: Ints) -> Floats:
        low, high, peak = row_ranges(u[0])
        return (peak + np.log(high - low))[None]

    (first,), (last,), _ = _zoom(row_masses, np.zeros(1), np.arcsinh([_LARGEST_T / unit]))
    count = int(np.clip((last - first) / 0.15, 20, 120))
    u = first + (last - first) * (np.arange(count) + 0.5) / count
    low, high, peak = row_ranges(u)
    deepest = peak.max() - FAR_DEPTH
    while peak[-1] > deepest and len(u) < count + _MAX_FAR_ROWS:
        further = u[-1] + (u[1] - u[0]) * np.arange(1, 25)
        if not (further := further[unit * np.sinh(further) < _LARGEST_T]).size:
            break
        low, high, peak = np.hstack([[low, high, peak], row_ranges(further)])
        u = np.append(u, further)
    u, low, high, peak = (each[peak > deepest] for each in (u, low, high, peak))
    t = unit * np.sinh(u)
    # A row's Betas blend into a smooth density only if they are as close as they are wide.
    sizes = np.clip(np.ceil((high - low) / t), *_NODES_PER_ROW).astype(np.int64)
    row = np.repeat(np.arange(len(u)), sizes)
    step = ((high - low) / sizes)[row]
    centre = low[row] + step * (np.arange(len(row)) - (np.cumsum(sizes) - sizes)[row] + 0.5)
    log_weight = log_posterior(centre, u[row]) + np.log(step)
    weight = np.exp(log_weight - log_weight.max())
    kept = log_weight - np.log(step) > peak[row] - _DEPTH - 2
    width = np.where(sizes[row] == _NODES_PER_ROW[1], np.maximum(t[row], step), t[row])
    return Hierarchy(
        weight[kept] / weight[kept].sum(), centre[kept], np.maximum(width[kept], _SMALLEST_T)
    )


def _zoom(
    log_density: Callable[[Floats, Ints], Floats], low: Floats, high: Floats
) -> tuple[Floats, Floats, Floats]:
    """For each row, narrow low..high to where the density is near its peak. Also gives the peak."""
    peak, rows = np.empty(len(low)), np.arange(len(low))
    while rows.size:
        start, step = low[rows], (high - low)[rows] / _ZOOM_POINTS
        values = log_density(start[:, None] + step[:, None] * (np.arange(_ZOOM_POINTS) + 0.5), rows)
        peak[rows] = values.max(axis=1)
        near = values >= peak[rows, None] - _DEPTH
        first = np.maximum(near.argmax(axis=1) - 0.5, 0)
        last = np.minimum(_ZOOM_POINTS - near[:, ::-1].argmax(axis=1) + 0.5, _ZOOM_POINTS)
        low[rows], high[rows] = start + first * step, start + last * step
        rows = rows[(last - first < 0.55 * _ZOOM_POINTS) & (step > 1e-11)]
    return low, high, peak
