"""A count of events that is not known yet, in words and as a chart."""

import numpy as np

from howsure.display.chart import Area, Axis, Chart, Curve
from howsure.display.formats import counted
from howsure.distributions.base import Distribution


def counts_range(kind: str, lower: int, upper: int) -> str:
    """An interval of this kind, as a number of events."""
    if lower == upper:
        return counted(upper, "event") if upper else "no event"
    if kind == "lower":
        return f"at least {counted(lower, 'event')}"
    start = "at most" if kind == "upper" or not lower else f"{lower:,} to"
    return f"{start} {counted(upper, 'event')}"


def count_chart(
    title: str, axis: str, count: Distribution, shaded: tuple[int, int], label: str, seen: int = 0
) -> Chart:
    """The chance of each count, with those from one `shaded` end to the other filled in."""
    low, high = (float(end[0]) for end in count.central_interval(0.998))
    counts, chances = count.curve(low - 2, high + 2)
    # A step is drawn halfway to its neighbours, so the outermost counts need one each.
    counts, chances = np.r_[counts[0] - 1, counts, counts[-1] + 1] + seen, np.r_[0, chances, 0]
    is_shaded = (counts >= shaded[0]) & (counts <= shaded[1])
    return Chart(
        title,
        Axis(axis, limits=(max(counts[0] - 1, -0.75), max(counts[-1] + 1, counts[0] + 6))),
        Axis("Chance of that count", "rate", (0, 1.08 * max(chances.max(), 1e-300))),
        [Curve(counts, chances, steps=True), Area(counts, chances * is_shaded, label, steps=True)],
        f"The count is almost surely from {low + seen:,.0f} to {high + seen:,.0f}. {label}.",
    )
