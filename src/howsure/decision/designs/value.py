"""What further trials are worth, given the costs of the two errors and of a trial."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from howsure.decision.designs.prospect import Prospect, binomial_span
from howsure.errors import InputError
from howsure.lazy import lazy
from howsure.numerics.arrays import Floats, Ints

MAX_COUNTS = 400_000
"""The most counts, times the prior's components, that one size may need summed."""

_COUNTS_AT_ONCE = 50_000
_COUNTS_PER_ROUND = 1_000_000
_COUNTS_PER_SEARCH = 15_000_000


class DecisionCosts(NamedTuple):
    wrong: float
    """Of acting on a false claim."""
    missed: float
    """Of holding back on a true one."""
    trial: float

    @property
    def worst(self) -> float:
        """The expected cost of deciding when the two actions are equally good."""
        return 1 / (1 / self.wrong + 1 / self.missed)

    def of_deciding(self, true: Floats, false: Floats) -> Floats:
        """The expected cost of the better action, at these chances of the claim."""
        return np.minimum(self.wrong * false, self.missed * true)


class FixedSize(NamedTuple):
    more_trials: int
    gain: float
    """What they are expected to save, after paying for them."""


@dataclass(frozen=True)
class Valuation:
    prospect: Prospect
    costs: DecisionCosts

    @lazy
    def cost_of_acting(self) -> float:
        return self.costs.wrong * self.prospect.now()[1]

    @lazy
    def cost_of_holding(self) -> float:
        return self.costs.missed * self.prospect.now()[0]

    @property
    def cost_now(self) -> float:
        """The expected cost of the better choice, and so the most that any data could be worth."""
        return min(self.cost_of_acting, self.cost_of_holding)

    def gain_at(self, sizes: Ints) -> Floats:
        """What so many further trials are expected to save, after paying for them."""
        return self.cost_now - self._cost_of_errors(sizes) - self.costs.trial * sizes

    @lazy
    def best(self) -> FixedSize:
        """The size with the greatest gain, which is 0 if none has any."""
        return self.best_within(self.prospect.most_trials)

    def best_within(self, most: int) -> FixedSize:
        """By branch and bound, since the gain is saw-toothed.

        More trials never raise the cost of errors. So no size in a gap costs less in all than the
        errors at the gap's end and the trials at its start.
        """
        price = self.costs.trial
        sizes, errors, spent = np.zeros(1, np.int64), np.array([self.cost_now]), 0
        while True:
            totals = errors + price * sizes
            least = float(totals.min())
            could_win = errors[1:] + price * (sizes[:-1] + 1) < least
            gaps = np.flatnonzero(could_win & (np.diff(sizes) > 1))
            if spent > _COUNTS_PER_SEARCH:
                # Only in the millions of trials: finish beside the best size that is known.
                gaps = gaps[np.minimum(totals[gaps], totals[gaps + 1]) == least]
            if sizes[-1] < (affordable := int(min(least / price, most))):
                new = np.unique(np.minimum((sizes[-1] + 1) * np.array([1, 2, 4]), affordable))
            elif gaps.size:
                counts = self._counts_for(sizes[gaps[-1] + 1]) + self.prospect.cost_of_a_row
                gaps = gaps[np.argsort(np.minimum(totals[gaps], totals[gaps + 1]))]
                gaps = gaps[: max(_COUNTS_PER_ROUND // counts, 2)]
                new = (sizes[gaps] + sizes[gaps + 1]) // 2
                spent += counts * len(new)
            else:
                break
            order = np.argsort(np.append(sizes, new))
            sizes = np.append(sizes, new)[order]
            errors = np.append(errors, self._cost_of_errors(new))[order]
        return FixedSize(int(sizes[totals.argmin()]), self.cost_now - least)

    def curve(self) -> tuple[Ints, Floats]:
        """Sizes from 0 to well past the best, and the gain at each, for a chart."""
        reach = 3 * self.best.more_trials or self.cost_now / self.costs.trial / 2
        end = int(min(max(reach, 10), self.prospect.most_trials))
        while self._counts_for(end) > MAX_COUNTS:
            end //= 2
        points = min(max(_COUNTS_PER_ROUND // self._counts_for(end), 12), 400)
        sizes = np.union1d(np.linspace(0, end, points).astype(np.int64), self.best.more_trials)
        return sizes, self.gain_at(sizes)

    @lazy
    def depth(self) -> float:
        """Chances under exp(-depth) change the cost of errors by under 1e-12 of `cost_now`."""
        other = max(self.cost_of_acting, self.cost_of_holding)
        return 28 + (min(math.log(other) - math.log(self.cost_now), 70) if self.cost_now else 0)

    def _counts_for(self, size: int) -> int:
        spans = (binomial_span(np.array(size), edge.at, self.depth) for edge in self.prospect.edges)
        return sum(int(high - low) + 1 for low, high in spans) * len(self.prospect.betas.a)

    def _cost_of_errors(self, sizes: Ints) -> Floats:
        """The expected cost of deciding after each size.

        A count far from those that an edge of the claim gives comes from the wrong side of that
        edge all but never, so only counts near an edge are summed.
        """
        counts = self._counts_for(sizes.max())
        if counts > MAX_COUNTS:
            raise InputError(
                f"--cost-trial is so small beside the costs of error that {sizes.max():,} more "
                "trials would have to be weighed, which is past the limit. Check that all three "
                "costs are in the same units.",
                option="cost_trial",
            )
        errors, rows = np.zeros(len(sizes)), max(_COUNTS_AT_ONCE // counts, 1)
        for start in range(0, len(sizes), rows):
            some = sizes[start : start + rows]
            summed_to = np.zeros(len(some), np.int64)
            for edge in self.prospect.edges:
                low, high = binomial_span(some, edge.at, self.depth)
                low = np.maximum(low, summed_to)
                width = max(int((high - low).max()) + 1, 1)
                log_chance, true, false = self.prospect.after(some, low, width)
                each = np.exp(log_chance) * self.costs.of_deciding(true, false)
                errors[start : start + rows] += each.sum(axis=1)
                summed_to = low + width
        return errors
