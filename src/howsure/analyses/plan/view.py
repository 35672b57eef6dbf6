"""A plan in words, its table of stopping counts, and its operating characteristic."""

from howsure.analyses.plan.result import Plan
from howsure.call import Blank, Call
from howsure.display.blocks import Block, Facts, Headline, NextStep, Table, Text, View
from howsure.display.chart import Chart, Marker
from howsure.display.formats import chance, counted, number, rate, setting, share
from howsure.models import binomial
from howsure.parsing import percent_text
from howsure.results import wording
from howsure.results.operating_chart import operating_chart
from howsure.results.result import describe
from howsure.results.steps import rule_arguments


@describe.register
def plan_view(r: Plan) -> View:
    rule, sequential = r.design.rule, len(r.looks) > 1
    counts = Blank(f"EVENTS/{'TRIALS' if sequential else r.trials}")
    lead = "Judge each look" if sequential else "Judge it"
    figures: list[Block] = [_stopping_table(r)] if sequential else []
    if r.operating:
        columns = {
            "True rate": [percent_text(each.rate) for each in r.operating],
            "Chance of support": [_share(each.support, each.rate) for each in r.operating],
        }
        if sequential:
            columns["Expected trials"] = [number(each.expected_trials) for each in r.operating]
        figures.append(Table.of(columns))
    prior = wording.prior_sentence(r.prior)
    if r.belief is not None and r.belief is not r.prior:
        prior += " " + wording.prior_sentence(r.belief, "The belief")
    return View(
        f"A test of whether the rate is {rule.claim.words}",
        Headline(_rule_words(r), "plain" if _can_pass(r) else "warning"),
        lambda: _charts(r),
        answer=[
            Facts(_facts(r)),
            Text(f"{lead} like this, with your own count{'s' * sequential}:"),
            NextStep(Call("decide", {"data": counts, **rule_arguments(rule)})),
        ],
        figures=figures,
        prior=[Text(prior, detail=r.prior.is_default and r.belief in (None, r.prior))],
        assumptions=(
            "The test is run as planned. To look more often than that, use monitor.",
            *binomial.assumptions(r.prior),
        ),
    )


def _share(support: float, true_rate: float) -> str:
    return share(support) if true_rate in (0, 1) else chance(support)


def _can_pass(r: Plan) -> bool:
    return bool(r.design.support.max() >= r.design.progress.against)


def _rule_words(r: Plan) -> str:
    claim, done = r.asked.claim, r.design.progress.trials
    accept, size = f"accept that the rate is {claim.words}", counted(r.trials, "trial")
    if not _can_pass(r):
        return (
            f"This test cannot succeed: no outcome of {size} would support that the rate is "
            f"{claim.words}. Use --allow or --power to size it."
        )
    if len(r.looks) > 1:
        return (
            f"Run up to {size}, with {len(r.looks)} looks. Stop at the first look that reaches a "
            f"count in the table; {accept} only if it is a supporting count."
        )
    run = f"Run {r.trials - done:,} more, to {size} in all" if done else f"Run {size}"
    allowed = int(r.design.support[-1])
    if allowed - r.design.progress.against >= r.trials - done:
        given = "the data so far" if done else "the prior"
        if r.trials == done:
            return (
                f"No more trials are needed: {given} already support{'s' * (not done)} that the "
                f"rate is {claim.words}."
            )
        return f"{run}; {accept} whatever happens, because of {given}."
    if claim.is_below:
        condition = (
            f"at most {counted(allowed, 'is an event', 'are events')}"
            if allowed
            else "none is an event"
        )
    else:
        condition = (
            f"at least {r.boundary:,} pass (are events)" if allowed else "all pass (are events)"
        )
    return f"{run}; {accept} if {condition}."


def _facts(r: Plan) -> list[tuple[str, str]]:
    claim = r.asked.claim
    if not _can_pass(r):
        return [("False pass", "None, since it never supports the claim.")]
    if (
        r.design.support[0] - r.design.progress.against
        >= r.design.trials[0] - r.design.progress.trials
    ):
        return [
            (
                "False pass",
                "Certain, if the claim is false. To cap that, give --max-false-support.",
            )
        ]
    facts = [
        (
            "False pass",
            f"At a true rate of {percent_text(claim.threshold)}, the chance of a false pass "
            f"is {chance(r.false_support)} (the consumer's risk).",
        )
    ]
    if r.power is not None:
        where = (
            f"at a true rate of {percent_text(r.rates[0])}"
            if len(r.rates)
            else "averaged over the belief"
        )
        text = f"This is the fewest trials with a chance of {setting(r.power)} or more {where}."
        if r.stable_trials and r.stable_trials > r.trials:
            text += f" Some larger sizes dip below that; from {r.stable_trials:,} on, none does."
        facts.append(("Power", text))
    elif (fair := r.rate_with_support(0.8)) is not None:
        side = "less" if claim.is_below else "more"
        facts.append(
            (
                "Power",
                "For support 4 times in 5, the true rate must be "
                f"{rate(fair, abs(fair - claim.threshold))} or {side}.",
            )
        )
    if r.assurance is not None:
        basis = "what is believed and the data so far" if r.so_far["trials"] else "what is believed"
        facts.append(
            ("Assurance", f"Given {basis}, the chance of support is {chance(r.assurance)}.")
        )
    if r.classical_trials is not None:
        facts.append(
            (
                "Classical",
                f"The exact binomial test at {setting(r.asked.tau)} confidence takes "
                f"{counted(r.classical_trials, 'trial')}.",
            )
        )
    return facts


def _stopping_table(r: Plan) -> Table:
    good, bad = ("or fewer", "or more") if r.asked.claim.is_below else ("or more", "or fewer")

    def cells(name: str, side: str) -> list[str]:
        counts = (getattr(look, name) for look in r.looks)
        return [
            "-" if k is None else "0" if (k, side) == (0, "or fewer") else f"{k:,} {side}"
            for k in counts
        ]

    columns = {
        "After trials": [f"{look.trials:,}" for look in r.looks],
        "Stop: supported": cells("support_at", good),
        "Stop: refuted": cells("refute_at", bad),
    }
    if any(look.futile_at is not None for look in r.looks):
        columns["Stop: futile"] = cells("futile_at", bad)
    return Table.of(columns, "Stop when the events so far are:")


def _charts(r: Plan) -> list[Chart]:
    threshold = r.asked.claim.threshold
    steep = [end for share in (0.995, 0.005) if (end := r.rate_with_support(share)) is not None]
    chart = operating_chart(
        r.design.support_at,
        "True rate",
        Marker(threshold, f"Threshold: {percent_text(threshold)}"),
        r.false_support,
        steep if len(steep) == 2 else [*steep, threshold / 2, (1 + threshold) / 2],
        r.rates,
    )
    return [chart]
