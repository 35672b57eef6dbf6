"""Checking that each row of a CSV file is whole, before any count is trusted.

Polars fills in a short row, and joins the lines between two stray quotation marks, without a word.
So there is a quick pass over the bytes too. A file that it cannot clear is read row by row, and is
either refused with the line at fault or copied in a form that Polars reads rightly.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, tee
from pathlib import Path
from typing import BinaryIO, Literal, TypeAlias

import numpy as np

from howsure.data.readers.delimited.block import ByteBlock
from howsure.data.readers.header import Cells, is_number, width
from howsure.data.readers.local import Workspace
from howsure.data.readers.table import BLANKS, folded
from howsure.data.readers.text import MAX_LINE_LENGTH, line_too_long, whole_lines
from howsure.display.formats import counted
from howsure.errors import InputError, quoted

Shape: TypeAlias = Literal["regular", "has empty rows", "ragged", "irregular"]

_BLOCK = 2**20
_NOT_DATA = r"# +[^\d\s]|\(\d+ rows?\b"
"""How a line starts if it is a remark, or the row count that a database's shell prints last."""
_FOOTER = re.compile(
    r"(?i)(\[?\d+ (rows?|records?)( selected| returned| affected| in set.*| x \d+ columns)?"
    r"|\(\d+ [^\W\d]+\)|[+|: ]*---)\W*"
)
"""A whole line that counts the rows in other words, or is a rule of dashes."""
_RARE = 0.02
"""Short rows up to this share of a file are taken for damage, not for a habit of its writer."""


@dataclass(frozen=True)
class Body:
    """The lines of a file below its header."""

    path: Path
    label: str
    skipped: int
    """How many lines come before the first row."""
    separator: str
    columns: int
    fields: int
    """How many fields a row has. Trailing separators make this more than `columns`."""
    spaced: bool
    """Whether the file puts a space after its separators, as prose does."""

    def wrong_length(self, line: int, cells: Cells) -> InputError:
        advice = (
            f"Put quotation marks around a value that holds {quoted(self.separator)}, or name "
            "every column."
            if len(cells) > self.columns
            else "If the line was cut short, complete it; if it is a footer, delete it; if its "
            "last values are blank, add their separators."
        )
        return InputError(
            f"There {'is' if len(cells) == 1 else 'are'} {counted(len(cells), 'field')} on line "
            f"{line} of {self.label}, but the header names {self.columns:,}: "
            f"{quoted(self.separator.join(cells))}. {advice}"
        )


def survey(body: Body) -> Shape:
    """What the bytes show.

    In a regular file every row has all its fields, plainly quoted. A ragged one clearly leaves off
    trailing blanks throughout. Whatever is in doubt is irregular.
    """
    shapes: set[Shape] = set()
    with body.path.open("rb") as file:
        for _ in range(body.skipped):
            file.readline()
        while text := _whole_rows(file, body.label):
            shapes.add(_shape_of(body, text))
            if "irregular" in shapes or ("ragged" in shapes and len(shapes) > 1):
                return "irregular"
    return next(iter(shapes - {"regular"}), "regular")


def _shape_of(body: Body, text: bytes) -> Shape:
    block, separator = ByteBlock(text, body.separator), body.separator.encode()
    if block.has_quotes and (not block.is_plain() or _joins_rows(block, body)):
        return "irregular"
    ends = (
        block.flattened(slice(200)).splitlines()[:1]
        + block.flattened(slice(-2000, None)).rstrip(b"\r\n " + separator).splitlines()[-1:]
    )
    if any(_FOOTER.fullmatch(line.decode(errors="replace")) for line in ends):
        return "irregular"
    shape: Shape = "regular"
    if block.has_odd_start():
        text = b"\n" + block.flattened()
        if re.search(rf"\n(?:{_NOT_DATA})".encode(), text):
            return "irregular"
        if re.search(rb'\n[ \t\r"' + re.escape(separator) + rb"]*+\n", text):
            shape = "has empty rows"
            block = ByteBlock(re.sub(rb"\n[\r\n]+", b"\n", text)[1:], body.separator)
    if block.all_rows_have(body.fields):
        trailing = separator * (body.fields - body.columns)
        return "irregular" if trailing and _rows_ending_in(trailing, block) < block.rows else shape
    is_ragged = _is_ragged(block, body) and not _rows_ending_in(separator, block)
    return "ragged" if is_ragged else "irregular"


def _rows_ending_in(end: bytes, block: ByteBlock) -> int:
    text = block.flattened()
    return text.count(end + b"\n") + (text.count(end + b"\r\n") if b"\r" in text else 0)


def _is_ragged(block: ByteBlock, body: Body) -> bool:
    """Whether no row is too long, and the shortest are common and have more than one field."""
    fields = block.fields_by_row()
    are_common = (fields == fields.min()).sum() > max(1, _RARE * len(fields))
    return bool(are_common and fields.min() > 1 and fields.max() <= body.columns)


def _whole_rows(file: BinaryIO, label: str) -> bytes:
    """The next block, carried on to the end of a line that is outside quotation marks."""
    parts = [whole_lines(file, _BLOCK)]
    marks = _count_quotes(parts[0]) if b'"' in parts[0] else 0
    added = 0
    while marks % 2 and parts[-1] and added < MAX_LINE_LENGTH:
        parts.append(file.readline(MAX_LINE_LENGTH))
        marks += parts[-1].count(b'"')
        added += len(parts[-1])
    if len(parts[0]) == _BLOCK + MAX_LINE_LENGTH or MAX_LINE_LENGTH in map(len, parts[1:]):
        raise line_too_long(label)
    block = b"".join(parts)
    return block + b"\n" if block and not block.endswith(b"\n") else block


