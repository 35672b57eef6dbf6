"""Scored cases in charts."""

import numpy as np

from howsure.analyses.score.result import Scored
from howsure.display.chart import Area, Axis, Chart, Curve, Dots, Intervals, Layer, Marker, Style
from howsure.display.formats import number, rate, setting, significant
from howsure.models.calibration import Bin, Calibration
from howsure.models.scoring import ScoreCells
from howsure.numerics.arrays import Floats

_RARE = 0.02
_UNIT = (-0.02, 1.02)


def score_text(score: float) -> str:
    """A score or threshold, with the digits that keep it from reading as 1."""
    exact = significant(score, 12)
    return exact if len(exact) <= 9 or score >= 0.999 else significant(score, 4)


def score_charts(r: Scored) -> list[Chart]:
    charts = [_threshold_chart(r)]
    if r.reliability:
        charts.insert(0 if r.miscalibrated else 1, _reliability_chart(r, r.reliability))
    return [*charts, _recalibration_chart(r.calibration)] if r.calibration else charts


def _threshold_chart(r: Scored) -> Chart:
    what, text = ("cost per case", number) if r.costs else ("error", rate)
    if (seen := r.observed_best) is None:
        kind, best_at = "Expected", r.best_threshold
        chosen, best = r.expected_cost or r.expected_error, r.minimum_cost or r.minimum_error
    else:
        kind, best_at = "Observed", seen.threshold
        chosen, best = r.observed_cost or r.observed_error or 0, seen.cost or seen.error
    least = min((each for each in (r.threshold, best_at) if each > 0), default=1)
    across, left = Axis("Threshold", limits=_UNIT), 0.0
    if least < _RARE:
        across = Axis("Threshold (log scale)", limits=(least / 30, 1.1), log=True)
        left = least / 1000

    def steps(cells: ScoreCells) -> tuple[Floats, Floats]:
        """The loss is level from one cell to the next."""
        losses = cells.loss_by_threshold(r.error_costs) / cells.cases.sum()
        return np.repeat([0, *cells.start, 1], 2)[1:-1].clip(left), np.repeat(losses, 2)

    x, y = steps(r.expected_cells if seen is None else r.observed_cells)
    # With rare events, flagging everything would dwarf all the choices that matter.
    top = 1.08 * (min(y.max(), 4 * max(chosen, min(y[0], y[-1]))) or y.max() or 1)
    layers: list[Layer] = [Curve(x, y, f"{kind} {what}")]
    if seen is not None:
        layers.append(Curve(*steps(r.expected_cells), "What the scores promise", "third"))
    if r.review and r.review.cases and not r.miscalibrated:
        band = [max(r.review.low, left), r.review.high]
        layers.append(Area(band, [top] * 2, "Worth a review", style="third"))
    marks = f"{score_text(r.threshold)} ({text(chosen)})", f"{score_text(best_at)} ({text(best)})"
    layers += [
        Marker(r.threshold, f"Chosen: {marks[0]}"),
        Dots([best_at], [best], f"Best: {marks[1]}", "second"),
    ]
    return Chart(
        f"The {kind.lower()} {what} at each threshold",
        across,
        Axis(what.capitalize(), "number" if r.costs else "rate", (0, top)),
        layers,
        f"The chosen threshold is {marks[0]}, "
        + ("which is the best." if r.threshold == best_at else f"and the best is {marks[1]}."),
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


def _recalibration_chart(calibration: Calibration) -> Chart:
    scores = calibration.scores
    mapped = calibration(scores)
    return Chart(
        "How the scores were recalibrated",
        Axis("Original score", limits=_UNIT),
        Axis("Recalibrated score", limits=_UNIT),
        [Curve([0, 1], [0, 1], "Unchanged", "third"), Curve(scores, mapped, "The fitted map")],
        f"Scores from 0 to 1 become {score_text(mapped[0])} to {score_text(mapped[-1])}.",
    )
