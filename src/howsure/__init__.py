"""Exact Bayesian answers about pass/fail rates, in plain words.

Names load on first use, so that the command line imports only what its one command needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from howsure.analyses import QUESTIONS
from howsure.errors import InputError as InputError
from howsure.version import __version__ as __version__

if TYPE_CHECKING:
    from howsure import priors as priors
    from howsure.analyses.compare import compare as compare
    from howsure.analyses.compare.result import Comparison as Comparison
    from howsure.analyses.decide import decide as decide
    from howsure.analyses.decide.result import Decision as Decision
    from howsure.analyses.estimate import estimate as estimate
    from howsure.analyses.estimate.result import Estimate as Estimate
    from howsure.analyses.monitor import monitor as monitor
    from howsure.analyses.monitor.result import Monitoring as Monitoring
    from howsure.analyses.plan import plan as plan
    from howsure.analyses.plan.result import Plan as Plan
    from howsure.analyses.plan_compare import plan_compare as plan_compare
    from howsure.analyses.plan_compare.result import PairPlan as PairPlan
    from howsure.analyses.prior import prior as prior
    from howsure.analyses.prior.result import PriorSummary as PriorSummary
    from howsure.analyses.score import score as score
    from howsure.analyses.score.result import Scored as Scored
    from howsure.analyses.segments.decided import DecidedSegments as DecidedSegments
    from howsure.analyses.segments.result import Segments as Segments
    from howsure.counts import Counts as Counts
    from howsure.data.counting.count import count as count
    from howsure.distributions.mixture import Beta as Beta
    from howsure.distributions.mixture import BetaMixture as BetaMixture
    from howsure.priors.prior import Prior as Prior
    from howsure.results.result import Result as Result

# The module that each name comes from.
_HOMES = {name: f"analyses.{name}" for name in QUESTIONS} | {
    "Beta": "distributions.mixture",
    "BetaMixture": "distributions.mixture",
    "Comparison": "analyses.compare.result",
    "Counts": "counts",
    "DecidedSegments": "analyses.segments.decided",
    "Decision": "analyses.decide.result",
    "Estimate": "analyses.estimate.result",
    "Monitoring": "analyses.monitor.result",
    "PairPlan": "analyses.plan_compare.result",
    "Plan": "analyses.plan.result",
    "Prior": "priors.prior",
    "PriorSummary": "analyses.prior.result",
    "Result": "results.result",
    "Scored": "analyses.score.result",
    "Segments": "analyses.segments.result",
    "count": "data.counting.count",
}

if not TYPE_CHECKING:
    __all__ = ["InputError", "__version__", "priors", *_HOMES]

    def __getattr__(name: str) -> object:
        if name == "priors":
            return import_module("howsure.priors")
        if name not in _HOMES:
            raise AttributeError(f"module 'howsure' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"howsure.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
