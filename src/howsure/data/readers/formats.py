"""Telling a file's format from its contents. A rarer one's reader is imported when needed."""

import os
import re
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from howsure.data.readers.delimited.table import DelimitedTable
from howsure.data.readers.evals.results import Results, ResultsTable
from howsure.data.readers.local import Workspace, first_bytes, is_parquet, unzipped, with_plain_name
from howsure.data.readers.parquet import ParquetTable, refuse_versioned_table
from howsure.data.readers.stacked import StackedTable
from howsure.data.readers.table import InputTable, Wanted
from howsure.data.readers.text import as_utf8
from howsure.errors import InputError, quoted

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_JSON = re.compile(rb'(\xef\xbb\xbf)?\s*((\[\s*)?\{\s*["}]|\[\s*\]\s*$)')
_XML = re.compile(rb"(\xef\xbb\xbf)?\s*<(\?xml|!--|!DOCTYPE|testsuites?[\s/>])")


def read_files(
    paths: Sequence[Path],
    wanted: Wanted,
    workspace: Workspace,
    *,
    sheet: str | int | None,
    encoding: str | None,
    partitioned: bool,
    header: int | None = None,
) -> InputTable:
    """The files as one table. `partitioned` says that they came from a folder or a pattern."""
    reader = _Reader(wanted, workspace, sheet, header, encoding)
    if len(paths) == 1:
        files = {paths[0].name: paths[0]}
    else:
        shared = os.path.commonpath(paths)
        files = {os.path.relpath(path, shared): path for path in paths}
    label = workspace.label
    if all(map(is_parquet, paths)):
        if partitioned:
            refuse_versioned_table(paths)
        files = {name: with_plain_name(path, workspace) for name, path in files.items()}
        table: InputTable = ParquetTable(files, label, wanted, workspace, partitioned=partitioned)
    else:
        parts = {
            name: reader.read(path, quoted(name) if len(files) > 1 else label)
            for name, path in files.items()
        }
        table = _as_one(parts, label)
    if sheet is not None and table.sheet is None:
        raise InputError(
            f"--sheet is for Excel workbooks; {table.label} is not one.", option="sheet"
        )
    if header is not None and table.header_row is None:
        raise InputError(
            f"--header is for CSV files and workbooks; {table.label} names its own columns.",
            option="header",
        )
    return table


def sheets_in(path: Path, workspace: Workspace) -> list[str]:
    """A workbook's sheets, without the hidden ones. Any other file has none."""
    path = unzipped(path, workspace)
    if first_bytes(path, 4) not in (_ZIP, _OLD_EXCEL):
        return []
    if zipfile.is_zipfile(path):
        from howsure.data.readers.evals.inspect_log import is_log_archive

        with zipfile.ZipFile(path) as archive:
            if is_log_archive(archive):
                return []
    from howsure.data.readers.excel.workbook import visible_sheets

    return visible_sheets(path, workspace.label)


@dataclass(frozen=True)
class _Reader:
    wanted: Wanted
    workspace: Workspace
    sheet: str | int | None
    header: int | None
    encoding: str | None

    def read(self, given: Path, label: str) -> InputTable | Results:
        wanted, workspace = self.wanted, self.workspace
        path = unzipped(with_plain_name(given, workspace), workspace)
        mark = first_bytes(path, 4)
        if mark == _ZIP:
            if not zipfile.is_zipfile(path):
                raise InputError(
                    f"Cannot read {label}: it starts like a workbook or an Inspect log, but is "
                    "cut short. Save or download it again."
                )
            from howsure.data.readers.evals import inspect_log

            with zipfile.ZipFile(path) as archive:
                if inspect_log.is_log_archive(archive):
                    return inspect_log.read_log_archive(archive, label, self._keys)
        if mark in (_ZIP, _OLD_EXCEL):
            from howsure.data.readers.excel.workbook import WorkbookTable

            return WorkbookTable(path, label, wanted, self.sheet, self.header)
        if is_parquet(path):
            return ParquetTable({given.name: path}, label, wanted, workspace, partitioned=False)
        path = as_utf8(path, self.encoding, label, workspace)
        start = first_bytes(path, 4096)
        if _XML.match(start):
            from howsure.data.readers.evals.junit import read_junit

            return read_junit(path, label, self._keys)
        is_json = _JSON.match(start)
        # If only the name says JSON, its reader says what is wrong.
        if is_json or {".json", ".jsonl", ".ndjson"} & set(map(str.lower, given.suffixes[-2:])):
            from howsure.data.readers.evals.tools import read_eval_json
            from howsure.data.readers.json.records import JsonTable

            results = read_eval_json(path, label, self._keys, given) if is_json else None
            return results or JsonTable(path, label, wanted, workspace)
        return DelimitedTable(path, label, wanted, workspace, self.header)

    @property
    def _keys(self) -> list[str]:
        """The names to look for in a file of results, which never holds rows of counts."""
        return [name for option, name in self.wanted if option not in ("events", "trials")]


def _as_one(parts: dict[str, InputTable | Results], label: str) -> InputTable:
    kinds = {
        part.implied.format if part.implied else "a plain table": name
        for name, part in parts.items()
    }
    if len(kinds) > 1:
        (one, first), (other, second), *_ = kinds.items()
        raise InputError(
            f"{quoted(first)} is read as {one}, and {quoted(second)} as {other}. Give a pattern "
            "that matches files of one kind."
        )
    if results := {name: part for name, part in parts.items() if isinstance(part, Results)}:
        return ResultsTable(label, results)
    tables = [part for part in parts.values() if isinstance(part, InputTable)]
    return tables[0] if len(tables) == 1 else StackedTable(label, tables)
