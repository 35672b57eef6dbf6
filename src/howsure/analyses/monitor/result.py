"""The figures of one rate that is watched as its trials come in."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from howsure.decision.evidence import log_bf_claim
from howsure.decision.rule import Rule
from howsure.decision.sequential import Drift, EProcess, strongest_drift
from howsure.decision.verdict import REFUTED, SUPPORTED, UNDECIDED, VERDICTS, Judgement
from howsure.display.formats import chance, counted, rate
from howsure.lazy import lazy
from howsure.notes import Note, Severity
from howsure.numerics.arrays import CHUNK, Floats, in_chunks
from howsure.priors.conflict import SURPRISING, reported_conflicts
from howsure.priors.prior import DEFAULT_PRIOR, Prior
from howsure.results.reasons import conflict_notes
from howsure.results.result import NotInJson, TabularResult, figure

if TYPE_CHECKING:
    import polars as pl


class Look(NamedTuple):
    """With running totals."""

    events: int
    trials: int
    probability: float
    log_bf_claim: float
    log_bf_against: float


class Change(NamedTuple):
    """The likeliest change in the rate."""

    at: int
    until: int
    before: float
    after: float
    log_bf: float


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Monitoring(TabularResult):
    rule: NotInJson[Rule]
    running_events: NotInJson[Floats]
    running_trials: NotInJson[Floats]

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
    def events(self) -> int:
        return int(self.running_events[-1])

    @figure
    def trials(self) -> int:
        return int(self.running_trials[-1])

    @figure
    def verdict(self) -> str:
        """The first that was reached, for as long as `decide` on all the data agrees with it."""
        first = self.settling_looks[0][1] if self.settling_looks else UNDECIDED
        return VERDICTS[first if first == self.now.verdict[0] else UNDECIDED]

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
    def drift(self) -> Change | None:
        found: Drift | None = strongest_drift(self.running_events, self.running_trials)
        if found is None:
            return None
        (y, n), (later_y, later_n) = (
            (self.running_events[i], self.running_trials[i]) for i in (found.change, found.seen)
        )
        rates = float(y / n), float((later_y - y) / (later_n - n))
        return Change(int(n), int(later_n), *rates, found.log_bf)

    @figure
    def conflict(self) -> float | None:
        return reported_conflicts(self.prior, self.running_events[-1:], self.running_trials[-1:])[0]

    @figure
    def looks(self) -> tuple[Look, ...]:
        return tuple(map(Look._make, self.rows_at()))

    @lazy
    def table(self) -> "pl.DataFrame":
        """A row per look."""
        import polars as pl

        return pl.DataFrame(dict(zip(Look._fields, self.columns_at(slice(None)), strict=True)))

    @lazy
    def now(self) -> Judgement:
        """What `decide` says of all the data so far."""
        return self.rule.judge(self.running_events[-1:], self.running_trials[-1:])

    @lazy
    def settling_looks(self) -> list[tuple[int, int]]:
        """The first look that gave each verdict, and that verdict, in order."""
        watch = EProcess(self.rule)
        firsts = (
            (watch.first(each, self.running_events, self.running_trials), each)
            for each in (SUPPORTED, REFUTED)
        )
        return sorted((look, verdict) for look, verdict in firsts if look is not None)

    def columns_at(self, looks: Any) -> tuple[Any, ...]:
        prior, claim = self.prior.betas, self.rule.claim

        def figures(events: Floats, trials: Floats) -> tuple[Floats, ...]:
            factors = (
                log_bf_claim(prior, side, events, trials) for side in (claim, claim.opposite)
            )
            return claim.probability(prior.updated(events, trials)), *factors

        events, trials = self.running_events[looks], self.running_trials[looks]
        computed = in_chunks(figures, events, trials, size=CHUNK // len(prior.a))
        return events.astype(np.int64), trials.astype(np.int64), *computed

    def rows_at(self, looks: Any = slice(None)) -> list[tuple[Any, ...]]:
        return list(zip(*(column.tolist() for column in self.columns_at(looks)), strict=True))

    def _json_value(self, key: str) -> Any:
        if key != "looks":
            return super()._json_value(key)
        return [dict(zip(Look._fields, row, strict=True)) for row in self.rows_at()]

    def _own_notes(self) -> list[Note]:
        notes = [Note(*each, Severity.HOLDS_GATE) for each in self._doubts()]
        notes += conflict_notes(self.conflict)
        if self.verdict == "supported" and self.conflict is not None and self.conflict < SURPRISING:
            alone = replace(self, rule=replace(self.rule, prior=DEFAULT_PRIOR))
            if alone.verdict != "supported":
                text = "With no prior, the data do not support the claim, so this does not pass."
                notes.append(Note("carried_by_prior", text, Severity.HOLDS_GATE))
        return notes

    def _doubts(self) -> Iterator[tuple[str, str]]:
        if self.stopped_at is not None and self.verdict == "undecided":
            now = chance(self.now.probability[0], self.tau, 1 - self.tau)
            yield (
                "withdrawn",
                (
                    f"It was {VERDICTS[self.settling_looks[0][1]]} after "
                    f"{counted(self.stopped_at, 'trial')}, but later data no longer bear that out: "
                    f"the chance is now {now}."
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
                    "apply."
                ),
            )

    def _verdicts_to_gate(self) -> list[str]:
        return [self.verdict]
