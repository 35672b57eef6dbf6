"""The figures of a prediction."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from howsure.analyses.modelling import ModelResult
from howsure.analyses.predict.forecast import Forecast
from howsure.analyses.predict.total import total_of
from howsure.display.formats import number
from howsure.distributions.base import Distribution
from howsure.distributions.beta_binomial import BetaBinomials
from howsure.effective import Effective
from howsure.lazy import lazy
from howsure.models.fit import Check
from howsure.notes import Note, Severity
from howsure.numerics.arrays import Floats, floats
from howsure.priors import jeffreys
from howsure.priors.conflict import reported_conflicts
from howsure.results.count_chart import counts_range
from howsure.results.designs import RowCheck, differ_much
from howsure.results.reasons import conflict_notes, robust_advice
from howsure.results.result import NotInJson, figure

# The default prior sways a prediction if Jeffreys' would move its mean by this share.
_SWAYED = 0.25


class Cost(NamedTuple):
    each: float
    mean: float | None
    lower: float | None
    upper: float | None
    budget: float | None
    """What is enough, with a chance of `level` or more."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Prediction(ModelResult):
    """`events` and `trials` are those seen so far."""

    at_most: int | None
    at_least: int | None
    forecast: NotInJson[Forecast]
    _cost_each: float | None

    @figure
    def next(self) -> int:
        return int(sum(self.forecast.sizes.tolist()))

    @figure
    def mean(self) -> float | None:
        return self.forecast.mean if self.has_total else None

    @figure
    def median(self) -> int | None:
        return self._quantile(0.5)

    @figure
    def lower(self) -> int | None:
        return self._ends and self._ends[0]

    @figure
    def upper(self) -> int | None:
        return self._ends and self._ends[1]

    @figure
    def none(self) -> float | None:
        """The chance of no event at all."""
        if self.count is None:
            return None
        if self.forecast.pooled:
            return float(self.count.below(1)[0])
        return float(self.forecast.events.at_most(0)[self.forecast.index].prod())

    @figure
    def probability(self) -> float | None:
        """That of `at_most` or `at_least`."""
        return None if self.count is None else self._probability(self.count)

    @figure
    def cost(self) -> Cost | None:
        if (each := self._cost_each) is None:
            return None
        counts = self.mean, self.lower, self.upper, self._quantile(self.level)
        return Cost(each, *(None if n is None else each * n for n in counts))

    @figure
    def checks(self) -> tuple[RowCheck, ...]:
        """The answer under each design that the rows suggest, but that nobody named."""
        found = []
        for design, check, count in self._checked_counts:
            figures = (*self._ends_of(count), self._probability(count))
            stated = figures if self.has_total else (None, None, None)
            found.append(RowCheck(check.code, design.column, design.option, *stated))
        return tuple(found)

    @property
    def has_total(self) -> bool:
        return True

    @lazy
    def count(self) -> Distribution | None:
        """The events in all of the trials to come."""
        return self._in_all(self.forecast.events)

    @lazy
    def _ends(self) -> tuple[int, int] | None:
        return self._ends_of(self.count) if self.count else None

    @lazy
    def _checked_counts(self) -> list[tuple[Effective, Check, Distribution]]:
        """`count` under each design that the rows suggest."""
        return [
            (design, check, self._in_all(self.forecast.events_under(check, design)))
            for design, check in self.problem.row_checks(self.forecast.fit)
        ]

    def _in_all(self, events: BetaBinomials) -> Distribution:
        return total_of(events, np.bincount(self.forecast.index))

    def _ends_of(self, count: Distribution) -> tuple[int, int]:
        lower, upper = self._intervals(count, self.next)
        return int(lower[0]), int(upper[0])

    def _quantile(self, p: float) -> int | None:
        return int(self.count.quantile(p)[0]) if self.count else None

    def _probability(self, count: Distribution) -> float | None:
        chance = self._probabilities(count)
        return None if chance is None else float(chance[0])

    def _intervals(self, counts: Distribution, trials: Floats | float) -> tuple[Floats, Floats]:
        lower, upper, _ = self.choice.of(counts)
        return lower, upper * trials if self.interval == "lower" else upper

    def _probabilities(self, counts: Distribution) -> Floats | None:
        if self.at_most is not None:
            return counts.below(self.at_most, inclusive=True)
        return None if self.at_least is None else counts.above(self.at_least, inclusive=True)

    def _own_notes(self) -> list[Note]:
        return self._prior_notes() + self._check_notes() + self._conflict_notes()

    def _check_notes(self) -> list[Note]:
        notes = []
        for _, check, count in self._checked_counts:
            own = self._ends or self._ends_of(self._in_all(self.forecast.events))
            other = self._ends_of(count)
            if differ_much(floats(*own), floats(*other))[0]:
                finding = "expect " + counts_range(self.interval, *other)
                finding = finding if self.has_total else "these ranges may be too narrow"
                text = f"But {check.reading}, {finding}. {check.advice}"
                notes.append(Note(check.code, text, Severity.WARNING))
        return notes

    @lazy
    def _mean_under_jeffreys(self) -> float:
        return Forecast.of(self.problem, jeffreys(), self.forecast.sizes).mean

    def _prior_notes(self) -> list[Note]:
        mean = self.forecast.mean
        slight = _SWAYED * min(mean, self.next - mean)
        if not self.prior.is_default or abs(self._mean_under_jeffreys - mean) <= slight:
            return []
        text = (
            "With so few events, or non-events, the default flat prior sways this: under Jeffreys' "
            f"prior, expect about {number(self._mean_under_jeffreys)}. Say what is known with "
            "--prior."
        )
        return [Note("prior_matters", text)]

    def _conflict_notes(self) -> list[Note]:
        (conflict,) = reported_conflicts(self.prior, *self.model.data[:2])
        return conflict_notes(conflict, advice=robust_advice(self.prior))
