"""CSV and its kin, with any of the usual separators."""

import csv
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, tee
from pathlib import Path

import polars as pl

from howsure.data.readers.header import (
    HEAD_ROWS,
    Cells,
    header_names,
    likely_header,
    named_header,
    title_notes,
    width,
)
from howsure.data.readers.local import MAX_LINE_LENGTH, Workspace, first_bytes, not_text
from howsure.data.readers.table import (
    ROW,
    InputTable,
    Wanted,
    check_width,
    folded,
    key,
    without_empty_rows,
)
from howsure.errors import InputError, quoted
from howsure.notes import Note

_SEPARATORS = ",;\t|"
_HEAD_BYTES = 2**20
_REMARK = r"^# +[^\d\s]"
_SPLIT_NUMBER = re.compile(r"[01],\d+|\d{1,3},\d{3}|\d+,\d+%")
_ZLIB = (b"x\x01", b"x^", b"x\xda")

# Polars reads several chunks ahead for each core. At its own size of chunk that is over 400 MiB on
# two cores; this halves it at no cost in time.
os.environ.setdefault("POLARS_CSV_CHUNK_SIZE", str(2**22))


@dataclass(frozen=True)
class _Layout:
    separator: str
    head: list[Cells]
    """The first lines, split."""
    header: int
    lines: int = 1
    """How many lines the header takes: a name may hold a line break."""

    @property
    def body(self) -> list[Cells]:
        return [cells for cells in self.head[self.header + self.lines :] if width(cells)]


class DelimitedTable(InputTable):
    """Polars reads the file as it stands. One that it balks at is first gone through by line."""

    def __init__(self, path: Path, label: str, wanted: Wanted, workspace: Workspace) -> None:
        lines = _first_lines(path)
        # The limit is global. It is never lowered again, because another thread may be reading.
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))
        layout = _find_layout(lines, wanted, label)
        names = header_names(layout.head[layout.header])
        check_width(label, len(names))
        self._path, self._workspace, self._tidied = path, workspace, False
        self._separator, self._top = layout.separator, layout.body
        self._skipped = layout.header + layout.lines
        # Trailing separators make more fields than there are names.
        full = (len(cells) for cells in self._top if len(cells) >= len(names))
        self._fields = min(full, default=len(names))
        check_width(label, self._fields)
        self.decimal_comma = layout.separator == ";"
        self.gaps_are_blanks = len(names) == 1
        super().__init__(label, names, pl.LazyFrame(), title_notes(layout.head[: layout.header]))
        self.notes += _ditto_notes(layout)
        if self._fields > len(layout.head[layout.header]) and layout.separator == ",":
            self._refuse_split_numbers(layout, wanted)
        self._rows = self._scan(path, self._skipped)
        # Polars would keep quotes after a space in the value, and take x^ for the mark of zlib.
        spaced_quote = re.compile(re.escape(layout.separator) + ' +"(?!")')
        if first_bytes(path, 2) in _ZLIB or any(map(spaced_quote.search, lines[self._skipped :])):
            self._tidy()

    def may_be_varied(self, column: str) -> bool:
        position = self.keys.index(column)
        return len({cells[position] for cells in self._top if len(cells) > position}) > 20

    def place(self, row: int) -> str:
        cells = pl.col(self.keys).str.count_matches("\n", literal=True)
        earlier = self._rows.head(row).filter(pl.col(ROW) < row)
        breaks = earlier.select(pl.sum_horizontal(cells).sum()).collect(engine="streaming").item()
        return f"line {self._skipped + row + breaks + 1}"

    def recover(self, error: BaseException) -> None:
        if self._tidied:
            super().recover(error)
        self._tidy()

    def _refuse_split_numbers(self, layout: _Layout, wanted: Wanted) -> None:
        """A last separator in every row may be a blank that the comma of 0,25 pushed out."""
        options = {folded(name): option for option, name in wanted}
        used = [options.get(folded(name)) for name in self.names]
        for position, option in enumerate(used[:-1]):
            if option in ("score", "events", "trials") and not used[position + 1]:
                pairs = (",".join(cells[position : position + 2]) for cells in self._top)
                if all(map(_SPLIT_NUMBER.fullmatch, pairs)):
                    line = layout.head.index(self._top[0], self._skipped) + 1
                    raise self._too_many(line, self._top[0])

    def _scan(self, path: Path, skipped: int) -> pl.LazyFrame:
        keys, all_rows, progress = self.keys, self.gaps_are_blanks, self._workspace.progress
        schema = {key(position): pl.String for position in range(self._fields)}
        unnamed, tidied = list(schema)[len(keys) :], self._tidied

        def checked(batch: pl.DataFrame) -> pl.DataFrame:
            if any((batch[name].str.strip_chars() != "").any() for name in unnamed):
                raise pl.exceptions.ComputeError("a row has more fields than the header")
            if batch.height:
                progress.stage = f"{batch[ROW][-1]:,} rows"
            first = batch[keys[0]]
            # Remarks and blanks sort before '$', so one glance clears most batches of both.
            if not first.has_nulls() and str(first.min()) >= "$":
                return batch
            if not tidied and first.str.contains(_REMARK).any():
                raise pl.exceptions.ComputeError("a row may be a remark")
            return batch if all_rows else without_empty_rows(batch)

        rows = pl.scan_csv(
            path,
            has_header=False,
            separator=self._separator,
            skip_lines=skipped,
            schema=schema,
            missing_columns="insert",
            row_index_name=ROW,
            glob=False,
        )
        # Polars notices a field too many only while it reads every column.
        return rows.map_batches(
            checked,
            streamable=True,
            projection_pushdown=False,
            predicate_pushdown=False,
            slice_pushdown=False,
        )

    def _tidy(self) -> None:
        self._tidied = True
        tidy = self._workspace.new_file()
        with tidy.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, delimiter=self._separator, lineterminator="\n")
            file.write("\n")  # So that no first value can be taken for a compressed file's mark.
            try:
                writer.writerows(self._checked_records())
            except UnicodeError:
                raise not_text(self.label, "UTF-8") from None
        self._rows = self._scan(tidy, 1)

    def _checked_records(self) -> Iterator[Cells]:
        columns = len(self.names)
        line, doubtful, last_may_be_blank = self._skipped + 1, None, False
        with self._path.open(encoding="utf-8-sig", newline="\n") as file:
            lines, as_written = tee(islice(file, self._skipped, None))
            reader = csv.reader(
                lines, delimiter=self._separator, skipinitialspace=True, strict=True
            )
            try:
                for cells in reader:
                    start, *_ = islice(as_written, self._skipped + reader.line_num + 1 - line)
                    if start[0] == "#" and re.match(_REMARK, start):
                        raise self._remark(line, start)
                    if len(cells) > columns and (reach := width(cells)) >= columns:
                        if reach > columns:
                            raise self._too_many(line, cells[:reach])
                        if len(cells) > self._fields:
                            doubtful = doubtful or (line, cells)
                    elif len(cells) == self._fields and not cells[columns - 1].strip():
                        last_may_be_blank |= bool(width(cells))
                    # A last separator is harmless, unless a blank value was pushed behind it.
                    if doubtful and last_may_be_blank:
                        raise self._too_many(*doubtful)
                    yield cells[:columns] if any(cells) or len(cells) == 1 else ()
                    line = self._skipped + reader.line_num + 1
                    if not line % 2**16:
                        self._workspace.progress.stage = f"checking line {line:,}"
            except csv.Error:
                raise InputError(
                    f"On line {line} of {self.label}, a value opens with a quotation mark but does "
                    'not end with one. Close it, and write a mark inside a value twice ("").'
                ) from None

    def _remark(self, line: int, text: str) -> InputError:
        return InputError(
            f"Line {line} of {self.label} looks like a remark: {quoted(text.strip())}. Move it "
            "above the header. If it is data, put its first value in quotation marks."
        )

    def _too_many(self, line: int, cells: Cells) -> InputError:
        return InputError(
            f"There are {len(cells):,} fields on line {line} of {self.label}, but the header names "
            f"{len(self.names):,}: {quoted(self._separator.join(cells))}. Put quotation marks "
            f"around a value that holds {quoted(self._separator)}, or name every column."
        )


