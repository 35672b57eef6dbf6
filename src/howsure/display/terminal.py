"""A view as text for an 80-column terminal."""

import textwrap
from collections.abc import Iterator, Sequence

from howsure.display.blocks import Block, Command, Facts, Table, Text, Tone, View
from howsure.display.formats import printable, shell_word, shortened

WIDTH = 80
_GAP = "  "
_NARROWEST_NAME = 16
_BOLD, _RESET = "\x1b[1m", "\x1b[0m"
_COLOURS: dict[Tone, str] = {
    "supported": "\x1b[32m",
    "refuted": "\x1b[31m",
    "undecided": "\x1b[33m",
    "warning": "\x1b[33m",
    "plain": "",
}


def as_text(view: View, *, styled: bool = False) -> str:
    headline = wrapped(view.headline.text)
    if styled:
        headline = [f"{_BOLD}{_COLOURS[view.headline.tone]}{line}{_RESET}" for line in headline]
    parts = (view.answer, view.figures, view.prior, [Text(note) for note in view.notes])
    paragraphs = [headline, *(list(_part(blocks)) for blocks in parts if blocks)]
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
            case Command():
                yield from _command(block)
            case Facts():
                width = max(len(label) for label, _ in block.rows) + len(_GAP)
                for label, text in block.rows:
                    yield from wrapped(text, printable(label).ljust(width), " " * width)
            case Table():
                yield from [""] * (position > 0) + wrapped(block.caption) + _table(block)


def _command(command: Command) -> list[str]:
    """Broken only between options, with a backslash, so that it still pastes into a shell."""
    phrases: list[str] = []
    for word in (printable(shell_word(word)) for word in command.words):
        if phrases and phrases[-1].startswith("--") and " " not in phrases[-1] and word[:2] != "--":
            word = f"{phrases.pop()} {word}"
        phrases.append(word)
    lines = [" "]
    for phrase in phrases:
        if len(lines[-1]) + len(phrase) + 3 > WIDTH:
            lines[-1:] = [lines[-1] + " \\", "   "]
        lines[-1] += " " + phrase
    return lines


def _table(table: Table) -> list[str]:
    rows = [
        [printable(cell) for cell in row] for row in (table.columns, *table.rows[: table.on_screen])
    ]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    # Names give way before figures do.
    over = sum(widths) + len(_GAP) * (len(widths) - 1) - WIDTH
    if over > 0 and 0 in table.text_columns:
        room = widths[0] - over
        for row in rows:
            # If the table cannot fit in any case, there is no use in maiming them.
            row[0] = shortened(row[0], room if room >= _NARROWEST_NAME else 2 * _NARROWEST_NAME)
        widths[0] = max(_width(row[0]) for row in rows)

    def padded(column: int, cell: str) -> str:
        padding = " " * (widths[column] - _width(cell))
        return cell + padding if column in table.text_columns else padding + cell

    lines = [_GAP.join(padded(*each) for each in enumerate(row)).rstrip() for row in rows]
    unseen = len(table.rows) + 1 - len(rows)
    return lines + ["..."] * (unseen > 0)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
