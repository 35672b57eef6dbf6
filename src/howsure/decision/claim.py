"""A claim: that a rate is below a value, above one or between two, or better than another."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from howsure.distributions.base import Distribution
from howsure.distributions.betas import Betas
from howsure.distributions.lot import most_below
from howsure.errors import InputError, quoted
from howsure.numerics.arrays import Floats, Numbers
from howsure.numerics.beta import Point
from howsure.parsing import MAX_TRIALS, parse_probability, percent_text

_EXAMPLES = 'Write it like "p < 2%", "p > 0.9" or "45% < p < 55%".'
_MAX_CLAIM_LENGTH = 1000
# An end of 0 or 1 means that the claim has no end there. So where a claim about a lot does name 0%
# or 100%, that end is moved in by less than one unit of any lot, which changes no count.
_NONE, _ALL = 0.1 / MAX_TRIALS, 1 - 0.1 / MAX_TRIALS


@dataclass(frozen=True)
class Claim:
    """low < p < high. A one-sided claim has low 0 or high 1."""

    low: float = 0.0
    high: float = 1.0
    low_inclusive: bool = False
    high_inclusive: bool = False
    """These matter only where single rates have a chance, as in a finite lot."""

    @property
    def is_range(self) -> bool:
        return self.low > 0 and self.high < 1

    @property
    def is_below(self) -> bool:
        return self.low == 0

    @property
    def threshold(self) -> float:
        """The one value that a one-sided claim names."""
        return self.high if self.is_below else self.low

    @property
    def thresholds(self) -> list[float]:
        """The one or two values that the claim names."""
        return [end for end in (self.low, self.high) if 0 < end < 1]

    @property
    def sides(self) -> tuple["Claim", ...]:
        """For a range, the two one-sided claims that make it up."""
        if not self.is_range:
            return ()
        above = Claim(low=self.low, low_inclusive=self.low_inclusive)
        return above, Claim(high=self.high, high_inclusive=self.high_inclusive)

    @property
    def opposite(self) -> "Claim":
        if self.is_below:
            return Claim(low=self.high, low_inclusive=not self.high_inclusive)
        return Claim(high=self.low, high_inclusive=not self.low_inclusive)

    @property
    def words(self) -> str:
        """What follows 'the rate is'."""
        if self.is_range and not (self.low_inclusive or self.high_inclusive):
            return f"between {end_text(self.low)} and {end_text(self.high)}"
        if self.is_range:
            return " and ".join(side.words for side in self.sides)
        if self.high == _NONE or self.low == _ALL:
            return end_text(self.threshold)
        if self.is_below:
            return f"{'at most' if self.high_inclusive else 'below'} {end_text(self.high)}"
        return f"{'at least' if self.low_inclusive else 'above'} {end_text(self.low)}"

    def __str__(self) -> str:
        low, high = "=" * self.low_inclusive, "=" * self.high_inclusive
        if self.is_range:
            return f"{end_text(self.low)} <{low} p <{high} {end_text(self.high)}"
        return f"p {f'<{high}' if self.is_below else f'>{low}'} {end_text(self.threshold)}"

    def counts_in_lots(self, sizes: Numbers) -> tuple[Floats, Floats]:
        """The fewest and the most events that meet the claim, in a lot of each size."""
        too_few = most_below(self.low, sizes, inclusive=self.low > 0 and not self.low_inclusive)
        most = most_below(self.high, sizes, inclusive=self.high == 1 or self.high_inclusive)
        return too_few + 1, most

    def counts_in(self, size: int) -> tuple[int, int]:
        fewest, most = self.counts_in_lots(size)
        return int(fewest[0]), int(most[0])

    def fewest_to_break(self, size: int) -> int:
        """The fewest outcomes against a one-sided claim that make it false of a lot."""
        fewest, most = self.counts_in(size)
        return most - fewest + 1

    def facing(self, betas: Betas) -> tuple[Betas, Point]:
        """The distributions and threshold, mirrored if need be so that the claim is 'below'."""
        at = Point.at(self.threshold)
        return (betas, at) if self.is_below else (betas.mirrored, at.mirrored)

    def probability(self, distribution: Distribution) -> Floats:
        if self.is_range:
            inclusive = self.low_inclusive, self.high_inclusive
            return distribution.between(self.low, self.high, inclusive)
        if self.is_below:
            return distribution.below(self.high, inclusive=self.high_inclusive)
        return distribution.above(self.low, inclusive=self.low_inclusive)

    def complement(self, distribution: Distribution) -> Floats:
        """1 - probability, computed directly, so that it keeps its digits when small."""
        outside = [side.opposite.probability(distribution) for side in self.sides or [self]]
        return np.minimum(sum(outside), 1)


@dataclass(frozen=True)
class Superiority:
    """A group's rate beats the control's by more than the margin, which may be negative."""

    margin: float
    higher_is_better: bool
    sides: tuple[()] = ()

    @property
    def boundary(self) -> float:
        """The group's rate less the control's, at the edge of the claim."""
        return self.margin if self.higher_is_better else -self.margin

    def probability(self, distribution: Distribution) -> Floats:
        """From the distribution of the group's rate less the control's."""
        tail = distribution.above if self.higher_is_better else distribution.below
        return tail(self.boundary)


def end_text(end: float) -> str:
    """An end of a claim, as it was typed."""
    return percent_text(round(end) if end in (_NONE, _ALL) else end)


def parse_claim(value: object, *, of_lot: bool = False) -> Claim:
    """Only in a lot can a single rate have a chance, so that <= differs from <."""
    if isinstance(value, Claim):
        return value
    if not isinstance(value, str) or len(value) > _MAX_CLAIM_LENGTH:
        raise InputError(f"Cannot read {quoted(value)} as a claim. {_EXAMPLES}")
    return _read(value, of_lot)


@lru_cache(256)
def _read(value: str, of_lot: bool) -> Claim:
    text = value.replace("≤", "<=").replace("≥", ">=")
    if of_lot:
        text = re.sub(r"(?<![<>])=(?= *0 *%? *$)", "<=", text)
        text = re.sub(r"(?<![<>])=(?= *100 *% *$)", ">=", text)
    pieces = [piece.strip() for piece in re.split(r"([<>]=?)", text)]
    signs = {sign[0] for sign in pieces[1::2]}
    if signs == {">"}:
        pieces.reverse()
    terms = pieces[::2]
    layout = "".join("p" if term.lower() in ("p", "rate") else "#" for term in terms)
    if len(signs) != 1 or layout not in ("p#", "#p", "#p#"):
        raise InputError(f"Cannot read the claim {quoted(value)}. {_EXAMPLES}")
    what = f"the rate in the claim {quoted(value)}"
    low = parse_probability(terms[0], what, ends=True) if layout[0] == "#" else 0.0
    high = parse_probability(terms[-1], what, ends=True) if layout[-1] == "#" else 1.0
    low_inclusive = of_lot and layout[0] == "#" and "=" in pieces[1]
    high_inclusive = of_lot and layout[-1] == "#" and "=" in pieces[-2]
    # A bare 1 is more often a slip for 1% than a way to write 100%.
    if of_lot and "1" not in terms:
        if layout[0] == "#" and (low, low_inclusive) in ((0, False), (1, True)):
            low = _ALL if low else _NONE
        if layout[-1] == "#" and (high, high_inclusive) in ((0, True), (1, False)):
            high = _ALL if high else _NONE
    if low >= high or (low, high) == (0, 1):
        cause = "no rate can meet it" if low >= high else "every rate meets it"
        hint = " Did you mean 1%?" if "1" in terms else ""
        raise InputError(f"The claim {quoted(value)} cannot be tested: {cause}.{hint} {_EXAMPLES}")
    return Claim(low + 0.0, high, low > 0 and low_inclusive, high < 1 and high_inclusive)
