"""How the trials were collected: the JSON and the words that every result gives of it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from howsure.display.formats import chance, counted, number
from howsure.effective import Effective
from howsure.errors import quoted
from howsure.models import binomial
from howsure.numerics.arrays import Bools, Floats

# An interval that is this many times as wide, or whose end has moved this share of its width.
_MUCH_WIDER, _MUCH_MOVED = 1.3, 0.3


class EffectiveCounts(NamedTuple):
    events: float
    trials: float


class RowCheck(NamedTuple):
    """The answer under a design that the rows suggest."""

    code: str
    column: str
    option: str
    lower: float | None
    upper: float | None
    probability: float | None


def assumptions(design: Effective | None, usual: Sequence[str]) -> tuple[str, ...]:
    if design is None:
        return tuple(usual)
    return (*design.assumptions, *(each for each in usual if each != binomial.INDEPENDENT))


def differ_much(own: tuple[Floats, Floats], other: tuple[Floats, Floats]) -> Bools:
    """Where the `other` interval would change a reader's mind."""
    width = own[1] - own[0]
    moved = np.maximum(own[0] - other[0], other[1] - own[1]) > _MUCH_MOVED * width
    return np.asarray(moved | (other[1] - other[0] > _MUCH_WIDER * width))


def worth_words(design: Effective, trials: int) -> str:
    """'60 trials in 15 items of 'q', worth about 22 independent ones'."""
    text = counted(trials, "trial")
    if design.judge:
        text = f"{counted(trials, 'call')} by the judge, {design.judge.checked:,} of them checked"
    elif design.units is not None:
        # Beside --item, it is the clusters that are counted.
        column = dict(design.options).get(design.unit, design.column)
        text += f" in {counted(int(design.units.sum()), design.unit, design.unit_plural)}"
        text += f" of {quoted(column)}" * bool(column)
    elif design.option == "weight":
        text += f" weighted by {quoted(design.column)}"
    worth = float(design.trials.sum())
    return f"{text}, worth about {number(round(worth, int(worth < 10)))} independent trials"


def judge_words(design: Effective | None) -> str:
    if design is None or design.judge is None:
        return ""
    _, *shares = design.judge
    right = [
        f"{chance(share) if 0 < share < 1 else f'{share:.0%}'} of the true {kind}"
        for share, kind in zip(shares, ("events", "non-events"), strict=True)
        if share is not None
    ]
    return f"Going by the checked rows, the judge is right on {' and '.join(right)}."


def more_units_words(design: Effective, more_trials: float, segment: int = 0) -> str:
    """What it takes, in the design's own units, to be worth so many more independent trials."""
    worth = float(design.trials[segment])
    growth = more_trials / worth
    if design.judge:
        return f"about {_rough(1 + growth, 1)} times as many rows, judged and checked alike"
    if design.most_trials is None or design.units is None:
        return f"a sample about {_rough(1 + growth, 1)} times as large"
    return f"about {_rough(growth * design.units[segment])} more {design.option}s"


def repeats_words(design: Effective, more_trials: float) -> str:
    """Whether more trials of the same items or clusters would do instead, over all segments."""
    if design.most_trials is None:
        return ""
    worth, most = float(design.trials.sum()), float(design.most_trials.sum())
    more = (
        f"More {'repeats of' if design.option == 'item' else 'trials in'} the same {design.option}s"
    )
    # The variance, one over the worth, has a part that repeats shrink and a part that they do not.
    room = 1 / (worth + more_trials) - 1 / most
    if room <= 0:
        return (
            f"{more} would not be enough: however many, they are worth about {_rough(most)} trials."
        )
    return f"{more} would do too: about {_rough((1 / worth - 1 / most) / room, 1)} times as many."


def _rough(value: float, decimals: int = 0) -> str:
    return number(max(round(float(f"{value:.2g}"), decimals), 1))
