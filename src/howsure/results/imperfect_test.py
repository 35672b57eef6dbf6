"""An imperfect test: the JSON, the notes and the words that results give of it."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from howsure.display.formats import rate, setting
from howsure.models.imperfect_test import Accuracy, ImperfectTest, VarianceShares
from howsure.notes import Note, Severity
from howsure.numerics.arrays import Floats, Ints

# Readings this unlikely at any true rate say that the test's stated accuracy is wrong.
_UNBELIEVABLE = 0.001


class TestSummary(NamedTuple):
    sensitivity: Accuracy
    specificity: Accuracy
    corrected: float | None
    """The usual correction (Rogan and Gladen's) of `observed`, which may lie outside 0 to 1."""
    doubt: VarianceShares
    narrowed_most_by: str
    """The sample that it would help most to double: trials, sensitivity or specificity."""

    @classmethod
    def of(cls, test: ImperfectTest, observed: float | None, doubt: VarianceShares) -> Self:
        corrected = None if observed is None else test.corrected(observed)
        largest = VarianceShares._fields[int(np.argmax(doubt))]
        return cls(test.sensitivity, test.specificity, corrected, doubt, largest)


def accuracy_notes(
    test: ImperfectTest, events: Floats, trials: Floats, where: Callable[[Ints], str]
) -> list[Note]:
    """Where the readings lie beyond what any true rate would give."""
    ends = (
        ("Far fewer read as events{} than false alarms alone would give", "--specificity"),
        ("Far more read as events{} than the test would find if all were", "--sensitivity"),
    )
    notes, tails = [], test.chances_at_the_ends(events, trials)
    for chances, (finding, option) in zip(tails, ends, strict=True):
        if (rows := np.flatnonzero(chances < _UNBELIEVABLE / len(chances))).size:
            text = f"{finding.format(where(rows))}, so {option} does not fit these data."
            advice = "Check it before you use this answer."
            notes.append(Note("accuracy_conflict", f"{text} {advice}", Severity.HOLDS_GATE))
    return notes


def accuracy_words(test: TestSummary) -> str:
    finds, clears = (
        setting(each.rate) if each.checked is None else f"{each.right:,} of {each.checked:,}"
        for each in test[:2]
    )
    text = (
        f"This allows for a test that finds {finds} true events, and clears {clears} true "
        "non-events."
    ).replace("% true", "% of true")
    if test.corrected is None or 0 <= test.corrected <= 1:
        return text
    finding = (
        "Fewer read as events than false alarms alone would give"
        if test.corrected < 0
        else "More read as events than it would find if all were"
    )
    return f"{text} {finding}, so the usual correction gives an impossible {rate(test.corrected)}."


def narrowing_words(test: TestSummary) -> str:
    if test.doubt.trials == 1:
        return "The test's accuracy is taken as known, so only more trials would narrow the answer."
    advice, source = {
        "trials": ("run more trials, rather than check the test further", "their small number"),
        "sensitivity": ("check the test on more known events", "its sensitivity"),
        "specificity": ("check the test on more known non-events", "its specificity"),
    }[test.narrowed_most_by]
    rival = ", rather than run more trials" * (test.narrowed_most_by != "trials")
    share = f"About {max(test.doubt):.0%}" if max(test.doubt) < 0.99 else "Nearly all"
    return f"To narrow the answer most, {advice}{rival}. {share} of the doubt comes from {source}."
