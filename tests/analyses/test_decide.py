import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from running import howsure, words
from scipy import stats

import howsure as hs

FRAUD = {"data": "7/400", "claim": "p < 2%", "prior": "beta(3, 97)", "tau": 0.9}

counts = st.integers(0, 400).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))
thresholds = st.integers(1, 127).map(lambda k: k / 128)
taus = st.sampled_from([0.2, 0.6, 0.9, 0.95, 0.999])


def test_the_fraud_example_fits_one_screen_and_gives_the_verdict_first():
    lines = str(hs.decide(**FRAUD)).splitlines()
    assert lines[0].startswith("Undecided")
    assert "54.1%" in lines[0]
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 80


def test_the_chance_of_a_clean_run():
    result = hs.decide(**FRAUD)
    assert result.clean_chance == pytest.approx(stats.betabinom.pmf(0, 209, 10, 490), rel=1e-9)
    assert "howsure plan 7/400" in words(result)
    assert "different question" in words(result)


@given(
    counts,
    thresholds,
    taus,
    st.sampled_from([None, "jeffreys", "history(9/9)", "robust(beta(3, 97))"]),
)
def test_clean_trials_is_the_first_run_that_supports(data, threshold, tau, prior):
    def verdict(more):
        return hs.decide(
            (data[0], data[1] + more), f"p < {threshold}", prior=prior, tau=tau
        ).verdict

    more = hs.decide(data, f"p < {threshold}", prior=prior, tau=tau).clean_trials
    assert verdict(more) == "supported"
    assert more == 0 or verdict(more - 1) != "supported"


def verdict_by_scipy(events, others, threshold, tau):
    q = stats.beta.cdf(threshold, events, others) if events and others else float(others > 0)
    return "supported" if q >= tau else "refuted" if 1 - q >= tau else "undecided"


@given(counts, thresholds, taus)
def test_the_default_prior_never_decides(data, threshold, tau):
    events, others = data[0], data[1] - data[0]
    flat = verdict_by_scipy(events + 1, others + 1, threshold, tau)
    agrees = data[1] and verdict_by_scipy(events, others, threshold, tau) == flat
    assert hs.decide(data, f"p < {threshold}", tau=tau).verdict == (flat if agrees else "undecided")
    assert hs.decide(data, f"p < {threshold}", tau=tau, prior="uniform").verdict == flat


@given(counts, thresholds, taus)
def test_swapping_events_with_the_rest_mirrors_the_answer(data, threshold, tau):
    below = hs.decide(data, f"p < {threshold}", tau=tau, prior="beta(2, 5)")
    above = hs.decide(
        (data[1] - data[0], data[1]), f"p > {1 - threshold}", tau=tau, prior="beta(5, 2)"
    )
    assert above.probability == pytest.approx(below.probability, rel=1e-10, abs=1e-300)
    assert above.bayes_factor.log_bf_claim == pytest.approx(
        below.bayes_factor.log_bf_claim, abs=1e-9
    )
    assert (above.verdict, above.clean_trials) == (below.verdict, below.clean_trials)


@pytest.mark.parametrize(
    ("data", "claim", "prior", "verdict"),
    [
        ("0/1", "p < 2%", None, "undecided"),
        ("0/0", "p < 99%", None, "undecided"),
        ("0/1", "1% < p < 3%", None, "undecided"),
        ("500/1000", "49.99% < p < 50.01%", None, "undecided"),
        ("500/1000", "49.99% < p < 50.01%", "uniform", "refuted"),
        ("0/2000", "1% < p < 3%", None, "refuted"),
        ("5/5", "p > 99.9%", "history(10/10)", "undecided"),
        ("5/5", "p > 99.9%", "robust(history(10/10))", "undecided"),
        ("5/5", "p > 99.9%", "beta(10, 1)", "refuted"),
    ],
)
def test_what_was_only_added_to_a_prior_does_not_decide(data, claim, prior, verdict):
    result = hs.decide(data, claim, prior=prior)
    assert result.verdict == verdict
    assert ("verdict_withheld" in [note.code for note in result.notes]) == (verdict == "undecided")


