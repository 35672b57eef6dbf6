"""An imperfect test, against plain quadrature on a full grid, and closed forms."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from running import error_from, figures, words
from scipy import integrate, stats

import howsure as hs

SANTA_CLARA = {"sensitivity": "103/122", "specificity": "399/401"}


def on_a_grid(y, n, finds, clears, below, prior=lambda p: 1, size=48):
    """Gauss's rule is exact here, since with these small counts every factor is a polynomial."""
    nodes, weights = np.polynomial.legendre.leggauss(size)
    nodes, weights = (nodes + 1) / 2, weights / 2

    def mass(end):
        p, u, v = np.meshgrid(end * nodes, nodes, nodes, indexing="ij", sparse=True)
        if isinstance(finds, float):
            hit, alarm = finds + 0 * u, finds * v
            weight = stats.binom.pmf(*clears, 1 - alarm)
        elif isinstance(clears, float):
            hit, alarm = 1 - clears * u, 1 - clears + 0 * v
            weight = stats.binom.pmf(*finds, hit)
        else:
            hit, alarm = u, u * v
            weight = u * stats.binom.pmf(*finds, hit) * stats.binom.pmf(*clears, 1 - alarm)
        reads = p * hit + (1 - p) * alarm
        heights = prior(p) * weight * reads**y * (1 - reads) ** (n - y)
        return end * heights @ weights @ weights @ weights

    return mass(below) / mass(1)


