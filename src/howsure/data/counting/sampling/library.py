"""Queries that are written once, and run in Polars or, through Narwhals, in the user's engine."""

import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import polars as pl

from howsure.data.counting.query import KEPT, Selection
from howsure.data.filters import Match, passes
from howsure.data.readers.table import Column, cell_text, is_text
from howsure.data.source import check_plain
from howsure.errors import InputError, quoted

Frame: TypeAlias = Any
Expr: TypeAlias = Any
"""A lazy frame or an expression, of Polars or of Narwhals."""
Filter: TypeAlias = Callable[[Frame], Frame]
Reader: TypeAlias = Callable[[str, pl.DataType], pl.Expr]
"""What a column's cells stand for, from the column's key and type."""

_MAX_TEXT_NUMBERS = 1_000
_MAX_ARGUMENTS = 100


class NumbersAsTextError(InputError):
    """A database's column cannot be read. Passing over its check could let a false verdict by."""


class InPolars:
    """Files and frames in memory."""

    library: Any = pl

    def __init__(self, selection: Selection) -> None:
        self.selection, self.source = selection, selection.source

    def kept(self, columns: Sequence[Column], first: int | None = None) -> Frame:
        """The rows that are data and pass --where, or only the `first` of them."""
        filters = bool(self.selection.matches)
        rows = self.selection.rows(columns, first=None if filters else first)
        return rows.filter(KEPT).slice(0, first) if filters else rows

    def plain(self, columns: Sequence[Column]) -> list[Column]:
        """Those that hold text, numbers or dates, rather than lists or objects."""
        table: Any = self.source.table
        top = table.top(1) if hasattr(table, "top") else table
        keys = [each.key for each in columns]
        schema = table.schema if table.merges_rows else top.rows(keys).collect_schema()
        return [each for each in columns if self._is_plain(schema[each.key])]

    def _is_plain(self, dtype: Any) -> bool:
        kinds = ("String", "Categorical", "Enum", "Boolean", "Date", "Datetime")
        return dtype.is_numeric() or dtype in [getattr(self.library, each) for each in kinds]

    def number(self, rows: Frame, column: Column, read: Reader) -> Expr:
        """A column that holds numbers, perhaps as text."""
        return self.meaning(rows, column, read)

    def meaning(self, rows: Frame, column: Column, read: Reader) -> Expr:
        """What each of a column's few values stands for, as a float."""
        return read(column.key, rows.collect_schema()[column.key]).cast(pl.Float64)

    def name(self, rows: Frame, column: Column) -> Expr:
        """A column to group by, with one spelling for each name and null for a blank."""
        schema = rows.collect_schema()
        if schema[column.key].is_integer():
            return column.values
        text = cell_text(column.key, schema[column.key])
        return text.map_batches(_composed, pl.String, is_elementwise=True).replace("", None)

    def among(self, rows: Frame, column: Column, names: pl.Series) -> Frame:
        """The stored rows with one of these names. It skips the slow step of `name`, on accents."""
        dtype = rows.collect_schema()[column.key]
        cells = column.values if dtype.is_integer() else cell_text(column.key, dtype)
        return rows.filter(cells.is_in(names.implode()))

    def by_unit(
        self, rows: Frame, segments: pl.DataFrame, unit: str, sums: Mapping[str, Expr]
    ) -> tuple[Frame, bool]:
        """A row for each unit in each segment, and whether some unit may be in several."""
        keys = segments.columns
        if self.library is pl and len(keys) == 1 and unit not in keys:
            # Grouping by the unit alone is twice as quick, and most users stay in one group.
            names = segments.to_series()
            code = pl.col(keys).cast(pl.String).fill_null("").cast(pl.Enum(names)).to_physical()
            ends = {"lowest": pl.col(keys).min(), "highest": pl.col(keys).max()}
            units = self.fetch(rows.with_columns(code).group_by(unit).agg(**sums, **ends))
            if units["lowest"].equals(units["highest"]):
                return units.with_columns(names.gather(units["lowest"])).lazy(), False
        return self.held(rows.group_by(list(dict.fromkeys([*keys, unit]))).agg(**sums)), True

    def looked_up(self, code: Expr, table: Mapping[float, float]) -> Expr:
        return code.replace_strict(table, return_dtype=pl.Float64)

    def held(self, rows: Frame) -> Frame:
        """Rows that several queries will read."""
        return self.fetch(rows).lazy()

    def fetch(self, rows: Frame) -> pl.DataFrame:
        fetched: pl.DataFrame = rows.collect(engine="streaming")
        return fetched


