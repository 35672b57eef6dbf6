"""Forest plots that stay readable from two segments to millions."""

from typing import Any

import numpy as np

from howsure.analyses.segments.decided import DecidedSegments
from howsure.analyses.segments.result import Segments
from howsure.decision.claim import end_text
from howsure.decision.verdict import VERDICTS
from howsure.display.chart import Axis, Chart, Dots, Intervals, Layer, Marker, Style
from howsure.display.formats import setting, span
from howsure.numerics.arrays import Ints
from howsure.results import wording

_ALL_IN_CHART = 40
_PER_LIST = 10
_IN_OVERVIEW = 150


def forest_plots(r: Segments, lists: list[Ints]) -> list[Chart]:
    """`lists` are the segments that the text lists, each with the most notable first."""
    size, lower = r.size, r.columns["lower"]

    def with_trials(rows: Ints) -> Ints:
        return np.asarray(rows[~np.isnan(lower[rows])])

    by_rank = with_trials(np.argsort(lower, kind="stable"))
    if not len(by_rank):
        return [Chart("No segment has any trials", Axis("Rate", "rate"), Axis(""), [], "Empty.")]
    if size <= _ALL_IN_CHART:
        rows = with_trials(r.worst_first if r.period_order is None else r.period_order)
        return [_forest(r, rows, "The rate in each segment", named=True)]
    firsts = np.concatenate([with_trials(rows)[:_PER_LIST] for rows in lists])
    notable = np.array(list(dict.fromkeys(firsts)))
    steps = np.linspace(0, len(by_rank) - 1, min(len(by_rank), _IN_OVERVIEW))
    spread = by_rank[steps.round().astype(np.int64)]
    title = (
        f"All {size:,} segments"
        if size <= _IN_OVERVIEW
        else f"{_IN_OVERVIEW} of the {size:,} segments, spread evenly"
    )
    return [
        _forest(r, notable, f"The {len(notable)} most notable of {size:,} segments", named=True),
        _forest(r, spread, f"{title}, from low to high", named=False),
    ]


def _forest(r: Segments, rows: Ints, title: str, *, named: bool) -> Chart:
    lower, upper, mean = (r.columns[name][rows] for name in ("lower", "upper", "mean"))
    position = np.arange(len(rows)) if named else np.linspace(1, r.size, len(rows))
    interval = f"mean and {setting(r.level)} interval"
    groups: list[tuple[Any, str, Style]] = [(slice(None), interval.capitalize(), "main")]
    thresholds: list[float] = []
    if isinstance(r, DecidedSegments):
        verdict = r.columns["verdict"][rows]
        groups = [
            (verdict == code, f"{name.capitalize()}: {interval}", wording.as_verdict(name))
            for code, name in enumerate(VERDICTS)
            if (verdict == code).any()
        ]
        thresholds = r.tested.thresholds
    layers: list[Layer] = [
        Intervals(
            position[some], lower[some], upper[some], mean[some], label, style, upright=not named
        )
        for some, label, style in groups
    ]
    layers += [Marker(end, f"Threshold: {end_text(end)}", upright=named) for end in thresholds]
    shown = r.figures[rows]
    ends = [lower.min(), upper.max(), *thresholds]
    if r.pooled and named:
        raw = shown["observed"].to_numpy()
        tried = ~np.isnan(raw)
        layers.append(Dots(raw[tried], position[tried], "Raw rate", 7))
        ends += [*raw[raw <= 3 * upper.max()]]
    # Rates of very different sizes are told apart only on a log scale.
    log = bool(upper.max() > 40 * np.quantile(upper, 0.25) > 0)
    low, high = min(ends), max(ends)
    margin = max((high - low) * 0.03, 1e-13 * high, 1e-200)
    floor = min([max(low, upper.min() / 100, 1e-200), *thresholds])
    limits = (floor / 1.5, min(high * 1.5, 1)) if log else (low - margin, high + margin)
    rates = Axis("Rate (log scale)" if log else "Rate", "rate", limits, log)
    alt = f"The means run from {span(mean.min(), mean.max())}. The table gives the figures."
    if named:
        return Chart(
            title, rates, Axis("", names=[*map(wording.whole_name, shown["name"])]), layers, alt
        )
    return Chart(title, Axis("Segments, ranked by the low end of the interval"), rates, layers, alt)
