"""The page's HTML, from the templates."""

from typing import Any

from htmltools import HTML, Tag, tags
from shiny import ui
from starlette.requests import Request

from howsure.app import links, uploads
from howsure.app.fields import DATA, FILE, PRIOR, Field
from howsure.app.pages import PAGES, SAME_COUNTS, page_named
from howsure.app.rows import ROWS_PER_PAGE
from howsure.display import html
from howsure.options import MORE, QUESTION, READING, SAMPLING
from howsure.version import __version__

_TITLE = Field("title", "Title", help="For the report, the chart and the Markdown.")
_TEMPLATES = html.templates("howsure.app")
_TEMPLATES.globals.update(uploads=uploads, rows_per_page=ROWS_PER_PAGE)


def part(name: str, *values: Any) -> str:
    """One of the macros in parts.html."""
    return str(getattr(_TEMPLATES.get_template("parts.html").module, name)(*values))


def page_for(request: Request) -> Tag:
    page = page_named(request.query_params.get("page"))
    values = links.opening_values(page, request.query_params)
    lists = (each for each in page.fields.values() if each.choices)
    garbled = [each for each in lists if each.text(values) not in each.choices]
    for each in garbled:
        del values[each.key]
    body = _TEMPLATES.get_template("page.html").render(
        page=page,
        pages=PAGES.values(),
        values=values,
        garbled=garbled,
        links=links,
        title=_TITLE,
        same_counts=SAME_COUNTS,
        version=__version__,
        sections={"data": DATA, "file": FILE, "question": QUESTION, "prior": PRIOR}
        | {"reading": READING, "sampling": SAMPLING, "more": MORE},
    )
    head = ui.head_content(
        tags.link(rel="icon", href="static/icon.svg"),
        tags.link(rel="stylesheet", href="static/app.css"),
        tags.style(HTML(html.stylesheet())),
        tags.script(src="static/app.js", defer=""),
    )
    return ui.page_bootstrap(head, HTML(body), title=f"{page.label} - howsure", lang="en")
