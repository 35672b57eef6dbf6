"""The function `monitor`, and the options that are its own."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack, overload

import numpy as np

from howsure.analyses import options as shared
from howsure.analyses.batches import as_typed_batches, typed_groups, typed_timeline
from howsure.analyses.inputs import Data, provenance
from howsure.analyses.monitor.groups import MonitoredGroups, WatchedGroup
from howsure.analyses.monitor.pairs import Pairs
from howsure.analyses.monitor.result import MonitoredSegments, Monitoring
from howsure.analyses.monitor.streams import Streams
from howsure.analyses.options import PriorLike
from howsure.counts import Counts
from howsure.data import options as reading
from howsure.data.options import Names, OutcomeOptions, given_options
from howsure.data.timeline import Timeline, check_running_totals
from howsure.decision.rule import Rule
from howsure.decision.split import SPLIT, check_split
from howsure.errors import InputError
from howsure.options import Kind, Option, text
from howsure.parsing import Number, flag
from howsure.results.analysis import analysis

MAX_GROUPS = 200
MAX_LOOKS = 50_000_000

BATCHES = replace(
    shared.DATA,
    kind=Kind("BATCHES", lambda value, _: value, typed=as_typed_batches),
    label="Batches, in order",
    help="Each batch's own counts, in order, such as 1/200 0/200, or for groups A=9/100 B=12/100 "
    "A=8/100 B=15/100; or one file.",
    repeatable=True,
    rereads=False,
)
CONTROL = Option(
    "control",
    text("NAME"),
    "Control",
    "With no claim: the group that the others are held against. Default: the first.",
)
BY = replace(reading.BY, help="The column of groups or, with a claim, of segments to watch apart.")


@overload
def monitor(data: Data, claim: str, *, by: None = None, **options: Any) -> Monitoring: ...
@overload
def monitor(data: Data, claim: str, *, by: Names, **options: Any) -> MonitoredSegments: ...
@overload
def monitor(data: Data, claim: None = None, **options: Any) -> MonitoredGroups: ...
@analysis(  # type: ignore[misc]
    *(BATCHES, shared.ONE_SIDED_CLAIM, CONTROL, shared.BETTER, shared.MARGIN, SPLIT),
    *(shared.PRIOR, *shared.TAU_OPTIONS, shared.LEVEL),
    *(reading.ORDER, BY, reading.TRIALS, *reading.OUTCOME_OPTIONS),
    *(reading.ITEM, reading.CLUSTER, reading.INDEPENDENT),
    examples=[
        '1/200 0/200 2/200 --claim "p < 2%"',
        "checkout.csv --by arm --control old --order day --split 50/50",
    ],
    has_verdict=True,
)
def monitor(
    data: Data,
    claim: str | None = None,
    *,
    control: str | None = None,
    better: str | None = None,
    margin: Number | None = None,
    split: str | Sequence[Number] | None = None,
    prior: PriorLike = None,
    tau: Number | None = None,
    cost_wrong_support: Number | None = None,
    cost_missed_support: Number | None = None,
    level: Number | None = None,
    order: str | None = None,
    by: Names | None = None,
    trials: str | None = None,
    item: str | None = None,
    cluster: str | None = None,
    independent: bool = False,
    **rows: Unpack[OutcomeOptions],
) -> Monitoring | MonitoredSegments | MonitoredGroups:
    """Whether a claim is settled, by a rule that is safe to check at every look.

    The claim is about one rate or each segment's. With none, it is that each group beats a control.

    >>> r = hs.monitor(["1/200", "0/200", "0/200"], "p < 2%")
    >>> r.verdict, r.stopped_at
    ('supported', 400)
    >>> hs.monitor({"A": ["98/1000", "103/1000"], "B": ["131/1000", "142/1000"]}).verdict
    'supported'
    """
    sure = tau, cost_wrong_support, cost_missed_support
    options = given_options(**rows, order=order, by=by, trials=trials, item=item, cluster=cluster)
    typed = typed_groups(data)
    if claim is not None:
        for_groups = {"control": control, "better": better, "margin": margin, "split": split}
        reason = "is for groups against a control, which take no --claim"
        _refuse(for_groups | {"level": level}, reason)
        if typed:
            raise InputError(
                "Named batches are groups to hold against a control, which take no --claim. Leave "
                "it out, or watch each one's batches in a run of its own.",
                option="claim",
            )
        tested = shared.ONE_SIDED_CLAIM.read(claim)
        rule = Rule(tested, shared.read_tau(*sure), shared.PRIOR.read(prior))
        timeline = _read(data, options, independent)
        watch, totals = Streams.of(rule, timeline, independent), timeline.totals
        fields = {"watch": watch, "unit": timeline.unit, **provenance(totals)}
        if totals.segmented:
            return MonitoredSegments(totals=totals, **fields)
        return Monitoring(**fields)

    if not typed and "by" not in options:
        raise InputError(
            'Say what to watch: a claim about the rate, such as --claim "p < 2%", or groups to '
            "compare, with --by COLUMN and --control NAME or typed as A=9/100 B=12/100.",
            option="claim",
        )
    _refuse({"prior": prior}, "is for a claim about one rate: groups are judged on the data")
    pair_rule = shared.read_pair_rule(None, None, margin, better, *sure)
    shares, held = SPLIT.read_if_given(split), shared.LEVEL.read(level)
    timeline = _read(data, options, independent, compares=True, control=control)
    names = list(typed or timeline.totals.names)
    if not 2 <= len(names) <= MAX_GROUPS:
        raise InputError(
            f"Watching groups takes from 2 to {MAX_GROUPS} of them, not {len(names):,}. To judge "
            'each against a fixed rate, give a claim such as --claim "p < 2%".',
            option="data",
        )
    chosen = 0 if control is None else shared.control_position(names, control)
    sums = (
        np.bincount(timeline.segment, x, len(names)) for x in (timeline.events, timeline.trials)
    )
    groups = tuple(
        WatchedGroup(name, y if timeline.unit else int(y), int(n), y / n if n else None)
        for name, y, n in zip(names, *(each.tolist() for each in sums), strict=True)
    )
    checked, notes = check_split(shares, names, [each.trials for each in groups], chosen)
    return MonitoredGroups(
        watch=Pairs.of(pair_rule, timeline, chosen, bool(typed), independent),
        unit=timeline.unit,
        control=names[chosen],
        level=held,
        groups=groups,
        split=checked,
        _split_notes=notes,
        _control_by_name=control is None and not typed,
        **provenance(timeline.totals),
    )


def _read(
    data: Data,
    options: dict[str, Any],
    independent: bool,
    compares: bool = False,
    control: str | None = None,
) -> Timeline:
    timeline = typed_timeline(data, options, independent)
    if timeline is None:
        from howsure.data.counting.over_time.stream import count_in_order
        from howsure.data.counting.sampling.design import Control

        against = Control(control, None) if compares else None
        timeline = count_in_order(data, **options, control=against, independent=independent)
    elif isinstance(data, Counts) and data.origin and data.groups is not None:
        raise InputError(
            "Counts by segment are sorted by name, which need not be the order they came in. "
            "Give monitor the source itself, with --order on that column."
        )
    if len(timeline) > MAX_LOOKS:
        raise InputError(
            f"There are {len(timeline):,} looks, and the limit is {MAX_LOOKS:,}. Make each day or "
            "batch one look, with --order on its column."
        )
    check_running_totals(timeline, independent)
    return timeline


def _refuse(options: dict[str, Any], reason: str) -> None:
    for name in (name for name, value in options.items() if value is not None):
        raise InputError(f"{flag(name)} {reason}. Leave it out.", option=name)
