"""The distribution that users hold: a mixture of Betas, or a single one."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from howsure.counts import Counts
from howsure.distributions.betas import Betas
from howsure.distributions.fitted import FittedBetas, StandIn, among
from howsure.errors import InputError, quoted
from howsure.lazy import lazy
from howsure.numerics.arrays import Floats, Numbers, floats, log_sum
from howsure.numerics.beta import Point, log_lower_tail
from howsure.parsing import exact_text, parse_number, parse_positive, parse_probability

SMALLEST_SHAPE, LARGEST_SHAPE = 1e-3, 1e12


class Component(NamedTuple):
    weight: float
    alpha: float
    beta: float


@dataclass(frozen=True, eq=False, repr=False)
class BetaMixture:
    """A belief about a rate. Build one with `Beta` or the functions in `howsure.priors`."""

    components: tuple[Component, ...]
    stand_ins: tuple[StandIn, ...] = field(default=(), kw_only=True)
    """Components that are only a fit to a model, which is updated in their place where need be."""

    @classmethod
    def of(cls, betas: Betas) -> "BetaMixture":
        """The first mixture in `betas`, without the components whose weight is lost to floats."""
        rows = zip(np.exp(betas.log_weight[:, 0]), betas.a[:, 0], betas.b[:, 0], strict=True)
        kept = tuple(Component(*map(float, row)) for row in rows if row[0] > 0)
        stand_ins = betas.stand_ins if isinstance(betas, FittedBetas) else ()
        return BetaMixture(
            kept if len(kept) > 1 else (kept[0]._replace(weight=1.0),),
            stand_ins=among(stand_ins, np.exp(betas.log_weight[:, 0]) > 0),
        )

    @lazy
    def betas(self) -> Betas:
        weight, a, b = np.array(self.components, dtype=np.float64).T[:, :, None]
        betas = Betas(np.log(weight), a, b)
        return FittedBetas.of(betas, self.stand_ins) if self.stand_ins else betas

    @property
    def spec(self) -> str:
        """Text that parses back to this distribution."""
        texts = [f"beta({exact_text(a)}, {exact_text(b)})" for _, a, b in self.components]
        if len(texts) == 1:
            return texts[0]
        terms = zip(self.components, texts, strict=True)
        return f"mix({', '.join(f'{exact_text(part.weight)}*{text}' for part, text in terms)})"

    @property
    def alpha(self) -> float:
        """The first shape of a single Beta."""
        return self._only_component.alpha

    @property
    def beta(self) -> float:
        """The second shape of a single Beta."""
        return self._only_component.beta

    @lazy
    def mean(self) -> float:
        return float(self.betas.mean[0])

    @lazy
    def sd(self) -> float:
        return math.sqrt(self.betas.variance[0])

    @lazy
    def strength(self) -> float:
        """Its worth in trials: alpha + beta, by moments for a mixture."""
        return float(self.betas.strength[0])

    @property
    def median(self) -> float:
        return float(self.betas.quantile(0.5)[0])

    def update(self, events: int, trials: int) -> "BetaMixture":
        """The posterior after these counts."""
        counts = Counts(events, trials)
        if counts.segmented:
            raise InputError("Update with one pair of counts. For segments, use howsure.estimate.")
        return BetaMixture.of(self.betas.updated(*floats(counts.events, counts.trials)))

    def cdf(self, rate: ArrayLike) -> Numbers:
        """P(p < rate)."""
        return _each(rate, self.betas.below)

    def sf(self, rate: ArrayLike) -> Numbers:
        """P(p > rate), computed directly, so that it keeps its digits when small."""
        return _each(rate, self.betas.above)

    def logcdf(self, rate: ArrayLike) -> Numbers:
        return _each(rate, lambda x: _log_tail(self.betas, Point.at(x)))

    def logsf(self, rate: ArrayLike) -> Numbers:
        return _each(rate, lambda x: _log_tail(self.betas.mirrored, Point.at(x).mirrored))

    def pdf(self, rate: ArrayLike) -> Numbers:
        """The density. At 0 and 1, its value at the nearest float inside."""
        return _each(rate, self.betas.density)

    def quantile(self, probability: ArrayLike) -> Numbers:
        """The rate with this much probability below it."""

        def rates(p: Floats) -> Floats:
            many, upper = self.betas.take(np.zeros(len(p), np.int64)), p > 0.5
            tails = Betas(many.log_weight, *np.where(upper, [many.b, many.a], [many.a, many.b]))
            logit = tails.logit_quantile(np.maximum(np.minimum(p, 1 - p), 1e-300))
            return np.where(p * (1 - p) == 0, p, expit(np.where(upper, -logit, logit)))

        return _each(probability, rates)

    def predictive(self, events: ArrayLike, trials: ArrayLike) -> Numbers:
        """The chance of exactly this many events in so many new trials."""
        counts = Counts(events, trials)
        chance = np.exp(self.betas.log_predictive(*floats(counts.events, counts.trials)))
        return chance if counts.segmented else float(chance[0])

    def to_dict(self) -> dict[str, Any]:
        moments = {"mean": self.mean, "sd": self.sd, "strength": self.strength}
        components = [each._asdict() for each in self.components]
        return {"kind": Betas.kind, "spec": self.spec, **moments, "components": components}

    def __rmul__(self, weight: float) -> tuple[float, "BetaMixture"]:
        """`0.8 * prior`, a term for `howsure.priors.mix`."""
        return weight, self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, BetaMixture) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __repr__(self) -> str:
        return self.spec

    def _identity(self) -> object:
        return self.components

    @property
    def _only_component(self) -> Component:
        if len(self.components) > 1:
            raise AttributeError("A mixture has no single alpha and beta. See its `components`.")
        return self.components[0]


class Beta(BetaMixture):
    """A Beta by its two shapes, or by its mean and its worth in trials.

    >>> hs.Beta(mean="3%", strength=100).update(7, 400)
    beta(10, 490)
    """

    def __init__(
        self,
        alpha: float | str | None = None,
        beta: float | str | None = None,
        *,
        mean: float | str | None = None,
        strength: float | str | None = None,
    ) -> None:
        if alpha is not None and beta is not None and mean is None and strength is None:
            shapes = parse_number(alpha, "beta's alpha"), parse_number(beta, "beta's beta")
        elif alpha is None and beta is None and mean is not None and strength is not None:
            rate = parse_probability(mean, "beta's mean")
            total = parse_positive(strength, "beta's strength")
            # 15 digits shed the rounding that would make 7% of 100 into 7.000000000000001.
            shapes = float(f"{rate * total:.15g}"), float(f"{(1 - rate) * total:.15g}")
        else:
            raise InputError(
                "A beta prior takes two shapes, as in beta(3, 97), or a mean and a strength, as in "
                "beta(mean=3%, strength=100)."
            )
        check_shapes(shapes)
        super().__init__((Component(1.0, *shapes),))


def check_shapes(shapes: Sequence[float], source: str = "") -> None:
    if not all(SMALLEST_SHAPE <= shape <= LARGEST_SHAPE for shape in shapes):
        text = f"beta({', '.join(f'{shape:.15g}' for shape in shapes)})"
        raise InputError(
            f"{f'{source} gives {text}, which' if source else text} cannot be used: each shape "
            "must be from 0.001 to 1e12, as in beta(3, 97)."
        )


@np.errstate(invalid="ignore")
def _log_tail(betas: Betas, at: Point) -> Floats:
    log_tail = log_sum(betas.log_weight + log_lower_tail(betas.a, betas.b, at)[0])
    return np.where(at.x == 0, -np.inf, np.minimum(log_tail, 0))


def _each(values: ArrayLike, work: Callable[[Floats], Floats]) -> Numbers:
    """`work` on a number or an array of numbers from 0 to 1, in the shape they came in."""
    try:
        array = np.asarray(values, dtype=np.float64)
        if not ((array >= 0) & (array <= 1)).all():
            raise ValueError
    except (TypeError, ValueError):
        raise InputError(f"Cannot use {quoted(values)}: give numbers from 0 to 1.") from None
    answers = work(array.ravel())
    return answers.reshape(array.shape) if array.ndim else float(answers[0])
