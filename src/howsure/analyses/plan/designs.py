"""The ways to fix a plan's design, each with its limits."""

from dataclasses import replace

import numpy as np

from howsure.decision.designs import classical, sizing, truths
from howsure.decision.designs.classical import ClassicalRule
from howsure.decision.designs.design import Design
from howsure.decision.designs.truths import Believed, SoFar, Truth
from howsure.decision.rule import Rule
from howsure.display.formats import chance, counted, setting
from howsure.errors import InputError
from howsure.numerics.arrays import Floats, floats
from howsure.parsing import flag, percent_text
from howsure.priors.prior import Prior

MAX_OPEN_COUNTS = 50_000
MAX_ONE_STAGE = 500
"""The most trials that a single stage may need, for a search among two-stage designs."""
_MAX_MOVES = 4e8
_MAX_COUNTS_AT_RATES = 5.1e7


def check_total(total: int, option: str, rule: Rule, progress: SoFar) -> None:
    if total < progress.trials:
        raise InputError(
            f"{flag(option)} ends at {total:,}, but sizes are totals, and {progress.trials:,} "
            f"trials are done. For {total:,} more, give {progress.trials + total}.",
            option=option,
        )
    if rule.lot is not None and total > rule.lot:
        raise InputError(
            f"{flag(option)} has {total:,}, but the lot has only {counted(rule.lot, 'unit')}.",
            option=option,
        )


def under_way(design: Design, progress: SoFar) -> Design:
    """A design that was laid down before any trial, with the progress made since."""
    if progress.trials > design.trials[-1]:
        raise InputError(
            f"This plan ends after {counted(design.trials[-1], 'trial')}, but the data have "
            f"{progress.trials:,}. Give the counts as they stood then, since its risks hold "
            "only at its own sizes.",
            option="data",
        )
    return replace(design, progress=progress)


def as_given(rule: Rule, size: int, allowed: int) -> Design:
    if allowed >= size:
        raise InputError(
            f"--allow is {allowed:,} and --trials is {size:,}, so every outcome would pass. Allow "
            "fewer than the trials.",
            option="allow",
        )
    trials = np.array([size])
    return Design(rule, SoFar(), trials, np.array([allowed]), trials + 1, trials + 1)


def allowing(rule: Rule, progress: SoFar, allowed: int) -> Design:
    if allowed < progress.against:
        raise InputError(
            f"--allow is {allowed:,}, but it is a total, and the data so far have "
            f"{progress.against:,} against the claim. For no more than that, give --allow "
            f"{progress.against}.",
            option="allow",
        )
    least = progress.trials + allowed - progress.against
    size = rule.fewest_trials(np.array([allowed]), np.array([least]))
    if size[0] <= rule.most_trials:
        return Design.at_looks(rule, progress, size)
    reason = "takes over 1e12 trials, which is the limit"
    if rule.lot is not None:
        most = min(rule.claim.fewest_to_break(rule.lot) - 1, allowed - 1)
        reason = f"cannot be done in a lot of {rule.lot:,}, where {most:,} is the most"
    raise InputError(
        f"Supporting '{rule.claim}' with {allowed:,} against it {reason}. Allow fewer, or ease the "
        "claim.",
        option="allow",
    )


def truth_for_power(
    rule: Rule, power: float, rates: Floats, belief: Prior, progress: SoFar
) -> Truth:
    """What the power is measured under, once it is known that a large test can reach it."""
    claim, edge = rule.claim, rule.edge_rate
    if len(rates):
        if (rates[0] >= edge) if claim.is_below else (rates[0] <= edge):
            is_open = rates[0] == edge and rule.lot is None
            ceiling = f"about {setting(1 - rule.tau)}" if is_open else "0%"
            raise InputError(
                f"A power of {setting(power)} cannot be reached: at a true rate of "
                f"{percent_text(rates[0])} the claim '{claim}' is false, so the ceiling for "
                f"a large test is {ceiling}. Give --at a rate {claim.words}.",
                option="at",
            )
        return truths.at_rates(rule, rates[:1], progress)
    if belief.is_default and not progress.trials:
        raise InputError(
            f"--power needs a true rate to aim at. Give --at a rate {claim.words}, or a "
            "--belief or --prior to average over.",
            option="at",
        )
    against, trials = floats(*progress)
    as_believed = replace(rule, prior=belief).judge(rule.events_of(against, trials), trials)
    if power >= (most := float(as_believed.probability[0])):
        raise InputError(
            f"A power of {setting(power)} cannot be reached: the ceiling is {chance(most, power)}, "
            "which is the belief's own chance that the claim is true. Ask for less, or give --at a "
            f"true rate {claim.words}.",
            option="power",
        )
    return Believed(claim, belief.betas, progress)


def with_power(rule: Rule, progress: SoFar, truth: Truth, power: float) -> Design:
    size = sizing.Sawtooth(rule, progress, truth, power).first_size()
    if size is None:
        raise InputError(
            f"A power of {setting(power)} needs a test past the limits: 1e12 trials, or 1e8 "
            "outcomes against the claim. Ask for less, or aim further from the threshold.",
            option="power",
        )
    return Design.at_looks(rule, progress, np.array([size]))


def in_two_stages(
    one_stage: Design, rate: float, power: float, cap: int | None, *, minimax: bool
) -> Design:
    """`one_stage` is the classical plan with the same two risks."""
    rule, size = ClassicalRule(**vars(one_stage.rule)), int(one_stage.trials[0])
    if size > MAX_ONE_STAGE:
        raise InputError(
            f"These risks take {size:,} trials in one stage, and --two-stage searches only where "
            f"that is {MAX_ONE_STAGE} or fewer. For a larger test, give --looks with --futility.",
            option="two_stage",
        )
    most = min(2 * size + 30, cap or rule.most_trials)
    design = classical.two_stage(rule, rate, power, most, minimax=minimax)
    if design is None:
        raise InputError(
            f"No two-stage design of up to {counted(most, 'trial')} meets both risks. One stage "
            f"takes {size:,}. {'Raise --trials' if most == cap else 'Leave out --two-stage'}.",
            option="trials" if most == cap else "two_stage",
        )
    return design


def check_looks(design: Design, components: int) -> None:
    ahead = design.stretches
    counts = int(ahead.width.sum())
    # A long tail in a lot takes about twenty times as long as a binomial one.
    work = max(counts * max(components / 4, 1), 20 * ahead.near_support * bool(design.rule.lot))
    if work > MAX_OPEN_COUNTS or ahead.moves > _MAX_MOVES:
        raise InputError(
            f"These looks leave {counts:,} counts undecided in all, which is too many to follow "
            "exactly. Use fewer or smaller looks, or watch the test with monitor.",
            option="looks",
        )


def check_rates(design: Design, rates: Floats) -> None:
    most = int(_MAX_COUNTS_AT_RATES / max(design.stretches.width.sum(), 1))
    if len(rates) > most:
        raise InputError(
            f"--at has {len(rates):,} rates, but a rule this long can be followed at {most:,}.",
            option="at",
        )
