"""The function `trend`, and the options that are its own."""

from dataclasses import replace
from typing import Any, Unpack

from howsure.analyses import options as shared
from howsure.analyses.batches import as_typed_batches, typed_groups, typed_timeline
from howsure.analyses.inputs import Data, provenance
from howsure.analyses.options import PriorLike
from howsure.analyses.trend.problem import TrendProblem
from howsure.analyses.trend.result import DecidedTrend, Trend
from howsure.analyses.trend.segments import DecidedTrendSegments, TrendSegments
from howsure.counts import Counts
from howsure.data import options as reading
from howsure.data.options import Names, OutcomeOptions, given_options
from howsure.data.timeline import Timeline, check_periods, check_running_totals
from howsure.distributions.interval import IntervalChoice
from howsure.errors import InputError, quoted
from howsure.options import CHANCE, MORE, Kind, Option, choice
from howsure.parsing import Number, flag, parse_probability
from howsure.results.analysis import analysis

_LEAST_CHANGE = 1e-12
_MAX_HDI_BETAS = 5000
"""The search for a second peak costs the square of the Betas in each rate now."""


def _parse_change(value: object, name: str) -> float:
    if (change := parse_probability(value, name)) < _LEAST_CHANGE:
        raise InputError(
            f"--change must be 1e-12 or more, not {quoted(value)}. For a rate that cannot change, "
            "use estimate or decide."
        )
    return change


PERIODS = replace(
    shared.DATA,
    kind=Kind("DATA", lambda value, _: value, typed=as_typed_batches),
    label="Periods, in order",
    help="One file, with --order; or each period's own counts, in order, such as 1/200 9/200.",
    repeatable=True,
    rereads=False,
)
CLAIM = replace(shared.CLAIM, help=f"A claim about the rate now. {shared.CLAIM.help}")
PER = Option(
    "per",
    choice(hour="Hour", day="Day", week="Week", month="Month", quarter="Quarter", year="Year"),
    "One period is a",
    "The length of a period, for dates. Default: each value of --order, or the day for a log of "
    "times.",
)
CHANGE = Option(
    "change",
    replace(CHANCE, parse=_parse_change),
    "Chance of a change in each period",
    "The chance that a period starts a new rate. Default: learnt from the data.",
    MORE,
)
PRIOR = replace(
    shared.PRIOR,
    label="What a new rate may be",
    help='What a new rate may be, such as "beta(3, 97)". Default: anything, though likelier to be '
    "of the overall rate's size.",
)


@analysis(
    *(PERIODS, reading.ORDER, PER, CLAIM, PRIOR, *shared.TAU_OPTIONS),
    *(CHANGE, shared.LEVEL, shared.INTERVAL, reading.BY, reading.TRIALS, *reading.OUTCOME_OPTIONS),
    *(reading.ITEM, reading.CLUSTER, reading.INDEPENDENT),
    examples=[
        'fraud_days.csv --order day --where channel=web --claim "p < 2%"',
        "fraud_days.csv --order day --per week --by channel",
    ],
    has_verdict=True,
)
def trend(
    data: Data,
    claim: str | None = None,
    *,
    order: str | None = None,
    per: str | None = None,
    change: Number | None = None,
    prior: PriorLike = None,
    tau: Number | None = None,
    cost_wrong_support: Number | None = None,
    cost_missed_support: Number | None = None,
    level: Number | None = None,
    interval: str | None = None,
    by: Names | None = None,
    trials: str | None = None,
    item: str | None = None,
    cluster: str | None = None,
    independent: bool = False,
    **rows: Unpack[OutcomeOptions],
) -> Trend | TrendSegments:
    """When the rate changed, from what to what, and what it is now; for segments, each one's.

    >>> r = hs.trend(["1/200", "0/200", "1/200", "1/200", "14/200", "17/200"], "p < 2%")
    >>> r.verdict, round(r.mean, 2), r.changes[0].name
    ('refuted', 0.08, '5')
    """
    sure = tau, cost_wrong_support, cost_missed_support
    for option, value in zip(shared.TAU_OPTIONS, sure, strict=True):
        if claim is None and value is not None:
            text = f"{flag(option.name)} is for judging a claim. Also give --claim."
            raise InputError(text, option="claim")
    question: dict[str, Any] = {}
    if claim is not None:
        question = {"tested": CLAIM.read(claim), "tau": shared.read_tau(*sure)}
    ends = IntervalChoice(shared.LEVEL.read(level), shared.INTERVAL.read(interval))
    belief, hazard = PRIOR.read(prior), CHANGE.read_if_given(change)
    options = given_options(**rows, by=by, trials=trials, item=item, cluster=cluster)
    timeline = _read(data, options | {"order": order, "per": PER.read_if_given(per)}, independent)
    check_running_totals(timeline, independent)
    betas = len(timeline.periods) * len(belief.components) * len(timeline.totals) ** 0.5
    if ends.kind == "hdi" and betas > _MAX_HDI_BETAS:
        raise InputError(
            "A highest-density interval would take too long over this many periods. Leave out "
            "--interval, or make the periods longer with --per.",
            option="interval",
        )
    totals = timeline.totals
    problem = TrendProblem(totals, timeline=timeline, change=hazard, independent=independent)
    if totals.segmented:
        kind = DecidedTrendSegments if question else TrendSegments
        return kind.of(problem, belief, ends, **question)
    fields = {"problem": problem, "model": problem.model(belief), "choice": ends, **question}
    return (DecidedTrend if question else Trend)(**fields, **provenance(totals))


def _read(data: Data, options: dict[str, Any], independent: bool) -> Timeline:
    if isinstance(data, Counts) and data.origin:
        raise InputError(
            "Counts from a source no longer say which came first. Give trend the source itself, "
            "with --order on its column of dates."
        )
    if typed_groups(data):
        raise InputError(
            "Named batches are groups, which monitor compares. For trend, give one rate's counts, "
            "or a file with --by.",
            option="data",
        )
    if (timeline := typed_timeline(data, options, independent)) is None:
        from howsure.data.counting.over_time.periods import count_by_period

        return count_by_period(data, independent=independent, **options)
    check_periods(len(timeline))
    if not timeline.trials.any():
        raise InputError("There are no trials: every count is 0.", option="data")
    has_names = isinstance(data, Counts) and data.groups is not None
    names = data.names if has_names else map(str, range(1, len(timeline) + 1))
    return replace(timeline, periods=tuple(names))
