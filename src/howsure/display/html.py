"""A view as HTML: a fragment for a notebook or the app, or a whole report."""

import base64
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import jinja2

from howsure.call import Call, shell_word
from howsure.display.blocks import View
from howsure.display.chart import Chart
from howsure.display.drawing import WIDTH, as_image
from howsure.display.formats import printable


def as_notebook(view: View) -> str:
    return templates().get_template("notebook.html").render(view=view)


def as_report(view: View, record: Sequence[tuple[str, str]]) -> str:
    """One file that loads nothing. `record` is what a reader needs to repeat the analysis."""
    return templates().get_template("report.html").render(view=view, record=record)


def parts(link: Callable[[Call], tuple[str, str]] | None = None) -> Any:
    """The macros in parts.html, for a page that arranges them itself.

    There, details are folded away, and `link` gives the words and the address of a next step.
    """
    return templates().get_template("parts.html").make_module({"link": link, "folds": True})


def stylesheet() -> str:
    return templates().get_template("view.css").render()


def _image_address(chart: Chart, width: float = WIDTH) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(as_image([chart], "svg", width)).decode()


@cache
def templates(package: str = "howsure.display") -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        image_address=_image_address,
        kind=lambda block: type(block).__name__,
        printable=printable,
        shell_word=shell_word,
    )
    environment.globals.update(full_width=WIDTH, link=None, folds=False)
    return environment
