"""Samples drawn stratum by stratum, a judge's calls as strata, and groups put on one mix."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from howsure.data.counting.count_rows import EVENTS, TRIALS
from howsure.data.counting.sampling.amounts import blank_name_error, checked_amounts
from howsure.data.counting.sampling.design import SamplingDesign
from howsure.data.counting.sampling.formulas import Worth, design_effect
from howsure.data.counting.sampling.rows import CALL, POSITION, TrialRows
from howsure.data.readers.table import WEIGHT, Column
from howsure.effective import JudgeAccuracy
from howsure.errors import InputError, quoted
from howsure.notes import Note
from howsure.numerics.arrays import Floats

_STRATUM, _SIZE = "stratum", "size"
_DOUBT = "doubt"
"""The variance of a size that was itself measured on a sample. It is 0 for one that is known."""
_SIZE_OF, _TRIALS = pl.col(_SIZE), pl.col(TRIALS)


@dataclass(frozen=True)
class Strata:
    """A row for each stratum in each segment, with its POSITION, EVENTS, TRIALS and size."""

    cells: pl.DataFrame
    segments: int

    @property
    def trials(self) -> Floats:
        return np.bincount(self.cells[POSITION], self.cells[TRIALS], self.segments).astype(float)

    def worth(self, within: Floats | float = 1.0, between: Floats | float = 1.0) -> Worth:
        """Clusters multiply the spread `within` the strata, and that from their sizes."""
        at = self.cells[POSITION].to_numpy()
        columns = EVENTS, TRIALS, _SIZE, _DOUBT
        events, trials, size, doubt = (self.cells[name].to_numpy() for name in columns)

        def summed(values: Floats) -> Floats:
            return np.bincount(at, values, self.segments).astype(np.float64)

        total, own, weight = summed(size), events / trials, size / trials
        rate = np.minimum(summed(size * own) / total, 1)
        # A thin stratum may show no spread at all, so each is given one more trial's worth.
        thin = (rate * (1 - rate))[at] * (1 - size / total[at]) * (1 - trials / size)
        spread = summed(weight**2 * (events * (1 - own) + thin))
        from_sizes = summed(doubt * (own - rate[at]) ** 2)
        lump = np.zeros(self.segments)
        np.maximum.at(lump, at, weight)
        effect = within * design_effect(rate, total, spread + from_sizes * between / within, lump)
        return Worth(rate, total / effect, np.bincount(at, minlength=self.segments))

    def judge(self) -> JudgeAccuracy:
        """Where the strata are a judge's calls. Each checked row stands for its share of them."""
        columns = EVENTS, TRIALS, _SIZE, _STRATUM
        events, trials, size, call = (self.cells[name].to_numpy() for name in columns)
        true = size * events / trials
        right = (
            float(each[where].sum() / each.sum()) if each.any() else None
            for each, where in ((true, call), (size - true, ~call))
        )
        return JudgeAccuracy(int(trials.sum()), *right)


def read_strata(rows: TrialRows, design: SamplingDesign) -> Strata:
    if design.truth:
        cells = _judged(rows, design.truth)
    elif design.within:
        cells = _on_one_mix(rows, design.within, design.is_check)
    else:
        assert design.strata
        cells = _sampled(rows, design.strata, design.size)
    return Strata(cells, rows.sums.height)


def _cells(rows: TrialRows, stratum: Column, size: Column | None = None) -> pl.DataFrame:
    col, library, names, key = rows.library.col, rows.library, [stratum], stratum.key
    sums = {EVENTS: col(EVENTS).sum(), TRIALS: col(TRIALS).sum(), "rows": library.len()}
    if size:
        frame = rows.frame(names, [size], amount=checked_amounts(rows, size))
        sums |= {"least": col("amount").min(), "most": col("amount").max()}
    else:
        frame = rows.frame(names)
    grouped = frame.group_by(list(dict.fromkeys([*rows.keys, key]))).agg(**sums)
    cells = rows.placed(rows.fetch(grouped, names)).with_columns(pl.col(key).alias(_STRATUM))
    return cells.cast(dict.fromkeys(sums, pl.Float64)).sort(POSITION, _STRATUM)


def _judged(rows: TrialRows, truth: Column) -> pl.DataFrame:
    sums = pl.col(EVENTS, TRIALS, WEIGHT).sum().cast(pl.Float64)
    calls = rows.checked.group_by(*rows.keys, pl.col(CALL).alias(_STRATUM)).agg(sums)
    cells = rows.placed(calls).sort(POSITION, _STRATUM)
    for position, call in cells.filter(_TRIALS == 0).select(POSITION, _STRATUM).iter_rows():
        raise InputError(
            f"No row that the judge calls {'an event' if call else 'a non-event'}"
            f"{rows.in_segment(position)} has a true outcome in {quoted(truth.name)}, so nothing "
            "says how often that call is right. Check some of those rows.",
            option="truth",
        )
    return cells.with_columns(size=WEIGHT, doubt=WEIGHT)


