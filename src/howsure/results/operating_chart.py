"""The operating characteristic: a planned test's chance of support at each true rate."""

from collections.abc import Callable, Sequence

import numpy as np

from howsure.display.chart import Axis, Chart, Curve, Dots, Layer, Marker
from howsure.display.formats import chance
from howsure.numerics.arrays import Floats

# With so few, a line alone would suggest rates between them, which no lot has.
_FEW_LOTS = 15


def operating_chart(
    support_at: Callable[[Floats], Floats],
    axis: str,
    edge: Marker,
    false_support: float | None,
    steep: Sequence[float],
    asked: Floats,
    near: Sequence[float] = (),
    lot: int | None = None,
) -> Chart:
    """`edge` is the claim's, and the curve rises or falls between the rates in `steep`."""
    marks = [edge.at, *steep, *asked, *near]
    margin = 0.04 * (max(marks) - min(marks))
    low, high = max(min(marks) - margin, 0.0), min(max(marks) + margin, 1.0)
    close_together = np.linspace(min(steep), max(steep), 45).clip(0, 1)
    rates = np.union1d(np.linspace(low, high, 30), close_together)
    if lot is not None:
        rates = np.unique(np.round(rates * lot)) / lot
    layers: list[Layer] = [Curve(rates, support_at(rates)), edge]
    if lot is not None and len(rates) <= _FEW_LOTS:
        layers.append(Dots(rates, support_at(rates), "Whole numbers of events", "third"))
    alt = "The chance of support grows as the true rate moves to the claim's side."
    if false_support is not None:
        risk = chance(false_support)
        layers.append(Dots(edge.at, false_support, f"False pass: {risk}", "second"))
        alt += f" At the claim's edge it is {risk}."
    if len(asked):
        layers.append(Dots(asked, support_at(asked), "The rates you asked about"))
    return Chart(
        "The chance of support, at each true rate",
        Axis(axis, "rate", (low, high)),
        Axis("Chance of support", "rate", (-0.03, 1.03)),
        layers,
        alt,
    )
