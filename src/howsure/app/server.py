"""Keeping a page's answer in step with its inputs."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from htmltools import HTML, TagChild, tags
from shiny import Inputs, Outputs, Session, reactive, render, req, ui

from howsure.app import answer as pieces
from howsure.app import uploads
from howsure.app.answer import Answer
from howsure.app.form import Field, Page, Values
from howsure.app.layout import control
from howsure.app.pages import page_named
from howsure.app.uploads import NotReadyError, Upload
from howsure.app.visitor import VISITORS, Visitor
from howsure.data.options import as_list
from howsure.data.source import distinct_values
from howsure.display.drawing import WIDTH
from howsure.errors import InputError

_PHONE_WIDTH = 4.2
_T = TypeVar("_T")


def server(input: Inputs, output: Outputs, session: Session) -> None:
    visitor = VISITORS[session.id] = Visitor()
    session.on_ended(lambda: VISITORS.pop(session.id).leave())

    def texts_of(key: str) -> list[str]:
        return [str(each) for each in as_list(input[key]() if input[key].is_set() else None)]

    def text_of(key: str) -> str:
        return "".join(texts_of(key))

    def picked(option: str) -> str:
        return text_of(uploads.picker_id(option))

    @reactive.calc
    def page() -> Page:
        return page_named(input.page())

    def values_of(fields: Sequence[Field]) -> Values:
        return {each.key: text_of(each.key) for each in fields}

    @reactive.calc
    def upload() -> Upload | None:
        # The page only says that something changed. Which file is the server's own knowledge.
        return visitor.upload if text_of("file_state") else None

    @reactive.calc
    def sheet() -> str:
        sheets = chosen.sheets if (chosen := upload()) else {}
        return picked("sheet") if picked("sheet") in sheets else next(iter(sheets), "")

    def ask() -> Callable[[], Answer]:
        visitor.result = None
        reading: dict[str, Any] = {}
        if upload():
            reading = {option: picked(option) for option in (*page().columns, "where")}
            reading |= {"event": texts_of(uploads.picker_id("event")), "sheet": sheet()}
        elif text_of("file_state"):
            return uploads.no_file
        width = _PHONE_WIDTH if text_of("narrow") else WIDTH
        return partial(
            pieces.answer_for, page(), values_of(page().all_fields), upload(), reading, width
        )

    def rest_of_the_answer() -> Callable[[], str]:
        found = outcome()
        return found.later if isinstance(found, Answer) else str

    def outcome_values() -> Callable[[], list[str] | None]:
        chosen, column = upload(), picked("outcome") or picked("label")
        if chosen is None or not column:
            return lambda: None
        return partial(distinct_values, chosen.file, column, sheet=sheet() or None)

    # A visitor's jobs take turns, in this order.
    event_choices = _in_background(visitor, outcome_values, priority=3)
    outcome = _in_background(visitor, ask, priority=2)
    picture = _in_background(
        visitor, lambda: partial(pieces.prior_picture, page(), values_of(page().prior)), priority=1
    )
    later = _in_background(visitor, rest_of_the_answer, priority=0)

    def answered() -> Answer:
        found = outcome()
        req(isinstance(found, Answer))
        assert isinstance(found, Answer)
        return found

    @reactive.effect
    async def _report_errors() -> None:
        found = outcome()
        visitor.result = found.result if isinstance(found, Answer) else None
        is_fault = isinstance(found, InputError) and not isinstance(found, NotReadyError)
        await session.send_custom_message(
            "fault",
            {"key": getattr(found, "option", None), "text": str(found) if is_fault else None},
        )

    @render.ui
    def answer() -> TagChild:
        found = outcome()
        if isinstance(found, InputError):
            return tags.div(tags.p("No answer yet.", class_="hs-headline"), tags.p(str(found)))
        return HTML(found.sentence)

    @render.ui
    def main_chart() -> TagChild:
        heading = None if answered().rows is None else tags.h2("Every row: click a heading to sort")
        return ui.TagList(HTML(answered().chart), heading)

    @render.data_frame
    def rows() -> Any:
        table = answered().rows
        return None if table is None else pieces.sortable(table)

    @render.ui
    def details() -> TagChild:
        return HTML(answered().details)

    @render.ui
    def other_charts() -> TagChild:
        answered()
        return HTML(str(later()))

    @render.ui
    def takeaway() -> TagChild:
        return pieces.takeaway(answered().result, session.id)

    @render.ui
    def prior_picture() -> TagChild:
        found = picture()
        return None if isinstance(found, InputError) else HTML(found)

    @render.ui
    def sheet_picker() -> TagChild:
        chosen = upload()
        return _controls(uploads.sheet_pickers(list(chosen.sheets))) if chosen else None

    @render.ui
    def column_pickers() -> TagChild:
        chosen = upload()
        return (
            _controls(uploads.column_pickers(page().columns, chosen.sheets[sheet()]))
            if chosen
            else None
        )

    @render.ui
    def event_pickers() -> TagChild:
        found = event_choices()
        return _controls(uploads.event_pickers(found)) if isinstance(found, list) else None


def _controls(fields: Sequence[Field]) -> TagChild:
    return ui.TagList(*(control(each, each.default) for each in fields))


def _in_background(
    visitor: Visitor, job_for: Callable[[], Callable[[], _T]], priority: int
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

    def result() -> _T | InputError:
        # A job is cancelled only for a newer one, so the page is still waiting.
        req(task.status() != "cancelled", cancel_output="progress")
        return task.result()

    return result
