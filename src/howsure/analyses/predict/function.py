"""The function `predict`, and the options that are its own."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Unpack

from howsure.analyses import options as shared
from howsure.analyses.inputs import Data, provenance, refuse_reading_options
from howsure.analyses.modelling import Problem
from howsure.analyses.options import PriorLike
from howsure.analyses.predict.forecast import Forecast
from howsure.analyses.predict.result import Prediction
from howsure.analyses.segment_sizes import read_sized_counts, size_or_column
from howsure.counts import Counts
from howsure.data.options import DATA_OPTIONS, DataOptions
from howsure.errors import InputError
from howsure.options import COST, Option, choice, whole
from howsure.parsing import Number
from howsure.results.analysis import analysis

if TYPE_CHECKING:
    from howsure.analyses.predict.segments import SegmentPredictions

NEXT = Option(
    "next",
    size_or_column("trials"),
    "Trials to come",
    "How many trials are to come. With --by, that many in each segment, or a column of sizes.",
)
AT_MOST = Option(
    "at_most", whole("events", least=0), "At most", "Give the chance of this many events or fewer."
)
AT_LEAST = Option(
    "at_least", whole("events", least=0), "At least", "Give the chance of this many events or more."
)
COST_EACH = Option("cost_each", COST, "Cost of one event", "What one event costs, for a budget.")
INTERVAL = replace(
    shared.INTERVAL,
    kind=choice(central="Central", upper="Upper limit", lower="Lower limit"),
    help="Equal tails, or a one-sided limit.",
)


@analysis(
    *(shared.DATA, NEXT, AT_MOST, AT_LEAST, COST_EACH, shared.SEGMENT_PRIOR),
    *(shared.LEVEL, INTERVAL, *DATA_OPTIONS),
    examples=[
        "2/60 --next 500 --at-most 10",
        "merchants.csv --by merchant --next 1000 --cost-each 40",
    ],
)
def predict(
    data: Data = None,
    next: Number | Sequence[int] | None = None,
    *,
    at_most: Number | None = None,
    at_least: Number | None = None,
    cost_each: Number | None = None,
    prior: PriorLike = None,
    level: Number | None = None,
    interval: str | None = None,
    **reading: Unpack[DataOptions],
) -> "Prediction | SegmentPredictions":
    """How many events the next trials will bring; for segments, in each and in all.

    >>> r = hs.predict("2/60", next=500, at_most=10)
    >>> round(r.mean, 1), r.lower, r.upper, round(r.probability, 3)
    (24.2, 4, 59, 0.159)
    """
    if next is None:
        raise InputError("Say how many trials are to come with --next, such as 500.", option="next")
    if at_most is not None and at_least is not None:
        raise InputError("Give --at-most or --at-least, not both.", option="at_least")
    choice = shared.read_interval(level, INTERVAL.read(interval))
    most, least = AT_MOST.read_if_given(at_most), AT_LEAST.read_if_given(at_least)
    each = COST_EACH.read_if_given(cost_each)
    if data is None:
        refuse_reading_options(data, reading)
    counts, sizes = read_sized_counts(Counts(0, 0) if data is None else data, reading, NEXT, next)
    if not math.isfinite((each or 0) * float(sizes.sum(dtype=float))):
        raise InputError(
            "--cost-each is too large to multiply by the trials to come. Give it in larger units.",
            option="cost_each",
        )
    belief = (shared.SEGMENT_PRIOR if counts.segmented else shared.PRIOR).read(prior)
    forecast = Forecast.of(Problem(counts), belief, sizes)
    if not counts.trial_counts.any() and forecast.model.prior.is_default:
        raise InputError(
            "There is nothing to predict from. Give counts such as 2/60, a file, or --prior.",
            option="data",
        )
    kind = Prediction
    if counts.segmented:
        from howsure.analyses.predict.segments import SegmentPredictions

        kind = SegmentPredictions
    return kind(
        problem=forecast.problem,
        model=forecast.model,
        choice=choice,
        at_most=most,
        at_least=least,
        forecast=forecast,
        _cost_each=each,
        **provenance(counts),
    )
