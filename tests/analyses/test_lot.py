"""A finite lot, against sums of exact fractions and SciPy's discrete distributions."""

from fractions import Fraction
from math import comb

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from running import error_from, figures, words
from scipy import stats

import howsure as hs
from howsure.distributions.lot import hypergeometric_at_most

LOTS = pl.DataFrame(
    {
        "name": ["A", "B", "C", "D"],
        "events": [0, 3, 2, 9],
        "trials": [50, 80, 100, 60],
        "size": [120, 1000, 100, 150],
    }
)
SIGNS = {"<": Fraction.__lt__, "<=": Fraction.__le__, ">": Fraction.__gt__, ">=": Fraction.__ge__}


@st.composite
def samples(draw):
    size = draw(st.sampled_from([1, 7, 20, 100, 300, 700]))
    trials = draw(st.integers(1, size))
    return draw(st.integers(0, trials)), trials, size


@given(samples(), st.sampled_from(list(SIGNS)), st.sampled_from([1, 5, 7, 29, 35, 57, 99]))
def test_bayes_rule_over_every_possible_lot(sample, sign, percent):
    y, n, size = sample
    weights = [comb(k, y) * comb(size - k, n - y) for k in range(size + 1)]
    meets = [SIGNS[sign](Fraction(k, size), Fraction(percent, 100)) for k in range(size + 1)]
    true = Fraction(sum(w for w, ok in zip(weights, meets, strict=True) if ok), sum(weights))
    r = hs.decide((y, n), f"p {sign} {percent}%", lot=size)
    assert r.probability == pytest.approx(float(true), rel=1e-8, abs=1e-250)
    assert r.complement == pytest.approx(float(1 - true), rel=1e-8, abs=1e-250)
    assert r.is_certain == (true in (0, 1))
    if r.is_certain:
        assert r.verdict == ("supported" if true else "refuted")
    running = np.cumsum(np.array(weights, object))
    ends = [int(np.argmax(40 * running >= part * running[-1])) for part in (1, 39)]
    assert [r.lot.lower, r.lot.upper] == ends


def test_a_mixture():
    r = hs.decide("3/80", "p <= 5%", lot=1000, prior="mix(0.7*beta(2, 60), 0.3*uniform)")
    counts = np.arange(1001)
    before = 0.7 * stats.betabinom.pmf(counts, 1000, 2, 60) + 0.3 / 1001
    after = before * stats.hypergeom.pmf(3, 1000, counts, 80)
    assert r.probability == pytest.approx(after[:51].sum() / after.sum(), rel=1e-9)
    assert r.lot.mean == pytest.approx(after @ counts / after.sum(), rel=1e-9)


def test_a_trillion_units():
    r = hs.decide("7/400", "p < 2%", lot=10**12)
    assert r.probability == pytest.approx(stats.beta.cdf(0.02, 8, 394), abs=1e-8)
    assert r.upper == pytest.approx(stats.beta.ppf(0.975, 8, 394), abs=1e-8)
    # With no event in n, the chance of none at all is (n + 1) / (N + 1).
    none = hs.decide((0, 10**11), "p < 1e-12", lot=10**12)
    assert none.probability == pytest.approx((10**11 + 1) / (10**12 + 1), rel=1e-8)


@given(samples(), st.sampled_from([0.8, 0.951]))
def test_the_classical_limits_are_hypergeometric(sample, level):
    y, n, size = sample
    lots = np.arange(size + 1)
    fewer = stats.hypergeom.cdf(y, size, lots, n)
    assert hypergeometric_at_most(y, n, lots, size) == pytest.approx(fewer, abs=1e-9)
    more = stats.hypergeom.sf(y - 1, size, lots, n)
    upper, lower = (
        hs.estimate((y, n), lot=size, interval=kind, level=level).frequentist.clopper_pearson
        for kind in ("upper", "lower")
    )
    assert upper == (0, lots[fewer > 1 - level + 1e-11].max() / size)
    assert lower == (lots[more > 1 - level + 1e-11].min() / size, 1)


