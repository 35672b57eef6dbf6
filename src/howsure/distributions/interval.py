"""Which interval a user asked for."""

from typing import NamedTuple

import numpy as np

from howsure.distributions.betas import Betas
from howsure.notes import Note
from howsure.numerics.arrays import Bools, Floats
from howsure.parsing import parse_choice, parse_probability


class IntervalChoice(NamedTuple):
    level: float
    kind: str

    @classmethod
    def parse(cls, level: object, kind: object) -> "IntervalChoice":
        return cls(
            parse_probability(level, "level"), parse_choice(kind, "interval", ("central", "hdi"))
        )

    def of(self, betas: Betas) -> tuple[Floats, Floats, Bools]:
        """The ends, and where a central interval stands in for a region that is in pieces."""
        if self.kind == "hdi":
            from howsure.distributions.hdi import highest_density

            return highest_density(betas, self.level)
        lower, upper = betas.central_interval(self.level)
        return lower, upper, np.zeros(len(lower), dtype=bool)


def split_note(where: str = "") -> Note:
    return Note(
        "hdi_not_an_interval",
        f"The highest-density region is not one interval{where}, because the distribution has more "
        "than one peak. The central interval is given instead.",
    )