class InEngine(InPolars):
    """A database or cluster. Polars judges a column's distinct values, and the engine its rows."""

    def __init__(self, selection: Selection) -> None:
        super().__init__(selection)
        table: Any = selection.source.table
        self._table, self.library = table, table.library
        self._stored: dict[str, pl.DataFrame] = {}

    def kept(self, columns: Sequence[Column], first: int | None = None) -> Frame:
        rows, schema = self._table.frame, self._table.schema
        for column in columns:
            check_plain(column, schema[column.key])
        for formula in self.selection.left_out:
            rows = rows.filter(~formula(self.library, schema))
        if matches := self.selection.matches:
            rows = rows.filter(passes({match: self._test(match) for match in matches}))
        return rows if first is None else rows.head(first)

    def number(self, rows: Frame, column: Column, read: Reader) -> Expr:
        if not self._table.schema[column.key].is_numeric():
            return self.meaning(rows, column, read)
        number = self.library.col(column.key).cast(self.library.Float64)
        # Most engines put NaN above every number, and not all can test for it.
        return self.library.when(number <= sys.float_info.max).then(number)

    def meaning(self, rows: Frame, column: Column, read: Reader) -> Expr:
        nw, key = self.library, column.key
        if key not in self._stored:
            self._stored[key] = self._table.fetch([key], merge=True).select(key).collect()
        stored = self._stored[key]
        meaning = read(key, stored.schema[key]).cast(pl.Float64).alias("meaning")
        of_blank = stored.clear(1).select(meaning).item()
        others = stored.with_columns(meaning).filter(pl.col("meaning").ne_missing(of_blank))
        groups = others.group_by("meaning").agg(key).rows()
        if len(groups) > _MAX_TEXT_NUMBERS:
            unasked = "" if column.option else " If it is no weight, add --independent."
            raise NumbersAsTextError(
                f"The column {quoted(column.name)} holds its numbers as text. Cast it to a "
                f"numeric type first.{unasked}",
                option=column.option or "independent",
            )
        cells = nw.col(key).cast(nw.String) if is_text(stored.schema[key]) else nw.col(key)
        cases = [nw.when(cells.is_in(each)).then(self._float(value)) for value, each in groups]
        # A null meaning must not fall through to that of a blank.
        rest = self._float(of_blank)
        if unknown := others.filter(pl.col("meaning").is_null())[key].to_list():
            rest = nw.when(~cells.is_in(unknown).fill_null(False)).then(rest)
        return self._first_of([*cases, rest])

    def name(self, rows: Frame, column: Column) -> Expr:
        cells = self.library.col(column.key)
        if column.key not in self._table.text_keys():
            return cells
        text = cells.cast(self.library.String).str.strip_chars()
        return self.library.when(text != "").then(text).alias(column.key)

    def among(self, rows: Frame, column: Column, names: pl.Series) -> Frame:
        return rows.filter(self.name(rows, column).is_in(names.to_list()))

    def looked_up(self, code: Expr, table: Mapping[float, float]) -> Expr:
        when = self.library.when
        return self._first_of([when(code == a).then(self._float(b)) for a, b in table.items()])

    def held(self, rows: Frame) -> Frame:
        return rows

    def fetch(self, rows: Frame) -> pl.DataFrame:
        fetched: pl.DataFrame = self._table.collect(rows)
        return fetched

    def _first_of(self, cases: list[Expr]) -> Expr:
        """The first that is not null. SQLite takes only so many at once."""
        if len(cases) > _MAX_ARGUMENTS:
            starts = range(0, len(cases), _MAX_ARGUMENTS)
            return self._first_of([self._first_of(cases[i : i + _MAX_ARGUMENTS]) for i in starts])
        return self.library.coalesce(*cases) if len(cases) > 1 else cases[0]

    def _float(self, value: float | None) -> Expr:
        return self.library.lit(value, self.library.Float64)

    def _test(self, match: Match) -> Expr:
        typed = match.test_typed(self.library, self._table.schema[match.column.key])
        if typed is not None:
            return typed.fill_null(False)
        return self.meaning(None, match.column, lambda _, dtype: match.test(dtype)) == 1


def runner_for(selection: Selection) -> InPolars:
    return (InEngine if selection.source.table.merges_rows else InPolars)(selection)


def _composed(names: pl.Series) -> pl.Series:
    """With accents stored one way. That is slow, and most batches have none."""
    is_ascii = names.str.len_bytes().sum() == names.str.len_chars().sum()
    return names if is_ascii else names.str.normalize("NFC")
