"""Mixtures in which a few fitted Betas stand in for a model's many.

The few are right wherever the model has a fair chance. Counts that lie further out would see only
the fit's error, so for them the model's own Betas are worked out and updated instead.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from howsure.distributions.betas import Betas
from howsure.lazy import lazy
from howsure.numerics.arrays import CHUNK, Bools, Floats, Ints, in_chunks, log_sum
from howsure.numerics.beta import Point
from howsure.numerics.predictive import log_beta_binomial, log_binomial

# The share of a posterior that may come from a fit's error.
_TOLERANCE = 1e-6
_LIGHTEST_KEPT = float(np.log(1e-9))


@dataclass(frozen=True, eq=False)
class Deferred:
    """A mixture that is worked out once, and only if it is needed."""

    build: Callable[[], Betas]

    @lazy
    def betas(self) -> Betas:
        return self.build()


@dataclass(frozen=True, eq=False)
class StandIn:
    """Some components of a mixture, and the exact mixture that they were fitted to."""

    rows: Ints
    exact: Deferred
    error: float = np.inf
    error_density: float = np.inf
    """Beyond a small relative error: the fit's error in all, and at most per unit of logit."""
    is_mirrored: bool = False


def among(stand_ins: Iterable[StandIn], kept: ArrayLike, first_row: int = 0) -> tuple[StandIn, ...]:
    """The stand-ins once only some rows are kept, and those are numbered from `first_row`."""
    is_kept = np.asarray(kept)
    numbers = first_row + np.cumsum(is_kept) - 1
    moved = (replace(each, rows=numbers[each.rows[is_kept[each.rows]]]) for each in stand_ins)
    return tuple(each for each in moved if each.rows.size)


