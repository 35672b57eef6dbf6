import re

import numpy as np
import polars as pl
import pytest
from running import figures, howsure, words
from scipy import special, stats

import howsure as hs

# Deaths in infant heart surgery at 12 hospitals (Spiegelhalter et al., 1996).
DEATHS = [0, 18, 8, 46, 8, 13, 9, 31, 14, 8, 29, 24]
OPERATIONS = [47, 148, 119, 810, 211, 196, 148, 215, 207, 97, 256, 360]


@pytest.mark.parametrize("prior", [None, "history(0/30)", "robust(beta(3, 97))"])
@pytest.mark.parametrize("interval", ["central", "hdi"])
def test_a_segment_gets_what_it_would_get_alone(prior, interval):
    rng = np.random.default_rng(1)
    trials = (10 ** rng.uniform(0, 7, 20_000)).astype(int)
    events = rng.binomial(trials, rng.beta(2, 80, len(trials)))
    many = hs.Counts(
        events[: 20_000 if interval == "central" else 300],
        trials[: 20_000 if interval == "central" else 300],
    )
    table = hs.decide(many, "p < 2%", prior=prior, interval=interval).table
    for row in table.sample(25, seed=0).iter_rows(named=True):
        alone = hs.decide((row["events"], row["trials"]), "p < 2%", prior=prior, interval=interval)
        for key in ("mean", "lower", "upper", "probability"):
            assert row[key] == pytest.approx(getattr(alone, key), rel=1e-8, abs=1e-300)
        assert row["verdict"] == alone.verdict
        assert row["events"] == events[int(row["name"]) - 1]


def test_the_screen_shows_the_surest_not_the_tiniest():
    names = ["tiny", "sure", "surer", *(f"fine {i}" for i in range(5000))]
    counts = hs.Counts(
        [1, 2000, 4000, *[1] * 5000], [1, 10_000, 10_000, *[900] * 5000], names=names
    )
    for result in (hs.decide(counts, "p < 2%"), hs.estimate(counts)):
        text = str(result)
        assert len(text.splitlines()) < 60
        rows = [line.split()[0] for line in text.splitlines() if re.match(r"\w+  +[\d,]+/", line)]
        assert rows[:3] == ["surer", "sure", "tiny"]
    assert hs.decide(counts, "p < 2%").verdicts == {"supported": 5000, "refuted": 3, "undecided": 0}


def test_grouping_columns_may_be_named_like_figures(tmp_path):
    path = tmp_path / "in.csv"
    path.write_text("mean,Events,ok\n=1+1,x,1\n=1+1,x,0\nb,y,1\n")
    options = f"{path} --outcome ok --by mean --by Events"
    first = figures(f"estimate {options}")["segments"][0]
    assert (first["name"], first["group"], first["mean"]) == (
        "=1+1 / x",
        {"mean": "=1+1", "Events": "x"},
        0.5,
    )
    assert howsure(f"estimate {options} --out {tmp_path}/out.csv").status == 0
    assert pl.read_csv(tmp_path / "out.csv").row(0, named=True)["group_mean"] == "'=1+1"
    assert howsure(f"estimate {options} --out {path}").status == 2
    assert path.read_text().startswith("mean,Events,ok")


def test_counts_are_equal_by_their_numbers_and_names():
    assert hs.count([1, 0, 0]) == hs.Counts(1, 3) != hs.Counts([1], [3])
    assert hs.Counts([1], [3], names=["a"]) != hs.Counts([1], [3], names=["b"])
    assert hs.estimate(["1/3", (2, 5)]).table["trials"].to_list() == [3, 5]


def test_the_table_converts_to_pandas():
    result = hs.decide(hs.Counts(DEATHS, OPERATIONS), "p < 10%")
    assert result.to_pandas()["verdict"].tolist() == [row.verdict for row in result.segments]


def test_a_surprised_prior_does_not_carry_a_segment_through_the_gate():
    def gate(events):
        return hs.decide(hs.Counts([50, events], [50, 3]), "p > 90%", prior="history(98/100)").gate

    assert (gate(3), gate(0)) == (0, 3)


def test_the_headline_says_when_segments_surprise_the_prior():
    result = hs.estimate(hs.Counts([90, 95, 3], 100), prior="beta(3, 97)")
    assert "surprise the prior in 2 segments" in result.view().headline.text


def test_each_undecided_segment_has_its_clean_trials():
    result = hs.decide(hs.Counts([7, 0, 0], [400, 1, 900]), "p < 2%")
    alone = [hs.decide(data, "p < 2%").clean_trials for data in ("7/400", "0/1")]
    assert [row.clean_trials for row in result.segments] == [*alone, None]


