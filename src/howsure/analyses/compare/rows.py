"""The rows of a comparison's result, whichever model gave them."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from howsure.counts import Counts
from howsure.decision.leader import against_the_leader
from howsure.decision.pair_rule import PairRule
from howsure.decision.verdict import Judgement, judge
from howsure.distributions.betas import Betas
from howsure.models.fit import Check, Fit
from howsure.numerics.arrays import Floats
from howsure.results.designs import EffectiveCounts


class Group(NamedTuple):
    name: str
    events: float
    """A whole number, but for partial credit."""
    trials: int
    mean: float
    lower: float
    upper: float
    best: float | None
    expected_loss: float | None
    conflict: float | None
    observed: float | None
    """The rate in the data alone, by the design's own estimate where there is one."""
    units: int | None
    """The items, clusters or strata."""
    effective: EffectiveCounts | None

    def flat(self) -> dict[str, Any]:
        return _flat(self._asdict(), effective=EffectiveCounts._fields)


class Difference(NamedTuple):
    """The group's rate less the control's."""

    mean: float
    lower: float
    upper: float


class Ratio(NamedTuple):
    """The group's rate over the control's."""

    median: float
    lower: float
    upper: float


class Contrast(NamedTuple):
    name: str
    control: str
    probability: float
    verdict: str
    difference: Difference
    ratio: Ratio | None
    log_bf10: float | None
    equivalent: float | None
    """The chance that the difference is within `equivalent` either way."""
    won: int | None = None
    lost: int | None = None
    tied: int | None = None

    def flat(self) -> dict[str, Any]:
        return _flat(self._asdict(), difference=Difference._fields, ratio=Ratio._fields)


class ContrastCheck(NamedTuple):
    """A group's difference from the control, under a design that the rows suggest."""

    code: str
    column: str
    option: str
    lower: float
    upper: float
    probability: float
    name: str


class ComparisonRequest(NamedTuple):
    rule: PairRule
    level: float
    equivalent: float | None
    is_leaderboard: bool

    def judge(self, fit: Fit, probability: Floats | None = None) -> Judgement:
        judged = judge(fit, self.rule.claim, self.rule.tau, probability)
        return against_the_leader(judged) if self.is_leaderboard else judged


class Figures(NamedTuple):
    groups: tuple[Group, ...]
    contrasts: tuple[Contrast, ...]
    judgement: Judgement
    """Its fit has each contrast's difference."""
    posteriors: Betas
    row_checks: Sequence[tuple[str, str, Check]]
    """Each with the option and the column that it tries."""


def groups_of(
    names: Sequence[str],
    counts: Counts,
    posteriors: Betas,
    level: float,
    *rest: Sequence[float | None],
) -> tuple[Group, ...]:
    """`rest` are the columns `best`, `expected_loss` and `conflict`."""
    design, nothing = counts.effective, [None] * len(names)
    events = counts.event_sums.tolist()
    trials = counts.trial_counts.tolist()
    observed = [y / n if n else None for y, n in zip(events, trials, strict=True)]
    units: Sequence[int | None] = nothing
    worth: Sequence[EffectiveCounts | None] = nothing
    if design:
        observed = [None if math.isnan(each) else each for each in design.observed.tolist()]
        units = nothing if design.units is None else design.units.tolist()
        worth = list(map(EffectiveCounts, design.events.tolist(), design.trials.tolist()))
    rates = (each.tolist() for each in (posteriors.mean, *posteriors.central_interval(level)))
    return tuple(map(Group, names, events, trials, *rates, *rest, observed, units, worth))


def _flat(row: dict[str, Any], **nested: Sequence[str]) -> dict[str, Any]:
    for key, fields in nested.items():
        parts = row.pop(key) or [None] * len(fields)
        row |= {f"{key}_{field}": part for field, part in zip(fields, parts, strict=True)}
    return row