class FittedBetas(Betas):
    """A batch of one, whose updates and predictions are those of the exact mixture."""

    stand_ins: tuple[StandIn, ...] = ()

    @classmethod
    def of(cls, betas: Betas, stand_ins: tuple[StandIn, ...]) -> Self:
        fitted = cls(*betas)
        fitted.stand_ins = stand_ins
        return fitted

    @property
    def mirrored(self) -> Self:
        flipped = (replace(each, is_mirrored=not each.is_mirrored) for each in self.stand_ins)
        return self.of(super().mirrored, tuple(flipped))

    @lazy
    def exact(self) -> Betas:
        plain = Betas(*(np.delete(part, self._fitted_rows, axis=0) for part in self))
        return Betas(*np.concatenate([plain, *self._replacements], axis=1))

    @property
    def least_trusted(self) -> float:
        """Smaller chances may owe over a few parts in 10,000 to the fit's error."""
        return 5000 * float(self._errors[0])

    def in_doubt(
        self, log_chance: Floats, events: Floats, trials: Floats, tolerance: float = _TOLERANCE
    ) -> Bools:
        """Where the fit's error could be over this share of the chance that it gives the counts."""
        return np.asarray(self._log_error(events, trials) > log_chance + np.log(tolerance))

    def needs_exact(self, events: Floats, trials: Floats) -> Bools:
        return self.in_doubt(super().log_predictive(events, trials), events, trials)

    def corrected(
        self, found: Floats, doubtful: Bools, work: Callable[..., Floats], *counts: Floats
    ) -> Floats:
        """`found`, with `work(exact, *counts)` where it is doubtful."""
        if doubtful.any():
            some = (np.broadcast_to(each, found.shape)[doubtful] for each in counts)
            exact = self.exact
            (found[doubtful],) = in_chunks(
                lambda *part: (work(exact, *part),), *some, size=CHUNK // len(exact.a) + 1
            )
        return found

    def log_predictive(self, events: Floats, trials: Floats) -> Floats:
        found = super().log_predictive(events, trials)
        doubtful = self.in_doubt(found, events, trials)
        return self.corrected(found, doubtful, Betas.log_predictive, events, trials)

    def updated(self, events: Floats, trials: Floats) -> Betas:
        """Components that are not stand-ins keep their rows. Further rows may follow."""
        posterior, owners, log_chance = self._updated(events, trials)
        if len(log_chance) > 1 or not self.stand_ins:
            return posterior
        # One posterior may go on to be a prior. The fit's error grows as its chance shrinks.
        rows = np.flatnonzero(np.isin(owners, self._fitted_rows))
        exact = Deferred(partial(self._replacements_updated, events, trials))
        if self.in_doubt(log_chance, events, trials)[0]:
            return FittedBetas.of(posterior, (StandIn(rows, exact),))
        growth = float(np.exp(_log_best_chance(events, trials) - log_chance)[0])
        errors = (growth * each for each in self._errors)
        return FittedBetas.of(posterior, (StandIn(rows, exact, *errors),))

    def weights_after(self, events: Floats, trials: Floats) -> Floats:
        posterior, owners, _ = self._updated(events, trials)
        return np.bincount(owners, np.exp(posterior.log_weight[:, 0])).astype(np.float64)

    def _updated(self, events: Floats, trials: Floats) -> tuple[Betas, Ints, Floats]:
        """The posteriors, the prior's row that each of theirs belongs to, and the fit's chances."""
        joint = _joint(self, events, trials)
        log_chance, owners = log_sum(joint.log_weight), np.arange(len(self.a))
        if (doubtful := self.in_doubt(log_chance, events, trials)).any():
            counts = [np.broadcast_to(each, doubtful.shape)[doubtful] for each in (events, trials)]
            for stand_in, exact in zip(self.stand_ins, self._replacements, strict=True):
                better = _weighty_part(exact, *counts)
                extra = max(len(better.a) - len(stand_in.rows), 0)
                rows = np.append(stand_in.rows, len(owners) + np.arange(extra))
                owners = np.append(owners, np.full(extra, stand_in.rows[0]))
                joint = joint.filled_to(len(owners))
                for part, new in zip(joint, better.filled_to(len(rows)), strict=True):
                    part[np.ix_(rows, doubtful)] = new
        return joint.normalised, owners, log_chance

    def _replacements_updated(self, events: Floats, trials: Floats) -> Betas:
        return _joint(Betas(*np.concatenate(self._replacements, axis=1)), events, trials).normalised

    @lazy
    def _replacements(self) -> list[Betas]:
        """Each stand-in's exact mixture, with its weight in the whole."""
        weighted = []
        for each in self.stand_ins:
            exact = each.exact.betas.mirrored if each.is_mirrored else each.exact.betas
            weight = log_sum(self.log_weight[each.rows])
            weighted.append(exact._replace(log_weight=exact.log_weight + weight))
        return weighted

    @lazy
    def _fitted_rows(self) -> Ints:
        return np.array([row for each in self.stand_ins for row in each.rows], dtype=np.int64)

    @lazy
    def _errors(self) -> Floats:
        errors = [(each.error, each.error_density) for each in self.stand_ins]
        return np.asarray(np.max([(1e-300, 1e-300), *errors], axis=0))

    @np.errstate(divide="ignore", invalid="ignore")
    def _log_error(self, events: Floats, trials: Floats) -> Floats:
        """A bound on the error in the counts' chance, from the likelihood's height and width."""
        width = 3 * np.sqrt(1 / events + 1 / (trials - events))
        error, density = self._errors
        log_error: Floats = np.log(np.minimum(error, density * width))
        return log_error + _log_best_chance(events, trials)


def _log_best_chance(events: Floats, trials: Floats) -> Floats:
    return log_binomial(events, trials, Point.at(events / np.maximum(trials, 1e-300)))


def _joint(prior: Betas, events: Floats, trials: Floats) -> Betas:
    """The posteriors, with weights that add up to the counts' chance."""
    log_weight = prior.log_weight + log_beta_binomial(prior.a, prior.b, events, trials)
    return prior.shifted(events, trials)._replace(log_weight=log_weight)


def _weighty_part(prior: Betas, events: Floats, trials: Floats) -> Betas:
    """`_joint` without the components that the counts rule out."""
    size, parts = CHUNK // len(prior.a) + 1, []
    for start in range(0, len(events), size):
        joint = _joint(prior, events[start : start + size], trials[start : start + size])
        parts.append(joint.pruned(joint.log_weight.max(axis=0) + _LIGHTEST_KEPT))
    return Betas.joined(*parts)
