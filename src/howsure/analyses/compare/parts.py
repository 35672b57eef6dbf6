"""What a comparison's text and charts share: its phrases, and which groups to show."""

from __future__ import annotations

from typing import TYPE_CHECKING

from howsure.display.formats import (
    chance,
    points,
    shortened,
)
from howsure.results import wording

if TYPE_CHECKING:
    from howsure.analyses.compare.figures import Contrast, Group
    from howsure.analyses.compare.function import Comparison

MAX_NAME_LENGTH = 32


def claim_words(r: Comparison) -> str:
    return wording.better_words(r._rule, f"{shortened(r.control, MAX_NAME_LENGTH)}'s")


def chance_words(r: Comparison, probability: float) -> str:
    return chance(probability, r.tau, 1 - r.tau)


def interval_words(c: Contrast) -> str:
    _, lower, upper = c.difference
    return f"{points(lower, upper - lower)} to {points(upper, upper - lower)}"


def ranked(r: Comparison) -> list[Group]:
    return sorted(
        r.groups, key=lambda g: (-(g.best or 0), -g.lower if r.better == "higher" else g.upper)
    )


def shown_groups(r: Comparison, most: int) -> list[Group]:
    """All of them in their order, or else the control and the likeliest to be best."""
    if len(r.groups) <= most:
        return list(r.groups)
    return sorted(ranked(r), key=lambda group: group.name != r.control)[:most]


def shown_contrasts(r: Comparison, most: int) -> list[Contrast]:
    """All of them in their order, or else the surest each way."""
    if len(r.contrasts) <= most:
        return list(r.contrasts)
    ranked = sorted(r.contrasts, key=lambda each: -each.probability)
    return ranked[: most - most // 3] + ranked[-(most // 3) :]
