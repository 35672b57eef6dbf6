"""A plan in words, with its table of stopping counts."""

from howsure.analyses.appraisal import at_stake_words, cost_text
from howsure.analyses.plan import words
from howsure.analyses.plan.charts import charts
from howsure.analyses.plan.result import Fixed, Plan
from howsure.call import Blank, Call
from howsure.data.options import OUTCOME_OPTIONS
from howsure.display.blocks import Block, Fact, Facts, NextStep, Table, Text, View
from howsure.display.formats import chance, counted, number, rate, setting, share
from howsure.models import binomial, lot
from howsure.parsing import percent_text
from howsure.results import wording
from howsure.results.result import describe
from howsure.results.steps import rule_arguments

_ROWS_ON_SCREEN = 20
_ABOUT_THE_DATA = {"data", "trials_column", *(each.name for each in OUTCOME_OPTIONS)}


@describe.register
def plan_view(r: Plan) -> View:
    has_ended = r.judges_itself and r.status not in (None, "go_on")
    facts = _cost_facts(r, r.expected_cost or 0, r.best_fixed) if r.best_fixed else []
    if not has_ended:
        facts += _facts(r)
    answer: list[Block] = [Facts(facts)] if facts else []
    figures: list[Block] = []
    if len(r.design.trials) > 1:
        figures.append(_rule_table(r) if r.costs else _stopping_table(r))
    if r.operating and not has_ended:
        figures.append(_operating_table(r))
    return View(
        f"A test of whether {words.the_claim(r)}",
        words.headline(r),
        lambda: charts(r),
        answer=answer if has_ended else [*answer, *_how_to_judge(r)],
        figures=figures,
        prior=[_prior(r)],
        assumptions=_assumptions(r),
    )


def _how_to_judge(r: Plan) -> list[Block]:
    sequential = len(r.design.trials) > 1
    counts = Blank(f"EVENTS/{'TRIALS' if sequential else r.trials}")
    if r.judges_itself:
        asked = r.call.arguments if r.call else {}
        same = {key: value for key, value in asked.items() if key not in _ABOUT_THE_DATA}
        call = Call("plan", {"data": counts, **same})
    else:
        call = Call("decide", {"data": counts, **rule_arguments(r.design.rule)})
    lead = "Judge each look" if sequential else "Judge it"
    return [Text(f"{lead} like this, with your own count{'s' * sequential}:"), NextStep(call)]


def _prior(r: Plan) -> Text:
    text = wording.prior_sentence(r.prior)
    if r.belief is not None and r.belief is not r.prior:
        text += " " + wording.prior_sentence(r.belief, "The belief")
    if r.tau is None:
        text += " It has no part in which counts pass."
    if r.design.undecided and not r.design.has_stopped:
        text += f" {words.PADDING_MAY_NOT_DECIDE}"
    return Text(text, detail=r.prior.is_default and r.belief in (None, r.prior) and not r.costs)


def _assumptions(r: Plan) -> tuple[str, ...]:
    own = ["The test is run as planned. To look more often than that, use monitor."]
    if r.costs:
        own = [
            "Each error costs the same however far the rate is from the threshold. The rule is the "
            "cheapest on average over the prior; it does not cap the chance of a false pass."
        ]
    elif 0 < r.design.trials[0] < r.progress.trials:
        own.append("Each earlier look was made, and said to go on.")
    usual = binomial.assumptions(r.prior)
    return *own, *(lot.assumptions(usual) if r.lot else usual)


def _at(r: Plan, true_rate: float) -> str:
    if r.lot is None:
        return f"at a true rate of {percent_text(true_rate)}"
    return f"with {counted(round(true_rate * r.lot), 'event')} in the lot of {r.lot:,}"


def _facts(r: Plan) -> list[Fact]:
    if not r.design.can_pass:
        return [("False pass", "None, since it never supports the claim.")]
    if r.cannot_fail:
        advice = " To cap that, give --max-false-support." * (not r.judges_itself)
        return [("False pass", f"Certain, if the claim is false.{advice}")]
    since = "from here on " * bool(r.progress.trials)
    limit = [r.risk] if r.risk and r.tau is None else []
    is_sure = r.lot and r.false_support in (0, 1)
    risk = share(r.false_support) if is_sure else chance(r.false_support, *limit)
    text = f"{_at(r, r.rule.edge_rate)}, the chance of a false pass {since}is {risk}"
    facts = [("False pass", f"{wording.capitalised(text)} (the consumer's risk).")]
    if r.method == "two_stage" and r.status is None:
        facts += _two_stage_facts(r)
    elif r.power is not None and r.method != "two_stage":
        facts.append(("Power", _power_words(r, r.power)))
    elif r.method == "given":
        facts += _passes_facts(r)
    elif not r.costs and (fair := r.rate_with_support(0.8)) is not None:
        facts.append(("Power", f"To pass 4 times in 5, {_good_enough(r, fair)}."))
    if r.assurance is not None:
        believed = ["what is believed"] * (r.belief is not None and not r.belief.is_default)
        basis = " and ".join(believed + ["the data so far"] * bool(r.progress.trials))
        text = f"Given {basis}, the chance of support is {chance(r.assurance)}."
        facts.append(("Assurance", text))
    if r.classical_trials is not None and r.method == "bayesian":
        test = f"exact {'hypergeometric' if r.lot else 'binomial'} test"
        confidence, size = setting(r.rule.tau), counted(r.classical_trials, "trial")
        facts.append(("Classical", f"The {test} at {confidence} confidence takes {size}."))
    return facts


