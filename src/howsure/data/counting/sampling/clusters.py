"""Trials that come in clusters. The sums run where the rows are, and a row a segment comes back."""

from collections.abc import Iterable, Mapping

import numpy as np
import polars as pl

from howsure.data.counting.count_rows import EVENTS, TRIALS
from howsure.data.counting.sampling.amounts import AMOUNT, blank_name_error
from howsure.data.counting.sampling.design import Control, SamplingDesign
from howsure.data.counting.sampling.formulas import (
    HEAVY_TAIL,
    LEAST_LUMP,
    UNSEEN_SIZE,
    Worth,
    design_effect,
    few_clusters_factor,
)
from howsure.data.counting.sampling.items import (
    HEAVIEST,
    combined,
    least_effect,
    weight_terms,
)
from howsure.data.counting.sampling.library import Expr, Frame
from howsure.data.counting.sampling.rows import POSITION, TrialRows
from howsure.numerics.arrays import Floats

_SEGMENT = "segment"
"""The segments' columns as one, to join by."""
_RESIDUAL = "residual"
"""A cluster's events less those that its segment's rate would give, over the segment's total."""


def cluster_worth(
    rows: TrialRows, frame: Frame, design: SamplingDesign, control: Control | None
) -> Worth:
    """`frame` is from `weighed_rows`."""
    is_weighed = bool(design.weight or design.item)
    terms = weight_terms(rows.library) if is_weighed else {}
    clusters, may_share = _clusters(rows, frame, design, terms)
    fetched = rows.fetch(_segment_sums(rows, clusters, terms))
    sums = rows.by_segment(fetched.drop(_SEGMENT), ["largest", "distance", HEAVIEST])
    if design.cluster and sums["blanks"].any() and not design.is_check:
        raise blank_name_error(rows, design.cluster)
    total, count = sums[TRIALS], sums["clusters"]
    rate = sums["rate"] = sums[EVENTS] / total
    least_lump, sums["least"] = np.full(len(total), float(LEAST_LUMP)), np.ones(len(total))
    if is_weighed:
        least_lump = np.maximum(least_lump * total / sums["units"], sums[HEAVIEST])
        sums["least"] = least_effect(sums)
    sums["least_lump"] = np.minimum(least_lump, sums["largest"])
    units = count.astype(np.int64)
    if control and design.cluster and rows.keys and may_share:
        position = control.position(rows, rate)
        named = rows.placed(fetched).filter(pl.col(POSITION) == position)[_SEGMENT].to_list()
        pairs = _beside_control(rows, clusters, design.cluster.key, named)
        if pairs["shared"].any():
            return Worth(rate, total / _shared_effects(sums, pairs, position), units, shared=True)
    # How far the rate in large clusters is from the rate in all.
    excess = np.abs(sums["sized_residual"]) * total / sums["squared_size"]
    unseen = UNSEEN_SIZE * sums["largest"] * (sums["largest"] > HEAVY_TAIL * total / count)
    lumps = sums["distance"] * total, sums["least_lump"], unseen * excess
    spread, factor = sums["square"] * total**2, few_clusters_factor(count)
    lump = np.maximum.reduce(lumps)
    # One cluster says nothing of how clusters differ.
    effect = np.where(count > 1, design_effect(rate, total, factor * spread, lump), np.inf)
    effect = np.clip(effect, sums["least"], sums["largest"])
    endless = design_effect(rate, total, factor * (spread - sums["noise"]), lump)
    most = None if is_weighed else total / np.minimum(endless, effect)
    return Worth(rate, total / effect, units, most)


def _clusters(
    rows: TrialRows, frame: Frame, design: SamplingDesign, terms: Mapping[str, Expr]
) -> tuple[Frame, bool]:
    """A row for each cluster in each segment, and whether segments may share a cluster."""
    col, library = rows.library.col, rows.library
    if terms:
        frame = frame.filter(col(AMOUNT) > 0).with_columns(**terms)
    clusters, may_share, is_blank = frame, False, library.lit(False)
    if design.cluster:
        key, sums = design.cluster.key, combined(library, terms or (EVENTS, TRIALS))
        clusters, may_share = rows.runner.by_unit(frame, rows.sums.select(rows.keys), key, sums)
        is_blank = col(key).is_null()
    names = [col(key).cast(library.String).fill_null("") for key in rows.keys]
    segment = library.concat_str(names, separator="\x1f") if names else library.lit("")
    # An engine keeps no clusters between steps, and would form them again just to add them up.
    parts = (frame if rows.source.table.merges_rows else clusters).with_columns(segment=segment)
    totals = parts.group_by(_SEGMENT).agg(all_events=col(EVENTS).sum(), total=col(TRIALS).sum())
    joined = clusters.with_columns(segment=segment).join(totals, on=_SEGMENT)
    expected = col(TRIALS) * col("all_events") / col("total")
    residual, blanks = (col(EVENTS) - expected) / col("total"), is_blank.cast(library.Int64)
    return rows.runner.held(joined.with_columns(residual=residual, blanks=blanks)), may_share


def _segment_sums(rows: TrialRows, clusters: Frame, terms: Iterable[str]) -> Frame:
    col = rows.library.col
    events, size, residual = col(EVENTS), col(TRIALS), col(_RESIDUAL)
    own = {
        "square": residual * residual,
        "sized_residual": residual * size,
        "squared_size": size * size,
        "noise": events * (size - events) / (size - 1).clip(lower_bound=1.0),
    }
    return rows.summed(
        clusters.with_columns(**own, distance=residual.abs()),
        **combined(rows.library, [EVENTS, TRIALS, "blanks", *terms, *own]),
        largest=size.max(),
        distance=col("distance").max(),
        clusters=rows.library.len(),
        segment=col(_SEGMENT).max(),
    )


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
