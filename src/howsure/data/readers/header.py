"""Finding the header among the titles, comments and blank rows at the top of a table."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from howsure.data.labels import TOTAL_LABEL
from howsure.data.readers.meanings import are_opposite, meaning
from howsure.data.readers.table import BLANKS, Wanted, folded
from howsure.display.formats import counted
from howsure.errors import InputError, quoted
from howsure.notes import Note

HEAD_ROWS = 1_000
"""The header must be among this many first rows."""

OUTCOME_COLUMNS = "outcome", "label", "truth"
NUMBER_COLUMNS = "events", "non_events", "percent", "trials", "score"
"""The options that name a column of outcomes, and those that name a column of numbers."""

Cells: TypeAlias = Sequence[str]

_NUMBER = re.compile(r"\s*[-+]?[\d.,]+%?\s*")
_DIGIT = re.compile(r"\d")
_OUTCOMES = "0", "1", "true", "false", "yes", "no"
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


@dataclass(frozen=True)
class Header:
    names: list[str]
    row: int
    """Its number from 1, or 0 if the table has none and its columns are numbered."""
    above: Sequence[Cells]
    below: list[Cells]
    """The first rows that hold something."""

    @classmethod
    def at(cls, rows: Sequence[Cells], index: int, lines: int) -> "Header":
        """It takes no `lines` if there is none, and several if a name holds a line break."""
        below = [cells for cells in rows[index + lines :] if width(cells)]
        if lines:
            return cls(_names(rows[index]), index + 1, rows[:index], below)
        return cls([str(n + 1) for n in range(max(map(width, below)))], 0, rows[:index], below)

    @property
    def notes(self) -> list[Note]:
        titles = sum(
            bool(width(cells)) and not cells[0].lower().startswith(("#", "sep="))
            for cells in self.above
        )
        text = f"Left out {counted(titles, 'row')} above the header."
        return [Note("title_rows", text)] if titles else []

    def check_no_data_is_lost(self, wanted: Wanted, label: str, later: Iterable[str] = ()) -> None:
        """A row of data may pass for the header or, in a file that was sorted, for a title.

        `later` are outcomes from beyond the first rows.
        """
        names = list(map(folded, self.names))
        columns = {
            names.index(folded(name)): option in OUTCOME_COLUMNS
            for option, name in wanted
            if option in OUTCOME_COLUMNS + NUMBER_COLUMNS and folded(name) in names
        }
        if columns and self._could_be_data(columns, set(map(folded, later))):
            raise InputError(
                f"{quoted(self.names[min(columns)])} in row {self.row} of {label} could be a "
                f"column's name or a value. If it is a name, set --header to {self.row}. If the "
                "file has no header, set --header to 0, and name the columns by number.",
                option="header",
                readings=(str(self.row), "0"),
            )
        if columns and self.above and (rows := self._data_above(columns)):
            raise InputError(
                f"Row {rows[0]} of {label} looks like data, but the header is below it, in row "
                f"{self.row}. If the rows were sorted, move the header to the top. If only titles "
                f"stand above it, set --header to {self.row}.",
                option="header",
            )

    def _could_be_data(self, columns: dict[int, bool], later: set[str]) -> bool:
        """Whether the header is like the rows. `columns` says which counted ones hold outcomes."""
        names = list(map(folded, self.names))
        # No column is called 1 or 0.5 by chance, but one may be called 'fraud' and hold 'fraud'.
        doubtful = [
            i for i in columns if not (names[i] in _OUTCOMES if columns[i] else is_number(names[i]))
        ]
        for position in doubtful:
            word = names[position]
            rows = [row for row in self.below if not self._is_repeat(row, position)]
            seen = set(first_values(rows, position)) - BLANKS
            # Above nothing but 'pass', 'fail' may be the only failure.
            is_value = word in seen | later or (len(seen) == 1 and are_opposite(word, *seen))
            if not (columns[position] and is_value):
                return False
        for position, name in enumerate(names if doubtful else ()):
            values = first_values(self.below, position)
            is_new_word = name not in values and not _DIGIT.search(name) and position not in columns
            if is_word_among_codes(name, values) or (
                is_new_word and 2 * len({*values}) <= len(values)
            ):
                return False
        return True

    def _is_repeat(self, cells: Cells, position: int) -> bool:
        """Where files were joined, the header comes again. One cell rules out most rows."""
        names = self.names
        if not 1 < len(names) <= len(cells) or folded(cells[position]) != folded(names[position]):
            return False
        return list(map(folded, cells[: len(names)])) == list(map(folded, names))

    def _data_above(self, columns: dict[int, bool]) -> list[int]:
        """The numbers of the rows above the header that are like those below it."""
        filled = [(number, cells) for number, cells in enumerate(self.above, 1) if width(cells)]
        nearest = filled[::-1][:_MAX_TITLE_ROWS]
        above = [cells for _, cells in nearest]
        below = [set(first_values(self.below, i)) for i in range(len(self.names))]

        def is_value(word: str, position: int) -> bool:
            if not columns[position]:
                return is_number(word)
            # If the rows are sorted by outcome, those above the header have outcomes of their own.
            recurs = first_values(above, position).count(word) > 2
            known = map(meaning, below[position])
            return recurs or any(
                meaning(word) == each or are_opposite(meaning(word), each) for each in known
            )

        def is_data(cells: list[str]) -> bool:
            is_title = (
                cells[0].startswith("#")
                or cells[0].endswith(":")
                or re.search(TOTAL_LABEL, cells[0])
            )
            return (
                len(cells) > max(columns)
                and not (is_title or (below[0] and not cells[0]))
                and all(is_value(cells[position], position) for position in columns)
                and not any(
                    cell and is_word_among_codes(cell, each)
                    for cell, each in zip(cells, below, strict=False)
                )
            )

        rows = [number for number, cells in nearest if is_data(list(map(folded, cells)))]
        # Beyond an empty row, one or two such rows are likelier a report's summary.
        is_apart = not all(map(width, self.above[rows[0] :])) if rows else False
        return [] if is_apart and len(rows) < 3 else rows


def given_header(rows: Sequence[Cells], header: int, label: str) -> int | None:
    """The index of row number `header`. For 0, that of the first row of data, if there is one."""
    if not header:
        data = (i for i, cells in enumerate(rows) if width(cells) and not cells[0].startswith("# "))
        return next(data, None)
    if header > HEAD_ROWS:
        raise InputError(
            f"--header cannot be {header:,}. The header must be in the first {HEAD_ROWS:,} rows, "
            "so delete those above it.",
            option="header",
        )
    if header > len(rows) or not width(rows[header - 1]):
        raise InputError(
            f"Row {header} of {label} is empty. Give --header the number of the row that names "
            "the columns, or 0 if there is none.",
            option="header",
        )
    return header - 1


def _names(cells: Cells) -> list[str]:
    names = [cell.strip() for cell in cells[: width(cells)]]
    # NumPy writes its header as a comment.
    return [names[0].removeprefix("# "), *names[1:]]


def named_header(rows: Sequence[Cells], wanted: Wanted) -> int | None:
    """The first row that holds the wanted columns, unless it only announces a later one."""
    names = {folded(name) for _, name in wanted}
    holding = (
        index
        for index, cells in enumerate(rows)
        if names and width(cells) and names <= set(map(folded, _names(cells)))
    )
    first = next(holding, None)
    if first is None:
        return None
    if not _is_remark(rows[first]):
        # A title such as 'Result, rig 4' holds a column's name too, but seldom in its place.
        likely = likely_header(rows) or 0
        if likely > first and likely in holding:
            here, there = (list(map(folded, _names(rows[i]))) for i in (first, likely))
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


def first_values(rows: Sequence[Cells], position: int) -> list[str]:
    """The filled cells at the top of a column."""
    cells = (folded(row[position]) for row in rows if len(row) > position)
    return [cell for cell in cells if cell]


def is_word_among_codes(cell: str, values: Iterable[str]) -> bool:
    """Whether it has no digit, while the other values are numbers, dates, codes or booleans."""
    others = set(values) - {cell}
    are_codes = all(_DIGIT.search(value) or value in _OUTCOMES for value in others)
    return bool(others) and are_codes and not _DIGIT.search(cell)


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