def by_brute_force(events, trials, spread=1.0, least=1e-12):
    """The hierarchical model on a plain dense grid, with SciPy's log-beta."""
    events, trials = np.array(events), np.array(trials)
    overall = special.logit((events.sum() + 0.5) / (trials.sum() + 1))
    centre, t = np.meshgrid(overall + np.linspace(-3, 3, 241), (np.arange(200) + 0.5) * 0.015)
    a, b = (1 / (t**2 * special.expit(sign * centre)) for sign in (-1, 1))
    log_weight = stats.norm.logpdf(centre, overall, 2) + stats.halfnorm.logpdf(t, scale=spread)
    for y, n in zip(events, trials, strict=True):
        log_weight += special.betaln(a + y, b + n - y) - special.betaln(a, b)
    weight = np.exp(log_weight - log_weight.max())
    kept = weight > least
    return weight[kept] / weight.sum(), a[kept], b[kept]


@pytest.mark.parametrize("extra", [0, 60])
def test_pooled_figures_match_a_dense_grid(extra):
    rng = np.random.default_rng(2)
    sizes = rng.integers(5, 900, extra)
    events, trials = [*DEATHS, *rng.binomial(sizes, rng.beta(6, 70, extra))], [*OPERATIONS, *sizes]
    weight, a, b = by_brute_force(events, trials)
    result = hs.decide(hs.Counts(events, trials), "p < 7%", prior="pooled")
    assert result.prior.cdf(0.03) == pytest.approx(weight @ stats.beta.cdf(0.03, a, b), rel=1e-3)
    for row in result.segments[:14]:
        posterior = stats.beta(a + row.events, b + row.trials - row.events)
        assert row.mean == pytest.approx(weight @ posterior.mean(), rel=1e-3)
        assert row.probability == pytest.approx(weight @ posterior.cdf(0.07), rel=1e-3, abs=1e-6)
        assert weight @ posterior.cdf(row.lower) == pytest.approx(0.025, rel=2e-3)
        assert weight @ posterior.sf(row.upper) == pytest.approx(0.025, rel=2e-3)


@pytest.mark.parametrize(("copies", "events", "below"), [(4, 500, 0.45), (20, 100, 0.05)])
def test_data_that_contradict_many_studies_still_get_the_models_answer(copies, events, below):
    earlier = [5, 7, 4, 6, 8] * copies
    weight, a, b = by_brute_force(earlier, [1000] * len(earlier), least=1e-200)
    weight *= stats.betabinom.pmf(events, 1000, a, b)
    want = np.average(stats.beta.cdf(below, a + events, b + 1000 - events), weights=weight)
    result = hs.decide(
        (events, 1000), f"p < {below}", prior=hs.priors.studies(hs.Counts(earlier, 1000))
    )
    assert (result.verdict, result.probability) == ("refuted", pytest.approx(want, rel=0.05))


@pytest.mark.parametrize("prior", ["pooled", "pooled(spread=0.01)", "pooled(spread=5)"])
def test_pooled_highest_density_intervals_are_no_longer_than_central_ones(prior):
    counts = hs.Counts([5, 10, 23], [10, 1000, 107])
    shortest, central = (
        hs.estimate(counts, prior=prior, interval=kind).table for kind in ("hdi", "central")
    )
    saved = central["upper"] - central["lower"] - (shortest["upper"] - shortest["lower"])
    assert (saved > -1e-9).all()
    assert saved.max() > 1e-4


def test_the_summary_of_many_counts_loses_nothing():
    from howsure.priors.group_likelihood import by_groups, by_margins

    rng = np.random.default_rng(3)
    trials = (10 ** rng.uniform(1, 8, 5000)).astype(int)
    events = rng.binomial(trials, rng.beta(3, 97, len(trials)))
    a, b = np.array([3.0, 3.1, 0.2, 500]), np.array([97.0, 90, 4, 16_000])
    exact = np.array(
        [stats.betabinom.logpmf(events, trials, *shapes).sum() for shapes in zip(a, b, strict=True)]
    )
    for method in (by_margins, by_groups):
        assert np.diff(method(events, trials)(a, b)) == pytest.approx(np.diff(exact), abs=1e-3)


