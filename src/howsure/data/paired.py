"""What is kept of the same items, put through two or more systems: a few sums for each system."""

from dataclasses import dataclass
from typing import NamedTuple

from howsure.counts import Counts
from howsure.numerics.arrays import Floats


class Differences(NamedTuple):
    """Sums over the items of d, a system's share of events less the control's.

    Each has an element for every system but the control.
    """

    items: Floats
    total: Floats
    """The items' weights, scaled so that the heaviest is 1. The sums of d are weighted alike."""
    higher: Floats
    """The number of items with d above zero."""
    lower: Floats
    rise: Floats
    """The sum of d where it is above zero."""
    fall: Floats
    """The sum of -d where d is below zero."""
    spread: Floats
    """The sum of squares about the mean of d."""
    noise: Floats
    """The part of `spread` that comes from chance between repeats, as far as repeats show it."""
    disagree: Floats
    """The number of items on which one try by each of the two is expected to differ."""


class WorseItem(NamedTuple):
    item: str
    name: str
    """The system that did worse than the control."""
    control_rate: float
    rate: float


@dataclass(frozen=True)
class Paired:
    counts: Counts
    """Each system's own, with effective counts if there are repeats or partial credit."""
    control: int
    differences: Differences
    checks: dict[tuple[str, str], Differences]
    """The same for each option and column that the rows suggest, but that nobody named."""
    worse: tuple[WorseItem, ...] | None
    """The worst first. None where the items have no names."""
    shows_noise: bool
    """Whether `Differences.noise` is known: it takes repeats, and a share that is their mean."""
    is_weighted: bool
