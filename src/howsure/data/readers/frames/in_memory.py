"""Users' own frames, series and sequences."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence, Set
from io import IOBase
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import polars as pl

from howsure.data.readers.frames.engines import EngineTable, engine_errors, to_polars
from howsure.data.readers.table import (
    LAST_ROWS,
    ROW,
    WEIGHT,
    InputTable,
    Wanted,
    folded,
    key,
    table_of,
)
from howsure.errors import InputError, quoted

_FILE_NAME = re.compile(r"(?i)\.(csv|tsv|txt|gz|parquet|jsonl|ndjson|xlsx?)$")


def read_frame(source: Any, lone_name: str, wanted: Wanted = ()) -> tuple[InputTable, bool]:
    """The table of anything but a file, and whether it is bare values, named `lone_name`."""
    label = "the data"
    with engine_errors(label):
        if isinstance(source, pl.DataFrame | pl.LazyFrame):
            return table_of(label, source.lazy(), wanted), False
        if isinstance(source, list | tuple) and source:
            _refuse_file_names(source[0])
            if all(isinstance(row, Mapping) for row in source):
                names = dict.fromkeys(name for row in source for name in row)
                source = {name: [row.get(name) for row in source] for name in names}
        if isinstance(source, Mapping):
            columns = [_series(each).alias(str(name)) for name, each in source.items()]
            if len({len(column) for column in columns}) > 1:
                lengths = ", ".join(f"{len(each):,} for {quoted(each.name)}" for each in columns)
                raise InputError(f"The lengths differ: {lengths}. Give one value for each row.")
            return table_of(label, pl.LazyFrame(columns)), False
        if table := _other_library(label, source):
            return table, False
        values = _Values(
            label, [lone_name], _series(source).to_frame(key(0)).lazy().with_row_index(ROW)
        )
        return values, True


def kind_of(source: object) -> str:
    """Such as 'pandas DataFrame' or 'list'."""
    library, name = type(source).__module__.partition(".")[0].lstrip("_"), type(source).__name__
    return name if library == "builtins" else f"{library} {name}"


class _Values(InputTable):
    def place(self, row: int) -> str:
        return f"value {row + 1}"


class _MemoryTable(InputTable):
    """A pandas or PyArrow table. A column goes to Polars when it is first used."""

    def __init__(self, label: str, native: Any, names: Sequence[str]) -> None:
        super().__init__(label, names, pl.LazyFrame())
        self._frame = nw.from_native(native, eager_only=True)
        self._columns: dict[str, pl.Series] = {}

    def text_keys(self) -> list[str]:
        text = (nw.String, nw.Categorical, nw.Enum, nw.Object)
        return [name for name, dtype in self._frame.schema.items() if dtype in text]

    def rows(self, keys: Sequence[str]) -> pl.LazyFrame:
        with engine_errors(self.label):
            for name in set(keys) - self._columns.keys():
                self._columns[name] = _series(self._frame[name])
        rows = pl.LazyFrame({name: self._columns[name] for name in keys}).with_row_index(ROW)
        return rows.with_columns(pl.col(ROW).cast(pl.Int64), pl.lit(1, pl.Int64).alias(WEIGHT))

    def last_cells(self) -> list[str]:
        last = self._frame.tail(LAST_ROWS)
        return [str(cell) for key in self.label_keys() for cell in last[key].to_list()]

    def top(self, rows: int) -> "_MemoryTable":
        return _MemoryTable(self.label, self._frame.head(rows), self.names)


def _other_library(label: str, frame: Any) -> InputTable | None:
    """Columns are renamed by position first, because Narwhals refuses a repeated name."""
    known = nw.dependencies
    if known.is_pandas_like_dataframe(frame):
        indexed = _with_index(frame)
        table = _MemoryTable(label, indexed.set_axis(_keys(indexed), axis=1), _names(indexed))
        table.index_width = len(indexed.columns) - len(frame.columns)
        return table
    if known.is_pyarrow_table(frame):
        return _MemoryTable(label, frame.rename_columns(_keys(frame)), frame.column_names)
    if known.is_duckdb_relation(frame):
        renamed = ", ".join(f"#{number} as {name}" for number, name in enumerate(_keys(frame), 1))
        return EngineTable(label, frame.project(renamed), _names(frame))
    if hasattr(type(frame), "toDF"):
        return EngineTable(label, frame.toDF(*_keys(frame)), _names(frame))
    other = nw.from_native(frame, pass_through=True)
    if not isinstance(other, nw.DataFrame | nw.LazyFrame):
        return None
    renamed = other.rename(dict(zip(other.columns, _keys(other), strict=True))).to_native()
    kind = _MemoryTable if isinstance(other, nw.DataFrame) else EngineTable
    return kind(label, renamed, _names(other))


def _names(frame: Any) -> list[str]:
    return [str(name) for name in frame.columns]


def _keys(frame: Any) -> list[str]:
    return [key(position) for position in range(len(frame.columns))]


def _with_index(frame: Any) -> Any:
    """A pandas frame with its index as its first columns, unless that only numbers the rows."""
    indexed, index = frame.copy(deep=False), frame.index
    for level in map(index.get_level_values, reversed(range(index.nlevels))):
        name = "index" if level.name is None else level.name
        is_numbering = level.name is None and level.dtype.kind in "iu"
        if not is_numbering and folded(name) not in map(folded, indexed.columns):
            indexed.insert(0, name, level)
    return indexed


def _refuse_file_names(first: object) -> None:
    if isinstance(first, os.PathLike) or (isinstance(first, str) and _FILE_NAME.search(first)):
        raise InputError(
            f"{quoted(str(first))} is in a list of files. To read several as one, give a pattern "
            "in quotes, such as 'logs/*.csv'."
        )


def _series(values: Any) -> pl.Series:
    """Any flat run of values, safe from later edits. Mixed or unusual types become text."""
    if isinstance(values, pl.Series):
        return values
    column = nw.from_native(values, allow_series=True, pass_through=True)
    if isinstance(column, nw.Series):
        return to_polars(column, column.dtype)
    if isinstance(values, np.ma.MaskedArray):
        values = values.tolist()
    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind in "biufU":
        return pl.Series(values.astype(values.dtype.newbyteorder("=")))
    if not isinstance(values, Iterable) or isinstance(values, str | bytes | Set | Mapping | IOBase):
        raise _not_data(values)
    items = list(values)
    if set(map(type, items)) in ({float}, {int}, {bool}):
        return pl.Series(items)
    if any(isinstance(item, Iterable) and not isinstance(item, str) for item in items):
        raise _not_data(values)
    return pl.Series([None if item is None else str(item) for item in items], dtype=pl.String)


def _not_data(given: object) -> InputError:
    if isinstance(given, IOBase):
        return InputError(
            "Cannot read an open file or a stream. Give the file's name, or read it into a data "
            "frame first, as with polars.read_csv."
        )
    return InputError(
        f"Cannot read {quoted(given)} as data. Give a file's name, a data frame, or a flat "
        "sequence with one value for each trial."
    )
