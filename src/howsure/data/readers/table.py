"""What every reader gives: named columns of lazy rows, and where each row stands in its file.

Inside a query, a column goes by its position (`key`) and never by the user's name for it, which
Polars might take for a pattern and SQL for syntax.
"""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import polars as pl

from howsure.data.readers.nested import field_at, field_tree, nested_names, path_to
from howsure.data.readers.unusual import unusual_text
from howsure.data.words import first_line, some_of
from howsure.errors import InputError
from howsure.lazy import lazy
from howsure.notes import Note

MAX_COLUMNS = 20_000
LAST_ROWS = 10
_LABEL_COLUMNS = 12

ROW = "row"
"""A row's number, rising in the source's order. Null where an engine merged the rows."""
WEIGHT = "weight"
"""How many of the source's rows this one stands for."""

ROWS_PER_FILE = 2**32
"""Where files are read as one, each starts its ROW at a multiple of this."""

BLANKS = frozenset(
    {"", "na", "n/a", "<na>", "nan", "nat", "null", "none", "\\n"}
    | {"#n/a", "#ref!", "#value!", "#div/0!", "#name?", "#num!", "#null!", "#spill!", "#calc!"}
    | {"#field!", "#blocked!", "#connect!", "#busy!", "#unknown!", "#external!", "#python!"}
    | {"#getting_data", "#timeout!", "#error!"}
)
"""How programs write that an outcome or a number is missing, in lower case."""

Wanted: TypeAlias = Sequence[tuple[str, str]]
"""The columns to be read, each as (option, name). They tell a header from a title."""


def key(position: int) -> str:
    return f"howsure_{position}"


def folded(name: object) -> str:
    """A name or value without the differences that people do not mean: case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).strip("\ufeff").casefold().split())


def cell_text(column: str, dtype: pl.DataType) -> pl.Expr:
    """A column of any type as trimmed text, the way a person would write it. Blank is ''."""
    values = pl.col(column)
    if dtype.is_float():
        values = values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    elif isinstance(dtype, pl.Datetime):
        values = _moment_text(values, dtype.time_zone)
    elif dtype == pl.Duration:
        values = values.dt.to_string("polars")
    elif dtype == pl.Binary or isinstance(dtype, pl.BaseExtension):
        values = values.map_batches(unusual_text, pl.String)
    return values.cast(pl.String).str.strip_chars().fill_null("")


def _moment_text(moments: pl.Expr, zone: str | None) -> pl.Expr:
    text = moments.dt.to_string("%Y-%m-%d %H:%M:%S%.f").str.strip_suffix(" 00:00:00")
    if zone is None:
        return text
    # When the clocks go back, only the offset tells two hours apart.
    once = moments.dt.replace_time_zone(None).dt.replace_time_zone(zone, ambiguous="null")
    return pl.when(once.is_not_null()).then(text).otherwise(text + moments.dt.to_string("%:z"))


@dataclass(frozen=True)
class Column:
    name: str
    """As the source spells it."""
    key: str
    option: str
    """The keyword that named it."""

    @property
    def values(self) -> pl.Expr:
        return pl.col(self.key)


@dataclass(frozen=True)
class Implied:
    """What the format of a file of test or eval results says, so that no option has to."""

    format: str
    """Its name in a message, such as 'an Inspect log'."""
    outcomes: tuple[str, ...]
    """The columns of outcomes, one for each scorer or metric. 1 or true is a pass."""
    one_of: tuple[str, ...] = ()
    """Columns, such as the provider, whose different values must never be counted together."""
    fingerprint: str | None = None
    """A column that must agree wherever two rows are taken for the same item."""
    item: str = "item"

    def outcome(self, label: str) -> str:
        """The column to count when --outcome names none."""
        if len(self.outcomes) == 1:
            return self.outcomes[0]
        raise InputError(
            f"There are {len(self.outcomes)} scores in {label}: {some_of(self.outcomes, 12)}. "
            "Say which to count with --outcome."
            if self.outcomes
            else f"No score in {label} is a pass or a fail, or a share from 0 to 1. Name a column "
            "of outcomes with --outcome.",
            option="outcome",
        )


class InputTable:
    """Rows that Polars can query. Readers override what is particular to their format."""

    ordered = True
    merges_rows = False
    decimal_comma = False
    """Whether a comma in a number is likelier a decimal point than a thousands separator."""
    gaps_are_blanks = False
    """In a file of one column, an empty row cannot be told from a blank value, so it is kept."""
    files = 1
    index_width = 0
    """How many of the first columns come from a pandas index."""
    sheet: str | None = None
    """The sheet that was read, in a workbook."""
    header_row: int | None = None
    """The header's row from 1, or 0 for none. None where the format has no rows of names."""
    first_rows: Sequence[Sequence[str]] = ()
    """Where there is a `header_row`: the cells of some rows below it."""
    implied: Implied | None = None
    may_repeat_items = True
    """False where each implied item is known to have a single row."""
    nested_names: Sequence[str] = ()
    """Some of the keys inside objects. Each becomes a column once an option names it."""

    def __init__(
        self,
        label: str,
        names: Sequence[str],
        rows: pl.LazyFrame | Callable[[], pl.LazyFrame],
        notes: Sequence[Note] = (),
    ) -> None:
        """`rows` may be a function, so that the names can be had without reading any row."""
        check_width(label, len(names))
        self.label = label
        """The source's name for a message."""
        self.names = list(names)
        self.notes = list(notes)
        self._given_rows = rows

    @lazy
    def _rows(self) -> pl.LazyFrame:
        given = self._given_rows
        return given if isinstance(given, pl.LazyFrame) else given()

    @property
    def keys(self) -> list[str]:
        return [key(position) for position in range(len(self.names))]

    def rows(self, keys: Sequence[str]) -> pl.LazyFrame:
        """ROW, WEIGHT and these columns, for every row."""
        return self._rows.select(pl.col(ROW).cast(pl.Int64), *keys, **{WEIGHT: pl.lit(1, pl.Int64)})

    def merged_rows(self, keys: Sequence[str]) -> pl.LazyFrame:
        """As `rows`, but an engine may send equal rows as one."""
        return self.rows(keys)

    def while_checking(self, query: Callable[[], pl.DataFrame]) -> pl.DataFrame:
        """Run a query that has no side effects. A reader may check its file meanwhile."""
        return query()

    def text_keys(self) -> list[str]:
        schema = self._rows.collect_schema()
        return [name for name in self.keys if is_text(schema[name])]

    def label_keys(self) -> list[str]:
        """The text columns in which a totals row's label is looked for: those near either edge."""
        text = self.text_keys()
        return list(dict.fromkeys(text[:_LABEL_COLUMNS] + text[-_LABEL_COLUMNS:]))

    def last_cells(self) -> list[str]:
        """The texts in the last few rows, where a total would stand, if they are quick to reach."""
        texts = self._rows.select(pl.selectors.string(include_categorical=True))
        last = texts.tail(LAST_ROWS).collect(engine="streaming")
        return [cell for row in last.rows() for cell in row if cell]

    def may_be_varied(self, column: str) -> bool:
        """False where a glance shows that the column's first rows hold only a few values."""
        return True

    def find_every_column(self) -> None:
        """Add the columns that only later rows have, where a format allows such."""

    def place(self, row: int) -> str:
        return f"row {row + 1}"

    def recover(self, error: BaseException) -> None:
        """After a query failed: make the rows readable, or say what is wrong with them."""
        raise unreadable(self.label, error) from error


