"""The figures of scored cases for each segment or period."""

from typing import NamedTuple

import numpy as np
import polars as pl

from howsure.data.counting.scores import Cases
from howsure.data.counting.trials import sorted_by_name
from howsure.models.calibration import is_off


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


def segment_table(cases: Cases, sums: pl.DataFrame, false_alarm: float) -> pl.DataFrame:
    """A row of `ScoredSegment` for each segment, sorted by name."""
    keys = [column.key for column in cases.by]
    sums = sorted_by_name(cases.named(sums).group_by(keys).sum(), keys)
    per_case = {
        "expected_error": "errors",
        "minimum_error": "least_errors",
        "expected_cost": "cost",
    }
    table = sums.select(
        pl.concat_str(keys, separator=" / ").alias("name"),
        pl.struct(column.values.alias(column.name) for column in cases.by).alias("group"),
        "cases",
        "positives",
        **{
            name: pl.col(total) / pl.col("cases")
            for name, total in per_case.items()
            if total in sums
        },
    )
    if "labelled" not in sums:
        return table
    labelled = pl.when(pl.col("labelled") > 0).then("labelled")
    size = sums["labelled"].to_numpy().astype(np.float64)
    off = [
        is_off(size, sums[expected].to_numpy(), sums[observed].to_numpy() + 0.0, false_alarm / 2)
        for expected, observed in (
            ("labelled_scores", "events"),
            ("labelled_errors", "observed_errors"),
        )
    ]
    return table.hstack(
        sums.select(
            "labelled",
            labelled_expected_error=pl.col("labelled_errors") / labelled,
            observed_error=pl.col("observed_errors") / labelled,
            brier=pl.col("squared_error") / labelled,
            miscalibrated=pl.when(labelled.is_not_null()).then(pl.Series(off[0] | off[1])),
        )
    )