def _ditto_notes(layout: _Layout) -> list[Note]:
    """Two lone quotation marks make one value of all that is between them."""
    edges = {layout.separator, "\n"}
    for line, cells in enumerate(layout.head, 1):
        if any("\n" in cell and {cell[0], cell[-1]} <= edges for cell in cells):
            text = (
                f"A quotation mark on line {line} joins the lines up to the next mark into one "
                "row. If it is a ditto mark, write the value out."
            )
            return [Note("joined_lines", text)]
    return []


def _first_lines(path: Path) -> list[str]:
    with path.open("rb") as file:
        text = (file.read(_HEAD_BYTES) + file.readline()).decode("utf-8-sig", errors="replace")
    return [line.rstrip("\r") for line in text.split("\n", HEAD_ROWS)[:HEAD_ROWS]]


def _find_layout(lines: list[str], wanted: Wanted, label: str) -> _Layout:
    declared = re.fullmatch(r'"?sep=([\t -!#-~])"?[,;\s]*', lines[0], re.IGNORECASE)
    if declared:
        lines = ["", *lines[1:]]
    top = "".join(lines)
    separators = declared[1] if declared else [each for each in _SEPARATORS if each in top] or ","
    splits = {separator: _split(lines, separator) for separator in separators}
    layouts = [
        _Layout(separator, head, header, spans[header])
        for separator, (head, spans) in splits.items()
        if (header := named_header(head, wanted)) is not None
    ] or [
        _Layout(separator, head, header, spans[header])
        for separator, (head, spans) in splits.items()
        if (header := likely_header(head)) is not None
    ]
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
    header, body = layout.head[layout.header], layout.body
    alike = sum(len(cells) > 1 and width(cells) <= width(header) for cells in body)
    return width(header) > 1, alike / (len(body) + 1), width(header)


def _has_decimal_commas(lines: Sequence[str]) -> bool:
    """Whether the commas of a one-column file are part of its numbers."""
    values = [line.strip() for line in lines if line.strip()]
    numbers = [value for value in values if re.fullmatch(r"\d+,\d+(e-?\d+)?\s?%?", value, re.I)]
    fractions = any(re.search(r",0*[1-9]", number) for number in numbers)
    return fractions or 0 < len(numbers) == len(values)
