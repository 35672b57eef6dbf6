"""A result about one distribution, with its credible interval."""

from dataclasses import dataclass

from howsure.distributions.base import Distribution
from howsure.distributions.interval import IntervalChoice, split_note
from howsure.lazy import lazy
from howsure.notes import Note
from howsure.results.result import NotInJson, Result, figure


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class IntervalResult(Result):
    choice: NotInJson[IntervalChoice]

    @figure
    def level(self) -> float:
        return self.choice.level

    @figure
    def interval(self) -> str:
        """The kind that `lower` and `upper` are."""
        return "central" if self._ends[2] else self.choice.kind

    @figure
    def lower(self) -> float:
        return self._ends[0]

    @figure
    def upper(self) -> float:
        return self._ends[1]

    @property
    def _belief(self) -> Distribution:
        raise NotImplementedError

    @lazy
    def _ends(self) -> tuple[float, float, bool]:
        lower, upper, split = self.choice.of(self._belief)
        return float(lower[0]), float(upper[0]), bool(split[0])

    def _own_notes(self) -> list[Note]:
        return [split_note()] * self._ends[2]
