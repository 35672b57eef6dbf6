"""What is common to all that is watched: which verdicts were reached, and which still stand."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from howsure.call import shell_word
from howsure.decision.verdict import REFUTED, SUPPORTED, UNDECIDED, VERDICTS, Judgement
from howsure.effective import Effective
from howsure.errors import quoted
from howsure.lazy import lazy
from howsure.numerics.arrays import Bools, Floats, Ints

BEYOND_CHANCE = 0.001
"""How seldom honest looks may be called uneven, since that can take a verdict away."""


class Doubt(NamedTuple):
    """Another reading of the rows, under which a verdict must also hold."""

    code: str
    reading: str
    advice: str


UNEVEN_LOOKS = Doubt(
    "overdispersed",
    "once it is allowed that the looks differ far more than chance",
    "Keep going, or add --independent if the trials in a look have nothing in common.",
)


def doubt_of(design: Effective) -> Doubt:
    column, otherwise = quoted(design.column), "--independent if that makes no difference"
    if design.option == "weight":
        advice = f"Weights need decide or compare. Or add {otherwise}."
        return Doubt("weighted", f"if the rows are weighted by {column}", advice)
    return Doubt(
        "repeated_items" if design.option == "item" else "clustered",
        f"once it is allowed that trials with the same {column} are alike",
        f"Add --item {shell_word(design.column)}, or {otherwise}.",
    )


@dataclass(frozen=True, eq=False)
class Watch(ABC):
    """One claim or many: about a rate, about each segment's, or about each group's difference."""

    trials: Floats
    """The running total at each look."""
    designs: Sequence[Effective]
    """Those that the rows suggest."""
    independent: bool

    @lazy
    @abstractmethod
    def firsts(self) -> Ints:
        """For support and refutation (rows) of each claim, the first look that gave it, or -1."""

    @lazy
    @abstractmethod
    def now(self) -> Judgement:
        """What `decide` or `compare` says of all the data so far."""

    @abstractmethod
    def _other_readings(self, claims: Ints) -> Iterator[tuple[Doubt, Ints, Ints]]:
        """Each with those of these claims that it applies to, and its verdicts on them."""

    @lazy
    def reached(self) -> Ints:
        """The verdict that each claim reached first."""
        support, refutation = self.firsts
        is_refuted = (refutation >= 0) & ((support < 0) | (refutation < support))
        return np.where(is_refuted, REFUTED, np.where(support >= 0, SUPPORTED, UNDECIDED))

    @lazy
    def withdrawn(self) -> Bools:
        return np.asarray((self.reached != UNDECIDED) & (self.reached != self.now.verdict))

    @lazy
    def doubts(self) -> list[tuple[Doubt, Ints]]:
        """Each that takes a verdict away, and from which claims."""
        at_stake = np.flatnonzero((self.reached != UNDECIDED) & ~self.withdrawn)
        failed = (
            (doubt, claims[other != self.reached[claims]])
            for doubt, claims, other in (self._other_readings(at_stake) if at_stake.size else ())
        )
        return [(doubt, claims) for doubt, claims in failed if claims.size]

    @lazy
    def verdict(self) -> Ints:
        """The first that was reached, for as long as `now` and every other reading agree."""
        verdict = np.where(self.withdrawn, UNDECIDED, self.reached)
        for _, claims in self.doubts:
            verdict[claims] = UNDECIDED
        return verdict

    def settling_looks(self, claim: int = 0) -> dict[int, str]:
        """The first look that gave each verdict, in order."""
        firsts = zip(self.firsts[:, claim].tolist(), VERDICTS[:2], strict=True)
        return {look: verdict for look, verdict in sorted(firsts) if look >= 0}

    def settled_at(self, claim: int = 0) -> list[int | None]:
        """The trials at the first verdict, and at a later one that is its opposite."""
        trials = [int(self.trials[look]) for look in self.settling_looks(claim)]
        return [*trials, None, None][:2]

    def some_looks(self, most: int) -> Ints:
        """Spread evenly, with the last among them, and for one claim those that gave a verdict."""
        even = np.linspace(0, len(self.trials) - 1, most).round()
        settling = self.settling_looks() if len(self.verdict) == 1 else ()
        return np.unique([*even, *settling]).astype(np.int64)
