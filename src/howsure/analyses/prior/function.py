"""The function `prior`, and the options that are its own."""

from dataclasses import replace
from typing import Unpack

from howsure.analyses import options as shared
from howsure.analyses.inputs import Data, provenance, read_counts, refuse_reading_options
from howsure.analyses.options import PriorLike
from howsure.analyses.prior.result import PriorSummary
from howsure.counts import Counts, looks_like_counts
from howsure.data.options import BY, OUTCOME_OPTIONS, Names, OutcomeOptions
from howsure.distributions.interval import IntervalChoice
from howsure.errors import InputError
from howsure.options import READING, TRIALS, Kind, Option
from howsure.parsing import Number
from howsure.priors import hierarchical
from howsure.results.analysis import analysis

TEXT = replace(
    shared.PRIOR,
    help="Stated outright: uniform, jeffreys, beta(3, 97), beta(mean=3%, strength=100). From "
    "opinion: between(1%, 6%, prob=90%), guess(median=3%, below=6%). From earlier counts: "
    "history(5/6, weight=0.5), studies(23/107, 12/44, 19/51). With doubt: robust(beta(3, 97), "
    "doubt=20%), mix(0.8*beta(3, 97), 0.2*uniform).",
    is_bare=True,
)
CLAIM = replace(shared.CLAIM, help="Give this claim's chance before any data.")
SIZE = Option("trials", TRIALS, "Trials to come", "Give the events expected in this many trials.")
STUDIES = Option(
    "studies",
    replace(shared.DATA.kind, placeholder="FILE"),
    "Earlier studies",
    "Build the prior from a file with a row of counts, or a --by value, per study.",
    READING,
    rereads=True,
)
SPREAD = Option(
    "spread",
    Kind("SIZE", lambda value, _: hierarchical.parse_spread(value)),
    "How much the studies may differ",
    "How much the studies may differ.",
    READING,
    "1",
)


@analysis(
    *(TEXT, CLAIM, SIZE, shared.LEVEL, shared.INTERVAL),
    *(STUDIES, SPREAD, BY, shared.TRIALS_COLUMN, *OUTCOME_OPTIONS),
    examples=['"between(1%, 6%, prob=90%)" --claim "p < 2%" --trials 400'],
)
def prior(
    prior: PriorLike = None,
    *,
    claim: str | None = None,
    trials: Number | None = None,
    level: Number | None = None,
    interval: str | None = None,
    studies: Data = None,
    spread: Number | None = None,
    by: Names | None = None,
    trials_column: str | None = None,
    **reading: Unpack[OutcomeOptions],
) -> PriorSummary:
    """A prior in words, and the text to reuse it.

    >>> r = hs.prior("beta(3, 97)", trials=400)
    >>> r.predictive.lower, r.predictive.upper
    (1, 30)
    """
    if (prior is None) == (studies is None) or (studies is None and spread is not None):
        raise InputError(
            'Give either a prior, such as "between(1%, 6%, prob=90%)", or --studies FILE, which '
            "can take --spread.",
            option="prior",
        )
    choice = IntervalChoice(shared.LEVEL.read(level), shared.INTERVAL.read(interval))
    if studies is not None and isinstance(trials, str) and not looks_like_counts(trials):
        trials, trials_column = None, trials
    size = SIZE.read_if_given(trials)
    options = {**reading, "by": by, "trials": trials_column}
    earlier = None
    if studies is None:
        refuse_reading_options(None, options)
        belief = TEXT.read(prior)
    else:
        if reading.get("outcome") and not by:
            raise InputError(
                "With --outcome, --studies needs --by for the column that names each study.",
                option="by",
            )
        each_row = not by and not isinstance(studies, Counts)
        earlier = read_counts(studies, options | {"each_row": each_row})
        belief = hierarchical.studies(earlier, spread=SPREAD.read(spread))
    return PriorSummary(
        distribution=belief,
        choice=choice,
        tested=CLAIM.read_if_given(claim),
        _trials=size,
        **(provenance(earlier) if earlier else {}),
    )
