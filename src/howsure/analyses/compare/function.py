"""The function `compare`, and the options that are its own."""

from dataclasses import replace
from typing import Any, Unpack

from howsure.analyses import options as shared
from howsure.analyses.compare import figures, groups
from howsure.analyses.compare.result import Comparison
from howsure.analyses.inputs import Data, provenance, refuse_reading_options
from howsure.analyses.options import PriorLike
from howsure.data.options import (
    DATA_OPTIONS,
    OUTCOME,
    DataOptions,
    Names,
    as_list,
    given_options,
)
from howsure.decision.pair_rule import PairRule
from howsure.errors import InputError
from howsure.options import CHANCE, COLUMN, MORE, SAMPLING, Kind, Option, text
from howsure.parsing import Number, flag
from howsure.results.analysis import analysis

MAX_COMPONENT_PAIRS = 50_000
_NOT_FOR_PAIRS = {"prior", "control_prior", "events", "non_events", "percent", "trials", "each_row"}

GROUPS = replace(
    shared.DATA,
    kind=Kind("GROUPS", lambda value, _: value, typed=groups.as_typed_groups),
    label="Groups",
    help="NAME=EVENTS/TRIALS for each group, or one file with --by.",
    repeatable=True,
)
CONTROL = Option(
    "control",
    text("NAME"),
    "Control",
    "The group that the others are held against. Default: the first.",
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
    "With --by: the column of items that every group went through.",
    SAMPLING,
    repeatable=True,
)


@analysis(
    *(GROUPS, CONTROL, shared.BETTER, shared.MARGIN, shared.PRIOR, *shared.TAU_OPTIONS),
    *(EQUIVALENT, shared.CONTROL_PRIOR, shared.LEVEL, PAIRED),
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
    paired: Names | None = None,
    **rows: Unpack[DataOptions],
) -> Comparison:
    """Each group against the control, and the chance that each is best.

    >>> r = hs.compare({"A": "100/1000", "B": "120/1000"})
    >>> r.contrasts[0].verdict, round(r.contrasts[0].probability, 3)
    ('undecided', 0.923)
    """
    costs = cost_wrong_support, cost_missed_support
    rule = shared.read_pair_rule(prior, control_prior, margin, better, tau, *costs)
    sure, within = shared.LEVEL.read(level), EQUIVALENT.read_if_given(equivalent)
    reading = given_options(**rows)
    outcomes = as_list(reading.pop("outcome", None))
    if paired is not None or len(outcomes) > 1:
        from howsure.data.counting.pairs import read_paired

        given = given_options(prior=prior, control_prior=control_prior) | reading
        for option in given.keys() & _NOT_FOR_PAIRS:
            raise InputError(
                f"{flag(option)} does not apply to paired data, which are outcomes per item under "
                "a flat prior. Leave it out.",
                option=option,
            )
        if groups.typed_groups(data) is not None:
            refuse_reading_options(data, reading | {"paired": paired, "outcome": outcomes})
        pairs = read_paired(data, paired=paired, outcome=outcomes, **reading)
        found = figures.paired(pairs, groups.find_control(pairs.names, control), rule, sure, within)
        source: dict[str, Any] = {"origins": (pairs.origin,), "reading_notes": pairs.notes}
    else:
        names, counts = groups.read_groups(
            data, reading | given_options(outcome=next(iter(outcomes), None))
        )
        _check_work(len(names), rule)
        chosen = groups.find_control(names, control)
        found, source = (
            figures.independent(names, counts, chosen, rule, sure, within),
            provenance(counts),
        )
    by_name = any("by" in origin.options for origin in source["origins"])
    return Comparison(
        level=sure,
        equivalent=within,
        rule=rule,
        figures=found,
        _control_by_name=by_name and control is None,
        **source,
    )


def _check_work(size: int, rule: PairRule) -> None:
    pairs = (size - 1) * rule.component_pairs
    if pairs > MAX_COMPONENT_PAIRS:
        raise InputError(
            f"{size:,} groups with these mixture priors make {pairs:,} pairs of components, and "
            f"the limit is {MAX_COMPONENT_PAIRS:,}. Compare fewer groups, or use simpler priors.",
            option="prior",
        )
