"""JSON Lines, which has one object on each line, and JSON arrays of objects."""

import codecs
import json
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from howsure.data.readers.header import HEAD_ROWS
from howsure.data.readers.json.stream import DECODER, MAX_VALUE_LENGTH, JsonStream
from howsure.data.readers.local import Workspace, first_bytes
from howsure.data.readers.nested import MAX_DEPTH, field_at, nested_names, path_to, value_at
from howsure.data.readers.table import ROW, InputTable, Wanted, check_width, folded, key
from howsure.data.readers.text import as_utf8, last_words
from howsure.errors import InputError, quoted

Record: TypeAlias = dict[str, Any]


def records(path: Path, label: str) -> Iterator[Record]:
    return (record for _, record, _ in _entries(path, label))


def is_array(path: Path) -> bool:
    return first_bytes(path, 4096).removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"[")


class JsonTable(InputTable):
    """The columns are the keys of the first records, and any later or nested key that is wanted."""

    def __init__(self, path: Path, label: str, wanted: Wanted, workspace: Workspace) -> None:
        if first_bytes(path).startswith(codecs.BOM_UTF8):
            path = as_utf8(path, "utf-8-sig", label, workspace)
        self._path, self._workspace, self.label = path, workspace, label
        self._lines = path
        """The records as JSON Lines, which is what Polars can stream."""
        if is_array(path):
            texts = (text for _, _, text in _entries(path, label))
            self._lines = workspace.copy(map(_as_lines, _batched(texts)))
        self._is_flattened = False
        head = list(islice(records(path, label), HEAD_ROWS))
        self._paths = {name: [name] for record in head for name in record}
        """For each column, the keys that lead to it."""
        if not self._paths:
            raise InputError(f"There are no rows in {label}: it is empty.")
        for _, name in wanted:
            if folded(name) not in map(folded, self._paths) and (found := self._find(name, head)):
                self._paths[".".join(found)] = found
        super().__init__(label, list(self._paths), self._scan_all)
        self.nested_names = nested_names(head[0])

    def find_every_column(self) -> None:
        for name in chain.from_iterable(records(self._path, self.label)):
            if name not in self._paths:
                self._paths[name] = [name]
                check_width(self.label, len(self._paths))
        if len(self._paths) > len(self.names):
            self.names = list(self._paths)
            self._rows = self._flattened() if self._is_flattened else self._scan_all()

    def last_cells(self) -> list[str]:
        return last_words(self._lines)

    def place(self, row: int) -> str:
        number, _, _ = next(islice(_entries(self._path, self.label), row, None))
        return f"{'record' if is_array(self._path) else 'line'} {number}"

    def recover(self, error: BaseException) -> None:
        """Polars refuses a bare NaN, and a key that holds an object in only some records."""
        if self._is_flattened:
            super().recover(error)
        self._is_flattened, self._rows = True, self._flattened()

    def _flattened(self) -> pl.LazyFrame:
        def line(record: Record) -> str:
            values = {
                name: record.get(name) if len(path) == 1 else value_at(record, name)
                for name, path in self._paths.items()
            }
            return json.dumps(values, ensure_ascii=False)

        lines = map(line, records(self._path, self.label))
        copy = self._workspace.copy(map(_as_lines, _batched(lines)))
        return _scan(copy, [[name] for name in self._paths])

    def _scan_all(self) -> pl.LazyFrame:
        return _scan(self._lines, list(self._paths.values()))

    def _find(self, name: str, head: Sequence[Record]) -> list[str] | None:
        """The keys that lead to a column, if any record has it."""
        if found := next(filter(None, (path_to(record, name) for record in head)), None):
            return found
        try:
            for path in ([name], name.split(".", MAX_DEPTH))[: 1 + ("." in name)]:
                values = _scan(self._lines, [path]).drop_nulls().head(1)
                if not values.collect(engine="streaming").is_empty():
                    return path
        except pl.exceptions.PolarsError:
            everywhere = records(self._path, self.label)
            return next(filter(None, (path_to(record, name) for record in everywhere)), None)
        return None


def _entries(path: Path, label: str) -> Iterator[tuple[int, Record, str]]:
    """Each record with its number or that of its line, and its text."""
    with path.open(encoding="utf-8-sig", newline="\n") as file:
        if is_array(path):
            stream = JsonStream(file, label)
            for number, (record, text) in enumerate(stream.elements(), 1):
                if not isinstance(record, dict):
                    raise _not_a_record(f"In record {number} of {label}", text)
                yield number, record, text
            stream.check_end()
            return
        for number, line in enumerate(iter(lambda: file.readline(MAX_VALUE_LENGTH), ""), 1):
            if not line.isspace():
                try:
                    record = DECODER.decode(line)
                except (ValueError, RecursionError):
                    record = None
                if line.strip() == "{":
                    raise InputError(
                        f"On line {number} of {label}, an object starts that runs over several "
                        "lines, and it is no whole log of Inspect or promptfoo. Give an array of "
                        "records, or one record on each line; from lm-evaluation-harness, give "
                        "the samples_*.jsonl that --log_samples writes."
                    )
                if not isinstance(record, dict):
                    raise _not_a_record(f"On line {number} of {label}", line)
                yield number, record, line


def _not_a_record(place: str, text: str) -> InputError:
    return InputError(
        f"{place}, {quoted(text[:200].strip())} is not a JSON object. Give JSON Lines, with one "
        'whole object such as {"ok": true} on each line, or an array of such objects.'
    )


def _batched(texts: Iterator[str]) -> Iterator[list[str]]:
    return iter(lambda: list(islice(texts, 256)), [])


def _as_lines(texts: list[str]) -> bytes:
    return "".join([text.replace("\n", " ") + "\n" for text in texts]).encode(errors="replace")


def _scan(file: Path, paths: Sequence[Sequence[str]]) -> pl.LazyFrame:
    """ROW, and the value at the end of each path, as text so that no type is guessed."""

    def scan(schema: dict[str, Any]) -> pl.LazyFrame:
        # From an open file, because a name would be taken for a pattern.
        with file.open("rb") as opened:
            return pl.scan_ndjson(opened, schema=schema)

    plain = {path[0]: key(position) for position, path in enumerate(paths) if len(path) == 1}
    columns = (pl.nth(position).alias(name) for position, name in enumerate(plain.values()))
    parts = [scan(dict.fromkeys(plain, pl.String)).select(columns)] if plain else []
    for position, (top, *inner) in enumerate(paths):
        if inner:
            dtype: Any = pl.String
            for name in reversed(inner):
                dtype = pl.Struct({name: dtype})
            parts.append(scan({top: dtype}).select(field_at(pl.nth(0), inner).alias(key(position))))
    return pl.concat(parts, how="horizontal").with_row_index(ROW)
