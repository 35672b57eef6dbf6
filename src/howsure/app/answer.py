"""From a page's values to the pieces of its answer."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import polars as pl
from htmltools import Tag, tags
from shiny import render

import howsure
from howsure.analyses.score.function import Scored
from howsure.app.form import Page, Values, prior_text
from howsure.app.uploads import Upload, reading_keywords
from howsure.display import html
from howsure.results.result import Result, TabularResult

MAX_ROWS_SHOWN = 5000

# The table's columns as the page heads them. Those in percent are chances and rates.
_HEADINGS = {
    "name": "Name",
    "verdict": "Verdict",
    "probability": "Chance %",
    "events": "Events",
    "trials": "Trials",
    "cases": "Cases",
    "observed": "Raw %",
    "mean": "Estimate %",
    "lower": "From %",
    "upper": "To %",
    "best": "Best %",
    "clean_trials": "Needs",
    "outlier": "Outlier",
    "positives": "Flagged",
    "expected_error": "Expected error %",
    "observed_error": "Observed error %",
    "miscalibrated": "Miscalibrated",
}


class Answer(NamedTuple):
    result: Result
    sentence: str
    chart: str
    details: str
    later: Callable[[], str]
    """What can wait until the sentence and the main chart are on screen."""
    rows: pl.DataFrame | None


def answer_for(
    page: Page, values: Values, upload: Upload | None, picked: dict[str, Any], width: float
) -> Answer:
    analysis = getattr(howsure, page.name.replace("-", "_"))
    keywords = page.keywords(values)
    if upload is None:
        result = analysis(**page.data(values), **keywords)
    else:
        result = analysis(upload.file, **reading_keywords(upload.file, picked), **keywords)
    view = result.view()
    first, *others = view.charts()
    rows = None
    if picked.get("by"):
        rows = result.segment_table if isinstance(result, Scored) else result.table
    return Answer(
        result,
        html.piece("answer", view),
        html.piece("charts", [first], width),
        html.piece("details", view),
        lambda: html.piece("charts", others, width) + html.piece("assumptions", view),
        rows,
    )


def prior_picture(page: Page, values: Values) -> str:
    text = prior_text(values) if page.prior else None
    return "" if text in (None, "pooled") else _picture_of(text)


@lru_cache(64)
def _picture_of(text: str) -> str:
    chart = howsure.prior(text).view().charts()[0]
    unlabelled = [replace(layer, label="") for layer in chart.layers]
    small = replace(chart, title="", y=replace(chart.y, label=""), layers=unlabelled)
    return html.piece("charts", [small], 3.4) + str(tags.small(chart.alt))


def sortable(table: pl.DataFrame) -> Any:
    def shown(name: str) -> pl.Expr:
        if not _HEADINGS[name].endswith("%"):
            return pl.col(name).alias(_HEADINGS[name])
        percent = 100 * pl.col(name)
        # Nothing is rounded to 0 or 100.
        rounded = (
            pl.when(percent < 50)
            .then(percent.round_sig_figs(3))
            .otherwise((100 - (100 - percent).round_sig_figs(3)).round(6))
        )
        return (
            rounded.clip(1e-4, 100 - 1e-4) if name in ("probability", "best") else rounded
        ).alias(_HEADINGS[name])

    names = [
        name for name in _HEADINGS if name in table and table[name].null_count() < table.height
    ]
    rows = table.head(MAX_ROWS_SHOWN).select(map(shown, names))
    part = (
        f"Rows {{start}} to {{end}} of the first {MAX_ROWS_SHOWN:,}. The download has all "
        f"{table.height:,}."
    )
    return render.DataGrid(
        rows,
        width="100%",
        height="24rem" if rows.height > 12 else None,
        summary=part if table.height > rows.height else True,
    )


def takeaway(result: Result, session_id: str) -> Tag:
    kinds = {"report.html": "Report", "chart.png": "Chart", "result.json": "JSON"}
    if isinstance(result, TabularResult):
        kinds |= {"table.csv": "Table (CSV)", "table.xlsx": "Table (Excel)"}
    links = (
        tags.a(
            label,
            href=f"download/{session_id}/{name}",
            download=f"howsure-{name}",
            class_="btn btn-sm btn-outline-primary",
        )
        for name, label in kinds.items()
    )
    call = result.call
    ways = (
        {"As a command:": call.command(), "In Python:": f"import howsure as hs\n{call.python()}"}
        if call
        else {}
    )
    return tags.section(
        tags.h2("Take it with you"),
        tags.div(*links, class_="downloads"),
        tags.p("The page's address holds what you typed, so you can share it as a link."),
        [[tags.p(way), tags.pre(tags.code(text))] for way, text in ways.items() if text],
    )
