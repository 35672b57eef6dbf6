"""The rows as a design weighs them: with a weight each, and an item's tries made into one row."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import polars as pl

from howsure.data.counting.count_rows import EVENTS, TRIALS
from howsure.data.counting.query import names_in
from howsure.data.counting.sampling.amounts import AMOUNT, blank_name_error, checked_amounts
from howsure.data.counting.sampling.design import SamplingDesign
from howsure.data.counting.sampling.formulas import (
    Worth,
    chance_of_all,
    design_effect,
    spread_about,
)
from howsure.data.counting.sampling.library import Expr, Frame, InPolars
from howsure.data.counting.sampling.rows import TrialRows
from howsure.data.readers.table import Column
from howsure.display.formats import counted
from howsure.errors import InputError, quoted
from howsure.numerics.arrays import Floats
from howsure.parsing import flag

SQUARES = "squares"
"""The sum of the squared outcomes. For passes and fails it is the events."""
TRIES = "tries"
"""How many tries a row's outcome is the mean of."""
NOISE = "noise"
"""The part of that mean's variance that more tries would remove."""
HEAVIEST = "heaviest"

_MAX_TRIES = 1_000_000


def weighed_rows(rows: TrialRows, design: SamplingDesign, *, true: bool = False) -> Frame:
    """The rows that hold trials, with EVENTS, TRIALS, AMOUNT, SQUARES, TRIES and NOISE."""
    col, lit = rows.library.col, rows.library.lit
    names = [each for each in (design.cluster, design.item) if each]
    if design.weight:
        amount = checked_amounts(rows, design.weight, is_check=design.is_check)
        frame = rows.frame(names, [design.weight], amount=amount)
    else:
        frame = rows.frame(names, true=true).with_columns(amount=lit(1.0))
    frame = frame.filter(col(TRIALS) > 0).with_columns(squares=squares_in(rows))
    if design.item:
        return _one_row_per_item(rows, frame, names, design.is_check)
    return frame.with_columns(tries=lit(1.0), noise=lit(0.0))


def squares_in(rows: TrialRows) -> Expr:
    """In a row of counts each event is a 1, whose square is 1."""
    events = rows.library.col(EVENTS)
    return events * events if rows.has_credit else events


def noise_in(library: Any) -> Expr:
    """NOISE, from an item's EVENTS, TRIALS and SQUARES."""
    events, tries, squares = map(library.col, (EVENTS, TRIALS, SQUARES))
    return (squares - events * events / tries) / (tries - 1).clip(lower_bound=1.0) / tries


def weighed_worth(rows: TrialRows, frame: Frame, design: SamplingDesign) -> Worth:
    """For rows that are independent of each other, whatever their weights."""
    col = rows.library.col
    squared = col(AMOUNT) * col(AMOUNT)
    terms = weight_terms(rows.library) | {
        SQUARES: squared * col(SQUARES),
        "squared_total": squared * col(TRIALS),
        "squared_events": squared * col(EVENTS),
        NOISE: squared * col(NOISE),
    }
    fetched = rows.fetch(rows.summed(frame.with_columns(**terms), **combined(rows.library, terms)))
    sums = rows.by_segment(fetched, [HEAVIEST])
    total, units = sums[TRIALS], sums["units"]
    rate = sums[EVENTS] / total
    spread = spread_about(rate, sums["squared_total"], sums["squared_events"], sums[SQUARES])
    lump = sums[HEAVIEST]
    effect = np.maximum(design_effect(rate, total, spread, lump), least_effect(sums))
    if not design.item:
        return Worth(rate, total / effect)
    endless = design_effect(rate, total, spread - sums[NOISE], lump)
    reading = rows.source.reading
    is_known = (sums["inverse_tries"] < units).any() and not (reading.any_of or reading.all_of)
    most = total / np.minimum(endless, effect) if is_known else None
    return Worth(rate, total / effect, units.astype(np.int64), most)


