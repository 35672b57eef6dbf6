"""Phrases that several results share."""

from collections.abc import Iterable, Sequence
from typing import cast

from howsure.core.mixture import BetaMixture
from howsure.core.note import Note
from howsure.core.parse import exact_text
from howsure.core.rule import CONTEXTS, Rule
from howsure.display.blocks import Tone
from howsure.display.formats import chance, counted, number, rate, setting

ASSUMPTIONS = (
    "The trials are independent. Retries, duplicates, or many trials from one customer or unit "
    "make the answer look surer than it is.",
    "The rate did not change while the data were gathered, and will hold where the answer is used.",
    "The outcomes are recorded correctly, and the trials were not picked by their outcome.",
    "The trials are a small part of all that could be tried. For a large share of a finite lot, "
    "the answer is more cautious than it need be.",
)
_PRIOR_ASSUMPTION = "The prior was chosen before the data were seen, and applies to this rate."
_LONGEST_PRIOR_NAME = 40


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
    if len(prior.spec) <= _LONGEST_PRIOR_NAME:
        return prior.spec
    if not prior.wording:
        return f"a mix of {len(prior.components)} Betas"
    return prior.spec[: _LONGEST_PRIOR_NAME - 4].rsplit(",", 1)[0] + ", ...)"


def prior_words(prior: BetaMixture) -> str:
    if prior.is_default:
        return "none given, so every rate starts equally likely"
    worth = f"worth {number(prior.strength)} trial{'s' * (prior.strength != 1)}"
    return f"{prior_name(prior)}: mean {rate(prior.mean)}, {worth}"


def needed(tau: float) -> str:
    return f"{setting(tau)} is needed"


def verdict_tone(verdict: str) -> Tone:
    return cast("Tone", verdict)


def tally(verdicts: dict[str, int]) -> str:
    """'3 supported, 1 refuted and 8 undecided'."""
    return listed(f"{count:,} {verdict}" for verdict, count in verdicts.items())


def listed(items: Iterable[str], joiner: str = "and") -> str:
    *first, last = items
    return f"{', '.join(first)} {joiner} {last}" if first else last


def withheld_reason(prior: BetaMixture) -> str:
    """Why a verdict that the probability alone would give is not given."""
    if prior.is_default:
        return "that comes from the default prior, which may not decide alone"
    return "that rests on an outcome added to the history to make it usable"


def surprise_words(conflict: float, whose: str = "the prior") -> str:
    return f"The data surprise {whose}: it gave such a count a chance of {chance(conflict, 0.01)}."


def rule_options(rule: Rule) -> list[str]:
    """The options that make a command use this rule."""
    words = ["--claim", str(rule.claim)]
    words += [] if rule.prior.is_default else ["--prior", rule.prior.spec]
    return words + ([] if rule.tau == CONTEXTS["confirmatory"] else ["--tau", exact_text(rule.tau)])


def texts(notes: Sequence[Note], *, besides: Sequence[str] = ()) -> list[str]:
    """The notes to show, `besides` the codes of those that the view has said elsewhere."""
    return [note.text for note in notes if note.code not in besides]


def _shape(shape: float) -> str:
    return f"{shape:.0f}" if 1000 <= shape < 1e7 else f"{shape:.4g}"
