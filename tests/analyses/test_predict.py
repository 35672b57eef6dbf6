"""Events to come, against SciPy's beta-binomial and plain convolution."""

from functools import reduce

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from running import error_from, words
from scipy import stats

import howsure as hs
from howsure.analyses.predict import total
from howsure.priors.hierarchy import fit_hierarchy

counts = st.integers(1, 300).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))
SHOPS = {"shop": [*"abcd"], "events": [0, 3, 3, 40], "trials": [50, 80, 80, 900]}


@given(counts, st.integers(1, 900), st.integers(0, 950))
def test_against_scipy(data, size, k):
    count = stats.betabinom(size, data[0] + 1.5, data[1] - data[0] + 2)
    chances = count.pmf(np.arange(size + 1))
    r = hs.predict(data, size, at_most=k, prior=(1.5, 2), level=0.901, cost_each=3)
    assert r.probability == pytest.approx(chances[: k + 1].sum(), rel=1e-8, abs=1e-250)
    assert (r.mean, r.none) == pytest.approx((count.mean(), chances[0]), rel=1e-8, abs=1e-250)
    lower, upper, enough = np.searchsorted(chances.cumsum(), [0.0495, 0.9505, 0.901])
    assert (r.lower, r.upper, r.cost.budget) == (lower, upper, 3 * enough)
    more = hs.predict(data, size, at_least=k, prior=(1.5, 2))
    assert more.probability == pytest.approx(chances[k:].sum(), rel=1e-8, abs=1e-250)


def test_a_trillion_to_come():
    r = hs.predict("7/400", 10**12, at_most=2 * 10**10)
    assert r.probability == pytest.approx(stats.beta.cdf(0.02, 8, 394), abs=1e-8)


def test_one_sided_limits():
    upper, lower = (hs.predict("2/60", 500, interval=kind) for kind in ("upper", "lower"))
    count = stats.betabinom(500, 3, 59)
    assert (upper.lower, upper.upper) == (0, count.ppf(0.95))
    assert (lower.lower, lower.upper) == (count.ppf(0.05), 500)


def test_a_prior_alone_predicts_what_prior_says():
    prior = "robust(beta(3, 97))"
    r, said = hs.predict(next=400, prior=prior), hs.prior(prior, trials=400).predictive
    assert (r.next, r.mean, r.lower, r.upper) == pytest.approx(said)


def test_the_total_of_segments_is_their_convolution():
    sizes = [120, 400, 400, 3000]
    r = hs.predict(SHOPS | {"soon": sizes}, "soon", by="shop", at_least=190)
    lists = [
        stats.betabinom.pmf(np.arange(size + 1), size, y + 1, n - y + 1)
        for y, n, size in zip(SHOPS["events"], SHOPS["trials"], sizes, strict=True)
    ]
    chances = reduce(np.convolve, lists)
    assert r.probability == pytest.approx(chances[190:].sum(), abs=1e-9)
    assert [r.lower, r.upper] == np.searchsorted(chances.cumsum(), [0.025, 0.975]).tolist()
    assert r.none == pytest.approx(chances[0], rel=1e-8)
    assert [row.probability for row in r.segments] == pytest.approx([x[190:].sum() for x in lists])
    assert r.table["shop"].to_list() == SHOPS["shop"]


@pytest.mark.parametrize("flip", [False, True])
def test_a_total_too_long_to_list_is_close_and_says_so(flip, monkeypatch):
    events = np.subtract(SHOPS["trials"], SHOPS["events"]) if flip else SHOPS["events"]
    question = {"data": hs.Counts(events, SHOPS["trials"]), "next": 5000, "prior": "jeffreys"}
    exact = hs.predict(**question)
    assert exact.notes == ()
    monkeypatch.setattr(total, "MAX_LISTED", 100)
    fitted = hs.predict(**question)
    assert fitted.notes[0].code == "approximate_total"
    assert (fitted.lower, fitted.upper) == pytest.approx((exact.lower, exact.upper), abs=6)
    assert fitted.count.at_most(exact.median) == pytest.approx(0.5, abs=0.01)
    assert fitted.count.at_least(exact.upper) == pytest.approx(0.025, abs=0.002)


def test_the_cumulants_of_a_mixture():
    r = hs.predict("1/9", 40, prior="mix(0.5*beta(2, 30), 0.5*beta(4, 4))")
    chances = r.prior.update(1, 9).predictive(np.arange(41), 40)
    want = [r.mean, *(chances @ (np.arange(41) - r.mean) ** power for power in (2, 3))]
    assert np.ravel(r.count.cumulants) == pytest.approx(want)


