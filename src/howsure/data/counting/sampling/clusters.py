"""Trials that come in clusters. The sums run where the rows are, and a row a segment comes back."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from howsure.data.counting.count_rows import EVENTS, TRIALS
from howsure.data.counting.sampling.amounts import refuse_blank_names
from howsure.data.counting.sampling.design import Control, Design
from howsure.data.counting.sampling.formulas import (
    LEAST_LUMP,
    Worth,
    design_effect,
    few_clusters_factor,
)
from howsure.data.counting.sampling.items import AMOUNT, TRIES, counted_trials
from howsure.data.counting.sampling.library import Frame
from howsure.data.counting.sampling.rows import POSITION, TrialRows
from howsure.numerics.arrays import Floats

_SEGMENT = "segment"
"""The segments' columns as one, to join by."""
_RESIDUAL = "residual"
"""A cluster's events less those that its segment's rate would give, over the segment's total."""


def cluster_worth(rows: TrialRows, frame: Frame, design: Design, control: Control | None) -> Worth:
    """`frame` is from `weighed_rows`."""
    clusters = _with_residuals(rows, _clusters(rows, frame, design))
    col, library = rows.library.col, rows.library
    noise = col(EVENTS) * (col(TRIALS) - col(EVENTS)) / (col(TRIALS) - 1).clip(lower_bound=1.0)
    terms = clusters.with_columns(
        square=col(_RESIDUAL) * col(_RESIDUAL), distance=col(_RESIDUAL).abs(), noise=noise
    )
    largest = {"largest": TRIALS, "heaviest": AMOUNT, "distance": "distance"}
    added = (EVENTS, TRIALS, "square", "noise", "units", "inverse_tries")
    fetched = rows.fetch(
        rows.summed(
            terms,
            **{name: col(name).sum() for name in added},
            **{name: col(of).max() for name, of in largest.items()},
            clusters=library.len(),
            segment=col(_SEGMENT).max(),
        )
    )
    sums = rows.by_segment(fetched.drop(_SEGMENT), [*largest])
    total, count = sums[TRIALS], sums["clusters"]
    rate, mean_weight = sums[EVENTS] / total, total / sums["units"]
    least_lump = np.minimum(sums["largest"], np.maximum(LEAST_LUMP * mean_weight, sums["heaviest"]))
    least = mean_weight * sums["inverse_tries"] / sums["units"]
    spread, factor = sums["square"] * total**2, few_clusters_factor(count)
    lump = np.maximum(sums["distance"] * total, least_lump)
    # One cluster says nothing of how clusters differ.
    effect = np.where(count > 1, design_effect(rate, total, factor * spread, lump), np.inf)
    effect = np.clip(effect, least, sums["largest"])
    units = count.astype(np.int64)
    if control and design.cluster and rows.keys:
        position = control.position(rows, rate)
        named = rows.placed(fetched).filter(pl.col(POSITION) == position)[_SEGMENT].to_list()
        pairs = _beside_control(rows, clusters, design.cluster.key, named)
        if pairs["shared"].any():
            sums |= {"rate": rate, "least_lump": least_lump, "least": least}
            return Worth(rate, total / _shared_effects(sums, pairs, position), units, shared=True)
    if design.weight or design.item:
        return Worth(rate, total / effect, units)
    endless = design_effect(rate, total, factor * (spread - sums["noise"]), lump)
    return Worth(rate, total / effect, units, total / np.minimum(endless, effect))


def _clusters(rows: TrialRows, frame: Frame, design: Design) -> Frame:
    """A row for each cluster in each segment, with its weighted EVENTS and TRIALS."""
    col, library = rows.library.col, rows.library
    sums, plain = [col(EVENTS, TRIALS).sum()], {}
    if design.weight or design.item:
        frame = frame.filter(col(AMOUNT) > 0).with_columns(
            events=col(AMOUNT) * col(EVENTS),
            trials=col(AMOUNT) * col(TRIALS),
            units=counted_trials(rows),
            inverse_tries=col(TRIALS) / col(TRIES),
        )
        sums += [col("units", "inverse_tries").sum(), col(AMOUNT).max()]
    else:
        plain = {"units": col(TRIALS), "inverse_tries": col(TRIALS), AMOUNT: library.lit(1.0)}
    if design.cluster:
        frame = frame.group_by(list(dict.fromkeys([*rows.keys, design.cluster.key]))).agg(*sums)
    names = [col(key).cast(library.String).fill_null("") for key in rows.keys]
    segment = library.concat_str(names, separator="\x1f") if names else library.lit("")
    frame = rows.runner.held(frame)
    if design.cluster and not design.is_check:
        refuse_blank_names(rows, frame, design.cluster)
    return frame.with_columns(**plain, segment=segment)


def _with_residuals(rows: TrialRows, clusters: Frame) -> Frame:
    col = rows.library.col
    totals = clusters.group_by(_SEGMENT).agg(all_events=col(EVENTS).sum(), total=col(TRIALS).sum())
    expected = col(TRIALS) * col("all_events") / col("total")
    joined = clusters.join(totals, on=_SEGMENT)
    return rows.runner.held(joined.with_columns(residual=(col(EVENTS) - expected) / col("total")))


def _beside_control(
    rows: TrialRows, clusters: Frame, key: str, control: list[str]
) -> dict[str, Floats]:
    """For each group, sums over the clusters that it shares with the control."""
    col, library = rows.library.col, rows.library
    is_control = col(_SEGMENT).is_in(control)
    theirs = clusters.filter(is_control).select(key, other=col(_RESIDUAL))
    pairs = clusters.filter(~is_control).join(theirs, on=key)
    pairs = pairs.with_columns(
        product=col(_RESIDUAL) * col("other"), distance=(col(_RESIDUAL) - col("other")).abs()
    )
    sums = rows.summed(
        pairs, shared=library.len(), product=col("product").sum(), distance=col("distance").max()
    )
    return rows.by_segment(rows.fetch(sums), ["distance"])


def _shared_effects(own: Mapping[str, Floats], pairs: Mapping[str, Floats], at: int) -> Floats:
    """Design effects that make each difference from the control, `at`, as sure as it should be.

    What a cluster does to both groups cancels, so the spread is that of the difference.
    """
    total, count, rate = own[TRIALS], own["clusters"], own["rate"]
    # A cluster that only one group has cancels nothing.
    unmatched = np.maximum(
        own["distance"] * (pairs["shared"] < count),
        own["distance"][at] * (pairs["shared"] < count[at]),
    )
    least_lump = own["least_lump"] / total
    lump = np.maximum.reduce([pairs["distance"], unmatched, np.maximum(least_lump, least_lump[at])])
    spread = np.maximum(own["square"] + own["square"][at] - 2 * pairs["product"], 0)
    fewest = np.minimum(count, count[at])
    variance = rate * (1 - rate) / total
    binomial = variance + variance[at] + lump / np.minimum(total, total[at])
    effect = np.where(
        fewest > 1, (few_clusters_factor(fewest) * spread + lump**2) / binomial, np.inf
    )
    # Among several groups the control has one effect, and each other group makes up the rest.
    effect = np.minimum(effect, np.maximum(own["largest"], own["largest"][at]))
    effect[at] = np.inf
    effect[at] = np.nanmin(effect)
    # The posterior's variance is above zero even with no events.
    smoothed = variance + 1 / total**2
    effect += (effect - effect[at]) * smoothed[at] / smoothed
    return np.asarray(np.clip(effect, own["least"], own["largest"]))
