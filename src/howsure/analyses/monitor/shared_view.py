"""What the views of one rate, of segments and of groups have in common."""

import numpy as np
from numpy.typing import ArrayLike

from howsure.analyses.monitor.result import Watched
from howsure.decision.verdict import VERDICTS
from howsure.display.blocks import Headline
from howsure.display.chart import Axis, Dots, Marker
from howsure.display.formats import counted, number
from howsure.errors import quoted
from howsure.models import binomial
from howsure.numerics.arrays import Floats
from howsure.results import wording

LOOKS_ON_SCREEN, ROWS_ON_SCREEN = 8, 24


class EvidenceScale:
    """It ends where more evidence says nothing more, and would flatten the part that matters."""

    def __init__(self, needed: float, label: str) -> None:
        self.needed = needed
        self.limits = np.exp(-1.5) / max(needed, 20), 30 * needed**2
        self.axis = Axis(f"{label} (log scale)", limits=self.limits, log=True)

    def marker(self, upright: bool = False) -> Marker:
        return Marker(self.needed, f"Needed: {number(self.needed)}", upright)

    def path(self, logs: ArrayLike) -> Floats:
        """From 1 before the first look. It may run off the chart."""
        return self.clipped(np.append(0, logs), beyond=5)

    def clipped(self, logs: ArrayLike, beyond: float = -0.3) -> Floats:
        """By default, to just inside the chart."""
        low, high = np.log(self.limits)
        return np.asarray(np.exp(np.clip(logs, low - beyond, high + beyond)))


def trials_axis(label: str, trials: int) -> Axis:
    return Axis(label, limits=(0, 1.02 * max(trials, 1)))


def verdict_dot(trials: int, height: ArrayLike, verdict: str) -> Dots:
    label = f"{verdict.capitalize()} after {trials:,} trials"
    return Dots(trials, height, label, wording.as_verdict(verdict))


def headline(r: Watched, text: str) -> Headline:
    return Headline(text, wording.worst(VERDICTS[each] for each in np.unique(r.watch.verdict)))


def verdict_words(r: Watched, trials: int, subject: str, claim: str) -> str:
    """For one claim: that `subject` is `claim`."""
    verdict, (stopped_at, _) = VERDICTS[r.watch.verdict[0]], r.watch.settled_at()
    if verdict == "undecided":
        text = f"it is not yet settled whether {subject} is {claim}."
        advice = " Keep going, and run this again." * (not r.holds_gate and not stopped_at)
        return f"Undecided after {counted(trials, 'trial')}: {text}{advice}"
    if verdict == "refuted":
        claim = claim.removeprefix("not ") if claim.startswith("not ") else f"not {claim}"
    text = (
        f"{verdict.capitalize()} after {counted(stopped_at or 0, 'trial')}: {subject} is {claim}."
    )
    return text + " You can stop." * (not r.holds_gate)


def assumptions(r: Watched, *others: str) -> list[str]:
    items = f"Each {quoted(r.unit)} is independent of the rest, and has had all its tries."
    return [
        "The trials are in the order they happened, and none was left out.",
        *(items if r.unit and each == binomial.INDEPENDENT else each for each in others),
    ]
