"""Parquet files, and folders of them."""

import base64
import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from importlib import import_module
from itertools import count
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import polars as pl

from howsure.data.readers.local import BLOCK, Workspace
from howsure.data.readers.stacked import StackedTable
from howsure.data.readers.table import WEIGHT, InputTable, Wanted, table_of
from howsure.errors import InputError, quoted

_CATALOGUES = {"Delta": "_delta_log", "Iceberg": "metadata/*.metadata.json", "Hudi": ".hoodie"}
_PATH = "howsure_path"
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_ARROW_SCHEMA = re.compile(rb"ARROW:schema\x18[\x80-\xff]*[\x00-\x7f]([A-Za-z0-9+/]+=*)")
_SIX_BYTES = (6).to_bytes(4, "little")
"""In Arrow's schema, a text comes after its length."""
_PART_HOUR_ZONE = re.compile(_SIX_BYTES + rb"([-+]\d\d:(?!00)\d\d)")


class ParquetTable(InputTable):
    """With `partitioned`, each folder named COLUMN=VALUE adds that column, as text."""

    def __init__(
        self,
        files: Mapping[str, Path],
        label: str,
        wanted: Wanted,
        workspace: Workspace,
        *,
        partitioned: bool,
    ) -> None:
        self._files, self._wanted, self._workspace = files, wanted, workspace
        self._partitioned, self.label = partitioned, label
        paths = list(files.values())
        # One scan of all the files is far quicker than a scan of each, but needs them to be alike.
        together = None
        if not any(_arrow_zones(path).zones for path in paths):
            with suppress(pl.exceptions.DuplicateError):
                rows = pl.scan_parquet(
                    paths, glob=False, hive_partitioning=False, include_file_paths=_PATH
                )
                together = self._with_partitions(label, rows, paths)
        self._table = together or self._each_apart()
        table = self._table
        super().__init__(label, table.names, table.rows(table.keys).drop(WEIGHT))
        self.nested_names = table.nested_names

    def place(self, row: int) -> str:
        return self._table.place(row)

    def recover(self, error: BaseException) -> None:
        if len(self._files) == 1 or isinstance(self._table, StackedTable):
            self._table.recover(error)
        else:
            self._table = self._each_apart()
        self._rows = self._table.rows(self.keys).drop(WEIGHT)

    def _each_apart(self) -> InputTable:
        parts = [
            self._with_partitions(
                quoted(name), _scan_one(path, quoted(name), self._workspace), [path]
            )
            for name, path in self._files.items()
        ]
        return parts[0] if len(parts) == 1 else StackedTable(self.label, parts)

    def _with_partitions(self, label: str, rows: pl.LazyFrame, paths: Sequence[Path]) -> InputTable:
        stored = rows.collect_schema()
        values = [_partitions(path) if self._partitioned else {} for path in paths]
        for name in dict.fromkeys(name for each in values for name in each if name not in stored):
            column = pl.lit(values[0].get(name), pl.String)
            if len(paths) > 1:
                column = pl.col(_PATH).replace_strict(
                    [path.as_posix() for path in paths],
                    [each.get(name) for each in values],
                    return_dtype=pl.String,
                )
            rows = rows.with_columns(column.alias(name))
        return table_of(label, rows.drop(_PATH, strict=False), self._wanted)


def _partitions(path: Path) -> dict[str, str | None]:
    pairs = (folder.split("=", 1) for folder in path.parent.parts if "=" in folder)
    return {unquote(name): None if value == _NO_VALUE else unquote(value) for name, value in pairs}


def refuse_versioned_table(paths: Sequence[Path]) -> None:
    """Such a table keeps the files of deleted rows, and only its log tells which they are."""
    for folder in {folder for path in paths for folder in path.parents}:
        for kind, catalogue in _CATALOGUES.items():
            if any(folder.glob(catalogue)):
                raise InputError(
                    f"{quoted(str(folder))} holds a table in the {kind} format, whose files may "
                    "include rows that were deleted or replaced. Open it with Polars (scan_delta, "
                    "scan_iceberg), DuckDB or Spark, and pass that frame to howsure.count."
                )


def _scan_one(path: Path, label: str, workspace: Workspace) -> pl.LazyFrame:
    """Polars panics at a time zone such as +05:30, so those times are read as local ones.

    In a copy of the file, each such zone gives way to a whole-hour zone that the file does not use.
    That marks the columns to shift.
    """
    start, schema, zones = _arrow_zones(path)
    if not zones:
        return _with_distinct_names(path, label, workspace)
    unused = (
        hours
        for hours in count(1)
        if b"-%02d:00" % hours not in schema and b"GMT+%d" % hours not in schema
    )
    shifts = {}
    for zone, hours in zip(zones, unused, strict=False):
        schema = schema.replace(_SIX_BYTES + zone, _SIX_BYTES + b"-%02d:00" % hours)
        shift = timedelta(hours=int(zone[1:3]), minutes=int(zone[4:]))
        shifts[f"Etc/GMT+{hours}"] = -shift if zone.startswith(b"-") else shift
    copy = workspace.copy(_spliced(path, start, base64.b64encode(schema)))
    rows = _with_distinct_names(copy, label, workspace)
    return rows.with_columns(
        pl.nth(position).dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        + shifts[dtype.time_zone]
        for position, dtype in enumerate(rows.collect_schema().dtypes())
        if isinstance(dtype, pl.Datetime) and dtype.time_zone in shifts
    )


def _with_distinct_names(path: Path, label: str, workspace: Workspace) -> pl.LazyFrame:
    """Polars refuses a repeated name. PyArrow, which writes such files, can number them."""
    with suppress(pl.exceptions.DuplicateError):
        rows = pl.scan_parquet(path, glob=False, hive_partitioning=False)
        rows.collect_schema()
        return rows
    try:
        parquet = import_module("pyarrow.parquet")
    except ImportError:
        raise InputError(
            f"Two columns of {label} have one name. Rename one, or install pyarrow to read it."
        ) from None
    with parquet.ParquetFile(path) as file:
        table = file.read()
    counts = Counter(table.column_names)
    names = [
        f"{name} (column {number})" if counts[name] > 1 else name
        for number, name in enumerate(table.column_names, 1)
    ]
    parquet.write_table(table.rename_columns(names), copy := workspace.new_file())
    return pl.scan_parquet(copy, glob=False, hive_partitioning=False)


class _ArrowZones(NamedTuple):
    start: int = 0
    """Where in the file Arrow's schema starts."""
    schema: bytes = b""
    zones: Sequence[bytes] = ()
    """The schema's time zones that are not whole hours."""


def _arrow_zones(path: Path) -> _ArrowZones:
    with path.open("rb") as file:
        # A Parquet file ends with its footer, the footer's length in four bytes, and PAR1.
        end = file.seek(max(file.seek(0, os.SEEK_END) - 8, 0))
        length = int.from_bytes(file.read(4), "little")
        if file.read() != b"PAR1" or length > end:
            return _ArrowZones()
        start = file.seek(end - length)
        found = _ARROW_SCHEMA.search(file.read(length))
    if not found:
        return _ArrowZones()
    schema = base64.b64decode(found[1])
    return _ArrowZones(start + found.start(1), schema, sorted(set(_PART_HOUR_ZONE.findall(schema))))


def _spliced(path: Path, start: int, new: bytes) -> Iterator[bytes]:
    """The file's bytes, with `new` written over those from `start` on."""
    with path.open("rb") as file:
        while block := file.read(min(BLOCK, start - file.tell())):
            yield block
        file.seek(len(new), os.SEEK_CUR)
        yield new + file.read()
