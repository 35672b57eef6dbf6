"""The figures of one rate over time. Those of `estimate` and `decide` are about the rate now."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from howsure.analyses.decide.result import Decision
from howsure.analyses.estimate.result import Estimate
from howsure.analyses.trend.history import Change, History, Period, SlowDrift
from howsure.analyses.trend.problem import TrendProblem
from howsure.display.formats import number
from howsure.lazy import lazy
from howsure.notes import Note, Severity
from howsure.priors.prior import Prior
from howsure.results.result import NotInJson, TabularResult, figure

if TYPE_CHECKING:
    import polars as pl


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
    def table(self) -> "pl.DataFrame":
        """A row per period."""
        import polars as pl

        return pl.DataFrame(self.periods, Period._fields, orient="row")

    @lazy
    def history(self) -> History:
        return History.of(self.problem, self.prior, 0, self.level)

    def _own_notes(self) -> list[Note]:
        notes, is_exact = super()._own_notes() + self.problem.gap_notes(), self.change is not None
        severity = Severity.WARNING if is_exact else Severity.REMARK
        if self.dispersion is not None:
            effect = (
                "With --change, that is taken for changes of rate."
                if is_exact
                else "That is allowed for: the figures are of the level that they vary about."
            )
            text = (
                f"The periods vary about {number(round(self.dispersion**0.5, 1))} times as widely "
                f"as chance would make them. {effect}"
            )
            notes.append(Note("extra_variation", text, severity))
        if self.drift and is_exact:
            text = "With --change, a slow drift is followed in steps, which lag behind it."
            notes.append(Note("slow_drift", text, severity))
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
