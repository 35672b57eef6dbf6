"""A plan's headline: the rule in a sentence or, with data so far, whether to stop or go on."""

from howsure.analyses.plan.result import Look, Plan
from howsure.display.blocks import Headline
from howsure.display.formats import counted, number

PADDING_MAY_NOT_DECIDE = (
    "Where the data alone would choose otherwise, the test stops undecided. To avoid that, say "
    "what is known with --prior."
)


def headline(r: Plan) -> Headline:
    if r.status is not None and r.judges_itself:
        if r.status == "go_on":
            return Headline(_go_on(r), "undecided")
        return Headline(_stop(r), r.status if r.status in ("supported", "undecided") else "refuted")
    if not r.design.can_pass:
        return Headline(
            f"This test cannot succeed: no outcome of {counted(r.trials, 'trial')} would support "
            f"that {the_claim(r)}. Use --allow or --power to size it.",
            "warning",
        )
    return Headline(_rule(r))


def or_better(r: Plan, events: int) -> str:
    return _or_beyond(events, fewer=r.rule.claim.is_below)


def or_worse(r: Plan, events: int) -> str:
    return _or_beyond(events, fewer=not r.rule.claim.is_below)


def _or_beyond(count: int, *, fewer: bool) -> str:
    return "0" if fewer and not count else f"{count:,} or {'fewer' if fewer else 'more'}"


def the_claim(r: Plan) -> str:
    name = "lot's rate" if r.lot else "rate"
    return f"the {name} is {r.rule.claim.words}"


def _rule(r: Plan) -> str:
    done, accept, size = (
        r.progress.trials,
        f"accept that {the_claim(r)}",
        counted(r.trials, "trial"),
    )
    if r.method == "cheapest":
        return f"Test {_until_it_stops(r)}"
    if r.method == "two_stage":
        first = r.look(0)
        return (
            f"Run {counted(first.trials, 'trial')}, and give up if the events are "
            f"{or_worse(r, first.futile_at or 0)}. Otherwise go on to {r.trials:,} in "
            f"all, and {accept} if they are {or_better(r, r.boundary or 0)}."
        )
    if (looks := len(r.design.trials)) > 1:
        return (
            f"Run up to {size}, with {looks} looks. Stop at the first look that reaches a "
            f"count in the table; {accept} only if it is a supporting count."
        )
    run = f"Run {r.trials - done:,} more, to {size} in all" if done else f"Run {size}"
    if r.cannot_fail:
        if r.trials == done:
            supports = "the data so far already support" if done else "the prior already supports"
            return f"No more trials are needed: {supports} that {the_claim(r)}."
        given = "the data so far" if done else "the prior"
        return f"{run}; {accept} whatever happens, because of {given}."
    allowed = int(r.design.support[-1])
    if r.rule.claim.is_below:
        some = f"at most {counted(allowed, 'is an event', 'are events')}"
        return f"{run}; {accept} if {some if allowed else 'none is an event'}."
    passing = f"at least {r.boundary:,}" if allowed else "all"
    return f"{run}; {accept} if {passing} pass (are events)."


def _pace(r: Plan) -> str:
    return "one at a time" if r.batch == 1 else f"in batches of {r.batch:,}"


def _until_it_stops(r: Plan) -> str:
    more = (r.expected_trials or 0) - r.progress.trials
    return (
        f"{_pace(r)}, and stop as soon as the table says so. "
        f"Expect about {number(more)}{' more' * bool(r.progress.trials)} trials and a cost of "
        f"{number(r.expected_cost or 0)}, against {number(r.cost_now or 0)} for deciding now."
    )


def _seen(r: Plan) -> str:
    return f"{counted(r.so_far['events'], 'event')} in {counted(r.progress.trials, 'trial')}"


def _stopping_counts(r: Plan, look: Look) -> str:
    """Such as 'accepts with 8 or more events and stops with 4 or fewer'."""
    stop = look.refute_at if look.futile_at is None else look.futile_at
    parts = []
    if look.support_at is not None:
        parts.append(f"accepts with {or_better(r, look.support_at)} events")
    if stop is not None and look.trials < r.trials:
        parts.append(f"gives up with {or_worse(r, stop)}{' events' * (not parts)}")
    return " and ".join(parts) or "goes on whatever the count"


def _go_on(r: Plan) -> str:
    if r.method == "cheapest":
        return f"Go on: test {_until_it_stops(r)}"
    index, done = r.design.standing.look, r.progress.trials
    coming = r.look(index)
    if index and (now := r.look(index - 1)).trials == done:
        why = f"You have {_seen(r)}, and this look {_stopping_counts(r, now)}."
    else:
        why = f"You have {_seen(r)}, and the plan has no look at this size."
    settled = " It will pass however the rest turn out." * r.cannot_fail
    return (
        f"Go on: run {coming.trials - done:,} more, to {coming.trials:,} in all. {why} At "
        f"{coming.trials:,}, the plan {_stopping_counts(r, coming)}.{settled}"
    )


def _stop(r: Plan) -> str:
    look, done = r.look(r.design.standing.look), r.progress.trials
    action = f"Stop, and {'' if r.status == 'supported' else 'do not '}accept that {the_claim(r)}."
    if r.method == "cheapest":
        batches = f" {_pace(r)}" * (r.batch > 1)
        why = f"No more testing{batches} is worth its cost"
        if done in (r.size, r.lot):
            why = "No more trials can be run"
        if r.status == "undecided":
            return (
                f"Undecided: with {_seen(r)}, the data alone leave it too close to call whether "
                f"{the_claim(r)}. {why}. To decide, say what is known with --prior."
            )
        return f"{action} {why}, and this is the cheaper choice."
    if look.trials > done:
        return f"{action} With {_seen(r)}, the plan can no longer pass, however the rest turn out."
    when = "this look" if look.trials == done else f"its look at {counted(look.trials, 'trial')}"
    if r.status == "not_supported":
        needs = "no count would have passed"
        if look.support_at is not None:
            needs = f"it needed {or_better(r, look.support_at) if look.support_at else 'none'}"
        return f"{action} The plan has ended with {_seen(r)}, and {needs}."
    if r.status == "supported":
        rule = f"accepts with {or_better(r, look.support_at or 0)}"
    elif r.status == "refuted":
        rule = f"takes the claim as refuted with {or_worse(r, look.refute_at or 0)}"
    else:
        rule = f"gives up as futile with {or_worse(r, look.futile_at or 0)}"
    late = " So the test had already ended there." * (look.trials < done)
    return f"{action} You have {_seen(r)}, and at {when} the plan {rule}.{late}"
