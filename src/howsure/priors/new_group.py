"""The prior for a new group: the hierarchy's thousand components, refitted with a few."""

from functools import partial

import numpy as np

from howsure.distributions.betas import Betas
from howsure.distributions.fitted import Deferred, FittedBetas, StandIn
from howsure.distributions.mixture import BetaMixture
from howsure.numerics.arrays import CHUNK, Floats, in_chunks
from howsure.numerics.beta import Point, log_kernel
from howsure.numerics.least_squares import nonnegative_least_squares
from howsure.priors.full_range import FURTHEST_DATA, full_range_prior
from howsure.priors.hierarchy import Hierarchy, shapes_at

# A density that is right to this has tails, and posteriors, that are right to 1e-3.
_TOLERANCE = 6e-4
# Where a step of the grid holds less than this, only the absolute error is held down.
_SMALL_MASS = 1e-8
_LARGEST_SKETCH = 80
_GRID_STEP = 0.08
_SKETCH_SIZES = 14, 22, 34
_POLISH_STEPS = 24


def new_group_prior(fit: Hierarchy) -> BetaMixture:
    """Its components stand in for the model, which counts far out in the tails update instead."""
    target = _Target(fit)
    exact = Deferred(partial(full_range_prior, fit.model, target.middle, target.narrowest))
    best, miss = _fitted(target)
    if miss <= 1.2:
        weight, centre, t = best[:, np.argsort(-best[0])]
        few = Betas(*(part[:, None] for part in (np.log(weight), *shapes_at(centre, t))))
        error = _TOLERANCE * _SMALL_MASS
        errors = error * len(target.cell), error / float(target.cell.min())
    else:
        # Some tails fall faster than any Beta that is wide enough to fit the middle can follow.
        few, errors = exact.betas.pruned(np.log(_SMALL_MASS)), (np.inf, np.inf)
    stand_in = StandIn(np.arange(len(few.a)), exact, *errors)
    return BetaMixture.of(FittedBetas.of(few.normalised, (stand_in,)))


def _fitted(target: "_Target") -> tuple[Floats, float]:
    """Rows of weights, centres and widths, and the worst miss in units of what is allowed."""
    centre, t = target.candidates()
    columns, start = target.columns(centre, t), list[float]()
    # A component that is free to move does the work of three: sketch with a few, then polish them.
    for size in (*_SKETCH_SIZES, _LARGEST_SKETCH):
        chosen, weight, miss = nonnegative_least_squares(columns.T, target.values, size, start)
        best = np.array([weight, centre[chosen], t[chosen]])
        if miss > 1 and size < _LARGEST_SKETCH:
            best, miss = target.polished(best)
            centre, t = np.append(centre, best[1]), np.append(t, best[2])
            columns, start = np.vstack([columns, target.columns(*best[1:])]), best[0].tolist()
        if miss <= 1:
            break
    return best, miss


