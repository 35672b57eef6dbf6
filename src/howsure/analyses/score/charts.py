"""Scored cases in charts."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from howsure.display.chart import Area, Axis, Chart, Curve, Dots, Intervals, Layer, Marker, Style
from howsure.display.formats import number, rate, setting
from howsure.models.calibration import Bin, Calibration

if TYPE_CHECKING:
    from howsure.analyses.score.function import Scored

_RARE = 0.02
_UNIT = (-0.02, 1.02)


def score_text(score: float) -> str:
    """A score or threshold, with the digits that keep it from reading as 1."""
    exact = f"{score:.12g}"
    return exact if len(exact) <= 9 or score >= 0.999 else f"{score:.4g}"


def score_charts(r: Scored) -> list[Chart]:
    charts = [_threshold_chart(r)]
    if r.reliability:
        charts.insert(0 if r.miscalibrated else 1, _reliability_chart(r, r.reliability))
    return [*charts, _map_chart(r.calibration)] if r.calibration else charts


def _threshold_chart(r: Scored) -> Chart:
    cells = r._cells
    false_positives, false_negatives = cells.mistakes_by_threshold()
    if r.costs and r.expected_cost is not None and r.minimum_cost is not None:
        losses = r.costs.of(false_positives, false_negatives) / r.cases
        what, chosen, best, text = "cost per case", r.expected_cost, r.minimum_cost, number
    else:
        losses = (false_positives + false_negatives) / r.cases
        what, chosen, best, text = "error", r.expected_error, r.minimum_error, rate
    # The loss is level between one score and the next.
    x, y = np.repeat([0, *cells.scores, 1], 2)[1:-1], np.repeat(losses, 2)
    least = min(each for each in (r.threshold, r.best_threshold) if each > 0)
    across = Axis("Threshold", limits=_UNIT)
    if least < _RARE:
        across = Axis("Threshold (log scale)", limits=(least / 30, 1.1), log=True)
        x = np.maximum(x, least / 1000)
    # With rare events, flagging everything would dwarf all the choices that matter.
    top = min(losses.max(), 4 * max(chosen, min(losses[0], losses[-1]))) or losses.max() or 1
    layers: list[Layer] = [Curve(x, y, f"Expected {what}")]
    if r.review and r.review.cases:
        band = [max(r.review.low, x[0]), r.review.high]
        layers.append(Area(band, [1.08 * top] * 2, "Worth a review", style="third"))
    marks = (
        f"{score_text(r.threshold)} ({text(chosen)})",
        f"{score_text(r.best_threshold)} ({text(best)})",
    )
    is_best = r.threshold == r.best_threshold
    layers += [
        Marker(r.threshold, f"Chosen: {marks[0]}"),
        Dots([r.best_threshold], [best], f"Best: {marks[1]}", "second"),
    ]
    return Chart(
        f"The expected {what} at each threshold"
        + ", if the scores were right" * bool(r.miscalibrated),
        across,
        Axis(f"Expected {what}", "number" if r.costs else "rate", (0, 1.08 * top)),
        layers,
        f"The chosen threshold is {marks[0]}, "
        + ("which is the best." if is_best else f"and the best is {marks[1]}."),
    )


def _reliability_chart(r: Scored, bins: tuple[Bin, ...]) -> Chart:
    # Bins of rare events would all sit in one corner of plain axes.
    rare = sum(each.cases for each in bins if 0 < each.mean_score < _RARE)
    log = rare > 0.75 * r.labelled
    floor = min(each.mean_score or 1 for each in bins) / 10 if log else 0
    limits = (floor, 1.1) if log else _UNIT
    layers: list[Layer] = [Curve([floor, 1], [floor, 1], "Calibrated", "third")]
    kinds: tuple[tuple[bool, str, Style], ...] = (
        (False, f"Observed, with {setting(r.level)} interval", "main"),
        (True, "Too far off for chance", "second"),
    )
    for off, label, style in kinds:
        rows = [
            (b.mean_score, b.lower, b.upper, b.observed) for b in bins if b.miscalibrated == off
        ]
        if rows:
            position, low, high, centre = np.maximum(np.transpose(rows), floor)
            layers.append(Intervals(position, low, high, centre, label, style, upright=True))
    scale = " (log scale)" * log
    return Chart(
        "Do the scores mean what they say?",
        Axis(f"Mean score in each bin{scale}", limits=limits, log=log),
        Axis("Share that were events", "rate", limits, log),
        layers,
        f"{sum(each.miscalibrated for each in bins)} of {len(bins)} bins of scores are clearly off "
        "the line on which calibrated scores would lie.",
    )


def _map_chart(calibration: Calibration) -> Chart:
    scores = calibration.scores
    mended = calibration(scores)
    return Chart(
        "How the scores were mended",
        Axis("Original score", limits=_UNIT),
        Axis("Mended score", limits=_UNIT),
        [Curve([0, 1], [0, 1], "Unchanged", "third"), Curve(scores, mended, "The fitted map")],
        f"Scores from 0 to 1 become {score_text(mended[0])} to {score_text(mended[-1])}.",
    )
