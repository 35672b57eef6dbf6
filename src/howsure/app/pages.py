"""A page for each question."""

import re
from dataclasses import replace
from typing import Any

from howsure.app.form import Field, Page, Values, prior_builder
from howsure.counts import Counts, parse_counts, parse_many_counts
from howsure.data.counting.scores import typed_scores
from howsure.parsing import blame, parse_whole

_COUNTS = Field("count", "Events", half=True), Field("size", "Trials", half=True)
_CLAIM = Field("claim", "Claim", "", "Such as p < 2% or p > 90%.")
_TAU = Field("tau", "How sure is sure enough", "95", kind="percent", slider=(50, 99, 1))
_LEVEL = Field("level", "Interval", "95", kind="percent", slider=(50, 99, 1))
_INTERVAL = Field(
    "interval",
    "Kind of interval",
    "central",
    kind="choice",
    choices={"central": "Central", "hdi": "Highest density"},
)
_COSTS = (
    Field(
        "cost_wrong_support",
        "Cost of acting on a false claim",
        help="With the next, this sets how sure is sure enough.",
    ),
    Field("cost_missed_support", "Cost of missing a true claim"),
)
_BETTER = Field(
    "better",
    "Which is better",
    "higher",
    kind="choice",
    choices={"higher": "A higher rate", "lower": "A lower rate"},
)
_MARGIN = Field(
    "margin", "Margin", "", "How much better it must be. With -2%, it may be that much worse."
)
_CONTROL_PRIOR = Field(
    "control_prior", "A prior for the control alone", "", "Such as history(40/400)."
)
_OUTCOMES = "outcome", "event", "missing", "events", "trials"

_FRAUD = {
    "count": "7",
    "size": "400",
    "claim": "p < 2%",
    "tau": "90",
    "level": "90",
    "prior_kind": "mean",
}
_LAUNCHES = {"count": "6", "size": "9", "claim": "p > 50%", "prior_kind": "history"}


def _one_rate(values: Values) -> dict[str, Any]:
    with blame("count"):
        events = parse_whole(values["count"], "the events")
    with blame("size"):
        trials = parse_whole(values["size"], "the trials")
    with blame("data"):
        return {"data": Counts(events, trials)}


@blame("data")
def _so_far(values: Values) -> dict[str, Any]:
    return {"data": parse_counts(values["data"])} if values["data"].strip() else {}


def _groups(values: Values) -> dict[str, Any]:
    return {"data": [line.strip() for line in values["data"].splitlines() if line.strip()]}


@blame("data")
def _batches(values: Values) -> dict[str, Any]:
    batches = [each.strip(",;") for each in re.split(r"\s+|[,;](?=\d+/)", values["data"].strip())]
    parse_many_counts(batches)
    return {"data": batches}


def _scores(values: Values) -> dict[str, Any]:
    labels = values["label"].replace(",", " ").split()
    return {"scores": typed_scores(values["scores"])} | ({"label": labels} if labels else {})


def _when(design: str, field: Field) -> Field:
    return replace(field, when=("design", [design]))


