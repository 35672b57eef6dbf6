"""What a result has to say, in a form that any renderer can show."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from howsure.display.chart import Chart

Tone = Literal["supported", "refuted", "undecided", "warning", "plain"]


@dataclass(frozen=True)
class Headline:
    """The answer, in a sentence or two."""

    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Command:
    """A command to copy, as its words."""

    words: Sequence[str]


@dataclass(frozen=True)
class Facts:
    rows: Sequence[tuple[str, str]]
    """A short label and what there is to say about it."""


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""
    text_columns: Sequence[int] = (0,)
    """The columns of words, set flush left. The others hold figures."""
    on_screen: int | None = None
    """How many of the rows a terminal shows. A page has room for them all."""

    @classmethod
    def of(
        cls, columns: Mapping[str, Sequence[str]], caption: str = "", words: Sequence[str] = ()
    ) -> "Table":
        """From its columns by heading. The first, and those named in `words`, hold words."""
        flush_left = [
            position for position, name in enumerate(columns) if not position or name in words
        ]
        return cls(list(columns), list(zip(*columns.values(), strict=True)), caption, flush_left)


Block = Text | Command | Facts | Table


@dataclass(frozen=True)
class View:
    """A result's one description. Each renderer lays the parts out in its own order."""

    title: str
    headline: Headline
    charts: Callable[[], Sequence[Chart]]
    """The main chart first. Their curves are worked out only when something draws them."""
    answer: Sequence[Block] = ()
    figures: Sequence[Block] = ()
    prior: Sequence[Block] = ()
    notes: Sequence[str] = ()
    assumptions: Sequence[str] = ()
    """Left out of the terminal, where the answer has to fit on a screen."""
