"""The figures of decisions on scored cases."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from howsure.analyses.score.sums import ScoredSegment, ScoreSums, segment_table
from howsure.data.counting.over_time.order import natural_order
from howsure.data.counting.scores import Cases
from howsure.data.write import write_table
from howsure.files import PathLike
from howsure.lazy import lazy
from howsure.models import calibration as checks
from howsure.models.calibration import FALSE_ALARM, Bin, Calibration
from howsure.models.scoring import EQUAL_COSTS, Confusion, Costs, Policy, ScoreCells, count_interval
from howsure.numerics.arrays import Bools, Floats
from howsure.results.result import NotInJson, TabularResult, figure

# The bins, the whole and the segments each get an equal part.
_EACH_FALSE_ALARM = FALSE_ALARM / 3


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


class ObservedBest(NamedTuple):
    """The threshold that would have done best on the labelled cases, and how it would have done."""

    threshold: float
    errors: int
    error: float
    cost: float | None
    precision: float | None
    recall: float | None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Scored(TabularResult):
    """Errors are shares of the cases, and costs are per case. What needs labels may be None."""

    threshold: float
    level: float
    costs: Costs | None
    calibration: Calibration | None
    in_memory: NotInJson[tuple[str, ...]] = ()
    """Arguments that were values where the command line would read a column's name."""
    _sums: ScoreSums
    _cases: Cases

    def __getstate__(self) -> dict[str, Any]:
        """A copy may outlive the source, so it takes the tables in place of it."""
        tables = {"table": self.table, "segment_table": self.segment_table}
        return vars(self) | tables | {"_cases": None}

    @figure
    def cases(self) -> int:
        return int(self.expected_cells.cases.sum())

    @figure
    def positives(self) -> int:
        cells = self.expected_cells
        return int(cells.cases[cells.start >= self.threshold].sum())

    @figure
    def expected_error(self) -> float:
        return self.expected.errors / self.cases

    @figure
    def minimum_error(self) -> float:
        """The least that the scores promise, at a threshold of 0.5."""
        return min(self.expected_cells.confusion(0.5).errors / self.cases, self.expected_error)

    @figure
    def expected(self) -> Confusion:
        return self.expected_cells.confusion(self.threshold)

    @figure
    def precision(self) -> float | None:
        return self.expected.precision

    @figure
    def recall(self) -> float | None:
        return self.expected.recall

    @figure
    def errors(self) -> Errors:
        cells = self.expected_cells
        ends = count_interval(cells.cases, cells.errors(self.threshold), self.level)
        return Errors(self.expected.errors, *ends)

    @figure
    def best_threshold(self) -> float:
        """What the costs imply, unless the labels contradict the scores: then what they show."""
        if self.miscalibrated and self.observed_best:
            return self.observed_best.threshold
        return self.error_costs.threshold

    @figure
    def expected_cost(self) -> float | None:
        return self._cost_per_case(self.expected, self.cases)

    @figure
    def minimum_cost(self) -> float | None:
        """The least that the scores promise, at the threshold that the costs imply."""
        cheapest = self.expected_cells.confusion(self.error_costs.threshold)
        least = self._cost_per_case(cheapest, self.cases)
        return least and min(least, self.expected_cost or 0)

    @figure
    def review(self) -> Review | None:
        return self._review_of(self.expected_cells)

    @figure
    def labelled(self) -> int:
        return int(self.observed_cells.cases.sum())

    @figure
    def observed(self) -> Confusion | None:
        return self.observed_cells.confusion(self.threshold) if self.labelled else None

    @figure
    def observed_error(self) -> float | None:
        return self.observed.errors / self.labelled if self.observed else None

    @figure
    def observed_precision(self) -> float | None:
        return self.observed.precision if self.observed else None

    @figure
    def observed_recall(self) -> float | None:
        return self.observed.recall if self.observed else None

    @figure
    def observed_cost(self) -> float | None:
        return self._cost_per_case(self.observed, self.labelled) if self.observed else None

    @figure
    def observed_review(self) -> Review | None:
        """What those reviews would have done for the labelled cases. They may have lost money."""
        return self._review_of(self.observed_cells) if self.labelled else None

    @figure
    def observed_best(self) -> ObservedBest | None:
        if not self.observed:
            return None
        cells, costs = self.observed_cells, self.error_costs
        threshold = checks.cheapest_threshold(cells, costs)
        best = cells.confusion(threshold)
        if costs.of(self.observed.fp, self.observed.fn) <= costs.of(best.fp, best.fn):
            threshold, best = self.threshold, self.observed
        cost, error = self._cost_per_case(best, self.labelled), best.errors / self.labelled
        return ObservedBest(threshold, int(best.errors), error, cost, best.precision, best.recall)

    @figure
    def labelled_expected_error(self) -> float | None:
        """What `observed_error` should be held against while some labels have not arrived."""
        return self.promised.errors / self.labelled if self.labelled else None

    @figure
    def brier(self) -> float | None:
        return self._sums.squared_error / self.labelled if self.labelled else None

    @figure
    def reliability(self) -> tuple[Bin, ...] | None:
        if not self.labelled:
            return None
        cells = self._promised_cells, self.observed_cells
        return checks.reliability(*cells, self.level, _EACH_FALSE_ALARM)

    @figure
    def miscalibrated(self) -> bool | None:
        """Whether the labels contradict the scores: in a bin, as a whole, or in a segment."""
        if not self.labelled:
            return None
        in_a_part = self.miscalibrated_bins or self.miscalibrated_segments
        return bool(in_a_part or self._totals_off.any())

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

    @property
    def error_costs(self) -> Costs:
        """As given, or else 1 for each error."""
        return self.costs or EQUAL_COSTS

    @lazy
    def expected_cells(self) -> ScoreCells:
        """All the cases by score, with the events that the scores promise."""
        return self._sums.grid.expected()

    @lazy
    def observed_cells(self) -> ScoreCells:
        """The labelled cases by score, with the events that there were."""
        return self._sums.grid.observed()

    @lazy
    def promised(self) -> Confusion:
        """`expected` for the labelled cases alone."""
        return self._promised_cells.confusion(self.threshold)

    @property
    def total_is_off(self) -> bool:
        """Whether the labels contradict the number of events that the scores promise."""
        return bool(self._totals_off[0])

    @property
    def miscalibrated_bins(self) -> list[Bin]:
        """The one that is off by the most events first."""
        off = [each for each in self.reliability or () if each.miscalibrated]
        return sorted(off, key=lambda each: -abs(each.events - each.mean_score * each.cases))

    @property
    def threshold_is_clearly_beaten(self) -> bool:
        """Whether `observed_best` did better than the chosen threshold by more than chance."""
        return self.observed_best is not None and checks.is_clearly_cheaper(
            self.observed_cells, self.error_costs, self.observed_best.threshold, self.threshold
        )

    @lazy
    def miscalibrated_segments(self) -> list[str]:
        if self.segment_table is None or not self.labelled:
            return []
        return self.segment_table.filter("miscalibrated")["name"].to_list()

    def leading_segments(self, most: int) -> tuple[pl.DataFrame, bool]:
        """Worst first, or if they all fit and are periods, in their own order; and which it is.

        Where some must be left out, the worst are those with the most errors. The highest rates
        would be those of the tiniest segments.
        """
        table = self.segment_table
        if table is None:
            return pl.DataFrame(), False
        if len(table) <= most and (order := natural_order(table["name"])) is not None:
            return table[order], True
        badness = table["observed_error" if self.labelled else "expected_error"].fill_null(0)
        if len(table) > most:
            badness *= table["labelled" if self.labelled else "cases"]
        keys = [table["miscalibrated"].fill_null(False), badness] if self.labelled else [badness]
        return table.sort(keys, descending=True, maintain_order=True).head(most), False

    @lazy
    def _promised_cells(self) -> ScoreCells:
        return self._sums.grid.expected(labelled_only=True)

    @lazy
    def _totals_off(self) -> Bools:
        """Small gaps that lean one way show only in sums: events, each side's, and errors."""
        seen = self.observed_cells.confusion(self.threshold)
        flagged = seen.tp + seen.fp
        cases = [self.labelled, flagged, self.labelled - flagged, self.labelled]
        sums = ([c.tp + c.fn, c.tp, c.fn, c.errors] for c in (self.promised, seen))
        sizes, promised, observed = np.array([cases, *sums], dtype=np.float64)
        return checks.is_off(sizes, promised, observed, _EACH_FALSE_ALARM)

    @property
    def _policy(self) -> Policy:
        return Policy(self.threshold, self.costs)

    def _cost_per_case(self, counts: Confusion, cases: int) -> float | None:
        return self.costs.of(counts.fp, counts.fn) / cases if self.costs else None

    def _review_of(self, cells: ScoreCells) -> Review | None:
        band, costs = self._policy.review_band, self.costs
        if band is None or costs is None or costs.review is None:
            return None
        reviewed, losses = self._policy.reviews(cells.start), cells.losses(self.threshold, costs)
        size = int(cells.cases[reviewed].sum())
        avoided = float(cells.errors(self.threshold)[reviewed].sum())
        saving = float(losses[reviewed].sum()) - size * costs.review
        cost = (float(losses[~reviewed].sum()) + size * costs.review) / float(cells.cases.sum())
        return Review(*band, size, avoided, saving, cost)

    def _rows(self) -> pl.LazyFrame:
        policy, calibration = self._policy, self.calibration

        def figures(scores: Floats) -> Mapping[str, Any]:
            scores = calibration(scores) if calibration else scores
            words = pl.Series(["pass", "flag"]).gather(policy.flags(scores).view(np.uint8))
            errors = policy.local_errors(scores)
            columns = {"probability": scores, "decision": words, "local_error": errors}
            return columns | ({"review": policy.reviews(scores)} if policy.review_band else {})

        return self._cases.with_figures(figures)
