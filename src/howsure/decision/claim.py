"""A claim: that a rate is below a value, above one or between two, or better than another."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from howsure.distributions.base import Distribution
from howsure.distributions.betas import Betas
from howsure.errors import InputError, quoted
from howsure.numerics.arrays import Floats
from howsure.numerics.beta import Point
from howsure.parsing import parse_probability, percent_text

_EXAMPLES = 'Write it like "p < 2%", "p > 0.9" or "45% < p < 55%".'
_MAX_CLAIM_LENGTH = 1000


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
        return (self._above, self._below) if self.is_range else ()

    @property
    def opposite(self) -> "Claim":
        if self.is_below:
            return Claim(low=self.high, low_inclusive=not self.high_inclusive)
        return Claim(high=self.low, high_inclusive=not self.low_inclusive)

    @property
    def strict(self) -> "Claim":
        return Claim(self.low, self.high)

    @property
    def _above(self) -> "Claim":
        return Claim(low=self.low, low_inclusive=self.low_inclusive)

    @property
    def _below(self) -> "Claim":
        return Claim(high=self.high, high_inclusive=self.high_inclusive)

    @property
    def words(self) -> str:
        """What follows 'the rate is'."""
        if self.is_range and self == self.strict:
            return f"between {percent_text(self.low)} and {percent_text(self.high)}"
        if self.is_range:
            return f"{self._above.words} and {self._below.words}"
        if self.is_below:
            return f"{'at most' if self.high_inclusive else 'below'} {percent_text(self.high)}"
        return f"{'at least' if self.low_inclusive else 'above'} {percent_text(self.low)}"

    def __str__(self) -> str:
        low, high = "=" * self.low_inclusive, "=" * self.high_inclusive
        if self.is_range:
            return f"{percent_text(self.low)} <{low} p <{high} {percent_text(self.high)}"
        return f"p {f'<{high}' if self.is_below else f'>{low}'} {percent_text(self.threshold)}"

    def facing(self, betas: Betas) -> tuple[Betas, Point]:
        """The distributions and threshold, mirrored if need be so that the claim is 'below'."""
        at = Point.at(self.threshold)
        return (betas, at) if self.is_below else (betas.mirrored, at.mirrored)

    def probability(self, distribution: Distribution) -> Floats:
        if self.is_range:
            return distribution.between(
                self.low, self.high, (self.low_inclusive, self.high_inclusive)
            )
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


def parse_claim(value: object, *, exact: bool = False) -> Claim:
    """Only with `exact` does <= differ from <."""
    if isinstance(value, Claim):
        return value
    if not isinstance(value, str) or len(value) > _MAX_CLAIM_LENGTH:
        raise InputError(f"Cannot read {quoted(value)} as a claim. {_EXAMPLES}")
    return _read(value) if exact else _read(value).strict


@lru_cache(256)
def _read(value: str) -> Claim:
    text = value.replace("≤", "<=").replace("≥", ">=")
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
    if low >= high or (low, high) == (0, 1):
        cause = "no rate can meet it" if low >= high else "every rate meets it"
        hint = " Did you mean 1%?" if "1" in terms else ""
        raise InputError(f"The claim {quoted(value)} cannot be tested: {cause}.{hint} {_EXAMPLES}")
    return Claim(low + 0.0, high, low > 0 and "=" in pieces[1], high < 1 and "=" in pieces[-2])
