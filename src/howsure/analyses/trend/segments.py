"""The figures of many segments over time. Those of `Segments` are about each one's rate now."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from howsure.analyses.segments.decided import DecidedSegments
from howsure.analyses.segments.result import Segments
from howsure.analyses.trend.history import Change, History, Period, SlowDrift
from howsure.analyses.trend.problem import TrendProblem
from howsure.lazy import lazy
from howsure.notes import Note
from howsure.numerics.arrays import Ints
from howsure.results.result import NotInJson, figure

MAX_PERIODS_LISTED = 20_000
"""In all segments. Each period's level takes two more passes, and far more room."""


class TrendSegment(NamedTuple):
    name: str
    group: dict[str, str]
    events: float
    trials: int
    observed: float | None
    mean: float | None
    lower: float | None
    upper: float | None
    changes: tuple[Change, ...]
    drift: SlowDrift | None
    dispersion: float | None
    periods: tuple[Period, ...] | None
    probability: float | None = None
    verdict: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TrendSegments(Segments):
    """`segments` and `table` have those that changed most lately first."""

    problem: NotInJson[TrendProblem]

    @figure
    def change(self) -> float | None:
        return self.problem.change

    @figure
    def segments(self) -> tuple[TrendSegment, ...]:  # type: ignore[override]
        rows = ({key: row.get(key) for key in TrendSegment._fields} for row in self._rows)
        return tuple(TrendSegment(**row) for row in rows)  # type: ignore[arg-type]

    @lazy
    def table(self) -> pl.DataFrame:
        """A row per segment, with its last change or the start of its drift."""
        moves = [each.drift or next(reversed(each.changes), None) for each in self.histories]
        figures = super().table.with_columns(
            last_change=pl.Series([each and each[0] for each in moves], dtype=pl.String),
            before=pl.Series([each and each.before for each in moves], dtype=pl.Float64),
            drifting=pl.Series([each.drift is not None for each in self.histories]),
        )
        return figures[self.latest_first]

    @lazy
    def histories(self) -> list[History]:
        return self.problem.histories(self.prior, self.level)

    @lazy
    def latest_first(self) -> Ints:
        return np.argsort([-each.last_moved for each in self.histories], kind="stable")

    @lazy
    def moved(self) -> Ints:
        """The segments whose rate has changed or is drifting, the latest first."""
        return self.latest_first[: sum(each.last_moved > 0 for each in self.histories)]

    @lazy
    def _rows(self) -> list[dict[str, Any]]:
        rows = super()._json_value("segments")
        lists = self.size * len(self.problem.timeline.periods) <= MAX_PERIODS_LISTED
        for row, each in zip(rows, self.histories, strict=True):
            row |= {"changes": each.changes, "drift": each.drift, "dispersion": each.dispersion}
            row["periods"] = each.periods if lists else None
        return [rows[each] for each in self.latest_first]

    def _json_value(self, key: str) -> Any:
        return super()._json_value("_rows" if key == "segments" else key)

    def _own_notes(self) -> list[Note]:
        notes = super()._own_notes() + self.problem.gap_notes()
        if (varying := np.flatnonzero([bool(each.dispersion) for each in self.histories])).size:
            text = f"The periods vary more than chance for {self.names_of(varying)}."
            notes.append(self.problem.variation_note(text))
        if (idle := np.flatnonzero([each.is_idle for each in self.histories])).size:
            text = (
                f"The latest periods have no trials for {self.names_of(idle)}, so the rate now "
                "allows for changes that nobody saw."
            )
            notes.append(Note("idle", text))
        return notes


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class DecidedTrendSegments(TrendSegments, DecidedSegments):
    """Figures that would need the rates to hold steady from now on are null."""

    @figure
    def more_trials(self) -> None:  # type: ignore[override]
        return None
