"""What claims, intervals and charts may ask of any distribution."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np

from howsure.numerics.arrays import Floats, Numbers


class Distribution(ABC):
    """A batch of beliefs, about rates or about differences of rates.

    Each answer has one element per belief. A batch of one also takes many values at once.
    """

    __slots__ = ()

    kind: ClassVar[str]
    """Its name in JSON."""
    is_discrete: ClassVar[bool] = False

    @abstractmethod
    def take(self, rows: Any) -> Self:
        """The beliefs at these positions."""

    @property
    @abstractmethod
    def mean(self) -> Floats: ...

    @property
    @abstractmethod
    def variance(self) -> Floats: ...

    @abstractmethod
    def below(self, value: Numbers, *, inclusive: bool = False) -> Floats:
        """The lower tail. `inclusive` matters only where single values have a chance."""

    @abstractmethod
    def above(self, value: Numbers, *, inclusive: bool = False) -> Floats:
        """The upper tail, computed directly, so that it keeps its digits when small."""

    @abstractmethod
    def quantile(self, p: float) -> Floats:
        """The least value with at least `p` at or below it."""

    def between(
        self, low: float, high: float, inclusive: tuple[bool, bool] = (False, False)
    ) -> Floats:
        """From whichever pair of tails leaves the most digits."""
        under, over = (
            self.below(high, inclusive=inclusive[1]),
            self.above(low, inclusive=inclusive[0]),
        )
        inside = np.where(
            under < over,
            under - self.below(low, inclusive=not inclusive[0]),
            over - self.above(high, inclusive=not inclusive[1]),
        )
        return np.maximum(inside, 0)

    def central_interval(self, level: float) -> tuple[Floats, Floats]:
        return self.quantile((1 - level) / 2), self.quantile((1 + level) / 2)

    def curve(self, low: float, high: float) -> tuple[Floats, Floats]:
        """For a batch of one: values from `low` to `high`, and the density there."""
        edges = np.linspace(low, high, 161)
        density = np.maximum(np.diff(self.below(edges)), 0) / np.diff(edges)
        return (edges[1:] + edges[:-1]) / 2, density

    def to_dict(self) -> dict[str, Any]:
        """For a batch of one: its JSON."""
        return {
            "kind": self.kind,
            "mean": float(self.mean[0]),
            "sd": float(self.variance[0]) ** 0.5,
        }
