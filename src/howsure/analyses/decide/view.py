"""A decision in words and charts."""

import numpy as np

from howsure.analyses.decide.next_view import action_with_costs, advice, gain_chart, with_next_step
from howsure.analyses.decide.result import Decision
from howsure.analyses.estimate import view as estimate
from howsure.decision.claim import end_text
from howsure.display.blocks import Block, Headline, Table, Text, View
from howsure.display.chart import Axis, Chart, Curve, Dots, Layer, Marker
from howsure.display.formats import chance, from_log, number, rate, setting, share
from howsure.results import designs, wording
from howsure.results.count_chart import counts_range
from howsure.results.imperfect_test import accuracy_words
from howsure.results.result import describe


@describe.register
def decision_view(r: Decision) -> View:
    claim, name = r.tested, estimate.rate_name(r) if r.lot or r.test else "rate"
    lead, _ = advice(r) or (r.verdict.capitalize(), "")
    title = f"{lead}: a chance of {_chance(r)} that the {name} is {claim.words}"
    facts = [("Action", _action(r)), ("Rate", _estimate(r))]
    facts += [("Classical", text) for text in estimate.classical_limit(r)]
    if judge := designs.judge_words(r.design):
        facts.append(("Judge", judge))
    if r.test:
        facts.append(("Test", accuracy_words(r.test)))
    return View(
        f"Is the {name} {claim.words}?",
        _headline(r),
        lambda: [estimate.rate_chart(r, title, claim), *gain_chart(r), *_strength_chart(r)],
        answer=with_next_step(r, facts),
        figures=_evidence(r),
        prior=[] if r.is_certain else [*_sensitivity(r), *estimate.weight_shifts(r)],
        assumptions=r.model.assumptions,
    )


def _chance(r: Decision, probability: float | None = None) -> str:
    if r.is_certain:
        return share(r.probability)
    return chance(r.probability if probability is None else probability, r.tau, 1 - r.tau)


def _headline(r: Decision) -> Headline:
    if not r.trials and r.prior.is_default:
        return Headline("Undecided: there are no trials yet, and no prior was given.", "undecided")
    claim = f"the {estimate.rate_name(r)} is {r.tested.words}"
    if r.lot:
        claim += f" ({estimate.claim_in_counts(r.tested, r.lot.size)} in {r.lot.size:,})"
    text = wording.verdict_words(r.verdict, claim, r.probability, r.tau)
    if r.is_certain:
        truth = "certain" if r.probability else "impossible"
        reason = "All of it was counted" if r.is_full_count else "The rest cannot change that"
        text = f"{r.verdict.capitalize()}: it is {truth} that {claim}. {reason}."
    if costed := advice(r):
        text = f"{''.join(costed)} The chance that {claim} is {_chance(r)}."
    return Headline(text, "undecided" if r.more_data_pay else wording.as_verdict(r.verdict))


def _action(r: Decision) -> str:
    if r.is_certain:
        return "Act on the claim." if r.probability else "Hold back."
    if r.value:
        return action_with_costs(r)
    chances, choices = (r.probability, r.complement), ("act on the claim", "hold back")
    return wording.action_words(r.verdict, chances, r.tau, *choices, held=r.holds_gate)


def _estimate(r: Decision) -> str:
    if r.is_full_count:
        return f"Exactly {wording.counts_words(r.events, r.trials)}."
    interval = wording.interval_words(r.level, r.interval, r.lower, r.upper)
    if r.lot:
        interval += f", or {counts_range(r.interval, r.lot.lower, r.lot.upper)}"
    text = f"About {rate(r.mean, r.upper - r.lower)} ({interval}), {estimate.basis(r)}."
    is_puzzling = r.verdict != "undecided" and r.interval == "central" and not r.value
    if r.interval_straddles and is_puzzling and not r.tested.is_range:
        text += " " + wording.one_sided_words(r.level, end_text(r.tested.threshold))
    return text


def _evidence(r: Decision) -> list[Block]:
    if (factor := r.bayes_factor) is None:
        return []
    point = f"exactly {end_text(r.tested.threshold)}"
    reading = wording.evidence_words(factor.log_bf10, point)
    text = (
        f"Bayes factor, prior against a rate of {point}: {from_log(factor.log_bf10)} (one-sided "
        f"{from_log(factor.log_bf_claim)}), so {reading}. The chance that it is not {point} goes "
        f"from {setting(factor.prior_h1)} to {chance(factor.posterior_h1)}."
    )
    text += wording.different_question_words(factor.log_bf10, r.probability)
    # Under a flat prior this mostly measures the prior's width, and misleads beside a verdict.
    return [Text(text, detail=not r.prior.is_informative)]


def _sensitivity(r: Decision) -> list[Block]:
    roles = {"given": " (yours)", "a tenth": " (1/10 as strong)", "ten times": " (10x as strong)"}
    rows = [
        (
            "none (flat)"
            if row.prior.is_default
            else wording.prior_name(row.prior) + roles.get(row.role, ""),
            _chance(r, row.probability),
            row.verdict,
            *([] if row.log_bf10 is None or r.prior.is_default else [from_log(row.log_bf10)]),
        )
        for row in r.sensitivity
    ]
    columns = ("Prior", "Chance of claim", "Verdict", "Bayes factor")
    detail = r.prior.is_default and not r.dissenting_priors
    table = Table(columns[: len(rows[0])], rows, text_columns=(0, 2), detail=detail)
    return [table, Text(_robustness(r), detail=detail)]


def _robustness(r: Decision) -> str:
    text = "The verdict is the same under all of these priors."
    if others := r.dissenting_priors:
        verb = "gives" if others == 1 else "give"
        text = f"The verdict depends on the prior: {others} of these {verb} another."
    if r.tipping_strength is not None:
        worth = f"{wording.in_trials(r.tipping_strength)}, not {number(r.prior.strength)}"
        text += f" It would change if your prior were worth {worth}."
    elif r.strength_limits and not r.judgement.objections and not others:
        text += " It is also the same however weak or strong your prior is made."
    return text


def _strength_chart(r: Decision) -> list[Chart]:
    if not r.strength_limits:
        return []
    own, tip = r.prior.strength, r.tipping_strength
    weakest, strongest = r.strength_limits
    low = max(min(own / 100, (tip or own) / 3), weakest)
    high = min(max(own * 100, (tip or own) * 3), strongest)
    strengths = np.geomspace(low, high, 200)
    chances = r.probability_at_strength(strengths)
    layers: list[Layer] = [
        Curve(strengths, chances, f"Priors with mean {rate(r.prior.mean)}"),
        Dots(own, r.probability, f"Yours: worth {wording.in_trials(own)}"),
        Marker(r.tau, f"Needed to support: {setting(r.tau)}", upright=False),
    ]
    if r.tau > 0.5:
        label = f"Refuted at {setting(1 - r.tau)} or less"
        layers.append(Curve([low, high], np.full(2, 1 - r.tau), label, "third"))
    if tip is not None:
        at_tip = r.probability_at_strength(np.array([tip]))
        layers.append(Dots(tip, at_tip, f"The verdict changes at {number(tip)}", "second"))
    return [
        Chart(
            "How much the answer depends on the prior's strength",
            Axis("The prior's worth in trials", limits=(low, high), log=True),
            Axis(f"Chance that the rate is {r.tested.words}", "rate", (-0.03, 1.03)),
            layers,
            f"The chance of the claim goes from {chance(chances[0])} with a prior worth "
            f"{wording.in_trials(low)} to {chance(chances[-1])} with one worth {number(high)}.",
        )
    ]
