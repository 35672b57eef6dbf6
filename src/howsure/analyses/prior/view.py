"""A prior in words and charts."""

from howsure.analyses.prior.result import Predictive, PriorSummary
from howsure.call import Blank, Call
from howsure.display.blocks import Block, Facts, Headline, NextStep, Text, View
from howsure.display.chart import Chart
from howsure.display.formats import chance, counted, number, rate, setting
from howsure.priors.prior import Prior
from howsure.results import wording
from howsure.results.count_chart import count_chart, counts_range
from howsure.results.density_chart import belief_chart
from howsure.results.result import describe

_MAX_PARTS_SHOWN = 5


@describe.register
def prior_view(r: PriorSummary) -> View:
    subject = "It" if len(r.components) == 1 else "As a whole, it"
    within = wording.range_words(r.interval, r.lower, r.upper)
    headline = (
        f"This prior puts the rate at about {rate(r.mean, r.upper - r.lower)}, with a "
        f"{setting(r.level)} chance that it is {within}. "
        f"{subject} is worth about {wording.in_trials(r.strength)}."
    )
    shapes = Prior(r.components)
    facts = [
        ("Median", rate(r.median, r.upper - r.lower)),
        ("Shape", wording.prior_name(shapes)),
    ]
    if r.distribution.parts and 1 < len(r.components) <= _MAX_PARTS_SHOWN:
        parts = (
            f"{setting(w)} on a mean of {rate(a / (a + b))} worth {wording.in_trials(a + b)}"
            for w, a, b in r.components
        )
        facts[1] = ("Parts", f"{'; '.join(parts)}. The data will move these weights.")
    if r.tested and r.probability is not None:
        before = f"Before any data, the chance that the rate is {r.tested.words}"
        facts.append(("Claim", f"{before} is {chance(r.probability)}."))
    if r.predictive:
        facts.append(("Expects", _expects(r, r.predictive)))
    reuse: list[Block] = [
        Text("To use it:"),
        NextStep(Call("estimate", {"data": Blank("EVENTS/TRIALS"), "prior": r.spec})),
    ]
    return View(
        "What this prior says",
        Headline(headline),
        lambda: _charts(r),
        answer=[Facts(facts)],
        figures=reuse,
        assumptions=["A prior states what was known before the data. Fix it before you see them."],
    )


def _expects(r: PriorSummary, counts: Predictive) -> str:
    return (
        f"About {number(counts.mean)} events in {counted(counts.trials, 'trial')}; at least "
        f"{setting(r.level)} of the time, {counts.lower:,} to {counts.upper:,}."
    )


def _charts(r: PriorSummary) -> list[Chart]:
    interval = r.level, r.lower, r.upper
    charts = [
        belief_chart(
            "Where this prior puts the rate", r.distribution.betas, interval, claim=r.tested
        )
    ]
    if expected := r.predictive:
        title = f"The events it expects in {counted(expected.trials, 'trial')}"
        ends = expected.lower, expected.upper
        charts.append(count_chart(title, "Events", r.count, ends, counts_range("central", *ends)))
    return charts