def is_text(dtype: pl.DataType) -> bool:
    return dtype in (pl.String, pl.Categorical, pl.Enum)


def keyed(frame: pl.LazyFrame) -> pl.LazyFrame:
    """A frame with ROW, and with keys for its own column names."""
    names = frame.collect_schema().names()
    renamed = frame.select(pl.nth(position).alias(key(position)) for position in range(len(names)))
    return renamed.with_row_index(ROW)


def table_of(label: str, frame: pl.LazyFrame, wanted: Wanted = ()) -> InputTable:
    """A frame's columns, and after them the wanted fields of its structs."""
    tree = field_tree(frame.collect_schema())
    names, rows = list(tree), keyed(frame)
    for _, name in wanted:
        if folded(name) not in map(folded, names) and (path := path_to(tree, name)):
            field = field_at(pl.col(key(names.index(path[0]))), path[1:])
            rows = rows.with_columns(field.alias(key(len(names))))
            names.append(".".join(path))
    table = InputTable(label, names, rows)
    table.nested_names = nested_names(tree)
    return table


def without_empty_rows(batch: pl.DataFrame) -> pl.DataFrame:
    """Text rows that hold something. Most batches are cleared by a glance at one column."""
    texts = [name for name in batch.columns if name != ROW]
    # Comparing is much quicker than trimming, and only what sorts before '!' can be blank.
    if any(not batch[name].has_nulls() and str(batch[name].min()) >= "!" for name in texts):
        return batch
    return batch.filter(pl.any_horizontal(pl.col(texts).str.strip_chars() != ""))


def check_width(label: str, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"There are {columns:,} columns in {label}, and at most {MAX_COLUMNS:,} can be read. "
            "Put each trial in a row of its own."
        )


def unreadable(label: str, error: BaseException) -> InputError:
    return InputError(f"Cannot read {label}: {first_line(error)}.")
