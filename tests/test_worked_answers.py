"""Whole commands, against the same figures worked out here with mpmath, SciPy or by hand."""

import mpmath as mp
import numpy as np
import pytest
import reference
from running import figures
from scipy import integrate, special, stats


def close(value, rel=1e-8):
    return pytest.approx(float(value), rel=rel, abs=1e-300)


@pytest.mark.parametrize(
    ("events", "trials", "threshold", "a", "b"),
    [
        (7, 400, 0.02, 1, 1),
        (7, 400, 0.02, 3, 97),
        (6, 9, 0.5, 5, 1),
        (7, 400, 0.02, 300, 9700),
        (0, 20, 0.1, 0.5, 0.5),
        (20, 20, 0.9, 1, 1),
        (999, 10_098, 0.1, 1, 1),
        (9, 4998, 0.02, 1, 1),
        (9000, 10_000, 0.5, 1, 1),
        (0, 10**7, 1e-6, 1, 1),
        (999, 10**9, 1e-6, 1, 1),
        (3, 2_000_000_002, 2.05e-9, 1, 1),
        (20_000_100_000, 10**12, 0.02, 1, 1),
        (5 * 10**11, 10**12, 0.4999995, 1, 1),
    ],
)
def test_a_decision_in_mpmath(events, trials, threshold, a, b):
    r = figures(f"decide {events}/{trials} --claim 'p < {threshold}' --prior 'beta({a}, {b})'")
    shapes = a + events, b + trials - events
    below, above = reference.tails(*shapes, threshold)
    assert (r["probability"], r["complement"]) == (close(below), close(above))
    assert r["verdict"] == (
        "supported" if below >= 0.95 else "refuted" if above >= 0.95 else "undecided"
    )
    for end, tail in ((r["lower"], 0.025), (r["upper"], 0.975)):
        under, over = (reference.tails(*shapes, end * (1 + side * 1e-8))[0] for side in (-1, 1))
        assert under < tail < over
    evidence = reference.log_beta_binomial(a, b, events, trials)
    log_bf10 = evidence - reference.log_binomial(events, trials, threshold)
    assert r["bayes_factor"]["log_bf10"] == close(log_bf10)
    assert (r["bayes_factor"]["bf10"] is None) == (log_bf10 > 710)


def test_the_shortest_clean_run():
    r = figures("decide 7/400 --claim p<2% --prior 'beta(3, 97)' --tau 0.9")
    more = r["clean_trials"]
    assert stats.beta.cdf(0.02, 10, 490 + more - 1) < 0.9 <= stats.beta.cdf(0.02, 10, 490 + more)
    assert r["clean_chance"] == close(stats.betabinom.pmf(0, more, 10, 490))
    assert r["bayes_factor"]["posterior_h1"] == close(1 / (1 + 1 / r["bayes_factor"]["bf10"]))


def test_a_range_and_costs():
    r = figures(
        "decide 505/1000 --claim '45% < p < 55%' --cost-wrong-support 19 --cost-missed-support 1"
    )
    inside = reference.tails(506, 496, 0.55)[0] - reference.tails(506, 496, 0.45)[0]
    assert (r["probability"], r["risk"], r["tau"]) == (close(inside), close(1 - inside), 19 / 20)
    assert (r["verdict"], r["bayes_factor"], r["conflict"]) == ("supported", None, None)


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        # With no events, the flat prior gives the claim a chance of 1 - 0.98^(n + 1).
        ("0/147 --claim p<2%", "undecided"),
        ("0/148 --claim p<2%", "supported"),
        # That is 3.96% at n = 1, though the one trial went the claim's way.
        ("0/1 --claim p<2% --prior uniform", "refuted"),
        ("0/1 --claim p<2%", "undecided"),
        ("0/0 --claim p<2%", "undecided"),
        ("0/1 --claim 1%<p<3%", "undecided"),
        ("5/15 --claim p<2%", "refuted"),
        # 1 - 0.999^15 is 1.5%, though no trial ever failed.
        ("5/5 --claim p>99.9% --prior 'beta(10, 1)'", "refuted"),
        ("5/5 --claim p>99.9% --prior history(10/10)", "undecided"),
    ],
)
def test_pseudo_counts_never_decide(command, verdict):
    assert figures(f"decide {command}")["verdict"] == verdict


