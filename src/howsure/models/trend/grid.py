"""Rates to integrate over: Gauss-Legendre panels in the logit, fine wherever a level could lie.

Keeping a Beta for every period where the level might have started would cost the square of the
number of periods, and on a steady rate none of them is small enough to drop. On these nodes the
same sums take a fixed amount of work per period.
"""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial import legendre
from scipy.special import expit, softmax

from howsure.distributions.betas import Betas
from howsure.lazy import lazy
from howsure.numerics.arrays import Floats, Ints
from howsure.numerics.beta import Point
from howsure.numerics.search import solve
from howsure.numerics.series import log_likelihood_ratio, positions

_NODES, _WEIGHTS = legendre.leggauss(16)
_TO_SERIES = legendre.legvander(_NODES, len(_NODES) - 1) * (np.arange(len(_NODES)) + 0.5)
"""From the masses at a panel's nodes to the Legendre series of its density."""

# Sixteen nodes integrate a normal curve over eight standard deviations to 1e-10.
_PANEL_SDS = 8.0
_WIDEST_PANEL = 2.0
# A stretch of periods has up to this many times the trials of the largest window inside it.
_STRETCH_OVER_WINDOW = 3.0
# A window whose halves differ by this log likelihood ratio cannot have one rate.
_SURELY_SPLIT = 70.0
_LOG_TAIL = 28.0
_NEGLIGIBLE = 1e-6


@dataclass(frozen=True, eq=False)
class LogitGrid:
    edges: Floats

    @classmethod
    def for_series(cls, events: Floats, trials: Floats, prior: Betas) -> "LogitGrid":
        y, n = _steady_windows(events, trials)
        a, b = (prior.a + y).ravel(), (prior.b + (n - y)).ravel()
        finer = np.sqrt(np.clip(trials.sum() / np.maximum(n, 1), 1, _STRETCH_OVER_WINDOW))
        # Below a shape of 1, the bend stays where it is and only the tail grows longer.
        bend_a, bend_b = np.maximum(a, 1), np.maximum(b, 1)
        centre, sd = np.log(bend_a / bend_b), np.sqrt(1 / bend_a + 1 / bend_b)
        # Widths are powers of two, so that windows which are alike ask for the same edges.
        most = np.minimum(_PANEL_SDS * sd / np.tile(finer, len(prior.a)), _WIDEST_PANEL)
        width = np.exp2(np.floor(np.log2(most)))
        panels = np.unique(np.floor(centre / width) + 1j * width)
        place, width = panels.real, panels.imag
        near = place + np.arange(-2, 4)[:, None]
        far = 4 * np.floor((place + np.array([[-4], [8]])) / 4)
        edges = np.unique(np.concatenate([near, far]) * width)
        left = _tail(edges[0] - edges[1], (centre - _LOG_TAIL / a).min() - edges[0])
        right = _tail(edges[-1] - edges[-2], (centre + _LOG_TAIL / b).max() - edges[-1])
        return cls(np.concatenate([edges[0] + left[::-1], edges, edges[-1] + right]))

    def halved(self) -> "LogitGrid":
        return LogitGrid(np.union1d(self.edges, self.edges[:-1] + self._halves[:, 0]))

    @lazy
    def rates(self) -> Point:
        return Point.at_logit((self.edges[:-1, None] + self._halves * (_NODES + 1)).ravel())

    @property
    def weights(self) -> Floats:
        """For a density of the logit."""
        return (self._halves * _WEIGHTS).ravel()

    def summary(self, masses: Floats, level: float, others: Betas | None) -> Floats:
        """The mean and the interval's ends, for each row of masses at the nodes, which add up to 1.

        `others` are mixed in first. Their weights add up to 1 at most, and a row keeps the rest.
        """
        own = np.ones(len(masses))
        if others is not None:
            weights = np.exp(others.log_weight)
            own = np.maximum(1 - weights.sum(axis=0), 0)
            logs = others.a[..., None] * self.rates.log_x + others.b[..., None] * self.rates.log_y
            theirs = softmax(logs + np.log(self.weights), axis=2)
            masses = own[:, None] * masses + (weights[..., None] * theirs).sum(axis=0)
        ends = (self._quantiles(masses, (1 + side * level) / 2) for side in (-1, 1))
        figures = np.array([masses @ self.rates.x, *ends])
        # The nodes are placed for steady rates, and may be too far apart where none fits.
        if others is not None and (alone := own < _NEGLIGIBLE).any():
            exact = others.take(alone).normalised
            figures[:, alone] = exact.mean, *exact.central_interval(level)
        return figures

    def _quantiles(self, masses: Floats, p: float) -> Floats:
        rows = np.arange(len(masses))
        by_panel = masses.reshape(len(masses), -1, len(_NODES))
        totals = by_panel.sum(axis=2)
        running = totals.cumsum(axis=1)
        panel = (running[:, :-1] < p).sum(axis=1)
        own = np.maximum(totals[rows, panel], 1e-300)
        wanted = np.clip((p - running[rows, panel]) / own + 1, 0, 1)
        density = (by_panel[rows, panel] @ _TO_SERIES).T / own
        below = legendre.legint(density, lbnd=-1)

        def newton(x: Floats, index: Ints) -> tuple[Floats, Floats, float]:
            value, slope = (legendre.legval(x, each[:, index], False) for each in (below, density))
            return value - wanted[index], np.asarray(slope, np.float64), 1e-6

        inside = solve(newton, 2 * wanted - 1, -1.0, 1.0, 1e-9).clip(-1, 1)
        rates: Floats = expit(self.edges[panel] + self._halves[panel, 0] * (inside + 1))
        return rates

    @property
    def _halves(self) -> Floats:
        return np.diff(self.edges)[:, None] / 2


def _steady_windows(events: Floats, trials: Floats) -> tuple[Floats, Floats]:
    """The counts of each period, and of each run of 2, 4, 8... that could have one rate."""
    periods = len(events)
    halves = 2 ** np.arange(periods.bit_length())
    level, place = positions(-(-periods // halves))
    cuts = np.minimum((place + np.arange(3)[:, None]) * halves[level], periods)
    (y0, y1), (n0, n1) = (
        np.diff(np.append(0, np.cumsum(each))[cuts], axis=0) for each in (events, trials)
    )
    steady = log_likelihood_ratio(y0, n0, y1, n1) < _SURELY_SPLIT
    return np.append(events, (y0 + y1)[steady]), np.append(trials, (n0 + n1)[steady])


def _tail(last_width: float, reach: float) -> Floats:
    """Ever wider steps in the direction of `last_width`, until they cover `reach`."""
    steps = np.ceil(np.log2(max(reach / last_width, 0) + 1))
    return np.cumsum(last_width * 2 ** np.arange(steps))