counts = st.integers(1, 40).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))
checks = st.integers(1, 25).flatmap(lambda n: st.tuples(st.integers(n // 2 + 1, n), st.just(n)))
known = st.sampled_from([0.6, 0.95, 1.0])


@settings(max_examples=40)
@given(
    counts,
    st.tuples(checks, checks) | st.tuples(known, checks) | st.tuples(checks, known),
    st.sampled_from([0.02, 0.3, 0.9]),
)
def test_against_a_full_grid(data, test, threshold):
    r = hs.decide(data, f"p < {threshold}", sensitivity=test[0], specificity=test[1])
    assert r.probability == pytest.approx(on_a_grid(*data, *test, threshold), abs=1e-7)
    assert r.probability + r.complement == pytest.approx(1, abs=1e-12)
    assert on_a_grid(*data, *test, r.upper) == pytest.approx(0.975, abs=1e-7)


def test_readings_that_drag_the_test_down_to_chance():
    r = hs.decide("0/200", "p < 0.3", sensitivity="6/10", specificity="110/200")
    want = on_a_grid(0, 200, (6, 10), (110, 200), 0.3, size=210)
    assert r.probability == pytest.approx(want, abs=1e-7)


def test_endless_trials_leave_only_the_doubt_about_the_test():
    """Half read as events, so p = (0.5 - alarm) / (hit - alarm), with that Jacobian."""

    def mass(least_hit, least_alarm):
        def density(hit, alarm):
            return hit**5 * alarm * (1 - alarm) ** 4 / (hit - alarm)

        return integrate.dblquad(density, least_alarm, 0.5, least_hit, 1, epsabs=1e-12)[0]

    want = mass(lambda alarm: alarm + (0.5 - alarm) / 0.4, 1 / 6) / mass(0.5, 0)
    r = hs.decide((5 * 10**11, 10**12), "p < 0.4", sensitivity="5/5", specificity="4/5")
    assert r.probability == pytest.approx(want, abs=1e-6)
    want = on_a_grid(200, 400, (5, 5), (4, 5), 0.4, size=210)
    r = hs.decide("200/400", "p < 0.4", sensitivity="5/5", specificity="4/5")
    assert r.probability == pytest.approx(want, abs=1e-7)


def test_a_mixture_prior():
    prior = "mix(0.8*beta(2, 12), 0.2*uniform)"
    r = hs.decide("9/30", "p < 0.2", prior=prior, sensitivity="18/20", specificity="19/20")
    want = on_a_grid(9, 30, (18, 20), (19, 20), 0.2, lambda p: 0.8 * stats.beta.pdf(p, 2, 12) + 0.2)
    assert r.probability == pytest.approx(want, abs=1e-7)


@pytest.mark.parametrize("data", [(24, 1000), (10, 1000), (880, 1000), (28_800_100_000, 10**12)])
def test_known_accuracy_is_a_truncated_beta(data):
    reads = stats.beta(data[0] + 1, data[1] - data[0] + 1)
    r = hs.estimate(data, sensitivity=0.9, specificity=0.98)
    low, end, high = reads.cdf([0.02, 0.02 + 0.88 * r.upper, 0.9])
    assert (end - low) / (high - low) == pytest.approx(0.975, abs=1e-6)


@pytest.mark.parametrize("prior", ["uniform", "beta(0.001, 0.001)", "beta(2e8, 1e10)"])
def test_a_perfect_test_changes_nothing(prior):
    r = hs.estimate("7/400", prior=prior, sensitivity=1, specificity=1)
    plain = hs.estimate("7/400", prior=prior)
    assert (r.mean, r.lower, r.upper) == pytest.approx((plain.mean, plain.lower, plain.upper))


@pytest.mark.parametrize("data", [(50, 3330), (3, 10**6)])
def test_endless_checks_are_a_known_accuracy(data):
    checked = hs.estimate(data, sensitivity=(10**12 - 1, 10**12), specificity=0.995)
    known = hs.estimate(data, sensitivity=1, specificity=0.995)
    assert checked.upper == pytest.approx(known.upper, rel=1e-6)


def test_the_santa_clara_survey():
    """The counts are those in Gelman and Carpenter (2020)."""
    r = hs.decide("50/3330", "p > 1%", **SANTA_CLARA)
    assert "54.7%" in words(r)
    assert "0.133% to 1.89%" in words(r)
    assert "more known non-events" in words(r)
    assert hs.decide("50/3330", "p > 1%").verdict == "supported"


@pytest.mark.parametrize(
    "samples",
    [
        [(50, 3330), (103, 122), (399, 401)],
        [(30, 100), (450, 500), (480, 500)],
        [(3000, 5000), (32, 40), (480, 500)],
    ],
)
def test_it_names_the_sample_whose_doubling_narrows_most(samples):
    def answer(doubled):
        data, finds, clears = (
            np.multiply(each, 1 + (i == doubled)) for i, each in enumerate(samples)
        )
        return hs.estimate(tuple(data), sensitivity=tuple(finds), specificity=tuple(clears))

    widths = [each.upper - each.lower for each in map(answer, range(3))]
    names = "trials", "sensitivity", "specificity"
    assert answer(None).test.narrowed_most_by == names[np.argmin(widths)]


def test_fewer_readings_than_false_alarms():
    r = hs.decide("10/1000", "p < 1%", sensitivity=0.9, specificity=0.985)
    assert r.test.corrected < 0 < r.lower
    assert "Fewer read as events than false alarms" in words(r)
    assert r.passed


@pytest.mark.parametrize(("data", "claim"), [("1/1000", "p < 1%"), ("990/1000", "p > 90%")])
def test_readings_that_the_accuracy_rules_out_hold_the_gate(data, claim):
    r = hs.decide(data, claim, sensitivity=0.9, specificity=0.98)
    assert (r.verdict, r.passed, r.notes[0].code) == ("supported", False, "accuracy_conflict")
    many = hs.decide([data, data], claim, sensitivity=0.9, specificity=0.98)
    assert (many.verdicts["supported"], many.passed) == (2, False)


def test_with_no_prior_a_verdict_must_hold_under_jeffreys():
    question = {"data": "60/3330", "claim": "p > 0.3%", **SANTA_CLARA}
    assert hs.decide(**question, prior="uniform").verdict == "supported"
    assert hs.decide(**question, prior="jeffreys").verdict == "undecided"
    assert hs.decide(**question).verdict == "undecided"


def test_a_prior_is_surprised_by_the_true_rate_and_not_by_the_readings():
    test = {"sensitivity": 0.9, "specificity": 0.9}
    assert hs.decide("108/1000", "p < 3%", prior="beta(10, 990)", **test).notes == ()
    carried = hs.decide("180/1000", "p < 3%", prior="beta(100, 9900)", **test)
    assert (carried.verdict, carried.passed) == ("supported", False)
    assert [note.code for note in carried.notes] == ["conflict", "carried_by_prior"]


def test_the_figures_of_a_perfect_test_are_null():
    r = figures(
        "decide 50/3330 --claim 'p > 1%' --sensitivity 103/122 --specificity 99.5% "
        "--prior 'beta(1, 99)'"
    )
    lacking = "bayes_factor clean_trials outlook tipping_strength frequentist conflict"
    assert {r[key] for key in lacking.split()} == {None}
    assert r["test"]["sensitivity"] == {"rate": 103 / 122, "right": 103, "checked": 122}


def test_segments_get_their_own_answers():
    r = hs.decide(["50/3330", "0/0", "9/100"], "p > 1%", **SANTA_CLARA)
    alone = [hs.decide(each, "p > 1%", **SANTA_CLARA) for each in ("50/3330", "9/100")]
    assert [row.probability for row in r.segments[::2]] == [each.probability for each in alone]
    assert {(row.clean_trials, row.verdict_chance) for row in r.segments} == {(None, None)}


def test_the_checks_on_the_rows_still_guard():
    rows = {"question": np.repeat(np.arange(15), 4), "ok": np.repeat([1] * 12 + [0] * 3, 4)}
    question = {"claim": "p > 65%", "outcome": "ok", "sensitivity": 0.99, "specificity": 0.95}
    r, named = hs.decide(rows, **question), hs.decide(rows, **question, item="question")
    assert (r.probability > 0.95, r.verdict) == (True, "undecided")
    assert r.checks[0].probability == pytest.approx(named.probability)
    with pytest.raises(hs.InputError, match="combines several readings"):
        hs.decide(rows, **question, item="question", any_of=2)


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ("--sensitivity 40% --specificity 50%", "no better than chance"),
        ("--sensitivity 7/10 --specificity 3/10", "no better than chance"),
        ("--sensitivity 90%", "Give --specificity the share that it clears"),
        ("--specificity 90%", "Give --sensitivity the share that it finds"),
        ("--sensitivity 90 --specificity 1", "Did you mean 90%?"),
        ("--sensitivity 122/103 --specificity 1", "right calls over the cases"),
        ("--sensitivity 0/0 --specificity 1", "right calls over the cases"),
    ],
)
def test_refusals(options, says):
    assert says in error_from(f"estimate 7/400 {options}")


@pytest.mark.parametrize(
    ("data", "options", "says"),
    [
        (["1/9", "2/9"], {"prior": "pooled"}, "cannot be pooled"),
        (hs.Counts(np.arange(2001), 9000), {}, "limit is 2,000"),
        ({"q": [1, 1, 2], "ok": [0.5, 1, 0]}, {"outcome": "ok", "item": "q"}, "partial credit"),
        ({"j": [1, 0, 1, 0], "t": [1, 0, None, 1]}, {"outcome": "j", "truth": "t"}, "already"),
    ],
)
def test_pairs_that_make_no_sense(data, options, says):
    with pytest.raises(hs.InputError, match=says):
        hs.estimate(data, **options, **SANTA_CLARA)
