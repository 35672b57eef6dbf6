"""A command for every kind of result, and the synthetic log that some of them read."""

import polars as pl

HOSTILE = "<script>alert(1)</script> $\\bad$ \x1b[2J"
LOG = pl.DataFrame(
    {
        "shop": [HOSTILE, "_b", "c"] * 40,
        "ok": [1, 0, 1, 1, 1] * 24,
        "again": [1, 1, 0, 1] * 30,
        "p": [0.9, 0.2, 0.6, 0.7, 0.8] * 24,
        "day": [day for day in range(4) for _ in range(30)],
    }
)

EVERY_RESULT = [
    "estimate 6/9 --prior 'history(5/6)'",
    "decide 7/400 --claim 'p < 2%' --prior 'beta(3, 97)' --tau 0.9 --also 'beta(1, 9)'",
    "decide 7/400 --claim '1% < p < 3%' --prior 'robust(beta(3, 97))' --interval hdi",
    "estimate log.csv --outcome ok --by shop --prior pooled",
    "decide log.csv --outcome ok --by shop --claim 'p > 70%' --where 'shop!=c'",
    "prior 'between(1%, 6%)' --claim 'p < 2%' --trials 400",
    "compare A=100/1000 B=120/1000 --margin=-1% --equivalent 1%",
    "compare log.csv --outcome ok --by shop",
    "compare log.csv --outcome ok --outcome again",
    "compare log.csv --outcome ok --by shop --control best --cluster day",
    "compare a=log.csv b=log.csv --outcome ok --paired day",
    "compare A=9/100 B=14/100 --split 50/50",
    "decide log.csv --outcome ok --item day --claim 'p > 70%'",
    "estimate log.csv --outcome ok --truth again --by shop",
    "plan-compare --paired --disagree 10% --baseline 80% --trials 300 --power 80%",
    "plan --claim 'p > 90%' --allow 1",
    "plan 3/10 --claim 'p > 20%' --looks 20,30 --futility 10% --at 0.2,0.4",
    "plan 7/400 --claim 'p < 2%' --cost-wrong-support 900 --cost-missed-support 900 --cost-trial 1",
    "plan 4/13 --claim 'p > 20%' --at 40% --power 80% --false-support 5% --two-stage expected",
    "plan --claim 'p <= 5%' --trials 80 --allow 2 --lot 300 --at 1%",
    "plan-compare --baseline 10% --at 20% --power 80%",
    "monitor 1/200 0/200 1/200 --claim 'p < 2%'",
    "monitor log.csv --outcome ok --claim 'p > 60%'",
    "monitor A=9/100 B=14/100 A=8/100 B=19/100 --margin=-1% --split 50/50",
    "monitor log.csv --outcome ok --by shop --control c",
    "monitor log.csv --outcome ok --by shop --claim 'p > 60%'",
    "trend 1/200 0/200 1/200 14/200 17/200 --claim 'p < 2%'",
    "trend 1/200 9/200",
    "trend log.csv --outcome ok --order day --by shop --claim 'p > 60%'",
    "predict 2/60 --next 500 --at-most 10 --cost-each 40",
    "predict log.csv --outcome ok --by shop --next 50",
    "decide 0/50 --lot 120 --claim 'p <= 5%'",
    "estimate log.csv --outcome ok --by shop --lot 100",
    "decide 50/3330 --sensitivity 103/122 --specificity 399/401 --claim 'p > 1%'",
    "decide 7/400 --claim p<2% --cost-wrong-support 900 --cost-missed-support 900 --cost-trial 1",
    "score 0.03 0.27 0.93 --threshold 0.25",
    "score log.csv --score p --label ok --by shop",
]