def test_the_answer_is_in_counts_too():
    assert "(at most 5 events in 120) is 96.6%" in words(hs.decide("0/50", "p < 5%", lot=120))
    assert "That spans 5%" in words(hs.decide("0/50", "p < 5%", lot=120))
    assert "That spans" not in words(hs.decide("0/50", "p <= 5%", lot=120))
    text = words(hs.estimate("1/50", lot=120, interval="upper"))
    assert "at most 8 events in all 120" in text
    assert "(hypergeometric), from the data alone, is 9 events" in text


def test_only_a_settled_count_is_called_certain():
    assert "it is certain" in words(hs.decide("2/100", "p < 3%", lot=100))
    assert "it is impossible" in words(hs.decide("6/9", "p < 5%", lot=100))
    assert "over 99.9999%" in words(hs.decide("0/5000", "p < 5%", lot=10_000))


def test_the_default_prior_does_not_decide_alone():
    r = hs.decide("0/1", "p < 2%", lot=1000)
    assert (r.probability < 0.05, r.verdict) == (True, "undecided")
    assert hs.decide("0/1", "p < 2%", lot=1000, prior="uniform").verdict == "refuted"


def test_the_figures_of_an_endless_process_are_null():
    r = figures("decide 3/80 --claim 'p < 5%' --lot 200 --prior 'beta(3, 97)'")
    assert (r["bayes_factor"], r["tipping_strength"], r["frequentist"]["wald"]) == (None,) * 3
    for row in r["sensitivity"]:
        other = hs.decide("3/80", "p < 5%", lot=200, prior=row["prior"]["spec"])
        assert (row["probability"], row["log_bf10"]) == (other.probability, None)


@pytest.mark.parametrize("prior", [None, "robust(beta(3, 97))"])
def test_a_column_of_sizes_gives_each_lot_its_own_answer(prior):
    r = hs.decide(LOTS, "p <= 5%", by="name", lot="size", prior=prior, interval="upper")
    for row, (name, y, n, size) in zip(r.segments, LOTS.rows(), strict=True):
        alone = hs.decide((y, n), "p <= 5%", lot=size, prior=prior, interval="upper")
        assert (row.name, row.verdict, row.group) == (name, alone.verdict, {"name": name})
        assert row.probability == pytest.approx(alone.probability, rel=1e-12)
        assert row.lot == pytest.approx(alone.lot._asdict())
        assert row.classical_limit == alone.frequentist.clopper_pearson[1]
    assert hs.estimate(LOTS, lot="size", where="name=A").lot.size == 120


@pytest.mark.parametrize("size", ["1,200", "1\N{NO-BREAK SPACE}200", " 1200.0"])
def test_sizes_as_people_write_them(size):
    assert hs.estimate({"events": [1], "trials": [9], "n": [size]}, lot="n").lot.size == 1200


def test_pooled_lots_know_a_full_count():
    r = hs.estimate(LOTS, by="name", lot="size", prior="pooled")
    assert (r.segments[2].lower, r.segments[2].upper) == (0.02, 0.02)
    assert r.segments[0].upper < hs.estimate(LOTS, by="name", prior="pooled").segments[0].upper


def test_clusters_widen_the_rest_of_the_lot_too():
    boxes = {"box": np.repeat(np.arange(15), 4), "ok": np.repeat([1] * 12 + [0] * 3, 4)}
    guarded = hs.decide(boxes, "p > 68%", outcome="ok", lot=200)
    assert (guarded.probability > 0.95, guarded.verdict) == (True, "undecided")
    assert "Add --cluster box" in words(guarded)
    r = hs.estimate(boxes, outcome="ok", cluster="box", lot=200)
    a, total = r.effective.events + 1, r.effective.trials + 2
    effect = 60 / r.effective.trials
    variance = 140 * a * (total - a) / total**2 * (total * effect + 140) / (total + 1)
    assert r.posterior.variance[0] * 200**2 == pytest.approx(variance)
    assert r.frequentist is None
    with pytest.raises(hs.InputError, match="use `cluster`"):
        hs.estimate(boxes, outcome="ok", item="box", lot=200)


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("estimate 2/100 --lot 90", "sample of 100 cannot come from a lot of 90"),
        ("estimate 2/100 --lot 0", "from 1 to"),
        ("estimate 2/100 --lot 1e13", "from 1 to"),
        ("estimate 2/100 --lot size", "needs a file"),
        ("estimate 2/100 --lot 200 --interval hdi", "central, upper or lower"),
        ("estimate 2/100 --lot 200 --sensitivity 0.9 --specificity 0.9", "Leave out --lot"),
        ("decide 2/9 --lot 10 --claim '21% < p < 29%'", "No lot of 10 can meet"),
        ("decide 0/9 --lot 120 --claim 'p < 0'", "no rate can meet it"),
        ("decide 0/9 --lot 120 --claim 'p >= 0'", "every rate meets it"),
        ("decide 0/9 --lot 120 --claim 'p < 1'", "Did you mean 1%?"),
        ("decide 0/9 --claim 'p <= 0'", "no rate can meet it"),
        ("decide 0/9 --lot 120 --claim 'p < 5%' --prior-h1 0.3", "Bayes factor"),
    ],
)
def test_refusals(command, says):
    assert says in error_from(command)


