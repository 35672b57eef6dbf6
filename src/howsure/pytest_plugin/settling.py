"""When a rerun test has been run enough, by the rule of `monitor`."""

from howsure.analyses.monitor import monitor
from howsure.analyses.monitor.result import Monitoring
from howsure.analyses.options import ONE_SIDED_CLAIM, PRIOR, TAU, PriorLike
from howsure.counts import Counts
from howsure.decision.rule import Rule
from howsure.decision.sequential import EProcess
from howsure.decision.verdict import REFUTED, SUPPORTED
from howsure.errors import InputError
from howsure.numerics.arrays import Bools, Ints, floats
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
        if not self.can_be_supported():
            (needed,) = first_true(self._supported_by_a_clean_run, 1, MAX_TRIALS)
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
        return settled or not self.can_be_supported()

    def can_be_supported(self) -> bool:
        """If every trial that is left went the claim's way."""
        left = self.max_trials - len(self.outcomes)
        best = self.passes + (0 if self.rule.claim.is_below else left)
        return bool(EProcess(self.rule).fires(SUPPORTED, *floats(best, self.max_trials))[0])

    def result(self) -> Monitoring:
        claim, prior = str(self.rule.claim), self.rule.prior
        return monitor(Counts(self.outcomes, 1), claim, tau=self.rule.tau, prior=prior)

    def _supported_by_a_clean_run(self, sizes: Ints, _: Ints) -> Bools:
        (trials,) = floats(sizes)
        return EProcess(self.rule).fires(SUPPORTED, self.rule.events_of(0 * trials, trials), trials)
