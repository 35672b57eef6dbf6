"""A slow drift: since its last jump, the rate has moved along a line for some or all of the time.

Steps alone would follow such a rate like a staircase, and always lag behind it. The line is in
the logit, and may bow. Its evidence is by Laplace's approximation.
"""

from dataclasses import dataclass
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit, rel_entr

from howsure.distributions.betas import Betas
from howsure.models.trend.steps import ChangePoints
from howsure.numerics.arrays import Floats, Ints, log_sum
from howsure.numerics.series import log_likelihood_peak

_SHORTEST = 5
_BINS = 24
_STARTS_TRIED = 8
_PRIOR_ODDS = 0.5
"""For a drift against a steady rate."""
_RISE_SD = 1.0
"""Of the prior for the logit's whole rise or fall."""
_BOWS = {0.2: 0.9, 1.0: 0.1}
"""The same for a slight bow and a deep one, each with its chance."""
_NEWTON_STEPS = 30
_END_CHECKED = 1000
_LOG_MISFIT = 6.0


class _Lines(NamedTuple):
    """Each is level from `start` to `bend`, moves until `stop`, and is level again after that."""

    start: Ints
    bend: Ints
    stop: Ints
    bow_sd: Floats

    def terms(self, periods: Floats) -> Floats:
        """For each line, the regressors (rows) at its periods (columns)."""
        x = np.clip((periods - self.bend[:, None]) / (self.stop - self.bend)[:, None], 0, 1)
        bows = (self.bow_sd[:, None] * x * (1 - x) * (2 * x - 1) ** power for power in range(3))
        return np.stack([np.ones_like(x), _RISE_SD * x, *bows], axis=1)


@dataclass(frozen=True, eq=False)
class Slope:
    """The likely lines since one jump. `start`, `bend` and `stop` are those of the likeliest."""

    start: int
    bend: int
    stop: int
    log_odds: float
    """Against all the ways of stepping."""
    log_odds_on_steady: float
    """Against a steady rate since `start`."""
    lines: _Lines
    shares: Floats
    coefficients: Floats
    covariances: Floats

    def rates(self, periods: Ints) -> Betas:
        """For each period, the Beta with the mode and curvature of the fitted logit."""
        terms = self.lines.terms(periods.astype(np.float64))
        logits = (self.coefficients[:, None] @ terms)[:, 0]
        within = (terms * (self.covariances @ terms)).sum(axis=1)
        logit = self.shares @ logits
        variance = self.shares @ (within + (logits - logit) ** 2)
        return Betas.single(1 / (variance * expit(-logit)), 1 / (variance * expit(logit)))


def fit_slope(series: ChangePoints) -> Slope | None:
    """The likeliest drift. None if there are too few periods, or it misses the last ones."""
    if np.count_nonzero(series.trials) < _SHORTEST:
        return None
    lines, priors = _candidates(series)
    log_bf, coefficients, covariances = _regressions(*_binned(series, lines))
    on_steady = np.log(_PRIOR_ODDS * priors) + log_bf
    log_odds = log_sum(series.last_start[:, lines.start]) + on_steady
    best = int(log_odds.argmax())
    own = np.flatnonzero((lines.start == lines.start[best]) & (log_odds > log_odds[best] - 7))
    slope = Slope(
        int(lines.start[best]),
        int(lines.bend[best]),
        int(lines.stop[best]),
        float(log_sum(log_odds)),
        float(log_sum(on_steady[own])),
        _Lines._make(each[own] for each in lines),
        np.exp(on_steady[own] - log_sum(on_steady[own])),
        coefficients[own],
        covariances[own],
    )
    return None if _misses_the_end(series, slope) else slope