@pytest.mark.parametrize(("counts", "a", "b", "level"), [("0/400", 3, 97, 0.9), ("9/9", 5, 2, 0.8)])
def test_the_highest_density_interval_has_level_ends(counts, a, b, level):
    r = figures(f"estimate {counts} --prior 'beta({a}, {b})' --level {level} --interval hdi")
    posterior = stats.beta(a + r["events"], b + r["trials"] - r["events"])
    assert posterior.pdf(r["lower"]) == close(posterior.pdf(r["upper"]), 1e-7)
    assert posterior.cdf(r["upper"]) - posterior.cdf(r["lower"]) == close(level)


def test_priors_by_hand():
    power = figures("prior 'history(5/6, weight=0.5, base=uniform)'")
    assert power["components"] == [{"weight": 1, "alpha": 1 + 5 / 2, "beta": 1 + 1 / 2}]
    assert figures("estimate 9/9 --prior history(6/6)")["lower"] == close(0.025 ** (1 / 15))
    assert figures("prior 'robust(beta(3, 97))'")["mean"] == close(0.9 * 0.03 + 0.1 * 0.5)
    (fitted,) = figures("prior 'between(1%, 6%, prob=90%)'")["components"]
    tails = stats.beta.cdf([0.01, 0.06], fitted["alpha"], fitted["beta"])
    assert tails == pytest.approx([0.05, 0.95], rel=1e-7)


def test_a_mixtures_interval_conflict_and_tipping_strength():
    r = figures("estimate 3/100000 --prior 'mix(0.8*beta(3, 97), 0.2*uniform)'")
    parts = (0.8, 3, 97), (0.2, 1, 1)
    weights = [w * mp.exp(reference.log_beta_binomial(a, b, 3, 10**5)) for w, a, b in parts]
    tails = [reference.tails(a + 3, b + 10**5 - 3, r["upper"])[0] for _, a, b in parts]
    assert close(mp.fdot(weights, tails) / sum(weights)) == 0.975
    surprised = figures("decide 60/400 --claim p<2% --prior 'beta(3, 97)'")
    assert surprised["conflict"] == close(1 - reference.predictive_at_most(3, 97, 59, 400))
    tip = figures("decide 2/400 --claim p<2% --prior 'beta(3, 97)' --tau 0.9")["tipping_strength"]
    assert stats.beta.cdf(0.02, 0.03 * tip + 2, 0.97 * tip + 398) == close(0.9)


@pytest.mark.parametrize(
    "studies",
    [[(3, 10_000)], [(0, 50), (0, 60), (0, 70)], [(23, 107), (12, 44), (19, 51), (9, 78)]],
)
def test_a_studies_prior_on_a_dense_grid(studies):
    """The model of docs/methods.md, by the midpoint rule."""
    events, trials = np.sum(studies, axis=0)
    overall = np.log((events + 0.5) / (trials - events + 0.5))
    centre, t = np.meshgrid(overall + np.linspace(-12, 12, 300), np.arange(0.005, 6, 0.01))
    a, b = (1 + np.exp(centre)) / t**2, (1 + np.exp(-centre)) / t**2
    log_weight = sum(stats.betabinom.logpmf(y, n, a, b) for y, n in studies)
    weight = special.softmax(log_weight - t**2 / 2 - (centre - overall) ** 2 / 8)
    r = figures(f"prior 'studies({', '.join(f'{y}/{n}' for y, n in studies)})'")
    assert (weight * special.betainc(a, b, r["median"])).sum() == close(0.5, 1e-3)
    assert (weight * special.betaincc(a, b, r["upper"])).sum() == close(0.025, 2e-3)


def averaged(over, function):
    """SciPy's adaptive quadrature, on the scale of the distribution's own quantiles."""
    return integrate.quad(
        lambda z: stats.norm.pdf(z) * function(over.ppf(stats.norm.cdf(z))), -8, 8
    )[0]


