"""What the trials are worth under a design, and under each one that the rows suggest."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from howsure.data.counting.count_rows import EVENTS, TRIALS
from howsure.data.counting.sampling.amounts import no_weight_error
from howsure.data.counting.sampling.clusters import cluster_worth
from howsure.data.counting.sampling.design import Control, SamplingDesign, assumptions, rate_of
from howsure.data.counting.sampling.formulas import Worth, steadied
from howsure.data.counting.sampling.items import weighed_rows, weighed_worth
from howsure.data.counting.sampling.library import NumbersAsTextError
from howsure.data.counting.sampling.rows import TrialRows
from howsure.data.counting.sampling.signs import Sign
from howsure.data.counting.sampling.strata import read_strata
from howsure.effective import Effective, JudgeAccuracy
from howsure.errors import InputError, quoted
from howsure.numerics.arrays import Floats
from howsure.parsing import MAX_TRIALS, flag


def worth(rows: TrialRows, design: SamplingDesign, control: Control | None) -> Effective | None:
    """None for plain counts."""
    if not (design.options or design.has_clusters):
        return _plain_credit(rows) if rows.has_credit else None
    _refuse_counted_columns(rows, design)
    # A segment with no trials divides 0 by 0, which is settled below.
    with np.errstate(invalid="ignore", divide="ignore"):
        found, judge = rows.source.attempt(lambda: _worth(rows, design, control))
    if not design.is_check:
        _refuse_too_little(rows, design, found)
    rate = np.clip(found.rate, 0, 1)
    trials = np.where(np.isnan(rate), 0, np.minimum(found.trials, MAX_TRIALS))
    is_item = not design.rows_are_clusters and design.cluster in (None, design.item)
    unit = "stratum" if design.has_strata else "item" if is_item else "cluster"
    option, column = next(iter(design.options), ("cluster", ""))
    return Effective(
        option,
        column,
        steadied(np.nan_to_num(rate) * trials),
        steadied(trials),
        steadied(rate),
        found.units,
        assumptions(design, shared=found.shared),
        rate_of(design, rows.source.reading),
        None if found.most_trials is None else steadied(np.nan_to_num(found.most_trials)),
        judge,
        design.options,
        unit * (found.units is not None),
        found.shared,
    )


def checks(
    rows: TrialRows, design: SamplingDesign, control: Control | None, signs: Iterable[Sign]
) -> Iterator[Effective]:
    """The named design with each sign's option added."""
    for option, column, is_shared in signs:
        added: dict[str, Any] = {option: column} if column else {"rows_are_clusters": True}
        if is_shared:
            # What an item does to every group cancels, as it does for a cluster.
            added["cluster"] = column
        try:
            found = worth(rows, replace(design, is_check=True, **added), control)
        except NumbersAsTextError:
            raise
        except InputError:
            # The data do not fit this design, so it is not theirs.
            continue
        if found:
            yield replace(found, option=option, column=column.name if column else "")


def _worth(
    rows: TrialRows, design: SamplingDesign, control: Control | None
) -> tuple[Worth, JudgeAccuracy | None]:
    if not design.has_strata:
        return _without_strata(rows, design, control), None
    strata = read_strata(rows, design)
    judge = strata.judge() if design.truth else None
    if not design.has_clusters:
        return strata.worth(), judge
    checked = _without_strata(rows, design, control, true=True)
    called = _without_strata(rows, design, control) if design.truth else checked
    within = _per_trial(strata.trials, checked)
    between = _per_trial(rows.sums[TRIALS].to_numpy(), called)
    return strata.worth(within, between)._replace(shared=checked.shared), judge


def _per_trial(trials: Floats, found: Worth) -> Floats:
    return np.asarray(np.fmax(trials / found.trials, 1))


def _without_strata(
    rows: TrialRows, design: SamplingDesign, control: Control | None, *, true: bool = False
) -> Worth:
    frame = weighed_rows(rows, design, true=true)
    if design.has_clusters:
        return cluster_worth(rows, frame, design, control)
    return weighed_worth(rows, frame, design)


def _plain_credit(rows: TrialRows) -> Effective:
    """Partial credit in a file of eval results, where each row stands on its own."""
    events, trials = (rows.sums[name].to_numpy().astype(np.float64) for name in (EVENTS, TRIALS))
    rate = np.divide(events, trials, out=np.full(len(trials), np.nan), where=trials > 0)
    return Effective("item", "item", events, trials, rate, None, assumptions(SamplingDesign()))


def _refuse_counted_columns(rows: TrialRows, design: SamplingDesign) -> None:
    counted = {column.key for column in rows.columns}
    for column in design.columns:
        if column.key in counted and column.option not in ("truth", "size"):
            raise InputError(
                f"{quoted(column.name)} is already what is being counted. Name another column "
                f"with {flag(column.option)}, or leave it out.",
                option=column.option,
            )


def _refuse_too_little(rows: TrialRows, design: SamplingDesign, found: Worth) -> None:
    if design.weight and np.isnan(found.rate).all() and rows.sums[TRIALS].sum():
        raise no_weight_error(design.weight)
    column = design.cluster or design.item
    if column and not design.has_strata and found.units is not None and found.units.max() == 1:
        kind, each = column.option, " in each segment" * bool(rows.keys)
        raise InputError(
            f"{quoted(column.name)} holds only one {kind}{each}, which cannot show how {kind}s "
            f"differ. For the rate of that {kind} alone, leave out {flag(kind)}.",
            option=kind,
        )
