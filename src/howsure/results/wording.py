"""Phrases that several results share."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, cast

from howsure.decision.claim import Claim
from howsure.decision.rule import CONTEXTS, Rule
from howsure.display.blocks import Headline, Tone
from howsure.display.chart import Style
from howsure.display.formats import chance, counted, number, rate, setting, shortened
from howsure.distributions.mixture import DEFAULT_PRIOR, BetaMixture
from howsure.notes import Note
from howsure.parsing import exact_text, percent_text
from howsure.priors.basic import jeffreys

if TYPE_CHECKING:
    from howsure.decision.pair_rule import PairRule

ASSUMPTIONS = (
    "The trials are independent. Retries, duplicates, or many trials from one customer or unit "
    "make the answer look surer than it is.",
    "The rate did not change while the data were gathered, and will hold where the answer is used.",
    "The outcomes are recorded correctly, and the trials were not picked by their outcome.",
    "The trials are a small part of all that could be tried. For a large share of a finite lot, "
    "the answer is more cautious than it need be.",
)
_PRIOR_ASSUMPTION = "The prior was chosen before the data were seen, and applies to this rate."
_MAX_PRIOR_NAME_LENGTH = 40

IN_THE_HEADLINE = ("verdict_withheld", "conflict", "carried_by_prior", "reversed", "drift")
CARRIED_BY_PRIOR = Note(
    "carried_by_prior", "With no prior the data do not support the claim, so --gate does not pass."
)


def assumptions(*priors: BetaMixture) -> tuple[str, ...]:
    return ASSUMPTIONS + (_PRIOR_ASSUMPTION,) * any(prior.is_informative for prior in priors)


def counts_words(events: int, trials: int) -> str:
    if not trials:
        return "no trials yet"
    return f"{counted(events, 'event')} in {counted(trials, 'trial')} ({rate(events / trials)})"


def prior_name(prior: BetaMixture) -> str:
    """Short enough for a table or a legend. `spec` has it in full."""
    if prior.is_default:
        return "none"
    if len(prior.components) == 1 and not prior.wording:
        return f"beta({', '.join(_shape(shape) for shape in prior.components[0][1:])})"
    if len(prior.spec) <= _MAX_PRIOR_NAME_LENGTH:
        return prior.spec
    if not prior.wording:
        return f"a mix of {len(prior.components)} Betas"
    return prior.spec[: _MAX_PRIOR_NAME_LENGTH - 4].rsplit(",", 1)[0] + ", ...)"


def prior_sentence(prior: BetaMixture, subject: str = "The prior") -> str:
    if prior.is_default:
        return f"{subject} is flat, since none was given."
    return (
        f"{subject} is {prior_name(prior)}: mean {rate(prior.mean)}, worth "
        f"{in_trials(prior.strength)}."
    )


def in_trials(strength: float) -> str:
    return f"{number(strength)} trial{'s' * (number(strength) != '1')}"


def clean_run(claim: Claim) -> str:
    """What follows 'more trials', for trials that are all in the claim's favour."""
    return "with no event" if claim.is_below else "with an event every time"


def rival_prior(*priors: BetaMixture) -> tuple[BetaMixture, str]:
    """The prior to check verdicts under, and its name: none, or Jeffreys' if these are flat."""
    if any(prior.is_informative for prior in priors):
        return DEFAULT_PRIOR, "With no prior"
    return jeffreys(), "Under Jeffreys' prior"


def changed_words(changed: int, other: str) -> str:
    """How many verdicts would differ under another prior."""
    verdicts = counted(changed, "verdict") if changed else "no verdict"
    return f" {other}, {verdicts} would change."


def needed(tau: float) -> str:
    return f"{setting(tau)} is needed"


def verdict_style(verdict: str) -> Style:
    return cast("Style", verdict)


def worst(verdicts: Mapping[str, int]) -> str:
    return next(each for each in ("refuted", "undecided", "supported") if verdicts[each])


def headline(text: str, verdict: str, notes: Sequence[Note]) -> Headline:
    """`text`, and then the notes that a reader must not miss."""
    warnings = [note for note in notes if note.code in IN_THE_HEADLINE]
    doubted = verdict in ("supported", "plain") and bool(warnings)
    return Headline(
        " ".join([text, *texts(warnings)]), "warning" if doubted else cast("Tone", verdict)
    )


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


