"""What a comparison's text and charts share: its phrases, and which groups to show."""

from howsure.analyses.compare.result import Comparison
from howsure.analyses.compare.rows import Contrast, ContrastCheck, Group
from howsure.display.formats import chance, points
from howsure.results import wording

STANDINGS = {"supported": "close", "undecided": "may be level", "refuted": "behind"}
"""What each verdict means in a leaderboard."""


def claim_words(r: Comparison) -> str:
    return wording.better_words(r.rule.claim, f"{wording.name(r.control)}'s")


def extreme(r: Comparison) -> str:
    """'highest' or 'lowest'."""
    return f"{r.better[:-1]}st"


def standing_words(r: Comparison) -> dict[str, str]:
    """For each group of a leaderboard, by name."""
    return {r.control: "leader"} | {each.name: STANDINGS[each.verdict] for each in r.contrasts}


def events_words(group: Group) -> str:
    return f"{group.events:,.1f}".removesuffix(".0")


def chance_words(r: Comparison, probability: float) -> str:
    return chance(probability, r.tau, 1 - r.tau)


def interval_words(c: Contrast | ContrastCheck) -> str:
    ends = c.difference if isinstance(c, Contrast) else c
    lower, upper = ends.lower, ends.upper
    return f"{points(lower, upper - lower)} to {points(upper, upper - lower)}"


def shown_groups(r: Comparison, most: int) -> list[Group]:
    """Two in their own order; otherwise the best first, and always the control."""
    if len(r.groups) == 2:
        return list(r.groups)
    others = [each for each in r.ranked if each.name != r.control][: most - 1]
    return [each for each in r.ranked if each.name == r.control or each in others]


def shown_contrasts(r: Comparison, most: int) -> list[Contrast]:
    """The likeliest first. Of too many, the surest each way, or the top of a leaderboard."""
    if r.leaderboard:
        return sorted(r.contrasts, key=lambda each: r.ranks[each.name])[:most]
    ranked = sorted(r.contrasts, key=lambda each: -each.probability)
    return ranked if len(ranked) <= most else ranked[: most - most // 3] + ranked[-(most // 3) :]
