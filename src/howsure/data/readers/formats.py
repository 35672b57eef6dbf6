"""Telling a file's format from its contents, and reading several files as one table."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from howsure.data.readers.delimited import DelimitedTable
from howsure.data.readers.header import parse_header
from howsure.data.readers.local import Workspace, first_bytes, is_parquet, unzipped, with_plain_name
from howsure.data.readers.parquet import read_parquet, refuse_versioned_table
from howsure.data.readers.table import ROW, ROWS_PER_FILE, InputTable, Wanted, folded
from howsure.data.readers.text import as_utf8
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
    header: str | int | None = None,
) -> InputTable:
    """The files as one table. `partitioned` says that they came from a folder or a pattern."""
    header_row = None if header is None else parse_header(header)

    def read(given: Path, label: str) -> InputTable:
        path = unzipped(with_plain_name(given, workspace), workspace)
        if first_bytes(path).startswith(_WORKBOOKS):
            from howsure.data.readers.workbook import WorkbookTable

            return WorkbookTable(path, label, wanted, sheet, header_row)
        if sheet is not None:
            raise InputError(f"--sheet is for Excel workbooks; {label} is not one.", option="sheet")
        if is_parquet(path):
            return read_parquet(path, label, workspace, given.parent.parts if partitioned else ())
        path = as_utf8(path, encoding, label, workspace)
        named_json = not {".jsonl", ".ndjson"}.isdisjoint(map(str.lower, given.suffixes))
        if named_json or _JSON.match(first_bytes(path, 4096)):
            from howsure.data.readers.json_lines import JsonLinesTable

            return JsonLinesTable(path, label, wanted, workspace)
        return DelimitedTable(path, label, wanted, workspace, header_row)

    if partitioned:
        refuse_versioned_table([path for path in paths if is_parquet(path)])
    if len(paths) == 1:
        table = read(paths[0], workspace.label)
    else:
        labels = map(quoted, _short_names(paths))
        table = _Stacked(workspace.label, list(map(read, paths, labels)))
    if header is not None and table.header_row is None:
        raise InputError(
            f"--header is for CSV files and workbooks; {table.label} names its own columns.",
            option="header",
        )
    return table


def sheets_in(path: Path, workspace: Workspace) -> list[str]:
    """A workbook's sheets, without the hidden ones. Any other file has none."""
    path = unzipped(path, workspace)
    if not first_bytes(path).startswith(_WORKBOOKS):
        return []
    from howsure.data.readers.workbook import visible_sheets

    return visible_sheets(path, workspace.label)


def _short_names(paths: Sequence[Path]) -> list[str]:
    """The files' names, from the folder that they all share."""
    shared = os.path.commonpath(paths)
    return [os.path.relpath(path, shared) for path in paths]


class _Stacked(InputTable):
    """Files with the same columns, in any order, one below the other."""

    def __init__(self, label: str, parts: Sequence[InputTable]) -> None:
        first = parts[0]
        notes = dict.fromkeys(note for part in parts for note in part.notes)
        super().__init__(label, first.names, self._stacked, list(notes))
        self.decimal_comma = any(part.decimal_comma for part in parts)
        self.gaps_are_blanks = first.gaps_are_blanks
        self._parts, self.files = parts, len(parts)
        self.sheet, self.header_row = first.sheet, first.header_row

    def find_every_column(self) -> None:
        for part in self._parts:
            part.find_every_column()
        self.names = self._parts[0].names
        self._rows = self._stacked()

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
        self._rows = self._stacked()

    def _stacked(self) -> pl.LazyFrame:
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
        return pl.concat(frames, how="vertical_relaxed")


def _keys_by_name(table: InputTable) -> dict[tuple[str, int], str]:
    """A repeated name is told apart by how many came before it."""
    keys: dict[tuple[str, int], str] = {}
    for name, key in zip(map(folded, table.names), table.keys, strict=True):
        repeat = 0
        while (name, repeat) in keys:
            repeat += 1
        keys[name, repeat] = key
    return keys