def _count_quotes(part: bytes) -> int:
    """`bytes.count` takes several times as long."""
    return int(np.count_nonzero(np.frombuffer(part, np.uint8) == ord('"')))


def _joins_rows(block: ByteBlock, body: Body) -> bool:
    for text in block.rows_that_may_be_several(body.columns, spaced=body.spaced):
        lines = [line + "\n" for line in text.split("\n")]
        if _are_rows(lines, next(csv.reader(lines, delimiter=body.separator)), body):
            return True
    return False


def checked_copy(body: Body, workspace: Workspace) -> Path:
    """An empty line, then the rows with `body.columns` fields each, on the lines they were on."""
    copy = workspace.new_file()
    with copy.open("w", encoding="utf-8", newline="") as file:
        file.write("\n")  # So that Polars cannot take the first value for a compressed file's mark.
        writer = csv.writer(file, delimiter=body.separator, lineterminator="\n")
        writer.writerows(_full_rows(body, workspace))
    return copy


def _full_rows(body: Body, workspace: Workspace) -> Iterator[Cells]:
    columns = body.columns
    # Of rows with too few fields: how many have each length, and the first of each length.
    lengths: Counter[int] = Counter()
    short: dict[int, tuple[int, Cells]] = {}
    rows = run = last_length = 0
    with_spare_field = None
    writes_blanks = last_may_be_blank = False
    for line, cells in _records(body):
        if not line % 2**16:
            workspace.progress.stage = f"checking line {line:,}"
        reach, length = width(cells), len(cells)
        if not reach:
            yield cells[:1] if columns == 1 else [""] * columns
            continue
        rows += 1
        run, last_length = run + 1 if length == last_length else 1, length
        if reach > columns:
            raise body.wrong_length(line, cells[:reach])
        if length < columns:
            lengths[length] += 1
            short.setdefault(length, (line, cells))
        elif reach < columns:
            writes_blanks = True
            last_may_be_blank |= length == body.fields
        elif length > body.fields:
            with_spare_field = with_spare_field or (line, cells)
        # A spare separator is harmless, unless a value's own pushed a blank behind it.
        if with_spare_field and last_may_be_blank:
            raise body.wrong_length(*with_spare_field)
        yield cells if length == columns else [*cells, *[""] * columns][:columns]
    if not short:
        return
    # Some programs leave off the blanks at the end of a row, but they do so throughout.
    if writes_blanks or lengths.total() <= max(1, _RARE * rows):
        raise body.wrong_length(*min(short.values()))
    shortest_come_last = last_length == min(short) and run == lengths[last_length] < rows
    if shortest_come_last and (run == 1 or last_length == 1):
        raise body.wrong_length(*short[last_length])


def _records(body: Body) -> Iterator[tuple[int, Cells]]:
    """Each row's first line, by its number, and its cells."""
    line, not_data = body.skipped + 1, re.compile(_NOT_DATA)
    with body.path.open(encoding="utf-8-sig", newline="\n") as file:
        lines, as_written = tee(islice(file, body.skipped, None))
        reader = csv.reader(lines, delimiter=body.separator, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                start, end = next(as_written), body.skipped + reader.line_num
                if not_data.match(start) or _FOOTER.fullmatch(start):
                    raise InputError(
                        f"Line {line} of {body.label} looks like a remark, a rule or a footer: "
                        f"{quoted(start.strip())}. Delete it, or move it above the header. If it "
                        "is data, put its first value in quotation marks."
                    )
                if end > line and _are_rows([start, *islice(as_written, end - line)], cells, body):
                    raise InputError(
                        f"A quotation mark on line {line} of {body.label} joins the lines up to "
                        f"{end} into one row, but they look like rows of their own. If they are, "
                        "delete the mark. If a value does span them, save the table as JSON "
                        "Lines, Parquet or Excel."
                    )
                yield line, cells
                line = end + 1
        except csv.Error:
            raise InputError(
                f"On line {line} of {body.label}, a value opens with a quotation mark but does "
                'not end with one. Close it, and write a mark inside a value twice ("").'
            ) from None


def _are_rows(lines: Sequence[str], joined: Cells, body: Body) -> bool:
    """Whether most of the lines that make the row `joined` could each be a row like it."""
    spanning = [index for index, cell in enumerate(joined) if "\n" in cell]
    # Only a program that quotes on purpose doubles the marks inside a value.
    if any('"' in joined[index] for index in spanning):
        return False
    separator = re.escape(body.separator) + ("" if body.spaced else "(?! )")
    between_cells = re.compile(rf'(?:^|{separator})("[^"]*"|(?:(?!{separator}).)*)')

    def is_row(line: str) -> bool:
        cells = between_cells.findall(line.rstrip("\r\n"))
        if len(cells) != len(joined):
            return False
        pairs = [(cell.strip('"'), joined[i]) for i, cell in enumerate(cells) if i not in spanning]
        # 'Dear Bob,' has a separator too, but nothing after it.
        is_filled = any(cell for cell, _ in pairs) or not any(other for _, other in pairs)
        return is_filled and all(_alike(*pair) for pair in pairs)

    rows = [is_row(line) for line in lines if line.strip()]
    return 2 * sum(rows) > len(rows)


def _alike(cell: str, other: str) -> bool:
    return is_number(cell) == is_number(other) or not BLANKS.isdisjoint(map(folded, (cell, other)))
