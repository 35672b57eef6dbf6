"""What every result can do: print, give its JSON, draw its charts, and write its report."""

import json
import math
import os
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import cache, singledispatch
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias, TypeVar, get_origin

import numpy as np

from howsure.call import Call
from howsure.counts import Origin
from howsure.display.blocks import Headline, Text, View
from howsure.display.chart import Chart
from howsure.display.terminal import as_text
from howsure.errors import InputError
from howsure.files import PathLike, checked_output, replacing
from howsure.lazy import lazy
from howsure.notes import Note, Severity
from howsure.parsing import parse_whole
from howsure.results.record import record
from howsure.version import __version__

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

SCHEMA = 1
CHART_KINDS = ("png", "svg", "pdf")
REPORT_KINDS = ("html", "htm")
PASSED, NOT_YET, FAILED = 0, 3, 4

_T = TypeVar("_T")


class figure(lazy[_T]):  # noqa: N801
    """A field that is worked out when first asked for. It is in the JSON like any other."""


NotInJson: TypeAlias = Annotated[_T, "not in JSON"]
"""Marks a field that a view may read, but that is no key of the JSON."""


@singledispatch
def describe(result: Any) -> View:
    """A result's view. Each analysis registers its own, so that no result imports its view."""
    raise NotImplementedError(type(result).__name__)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result:
    """Its public fields and `figure`s are the keys of its JSON."""

    origins: NotInJson[tuple[Origin, ...]] = ()
    reading_notes: NotInJson[tuple[Note, ...]] = ()
    _call: Call | Callable[[], Call] | None = field(default=None, init=False)

    @property
    def call(self) -> Call | None:
        """How this was asked for: `.command()` and `.python()` give it as text."""
        return self._call() if callable(self._call) else self._call

    @property
    def schema(self) -> int:
        return SCHEMA

    @property
    def version(self) -> str:
        return __version__

    @property
    def inputs(self) -> list[Path]:
        """The files that this was read from."""
        return [path for origin in self.origins for path in origin.paths]

    @figure
    def notes(self) -> tuple[Note, ...]:
        return (*self.reading_notes, *self._own_notes())

    @property
    def holds_gate(self) -> bool:
        """Whether a warning keeps even a supported claim from passing."""
        return any(note.severity is Severity.HOLDS_GATE for note in self.notes)

    @property
    def gate(self) -> int:
        """The exit status of --gate: 0 if it passes, 4 if anything is refuted, otherwise 3."""
        verdicts = set(self._verdicts_to_gate())
        if "refuted" in verdicts:
            return FAILED
        return PASSED if verdicts == {"supported"} and not self.holds_gate else NOT_YET

    @property
    def passed(self) -> bool:
        """Whether --gate would exit with 0. `bool(result)` is the same."""
        return self.gate == PASSED

    def __bool__(self) -> bool:
        return self.passed

    def require(self) -> None:
        """Raise AssertionError, with the answer's text, unless it passed."""
        __tracebackhide__ = True  # pytest then points at the caller's line.
        if not self.passed:
            raise AssertionError(self.to_text())

    def view(self, title: str | None = None) -> View:
        """The one description that text, notebook, report and app all show."""
        view = describe(self)
        warning = " ".join(each.text for each in self.notes if each.severity >= Severity.WARNING)
        remarks = [
            Text(each.text, detail=each.severity is Severity.DETAIL)
            for each in self.notes
            if each.severity < Severity.WARNING
        ]
        text, tone = view.headline.text, view.headline.tone
        if warning:
            text, tone = f"{text} {warning}", "warning" if tone in ("supported", "plain") else tone

        def charts() -> list[Chart]:
            first, *rest = (replace(each, warning=warning) for each in view.charts())
            return [replace(first, title=f"{title}. {first.title}") if title else first, *rest]

        headline = Headline(text, tone)
        return replace(
            view, title=title or view.title, headline=headline, charts=charts, notes=remarks
        )

    def to_text(self, *, brief: bool = False, details: bool = False) -> str:
        """The answer as it prints; with `brief` the headline alone, with `details` everything."""
        return as_text(self.view(), brief=brief, details=details)

    def to_markdown(self, *, title: str | None = None, brief: bool = False) -> str:
        """The answer for a pull request or a job summary."""
        from howsure.display.markdown import as_markdown

        return as_markdown(self.view(title), brief=brief)

    def to_dict(self) -> dict[str, Any]:
        """The figures, unrounded, as plain values that strict JSON can hold."""
        values = {key: self._json_value(key) for key in _keys(type(self))}  # type: ignore[arg-type]
        return {"schema": SCHEMA, "version": __version__, **values}

    def to_json(self) -> str:
        values = self.to_dict()
        # Indenting takes Python's slow encoder, and nobody reads a million rows by eye.
        long = any(isinstance(value, list) and len(value) > 5000 for value in values.values())
        return json.dumps(values, indent=None if long else 2, allow_nan=False)

    def plot(
        self,
        path: "PathLike | Axes | None" = None,
        *,
        ax: "Axes | None" = None,
        chart: int | None = None,
        title: str | None = None,
    ) -> "Axes | Any":
        """Draw the charts, and return the first one's axes. With `path`, save them instead.

        `chart` picks one by its number from 0. On your own `ax`, the first is drawn by default.
        """
        from howsure.display import drawing

        if path is not None and not isinstance(path, str | os.PathLike):
            path, ax = None, path
        if path is not None and ax is not None:
            raise InputError("Give plot a file name or ax=, not both. Save ax.figure yourself.")
        charts = self.view(title).charts()
        if chart is not None:
            charts = [charts[parse_whole(chart, "the chart's number", most=len(charts) - 1)]]
        if path is not None:
            target = checked_output(path, CHART_KINDS, self.inputs)
            _save(target, drawing.as_image(charts, Path(path).suffix[1:].lower()))
            return None
        if ax is not None:
            drawing.draw(charts[0], ax)
            return ax
        import matplotlib.pyplot as plt

        return drawing.lay_out(charts, plt.figure())[0]

    def to_html(self, *, title: str | None = None) -> str:
        """The report: one page that loads nothing."""
        from howsure.display.html import as_report

        return as_report(self.view(title), record(self.call, self.origins))

    def report(self, path: PathLike, *, title: str | None = None) -> Path:
        """Write the report to an .html file."""
        target = checked_output(path, REPORT_KINDS, self.inputs)
        _save(target, self.to_html(title=title).encode())
        return target

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        from howsure.display.html import as_notebook

        return as_notebook(self.view())

    def _own_notes(self) -> list[Note]:
        return []

    def _verdicts_to_gate(self) -> Collection[str]:
        raise InputError(
            "This result has no verdict, so it neither passes nor fails. To test a claim, use "
            "decide, or give --claim where that is an option."
        )

    def _json_value(self, key: str) -> Any:
        return _plain(getattr(self, key))


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TabularResult(Result):
    """A result with rows."""

    @property
    def table(self) -> "pl.DataFrame":
        """Every row, as a Polars frame. `.to_pandas()` converts it."""
        raise NotImplementedError

    def write(self, path: PathLike) -> None:
        """Write the rows to a .csv, .parquet or .xlsx file."""
        from howsure.data.write import write_table

        write_table(self.table, path, inputs=self.inputs)


def _save(target: Path, contents: bytes) -> None:
    with replacing(target) as draft:
        draft.write_bytes(contents)


@cache
def _keys(kind: type[Any]) -> list[str]:
    stored = [each.name for each in fields(kind) if get_origin(each.type) is not Annotated]
    members = (item for base in reversed(kind.__mro__) for item in vars(base).items())
    computed = [name for name, member in members if isinstance(member, figure)]
    keys = [key for key in dict.fromkeys(stored + computed) if not key.startswith("_")]
    return sorted(keys, key=lambda key: key == "notes")


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, tuple) and (names := getattr(value, "_fields", None)):
        return {name: _plain(each) for name, each in zip(names, value, strict=True)}
    if isinstance(value, tuple | list):
        return [_plain(each) for each in value]
    if isinstance(value, np.generic | np.ndarray):
        return _plain(value.tolist())
    if hasattr(value, "to_dict"):
        return value.to_dict()
    if is_dataclass(value):
        return {key: _plain(getattr(value, key)) for key in _keys(type(value))}  # type: ignore[arg-type]
    return {key: _plain(each) for key, each in value.items()}