def _candidates(series: ChangePoints) -> tuple[_Lines, Floats]:
    """The lines to try, and each one's prior chance given its start.

    They turn at periods that lie ever closer together towards now. Lines that level off or bow
    deeply are tried only where the rate has plainly moved.
    """
    last, filled = len(series.events) - 1, np.cumsum(series.trials > 0).tolist()
    turns = sorted({last - round(last * 0.72**power) for power in range(1, 20)} - {last})
    has_moved, lines, priors = bool(series.steps), [], []
    for start in (0, *(step.at for step in series.steps[-_STARTS_TRIED:])):
        spans = combinations([start, *(each for each in turns if each > start), last], 2)
        own = [
            (start, bend, stop, bow_sd)
            for (bend, stop), bow_sd in product(spans, [*_BOWS][: 1 + has_moved])
            if filled[stop] - filled[bend] >= _SHORTEST - 1
            and (stop == last or (has_moved and last - stop >= max(_SHORTEST, (stop - bend) / 4)))
        ]
        # Equal chances for the four kinds: moving from the start or later, and until now or not.
        kinds = np.array([2 * (bend == start) + (stop == last) for _, bend, stop, _ in own], int)
        weights = np.array([_BOWS[bow_sd] for *_, bow_sd in own])
        totals = np.bincount(kinds, weights)
        lines += own
        priors += (weights / totals[kinds] / np.count_nonzero(totals)).tolist()
    return _Lines._make(map(np.array, zip(*lines, strict=True))), np.array(priors)


def _binned(series: ChangePoints, lines: _Lines) -> tuple[Floats, Floats, Floats]:
    """For each line: the events, trials and regressors of its two level parts and its bins."""
    end, bend = len(series.events), lines.bend[:, None]
    moving = bend + (lines.stop[:, None] + 1 - bend) * np.arange(_BINS + 1) // _BINS
    cuts = np.column_stack([lines.start, moving, np.full(len(bend), end)])
    events, trials = series.counts(cuts[:, :-1], cuts[:, 1:])
    moments = np.diff(np.append(0, np.cumsum(series.trials * np.arange(end)))[cuts])
    # Half an event and half a non-event in the middle keep a line with none of either finite.
    middle = moments.sum(axis=1) / trials.sum(axis=1)
    periods = np.column_stack([moments / np.where(trials > 0, trials, 1), middle])
    extra = np.ones(len(bend))
    return (
        np.column_stack([events, extra / 2]),
        np.column_stack([trials, extra]),
        lines.terms(periods),
    )


def _regressions(y: Floats, n: Floats, terms: Floats) -> tuple[Floats, Floats, Floats]:
    """Logistic regressions with standard normal priors on all but the level.

    For each: the log Bayes factor against the level alone, the coefficients, and their covariance.
    """
    events, trials = y.sum(axis=1), n.sum(axis=1)
    penalty = np.diag(np.arange(terms.shape[1]) > 0).astype(np.float64)
    coefficients = np.zeros(terms.shape[:2])
    coefficients[:, 0] = np.log(events / (trials - events))
    for _ in range(_NEWTON_STEPS):
        logits = (coefficients[:, None] @ terms)[:, 0]
        rate = expit(logits)
        score = (terms @ (y - n * rate)[..., None])[..., 0] - coefficients @ penalty
        precision = (terms * (n * rate * expit(-logits))[:, None]) @ terms.swapaxes(1, 2)
        covariances = np.linalg.inv(precision + penalty)
        step = (covariances @ score[..., None])[..., 0]
        if (step * score).sum(axis=1).max() < 1e-4:
            break
        coefficients += step / np.maximum(np.abs(step[:, None] @ terms).max(axis=2) / 2, 1)
    fit = (y * log_expit(logits) + (n - y) * log_expit(-logits)).sum(axis=1)
    gain = fit - log_likelihood_peak(events, trials) - 0.5 * (coefficients[:, 1:] ** 2).sum(axis=1)
    log_bf = gain + 0.5 * np.linalg.slogdet(covariances[:, 1:, 1:])[1]
    return log_bf, np.asarray(coefficients), np.asarray(covariances)


def _misses_the_end(series: ChangePoints, slope: Slope) -> bool:
    """A long drift can outweigh a jump at its end, which is just what matters now."""
    periods = np.arange(slope.start, len(series.events))[: -_END_CHECKED - 1 : -1]
    events, trials = series.events[periods], series.trials[periods]
    expected = trials * slope.rates(periods).mean
    y, n, fitted = (np.cumsum(each) for each in (events, trials, expected))
    return bool((rel_entr(y, fitted) + rel_entr(n - y, n - fitted)).max() > _LOG_MISFIT)
