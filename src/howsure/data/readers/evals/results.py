"""What the readers of test and eval results share: a row for each try of each item."""

import hashlib
import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from howsure.data.readers.nested import nested_names, value_at
from howsure.data.readers.table import Implied, InputTable, folded, keyed
from howsure.display.formats import counted
from howsure.errors import InputError, quoted
from howsure.notes import Note

MAX_RESULTS = 5_000_000

_MAX_NAME_LENGTH = 80


@dataclass
class Results:
    """What was read from one file."""

    implied: Implied
    rows: pl.DataFrame
    """Every column is text."""
    notes: list[Note] = field(default_factory=list)
    nested_names: list[str] = field(default_factory=list)
    skipped: int = 0
    """Tests that did not run, and have no row."""
    retried: int = 0
    """Rows for failed attempts after which a test ran again."""


class Collector:
    """Gathers a format's own columns, and beside them the record's keys that options name."""

    def __init__(self, label: str, wanted: Collection[str]) -> None:
        self._label = label
        self._own: dict[str, list[str | None]] = {}
        self._named: dict[str, list[str | None]] = {name: [] for name in wanted}
        self._nested_names: list[str] = []
        self.height = 0

    def add(self, own: Mapping[str, object], record: Mapping[str, Any]) -> None:
        if not self.height:
            self._nested_names = nested_names(record)
        if own.keys() != self._own.keys():
            for name in own:
                self._own.setdefault(name, [None] * self.height)
            if len(self._own) > 1_000:
                raise InputError(f"There are over 1,000 scores in {self._label}. Keep only some.")
        for name, values in self._own.items():
            values.append(as_cell(own.get(name)))
        for name, values in self._named.items():
            values.append(None if name in own else as_cell(value_at(record, name)))
        self.height += 1
        check_height(self._label, self.height)

    def results(self, implied: Implied) -> Results:
        columns = dict(self._own)
        for name, values in self._named.items():
            if folded(name) not in map(folded, columns) and values.count(None) < len(values):
                columns[name] = values
        rows = pl.DataFrame(columns, dict.fromkeys(columns, pl.String))
        return Results(implied, rows, nested_names=self._nested_names)


class ResultsTable(InputTable):
    """The results of one or more files in one format. `files` holds them by their names."""

    def __init__(self, label: str, files: Mapping[str, Results]) -> None:
        parts = list(files.values())
        frames = [part.rows for part in parts]
        frame = pl.concat(frames, how="diagonal")
        origin = pl.concat(
            pl.repeat(as_cell(name), each.height, dtype=pl.String, eager=True)
            for name, each in zip(files, frames, strict=True)
        )
        skipped, retried = sum(part.skipped for part in parts), sum(part.retried for part in parts)
        if frame.is_empty():
            cause = f"all {skipped:,} were skipped" if skipped else "it lists none"
            raise InputError(f"No test ran in {label}: {cause}.")
        if "file" not in frame.columns:
            frame = frame.with_columns(file=origin)
        # Every task numbers its items from the start.
        if "task" in frame.columns and frame["task"].n_unique() > 1:
            frame = frame.with_columns(
                item=pl.concat_str("task", "item", separator="/", ignore_nulls=True)
            )
        notes = list(dict.fromkeys(note for part in parts for note in part.notes))
        if skipped:
            notes.append(Note("skipped", f"Left out {counted(skipped, 'skipped test')}."))
        if retried:
            text = f"Counted {counted(retried, 'failed attempt')} after which a test ran again."
            notes.append(Note("retried", text))
        super().__init__(label, frame.columns, keyed(frame.lazy()), notes)
        outcomes = dict.fromkeys(name for part in parts for name in part.implied.outcomes)
        self.implied = replace(parts[0].implied, outcomes=tuple(outcomes))
        self.may_repeat_items = frame["item"].n_unique() < frame.height
        self.nested_names = parts[0].nested_names
        self._items, self._origin = frame["item"], origin if len(parts) > 1 else None

    def text_keys(self) -> list[str]:
        """None is searched for a label: a test named 'total' is a test."""
        return []

    def place(self, row: int) -> str:
        file = "" if self._origin is None else f" of {quoted(self._origin[row])}"
        return f"item {quoted(self._items[row])}{file}"


def as_cell(value: object) -> str | None:
    if isinstance(value, str):
        # JSON can spell half of a character, which Polars cannot hold.
        return value if value.isascii() else value.encode(errors="replace").decode()
    if type(value) is int or type(value) is float:
        return str(value).removesuffix(".0")
    return None if value is None else json.dumps(value)


def short_name(text: str) -> str:
    """A long text cut to fit on a line, with a mark that keeps different texts apart."""
    if len(text) <= _MAX_NAME_LENGTH and "\n" not in text:
        return text
    mark = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]
    return f"{' '.join(text[: _MAX_NAME_LENGTH - 16].split())}... {mark}"


def check_height(label: str, rows: int) -> None:
    if rows > MAX_RESULTS:
        raise InputError(
            f"There are over {MAX_RESULTS:,} results in {label}, the most that are read. Save "
            "the outcomes as CSV or Parquet."
        )


@contextmanager
def expecting(kind: str, label: str) -> Iterator[None]:
    """A missing key, or a value of another type, means that the file is not what it seemed."""
    try:
        yield
    except (AttributeError, KeyError, TypeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else "a value has the wrong type"
        raise InputError(f"Cannot read {label} as {kind}: {cause}. Write it again.") from None
