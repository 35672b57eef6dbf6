"""The options that change the model: a finite lot, and a test that is not always right."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from howsure.analyses.inputs import Data, read_counts
from howsure.analyses.modelling import Problem
from howsure.analyses.segment_sizes import read_sized_counts, size_or_column
from howsure.counts import Counts, parse_counts
from howsure.decision.claim import Claim
from howsure.display.formats import setting
from howsure.errors import InputError, quoted
from howsure.models.imperfect_test import Accuracy, ImperfectTest
from howsure.numerics.arrays import Bools, Ints
from howsure.options import SAMPLING, Kind, Option, Typed, as_typed, whole
from howsure.parsing import Number, flag, parse_probability

LotLike = Number | Sequence[int] | None
"""A size, a column's name, or a size for each segment."""
AccuracyLike = Number | tuple[int, int] | Counts | None
"""A known rate, or right calls and cases checked."""

LOT = Option(
    "lot",
    whole("units"),
    "Size of the lot",
    "The sample is from a lot of this many. The rate is then the share of events in that lot, "
    "those seen included, and < differs from <=.",
    SAMPLING,
)
LOT_OR_COLUMN = replace(
    LOT, kind=size_or_column("units"), help=f"{LOT.help} With --by, it may be a column of sizes."
)


def _parse_accuracy(value: object, name: str) -> Accuracy:
    is_text = isinstance(value, str) and any(mark in value for mark in ("/", " of ", " in "))
    if not (is_text or isinstance(value, tuple | list | Counts)):
        return Accuracy(parse_probability(value, name, ends=True))
    try:
        counts = parse_counts(value)
        right, checked = int(counts.events), int(counts.trials)
        return Accuracy(right / checked, right, checked)
    except (InputError, ZeroDivisionError):
        raise InputError(
            f"Cannot use {quoted(value)} for {flag(name)}. Give the right calls over the cases "
            "checked, such as 103/122, or a known rate, such as 84%."
        ) from None


def _typed_accuracy(value: object) -> Typed:
    _, right, checked = _parse_accuracy(value, "")
    return as_typed(value) if checked is None else f"{right}/{checked}"


_ACCURACY = Kind("RATE|RIGHT/CHECKED", _parse_accuracy, typed=_typed_accuracy)
SENSITIVITY = Option(
    "sensitivity",
    _ACCURACY,
    "The test's sensitivity",
    "The counts are an imperfect test's, which finds this share of true events: a known rate, "
    "such as 84%, or right calls over cases checked, such as 103/122.",
    SAMPLING,
)
SPECIFICITY = Option(
    "specificity",
    _ACCURACY,
    "The test's specificity",
    "The share of true non-events that the test clears, such as 99.5% or 399/401.",
    SAMPLING,
)
MODEL_OPTIONS = LOT_OR_COLUMN, SENSITIVITY, SPECIFICITY


def read_problem(
    data: Data, reading: Mapping[str, Any], lot: object, sensitivity: object, specificity: object
) -> Problem:
    test = _read_test(sensitivity, specificity)
    if lot is None:
        counts = read_counts(data, reading)
        if test:
            _check_readings(counts)
        return Problem(counts, test=test)
    if test:
        raise InputError(
            "--lot takes the events in the sample as known, which an imperfect test leaves in "
            "doubt. Leave out --lot: the answer is then about the process that made it.",
            option="lot",
        )
    counts, sizes = read_sized_counts(data, reading, LOT_OR_COLUMN, lot)
    check_sample(counts, sizes)
    # Each row is one of the lot's units, so what looks like an item's repeats is a cluster.
    counts = copy.copy(counts)
    counts.checks = tuple(
        replace(each, option="cluster") if each.option == "item" else each for each in counts.checks
    )
    return Problem(counts, lot=sizes)


def _read_test(sensitivity: object, specificity: object) -> ImperfectTest | None:
    finds, clears = SENSITIVITY.read_if_given(sensitivity), SPECIFICITY.read_if_given(specificity)
    if finds is None and clears is None:
        return None
    if finds is None or clears is None:
        missing, never, cases = SENSITIVITY, "misses", "finds among known events, such as 103/122"
        if finds:
            missing, never = SPECIFICITY, "gives a false alarm"
            cases = "clears among known non-events, such as 399/401"
        raise InputError(
            f"An imperfect test needs both --sensitivity and --specificity. Give {missing.flag} "
            f"the share that it {cases}, or 100% if it never {never}.",
            option=missing.name,
        )
    if finds.rate + clears.rate <= 1 + 1e-9:
        raise InputError(
            f"A test with a --sensitivity of {setting(finds.rate)} and a --specificity of "
            f"{setting(clears.rate)} is no better than chance: the two must add up to over 100%. "
            "Each is a share of right calls, not of errors.",
            option="sensitivity",
        )
    return ImperfectTest(finds, clears)


def _design_options(counts: Counts) -> list[str]:
    design = counts.effective
    return [design.option, *(option for option, _ in design.options)] if design else []


def _check_readings(counts: Counts) -> None:
    given = counts.origin.options if counts.origin else {}
    if "truth" in _design_options(counts):
        reason = "--truth has already corrected these counts for the judge's errors"
    elif tries := {"any_of", "all_of"} & given.keys():
        reason = f"{flag(tries.pop())} combines several readings into one outcome"
    elif counts.credit is not None:
        reason = "these outcomes are partial credit"
    else:
        return
    raise InputError(
        f"--sensitivity and --specificity correct single yes-or-no readings, but {reason}.",
        option="sensitivity",
    )


def check_sample(counts: Counts, sizes: Ints) -> None:
    """Refuse counts that cannot be a plain sample from lots of these sizes."""
    if option := next((each for each in _design_options(counts) if each != "cluster"), None):
        instead = "If each row is a unit of its own, use --cluster; otherwise leave"
        raise InputError(
            f"--lot is for units that are each checked once and equally likely to be drawn, which "
            f"rules out {flag(option)}. {instead if option == 'item' else 'Leave'} out --lot.",
            option="lot",
        )
    if (too_large := counts.trial_counts > sizes).any():
        row = int(too_large.argmax())
        where = f" in {quoted(counts.names[row])}" if counts.segmented else ""
        raise InputError(
            f"A sample of {counts.trial_counts[row]:,}{where} cannot come from a lot of "
            f"{sizes[row]:,}. --lot is the whole lot, with the sample included.",
            option="lot",
        )


def settles(claim: Claim, counts: Counts, sizes: Ints) -> Bools:
    """Where a lot's sample makes the claim true, or false, whatever the rest of the lot holds."""
    fewest, most = claim.counts_in_lots(sizes.astype(np.float64))
    least, greatest = counts.event_counts, counts.event_counts + sizes - counts.trial_counts
    meeting = np.minimum(most, greatest) - np.maximum(fewest, least)
    return np.asarray((meeting < 0) | (meeting == greatest - least))
