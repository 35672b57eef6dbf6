"""The figures of one rate, or of each segment's, that is watched as its trials come in."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from howsure.analyses.monitor.streams import Streams
from howsure.analyses.monitor.watch import Watch
from howsure.counts import Counts
from howsure.decision.evidence import log_bf_claim
from howsure.decision.verdict import VERDICTS
from howsure.display.formats import chance, counted, rate
from howsure.lazy import lazy
from howsure.notes import Note, Severity
from howsure.numerics.arrays import CHUNK, Floats, Ints, in_chunks
from howsure.numerics.series import Drift
from howsure.priors.conflict import reported_conflicts
from howsure.priors.cost import check_seconds, seconds_for_posteriors
from howsure.priors.prior import Prior
from howsure.results import wording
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
class Watched(TabularResult):
    """What the results for one rate, for segments and for groups have in common."""

    watch: NotInJson[Watch]
    unit: NotInJson[str]
    """The column of items, where each counts as one trial with its share of events."""

    @figure
    def tau(self) -> float:
        return self.watch.now.tau

    def whose(self, claims: Ints) -> str:
        """Such as ' for A and B'. Nothing, where there is only one claim."""
        return ""

    def _own_notes(self) -> list[Note]:
        notes = self._changes_of_verdict() + self._findings()
        for doubt, claims in self.watch.doubts:
            text = f"It would be settled{self.whose(claims)}, but not {doubt.reading}."
            notes.append(Note(doubt.code, f"{text} {doubt.advice}", Severity.WARNING))
        return notes

    def _findings(self) -> list[Note]:
        return []

    def _holding(self, code: str, text: str, claims: Any) -> list[Note]:
        """A note that holds the gate, if there are such claims. Their names go in the braces."""
        if not len(claims):
            return []
        return [Note(code, text.format(self.whose(np.array(claims))), Severity.HOLDS_GATE)]

    def _changes_of_verdict(self) -> list[Note]:
        watch = self.watch
        withdrawn, turned = map(np.flatnonzero, (watch.withdrawn, (watch.firsts >= 0).all(axis=0)))
        no_longer = "Later data no longer bear out the verdict reached{}."
        opposite = "The opposite verdict came at a later look{}."
        if not self.whose(np.arange(1)) and (verdicts := [*watch.settling_looks().values()]):
            first, later = (counted(each or 0, "trial") for each in watch.settled_at())
            no_longer = (
                f"It was {verdicts[0]} after {first}, but later data no longer bear that out: the "
                f"chance is now {chance(watch.now.probability[0], self.tau, 1 - self.tau)}."
            )
            opposite = f"After {later} the claim was {verdicts[-1]}."
        notes = self._holding("withdrawn", no_longer, withdrawn)
        return notes + self._holding("reversed", opposite, turned)

    def _verdicts_to_gate(self) -> list[str]:
        return [VERDICTS[each] for each in np.unique(self.watch.verdict)]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class WatchedRates(Watched):
    watch: NotInJson[Streams]

    @figure
    def claim(self) -> str:
        return str(self.watch.rule.claim)

    @figure
    def prior(self) -> Prior:
        return self.watch.rule.prior

    @figure
    def events(self) -> float:
        total = float(self.watch.totals[0].sum())
        return total if self.unit else int(total)

    @figure
    def trials(self) -> int:
        return int(self.watch.totals[1].sum())

    def columns_at(self, looks: Any = slice(None)) -> dict[str, Any]:
        """The fields of `RateLook`, as arrays."""
        prior, claim = self.prior.betas, self.watch.rule.claim

        def figures(y: Floats, n: Floats) -> tuple[Floats, ...]:
            factors = (log_bf_claim(prior, side, y, n) for side in (claim, claim.opposite))
            return claim.probability(prior.updated(y, n)), *factors

        events, trials = self.watch.events[looks], self.watch.trials[looks]
        seconds = 2 * seconds_for_posteriors(self.prior, events, trials)
        check_seconds(seconds, f"listing {len(events):,} looks", "give batches in place of trials")
        computed = in_chunks(figures, events, trials, size=CHUNK // len(prior.a))
        counts = events if self.unit else events.astype(np.int64), trials.astype(np.int64)
        return dict(zip(RateLook._fields, (*counts, *computed), strict=True))

    def _findings(self) -> list[Note]:
        text = "With no prior, the data do not support the claim{}, so this does not pass."
        return self._holding("carried_by_prior", text, self.watch.carried_by_prior)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Monitoring(WatchedRates):
    @figure
    def verdict(self) -> str:
        """The first that was reached, for as long as `decide` on all the data agrees with it."""
        return VERDICTS[self.watch.verdict[0]]

    @figure
    def stopped_at(self) -> int | None:
        """The trials at the first look that settled it."""
        return self.watch.settled_at()[0]

    @figure
    def reversed_at(self) -> int | None:
        """The trials at the first later look that gave the opposite verdict."""
        return self.watch.settled_at()[1]

    @figure
    def drift(self) -> Drift | None:
        return self.watch.drifts.get(0)

    @figure
    def conflict(self) -> float | None:
        return reported_conflicts(self.prior, *self.watch.totals)[0]

    @figure
    def looks(self) -> tuple[RateLook, ...]:
        return self.looks_at(slice(None))

    @lazy
    def table(self) -> "pl.DataFrame":
        """A row per look."""
        import polars as pl

        return pl.DataFrame(self.columns_at())

    def looks_at(self, looks: Any) -> tuple[RateLook, ...]:
        return tuple(map(RateLook, *(each.tolist() for each in self.columns_at(looks).values())))

    def _json_value(self, key: str) -> Any:
        if key != "looks":
            return super()._json_value(key)
        # There may be millions, and they are plain values already.
        rows = zip(*(each.tolist() for each in self.columns_at().values()), strict=True)
        return [dict(zip(RateLook._fields, row, strict=True)) for row in rows]

    def _findings(self) -> list[Note]:
        notes = conflict_notes(self.conflict) + super()._findings()
        if not (change := self.drift):
            return notes
        text = (
            f"The rate has changed, from about {rate(change.before)} in the first {change.at:,} "
            f"trials to {rate(change.after)} in the next {change.until - change.at:,}, so a "
            "verdict on one constant rate does not apply. For the rate now, use trend."
        )
        return [Note("drift", text, Severity.HOLDS_GATE), *notes]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MonitoredSegments(WatchedRates):
    totals: NotInJson[Counts]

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

        watch = self.watch
        settled = np.sort(np.where(watch.firsts >= 0, watch.trials[watch.firsts], np.nan), axis=0)
        columns = self.columns_at(watch.bounds[1:] - 1) | {
            "probability": np.where(watch.totals[1] > 0, watch.now.probability, np.nan),
            "verdict": np.array(VERDICTS)[watch.verdict],
            "stopped_at": settled[0],
            "reversed_at": settled[1],
            "drift": np.isin(np.arange(len(self.totals)), list(watch.drifts)),
        }
        table = pl.DataFrame({"name": self.totals.names, **columns}, nan_to_null=True)
        return table.cast({"stopped_at": pl.Int64, "reversed_at": pl.Int64})

    @lazy
    def worst_first(self) -> Ints:
        """Refuted, undecided, then supported; within each, the least likely first."""
        return np.lexsort([self.watch.now.probability, np.array([2, 0, 1])[self.watch.verdict]])

    def whose(self, claims: Ints) -> str:
        return f" for {wording.some(self.totals.names.gather(claims[:3]).to_list(), len(claims))}"

    def _findings(self) -> list[Note]:
        text = "The rate has changed{}, where a verdict on one constant rate does not apply."
        return self._holding("drift", text, sorted(self.watch.drifts)) + super()._findings()
