"""Groups held against a control, in looks: stretches of time in which they ran side by side."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from howsure.analyses.monitor.watch import BEYOND_CHANCE, UNEVEN_LOOKS, Doubt, Watch, doubt_of
from howsure.counts import Counts
from howsure.data.timeline import Timeline
from howsure.decision.pair_rule import PairRule
from howsure.decision.pair_sequential import PairEProcess
from howsure.decision.verdict import REFUTED, SUPPORTED, UNDECIDED, Judgement
from howsure.errors import InputError
from howsure.lazy import lazy
from howsure.numerics.arrays import Floats, Ints, floats

MAX_GROUP_LOOKS = 2_000_000

_OWN_LOOK = 10
"""A moment with this many trials is a look by itself."""


@dataclass(frozen=True, eq=False)
class Pairs(Watch):
    """Its `trials` are those of all the groups."""

    rule: PairRule
    processes: list[PairEProcess]
    """For each group but the control."""
    totals: Counts
    control: int

    @classmethod
    def of(
        cls, rule: PairRule, timeline: Timeline, control: int, as_given: bool, independent: bool
    ) -> "Pairs":
        events, trials = _looks(timeline, as_given)
        groups, totals = list(zip(events, trials, strict=True)), timeline.totals
        against = groups.pop(control)
        processes = [PairEProcess(rule, against, each, len(groups)) for each in groups]
        running = trials.sum(axis=0).cumsum()
        return cls(running, totals.checks, independent, rule, processes, totals, control)

    @lazy
    def firsts(self) -> Ints:
        return np.array([[x.first(each) for x in self.processes] for each in (SUPPORTED, REFUTED)])

    @lazy
    def now(self) -> Judgement:
        y0, n0, y1, n1 = np.transpose([each.standardised() for each in self.processes])
        return self.rule.judge((y0, n0), (y1, n1))

    def _other_readings(self, claims: Ints) -> Iterator[tuple[Doubt, Ints, Ints]]:
        pairs = np.array([np.full_like(claims, self.control), claims + (claims >= self.control)])
        for design in self.designs:
            effects = sum(1 / design.trials[pairs]) / sum(1 / self.totals.trial_counts[pairs])
            watched = self._discounted(claims, np.maximum(effects, 1))
            control, group = zip(design.events[pairs], design.trials[pairs], strict=True)
            is_agreed = self.rule.judge(control, group).verdict == watched
            yield doubt_of(design), claims, np.where(is_agreed, watched, UNDECIDED)
        if self.independent:
            return
        spreads = np.array([self.processes[i].spread_between_looks(BEYOND_CHANCE) for i in claims])
        if (uneven := spreads > 1).any():
            yield UNEVEN_LOOKS, claims[uneven], self._discounted(claims[uneven], spreads[uneven])

    def _discounted(self, claims: Ints, dispersions: Floats) -> Ints:
        """The verdicts, if it takes so many trials to be worth one."""
        each = zip(claims, dispersions, strict=True)
        processes = [replace(self.processes[i], dispersion=size) for i, size in each]
        return replace(self, processes=processes, designs=(), independent=True).verdict


def _looks(timeline: Timeline, as_given: bool) -> tuple[Floats, Floats]:
    """The events and trials of each group (rows) in each whole look (columns).

    With `as_given`, each moment is a look. Otherwise runs of small moments are joined.
    A run's look ends when the trials so far pass 8, 18, 30, 44... That depends on no outcome, and
    later rows change no earlier look.
    """
    sizes, groups = np.bincount(timeline.moment, timeline.trials), len(timeline.totals)
    is_whole = (sizes >= _OWN_LOOK) | as_given
    running = np.cumsum(sizes)
    marks = np.arange(1, np.sqrt(running[-1]) + 1) * (groups / 2)
    passing = np.searchsorted(running, marks * (marks / (groups / 2) + 7))
    ends = is_whole | np.append(is_whole[1:], False)
    ends[passing[passing < len(ends)]] = True
    size = int(np.count_nonzero(ends))
    if size * groups > MAX_GROUP_LOOKS:
        raise InputError(
            f"There are {size:,} looks at {groups:,} groups, and the limit is "
            f"{MAX_GROUP_LOOKS:,} in all. Give --order a column of hours or days.",
            option="order",
        )
    look = np.cumsum(ends, dtype=np.int32)
    look -= ends
    cell = (look * groups)[timeline.moment] + timeline.segment
    events, trials = (
        floats(np.bincount(cell, each, (size + 1) * groups))[0].reshape(-1, groups).T
        for each in (timeline.events, timeline.trials)
    )
    # The last column has the trials that fill no look yet.
    return (events[:, :size], trials[:, :size]) if size else (0 * events, 0 * trials)
