"""Watched groups in words, and charts of the difference and the evidence over time."""

import numpy as np

from howsure.analyses.monitor import shared_view as shared
from howsure.analyses.monitor.groups import GroupLook, MonitoredGroups, WatchedContrast
from howsure.decision.split import MISMATCH_LEAD
from howsure.decision.verdict import VERDICTS
from howsure.display.blocks import Facts, Table, View
from howsure.display.chart import Area, Axis, Chart, Curve, Intervals, Layer, Marker
from howsure.display.formats import counted, from_log, number, points, rate, setting
from howsure.models import binomial
from howsure.results import wording
from howsure.results.result import describe

_IN_CHART, _MOST_CURVES = 200, 4
_WIDEST_SHOWN = 3
"""An interval in the chart, over the last one."""
_STEADY = (
    "Each trial went to its group at random. The base rate and the split may move from look to "
    "look, but not both within one."
)
_FINAL = "A look's counts are final: leave out a day that is still running."
_ONE_DIFFERENCE = "For the interval, the difference between the groups is the same throughout."


@describe.register
def groups_view(r: MonitoredGroups) -> View:
    claim = wording.better_words(r.watch.rule.claim, f"{wording.name(r.control)}'s")
    if len(r.groups) == 2:
        (only,) = r.contrasts
        subject = f"{wording.name(only.name)}'s rate"
        title, text = f"Is {subject} {claim}?", shared.verdict_words(r, r.trials, subject, claim)
        facts, table = _pair_facts(r, only), _looks_table(r)
    else:
        title = f"Whose rate is {claim}?"
        text, facts, table = _several_headline(r, claim), [], _contrasts_table(r)
    if r.split and r.split.mismatch:
        text = f"{MISMATCH_LEAD} {text}"
    whose = "a false claim" if len(r.groups) == 2 else "any of these claims that is false"
    risk = (
        f"However often you look, {whose} is supported at most {setting(1 - r.tau)} of the time, "
        "even if the base rate moves or the split is ramped up."
    )
    others = binomial.INDEPENDENT, _STEADY, _FINAL, _ONE_DIFFERENCE, binomial.RECORDED_RIGHTLY
    return View(
        f"{title} A test watched as it runs",
        shared.headline(r, text),
        lambda: [_difference_chart(r), _evidence_chart(r)],
        answer=[Facts([*facts, ("Risk", risk)])],
        figures=[table],
        assumptions=shared.assumptions(r, *others),
    )


def _several_headline(r: MonitoredGroups, claim: str) -> str:
    named = {each: [c.name for c in _ranked(r) if c.verdict == each] for each in VERDICTS}
    parts = (f"{each} for {wording.some(names)}" for each, names in named.items() if names)
    return f"Is the rate {claim}? After {counted(r.trials, 'trial')}, it is {'; '.join(parts)}."


def _pair_facts(r: MonitoredGroups, c: WatchedContrast) -> list[tuple[str, str]]:
    counts = "; ".join(
        f"{wording.name(each.name)}: {wording.counts_words(each.events, each.trials)}"
        for each in r.groups
    )
    facts = [("So far", f"{counts}. That is {counted(len(r.watch.trials), 'look')}.")]
    mean, lower, upper = c.difference
    if mean is not None:
        text = (
            f"About {points(mean, upper - lower)} points, comparing within each look. The "
            f"{setting(r.level)} interval is {_interval(lower, upper)}, and is safe to read at "
            "every look."
        )
        if c.verdict != "undecided" and lower < r.watch.rule.claim.boundary < upper:
            edge = "the margin" if r.margin else "0"
            text += (
                f" It spans {edge}, but a verdict is one-sided, and may rest on an earlier look."
            )
        facts.append(("Difference", text))
    text = (
        f"Now {from_log(c.log_bf_claim)} for the claim and {from_log(c.log_bf_against)} against "
        f"it. A verdict needs {number(1 / (1 - r.tau))} at some look."
    )
    facts.append(("Evidence", text))
    if c.more_trials and c.heading_for:
        pace = c.more_trials / r.trials
        length = f"{number(_rough(pace))} times" if pace >= 1 else f"{max(pace, 0.01):.0%}"
        text = (
            f"If the rates stay as seen, about {number(_rough(c.more_trials))} more trials would "
            f"have it {c.heading_for}: {length} as long again. That is rough, as the rates are."
        )
        facts.append(("Next", text))
    elif c.stopped_at is None and mean is not None:
        text = (
            "At the rates seen so far, no number of trials would settle it. Stop once the interval "
            "is narrow enough to act on."
        )
        facts.append(("Next", text))
    return facts


def _rough(value: float) -> float:
    return float(f"{value:.2g}")


def _interval(lower: float, upper: float) -> str:
    return f"{points(lower, upper - lower)} to {points(upper, upper - lower)}"


def _difference(mean: float | None, lower: float, upper: float) -> tuple[str, str]:
    return ("-", "-") if mean is None else (points(mean, upper - lower), _interval(lower, upper))


def _ranked(r: MonitoredGroups) -> list[WatchedContrast]:
    return sorted(r.contrasts, key=lambda each: each.log_bf_against - each.log_bf_claim)


