"""What does this prior say?"""

from dataclasses import dataclass
from typing import NamedTuple, Unpack

import numpy as np

from howsure.analyses.inputs import (
    Data,
    Prior,
    origins_of,
    read_counts,
    read_prior,
    refuse_reading_options,
)
from howsure.counts import Counts, looks_like_counts
from howsure.data.options import Names, OutcomeOptions
from howsure.decision.claim import Claim, parse_claim
from howsure.display.blocks import Block, Command, Facts, Headline, Text, View
from howsure.display.chart import Area, Axis, Chart, Curve
from howsure.display.formats import chance, counted, number, rate, setting, span
from howsure.distributions.interval import IntervalChoice, split_note
from howsure.distributions.mixture import BetaMixture, Component
from howsure.errors import InputError
from howsure.notes import Note
from howsure.numerics.arrays import floats
from howsure.numerics.search import first_true
from howsure.parsing import Number, blame, parse_whole
from howsure.priors import hierarchical
from howsure.results import wording
from howsure.results.call import recorded
from howsure.results.density_chart import belief_chart
from howsure.results.result import Result, figure

_MAX_PARTS_SHOWN = 5


@recorded
def prior(
    prior: Prior = None,
    *,
    claim: str | None = None,
    trials: Number | None = None,
    level: Number = 0.95,
    interval: str = "central",
    studies: Data = None,
    spread: Number | None = None,
    by: Names | None = None,
    trials_column: str | None = None,
    **reading: Unpack[OutcomeOptions],
) -> "PriorSummary":
    """A prior in words, and the text to reuse it.

    Args:
        prior: The prior, such as "between(1%, 6%, prob=90%)".
        claim: A claim whose probability before any data is wanted.
        trials: A number of trials, for the counts that the prior expects in them.
        level: The probability that the interval holds.
        interval: "central" for equal tails, or "hdi" for the highest density.
        studies: In place of `prior`: a source with a row of counts per earlier study.
        spread: With `studies`: how much they may differ, 1 by default.
        by: With `studies`: the column that names each study, if a study has several rows.
        trials_column: With `studies`: the column of trial counts. `trials` may name it too.
    """
    if (prior is None) == (studies is None) or (studies is None and spread is not None):
        raise InputError(
            'Give either a prior, such as "between(1%, 6%, prob=90%)", or --studies FILE, which '
            "can take --spread.",
            option="prior",
        )
    choice = IntervalChoice.parse(level, interval)
    if studies is not None and isinstance(trials, str) and not looks_like_counts(trials):
        trials, trials_column = None, trials
    size = None if trials is None else parse_whole(trials, "trials", least=1)
    options = {**reading, "by": by, "trials": trials_column}
    earlier = None
    if studies is None:
        refuse_reading_options(None, options)
        belief = read_prior(prior)
    else:
        if reading.get("outcome") and not by:
            raise InputError(
                "With --outcome, --studies needs --by for the column that names each study.",
                option="by",
            )
        each_row = not by and not isinstance(studies, Counts)
        earlier = read_counts(studies, options | {"each_row": each_row})
        with blame("spread"):
            belief = hierarchical.studies(earlier, spread=1 if spread is None else spread)
    (lower,), (upper,), (split,) = choice.of(belief.betas)
    return PriorSummary(
        level=choice.level,
        interval="central" if split else choice.kind,
        lower=float(lower),
        upper=float(upper),
        notes=(*(earlier.notes if earlier else ()), *[split_note()] * bool(split)),
        _belief=belief,
        _claim=None if claim is None else parse_claim(claim),
        _trials=size,
        _origins=origins_of(earlier) if earlier else (),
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
    notes: tuple[Note, ...]
    _belief: BetaMixture
    _claim: Claim | None
    _trials: int | None

    @property
    def distribution(self) -> BetaMixture:
        return self._belief

    @figure
    def spec(self) -> str:
        return self._belief.spec

    @figure
    def mean(self) -> float:
        return self._belief.mean

    @figure
    def sd(self) -> float:
        return self._belief.sd

    @figure
    def strength(self) -> float:
        return self._belief.strength

    @figure
    def components(self) -> tuple[Component, ...]:
        return self._belief.components

    @figure
    def median(self) -> float:
        return self._belief.median

    @figure
    def claim(self) -> str | None:
        return str(self._claim) if self._claim else None

    @figure
    def probability(self) -> float | None:
        """The claim's, before any data."""
        return float(self._claim.probability(self._belief.betas)[0]) if self._claim else None

    @figure
    def predictive(self) -> Predictive | None:
        if self._trials is None:
            return None
        return Predictive(self._trials, self._trials * self.mean, *self._counts_holding(self.level))

    def view(self) -> View:
        subject = "It" if len(self.components) == 1 else "As a whole, it"
        headline = (
            f"This prior puts the rate at about {rate(self.mean, self.upper - self.lower)}, with a "
            f"{setting(self.level)} chance that it is from {span(self.lower, self.upper)}. "
            f"{subject} is worth about {wording.in_trials(self.strength)}."
        )
        shapes = BetaMixture(self.components)
        facts = [
            ("Median", rate(self.median, self.upper - self.lower)),
            ("Shape", wording.prior_name(shapes)),
        ]
        if self._belief.parts and 1 < len(self.components) <= _MAX_PARTS_SHOWN:
            parts = (
                f"{setting(w)} on a mean of {rate(a / (a + b))} worth {wording.in_trials(a + b)}"
                for w, a, b in self.components
            )
            facts[1] = ("Parts", f"{'; '.join(parts)}. The data will move these weights.")
        if self._claim and self.probability is not None:
            before = f"Before any data, the chance that the rate is {self._claim.words}"
            facts.append(("Claim", f"{before} is {chance(self.probability)}."))
        if self.predictive:
            facts.append(("Expects", self._expects(self.predictive)))
        reuse: list[Block] = [Text("To use it:"), Command(["--prior", self.spec])]
        return View(
            "What this prior says",
            Headline(headline),
            self._charts,
            answer=[Facts(facts)],
            figures=reuse,
            notes=wording.texts(self.notes),
            assumptions=[
                "A prior states what was known before the data. Fix it before you see them."
            ],
        )

    def _expects(self, counts: Predictive) -> str:
        return (
            f"About {number(counts.mean)} events in {counted(counts.trials, 'trial')}; at least "
            f"{setting(self.level)} of the time, {counts.lower:,} to {counts.upper:,}."
        )

    def _counts_holding(self, level: float) -> tuple[int, int]:
        trials = self._trials or 0
        fewest_events, fewest_others = (
            int(
                first_true(
                    lambda count, _, side=side: (
                        side.predictive_at_most(*floats(count, trials)) > (1 - level) / 2
                    ),  # type: ignore[misc]
                    0,
                    trials,
                    batch=4,
                )[0]
            )
            for side in (self._belief.betas, self._belief.betas.mirrored)
        )
        return fewest_events, trials - fewest_others

    def _charts(self) -> list[Chart]:
        interval = self.level, self.lower, self.upper
        charts = [
            belief_chart(
                "Where this prior puts the rate", self._belief, interval, claim=self._claim
            )
        ]
        if expected := self.predictive:
            margin = (expected.upper - expected.lower) // 2 + 2
            ends = max(expected.lower - margin, 0), min(expected.upper + margin, expected.trials)
            events = np.unique(np.linspace(*ends, 300).round())
            chances = np.asarray(self._belief.predictive(events, expected.trials))
            likely = (events >= expected.lower) & (events <= expected.upper)
            charts.append(
                Chart(
                    f"The events it expects in {counted(expected.trials, 'trial')}",
                    Axis("Events"),
                    Axis("Chance of that count", "rate", (0, 1.08 * max(chances.max(), 1e-300))),
                    [
                        Curve(events, chances, steps=True),
                        Area(
                            events,
                            chances * likely,
                            f"{expected.lower:,} to {expected.upper:,} events",
                            steps=True,
                        ),
                    ],
                    self._expects(expected),
                )
            )
        return charts
