"""The figures of one rate that is watched as its trials come in."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from howsure.analyses.monitor.watch import Streams
from howsure.decision.evidence import log_bf_claim
from howsure.decision.rule import Rule
from howsure.decision.verdict import VERDICTS
from howsure.display.formats import chance, counted, rate
from howsure.lazy import lazy
from howsure.notes import Note, Severity
from howsure.numerics.arrays import CHUNK, Floats, in_chunks
from howsure.numerics.series import Drift
from howsure.priors.conflict import reported_conflicts
from howsure.priors.cost import check_seconds, seconds_for_posteriors
from howsure.priors.prior import Prior
from howsure.results.reasons import conflict_notes
from howsure.results.result import NotInJson, TabularResult, figure

if TYPE_CHECKING:
    import polars as pl


class RateLook(NamedTuple):
    """With running totals."""

    events: float
    trials: int
    probability: float
    log_bf_claim: float
    log_bf_against: float


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Monitoring(TabularResult):
    watch: NotInJson[Streams]

    @figure
    def claim(self) -> str:
        return str(self.rule.claim)

    @figure
    def tau(self) -> float:
        return self.rule.tau

    @figure
    def prior(self) -> Prior:
        return self.rule.prior

    @figure
    def events(self) -> float:
        """A whole number, unless items count with their shares of events."""
        return float(self.running_events[-1]) if self.watch.unit else int(self.running_events[-1])

    @figure
    def trials(self) -> int:
        return int(self.running_trials[-1])

    @figure
    def verdict(self) -> str:
        """The first that was reached, for as long as `decide` on all the data agrees with it."""
        return VERDICTS[self.watch.verdict[0]]

    @figure
    def stopped_at(self) -> int | None:
        """The trials at the first look that settled it."""
        return int(self.running_trials[self.settling_looks[0][0]]) if self.settling_looks else None

    @figure
    def reversed_at(self) -> int | None:
        """The trials at the first later look that gave the opposite verdict."""
        return (
            int(self.running_trials[self.settling_looks[1][0]])
            if len(self.settling_looks) > 1
            else None
        )

    @figure
    def drift(self) -> Drift | None:
        return self.watch.drifts.get(0)

    @figure
    def conflict(self) -> float | None:
        return reported_conflicts(self.prior, self.running_events[-1:], self.running_trials[-1:])[0]

    @figure
    def looks(self) -> tuple[RateLook, ...]:
        return tuple(map(RateLook._make, self.rows_at()))

    @lazy
    def table(self) -> "pl.DataFrame":
        """A row per look."""
        import polars as pl

        return pl.DataFrame(dict(zip(RateLook._fields, self.columns_at(slice(None)), strict=True)))

    @property
    def rule(self) -> Rule:
        return self.watch.rule

    @property
    def running_events(self) -> Floats:
        return self.watch.events

    @property
    def running_trials(self) -> Floats:
        return self.watch.trials

    @lazy
    def settling_looks(self) -> list[tuple[int, int]]:
        """The first look that gave each verdict, and that verdict, in order."""
        firsts = enumerate(self.watch.firsts[:, 0].tolist())
        return sorted((look, verdict) for verdict, look in firsts if look >= 0)

    def columns_at(self, looks: Any) -> tuple[Any, ...]:
        prior, claim = self.prior.betas, self.rule.claim

        def figures(events: Floats, trials: Floats) -> tuple[Floats, ...]:
            factors = (
                log_bf_claim(prior, side, events, trials) for side in (claim, claim.opposite)
            )
            return claim.probability(prior.updated(events, trials)), *factors

        events, trials = self.running_events[looks], self.running_trials[looks]
        seconds = 2 * seconds_for_posteriors(self.prior, events, trials)
        check_seconds(seconds, f"listing {len(events):,} looks", "give batches in place of trials")
        computed = in_chunks(figures, events, trials, size=CHUNK // len(prior.a))
        return (
            events if self.watch.unit else events.astype(np.int64),
            trials.astype(np.int64),
            *computed,
        )

    def rows_at(self, looks: Any = slice(None)) -> list[tuple[Any, ...]]:
        return list(zip(*(column.tolist() for column in self.columns_at(looks)), strict=True))

    def _json_value(self, key: str) -> Any:
        if key != "looks":
            return super()._json_value(key)
        return [dict(zip(RateLook._fields, row, strict=True)) for row in self.rows_at()]

    def _own_notes(self) -> list[Note]:
        notes = [Note(*each, Severity.HOLDS_GATE) for each in self._later_findings()]
        notes += (doubt.note() for doubt, _ in self.watch.doubts)
        notes += conflict_notes(self.conflict)
        if self.watch.carried_by_prior.size:
            text = "With no prior, the data do not support the claim, so this does not pass."
            notes.append(Note("carried_by_prior", text, Severity.HOLDS_GATE))
        return notes

    def _later_findings(self) -> Iterator[tuple[str, str]]:
        if self.watch.withdrawn[0]:
            now = chance(self.watch.now.probability[0], self.tau, 1 - self.tau)
            yield (
                "withdrawn",
                (
                    f"It was {VERDICTS[self.settling_looks[0][1]]} after "
                    f"{counted(self.stopped_at or 0, 'trial')}, but later data no longer bear that "
                    f"out: the chance is now {now}."
                ),
            )
        if self.reversed_at is not None:
            opposite = VERDICTS[self.settling_looks[1][1]]
            yield "reversed", f"After {self.reversed_at:,} trials the claim was {opposite}."
        if change := self.drift:
            yield (
                "drift",
                (
                    f"The rate has changed, from about {rate(change.before)} in the first "
                    f"{change.at:,} trials to {rate(change.after)} in the next "
                    f"{change.until - change.at:,}, so a verdict on one constant rate does not "
                    "apply. For the rate now, use trend."
                ),
            )

    def _verdicts_to_gate(self) -> list[str]:
        return [self.verdict]
