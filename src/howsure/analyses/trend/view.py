"""A rate over time in words: what it is now, and how it got there."""

from howsure.analyses.trend.charts import control_chart
from howsure.analyses.trend.history import Change, History
from howsure.analyses.trend.result import DecidedTrend, Trend
from howsure.display.blocks import Block, Facts, Headline, Table, Text, View
from howsure.display.formats import chance, counted, number, rate, setting, span
from howsure.priors.prior import Prior
from howsure.results import wording
from howsure.results.result import describe

_ON_SCREEN, _ON_A_PAGE = 10, 200
_WORTH_A_MENTION = 0.25


@describe.register
def trend_view(r: Trend) -> View:
    now = f"about {rate(r.mean, r.upper - r.lower)} ({_interval(r)})"
    history, claim = r.history, r.tested if isinstance(r, DecidedTrend) else None
    facts = [("Periods", _periods_words(r)), *_unconfirmed(history)]
    title, headline = "The rate over time", Headline(f"The rate is now {now}. {story(history)}")
    if isinstance(r, DecidedTrend):
        title = f"Is the rate now {r.tested.words}?"
        text = wording.verdict_words(
            r.verdict, f"the rate is now {r.tested.words}", r.probability, r.tau
        )
        headline = Headline(f"{text} {story(history)}", wording.as_verdict(r.verdict))
        chances, choices = (r.probability, r.complement), ("act on the claim", "hold back")
        action = wording.action_words(r.verdict, chances, r.tau, *choices, held=r.holds_gate)
        facts = [("Action", action), ("Rate now", f"{wording.capitalised(now)}."), *facts]
    return View(
        title,
        headline,
        lambda: [control_chart(history, "The rate over time", claim)],
        answer=[Facts(facts)],
        figures=_stretches(history),
        prior=[model_words(r.prior, r.change)],
        assumptions=r.model.assumptions,
    )


def story(history: History) -> str:
    """The latest thing that the rate did, in a sentence."""
    if drift := history.drift:
        way = "up" if drift.after > drift.before else "down"
        start = f"{way} from {rate(drift.before)}"
        if drift.until is None:
            return f"It has been drifting {start} since about {_named(drift.since)}."
        between = f"between about {_named(drift.since)} and {wording.name(drift.until)}"
        return f"It drifted {start} {between}, and seems to have levelled off."
    if not history.changes:
        return (
            "There is only one period."
            if len(history.names) == 1
            else "It has not clearly changed."
        )
    *earlier, last = history.changes
    more = f", after {counted(len(earlier), 'earlier change')}" * bool(earlier)
    return f"It {moved(last)} from {rate(last.before)} to {rate(last.after)} {_when(last)}{more}."


def moved(change: Change) -> str:
    return "rose" if change.after > change.before else "fell"


def model_words(prior: Prior, change: float | None) -> Text:
    often = (
        "How often the rate changes is learnt from the data."
        if change is None
        else f"Each period starts a new rate with a chance of {setting(change)}."
    )
    new = (
        "With no prior, a new rate could be anything, but is likelier to be of the overall size."
        if prior.is_default
        else wording.prior_sentence(prior, "The prior for each new rate")
    )
    return Text(f"{often} {new}", detail=prior.is_default and change is None)


def _interval(r: Trend) -> str:
    if r.interval in ("upper", "lower"):
        return f"{setting(r.level)} {r.interval} limit {rate(getattr(r, r.interval))}"
    return f"{setting(r.level)} interval {span(r.lower, r.upper)}"


def _named(period: str) -> str:
    """A bare number needs its noun, unless it is a year or a date."""
    return "period " * (period.isdigit() and len(period) < 4) + wording.name(period)


def _when(change: Change) -> str:
    name, (earliest, latest) = _named(change.name), map(wording.name, change[1:3])
    return f"at {name}" if earliest == latest else f"at about {name} ({earliest} to {latest})"


def _periods_words(r: Trend) -> str:
    names, empty = r.history.names, int((r.history.trials == 0).sum())
    gaps = f" ({empty:,} empty)" * bool(empty)
    return (
        f"{len(names):,}{gaps}, from {wording.name(names[0])} to {wording.name(names[-1])}, with "
        f"{wording.counts_words(r.events, r.trials)} in all."
    )


def _unconfirmed(history: History) -> list[tuple[str, str]]:
    probability, period = history.course.unconfirmed or (0, 0)
    if probability < _WORTH_A_MENTION or history.drift:
        return []
    which = "a later change" if history.changes else "a change"
    text = (
        f"The chance of {which} is {chance(probability)}, likeliest at "
        f"{_named(history.names[period])}. The rate now allows for that."
    )
    return [("Unsure", text)]


def _stretches(history: History) -> list[Block]:
    if not history.changes:
        return []
    rows = [
        (
            wording.whole_name(each.first),
            wording.whole_name(each.last),
            f"{number(each.events)}/{each.trials:,}",
            rate(each.events / each.trials) if each.trials else "-",
        )
        for each in history.stretches[: -_ON_A_PAGE - 1 : -1]
    ]
    caption = "Between the changes, the latest first. --out FILE saves every period."
    return [Table(("From", "To", "Events", "Rate"), rows, caption, (0, 1), _ON_SCREEN)]
