"""Each page's worked examples, as the values of its fields. Their data are made up."""

from howsure.app.fields import Values

_FRAUD_RULE = {
    "claim": "p < 2%",
    "tau": "90",
    "prior_kind": "mean",
    "prior_mean": "3",
    "prior_strength": "100",
}
_FRAUD = _FRAUD_RULE | {"count": "7", "size": "400", "level": "90"}
_LAUNCHES = {"count": "6", "size": "9", "prior_kind": "history", "prior_counts": "5/6"}
_PAYMENTS = {"scores": "0.03 0.08 0.12 0.19 0.27 0.44 0.61 0.74 0.86 0.93"}

EXAMPLES: dict[str, dict[str, Values]] = {
    "decide": {"Fraud": _FRAUD, "Launches": _LAUNCHES | {"claim": "p > 50%"}},
    "estimate": {"Launches": _LAUNCHES, "Fraud": _FRAUD},
    "compare": {
        "A/B test": {"groups": "A=100/1000\nB=120/1000"},
        "Three fraud rules": {
            "groups": "today=60/4000\nstrict=31/4000\nlearned=44/4000",
            "better": "lower",
        },
        "No worse than before": {"groups": "old=912/1000\nnew=921/1000", "margin": "-2"},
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
    },
    "plan_compare": {
        "A/B test": {"baseline": "10", "plan_compare_at": "12", "power": "80"},
        "A small lift": {"baseline": "2", "plan_compare_at": "2.1", "power": "80"},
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
