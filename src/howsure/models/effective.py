"""Trials that are not independent enter any model as the fewer trials that they are worth."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from howsure.call import shell_word
from howsure.counts import Counts, distinct_pairs
from howsure.effective import Effective
from howsure.errors import quoted
from howsure.models.fit import Check, Fit, Model, by_rows
from howsure.numerics.arrays import Floats, Ints, floats

# For each design: the code of its check, and how that check reads the data.
_CHECKS = {
    "item": ("repeated_items", "with the repeats of each {} taken as one item"),
    "cluster": ("clustered", "allowing for how much the rate varies with {}"),
    "weight": ("weighted", "weighted by {}"),
    "within": ("confounded", "within each {}"),
}


def worth(counts: Counts) -> tuple[Floats, Floats]:
    """Each segment's events and trials: the effective ones, where there is a design."""
    if counts.effective:
        return counts.effective.events, counts.effective.trials
    return floats(counts.event_counts, counts.trial_counts)


def problems(counts: Counts) -> tuple[Floats, Floats, Ints]:
    """The distinct events and trials to fit, and which of them each segment has."""
    if counts.effective or counts.checks:
        return *worth(counts), np.arange(len(counts))
    return distinct_pairs(counts.event_counts, counts.trial_counts)


def row_check(design: Effective, fit: Callable[[Ints], Fit]) -> Check:
    """A verdict must also hold under a design that the rows suggest."""
    return option_check(design.option, design.column, fit, "that makes no difference to a trial")


def option_check(option: str, column: str, fit: Callable[[Ints], Fit], unless: str) -> Check:
    code, reading = _CHECKS["item" if option == "paired" else option]
    if column:
        fix = f"Add --{option} {shell_word(column)}"
    else:
        fix = f"Name the rows in a column and give it to --{option}"
    advice = f"{fix}, or --independent if {unless}."
    return Check(code, reading.format(quoted(column or "row")), fit, advice=advice)


def with_row_checks(model: Model, designs: Sequence[Effective]) -> Model:
    """Each check is the same model, with a design's effective events and trials."""
    if not designs:
        return model
    counts = (column for each in designs for column in (each.events, each.trials))
    checked = partial(_checked_fit, model.fit_to, designs)
    return replace(model, fit_to=checked, data=(*model.data, *counts))


def _checked_fit(fit_to: Callable[..., Fit], designs: Sequence[Effective], *data: Floats) -> Fit:
    split = len(data) - 2 * len(designs)
    fit = fit_to(*data[:split])
    checks = [
        row_check(design, by_rows(fit_to, events, trials, *data[2:split]))
        for design, events, trials in zip(
            designs, data[split::2], data[split + 1 :: 2], strict=True
        )
    ]
    return replace(fit, checks=[*fit.checks, *checks])
