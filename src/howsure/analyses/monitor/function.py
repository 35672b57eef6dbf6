"""The function `monitor`, and the options that are its own."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack, overload

from howsure.analyses import options as shared
from howsure.analyses.inputs import Data, provenance
from howsure.analyses.monitor import inputs
from howsure.analyses.monitor.groups import MonitoredGroups
from howsure.analyses.monitor.result import Monitoring
from howsure.analyses.monitor.segments import MonitoredSegments
from howsure.analyses.monitor.watch import Streams
from howsure.analyses.options import PriorLike
from howsure.data import options as reading
from howsure.data.options import Names, OutcomeOptions, given_options
from howsure.decision.rule import Rule
from howsure.decision.split import SPLIT
from howsure.errors import InputError
from howsure.options import Kind, Option, text
from howsure.parsing import Number, flag
from howsure.results.analysis import analysis

BATCHES = replace(
    shared.DATA,
    kind=Kind("BATCHES", lambda value, _: value, typed=inputs.as_typed_batches),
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
    are_typed = inputs.typed_groups(data) is not None
    if claim is None:
        if not are_typed and "by" not in options:
            raise InputError(
                'Say what to watch: a claim about the rate, such as --claim "p < 2%", or groups to '
                "compare, with --by COLUMN and --control NAME or typed as A=9/100 B=12/100.",
                option="claim",
            )
        _refuse({"prior": prior}, "is for a claim about one rate: groups are judged on the data")
        rule = shared.read_pair_rule(None, None, margin, better, *sure)
        shares, held = SPLIT.read_if_given(split), shared.LEVEL.read(level)
        names, timeline = inputs.read_groups(data, options, control, independent)
        return MonitoredGroups.of(
            names, timeline, control, rule, held, shares, are_typed, independent
        )

    for_groups = {"control": control, "better": better, "margin": margin, "split": split}
    _refuse(for_groups | {"level": level}, "is for groups against a control, which take no --claim")
    if are_typed:
        raise InputError(
            "Named batches are groups to hold against a control, which take no --claim. Leave it "
            "out, or watch each one's batches in a run of its own.",
            option="claim",
        )
    tested = shared.ONE_SIDED_CLAIM.read(claim)
    own_rule = Rule(tested, shared.read_tau(*sure), shared.PRIOR.read(prior))
    timeline = inputs.read_batches(data, options, independent)
    watch, totals = Streams.of(own_rule, timeline, independent), timeline.totals
    if not totals.segmented:
        return Monitoring(watch=watch, **provenance(totals))
    return MonitoredSegments(watch=watch, totals=totals, **provenance(totals))


def _refuse(options: dict[str, Any], reason: str) -> None:
    for name in (name for name, value in options.items() if value is not None):
        raise InputError(f"{flag(name)} {reason}. Leave it out.", option=name)
