"""One rate or many, watched under one rule: which verdicts were reached, and which stand."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from howsure.analyses.monitor.doubts import BEYOND_CHANCE, UNEVEN_LOOKS, OtherReading, doubt_of
from howsure.data.timeline import Timeline
from howsure.decision.rule import Rule
from howsure.decision.sequential import EProcess
from howsure.decision.verdict import REFUTED, SUPPORTED, UNDECIDED, Judgement
from howsure.effective import Effective
from howsure.lazy import lazy
from howsure.numerics.arrays import Bools, Floats, Ints
from howsure.numerics.series import Drift, design_effects, positions, strongest_drifts
from howsure.priors.conflict import surprises
from howsure.priors.cost import check_seconds, seconds_for_posteriors
from howsure.priors.prior import DEFAULT_PRIOR


@dataclass(frozen=True, eq=False)
class Streams:
    """Streams of looks laid end to end. Stream i runs from `bounds[i]` up to `bounds[i + 1]`."""

    rule: Rule
    events: Floats
    trials: Floats
    """Each stream's own running totals."""
    bounds: Ints
    unit: str = ""
    """The column of items, where each counts as one trial."""
    designs: Sequence[Effective] = ()
    """Those that the rows suggest."""
    independent: bool = True

    @classmethod
    def of(cls, rule: Rule, timeline: Timeline, independent: bool) -> "Streams":
        events, trials, totals = timeline.events, timeline.trials, timeline.totals
        sizes = np.array([len(events)])
        if totals.segmented:
            # A segment with no trials gets one empty look.
            empty = np.flatnonzero(totals.trial_counts == 0)
            segment = np.append(timeline.segment, empty)
            order, sizes = np.argsort(segment, kind="stable"), np.bincount(segment)
            events, trials = (
                np.append(each, np.zeros(len(empty)))[order] for each in (events, trials)
            )
        bounds = np.append(0, np.cumsum(sizes))
        running = _running(events, trials, bounds)
        seconds = 3 * seconds_for_posteriors(rule.prior, *(x[bounds[1:] - 1] for x in running))
        check_seconds(seconds, f"watching {len(sizes):,} segments", "take a part with --where")
        return cls(rule, *running, bounds, timeline.unit, totals.checks, independent)

    @property
    def totals(self) -> tuple[Floats, Floats]:
        return self.events[self.bounds[1:] - 1], self.trials[self.bounds[1:] - 1]

    @lazy
    def firsts(self) -> Ints:
        """For each verdict (rows) and stream, the first look that gave it, or -1."""
        process, streams = EProcess(self.rule), (self.events, self.trials, self.bounds)
        return np.array([process.firsts(each, *streams) for each in (SUPPORTED, REFUTED)])

    @lazy
    def reached(self) -> Ints:
        """The verdict that each stream reached first."""
        support, refutation = self.firsts
        is_refuted = (refutation >= 0) & ((support < 0) | (refutation < support))
        return np.where(is_refuted, REFUTED, np.where(support >= 0, SUPPORTED, UNDECIDED))

    @lazy
    def now(self) -> Judgement:
        """What `decide` says of all the data so far."""
        return self.rule.judge(*self.totals)

    @lazy
    def withdrawn(self) -> Bools:
        return np.asarray((self.reached != UNDECIDED) & (self.reached != self.now.verdict))

    @lazy
    def doubts(self) -> list[tuple[OtherReading, Ints]]:
        """Each other reading of the rows that takes a verdict away, and from which streams."""
        at_stake = np.flatnonzero((self.reached != UNDECIDED) & ~self.withdrawn)
        failed = (
            (doubt, streams[other.verdict != self.reached[streams]])
            for doubt, streams, other in (self._other_readings(at_stake) if at_stake.size else ())
        )
        return [(doubt, streams) for doubt, streams in failed if streams.size]

    @lazy
    def verdict(self) -> Ints:
        """The first that was reached, for as long as `decide` on all the data agrees with it."""
        verdict = np.where(self.withdrawn, UNDECIDED, self.reached)
        for _, streams in self.doubts:
            verdict[streams] = UNDECIDED
        return verdict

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
        looks = self.bounds[streams][which] + place
        return Streams(
            self.rule, self.events[looks], self.trials[looks], np.append(0, sizes.cumsum())
        )

    def _other_readings(self, streams: Ints) -> Iterator[tuple[OtherReading, Ints, "Streams"]]:
        for design in self.designs:
            yield doubt_of(design), streams, self._worth(design, streams)
        if self.independent:
            return
        uneven, looks = [], []
        for stream in streams[(self.totals[1] > np.diff(self.bounds))[streams]]:
            own = slice(*self.bounds[stream : stream + 2])
            events, trials = (np.diff(each[own], prepend=0) for each in (self.events, self.trials))
            if (effects := design_effects(events, trials, BEYOND_CHANCE)) is not None:
                uneven.append(stream)
                looks.append([events / effects, trials / effects])
        if uneven:
            bounds = np.cumsum([0, *(len(events) for events, _ in looks)])
            events, trials = np.concatenate(looks, axis=1)
            other = Streams(self.rule, *_running(events, trials, bounds), bounds)
            yield UNEVEN_LOOKS, np.array(uneven), other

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
