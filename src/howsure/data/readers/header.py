"""Finding the header among the titles, comments and blank rows at the top of a table."""

import re
from collections.abc import Sequence
from typing import TypeAlias

from howsure.data.readers.table import BLANKS, Wanted, folded
from howsure.display.formats import counted
from howsure.notes import Note

HEAD_ROWS = 1_000
"""The header must be among this many first rows."""

Cells: TypeAlias = Sequence[str]

_NUMBER = re.compile(r"\s*[-+]?[\d.,]+%?\s*")


def width(cells: Cells) -> int:
    """How far the row reaches, without the blanks at its end."""
    end = len(cells)
    while end and not cells[end - 1].strip():
        end -= 1
    return end


def header_names(cells: Cells) -> list[str]:
    names = [cell.strip() for cell in cells[: width(cells)]]
    # NumPy writes its header as a comment.
    return [names[0].removeprefix("# "), *names[1:]]


def named_header(rows: Sequence[Cells], wanted: Wanted) -> int | None:
    """The first row that holds the wanted columns, unless it only announces a later one."""
    names = {folded(name) for _, name in wanted}
    holding = (
        index
        for index, cells in enumerate(rows)
        if names and width(cells) and names <= set(map(folded, header_names(cells)))
    )
    first = next(holding, None)
    if first is None or not _is_remark(rows[first]):
        return first
    later = next((index for index in holding if not _is_remark(rows[index])), None)
    if later is None or _has_number(rows[later]):
        return first
    between = rows[first + 1 : later]
    no_data = all(_is_remark(cells) or width(cells) < width(rows[later]) for cells in between)
    return later if no_data else first


def likely_header(rows: Sequence[Cells]) -> int | None:
    """With no names to go by: the first row that is about as full as the rows of the table."""
    filled = {index: _filled(cells) for index, cells in enumerate(rows) if width(cells)}
    if not filled:
        return None
    plain = {index: size for index, size in filled.items() if not rows[index][0].startswith("#")}
    if not plain:
        return min(filled)
    usual = sorted(plain.values())[len(plain) // 2]
    if usual == 1 and (lone := _above_numbers(rows, list(plain))) is not None:
        return lone
    # A column of row numbers often has no name.
    first = next(i for i, size in plain.items() if size + (not rows[i][0].strip()) >= usual)
    above = first - 1
    if _has_number(rows[first]) and above in filled and width(rows[above]) == width(rows[first]):
        return above
    return first


def title_notes(rows_above: Sequence[Cells]) -> list[Note]:
    titles = sum(
        bool(width(cells)) and not cells[0].lower().startswith(("#", "sep="))
        for cells in rows_above
    )
    text = f"Left out {counted(titles, 'row')} above the header."
    return [Note("title_rows", text)] if titles else []


def _above_numbers(rows: Sequence[Cells], among: Sequence[int]) -> int | None:
    """In a lone column of numbers, the last of the words that it starts with."""
    values = [index for index in among if folded(rows[index][0]) not in BLANKS]
    words = [index for index in values if not _NUMBER.match(rows[index][0])]
    return words[-1] if 0 < len(words) < len(values) and words == values[: len(words)] else None


def _filled(cells: Cells) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _is_remark(cells: Cells) -> bool:
    return width(cells) <= 1 or cells[0].startswith("#")


def _has_number(cells: Cells) -> bool:
    return any(_NUMBER.fullmatch(cell) for cell in cells)
