"""Highest-density intervals, and telling when the highest-density region is not one interval."""

import numpy as np
from scipy.special import expit, ndtri

from howsure.distributions.betas import Betas
from howsure.numerics.arrays import Bools, Floats, Ints, in_chunks
from howsure.numerics.beta import Point, log_kernel, lower_tail
from howsure.numerics.search import solve

# The logit of the share of the tails that lies on the left. Past this, the interval meets an end.
_MAX_LOPSIDED = 200.0
_PROBES_EACH = 43


def highest_density(betas: Betas, level: float) -> tuple[Floats, Floats, Bools]:
    """Lower and upper ends, and where the region is in pieces. Those get the central interval."""
    if len(betas.a) == 1:
        lower, upper, split = _of_betas(betas.a[0], betas.b[0], level)
    else:
        betas = betas.pruned()
        lower, upper, split = in_chunks(
            lambda index: _of_mixtures(betas.take(index), level),
            np.arange(betas.a.shape[1]),
            size=max(20_000 // (len(betas.a) * len(_probed(len(betas.a)))), 1),
        )
    central = split | ((betas.a == 1) & (betas.b == 1)).all(axis=0)
    if central.any():
        lower[central], upper[central] = betas.take(central).central_interval(level)
    return lower, upper, split


def _of_betas(a: Floats, b: Floats, level: float) -> tuple[Floats, Floats, Bools]:
    lower, upper = np.zeros_like(a), np.ones_like(a)
    falling, rising, peaked = (a <= 1) & (b >= 1), (a >= 1) & (b <= 1), (a > 1) & (b > 1)
    if falling.any():
        upper[falling] = Betas.single(a[falling], b[falling]).quantile(level)
    if rising.any():
        lower[rising] = Betas.single(a[rising], b[rising]).quantile(1 - level)
    if peaked.any():
        small, large = np.minimum(a, b)[peaked], np.maximum(a, b)[peaked]
        left, right = _equal_density_logits(small, large, level)
        flip = (a > b)[peaked]
        lower[peaked], upper[peaked] = expit(np.where(flip, [-right, -left], [left, right]))
    return lower, upper, (a < 1) & (b < 1)


def _equal_density_logits(a: Floats, b: Floats, level: float) -> Floats:
    """For 1 < a <= b: lower a line from the density's peak until `level` lies above it."""

    def log_shortfall(drop: Floats, index: Ints) -> tuple[Floats, Floats, Floats]:
        c, d = a[index], b[index]
        left, right = map(Point.at_logit, _logits_at_drop(c - 1, d - 1, drop))
        outside = lower_tail(c, d, left) + lower_tail(d, c, right.mirrored)
        loss = sum(
            np.exp(log_kernel(c, d, end)) / np.abs((c - 1) * end.y - (d - 1) * end.x)
            for end in (left, right)
        )
        return np.log((1 - level) / outside), loss / outside, 1e-6 * drop

    start = ndtri((1 - level) / 2) ** 2 / 2 * np.minimum(b - 1, 1)
    return _logits_at_drop(a - 1, b - 1, solve(log_shortfall, start, 0, 10 - np.log1p(-level)))


@np.errstate(all="ignore")
def _logits_at_drop(p: Floats, q: Floats, drop: Floats) -> Floats:
    """The two logits where log(x^p (1 - x)^q) is `drop` below its largest value."""
    total = p + q
    mode = p / total

    def distance(sign: int, furthest: Floats) -> Floats:
        def excess(step: Floats, index: Ints) -> tuple[Floats, Floats, Floats]:
            grown = mode[index] * np.expm1(sign * step)
            fall = total[index] * np.log1p(grown) - p[index] * sign * step
            slope = sign * q[index] * grown / (1 + grown)
            return fall - drop[index], slope, 1e-6 * np.minimum(step, 1) + 1e-14 * step

        normal = np.sqrt(2 * drop / (q * mode))
        skew = 1 + (1 - 2 * mode) * normal / 6
        return solve(excess, normal / skew**sign, 0, furthest * 1.01)

    left = distance(-1, (drop - total * np.log1p(-mode)) / p)
    right = distance(1, np.minimum((drop - total * np.log(mode)) / q, 600))
    return np.array([np.log(p / q) - left, np.log(p / q) + right])


def _of_mixtures(betas: Betas, level: float) -> tuple[Floats, Floats, Bools]:
    """Slide an interval that holds `level` until its ends have equal density, then check it."""

    def ends(these: Betas, lopsided: Floats) -> tuple[Floats, Floats]:
        left, right = (1 - level) * expit([lopsided, -lopsided])
        return these.logit_quantile(left), -these.mirrored.logit_quantile(right)

    def height_and_rise(these: Betas, logit: Floats) -> tuple[Floats, Floats]:
        """The log density, and its slope against the probability below."""
        at = Point.at_logit(logit)
        parts = np.exp(these.log_weight + log_kernel(these.a, these.b, at))
        slope = (parts * ((these.a - 1) * at.y - (these.b - 1) * at.x)).sum(axis=0)
        return these.log_density(at), slope / parts.sum(axis=0) / parts.sum(axis=0)

    def imbalance(lopsided: Floats, index: Ints) -> tuple[Floats, Floats, float]:
        these = betas.take(index)
        left, right = (height_and_rise(these, logit) for logit in ends(these, lopsided))
        slope = (left[1] - right[1]) * (1 - level) * expit(lopsided) * expit(-lopsided)
        at_end = np.abs(lopsided) > 0.9 * _MAX_LOPSIDED
        return np.where(at_end, 0, left[0] - right[0]), np.maximum(slope, 0), 1e-6

    lopsided = solve(imbalance, np.zeros(betas.a.shape[1]), -_MAX_LOPSIDED, _MAX_LOPSIDED)
    left, right = ends(betas, lopsided)
    at_zero, at_one = lopsided < -0.9 * _MAX_LOPSIDED, lopsided > 0.9 * _MAX_LOPSIDED
    height = betas.log_density(Point.at_logit(np.where(at_zero, right, left)))
    left, right = np.where(at_zero, -np.inf, left), np.where(at_one, np.inf, right)
    return expit(left), expit(right), _is_split(betas, left, right, height)


def _probed(components: int) -> Ints:
    """All of a stated prior's. Only a pooled grid has more, and there neighbours are much alike."""
    return np.arange(0, components, 1 if components <= 200 else components // 12)


def _is_split(betas: Betas, left: Floats, right: Floats, height: Floats) -> Bools:
    """Whether the density dips below `height` inside, or tops it outside, across any component."""
    probed = Betas(*(part[_probed(len(betas.a)), None] for part in betas))
    _, a, b = probed
    z = np.linspace(-7, 7, _PROBES_EACH)[:, None]
    spread = np.sqrt(1 / a + 1 / b + np.where(z < 0, 1 / a**2, 1 / b**2))
    logits = np.log(a / b) + z * spread
    at = Point.at_logit(logits)
    components = Betas(*(part[:, None, None] for part in betas))
    log_density = components.log_density(at)
    inside = (logits > left) & (logits < right)
    # A spike that holds next to nothing does not make a second piece.
    holds_mass = log_density + at.log_x + at.log_y + np.log(spread) > np.log(1e-7)
    holds_mass &= probed.log_weight > np.log(1e-7)
    wrong = np.where(
        inside, log_density < height - 1e-6, (log_density > height + 1e-6) & holds_mass
    )
    return np.asarray(wrong.any(axis=(0, 1)))
