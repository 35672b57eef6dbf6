"""Segments in words: the few that matter, never a million rows."""

from dataclasses import replace

import numpy as np

from howsure.analyses.segments.charts import forest_plots
from howsure.analyses.segments.decided import DecidedSegments
from howsure.analyses.segments.result import Segments
from howsure.decision.verdict import REFUTED, SUPPORTED, UNDECIDED
from howsure.display.blocks import Block, Headline, Table, Text, View
from howsure.display.formats import chance, counted, number, rate, setting, share, span
from howsure.numerics.arrays import Ints
from howsure.results import designs, wording
from howsure.results.count_chart import counts_range
from howsure.results.imperfect_test import accuracy_words, narrowing_words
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
    high, low = highest[0], lowest[0]
    if r.interval in ("upper", "lower") and not np.isnan(lower[high]):
        text += f" The highest {_ends_name(r)} is {_ends(r, lower[high], upper[high])}, for "
        text += f"{r.names_of(highest[:1])}."
    elif lower[high] > upper[low]:
        text += (
            f" The most surely high is {r.names_of(highest[:1])} "
            f"({span(lower[high], upper[high])}), and the most surely low is "
            f"{r.names_of(lowest[:1])} ({span(lower[low], upper[low])})."
        )
    elif r.size > 1:
        text += f" Their {setting(r.level)} intervals all overlap."
    overall = r.events / max(r.trials, 1)
    if r.problem.test:
        overall = min(max(r.problem.test.corrected(overall), 0), 1)
    elif r.design:
        overall = float(r.design.events.sum() / max(r.design.trials.sum(), 1e-300))
    if not r.problem.is_plain:
        text = text.replace(" in all.", f" in all, for an overall rate of {rate(overall)}.", 1)
    sides = ("above", highest[lower[highest] > overall]), ("below", lowest[upper[lowest] < overall])
    answer = [
        f"Clearly {side} that overall rate: {r.names_of(rows)}."
        for side, rows in sides
        if len(rows)
    ]
    lists = [("The most surely high", highest), ("The most surely low", lowest)]
    if r.interval in ("upper", "lower"):
        lists = [(f"By {_ends_name(r)}, the highest first", highest)]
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
    if r.values is not None:
        is_known = len(r.best_to_test) or np.isnan(r.values[2]).any()
        return "" if is_known else " No further test of a fixed size is worth its cost."
    if not len(ranked := r.best_to_test[:3]):
        return ""
    chances = (
        f"{r.names_of(row)} ({chance(r.verdict_chances[row[0]])})" for row in ranked[:, None]
    )
    more = counted(r.more_trials, "more trial")
    if r.design:
        more = f"data worth {more}"
    if r.problem.lot is not None:
        more += ", or the rest of a smaller lot,"
    return (
        f" The chance that {more} would bring a verdict is highest for {wording.joined(chances)}."
    )


def _gains(r: Segments) -> list[Block]:
    if not isinstance(r, DecidedSegments) or not r.costs or not len(r.best_to_test):
        return []
    shown = r.figures[r.best_to_test[:_PER_LIST_ON_A_PAGE]]
    columns = {
        "Segment": [*map(wording.whole_name, shown["name"])],
        "At stake": [*map(number, shown["cost_now"])],
        "More trials": [f"{each:,}" for each in shown["more_trials"]],
        "Expected saving": [*map(number, shown["gain"])],
    }
    caption = f"Where more trials pay, best first ({len(r.best_to_test):,} in all)."
    return [replace(Table.of(columns, caption), on_screen=_PER_LIST)]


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
        answer=[Text(each) for each in (answer, _worth(r), _test(r)) if each],
        figures=[*figures, *_gains(r)],
        prior=[prior],
        assumptions=r.model.assumptions,
    )


def _worth(r: Segments) -> str:
    if r.design is None:
        return ""
    text = f"In all there are {designs.worth_words(r.design, r.trials)}."
    return f"{text} {designs.judge_words(r.design)}".strip()


def _test(r: Segments) -> str:
    return f"{accuracy_words(r.test)} {narrowing_words(r.test)}" if r.test else ""


def _prior(r: Segments) -> Text:
    if r.pooled:
        return Text(
            "Pooled: each segment borrows from the rest, as far as they prove alike. A new segment "
            f"would start at {rate(r.prior.mean)}, worth {wording.in_trials(r.prior.strength)}."
        )
    text, counts = wording.prior_sentence(r.prior, "The prior for each segment"), r.problem.counts
    sparse = np.minimum(counts.event_counts, counts.trial_counts - counts.event_counts) < 5
    if r.prior.is_informative or r.test or sparse.sum() < 5:
        return Text(text, detail=r.prior.is_default)
    return Text(
        f"{text} That sways segments with few events. If they are alike, set --prior to pooled."
    )


def _ends_name(r: Segments) -> str:
    kind = f"{r.interval} limit" if r.interval in ("upper", "lower") else "interval"
    return f"{setting(r.level)} {kind}"


def _ends(r: Segments, lower: float, upper: float) -> str:
    limits = {"upper": upper, "lower": lower}
    return rate(limits[r.interval]) if r.interval in limits else span(lower, upper)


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
    if r.problem.lot is not None:
        columns["Lot"] = [f"{row['lot_size']:,}" for row in shown]
    elif r.pooled or not isinstance(r, DecidedSegments):
        columns["Raw"] = [
            "-" if row["observed"] is None else rate(row["observed"]) for row in shown
        ]
    columns["Pooled" if r.pooled else "Estimate"] = [
        rate(row["mean"], row["upper"] - row["lower"]) if row["mean"] is not None else "-"
        for row in shown
    ]
    columns[_ends_name(r)] = [
        _ends(r, row["lower"], row["upper"]) if row["mean"] is not None else "-" for row in shown
    ]
    if "classical_limit" in r.figures.columns and not isinstance(r, DecidedSegments):
        columns["Classical"] = [rate(row["classical_limit"]) for row in shown]
    if r.problem.lot is not None and not isinstance(r, DecidedSegments):
        columns["In the lot"] = [
            "-"
            if row["mean"] is None
            else counts_range(r.interval, row["lot_lower"], row["lot_upper"])
            for row in shown
        ]
    if isinstance(r, DecidedSegments):
        columns["Chance"] = [
            "-"
            if row["mean"] is None
            else share(row["probability"])
            if is_certain
            else chance(row["probability"], r.tau, 1 - r.tau)
            for row, is_certain in zip(shown, r.certain[rows], strict=True)
        ]
        if not caption:
            columns["Verdict"] = [row["verdict"] for row in shown]
    return Table.of(columns, caption.strip(), words=("Verdict",))
