"""The figures of many segments, each watched on its own."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from howsure.analyses.monitor.watch import Streams
from howsure.counts import Counts
from howsure.decision.evidence import log_bf_claim
from howsure.decision.verdict import VERDICTS
from howsure.lazy import lazy
from howsure.notes import Note, Severity
from howsure.numerics.arrays import Ints
from howsure.numerics.series import Drift
from howsure.priors.prior import Prior
from howsure.results import wording
from howsure.results.result import NotInJson, TabularResult, figure

if TYPE_CHECKING:
    import polars as pl


class WatchedSegment(NamedTuple):
    name: str
    group: dict[str, str]
    events: float
    trials: int
    probability: float | None
    log_bf_claim: float
    log_bf_against: float
    verdict: str
    stopped_at: int | None
    reversed_at: int | None
    drift: Drift | None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MonitoredSegments(TabularResult):
    watch: NotInJson[Streams]
    totals: NotInJson[Counts]

    @figure
    def claim(self) -> str:
        return str(self.watch.rule.claim)

    @figure
    def tau(self) -> float:
        return self.watch.rule.tau

    @figure
    def prior(self) -> Prior:
        return self.watch.rule.prior

    @figure
    def events(self) -> float:
        total = float(self.watch.totals[0].sum())
        return total if self.watch.unit else int(total)

    @figure
    def trials(self) -> int:
        return int(self.watch.totals[1].sum())

    @figure
    def verdicts(self) -> dict[str, int]:
        """How many segments have each verdict."""
        sizes = np.bincount(self.watch.verdict, minlength=3).tolist()
        return dict(zip(VERDICTS, sizes, strict=True))

    @figure
    def segments(self) -> tuple[WatchedSegment, ...]:
        assert self.totals.groups is not None
        rows = zip(self.table.to_dicts(), self.totals.groups.to_dicts(), strict=True)
        return tuple(
            WatchedSegment(**row, group=group)._replace(drift=self.watch.drifts.get(index))
            for index, (row, group) in enumerate(rows)
        )

    @lazy
    def table(self) -> "pl.DataFrame":
        """A row per segment. Here `drift` is only whether its rate changed."""
        import polars as pl

        watch, (events, trials) = self.watch, self.watch.totals
        claim, prior = watch.rule.claim, self.prior.betas
        settled = np.sort(np.where(watch.firsts >= 0, watch.trials[watch.firsts], np.nan), axis=0)
        columns: dict[str, Any] = {
            "events": events if watch.unit else events.astype(np.int64),
            "trials": trials.astype(np.int64),
            "probability": np.where(trials > 0, watch.now.probability, np.nan),
            "log_bf_claim": log_bf_claim(prior, claim, events, trials),
            "log_bf_against": log_bf_claim(prior, claim.opposite, events, trials),
            "verdict": np.array(VERDICTS)[watch.verdict],
            "stopped_at": settled[0],
            "reversed_at": settled[1],
            "drift": np.isin(np.arange(len(events)), list(watch.drifts)),
        }
        series = (pl.Series(name, each, nan_to_null=True) for name, each in columns.items())
        table = pl.DataFrame([self.totals.names, *series])
        return table.cast({"stopped_at": pl.Int64, "reversed_at": pl.Int64})

    @lazy
    def worst_first(self) -> Ints:
        """Refuted, undecided, then supported; within each, the least likely first."""
        return np.lexsort([self.watch.now.probability, np.array([2, 0, 1])[self.watch.verdict]])

    def names_of(self, rows: Ints) -> str:
        return wording.some(self.table["name"].gather(rows[:3]).to_list(), len(rows))

    def _own_notes(self) -> list[Note]:
        notes = [
            Note(code, text.format(self.names_of(rows)), Severity.HOLDS_GATE)
            for code, text, rows in self._later_findings()
            if rows.size
        ]
        return notes + [d.note(f" for {self.names_of(rows)}") for d, rows in self.watch.doubts]

    def _later_findings(self) -> Iterator[tuple[str, str, Ints]]:
        watch = self.watch
        text = "Later data no longer bear out the verdict reached for {}."
        yield "withdrawn", text, np.flatnonzero(watch.withdrawn)
        text = "The opposite verdict came at a later look for {}."
        yield "reversed", text, np.flatnonzero((watch.firsts >= 0).all(axis=0))
        text = "The rate has changed for {}, where a verdict on one constant rate does not apply."
        yield "drift", text, np.array(sorted(watch.drifts), np.int64)
        text = "With no prior, the data do not support the claim for {}, so this does not pass."
        yield "carried_by_prior", text, watch.carried_by_prior

    def _verdicts_to_gate(self) -> list[str]:
        return [verdict for verdict, size in self.verdicts.items() if size]
