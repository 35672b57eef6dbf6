"""Tables that stay in a database or cluster: DuckDB, Ibis, Spark and the like, through Narwhals.

The engine merges or adds up the rows, and Polars takes what little comes back from there.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import narwhals.stable.v2 as nw
import polars as pl

from howsure.data.readers.table import ROW, WEIGHT, InputTable, is_text, unreadable
from howsure.errors import InputError
from howsure.parsing import MAX_TRIALS


class EngineTable(InputTable):
    ordered = False
    merges_rows = True
    library = nw

    def __init__(self, label: str, native: Any, names: Sequence[str]) -> None:
        """The columns of `native` are already named by their keys."""
        super().__init__(label, names, pl.LazyFrame())
        frame = nw.from_native(native)
        if frame.implementation.is_ibis() and native.get_backend().name == "sqlite":
            frame = nw.from_native(_as_stored_by_sqlite(native))
        self.frame: nw.LazyFrame[Any] = frame
        self.schema = frame.collect_schema()

    def text_keys(self) -> list[str]:
        text = (nw.String, nw.Categorical, nw.Enum)
        return [name for name, dtype in self.schema.items() if dtype in text]

    def rows(self, keys: Sequence[str]) -> pl.LazyFrame:
        return self.fetch(keys)

    def merged_rows(self, keys: Sequence[str]) -> pl.LazyFrame:
        return self.fetch(keys, merge=True)

    def fetch(
        self,
        keys: Sequence[str],
        formulas: Mapping[str, Callable[[Any, Any], nw.Expr]] | None = None,
        *,
        without: Sequence[Callable[[Any, Any], nw.Expr]] = (),
        first: int | None = None,
        merge: bool = False,
        add: Mapping[str, str] | None = None,
    ) -> pl.LazyFrame:
        """ROW, WEIGHT, the columns and the formulas. See `counting.query.Selection.rows`."""
        with engine_errors(self.label):
            frame = self.frame if first is None else self.frame.head(first)
            for formula in without:
                frame = frame.filter(~formula(nw, self.schema))
            computed = {name: each(nw, self.schema) for name, each in (formulas or {}).items()}
            frame = frame.select(*keys, **computed)
            groups = [name for name in (*keys, *computed) if name not in (add or {}).values()]
            if merge:
                rows = _collect(frame.group_by(*groups).agg(nw.len().alias(WEIGHT)))
            elif add and all(self.schema[each].is_numeric() for each in add.values()):
                rows = _added_up(frame, groups, add)
            else:
                rows = _collect(frame).with_columns(pl.lit(1).alias(WEIGHT))
        numbers = pl.col(WEIGHT).cast(pl.Int64), pl.lit(None, pl.Int64).alias(ROW)
        return rows.lazy().with_columns(numbers)

    def collect(self, frame: "nw.LazyFrame[Any]") -> pl.DataFrame:
        """The result of a query on `self.frame`."""
        with engine_errors(self.label):
            return _collect(frame)


@contextmanager
def engine_errors(label: str) -> Iterator[None]:
    """Each engine has exceptions of its own, with no base in common."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise unreadable(label, error) from error


def to_polars(column: Any, dtype: Any) -> pl.Series:
    """A pandas or PyArrow column, safe from later edits. What Polars has no type for is text."""
    zone = getattr(column.dtype, "time_zone", None) or ""
    if offset := re.fullmatch(r"(?:UTC)?(([-+])(\d\d):(\d\d))", zone):
        # Polars knows time zones only by name.
        utc = column.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        local = to_polars(utc, None).dt.offset_by(f"{offset[2].strip('+')}{offset[3]}h{offset[4]}m")
        return local.dt.to_string(f"%Y-%m-%d %H:%M:%S%.f{offset[1]}")
    native_type = getattr(column.to_native(), "type", None)
    if getattr(native_type, "extension_name", "").startswith("pandas."):
        # Only pandas knows what the numbers that Arrow stores for a period stand for.
        column = nw.from_native(column.to_native().to_pandas(), series_only=True)
    if column.implementation.is_pandas_like():
        column = nw.from_native(column.to_native().copy(), series_only=True)
    # Polars needs PyArrow for most pandas types, and cannot read periods, intervals or UUIDs.
    with suppress(ImportError, TypeError, ValueError, pl.exceptions.PolarsError):
        if column.dtype not in (nw.Object, nw.Unknown) and not zone.startswith("tz"):
            series: pl.Series = column.to_polars()
            if isinstance(dtype, nw.Enum) and is_text(series.dtype):
                # Ordered categories keep their order.
                return series.cast(pl.String).cast(pl.Enum(map(str, dtype.categories)))
            if not isinstance(series.dtype, pl.BaseExtension):
                return series
    cells = zip(column.to_list(), column.is_null().to_list(), strict=True)
    return pl.Series([None if blank else str(cell) for cell, blank in cells], dtype=pl.String)


def _added_up(
    frame: "nw.LazyFrame[Any]", groups: list[str], add: Mapping[str, str]
) -> pl.DataFrame:
    """Valid counts come back as sums, with the largest of each. Others come back to be judged."""
    first, second = counts = [nw.col(each) for each in add.values()]
    frame = frame.with_columns(each.cast(nw.Float64) for each in counts)
    whole = [(each >= 0) & (each <= MAX_TRIALS) & (each == each.round()) for each in counts]
    limits = [first <= second] if "trials" in add else []
    is_valid = nw.all_horizontal(*whole, *limits, ignore_nulls=False).fill_null(False)
    largest = [each.max().name.suffix("_max") for each in counts]
    sums = first.sum(), second.sum(), *largest, nw.len().alias(WEIGHT)
    valid = frame.filter(is_valid)
    summed = _collect(valid.group_by(*groups).agg(*sums) if groups else valid.select(*sums))
    invalid = _collect(frame.filter(~is_valid)).with_columns(pl.lit(1).alias(WEIGHT))
    return pl.concat([summed.filter(pl.col(WEIGHT) > 0), invalid], how="diagonal_relaxed")


def _collect(frame: "nw.LazyFrame[Any]") -> pl.DataFrame:
    schema = frame.collect_schema()
    columns = frame.collect(backend="pyarrow").iter_columns()
    return pl.DataFrame([to_polars(each, schema[each.name]).alias(each.name) for each in columns])


def _as_stored_by_sqlite(table: Any) -> Any:
    """SQLite lets any column hold any text, which Ibis would bend to the declared type.

    'false' would be true and 'n/a' would be 0, so such columns are read as text, as are dates.
    """
    fits = {}
    for name, dtype in table.schema().items():
        text = table[name].cast("string")
        if dtype.is_boolean():
            fits[name] = text.isin(["0", "1"])
        elif dtype.is_numeric():
            fits[name] = text == text.cast(dtype).cast("string")
    misfits = {name: (~each).ifelse(1, 0).max() for name, each in fits.items()}
    found = table.aggregate(**misfits).to_pyarrow().to_pylist()[0] if fits else {}
    as_text = (
        name for name, dtype in table.schema().items() if found.get(name, dtype.is_temporal())
    )
    return table.cast(dict.fromkeys(as_text, "string"))
