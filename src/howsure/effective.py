"""What trials that are not independent are worth, in independent ones."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from howsure.numerics.arrays import Floats, Ints


class JudgeAccuracy(NamedTuple):
    """How often a judge's call agrees with the truth, over all rows."""

    checked: int
    sensitivity: float | None
    """The share of true events that it calls events."""
    specificity: float | None


@dataclass(frozen=True, eq=False)
class Effective:
    """Effective counts under one sampling design. Each array has an element per segment."""

    option: str
    """The option that asks for this design: item, cluster, weight, strata, truth or within."""
    column: str
    """Empty for rows of counts that no column names."""
    events: Floats
    trials: Floats
    observed: Floats
    """The design's own estimate of the rate."""
    units: Ints | None
    """The items, clusters or strata."""
    assumptions: tuple[str, ...]
    """In place of the assumption that the trials are independent."""
    rate_of: str = ""
    """Whose rate this is, where it is not a trial's: such as "the average item"."""
    most_trials: Floats | None = None
    """For items and clusters: about what these same units would be worth with endless repeats."""
    judge: JudgeAccuracy | None = None
    options: tuple[tuple[str, str], ...] = ()
    """Every option that makes up the design, with its column."""
    unit: str = ""
    """What `units` counts: an item, a cluster or a stratum."""
    shared: bool = False
    """Whether clusters hold several groups. The counts are then scaled for the differences."""

    @property
    def unit_plural(self) -> str:
        return "strata" if self.unit == "stratum" else self.unit and f"{self.unit}s"


def side_by_side(
    events: Sequence[int], trials: Sequence[int], *designs: Mapping[int, Effective]
) -> Effective:
    """Single counts as segments. Each has the first design given for its place, or else none."""
    parts = ChainMap(*map(dict, designs))
    first = next(iter(designs[0].values()))
    hits, tries = np.array([events, trials], np.float64)
    observed = np.divide(hits, tries, out=np.full(len(tries), np.nan), where=tries > 0)
    units = np.array(trials, np.int64)
    for at, part in parts.items():
        hits[at], tries[at], observed[at] = part.events[0], part.trials[0], part.observed[0]
        units[at] = units[at] if part.units is None else part.units[0]
    said = dict.fromkeys(line for part in parts.values() for line in part.assumptions)
    return replace(
        first,
        events=hits,
        trials=tries,
        observed=observed,
        units=None if first.units is None else units,
        assumptions=tuple(said),
        most_trials=None,
        judge=None,
    )
