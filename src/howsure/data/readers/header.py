"""Finding the header among the titles, comments and blank rows at the top of a table."""

import re
from collections.abc import Sequence
from typing import TypeAlias

from howsure.data.readers.meanings import are_opposite
from howsure.data.readers.table import BLANKS, InputTable, Wanted, folded
from howsure.display.formats import counted
from howsure.errors import InputError, quoted
from howsure.notes import Note

HEAD_ROWS = 1_000
"""The header must be among this many first rows."""

Cells: TypeAlias = Sequence[str]

_NUMBER = re.compile(r"\s*[-+]?[\d.,]+%?\s*")
_DIGIT = re.compile(r"\d")
_OUTCOMES = "0", "1", "true", "false", "yes", "no"
_OUTCOME_OPTIONS = "outcome", "label", "truth"
_NUMBER_OPTIONS = "events", "non_events", "percent", "trials", "score"
_MAX_TITLE_ROWS = 10
"""How many rows as full as the table's may come before its header."""


def width(cells: Cells) -> int:
    """How far the row reaches, without the blanks at its end."""
    end = len(cells)
    while end and not cells[end - 1].strip():
        end -= 1
    return end


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def parse_header(header: object) -> int:
    text = str(header).strip()
    if not re.fullmatch(r"[0-9]{1,4}", text) or int(text) > HEAD_ROWS:
        raise InputError(
            f"--header cannot be {quoted(header)}. Give the number of the row that names the "
            f"columns, from 1 to {HEAD_ROWS:,}, or 0 if there is none.",
            option="header",
        )
    return int(text)


def given_header(rows: Sequence[Cells], header: int, label: str) -> int | None:
    """The index of row number `header`. For 0, that of the first row of data, if there is one."""
    if not header:
        data = (i for i, cells in enumerate(rows) if width(cells) and not cells[0].startswith("# "))
        return next(data, None)
    if header > len(rows) or not width(rows[header - 1]):
        raise InputError(
            f"Row {header} of {label} is empty. Give --header the number of the row that names "
            "the columns, or 0 if there is none.",
            option="header",
        )
    return header - 1


def numbered_names(rows: Sequence[Cells]) -> list[str]:
    """The names of columns that have no header: 1, 2, 3 and so on."""
    return [str(number + 1) for number in range(max(map(width, rows)))]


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
    if first is None:
        return None
    if not _is_remark(rows[first]):
        # A title such as 'Result, rig 4' holds a column's name too, but seldom in its place.
        likely = likely_header(rows) or 0
        if likely > first and likely in holding:
            here, there = (list(map(folded, header_names(rows[i]))) for i in (first, likely))
            if any(here.index(name) != there.index(name) for name in names):
                return likely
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
    full = [i for i, size in plain.items() if size + (not rows[i][0].strip()) >= usual]
    first, above = full[0], full[0] - 1
    if _has_number(rows[first]) and above in filled and width(rows[above]) == width(rows[first]):
        return above
    # A title such as 'Rig:, Four' can be as full as a narrow table.
    later = (i for i in full[1:_MAX_TITLE_ROWS] if _heads_columns(rows, i, usual))
    return next(later, first)


def _heads_columns(rows: Sequence[Cells], index: int, columns: int) -> bool:
    """Whether a row of words is unlike the values below it, while the rows above are too."""
    below = [cells for cells in rows[index + 1 :] if width(cells) >= columns]
    if _has_number(rows[index]) or _filled(rows[index]) < columns or not below:
        return False
    above = [cells for cells in rows[:index] if width(cells)]
    set_apart = not width(rows[index - 1]) or rows[index - 1][0].rstrip().endswith(":")
    for position in range(columns):
        values = {folded(cells[position]) for cells in below} - BLANKS
        top = [cells[position] for cells in (*above, rows[index]) if len(cells) > position]
        if not values or folded(top[-1]) in BLANKS or not values.isdisjoint(map(folded, top)):
            continue
        if all(map(is_number, values)):
            if set_apart or not any(map(is_number, top)):
                return True
        elif set_apart and 2 * len(values) <= len(below):
            return True
    return False


def check_header_is_no_data(table: InputTable, wanted: Wanted) -> None:
    """In a file with no header, the first row would pass for one, and be lost from the count."""
    row, label = table.header_row, table.label
    counted_columns = [
        (name, _could_be_outcome(name, table) if option in _OUTCOME_OPTIONS else is_number(name))
        for option, name in wanted
        if option in _OUTCOME_OPTIONS or option in _NUMBER_OPTIONS
    ]
    if counted_columns and all(could_be_data for _, could_be_data in counted_columns):
        raise InputError(
            f"{quoted(counted_columns[0][0])} in row {row} of {label} could be a column's name or "
            f"a value. If it is a name, set --header to {row}. If the file has no header, set "
            "--header to 0, and name the columns by number.",
            option="header",
        )


def _could_be_outcome(name: str, table: InputTable) -> bool:
    """A word that is a value of its column, or the opposite of one, in a row like the rest."""
    if (name := folded(name)) in _OUTCOMES:
        return True
    names = list(map(folded, table.names))
    if name not in names:
        return False
    own = names.index(name)
    whole = [cells[: len(names)] for cells in table.first_rows if len(cells) >= len(names)]
    words = {cells[own] for cells in whole}
    same = {word for word in words if folded(word) == name}
    # Where files were joined, the header itself comes again.
    recurs = any(
        len(names) == 1 or list(map(folded, cells)) != names
        for cells in whole
        if cells[own] in same
    )
    # Above nothing but 'pass', 'fail' may be the only failure.
    below = set(map(folded, words)) - BLANKS
    opposes = len(below) == 1 and are_opposite(name, *below)
    if not (recurs or opposes):
        return False
    for position, top in enumerate(names):
        values = first_values(table, position)
        is_new_word = top not in values and not _DIGIT.search(top) and position != own
        if is_word_among_codes(top, values) or (is_new_word and 2 * len({*values}) <= len(values)):
            return False
    return True


def first_values(table: InputTable, position: int) -> list[str]:
    """The filled cells at the top of a column."""
    cells = (folded(row[position]) for row in table.first_rows if len(row) > position)
    return [cell for cell in cells if cell]


def is_word_among_codes(cell: str, values: Sequence[str]) -> bool:
    """Whether it has no digit, while the other values are numbers, dates, codes or booleans."""
    others = set(values) - {cell}
    are_codes = all(_DIGIT.search(value) or value in _OUTCOMES for value in others)
    return bool(others) and are_codes and not _DIGIT.search(cell)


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
    return any(map(is_number, cells))