def test_a_claim_that_is_cheap_to_act_on_is_headlined_as_probably_false():
    result = hs.decide("10/400", "p < 2%", cost_wrong_support=1, cost_missed_support=9)
    assert (result.tau, result.verdict) == (0.1, "supported")
    assert "probably false" in result.view().headline.text


def test_sensitivity_scales_only_an_informative_beta():
    specs = [row.prior.spec for row in hs.decide(**FRAUD, also="beta(1, 49)").sensitivity]
    assert specs == [
        "beta(3, 97)",
        "uniform",
        "jeffreys",
        "beta(1, 49)",
        "beta(0.3, 9.7)",
        "beta(30, 970)",
    ]
    assert len(hs.decide("7/400", "p < 2%", prior="jeffreys").sensitivity) == 2
    assert "depends on the prior" in words(hs.decide(**FRAUD))
    assert "the same under all" in words(hs.decide("0/40000", "p < 2%", prior="beta(3, 97)"))


def test_the_verdict_changes_at_the_tipping_strength():
    tip = hs.decide(**FRAUD).tipping_strength
    at = [
        hs.decide(**FRAUD | {"prior": hs.Beta(mean=0.03, strength=tip * k)}).verdict
        for k in (0.9999, 1.0001)
    ]
    assert at == ["undecided", "refuted"]
    assert hs.decide("4/4000", "p < 50%", prior="beta(3, 97)").tipping_strength is None


def test_a_good_history_does_not_carry_three_failures_through_the_gate():
    result = hs.decide("0/3", "p > 90%", prior="history(98/100)")
    assert result.conflict == pytest.approx(float(reference.predictive_at_most(98, 2, 0, 3)))
    assert (result.verdict, result.gate) == ("supported", 3)
    assert "surprise" in result.view().headline.text
    assert "robust" in result.view().headline.text
    assert hs.decide("0/4000", "p < 2%", prior="beta(30, 970)").gate == 0


def test_conflict_at_huge_counts_is_the_priors_own_tail():
    result = hs.decide((10**11, 10**12), "p < 2%", prior="beta(3, 97)")
    assert result.conflict == pytest.approx(float(reference.tails(3, 97, 0.1)[1]), rel=1e-8)


@pytest.mark.parametrize(("data", "status"), [("0/400", 0), ("7/400", 3), ("70/400", 4)])
def test_the_gate(data, status):
    assert howsure(f"decide {data} --claim 'p < 2%' --gate").status == status
    assert howsure(f"decide {data} --claim 'p < 2%'").status == 0


def test_a_posterior_is_the_next_prior():
    first = hs.estimate("3/150", prior="robust(beta(3, 97))").posterior
    whole = hs.decide("7/400", "p < 2%", prior="robust(beta(3, 97))")
    for prior in (first, first.spec):
        assert hs.decide("4/250", "p < 2%", prior=prior).probability == pytest.approx(
            whole.probability
        )


def test_the_result_shows_how_the_data_moved_the_doubt():
    assert "history from 80.0% to" in words(
        hs.decide("60/400", "p < 2%", prior="robust(beta(3, 97))")
    )


@pytest.mark.parametrize("prior", ["jeffreys", "mix(0.5*beta(20, 80), 0.5*beta(80, 20))"])
def test_a_region_in_two_pieces_is_not_passed_off_as_an_interval(prior):
    result, central = (
        hs.estimate("0/0", prior=prior, interval="hdi"),
        hs.estimate("0/0", prior=prior),
    )
    assert (result.interval, result.lower, result.upper) == (
        "central",
        central.lower,
        central.upper,
    )
    assert "not one interval" in words(result)


