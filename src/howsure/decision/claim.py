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
        return (Claim(low=self.low), Claim(high=self.high)) if self.is_range else ()

    @property
    def opposite(self) -> "Claim":
        return Claim(low=self.high) if self.is_below else Claim(high=self.low)

    @property
    def words(self) -> str:
        """What follows 'the rate is'."""
        if self.is_range:
            return f"between {percent_text(self.low)} and {percent_text(self.high)}"
        return f"{'below' if self.is_below else 'above'} {percent_text(self.threshold)}"

    def __str__(self) -> str:
        if self.is_range:
            return f"{percent_text(self.low)} < p < {percent_text(self.high)}"
        return f"p {'<' if self.is_below else '>'} {percent_text(self.threshold)}"

    def facing(self, betas: Betas) -> tuple[Betas, Point]:
        """The distributions and threshold, mirrored if need be so that the claim is 'below'."""
        at = Point.at(self.threshold)
        return (betas, at) if self.is_below else (betas.mirrored, at.mirrored)

    def probability(self, distribution: Distribution) -> Floats:
        if self.is_range:
            return distribution.between(self.low, self.high)
        return distribution.below(self.high) if self.is_below else distribution.above(self.low)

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


def parse_claim(value: object) -> Claim:
    if isinstance(value, Claim):
        return value
    if not isinstance(value, str) or len(value) > _MAX_CLAIM_LENGTH:
        raise InputError(f"Cannot read {quoted(value)} as a claim. {_EXAMPLES}")
    return _read(value)


@lru_cache(256)
def _read(value: str) -> Claim:
    text = value.replace("≤", "<").replace("≥", ">")
    pieces = [piece.strip() for piece in re.split(r"([<>])=?", text)]
    terms, signs = pieces[::2], set(pieces[1::2])
    if signs == {">"}:
        terms.reverse()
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
    return Claim(low + 0.0, high)
