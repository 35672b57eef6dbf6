"""What the views of one rate, of segments and of groups have in common."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from howsure.display.chart import Axis, Marker
from howsure.display.formats import counted, number
from howsure.errors import quoted
from howsure.models import binomial
from howsure.numerics.arrays import Floats


class EvidenceScale(NamedTuple):
    """It ends where more evidence says nothing more, and would flatten the part that matters."""

    log_needed: float

    def axis(self, label: str) -> Axis:
        low, high = np.exp(self.log_limits).tolist()
        return Axis(f"{label} (log scale)", limits=(low, high), log=True)

    def marker(self, upright: bool) -> Marker:
        needed = np.exp(self.log_needed)
        return Marker(needed, f"Needed: {number(needed)}", upright=upright)

    def path(self, logs: ArrayLike) -> Floats:
        """From 1 before the first look. It may run off the chart."""
        return self.clipped(np.append(0, logs), beyond=5)

    def dots(self, logs: ArrayLike) -> Floats:
        """Kept just inside the chart."""
        return self.clipped(logs, beyond=-0.3)

    def clipped(self, logs: ArrayLike, beyond: float) -> Floats:
        low, high = self.log_limits
        return np.asarray(np.exp(np.clip(logs, low - beyond, high + beyond)))

    @property
    def log_limits(self) -> tuple[float, float]:
        return -max(self.log_needed, np.log(20)) - 1.5, 2 * self.log_needed + np.log(30)


def trials_axis(label: str, trials: int) -> Axis:
    return Axis(label, limits=(0, 1.02 * max(trials, 1)))


def settled_words(verdict: str, trials: int, finding: str, holds_gate: bool) -> str:
    text = f"{verdict.capitalize()} after {counted(trials, 'trial')}: {finding}."
    return text + " You can stop." * (not holds_gate)


def undecided_words(trials: int, claim: str, keep_going: bool) -> str:
    text = f"Undecided after {counted(trials, 'trial')}: it is not yet settled whether {claim}."
    return text + " Keep going, and run this again." * keep_going


def assumptions(unit: str, *others: str) -> list[str]:
    items = f"Each {quoted(unit)} is independent of the rest, and has had all its tries."
    return [
        "The trials are in the order they happened, and none was left out.",
        *(items if unit and each == binomial.INDEPENDENT else each for each in others),
    ]
