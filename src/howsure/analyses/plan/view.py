"""A plan in words, its table of stopping counts, and its operating characteristic."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy.special import expit

from howsure.display.blocks import Block, Command, Facts, Headline, Table, Text, View
from howsure.display.chart import Axis, Chart, Curve, Dots, Layer, Marker
from howsure.display.formats import chance, counted, number, rate, setting, share
from howsure.numerics.search import first_true
from howsure.parsing import percent_text
from howsure.results import wording

if TYPE_CHECKING:
    from howsure.analyses.plan.function import Plan

# The search for a rate runs over this many steps of its logit either side of zero.
_STEPS, _LOGITS_PER_STEP = 4 * 10**9, 1e-8


def plan_view(r: Plan) -> View:
    rule, sequential = r._design.rule, len(r.looks) > 1
    judge = ["howsure", "decide", f"{'EVENTS' if r.boundary is None else r.boundary}/{r.trials}"]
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
            Text(f"{lead} with this command, with your own count{'s' * sequential} in it:"),
            Command(judge + wording.rule_options(rule)),
        ],
        figures=figures,
        prior=[Text(prior)],
        notes=wording.texts(r.notes),
        assumptions=(
            "The test is run as planned. To look more often than that, use monitor.",
            *wording.assumptions(r.prior),
        ),
    )


def _share(support: float, true_rate: float) -> str:
    return share(support) if true_rate in (0, 1) else chance(support)


def _can_pass(r: Plan) -> bool:
    return bool(r._design.support.max() >= r._design.progress.against)


def _rule_words(r: Plan) -> str:
    claim, done = r._asked.claim, r._design.progress.trials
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
    allowed = int(r._design.support[-1])
    if allowed - r._design.progress.against >= r.trials - done:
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
    claim = r._asked.claim
    if not _can_pass(r):
        return [("False support", "None, since it never supports the claim.")]
    if (
        r._design.support[0] - r._design.progress.against
        >= r._design.trials[0] - r._design.progress.trials
    ):
        return [
            (
                "False support",
                "Certain, if the claim is false. To cap that, give --max-false-support.",
            )
        ]
    facts = [
        (
            "False support",
            f"At a true rate of {percent_text(claim.threshold)}, the chance of support all the "
            f"same is {chance(r.false_support)} (the consumer's risk).",
        )
    ]
    if r.power is not None:
        where = (
            f"at a true rate of {percent_text(r._rates[0])}"
            if len(r._rates)
            else "averaged over the belief"
        )
        text = f"This is the fewest trials with a chance of {setting(r.power)} or more {where}."
        if r.stable_trials and r.stable_trials > r.trials:
            text += f" Some larger sizes dip below that; from {r.stable_trials:,} on, none does."
        facts.append(("Power", text))
    elif (fair := _rate_with_support(r, 0.8)) is not None:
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
                f"The exact binomial test at {setting(r._asked.tau)} confidence takes "
                f"{counted(r.classical_trials, 'trial')}.",
            )
        )
    return facts


def _rate_with_support(r: Plan, support: float) -> float | None:
    """The true rate at which the chance of support is this much, if there is one."""
    sign = 1 if r._asked.claim.is_below else -1
    (step,) = first_true(
        lambda steps, _: r._design.support_at(expit(sign * steps * _LOGITS_PER_STEP)) < support,
        -_STEPS,
        _STEPS,
        batch=max(64 // len(r.looks), 1),
    )
    return float(expit(sign * step * _LOGITS_PER_STEP)) if abs(step) < _STEPS else None


def _stopping_table(r: Plan) -> Table:
    good, bad = ("or fewer", "or more") if r._asked.claim.is_below else ("or more", "or fewer")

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
    threshold = r._asked.claim.threshold
    steep = [end for share in (0.995, 0.005) if (end := _rate_with_support(r, share)) is not None]
    marks = [
        threshold,
        *r._rates,
        *(steep if len(steep) == 2 else [*steep, threshold / 2, (1 + threshold) / 2]),
    ]
    margin = 0.04 * (max(marks) - min(marks))
    low, high = max(min(marks) - margin, 0.0), min(max(marks) + margin, 1.0)
    rates = np.union1d(
        np.linspace(low, high, 50),
        np.linspace(min(steep, default=low), max(steep, default=high), 50),
    )
    layers: list[Layer] = [
        Curve(rates, r._design.support_at(rates)),
        Marker(threshold, f"Threshold: {percent_text(threshold)}"),
        Dots(threshold, r.false_support, f"False support: {chance(r.false_support)}", "second"),
    ]
    if r.operating:
        layers.append(
            Dots(r._rates, [each.support for each in r.operating], "The rates you asked about")
        )
    operating = Chart(
        "The chance of support, at each true rate",
        Axis("True rate", "rate", (low, high)),
        Axis("Chance of support", "rate", (-0.03, 1.03)),
        layers,
        f"At the threshold of {percent_text(threshold)}, the chance of support is "
        f"{chance(r.false_support)}.",
    )
    return [operating]
