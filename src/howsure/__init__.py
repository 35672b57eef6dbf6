"""Exact Bayesian answers about pass/fail rates, in plain words.

Names load on first use, so that the command line imports only what its one command needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from howsure.errors import InputError
from howsure.version import __version__

if TYPE_CHECKING:
    from howsure import priors
    from howsure.analyses.compare import compare
    from howsure.analyses.decide import decide
    from howsure.analyses.estimate import estimate
    from howsure.analyses.monitor import monitor
    from howsure.analyses.plan import plan
    from howsure.analyses.plan_compare import plan_compare
    from howsure.analyses.prior import prior
    from howsure.analyses.score import score
    from howsure.counts import Counts
    from howsure.data.counting.count import count
    from howsure.distributions.mixture import Beta, BetaMixture

__all__ = [
    "Beta",
    "BetaMixture",
    "Counts",
    "InputError",
    "__version__",
    "compare",
    "count",
    "decide",
    "estimate",
    "monitor",
    "plan",
    "plan_compare",
    "prior",
    "priors",
    "score",
]

# Any other name is an analysis, in the module of that name.
_HOMES = {
    "Beta": "distributions.mixture",
    "BetaMixture": "distributions.mixture",
    "Counts": "counts",
    "count": "data.counting.count",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'howsure' has no attribute {name!r}")
        if name == "priors":
            return import_module("howsure.priors")
        home = import_module(f"howsure.{_HOMES.get(name, f'analyses.{name}')}")
        globals()[name] = getattr(home, name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
