"""Keeping a page's answer in step with its inputs."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, NamedTuple, TypeVar

import polars as pl
from htmltools import HTML, Tag, TagChild, tags
from shiny import Inputs, Outputs, Session, reactive, render, req, ui

import howsure
from howsure.analyses.result import Result, TabularResult
from howsure.analyses.score import Scored
from howsure.app import uploads
from howsure.app.form import Page, Values, prior_text
from howsure.app.layout import control
from howsure.app.pages import page_named
from howsure.app.visitor import VISITORS, Upload, Visitor
from howsure.data.source import distinct_values
from howsure.display import html
from howsure.display.chart import Chart
from howsure.display.drawing import WIDTH
from howsure.errors import InputError

MOST_ROWS_SHOWN = 5000
_NARROW = 4.2
_T = TypeVar("_T")


class Answer(NamedTuple):
    result: Result
    sentence: str
    chart: str
    details: str
    other_charts: Callable[[], str]
    rows: pl.DataFrame | None


def answer_for(
    page: Page, values: Values, upload: Upload | None, picked: Values, width: float
) -> Answer:
    analysis = getattr(howsure, page.name.replace("-", "_"))
    keywords = page.keywords(values)
    if upload is None:
        result = analysis(**page.data(values), **keywords)
    else:
        result = analysis(upload.file, **uploads.reading_keywords(upload.file, picked), **keywords)
    view = result.view()
    first, *others = view.charts()
    rows = None
    if picked.get("by"):
        rows = result.segment_table if isinstance(result, Scored) else result.table
    if rows is not None and picked["by"] in rows.columns[1:2]:
        rows = rows.drop(picked["by"])  # It is the name again.
    return Answer(
        result,
        html.piece("answer", view),
        html.piece("charts", [first], width),
        html.piece("details", view),
        lambda: html.piece("charts", others, width) + html.piece("assumptions", view),
        rows,
    )


def server(input: Inputs, output: Outputs, session: Session) -> None:
    visitor = VISITORS[session.id] = Visitor()
    session.on_ended(lambda: VISITORS.pop(session.id).leave())

    def text_of(key: str) -> str:
        value = input[key]() if input[key].is_set() else None
        return "" if value is None else f"{value:g}" if isinstance(value, float) else str(value)

    def in_background(
        job_for: Callable[[], Callable[[], _T]], priority: int
    ) -> Callable[[], _T | InputError]:
        """The latest job's result. Shiny's own thread, which all visitors share, never waits."""

        @reactive.extended_task
        async def task(job: Callable[[], _T]) -> _T | InputError:
            try:
                return await visitor.run(job)
            except InputError as error:
                return error

        @reactive.effect(priority=priority)
        def _start() -> None:
            task.cancel()
            task.invoke(job_for())

        return task.result

    @reactive.calc
    def page() -> Page:
        return page_named(input.page())

    @reactive.calc
    def values() -> Values:
        return {each.key: text_of(each.key) for each in page().all_fields}

    @reactive.calc
    def upload() -> Upload | None:
        # The page only says that something changed. Which file is the server's own knowledge.
        return visitor.upload if text_of("uploaded") else None

    def ask() -> Callable[[], Answer]:
        visitor.result = None
        picked = (
            {option: text_of(uploads.picker_id(option)) for option in page().columns}
            if upload()
            else {}
        )
        return partial(
            answer_for, page(), values(), upload(), picked, _NARROW if text_of("narrow") else WIDTH
        )

    outcome = in_background(ask, priority=2)

    def answered() -> Answer:
        found = outcome()
        req(isinstance(found, Answer))
        assert isinstance(found, Answer)
        return found

    @reactive.effect
    async def _report_errors() -> None:
        found = outcome()
        visitor.result = found.result if isinstance(found, Answer) else None
        error = found if isinstance(found, InputError) else None
        await session.send_custom_message(
            "fault", {"key": error and error.option, "text": error and str(error)}
        )

    @render.ui
    def answer() -> TagChild:
        found = outcome()
        if isinstance(found, InputError):
            return tags.div(
                tags.p("No answer yet.", class_="hs-headline hs-refuted"), tags.p(str(found))
            )
        return HTML(found.sentence)

    @render.ui
    def main_chart() -> TagChild:
        return HTML(answered().chart)

    @render.ui
    def details() -> TagChild:
        return HTML(answered().details)

    @render.data_frame
    def rows() -> Any:
        table = answered().rows
        return None if table is None else _grid(table)

    def rest_of_the_charts() -> Callable[[], str]:
        found = outcome()
        return found.other_charts if isinstance(found, Answer) else str

    later_charts = in_background(rest_of_the_charts, priority=0)

    @render.ui
    def other_charts() -> TagChild:
        answered()
        return HTML(str(later_charts()))

    @render.ui
    def takeaway() -> TagChild:
        return _takeaway(answered(), session.id)

    @reactive.calc
    def prior_values() -> Values:
        return {each.key: text_of(each.key) for each in page().prior}

    picture = in_background(lambda: partial(_prior_picture, page(), prior_values()), priority=1)

    @render.ui
    def prior_picture() -> TagChild:
        found = picture()
        return None if isinstance(found, InputError) else HTML(found)

    @render.ui
    def pickers() -> TagChild:
        if (chosen := upload()) is None:
            return None
        fields = uploads.column_pickers(page().columns, chosen.columns)
        remove = tags.button(
            "Remove the file", type="button", id="remove", class_="btn btn-sm btn-outline-secondary"
        )
        return ui.TagList(remove, *(control(each, each.default) for each in fields))

    def outcome_values() -> Callable[[], list[str] | None]:
        chosen, column = (
            upload(),
            text_of(uploads.picker_id("outcome")) or text_of(uploads.picker_id("label")),
        )
        return partial(distinct_values, chosen.file, column) if chosen and column else lambda: None

    event_choices = in_background(outcome_values, priority=3)

    @render.ui
    def event_picker() -> TagChild:
        found = event_choices()
        return (
            ui.TagList(*(control(each, "") for each in uploads.event_pickers(found)))
            if isinstance(found, list)
            else None
        )


def _prior_picture(page: Page, values: Values) -> str:
    is_usable = page.prior and all(each.allows(values[each.key]) for each in page.prior)
    text = prior_text(values) if is_usable else None
    return "" if text in (None, "pooled") else _picture_of(text)


@lru_cache(64)
def _picture_of(text: str) -> str:
    chart: Chart = howsure.prior(text).view().charts()[0]
    unlabelled = [replace(layer, label="") for layer in chart.layers]
    small = replace(chart, title="", y=replace(chart.y, label=""), layers=unlabelled)
    return html.piece("charts", [small], 3.4) + str(tags.small(chart.alt))


def _grid(table: pl.DataFrame) -> Any:
    shown = table.head(MOST_ROWS_SHOWN).with_columns(pl.col(pl.Float64).round_sig_figs(6))
    part = (
        f"Rows {{start}} to {{end}} of the first {MOST_ROWS_SHOWN:,}. The download has all "
        f"{table.height:,}."
    )
    return render.DataGrid(
        shown, width="100%", height="24rem", summary=part if table.height > shown.height else True
    )


def _takeaway(answer: Answer, session_id: str) -> Tag:
    kinds = {"report.html": "Report", "chart.png": "Chart", "result.json": "JSON"}
    if isinstance(answer.result, TabularResult):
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
    call = answer.result.call
    assert call is not None
    command = call.command()
    return tags.section(
        tags.h2("Take it with you"),
        tags.div(*links, class_="downloads"),
        tags.p("The page's address holds what you typed, so you can share it as a link."),
        [tags.p("The same, as a command:"), tags.pre(tags.code(command), tabindex="0")]
        if command
        else None,
        tags.p("In Python:"),
        tags.pre(tags.code(f"import howsure as hs\n{call.python()}"), tabindex="0"),
    )
