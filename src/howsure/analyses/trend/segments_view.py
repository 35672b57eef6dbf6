"""Segments over time in words: those that changed lately come first."""

from dataclasses import replace

import numpy as np

from howsure.analyses.trend.charts import control_chart
from howsure.analyses.trend.history import History
from howsure.analyses.trend.segments import DecidedTrendSegments, TrendSegments
from howsure.analyses.trend.view import model_words, moved
from howsure.decision.verdict import REFUTED
from howsure.display.blocks import Headline, Table, Tone, View
from howsure.display.chart import Chart
from howsure.display.formats import chance, counted, rate, setting, span
from howsure.results import wording
from howsure.results.result import describe

_ON_SCREEN, _ON_A_PAGE, _CHARTS = 24, 200, 4


@describe.register
def segments_view(r: TrendSegments) -> View:
    size, title = counted(r.size, "segment"), "The rate over time, by segment"
    text = f"The rate has not clearly changed in any of the {size}."
    if r.moved.size:
        text = (
            f"The rate has changed in {r.moved.size:,} of {size}"
            f"{', the latest first' * (r.moved.size > 1)}: {r.names_of(r.moved)}."
        )
    if isinstance(r, DecidedTrendSegments):
        title = f"Is the rate now {r.tested.words}?"
        refuted = r.worst_first[r.columns["verdict"][r.worst_first] == REFUTED]
        named = f" It is not {r.tested.words} for {r.names_of(refuted)}." if refuted.size else ""
        text = f"{title} Of {size}, {wording.tally(r.verdicts)}.{named} {text}"
    return View(
        title,
        Headline(text, _tone(r)),
        lambda: _charts(r),
        figures=[_table(r)],
        prior=[model_words(r.prior, r.change)],
        assumptions=r.model.assumptions,
    )


def _tone(r: TrendSegments) -> Tone:
    if not isinstance(r, DecidedTrendSegments):
        return "plain"
    return wording.worst(verdict for verdict, size in r.verdicts.items() if size)


def _last_move(history: History) -> str:
    if drift := history.drift:
        return f"{'drifted' if drift.until else 'drifting'} from {rate(drift.before)}"
    if not history.changes:
        return ""
    last = history.changes[-1]
    return f"{moved(last)} from {rate(last.before)}, {wording.name(last.name)}"


def _table(r: TrendSegments) -> Table:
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
    caption = f"All {r.size:,} segments are in the table that --out saves." * (r.size > _ON_SCREEN)
    return replace(Table.of(columns, caption, ("Last change", "Verdict")), on_screen=_ON_SCREEN)


def _charts(r: TrendSegments) -> list[Chart]:
    claim = r.tested if isinstance(r, DecidedTrendSegments) else None
    with_trials = (row for row in r.latest_first.tolist() if r.histories[row].trials.any())
    return [
        control_chart(r.histories[row], wording.name(r.figures["name"][row]), claim)
        for row, _ in zip(with_trials, range(_CHARTS), strict=False)
    ]
