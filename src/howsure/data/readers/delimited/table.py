"""CSV and its kin, with any of the usual separators."""

import csv
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import polars as pl

from howsure.data.readers.delimited.rows import Body, Shape, checked_copy, survey
from howsure.data.readers.header import (
    HEAD_ROWS,
    NUMBER_COLUMNS,
    Cells,
    Header,
    given_header,
    likely_header,
    named_header,
    width,
)
from howsure.data.readers.local import BLOCK, Workspace, first_bytes
from howsure.data.readers.table import (
    ROW,
    InputTable,
    Wanted,
    check_width,
    folded,
    key,
    without_empty_rows,
)
from howsure.data.readers.text import (
    MAX_LINE_LENGTH,
    last_words,
    line_too_long,
    not_text,
    whole_lines,
)
from howsure.errors import InputError

_LARGE_FILE = 2**23
_SEPARATORS = ",;\t|"
_SPLIT_NUMBER = re.compile(r"[01],\d+|\d{1,3},\d{3}|\d+,\d+%")
_ZLIB = (b"x\x01", b"x^", b"x\xda")
"""Polars takes a file that starts so for a compressed one."""


class _Layout(NamedTuple):
    separator: str
    head: list[Cells]
    """The first lines, split."""
    header: int
    lines: int
    """How many lines the header takes: 0 if there is none, and more if a name holds a break."""


class DelimitedTable(InputTable):
    def __init__(
        self, path: Path, label: str, wanted: Wanted, workspace: Workspace, header: int | None
    ) -> None:
        lines = _first_lines(path, label)
        layout = _find_layout(lines, wanted, header, label)
        found, first = (
            Header.at(layout.head, layout.header, layout.lines),
            layout.head[layout.header],
        )
        if header is None:
            found.check_no_data_is_lost(wanted, label)
        names, self._workspace = found.names, workspace
        super().__init__(label, names, self._scan, found.notes)
        self.header_row, self.first_rows = found.row, found.below
        self.decimal_comma = layout.separator == ";"
        self.gaps_are_blanks = len(names) == 1
        skipped = layout.header + layout.lines
        # Polars counts the fields of the first line that it is given, so that must not be empty.
        while skipped < len(lines) - 1 and not lines[skipped]:
            skipped += 1
        fields = min(
            (len(row) for row in self.first_rows if len(row) >= len(names)), default=len(names)
        )
        check_width(label, fields)
        spaced = f"{layout.separator} " in lines[layout.header]
        self._body = Body(path, label, skipped, layout.separator, len(names), fields, spaced)
        self._shape: Callable[[], Shape] = partial(survey, self._body)
        if fields > len(first) and layout.separator == ",":
            self._refuse_split_numbers(wanted, layout.head.index(self.first_rows[0], skipped) + 1)

    def while_checking(self, query: Callable[[], pl.DataFrame]) -> pl.DataFrame:
        """The survey takes one core, so the query starts beside it, as if the file were regular."""
        if "_rows" in vars(self) or self._body.path.stat().st_size < _LARGE_FILE:
            return query()
        with ThreadPoolExecutor(1) as pool:
            self._shape = pool.submit(self._shape).result
            self._rows = self._scan_as("regular")
            try:
                with suppress(InputError):
                    result = query()
                    if self._shape() == "regular":
                        return result
            finally:
                del self._rows
        return query()

    def last_cells(self) -> list[str]:
        return last_words(self._body.path)

    def may_be_varied(self, column: str) -> bool:
        position = self.keys.index(column)
        return len({cells[position] for cells in self.first_rows if len(cells) > position}) > 20

    def place(self, row: int) -> str:
        cells = pl.col(self.keys).str.count_matches("\n", literal=True)
        earlier = self._rows.head(row).filter(pl.col(ROW) < row)
        breaks = earlier.select(pl.sum_horizontal(cells).sum()).collect(engine="streaming").item()
        return f"line {self._body.skipped + row + breaks + 1}"

    def _refuse_split_numbers(self, wanted: Wanted, line: int) -> None:
        """A last separator in every row may be a blank that the comma of 0,25 pushed out."""
        options = {folded(name): option for option, name in wanted}
        used = [options.get(folded(name)) for name in self.names]
        for position, option in enumerate(used[:-1]):
            if option in NUMBER_COLUMNS and not used[position + 1]:
                pairs = (",".join(cells[position : position + 2]) for cells in self.first_rows)
                if all(map(_SPLIT_NUMBER.fullmatch, pairs)):
                    raise self._body.wrong_length(line, self.first_rows[0])

    def _scan(self) -> pl.LazyFrame:
        return self._scan_as(self._shape())

    def _scan_as(self, found: Shape) -> pl.LazyFrame:
        body = self._body
        path, skipped, fields = body.path, body.skipped, body.fields
        if found == "irregular" or not self.first_rows or first_bytes(path, 2) in _ZLIB:
            path, skipped, fields = checked_copy(body, self._workspace), 1, body.columns
        rows = pl.scan_csv(
            path,
            has_header=False,
            separator=body.separator,
            skip_lines=skipped,
            schema={key(position): pl.String for position in range(fields)},
            row_index_name=ROW,
            glob=False,
            # Polars marks this option as unstable, so it is kept to the files that need it.
            **({"missing_columns": "insert"} if found == "ragged" else {}),  # type: ignore[arg-type]
        )
        if found == "regular" or self.gaps_are_blanks:
            return rows
        return rows.map_batches(
            without_empty_rows,
            streamable=True,
            projection_pushdown=False,
            predicate_pushdown=False,
            slice_pushdown=False,
        )