def _looks_table(r: MonitoredGroups) -> Table:
    rows = [
        (
            f"{each.look:,}",
            f"{each.trials:,}",
            *_difference(each.difference, each.lower, each.upper),
            from_log(each.log_bf_claim),
            r.watch.settling_looks().get(each.look - 1, ""),
        )
        for each in r.looks_of(r.names[0], r.watch.some_looks(shared.LOOKS_ON_SCREEN))
    ]
    size = len(r.watch.trials)
    caption = f"{len(rows)} of the {size:,} looks; --out FILE has more." * (len(rows) < size)
    columns = ("Look", "Trials", "Points", f"{setting(r.level)} interval", "Evidence for", "")
    return Table(columns, rows, caption, (5,))


def _contrasts_table(r: MonitoredGroups) -> Table:
    groups = {each.name: each for each in r.groups}

    def counts(name: str) -> tuple[str, str]:
        _, _, trials, observed = groups[name]
        seen = "-" if observed is None else f"{rate(observed)} of {trials:,}"
        return wording.whole_name(name), seen

    rows = [
        (
            *counts(c.name),
            *_difference(*c.difference),
            c.verdict,
            number(_rough(c.more_trials)) if c.more_trials else "",
        )
        for c in _ranked(r)
    ]
    columns = ("Group", "Rate", "Points", f"{setting(r.level)} interval", "Verdict", "Needs")
    caption = (
        "'Points' is the difference from the control over the same looks, and the intervals hold "
        "together at every look. 'Needs' is roughly how many more trials, in all groups, would "
        "settle it at the rates seen."
    )
    control = *counts(r.control), "", "", "control", ""
    return Table(columns, [control, *rows], caption, (0, 4), shared.ROWS_ON_SCREEN)


def _paths(r: MonitoredGroups) -> dict[str, list[GroupLook]]:
    """Of too many groups, the surest each way."""
    ranked, looks = _ranked(r), r.watch.some_looks(_IN_CHART)
    if len(ranked) > _MOST_CURVES:
        ranked = [*ranked[: _MOST_CURVES - 1], ranked[-1]]
    return {each.name: r.looks_of(each.name, looks) for each in ranked}


def _difference_chart(r: MonitoredGroups) -> Chart:
    boundary, paths = 100 * r.watch.rule.claim.boundary, _paths(r)
    layers: list[Layer] = []
    seen = [boundary]
    for style, (name, path) in enumerate(paths.items()):
        trials, *figures = np.array([each[2:6] for each in path], np.float64).T
        mean, lower, upper = (100 * each for each in figures)
        # A group's first looks are so uncertain that they would dwarf the rest.
        settled = upper - lower <= _WIDEST_SHOWN * (upper - lower)[-1]
        seen += [lower[settled].min(), upper[settled].max()]
        known = ~np.isnan(mean)
        band = f"{setting(r.level)} interval, safe at every look" * (not style)
        layers += [
            Area(trials[known], upper[known], band, lower[known], style),
            Curve(trials, mean, wording.name(name), style),
        ]
        if known.sum() == 1:
            layers.append(
                Intervals(trials[-1:], lower[-1:], upper[-1:], mean[-1:], "", style, True)
            )
    for look, verdict in r.watch.settling_looks().items() if len(r.groups) == 2 else ():
        (at,) = r.looks_of(r.names[0], np.array([look]))
        layers.append(shared.verdict_dot(at.trials, 100 * (at.difference or 0), verdict))
    edge = (
        f"Margin: {points(r.watch.rule.claim.boundary, abs(r.margin))}"
        if r.margin
        else "No difference"
    )
    layers.append(Marker(boundary, edge, upright=False))
    room = 0.08 * (max(seen) - min(seen))
    ends = (f"{wording.name(name)}, {_interval(*path[-1][4:6])}" for name, path in paths.items())
    return Chart(
        f"The difference from {wording.name(r.control)} as the trials came in",
        shared.trials_axis("Trials, in all groups", r.trials),
        Axis("Difference (points)", limits=(min(seen) - room, max(seen) + room)),
        layers,
        f"The interval, in points, ends at: {'; '.join(ends)}.",
    )


def _evidence_chart(r: MonitoredGroups) -> Chart:
    scale, paths = shared.EvidenceScale(len(r.names) / (1 - r.tau), "Evidence"), _paths(r)
    layers: list[Layer] = []
    for style, (name, path) in enumerate(paths.items()):
        trials = [0, *(each.trials for each in path)]
        favour = scale.path([each.log_bf_claim for each in path])
        against = scale.path([each.log_bf_against for each in path])
        layers.append(Curve(trials, favour, f"For the claim about {wording.name(name)}", style))
        layers += [Curve(trials, against, "Against it", "second")] * (len(r.groups) == 2)
    layers.append(scale.marker())
    ends = (f"{wording.name(k)}, {from_log(path[-1].log_bf_claim)}" for k, path in paths.items())
    return Chart(
        "The evidence at each look",
        shared.trials_axis("Trials, in all groups", r.trials),
        scale.axis,
        layers,
        f"The evidence for the claim ends at: {'; '.join(ends)}.",
    )
