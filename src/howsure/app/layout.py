"""A page's HTML, before the server fills in its answer."""

import json
from collections.abc import Sequence
from urllib.parse import urlencode

from htmltools import Tag, TagChild, tags
from shiny import ui
from starlette.requests import Request

from howsure.app.form import Field, Page, Values
from howsure.app.pages import PAGES, page_named
from howsure.app.uploads import LIMITS_IN_WORDS, MAX_BYTES, TOO_LARGE
from howsure.display.html import stylesheet
from howsure.version import __version__


def page_for(request: Request) -> Tag:
    page = page_named(request.query_params.get("page"))
    values = page.opening_values(request.query_params)
    garbled = [
        each for each in page.all_fields if each.choices and values[each.key] not in each.choices
    ]
    values |= {each.key: each.default for each in garbled}
    notices = [
        tags.p(
            f"The link's value for '{each.label}' cannot be shown, so the default is used.",
            class_="notice",
        )
        for each in garbled
    ]
    return ui.page_bootstrap(
        ui.head_content(
            tags.link(rel="icon", href="static/icon.svg"),
            tags.link(rel="stylesheet", href="static/app.css"),
            tags.style(ui.HTML(stylesheet())),
            tags.script(src="static/app.js", defer=""),
        ),
        ui.busy_indicators.use(spinners=False, pulse=False),
        _header(page),
        tags.main(
            tags.div(tags.h1(page.question), _examples(page), notices, class_="question"),
            tags.div(ui.output_ui("answer"), class_="answer hs-view", aria_live="polite"),
            _form(page, values),
            tags.div(
                ui.output_ui("main_chart"),
                ui.output_data_frame("rows"),
                ui.output_ui("details"),
                ui.output_ui("other_charts"),
                ui.output_ui("takeaway"),
                class_="detail hs-view",
            ),
            data_page=page.name,
            data_most_bytes=str(MAX_BYTES),
            data_too_large=TOO_LARGE,
            data_example="" if page.has_an_examples_prior(values) else None,
        ),
        tags.footer(
            f"howsure {__version__}. Nothing is simulated. The examples' data are made up."
        ),
        title=f"{page.label} - howsure",
        lang="en",
    )


def control(field: Field, value: str) -> Tag:
    """A field's input, with its help and a place for its error."""
    match field.kind:
        case "lines":
            box = ui.input_text_area(field.key, field.label, value, rows=3, spellcheck="false")
        case "choice":
            box = ui.input_select(field.key, field.label, dict(field.choices), selected=value)
        case "several":
            box = ui.input_checkbox_group(field.key, field.label, dict(field.choices), inline=True)
        case "percent":
            least, most, step = field.slider
            # The browser's own slider works by keyboard and screen reader, which Shiny's does not.
            slider = tags.input(
                type="range",
                min=least,
                max=most,
                step=step,
                value=value,
                aria_label=f"{field.label}, slider",
            )
            box = tags.div(
                ui.input_text(field.key, field.label, value),
                tags.span("%"),
                slider,
                class_="percent",
            )
        case _:
            box = ui.input_text(field.key, field.label, value, spellcheck="false")
    shown = tags.div(
        box,
        tags.small(field.help) if field.help else None,
        class_="field half" if field.half else "field",
        data_key=field.key,
    )
    if field.when is None:
        return shown
    return ui.panel_conditional(
        f"{json.dumps(list(field.when[1]))}.includes(input.{field.when[0]})", shown
    )


def _header(current: Page) -> Tag:
    links = (
        tags.a(
            page.label, href=f"?page={page.name}", aria_current="page" if page is current else None
        )
        for page in PAGES.values()
    )
    return tags.header(
        tags.a("how", tags.b("sure"), href="?", class_="brand"),
        tags.nav(*links, aria_label="Questions"),
    )


def _examples(page: Page) -> Tag:
    keys = {each.key for each in page.all_fields}
    links = (
        tags.a(
            name,
            href="?"
            + urlencode({"page": page.name} | {k: v for k, v in values.items() if k in keys}),
        )
        for name, values in page.examples.items()
    )
    return tags.p("Examples:", *links, class_="examples")


def _form(page: Page, values: Values) -> Tag:
    def fields(some: Sequence[Field], *extra: TagChild, key: str | None = None) -> Tag:
        return tags.div(
            *(control(each, values[each.key]) for each in some),
            *extra,
            class_="fields",
            data_key=key,
        )

    upload = tags.div(
        tags.label("Or use a file", for_="file"),
        tags.input(type="file", id="file", class_="form-control", data_shiny_no_bind_input=""),
        tags.small(LIMITS_IN_WORDS),
        tags.button(
            "Remove the file",
            type="button",
            id="remove",
            hidden="",
            class_="btn btn-sm btn-outline-secondary",
        ),
        class_="field",
        data_key="file",
    )
    data = tags.fieldset(
        tags.legend("Data"),
        tags.div(fields(page.typed, key="data"), id="typed"),
        [upload, *map(ui.output_ui, ("sheet_picker", "column_pickers", "event_pickers"))]
        if page.columns
        else None,
    )
    question = tags.fieldset(tags.legend("Question"), fields(page.fields))
    prior = tags.fieldset(
        tags.legend("Prior"), fields(page.prior, key="prior"), ui.output_ui("prior_picture")
    )
    is_changed = any(
        values[each.key] != each.default for each in page.more if each.kind != "percent"
    )
    more = tags.details(
        tags.summary("More options"), fields(page.more), open="" if is_changed else None
    )
    parts = [data, question] if page.columns else [question, data if page.typed else None]
    return tags.section(
        *parts,
        prior if page.prior else None,
        more if page.more else None,
        class_="form",
        aria_label="Inputs",
    )