def _sampled(rows: TrialRows, strata: Column, size: Column | None) -> pl.DataFrame:
    cells = _cells(rows, strata, size)
    _refuse_blanks(rows, cells, strata)
    if size:
        cells = _with_given_sizes(rows, cells, strata, size)
    elif rows.outcome and (cells["rows"] > cells[TRIALS]).any() and not rows.source.reading.missing:
        cells = cells.with_columns(size="rows", doubt="rows")
    else:
        raise InputError(
            "Nothing says how large each stratum is. Name a column of sizes with --size, or give "
            "the unchecked rows too, with a blank outcome and without --missing.",
            option="size",
        )
    for cell in cells.filter(_TRIALS == 0).iter_rows(named=True):
        raise InputError(
            f"{_named(rows, strata, cell)} has no trials, so nothing is known of its rate. Check "
            "some of it, merge it with another stratum, or leave it out with --where.",
            option="strata",
        )
    return cells


def _with_given_sizes(
    rows: TrialRows, cells: pl.DataFrame, strata: Column, size: Column
) -> pl.DataFrame:
    for cell in cells.filter(pl.col("least") < pl.col("most")).iter_rows(named=True):
        raise InputError(
            f"{_named(rows, strata, cell)} has two sizes in {quoted(size.name)}, "
            f"{cell['least']:,.15g} and {cell['most']:,.15g}. Give the size of the whole stratum "
            "on each of its rows.",
            option="size",
        )
    cells = cells.filter(_TRIALS.gt(0) | pl.col("most").ne_missing(0)).with_columns(size="most")
    has_one_size = _SIZE_OF.n_unique().over(_STRATUM) == 1
    sampled = _TRIALS.sum().over(_STRATUM)
    is_split = cells.select(has_one_size.all() & (sampled > _TRIALS).any()).item()
    if is_split:
        # The segments cut across the strata, so the sample also tells how each one divides.
        whole = _SIZE_OF
        cells = cells.filter((_TRIALS > 0) | (sampled == 0))
        share = (_TRIALS / sampled).fill_nan(1)
        cells = cells.with_columns(
            size=whole * share, doubt=whole**2 * share * (1 - share) / sampled
        )
        text = (
            f"Each stratum has one size in {quoted(size.name)}, which was shared among the "
            "segments as its sampled trials are."
        )
        rows.source.notes.append(Note("sizes_shared", text))
    for cell in cells.filter(_SIZE_OF * (1 + 1e-12) < _TRIALS).iter_rows(named=True):
        raise InputError(
            f"{_named(rows, strata, cell)} has {cell[TRIALS]:,.0f} trials, but a size of only "
            f"{cell[_SIZE]:,.6g} in {quoted(size.name)}. Give how many the stratum holds in all, "
            "not its share.",
            option="size",
        )
    return cells if is_split else cells.with_columns(doubt=0.0)


def _on_one_mix(rows: TrialRows, within: Column, is_check: bool) -> pl.DataFrame:
    """Each group's strata, with the trials of all groups as their sizes."""
    cells = _cells(rows, within).filter(_TRIALS > 0)
    groups = cells[POSITION].unique().sort()
    is_complete = pl.len().over(_STRATUM) == len(groups)
    if not is_check:
        _refuse_blanks(rows, cells, within)
        for stratum in cells.filter(~is_complete)[_STRATUM]:
            present = cells.filter(pl.col(_STRATUM) == stratum)[POSITION].to_list()
            lacking = rows.segment_name(groups.filter(~groups.is_in(present))[0])
            raise InputError(
                f"The group {quoted(lacking)} has no trials in the stratum {quoted(stratum)} of "
                f"{quoted(within.name)}, so the groups cannot be compared there. Leave it out "
                f"with --where {quoted(f'{within.name}!={stratum}')}, or merge it with another.",
                option="within",
            )
    return cells.filter(is_complete).with_columns(size=_TRIALS.sum().over(_STRATUM), doubt=0.0)


def _refuse_blanks(rows: TrialRows, cells: pl.DataFrame, column: Column) -> None:
    if (cells[_STRATUM] == "").any():
        raise blank_name_error(rows, column)


def _named(rows: TrialRows, strata: Column, cell: dict[str, Any]) -> str:
    segment = rows.in_segment(cell[POSITION])
    return f"The stratum {quoted(cell[_STRATUM])} of {quoted(strata.name)}{segment}"
