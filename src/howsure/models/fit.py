"""What every model gives: a posterior, and the other readings that a verdict must survive.

Results are pickled with their fits, so the functions here are named ones or `partial`s of them.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from howsure.distributions.base import Distribution
from howsure.numerics.arrays import CHUNK, Bools, Floats, Ints
from howsure.priors.prior import Prior

_T = TypeVar("_T")


class Demand(Enum):
    """What a check asks of the verdict under its own posterior."""

    SAME_VERDICT = auto()
    """Otherwise the verdict is undecided."""
    NOT_THE_OPPOSITE = auto()
    """Otherwise the verdict is undecided."""
    ALSO_SUPPORTED = auto()
    """Otherwise support stands, but the gate does not pass."""


@dataclass(frozen=True)
class Check:
    code: str
    """That of the note which a failure gives."""
    reading: str
    """How this check reads the data, to follow "But": such as "from the data alone"."""
    fit: Callable[[Ints], "Fit"]
    """The other fit, for these rows of the batch. It is called only where a verdict is at stake."""
    demand: Demand = Demand.SAME_VERDICT
    could_fail: Callable[[Ints, Floats, float], Bools] | None = None
    """A quick bound that spares the other fit: from rows, their probabilities and tau."""
    applies: Callable[[Ints], Bools] | None = None
    """Of the rows that fail, those where it counts. By default, all."""
    advice: str = ""
    """A sentence on what to do if the check fails."""


@dataclass(frozen=True)
class Fit:
    posterior: Distribution
    checks: Sequence[Check] = ()
    has_prior: bool = True
    """False where the user gave none, so that only the data may decide."""
    columns: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """The model's own figures for each row, for a table of segments."""


def by_rows(function: Callable[..., _T], *columns: NDArray[Any]) -> Callable[[Ints], _T]:
    """`function` of these columns, for whichever rows a check asks about."""
    return partial(_on_rows, function, columns)


def _on_rows(function: Callable[..., _T], columns: Sequence[NDArray[Any]], rows: Ints) -> _T:
    return function(*(column[rows] for column in columns))


@dataclass(frozen=True)
class Model:
    """A model with its data: one rate, or segments that are fitted a slice at a time."""

    prior: Prior
    fit_to: Callable[..., Fit]
    """Takes a slice of each of `data`."""
    data: tuple[Floats, ...]
    """Events, trials and whatever else the model needs, with an element per distinct problem."""
    index: Ints
    """Each segment's problem. Small counts repeat, and are worked out once."""
    assumptions: Sequence[str]
    cost: int = 1
    """The work for one problem, in Betas."""

    def fit(self, problems: Any = slice(None)) -> Fit:
        return self.fit_to(*(column[problems] for column in self.data))

    def distinct_with(self, sizes: Ints) -> tuple[Ints, Ints]:
        """A segment for each distinct pair of a problem and a size, and each segment's pair."""
        kinds, kind = np.unique(sizes, return_inverse=True)
        pairs = self.index * len(kinds) + kind
        _, first, index = np.unique(pairs, return_index=True, return_inverse=True)
        return first, index

    @property
    def chunk_size(self) -> int:
        return max(CHUNK // self.cost, 8)
