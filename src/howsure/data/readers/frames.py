"""Users' own frames, series and sequences. A frame is counted by the engine that holds it."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager, suppress
from io import IOBase
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from howsure.data.counting.labels import SUMMARY_LABEL
from howsure.data.readers.table import (
    ROW,
    WEIGHT,
    InputTable,
    folded,
    is_text,
    key,
    table_of,
    unreadable,
)
from howsure.errors import InputError, quoted

_LABEL = "total_label"
_FILE_NAME = re.compile(r"(?i)\.(csv|tsv|txt|gz|parquet|jsonl|ndjson|xlsx?)$")


def read_frame(source: Any, lone_name: str) -> tuple[InputTable, bool]:
    """The table of anything but a file, and whether it is bare values, named `lone_name`."""
    label = "the data"
    with _engine_errors(label):
        if isinstance(source, pl.DataFrame | pl.LazyFrame):
            return table_of(label, source.lazy()), False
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
        frame = nw.from_native(source, pass_through=True)
        if isinstance(frame, nw.DataFrame | nw.LazyFrame):
            return _EngineTable(label, frame), False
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


class _EngineTable(InputTable):
    """pandas, PyArrow, DuckDB, Ibis, Spark and the like, through Narwhals."""

    merges_rows = True

    def __init__(self, label: str, frame: "nw.DataFrame[Any] | nw.LazyFrame[Any]") -> None:
        frame, self.index_width = _with_index(frame)
        names = list(frame.collect_schema())
        super().__init__(label, [str(name) for name in names], pl.LazyFrame())
        if frame.implementation.is_spark_like():
            # Spark takes a dot in a name for a field of a struct.
            self._frame = nw.from_native(frame.to_native().toDF(*self.keys))
        else:
            self._frame = frame.rename(dict(zip(names, self.keys, strict=True)))
        self.ordered = isinstance(frame, nw.DataFrame)
        self.height = len(frame) if isinstance(frame, nw.DataFrame) else None
        self._sums: dict[tuple[str, ...], pl.LazyFrame] = {}

    def text_keys(self) -> list[str]:
        text = (nw.String, nw.Categorical, nw.Enum, nw.Object)
        return [name for name, dtype in self._frame.collect_schema().items() if dtype in text]

    def rows(self, keys: Sequence[str]) -> pl.LazyFrame:
        with _engine_errors(self.label):
            rows = _fetch(self._frame.select(*keys))
        number = pl.int_range(pl.len()) if self.ordered else pl.lit(None, pl.Int64)
        return rows.with_columns(number.alias(ROW), pl.lit(1, pl.Int64).alias(WEIGHT)).lazy()

    def merged_rows(self, keys: Sequence[str]) -> pl.LazyFrame:
        frame = self._frame.select(*keys)
        # pandas would merge the True and the 1 of a column of objects, and cannot hash a list.
        if nw.Object in frame.collect_schema().dtypes():
            return self.rows(keys)
        with _engine_errors(self.label):
            return _unnumbered(_fetch(frame.group_by(*keys).agg(nw.len().alias(WEIGHT))))

    def summed_rows(self, keys: Sequence[str], events: str, trials: str) -> pl.LazyFrame:
        if self.ordered:
            # Counts that are in memory already keep their rows, for subtotals and for messages.
            return super().summed_rows(keys, events, trials)
        query = (*keys, events, trials)
        if query not in self._sums:
            with _engine_errors(self.label):
                self._sums[query] = _unnumbered(self._sum(keys, events, trials))
        return self._sums[query]

    def _sum(self, keys: Sequence[str], events: str, trials: str) -> pl.DataFrame:
        """Valid counts come back summed. Others, and any totals row, come back to be judged."""
        dtypes = self._frame.collect_schema()
        label: nw.Expr = nw.lit("")
        for name in (name for name in self.label_keys() if dtypes[name] == nw.String):
            labelled = nw.col(name).str.contains(SUMMARY_LABEL).fill_null(False)
            label = nw.when(labelled).then(nw.col(name)).otherwise(label)
        groups = list(dict.fromkeys([*keys, _LABEL]))
        frame = self._frame.with_columns(label.alias(_LABEL), nw.lit(1).alias(WEIGHT))
        frame = frame.select(*dict.fromkeys([*groups, events, trials, WEIGHT]))
        if {events, trials} & {*keys} or not all(dtypes[n].is_numeric() for n in (events, trials)):
            return _fetch(frame)
        y, n = nw.col(events), nw.col(trials)
        frame = frame.with_columns(y.cast(nw.Float64), n.cast(nw.Float64))
        valid = (y >= 0) & (y <= n) & (n <= 1e12) & (y == y.round()) & (n == n.round())
        plain = (valid & (nw.col(_LABEL) == "")).fill_null(False)
        sums = frame.filter(plain).group_by(*groups).agg(y.sum(), n.sum(), nw.len().alias(WEIGHT))
        return pl.concat([_fetch(sums), _fetch(frame.filter(~plain))], how="diagonal_relaxed")


def _with_index(frame: Any) -> tuple[Any, int]:
    """A pandas frame with its index as its first columns, unless that only numbers the rows."""
    index = nw.maybe_get_index(frame)
    if index is None:
        return frame, 0
    native = frame.to_native().copy(deep=False)
    for level in map(index.get_level_values, reversed(range(index.nlevels))):
        name = "index" if level.name is None else level.name
        is_numbering = level.name is None and level.dtype.kind in "iu"
        if not is_numbering and folded(name) not in map(folded, native.columns):
            native.insert(0, name, level)
    return nw.from_native(native), len(native.columns) - len(frame.columns)


def _refuse_file_names(first: object) -> None:
    if isinstance(first, os.PathLike) or (isinstance(first, str) and _FILE_NAME.search(first)):
        raise InputError(
            f"{quoted(str(first))} is in a list of files. To read several as one, give a pattern "
            "in quotes, such as 'logs/*.csv'."
        )


@contextmanager
def _engine_errors(label: str) -> Iterator[None]:
    """Each engine has exceptions of its own, with no base in common."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise unreadable(label, error) from error


