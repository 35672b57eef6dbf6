"""The jobs: from a question to the parts of its page, or to a download."""

import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from howsure.app import links, prior_builder, rows
from howsure.app.fields import NotReadyError
from howsure.app.layout import part
from howsure.app.pages import Page
from howsure.app.preview import filled_fields, preview_of
from howsure.app.question import Question
from howsure.call import Call
from howsure.data.write import write_table
from howsure.display import html
from howsure.display.blocks import Table
from howsure.display.drawing import WIDTH
from howsure.errors import InputError
from howsure.results.result import Result, TabularResult

_PHONE_WIDTH = 4.2
_PARTS = "main_chart", "rows", "details", "other_charts", "takeaway"

Update = dict[str, Any]
"""For the page's script: `parts` is HTML by element id, and `fault` is for one field."""


def updates(question: Question) -> Iterator[Update]:
    """The page's parts, in the order in which the visitor waits for them."""
    page, values = question.page, question.values
    preview = preview_of(question)
    filled = {
        f"{f.key}-field": part("field", page, f, values) for f in filled_fields(question, preview)
    }
    yield {"parts": filled | {"preview": part("preview", preview)}}
    try:
        yield from _answer(question)
    except InputError as error:
        yield no_answer(error, _fault(question, error))
    picture = ""
    with suppress(InputError):
        picture = prior_builder.picture(values) if question.has_prior else ""
    yield {"parts": {"prior_picture": picture}}


def no_answer(error: InputError, fault: dict[str, Any] | None = None) -> Update:
    text = fault["text"] if fault else error.message
    parts = dict.fromkeys(_PARTS, "") | {"answer": part("no_answer", text)}
    return {"parts": parts, "fault": fault}


def download(question: Question, name: str) -> Iterator[bytes | InputError]:
    """A download is worked out from the form as it stands, so it is never an earlier answer."""
    try:
        yield _contents(question, name)
    except InputError as error:
        yield InputError(question.page.spelled(error.message))


def _contents(question: Question, name: str) -> bytes:
    result: Result = question.page.analysis(**question.arguments())
    if name == "result.json":
        return result.to_json().encode()
    title = question.given.get("title", "").strip() or None
    if name == "report.html":
        return result.to_html(title=title).encode()
    if name == "answer.md":
        return result.to_markdown(title=title).encode()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        segments = rows.segments_of(result, question.given.get("sort", ""))
        if path.stem == "chart":
            result.plot(path, title=title)
        elif path.stem == "segments" and segments is not None:
            write_table(segments, path)
        elif isinstance(result, TabularResult):
            result.write(path)
        else:
            raise InputError("This answer has no rows to download.")
        return path.read_bytes()


def _answer(question: Question) -> Iterator[Update]:
    page, given = question.page, question.given
    result: Result = page.analysis(**question.arguments())
    view = _spelled(result.view(), page)
    segments = rows.segments_of(result, sort := given.get("sort", ""))
    shown = None
    if segments is not None:
        start, tau = given.get("start", "")[:9], getattr(result, "tau", None)
        shown = rows.shown(segments, int(start) if start.isdecimal() else 0, tau)
        # The sortable table takes the place of the view's own lists of segments.
        names = set(segments["Name"])
        view = replace(view, figures=[each for each in view.figures if not _lists(each, names)])
    pieces = html.parts(link=partial(links.next_step, is_example="example" in given))
    charts = _spelled(list(view.charts()), page)
    width = _PHONE_WIDTH if question.is_narrow else WIDTH
    rows_are_shown = shown is not None and not hasattr(result, "segment_table")
    has_own_rows = isinstance(result, TabularResult) and not rows_are_shown
    parts = {
        "answer": pieces.answer(view),
        "main_chart": pieces.charts(charts[:1], width),
        "rows": part("rows", shown, sort),
        "details": pieces.details(view),
        "other_charts": pieces.assumptions(view),
        "takeaway": part("takeaway", result.call, shown is not None, has_own_rows),
    }
    yield {"parts": {key: str(each) for key, each in parts.items()}, "fault": None}
    if charts[1:]:
        others = pieces.charts(charts[1:], width) + parts["other_charts"]
        yield {"parts": {"other_charts": str(others)}}


def _lists(block: object, names: set[str]) -> bool:
    return isinstance(block, Table) and all(row[0] in names for row in block.rows)


def _fault(question: Question, error: InputError) -> dict[str, Any]:
    """The one field that the message belongs beside. A field still blank is prompted for."""
    page, values = question.page, question.values
    mentioned = [o.name for o in page.declaration.options.values() if o.flag in error.message]
    named = [error.option, *mentioned, page.data.name if page.data else None, *page.subject]
    if error.option == "prior" and values.get("prior_kind") == "text":
        named[0] = "prior_text"
    candidates = (page.field_of(name, values) for name in named)
    field = next((each for each in candidates if each and page.is_active(each, values)), None)
    is_blank = field is not None and field.text(values) in ("", field.default)
    return {
        "key": field and field.key,
        "text": page.spelled(error.message),
        "is_prompt": isinstance(error, NotReadyError) or is_blank,
        "readings": error.readings,
    }


def _spelled(value: Any, page: Page) -> Any:
    """A view or a chart, with its options under their labels."""
    if isinstance(value, str):
        return page.spelled(value)
    if isinstance(value, Table):
        return replace(value, caption=page.spelled(value.caption))
    if type(value) in (list, tuple):
        return [_spelled(each, page) for each in value]
    if is_dataclass(value) and not isinstance(value, Call | type):
        parts = {each.name: _spelled(getattr(value, each.name), page) for each in fields(value)}
        return replace(value, **parts)
    return value
