"""The cheapest stopping rule as a design, with a horizon that is shown not to matter."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from howsure.decision.designs import induction, paths
from howsure.decision.designs.design import Design
from howsure.decision.designs.induction import Boundaries, TooMuchWorkError, induct, looks_up_to
from howsure.decision.designs.prospect import Prospect, Sampled
from howsure.decision.designs.truths import MAX_TERMS, Believed, SoFar
from howsure.decision.designs.value import DecisionCosts, FixedSize, Valuation
from howsure.decision.rule import Rule
from howsure.decision.verdict import SUPPORTED
from howsure.errors import InputError
from howsure.numerics.arrays import Ints, floats

MAX_LOOKS = 300_000
MAX_OPEN_COUNTS = 5e6
"""Over all looks, times the prior's components."""
_MAX_NEAR_SUPPORT = 150_000
_MAX_MOVES = 4e9
# The limits apply to the work as foreseen, so that a refusal is quick. It may turn out more.
_LEEWAY = 2

# Deciding never costs over `worst`, so no rule worth following spends much more on trials.
# In multiples of what that would buy: the horizon to try first, and where the rule usually ends.
_FIRST_HORIZON, _USUAL_END = 5, 2
_NEGLIGIBLE = 1e-8


class Cheapest(NamedTuple):
    design: Design
    cost: float
    """Expected, from now."""
    value: Valuation
    fixed: FixedSize
    """The best fixed size within the same cap."""


def cheapest(
    rule: Rule, progress: SoFar, costs: DecisionCosts, batch: int, cap: int | None
) -> Cheapest:
    """Looks fall every `batch` trials from now, up to `cap` in all."""
    events, trials = rule.events_of(*floats(*progress)), progress.trials
    lot = None if rule.lot is None else Sampled(rule.lot, int(events[0]), trials)
    posterior = rule.prior.betas.updated(*floats(events, trials))
    value = Valuation(Prospect.of(posterior, rule.claim, lot), costs)
    most = (cap or rule.most_trials) - trials
    horizon = batch * math.ceil(min(_FIRST_HORIZON * costs.worst / costs.trial / batch, most))
    if value.cost_now <= costs.trial * min(batch, most):
        horizon = 0
    while True:
        horizon = min(horizon, most)
        try:
            if _load(value, horizon, batch, most) > 1:
                raise TooMuchWorkError
            found = induct(value, looks_up_to(horizon, batch))
            design = _as_design(rule, progress, found, len(posterior.a))
            ended = design if horizon in (0, most) else _ended(design, value, found)
        except TooMuchWorkError:
            raise _too_long(value, horizon, batch, most, trials) from None
        if ended is not None:
            return Cheapest(_without_padding(ended), found.cost, value, value.best_within(most))
        horizon *= 2


def _as_design(rule: Rule, progress: SoFar, found: Boundaries, components: int) -> Design:
    """In totals, and without the looks that no test reaches."""
    ahead = paths.stretches(found.trials, found.accept, found.accept, found.reject)
    if _size(ahead, components, rule.lot) > _LEEWAY:
        raise TooMuchWorkError
    # Before any trial there is nothing to look at, unless the rule is to run none.
    kept = slice(int(not progress.trials and len(ahead.end) > 1), len(ahead.end))
    more, accept, reject = (each[kept] for each in found[:3])
    trials = progress.trials + more
    support = np.where(accept < 0, -1, progress.against + accept)
    refute = np.where(reject > more, trials + 1, progress.against + reject)
    return Design(rule, progress, trials, support, refute, trials + 1)


def _ended(design: Design, value: Valuation, found: Boundaries) -> Design | None:
    """The rule with no horizon, ended at a look that it all but never reaches. None if too short.

    Having to decide at the horizon makes going on worth less. Being able to buy the truth there
    makes it worth more. Where both give the same counts, so does the rule with no horizon.
    """
    bound = induct(value, found.trials, truth_for_sale=True)
    same = (bound.accept == found.accept) & (bound.reject == found.reject)
    proven = found.trials[np.logical_and.accumulate(same)].max(initial=-1)
    if design.has_stopped:
        return design if proven >= 0 else None
    believed = Believed(design.rule.claim, design.rule.prior.betas, design.progress)
    # Deciding at a look adds at most `worst` to the cost of the tests that would have gone on.
    at_stake = design.chance_of_reaching(believed) * value.costs.worst / found.cost
    at_edge = design.chance_of_reaching(design.at_rates(design.rule.edge_rate))
    could_end = np.append(np.maximum(at_stake, at_edge / 100)[1:] <= _NEGLIGIBLE, True)
    if (more := int(design.stretches.end[could_end.argmax()])) > proven:
        return None
    looks = int(np.searchsorted(design.trials, design.progress.trials + more, "right"))
    trials, support, refute = (
        each[:looks].copy() for each in (design.trials, design.support, design.refute)
    )
    refute[-1] = design.progress.against + induction.fewest_to_reject(value, more)
    support[-1] = refute[-1] - 1
    return replace(design, trials=trials, support=support, refute=refute, futile=trials + 1)


