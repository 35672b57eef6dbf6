"""One uncertain rate less another, where the two are independent."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from howsure.distributions.base import Distribution
from howsure.distributions.betas import Betas
from howsure.distributions.contrast import Request, chance_of_gap, quantiles_and_gaps
from howsure.numerics.arrays import Floats, Numbers


@dataclass(frozen=True)
class RateDifference(Distribution):
    kind = "difference"

    first: Betas
    second: Betas

    def take(self, rows: Any) -> "RateDifference":
        return RateDifference(self.first.take(rows), self.second.take(rows))

    @property
    def mean(self) -> Floats:
        return self.first.mean - self.second.mean

    @property
    def variance(self) -> Floats:
        return self.first.variance + self.second.variance

    def below(self, value: Numbers, *, inclusive: bool = False) -> Floats:
        each = self.take(np.zeros(np.size(value), int)) if np.size(value) > self._size else self
        return chance_of_gap(each.first, each.second, value)

    def above(self, value: Numbers, *, inclusive: bool = False) -> Floats:
        return RateDifference(self.second, self.first).below(-value)

    def quantile(self, p: float) -> Floats:
        if p > 0.5:
            return -RateDifference(self.second, self.first).quantile(1 - p)
        first, second = np.arange(2 * self._size).reshape(2, -1)
        both = Betas.joined(self.first, self.second)
        found, _ = quantiles_and_gaps(
            both, [Request(first, second, p)], [Request(first, second, 0)]
        )
        return np.asarray(found[0])

    @property
    def _size(self) -> int:
        return int(self.first.a.shape[1])