def _good_enough(r: Plan, true_rate: float) -> str:
    claim = r.rule.claim
    if r.lot is not None:
        return f"the events in the lot must number {words.or_better(r, round(true_rate * r.lot))}"
    shown = rate(true_rate, abs(true_rate - claim.threshold))
    return f"the true rate must be {shown} or {'less' if claim.is_below else 'more'}"


def _power_words(r: Plan, power: float) -> str:
    rates = r.rates
    where = _at(r, rates[0]) if len(rates) else "averaged over the belief"
    text = f"This is the fewest trials with a chance of {setting(power)} or more {where}."
    if r.stable_trials and r.stable_trials > r.trials:
        text += f" Some larger sizes dip below that; from {r.stable_trials:,} on, none does."
    return text


def _passes_facts(r: Plan) -> list[Fact]:
    found = [(setting(support), at) for support, at in r.rates_for or () if at is not None]
    if r.lot is None:
        parts = [f"{support} of the time at {rate(at)}" for support, at in found]
        lead = "By true rate, it passes "
    else:
        parts = [
            f"{each} of the time with {words.or_better(r, round(at * r.lot))}" for each, at in found
        ]
        lead = "By the events in the lot, it passes at least "
    return [("Passes", f"{lead}{wording.joined(parts)}.")] if parts else []


def _two_stage_facts(r: Plan) -> list[Fact]:
    (goes_on, expected), good = r.at_the_edge, r.operating[0]
    early = (
        f"There, it gives up early {chance(1 - goes_on)} of the time, and takes "
        f"{number(expected)} trials on average."
    )
    power = chance(good.support, r.power or 0.5)
    kind, fewest = "optimal", "on average at the threshold"
    if r.minimax:
        kind, fewest = "minimax", "at its longest"
    design = (
        f"Simon's {kind} design: of those with these risks, it takes the fewest trials {fewest}. "
        f"One stage would take {r.classical_trials:,}."
    )
    return [
        ("Early stop", early),
        ("Power", wording.capitalised(f"{_at(r, good.rate)}, the chance of support is {power}.")),
        ("Design", design),
    ]


def _cost_facts(r: Plan, cost: float, best: Fixed) -> list[Fact]:
    fixed = "No test of a fixed size is worth its cost."
    if more := best.trials - r.progress.trials:
        trials = counted(more, "more trial" if r.progress.trials else "trial")
        fixed = f"The best is {trials}, at an expected cost of {number(best.expected_cost)}."
        if best.expected_cost < cost * (1 - 1e-9):
            fixed += " That beats batches this large: give a smaller --batch."
    if r.status == "undecided":
        return [("Cost", at_stake_words(cost))]
    if r.design.has_stopped:
        wrong = f"The expected cost of being wrong is {cost_text(cost)}."
        return [("Cost", wrong), *[("Fixed size", fixed)] * bool(more)]
    length = f"It takes at most {counted(r.trials, 'trial')} in all"
    if r.trials in (r.lot, r.size):
        length += ", which is the whole lot." if r.trials == r.lot else ", which is your cap."
    else:
        length += "; to allow more would change no figure here."
    if (usual := r.stops_by(0.9)) < r.trials:
        length += f" At least 9 tests in 10 stop by {usual:,}."
    return [("Fixed size", fixed), ("Length", length)]


def _operating_table(r: Plan) -> Table:
    rates = [
        f"{rate(at)} ({round(at * r.lot):,} of {r.lot:,})" if r.lot else percent_text(at)
        for at, _, _ in r.operating
    ]
    # Only in a lot, or at a rate of 0% or 100%, can a chance truly be nothing or certain.
    chances = [(share if r.lot or at in (0, 1) else chance)(each) for at, each, _ in r.operating]
    columns = {"True rate": rates, "Chance of support": chances}
    if len(r.design.trials) > 1:
        columns["Expected trials"] = [number(each.expected_trials) for each in r.operating]
    return Table.of(columns)


def _stopping_table(r: Plan) -> Table:
    columns = {"After trials": [f"{look.trials:,}" for look in r.looks]}
    for name, key, phrase in (
        ("supported", "support_at", words.or_better),
        ("refuted", "refute_at", words.or_worse),
        ("futile", "futile_at", words.or_worse),
    ):
        counts = [getattr(look, key) for look in r.looks]
        if any(count is not None for count in counts):
            columns[f"Stop: {name}"] = ["-" if k is None else phrase(r, k) for k in counts]
    return Table.of(columns, "Stop when the events so far are:")


def _rule_table(r: Plan) -> Table:
    """A row for each run of looks with the same counts."""
    runs = r.runs
    columns = ["Trials in all", "Accept", "Reject", *["Undecided"] * any(runs.undecided >= 0)]
    rows = []
    for first, last, low, high, neither in zip(*(each.tolist() for each in runs[2:]), strict=True):
        few = "-" if low < 0 else f"{low:,} or fewer" if low else "0"
        many = "-" if high < 0 else f"{high:,} or more"
        if max(low, high, neither) < 0:
            few = many = "go on"
        span = f"{first:,}" if first == last else f"{first:,} to {last:,}"
        row = (span, few, many) if runs.few_accept else (span, many, few)
        rows.append((*row, "-" if neither < 0 else f"{neither:,}")[: len(columns)])
    caption = f"Stop when the {'events' if runs.of_events else 'non-events'} in all are"
    if len(rows) > _ROWS_ON_SCREEN:
        caption += " (--report and --out give the whole rule)"
    return Table(columns, rows, f"{caption}:", on_screen=_ROWS_ON_SCREEN)
