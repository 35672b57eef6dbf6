"""A rate over time, drawn as a control chart."""

import numpy as np

from howsure.analyses.trend.history import History
from howsure.decision.claim import Claim
from howsure.display.chart import Area, Axis, Chart, Curve, Dots, Intervals, Layer, Marker
from howsure.display.formats import counted, rate, setting
from howsure.distributions.betas import Betas
from howsure.parsing import percent_text

_MOST_BARS = 400
_MOST_CHANGES = 40
_MOST_POINTS = 4000


def control_chart(history: History, title: str, claim: Claim | None) -> Chart:
    size, (mean, lower, upper, _) = len(history.names), history.levels
    level = setting(history.level)
    # Too many bars would be a smear, so neighbouring periods then share one.
    per_bar = -(-size // _MOST_BARS)
    starts = np.arange(0, size, per_bar)
    events, trials = (
        np.add.reduceat(each, starts) for each in (history.course.events, history.course.trials)
    )
    places = np.minimum(starts + (per_bar - 1) / 2, size - 1)[trials > 0]
    events, trials = events[trials > 0], trials[trials > 0]
    observed = events / trials
    low, high = Betas.single(events + 0.5, trials - events + 0.5).central_interval(history.level)
    low, high = np.minimum(low, observed), np.maximum(high, observed)
    each = "Each period" if per_bar == 1 else f"Every {per_bar:,} periods"

    # In an empty period, the mean leans towards the prior, which would look like a move.
    filled = np.flatnonzero(history.trials)
    mean = np.interp(np.arange(size), filled, mean[filled])
    shown = np.unique(np.linspace(filled[0], size - 1, _MOST_POINTS).round().astype(np.int64))
    x = np.concatenate([[filled[0] - 0.5], shown, [size - 0.5]])
    shown, in_steps = np.pad(shown, 1, "edge"), history.course.line is None
    layers: list[Layer] = [
        Intervals(places, low, high, observed, f"{each}, with its {level} interval", "third", True),
        Area(x, upper[shown], f"The level's {level} interval", lower[shown], steps=in_steps),
        Curve(x, mean[shown], "The fitted level", steps=in_steps),
    ]
    if steps := [step.at for step in history.course.steps[-_MOST_CHANGES:]]:
        at = np.array(steps)
        label = f"A change at {history.names[steps[0]]}" if len(steps) == 1 else "Changes"
        layers.append(Dots(at - 0.5, (mean[at - 1] + mean[at]) / 2, label, "second"))
    thresholds = claim.thresholds if claim else []
    layers += (Marker(t, f"Threshold: {percent_text(t)}", upright=False) for t in thresholds)

    # A few thin periods have bars so long that they would flatten the rest.
    solid = observed[trials >= np.median(trials) / 10]
    bottom = min(np.quantile(low, 0.1), solid.min(), mean.min(), *thresholds)
    top = max(np.quantile(high, 0.9), solid.max(), mean.max(), *thresholds)
    bottom, top = min(bottom, lower[-1]), max(top, upper[-1])
    room = max(0.08 * (top - bottom), 1e-13)
    return Chart(
        title,
        Axis("", limits=(-0.5, size - 0.5), ticks=history.names),
        Axis("Rate", "rate", (max(bottom - room, -room / 4), min(top + room, 1 + room / 4))),
        layers,
        f"Over {counted(size, 'period')}, with {counted(len(history.changes), 'change')}, the "
        f"fitted level goes from {rate(mean[0])} to {rate(mean[-1])}.",
    )
