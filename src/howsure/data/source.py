"""The one source type: a file or frame that has been opened, its columns, and where it came from.

`filters.py` says which of its rows to keep, and `counting/query.py` runs queries on them.
"""

import os
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from howsure.counts import Origin
from howsure.data.options import Reading, one_column
from howsure.data.readers.formats import read_files, sheets_in
from howsure.data.readers.local import Workspace, locate
from howsure.data.readers.table import (
    Column,
    InputTable,
    Wanted,
    cell_text,
    folded,
    key,
    unreadable,
)
from howsure.data.words import some_of
from howsure.errors import InputError, nearest_hint, quoted
from howsure.files import shown_name
from howsure.parsing import flag

_Result = TypeVar("_Result")

_READ_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)
_UNPACK_ERRORS = (EOFError, ValueError, RuntimeError, zlib.error, zipfile.BadZipFile)


class TableOpener(ABC):
    """Data that open their own table, such as several sources side by side."""

    @abstractmethod
    def open(
        self, reading: Reading, wanted: Wanted, workspace: Workspace
    ) -> tuple[InputTable, Origin]: ...


class Source:
    """`wanted` are the columns that options name, and `given` is the record for `origin`.

    Used in a `with` block, it removes its temporary files at the end.
    """

    def __init__(
        self,
        data: Any,
        reading: Reading,
        wanted: Wanted = (),
        *,
        given: Mapping[str, Any] | None = None,
        lone_name: str = "outcome",
    ) -> None:
        self.reading = reading
        self.is_bare = False
        """Whether the data are a sequence of values, which stand as the column `lone_name`."""
        wanted = [(option, one_column(option, name)) for option, name in wanted]
        wanted += [("where", condition.column) for condition in reading.where]
        name = os.fsdecode(data) if isinstance(data, str | os.PathLike) else None
        shown = name and shown_name(data)
        self.workspace = Workspace("standard input" if name == "-" else quoted(shown or "the data"))
        try:
            with self.workspace.progress:
                if isinstance(data, TableOpener):
                    self.table, origin = data.open(reading, wanted, self.workspace)
                elif name is None:
                    self.table, origin = self._open_frame(data, lone_name, wanted)
                else:
                    self.table, origin = self._open_files(name, wanted)
        except BaseException:
            self.workspace.close()
            raise
        self.origin = replace(origin, name=shown or origin.name, options=dict(given or {}))
        self.label = self.table.label
        self.notes = list(self.table.notes)

    def __enter__(self) -> "Source":
        return self

    def __exit__(self, *_: object) -> None:
        self.workspace.close()

    def has(self, name: str) -> bool:
        return folded(name) in map(folded, self.table.names)

    def column(self, name: object, option: str) -> Column:
        """The column of that name, whatever its case and spacing."""
        names = self.table.names
        found = [i for i, each in enumerate(names) if each == name] or [
            i for i, each in enumerate(names) if folded(each) == folded(name)
        ]
        if not found:
            names = [*names, *self.table.nested_names]
            hint = nearest_hint(str(name), names)
            if self.table.header_row and str(name).isdecimal():
                hint = " If the file has no header, set --header to 0."
            raise InputError(
                f"There is no column {quoted(name)} in {self.label}.{hint} The columns are "
                f"{some_of(names, 12) or 'none'}.",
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

    def attempt(self, read: Callable[[], _Result]) -> _Result:
        """`read()`, with progress shown, and again if the table could repair what made it fail."""
        with self.workspace.progress:
            while True:
                try:
                    return read()
                except _READ_ERRORS as error:
                    with _read_errors(self.label):
                        self.table.recover(error)

    def distinct(self, column: Column, most: int | None, test: pl.Expr | None = None) -> pl.Series:
        """Up to `most` of a column's values, as text, among all rows. `test` picks among them."""

        def read() -> pl.Series:
            rows = self.table.merged_rows([column.key])
            dtype = rows.collect_schema()[column.key]
            check_plain(column, dtype)
            values = rows.select(cell_text(column.key, dtype))
            values = values if test is None else values.filter(test)
            first = values.unique(maintain_order=True).slice(0, most)
            return first.collect(engine="streaming").to_series()

        return self.attempt(read)

    def at(self, row: int | None) -> str:
        """' (line 7)', or nothing where rows have no numbers."""
        return "" if row is None else f" ({self.attempt(lambda: self.table.place(row))})"

    def _open_frame(self, data: Any, lone_name: str, wanted: Wanted) -> tuple[InputTable, Origin]:
        from howsure.data.readers.frames.in_memory import kind_of, read_frame

        for option in ("sheet", "header", "encoding"):
            if getattr(self.reading, option) is not None:
                raise InputError(f"{flag(option)} is for files only. Leave it out.", option=option)
        table, self.is_bare = read_frame(data, lone_name, wanted)
        return table, Origin(kind_of(data), is_frame=True)

    def _open_files(self, name: str, wanted: Wanted) -> tuple[InputTable, Origin]:
        with _read_errors(self.workspace.label):
            paths, origin = locate(name, self.workspace)
            table = read_files(
                paths,
                wanted,
                self.workspace,
                sheet=self.reading.sheet,
                header=self.reading.header,
                encoding=self.reading.encoding,
                partitioned=not os.path.isfile(name),  # noqa: PTH113 (never raises)
            )
        return table, origin


def check_plain(column: Column, dtype: pl.DataType) -> None:
    if column.option and (dtype.is_nested() or dtype == pl.Object):
        raise InputError(
            f"The column {quoted(column.name)} holds lists or objects. "
            f"{flag(column.option)} needs a column with one plain value in each row.",
            option=column.option,
        )


def sheet_names(source: Any) -> list[str]:
    """A workbook's sheets, in order. Anything else has none."""
    if not isinstance(source, str | os.PathLike) or not Path(source).is_file():
        return []
    workspace = Workspace(quoted(shown_name(source)))
    with closing(workspace), _read_errors(workspace.label):
        return sheets_in(Path(source), workspace)


@contextmanager
def _read_errors(label: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (*_READ_ERRORS, *_UNPACK_ERRORS) as error:
        raise unreadable(label, error) from None
