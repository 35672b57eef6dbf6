"""A prior: a distribution, its text, and whether it may decide alone."""

from dataclasses import dataclass, field

import numpy as np

from howsure.distributions.betas import Betas, ImproperBetas
from howsure.distributions.mixture import BetaMixture, Component
from howsure.lazy import lazy
from howsure.numerics.arrays import Floats, Ints
from howsure.parsing import exact_text


@dataclass(frozen=True, eq=False, repr=False)
class Prior(BetaMixture):
    """What was known before the data. Build one with the functions in `howsure.priors`."""

    text: str | None = field(default=None, kw_only=True)
    """The text it was built from, where that says more than its components."""
    unpadded: tuple[tuple[float, float], ...] | None = field(default=None, kw_only=True)
    """Each component's shapes without the pseudo-counts that were added only to make it a proper
    distribution. Nobody believes those, so a verdict must also hold without them."""
    parts: tuple[str, ...] = field(default=(), kw_only=True)
    """For each component, the name of the belief that it was mixed in with."""

    @property
    def spec(self) -> str:
        return self.text or super().spec

    @property
    def is_default(self) -> bool:
        """Whether this stands in for a prior that was not given."""
        return self.unpadded == ((0.0, 0.0),)

    @property
    def is_informative(self) -> bool:
        """False for no prior, uniform and Jeffreys'."""
        return self.components not in (((1.0, 1.0, 1.0),), ((1.0, 0.5, 0.5),))

    def without_padding(self, posterior: Betas, events: Floats, trials: Floats) -> Betas:
        """`posterior` without this prior's pseudo-counts, which may leave a shape at zero."""
        if self.unpadded is None:
            return posterior
        rows, (a, b) = self._padded
        bare = ImproperBetas(posterior.log_weight, posterior.a.copy(), posterior.b.copy())
        bare.a[rows], bare.b[rows] = a + events, b + (trials - events)
        return bare

    @lazy
    def _padded(self) -> tuple[Ints, Floats]:
        """The components that are padded, and their two shapes without it."""
        shapes = np.array(self.unpadded)
        rows = np.flatnonzero((shapes != np.array(self.components)[:, 1:]).any(axis=1))
        return rows, shapes[rows].T[:, :, None]

    def _identity(self) -> object:
        return self.components if self.unpadded is None else (self.components, self.unpadded)


DEFAULT_PRIOR = Prior((Component(1.0, 1.0, 1.0),), text="default", unpadded=((0.0, 0.0),))


@dataclass(frozen=True, repr=False)
class Pooled:
    """The request that segments borrow from each other."""

    spread: float = 1.0

    @property
    def spec(self) -> str:
        return f"pooled(spread={exact_text(self.spread)})"

    def __repr__(self) -> str:
        return self.spec