class _Target:
    """The density to match, on a grid of logits and in units of the error allowed at each."""

    def __init__(self, fit: Hierarchy) -> None:
        self.whole, self.fit = fit, fit.core
        tight = fit.t <= 1.001 * fit.t.min()
        weight = fit.weight[tight] / fit.weight[tight].sum()
        self.middle = weight @ fit.centre[tight]
        variance = weight @ (fit.centre[tight] - self.middle) ** 2 + fit.t.min() ** 2
        # The spread of a new group's logit when the groups are as alike as they may be.
        self.narrowest = min(float(np.sqrt(variance)), 0.7)
        self.logits = self._grid()
        self.cell: Floats = np.gradient(self.logits)
        self.at, self.scale = Point.at_logit(self.logits), self.cell
        mass = fit.weight @ self.columns(fit.centre, fit.t)
        # Past any data, a rate is as good as 0 or 1, and the density's ups and downs cancel.
        slack = np.where(np.abs(self.logits) > FURTHEST_DATA, np.sqrt(1e-5 * mass), 0)
        allowed = _TOLERANCE * (mass + _SMALL_MASS + slack)
        self.scale, self.values = self.cell / allowed, mass / allowed

    def columns(self, centre: Floats, t: Floats) -> Floats:
        (densities,) = in_chunks(
            lambda a, b: (np.exp(log_kernel(a[:, None], b[:, None], self.at)),),
            *shapes_at(centre, t),
            size=4 * CHUNK // len(self.scale),
        )
        scaled: Floats = densities * self.scale
        return scaled

    def candidates(self) -> tuple[Floats, Floats]:
        """The Beta with the whole's moments, a lattice, and some nodes for the far tails."""
        fit = self.fit
        mean = fit.weight @ fit.centre
        overall = np.sqrt(fit.weight @ (fit.t**2 + (fit.centre - mean) ** 2))
        inside = self.logits[(self.logits >= fit.centre.min()) & (self.logits <= fit.centre.max())]
        places = np.append(inside[:: len(inside) // 32 + 1], self.middle)
        widest = max(float(fit.t.max()), 3 * self.narrowest)
        count = max(int(3 * np.log(widest / self.narrowest)), 14)
        centre, t = np.meshgrid(places, np.geomspace(0.4 * self.narrowest, widest, count))
        resolved = t >= self._spacing(centre)
        far = np.flatnonzero(self.whole.t > fit.t[fit.weight.argmax()])[::5]
        far = far[self.whole.t[far] >= self._spacing(self.whole.centre[far])]
        return (
            np.concatenate([[mean], centre[resolved], self.whole.centre[far]]),
            np.concatenate([[overall], t[resolved], self.whole.t[far]]),
        )

    @np.errstate(all="ignore")
    def polished(self, start: Floats) -> tuple[Floats, float]:
        """Levenberg and Marquardt's method on each component's weight, centre and width."""

        def residual_of(parts: Floats) -> tuple[Floats, Floats]:
            weight, centre, t = parts
            nudged = self.columns(
                np.concatenate([centre, centre + 1e-5 * t, centre]),
                np.concatenate([t, t, t * (1 + 1e-5)]),
            ).reshape(3, len(t), -1)
            nudged[1:] = (nudged[1:] - nudged[0]) / 1e-5
            slopes = (nudged * weight[:, None]).reshape(parts.size, -1)
            return self.values - weight @ nudged[0], slopes

        parts, damping = start, 1e-3
        residual, slopes = residual_of(parts)
        for _ in range(_POLISH_STEPS):
            if np.abs(residual).max() <= 1:
                break
            normal = slopes @ slopes.T
            normal += np.diag(damping * np.diag(normal) + 1e-9)
            step = np.linalg.solve(normal, slopes @ residual).reshape(3, -1).clip(-1, 1)
            centre = parts[1] + parts[2] * step[1]
            t = np.clip(parts[2] * np.exp(step[2]), self._spacing(centre), 30)
            trial = np.array([parts[0] * np.exp(step[0]), centre, t])
            trial_residual, trial_slopes = residual_of(trial)
            if trial_residual @ trial_residual < residual @ residual:
                parts, residual, slopes, damping = trial, trial_residual, trial_slopes, damping / 5
            else:
                damping *= 4
        return parts, float(np.abs(residual).max())

    def _spacing(self, logits: Floats) -> Floats:
        """The grid's step there. A narrower Beta could hide between its points."""
        return np.asarray(np.interp(logits, self.logits, self.cell))

    def _grid(self) -> Floats:
        """Logits that are close together in the middle, and reach tails of 1e-13."""
        fit, unit = self.whole, 3 * self.narrowest
        depth = np.maximum(np.log(fit.weight / 1e-14), 0)
        a, b = shapes_at(fit.centre, fit.t)
        normal = fit.t * np.sqrt(2 * depth)
        ends = (fit.centre - normal - depth / a).min(), (fit.centre + normal + depth / b).max()
        first, last = np.arcsinh((np.array(ends) - self.middle) / unit)
        steps = np.linspace(first, last, int((last - first) / _GRID_STEP) + 2)
        logits: Floats = self.middle + unit * np.sinh(steps)
        return logits
