"""A slow drift: since its last jump, the rate has moved along a line for some or all of the time.

Steps alone would follow such a rate like a staircase, and always lag behind it. The line is in
the logit, and may bow, or end in a jump. Its evidence is by Laplace's approximation.
"""

import math
from collections import Counter, defaultdict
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
"""For a drift against a steady rate, and as much again for a faint one."""
_LAST_JUMP_ODDS = 0.15
"""For a faint jump into the last period, against a drift."""
_FAINT_SDS = 2.5
_RISE_VARIANCE = 12
"""Over evenly spread trials, a line's whole rise has this many times the variance of its level."""
_BOWS = {0.2: 0.9, 1.0: 0.1}
"""The prior's standard deviation for a slight bow and a deep one, each with its chance."""
_NEWTON_STEPS = 30
_END_CHECKED = 1000
_LOG_MISFIT = 6.0
_LOG_HOPELESS = 40.0

_Priors = dict[tuple[int, int, int, float, float, float], float]
"""Lines to try, each as a row of `_Lines`, with its prior chance given its start."""


class _Lines(NamedTuple):
    """Each is level from `start` to `bend`, moves until `stop`, and is level again after that.

    The last three fields are the priors' standard deviations, in the logit: for the whole rise or
    fall, for its bow, and for a jump just after `stop`.
    """

    start: Ints
    bend: Ints
    stop: Ints
    rise: Floats
    bow: Floats
    jump: Floats

    def terms(self, periods: Floats) -> Floats:
        """For each line, the regressors (rows) at its periods (columns)."""
        _, bend, stop, rise, bow, jump = (each[:, None] for each in self)
        x = np.clip((periods - bend) / (stop - bend), 0, 1)
        arch, tilt = bow * x * (1 - x), 2 * x - 1
        terms = [np.ones_like(x), rise * x, arch, arch * tilt, arch * tilt**2]
        return np.stack(terms + [jump * (periods > stop + 0.5)] * bool(jump.any()), axis=1)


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

    def jumps(self, periods: int) -> Floats:
        """The chance that each period starts a new rate, after `start`."""
        chances = self.shares * (self.lines.jump > 0)
        return np.bincount(self.lines.stop + 1, chances, periods + 1)[:periods].astype(np.float64)


class Slopes(NamedTuple):
    """Each is None if there are too few periods, or it misses the last ones."""

    smooth: Slope | None
    ending_in_a_jump: Slope | None


def fit_slopes(series: ChangePoints, use_prior: bool) -> Slopes:
    """With `use_prior`, the prior for a new rate is also that for the middle of a line."""
    if np.count_nonzero(series.trials) < _SHORTEST:
        return Slopes(None, None)
    smooth = _fit(series, _smooth_lines(series), use_prior)
    lines = _faint_jumps(series, smooth.start)
    if smooth.log_odds_on_steady > 0:
        lines |= _drifts_that_jump(series, smooth)
    broken = _fit(series, lines, use_prior) if lines else None
    return Slopes._make(
        None if each is None or _misses_the_end(series, each) else each for each in (smooth, broken)
    )


def _fit(series: ChangePoints, tried: _Priors, use_prior: bool) -> Slope:
    lines = _Lines._make(map(np.array, zip(*tried, strict=True)))
    priors = np.array([*tried.values()])
    starts = series.last_start[:, lines.start]
    # Without a prior, half an event and half a non-event keep a line with none of either finite.
    shapes = np.full((2, len(priors)), 0.5)
    if use_prior:
        shapes = np.array([series.prior.a, series.prior.b])[:, starts.argmax(axis=0), 0]
        # A line moves no further than two rates from that prior would lie apart.
        reach = np.minimum(np.sqrt(2 / shapes[0] + 2 / shapes[1]), 1)
        lines = lines._replace(
            rise=lines.rise * reach, bow=lines.bow * reach, jump=lines.jump * reach
        )
    y, n, periods = _binned(series, lines, *shapes)
    # No line fits better than a rate for each bin, which rules out most of those across a step.
    log_start, peaks = log_sum(starts), log_likelihood_peak(y, n).sum(axis=1)
    ceiling = log_start + peaks - log_likelihood_peak(y.sum(axis=1), n.sum(axis=1))
    kept = ceiling > log_start.max() - _LOG_HOPELESS
    lines = _Lines._make(each[kept] for each in lines)
    log_bf, coefficients, covariances = _regressions(y[kept], n[kept], lines.terms(periods[kept]))
    on_steady = np.log(_PRIOR_ODDS * priors[kept]) + log_bf
    log_odds = log_start[kept] + on_steady
    best = int(log_odds.argmax())
    own = np.flatnonzero((lines.start == lines.start[best]) & (log_odds > log_odds[best] - 7))
    total = float(log_sum(on_steady[own]))
    return Slope(
        int(lines.start[best]),
        int(lines.bend[best]),
        int(lines.stop[best]),
        float(log_sum(log_odds)),
        total,
        _Lines._make(each[own] for each in lines),
        np.exp(on_steady[own] - total),
        coefficients[own],
        covariances[own],
    )


