"""Choosing a workbook's sheet, and reading its cells."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import fastexcel
import polars as pl

from howsure.data.readers.excel.xml import UNCALCULATED, merged_cell_tops, prepared
from howsure.data.readers.header import (
    HEAD_ROWS,
    OUTCOME_COLUMNS,
    Cells,
    Header,
    first_values,
    given_header,
    is_number,
    likely_header,
    named_header,
)
from howsure.data.readers.table import (
    ROW,
    InputTable,
    Wanted,
    folded,
    key,
    unreadable,
    without_empty_rows,
)
from howsure.data.words import some_of
from howsure.errors import InputError, nearest_hint, quoted
from howsure.notes import Note

_NO_DAY = "1899-12-31 "
"""The date that a cell with only a time is read with."""
_GROUPING = {"by", "where", "paired", "item", "cluster", "strata", "within"}
"""The options in whose columns a blank makes a group of its own."""


@dataclass(frozen=True)
class _Sheet:
    name: str
    head: Sequence[Cells]
    header: Header | None
    """The row that holds the wanted columns, if one does."""


class WorkbookTable(InputTable):
    def __init__(
        self, path: Path, label: str, wanted: Wanted, sheet: str | int | None, header: int | None
    ) -> None:
        with _opened(path, label) as book:
            chosen = _choose(book, sheet, wanted, label)
            cells = _exact_cells(book, chosen.name)
        head = chosen.head
        if header is not None:
            index = given_header(head, header, label)
        else:
            index = chosen.header.row - 1 if chosen.header else likely_header(head)
        if index is None:
            raise InputError(f"There are no rows in sheet {quoted(chosen.name)} of {label}.")
        found = Header.at(head, index, header != 0)
        if header is None:
            found.check_no_data_is_lost(wanted, label)
        names, start, notes = found.names, found.row or index, found.notes
        grouping = []
        for name, column in zip(names, cells, strict=False):
            options = {option for option, each in wanted if folded(each) == folded(name)}
            if options:
                _refuse_uncalculated(label, name, column, start)
            if options & _GROUPING and column.slice(start).has_nulls():
                grouping.append((name, column))
        _refuse_merged(path, label, grouping, start)
        if sheet is None and len(book.sheet_names) > 1:
            text = f"Read only the sheet {quoted(chosen.name)}; --sheet picks another."
            notes.append(Note("sheet", text))
        self.sheet, self.header_row = chosen.name, found.row
        self.first_rows, self.gaps_are_blanks = found.below, len(names) == 1
        known = pl.col(cells.columns[: len(names)]).replace(UNCALCULATED, None)
        rows = cells.select(known).with_row_index(ROW).slice(start)
        rows = rows if self.gaps_are_blanks else without_empty_rows(rows)
        super().__init__(label, names, rows.lazy(), notes)


def visible_sheets(path: Path, label: str) -> list[str]:
    with _opened(path, label) as book:
        return [name for name in book.sheet_names if _is_visible(book, name)]


@contextmanager
def _opened(path: Path, label: str) -> Iterator[fastexcel.ExcelReader]:
    try:
        yield fastexcel.read_excel(prepared(path, label))
    except fastexcel.FastExcelError as error:
        raise InputError(
            f"{unreadable(f'{label} as an Excel workbook', error)} If it is a zip archive, "
            "unpack it; if it has a password, remove that."
        ) from None


def _is_visible(book: fastexcel.ExcelReader, name: str) -> bool:
    return book.load_sheet(name, header_row=None, n_rows=0, dtypes="string").visible == "visible"


def _choose(
    book: fastexcel.ExcelReader, sheet: str | int | None, wanted: Wanted, label: str
) -> _Sheet:
    """The sheet asked for, or else the visible one that has the wanted columns."""
    sheets = []
    for name in book.sheet_names if sheet is None else [_sheet_name(book, sheet, label)]:
        top = book.load_sheet(name, header_row=None, skip_rows=0, n_rows=HEAD_ROWS, dtypes="string")
        if top.visible == "visible" or sheet is not None:
            head = pl.DataFrame(top).fill_null("").rows() if top.width else []
            index = named_header(head, wanted)
            sheets.append(_Sheet(name, head, None if index is None else Header.at(head, index, 1)))
    if not sheets:
        raise InputError(
            f"Every sheet of {label} is hidden. Name one with --sheet.", option="sheet"
        )
    holding = [each for each in sheets if each.header]
    filled = [(each, each.header) for each in holding if each.header and each.header.below]
    kinds = [set(header.names) for _, header in filled if not _is_list(header, wanted)]
    tables = [each for each, header in filled if not kinds or set(header.names) in kinds]
    if len(tables) > 1:
        raise InputError(
            f"{len(tables)} sheets of {label} have these columns: "
            f"{some_of(each.name for each in tables)}. Name one with --sheet. To count them "
            "together, put their rows on one sheet.",
            option="sheet",
        )
    return next((each for each in tables + holding + sheets if each.head), sheets[0])


def _is_list(header: Header, wanted: Wanted) -> bool:
    """Whether the outcomes are words that each occur once, as in a legend or a summary."""
    asked = {folded(name) for option, name in wanted if option in OUTCOME_COLUMNS}
    columns = [
        first_values(header.below, i)
        for i, name in enumerate(header.names)
        if folded(name) in asked
    ]
    return bool(columns) and all(
        len({*each}) == len(each) and not any(map(is_number, each)) for each in columns
    )


def _sheet_name(book: fastexcel.ExcelReader, sheet: str | int, label: str) -> str:
    names = book.sheet_names
    if name := {folded(name): name for name in names}.get(folded(sheet)):
        return name
    number = {str(number + 1): number + 1 for number in range(len(names))}.get(folded(sheet))
    if number is None:
        raise InputError(
            f"There is no sheet {quoted(sheet)} in {label}.{nearest_hint(str(sheet), names)} "
            f"Give its number from 1, or one of {some_of(names)}.",
            option="sheet",
        )
    if hidden := [name for name in names[:number] if not _is_visible(book, name)]:
        raise InputError(
            f"Sheet {number} of {label} depends on whether the hidden sheet {quoted(hidden[0])} is "
            f"counted. Give --sheet a name, one of {some_of(names)}.",
            option="sheet",
        )
    return names[number - 1]


def _exact_cells(book: fastexcel.ExcelReader, name: str) -> pl.DataFrame:
    """Every cell as text. Numbers are read apart, as fastexcel's text stops at nine decimals."""
    sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
    if not sheet.width:
        return pl.DataFrame()
    numbers = pl.DataFrame(book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float"))
    columns = {}
    for position, (text, number) in enumerate(zip(pl.DataFrame(sheet), numbers, strict=True)):
        rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
        exact = number.cast(pl.String).zip_with(rounded, text)
        columns[key(position)] = exact.str.strip_prefix(_NO_DAY).str.strip_suffix(" 00:00:00")
    return pl.DataFrame(columns)


def _refuse_uncalculated(label: str, name: str, column: pl.Series, start: int) -> None:
    if (row := column.slice(start).index_of(UNCALCULATED)) is not None:
        raise InputError(
            f"{quoted(name)} has formulas that were never calculated (row {start + row + 1} of "
            f"{label}), so their values are not in the file. Open it in a spreadsheet program, "
            "recalculate, and save it."
        )


def _refuse_merged(
    path: Path, label: str, columns: Sequence[tuple[str, pl.Series]], start: int
) -> None:
    """Only the top one of merged cells holds their value."""
    for top, (name, column) in product(merged_cell_tops(path) if columns else (), columns):
        if start < top < len(column) and column[top - 1] and column[top] is None:
            raise InputError(
                f"{quoted(name)} has merged cells (row {top} of {label}), which leave all but "
                "their first row blank. Unmerge them and fill in every row; from pandas, save "
                "with merge_cells=False."
            )