@pytest.mark.parametrize("data", ["7/400", "0/400", "60/400", "400/400", "3/1000000"])
@pytest.mark.parametrize("prior", ["robust(beta(3, 97))", "mix(0.5*beta(2, 50), 0.5*jeffreys)"])
def test_a_mixtures_highest_density_interval_is_the_shortest(data, prior):
    """Against a search over every split of the tails, on SciPy's distribution function."""
    result = hs.estimate(data, prior=prior, interval="hdi", level=0.9)
    x = np.linspace(*result.posterior.quantile([1e-12, 1 - 1e-12]), 200_001)
    cdf = sum(w * stats.beta.cdf(x, a, b) for w, a, b in result.posterior.components)
    widths = (np.interp(cdf + 0.9, cdf, x) - x)[cdf < 0.1]
    if result.interval == "hdi":
        assert result.upper - result.lower == pytest.approx(widths.min(), rel=1e-4)
    else:
        assert min(a for _, a, _ in result.posterior.components) < 1


def test_claims_given_90_percent_are_true_90_percent_of_the_time():
    rng = np.random.default_rng(0)
    rates = rng.beta(3, 97, 400_000)
    trials = rng.integers(50, 2000, len(rates))
    table = hs.decide(
        hs.Counts(rng.binomial(trials, rates), trials), "p < 2%", prior="beta(3, 97)"
    ).table
    near = np.abs(table["probability"].to_numpy() - 0.9) < 0.01
    assert near.sum() > 4000
    assert (rates[near] < 0.02).mean() == pytest.approx(0.9, abs=0.012)
    covered = (table["lower"].to_numpy() < rates) & (rates < table["upper"].to_numpy())
    assert covered.mean() == pytest.approx(0.95, abs=0.002)


@pytest.mark.parametrize(
    ("call", "says"),
    [
        (lambda: hs.decide(7 / 400, "p < 2%"), '"7/400"'),
        (lambda: hs.decide([7, 400], "p < 2%"), "(7, 400)"),
        (lambda: hs.decide("400/7", "p < 2%"), "7/400"),
        (lambda: hs.decide("7.5/400", "p < 2%"), "7.5"),
        (lambda: hs.decide("7/1.000", "p < 2%"), "1.000"),
        (lambda: hs.decide((float("nan"), 400), "p < 2%"), "nan"),
        (lambda: hs.decide("-1/400", "p < 2%"), "-1"),
        (lambda: hs.decide("7/1000000000001", "p < 2%"), "1,000,000,000,000"),
        (lambda: hs.decide("7/400", "p < 2"), "Did you mean 2%"),
        (lambda: hs.decide("7/400", "p < 0"), "no rate"),
        (lambda: hs.decide("7/400", "3% < p < 1%"), "no rate"),
        (lambda: hs.decide("7/400", "p = 2%"), "p < 2%"),
        (lambda: hs.decide("7/400", "p < 2%", tau=90), "90%"),
        (lambda: hs.decide("7/400", "p < 2%", tau="balnced"), "balanced"),
        (lambda: hs.decide("7/400", "p < 2%", cost_wrong_support=1), "--cost-missed-support"),
        (lambda: hs.decide("7/400", "p < 2%", prior="bta(3, 97)"), "Did you mean 'beta'"),
        (lambda: hs.decide("7/400", "p < 2%", prior="pooled"), "--by"),
        (lambda: hs.decide("7/400", "p < 2%", by="shop"), "--by"),
        (lambda: hs.decide("7/400", "p < 2%", priors="uniform"), "Did you mean 'prior'"),
    ],
)
def test_bad_input_names_the_value_or_the_fix(call, says):
    with pytest.raises(hs.InputError) as error:
        call()
    assert says in error.value.message


def test_it_does_not_pass_when_the_later_rows_break_the_claim():
    days = {"day": range(30), "events": [5] * 27 + [40] * 3, "trials": [1000] * 30}
    assert (hs.decide(days, "p < 2%").gate, hs.decide(days, "p < 5%").gate) == (3, 0)