_ALL = (
    Page(
        "decide",
        "Decide",
        "Does the claim hold, and what do I risk by acting now?",
        typed=_COUNTS,
        data=_one_rate,
        fields=(replace(_CLAIM, help="Such as p < 2%, p > 90% or 45% < p < 55%."), _TAU),
        prior=prior_builder(pooled=True),
        more=(_LEVEL, _INTERVAL, *_COSTS),
        examples={"Fraud": _FRAUD, "Launches": _LAUNCHES},
        columns=(*_OUTCOMES, "by"),
    ),
    Page(
        "estimate",
        "Estimate",
        "What is the rate?",
        typed=_COUNTS,
        data=_one_rate,
        fields=(_LEVEL, _INTERVAL),
        prior=prior_builder(pooled=True),
        more=(),
        examples={"Launches": _LAUNCHES, "Fraud": _FRAUD},
        columns=(*_OUTCOMES, "by"),
    ),
    Page(
        "compare",
        "Compare",
        "Which rate is higher, and by how much?",
        typed=(Field("data", "Groups", "", "One per line, as NAME=EVENTS/TRIALS.", "lines"),),
        data=_groups,
        fields=(_BETTER, _MARGIN, _TAU),
        prior=prior_builder(),
        more=(
            Field("control", "The control's name", "", "By default, the first group."),
            Field("equivalent", "Count as equivalent within", "", "Such as 1%."),
            _CONTROL_PRIOR,
            _LEVEL,
        ),
        examples={
            "A/B test": {"data": "A=100/1000\nB=120/1000"},
            "Three fraud rules": {
                "data": "today=60/4000\nstrict=31/4000\nlearned=44/4000",
                "better": "lower",
            },
            "No worse than before": {"data": "old=912/1000\nnew=921/1000", "margin": "-2%"},
        },
        columns=(*_OUTCOMES, "by", "second_outcome", "paired"),
    ),
    Page(
        "plan",
        "Plan",
        "How many trials do I need, and how does that test behave?",
        typed=(Field("data", "Events/trials so far", "", "If the test has begun."),),
        data=_so_far,
        fields=(
            _CLAIM,
            Field(
                "design",
                "Size the test by",
                "allow",
                kind="choice",
                choices={
                    "allow": "The failures it may have",
                    "power": "Its chance of support",
                    "trials": "A given number of trials",
                    "looks": "Looks along the way",
                },
            ),
            _when("allow", Field("allow", "Outcomes that may go against the claim", "0")),
            _when(
                "power",
                Field("power", "Chance of support", "80", kind="percent", slider=(50, 99, 1)),
            ),
            _when("trials", Field("trials", "Trials in all", "100")),
            _when("looks", Field("looks", "Look after this many trials", "10, 20, 30")),
            _when(
                "looks",
                Field(
                    "futility", "Give up when the chance of support is under", "", "Such as 10%."
                ),
            ),
            Field("at", "True rates to try it at", "", "Such as 95%, 99%."),
            _TAU,
        ),
        prior=prior_builder(),
        more=(
            Field("max_false_support", "Most false support to accept", "", "Such as 5%."),
            Field("belief", "What you really expect", "", "As a prior, for the assurance."),
        ),
        examples={
            "Reliability demonstration": {"claim": "p > 90%", "allow": "1", "at": "95%, 99%"},
            "Fraud audit": _FRAUD | {"design": "power", "at": "1%"},
            "Interim looks": {"claim": "p > 20%", "design": "looks", "at": "20%, 40%"},
        },
    ),
    Page(
        "plan-compare",
        "Plan two groups",
        "How many trials does a test of two groups need?",
        typed=(),
        data=lambda _: {},
        fields=(
            Field("baseline", "Control's true rate", half=True),
            Field("at", "The other's", half=True),
            Field(
                "design",
                "Size the test by",
                "power",
                kind="choice",
                choices={"power": "Its chance of support", "trials": "A given number of trials"},
            ),
            _when(
                "power",
                Field("power", "Chance of support", "80", kind="percent", slider=(50, 99, 1)),
            ),
            _when("trials", Field("trials", "Trials in each group", "1000")),
            _BETTER,
            _MARGIN,
            _TAU,
        ),
        prior=prior_builder(),
        more=(Field("control_trials", "Trials in the control, if different"), _CONTROL_PRIOR),
        examples={
            "A/B test": {"baseline": "10%", "at": "12%"},
            "A small lift": {"baseline": "2%", "at": "2.1%"},
        },
    ),
    Page(
        "monitor",
        "Monitor",
        "Can I stop yet, however often I look?",
        typed=(
            Field(
                "data",
                "Batches, in order",
                "",
                "Each batch's own EVENTS/TRIALS, with spaces between.",
                "lines",
            ),
        ),
        data=_batches,
        fields=(_CLAIM, _TAU),
        prior=prior_builder(),
        more=(),
        examples={
            "Daily fraud counts": {
                "data": "2/200 1/200 3/200 1/200 2/200 1/200 2/200 1/200",
                "claim": "p < 2%",
            },
            "A rate that changes": {
                "data": "1/200 0/200 1/200 1/200 14/200 17/200",
                "claim": "p < 2%",
            },
        },
        columns=(*_OUTCOMES, "order"),
    ),
    Page(
        "score",
        "Score",
        "How often are my case-by-case decisions wrong?",
        typed=(
            Field("scores", "Scores", "", "Each case's probability, with spaces between.", "lines"),
            Field("label", "True outcomes, if known", "", "A 1 or 0 for each score."),
        ),
        data=_scores,
        fields=(
            Field(
                "rule",
                "Flag cases by",
                "threshold",
                kind="choice",
                choices={"threshold": "A threshold", "costs": "The costs of each error"},
            ),
            Field(
                "threshold",
                "Flag scores from",
                "25",
                kind="percent",
                when=("rule", ["threshold"]),
            ),
            Field(
                "cost_false_positive",
                "Cost of a false flag",
                "1",
                when=("rule", ["costs"]),
                half=True,
            ),
            Field(
                "cost_false_negative", "Cost of a miss", "3", when=("rule", ["costs"]), half=True
            ),
            Field(
                "cost_review",
                "Cost of a review by a person",
                "",
                "Optional.",
                when=("rule", ["costs"]),
            ),
        ),
        prior=(),
        more=(_LEVEL,),
        examples={
            "Ten payments": {"scores": "0.03 0.08 0.12 0.19 0.27 0.44 0.61 0.74 0.86 0.93"},
            "With costs and review": {
                "scores": "0.03 0.08 0.12 0.19 0.27 0.44 0.61 0.74 0.86 0.93",
                "rule": "costs",
                "cost_review": "0.4",
            },
        },
        columns=("score", "label", "event", "missing", "by"),
    ),
)

PAGES = {page.name: page for page in _ALL}


def page_named(name: object) -> Page:
    return PAGES.get(str(name), _ALL[0])