def _turns(last: int) -> list[int]:
    """The periods at which a line may turn. They lie ever closer together towards now."""
    return sorted({last - round(last * 0.72**power) for power in range(1, 20)} - {last})


def _smooth_lines(series: ChangePoints) -> _Priors:
    """Lines that level off or bow deeply are tried only where the rate has plainly moved."""
    last, filled = len(series.events) - 1, np.cumsum(series.trials > 0).tolist()
    turns, has_moved = _turns(last), bool(series.steps)
    lines: _Priors = defaultdict(float)
    for start in (0, *(step.at for step in series.steps[-_STARTS_TRIED:])):
        spans = [
            (bend, stop)
            for bend, stop in combinations([start, *(x for x in turns if x > start), last], 2)
            if filled[stop] - filled[bend] >= _SHORTEST - 1
            and (stop == last or (has_moved and last - stop >= max(_SHORTEST, (stop - bend) / 4)))
        ]
        # Equal chances for the four kinds: moving from the start or later, and until now or not.
        kinds = Counter((bend == start, stop == last) for bend, stop in spans)
        for (bend, stop), (bow, share) in product(spans, [*_BOWS.items()][: 1 + has_moved]):
            kind = bend == start, stop == last
            lines[start, bend, stop, 1.0, bow, 0.0] = share / kinds[kind] / len(kinds)
        if (start, last) in spans:
            faint = _faint(series, start, _RISE_VARIANCE)
            lines[start, start, last, faint, faint, 0.0] += 1.0
    return lines


def _faint(series: ChangePoints, start: int, variance: float = 1) -> float:
    """The size of a move that the periods from `start` on can only just show, in the logit.

    Those are the moves that a steady rate would hide. `variance` is that of the move's estimate
    over that of the level's.
    """
    events, trials = series.counts(start, len(series.events))
    return min(
        _FAINT_SDS * math.sqrt(variance / (events + 1) + variance / (trials - events + 1)), 1
    )


def _drifts_that_jump(series: ChangePoints, like: Slope) -> _Priors:
    """Together, they are as likely as the drifts that do not."""
    last, filled = len(series.events) - 1, np.cumsum(series.trials > 0)
    stops = {*_turns(last), last - 1, *(step.at - 1 for step in series.steps[-_STARTS_TRIED:])}
    rises = {1.0, _faint(series, like.start, _RISE_VARIANCE)}
    lines: _Priors = defaultdict(float)
    for bend, stop, bow, rise in product({like.start, like.bend}, stops, _BOWS, rises):
        if filled[stop] - filled[bend] >= _SHORTEST - 1 and filled[stop] < filled[last]:
            for jump in (1.0, _faint(series, stop + 1)):
                # The latest jumps are the ones that matter now, and the hardest to see.
                lines[like.start, bend, stop, rise, bow * rise, jump] += _BOWS[bow] / (last - stop)
    total = sum(lines.values())
    return {line: weight / total for line, weight in lines.items()}


def _faint_jumps(series: ChangePoints, start: int) -> _Priors:
    """Level lines that end in a small jump, to which the steps' wide prior gives little chance.

    Periods too thin to show a small jump are left to the steps. They could never rule one out,
    and no steady rate would get a verdict.
    """
    last = len(series.events) - 1
    return {
        (start, start, stop, 0.0, 0.0, jump): _LAST_JUMP_ODDS / (last - stop)
        for stop in {*_turns(last), last - 1}
        if stop > start and (jump := _faint(series, stop + 1)) < 1
    }


def _binned(
    series: ChangePoints, lines: _Lines, a: Floats, b: Floats
) -> tuple[Floats, Floats, Floats]:
    """For each line: the events, trials and mean period of its two level parts and its bins.

    The prior's shapes come last, as events and non-events in the middle of the trials.
    """
    end, bend = len(series.events), lines.bend[:, None]
    moving = bend + (lines.stop[:, None] + 1 - bend) * np.arange(_BINS + 1) // _BINS
    cuts = np.column_stack([lines.start, moving, np.full(len(bend), end)])
    events, trials = series.counts(cuts[:, :-1], cuts[:, 1:])
    moments = np.diff(np.append(0, np.cumsum(series.trials * np.arange(end)))[cuts])
    middle = moments.sum(axis=1) / trials.sum(axis=1)
    periods = np.column_stack([moments / np.where(trials > 0, trials, 1), middle])
    return np.column_stack([events, a]), np.column_stack([trials, a + b]), periods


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
