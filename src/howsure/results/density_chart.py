"""Charts of distributions of a rate, framed on where the probability is."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from howsure.decision.claim import Claim
from howsure.display.chart import Area, Axis, Chart, Curve, Intervals, Layer, Marker, Style
from howsure.display.formats import chance, rate, setting, span
from howsure.distributions.mixture import BetaMixture, Component
from howsure.numerics.arrays import Floats
from howsure.parsing import percent_text

_POINTS = 300


class Frame:
    """A stretch of rates that holds the `focus` distributions, and whatever else lies near."""

    def __init__(self, focus: Sequence[BetaMixture], near: Sequence[float] = ()) -> None:
        ends = np.array([each.betas.central_interval(0.998) for each in focus])
        low, high = float(ends.min()), float(ends.max())
        reach = 2.5 * (high - low)
        for value in (0.0, 1.0):
            if min(abs(value - low), abs(value - high)) < reach / 10:
                low, high = min(low, value), max(high, value)
        near = [value for value in near if low - reach <= value <= high + reach]
        low, high = min([low, *near]), max([high, *near])
        margin = max(0.04 * (high - low), 1e-13 * high, 1e-200)
        self.low, self.high = max(low - margin, 0.0), min(high + margin, 1.0)
        self.top = max(self._tallest(each) for each in focus)
        """The tallest density to show, leaving aside the very ends where it may be infinite."""

    def make_room_for(self, others: Sequence[BetaMixture]) -> None:
        """Show these whole too, unless that would flatten the focus."""
        self.top = max(
            [self.top, *(top for top in map(self._tallest, others) if top < 2 * self.top)]
        )

    @property
    def axis(self) -> Axis:
        return Axis("Rate", "rate", (self.low, self.high))

    def rates(self, distribution: BetaMixture, low: float = 0.0, high: float = 1.0) -> Floats:
        """Even steps, with more across any peak that would fall between them."""
        low, high = max(low, self.low), min(high, self.high)
        _, a, b = distribution.betas
        narrow = np.sqrt(a * b / (a + b) ** 3) < (self.high - self.low) / 50
        steps = np.linspace(-5, 5, max(200 // max(int(narrow.sum()), 1), 9))
        peaks = expit(np.log(a / b)[narrow] + np.sqrt(1 / a + 1 / b)[narrow] * steps[:, None])
        rates = np.union1d(np.linspace(low, high, _POINTS), peaks)
        return rates[(rates >= low) & (rates <= high)]

    def heights(self, distribution: BetaMixture, rates: Floats) -> Floats:
        return np.minimum(distribution.pdf(rates), 3 * self.top)

    def curve(self, distribution: BetaMixture, label: str, style: Style) -> Curve:
        rates = self.rates(distribution)
        return Curve(rates, self.heights(distribution, rates), label, style)

    def _tallest(self, distribution: BetaMixture) -> float:
        rates, edge = self.rates(distribution), (self.high - self.low) / 100
        _, a, b = distribution.betas
        inside = ((rates >= edge) | (a.min() >= 1)) & ((rates <= 1 - edge) | (b.min() >= 1))
        return max(float(np.max(distribution.pdf(rates[inside]), initial=0)), 1e-300)


def belief_chart(
    title: str,
    belief: BetaMixture,
    interval: tuple[float, float, float],
    *,
    claim: Claim | None = None,
    before: tuple[BetaMixture, int, int] | None = None,
) -> Chart:
    """`belief` with its (level, lower, upper); `before` is the prior and counts that led to it."""
    level, lower, upper = interval
    thresholds = claim.thresholds if claim else []
    context: list[tuple[BetaMixture, str, Style]] = []
    if before:
        prior, events, trials = before
        context.append((prior, "Prior: none (flat)" if prior.is_default else "Prior", "third"))
        # Under a flat prior the scaled likelihood is the posterior, and would hide behind it.
        if trials and prior.components != ((1, 1, 1),):
            data = BetaMixture((Component(1.0, events + 1.0, trials - events + 1.0),))
            context.append((data, "Data alone (scaled likelihood)", "second"))
    near = [
        float(end[0])
        for each, _, _ in context
        if each.is_informative
        for end in each.betas.central_interval(0.9)
    ]
    frame = Frame([belief], [*thresholds, lower, upper, *near])
    frame.make_room_for([each for each, _, _ in context])
    own = "Posterior: prior and data together" if before else "Prior"
    if before and before[2] and len(context) == 1:
        own = "Posterior, and scaled likelihood"
    layers: list[Layer] = [
        frame.curve(belief, own, "main"),
        *(frame.curve(*each) for each in context),
    ]
    alt = (
        f"The rate has mean {rate(belief.mean)}, and {setting(level)} interval "
        f"{span(lower, upper)}."
    )
    if claim:
        shaded = (
            f"Chance that the rate is {claim.words}: {chance(claim.probability(belief.betas)[0])}"
        )
        rates = frame.rates(belief, claim.low, claim.high)
        layers.append(Area(rates, frame.heights(belief, rates), shaded))
        layers += [Marker(end, f"Threshold: {percent_text(end)}") for end in thresholds]
        alt += f" {shaded}."
    label = f"Mean and {setting(level)} interval: {span(lower, upper)}"
    layers.append(Intervals(-0.06 * frame.top, lower, upper, belief.mean, label))
    height = Axis("Plausibility (density)", "bare", (-0.12 * frame.top, 1.1 * frame.top))
    return Chart(title, frame.axis, height, layers, alt)
