"""A view as text for an 80-column terminal."""

import textwrap
from collections.abc import Iterator, Sequence

from howsure.call import is_windows, shell_word
from howsure.display.blocks import Block, Facts, NextStep, Table, Text, Tone, View
from howsure.display.formats import printable, printed_length

WIDTH = 80
_GAP = "  "
_BOLD, _RESET = "\x1b[1m", "\x1b[0m"
_COLOURS: dict[Tone, str] = {
    "supported": "\x1b[32m",
    "refuted": "\x1b[31m",
    "undecided": "\x1b[33m",
    "warning": "\x1b[33m",
    "plain": "",
}


def as_text(view: View, *, brief: bool = False, details: bool = False, styled: bool = False) -> str:
    headline = wrapped(view.headline.text)
    if styled:
        headline = [f"{_BOLD}{_COLOURS[view.headline.tone]}{line}{_RESET}" for line in headline]
    assumed = [Text(f"Assumed: {' '.join(view.assumptions)}", detail=True)] * bool(view.assumptions)
    parts = () if brief else (view.answer, view.figures, view.prior, view.notes, assumed)
    shown = ([block for block in part if details or not block.detail] for part in parts)
    paragraphs = [headline, *(list(_part(blocks)) for blocks in shown if blocks)]
    return "\n\n".join("\n".join(lines) for lines in paragraphs)


def wrapped(text: str, first: str = "", rest: str = "") -> list[str]:
    return textwrap.wrap(
        printable(text),
        WIDTH,
        initial_indent=first,
        subsequent_indent=rest,
        break_on_hyphens=False,
        break_long_words=False,
    )


def _part(blocks: Sequence[Block]) -> Iterator[str]:
    for position, block in enumerate(blocks):
        match block:
            case Text():
                yield from wrapped(block.text)
            case NextStep():
                yield from _command(block.call.words() or [])
            case Facts():
                width = max((len(label) for label, _ in block.rows), default=0) + len(_GAP)
                for label, text in block.rows:
                    yield from wrapped(text, printable(label).ljust(width), " " * width)
            case Table():
                yield from [""] * (position > 0) + wrapped(block.caption) + _table(block)


def _command(words: Sequence[str]) -> list[str]:
    """Broken only between options, with a backslash, so that it still pastes into a shell."""
    phrases: list[str] = []
    for word in (printable(shell_word(word)) for word in words):
        if phrases and phrases[-1].startswith("--") and " " not in phrases[-1] and word[:2] != "--":
            word = f"{phrases.pop()} {word}"
        phrases.append(word)
    lines = [" "]
    for phrase in phrases:
        # Windows' two shells continue a line in different ways, so there it stays on one.
        if len(lines[-1]) + len(phrase) + 3 > WIDTH and not is_windows():
            lines[-1:] = [lines[-1] + " \\", "   "]
        lines[-1] += " " + phrase
    return lines


def _table(table: Table) -> list[str]:
    rows = [
        [printable(cell) for cell in row] for row in (table.columns, *table.rows[: table.on_screen])
    ]
    widths = [max(map(printed_length, column)) for column in zip(*rows, strict=True)]
    # A name that does not fit beside its figures gets a line of its own above them.
    if (over := sum(widths) + len(_GAP) * (len(widths) - 1) - WIDTH) > 0:
        room = max(widths[0] - over, printed_length(rows[0][0]))
        widths[0] = max(printed_length(row[0]) for row in rows if printed_length(row[0]) <= room)

    def padded(column: int, cell: str) -> str:
        padding = " " * (widths[column] - printed_length(cell))
        return cell + padding if column in table.text_columns else padding + cell

    lines = []
    for row in rows:
        if printed_length(row[0]) > widths[0]:
            lines += textwrap.wrap(row[0], WIDTH)
            row[0] = ""
        lines.append(_GAP.join(padded(*each) for each in enumerate(row)).rstrip())
    unseen = len(table.rows) + 1 - len(rows)
    return lines + ["..."] * (unseen > 0)
