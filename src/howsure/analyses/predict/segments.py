"""A prediction for each segment. The figures of `Prediction` are about their total."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from howsure.analyses.predict.result import Prediction
from howsure.analyses.predict.total import FittedTotal, shared_total_of
from howsure.analyses.segments.result import with_groups
from howsure.display.formats import counted, number
from howsure.distributions.base import Distribution
from howsure.lazy import lazy
from howsure.notes import Note, Severity
from howsure.priors.conflict import surprises
from howsure.results.result import TabularResult, figure


class SegmentPrediction(NamedTuple):
    name: str
    group: dict[str, str]
    events: float
    trials: int
    next: int
    mean: float
    lower: int
    upper: int
    none: float
    probability: float | None = None
    expected_cost: float | None = None
    budget: float | None = None


class SegmentPredictions(Prediction, TabularResult):
    @figure
    def pooled(self) -> str | None:
        return self.forecast.pooled.spec if self.forecast.pooled else None

    @figure
    def segments(self) -> tuple[SegmentPrediction, ...]:
        groups = self.problem.counts.groups
        group_of = [{}] * self.figures.height if groups is None else groups.to_dicts()
        rows = zip(self.figures.to_dicts(), group_of, strict=True)
        return tuple(SegmentPrediction(group=dict(group), **row) for row, group in rows)

    @lazy
    def table(self) -> pl.DataFrame:
        """A row per segment."""
        return with_groups(self.figures, self.problem.counts.groups)

    @lazy
    def figures(self) -> pl.DataFrame:
        """`table` without the grouping columns."""
        counts, count = self.problem.counts, self.forecast.events
        lower, upper = (end.astype(np.int64) for end in self._intervals(count, count.trials))
        found: dict[str, Any] = {"mean": count.mean, "lower": lower, "upper": upper}
        found |= {"none": count.at_most(0), "probability": self._probabilities(count)}
        if each := self._cost_each:
            found["expected_cost"] = each * count.mean
            found["budget"] = each * count.quantile(self.level)
        return pl.DataFrame(
            {
                "name": counts.names,
                "events": counts.event_sums,
                "trials": counts.trial_counts,
                "next": self.forecast.sizes,
                **{k: each[self.forecast.index] for k, each in found.items() if each is not None},
            }
        )

    @lazy
    def count(self) -> Distribution | None:
        """None where a range for the total would be surer than the data."""
        if self._may_share_units or not self.has_total:
            return None
        if self.pooled:
            return shared_total_of(self.forecast.jointly, np.bincount(self.forecast.index))
        return self._in_all(self.forecast.events)

    @property
    def _may_share_units(self) -> bool:
        return self.design is not None and self.design.option in ("item", "cluster")

    @lazy
    def has_total(self) -> bool:
        """The flat prior pulls every segment the same way, so over many it outgrows their luck."""
        if not self.prior.is_default:
            return True
        variance = self.forecast.events.variance[self.forecast.index].sum()
        # Jeffreys' prior pulls half as hard.
        pull = 2 * (self.forecast.mean - self._mean_under_jeffreys)
        return bool(pull**2 <= variance)

    def _prior_notes(self) -> list[Note]:
        if self.has_total:
            return super()._prior_notes()
        seen = self.events / self.trials * self.next
        text = (
            "The default flat prior pulls every segment towards 50%, and in a sum that adds up. "
            f"The overall rate so far would give {number(seen)}. For a total with a range, set "
            "--prior to pooled."
        )
        return [Note("prior_matters", text, Severity.WARNING)]

    def _own_notes(self) -> list[Note]:
        notes = super()._own_notes()
        if self._may_share_units and self.has_total:
            text = (
                "The total has no range, since the segments may share items or clusters and so "
                "rise and fall together. For a range, leave out --by."
            )
            notes.append(Note("total_without_range", text))
        if isinstance(self.count, FittedTotal):
            text = (
                "The total has too many possible values to list, so its range is approximate: it "
                "is from a curve with the same mean, spread and skew."
            )
            notes.append(Note("approximate_total", text))
        return notes

    def _conflict_notes(self) -> list[Note]:
        model = self.model
        if self.pooled or not (many := surprises(self.prior, *model.data[:2])[model.index].sum()):
            return []
        text = f"The data surprise the prior in {counted(int(many), 'segment')}."
        return [Note("conflict", text, Severity.WARNING)]