def weight_terms(library: Any) -> dict[str, Expr]:
    """What to add up, or for HEAVIEST to take the largest of, over weighed rows."""
    amount, events, trials = map(library.col, (AMOUNT, EVENTS, TRIALS))
    units = library.when(amount > 0).then(trials).otherwise(0.0)
    return {
        EVENTS: amount * events,
        TRIALS: amount * trials,
        "units": units,
        "inverse_tries": units / library.col(TRIES),
        HEAVIEST: amount,
    }


def combined(library: Any, names: Iterable[str]) -> dict[str, Expr]:
    columns = {name: library.col(name) for name in names}
    return {name: each.max() if name == HEAVIEST else each.sum() for name, each in columns.items()}


def least_effect(sums: Mapping[str, Floats]) -> Floats:
    """The design effect at which every try is worth an independent trial, and no more."""
    return sums[TRIALS] / sums["units"] * sums["inverse_tries"] / sums["units"]


def _one_row_per_item(rows: TrialRows, frame: Frame, names: list[Column], is_check: bool) -> Frame:
    col, library = rows.library.col, rows.library
    keys = list(dict.fromkeys([*rows.keys, *(each.key for each in names)]))
    items = frame.with_columns(amount=col(AMOUNT) * col(TRIALS)).group_by(keys)
    items = rows.runner.held(items.agg(col(EVENTS, TRIALS, AMOUNT, SQUARES).sum()))
    blanks = items.select(names[-1].key).filter(col(names[-1].key).is_null()).head(1)
    if not is_check and rows.runner.fetch(blanks).height:
        raise blank_name_error(rows, names[-1])
    events, tries = col(EVENTS), col(TRIALS)
    share = item_share(rows.runner, items, names[-1], has_credit=rows.has_credit)
    items = items.with_columns(
        events=share, amount=col(AMOUNT) / tries, noise=noise_in(library), tries=tries
    )
    return items.with_columns(trials=library.lit(1.0), squares=events * events)


def item_share(runner: InPolars, items: Frame, item: Column, *, has_credit: bool) -> Expr:
    """Each item's share of events, or else its pass@k or pass^k."""
    col, reading = runner.library.col, runner.source.reading
    if not (reading.any_of or reading.all_of):
        return col(EVENTS) / col(TRIALS)
    option, k = ("any_of", reading.any_of) if reading.any_of else ("all_of", reading.all_of or 1)
    if has_credit:
        raise InputError(
            f"{flag(option)} counts tries that passed or failed, but these outcomes are partial "
            "credit. Leave it out, or name a column of passes and fails with --outcome.",
            option=option,
        )
    # It is worked out once for each pair of events and tries.
    events, tries = runner.fetch(items.select(EVENTS, TRIALS).unique()).to_numpy().T
    if ((tries < k) | (tries > _MAX_TRIES)).any():
        misfits = items.filter(~col(TRIALS).is_between(k, _MAX_TRIES))
        first = runner.fetch(misfits.sort(TRIALS, item.key).head(1))
        name, has = first.select(
            *names_in(first.schema, [item.key]), pl.col(TRIALS).cast(pl.Int64)
        ).row(0)
        advice = f"Give {flag(option)} {has} or less, or leave it out with --where."
        raise InputError(
            f"{quoted(name)} in {quoted(item.name)} has {counted(has, 'try', 'tries')}, "
            f"and {flag(option)} {k} needs from {k:,} to {_MAX_TRIES:,} of each item. "
            + (advice if has < k else "Leave it out with --where."),
            option=option,
        )
    if option == "all_of":
        shares = chance_of_all(events, tries, k)
    else:
        shares = 1 - chance_of_all(tries - events, tries, k)
    table = dict(zip((events * (_MAX_TRIES + 1) + tries).tolist(), shares.tolist(), strict=True))
    return runner.looked_up(col(EVENTS) * (_MAX_TRIES + 1) + col(TRIALS), table)
