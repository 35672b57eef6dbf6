"""Watched groups in words, and charts of the difference and the evidence over time."""

import numpy as np

from howsure.analyses.monitor.groups import GroupLook, MonitoredGroups, WatchedContrast
from howsure.analyses.monitor.shared_view import (
    EvidenceScale,
    assumptions,
    settled_words,
    trials_axis,
    undecided_words,
)
from howsure.decision.split import MISMATCH_LEAD
from howsure.decision.verdict import VERDICTS
from howsure.display.blocks import Facts, Headline, Table, View
from howsure.display.chart import Area, Axis, Chart, Curve, Dots, Intervals, Layer, Marker
from howsure.display.formats import counted, from_log, number, points, rate, setting
from howsure.models import binomial
from howsure.results import wording
from howsure.results.result import describe

_ON_SCREEN, _IN_CHART, _MOST_CURVES = 8, 200, 4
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
    claim = wording.better_words(r.rule.claim, f"{wording.name(r.control)}'s")
    if len(r.groups) == 2:
        (only,) = r.contrasts
        title = f"Is {wording.name(only.name)}'s rate {claim}?"
        text, facts, table = _pair_headline(r, only, claim), _pair_facts(r, only), _looks_table(r)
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
        Headline(text, wording.worst(each.verdict for each in r.contrasts)),
        lambda: [_difference_chart(r), _evidence_chart(r)],
        answer=[Facts([*facts, ("Risk", risk)])],
        figures=[table],
        assumptions=assumptions(r.unit, *others),
    )


def _pair_headline(r: MonitoredGroups, c: WatchedContrast, claim: str) -> str:
    whose = f"{wording.name(c.name)}'s rate"
    if c.verdict == "undecided":
        keep_going = not r.holds_gate and not c.stopped_at
        return undecided_words(r.trials, f"{whose} is {claim}", keep_going)
    if c.verdict == "refuted":
        claim = claim.removeprefix("not ") if claim.startswith("not ") else f"not {claim}"
    return settled_words(c.verdict, c.stopped_at or 0, f"{whose} is {claim}", r.holds_gate)


def _several_headline(r: MonitoredGroups, claim: str) -> str:
    named = {each: [c.name for c in _ranked(r) if c.verdict == each] for each in VERDICTS}
    parts = (f"{each} for {wording.some(names)}" for each, names in named.items() if names)
    return f"Is the rate {claim}? After {counted(r.trials, 'trial')}, it is {'; '.join(parts)}."


def _pair_facts(r: MonitoredGroups, c: WatchedContrast) -> list[tuple[str, str]]:
    counts = "; ".join(
        f"{wording.name(each.name)}: {wording.counts_words(each.events, each.trials)}"
        for each in r.groups
    )
    facts = [("So far", f"{counts}. That is {counted(len(r.running_trials), 'look')}.")]
    mean, lower, upper = c.difference
    if mean is not None:
        text = (
            f"About {points(mean, upper - lower)} points, comparing within each look. The "
            f"{setting(r.level)} interval is {_interval(lower, upper)}, and is safe to read at "
            "every look."
        )
        if c.verdict != "undecided" and lower < r.rule.claim.boundary < upper:
            edge = "the margin" if r.margin else "0"
            text += (
                f" It spans {edge}, but a verdict is one-sided, and may rest on an earlier look."
            )
        facts.append(("Difference", text))
    needed = number(np.exp(r.processes[c.name].log_needed))
    text = (
        f"Now {from_log(c.log_bf_claim)} for the claim and {from_log(c.log_bf_against)} against "
        f"it. A verdict needs {needed} at some look."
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
    ((name, process),) = r.processes.items()
    fired = {look + 1: VERDICTS[verdict] for look, verdict in process.settling_looks}
    rows = [
        (
            f"{each.look:,}",
            f"{each.trials:,}",
            *_difference(each.difference, each.lower, each.upper),
            from_log(each.log_bf_claim),
            fired.get(each.look, ""),
        )
        for each in r.looks_of(name, r.some_looks(_ON_SCREEN))
    ]
    size = len(r.running_trials)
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
    return Table(columns, [(*counts(r.control), "", "", "control", ""), *rows], caption, (0, 4), 24)


def _paths(r: MonitoredGroups) -> dict[str, list[GroupLook]]:
    """Of too many groups, the surest each way."""
    ranked, looks = _ranked(r), r.some_looks(_IN_CHART)
    if len(ranked) > _MOST_CURVES:
        ranked = [*ranked[: _MOST_CURVES - 1], ranked[-1]]
    return {each.name: r.looks_of(each.name, looks) for each in ranked}


def _difference_chart(r: MonitoredGroups) -> Chart:
    boundary, paths = 100 * r.rule.claim.boundary, _paths(r)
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
    for c in r.contrasts if len(r.groups) == 2 else ():
        for look, verdict in r.processes[c.name].settling_looks:
            at = next(each for each in paths[c.name] if each.look == look + 1)
            label = f"{VERDICTS[verdict].capitalize()} after {at.trials:,} trials"
            height = 100 * (at.difference or 0)
            layers.append(Dots(at.trials, height, label, wording.as_verdict(VERDICTS[verdict])))
    edge = (
        f"Margin: {points(r.rule.claim.boundary, abs(r.margin))}" if r.margin else "No difference"
    )
    layers.append(Marker(boundary, edge, upright=False))
    room = 0.08 * (max(seen) - min(seen))
    ends = (f"{wording.name(name)}, {_interval(*path[-1][4:6])}" for name, path in paths.items())
    return Chart(
        f"The difference from {wording.name(r.control)} as the trials came in",
        trials_axis("Trials, in all groups", r.trials),
        Axis("Difference (points)", limits=(min(seen) - room, max(seen) + room)),
        layers,
        f"The interval, in points, ends at: {'; '.join(ends)}.",
    )


def _evidence_chart(r: MonitoredGroups) -> Chart:
    scale, paths = EvidenceScale(next(iter(r.processes.values())).log_needed), _paths(r)
    layers: list[Layer] = []
    for style, (name, path) in enumerate(paths.items()):
        trials = [0, *(each.trials for each in path)]
        favour = scale.path([each.log_bf_claim for each in path])
        against = scale.path([each.log_bf_against for each in path])
        layers.append(Curve(trials, favour, f"For the claim about {wording.name(name)}", style))
        layers += [Curve(trials, against, "Against it", "second")] * (len(r.groups) == 2)
    layers.append(scale.marker(upright=False))
    ends = (f"{wording.name(k)}, {from_log(path[-1].log_bf_claim)}" for k, path in paths.items())
    return Chart(
        "The evidence at each look",
        trials_axis("Trials, in all groups", r.trials),
        scale.axis("Evidence"),
        layers,
        f"The evidence for the claim ends at: {'; '.join(ends)}.",
    )
