"""Can I stop yet, however often I look?"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

import numpy as np

from howsure.analyses.inputs import (
    Data,
    Prior,
    is_typed_counts,
    is_typed_list,
    origins_of,
    read_rule,
    refuse_reading_options,
)
from howsure.analyses.monitor.view import monitor_view
from howsure.counts import Counts, parse_many_counts
from howsure.data.options import OutcomeOptions
from howsure.decision.claim import one_sided
from howsure.decision.evidence import log_bf_claim
from howsure.decision.rule import REFUTED, SUPPORTED, UNDECIDED, VERDICTS, Rule
from howsure.decision.sensitivity import SURPRISING, reported_conflicts
from howsure.decision.sequential import Drift, EProcess, strongest_drift
from howsure.display.blocks import View
from howsure.display.formats import rate
from howsure.distributions.mixture import DEFAULT_PRIOR, BetaMixture
from howsure.errors import InputError
from howsure.lazy import lazy
from howsure.notes import Note
from howsure.numerics.arrays import CHUNK, Floats, in_chunks
from howsure.parsing import MAX_TRIALS, Number, blame
from howsure.results import wording
from howsure.results.call import recorded
from howsure.results.result import Judged, TabularResult, figure, gate_status

if TYPE_CHECKING:
    import polars as pl

MAX_LOOKS = 50_000_000


@recorded
def monitor(
    data: Data,
    claim: str,
    *,
    prior: Prior = None,
    tau: Number | None = None,
    cost_wrong_support: Number | None = None,
    cost_missed_support: Number | None = None,
    order: str | None = None,
    trials: str | None = None,
    **reading: Unpack[OutcomeOptions],
) -> "Monitoring":
    """The first look that settled a one-sided claim, by a rule that is safe to check at every look.

    Args:
        data: Batches in order, such as ["1/200", "0/200"]; `Counts` with a pair per batch; or a
            source whose rows are the looks, read with the options of `count`.
        claim: "p < 2%" or "p > 0.9".
        prior: What was known before.
        tau: How sure is sure enough, as in `decide`; or give the two costs.
        order: The column of dates or numbers that puts a source's rows in order.
        trials: The column of trial counts, if the rows are counts and it is not named "trials".
    """
    rule = read_rule(claim, prior, tau, cost_wrong_support, cost_missed_support)
    one_sided(rule.claim, "monitor")
    batches = _batches(data, {**reading, "order": order, "trials": trials})
    if len(batches) > MAX_LOOKS:
        raise InputError(
            f"There are {len(batches):,} looks, and the limit is {MAX_LOOKS:,}. Make each day or "
            "batch one look, with --order on its column."
        )
    events, totals = (
        np.cumsum(each, dtype=np.float64) for each in (batches.event_counts, batches.trial_counts)
    )
    if totals[-1] > MAX_TRIALS:
        raise InputError(
            f"The batches add up to {totals[-1]:.0f} trials, and the limit is 1e12.", option="data"
        )
    return Monitoring(
        _rule=rule,
        _events=events,
        _trials=totals,
        _read_notes=batches.notes,
        _origins=origins_of(batches),
    )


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
class Monitoring(Judged, TabularResult):
    _rule: Rule
    _events: Floats
    _trials: Floats
    _read_notes: tuple[Note, ...]

    @figure
    def prior(self) -> BetaMixture:
        return self._rule.prior

    @figure
    def events(self) -> int:
        return int(self._events[-1])

    @figure
    def trials(self) -> int:
        return int(self._trials[-1])

    @figure
    def verdict(self) -> str:
        return VERDICTS[self._fired[0][1] if self._fired else UNDECIDED]

    @figure
    def stopped_at(self) -> int | None:
        """The trials at the first look that settled it."""
        return int(self._trials[self._fired[0][0]]) if self._fired else None

    @figure
    def reversed_at(self) -> int | None:
        """The trials at the first later look that gave the opposite verdict."""
        return int(self._trials[self._fired[1][0]]) if len(self._fired) > 1 else None

    @figure
    def drift(self) -> Change | None:
        found: Drift | None = strongest_drift(self._events, self._trials)
        if found is None:
            return None
        (y, n), (later_y, later_n) = (
            (self._events[i], self._trials[i]) for i in (found.change, found.seen)
        )
        rates = float(y / n), float((later_y - y) / (later_n - n))
        return Change(int(n), int(later_n), *rates, found.log_bf)

    @figure
    def conflict(self) -> float | None:
        return reported_conflicts(self.prior, self._events[-1:], self._trials[-1:])[0]

    @figure
    def looks(self) -> tuple[Look, ...]:
        return tuple(map(Look._make, self._rows()))

    @figure
    def notes(self) -> tuple[Note, ...]:
        notes = list(self._read_notes)
        if self.reversed_at is not None:
            opposite = VERDICTS[self._fired[1][1]]
            notes.append(
                Note(
                    "reversed",
                    f"But after {self.reversed_at:,} trials the claim was {opposite}, so do not "
                    "rely on this.",
                )
            )
        if change := self.drift:
            text = (
                f"Beware: the rate has changed, from about {rate(change.before)} in the first "
                f"{change.at:,} trials to "
                f"{rate(change.after)} in the next {change.until - change.at:,}. A verdict on one "
                "constant rate does not apply."
            )
            notes.append(Note("drift", text))
        if self.conflict is not None and self.conflict < SURPRISING:
            notes.append(Note("conflict", wording.surprise_words(self.conflict)))
        return (*notes, *[wording.CARRIED_BY_PRIOR] * self._carried_by_prior)

    @property
    def gate(self) -> int:
        """The exit status of --gate: 0 if supported and never in doubt, 4 if refuted, else 3."""
        doubted = self.reversed_at is not None or self.drift is not None or self._carried_by_prior
        return gate_status([self.verdict], held_back=doubted)

    @lazy
    def table(self) -> "pl.DataFrame":
        """A row per look."""
        import polars as pl

        return pl.DataFrame(dict(zip(Look._fields, self._columns(slice(None)), strict=True)))

    def view(self) -> View:
        return monitor_view(self)

    @lazy
    def _fired(self) -> list[tuple[int, int]]:
        """The first look that gave each verdict, and that verdict, in order."""
        watch = EProcess(self._rule)
        firsts = (
            (watch.first(each, self._events, self._trials), each) for each in (SUPPORTED, REFUTED)
        )
        return sorted((look, verdict) for look, verdict in firsts if look is not None)

    @lazy
    def _carried_by_prior(self) -> bool:
        if self.verdict != "supported" or self.conflict is None or self.conflict >= SURPRISING:
            return False
        return replace(self, _rule=replace(self._rule, prior=DEFAULT_PRIOR)).verdict != "supported"

    def _columns(self, looks: Any) -> tuple[Any, ...]:
        prior, claim = self.prior.betas, self._rule.claim

        def figures(events: Floats, trials: Floats) -> tuple[Floats, ...]:
            factors = (
                log_bf_claim(prior, side, events, trials) for side in (claim, claim.opposite)
            )
            return claim.probability(prior.updated(events, trials)), *factors

        events, trials = self._events[looks], self._trials[looks]
        computed = in_chunks(figures, events, trials, size=CHUNK // len(prior.a))
        return events.astype(np.int64), trials.astype(np.int64), *computed

    def _rows(self, looks: Any = slice(None)) -> list[tuple[Any, ...]]:
        return list(zip(*(column.tolist() for column in self._columns(looks)), strict=True))

    def _json_value(self, key: str) -> Any:
        if key != "looks":
            return super()._json_value(key)
        return [dict(zip(Look._fields, row, strict=True)) for row in self._rows()]


def _batches(data: Data, reading: dict[str, Any]) -> Counts:
    if isinstance(data, Counts):
        refuse_reading_options(data, reading)
        if data.origin and data.groups is not None:
            raise InputError(
                "Counts by segment are sorted by name, which need not be the order they came in. "
                "Give monitor the source itself, with --order on that column."
            )
        return data
    typed = list(data) if is_typed_list(data) else [data] * is_typed_counts(data)
    if not typed:
        from howsure.data.counting.stream import count_in_order

        return count_in_order(data, **reading)
    refuse_reading_options(data, reading)
    with blame("data"):
        return parse_many_counts(typed)
