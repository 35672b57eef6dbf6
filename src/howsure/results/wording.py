"""Phrases that several results share."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, cast

from howsure.decision.claim import Superiority
from howsure.decision.pair_rule import PairRule
from howsure.display.formats import (
    chance,
    counted,
    number,
    rate,
    setting,
    shortened,
    significant,
    span,
)
from howsure.priors.prior import Prior

_MAX_PRIOR_NAME_LENGTH = 40
_MAX_NAME_LENGTH = 40

Verdict = Literal["supported", "refuted", "undecided"]


def as_verdict(verdict: str) -> Verdict:
    """A verdict is also the name of a headline's tone and of a chart's style."""
    return cast("Verdict", verdict)


def worst(verdicts: Iterable[str]) -> Verdict:
    given = set(verdicts)
    return as_verdict(next(each for each in ("refuted", "undecided", "supported") if each in given))


def counts_words(events: float, trials: int) -> str:
    if not trials:
        return "no trials yet"
    credit = counted(int(events), "event") if events == int(events) else f"{number(events)} points"
    return f"{credit} in {counted(trials, 'trial')} ({rate(events / trials)})"


def range_words(kind: str, lower: float, upper: float) -> str:
    """What follows 'it is', for an interval of this kind."""
    ends = {"upper": f"at most {rate(upper)}", "lower": f"at least {rate(lower)}"}
    return ends.get(kind, f"from {span(lower, upper)}")


def interval_words(level: float, kind: str, lower: float, upper: float) -> str:
    if kind in ("upper", "lower"):
        return f"{setting(level)} {kind} limit {rate(upper if kind == 'upper' else lower)}"
    return f"{setting(level)}{' highest-density' * (kind == 'hdi')} interval {span(lower, upper)}"


def verdict_words(verdict: str, claim: str, probability: float, tau: float) -> str:
    stated = f"the chance that {claim} is {chance(probability, tau, 1 - tau)}"
    if verdict == "supported" and probability < 0.5:
        return (
            f"Supported, though probably false: {stated}. It is cheaper to act on it than not, "
            f"since only {needed(tau)}."
        )
    if verdict == "undecided" and max(probability, 1 - probability) >= tau:
        return f"Undecided: {stated}."
    if verdict == "refuted" and tau > 0.5:
        return f"Refuted: {stated}; {setting(1 - tau)} or less refutes it."
    return f"{verdict.capitalize()}: {stated}; {needed(tau)}."


def needed(tau: float) -> str:
    return f"{setting(tau)} is needed"


def action_words(
    verdict: str, chances: tuple[float, float], tau: float, act: str, hold: str, *, held: bool
) -> str:
    """What to do, and the risk of doing that. `chances` are the claim's and its complement."""
    true, false = (chance(each, tau, 1 - tau) for each in chances)
    advice = capitalised(act if verdict == "supported" and not held else hold)
    if verdict == "supported" and held:
        return f"{advice} until the warning above is resolved."
    if verdict != "undecided":
        wrong = true if verdict == "refuted" else false
        return f"{advice}. The chance that this is wrong is {wrong}."
    if max(chances) >= tau:
        return "Wait for more data."
    return (
        "Wait for more data if you can. If you must decide now, the chance of being wrong is "
        f"{false} if you {act}, {true} if you {hold}."
    )


def one_sided_words(level: float, edge: str) -> str:
    """For a verdict that stands beside an interval which reaches past the claim's edge."""
    return (
        f"That spans {edge} because it leaves just {setting((1 - level) / 2)} beyond each end, "
        "which is stricter than the one-sided verdict."
    )


def capitalised(words: str) -> str:
    """Unlike `str.capitalize`, this leaves names later in the sentence as they are."""
    return words[:1].upper() + words[1:]


def evidence_words(log_bf10: float, null: str) -> str:
    """A rough reading of a Bayes factor against `null`."""
    if abs(log_bf10) < math.log(3):
        return "the data do little to separate the two"
    strength = "moderate" if abs(log_bf10) <= math.log(10) else "strong"
    return f"{strength} evidence {'against' if log_bf10 > 0 else 'for'} {null}"


