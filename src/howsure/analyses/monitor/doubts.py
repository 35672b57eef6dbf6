"""Other readings of the rows, under which a watched test's verdict must also hold."""

from typing import NamedTuple

from howsure.call import shell_word
from howsure.effective import Effective
from howsure.errors import quoted
from howsure.notes import Note, Severity

BEYOND_CHANCE = 0.001
"""How seldom honest looks may be called uneven, since that can take a verdict away."""


class OtherReading(NamedTuple):
    code: str
    reading: str
    advice: str

    def note(self, whose: str = "") -> Note:
        """`whose` names the segments or groups, as in ' for A and B'."""
        text = f"It would be settled{whose}, but not {self.reading}. {self.advice}"
        return Note(self.code, text, Severity.WARNING)


UNEVEN_LOOKS = OtherReading(
    "overdispersed",
    "once it is allowed that the looks differ far more than chance",
    "Keep going, or add --independent if the trials in a look have nothing in common.",
)


def doubt_of(design: Effective) -> OtherReading:
    """For a design that the rows suggest."""
    column, otherwise = quoted(design.column), "--independent if that makes no difference"
    if design.option == "weight":
        advice = f"Weights need decide or compare. Or add {otherwise}."
        return OtherReading("weighted", f"if the rows are weighted by {column}", advice)
    return OtherReading(
        "repeated_items" if design.option == "item" else "clustered",
        f"once it is allowed that trials with the same {column} are alike",
        f"Add --item {shell_word(design.column)}, or {otherwise}.",
    )
