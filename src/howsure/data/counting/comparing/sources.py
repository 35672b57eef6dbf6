"""A source for each group, stacked into one table that has a column of groups.

Every design, check and rule about rows then sees the same as in one file with --by.
"""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import accumulate
from typing import Any

import narwhals.stable.v2 as nw
import polars as pl

from howsure.counts import Origin
from howsure.data.options import Reading
from howsure.data.readers.frames.engines import EngineTable, engine_errors
from howsure.data.readers.local import Workspace
from howsure.data.readers.stacked import keys_by_name, recover_parts
from howsure.data.readers.table import (
    ROW,
    ROWS_PER_FILE,
    WEIGHT,
    Implied,
    InputTable,
    Wanted,
    cell_text,
    key,
)
from howsure.data.source import Source, TableOpener
from howsure.data.words import some_of
from howsure.errors import InputError, quoted

GROUP = "(source)"
"""The name of the column of groups."""


class GroupSources(TableOpener, ExitStack):
    """Use it in a `with` block, which removes the sources' temporary files at its end."""

    def __init__(self, sources: Mapping[str, Any]) -> None:
        super().__init__()
        self.sources = sources
        self.origins: list[Origin] = []

    def open(self, reading: Reading, wanted: Wanted, _: Workspace) -> tuple[InputTable, Origin]:
        wanted = [(option, name) for option, name in wanted if name != GROUP]
        opened = [
            self.enter_context(Source(each, reading, wanted)) for each in self.sources.values()
        ]
        self.origins = [source.origin for source in opened]
        for name, source in zip(self.sources, opened, strict=True):
            if source.origin.is_frame:
                source.label = source.table.label = f"the data of {quoted(name)}"
        for option, name in wanted:
            if any(source.has(name) for source in opened):
                for source in opened:
                    source.column(name, option)
        tables = [source.table for source in opened]
        label = f"{tables[0].label} and {tables[1].label if len(tables) == 2 else 'the others'}"
        kind = _EngineGroups if any(each.merges_rows for each in tables) else _Groups
        table = kind(label, dict(zip(self.sources, tables, strict=True)))
        table.implied = _implied(tables, named=reading.outcome is not None)
        return table, Origin(label, is_frame=all(each.is_frame for each in self.origins))


