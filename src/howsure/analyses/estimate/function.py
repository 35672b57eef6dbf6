"""The function `estimate`."""

from typing import TYPE_CHECKING, Unpack

from howsure.analyses import options as shared
from howsure.analyses.estimate.result import Estimate
from howsure.analyses.inputs import Data, provenance
from howsure.analyses.model_options import MODEL_OPTIONS, AccuracyLike, LotLike, read_problem
from howsure.analyses.options import PriorLike
from howsure.data.options import DATA_OPTIONS, DataOptions
from howsure.parsing import Number
from howsure.results.analysis import analysis

if TYPE_CHECKING:
    from howsure.analyses.segments.result import Segments


@analysis(
    *(shared.DATA, shared.SEGMENT_PRIOR, shared.LEVEL, shared.INTERVAL),
    *(*MODEL_OPTIONS, *DATA_OPTIONS),
    examples=[
        '6/9 --prior "history(5/6)"',
        "0/50 --lot 120 --interval upper",
        "merchants.csv --by merchant --prior pooled",
    ],
)
def estimate(
    data: Data,
    *,
    prior: PriorLike = None,
    level: Number | None = None,
    interval: str | None = None,
    lot: LotLike = None,
    sensitivity: AccuracyLike = None,
    specificity: AccuracyLike = None,
    **reading: Unpack[DataOptions],
) -> "Estimate | Segments":
    """The rate, with a credible interval; for segments, each one's.

    >>> r = hs.estimate("6/9", prior="history(5/6)")
    >>> r.posterior, round(r.lower, 3), round(r.upper, 3)
    (beta(11, 4), 0.492, 0.916)
    """
    choice = shared.read_interval(level, interval)
    problem = read_problem(data, reading, lot, sensitivity, specificity)
    if problem.counts.segmented:
        from howsure.analyses.segments.result import Segments

        return Segments.of(problem, shared.SEGMENT_PRIOR.read(prior), choice)
    model = problem.model(shared.PRIOR.read(prior))
    return Estimate(problem=problem, model=model, choice=choice, **provenance(problem.counts))
