"""Parquet files, and folders of them."""

import base64
import os
import re
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import count
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from howsure.data.readers.local import BLOCK, Workspace
from howsure.data.readers.table import InputTable, Wanted, table_of
from howsure.errors import InputError, quoted

_CATALOGUES = {"Delta": "_delta_log", "Iceberg": "metadata/*.metadata.json", "Hudi": ".hoodie"}
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_ARROW_SCHEMA = re.compile(rb"ARROW:schema\x18[\x80-\xff]*[\x00-\x7f]([A-Za-z0-9+/]+=*)")
_SIX_BYTES = (6).to_bytes(4, "little")
"""In Arrow's schema, a text comes after its length."""
_PART_HOUR_ZONE = re.compile(_SIX_BYTES + rb"([-+]\d\d:(?!00)\d\d)")


def read_parquet(
    path: Path, label: str, wanted: Wanted, workspace: Workspace, folders: Sequence[str]
) -> InputTable:
    """Each of `folders` named COLUMN=VALUE adds that column, as text, so that 001 stays 001."""
    rows = _scan(path, workspace)
    stored = rows.collect_schema()
    partitions = (folder.split("=", 1) for folder in folders if "=" in folder)
    added = {
        unquote(name): pl.lit(None if value == _NO_VALUE else unquote(value), pl.String)
        for name, value in partitions
        if unquote(name) not in stored
    }
    return table_of(label, rows.with_columns(**added), wanted)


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


def _scan(path: Path, workspace: Workspace) -> pl.LazyFrame:
    """Polars panics at a time zone such as +05:30, so those times are read as local ones.

    In a copy of the file, each such zone gives way to a whole-hour zone that the file does not use.
    That marks the columns to shift.
    """
    start, footer = _footer(path)
    found = _ARROW_SCHEMA.search(footer)
    schema = base64.b64decode(found[1]) if found else b""
    zones = sorted(set(_PART_HOUR_ZONE.findall(schema)))
    if not found or not zones:
        return pl.scan_parquet(path, glob=False, hive_partitioning=False)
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
    copy = workspace.copy(_spliced(path, start + found.start(1), base64.b64encode(schema)))
    rows = pl.scan_parquet(copy, glob=False, hive_partitioning=False)
    return rows.with_columns(
        pl.nth(position).dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        + shifts[dtype.time_zone]
        for position, dtype in enumerate(rows.collect_schema().dtypes())
        if isinstance(dtype, pl.Datetime) and dtype.time_zone in shifts
    )


def _footer(path: Path) -> tuple[int, bytes]:
    """Where the file's description of itself starts, and its bytes. A cut file has none."""
    with path.open("rb") as file:
        end = file.seek(max(file.seek(0, os.SEEK_END) - 8, 0))
        length = int.from_bytes(file.read(4), "little")
        if file.read() != b"PAR1" or length > end:
            return 0, b""
        return file.seek(end - length), file.read(length)


def _spliced(path: Path, start: int, new: bytes) -> Iterator[bytes]:
    """The file's bytes, with `new` written over those from `start` on."""
    with path.open("rb") as file:
        while block := file.read(min(BLOCK, start - file.tell())):
            yield block
        file.seek(len(new), os.SEEK_CUR)
        yield new + file.read()
