"""One pass over the scored cases, keeping only sums: in all, and for each segment."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from howsure.data.counting.scores import Batch, Cases
from howsure.data.counting.trials import sorted_by_name
from howsure.models.calibration import Calibration, is_off
from howsure.models.scoring import Grid, Policy
from howsure.numerics.arrays import Floats, floats


class ScoredSegment(NamedTuple):
    name: str
    group: dict[str, str]
    cases: int
    positives: int
    expected_error: float
    minimum_error: float
    expected_cost: float | None = None
    labelled: int | None = None
    labelled_expected_error: float | None = None
    observed_error: float | None = None
    brier: float | None = None
    miscalibrated: bool | None = None


@dataclass
class ScoreSums:
    grid: Grid
    squared_error: float = 0.0
    lowest: float = 1.0
    highest: float = 0.0
    """The range of the labelled scores."""
    outside: int = 0
    """How many scores lie outside the range that the calibration was fitted on."""
    segments: pl.DataFrame | None = None
    """The groups' columns, then the sums of `_per_case`."""


def add_up(batches: Iterable[Batch], policy: Policy, calibration: Calibration | None) -> ScoreSums:
    sums = ScoreSums(Grid(policy))
    parts: list[pl.DataFrame] = []
    keys: list[str] = []
    for batch in batches:
        scores = calibration(batch.scores) if calibration else batch.scores
        if calibration:
            sums.outside += calibration.count_outside(batch.scores)
        if batch.labels is None:
            sums.grid.add(scores)
        else:
            has_label = batch.labels.is_not_null().to_numpy()
            known, events = scores[has_label], batch.labels.drop_nulls().to_numpy()
            sums.grid.add(scores[~has_label])
            sums.grid.add(known, events)
            sums.lowest = float(known.min(initial=sums.lowest))
            sums.highest = float(known.max(initial=sums.highest))
            sums.squared_error += float(np.square(known.astype(np.float64) - events).sum())
        if batch.groups is not None:
            keys = batch.groups.columns
            rows = batch.groups.hstack(_per_case(scores, batch.labels, policy))
            parts.append(rows.group_by(keys).sum())
            # Merging only when the parts have doubled keeps the time linear in the cases.
            if sum(map(len, parts)) > 2 * len(parts[0]) + 100_000:
                parts = [pl.concat(parts).group_by(keys).sum()]
    sums.segments = pl.concat(parts) if parts else None
    return sums


def _per_case(scores: Floats, labels: pl.Series | None, policy: Policy) -> pl.DataFrame:
    flags, errors = policy.flags(scores), policy.local_errors(scores)
    rows = pl.DataFrame({"positives": flags.astype(np.int64), "errors": errors}).with_columns(
        cases=pl.lit(1, pl.Int64), least_errors=np.minimum(errors, 1 - errors)
    )
    if policy.costs:
        rows = rows.with_columns(cost=policy.costs.of(errors * flags, errors * ~flags))
    if labels is None:
        return rows
    score, event = pl.Series(scores, dtype=pl.Float64), labels.cast(pl.Int64)
    known = labels.is_not_null().cast(pl.Int64)
    return rows.with_columns(
        labelled=known,
        events=event,
        labelled_scores=score * known,
        labelled_errors=rows["errors"] * known,
        observed_errors=(labels != pl.Series(flags)).cast(pl.Int64),
        squared_error=(score - event) ** 2,
    )


def segment_table(cases: Cases, sums: pl.DataFrame, false_alarm: float) -> pl.DataFrame:
    """A row of `ScoredSegment` for each segment, sorted by name."""
    keys = [column.key for column in cases.by]
    sums = sorted_by_name(cases.named(sums).group_by(keys).sum(), keys)
    cost = {"expected_cost": pl.col("cost") / pl.col("cases")} if "cost" in sums else {}
    table = sums.select(
        pl.concat_str(keys, separator=" / ").alias("name"),
        pl.struct(column.values.alias(column.name) for column in cases.by).alias("group"),
        "cases",
        "positives",
        expected_error=pl.col("errors") / pl.col("cases"),
        minimum_error=pl.col("least_errors") / pl.col("cases"),
        **cost,
    )
    if "labelled" not in sums:
        return table
    labelled = pl.when(pl.col("labelled") > 0).then("labelled")
    tested = "labelled", "labelled_scores", "events", "labelled_errors", "observed_errors"
    size, promised, events, expected, errors = floats(*(sums[each].to_numpy() for each in tested))
    off = is_off(size, promised, events, false_alarm / 2)
    off |= is_off(size, expected, errors, false_alarm / 2)
    return table.hstack(
        sums.select(
            "labelled",
            labelled_expected_error=pl.col("labelled_errors") / labelled,
            observed_error=pl.col("observed_errors") / labelled,
            brier=pl.col("squared_error") / labelled,
            miscalibrated=pl.when(labelled.is_not_null()).then(pl.Series(off)),
        )
    )
