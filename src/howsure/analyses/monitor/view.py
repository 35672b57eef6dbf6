"""A watched rate in words, or each segment's, with charts of the evidence."""

import numpy as np

from howsure.analyses.monitor import shared_view as shared
from howsure.analyses.monitor.result import MonitoredSegments, Monitoring
from howsure.decision.verdict import REFUTED
from howsure.display.blocks import Facts, Table, Text, View
from howsure.display.chart import Area, Axis, Chart, Curve, Dots, Layer, Marker
from howsure.display.formats import chance, counted, from_log, number, setting
from howsure.models import binomial
from howsure.parsing import percent_text
from howsure.results import wording
from howsure.results.result import describe

_LOOKS_IN_CHART, _SEGMENTS_IN_CHART, _SEGMENTS_ON_A_PAGE = 500, 30, 200


@describe.register
def monitor_view(r: Monitoring) -> View:
    words, (last,) = r.watch.rule.claim.words, r.looks_at([-1])
    so_far = (
        f"{wording.counts_words(r.events, r.trials).capitalize()}, over "
        f"{counted(len(r.watch.trials), 'look')}. The chance that the rate is {words} is now "
        f"{chance(last.probability, r.tau, 1 - r.tau)}."
    )
    evidence = (
        f"The Bayes factor is now {from_log(last.log_bf_claim)} for the claim and "
        f"{from_log(last.log_bf_against)} against it. A verdict needs {number(1 / (1 - r.tau))}, "
        f"as well as a chance of {setting(r.tau)}."
    )
    risk = (
        f"However often you look, a false claim is supported at most {setting(1 - r.tau)} of the "
        "time. This freedom costs more trials than a fixed plan."
    )
    return View(
        f"Is the rate {words}? A test watched as it runs",
        shared.headline(r, shared.verdict_words(r, r.trials, "the rate", words)),
        lambda: [_evidence_chart(r), _rate_chart(r)],
        answer=[Facts([("So far", so_far), ("Evidence", evidence), ("Risk", risk)])],
        figures=[_looks_table(r)],
        prior=[Text(wording.prior_sentence(r.prior), detail=r.prior.is_default)],
        assumptions=shared.assumptions(r, *binomial.assumptions(r.prior)),
    )


@describe.register
def segments_view(r: MonitoredSegments) -> View:
    words, size = r.watch.rule.claim.words, counted(len(r.totals), "segment")
    text = f"Is the rate {words}? Of {size}, {wording.tally(r.verdicts)}."
    if (refuted := r.worst_first[r.watch.verdict[r.worst_first] == REFUTED]).size:
        text += f" It is not {words}{r.whose(refuted)}."
    risk = (
        f"However often you look, a segment's false claim is supported at most "
        f"{setting(1 - r.tau)} of the time. That risk is each segment's own: among many that are "
        "close to the threshold, expect a few wrong verdicts."
    )
    prior = wording.prior_sentence(r.prior, "The prior for each segment")
    return View(
        f"Is the rate {words}? Segments watched as they run",
        shared.headline(r, text),
        lambda: [_segments_chart(r)],
        answer=[Facts([("Risk", risk)])],
        figures=[_segments_table(r)],
        prior=[Text(prior, detail=r.prior.is_default)],
        assumptions=shared.assumptions(r, *binomial.assumptions(r.prior)),
    )


def _looks_table(r: Monitoring) -> Table:
    looks, size = r.watch.some_looks(shared.LOOKS_ON_SCREEN), len(r.watch.trials)
    shown = r.looks_at(looks)
    columns = {
        "Look": [f"{look + 1:,}" for look in looks],
        "Events": [f"{number(each.events)}/{each.trials:,}" for each in shown],
        "Chance": [chance(each.probability, r.tau, 1 - r.tau) for each in shown],
        "Factor for": [from_log(each.log_bf_claim) for each in shown],
        "Factor against": [from_log(each.log_bf_against) for each in shown],
        "": [r.watch.settling_looks().get(look, "") for look in looks],
    }
    caption = f"{len(looks)} of the {size:,} looks; --out FILE has them all." * (len(looks) < size)
    return Table(list(columns), list(zip(*columns.values(), strict=True)), caption, (5,))


