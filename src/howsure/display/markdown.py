"""A view as GitHub's Markdown, for a pull request or a job summary."""

import re
from collections.abc import Iterable, Iterator

from howsure.display.blocks import Block, Facts, NextStep, Table, Text, Tone, View
from howsure.display.formats import printable

# A comment on a pull request may have 65,536 characters.
MAX_ROWS = 50
_SIGNS: dict[Tone, str] = {
    "supported": "\N{WHITE HEAVY CHECK MARK} ",
    "refuted": "\N{CROSS MARK} ",
    "undecided": "\N{WARNING SIGN}\N{VARIATION SELECTOR-16} ",
    "warning": "\N{WARNING SIGN}\N{VARIATION SELECTOR-16} ",
    "plain": "",
}
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$#]|^[-+=]\B|(?<=\d)[.)](?= )")
# GitHub finds mentions, references, addresses and emoji after it has undone the backslashes.
_LINK_STARTS = re.compile(r"(?i)(?<=[@#:])(?=[\w/+])|(?<=www)(?=\.)|(?<=\bgh)(?=-\d)")


def as_markdown(view: View, *, brief: bool = False) -> str:
    headline = f"{_SIGNS[view.headline.tone]}**{escaped(view.headline.text)}**"
    paragraphs = [f"### {escaped(view.title)}", headline]
    if not brief:
        blocks = [*view.answer, *view.figures, *view.prior, *view.notes]
        paragraphs += _paragraphs(each for each in blocks if not each.detail)
        details = list(_paragraphs(each for each in blocks if each.detail))
        if view.assumptions:
            details += ["This assumes:", _bullets(map(escaped, view.assumptions))]
        if details:
            paragraphs += ["<details><summary>Details</summary>", *details, "</details>"]
    # Ending on a line break keeps one answer apart from the next in a summary that they share.
    return "\n\n".join(paragraphs) + "\n"


def escaped(text: str) -> str:
    """`text` so that it shows as it is: no markup, no link, and nobody notified."""
    parts = _LINK_STARTS.split(printable(text).strip())
    return "&#8203;".join(_MARKUP.sub(_backslashed, part) for part in parts)


def _backslashed(found: re.Match[str]) -> str:
    # Digits and a point start a list only at the start of a line.
    if found[0] in ".)" and not found.string[: found.start()].isdigit():
        return found[0]
    return f"\\{found[0]}"


def _paragraphs(blocks: Iterable[Block]) -> Iterator[str]:
    for block in blocks:
        match block:
            case Text():
                yield escaped(block.text)
            case Facts():
                yield _bullets(f"**{escaped(name)}:** {escaped(text)}" for name, text in block.rows)
            case NextStep():
                # Indented code has no closing fence for the text to imitate.
                yield f"<!-- -->\n\n    {printable(block.call.command() or block.call.python())}"
            case Table():
                yield from _table(block)


def _bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _table(table: Table) -> Iterator[str]:
    if table.caption:
        yield escaped(table.caption)
    rule = [":--" if i in table.text_columns else "--:" for i in range(len(table.columns))]
    head, *body = ([*map(escaped, row)] for row in (table.columns, *table.rows[:MAX_ROWS]))
    yield "\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *body))
    if len(table.rows) > MAX_ROWS:
        yield f"And {len(table.rows) - MAX_ROWS:,} more."