class _Groups(InputTable):
    """The columns that all the tables have, and then the group."""

    def __init__(self, label: str, parts: Mapping[str, InputTable]) -> None:
        tables = list(parts.values())
        names, self._their_keys = _shared_columns(tables)
        notes = [
            replace(note, text=f"{name}: {note.text}")
            for name, table in parts.items()
            for note in table.notes
        ]
        super().__init__(label, [*names, GROUP], pl.LazyFrame(), notes)
        self._parts, self._tables = parts, tables
        self._most_rows: int | None = None
        *self._first_files, self.files = accumulate((each.files for each in tables), initial=0)
        self.decimal_comma = any(each.decimal_comma for each in tables)
        self.gaps_are_blanks = all(each.gaps_are_blanks for each in tables)
        self.index_width, self.nested_names = tables[0].index_width, tables[0].nested_names

    def rows(self, keys: Sequence[str]) -> pl.LazyFrame:
        group, frames = self.keys[-1], []
        own = [each for each in keys if each != group]
        for (name, table), theirs, first_file in zip(
            self._parts.items(), self._their_keys, self._first_files, strict=True
        ):
            rows = table.rows([theirs[each] for each in own]).slice(0, self._most_rows)
            columns = {each: pl.col(theirs[each]) for each in own} | {group: pl.lit(name)}
            frames.append(rows.select(pl.col(ROW) + first_file * ROWS_PER_FILE, WEIGHT, **columns))
        # One file's 1 must be another's "1", and 1.0 too.
        schemas = [frame.collect_schema() for frame in frames]
        mixed = [each for each in own if len({schema[each] for schema in schemas}) > 1]
        frames = [
            frame.with_columns(cell_text(each, schema[each]).alias(each) for each in mixed)
            for frame, schema in zip(frames, schemas, strict=True)
        ]
        return pl.concat(frames).select(ROW, *keys, WEIGHT)

    def top(self, rows: int) -> "_Groups":
        """The first rows of every group, so that a glance at the top sees them all."""
        each = max(rows // len(self._parts), 1)
        parts = {
            name: table.top(each) if hasattr(table, "top") else table
            for name, table in self._parts.items()
        }
        top = _Groups(self.label, parts)
        top._most_rows = each
        return top

    def text_keys(self) -> list[str]:
        texts = [set(table.text_keys()) for table in self._tables]
        pairs = list(zip(self._their_keys, texts, strict=True))
        return [each for each in self.keys[:-1] if any(keys[each] in text for keys, text in pairs)]

    def place(self, row: int) -> str:
        part = bisect_right(self._first_files, row // ROWS_PER_FILE) - 1
        table = self._tables[part]
        return f"{table.place(row - self._first_files[part] * ROWS_PER_FILE)} of {table.label}"

    def recover(self, error: BaseException) -> None:
        if not recover_parts(self._tables):
            super().recover(error)


class _EngineGroups(EngineTable):
    """The union is the engine's own, so the rows stay there."""

    def __init__(self, label: str, parts: Mapping[str, InputTable]) -> None:
        frames = [each.frame for each in parts.values() if isinstance(each, EngineTable)]
        if len(frames) < len(parts) or len({each.implementation for each in frames}) > 1:
            raise InputError(
                "The groups' data are not all in the same database or cluster. Load them into "
                "one, or bring them all into data frames.",
                option="data",
            )
        names, their_keys = _shared_columns(list(parts.values()))
        with engine_errors(label):
            frames = [
                frame.select(**{ours: nw.col(each) for ours, each in theirs.items()})
                for frame, theirs in zip(frames, their_keys, strict=True)
            ]
            schemas = [frame.collect_schema() for frame in frames]
            types = {each: {schema[each] for schema in schemas} for each in schemas[0]}
            casts = [
                nw.col(each).cast(nw.Float64 if all(t.is_numeric() for t in found) else nw.String)
                for each, found in types.items()
                if len(found) > 1
            ]
            union = nw.concat(
                frame.with_columns(*casts, nw.lit(name, nw.String()).alias(key(len(names))))
                for frame, name in zip(frames, parts, strict=True)
            )
        super().__init__(label, union.to_native(), [*names, GROUP])

    def text_keys(self) -> list[str]:
        """A group named 'total' is a group."""
        return [each for each in super().text_keys() if each != self.keys[-1]]


def _shared_columns(tables: Sequence[InputTable]) -> tuple[list[str], list[dict[str, str]]]:
    """The names that every table has, and for each table its own key by the stack's key."""
    by_name = [keys_by_name(table) for table in tables]
    shared = [name for name in by_name[0] if all(name in each for each in by_name)]
    spelled = dict(zip(by_name[0], tables[0].names, strict=True))
    their_keys = [{key(i): own[name] for i, name in enumerate(shared)} for own in by_name]
    return [spelled[name] for name in shared], their_keys


def _implied(tables: Sequence[InputTable], *, named: bool) -> Implied | None:
    """`named` is whether --outcome was given."""
    kinds = {each.implied.format if each.implied else "a plain table": each for each in tables}
    if len(kinds) > 1:
        (one, first), (other, second), *_ = kinds.items()
        raise InputError(
            f"{first.label} is read as {one}, and {second.label} as {other}. Compare files of one "
            "kind.",
            option="data",
        )
    found = [each.implied for each in tables if each.implied]
    if not found:
        return None
    shared = [name for name in found[0].outcomes if all(name in each.outcomes for each in found)]
    if not shared and not named and any(each.outcomes for each in found):
        scores = (
            f"{table.label} has {some_of(each.outcomes) or 'none'}"
            for table, each in zip(tables[:4], found, strict=False)
        )
        raise InputError(
            f"The files have no score in common: {'; '.join(scores)}. Score them the same way.",
            option="data",
        )
    return replace(found[0], outcomes=tuple(shared))
