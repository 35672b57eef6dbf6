"""A comparison's charts: the difference, and the groups together."""

import numpy as np

from howsure.analyses.compare.parts import (
    STANDINGS,
    chance_words,
    claim_words,
    events_words,
    extreme,
    interval_words,
    shown_contrasts,
    shown_groups,
    standing_words,
)
from howsure.analyses.compare.result import Comparison
from howsure.decision.verdict import VERDICTS
from howsure.display.chart import Area, Axis, Chart, Curve, Intervals, Layer, Marker, Style
from howsure.display.formats import setting, span
from howsure.results import wording
from howsure.results.density_chart import RateRange

_CURVES = 8
_IN_FOREST = 30
_IN_LEADERBOARD = 40
_STYLES: dict[str, Style] = {
    "leader": "main",
    **{word: wording.as_verdict(verdict) for verdict, word in STANDINGS.items()},
}


def comparison_charts(r: Comparison) -> list[Chart]:
    if r.leaderboard:
        return [_leaderboard_chart(r), _differences_chart(r)]
    return [
        _difference_chart(r) if len(r.contrasts) == 1 else _differences_chart(r),
        _groups_chart(r),
    ]


def _groups_chart(r: Comparison) -> Chart:
    shown = shown_groups(r, _CURVES)
    beliefs = [r.figures.posteriors.take([r.groups.index(group)]) for group in shown]
    frame = RateRange(beliefs)
    layers = [
        frame.curve(
            belief,
            f"{wording.name(group.name)}{' (control)' * (group.name == r.control)}: "
            f"{events_words(group)} of {group.trials:,}",
            style,
        )
        for style, (group, belief) in enumerate(zip(shown, beliefs, strict=True))
    ]
    part = (
        ""
        if len(shown) == len(r.groups)
        else f": the control and the leading {len(shown) - 1} of {len(r.groups):,}"
    )
    alt = "; ".join(f"{group.name}: {span(group.lower, group.upper)}" for group in shown)
    height = Axis("Plausibility (density)", "bare", (0, 1.1 * frame.top))
    return Chart(f"Where each group's rate lies{part}", frame.axis, height, layers, f"{alt}.")


def _leaderboard_chart(r: Comparison) -> Chart:
    shown, standing = r.ranked[:_IN_LEADERBOARD], standing_words(r)
    lower, upper, mean = np.array([(each.lower, each.upper, each.mean) for each in shown]).T
    words = np.array([standing[each.name] for each in shown])
    layers: list[Layer] = [
        Intervals(
            np.flatnonzero(some), lower[some], upper[some], mean[some], word.capitalize(), style
        )
        for word, style in _STYLES.items()
        if (some := words == word).any()
    ]
    part = f" The first {len(shown)} of {len(r.groups):,}" * (len(shown) < len(r.groups))
    return Chart(
        f"Which has the {extreme(r)} rate?{part}",
        Axis(f"Each group's estimated rate, with its {setting(r.level)} interval", "rate"),
        Axis("", names=[each.name for each in shown]),
        layers,
        f"The groups in order, led by {wording.name(r.control)}. The table gives the figures.",
    )


def _line(r: Comparison) -> Marker:
    """The difference, in points, that a group must pass."""
    at = 100 * r.rule.claim.boundary
    return Marker(at, f"Margin: {at:+g} points" if r.margin else "No difference")


def _difference_chart(r: Comparison) -> Chart:
    (c,) = r.contrasts
    mean, lower, upper = (100 * each for each in c.difference)
    line, width = _line(r), max(upper - lower, 1e-10) * (1 if r.level >= 0.9 else 0.9 / r.level)
    low, high = min(lower, mean) - 0.45 * width, max(upper, mean) + 0.45 * width
    if low - 2 * width < line.at < high + 2 * width:
        low, high = min(low, line.at - 0.1 * width), max(high, line.at + 0.1 * width)
    low, high = max(low, -99.9999), min(high, 99.9999)
    gaps, density = r.figures.judgement.fit.posterior.curve(low / 100, high / 100)
    gaps = 100 * gaps
    side = np.linspace(min(max(line.at, low), high), high if r.better == "higher" else low, 200)
    name, top = wording.name(c.name), max(density.max(), 1e-300)
    claim = f"Chance that {name}'s rate is {claim_words(r)}: {chance_words(r, c.probability)}"
    layers: list[Layer] = [
        Curve(gaps, density),
        Area(side, np.interp(side, gaps, density), claim),
        line,
        Intervals(
            -0.06 * top,
            lower,
            upper,
            mean,
            f"Mean and {setting(r.level)} interval: {interval_words(c)} points",
        ),
    ]
    return Chart(
        f"{c.verdict.capitalize()}: is {name}'s rate {claim_words(r)}?",
        Axis(
            f"{name}'s rate minus {wording.name(c.control)}'s, in percentage points",
            limits=(low, high),
        ),
        Axis("Plausibility (density)", "bare", (-0.12 * top, 1.1 * top)),
        layers,
        f"The difference is from {interval_words(c)} points. {claim}.",
    )


def _differences_chart(r: Comparison) -> Chart:
    shown = shown_contrasts(r, _IN_FOREST)
    mean, lower, upper = 100 * np.array([each.difference for each in shown]).T
    verdicts = np.array([each.verdict for each in shown])
    labels = STANDINGS if r.leaderboard else {each: each for each in VERDICTS}
    layers: list[Layer] = [
        Intervals(
            np.flatnonzero(some),
            lower[some],
            upper[some],
            mean[some],
            f"{labels[verdict].capitalize()}: mean and {setting(r.level)} interval",
            wording.as_verdict(verdict),
        )
        for verdict in VERDICTS
        if (some := verdicts == verdict).any()
    ]
    title = (
        "How far is each from the leader?" if r.leaderboard else f"Is the rate {claim_words(r)}?"
    )
    if len(shown) < len(r.contrasts):
        which = "first" if r.leaderboard else "surest"
        title += f" The {which} {len(shown)} of {len(r.contrasts):,}"
    return Chart(
        title,
        Axis(f"The group's rate minus {wording.name(r.control)}'s, in percentage points"),
        Axis("", names=[each.name for each in shown]),
        [*layers, _line(r)],
        "Each group's difference from the control. The table gives the figures.",
    )
