"""Excel workbooks."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import fastexcel
import polars as pl

from howsure.data.readers.header import (
    HEAD_ROWS,
    Cells,
    header_names,
    likely_header,
    named_header,
    title_notes,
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

MAX_UNPACKED_BYTES = 2**30
MAX_CELLS = 50_000_000

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,10})"[^>]*(?<!/)>')
_MERGED_ROWS = re.compile(rb'mergeCell ref="[A-Z]+(\d{1,7}):[A-Z]+(?!\1")\d+"')
_NO_DAY = "1899-12-31 "
"""The date that a cell with only a time is read with."""


@dataclass(frozen=True)
class _Sheet:
    name: str
    head: Sequence[Cells]


class WorkbookTable(InputTable):
    def __init__(
        self, path: Path, label: str, wanted: Wanted, sheet: str | int | None = None
    ) -> None:
        with open_workbook(path, label) as book:
            chosen = _choose(book, sheet, wanted, label)
            cells = _exact_cells(book, chosen.name)
        header = named_header(chosen.head, wanted)
        header = likely_header(chosen.head) if header is None else header
        if header is None:
            raise InputError(f"There are no rows in sheet {quoted(chosen.name)} of {label}.")
        names = header_names(chosen.head[header])
        naming = {folded(name) for option, name in wanted if option in ("by", "where", "paired")}
        for name, column in zip(names, cells, strict=False):
            if folded(name) in naming and column.slice(header).has_nulls():
                _refuse_merged(path, label, name, column, header)
        notes = title_notes(chosen.head[:header])
        if sheet is None and len(book.sheet_names) > 1:
            text = f"Read only the sheet {quoted(chosen.name)}; --sheet picks another."
            notes.append(Note("sheet", text))
        rows = cells.select(cells.columns[: len(names)]).with_row_index(ROW).slice(header + 1)
        self.gaps_are_blanks = len(names) == 1
        rows = rows if self.gaps_are_blanks else without_empty_rows(rows)
        super().__init__(label, names, rows.lazy(), notes)


@contextmanager
def open_workbook(path: Path, label: str) -> Iterator[fastexcel.ExcelReader]:
    _check_size(path, label)
    try:
        yield fastexcel.read_excel(path.read_bytes())
    except fastexcel.FastExcelError as error:
        raise InputError(
            f"{unreadable(f'{label} as an Excel workbook', error)} If it is a zip archive, "
            "unpack it; if it has a password, remove that."
        ) from None


def _choose(
    book: fastexcel.ExcelReader, sheet: str | int | None, wanted: Wanted, label: str
) -> _Sheet:
    """The sheet asked for, or else the first one on show that has the wanted columns."""
    names = book.sheet_names if sheet is None else [_sheet_name(book.sheet_names, sheet, label)]
    passed_over: list[_Sheet] = []
    for name in names:
        top = book.load_sheet(name, header_row=None, skip_rows=0, n_rows=HEAD_ROWS, dtypes="string")
        if top.visible == "visible" or sheet is not None:
            candidate = _Sheet(name, pl.DataFrame(top).fill_null("").rows() if top.width else [])
            if named_header(candidate.head, wanted) is not None or (candidate.head and not wanted):
                return candidate
            passed_over.append(candidate)
    if not passed_over:
        raise InputError(f"No sheet of {label} is on show. Name one with --sheet.", option="sheet")
    return next((each for each in passed_over if each.head), passed_over[0])


def _sheet_name(names: list[str], sheet: str | int, label: str) -> str:
    numbered = {str(number): name for number, name in enumerate(names, 1)}
    name = (numbered | {folded(name): name for name in names}).get(folded(sheet))
    if name is None:
        raise InputError(
            f"There is no sheet {quoted(sheet)} in {label}.{nearest_hint(str(sheet), names)} "
            f"Give its number from 1, or one of {some_of(names)}.",
            option="sheet",
        )
    return name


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


def _refuse_merged(path: Path, label: str, name: str, column: pl.Series, header: int) -> None:
    """Only the top one of merged cells holds their value, and fastexcel does not tell merges."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        sheets = (archive.read(part) for part in archive.namelist() if "worksheets/" in part)
        tops = sorted({int(row) for xml in sheets for row in _MERGED_ROWS.findall(xml)})
    for top in tops:
        if header + 1 < top < len(column) and column[top - 1] and column[top] is None:
            raise InputError(
                f"{quoted(name)} has merged cells (row {top} of {label}), which leave all but "
                "their first row blank. Unmerge them and fill in every row; from pandas, save "
                "with merge_cells=False."
            )


def _check_size(path: Path, label: str) -> None:
    """A sheet is held whole in memory, with room for every cell up to its farthest one."""
    if not zipfile.is_zipfile(path):
        return
    advice = "Save the table as CSV or Parquet."
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"Unpacked, {label} is over the 1 GiB limit for a workbook. {advice}")
        for part in archive.namelist():
            if part.endswith(".xml") and _cells_spanned(archive, part) > MAX_CELLS:
                raise InputError(
                    f"A sheet of {label} spans over {MAX_CELLS:,} cells, the most that are read. "
                    f"Delete any stray cell far from the table. {advice}"
                )


def _cells_spanned(archive: zipfile.ZipFile, part: str) -> int:
    rows = columns = 0
    with archive.open(part) as file:
        while block := file.read(2**22):
            if cells := _FILLED_CELL.findall(block):
                letters = max({column for column, _ in cells}, key=lambda name: (len(name), name))
                number = sum((code - 64) * 26**i for i, code in enumerate(reversed(letters)))
                rows, columns = max(rows, int(cells[-1][1])), max(columns, number)
    return rows * columns