def _segments_table(r: MonitoredSegments) -> Table:
    rows = [
        (
            wording.whole_name(row["name"]),
            f"{number(row['events'])}/{row['trials']:,}",
            chance(row["probability"], r.tau, 1 - r.tau) if row["trials"] else "-",
            "" if row["stopped_at"] is None else f"{row['stopped_at']:,}",
            row["verdict"] + " (rate changed)" * row["drift"],
        )
        for row in r.table[r.worst_first[:_SEGMENTS_ON_A_PAGE]].to_dicts()
    ]
    caption = "Worst first. 'Settled at' is the trials at the first look that gave a verdict."
    if len(r.totals) > shared.ROWS_ON_SCREEN:
        caption += f" All {len(r.totals):,} segments are in the table that --out saves."
    columns = ("Segment", "Events", "Chance", "Settled at", "Verdict")
    return Table(columns, rows, caption, (0, 4), shared.ROWS_ON_SCREEN)


def _evidence_chart(r: Monitoring) -> Chart:
    scale = shared.EvidenceScale(1 / (1 - r.tau), "Bayes factor")
    _, trials, _, favour, against = r.columns_at(r.watch.some_looks(_LOOKS_IN_CHART)).values()
    x = np.append(0, trials)
    layers: list[Layer] = [
        Curve(x, scale.path(favour), f"For the rate being {r.watch.rule.claim.words}"),
        Curve(x, scale.path(against), "Against it", "second"),
        scale.marker(),
    ]
    for look, verdict in r.watch.settling_looks().items():
        (at,) = r.looks_at([look])
        height = scale.clipped(at.log_bf_claim if verdict == "supported" else at.log_bf_against)
        layers.append(shared.verdict_dot(at.trials, height, verdict))
    return Chart(
        "The evidence at each look",
        shared.trials_axis("Trials", r.trials),
        scale.axis,
        layers,
        f"The evidence for the claim ends at {from_log(favour[-1])}, and against it at "
        f"{from_log(against[-1])}.",
    )


def _segments_chart(r: MonitoredSegments) -> Chart:
    shown = r.table[r.worst_first[:_SEGMENTS_IN_CHART]]
    scale = shared.EvidenceScale(1 / (1 - r.tau), "Bayes factor")
    words, places = r.watch.rule.claim.words, np.arange(shown.height)
    layers: list[Layer] = [
        Dots(scale.clipped(shown["log_bf_claim"]), places, f"For the rate being {words}"),
        Dots(scale.clipped(shown["log_bf_against"]), places, "Against it", "second"),
        scale.marker(upright=True),
    ]
    return Chart(
        "The evidence now" + f", for the worst {shown.height}" * (shown.height < len(r.totals)),
        scale.axis,
        Axis("", names=[wording.whole_name(name) for name in shown["name"]]),
        layers,
        f"The evidence for and against the claim in each segment: {wording.tally(r.verdicts)}.",
    )


def _rate_chart(r: Monitoring) -> Chart:
    looks, threshold = r.watch.some_looks(_LOOKS_IN_CHART), r.watch.rule.claim.threshold
    trials = np.append(0, r.watch.trials[looks])
    posterior = r.prior.betas.updated(np.append(0, r.watch.events[looks]), trials)
    lower, upper = posterior.central_interval(0.95)
    # The first looks are so uncertain that they would dwarf the rest.
    settled = trials >= trials[-1] / 10
    low, high = min(lower[settled].min(), threshold), max(upper[settled].max(), threshold)
    margin = max(0.1 * (high - low), 1e-13 * high)
    layers: list[Layer] = [
        Curve(trials, posterior.mean, "The rate, from all trials so far"),
        Area(trials, upper, "95% interval", lower),
        Marker(threshold, f"Threshold: {percent_text(threshold)}", upright=False),
    ]
    if r.drift:
        at = r.drift.at
        height = np.interp(at, trials, posterior.mean)
        layers.append(Dots(at, height, f"The rate changes near trial {at:,}", "second"))
    return Chart(
        "The rate as the trials came in",
        shared.trials_axis("Trials", r.trials),
        Axis("Rate", "rate", (max(low - margin, 0), min(high + margin, 1))),
        layers,
        f"It ends at {wording.counts_words(r.events, r.trials)}.",
    )
