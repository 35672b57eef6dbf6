"""A comparison in words and charts. The words always say which rate is higher or lower."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from howsure.analyses import wording
from howsure.analyses.density_chart import Frame
from howsure.core.mixture import BetaMixture
from howsure.core.rule import VERDICTS
from howsure.display.blocks import Block, Facts, Headline, Table, Text, View
from howsure.display.chart import Area, Axis, Chart, Curve, Intervals, Layer, Marker
from howsure.display.formats import (
    chance,
    counted,
    from_log,
    number,
    points,
    setting,
    shortened,
    span,
)
from howsure.display.formats import rate as rate_text

if TYPE_CHECKING:
    from howsure.analyses.compare import Comparison
    from howsure.analyses.compare_figures import Contrast, Group

_ON_SCREEN = 12
_CURVES = 8
_IN_FOREST = 30
_NAME = 32


def comparison_view(r: Comparison) -> View:
    single = len(r.contrasts) == 1
    tables: list[Block] = [_group_table(r)] if single else [_contrast_table(r), _group_table(r)]
    if len(r.groups) > _ON_SCREEN:
        tables.append(
            Text(f"All {len(r.groups):,} groups are in --out FILE, or in .table from Python.")
        )
    paired = ("The items are independent of each other, and each went through every system.",)
    apart = ("The groups share no items, and differ only in what is being compared.",)
    return View(
        f"Is the rate {_claim(r)}?",
        _headline(r),
        lambda: [_difference_chart(r) if single else _differences_chart(r), _groups_chart(r)],
        answer=[Facts(_facts(r, r.contrasts[0]))] if single else _many_answer(r),
        figures=tables,
        prior=[Text(_priors(r))],
        notes=wording.texts(r.notes, besides=wording.IN_THE_HEADLINE),
        assumptions=(paired if r.paired else apart)
        + wording.assumptions(r._rule.prior, r._rule.control_prior),
    )


def _claim(r: Comparison) -> str:
    return wording.better_words(r._rule, f"{shortened(r.control, _NAME)}'s")


def _chance(r: Comparison, probability: float) -> str:
    return chance(probability, r.tau, 1 - r.tau)


def _headline(r: Comparison) -> Headline:
    verdicts = Counter(each.verdict for each in r.contrasts)
    if len(r.contrasts) == 1:
        (only,) = r.contrasts
        claim = f"{shortened(only.name, _NAME)}'s rate is {_claim(r)}"
        text = wording.verdict_words(only.verdict, claim, only.probability, r.tau)
        tone = only.verdict
    else:
        tally = wording.tally({verdict: verdicts[verdict] for verdict in VERDICTS})
        text = (
            f"Is the rate {_claim(r)}? Of {len(r.contrasts):,} groups, {tally}; "
            f"{wording.needed(r.tau)}."
        )
        tone = wording.worst(verdicts)
    return wording.headline(text, tone, r.notes)


def _facts(r: Comparison, c: Contrast) -> list[tuple[str, str]]:
    name, control, level = shortened(c.name, _NAME), shortened(c.control, _NAME), setting(r.level)
    mean, lower, upper = c.difference
    size = points(abs(mean), upper - lower).lstrip("+")
    facts = [
        ("Risk", wording.risk_words(c.verdict, c.probability, 1 - c.probability, r.tau)),
        (
            "Difference",
            f"{name}'s rate is about {size} percentage points "
            f"{'higher' if mean >= 0 else 'lower'} than "
            f"{control}'s ({level} interval {_interval(c)}).",
        ),
    ]
    if c.ratio:
        median, low, high = _ratios(*c.ratio)
        facts.append(
            ("Ratio", f"About {median} times {control}'s rate ({level} interval {low} to {high}).")
        )
    if c.tied is not None:
        facts.append(("Items", f"{name} won {c.won:,}, lost {c.lost:,} and tied {c.tied:,}."))
    if c.equivalent is not None and r.equivalent:
        facts.append(
            (
                "Equivalent",
                f"The chance that they are within {wording.in_points(r.equivalent)} is "
                f"{chance(c.equivalent)}.",
            )
        )
    if c.log_bf10 is not None:
        reading = wording.evidence_words(c.log_bf10, "one common rate")
        text = f"Bayes factor, two rates against one: {from_log(c.log_bf10)}, so {reading}."
        facts.append(("Evidence", text + wording.points_away(c.log_bf10, c.probability)))
    return facts


def _ratios(*values: float) -> list[str]:
    width = (values[2] - values[1]) / values[0] if 0 < values[0] < np.inf else 1
    digits = int(np.clip(2 - np.floor(np.log10(width or 1)), 3, 12))
    return ["over 1e308" if value == np.inf else f"{value:.{digits}g}" for value in values]


def _interval(c: Contrast) -> str:
    _, lower, upper = c.difference
    return f"{points(lower, upper - lower)} to {points(upper, upper - lower)}"


def _many_answer(r: Comparison) -> list[Block]:
    sentences = []
    leader = _ranked(r)[0]
    if leader.best is not None:
        sentences.append(
            f"{shortened(leader.name, _NAME)} is the likeliest to have the {r.better[:-1]}st "
            f"rate, with a chance of {chance(leader.best)}."
        )
    if supported := sum(each.verdict == "supported" for each in r.contrasts):
        sentences.append(wording.expected_wrong_words(r.expected_wrong, f"{supported:,} supported"))
    return [Text(" ".join(sentences))] if sentences else []


def _ranked(r: Comparison) -> list[Group]:
    return sorted(
        r.groups, key=lambda g: (-(g.best or 0), -g.lower if r.better == "higher" else g.upper)
    )


def _shown_groups(r: Comparison, most: int) -> list[Group]:
    """All of them in their order, or else the control and the likeliest to be best."""
    if len(r.groups) <= most:
        return list(r.groups)
    return sorted(_ranked(r), key=lambda group: group.name != r.control)[:most]


def _shown_contrasts(r: Comparison, most: int) -> list[Contrast]:
    """All of them in their order, or else the surest each way."""
    if len(r.contrasts) <= most:
        return list(r.contrasts)
    ranked = sorted(r.contrasts, key=lambda each: -each.probability)
    return ranked[: most - most // 3] + ranked[-(most // 3) :]


def _group_table(r: Comparison) -> Table:
    groups = _shown_groups(r, _ON_SCREEN)
    columns = {
        "Group": [group.name + " (control)" * (group.name == r.control) for group in groups],
        "Events": [f"{group.events:,}/{group.trials:,}" for group in groups],
        "Rate": [rate_text(group.mean, group.upper - group.lower) for group in groups],
        f"{setting(r.level)} interval": [span(group.lower, group.upper) for group in groups],
    }
    if groups[0].best is None:
        return Table.of(columns)
    extreme = f"{r.better[:-1]}st"
    columns[extreme.capitalize()] = [chance(group.best or 0) for group in groups]
    losses = [100 * (group.expected_loss or 0) for group in groups]
    columns["Loss"] = [number(loss) if loss > 1e-10 else "about 0" for loss in losses]
    caption = (
        f"'{extreme.capitalize()}' is the chance of having the {extreme} rate. 'Loss' is what "
        "picking that group gives up on average, in percentage points."
    )
    return Table.of(columns, caption)


def _contrast_table(r: Comparison) -> Table:
    shown = _shown_contrasts(r, _ON_SCREEN)
    columns = {
        "Group": [each.name for each in shown],
        "Chance": [_chance(r, each.probability) for each in shown],
        "Verdict": [each.verdict for each in shown],
        "Difference": [
            points(each.difference.mean, each.difference.upper - each.difference.lower)
            for each in shown
        ],
        f"{setting(r.level)} interval": [_interval(each) for each in shown],
    }
    if r.paired:
        columns["Won-lost-tied"] = [f"{each.won}-{each.lost}-{each.tied}" for each in shown]
    if r.equivalent:
        columns[f"Within {100 * r.equivalent:g}"] = [chance(each.equivalent or 0) for each in shown]
    caption = (
        f"Differences are the group's rate less {shortened(r.control, _NAME)}'s, in "
        "percentage points."
    )
    return Table.of(columns, caption, words=("Verdict",))


def _priors(r: Comparison) -> str:
    if r.paired:
        return (
            f"Paired on {counted(r.groups[0].trials, 'item')}, with a flat prior on the four ways "
            "that a pair can turn out."
        )
    return wording.pair_priors_words(r._rule)


def _groups_chart(r: Comparison) -> Chart:
    shown = _shown_groups(r, _CURVES)
    beliefs = [BetaMixture.of(r._model.posteriors.take([r.groups.index(group)])) for group in shown]
    frame = Frame(beliefs)
    layers = [
        frame.curve(
            belief,
            f"{shortened(group.name, _NAME)}{' (control)' * (group.name == r.control)}: "
            f"{group.events:,} of {group.trials:,}",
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


def _line(r: Comparison) -> Marker:
    """The difference, in points, that a group must pass."""
    at = 100 * (r.margin if r.better == "higher" else -r.margin)
    return Marker(at, f"Margin: {at:+g} points" if r.margin else "No difference")


def _difference_chart(r: Comparison) -> Chart:
    (c,) = r.contrasts
    mean, lower, upper = (100 * each for each in c.difference)
    line, width = _line(r), max(upper - lower, 1e-10) * (1 if r.level >= 0.9 else 0.9 / r.level)
    low, high = min(lower, mean) - 0.45 * width, max(upper, mean) + 0.45 * width
    if low - 2 * width < line.at < high + 2 * width:
        low, high = min(low, line.at - 0.1 * width), max(high, line.at + 0.1 * width)
    low, high = max(low, -99.9999), min(high, 99.9999)
    edges = np.linspace(low, high, 121)
    gaps = (edges[1:] + edges[:-1]) / 2
    density = np.maximum(np.diff(r._model.difference_below(0, edges / 100)), 0)
    side = np.linspace(min(max(line.at, low), high), high if r.better == "higher" else low, 200)
    name, top = shortened(c.name, _NAME), max(density.max(), 1e-300)
    claim = f"Chance that {name}'s rate is {_claim(r)}: {_chance(r, c.probability)}"
    layers: list[Layer] = [
        Curve(gaps, density),
        Area(side, np.interp(side, gaps, density), claim),
        line,
        Intervals(
            -0.06 * top,
            lower,
            upper,
            mean,
            f"Mean and {setting(r.level)} interval: {_interval(c)} points",
        ),
    ]
    return Chart(
        f"{c.verdict.capitalize()}: is {name}'s rate {_claim(r)}?",
        Axis(
            f"{name}'s rate less {shortened(c.control, _NAME)}'s, in percentage points",
            limits=(low, high),
        ),
        Axis("Plausibility (density)", "bare", (-0.12 * top, 1.1 * top)),
        layers,
        f"The difference is from {_interval(c)} points. {claim}.",
    )


def _differences_chart(r: Comparison) -> Chart:
    shown = _shown_contrasts(r, _IN_FOREST)
    mean, lower, upper = 100 * np.array([each.difference for each in shown]).T
    verdicts = np.array([each.verdict for each in shown])
    layers: list[Layer] = [
        Intervals(
            np.flatnonzero(some),
            lower[some],
            upper[some],
            mean[some],
            f"{verdict.capitalize()}: mean and {setting(r.level)} interval",
            wording.verdict_style(verdict),
        )
        for verdict in VERDICTS
        if (some := verdicts == verdict).any()
    ]
    return Chart(
        f"Is the rate {_claim(r)}?",
        Axis(f"The group's rate less {shortened(r.control, _NAME)}'s, in percentage points"),
        Axis("", names=[each.name for each in shown]),
        [*layers, _line(r)],
        "Each group's difference from the control. The table gives the figures.",
    )
