import numpy as np
import pytest
import reference
from hypothesis import assume, given
from hypothesis import strategies as st
from running import figures
from scipy import special, stats

import howsure as hs
from howsure import priors

# Placebo arms of eight trials in ankylosing spondylitis, as used in RBesT's documentation.
EIGHT = [(23, 107), (12, 44), (19, 51), (9, 39), (39, 139), (6, 20), (9, 78), (10, 35)]

rates = st.floats(-20, 12).map(lambda logit: float(special.expit(logit)))
simple = st.sampled_from(
    [
        "default",
        "uniform",
        "JEFFREYS",
        "beta(3,97)",
        "Beta(mean=7%, strength=1e3)",
        "history(6/6)",
        "history(5 / 6, weight=50%)",
        "history(5/6, weight=0.5, base=jeffreys)",
        "between(1%, 6%)",
        "guess(mode=0.9, above=0.8, prob=0.9)",
    ]
)
texts = st.recursive(
    simple,
    lambda inner: (
        inner.map("robust({}, doubt=0.1)".format)
        | st.tuples(inner, inner).map(lambda two: "mix(0.33*{}, 0.66*{})".format(*two))
    ),
    max_leaves=4,
)


@given(texts)
def test_every_prior_and_posterior_prints_as_text_that_parses_back(text):
    prior = priors.parse(text)
    again = priors.parse(str(prior))
    assert (again, again.unpadded, again.spec) == (prior, prior.unpadded, prior.spec)
    assert priors.parse(prior.update(7, 400).spec) == prior.update(7, 400)


@pytest.mark.parametrize(
    ("built", "shapes"),
    [
        (hs.Beta(mean="3%", strength=100), [(1, 3, 97)]),
        (priors.history("6/6"), [(1, 6, 1)]),
        (priors.history((5, 6), weight=0.5), [(1, 2.5, 1)]),
        (priors.mix(0.75 * hs.Beta(3, 97), (0.25, "uniform")), [(0.75, 3, 97), (0.25, 1, 1)]),
        (priors.robust(hs.Beta(2, 98), doubt=0.5), [(0.5, 2, 98), (0.25, 1, 1), (0.25, 1, 49)]),
        (priors.robust(hs.Beta(9, 1), doubt=0.5), [(0.5, 9, 1), (0.25, 1, 1), (0.25, 9, 1)]),
    ],
)
def test_the_components(built, shapes):
    assert np.array(built.components) == pytest.approx(np.array(shapes))


@given(rates, st.floats(-5, 1.4), st.sampled_from([0.1, 0.5, 0.9, 0.9999]))
def test_between_has_equal_tails(low, log_width, prob):
    high = float(special.expit(special.logit(low) + 10**log_width))
    assume(high < 1 - 1e-9 and (high - low) > 1e-5 * np.sqrt(low))
    ((_, a, b),) = priors.between(low, high, prob=prob).components
    tails = float(reference.tails(a, b, low)[0]), float(reference.tails(a, b, high)[1])
    assert tails == pytest.approx([(1 - prob) / 2] * 2, rel=1e-7)


@given(
    st.floats(-16, 8),
    st.floats(0.1, 10),
    st.sampled_from(["median", "mode"]),
    st.sampled_from(["below", "above"]),
)
def test_guess_meets_its_statement(logit, distance, kind, side):
    best = float(special.expit(logit))
    bound = float(special.expit(logit + (distance if side == "below" else -distance)))
    assume(kind == "median" or (bound < 0.95 if side == "below" else bound > 0.05))
    ((_, a, b),) = priors.guess(**{kind: best, side: bound}, prob=0.95).components
    assert float(reference.tails(a, b, bound)[side == "below"]) == pytest.approx(0.05, rel=1e-7)
    if kind == "median":
        assert float(reference.tails(a, b, best)[0]) == pytest.approx(0.5, rel=1e-7)
    else:
        assert (a - 1) / (a + b - 2) == pytest.approx(best, rel=1e-6)


def test_a_bound_at_the_mode_itself():
    prior = priors.guess(mode=0.3, below=0.3, prob=0.45)
    assert stats.beta.cdf(0.3, *prior.components[0][1:]) == pytest.approx(0.45)


