"""One rate in words and a chart."""

from howsure.analyses.estimate.result import Estimate
from howsure.decision.claim import Claim
from howsure.display.blocks import Block, Headline, Table, Text, View
from howsure.display.chart import Chart
from howsure.display.formats import chance, number, rate, setting, span
from howsure.results import designs, wording
from howsure.results.density_chart import belief_chart
from howsure.results.result import describe

_MAX_SHIFTS_SHOWN = 3


@describe.register
def estimate_view(r: Estimate) -> View:
    headline = (
        f"The {rate_name(r)} is about {rate(r.mean, r.upper - r.lower)}. There is a "
        f"{setting(r.level)} chance that it is {wording.range_words(r.interval, r.lower, r.upper)}."
    )
    if not r.trials and r.prior.is_default:
        headline = "There are no trials yet, and no prior was given, so the rate could be anything."
    sentences = f"This is {basis(r)}.", *classical_limit(r), designs.judge_words(r.design)
    return View(
        f"The rate, from {wording.counts_words(r.events, r.trials)}",
        Headline(headline),
        lambda: [rate_chart(r, "Where the rate lies, given the data")],
        answer=[Text(" ".join(filter(None, sentences)))],
        figures=[_side_by_side(r), *_interval_kinds(r)],
        prior=[Text(wording.prior_sentence(r.prior), detail=True), *weight_shifts(r)],
        assumptions=r.model.assumptions,
    )


def basis(r: Estimate) -> str:
    prior = "no prior" if r.prior.is_default else f"a prior mean of {rate(r.prior.mean)}"
    if r.design:
        worth = designs.worth_words(r.design, r.trials)
        return f"from {rate(r.observed or 0)} in {worth}, and {prior}"
    return f"from {wording.counts_words(r.events, r.trials)} and {prior}"


def classical_limit(r: Estimate) -> list[str]:
    """Beside a one-sided limit, the one that audit and reliability tables give."""
    if r.interval not in ("upper", "lower") or r.frequentist is None:
        return []
    limit = rate(r.frequentist.clopper_pearson[r.interval == "upper"])
    return [f"The classical {r.interval} limit (Clopper-Pearson), from the data alone, is {limit}."]


def rate_name(r: Estimate) -> str:
    return f"rate of {r.design.rate_of}" if r.design and r.design.rate_of else "rate"


def rate_chart(r: Estimate, title: str, claim: Claim | None = None) -> Chart:
    interval, before = (r.level, r.lower, r.upper), (r.prior, *r.worth)
    return belief_chart(title, r.fit.posterior, interval, claim=claim, before=before)


def weight_shifts(r: Estimate) -> list[Block]:
    shifts = r.weight_shifts
    heaviest = sorted(shifts, key=lambda each: -max(each.before, each.after))[:_MAX_SHIFTS_SHOWN]
    moves = [
        f"{each.name if len(each.name) < 30 else f'part {position}'} from {chance(each.before)} "
        f"to {chance(each.after)}"
        for position, each in enumerate(shifts, 1)
        if each in heaviest
    ]
    return [Text(f"The data moved the weight on {wording.joined(moves)}.")] if moves else []


def _side_by_side(r: Estimate) -> Table:
    width = r.upper - r.lower
    observed = "-" if r.observed is None else rate(r.observed, width)
    worth = r.prior.strength, r.worth[1], getattr(r.posterior, "strength", None)
    rows = [
        ("Rate", rate(r.prior.mean), observed, rate(r.mean, width)),
        ("Worth, in trials", *("" if each is None else number(each) for each in worth)),
        (f"{setting(r.level)} interval", span(*r.prior_interval), "", span(r.lower, r.upper)),
    ]
    return Table(("", "Prior", "Data", "Together"), rows, detail=r.prior.is_default)


def _interval_kinds(r: Estimate) -> list[Block]:
    level, usual = setting(r.level), r.frequentist
    rows = [
        ("Credible", span(r.lower, r.upper), "prior and data"),
        ("Wald", span(*usual.wald), "data alone; poor with few events"),
        ("Wilson", span(*usual.wilson), "data alone"),
        ("Clopper-Pearson", span(*usual.clopper_pearson), "data alone; errs wide"),
    ]
    meaning = (
        f"The credible interval has a {level} chance of holding the rate. The other three are "
        f"confidence intervals: each method aims to catch the rate in {level} of repeated tests, "
        "and gives no chance for this one."
    )
    return [
        Table((f"{level} interval", "Range", "Uses"), rows, text_columns=(0, 2), detail=True),
        Text(meaning, detail=True),
    ]
