"""What to do after a decision: with costs, what pays; without, what would settle it."""

from howsure.analyses.appraisal import ValueOfData, at_stake_words, cost_text
from howsure.analyses.decide.result import Decision
from howsure.call import Call, shell_word
from howsure.decision.designs.value import DecisionCosts
from howsure.display.blocks import Block, Fact, Facts, NextStep, Text
from howsure.display.chart import Axis, Chart, Curve, Dots, Layer, Marker
from howsure.display.formats import chance, counted
from howsure.options import Typed
from howsure.results import designs
from howsure.results.imperfect_test import narrowing_words
from howsure.results.steps import rule_arguments


def with_next_step(r: Decision, facts: list[Fact]) -> list[Block]:
    # Where a check on the rows stands in the way, the headline has said what to do.
    is_open = r.verdict == "undecided" and not any(each.advice for each in r.judgement.objections)
    if r.is_certain or not (r.value or is_open):
        return [Facts(facts)]
    if first := _design_first(r):
        return [Facts([*facts, ("Next", first)])]
    if r.value and r.costs:
        return _with_value(r, r.value, r.costs, facts)
    if r.test or r.outlook is None:
        return [Facts([*facts, ("Next", _without_outlook(r))])]
    more, supported, refuted = r.outlook
    size = designs.more_units_words(r.design, more) if r.design else counted(more, "more trial")
    if r.lot and r.trials + more == r.lot.size:
        size += ", which is all the rest of the lot"
    outcomes = ("supported", supported), ("refuted", refuted)
    ways = " or ".join(f"{verdict} ({chance(each)})" for verdict, each in outcomes if each >= 0.001)
    text = f"After {size}, the claim would probably be {ways}."
    if r.design or r.tested.is_range:
        repeats = designs.repeats_words(r.design, more) if r.design else ""
        return [Facts([*facts, ("Next", f"{text} {repeats}".strip())])]
    blocks: list[Block] = [
        Facts([*facts, ("Next", f"{text} To plan that test:")]),
        NextStep(Call("plan", _plan_arguments(r) | {"trials": r.trials + more})),
    ]
    if r.clean_trials is None or r.clean_chance is None:
        return blocks
    run = "with no event" if r.tested.is_below else "with an event every time"
    shortest = (
        f"The shortest way to support is {counted(r.clean_trials, 'more trial')} {run}, which has "
        f"a chance of {chance(r.clean_chance)}."
    )
    return [*blocks, Text(shortest, detail=True)]


def _design_first(r: Decision) -> str:
    """A size worked out from trials that are not independent would be far too small."""
    for check in r.problem.counts.checks:
        if check.column:
            fix = f"--{check.option} {shell_word(check.column)}"
            return f"Before you size a larger test, add {fix}, which the rows suggest."
    return ""


def _without_outlook(r: Decision) -> str:
    if r.test:
        return narrowing_words(r.test)
    if r.lot and r.design:
        return "Check more of the lot, from other clusters if there are any."
    return "No test within reach is likely to settle this. Decide on what is known now."


def _plan_arguments(r: Decision) -> dict[str, Typed]:
    return {"data": f"{r.events}/{r.trials}", **rule_arguments(r.rule)}


def action_with_costs(r: Decision) -> str:
    assert r.appraisal
    value = r.appraisal.value
    costs = (
        f"acting on the claim is expected to cost {cost_text(value.cost_of_acting)} in errors, and "
        f"holding back {cost_text(value.cost_of_holding)}."
    )
    return f"Test more. If you must decide now, {costs}" if r.more_data_pay else costs.capitalize()


def advice(r: Decision) -> tuple[str, str] | None:
    """With a cost for each trial: what to do, and why. None where a warning stands in the way."""
    if not r.value or r.is_certain:
        return None
    if _design_first(r):
        return ("Test more", ": that looks worth its cost.") if r.more_data_pay else None
    if more := r.value.more_trials:
        saving = f"That is expected to save {cost_text(r.value.gain)}, after paying for them."
        return f"Run {counted(more, 'more trial')}", f". {saving}"
    if r.gain_by_stopping_early:
        return "Test more, by a rule that may stop early", (
            f". That is expected to save at least {cost_text(r.gain_by_stopping_early)}, though no "
            "test of a fixed size is worth its cost."
        )
    if r.judgement.objections or (r.verdict == "supported" and r.holds_gate):
        return None
    if r.verdict == "undecided" and (check := r.supporting_check):
        return "Undecided", (
            f": holding back looks cheaper, but {check.reading}, acting does. No further test of "
            "a fixed size is worth its cost. To decide, say what is known with --prior."
        )
    action = "Act on the claim now" if r.verdict == "supported" else "Hold back now"
    return action, ": no further test of a fixed size is worth its cost."


def _with_value(
    r: Decision, value: ValueOfData, costs: DecisionCosts, facts: list[Fact]
) -> list[Block]:
    cost_now, more, gain = value
    text = at_stake_words(cost_now)
    if more:
        spent = more * costs.trial
        text = (
            f"The {counted(more, 'trial')} would cost {cost_text(spent)}, and cut the expected "
            f"cost of errors by {cost_text(gain + spent)}. {text}"
        )
    elif not advice(r):
        text += " At this chance, no further test of a fixed size is worth its cost."
    facts = [*facts, ("Value", text)]
    if not r.more_data_pay or r.design or r.tested.is_range:
        return [Facts(facts)]
    arguments = _plan_arguments(r)
    arguments.pop("tau", None)
    names = "cost_wrong_support", "cost_missed_support", "cost_trial"
    rule = "A rule that may stop early saves at least as much. For the cheapest one:"
    return [
        Facts([*facts, ("Next", rule if more else "For the cheapest rule for stopping:")]),
        NextStep(Call("plan", arguments | dict(zip(names, costs, strict=True)))),
    ]


def gain_chart(r: Decision) -> list[Chart]:
    if not r.appraisal or not r.value or r.is_certain:
        return []
    (sizes, gains), (cost_now, more, gain) = r.appraisal.curve(), r.value
    best = f"Best: {counted(more, 'more trial')}, to save {cost_text(gain)}"
    layers: list[Layer] = [
        Curve(sizes, gains, "Expected saving, after paying for the trials"),
        Marker(0, "Deciding now", upright=False),
        Dots(more, gain, best if more else "Best: no more trials", "second"),
    ]
    title = f"What more trials would save, of the {cost_text(cost_now)} at stake"
    alt = f"{best}." if more else "No size saves more than it costs."
    return [Chart(title, Axis("Further trials"), Axis("Expected saving"), layers, alt)]
