"""Clusters and judges beside their peers, and what the checks on the rows cost."""

from functools import partial

import numpy as np
import polars as pl
import statsmodels.api as sm
from judgy import estimate_success_rate
from logs import log_file
from timing import DATA, heading, race

import howsure as hs

rng = np.random.default_rng(0)


def visits(rows, users):
    """An A/B test that split the users, who differ in how often they buy."""
    user = rng.integers(users, size=rows)
    bought = rng.random(rows) < rng.beta(1, 9, users)[user]
    arm = pl.Series(["A", "B"]).gather(user % 2)
    return pl.DataFrame({"user": user, "arm": arm, "bought": bought.astype(np.int8)})


def clustered_errors(bought, treated, user):
    model = sm.OLS(bought, sm.add_constant(treated))
    return model.fit(cov_type="cluster", cov_kwds={"groups": user}).bse


heading("How the trials were collected")
log = visits(5_000_000, 1_000_000)
task = "compare --cluster, 5 million rows of a million users"
ours = partial(hs.compare, log, outcome="bought", by="arm", cluster="user")
grouped = log.lazy().group_by("arm", "user").agg(pl.col("bought").sum(), pl.len())
race(task, ours, "a bare Polars group-by", grouped.collect, repeats=3)
columns = log["bought"].cast(float), (log["arm"] == "B").cast(float), log["user"]
peer = partial(clustered_errors, *(column.to_numpy() for column in columns))
race(task, ours, "statsmodels", peer, repeats=2)

truth = rng.random(5_000) < 0.7
judge = truth ^ (rng.random(5_000) < 0.1)
calls = pl.DataFrame({"judge": judge, "human": [*truth[:200].tolist(), *[None] * 4_800]})
labels = truth[:200].astype(int), judge[:200].astype(int), judge[200:].astype(int)
ours = partial(hs.estimate, calls, outcome="judge", truth="human")
race("estimate --truth, 5,000 rows", ours, "judgy", partial(estimate_success_rate, *labels))

DATA.mkdir(exist_ok=True)
small = DATA / "visits.csv"
visits(2_000, 600).with_columns(amount=rng.random(2_000)).write_csv(small)
large, users = log_file(20_000_000, "csv"), DATA / "users.csv"
pl.scan_csv(large).rename({"id": "user_id"}).sink_csv(users)
for task, path, outcome, repeats in (
    ("20 million rows", large, "fraud", 5),
    ("20 million rows, with a user_id that is followed", users, "fraud", 3),
    ("2,000 rows of users who repeat", small, "bought", 21),
):
    ours = partial(hs.estimate, path, outcome=outcome)
    unchecked = partial(ours, independent=True)
    race(f"the checks, {task}", ours, "howsure --independent", unchecked, repeats=repeats)
