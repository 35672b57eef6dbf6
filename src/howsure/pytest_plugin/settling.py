"""When a rerun test has been run enough, by the rule of `monitor`."""

from typing import Any

from howsure.analyses.monitor import monitor
from howsure.analyses.monitor.result import Monitoring
from howsure.analyses.options import ONE_SIDED_CLAIM, PRIOR, TAU, PriorLike
from howsure.counts import Counts
from howsure.decision.rule import Rule
from howsure.decision.sequential import EProcess
from howsure.decision.verdict import REFUTED, SUPPORTED
from howsure.errors import InputError
from howsure.numerics.arrays import Bools, floats
from howsure.numerics.search import first_true
from howsure.parsing import MAX_TRIALS, Number, parse_whole

MAX_RERUNS = 1_000_000


class Trials:
    """The outcomes of one marked test. An event is a pass."""

    def __init__(
        self,
        claim: str,
        *,
        tau: Number | None = None,
        prior: PriorLike = None,
        max_trials: Number = 200,
    ) -> None:
        self.rule = Rule(ONE_SIDED_CLAIM.read(claim), TAU.read(tau), PRIOR.read(prior))
        self.max_trials = parse_whole(max_trials, "max_trials", least=1, most=MAX_RERUNS)
        self.outcomes: list[bool] = []
        self.passes = 0
        if not self._is_supported_at_best(self.max_trials)[0]:
            (needed,) = first_true(
                lambda trials, _: self._is_supported_at_best(trials), 1, MAX_TRIALS
            )
            raise InputError(
                f"--max-trials is {self.max_trials:,}, but even a perfect run takes {needed:,} "
                f"trials to support '{claim}'. Allow several times that many, or ease the claim."
            )

    def add(self, passed: bool) -> None:
        self.outcomes.append(passed)
        self.passes += passed

    def is_over(self) -> bool:
        counts, process = floats(self.passes, len(self.outcomes)), EProcess(self.rule)
        settled = any(process.fires(verdict, *counts)[0] for verdict in (SUPPORTED, REFUTED))
        return settled or not self._is_supported_at_best(self.max_trials)[0]

    def result(self) -> Monitoring:
        claim, prior = str(self.rule.claim), self.rule.prior
        return monitor(Counts(self.outcomes, 1), claim, tau=self.rule.tau, prior=prior)

    def _is_supported_at_best(self, trials: Any) -> Bools:
        """After so many in all, if every trial that is left goes the claim's way."""
        best = self.passes + (0 if self.rule.claim.is_below else trials - len(self.outcomes))
        return EProcess(self.rule).fires(SUPPORTED, *floats(best, trials))
