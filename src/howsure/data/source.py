"""The one source type: the lazy rows of a file or frame, and where they came from."""

import os
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import polars as pl

from howsure.counts import Origin
from howsure.data.options import given_options
from howsure.data.readers.formats import read_files, sheets_in
from howsure.data.readers.local import Workspace, locate
from howsure.data.readers.table import (
    ROW,
    ROWS_PER_FILE,
    WEIGHT,
    Column,
    InputTable,
    Wanted,
    cell_text,
    folded,
    key,
    unreadable,
)
from howsure.data.where import Condition, parse_where, passes
from howsure.data.words import some_of
from howsure.display.formats import counted
from howsure.errors import InputError, nearest_hint, quoted
from howsure.files import shown_name
from howsure.notes import Note
from howsure.parsing import flag

KEPT = "kept"
"""Whether a row passes --where."""
FILE = (pl.col(ROW) // ROWS_PER_FILE).alias("file")
"""Which of several files a row is from."""

Query: TypeAlias = Callable[[pl.LazyFrame], pl.LazyFrame]
_Result = TypeVar("_Result")

_READ_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)
_UNPACK_ERRORS = (EOFError, ValueError, RuntimeError, zlib.error, zipfile.BadZipFile)


class Source:
    """Rows to query. `options` are the data options given; `wanted` the columns they name.

    Used in a `with` block, it shows progress and removes its temporary files at the end.
    """

    def __init__(
        self, data: Any, options: Mapping[str, Any], wanted: Wanted = (), lone_name: str = "outcome"
    ) -> None:
        conditions = parse_where(options.get("where"))
        wanted = [(option, str(name)) for option, name in wanted]
        wanted += [("where", condition.column) for condition in conditions]
        self.is_bare = False
        """Whether the data are a sequence of values, which stand as the column `lone_name`."""
        name = os.fsdecode(data) if isinstance(data, str | os.PathLike) else None
        shown = name and shown_name(data)
        self.workspace = Workspace("standard input" if name == "-" else quoted(shown or "the data"))
        try:
            with self.workspace.progress:
                origin = self._open(data, name, options, wanted, lone_name)
            self.origin = replace(origin, name=shown or origin.name, options=dict(options))
            self.label = self.table.label
            self.notes = list(self.table.notes)
            self.conditions = [(self.column(c.column, "where"), c) for c in conditions]
            self._is_data = pl.lit(True)
            if self.table.gaps_are_blanks:
                self._trim_empty_ends()
        except BaseException:
            self.workspace.close()
            raise

    def __enter__(self) -> "Source":
        return self

    def __exit__(self, *_: object) -> None:
        self.workspace.close()

    def has(self, name: str) -> bool:
        return folded(name) in map(folded, self.table.names)

    def column(self, name: object, option: str) -> Column:
        """The column of that name, whatever its case and spacing."""
        if isinstance(name, list):
            raise InputError(f"{flag(option)} takes one column's name, not a list.", option=option)
        names = self.table.names
        found = [i for i, each in enumerate(names) if each == name] or [
            i for i, each in enumerate(names) if folded(each) == folded(name)
        ]
        if not found:
            raise InputError(
                f"There is no column {quoted(name)} in {self.label}."
                f"{nearest_hint(str(name), names)} The columns are {some_of(names, 12) or 'none'}.",
                option=option,
            )
        if len(found) > 1:
            raise InputError(
                f"There are {len(found)} columns named {quoted(name)} in {self.label}. Rename all "
                f"but the one that {flag(option)} should read.",
                option=option,
            )
        return Column(names[found[0]], key(found[0]), option)

    def columns(self, names: Sequence[object], option: str) -> list[Column]:
        """The columns of a repeatable option, each once."""
        return list(dict.fromkeys(self.column(name, option) for name in names))

    def rows(
        self,
        columns: Sequence[Column],
        fetch: Callable[[Sequence[str]], pl.LazyFrame] | None = None,
    ) -> pl.LazyFrame:
        """ROW, WEIGHT, KEPT and the columns, by their keys. Run queries on it inside `attempt`."""
        columns = [*columns, *(column for column, _ in self.conditions)]
        rows = (fetch or self.table.rows)(list(dict.fromkeys(column.key for column in columns)))
        schema = rows.collect_schema()
        for column in columns:
            dtype = schema[column.key]
            if column.option and (dtype.is_nested() or dtype == pl.Object):
                raise InputError(
                    f"The column {quoted(column.name)} holds lists or objects. "
                    f"{flag(column.option)} needs a column with one plain value in each row.",
                    option=column.option,
                )
        kept = passes([(column.key, condition) for column, condition in self.conditions], schema)
        return rows.filter(self._is_data).with_columns(kept.alias(KEPT))

    def attempt(self, read: Callable[[], _Result]) -> _Result:
        """`read()`, again if the table could mend what made it fail."""
        with self.workspace.progress:
            while True:
                try:
                    return read()
                except _READ_ERRORS as error:
                    with _reading(self.label):
                        self.table.recover(error)

    def collect(
        self,
        query: Query,
        columns: Sequence[Column],
        fetch: Callable[[Sequence[str]], pl.LazyFrame] | None = None,
    ) -> pl.DataFrame:
        return self.attempt(lambda: query(self.rows(columns, fetch)).collect(engine="streaming"))

    def batches(self, rows: pl.LazyFrame, size: int) -> Iterator[pl.DataFrame]:
        """A query's rows, `size` at a time. Go through them inside `attempt`."""
        if self.is_bare:
            return rows.collect().iter_slices(size)
        return rows.collect_batches(chunk_size=size, engine="streaming")

    def tally(self, columns: Sequence[Column]) -> pl.DataFrame:
        """The one counting query: each distinct row, as text, with KEPT and its WEIGHT.

        Rows that differ only in spacing are not merged yet.
        """
        keys = list(dict.fromkeys(column.key for column in columns))
        # Constants would slow the grouping for nothing.
        groups = [*keys, KEPT] if self.conditions else keys
        size = pl.col(WEIGHT).sum() if self.table.merges_rows else pl.len().cast(pl.Int64)
        tally = self.collect(
            lambda rows: rows.group_by(groups).agg(size.alias(WEIGHT)),
            columns,
            self.table.merged_rows,
        )
        tally = tally if self.conditions else tally.with_columns(pl.lit(True).alias(KEPT))
        return self.attempt(lambda: tally.with_columns(names_in(tally.schema, keys)))

    def first_with(self, values: Mapping[Column, Sequence[str]]) -> int | None:
        """The first kept ROW with one of the values in each column, as `tally` spells them."""
        if not self.table.ordered:
            return None

        def query(rows: pl.LazyFrame) -> pl.LazyFrame:
            texts = names_in(rows.collect_schema(), [column.key for column in values])
            matches = [
                text.is_in(among) for text, among in zip(texts, values.values(), strict=True)
            ]
            return rows.filter(KEPT, *matches).select(ROW).head(1)

        return next(iter(self.collect(query, list(values))[ROW]), None)

    def distinct(self, column: Column, most: int, among: Sequence[str] | None = None) -> list[str]:
        """Up to `most` of a column's values, in order of appearance, whatever the filter."""

        def query(rows: pl.LazyFrame) -> pl.LazyFrame:
            values = rows.select(cell_text(column.key, rows.collect_schema()[column.key]))
            values = values if among is None else values.filter(column.values.is_in(among))
            return values.unique(maintain_order=True).head(most)

        return self.collect(query, [column], self.table.merged_rows).to_series().to_list()

    def leave_out(self, rows: Sequence[int], note: Note) -> None:
        """From now on, skip these rows, which are not data."""
        self._is_data &= ~pl.col(ROW).is_in(rows).fill_null(False)
        self.notes.append(note)

    def at(self, row: int | None) -> str:
        """' (line 7)', or nothing where rows have no numbers."""
        return "" if row is None else f" ({self.attempt(lambda: self.table.place(row))})"

    def check_kept(self, kept: int, total: int) -> None:
        """Refuse to go on with no rows, and note what the filter left out."""
        if not total:
            raise InputError(f"There are no rows to read in {self.label}.")
        if not self.conditions:
            return
        if len(self.conditions) > 1 or kept in (0, total):
            for column, condition in self.conditions:
                self._check_occurs(column, condition, fatal=condition.keep and not kept)
        filters = some_of((str(condition) for _, condition in self.conditions), 3)
        if not kept:
            raise InputError(
                f"--where {filters} leaves none of the {counted(total, 'row')}. Loosen the filter.",
                option="where",
            )
        self.notes.append(Note("filtered", f"Kept {kept:,} of {counted(total, 'row')}: {filters}."))

    def _check_occurs(self, column: Column, condition: Condition, *, fatal: bool) -> None:
        if self.distinct(column, 1, among=condition.spellings):
            return
        values = self.distinct(column, 10_000)
        text = f"No row has {quoted(condition.value)} in {quoted(column.name)}."
        if fatal or folded(condition.value) in map(folded, values):
            hint = nearest_hint(condition.value, values) or f" It holds {some_of(values)}."
            raise InputError(f"--where {quoted(str(condition))}: {text}{hint}", option="where")
        self.notes.append(Note("filter_unmatched", text))

    def _open(
        self, data: Any, name: str | None, options: Mapping[str, Any], wanted: Wanted, lone: str
    ) -> Origin:
        sheet, encoding = options.get("sheet"), options.get("encoding")
        self.table: InputTable
        if name is None:
            from howsure.data.readers.frames import kind_of, read_frame

            for option in {"sheet", "encoding"} & options.keys():
                raise InputError(f"{flag(option)} is for files only. Leave it out.", option=option)
            self.table, self.is_bare = read_frame(data, lone)
            return Origin(kind_of(data), is_frame=True)
        with _reading(self.workspace.label):
            paths, origin = locate(name, self.workspace)
            self.table = read_files(
                paths,
                wanted,
                self.workspace,
                sheet=sheet,
                encoding=encoding,
                partitioned=not os.path.isfile(name),  # noqa: PTH113 (never raises)
            )
        return origin

    def _trim_empty_ends(self) -> None:
        """In a file of one column, only the empty lines between values are blanks."""
        column = Column(self.table.names[0], key(0), "")
        # An empty line is null, and the "" that pandas writes for a blank is not.
        written = (column.values == "") | (cell_text(column.key, pl.String()) != "")
        ends = {"first": pl.col(ROW).min(), "last": pl.col(ROW).max()}
        files = self.collect(lambda rows: rows.filter(written).group_by(FILE).agg(**ends), [column])
        first, last = (
            files[end][0]
            if files.height == 1
            else FILE.replace_strict(files["file"], files[end], default=-1)
            for end in ends
        )
        self._is_data = pl.col(ROW).is_between(first, last)