def test_studies_has_the_stated_summary_in_a_small_mixture():
    """Computed independently. RBesT's logit-normal model gives 0.255, 0.086, 0.106 and 0.461."""
    prior = priors.studies(*EIGHT)
    summary = prior.mean, prior.sd, *prior.quantile([0.025, 0.975])
    assert summary == pytest.approx((0.254, 0.083, 0.104, 0.448), abs=5e-4)
    assert len(prior.components) <= 40
    assert prior == priors.studies(hs.Counts(*zip(*EIGHT, strict=True))) == priors.parse(prior.spec)


@pytest.mark.parametrize("seed", range(8))
def test_the_small_mixture_matches_the_full_quadrature(seed):
    from howsure.numerics.beta import Point
    from howsure.priors.hierarchy import fit_hierarchy

    rng = np.random.default_rng(seed)
    trials = (10 ** rng.uniform(0.5, rng.uniform(1, 7), rng.choice([1, 2, 5, 40, 3000]))).astype(
        int
    )
    events = rng.binomial(
        trials, special.expit(rng.normal(rng.normal(-2, 3), rng.choice([0, 0.3, 1]), len(trials)))
    )
    spread, tails = rng.choice([0.1, 1, 3]), np.array([1e-5, 1e-3, 0.025, 0.3, 0.5])
    small, full = (
        priors.studies(hs.Counts(events, trials), spread=spread),
        fit_hierarchy(events, trials, spread).betas,
    )
    for ours, exact in ((small.betas, full), (small.betas.mirrored, full.mirrored)):
        at = Point.at_logit(exact.take([0] * len(tails)).logit_quantile(tails))
        assert ours.lower_tail(at) == pytest.approx(tails, rel=1e-3, abs=1e-6)
    assert priors.parse(small.spec) == small


def test_studies_from_a_file(tmp_path):
    path = tmp_path / "earlier.csv"
    path.write_text("y,K\n" + "".join(f"{y},{n}\n" for y, n in EIGHT))
    assert (
        figures(f"prior --studies {path} --events y --trials K")["spec"]
        == priors.studies(*EIGHT).spec
    )
    assert (
        figures(f"prior --studies {path} --events y --trials-column K --trials 50")["predictive"][
            "trials"
        ]
        == 50
    )


def test_what_a_prior_expects():
    summary = hs.prior("beta(3, 97)", claim="p < 2%", trials=400)
    assert summary.probability == pytest.approx(stats.beta.cdf(0.02, 3, 97))
    assert summary.predictive == (400, 12, *stats.betabinom.interval(0.95, 400, 3, 97))
    assert hs.estimate("7/400", prior=summary).mean == 0.02


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("beta(0, 1)", "0.001"),
        ("beta(3, 1e13)", "1e12"),
        ("beta(3)", "two shapes"),
        ("beta(3, 97", "')'"),
        ("beta(3, 97) x", "'x'"),
        ("beta(mean=3, strength=100)", "3%"),
        ("history(7/6)", "exceed"),
        ("history(5/6, wieght=1)", "wieght"),
        ("between(6%, 1%)", "below the second"),
        ("between(0.5, 0.5000000001)", "too precise"),
        ("guess(median=3%, below=2%, prob=95%)", "above the median"),
        ("guess(mode=50%, below=60%, prob=55%)", "at most 40%"),
        ("mix(0.8*uniform, 0.3*jeffreys)", "1.1"),
        ("mix(uniform)", "weight"),
        ("studies(data.csv)", "not a kind of prior"),
        ("studies(1/2, spread=0)", "0.01"),
        ("robust(pooled)", "stands alone"),
        ("__import__('os').system('true')", "not a kind of prior"),
        ("robust(" * 11 + "uniform" + ")" * 11, "10 deep"),
        ("mix(" + "0.004*uniform," * 250 + ")", "200"),
        ("uniform" + " " * 100_000, "100,000"),
    ],
    ids=lambda value: value[:30],
)
def test_a_prior_that_cannot_be_built_says_why(text, says):
    with pytest.raises(hs.InputError) as error:
        priors.parse(text)
    assert says in str(error.value)