def different_question_words(log_bf10: float, probability: float) -> str:
    """A sentence for when the Bayes factor and the claim's probability seem to disagree."""
    if log_bf10 < -1e-9 if probability > 0.5 else log_bf10 > math.log(3):
        return " That answers a different question from the claim, so go by the verdict."
    return ""


def expected_wrong_words(expected: float, size: int, noun: str) -> str:
    if expected >= 0.5 and size > 1:
        return f"Expect about {number(expected)} of the {counted(size, noun)} to be wrong."
    if size == 1:
        return f"The chance that the one {noun} is wrong is {chance(expected)}."
    bound = chance(expected) if expected < 1e-6 else f"at most {chance(expected)}"
    return f"The chance that any of the {counted(size, noun)} is wrong is {bound}."


def in_points(size: float) -> str:
    figure = significant(100 * size, 12)
    return f"{figure} point{'s' * (size != 0.01)}"


def better_words(claim: Superiority, than: str) -> str:
    """What follows 'the rate is', in a comparison."""
    better, worse = ("higher", "lower") if claim.higher_is_better else ("lower", "higher")
    if claim.margin < 0:
        return f"not more than {in_points(-claim.margin)} {worse} than {than}"
    return f"{f'over {in_points(claim.margin)} ' if claim.margin else ''}{better} than {than}"


def in_trials(strength: float) -> str:
    return f"{number(strength)} trial{'s' * (number(strength) != '1')}"


def prior_name(prior: Prior) -> str:
    """Short enough for a table or a legend. `spec` has it in full."""
    if prior.is_default:
        return "none"
    if len(prior.components) == 1 and not prior.text:
        return f"beta({_shape(prior.alpha)}, {_shape(prior.beta)})"
    if len(prior.spec) <= _MAX_PRIOR_NAME_LENGTH:
        return prior.spec
    if not prior.text:
        return f"a mix of {len(prior.components)} Betas"
    return prior.spec[: _MAX_PRIOR_NAME_LENGTH - 4].rsplit(",", 1)[0] + ", ...)"


def prior_sentence(prior: Prior, subject: str = "The prior") -> str:
    if prior.is_default:
        return f"{subject} is flat, since none was given."
    return (
        f"{subject} is {prior_name(prior)}: mean {rate(prior.mean)}, worth "
        f"{in_trials(prior.strength)}."
    )


def pair_priors_words(rule: PairRule) -> str:
    if rule.control_prior is rule.prior:
        return prior_sentence(rule.prior, "The prior for each group")
    control = prior_sentence(rule.control_prior, "The control's prior")
    return f"{control} {prior_sentence(rule.prior, 'The prior for the rest')}"


def changed_words(changed: int, rival: Prior) -> str:
    """How many verdicts would differ under another prior."""
    verdicts = counted(changed, "verdict") if changed else "no verdict"
    other = "With no prior" if rival.is_default else "Under Jeffreys' prior"
    return f" {other}, {verdicts} would change."


def name(text: str) -> str:
    """A group's or segment's name, for a sentence."""
    return shortened(whole_name(text), _MAX_NAME_LENGTH)


def whole_name(text: str) -> str:
    return text if text.strip() else "(blank)"


def some(names: Sequence[str], total: int | None = None) -> str:
    """A few names, and how many more there are."""
    more = (total or len(names)) - 3
    return joined([*map(name, names[:3]), *[f"{more:,} more"] * (more > 0)])


def tally(verdicts: Mapping[str, int]) -> str:
    """'3 supported, 1 refuted and 8 undecided'."""
    return joined(f"{count:,} {verdict}" for verdict, count in verdicts.items() if count)


def joined(items: Iterable[str]) -> str:
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


def _shape(shape: float) -> str:
    return f"{shape:.0f}" if 1000 <= shape < 1e7 else f"{shape:.4g}"
