"""What the rule on totals looks at: the rows, added up by their labels and blank cells."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import or_
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import polars as pl

from howsure.data.counting.query import KEPT, Formula, Selection
from howsure.data.labels import SUMMARY_LABEL
from howsure.data.readers.table import ROW, WEIGHT, Column
from howsure.numerics.arrays import Bools, Floats

Mark: TypeAlias = tuple[str, Any]
"""A column's key, and a value in it as it is stored."""

_FIRST_COLUMNS = 4


@dataclass(frozen=True)
class SumColumns:
    """The columns in which a total would hold a sum. The last one measures a row's size."""

    columns: Sequence[Column]
    parse: Callable[[str, pl.DataType], pl.Expr]
    are_counts: bool = False
    are_scores: bool = False

    def numbers(self, schema: pl.Schema) -> list[pl.Expr]:
        numbers = (self.parse(each.key, schema[each.key]).cast(pl.Float64) for each in self.columns)
        return [pl.when(number.is_finite()).then(number) for number in numbers]


class Part(NamedTuple):
    """Some of the rows, taken together."""

    rows: int
    numeric_rows: int
    sums: Floats
    largest: Floats


class LabelGroups:
    """A group for each pattern of labels and blanks. Rows with neither make one group."""

    def __init__(self, selection: Selection, summed: SumColumns, first: int | None = None) -> None:
        table, used = selection.source.table, {column.key for column in summed.columns}
        named = set(table.keys)
        self._text_keys = set(table.text_keys())
        # ROLLUP leaves a blank in a column of numbers or dates too.
        keys = [*table.keys[: _FIRST_COLUMNS * summed.are_counts], *table.label_keys()]
        self.keys = [key for key in dict.fromkeys(keys) if key in named - used]
        marks = {f"mark_{key}": partial(self._mark, key) for key in self.keys}
        adds = summed.are_counts and len(used) == 2

        def query(rows: pl.LazyFrame) -> pl.LazyFrame:
            schema, weight = rows.collect_schema(), pl.col(WEIGHT)
            numbers = summed.numbers(schema)
            sums = [number if adds else number * weight for number in numbers]
            largest = [
                pl.coalesce(f"{column.key}_max", number)
                if f"{column.key}_max" in schema
                else number
                for column, number in zip(summed.columns, numbers, strict=True)
            ]
            rows = rows.with_columns(
                *(each.alias(f"sum_{i}") for i, each in enumerate(sums)),
                *(each.alias(f"max_{i}") for i, each in enumerate(largest)),
            )
            numeric = (weight * pl.col("sum_0").is_not_null()).sum().alias("numeric")
            return rows.group_by(KEPT, *marks).agg(
                weight.sum(),
                numeric,
                pl.col(ROW).min(),
                pl.col("^sum_.*$").sum(),
                pl.col("^max_.*$").max(),
            )

        how = {"add": summed.columns} if adds else {"merge": True}
        groups = selection.collect(query, summed.columns, formulas=marks, first=first, **how)
        self._groups = groups.sort(ROW, *marks)
        self.kept: Bools = self._groups[KEPT].to_numpy()
        self.rows = int(groups[WEIGHT].sum())
        self._numbers = [
            self._groups.select(names).fill_null(0).to_numpy()
            for names in ([WEIGHT, "numeric"], "^sum_.*$", "^max_.*$")
        ]

    def marks(self, among: Bools) -> list[Mark]:
        """The labels, and as '' the blanks. One that is on every row marks none."""
        columns = ((key, self._groups[f"mark_{key}"].filter(among)) for key in self.keys)
        return [
            (key, mark)
            for key, marks in columns
            if marks.n_unique() > 1
            for mark in marks.drop_nulls().unique(maintain_order=True)
        ]

    def with_any(self, marks: Iterable[Mark]) -> Bools:
        """Which groups have one of these marks."""
        found = np.zeros(self._groups.height, dtype=bool)
        for key, values in _by_column(marks).items():
            found |= self._groups[f"mark_{key}"].is_in(values).fill_null(False).to_numpy()
        return found

    def part(self, groups: Bools) -> Part:
        rows, sums, largest = (each[groups] for each in self._numbers)
        size, numeric = rows.sum(axis=0).tolist()
        return Part(size, numeric, sums.sum(axis=0), largest.max(axis=0, initial=0))

    def first_row(self, groups: Bools) -> int | None:
        return next(iter(self._groups[ROW].filter(groups)), None)

    def has_any(self, cells: Iterable[Mark]) -> Formula:
        """The formula for the rows that have one of these cells. None and '' are both blank."""
        return partial(self._has_any, _by_column(cells))

    def _has_any(self, cells: Mapping[str, list[Any]], library: Any, _: Any) -> Any:
        tests = []
        for key, values in cells.items():
            column, filled = library.col(key), [each for each in values if each not in (None, "")]
            is_text = key in self._text_keys
            if filled:
                tests.append((column.cast(library.String) if is_text else column).is_in(filled))
            if len(filled) < len(values):
                tests.append(_text(key, library) == "" if is_text else column.is_null())
        return reduce(or_, tests).fill_null(False)

    def _mark(self, key: str, library: Any, _: Any) -> Any:
        if key not in self._text_keys:
            return library.when(library.col(key).is_null()).then(library.lit(""))
        text = _text(key, library)
        return library.when((text == "") | text.str.contains(SUMMARY_LABEL)).then(text)


def _text(key: str, library: Any) -> Any:
    return library.col(key).cast(library.String).fill_null("")


def _by_column(cells: Iterable[Mark]) -> dict[str, list[Any]]:
    columns: dict[str, list[Any]] = {}
    for key, value in cells:
        columns.setdefault(key, []).append(value)
    return columns
