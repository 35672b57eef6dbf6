"""What does this prior say?"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Unpack

from howsure.analyses import options as shared
from howsure.analyses.inputs import Data, read_counts, refuse_reading_options
from howsure.analyses.options import PriorLike
from howsure.call import Blank, Call
from howsure.counts import Counts, looks_like_counts
from howsure.data.options import BY, OUTCOME_OPTIONS, Names, OutcomeOptions
from howsure.decision.claim import Claim
from howsure.display.blocks import Facts, Headline, NextStep, Text, View
from howsure.display.chart import Chart
from howsure.display.formats import chance, counted, number, rate, setting
from howsure.distributions.beta_binomial import BetaBinomials
from howsure.distributions.betas import Betas
from howsure.distributions.interval import split_note
from howsure.distributions.mixture import Component
from howsure.errors import InputError
from howsure.numerics.arrays import floats
from howsure.options import READING, TRIALS, Kind, Option
from howsure.parsing import Number
from howsure.priors import hierarchical
from howsure.priors.prior import Prior
from howsure.results import wording
from howsure.results.analysis import analysis
from howsure.results.count_chart import count_chart, counts_range
from howsure.results.density_chart import belief_chart
from howsure.results.result import NotInJson, Result, describe

_MAX_PARTS_SHOWN = 5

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


class Predictive(NamedTuple):
    """The events that a prior expects in so many trials."""

    trials: int
    mean: float
    lower: int
    upper: int


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PriorSummary(Result):
    level: float
    interval: str
    lower: float
    upper: float
    kind: str = Betas.kind
    spec: str
    mean: float
    sd: float
    strength: float
    components: tuple[Component, ...]
    median: float
    claim: str | None
    probability: float | None
    """The claim's, before any data."""
    predictive: Predictive | None
    distribution: NotInJson[Prior]
    tested: NotInJson[Claim | None]
    count: NotInJson[BetaBinomials]
    """The events in the trials to come."""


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
    choice = shared.read_interval(level, interval)
    if studies is not None and isinstance(trials, str) and not looks_like_counts(trials):
        trials, trials_column = None, trials
    size = SIZE.read_if_given(trials)
    options = {**reading, "by": by, "trials": trials_column}
    earlier = Counts(0, 0)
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
    tested, count = CLAIM.read_if_given(claim), BetaBinomials(belief.betas, *floats(size or 0))
    (lower,), (upper,), (is_split,) = choice.of(belief.betas)
    predictive = None
    if size is not None:
        (fewest,), (most,) = count.central_interval(choice.level)
        predictive = Predictive(size, size * belief.mean, int(fewest), int(most))
    return PriorSummary(
        level=choice.level,
        interval="central" if is_split else choice.kind,
        lower=float(lower),
        upper=float(upper),
        spec=belief.spec,
        mean=belief.mean,
        sd=belief.sd,
        strength=belief.strength,
        components=belief.components,
        median=belief.median,
        claim=str(tested) if tested else None,
        probability=float(tested.probability(belief.betas)[0]) if tested else None,
        predictive=predictive,
        distribution=belief,
        tested=tested,
        count=count,
        origins=(earlier.origin,) if earlier.origin else (),
        reading_notes=(*earlier.notes, *[split_note()] * bool(is_split)),
    )


@describe.register
def prior_view(r: PriorSummary) -> View:
    subject = "It" if len(r.components) == 1 else "As a whole, it"
    within = wording.range_words(r.interval, r.lower, r.upper)
    headline = (
        f"This prior puts the rate at about {rate(r.mean, r.upper - r.lower)}, with a "
        f"{setting(r.level)} chance that it is {within}. "
        f"{subject} is worth about {wording.in_trials(r.strength)}."
    )
    shape = "Shape", wording.prior_name(Prior(r.components))
    if r.distribution.parts and 1 < len(r.components) <= _MAX_PARTS_SHOWN:
        parts = (
            f"{setting(w)} on a mean of {rate(a / (a + b))} worth {wording.in_trials(a + b)}"
            for w, a, b in r.components
        )
        shape = "Parts", f"{'; '.join(parts)}. The data will move these weights."
    facts = [("Median", rate(r.median, r.upper - r.lower)), shape]
    if r.tested and r.probability is not None:
        before = f"Before any data, the chance that the rate is {r.tested.words}"
        facts.append(("Claim", f"{before} is {chance(r.probability)}."))
    if r.predictive:
        facts.append(("Expects", _expects(r, r.predictive)))
    reuse = Call("estimate", {"data": Blank("EVENTS/TRIALS"), "prior": r.spec})
    return View(
        "What this prior says",
        Headline(headline),
        lambda: _charts(r),
        answer=[Facts(facts)],
        figures=[Text("To use it:"), NextStep(reuse)],
        assumptions=["A prior states what was known before the data. Fix it before you see them."],
    )


def _expects(r: PriorSummary, counts: Predictive) -> str:
    return (
        f"About {number(counts.mean)} events in {counted(counts.trials, 'trial')}; at least "
        f"{setting(r.level)} of the time, {counts.lower:,} to {counts.upper:,}."
    )


def _charts(r: PriorSummary) -> list[Chart]:
    title, interval = "Where this prior puts the rate", (r.level, r.lower, r.upper)
    charts = [belief_chart(title, r.distribution.betas, interval, r.tested)]
    if expected := r.predictive:
        title = f"The events it expects in {counted(expected.trials, 'trial')}"
        ends = expected.lower, expected.upper
        charts.append(count_chart(title, "Events", r.count, ends, counts_range("central", *ends)))
    return charts
