"""What is the rate?"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Unpack

import numpy as np

from howsure.analyses.inputs import Data, Prior, origins_of, read_counts, read_prior
from howsure.counts import Counts
from howsure.data.options import DataOptions
from howsure.decision.claim import Claim
from howsure.decision.sensitivity import SURPRISING, reported_conflicts
from howsure.display.blocks import Block, Headline, Table, Text, View
from howsure.display.chart import Chart
from howsure.display.formats import chance, number, rate, setting, span
from howsure.distributions.betas import Betas
from howsure.distributions.frequentist import Frequentist, confidence_intervals
from howsure.distributions.interval import IntervalChoice, split_note
from howsure.distributions.mixture import BetaMixture
from howsure.lazy import lazy
from howsure.notes import Note
from howsure.numerics.arrays import Floats, floats
from howsure.parsing import Number
from howsure.results import wording
from howsure.results.call import recorded
from howsure.results.density_chart import belief_chart
from howsure.results.result import Result, figure

if TYPE_CHECKING:
    from howsure.analyses.segments.result import Segments


@recorded
def estimate(
    data: Data,
    *,
    prior: Prior = None,
    level: Number = 0.95,
    interval: str = "central",
    **reading: Unpack[DataOptions],
) -> "Estimate | Segments":
    """The rate, with a credible interval; for segments, each one's.

    Args:
        data: "7/400", (7, 400), `Counts`, or a source to read with the options of `count`.
        prior: What was known before, such as "beta(3, 97)" or "history(5/6)".
        level: The probability that the interval holds.
        interval: "central" for equal tails, or "hdi" for the highest density.
    """
    choice = IntervalChoice.parse(level, interval)
    counts = read_counts(data, reading)
    if counts.segmented:
        from howsure.analyses.segments.result import analyse_segments

        return analyse_segments(counts, prior, choice)
    return Estimate(
        prior=read_prior(prior), _counts=counts, _choice=choice, _origins=origins_of(counts)
    )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Estimate(Result):
    prior: BetaMixture
    _counts: Counts
    _choice: IntervalChoice

    @figure
    def events(self) -> int:
        return int(self._counts.events)

    @figure
    def trials(self) -> int:
        return int(self._counts.trials)

    @figure
    def observed(self) -> float | None:
        return self.events / self.trials if self.trials else None

    @figure
    def posterior(self) -> BetaMixture:
        return BetaMixture.of(self._posterior)

    @figure
    def mean(self) -> float:
        return float(self._posterior.mean[0])

    @figure
    def median(self) -> float:
        return self.posterior.median

    @figure
    def level(self) -> float:
        return self._choice.level

    @figure
    def interval(self) -> str:
        """The kind that `lower` and `upper` are."""
        return "central" if self._ends[2] else self._choice.kind

    @figure
    def lower(self) -> float:
        return self._ends[0]

    @figure
    def upper(self) -> float:
        return self._ends[1]

    @figure
    def frequentist(self) -> Frequentist:
        return confidence_intervals(self.events, self.trials, self.level)

    @figure
    def conflict(self) -> float | None:
        """The smaller tail of the prior predictive at the observed count."""
        return reported_conflicts(self.prior, *self._data)[0]

    @figure
    def notes(self) -> tuple[Note, ...]:
        return (*self._counts.notes, *self._own_notes())

    def view(self) -> View:
        headline = (
            f"The rate is about {rate(self.mean, self.upper - self.lower)}. There is a "
            f"{setting(self.level)} chance that it is from {span(self.lower, self.upper)}."
        )
        if self._surprise:
            headline += f" {self._surprise}"
        return View(
            f"The rate, from {wording.counts_words(self.events, self.trials)}",
            Headline(headline, "warning" if self._surprise else "plain"),
            lambda: [self._chart("Where the rate lies, given the data")],
            figures=[self._side_by_side(), *self._interval_kinds()],
            prior=[Text(wording.prior_sentence(self.prior)), *self._weight_shift()],
            notes=wording.texts(self.notes, besides=["conflict"]),
            assumptions=wording.assumptions(self.prior),
        )

    @lazy
    def _data(self) -> tuple[Floats, Floats]:
        return floats(self.events, self.trials)

    @lazy
    def _posterior(self) -> Betas:
        return self.prior.betas.updated(*self._data)

    @lazy
    def _ends(self) -> tuple[float, float, bool]:
        lower, upper, split = self._choice.of(self._posterior)
        return float(lower[0]), float(upper[0]), bool(split[0])

    @property
    def _surprise(self) -> str:
        if self.conflict is None or self.conflict >= SURPRISING:
            return ""
        advice = (
            "" if "doubt" in self.prior.parts else " To allow for that, wrap it in robust(...)."
        )
        return wording.surprise_words(self.conflict) + advice

    def _own_notes(self) -> list[Note]:
        notes = [split_note()] if self._ends[2] else []
        return notes + ([Note("conflict", self._surprise)] if self._surprise else [])

    def _chart(self, title: str, claim: Claim | None = None) -> Chart:
        interval, before = (
            (self.level, self.lower, self.upper),
            (self.prior, self.events, self.trials),
        )
        return belief_chart(title, self.posterior, interval, claim=claim, before=before)

    def _side_by_side(self) -> Table:
        lower, upper = (float(end[0]) for end in self._choice.of(self.prior.betas)[:2])
        width = self.upper - self.lower
        observed = "-" if self.observed is None else rate(self.observed, width)
        return Table(
            ("", "Prior", "Data", "Posterior"),
            [
                ("Rate", rate(self.prior.mean), observed, rate(self.mean, width)),
                (
                    "Worth, in trials",
                    *map(number, (self.prior.strength, self.trials, self.posterior.strength)),
                ),
                (
                    f"{setting(self.level)} interval",
                    span(lower, upper),
                    "",
                    span(self.lower, self.upper),
                ),
            ],
        )

    def _interval_kinds(self) -> list[Block]:
        level, usual = setting(self.level), self.frequentist
        kind = "central" if self.interval == "central" else "highest density"
        rows = [
            (f"Credible ({kind})", span(self.lower, self.upper), "prior and data"),
            ("Wald", span(*usual.wald), "data alone; poor for few events or trials"),
            ("Wilson", span(*usual.wilson), "data alone"),
            ("Clopper-Pearson", span(*usual.clopper_pearson), "data alone; errs wide"),
        ]
        return [
            Table((f"{level} interval", "Range", "Uses"), rows, text_columns=(0, 2)),
            Text(
                f"The credible interval has a {level} chance of holding the rate. The other three "
                f"are confidence intervals: each method aims to catch the rate in {level} of "
                "repeated tests, and gives no chance for this one."
            ),
        ]

    def _weight_shift(self) -> list[Block]:
        """How the data moved the weight between the beliefs in a mixture."""
        parts = np.array(self.prior.parts)
        names = list(dict.fromkeys(self.prior.parts))
        if len(names) < 2:
            return []
        before, after = (
            np.exp(each.log_weight[:, 0]) for each in (self.prior.betas, self._posterior)
        )
        heaviest = sorted(
            names, key=lambda name: -max(before[parts == name].sum(), after[parts == name].sum())
        )
        moves = [
            f"{name if len(name) < 30 else f'part {position}'} from "
            f"{chance(before[parts == name].sum())} to {chance(after[parts == name].sum())}"
            for position, name in enumerate(names, 1)
            if name in heaviest[:3]
        ]
        return [Text(f"The data moved the weight on {wording.joined(moves)}.")]
