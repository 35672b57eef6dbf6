"""One rate or many, each a stream of looks that is watched under the same rule."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from howsure.analyses.monitor.watch import BEYOND_CHANCE, UNEVEN_LOOKS, Doubt, Watch, doubt_of
from howsure.data.timeline import Timeline
from howsure.decision.rule import Rule
from howsure.decision.sequential import EProcess
from howsure.decision.verdict import REFUTED, SUPPORTED, Judgement
from howsure.effective import Effective
from howsure.lazy import lazy
from howsure.numerics.arrays import Floats, Ints
from howsure.numerics.series import Drift, design_effects, positions, strongest_drifts
from howsure.priors.conflict import surprises
from howsure.priors.cost import check_seconds, seconds_for_posteriors
from howsure.priors.prior import DEFAULT_PRIOR


@dataclass(frozen=True, eq=False)
class Streams(Watch):
    """Laid end to end, each with its own running totals."""

    events: Floats
    bounds: Ints
    """Stream i runs from `bounds[i]` up to `bounds[i + 1]`."""
    rule: Rule

    @classmethod
    def of(cls, rule: Rule, timeline: Timeline, independent: bool) -> "Streams":
        events, trials, totals = timeline.events, timeline.trials, timeline.totals
        sizes = np.array([len(events)])
        if totals.segmented:
            # A segment with no trials gets one empty look.
            empty = np.flatnonzero(totals.trial_counts == 0)
            segment = np.append(timeline.segment, empty)
            order, sizes = np.argsort(segment, kind="stable"), np.bincount(segment)
            events, trials = (np.pad(each, (0, len(empty)))[order] for each in (events, trials))
        bounds = np.append(0, np.cumsum(sizes))
        events, trials = _running(events, trials, bounds)
        streams = cls(trials, totals.checks, independent, events, bounds, rule)
        seconds = 3 * seconds_for_posteriors(rule.prior, *streams.totals)
        check_seconds(seconds, f"watching {len(sizes):,} segments", "take a part with --where")
        return streams

    @property
    def totals(self) -> tuple[Floats, Floats]:
        return self.events[self.bounds[1:] - 1], self.trials[self.bounds[1:] - 1]

    @lazy
    def firsts(self) -> Ints:
        process, streams = EProcess(self.rule), (self.events, self.trials, self.bounds)
        return np.array([process.firsts(each, *streams) for each in (SUPPORTED, REFUTED)])

    @lazy
    def now(self) -> Judgement:
        return self.rule.judge(*self.totals)

    @lazy
    def drifts(self) -> dict[int, Drift]:
        return strongest_drifts(self.events, self.trials, self.bounds)

    @lazy
    def carried_by_prior(self) -> Ints:
        """The streams that only a prior which their data surprise supports."""
        streams = np.flatnonzero((self.verdict == SUPPORTED) & self.rule.prior.is_informative)
        if streams.size:
            streams = streams[surprises(self.rule.prior, *(x[streams] for x in self.totals))]
        if not streams.size:
            return streams
        alone = replace(self._some(streams), rule=replace(self.rule, prior=DEFAULT_PRIOR))
        return np.asarray(streams[alone.verdict != SUPPORTED])

    def _some(self, streams: Ints) -> "Streams":
        """These streams, taken as independent trials."""
        sizes = np.diff(self.bounds)[streams]
        which, place = positions(sizes)
        looks, bounds = self.bounds[streams][which] + place, np.append(0, sizes.cumsum())
        return Streams(self.trials[looks], (), True, self.events[looks], bounds, self.rule)

    def _other_readings(self, claims: Ints) -> Iterator[tuple[Doubt, Ints, Ints]]:
        for design in self.designs:
            yield doubt_of(design), claims, self._worth(design, claims).verdict
        if self.independent:
            return
        uneven, looks = [], []
        for stream in claims[(self.totals[1] > np.diff(self.bounds))[claims]]:
            own = slice(*self.bounds[stream : stream + 2])
            events, trials = (np.diff(each[own], prepend=0) for each in (self.events, self.trials))
            if (effects := design_effects(events, trials, BEYOND_CHANCE)) is not None:
                uneven.append(stream)
                looks.append([np.cumsum(events / effects), np.cumsum(trials / effects)])
        if uneven:
            events, trials = np.concatenate(looks, axis=1)
            other = replace(self._some(np.array(uneven)), events=events, trials=trials)
            yield UNEVEN_LOOKS, np.array(uneven), other.verdict

    def _worth(self, design: Effective, streams: Ints) -> "Streams":
        """These streams, scaled so that they end at the design's effective counts."""
        some = self._some(streams)

        def scaled(running: Floats, effective: Floats) -> Floats:
            share = effective[streams] / np.maximum(running[some.bounds[1:] - 1], 1)
            return running * np.repeat(share, np.diff(some.bounds))

        events = scaled(some.events, design.events)
        others = scaled(some.trials - some.events, design.trials - design.events)
        return replace(some, events=events, trials=events + others)


def _running(events: Floats, trials: Floats, bounds: Ints) -> tuple[Floats, Floats]:
    y, n = np.cumsum(events), np.cumsum(trials)
    if len(bounds) == 2:
        return y, n
    y, n = (x - np.repeat(np.append(0, x)[bounds[:-1]], np.diff(bounds)) for x in (y, n))
    # Shares of events do not add up exactly.
    return np.clip(y, 0, n), n
