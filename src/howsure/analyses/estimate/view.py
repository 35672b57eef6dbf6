"""One rate in words and a chart."""

from howsure.analyses.estimate.result import Estimate
from howsure.decision.claim import Claim
from howsure.display.blocks import Block, Headline, Table, Text, View
from howsure.display.chart import Chart
from howsure.display.formats import chance, counted, number, rate, setting, share, span
from howsure.distributions.lot import LotShares
from howsure.results import designs, wording
from howsure.results.count_chart import count_chart, counts_range
from howsure.results.density_chart import belief_chart
from howsure.results.imperfect_test import accuracy_words, narrowing_words
from howsure.results.result import describe

_MAX_SHIFTS_SHOWN = 3


@describe.register
def estimate_view(r: Estimate) -> View:
    sentences = [f"This is {basis(r)}.", *classical_limit(r), designs.judge_words(r.design)]
    if r.test:
        sentences += accuracy_words(r.test), narrowing_words(r.test)
    return View(
        f"The rate, from {wording.counts_words(r.events, r.trials)}",
        Headline(_headline(r)),
        lambda: [rate_chart(r, "Where the rate lies, given the data")],
        answer=[Text(" ".join(filter(None, sentences)))] * (not r.is_full_count),
        figures=[] if r.is_full_count else [_side_by_side(r), *_interval_kinds(r)],
        prior=[Text(wording.prior_sentence(r.prior), detail=True), *weight_shifts(r)],
        assumptions=r.model.assumptions,
    )


def _headline(r: Estimate) -> str:
    if not r.trials and r.prior.is_default:
        return "There are no trials yet, and no prior was given, so the rate could be anything."
    if r.is_full_count:
        counts = wording.counts_words(r.events, r.trials)
        return f"The whole lot was counted, so its rate is known exactly: {counts}."
    text = f"The {rate_name(r)} is about {rate(r.mean, r.upper - r.lower)}."
    within = wording.range_words(r.interval, r.lower, r.upper)
    if not r.lot:
        return f"{text} There is a {setting(r.level)} chance that it is {within}."
    events = counts_range(r.interval, r.lot.lower, r.lot.upper)
    shares = f" ({within})" * (r.lower < r.upper)
    return f"{text} You can be {setting(r.level)} sure of {events} in all {r.lot.size:,}{shares}."


def basis(r: Estimate) -> str:
    prior = "no prior" if r.prior.is_default else f"a prior mean of {rate(r.prior.mean)}"
    if r.design:
        worth = designs.worth_words(r.design, r.trials)
        return f"from {rate(r.observed or 0)} in {worth}, and {prior}"
    counts = wording.counts_words(r.events, r.trials)
    return f"from {counts}{', as the test read them,' * bool(r.test)} and {prior}"


def classical_limit(r: Estimate) -> list[str]:
    """Beside a one-sided limit, the one that audit and reliability tables give."""
    if r.interval not in ("upper", "lower") or r.frequentist is None or r.is_full_count:
        return []
    limit = r.frequentist.clopper_pearson[r.interval == "upper"]
    text = (
        f"{counted(round(limit * r.lot.size), 'event')} ({rate(limit)})" if r.lot else rate(limit)
    )
    return [f"The classical {r.interval} limit ({_exact_name(r)}), from the data alone, is {text}."]


def _exact_name(r: Estimate) -> str:
    return "hypergeometric" if r.lot else "Clopper-Pearson"


def rate_name(r: Estimate) -> str:
    name = "lot's rate" if r.lot else "true rate" if r.test else "rate"
    if not r.design or not r.design.rate_of:
        return name
    whose, _, aside = r.design.rate_of.partition(", ")
    return f"{name} of {whose}" + f" ({aside})" * bool(aside)


def rate_chart(r: Estimate, title: str, claim: Claim | None = None) -> Chart:
    belief = r.fit.posterior
    if not r.lot or not isinstance(belief, LotShares):
        interval, before = (r.level, r.lower, r.upper), (r.prior, *r.worth)
        return belief_chart(title, belief, interval, claim, before, as_read=bool(r.test))
    shaded = r.lot.lower, r.lot.upper
    label = f"{setting(r.level)} interval: {counts_range('central', *shaded)}"
    if claim:
        shaded, probability = claim.counts_in(r.lot.size), claim.probability(belief)[0]
        label = f"Chance of {claim_in_counts(claim, r.lot.size)}: {share(probability)}"
    axis = f"Events in the lot of {r.lot.size:,}"
    return count_chart(title, axis, belief.rest, shaded, label, seen=int(r.events))


def claim_in_counts(claim: Claim, size: int) -> str:
    fewest, most = claim.counts_in(size)
    return counts_range("lower" if most == size else "central", fewest, most)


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
    return Table(
        ("", "Prior", "As read" if r.test else "Data", "Together"), rows, detail=r.prior.is_default
    )


def _interval_kinds(r: Estimate) -> list[Block]:
    if (usual := r.frequentist) is None:
        return []
    level = setting(r.level)
    kinds = [
        ("Credible", (r.lower, r.upper), "prior and data"),
        ("Wald", usual.wald, "data alone; poor with few events"),
        ("Wilson", usual.wilson, "data alone"),
        (wording.capitalised(_exact_name(r)), usual.clopper_pearson, "data alone; errs wide"),
    ]
    rows = [(name, span(*ends), uses) for name, ends, uses in kinds if ends]
    meaning = (
        f"The credible interval has a {level} chance of holding the rate. A confidence interval, "
        f"from the data alone, aims to catch the rate in {level} of repeated tests, and gives no "
        "chance for this one."
    )
    return [
        Table((f"{level} interval", "Range", "Uses"), rows, text_columns=(0, 2), detail=True),
        Text(meaning, detail=True),
    ]
