"""A chart as data, for the one renderer in `drawing`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from numpy.typing import ArrayLike

Style = Literal["main", "second", "third", "supported", "refuted", "undecided"] | int
"""A role, or a number for one of several equals. Each differs in line and marker as well as hue."""


@dataclass(frozen=True)
class Axis:
    label: str
    kind: Literal["rate", "number", "bare"] = "number"
    """A rate shows as a percentage. A bare axis has no ticks, as for a density."""
    limits: tuple[float, float] | None = None
    log: bool = False
    names: Sequence[str] = ()
    """Labels for the positions 0, 1, 2..., in place of numbers."""
    ticks: Sequence[str] = ()
    """The same for an axis of periods, which shows only as many as it has room for."""


@dataclass(frozen=True)
class Curve:
    x: ArrayLike
    y: ArrayLike
    label: str = ""
    style: Style = "main"
    steps: bool = False


@dataclass(frozen=True)
class Area:
    x: ArrayLike
    top: ArrayLike
    label: str = ""
    bottom: ArrayLike = 0.0
    style: Style = "main"
    steps: bool = False


@dataclass(frozen=True)
class Dots:
    x: ArrayLike
    y: ArrayLike
    label: str = ""
    style: Style = "main"


@dataclass(frozen=True)
class Intervals:
    """Bars from `low` to `high` with a dot at `centre`, one at each `position`."""

    position: ArrayLike
    low: ArrayLike
    high: ArrayLike
    centre: ArrayLike
    label: str = ""
    style: Style = "main"
    upright: bool = False


@dataclass(frozen=True)
class Marker:
    """A line across the whole chart. Past the axis's limits, the legend says which way it lies."""

    at: float
    label: str = ""
    upright: bool = True


Layer = Curve | Area | Dots | Intervals | Marker


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    layers: Sequence[Layer]
    alt: str
    """What it shows, for someone who cannot see it."""
    warning: str = ""
    """What the headline warns of. A chart that travels alone must say it too."""
