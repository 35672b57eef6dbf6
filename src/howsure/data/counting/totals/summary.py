"""What the rule on totals looks at: the rows, added up by their labels and blank cells."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import or_
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import polars as pl

from howsure.data.counting.query import KEPT, Formula, Selection
from howsure.data.labels import SUMMARY_LABEL_HALVES
from howsure.data.readers.table import ROW, WEIGHT, Column
from howsure.errors import quoted
from howsure.numerics.arrays import Bools, Floats

Mark: TypeAlias = tuple[str, Any]
"""A column's key, and a value in it as it is stored."""

STALE = 0.1
"""How far off a total may be, as a share, if rows were edited after it was worked out."""
IS_SUM = "the other rows add up to the same"
IS_NEAR_SUM = "it is close to the sum of the other rows"

_FIRST_COLUMNS = 4
_MAX_COPIES = 8
"""How many times over a table may hold its data: a CUBE of three columns does so eight times."""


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

    @property
    def mean(self) -> Floats:
        """A spreadsheet's average passes over blanks."""
        return self.sums / (self.numeric_rows or self.rows)


class Found(NamedTuple):
    """Rows that are totals, or may be. `name` and `row` are those of one of them."""

    formulas: list[Formula]
    """Each is true of some of the rows. There are none if subtotals cannot be told from data."""
    name: str
    row: int | None
    rows: int
    doubt: str | None
    """Why they may be totals. None if they certainly are."""
    kept_rows: int


class LabelGroups:
    """A group for each pattern of labels and blanks. Rows with neither make one group."""

    def __init__(self, selection: Selection, summed: SumColumns, first: int | None = None) -> None:
        table, used = selection.source.table, {column.key for column in summed.columns}
        self._selection, self._summed = selection, summed
        self._text_keys = set(table.text_keys())
        # ROLLUP leaves a blank in a column of numbers or dates too.
        keys = [*table.keys[: _FIRST_COLUMNS * summed.are_counts], *table.label_keys()]
        self.keys = [key for key in dict.fromkeys(keys) if key not in used]
        self.cell_keys = [*self.keys, *used]
        marks = {f"mark_{key}": partial(self._mark, key) for key in self.keys}
        adds = summed.are_counts and len(used) == 2

        def query(rows: pl.LazyFrame) -> pl.LazyFrame:
            schema, weight = rows.collect_schema(), pl.col(WEIGHT)
            sizes = weight.sum(), pl.col(ROW).min(), pl.col("last").max()
            rows = rows.with_columns(last=ROW)
            if not (summed.are_counts or summed.are_scores):
                # Outcomes have few values, so each is read as a number only once.
                rows = rows.group_by(KEPT, *marks, *used).agg(*sizes)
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
                *sizes,
                numeric,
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

    def reach_an_end(self, groups: Bools, others: Bools) -> bool:
        """Whether they hold the first row or the last. Where rows have no order, they may."""
        own, rest = (self._groups.filter(each) for each in (groups, others))
        if own[ROW].has_nulls():
            return True
        return bool(own[ROW][0] < rest[ROW][0] or own["last"].sort()[-1] > rest["last"].sort()[-1])

    def fetch(self, test: pl.Expr, without: Sequence[Formula]) -> pl.DataFrame:
        """The rows themselves that pass the test, with an array of their 'numbers'."""

        def query(rows: pl.LazyFrame) -> pl.LazyFrame:
            schema = rows.collect_schema()
            numbers = pl.concat_arr(each.fill_null(0) for each in self._summed.numbers(schema))
            others = (~formula(pl, schema) for formula in without)
            return rows.with_columns(numbers=numbers).filter(test, *others)

        cells = (Column("", key, "") for key in self.keys)
        return self._selection.collect(query, [*self._summed.columns, *cells])

    def label_of(self, row: pl.DataFrame) -> str:
        texts = (row[key][0] for key in self.keys)
        return " / ".join([text for text in texts if isinstance(text, str) and text][:3])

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
        return reduce(or_, tests or [library.lit(False)]).fill_null(False)

    def _mark(self, key: str, library: Any, _: Any) -> Any:
        if key not in self._text_keys:
            return library.when(library.col(key).is_null()).then(library.lit(""))
        text = _text(key, library)
        starts, ends = (text.str.contains(each) for each in SUMMARY_LABEL_HALVES)
        return library.when((text == "") | starts | ends).then(text)


def row_name(label: str, numbers: Floats) -> str:
    """What follows 'the row' in a message."""
    holding = " and ".join(f"{number:.15g}" for number in numbers)
    return quoted(label.strip()) if label.strip() else f"with {holding}"


def copies(sums: Floats, unit: Floats, share: float = 0) -> int:
    """How many times `unit` makes `sums`, exactly or within a share. 0 if no small number does."""
    times = round(sums.sum() / unit.sum()) if unit.sum() > 0 else 0
    fits = is_near(sums, times * unit, share, times if share else 1e-6)
    return times if fits and times <= _MAX_COPIES else 0


def is_near(written: Floats, exact: Floats, share: float, amount: float) -> bool:
    return bool(np.allclose(written, exact, rtol=share, atol=amount))


def _text(key: str, library: Any) -> Any:
    return library.col(key).cast(library.String).fill_null("")


def _by_column(cells: Iterable[Mark]) -> dict[str, list[Any]]:
    columns: dict[str, list[Any]] = {}
    for key, value in cells:
        columns.setdefault(key, []).append(value)
    return columns
