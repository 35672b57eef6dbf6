"""Which interval a user asked for."""

from typing import NamedTuple

import numpy as np

from howsure.distributions.base import Distribution
from howsure.distributions.betas import Betas
from howsure.errors import InputError
from howsure.notes import Note
from howsure.numerics.arrays import Bools, Floats


class IntervalChoice(NamedTuple):
    level: float
    kind: str

    def of(self, distribution: Distribution) -> tuple[Floats, Floats, Bools]:
        """The ends, and where a central interval stands in for a region that is in pieces."""
        if self.kind == "hdi":
            from howsure.distributions.hdi import highest_density

            if not isinstance(distribution, Betas):
                raise InputError(
                    "The highest density is not worked out for this model. Set --interval to "
                    "central, upper or lower.",
                    option="interval",
                )
            return highest_density(distribution, self.level)
        if self.kind == "central":
            lower, upper = distribution.central_interval(self.level)
        else:
            limit = distribution.quantile(self.level if self.kind == "upper" else 1 - self.level)
            ends = np.zeros_like(limit), limit, np.ones_like(limit)
            lower, upper = ends[:2] if self.kind == "upper" else ends[1:]
        return lower, upper, np.zeros(len(lower), dtype=bool)


def split_note(where: str = "") -> Note:
    return Note(
        "hdi_not_an_interval",
        f"The highest-density region is not one interval{where}, because the distribution has more "
        "than one peak. The central interval is given instead.",
    )
