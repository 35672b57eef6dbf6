"""JSON Lines: one object per line."""

import codecs
import json
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import polars as pl

from howsure.data.readers.header import HEAD_ROWS
from howsure.data.readers.local import Workspace, first_bytes
from howsure.data.readers.table import InputTable, Wanted, check_width, folded, keyed
from howsure.data.readers.text import as_utf8
from howsure.errors import InputError, quoted

_DECODER = json.JSONDecoder(parse_constant=lambda word: None if word == "NaN" else word)


class JsonLinesTable(InputTable):
    def __init__(self, path: Path, label: str, wanted: Wanted, workspace: Workspace) -> None:
        if first_bytes(path).startswith(codecs.BOM_UTF8):
            path = as_utf8(path, "utf-8-sig", label, workspace)
        self._path, self.label = path, label
        self._workspace, self._scanned = workspace, path
        head = islice(self._records(), HEAD_ROWS)
        names = list(dict.fromkeys(name for record in head for name in record))
        if not names:
            raise InputError(f"There are no rows in {label}: it is empty.")
        known = set(map(folded, names))
        late = {name for _, name in wanted if folded(name) not in known and self._has_key(name)}
        names += sorted(late)
        check_width(label, len(names))
        super().__init__(label, names, _scan(path, names))

    def find_every_column(self) -> None:
        everywhere = (name for record in self._records() for name in record)
        names = list(dict.fromkeys(chain(self.names, everywhere)))
        check_width(self.label, len(names))
        self.names, self._rows = names, _scan(self._scanned, names)

    def place(self, row: int) -> str:
        return f"line {next(islice(self._lines(), row, None))[0]}"

    def recover(self, error: BaseException) -> None:
        """Python writes NaN for a missing number, which Polars refuses."""
        if self._scanned != self._path:
            super().recover(error)
        lines = (json.dumps(record, ensure_ascii=False) + "\n" for record in self._records())
        self._scanned = self._workspace.copy(line.encode(errors="replace") for line in lines)
        self._rows = _scan(self._scanned, self.names)

    def _lines(self) -> Iterator[tuple[int, str]]:
        with self._path.open(encoding="utf-8", newline="\n") as file:
            yield from ((number, line) for number, line in enumerate(file, 1) if line.strip())

    def _records(self) -> Iterator[dict[str, Any]]:
        for number, line in self._lines():
            try:
                record = _DECODER.decode(line)
            except (ValueError, RecursionError):
                record = None
            if not isinstance(record, dict):
                raise InputError(
                    f"On line {number} of {self.label}, {quoted(line.strip())} is not a JSON "
                    'object. JSON Lines has one whole object on each line, such as {"ok": true}, '
                    "with null for a blank."
                )
            yield record

    def _has_key(self, name: str) -> bool:
        values = _scan(self._path, [name]).drop_nulls().head(1)
        try:
            return not values.collect(engine="streaming").is_empty()
        except pl.exceptions.PolarsError:
            return any(name in record for record in self._records())


def _scan(path: Path, names: list[str]) -> pl.LazyFrame:
    # As text, so that no value is bent to the type of those before it. From an open file, because
    # a name would be taken for a pattern.
    with path.open("rb") as file:
        return keyed(pl.scan_ndjson(file, schema=dict.fromkeys(names, pl.String)))
