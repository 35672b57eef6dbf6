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
    higher: Floats
    """The number of items with d above zero."""
    lower: Floats
    rise: Floats
    """The sum of d where it is above zero."""
    fall: Floats
    """The sum of -d where d is below zero."""
    squares: Floats
    noise: Floats
    """The part of `squares` that comes from chance between repeats, as far as repeats show it."""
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
    checks: dict[str, Differences]
    """The same for each column that looks like a repeated item, but that nobody named."""
    worse: tuple[WorseItem, ...] | None
    """The worst first. None where the items have no names."""
    shows_noise: bool
    """Whether `Differences.noise` is known: it takes repeats, and a share that is their mean."""
