"""A slow drift: since its last jump the rate held steady for a while, and then moved in a line.

Steps alone would follow such a rate like a staircase, and always lag behind it. The line is
straight in the logit, and its evidence is by Laplace's approximation.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit

from howsure.distributions.betas import Betas
from howsure.models.trend.steps import ChangePoints
from howsure.numerics.arrays import Floats, Ints, log_sum
from howsure.numerics.series import log_likelihood_peak

_SHORTEST = 5
_BINS = 24
_STARTS_TRIED = 12
_LOG_PRIOR_ODDS = np.log(0.5)
_RISE_SD = 1.0
"""Of the prior for the logit's whole rise or fall."""
_NEWTON_STEPS = 30


@dataclass(frozen=True, eq=False)
class Slope:
    """The arrays have an element for each period where the line might begin."""

    start: int
    """The first period after the last jump."""
    end: int
    log_odds: float
    """Against all the ways of stepping."""
    log_odds_on_steady: float
    """Against a steady rate since `start`."""
    bends: Ints
    shares: Floats
    lines: Floats
    """The logit at the bend, and its rise from there to the last period."""
    covariances: Floats

    @property
    def bend(self) -> int:
        return int(self.bends[self.shares.argmax()])

    def rates(self, periods: Ints) -> Betas:
        """For each period, the Beta with the mode and curvature of the fitted logit."""
        x = np.maximum(periods[:, None] - self.bends, 0) / (self.end - 1 - self.bends)
        logits, cov = self.lines[:, 0] + self.lines[:, 1] * x, self.covariances
        within = cov[:, 0, 0] + 2 * x * cov[:, 0, 1] + x * x * cov[:, 1, 1]
        logit = logits @ self.shares
        variance = (within + (logits - logit[:, None]) ** 2) @ self.shares
        return Betas.single(1 / (variance * expit(-logit)), 1 / (variance * expit(logit)))


def fit_slope(series: ChangePoints) -> Slope | None:
    """The likeliest drift up to now. None where there are too few periods to tell one."""
    end, filled = len(series.events), np.flatnonzero(series.trials)
    if len(filled) < _SHORTEST:
        return None
    latest = filled[-_SHORTEST]
    jumps = np.array([0, *(step.at for step in series.steps[-_STARTS_TRIED:])])
    jumps = jumps[jumps <= latest]
    later = np.unique(end - (end * 0.75 ** np.arange(1, 40)).round().astype(np.int64))
    later = later[later <= latest]
    which, bend = np.nonzero(later > jumps[:, None])
    starts, bends = np.append(jumps, jumps[which]), np.append(jumps, later[bend])
    # Half the prior is on a line from the jump itself.
    log_prior = -np.log(2 * np.append(np.ones(len(jumps)), np.bincount(which)[which]))

    log_bf, lines, covariances = _regressions(*_binned(series, starts, bends))
    on_steady = _LOG_PRIOR_ODDS + log_prior + log_bf
    log_odds = log_sum(series.last_start[:, starts]) + on_steady
    own = starts == starts[log_odds.argmax()]
    return Slope(
        int(starts[own][0]),
        end,
        float(log_sum(log_odds)),
        float(log_sum(on_steady[own])),
        bends[own],
        np.exp(on_steady[own] - log_sum(on_steady[own])),
        lines[own],
        covariances[own],
    )


def _binned(series: ChangePoints, starts: Ints, bends: Ints) -> tuple[Floats, Floats, Floats]:
    """A row per line: events, trials and place from 0 to 1, for its steady part and its bins."""
    end, bends = len(series.events), bends[:, None]
    cuts = np.hstack([starts[:, None], bends + (end - bends) * np.arange(_BINS + 1) // _BINS])
    events, trials = series.counts(cuts[:, :-1], cuts[:, 1:])
    moments = np.diff(np.append(0, np.cumsum(series.trials * np.arange(end)))[cuts])
    middle = moments / np.where(trials > 0, trials, 1)
    return events, trials, np.clip((middle - bends) / (end - 1 - bends), 0, 1)


def _regressions(y: Floats, n: Floats, x: Floats) -> tuple[Floats, Floats, Floats]:
    """Each row's logistic regression: the log Bayes factor for a slope, the line, its spread."""
    # Half an event and half a non-event in the middle keep a row with none of either finite.
    middle = (n * x).sum(axis=1) / n.sum(axis=1)
    y, n, x = (np.column_stack([a, b + 0 * middle]) for a, b in ((y, 0.5), (n, 1), (x, middle)))
    events, trials = y.sum(axis=1), n.sum(axis=1)
    design, penalty = np.stack([np.ones_like(x), x], axis=1), np.diag([0, _RISE_SD**-2])
    lines = np.column_stack([np.log(events / (trials - events)), 0 * middle])
    for _ in range(_NEWTON_STEPS):
        logits = (lines[:, None] @ design)[:, 0]
        rate = expit(logits)
        score = (design @ (y - n * rate)[..., None])[..., 0] - lines @ penalty
        precision = (design * (n * rate * expit(-logits))[:, None]) @ design.swapaxes(1, 2)
        covariances = np.linalg.inv(precision + penalty)
        step = (covariances @ score[..., None])[..., 0]
        if (step * score).sum(axis=1).max() < 1e-6:
            break
        lines = lines + step / np.maximum(np.abs(step).max(axis=1, keepdims=True) / 2, 1)
    fit = (y * log_expit(logits) + (n - y) * log_expit(-logits)).sum(axis=1)
    gain = fit - log_likelihood_peak(events, trials) - 0.5 * (lines[:, 1] / _RISE_SD) ** 2
    return gain + 0.5 * np.log(covariances[:, 1, 1] / _RISE_SD**2), lines, covariances
