"""A rate over time in words: what it is now, and how it got there. Or each segment's."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from howsure.analyses.trend.charts import control_chart
from howsure.analyses.trend.history import Change, History
from howsure.analyses.trend.result import DecidedTrend, Trend
from howsure.analyses.trend.segments import DecidedTrendSegments, TrendSegments
from howsure.decision.verdict import REFUTED
from howsure.display.blocks import Block, Facts, Headline, Table, Text, View
from howsure.display.chart import Chart
from howsure.display.formats import chance, counted, number, rate, setting, span
from howsure.results import wording
from howsure.results.result import describe

_STRETCHES_ON_SCREEN, _SEGMENTS_ON_SCREEN, _ON_A_PAGE, _CHARTS = 10, 24, 200, 4
_WORTH_A_MENTION = 0.25


@describe.register
def trend_view(r: Trend) -> View:
    interval = wording.interval_words(r.level, r.interval, r.lower, r.upper)
    now = f"about {rate(r.mean, r.upper - r.lower)} ({interval})"
    history, claim = r.history, r.tested if isinstance(r, DecidedTrend) else None
    facts = [("Periods", _periods_words(r)), *_unconfirmed(history)]
    title, headline = "The rate over time", Headline(f"The rate is now {now}. {_story(history)}")
    if isinstance(r, DecidedTrend):
        title = f"Is the rate now {r.tested.words}?"
        text = wording.verdict_words(
            r.verdict, f"the rate is now {r.tested.words}", r.probability, r.tau
        )
        headline = Headline(f"{text} {_story(history)}", wording.as_verdict(r.verdict))
        chances, choices = (r.probability, r.complement), ("act on the claim", "hold back")
        action = wording.action_words(r.verdict, chances, r.tau, *choices, held=r.holds_gate)
        facts = [("Action", action), ("Rate now", f"{wording.capitalised(now)}."), *facts]
    return View(
        title,
        headline,
        lambda: [control_chart(history, "The rate over time", claim)],
        answer=[Facts(facts)],
        figures=_stretches(history),
        prior=[_model_words(r)],
        assumptions=r.model.assumptions,
    )


@describe.register
def segments_view(r: TrendSegments) -> View:
    size, title = counted(r.size, "segment"), "The rate over time, by segment"
    headline = Headline(f"The rate has not clearly changed in any of the {size}.")
    if r.moved.size:
        names = f"{', the latest first' * (r.moved.size > 1)}: {r.names_of(r.moved)}"
        headline = Headline(f"The rate has changed in {r.moved.size:,} of {size}{names}.")
    if isinstance(r, DecidedTrendSegments):
        title = f"Is the rate now {r.tested.words}?"
        refuted = r.worst_first[r.columns["verdict"][r.worst_first] == REFUTED]
        named = f" It is not {r.tested.words} for {r.names_of(refuted)}." if refuted.size else ""
        text = f"{title} Of {size}, {wording.tally(r.verdicts)}.{named} {headline.text}"
        headline = Headline(text, wording.worst(each for each, n in r.verdicts.items() if n))
    return View(
        title,
        headline,
        lambda: _segment_charts(r),
        figures=[_segments_table(r)],
        prior=[_model_words(r)],
        assumptions=r.model.assumptions,
    )


def _story(history: History) -> str:
    """The latest thing that the rate did, in a sentence."""
    if drift := history.drift:
        way = "up" if drift.after > drift.before else "down"
        start = f"{way} from {rate(drift.before)}"
        if drift.until is None:
            return f"It has been drifting {start} since about {_named(drift.since)}."
        between = f"between about {_named(drift.since)} and {wording.name(drift.until)}"
        return f"It drifted {start} {between}, and seems to have levelled off."
    if not history.changes:
        is_alone = len(history.names) == 1
        return "There is only one period." if is_alone else "It has not clearly changed."
    *earlier, last = history.changes
    more = f", after {counted(len(earlier), 'earlier change')}" * bool(earlier)
    return f"It {_moved(last)} from {rate(last.before)} to {rate(last.after)} {_when(last)}{more}."


def _moved(change: Change) -> str:
    return "rose" if change.after > change.before else "fell"


def _model_words(r: Trend | TrendSegments) -> Text:
    prior, change = r.prior, r.change
    often = (
        "How often the rate changes is learnt from the data."
        if change is None
        else f"Each period starts a new rate with a chance of {setting(change)}."
    )
    new = (
        "With no prior, a new rate could be anything, but is likelier to be of the overall size."
        if prior.is_default
        else wording.prior_sentence(prior, "The prior for each new rate")
    )
    return Text(f"{often} {new}", detail=prior.is_default and change is None)


def _named(period: str) -> str:
    """A bare number needs its noun, unless it is a year or a date."""
    return "period " * (period.isdigit() and len(period) < 4) + wording.name(period)


def _when(change: Change) -> str:
    name, (earliest, latest) = _named(change.name), map(wording.name, change[1:3])
    return f"at {name}" if earliest == latest else f"at about {name} ({earliest} to {latest})"


def _periods_words(r: Trend) -> str:
    names, empty = r.history.names, int((r.history.trials == 0).sum())
    gaps = f" ({empty:,} empty)" * bool(empty)
    return (
        f"{len(names):,}{gaps}, from {wording.name(names[0])} to {wording.name(names[-1])}, with "
        f"{wording.counts_words(r.events, r.trials)} in all."
    )


def _unconfirmed(history: History) -> list[tuple[str, str]]:
    probability, period = history.course.unconfirmed or (0, 0)
    if probability < _WORTH_A_MENTION or history.drift:
        return []
    which = "a later change" if history.changes else "a change"
    text = (
        f"The chance of {which} is {chance(probability)}, likeliest at "
        f"{_named(history.names[period])}. The rate now allows for that."
    )
    return [("Unsure", text)]


def _stretches(history: History) -> list[Block]:
    if not history.changes:
        return []
    rows = []
    for start, end in [*pairwise(history.bounds)][: -_ON_A_PAGE - 1 : -1]:
        events, trials = history.counts(start, end)
        names = (wording.whole_name(history.names[each]) for each in (start, end - 1))
        observed = rate(events / trials) if trials else "-"
        rows.append((*names, f"{number(events)}/{trials:,}", observed))
    caption = "Between the changes, the latest first. --out FILE saves every period."
    return [Table(("From", "To", "Events", "Rate"), rows, caption, (0, 1), _STRETCHES_ON_SCREEN)]


def _last_move(history: History) -> str:
    if drift := history.drift:
        return f"{'drifted' if drift.until else 'drifting'} from {rate(drift.before)}"
    if not history.changes:
        return ""
    last = history.changes[-1]
    return f"{_moved(last)} from {rate(last.before)}, {wording.name(last.name)}"


def _segments_table(r: TrendSegments) -> Table:
    # Among those that have not changed, the worst come first.
    rest = r.worst_first[~np.isin(r.worst_first, r.moved)]
    rows = np.append(r.moved, rest)[:_ON_A_PAGE]
    shown = r.figures[rows].to_dicts()
    columns = {
        "Segment": [wording.whole_name(row["name"]) for row in shown],
        "Last change": [_last_move(r.histories[row]) for row in rows],
        "Now": ["-" if row["mean"] is None else rate(row["mean"]) for row in shown],
    }
    if isinstance(r, DecidedTrendSegments):
        columns["Chance"] = [
            "-" if row["mean"] is None else chance(row["probability"], r.tau, 1 - r.tau)
            for row in shown
        ]
        columns["Verdict"] = [row["verdict"] for row in shown]
    else:
        columns[f"{setting(r.level)} interval"] = [
            "-" if row["mean"] is None else span(row["lower"], row["upper"]) for row in shown
        ]
    caption = f"All {r.size:,} segments are in the table that --out saves."
    table = Table.of(columns, caption * (r.size > _SEGMENTS_ON_SCREEN), ("Last change", "Verdict"))
    return replace(table, on_screen=_SEGMENTS_ON_SCREEN)


def _segment_charts(r: TrendSegments) -> list[Chart]:
    claim = r.tested if isinstance(r, DecidedTrendSegments) else None
    rows = [row for row in r.latest_first.tolist() if r.histories[row].trials.any()][:_CHARTS]
    return [control_chart(r.histories[i], wording.name(r.figures["name"][i]), claim) for i in rows]
