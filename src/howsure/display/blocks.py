"""What a result has to say, in a form that any renderer can show."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from howsure.call import Call
from howsure.display.chart import Chart

Tone = Literal["supported", "refuted", "undecided", "warning", "plain"]
Fact = tuple[str, str]
"""A short label, and what there is to say about it."""


@dataclass(frozen=True)
class Headline:
    """The answer, in a sentence or two."""

    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class _MayBeDetail:
    detail: bool = field(default=False, kw_only=True)
    """Whether a terminal leaves it out without --details. A report has everything."""


@dataclass(frozen=True)
class Text(_MayBeDetail):
    text: str


@dataclass(frozen=True)
class NextStep(_MayBeDetail):
    """Another analysis to run."""

    call: Call


@dataclass(frozen=True)
class Facts(_MayBeDetail):
    rows: Sequence[Fact]


@dataclass(frozen=True)
class Table(_MayBeDetail):
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""
    text_columns: Sequence[int] = (0,)
    """The columns of words, set flush left. The others hold figures."""
    on_screen: int | None = None
    """How many of the rows a terminal shows. A page has room for them all."""

    @classmethod
    def of(
        cls,
        columns: Mapping[str, Sequence[str]],
        caption: str = "",
        words: Sequence[str] = (),
        *,
        detail: bool = False,
    ) -> "Table":
        """From its columns by heading. The first, and those named in `words`, hold words."""
        flush_left = [i for i, name in enumerate(columns) if not i or name in words]
        rows = list(zip(*columns.values(), strict=True))
        return cls(list(columns), rows, caption, flush_left, detail=detail)


Block = Text | NextStep | Facts | Table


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
    assumptions: Sequence[str] = ()
    notes: Sequence[Text] = ()
    """Filled in from the result's notes, as are the warnings in the headline and charts."""
