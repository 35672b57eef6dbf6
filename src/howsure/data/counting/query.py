"""The one counting query: a source's rows after --where, without those that are no data."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias

import polars as pl

from howsure.data.filters import Match, check_kept, passes
from howsure.data.readers.table import ROW, ROWS_PER_FILE, WEIGHT, Column, cell_text, key
from howsure.data.source import Source, check_plain

KEPT = "kept"
"""Whether a row passes --where."""

Query: TypeAlias = Callable[[pl.LazyFrame], pl.LazyFrame]
Formula: TypeAlias = Callable[[Any, Any], Any]
"""An expression, from a library (Polars or Narwhals) and the table's schema in that library.

The two spell most things alike, so a formula is written once and runs wherever the rows are.
"""


class Selection:
    """The rows of a source that are data, each marked with whether it passes --where."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.matches = [Match(source, condition) for condition in source.reading.where]
        self.left_out: list[Formula] = []
        """Each is true of rows that are no data, such as totals."""
        if source.table.gaps_are_blanks:
            self._trim_empty_ends()

    def rows(
        self,
        columns: Sequence[Column],
        formulas: Mapping[str, Formula] | None = None,
        *,
        first: int | None = None,
        merge: bool = False,
        add: Sequence[Column] = (),
    ) -> pl.LazyFrame:
        """ROW, WEIGHT, KEPT, the columns by their keys, and the formulas. Use it inside `attempt`.

        A database or cluster sends back less if it may `merge` equal rows into one, or `add` up two
        columns of counts over rows that are otherwise equal. WEIGHT then counts the rows.
        """
        table: Any = self.source.table
        formulas, matches = dict(formulas or {}), self.matches
        in_engine = [each for each in matches if _runs_in_engine(each, table)]
        matches = [each for each in matches if each not in in_engine]
        others = [*(c for c in columns if c not in add), *(each.column for each in matches)]
        keys = list(dict.fromkeys(column.key for column in (*others, *add)))
        if table.merges_rows:
            if in_engine:
                formulas[KEPT] = partial(_passes_in_engine, in_engine)
            can_add = {column.key for column in others}.isdisjoint(column.key for column in add)
            added = {column.option: column.key for column in add if can_add}
            rows: pl.LazyFrame = table.fetch(
                keys, formulas, without=self.left_out, first=first, merge=merge, add=added
            )
        else:
            rows = self._in_polars(keys, formulas, first)
        schema = rows.collect_schema()
        for column in (*others, *add):
            check_plain(column, schema[column.key])
        tests = {each: each.test(schema[each.column.key]) for each in matches}
        kept = passes(tests) if tests else pl.lit(True)
        return rows.with_columns((kept & pl.col(KEPT) if in_engine else kept).alias(KEPT))

    def collect(self, query: Query, columns: Sequence[Column], **how: Any) -> pl.DataFrame:
        """Run a query on `rows(columns, **how)`."""
        return self.source.attempt(
            lambda: query(self.rows(columns, **how)).collect(engine="streaming")
        )

    def tally(self, columns: Sequence[Column]) -> pl.DataFrame:
        """Each distinct row of these columns, as text, with KEPT and its WEIGHT.

        Rows that differ only in spacing are not merged yet.
        """
        keys = list(dict.fromkeys(column.key for column in columns))
        # Constants would slow the grouping for nothing.
        groups = [*keys, KEPT] if self.matches else keys
        size = pl.col(WEIGHT).sum() if self.source.table.merges_rows else pl.len().cast(pl.Int64)
        query = partial(
            self.collect,
            lambda rows: rows.group_by(groups).agg(size.alias(WEIGHT)),
            columns,
            merge=True,
        )
        # A filter remembers what it learns of the rows, so it waits until they are checked.
        tally = query() if self.matches else self.source.table.while_checking(query)
        tally = tally if self.matches else tally.with_columns(pl.lit(True).alias(KEPT))
        return self.source.attempt(lambda: tally.with_columns(names_in(tally.schema, keys)))

    def place_of(self, values: Mapping[Column, Sequence[str]]) -> str:
        """' (line 7)' for the first kept row with these values, as `tally` spells them."""
        if not self.source.table.ordered:
            return ""

        def query(rows: pl.LazyFrame) -> pl.LazyFrame:
            texts = names_in(rows.collect_schema(), [column.key for column in values])
            has = [text.is_in(among) for text, among in zip(texts, values.values(), strict=True)]
            return rows.filter(KEPT, *has).select(ROW).head(1)

        return self.source.at(next(iter(self.collect(query, list(values))[ROW]), None))

    def check_kept(self, kept: int, total: int) -> None:
        check_kept(self.source, self.matches, kept, total)

    def _in_polars(
        self, keys: list[str], formulas: Mapping[str, Formula], first: int | None
    ) -> pl.LazyFrame:
        table: Any = self.source.table
        if first is not None and hasattr(table, "top"):
            table = table.top(first)
        used = [*formulas.values(), *self.left_out]
        rows: pl.LazyFrame = table.rows(list(dict.fromkeys([*keys, *_keys_in(used, table)])))
        rows, schema = rows.slice(0, first), rows.collect_schema()
        for formula in self.left_out:
            rows = rows.filter(~formula(pl, schema))
        return rows.with_columns(**{name: each(pl, schema) for name, each in formulas.items()})

    def _trim_empty_ends(self) -> None:
        """In a file of one column, only the empty lines between values are blanks."""
        table, cells = self.source.table, pl.col(key(0))
        # An empty line is null, and the "" that pandas writes for a blank is not.
        written = (cells == "") | (cell_text(key(0), pl.String()) != "")
        file = (pl.col(ROW) // ROWS_PER_FILE).alias("file")
        ends = {"first": pl.col(ROW).min(), "last": pl.col(ROW).max()}
        files = self.source.attempt(
            lambda: (
                table.rows([key(0)])
                .filter(written)
                .group_by(file)
                .agg(**ends)
                .collect(engine="streaming")
            )
        )
        first, last = (
            files[end][0]
            if files.height == 1
            else file.replace_strict(files["file"], files[end], default=-1)
            for end in ends
        )
        self.left_out.append(lambda *_: ~pl.col(ROW).is_between(first, last))


def names_in(schema: pl.Schema, keys: Sequence[str]) -> list[pl.Expr]:
    """Columns as names: trimmed text, with accents stored one way."""
    return [cell_text(each, schema[each]).str.normalize("NFC") for each in keys]


def _keys_in(formulas: Sequence[Formula], table: Any) -> list[str]:
    """The columns that the formulas read, whatever their types."""
    as_text = dict.fromkeys(table.keys, pl.String()) if formulas else {}
    used = (name for formula in formulas for name in formula(pl, as_text).meta.root_names())
    return [name for name in used if name in as_text]


def _runs_in_engine(match: Match, table: Any) -> bool:
    """Else every distinct amount or time would come back, to be compared here."""
    if not (table.merges_rows and match.condition.is_comparison):
        return False
    return match.test_typed(table.library, table.schema[match.column.key]) is not None


def _passes_in_engine(matches: list[Match], library: Any, schema: Any) -> Any:
    tests = {match: match.test_typed(library, schema[match.column.key]) for match in matches}
    return passes(tests).fill_null(False)