@pytest.mark.parametrize(("segments", "is_listed"), [(4, True), (150, False)])
def test_a_pooled_total_against_simulation_from_the_hierarchy(segments, is_listed):
    random = np.random.default_rng(3)
    trials = np.full(segments, 40)
    events = random.binomial(trials, random.beta(8, 72, segments))
    r = hs.predict(hs.Counts(events, trials), 300, prior="pooled")
    nodes = fit_hierarchy(events * 1.0, trials * 1.0, hs.priors.pooled().spread)
    drawn = random.choice(len(nodes.weight), 20_000, p=nodes.weight / nodes.weight.sum())
    a, b = nodes.betas.a[drawn], nodes.betas.b[drawn]
    totals = random.binomial(300, random.beta(a + events, b + trials - events)).sum(axis=1)
    want = np.quantile(totals, [0.025, 0.975])
    assert [r.lower, r.upper] == pytest.approx(want, abs=0.07 * totals.std())
    assert ("approximate" in words(r)) != is_listed


def test_the_flat_prior_may_not_set_the_range_of_many_small_segments():
    counts = hs.Counts([0] * 90 + [1] * 10, [20] * 100)
    r = hs.predict(counts, 100, cost_each=2)
    assert (r.lower, r.upper, r.cost.budget) == (None, None, None)
    assert "The overall rate so far would give 50." in words(r.to_text(brief=True))
    pooled = hs.predict(counts, 100, prior="pooled")
    assert pooled.lower < 50 < pooled.upper < r.table["mean"].sum()


def test_segments_that_share_clusters_get_no_range_for_their_total():
    days = {"shop": [*"ab"] * 4, "day": np.repeat(np.arange(4), 2), "events": range(8)}
    assert hs.predict(days | {"trials": [50] * 8}, 500, by="shop", cluster="day").upper is None


def test_effective_counts_and_the_checks_on_the_rows():
    rows = {"question": np.repeat(np.arange(15), 4), "ok": np.repeat([1] * 12 + [0] * 3, 4)}
    items = hs.predict(rows, 100, outcome="ok", item="question")
    assert items.upper == hs.predict("12/15", 100).upper
    unnamed = hs.predict(rows, 100, outcome="ok")
    assert (unnamed.checks[0].lower, unnamed.checks[0].upper) == (items.lower, items.upper)
    assert "Add --item question" in words(unnamed.to_text(brief=True))
    assert hs.predict(rows, 100, outcome="ok", cluster="question").lower < items.lower


def test_it_says_when_a_prior_sways_it_or_is_surprised():
    assert [note.code for note in hs.predict("0/10", 1000).notes] == ["prior_matters"]
    assert hs.predict("20/100", 1000).notes == ()
    assert hs.predict("20/100", 1000, prior="beta(3, 297)").notes[0].code == "conflict"
    assert hs.predict(["20/100", "1/99"], 9, prior="beta(3, 297)").notes[0].code == "conflict"


def test_only_what_must_happen_is_shown_as_certain():
    assert "is 100%" in words(hs.predict("1/900", 10, at_most=10))
    assert "is over 99.9999%" in words(hs.predict("1/900", 10, at_most=9))


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ("2/60", "--next"),
        ("--next 50", "nothing to predict from"),
        ("2/60 --next 0", "from 1 to"),
        ("2/60 --next 9 --at-most 1 --at-least 2", "not both"),
        ("2/60 --next 9 --at-most 2%", "--at-most"),
        ("2/60 --next 9 --interval hdi", "central or upper or lower"),
    ],
)
def test_refusals(options, says):
    assert says in error_from(f"predict {options}")


def test_too_many_different_segments_are_refused():
    with pytest.raises(hs.InputError, match="limit is 100,000"):
        hs.predict(hs.Counts(np.zeros(100_001), np.arange(100_001)), 10)


def test_a_cost_that_would_overflow_is_refused():
    with pytest.raises(hs.InputError, match="larger units"):
        hs.predict("2/40", 10**12, cost_each=1e300)


def test_a_total_that_the_flat_prior_inflates_is_not_stated():
    r = hs.predict(hs.Counts([0, 1, 0, 2] * 25, [50] * 100), next=100, cost_each=10)
    text = words(r.to_text())
    assert text.startswith("No total can be given")
    assert (r.mean, r.median, r.upper, r.none, r.cost) == (*[None] * 4, (10, *[None] * 4))
    assert r.to_dict()["mean"] is None
    assert "expect a cost" not in text


def test_nor_is_it_stated_under_a_design_that_the_rows_suggest():
    users = np.arange(6000) // 10
    rows = pl.DataFrame({"shop": users // 3, "user_id": users, "bad": users % 40 == 0})
    r = hs.predict(rows, 100, outcome="bad", by="shop", at_most=500)
    assert [check[3:] for check in r.checks] == [(None, None, None)]
    assert r.mean is None
    assert "expect" not in r.view().headline.text