@pytest.mark.parametrize(
    ("y", "z", "n"),
    [(100, 120, 1000), (200, 230, 10_000), (0, 30, 100), (20_000_000, 20_010_000, 10**9)],
)
def test_a_comparison_by_quadrature(y, z, n):
    r = figures(f"compare A={y}/{n} B={z}/{n}")
    (contrast,), a, b = r["contrasts"], stats.beta(y + 1, n - y + 1), stats.beta(z + 1, n - z + 1)
    assert contrast["probability"] == close(averaged(a, b.sf))
    assert averaged(a, lambda x: b.cdf(x + contrast["difference"]["lower"])) == close(0.025, 1e-6)
    assert averaged(a, lambda x: b.cdf(x * contrast["ratio"]["median"])) == close(0.5, 1e-6)
    weighted = stats.beta(z + 2, n - z + 1)
    loss = averaged(a, lambda x: b.mean() * weighted.sf(x) - x * b.sf(x))
    assert r["groups"][0]["expected_loss"] == close(loss, 1e-7)
    apart = reference.log_beta(y + 1, n - y + 1) + reference.log_beta(z + 1, n - z + 1)
    assert contrast["log_bf10"] == close(apart - reference.log_beta(y + z + 1, 2 * n - y - z + 1))


def test_comparisons_with_a_closed_form():
    # Against Beta(1, 2), a rate x is the higher with chance 1 - (1 - x)^2. The rest are far below.
    r = figures("compare g0=461/1172 g1=27/222 g2=63/1363 g3=0/1052 g4=0/1")
    assert r["groups"][4]["best"] == close(stats.beta(712, 462).moment(2), 1e-7)
    assert figures("compare A=0/20 B=0/20 --prior jeffreys")["contrasts"][0][
        "probability"
    ] == close(0.5)
    assert figures("compare A=0/1000 B=0/1")["contrasts"][0]["verdict"] == "undecided"


def test_plans_by_trying_every_count():
    r = figures("plan --claim p>90% --tau 0.9 --allow 0")
    assert 1 - 0.9**21 < 0.9 < 1 - 0.9**22
    assert (r["trials"], r["boundary"], r["false_support"]) == (21, 21, close(0.9**21))

    more = np.arange(601)
    supports = stats.beta.sf(0.02, 10 + more, 490 + 600 - more) >= 0.1
    r = figures("plan 7/400 --claim p>2% --tau 0.1 --prior 'beta(3, 97)' --trials 1000")
    assert r["assurance"] == close(stats.betabinom.pmf(more, 600, 10, 490) @ supports)

    y, n = np.arange(40)[:, None], np.arange(40, 1000)
    power = (stats.binom.pmf(y, n, 0.01) * (stats.beta.cdf(0.02, 3 + y, 97 + n - y) >= 0.9)).sum(0)
    r = figures("plan --claim p<2% --tau 0.9 --prior 'beta(3, 97)' --at 1% --power 80%")
    assert r["trials"] == n[np.argmax(power >= 0.8)]


def test_looks_by_following_every_count():
    running, support, expected = np.ones(1), 0, 0
    for n in range(10, 101, 10):
        expected += 10 * running.sum()
        running = np.convolve(running, stats.binom.pmf(range(11), 10, 0.3))
        chance = stats.beta.sf(0.2, 1 + np.arange(n + 1), 1 + n - np.arange(n + 1))
        support += running[chance >= 0.95].sum()
        running[(chance >= 0.95) | (chance <= 0.05)] = 0
    looks = ",".join(map(str, range(10, 101, 10)))
    (row,) = figures(f"plan --claim p>20% --prior uniform --looks {looks} --at 30%")["operating"]
    assert (row["support"], row["expected_trials"]) == (close(support), close(expected))


def test_the_evidence_at_each_look_in_mpmath():
    r = figures(f"monitor {'1/200 ' * 4} --claim p<2%")
    factors = [
        mp.log(reference.tails(1 + k, 1 + 199 * k, 0.02)[0] / 0.02 / (200 * k + 1))
        - reference.log_binomial(k, 200 * k, 0.02)
        for k in range(1, 5)
    ]
    assert [look["log_bf_claim"] for look in r["looks"]] == [close(each) for each in factors]
    assert factors[1] < mp.log(20) < factors[2]
    assert (r["verdict"], r["stopped_at"]) == ("supported", 600)