def _unnumbered(rows: pl.DataFrame) -> pl.LazyFrame:
    return rows.lazy().with_columns(
        pl.col(WEIGHT).cast(pl.Int64), pl.lit(None, pl.Int64).alias(ROW)
    )


def _fetch(frame: "nw.DataFrame[Any] | nw.LazyFrame[Any]") -> pl.DataFrame:
    if isinstance(frame, nw.LazyFrame):
        return frame.collect(backend="polars").to_polars()
    return pl.DataFrame([_series(column).alias(column.name) for column in frame.iter_columns()])


def _series(values: Any) -> pl.Series:
    """Any flat run of values, safe from later edits. Mixed or unusual types become text."""
    if isinstance(values, pl.Series):
        return values
    column = nw.from_native(values, allow_series=True, pass_through=True)
    if isinstance(column, nw.Series):
        series = _from_engine(column)
        if isinstance(column.dtype, nw.Enum) and is_text(series.dtype):
            # An ordered Categorical keeps its order.
            return series.cast(pl.String).cast(pl.Enum(map(str, column.dtype.categories)))
        return series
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


def _from_engine(column: "nw.Series[Any]") -> pl.Series:
    if column.implementation.is_pandas_like():
        column = nw.from_native(column.to_native().copy(), series_only=True)
    # Polars needs PyArrow for most pandas types, and cannot read periods or intervals.
    with suppress(ImportError, TypeError, ValueError):
        if column.dtype != nw.Object:
            series = column.to_polars()
            if not isinstance(series.dtype, pl.BaseExtension):
                return series
    cells = zip(column.to_list(), column.is_null().to_list(), strict=True)
    return pl.Series([None if blank else str(cell) for cell, blank in cells], dtype=pl.String)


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