@pytest.mark.parametrize(
    ("data", "options", "says"),
    [
        (LOTS, {"lot": "size"}, "4 different sizes"),
        (LOTS, {"lot": "size", "each_row": True}, "name the segments"),
        (LOTS, {"lot": [200, 300], "by": "name"}, "2 sizes for 4"),
        (LOTS, {"lot": 90, "by": "name"}, "100 in 'C'"),
        (LOTS.with_columns(name=pl.lit("A")), {"lot": "size", "by": "name"}, "more than one size"),
        (LOTS.with_columns(size=pl.lit("many")), {"lot": "size", "by": "name"}, "'many'"),
        (LOTS.with_columns(size=pl.lit("1.200")), {"lot": "size", "by": "name"}, "no point"),
        (hs.Counts(np.zeros(100_001), np.arange(100_001)), {"lot": 10**6}, "limit is 100,000"),
    ],
)
def test_refusals_of_sizes(data, options, says):
    with pytest.raises(hs.InputError, match=says):
        hs.estimate(data, **options)


@pytest.mark.parametrize("size", [120, 10**12])
def test_a_claim_may_name_none_of_the_lot_or_all_of_it(size):
    """With a flat prior, the chance of no event after n clean trials is (n + 1) / (size + 1)."""
    clean = 61 / (size + 1)
    for data, claim, shown, want in [
        ("0/60", "p <= 0", "p <= 0%", clean),
        ("0/60", "p = 0%", "p <= 0%", clean),
        ("0/60", "p > 0", "p > 0%", 1 - clean),
        ("60/60", "p = 100%", "p >= 100%", clean),
        ("60/60", "p < 100%", "p < 100%", 1 - clean),
        ("0/60", "0 < p < 100%", "0% < p < 100%", 1 - clean),
        ("0/60", "0 <= p < 100%", "p < 100%", 1),
    ]:
        r = hs.decide(data, claim, lot=size)
        assert (r.claim, r.probability) == (shown, pytest.approx(want, rel=1e-9, abs=0))


def test_a_plan_to_show_that_a_lot_has_no_event():
    """One event escapes a sample of 190 from 200 just 5% of the time."""
    r = hs.plan("p <= 0", allow=0, false_support=0.05, lot=200)
    assert (r.trials, r.false_support) == (190, pytest.approx(0.05))
    assert "accept that the lot's rate is 0% if none is an event" in words(r)


@pytest.mark.parametrize(("size", "tau"), [(9, 0.8), (9, 0.9), (19, 0.95), (59, 0.95), (99, 0.99)])
def test_a_chance_that_equals_tau_reaches_it(size, tau):
    trials = round(tau * (size + 1)) - 1
    for claim, verdict in (("p <= 0", "supported"), ("p > 0", "refuted")):
        assert hs.decide((0, trials), claim, lot=size, prior="uniform", tau=tau).verdict == verdict


def test_a_power_that_is_just_met_is_met():
    """One trial finds neither of 2 events in 20 exactly 90% of the time."""
    assert hs.plan("p <= 99%", lot=20, false_support=0.2, at=0.1, power=0.9).trials == 1
