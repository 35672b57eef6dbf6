"""Each segment's figures under any model, worked out a slice at a time."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from howsure.decision.claim import Claim
from howsure.decision.verdict import UNDECIDED, Judgement, Objection, judge
from howsure.distributions.interval import IntervalChoice
from howsure.models.fit import Model
from howsure.numerics.arrays import Bools, Floats, Ints, in_chunks

Arrays = dict[str, NDArray[Any]]


class Columns(Arrays):
    """Each segment's figures. Small counts repeat, so they are spread out only when asked for."""

    def __init__(self, by_problem: Arrays, index: Ints) -> None:
        self.by_problem, self._index = by_problem, index

    def __missing__(self, name: str) -> NDArray[Any]:
        return self.setdefault(name, self.by_problem[name][self._index])


def columns_of(model: Model, choice: IntervalChoice, claim: Claim | None, tau: float) -> Columns:
    """A segment with no trials has no estimate, whatever the prior would say."""
    names: list[str] = []

    def work(*data: Floats) -> tuple[NDArray[Any], ...]:
        fit = model.fit_to(*data)
        lower, upper, split = choice.of(fit.posterior)
        found: Arrays = {"mean": fit.posterior.mean, "lower": lower, "upper": upper}
        if claim:
            judgement = judge(fit, claim, tau)
            found |= {"probability": judgement.probability, "verdict": judgement.verdict}
        if (empty := data[1] == 0).any():
            for name, column in found.items():
                column[empty] = UNDECIDED if name == "verdict" else np.nan
        found |= {"split": split, **fit.columns}
        names[:] = found
        return tuple(found.values())

    columns = in_chunks(work, *model.data, size=model.chunk_size)
    return Columns(dict(zip(names, columns, strict=True)), model.index)


def verdicts_of(model: Model, claim: Claim, tau: float, segments: Any) -> Ints:
    problems, index = np.unique(model.index[segments], return_inverse=True)
    (verdicts,) = in_chunks(
        lambda some: (judge(model.fit(some), claim, tau).verdict,), problems, size=model.chunk_size
    )
    return np.asarray(verdicts[index])


def objections_among(
    model: Model,
    claim: Claim,
    tau: float,
    segments: Bools,
    wanted: Callable[[Judgement], Sequence[Objection]],
) -> list[Objection]:
    """One for each check that some of these segments fail, with those segments as its rows."""
    problems = np.unique(model.index[segments])
    failed: dict[tuple[str, str, str], Floats] = {}
    for start in range(0, len(problems), model.chunk_size):
        some = problems[start : start + model.chunk_size]
        for each in wanted(judge(model.fit(some), claim, tau)):
            chances = failed.setdefault(each[:3], np.full(len(model.data[0]), -1.0))
            chances[some[each.rows]] = each.probability
    by_segment = {words: chances[model.index] for words, chances in failed.items()}
    return [
        Objection(*words, np.flatnonzero(chances != -1), chances[chances != -1])
        for words, chances in by_segment.items()
    ]
