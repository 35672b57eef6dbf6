"""Counts by period, as a problem whose model gives the rate now."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from howsure.analyses.modelling import Problem
from howsure.analyses.trend.history import History
from howsure.data.timeline import Timeline
from howsure.errors import InputError, quoted
from howsure.models import binomial
from howsure.models.fit import Model
from howsure.models.trend.course import Course
from howsure.models.trend.model import model
from howsure.notes import Note, Severity
from howsure.numerics.arrays import Floats
from howsure.priors.prior import Pooled, Prior

MAX_SEGMENTS = 10_000
MAX_SEGMENT_PERIODS = 2_000_000
MAX_BETAS, MAX_SEGMENT_BETAS = 1_000_000, 6_000_000
"""Periods times the prior's components: in one series, and in all."""
_LONG_GAP = 50


@dataclass(frozen=True, kw_only=True)
class TrendProblem(Problem):
    timeline: Timeline
    change: float | None
    independent: bool
    _courses: dict[Prior, list[Course]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        segments, periods = self._shape
        if segments > MAX_SEGMENTS or segments * periods > MAX_SEGMENT_PERIODS:
            raise InputError(
                f"There are {segments:,} segments of {periods:,} periods, and the limit is "
                f"{MAX_SEGMENTS:,} segments and {MAX_SEGMENT_PERIODS:,} periods in all. Make the "
                "periods longer with --per, or take a part with --where.",
                option="by",
            )

    @property
    def is_plain(self) -> bool:
        return False

    @property
    def has_outlook(self) -> bool:
        return False

    def model(self, prior: Prior | Pooled) -> Model:
        assert isinstance(prior, Prior)
        fitted = model(self.courses(prior), self.counts)
        if not (unit := self.timeline.unit):
            return fitted
        units = (
            f"Each {quoted(unit)} is independent of the rest. It counts as one trial at most, in a "
            "period and in the rate now."
        )
        assumed = [units if each == binomial.INDEPENDENT else each for each in fitted.assumptions]
        return replace(fitted, assumptions=assumed)

    def courses(self, prior: Prior) -> list[Course]:
        """One for each segment."""
        if prior not in self._courses:
            self._check_size(len(prior.components))
            timeline, units = self.timeline, [None] * len(self.counts)
            if timeline.last_seen is not None:
                units = list(self._spread(timeline.last_seen)[:, ::-1].cumsum(axis=1)[:, ::-1])
            series = zip(self._spread(timeline.events), self._spread(timeline.trials), strict=True)
            courses = [
                Course(*counts, prior, self.change, self.independent, since)
                for counts, since in zip(series, units, strict=True)
            ]
            self._check_size(max(len(each.new_rates.a) for each in courses))
            self._courses[prior] = courses
        return self._courses[prior]

    def histories(self, prior: Prior, level: float) -> list[History]:
        timeline = self.timeline
        events, trials = map(self._spread, timeline.raw or (timeline.events, timeline.trials))
        segments = zip(self.courses(prior), events, trials, strict=True)
        return [History(*each, timeline.periods, level) for each in segments]

    def variation_note(self, finding: str) -> Note:
        if self.change is None:
            effect = "That is allowed for: the figures are of the level that they vary about."
            return Note("extra_variation", f"{finding} {effect}")
        effect = "With --change, that is taken for changes of rate."
        return Note("extra_variation", f"{finding} {effect}", Severity.WARNING)

    def gap_notes(self) -> list[Note]:
        """One mistyped year would make a single row the whole of now."""
        names, filled = self.timeline.periods, np.unique(self.timeline.moment)
        gaps = np.diff(filled)
        if gaps.max(initial=0) <= max(len(names) / 2, _LONG_GAP):
            return []
        before, after = (quoted(names[each]) for each in filled[gaps.argmax() :][:2])
        text = (
            f"Most of the periods are one gap, from {before} to {after}. If a date is mistyped, "
            "leave it out with --where. If the gap is real, keep only the periods after it."
        )
        return [Note("long_gap", text, Severity.HOLDS_GATE)]

    def _check_size(self, components: int) -> None:
        cells = math.prod(self._shape)
        if self._shape[1] * components > MAX_BETAS or cells * components > MAX_SEGMENT_BETAS:
            raise InputError(
                f"{cells:,} periods with a prior of {components:,} components are too much to "
                "follow. Give a simpler prior, or make the periods longer with --per.",
                option="prior",
            )

    @property
    def _shape(self) -> tuple[int, int]:
        return len(self.counts), len(self.timeline.periods)

    def _spread(self, entries: Floats) -> Floats:
        table = np.zeros(self._shape)
        table[self.timeline.segment, self.timeline.moment] = entries
        return table
