"""What every result can do: print, give its JSON, draw its charts, and write its report."""

from __future__ import annotations

import json
import math
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from howsure.counts import Origin
from howsure.decision.rule import Rule
from howsure.display.blocks import View
from howsure.display.terminal import as_text
from howsure.errors import InputError
from howsure.files import PathLike, checked_output, replacing
from howsure.lazy import lazy
from howsure.parsing import parse_whole
from howsure.results.call import Call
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
_AS_THEY_ARE = str, int


class figure(lazy[_T]):  # noqa: N801
    """A field that is worked out when first asked for. It is in the JSON like any other."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result(ABC):
    """Public fields and `figure`s are the JSON's keys. Names with an underscore stay out of it."""

    _origins: tuple[Origin, ...] = ()
    _call: Call | None = field(default=None, init=False)

    @property
    def schema(self) -> int:
        return SCHEMA

    @property
    def version(self) -> str:
        return __version__

    @property
    def call(self) -> Call | None:
        """How this was asked for: `.command()` and `.python()` give it as text."""
        return self._call

    @property
    def inputs(self) -> list[Path]:
        """The files that this was read from."""
        return [path for origin in self._origins for path in origin.paths]

    @abstractmethod
    def view(self) -> View:
        """The one description that text, notebook, report and app all show."""

    def to_dict(self) -> dict[str, Any]:
        """The figures, unrounded, as plain values that strict JSON can hold."""
        values = {key: self._json_value(key) for key in _keys(type(self))}
        return {"schema": SCHEMA, "version": __version__, **values}

    def to_json(self) -> str:
        values = self.to_dict()
        # Indenting takes Python's slow encoder, and nobody reads a million rows by eye.
        long = any(isinstance(value, list) and len(value) > 5000 for value in values.values())
        return json.dumps(values, indent=None if long else 2, allow_nan=False)

    def plot(
        self,
        path: PathLike | Axes | None = None,
        *,
        ax: Axes | None = None,
        chart: int | None = None,
    ) -> Axes | Any:
        """Draw the charts, and return the first one's axes. With `path`, save them instead.

        `chart` picks one by its number from 0. On your own `ax`, the first is drawn by default.
        """
        from howsure.display import drawing

        if path is not None and not isinstance(path, str | os.PathLike):
            path, ax = None, path
        if path is not None and ax is not None:
            raise InputError("Give plot a file name or ax=, not both. Save ax.figure yourself.")
        charts = self.view().charts()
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

    def to_html(self) -> str:
        """The report: one page that loads nothing."""
        from howsure.display.html import as_report

        return as_report(self.view(), record(self._call, self._origins))

    def report(self, path: PathLike) -> Path:
        """Write the report to an .html file."""
        target = checked_output(path, REPORT_KINDS, self.inputs)
        _save(target, self.to_html().encode())
        return target

    def __repr__(self) -> str:
        return as_text(self.view())

    def _repr_html_(self) -> str:
        from howsure.display.html import as_notebook

        return as_notebook(self.view())

    def _json_value(self, key: str) -> Any:
        return _plain(getattr(self, key))


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TabularResult(Result):
    """A result with rows."""

    @property
    @abstractmethod
    def table(self) -> pl.DataFrame:
        """Every row, as a Polars frame. `.to_pandas()` converts it."""

    def write(self, path: PathLike) -> None:
        """Write the rows to a .csv, .parquet or .xlsx file."""
        from howsure.data.write import write_table

        write_table(self.table, path, inputs=self.inputs)


class Judged:
    """For a result that applies one rule: the rule's own keys."""

    _rule: Rule

    @figure
    def claim(self) -> str:
        return str(self._rule.claim)

    @figure
    def tau(self) -> float:
        return self._rule.tau


def gate_status(verdicts: Iterable[str], *, held_back: bool = False) -> int:
    """The exit status of --gate."""
    given = set(verdicts)
    if "refuted" in given:
        return FAILED
    return PASSED if given == {"supported"} and not held_back else NOT_YET


def _save(target: Path, contents: bytes) -> None:
    with replacing(target) as draft:
        draft.write_bytes(contents)


@cache
def _keys(kind: type[Any]) -> list[str]:
    stored = [each.name for each in fields(kind)]
    members = (item for base in reversed(kind.__mro__) for item in vars(base).items())
    computed = [name for name, member in members if isinstance(member, figure)]
    keys = [key for key in dict.fromkeys(stored + computed) if not key.startswith("_")]
    return sorted(keys, key=lambda key: key == "notes")


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or isinstance(value, _AS_THEY_ARE):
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