def _without_padding(design: Design) -> Design:
    """Pseudo-counts that nobody stated may not decide. Where they would, it stops undecided."""
    rule, trials, (against, done) = design.rule, design.trials, design.progress
    if rule.prior.unpadded is None:
        return design
    opposite = replace(rule, claim=rule.claim.opposite, tau=1 - rule.tau)
    support = _supporting(rule, design.support, trials, against)
    refute = trials - _supporting(opposite, trials - design.refute, trials, done - against)
    backed = replace(design, support=support, refute=refute, undecided=design.stops)
    return backed if (backed.undecided_at >= 0).any() else design


def _supporting(rule: Rule, most: Ints, trials: Ints, least: int) -> Ints:
    """Each of `most`, lowered until `decide` would support the claim with so many against it."""
    most, looks = most.copy(), np.arange(len(most))
    while (looks := looks[most[looks] >= least]).size:
        looks = looks[rule.verdict_with(most[looks], trials[looks]) != SUPPORTED]
        most[looks] -= 1
    return np.where(most < least, -1, most)


def _size(ahead: paths.Stretches, components: int, lot: int | None) -> float:
    """What it takes to follow these stretches, as a share of the limits."""
    terms = int((ahead.support - ahead.first).max(initial=0)) + 1
    counts, in_lot = int(ahead.width.sum()), lot is not None
    return _share_of_limits(counts, ahead.near_support, ahead.moves, terms, components, in_lot)


def _share_of_limits(
    counts: float, near: float, moves: float, terms: float, components: int, in_lot: bool
) -> float:
    """`near` is the counts from which the next look can support, by a tail of so many `terms`."""
    of_rates = 3 * min(terms, 2 * MAX_TERMS) if in_lot else 1
    of_belief = components * min(terms, 2000) / 300
    return max(
        counts * (components + in_lot) / MAX_OPEN_COUNTS,
        near * max(of_rates, of_belief) / _MAX_NEAR_SUPPORT,
        moves / _MAX_MOVES,
    )


def _load(value: Valuation, horizon: int, batch: int, most: int) -> float:
    """The work as foreseen, as a share of the limits."""
    at = value.prospect.high.at
    length = horizon if horizon >= most else horizon * _USUAL_END / _FIRST_HORIZON
    # On average the band is about one standard deviation of the last count wide.
    looks, band = math.ceil(length / batch), 2 + math.sqrt(length * at.x * at.y)
    added = min(batch, length) * float(at.x)
    near, moves = looks * min(added, band), looks * band * min(batch + 1, band)
    components, in_lot = len(value.prospect.betas.a), value.prospect.is_lot
    to_follow = _share_of_limits(looks * band, near, moves, added + 1, components, in_lot)
    to_find = induction.expected_work(value, horizon, batch) / induction.MAX_WORK
    return max(horizon / batch / MAX_LOOKS, to_find, to_follow)


def _too_long(value: Valuation, horizon: int, batch: int, most: int, done: int) -> InputError:
    """It names a batch that would do. Where that would be too coarse, it names a cap as well."""
    coarsest = max((value.best_within(most).more_trials or horizon // 50) // 20, batch)
    batches = [batch, *(each for each in induction.ROUND_SIZES if batch < each <= coarsest)]
    enough = next((each for each in batches[1:] if _load(value, horizon, each, most) <= 1), None)
    advice = f"--batch {enough}, to look less often"
    if enough is None:
        shorter = [each for each in induction.ROUND_SIZES if each < horizon]
        fitting = (
            (cap, each)
            for cap in reversed(shorter)
            for each in batches
            if _load(value, cap, each, cap) <= 1
        )
        cap, enough = next(fitting, (1, 1))
        advice = f"--batch {enough} --trials {done + cap}, to cap the test"
    step = "one at a time" if batch == 1 else f"{batch:,} at a time"
    return InputError(
        f"The cheapest rule has to be worked out over {horizon:,} more trials, and {step} that is "
        f"past the limit. Give {advice}.",
        option="batch",
    )
