"""The prior for a new group: the hierarchy's thousand components, refitted with a few."""

import numpy as np

from howsure.distributions.betas import Betas
from howsure.distributions.mixture import BetaMixture
from howsure.numerics.arrays import CHUNK, Floats, in_chunks
from howsure.numerics.beta import Point, log_kernel
from howsure.numerics.least_squares import nonnegative_least_squares
from howsure.priors.hierarchy import FAR_DEPTH, Hierarchy, shapes_at

# A density that is right to this has tails, and posteriors, that are right to 1e-3.
_TOLERANCE = 6e-4
_FAR_TOLERANCE = 0.02
# The logit of one event in 1e12 trials.
_FURTHEST_DATA = 28.0
_MAX_COMPONENTS = 80
_GRID_STEP = 0.08
_SKETCH_SIZES = 14, 22, 34
_POLISH_STEPS = 24


def new_group_prior(fit: Hierarchy) -> BetaMixture:
    # Some tails fall faster than any Beta that is wide enough to fit the middle can follow.
    for depth in (FAR_DEPTH, 100.0, 0.0):
        best, miss = _fitted(_Target(fit, depth))
        if miss <= 1.5:
            break
    weight, centre, t = best[:, np.argsort(-best[0])]
    parts = np.log(weight / weight.sum()), *shapes_at(centre, t)
    return BetaMixture.of(Betas(*(part[:, None] for part in parts)))


def _fitted(target: "_Target") -> tuple[Floats, float]:
    """Rows of weights, centres and widths, and the worst miss in units of what is allowed."""
    centre, t = target.candidates()
    columns = target.columns(centre, t)
    # A component that is free to move does the work of three: sketch with a few, then polish them.
    for size in (*_SKETCH_SIZES, _MAX_COMPONENTS):
        chosen, weight, miss = nonnegative_least_squares(columns.T, target.values, size)
        best = np.array([weight, centre[chosen], t[chosen]])
        if miss > 1 and size < _MAX_COMPONENTS:
            best, miss = target.polished(best)
            centre, t = np.append(centre, best[1]), np.append(t, best[2])
            columns = np.vstack([columns, target.columns(*best[1:])])
        if miss <= 1:
            break
    return best, miss


class _Target:
    """The density to match, on a grid of logits and in units of the error allowed at each."""

    def __init__(self, fit: Hierarchy, depth: float) -> None:
        self.whole, self.fit = fit, fit.core
        tight = fit.t <= 1.001 * fit.t.min()
        weight = fit.weight[tight] / fit.weight[tight].sum()
        self.middle = weight @ fit.centre[tight]
        variance = weight @ (fit.centre[tight] - self.middle) ** 2 + fit.t.min() ** 2
        # The spread of a new group's logit when the groups are as alike as they may be.
        self.narrowest = min(float(np.sqrt(variance)), 0.7)
        logits = self._grid()
        cell: Floats = np.gradient(logits)
        self.at, self.scale = Point.at_logit(logits), cell
        mass = fit.weight @ self.columns(fit.centre, fit.t)
        # Accuracy is let go slowly in the tails. But data far out see only the tail's shape, so
        # wherever data could lie it stays relative, down to `depth`.
        allowed = _TOLERANCE * (mass + np.sqrt(1e-5 * mass) + 1e-7)
        kept = mass > np.exp(30 - FAR_DEPTH)
        fall = -np.log(np.where(kept, mass, 1))
        relative = np.minimum(_FAR_TOLERANCE * np.maximum(fall / 25, 1) ** 1.5, 0.5) * mass
        allowed = np.where(
            (np.abs(logits) < _FURTHEST_DATA) & (fall < depth),
            np.minimum(allowed, relative),
            allowed,
        )
        self.logits, self.cell, self.at = logits[kept], cell[kept], Point.at_logit(logits[kept])
        self.scale, self.values = cell[kept] / allowed[kept], mass[kept] / allowed[kept]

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
        """Logits that are close together in the middle, and reach any data and tails of 1e-9."""
        fit, unit = self.fit, 3 * self.narrowest
        depth = np.maximum(np.log(fit.weight / 1e-10), 0)
        a, b = shapes_at(fit.centre, fit.t)
        normal = fit.t * np.sqrt(2 * depth)
        ends = (
            (fit.centre - normal - depth / a).min(initial=-_FURTHEST_DATA),
            (fit.centre + normal + depth / b).max(initial=_FURTHEST_DATA),
        )
        first, last = np.arcsinh((np.array(ends) - self.middle) / unit)
        steps = np.linspace(first, last, int((last - first) / _GRID_STEP) + 2)
        logits: Floats = self.middle + unit * np.sinh(steps)
        return logits
