"""The figures of one rate over time. Those of `estimate` and `decide` are about the rate now."""

from dataclasses import dataclass

import polars as pl

from howsure.analyses.decide.result import Decision
from howsure.analyses.estimate.result import Estimate
from howsure.analyses.trend.history import Change, History, Period, SlowDrift
from howsure.analyses.trend.problem import TrendProblem
from howsure.display.formats import number
from howsure.lazy import lazy
from howsure.notes import Note, Severity
from howsure.priors.prior import Prior
from howsure.results.result import NotInJson, TabularResult, figure


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Trend(Estimate, TabularResult):
    problem: NotInJson[TrendProblem]

    @figure
    def frequentist(self) -> None:
        return None

    @figure
    def change(self) -> float | None:
        """The chance of a change in each period, if it was given."""
        return self.problem.change

    @figure
    def new_rates(self) -> Prior:
        """What a new rate is drawn from: the prior, or what stands in for it."""
        return self.history.course.prior

    @figure
    def changes(self) -> tuple[Change, ...]:
        return self.history.changes

    @figure
    def drift(self) -> SlowDrift | None:
        return self.history.drift

    @figure
    def dispersion(self) -> float | None:
        return self.history.dispersion

    @figure
    def periods(self) -> tuple[Period, ...]:
        return self.history.periods

    @lazy
    def table(self) -> pl.DataFrame:
        """A row per period."""
        return pl.DataFrame(self.periods, Period._fields, orient="row")

    @lazy
    def history(self) -> History:
        return self.problem.histories(self.prior, self.level)[0]

    def _own_notes(self) -> list[Note]:
        notes = super()._own_notes() + self.problem.gap_notes()
        if self.dispersion is not None:
            times = number(round(self.dispersion**0.5, 1))
            text = f"The periods vary about {times} times as widely as chance would make them."
            notes.append(self.problem.variation_note(text))
        if self.drift and self.change is not None:
            text = "With --change, a slow drift is followed in steps, which lag behind it."
            notes.append(Note("slow_drift", text, Severity.WARNING))
        return notes


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class DecidedTrend(Trend, Decision):
    """Figures that would need the rate to hold steady from now on are null."""

    _also: tuple[Prior, ...] = ()
    _prior_h1: float = 0.5

    @figure
    def outlook(self) -> None:
        return None

    @property
    def strength_limits(self) -> None:
        return None

    def _log_bf10(self, prior: Prior) -> None:
        return None
