"""Telling a file's format from its contents, and reading several files as one table."""

import re
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from howsure.data.readers.delimited import DelimitedTable
from howsure.data.readers.local import (
    Workspace,
    as_utf8,
    first_bytes,
    is_parquet,
    unzipped,
    with_plain_name,
)
from howsure.data.readers.table import ROW, ROWS_PER_FILE, InputTable, Wanted, folded, table_of
from howsure.data.words import some_of
from howsure.errors import InputError, quoted

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*["}]')


def read_files(
    paths: Sequence[Path],
    wanted: Wanted,
    workspace: Workspace,
    *,
    sheet: str | int | None,
    encoding: str | None,
    partitioned: bool,
) -> InputTable:
    def read(path: Path, label: str) -> InputTable:
        named_json = not {".jsonl", ".ndjson"}.isdisjoint(map(str.lower, path.suffixes))
        path = unzipped(path, workspace)
        if first_bytes(path).startswith(_WORKBOOKS):
            from howsure.data.readers.workbook import WorkbookTable

            return WorkbookTable(path, label, wanted, sheet)
        if sheet is not None:
            raise InputError(f"--sheet is for Excel workbooks; {label} is not one.", option="sheet")
        if is_parquet(path):
            return _parquet([path], label, partitioned=False)
        path = as_utf8(path, encoding, label, workspace)
        if named_json or _JSON.match(first_bytes(path, 4096)):
            from howsure.data.readers.json_lines import JsonLinesTable

            return JsonLinesTable(path, label, wanted, workspace)
        return DelimitedTable(path, label, wanted, workspace)

    paths = [with_plain_name(path, workspace) for path in paths]
    if sheet is None and all(is_parquet(path) for path in paths):
        return _parquet(paths, workspace.label, partitioned=partitioned)
    if len(paths) == 1:
        return read(paths[0], workspace.label)
    return _Stacked(workspace.label, [read(path, quoted(path.name)) for path in paths])


def sheets_in(path: Path, workspace: Workspace) -> list[str]:
    path = unzipped(path, workspace)
    if not first_bytes(path).startswith(_WORKBOOKS):
        return []
    from howsure.data.readers.workbook import open_workbook

    with open_workbook(path, workspace.label) as book:
        return book.sheet_names


def _parquet(paths: Sequence[Path], label: str, *, partitioned: bool) -> InputTable:
    """Folders named COLUMN=VALUE add that column, as text: a guess would turn 001 into 1."""
    stored = pl.scan_parquet(paths[0], glob=False, hive_partitioning=False).collect_schema()
    folders = [part.partition("=")[0] for part in paths[0].parent.parts if "=" in part]
    partitions = {name: stored.get(name, pl.String()) for name in folders if partitioned}
    rows = pl.scan_parquet(
        list(paths),
        glob=False,
        hive_partitioning=bool(partitions),
        hive_schema=partitions or None,
        cast_options=pl.ScanCastOptions(integer_cast="upcast", float_cast="upcast"),
    )
    return table_of(label, rows)


class _Stacked(InputTable):
    """Files with the same columns, in any order, one below the other."""

    def __init__(self, label: str, parts: Sequence[InputTable]) -> None:
        first = parts[0]
        notes = dict.fromkeys(note for part in parts for note in part.notes)
        super().__init__(label, first.names, pl.LazyFrame(), list(notes))
        self.decimal_comma = any(part.decimal_comma for part in parts)
        self.gaps_are_blanks = first.gaps_are_blanks
        self._parts, self.files = parts, len(parts)
        self._stack()

    def find_every_column(self) -> None:
        for part in self._parts:
            part.find_every_column()
        self.names = self._parts[0].names
        self._stack()

    def place(self, row: int) -> str:
        part = self._parts[row // ROWS_PER_FILE]
        return f"{part.place(row % ROWS_PER_FILE)} of {part.label}"

    def recover(self, error: BaseException) -> None:
        mended = False
        for part in self._parts:
            try:
                part.rows(part.keys).null_count().collect(engine="streaming")
            except (pl.exceptions.PolarsError, OSError) as fault:
                part.recover(fault)
                mended = True
        if not mended:
            super().recover(error)
        self._stack()

    def _stack(self) -> None:
        ours = _keys_by_name(self)
        frames = []
        for number, part in enumerate(self._parts):
            theirs = _keys_by_name(part)
            if theirs.keys() != ours.keys():
                odd = sorted(name for name, _ in theirs.keys() ^ ours.keys())
                raise InputError(
                    f"{part.label} and {self._parts[0].label} differ in the columns "
                    f"{some_of(odd)}. Files that are read together need the same columns."
                )
            columns = [pl.col(theirs[name]).alias(key) for name, key in ours.items()]
            frames.append(
                part.rows(part.keys).select(pl.col(ROW) + number * ROWS_PER_FILE, *columns)
            )
        self._rows = pl.concat(frames, how="vertical_relaxed")


def _keys_by_name(table: InputTable) -> dict[tuple[str, int], str]:
    """A repeated name is told apart by how many came before it."""
    keys: dict[tuple[str, int], str] = {}
    for name, key in zip(map(folded, table.names), table.keys, strict=True):
        repeat = 0
        while (name, repeat) in keys:
            repeat += 1
        keys[name, repeat] = key
    return keys
