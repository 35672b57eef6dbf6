"""The reasons behind a verdict, as the notes that the headline shows and the gate reads."""

from collections.abc import Callable, Sequence

from howsure.decision.verdict import Judgement, Objection
from howsure.display.formats import chance, setting
from howsure.notes import Note, Severity
from howsure.numerics.arrays import Ints
from howsure.priors.conflict import SURPRISING
from howsure.priors.prior import Prior
from howsure.results.wording import capitalised


def verdict_notes(judgement: Judgement) -> list[Note]:
    """For one claim: why the verdict is not the probability's own, or does not pass."""
    notes = []
    for objection in judgement.objections:
        own, other, tau = judgement.probability[0], objection.probability[0], judgement.tau
        bar = f"{setting(tau)} is needed"
        if own < tau:
            bar = f"{setting(1 - tau)} or less is needed to refute it"
        finding = "it is too close to call"
        # An improper posterior's 0 or 1 is no figure to show, nor is one that seems to pass.
        if 0 < other < 1 and (other < tau if own >= tau else 1 - other < tau):
            finding = f"it is {chance(other, tau, 1 - tau)}, and {bar}"
        notes.append(_note(objection, f"But {objection.reading}, {finding}.", Severity.WARNING))
    return notes + reservation_notes(judgement.reservations, lambda _: "the claim")


def objection_notes(
    objections: Sequence[Objection],
    named: Callable[[Ints], str],
    severity: Severity = Severity.WARNING,
) -> list[Note]:
    """For many claims. `named` gives the words for some of them."""
    notes = []
    for each in objections:
        text = f"Undecided despite the chance: {named(each.rows)}. {capitalised(each.reading)}"
        notes.append(_note(each, f"{text}, it is too close to call.", severity))
    return notes


def reservation_notes(held: Sequence[Objection], named: Callable[[Ints], str]) -> list[Note]:
    notes = []
    for each in held:
        why = f"{capitalised(each.reading)}, the data do not support {named(each.rows)}"
        notes.append(_note(each, f"{why}, so this does not pass.", Severity.HOLDS_GATE))
    return notes


def conflict_notes(
    conflict: float | None, whose: str = "the prior", advice: str = ""
) -> list[Note]:
    if conflict is None or conflict >= SURPRISING:
        return []
    text = f"The data surprise {whose}: it gave such a count a chance of {chance(conflict, 0.01)}."
    return [Note("conflict", f"{text} {advice}".strip(), Severity.WARNING)]


def robust_advice(prior: Prior) -> str:
    """For a prior that the data surprise, unless it allows for that already."""
    return "" if "doubt" in prior.parts else "To allow for that, wrap it in robust(...)."


def _note(objection: Objection, text: str, severity: Severity) -> Note:
    return Note(objection.code, f"{text} {objection.advice}".strip(), severity)
