"""Watched segments in words: the few that matter, and a chart of their evidence."""

import numpy as np

from howsure.analyses.monitor.segments import MonitoredSegments
from howsure.analyses.monitor.shared_view import (
    EvidenceScale,
    assumptions,
)
from howsure.decision.sequential import EProcess
from howsure.decision.verdict import REFUTED
from howsure.display.blocks import Facts, Headline, Table, Text, View
from howsure.display.chart import Axis, Chart, Dots, Layer
from howsure.display.formats import chance, counted, number, setting
from howsure.models import binomial
from howsure.results import wording
from howsure.results.result import describe

_ON_SCREEN, _ON_A_PAGE, _IN_CHART = 24, 200, 30


@describe.register
def segments_view(r: MonitoredSegments) -> View:
    words, size = r.watch.rule.claim.words, len(r.totals)
    text = f"Is the rate {words}? Of {counted(size, 'segment')}, {wording.tally(r.verdicts)}."
    if r.verdicts["refuted"]:
        refuted = r.worst_first[r.watch.verdict[r.worst_first] == REFUTED]
        text += f" It is not {words} for {r.names_of(refuted)}."
    risk = (
        f"However often you look, a segment's false claim is supported at most "
        f"{setting(1 - r.tau)} of the time. That risk is each segment's own: among many that are "
        "close to the threshold, expect a few wrong verdicts."
    )
    prior = wording.prior_sentence(r.prior, "The prior for each segment")
    return View(
        f"Is the rate {words}? Segments watched as they run",
        Headline(text, wording.worst(verdict for verdict, size in r.verdicts.items() if size)),
        lambda: [_chart(r)],
        answer=[Facts([("Risk", risk)])],
        figures=[_table(r)],
        prior=[Text(prior, detail=r.prior.is_default)],
        assumptions=assumptions(r.watch.unit, *binomial.assumptions(r.prior)),
    )


def _table(r: MonitoredSegments) -> Table:
    rows = [
        (
            wording.whole_name(row["name"]),
            f"{number(row['events'])}/{row['trials']:,}",
            chance(row["probability"], r.tau, 1 - r.tau) if row["trials"] else "-",
            "" if row["stopped_at"] is None else f"{row['stopped_at']:,}",
            row["verdict"] + " (rate changed)" * row["drift"],
        )
        for row in r.table[r.worst_first[:_ON_A_PAGE]].to_dicts()
    ]
    caption = "Worst first. 'Settled at' is the trials at the first look that gave a verdict."
    if len(r.totals) > _ON_SCREEN:
        caption += f" All {len(r.totals):,} segments are in the table that --out saves."
    columns = ("Segment", "Events", "Chance", "Settled at", "Verdict")
    return Table(columns, rows, caption, (0, 4), _ON_SCREEN)


def _chart(r: MonitoredSegments) -> Chart:
    shown = r.table[r.worst_first[:_IN_CHART]]
    scale = EvidenceScale(EProcess(r.watch.rule).log_needed)
    words, places = r.watch.rule.claim.words, np.arange(shown.height)
    favour, against = (scale.dots(shown[name]) for name in ("log_bf_claim", "log_bf_against"))
    layers: list[Layer] = [
        Dots(favour, places, f"For the rate being {words}"),
        Dots(against, places, "Against it", "second"),
        scale.marker(upright=True),
    ]
    some = f", for the worst {shown.height}" * (shown.height < len(r.totals))
    return Chart(
        f"The evidence now{some}",
        scale.axis("Bayes factor"),
        Axis("", names=[wording.whole_name(name) for name in shown["name"]]),
        layers,
        f"The evidence for and against the claim in each segment: {wording.tally(r.verdicts)}.",
    )
