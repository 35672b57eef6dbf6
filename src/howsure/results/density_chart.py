"""Charts of distributions of a rate, framed on where the probability is."""

from collections.abc import Sequence

import numpy as np

from howsure.decision.claim import Claim
from howsure.display.chart import Area, Axis, Chart, Curve, Intervals, Layer, Marker, Style
from howsure.display.formats import chance, rate, setting, span
from howsure.distributions.base import Distribution
from howsure.distributions.betas import Betas
from howsure.numerics.arrays import Floats
from howsure.parsing import percent_text
from howsure.priors.prior import Prior


class RateRange:
    """A stretch of rates that holds the `focus` distributions, and whatever else lies near."""

    def __init__(self, focus: Sequence[Distribution], near: Sequence[float] = ()) -> None:
        ends = np.array([each.central_interval(0.998) for each in focus])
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

    def make_room_for(self, others: Sequence[Distribution]) -> None:
        """Show these whole too, unless that would flatten the focus."""
        tops = [top for top in map(self._tallest, others) if top < 2 * self.top]
        self.top = max([self.top, *tops])

    @property
    def axis(self) -> Axis:
        return Axis("Rate", "rate", (self.low, self.high))

    def points(
        self, distribution: Distribution, low: float = 0.0, high: float = 1.0
    ) -> tuple[Floats, Floats]:
        """The part of its curve from `low` to `high` that lies in the frame."""
        low, high = max(low, self.low), min(high, self.high)
        if low >= high:
            return np.empty(0), np.empty(0)
        rates, heights = distribution.curve(low, high)
        return rates, np.minimum(heights, 3 * self.top)

    def curve(self, distribution: Distribution, label: str, style: Style) -> Curve:
        return Curve(*self.points(distribution), label, style, steps=distribution.is_discrete)

    def _tallest(self, distribution: Distribution) -> float:
        rates, heights = distribution.curve(self.low, self.high)
        edge = (self.high - self.low) / 100
        inside = float(heights[(rates >= edge) & (rates <= 1 - edge)].max(initial=1e-300))
        return inside if heights.max() > 2 * inside else max(float(heights.max()), inside)


def belief_chart(
    title: str,
    belief: Distribution,
    interval: tuple[float, float, float],
    claim: Claim | None,
    before: tuple[Prior, float, float] | None = None,
    *,
    as_read: bool = False,
) -> Chart:
    """`belief` with its (level, lower, upper); `before` is the prior and counts that led to it.

    With `as_read`, the counts are an imperfect test's.
    """
    (level, lower, upper), mean = interval, float(belief.mean[0])
    thresholds = claim.thresholds if claim else []
    context: list[tuple[Betas, str, Style]] = []
    if before:
        prior, events, trials = before
        context = [(prior.betas, "Prior: none (flat)" if prior.is_default else "Prior", "third")]
        # Under a flat prior the scaled likelihood is the posterior, and would hide behind it.
        if trials and (as_read or prior.components != ((1, 1, 1),)):
            data = Betas.single(events + 1, trials - events + 1)
            name = "If the test were always right" if as_read else "Data alone (scaled likelihood)"
            context.append((data, name, "second"))
    near = [
        float(end[0])
        for each, _, _ in context
        if each.strength[0] > 2
        for end in each.central_interval(0.9)
    ]
    frame = RateRange([belief], [*thresholds, lower, upper, *near])
    frame.make_room_for([each for each, _, _ in context])
    own = "Posterior: prior and data together" if before else "Prior"
    if before and before[2] and len(context) == 1:
        own = "Posterior, and scaled likelihood"
    layers: list[Layer] = [frame.curve(belief, own, "main")]
    layers += [frame.curve(*each) for each in context]
    alt = f"The rate has mean {rate(mean)}, and {setting(level)} interval {span(lower, upper)}."
    if claim:
        shaded = f"Chance that the rate is {claim.words}: {chance(claim.probability(belief)[0])}"
        layers.append(Area(*frame.points(belief, claim.low, claim.high), shaded))
        layers += [Marker(end, f"Threshold: {percent_text(end)}") for end in thresholds]
        alt += f" {shaded}."
    label = f"Mean and {setting(level)} interval: {span(lower, upper)}"
    layers.append(Intervals(-0.06 * frame.top, lower, upper, mean, label))
    height = Axis("Plausibility (density)", "bare", (-0.12 * frame.top, 1.1 * frame.top))
    return Chart(title, frame.axis, height, layers, alt)
