"""What every model gives: a posterior, and the other readings that a verdict must survive."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from howsure.distributions.base import Distribution
from howsure.numerics.arrays import Bools, Floats, Ints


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
    reading: str
    """What follows this check's figure in a sentence, such as "from the data alone"."""
    fit: Callable[[Ints], "Fit"]
    """The other fit, for these rows of the batch. It is called only where a verdict is at stake."""
    demand: Demand = Demand.SAME_VERDICT
    applies: Callable[[Ints, Floats, float], Bools] | None = None
    """From rows, their probabilities and tau, to where the check is needed. By default, always."""
    advice: str = ""
    """A sentence on what to do if the check fails."""


@dataclass(frozen=True)
class Fit:
    posterior: Distribution
    checks: Sequence[Check] = ()
    assumptions: Sequence[str] = ()
    """Sentences for the report."""
    has_prior: bool = True
    """False where the user gave none, so that only the data may decide."""
