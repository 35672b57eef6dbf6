"""Segments in words: the few that matter, never a million rows."""

from dataclasses import replace

import numpy as np

from howsure.analyses.segments.charts import forest_plots
from howsure.analyses.segments.decided import DecidedSegments
from howsure.analyses.segments.result import Segments
from howsure.decision.verdict import REFUTED, SUPPORTED, UNDECIDED
from howsure.display.blocks import Block, Headline, Table, Text, View
from howsure.display.formats import chance, counted, number, rate, setting, span
from howsure.numerics.arrays import Ints
from howsure.results import designs, wording
from howsure.results.result import describe

_ALL_ON_SCREEN = 24
_PER_LIST = 10
_PER_LIST_ON_A_PAGE = 200


@describe.register
def _estimated_view(r: Segments) -> View:
    totals = wording.counts_words(r.events, r.trials)
    text = f"{counted(r.size, 'segment')}, with {totals} in all."
    lower, upper = r.columns["lower"], r.columns["upper"]
    highest, lowest = r.worst_first, np.argsort(upper, kind="stable")
    if lower[high := highest[0]] > upper[low := lowest[0]]:
        text += (
            f" The most surely high is {r.names_of(highest[:1])} "
            f"({span(lower[high], upper[high])}), and the most surely low is "
            f"{r.names_of(lowest[:1])} ({span(lower[low], upper[low])})."
        )
    elif r.size > 1:
        text += f" Their {setting(r.level)} intervals all overlap."
    overall = r.events / max(r.trials, 1)
    sides = ("above", highest[lower[highest] > overall]), ("below", lowest[upper[lowest] < overall])
    answer = [
        f"Clearly {side} that overall rate: {r.names_of(rows)}."
        for side, rows in sides
        if len(rows)
    ]
    lists = [("The most surely high", highest), ("The most surely low", lowest)]
    return _view(r, "The rate, by segment", Headline(text), " ".join(answer), lists, _prior(r))


@describe.register
def _decided_view(r: DecidedSegments) -> View:
    words, verdicts = r.tested.words, r.columns["verdict"][r.worst_first]
    text = (
        f"Is the rate {words}? Of {counted(r.size, 'segment')}, {wording.tally(r.verdicts)}; "
        f"{wording.needed(r.tau)}."
    )
    lists = [
        (title, rows)
        for title, verdict in (
            ("Refuted", REFUTED),
            ("Undecided", UNDECIDED),
            ("Supported", SUPPORTED),
        )
        if len(rows := r.worst_first[verdicts == verdict])
    ]
    if r.verdicts["refuted"]:
        text += f" It is not {words} for {r.names_of(lists[0][1])}."
    if r.tau < 0.5:
        text += " A supported claim may be probably false, though cheaper to act on."
    answer = f"'Chance' is the chance that a segment's rate is {words}."
    if given := r.size - r.verdicts["undecided"]:
        answer = f"{wording.expected_wrong_words(r.expected_wrong, given, 'verdict')} {answer}"
    answer += _where_data_help(r)
    prior = _prior(r)
    prior = Text(
        prior.text + wording.changed_words(r.verdicts_that_change, r.rival_prior),
        detail=prior.detail and not r.verdicts_that_change,
    )
    tone = wording.worst(verdict for verdict, size in r.verdicts.items() if size)
    lists = [(f"{title}, worst first", rows) for title, rows in lists]
    return _view(r, f"Is the rate {words}, by segment?", Headline(text, tone), answer, lists, prior)


def _where_data_help(r: DecidedSegments) -> str:
    chances = r.verdict_chances
    ranked = np.argsort(-chances, kind="stable")[: np.count_nonzero(~np.isnan(chances))]
    if not len(ranked):
        return ""
    first = (
        f"{r.names_of(ranked[i : i + 1])} ({chance(chances[row])})"
        for i, row in enumerate(ranked[:3])
    )
    more = (
        f"the worth of {r.more_trials:,} more trials"
        if r.design
        else counted(r.more_trials, "more trial")
    )
    return (
        f" More data are best spent on {wording.joined(first)}: that is the chance of a verdict "
        f"after {more}{' each' * (len(ranked) > 1)}."
    )


def _view(
    r: Segments,
    title: str,
    headline: Headline,
    answer: str,
    lists: list[tuple[str, Ints]],
    prior: Text,
) -> View:
    figures: list[Block]
    if r.size <= _ALL_ON_SCREEN:
        figures = [_table(r, r.worst_first if r.period_order is None else r.period_order, "")]
    else:
        figures = [
            replace(
                _table(r, rows[:_PER_LIST_ON_A_PAGE], f"{name} ({len(rows):,} in all)."),
                on_screen=_PER_LIST,
            )
            for name, rows in lists
        ]
        figures.append(Text(f"All {r.size:,} segments are in the table that --out saves."))
    return View(
        title,
        headline,
        lambda: forest_plots(r, [rows for _, rows in lists]),
        answer=[Text(each) for each in (answer, _worth(r)) if each],
        figures=figures,
        prior=[prior],
        assumptions=r.model.assumptions,
    )


def _worth(r: Segments) -> str:
    if r.design is None:
        return ""
    text = f"In all there are {designs.worth_words(r.design, r.trials)}."
    return f"{text} {designs.judge_words(r.design)}".strip()


def _prior(r: Segments) -> Text:
    if r.pooled:
        return Text(
            "Pooled: each segment borrows from the rest, as far as they prove alike. A new segment "
            f"would start at {rate(r.prior.mean)}, worth {wording.in_trials(r.prior.strength)}."
        )
    text, counts = wording.prior_sentence(r.prior, "The prior for each segment"), r.problem.counts
    sparse = np.minimum(counts.event_counts, counts.trial_counts - counts.event_counts) < 5
    if r.prior.is_informative or sparse.sum() < 5:
        return Text(text, detail=r.prior.is_default)
    return Text(
        f"{text} That sways segments with few events. If they are alike, set --prior to pooled."
    )


def _table(r: Segments, rows: Ints, caption: str) -> Table:
    shown = r.figures[rows].to_dicts()
    columns = {
        "Segment": [
            wording.whole_name(row["name"]) + " (outlier)" * row.get("outlier", False)
            for row in shown
        ],
        "Events": [f"{round(row['events'], 2):,}/{row['trials']:,}" for row in shown],
    }
    if r.design:
        columns["Worth"] = [number(round(row["effective_trials"], 1)) for row in shown]
    if r.pooled or not isinstance(r, DecidedSegments):
        columns["Raw"] = [
            "-" if row["observed"] is None else rate(row["observed"]) for row in shown
        ]
    columns["Pooled" if r.pooled else "Estimate"] = [
        rate(row["mean"], row["upper"] - row["lower"]) if row["mean"] is not None else "-"
        for row in shown
    ]
    columns[f"{setting(r.level)} interval"] = [
        span(row["lower"], row["upper"]) if row["mean"] is not None else "-" for row in shown
    ]
    if isinstance(r, DecidedSegments):
        columns["Chance"] = [
            chance(row["probability"], r.tau, 1 - r.tau) if row["mean"] is not None else "-"
            for row in shown
        ]
        if not caption:
            columns["Verdict"] = [row["verdict"] for row in shown]
    return Table.of(columns, caption.strip(), words=("Verdict",))