def _first_lines(path: Path, label: str) -> list[str]:
    with path.open("rb") as file:
        top = whole_lines(file)
    if len(top) == BLOCK + MAX_LINE_LENGTH:
        raise line_too_long(label)
    # The limit is global. It is never lowered again, because another thread may be reading.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))
    text = top.decode("utf-8-sig")
    return [line.rstrip("\r") for line in text.split("\n", HEAD_ROWS)[:HEAD_ROWS]]


def _find_layout(lines: list[str], wanted: Wanted, header: int | None, label: str) -> _Layout:
    declared = re.fullmatch(r'"?sep=([\t -!#-~])"?[,;\s]*', lines[0], re.IGNORECASE)
    if declared:
        lines = ["", *lines[1:]]
    top = "".join(lines)
    separators = declared[1] if declared else [each for each in _SEPARATORS if each in top] or ","
    splits = {separator: _split(lines, separator) for separator in separators}

    def found_by(find: Callable[[list[Cells]], int | None]) -> list[_Layout]:
        return [
            _Layout(separator, head, index, 0 if header == 0 else spans[index])
            for separator, (head, spans) in splits.items()
            if (index := find(head)) is not None
        ]

    if header is None:
        layouts = found_by(lambda head: named_header(head, wanted)) or found_by(likely_header)
    else:
        layouts = found_by(lambda head: given_header(head, header, label))
    if not layouts:
        raise InputError(f"There are no rows in {label}: it is empty.")
    layout = max(layouts, key=_fit)
    if any("\0" in cell for cell in layout.head[layout.header]):
        raise not_text(label)
    if len(layout.head[layout.header]) == 1 and not declared:
        separator = ";" if _has_decimal_commas(lines[layout.header + 1 :]) else ","
        head, _ = _split(lines, separator)
        if len(head[layout.header]) == 1:
            return _Layout(separator, head, layout.header, layout.lines)
    return layout


def _split(lines: list[str], separator: str) -> tuple[list[Cells], list[int]]:
    """The cells of the row that starts on each line, and how many lines that row takes."""
    head: list[Cells] = []
    spans: list[int] = []
    while len(head) < len(lines):
        start = len(head)
        ahead = (lines[index] + "\n" for index in range(start, len(lines)))
        reader = csv.reader(ahead, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            cells, span = next(reader), reader.line_num
        except csv.Error:
            # A stray quotation mark in a title must not swallow the header.
            cells, span = lines[start].split(separator), 1
        head += [cells, *[()] * (span - 1)]
        spans += [span] * span
    return head, spans


def _fit(layout: _Layout) -> tuple[bool, float, int]:
    """The right separator splits the header, and splits the rows below it alike."""
    header = layout.head[layout.header]
    body = [cells for cells in layout.head[layout.header + layout.lines :] if width(cells)]
    alike = sum(len(cells) > 1 and width(cells) <= width(header) for cells in body)
    return width(header) > 1, alike / (len(body) + 1), width(header)


def _has_decimal_commas(lines: Sequence[str]) -> bool:
    """Whether the commas of a one-column file are part of its numbers."""
    values = [line.strip() for line in lines if line.strip()]
    numbers = [value for value in values if re.fullmatch(r"\d+,\d+(e-?\d+)?\s?%?", value, re.I)]
    fractions = any(re.search(r",0*[1-9]", number) for number in numbers)
    return fractions or 0 < len(numbers) == len(values)