def risk_words(verdict: str, probability: float, complement: float, tau: float) -> str:
    wrong, missed = (chance(each, tau, 1 - tau) for each in (complement, probability))
    if verdict == "supported":
        return f"Act on the claim now, and the chance of being wrong is {wrong}."
    return f"The chance of being wrong is {wrong} if you act now, {missed} if you hold back."


def evidence_words(log_bf10: float, null: str) -> str:
    """A rough reading of a Bayes factor against `null`."""
    if abs(log_bf10) < math.log(3):
        return "the data do little to separate the two"
    strength = "moderate" if abs(log_bf10) <= math.log(10) else "strong"
    return f"{strength} evidence {'against' if log_bf10 > 0 else 'for'} {null}"


def points_away(log_bf10: float, probability: float) -> str:
    """A sentence for when the Bayes factor and the claim's probability seem to disagree."""
    if log_bf10 < -1e-9 if probability > 0.5 else log_bf10 > math.log(3):
        return " That answers a different question from the claim, so go by the verdict."
    return ""


def expected_wrong_words(expected: float, among: str) -> str:
    wrong = "under 0.01" if expected < 0.01 else f"about {number(expected)}"
    return f"Of the {among}, {wrong} can be expected to be wrong."


def in_points(size: float) -> str:
    return (
        f"{percent_text(size).removesuffix('%') if size >= 1e-6 else f'{100 * size:g}'} "
        f"point{'s' * (size != 0.01)}"
    )


def better_words(rule: "PairRule", than: str) -> str:
    """What follows 'the rate is', in a comparison."""
    better, worse = ("higher", "lower") if rule.higher_is_better else ("lower", "higher")
    if rule.margin < 0:
        return f"not more than {in_points(-rule.margin)} {worse} than {than}"
    return f"{f'over {in_points(rule.margin)} ' if rule.margin else ''}{better} than {than}"


def pair_priors_words(rule: "PairRule") -> str:
    if rule.control_prior is rule.prior:
        return prior_sentence(rule.prior, "The prior for each group")
    return " ".join(
        [
            prior_sentence(rule.control_prior, "The control's prior"),
            prior_sentence(rule.prior, "The prior for the rest"),
        ]
    )


def some(names: Sequence[str], total: int | None = None) -> str:
    """A few names, and how many more there are."""
    first, more = [shortened(name, 32) for name in names[:3]], (total or len(names)) - 3
    return joined(first + [f"{more:,} more"] * (more > 0))


def segment_name(name: str) -> str:
    return name if name.strip() else "(blank)"


def tally(verdicts: Mapping[str, int]) -> str:
    """'3 supported, 1 refuted and 8 undecided'."""
    return joined(f"{count:,} {verdict}" for verdict, count in verdicts.items())


def joined(items: Iterable[str]) -> str:
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


def withheld_reason(prior: BetaMixture) -> str:
    """Why a verdict that the probability alone would give is not given."""
    if prior.is_default:
        return "only with the help of the default flat prior, which may never decide"
    return "only with the help of an outcome that was added to make the history usable"


def surprise_words(conflict: float, whose: str = "the prior") -> str:
    return f"The data surprise {whose}: it gave such a count a chance of {chance(conflict, 0.01)}."


def rule_options(rule: Rule) -> list[str]:
    """The options that make a command use this rule."""
    words = ["--claim", str(rule.claim)]
    words += [] if rule.prior.is_default else ["--prior", rule.prior.spec]
    return words + _tau_option(rule.tau)


def pair_rule_options(rule: "PairRule") -> list[str]:
    """The options that make a command on two groups use this rule."""
    words = [] if rule.higher_is_better else ["--better", "lower"]
    words += [f"--margin={percent_text(rule.margin)}"] if rule.margin else []
    words += [] if rule.prior.is_default else ["--prior", rule.prior.spec]
    words += (
        [] if rule.control_prior is rule.prior else ["--control-prior", rule.control_prior.spec]
    )
    return words + _tau_option(rule.tau)


def texts(notes: Sequence[Note], *, besides: Sequence[str] = ()) -> list[str]:
    """The notes to show, `besides` the codes of those that the view has said elsewhere."""
    return [note.text for note in notes if note.code not in besides]


def _tau_option(tau: float) -> list[str]:
    return [] if tau == CONTEXTS["confirmatory"] else ["--tau", exact_text(tau)]


def _shape(shape: float) -> str:
    return f"{shape:.0f}" if 1000 <= shape < 1e7 else f"{shape:.4g}"
