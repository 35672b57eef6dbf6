"""The model behind `studies`, summed over a plain dense grid with SciPy alone."""

import numpy as np
from scipy import special, stats


class DenseGrid:
    """The two parameters, given earlier studies and any new counts of one further study."""

    def __init__(self, studies, spread, new=(0, 0), rows=100, columns=200):
        self.new, self.spread = new, spread
        self.counts = np.array([*studies, new], dtype=float)
        events, trials = self.counts[:-1].sum(axis=0)
        self.overall = special.logit((events + 0.5) / (trials + 1))
        # t is 0.001 sinh(u). The rows of equal t close in on wherever the mass turns out to be.
        first, last = 0.0, np.arcsinh(30_000)
        for _ in range(2):
            u, height = _midpoints(first, last, rows)
            low, high = np.full((2, rows), [[-45.0], [45.0]])
            for _ in range(5):
                centre, width = _midpoints(low, high, 40)
                log_mass = self._log_density(centre, u) + np.log(width * height)
                low, high = _where_it_matters(centre, width, log_mass)
            first, last = _where_it_matters(u, height, log_mass.max(axis=0))
            first = max(first, 0)
        centre, width = _midpoints(low, high, columns)
        log_mass = self._log_density(centre, u) + np.log(width * height)
        matters = log_mass > log_mass.max() - 22
        self.log_total, self.weight = (
            special.logsumexp(log_mass),
            special.softmax(log_mass[matters]),
        )
        self.a, self.b = self.a[matters] + new[0], self.b[matters] + new[1] - new[0]

    def _log_density(self, centre, u):
        t, mean = 0.001 * np.sinh(u), special.expit(centre)
        self.a, self.b = 1 / (t**2 * special.expit(-centre)), 1 / (t**2 * mean)
        total = np.log(np.cosh(u)) + stats.halfnorm.logpdf(t, scale=self.spread)
        total = total + stats.norm.logpdf(centre, self.overall, 2)
        for events, trials in self.counts:
            total += _log_rising(self.a, events) + _log_rising(self.b, trials - events)
            total -= _log_rising(self.a + self.b, trials)
        return total

    @property
    def mean(self):
        return self.weight @ (self.a / (self.a + self.b))

    def below(self, rate):
        return self.weight @ special.betainc(self.a, self.b, rate)

    def above(self, rate):
        return self.weight @ special.betaincc(self.a, self.b, rate)

    def log_chance(self, before):
        """Of the new counts, where `before` is the grid without them."""
        events, trials = self.new
        orderings = -special.betaln(events + 1, trials - events + 1) - np.log1p(trials)
        return self.log_total - before.log_total + orderings


def _midpoints(low, high, count):
    step = (high - low) / count
    return low + np.multiply.outer(np.arange(count) + 0.5, step), step


def _where_it_matters(points, step, log_mass):
    matters = np.where(log_mass > log_mass.max(axis=0) - 25, points, np.nan)
    return np.nanmin(matters, axis=0) - step, np.nanmax(matters, axis=0) + step


def _log_rising(shape, count):
    """log Gamma(shape + count) - log Gamma(shape), by Stirling's series where they cancel."""
    end = shape + count
    series = (shape - 0.5) * np.log1p(count / shape) + count * (np.log(end) - 1)
    series += (1 / end - 1 / shape) / 12
    return np.where(shape > 1000, series, special.gammaln(end) - special.gammaln(shape))
