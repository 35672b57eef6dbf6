"""How often are my case-by-case decisions wrong?"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Unpack

import numpy as np
import polars as pl
from numpy.typing import NDArray

from howsure.analyses.score import options as own
from howsure.analyses.score.segments import ScoredSegment, segment_table
from howsure.analyses.score.sums import Sums, add_up
from howsure.counts import Origin
from howsure.data.counting.scores import Cases, typed_scores
from howsure.data.options import SourceOptions, Values, given_options
from howsure.data.write import write_table
from howsure.display.formats import counted
from howsure.errors import InputError, quoted
from howsure.files import PathLike
from howsure.lazy import lazy
from howsure.models.calibration import FALSE_ALARM, Bin, Calibration, is_off
from howsure.models.scoring import Cells, Costs, Policy, count_interval
from howsure.notes import Note
from howsure.numerics.arrays import Floats
from howsure.parsing import Number, flag, parse_positive, parse_probability
from howsure.results.analysis import analysis
from howsure.results.result import TabularResult, figure

_COSTS = (1e-100, 1e100)
_FEW_OF_A_CLASS = 30
# The bins, the whole and the segments each get an equal part.
_EACH_FALSE_ALARM = FALSE_ALARM / 3


class Confusion(NamedTuple):
    """Flagged events, flagged non-events, passed non-events and passed events."""

    tp: float
    fp: float
    tn: float
    fn: float

    @classmethod
    def of(cls, cells: Cells, events: NDArray[Any], non_events: NDArray[Any]) -> "Confusion":
        flagged, passed = cells.flagged, ~cells.flagged
        parts = events[flagged], non_events[flagged], non_events[passed], events[passed]
        return cls(*(part.sum().item() for part in parts))


class Errors(NamedTuple):
    """The number of wrong decisions that will turn out."""

    mean: float
    lower: int
    upper: int


class Review(NamedTuple):
    """The cases worth sending to a person: those with scores between `low` and `high`."""

    low: float
    high: float
    cases: int
    errors_avoided: float
    saving: float
    """In all, after paying for the reviews."""
    expected_cost: float
    """Per case, with the reviews."""


@analysis(*own.OPTIONS, examples=own.EXAMPLES)
def score(
    scores: Any,
    *,
    score: str | None = None,
    threshold: Number | None = None,
    cost_false_positive: Number | None = None,
    cost_false_negative: Number | None = None,
    cost_review: Number | None = None,
    label: Any = None,
    calibrate_on: Any = None,
    by: Any = None,
    level: Number = 0.95,
    event: Values | None = None,
    non_event: Values | None = None,
    missing: str | None = None,
    **reading: Unpack[SourceOptions],
) -> "Scored":
    """How often is it wrong to flag the cases whose score reaches a threshold?

    >>> round(hs.score([0.03, 0.27, 0.93], threshold=0.25).expected_error, 3)
    0.277
    """
    costs = _read_costs(cost_false_positive, cost_false_negative, cost_review)
    if isinstance(scores, list) and scores and all(isinstance(each, str) for each in scores):
        scores = typed_scores(" ".join(scores))
    best = costs.threshold if costs else 0.5
    chosen = best if threshold is None else parse_probability(threshold, "threshold", ends=True)
    policy, sureness = Policy(chosen, costs), parse_probability(level, "level")
    options = given_options(
        score=score, event=event, non_event=non_event, missing=missing, **reading
    )
    options |= {key: each for key, each in (("label", label), ("by", by)) if each is not None}
    for option in {"event", "missing"} & options.keys():
        if label is None and calibrate_on is None:
            raise InputError(
                f"{flag(option)} is about labels, and a blank score is always refused. Name the "
                "labels with --label.",
                option=option,
            )
    calibration, earlier, notes = _calibrate(calibrate_on, options)
    cases = Cases(scores, options, label_may_be_absent=calibration is not None)
    sums = cases.sum_up(lambda batches: add_up(batches, policy, calibration))
    origin = cases.source.origin
    if any(set(origin.paths) & set(each.paths) for each in earlier):
        text = "The map was fitted on these same cases, so it looks better than it is."
        notes.append(Note("calibrated_on_itself", text))
    if calibration and sums.outside:
        text = (
            f"The earlier scores run from {calibration.lowest:.4g} to {calibration.highest:.4g}. "
            f"For the {counted(sums.outside, 'case')} outside that range the map is a guess: a "
            "straight line towards 0 or 1."
        )
        notes.append(Note("outside_calibration", text))
    return Scored(
        threshold=chosen,
        level=sureness,
        costs=costs,
        calibration=calibration,
        reading_notes=(*cases.source.notes, *notes),
        _policy=policy,
        _sums=sums,
        _cases=cases,
        origins=(*([] if cases.source.is_bare else [origin]), *earlier),
    )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Scored(TabularResult):
    """Errors are shares of the cases, and costs are per case. What needs labels may be None."""

    threshold: float
    level: float
    costs: Costs | None
    calibration: Calibration | None
    _policy: Policy
    _sums: Sums
    _cases: Cases

    def __getstate__(self) -> dict[str, Any]:
        """A copy may outlive the source, so it takes the tables in place of it."""
        tables = {"table": self.table, "segment_table": self.segment_table}
        return vars(self) | tables | {"_cases": None}

    @figure
    def cases(self) -> int:
        return int(self._cells.cases.sum())

    @figure
    def positives(self) -> int:
        return int(self._cells.cases[self._cells.flagged].sum())

    @figure
    def expected_error(self) -> float:
        return float(self._cells.errors.sum()) / self.cases

    @figure
    def minimum_error(self) -> float:
        """The least that these scores allow, at a threshold of 0.5."""
        return min(self._cells.least_errors / self.cases, self.expected_error)

    @figure
    def expected(self) -> Confusion:
        return Confusion.of(self._cells, self._cells.events, self._cells.non_events)

    @figure
    def precision(self) -> float | None:
        return _share(self.expected.tp, self.positives)

    @figure
    def recall(self) -> float | None:
        return _share(self.expected.tp, self.expected.tp + self.expected.fn)

    @figure
    def errors(self) -> Errors:
        cells = self._cells
        return Errors(
            float(cells.errors.sum()), *count_interval(cells.cases, cells.errors, self.level)
        )

    @figure
    def best_threshold(self) -> float:
        return self.costs.threshold if self.costs else 0.5

    @figure
    def expected_cost(self) -> float | None:
        return (
            self.costs.of(self.expected.fp, self.expected.fn) / self.cases if self.costs else None
        )

    @figure
    def minimum_cost(self) -> float | None:
        if self.expected_cost is None:
            return None
        return min(self._sums.least_cost / self.cases, self.expected_cost)

    @figure
    def review(self) -> Review | None:
        band, costs, cells = self._policy.review_band, self.costs, self._cells
        if band is None or costs is None or costs.review is None:
            return None
        size, errors = int(cells.cases[cells.reviewed].sum()), cells.errors
        losses = costs.of(errors * cells.flagged, errors * ~cells.flagged)
        saving = float(losses[cells.reviewed].sum()) - size * costs.review
        cost = (float(losses[~cells.reviewed].sum()) + size * costs.review) / self.cases
        return Review(*band, size, float(errors[cells.reviewed].sum()), max(saving, 0.0), cost)

    @figure
    def labelled(self) -> int:
        return int(self._labelled.cases.sum())

    @figure
    def observed(self) -> Confusion | None:
        cells = self._labelled
        events, cases = cells.observed.astype(np.int64), cells.cases.astype(np.int64)
        return Confusion.of(cells, events, cases - events) if self.labelled else None

    @figure
    def observed_error(self) -> float | None:
        return _share(self.observed.fp + self.observed.fn, self.labelled) if self.observed else None

    @figure
    def labelled_expected_error(self) -> float | None:
        """What `observed_error` should be held against while some labels have not arrived."""
        return _share(float(self._labelled.errors.sum()), self.labelled)

    @figure
    def brier(self) -> float | None:
        return _share(self._sums.squared_error, self.labelled)

    @figure
    def reliability(self) -> tuple[Bin, ...] | None:
        return self._sums.reliability.bins(self.level, _EACH_FALSE_ALARM) if self.labelled else None

    @figure
    def miscalibrated(self) -> bool | None:
        """Whether the labels contradict the scores: in a bin, as a whole, or in a segment."""
        if self.reliability is None:
            return None
        in_a_segment = self.segment_table is not None and self.segment_table["miscalibrated"].any()
        in_a_bin = any(each.miscalibrated for each in self.reliability)
        return in_a_bin or self._is_off_as_a_whole or in_a_segment

    @figure
    def segments(self) -> tuple[ScoredSegment, ...] | None:
        table = self.segment_table
        return None if table is None else tuple(ScoredSegment(**row) for row in table.to_dicts())

    @lazy
    def segment_table(self) -> pl.DataFrame | None:
        """`segments` as a Polars frame."""
        sums = self._sums.segments
        return None if sums is None else segment_table(self._cases, sums, _EACH_FALSE_ALARM)

    @lazy
    def table(self) -> pl.DataFrame:
        """Each case with its own columns, its probability, decision and local error."""
        return self._cases.source.attempt(lambda: self._rows().collect(engine="streaming"))

    def write(self, path: PathLike) -> None:
        """Write `table` to a .csv, .parquet or .xlsx file, without holding it in memory."""
        if "table" in vars(self):
            super().write(path)
            return
        with self._cases.source.workspace.progress:
            write_table(self._rows(), path, inputs=self.inputs)

    @lazy
    def _cells(self) -> Cells:
        return self._sums.cases.cells()

    @lazy
    def _labelled(self) -> Cells:
        return self._sums.labelled.cells()

    @lazy
    def _is_off_as_a_whole(self) -> bool:
        """Small gaps that lean one way show only in the sums: of events, and of errors."""
        cells = self._labelled
        parts = np.array([cells.cases > 0, cells.flagged, ~cells.flagged], dtype=np.float64)
        wrong = np.where(cells.flagged, cells.cases - cells.observed, cells.observed)
        cases = np.append(parts @ cells.cases, self.labelled)
        expected = np.append(parts @ cells.events, cells.errors.sum())
        observed = np.append(parts @ cells.observed, wrong.sum())
        return bool(is_off(cases, expected, observed, _EACH_FALSE_ALARM).any())

    def _rows(self) -> pl.LazyFrame:
        policy, calibration = self._policy, self.calibration

        def figures(scores: Floats) -> Mapping[str, Any]:
            scores = calibration(scores) if calibration else scores
            words = pl.Series(["pass", "flag"]).gather(policy.flags(scores).view(np.uint8))
            columns = {
                "probability": scores,
                "decision": words,
                "local_error": policy.local_errors(scores),
            }
            return columns | ({"review": policy.reviews(scores)} if policy.review_band else {})

        return self._cases.with_figures(figures)


def _share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def _read_costs(false_positive: object, false_negative: object, review: object) -> Costs | None:
    given = {
        "cost_false_positive": false_positive,
        "cost_false_negative": false_negative,
        "cost_review": review,
    }
    costs = {key: parse_positive(each, key) for key, each in given.items() if each is not None}
    for key, cost in costs.items():
        if not _COSTS[0] <= cost <= _COSTS[1]:
            raise InputError(
                f"{flag(key)} is {quoted(given[key])}, but must be from 1e-100 to 1e100.",
                option=key,
            )
    if list(costs) == ["cost_review"]:
        return Costs(1.0, 1.0, costs["cost_review"])
    for key in list(given)[:2] if costs else ():
        if key not in costs:
            raise InputError(
                f"{flag(key)} is missing. Give the cost of both kinds of error, in one unit.",
                option=key,
            )
    return Costs(*costs.values()) if costs else None


def _calibrate(
    data: Any, options: Mapping[str, Any]
) -> tuple[Calibration | None, list[Origin], list[Note]]:
    if data is None:
        return None, [], []
    # Filters, sheets and segments describe the new cases only.
    shared = {key: each for key, each in options.items() if key not in ("where", "sheet", "by")}
    if isinstance(data, tuple | list) and len(data) == 2:
        data, shared["label"] = data
        shared.pop("encoding", None)
    elif not isinstance(options.get("label"), str):
        raise InputError(
            "--calibrate-on needs --label, to name the true outcomes of the earlier cases.",
            option="label",
        )
    try:
        earlier = Cases(data, shared)
        with earlier.source:
            sums = earlier.sum_up(lambda batches: add_up(batches, Policy(0.5), None))
    except InputError as error:
        raise InputError(f"In --calibrate-on: {error.message}", option="calibrate_on") from None
    cells = sums.labelled.cells()
    if not cells.cases.size:
        raise InputError("No case in --calibrate-on has a label yet.", option="calibrate_on")
    calibration = Calibration.fit(cells, sums.lowest, sums.highest)
    notes = [
        Note(f"earlier_{note.code}", f"In the earlier cases: {note.text}")
        for note in earlier.source.notes
        if note.code != "event"
    ]
    events, others = calibration.events, calibration.cases - calibration.events
    if min(events, others) < _FEW_OF_A_CLASS:
        text = (
            f"The map is rough: it rests on {counted(events, 'event')} and "
            f"{counted(others, 'non-event')}."
        )
        notes.append(Note("rough_calibration", text))
    return calibration, [earlier.source.origin], notes
