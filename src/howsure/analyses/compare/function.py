"""The function `compare`, and the options that are its own."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import numpy as np

from howsure.analyses import options as shared
from howsure.analyses.compare import groups
from howsure.analyses.compare.figures import independent
from howsure.analyses.compare.paired_figures import same_items
from howsure.analyses.compare.result import Comparison
from howsure.analyses.compare.rows import ComparisonRequest
from howsure.analyses.inputs import (
    Data,
    is_typed_counts,
    read_counts,
    refuse_reading_options,
)
from howsure.analyses.options import PriorLike
from howsure.counts import Counts, Origin, parse_many_counts
from howsure.data.options import DATA_OPTIONS, OUTCOME, WITHIN, DataOptions, Names, given_options
from howsure.data.paired import Paired
from howsure.decision.pair_rule import PairRule
from howsure.decision.split import SPLIT, check_split
from howsure.errors import InputError
from howsure.models.effective import worth
from howsure.notes import Note
from howsure.numerics.arrays import Ints
from howsure.options import CHANCE, COLUMN, MORE, SAMPLING, Kind, Option, choice, text
from howsure.parsing import Number, blame, flag
from howsure.results.analysis import analysis

_UNITS = "item", "cluster"

GROUPS = replace(
    shared.DATA,
    kind=Kind("GROUPS", lambda value, _: value, typed=groups.as_typed_groups),
    label="Groups",
    help="NAME=EVENTS/TRIALS for each group; or a file for each, as FILE or NAME=FILE; or one "
    "file with --by.",
    repeatable=True,
)
CONTROL = Option(
    "control",
    text("NAME"),
    "Control",
    "The group that the others are held against, or best for a leaderboard. Default: the first.",
)
EQUIVALENT = Option(
    "equivalent",
    replace(CHANCE, placeholder="DIFFERENCE", unit="points"),
    "Count as equivalent within",
    "Also give the chance that the difference is within this much.",
    MORE,
)
OUTCOMES = replace(
    OUTCOME, help=f"{OUTCOME.help} For paired data, give one per system.", repeatable=True
)
PAIRED = Option(
    "paired",
    COLUMN,
    "Items that every group went through",
    "The column of items that every group went through. An item's repeats are averaged.",
    SAMPLING,
    repeatable=True,
)
UNMATCHED = Option(
    "unmatched",
    choice(stop="Stop and ask", drop="Leave it out"),
    "An item that some group lacks",
    "What to do with a paired item that some group lacks.",
    SAMPLING,
    default="stop",
)


@analysis(
    *(GROUPS, CONTROL, shared.BETTER, shared.MARGIN, shared.PRIOR, *shared.TAU_OPTIONS),
    *(EQUIVALENT, shared.CONTROL_PRIOR, shared.LEVEL, SPLIT, PAIRED, UNMATCHED, WITHIN),
    *(OUTCOMES if each is OUTCOME else each for each in DATA_OPTIONS),
    examples=["A=100/1000 B=120/1000", "evals.csv --outcome old --outcome new --margin=-2% --gate"],
    has_verdict=True,
)
def compare(
    data: Data,
    *,
    control: str | None = None,
    better: str | None = None,
    margin: Number | None = None,
    equivalent: Number | None = None,
    prior: PriorLike = None,
    control_prior: PriorLike = None,
    tau: Number | None = None,
    cost_wrong_support: Number | None = None,
    cost_missed_support: Number | None = None,
    level: Number | None = None,
    split: str | Sequence[float] | None = None,
    paired: Names | None = None,
    unmatched: str | None = None,
    within: str | None = None,
    **rows: Unpack[DataOptions],
) -> Comparison:
    """Each group against the control, and the chance that each is best.

    >>> r = hs.compare({"A": "100/1000", "B": "120/1000"})
    >>> r.contrasts[0].verdict, round(r.contrasts[0].probability, 3)
    ('undecided', 0.923)
    """
    costs = cost_wrong_support, cost_missed_support
    rule = shared.read_pair_rule(prior, control_prior, margin, better, tau, *costs)
    sure, near = shared.LEVEL.read(level), EQUIVALENT.read_if_given(equivalent)
    reading = given_options(
        **rows, paired=paired, within=within, unmatched=UNMATCHED.read_if_given(unmatched)
    )
    priors = given_options(prior=prior, control_prior=control_prior)
    shares = SPLIT.read_if_given(split)
    names, found, origins = _read(data, reading, control, rule, has_prior=bool(priors))
    question = ComparisonRequest(rule, sure, near, groups.is_leaderboard(names, control))
    if question.is_leaderboard:
        _check_leaderboard(rule, has_split=shares is not None)
    checked, split_notes, sizes = None, list[Note](), None
    if isinstance(found, Paired):
        _check_paired(priors, has_split=shares is not None)
        counts, figures = found.counts, same_items(names, found, question)
    else:
        counts, (events, trials) = found, worth(found)
        # With a flat prior's two trials, one lucky trial does not make a leader.
        rates = np.where(trials > 0, (events + 1) / (trials + 2), np.nan)
        chosen = groups.find_control(control, rule.higher_is_better, names, rates)
        figures = independent(names, counts, chosen, question)
        if shares is not None:
            checked, split_notes = check_split(shares, names, _assigned(counts), chosen)
        elif not question.is_leaderboard and _is_plain_what_was_assigned(counts):
            sizes = _assigned(counts)
    return Comparison(
        level=sure,
        equivalent=near,
        leaderboard=question.is_leaderboard,
        split=checked,
        split_notes=split_notes,
        unchecked_sizes=sizes,
        rule=rule,
        figures=figures,
        design=counts.effective,
        pairs=found if isinstance(found, Paired) else None,
        control_sorts_first=control is None and any("by" in each.options for each in origins),
        origins=origins,
        reading_notes=counts.notes,
    )


def _read(
    data: Data, reading: dict[str, Any], control: object, rule: PairRule, *, has_prior: bool
) -> tuple[list[str], Counts | Paired, tuple[Origin, ...]]:
    named = groups.named_groups(data)
    if named is not None and not groups.are_sources(named):
        refuse_reading_options(data, reading)
        with blame("data"):
            return list(named), parse_many_counts(named.values()), ()
    found: Counts | Paired
    if named is None and (isinstance(data, Counts) or is_typed_counts(data)):
        found = read_counts(data, reading)
        origins: tuple[Origin, ...] = (found.origin,) if found.origin else ()
    else:
        from howsure.data.counting.comparing.read import read_groups
        from howsure.data.counting.sampling.design import Control

        choose = partial(groups.find_control, control, rule.higher_is_better)
        against = Control(None if control is None else str(control), rule.better)
        found, origins = read_groups(data, named, reading, against, choose, has_prior=has_prior)
    counts = found.counts if isinstance(found, Paired) else found
    if not counts.segmented:
        raise InputError(
            f"A comparison needs two or more groups, {groups.EXAMPLE}. Give a file for each, or "
            "name one file's column of groups with --by.",
            option="data",
        )
    groups.check_names(names := counts.names.to_list())
    return names, found, origins


def _assigned(counts: Counts) -> Ints:
    """How many were put in each group at random: the users, say, and not their visits."""
    design = counts.effective
    if design and design.option in _UNITS and design.units is not None and not design.shared:
        return design.units
    return counts.trial_counts


def _is_plain_what_was_assigned(counts: Counts) -> bool:
    may_repeat = any(each.option in _UNITS and not each.shared for each in counts.checks)
    return not may_repeat and (not counts.effective or counts.effective.option in _UNITS)


def _check_paired(priors: Iterable[str], *, has_split: bool) -> None:
    for option in priors:
        raise InputError(
            f"{flag(option)} does not apply to paired data, which have a flat prior over the ways "
            "that an item can turn out. Leave it out. Or keep it, with a row for each trial of the "
            "same items, and --item in place of --paired.",
            option=option,
        )
    if has_split:
        raise InputError(
            "--split does not apply to paired data, in which every item goes through every system. "
            "Leave it out.",
            option="split",
        )


def _check_leaderboard(rule: PairRule, *, has_split: bool) -> None:
    if has_split:
        raise InputError(
            "--split lists the control's share first, so it needs a control that was known "
            "beforehand. Name one with --control.",
            option="split",
        )
    if rule.control_prior is not rule.prior:
        raise InputError(
            "--control-prior is for a control that was known beforehand, not for the best group. "
            "Name the control, or give every group the same --prior.",
            option="control_prior",
        )
    if rule.margin > 0:
        raise InputError(
            "No group is better than the best one by a margin. To ask which are close to it, "
            "make --margin negative.",
            option="margin",
        )
