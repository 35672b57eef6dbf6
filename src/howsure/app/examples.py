"""Each page's worked examples, as the values of its fields. Their data are made up."""

import tempfile
from functools import cache
from pathlib import Path

from howsure.app.fields import FormValues
from howsure.files import NamedFile

_PASSES = 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 3, 3, 1, 0
_BEFORE, _AFTER = "2/200 3/200 1/200 2/200 4/200 2/200", "11/200 9/200 14/200 12/200"

FILES = {
    "example-tries.csv": "question,correct\n"
    + "".join(f"q{q},{int(each < k)}\n" for q, k in enumerate(_PASSES, 1) for each in range(4)),
    "example-judge.csv": "judge,checked\n"
    + "1,1\n" * 52 + "1,0\n" * 8 + "0,0\n" * 17 + "0,1\n" * 3 + "1,\n" * 245 + "0,\n" * 75,
    "example-bands.csv": "band,events,trials,payments\n"
    "low,1,200,80000\nmiddle,9,200,12000\nhigh,41,200,1500\n",
    "example-shops.csv": "shop,events,trials\n"
    "Airport,19,410\nHarbour,2,950\nKiosk,1,12\nMarket,14,800\nStation,9,1900\n",
    "example-devices.csv": "page,device,events,trials\n"
    "old,phone,30,1000\nold,desktop,360,4000\nnew,phone,160,4000\nnew,desktop,104,1000\n",
}  # fmt: skip

_FRAUD_RULE = {
    "claim": "p < 2%",
    "tau": "90",
    "prior_kind": "mean",
    "prior_mean": "3",
    "prior_strength": "100",
}
_FRAUD = _FRAUD_RULE | {"count": "7", "size": "400", "level": "90"}
_FRAUD_WITH_COSTS = {key: text for key, text in _FRAUD.items() if key not in ("tau", "level")}
_FRAUD_WITH_COSTS |= {
    "cost_wrong_support": "5000",
    "cost_missed_support": "5000",
    "cost_trial": "1",
}
_LAUNCHES = {"count": "6", "size": "9", "prior_kind": "history", "prior_counts": "5/6"}
_PAYMENTS = {"scores": "0.03 0.08 0.12 0.19 0.27 0.44 0.61 0.74 0.86 0.93"}

EXAMPLES: dict[str, dict[str, FormValues]] = {
    "decide": {
        "Fraud": _FRAUD,
        "Launches": _LAUNCHES | {"claim": "p > 50%"},
        "Test more?": _FRAUD_WITH_COSTS,
        "A small lot": {"count": "0", "size": "50", "claim": "p < 5%", "lot": "120"},
        "An imperfect test": {
            "count": "40",
            "size": "2500",
            "claim": "p > 1%",
            "sensitivity": "90/100",
            "specificity": "396/400",
        },
        "Each shop": {"file": "example-shops.csv", "pick_by": "shop", "claim": "p < 2%"},
        "Repeated tries": {
            "file": "example-tries.csv",
            "pick_outcome": "correct",
            "pick_item": "question",
            "claim": "p > 75%",
        },
    },
    "estimate": {
        "Launches": _LAUNCHES,
        "Fraud": _FRAUD,
        "A judge's grades": {
            "file": "example-judge.csv",
            "pick_outcome": "judge",
            "pick_truth": "checked",
        },
        "A sample by risk band": {
            "file": "example-bands.csv",
            "pick_strata": "band",
            "pick_size": "payments",
        },
    },
    "compare": {
        "A/B test": {"groups": "A=100/1000\nB=120/1000"},
        "Three fraud rules": {
            "groups": "today=60/4000\nstrict=31/4000\nlearned=44/4000",
            "better": "lower",
        },
        "No worse than before": {"groups": "old=912/1000\nnew=921/1000", "margin": "-2"},
        "Leaderboard": {
            "groups": "ant=412/500\nbee=431/500\ncat=438/500\ndog=371/500",
            "control": "best",
        },
        "Different mixes": {
            "file": "example-devices.csv",
            "pick_by": "page",
            "control": "old",
            "pick_within": "device",
        },
    },
    "plan": {
        "Reliability demonstration": {"claim": "p > 90%", "allow": "1", "plan_at": "95, 99"},
        "Fraud audit": _FRAUD_RULE | {"plan_design": "power", "power": "80", "plan_at": "1"},
        "Interim looks": {
            "claim": "p > 20%",
            "plan_design": "looks",
            "looks": "10, 20, 30",
            "plan_at": "20, 40",
        },
        "Audit of a lot": {"claim": "p < 5%", "allow": "0", "false_support": "5", "lot": "80"},
        "Two stages": {
            "claim": "p > 20%",
            "plan_design": "two_stage",
            "two_stage": "expected",
            "plan_at": "40",
            "power": "80",
            "false_support": "5",
        },
        "The cheapest rule": _FRAUD_WITH_COSTS | {"plan_design": "cost"},
    },
    "plan_compare": {
        "A/B test": {"baseline": "10", "plan_compare_at": "12", "power": "80"},
        "A small lift": {"baseline": "2", "plan_compare_at": "2.1", "power": "80"},
        "The same items through both": {
            "baseline": "80",
            "plan_compare_design": "detectable",
            "plan_compare_trials": "300",
            "power": "80",
            "paired": "yes",
            "disagree": "10",
        },
    },
    "monitor": {
        "Daily fraud counts": {
            "batches": "2/200 1/200 3/200 1/200 2/200 1/200 2/200 1/200",
            "claim": "p < 2%",
        },
        "A rate that changes": {
            "batches": "1/200 0/200 1/200 1/200 14/200 17/200",
            "claim": "p < 2%",
        },
        "A running A/B test": {
            "monitor_design": "groups",
            "batches": "A=98/1000 B=121/1000\nA=103/1000 B=131/1000\nA=95/1000 B=126/1000",
            "split": "50/50",
        },
    },
    "trend": {
        "A jump": {"batches": f"{_BEFORE} {_AFTER}", "claim": "p < 2%"},
        "A steady rate": {"batches": f"{_BEFORE} {_BEFORE}"},
    },
    "predict": {
        "Returns next month": {
            "count": "2",
            "size": "60",
            "next": "500",
            "at_most": "10",
            "cost_each": "40",
        },
        "Each shop": {"file": "example-shops.csv", "pick_by": "shop", "next": "1000"},
    },
    "score": {
        "Ten payments": _PAYMENTS | {"threshold": "25"},
        "With costs and review": _PAYMENTS
        | {"cost_false_positive": "1", "cost_false_negative": "3", "cost_review": "0.4"},
    },
    "prior": {
        "A likely range": {
            "prior_kind": "range",
            "prior_low": "1",
            "prior_high": "6",
            "claim": "p < 2%",
            "prior_trials": "400",
        },
        "Earlier studies": {"prior_kind": "text", "prior_text": "studies(23/107, 12/44, 19/51)"},
    },
}


@cache
def saved(name: str) -> NamedFile:
    """One of FILES, in the worker's own temporary folder."""
    path = Path(tempfile.mkdtemp(), name)
    path.write_text(FILES[name])
    return NamedFile(path, name)
