"""Which rate is higher, and by how much?"""

from dataclasses import dataclass, replace
from itertools import compress
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from howsure.analyses.compare import groups as reader
from howsure.analyses.compare.figures import Contrast, Group, Model, independent, paired_model
from howsure.analyses.compare.view import comparison_view
from howsure.analyses.inputs import Data, Prior, origins_of, refuse_reading_options
from howsure.counts import Origin
from howsure.data.options import Names, SourceOptions, Values, as_list, given_options
from howsure.decision.pair_rule import PairRule
from howsure.decision.rule import SUPPORTED, is_withheld
from howsure.decision.sensitivity import SURPRISING
from howsure.display.blocks import View
from howsure.distributions.mixture import DEFAULT_PRIOR, BetaMixture
from howsure.errors import InputError, quoted
from howsure.lazy import lazy
from howsure.notes import Note
from howsure.numerics.arrays import Ints, floats
from howsure.parsing import Number, flag, parse_probability
from howsure.results import wording
from howsure.results.call import recorded
from howsure.results.result import TabularResult, figure, gate_status

if TYPE_CHECKING:
    import polars as pl

MAX_COMPONENT_PAIRS = 50_000


@recorded
def compare(
    data: Data,
    *,
    control: str | None = None,
    better: str = "higher",
    margin: Number = 0,
    equivalent: Number | None = None,
    prior: Prior = None,
    control_prior: Prior = None,
    tau: Number | None = None,
    cost_wrong_support: Number | None = None,
    cost_missed_support: Number | None = None,
    level: Number = 0.95,
    outcome: Names | None = None,
    event: Values | None = None,
    events: str | None = None,
    trials: str | None = None,
    by: Names | None = None,
    each_row: bool = False,
    paired: Names | None = None,
    missing: str | None = None,
    **rows: Unpack[SourceOptions],
) -> "Comparison":
    """Each group against the control, and the chance that each is best.

    Args:
        data: {"A": "100/1000", "B": "120/1000"}, segmented `Counts`, or a source to read with the
            options of `count`.
        control: The group that the others are held against. By default the first.
        better: Whether a "higher" or a "lower" rate is better.
        margin: How much better a group must be. Negative asks only that it is not that much worse.
        equivalent: Also give the chance that the difference is within this much.
        prior: For every group.
        control_prior: For the control alone.
        tau: How sure is sure enough, as in `decide`; or give the two costs.
        level: The probability that each interval holds.
        outcome: Given once per system's column, it makes the comparison paired.
        paired: With `by` and one `outcome`: the column of items that each system went through.
    """
    costs = cost_wrong_support, cost_missed_support
    rule = reader.read_pair_rule(prior, control_prior, margin, better, tau, *costs)
    sure = parse_probability(level, "level")
    within = None if equivalent is None else parse_probability(equivalent, "equivalent")
    reading: dict[str, Any] = given_options(
        outcome=outcome, event=event, by=by, missing=missing, **rows
    )
    counting = given_options(events=events, trials=trials, each_row=each_row)
    origins: tuple[Origin, ...]
    if paired is not None or len(as_list(outcome)) > 1:
        from howsure.data.counting.pairs import read_paired

        for option in given_options(prior=prior, control_prior=control_prior) | counting:
            raise InputError(
                f"{flag(option)} does not apply to paired data, which are outcomes per item under "
                "a Dirichlet(1, 1, 1, 1) prior. Leave it out.",
                option=option,
            )
        if reader.typed_groups(data) is not None:
            refuse_reading_options(data, reading | {"paired": paired})
        pairs = read_paired(data, paired=paired, outcome=reading.pop("outcome", []), **reading)
        model = paired_model(pairs, reader.find_control(pairs.names, control), rule, sure, within)
        notes, origins = pairs.notes, (pairs.origin,)
    else:
        reading |= counting | ({"outcome": as_list(outcome)[0]} if as_list(outcome) else {})
        names, counts = reader.read_groups(data, reading)
        _check_work(len(names), rule)
        model = independent(names, counts, reader.find_control(names, control), rule, sure, within)
        notes, origins = counts.notes, origins_of(counts)
    by_name = bool(by) or (bool(origins) and "by" in origins[0].options)
    return Comparison(
        level=sure,
        equivalent=within,
        _rule=rule,
        _model=model,
        _read_notes=notes,
        _control_by_name=by_name and control is None,
        _origins=origins,
    )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Comparison(TabularResult):
    level: float
    equivalent: float | None
    _rule: PairRule
    _model: Model
    _read_notes: tuple[Note, ...]
    _control_by_name: bool

    @figure
    def control(self) -> str:
        return self.contrasts[0].control

    @figure
    def better(self) -> str:
        return "higher" if self._rule.higher_is_better else "lower"

    @figure
    def margin(self) -> float:
        return self._rule.margin

    @figure
    def tau(self) -> float:
        return self._rule.tau

    @figure
    def paired(self) -> bool:
        return self.contrasts[0].tied is not None

    @figure
    def prior(self) -> BetaMixture | None:
        return None if self.paired else self._rule.prior

    @figure
    def control_prior(self) -> BetaMixture | None:
        return None if self.paired else self._rule.control_prior

    @figure
    def groups(self) -> tuple[Group, ...]:
        return self._model.groups

    @figure
    def contrasts(self) -> tuple[Contrast, ...]:
        return self._model.contrasts

    @figure
    def expected_wrong(self) -> float:
        """How many of the supported contrasts are expected to be wrong."""
        return float(
            sum(1 - each.probability for each in self.contrasts if each.verdict == "supported")
        )

    @figure
    def notes(self) -> tuple[Note, ...]:
        notes = list(self._read_notes)
        if self._withheld:
            prior = self._rule.prior if self._rule.prior.unraised else self._rule.control_prior
            text = (
                f"The chance would settle it for {wording.some(self._withheld)}, but "
                f"{wording.withheld_reason(prior)}."
            )
            notes.append(Note("verdict_withheld", text))
        if self._surprising:
            notes.append(
                Note(
                    "conflict",
                    wording.surprise_words(
                        self._surprising[0][0],
                        f"the prior of {wording.some([name for _, name in self._surprising])}",
                    ),
                )
            )
        if self._carried_by_prior:
            notes.append(wording.CARRIED_BY_PRIOR)
        return tuple(notes)

    @property
    def gate(self) -> int:
        """The exit status of --gate: 0 if all are supported, 4 if any is refuted, otherwise 3."""
        if self._control_by_name:
            raise InputError(
                "--gate with --by needs --control NAME. Otherwise the control is "
                f"{quoted(self.control)} "
                "only because it sorts first, and a regression could pass.",
                option="control",
            )
        return gate_status(
            (each.verdict for each in self.contrasts), held_back=self._carried_by_prior
        )

    @lazy
    def table(self) -> "pl.DataFrame":
        """A row per group, with its contrast's figures beside it. The control has none."""
        import polars as pl

        contrasts = {each.name: each.flat() for each in self.contrasts}
        blank = dict.fromkeys(self.contrasts[0].flat())
        rows = [blank | contrasts.get(group.name, {}) | group._asdict() for group in self.groups]
        table = pl.DataFrame(rows, infer_schema_length=None).cast({pl.Null: pl.Float64})
        return table.select(*Group._fields, pl.exclude(Group._fields))

    def view(self) -> View:
        return comparison_view(self)

    @lazy
    def _withheld(self) -> list[str]:
        withheld = is_withheld(self._model.judgement, self.tau)
        return [each.name for each in compress(self.contrasts, withheld.tolist())]

    @lazy
    def _surprising(self) -> list[tuple[float, str]]:
        conflicts = (
            (each.conflict, each.name) for each in self.groups if each.conflict is not None
        )
        return sorted(each for each in conflicts if each[0] < SURPRISING)

    @lazy
    def _carried_by_prior(self) -> bool:
        """Whether a supported contrast involves a surprised prior, and fails without priors."""
        surprising = {name for _, name in self._surprising}
        suspects = np.array(
            [bool(surprising & {each.name, each.control}) for each in self.contrasts]
        )
        suspects &= self._model.judgement.verdict == SUPPORTED
        return bool(
            np.any(suspects) and (self._verdicts_under(DEFAULT_PRIOR)[suspects] != SUPPORTED).any()
        )

    def _verdicts_under(self, prior: BetaMixture) -> Ints:
        """Each contrast's, if every group had this prior."""
        counts = {group.name: (group.events, group.trials) for group in self.groups}
        events, trials = np.array([counts[each.name] for each in self.contrasts], np.float64).T
        y, n = counts[self.control]
        control, group = floats(y + 0 * events, n), (events, trials)
        return replace(self._rule, control_prior=prior, prior=prior).judge(control, group).verdict


def _check_work(groups: int, rule: PairRule) -> None:
    pairs = (groups - 1) * rule.component_pairs
    if pairs > MAX_COMPONENT_PAIRS:
        raise InputError(
            f"{groups:,} groups with these mixture priors make {pairs:,} pairs of components, and "
            f"the limit is {MAX_COMPONENT_PAIRS:,}. Compare fewer groups, or use simpler priors.",
            option="prior",
        )