def names_in(schema: pl.Schema, keys: Sequence[str]) -> list[pl.Expr]:
    """Columns as names: trimmed text, with accents stored one way."""
    return [cell_text(each, schema[each]).str.normalize("NFC") for each in keys]


def sheet_names(source: Any) -> list[str]:
    """A workbook's sheets, in order. Anything else has none."""
    if not isinstance(source, str | os.PathLike) or not Path(source).is_file():
        return []
    workspace = Workspace(quoted(shown_name(source)))
    with closing(workspace), _reading(workspace.label):
        return sheets_in(Path(source), workspace)


def column_names(
    source: Any, *, sheet: str | int | None = None, encoding: str | None = None
) -> list[str]:
    """The columns that can be named in an option."""
    with Source(source, given_options(sheet=sheet, encoding=encoding)) as opened:
        return [name for name in opened.table.names if name]


def distinct_values(
    source: Any,
    column: str,
    *,
    most: int = 50,
    sheet: str | int | None = None,
    encoding: str | None = None,
) -> list[str]:
    """The first `most` different values in a column, sorted, without the blank."""
    with Source(
        source, given_options(sheet=sheet, encoding=encoding), [("outcome", column)], column
    ) as opened:
        values = opened.distinct(opened.column(column, "outcome"), most + 1)
        return sorted([value for value in values if value][:most])


@contextmanager
def _reading(label: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (*_READ_ERRORS, *_UNPACK_ERRORS) as error:
        raise unreadable(label, error) from None