@pytest.mark.parametrize(("segments", "runs", "slack"), [(5, 110, 0.03), (200, 20, 0.015)])
def test_pooled_intervals_cover_rates_drawn_from_the_model(segments, runs, slack):
    rng, covered = np.random.default_rng(segments), []
    for _ in range(runs):
        mean, t = special.expit(rng.normal(-1.5, 1)), abs(rng.normal()) + 1e-3
        rates = rng.beta(1 / (t * t * (1 - mean)), 1 / (t * t * mean), segments)
        trials = rng.integers(20, 200, segments)
        table = hs.estimate(hs.Counts(rng.binomial(trials, rates), trials), prior="pooled").table
        covered += [*((table["lower"].to_numpy() <= rates) & (rates <= table["upper"].to_numpy()))]
    assert np.mean(covered) == pytest.approx(0.95, abs=slack)


def test_pooling_shrinks_a_small_segment_but_never_clears_an_outlier():
    rng = np.random.default_rng(4)
    counts = hs.Counts([8, 1, *rng.binomial(2000, 0.005, 3000)], [20, 30, *[2000] * 3000])
    result = hs.decide(counts, "p < 2%", prior="pooled")
    bad, small = result.segments[:2]
    assert (bad.outlier, bad.verdict, bad.mean) == (True, "refuted", pytest.approx(9 / 22))
    assert (small.outlier, small.verdict) == (False, "supported")
    assert words(result).index("1 (outlier)") < words(result).index("Supported,")
    supported = result.table.filter(verdict="supported")["probability"]
    assert result.expected_wrong == pytest.approx((1 - supported).sum() + bad.probability)


def test_a_pooled_verdict_that_the_segments_own_data_reverse_is_withheld():
    rng = np.random.default_rng(4)
    counts = hs.Counts([1, *rng.binomial(2000, 0.005, 3000)], [2, *[2000] * 3000])
    row = hs.decide(counts, "p < 2%", prior="pooled").segments[0]
    assert (row.outlier, row.verdict) == (False, "undecided")
    assert row.probability > 0.99


@pytest.mark.parametrize(("events", "trials"), [(0, 100), (5, 100), (100, 100), (10**11, 10**12)])
@pytest.mark.parametrize("size", [1, 3, 2000])
def test_identical_segments_pool(events, trials, size):
    rows = hs.estimate(hs.Counts([events] * size, [trials] * size), prior="pooled").segments
    assert len({row[2:] for row in rows}) == 1
    assert 0 <= rows[0].lower < rows[0].upper <= 1
    assert rows[0].mean == pytest.approx(events / trials, abs=0.01)


@pytest.mark.parametrize("prior", [None, "beta(1, 999)", "pooled"])
def test_an_empty_segment_has_no_estimate_and_no_verdict(prior):
    result = hs.decide([(0, 0), (1, 900), (0, 800)], "p < 2%", prior=prior)
    empty = result.segments[0]
    assert (empty.mean, empty.upper, empty.probability, empty.verdict) == (*[None] * 3, "undecided")
    assert not result.passed


def test_segments_are_listed_worst_first_with_whole_names_but_periods_in_order():
    def listed(names, claim):
        text = str(hs.decide(hs.Counts([1, 30, 9], 300, names=names), claim))
        rows = text[text.index("Segment ") :]
        return sorted(names, key=lambda name: re.search(f"^{name}\\s", rows, re.M).start())

    long = "a shop whose name is much longer than the room in the table"
    assert listed(["x", long, "z"], "p < 2%") == [long, "z", "x"]
    assert listed(["x", long, "z"], "p > 2%") == ["x", "z", long]
    assert listed(["10", "2", "1"], "p < 2%") == ["1", "2", "10"]


def test_a_heavy_prior_on_very_many_segments_is_refused():
    prior = hs.priors.mix(*(0.005 * hs.Beta(1 + i, 400) for i in range(200)))
    trials = np.arange(10**6) + 1000
    with pytest.raises(hs.InputError, match="1,000,000 segments"):
        hs.estimate(hs.Counts(trials // 50, trials), prior=prior)


def test_one_sided_limits_have_the_classical_one_beside_them():
    r = hs.estimate(["2/60", "9/9"], interval="upper")
    exact = stats.binomtest(2, 60, alternative="less").proportion_ci().high
    assert [row.classical_limit for row in r.segments] == pytest.approx([exact, 1])
    assert "The highest 95% upper limit is" in words(r)
    lower = hs.estimate(["58/60"], interval="lower").segments[0]
    assert lower.classical_limit == pytest.approx(1 - exact)


def test_the_sample_of_very_many_segments_does_not_fall_in_with_their_pattern():
    trials = np.tile([20, 500, 500], 20_000)
    assert hs.decide(hs.Counts(trials // 20, trials), "p < 5%").more_trials == 500
