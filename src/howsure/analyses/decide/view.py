"""A decision in words and charts."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from howsure.decision import sensitivity
from howsure.display.blocks import Block, Command, Facts, Headline, Table, Text, View
from howsure.display.chart import Axis, Chart, Curve, Dots, Layer, Marker
from howsure.display.formats import chance, counted, from_log, number, rate, setting, span
from howsure.parsing import MAX_TRIALS, percent_text
from howsure.results import wording

if TYPE_CHECKING:
    from howsure.analyses.decide.function import BayesFactor, Decision


def decision_view(r: Decision) -> View:
    claim = r._rule.claim
    title = f"{r.verdict.capitalize()}: a chance of {_chance(r)} that the rate is {claim.words}"
    answer: list[Block] = [
        Facts(
            [
                ("Risk", wording.risk_words(r.verdict, r.probability, r.complement, r.tau)),
                ("Rate", _estimate(r)),
                *_next_step(r),
            ]
        )
    ]
    if r.verdict == "undecided" and not claim.is_range and r.trials < MAX_TRIALS:
        size = min(max(2 * r.trials, r.trials + 2 * (r.clean_trials or 0), 10), MAX_TRIALS)
        options = wording.rule_options(r._rule)
        answer.append(
            Command(["howsure", "plan", f"{r.events}/{r.trials}", *options, "--trials", str(size)])
        )
    return View(
        f"Is the rate {claim.words}?",
        _headline(r),
        lambda: [r._chart(title, claim), *_strength_chart(r)],
        answer=answer,
        figures=_evidence(r, r.bayes_factor) if r.bayes_factor else [],
        prior=[_sensitivity(r), Text(_robustness(r)), *r._weight_shift()],
        notes=wording.texts(r.notes, besides=wording.IN_THE_HEADLINE),
        assumptions=wording.assumptions(r.prior),
    )


def _chance(r: Decision, probability: float | None = None) -> str:
    return chance(r.probability if probability is None else probability, r.tau, 1 - r.tau)


def _headline(r: Decision) -> Headline:
    if not r.trials and r.prior.is_default:
        return Headline("Undecided: there are no trials yet, and no prior was given.", "undecided")
    text = wording.verdict_words(
        r.verdict, f"the rate is {r._rule.claim.words}", r.probability, r.tau
    )
    return wording.headline(text, r.verdict, r.notes)


def _estimate(r: Decision) -> str:
    data = wording.counts_words(r.events, r.trials)
    prior = "no prior" if r.prior.is_default else f"a prior mean of {rate(r.prior.mean)}"
    kind = " highest-density" if r.interval == "hdi" else ""
    return (
        f"About {rate(r.mean, r.upper - r.lower)} ({setting(r.level)}{kind} interval "
        f"{span(r.lower, r.upper)}), from {data} and {prior}."
    )


def _next_step(r: Decision) -> list[tuple[str, str]]:
    if r.verdict != "undecided":
        return []
    if r._rule.claim.is_range:
        return [("Next", "Get more data: it will narrow the interval, inside the range or out.")]
    if r.clean_trials is None or r.clean_chance is None:
        return [("Next", "No run of up to 1e12 trials would support it.")]
    run = wording.clean_run(r._rule.claim)
    return [
        (
            "Next",
            f"Not supported yet. {counted(r.clean_trials, 'more trial')} {run} would do it; the "
            f"chance of such a run is {chance(r.clean_chance)}. To weigh a longer test:",
        )
    ]


def _evidence(r: Decision, factor: BayesFactor) -> list[Block]:
    point = f"exactly {percent_text(r._rule.claim.threshold)}"
    reading = wording.evidence_words(factor.log_bf10, point)
    text = (
        f"Bayes factor, prior against a rate of {point}: {from_log(factor.log_bf10)} (one-sided "
        f"{from_log(factor.log_bf_claim)}), so {reading}. The chance that it is not {point} goes "
        f"from {setting(factor.prior_h1)} to {chance(factor.posterior_h1)}."
    )
    return [Text(text + wording.points_away(factor.log_bf10, r.probability))]


def _sensitivity(r: Decision) -> Table:
    roles = {"given": " (yours)", "a tenth": " (1/10 as strong)", "ten times": " (10x as strong)"}
    rows = [
        (
            "none (flat)"
            if row.prior.is_default
            else wording.prior_name(row.prior) + roles.get(row.role, ""),
            _chance(r, row.probability),
            row.verdict,
            *([] if row.log_bf10 is None else [from_log(row.log_bf10)]),
        )
        for row in r.sensitivity
    ]
    columns = ("Prior", "Chance of claim", "Verdict", "Bayes factor")
    return Table(columns[: len(rows[0])], rows, text_columns=(0, 2))


def _robustness(r: Decision) -> str:
    differing = sum(row.verdict != r.verdict for row in r.sensitivity)
    text = "The verdict survives under all of these priors."
    if differing:
        text = (
            f"The verdict does not survive: {differing} of these priors "
            f"give{'s' * (differing == 1)} another."
        )
    if r.tipping_strength is not None:
        return (
            f"{text} It tips if yours is worth {wording.in_trials(r.tipping_strength)}, not "
            f"{number(r.prior.strength)}."
        )
    return (
        f"{text} No strength of yours changes it." if r._has_strength and not r._withheld else text
    )


def _strength_chart(r: Decision) -> list[Chart]:
    if not r._has_strength:
        return []
    own, tip = r.prior.strength, r.tipping_strength
    weakest, strongest = sensitivity.strength_limits(r.prior)
    low = max(min(own / 100, (tip or own) / 3), weakest)
    high = min(max(own * 100, (tip or own) * 3), strongest)
    strengths = np.geomspace(low, high, 200)
    chances = sensitivity.probability_at_strength(r._rule, r.events, r.trials, strengths)
    layers: list[Layer] = [
        Curve(strengths, chances, f"Priors with mean {rate(r.prior.mean)}"),
        Dots(own, r.probability, f"Yours: worth {wording.in_trials(own)}"),
        Marker(r.tau, f"Needed to support: {setting(r.tau)}", upright=False),
    ]
    if r.tau > 0.5:
        refuting = np.full(2, 1 - r.tau)
        layers.append(
            Curve([low, high], refuting, f"Refuted at {setting(1 - r.tau)} or less", "third")
        )
    if tip is not None:
        at_tip = sensitivity.probability_at_strength(r._rule, r.events, r.trials, np.array([tip]))
        layers.append(Dots(tip, at_tip, f"The verdict tips at {number(tip)}", "second"))
    return [
        Chart(
            "How much the answer depends on the prior's strength",
            Axis("The prior's worth in trials", limits=(low, high), log=True),
            Axis(f"Chance that the rate is {r._rule.claim.words}", "rate", (-0.03, 1.03)),
            layers,
            f"The chance of the claim goes from {chance(chances[0])} with a prior worth "
            f"{wording.in_trials(low)} to {chance(chances[-1])} with one worth {number(high)}.",
        )
    ]
