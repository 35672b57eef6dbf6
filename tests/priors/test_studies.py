"""A `studies` prior under data that contradict it, against a dense grid over the model."""

import pickle
from functools import cache

import numpy as np
import pytest
from dense_grid import DenseGrid
from scipy import special, stats

import howsure as hs
from howsure import priors
from howsure.priors.hierarchy import fit_hierarchy

RARE = (2, 1000), (3, 1000), (1, 1000)
EIGHT = (23, 107), (12, 44), (19, 51), (9, 39), (39, 139), (6, 20), (9, 78), (10, 35)

grid = cache(DenseGrid)


@cache
def studies(earlier=RARE, spread=0.1):
    return priors.studies(*earlier, spread=spread)


def close(value):
    return pytest.approx(value, rel=1e-3, abs=1e-6)


@pytest.mark.parametrize(
    ("earlier", "spread", "new"),
    [
        (RARE, 0.1, (50, 100)),
        (RARE, 0.1, (14, 100)),
        (RARE, 0.01, (900_000, 1_000_000)),
        (RARE, 5, (0, 10**9)),
        (RARE, 1, (4, 1000)),
        (EIGHT, 0.1, (0, 5000)),
        (EIGHT, 1, (10**6, 10**6 + 3)),
        (((0, 557),), 0.01, (10_007, 143_233)),
    ],
)
def test_the_posterior_is_the_models(earlier, spread, new):
    prior, exact = studies(earlier, spread), grid(earlier, spread, new)
    r = hs.estimate(new, prior=prior)
    assert r.mean == pytest.approx(exact.mean, rel=1e-3)
    assert exact.above(r.upper) == close(0.025)
    assert r.lower < 1e-14 or exact.below(r.lower) == close(0.025)
    log_chance = np.log(prior.predictive(*new)) if spread > 0.01 else None
    assert log_chance in (None, pytest.approx(exact.log_chance(grid(earlier, spread)), abs=1e-3))


def test_a_posterior_that_becomes_a_prior_still_knows_the_model():
    exact = grid(RARE, 0.1, (50, 110))
    first = hs.estimate("0/10", prior=studies()).posterior
    assert first.update(50, 100).mean == close(exact.mean)
    assert studies().update(50, 100).update(0, 10).mean == close(exact.mean)
    assert pickle.loads(pickle.dumps(first)).update(50, 100).mean == close(exact.mean)
    # The first update goes far out, and the second comes all the way back.
    back = studies().update(50, 50).update(0, 20_000)
    assert back.mean == close(grid(RARE, 0.1, (50, 20_050)).mean)


def test_inside_a_mixture():
    new, other = (50, 100), stats.betabinom(100, 3, 330)
    exact = grid(RARE, 0.1, new)
    weights = special.softmax([exact.log_chance(grid(RARE, 0.1)), other.logpmf(50)])
    mixed = priors.mix(0.5 * hs.Beta(3, 330), 0.5 * studies())
    assert mixed.update(*new).mean == close(weights @ [exact.mean, 53 / 433])
    robust = priors.robust(studies(), doubt=1e-30)
    assert robust.update(*new).mean == close(exact.mean)


def test_segments_and_groups_with_and_without_conflict():
    counts = [(50, 100), (2, 900), (14, 100)]
    means = [grid(RARE, 0.1, each).mean for each in counts]
    assert hs.estimate(counts, prior=studies()).table["mean"].to_list() == close(means)
    compared = hs.compare(dict(zip("ABC", counts, strict=True)), prior=studies())
    assert [each.mean for each in compared.groups] == close(means)


def test_conflict_keeps_its_digits():
    before = grid(RARE, 0.1)
    chances = [grid(RARE, 0.1, (events, 20), 60, 40).log_chance(before) for events in range(17, 21)]
    conflict = hs.estimate("17/20", prior=studies()).conflict
    assert np.log(conflict) == pytest.approx(special.logsumexp(chances), abs=1e-3)


def test_a_plan_and_a_verdict_agree_with_the_model():
    most = hs.plan("p < 10%", prior=studies(), trials=100).boundary
    assert (
        grid(RARE, 0.1, (most, 100)).below(0.1)
        >= 0.95
        > grid(RARE, 0.1, (most + 1, 100)).below(0.1)
    )
    assert hs.decide("50/100", "p < 10%", prior=studies()).verdict == "refuted"


def test_a_prior_that_few_betas_cannot_fit_is_still_right():
    earlier = ((0, 29),)
    prior, exact = studies(earlier, 0.01), DenseGrid(earlier, 0.01, rows=40, columns=3000)
    for chance in (1e-3, 0.025, 0.5):
        assert exact.below(prior.quantile(chance)) == close(chance)


def test_widened_nodes_do_not_fatten_the_tails():
    earlier, new = ((2, 15),), (79, 133)
    exact = grid(earlier, 0.01, new).log_chance(grid(earlier, 0.01))
    assert np.log(studies(earlier, 0.01).predictive(*new)) == pytest.approx(exact, abs=1e-3)


def test_the_text_of_many_studies_is_still_the_model():
    many = priors.studies(hs.Counts([k % 7 for k in range(300)], [500] * 300))
    assert many.spec.startswith("studies(0/500, 1/500")
    assert priors.studies(hs.Counts([3, 9] * 3000, [500] * 6000)).spec.startswith("mix(")


def test_effective_counts_may_be_fractional():
    rng = np.random.default_rng(0)
    trials = rng.uniform(0.5, 60, 400)
    events = rng.binomial(100, rng.beta(3, 9, 400)) / 100 * trials
    exact = DenseGrid(list(zip(events, trials, strict=True)), 1, rows=30, columns=30)
    assert fit_hierarchy(events, trials, 1).betas.mean[0] == close(exact.mean)


def test_bayes_factors():
    before, after = grid(RARE, 0.1), grid(RARE, 0.1, (50, 100))
    whole = after.log_chance(before) - stats.binom.logpmf(50, 100, 0.35)
    assert hs.decide("50/100", "p < 35%", prior=studies()).bayes_factor[1:3] == pytest.approx(
        (whole, whole + np.log(after.below(0.35))), abs=1e-3
    )


def test_monitor_ends_where_decide_does():
    r = hs.monitor(["20/40", "30/60"], "p < 45%", prior=studies())
    assert r.looks[-1].probability == close(grid(RARE, 0.1, (50, 100)).below(0.45))


def test_priors_that_are_built_on_it():
    exact = close(grid(RARE, 0.1, (50, 110)).mean)
    assert hs.estimate("50/100", prior=priors.history("0/10", base=studies())).mean == exact
    assert hs.estimate("50/100", prior=studies().update(0, 10)).mean == exact


def test_the_bayes_factor_of_a_comparison():
    def log_sequence(events, trials):
        chance = grid(RARE, 0.1, (events, trials)).log_chance(grid(RARE, 0.1))
        return chance - np.log(special.comb(trials, events))

    exact = log_sequence(1, 100) + log_sequence(50, 100) - log_sequence(51, 200)
    r = hs.compare({"A": "1/100", "B": "50/100"}, prior=studies())
    assert r.contrasts[0].log_bf10 == pytest.approx(exact, abs=2e-3)


def test_beside_a_padded_history_each_part_keeps_its_weight():
    prior = priors.mix((0.5, "history(0/500)"), (0.5, studies()))
    chance = grid(RARE, 0.1, (14, 100)).log_chance(grid(RARE, 0.1))
    weights = special.softmax([stats.betabinom.logpmf(14, 100, 1, 500), chance])
    r = hs.decide("14/100", "p < 10%", prior=prior)
    assert [each[2] for each in r.weight_shifts] == close(weights)
    assert r.verdict == "supported"
    assert priors.history("14/100", base=prior).mean == close(r.mean)


def test_earlier_counts_are_worth_their_effective_size():
    rows = {"item": [*"aaaabbbbccccdddd"], "ok": [1] * 7 + [0] * 9}
    counts = hs.count(rows, outcome="ok", item="item")
    worth = counts.effective.events[0], counts.effective.trials[0]
    history, several = priors.history(counts), priors.studies(counts, counts)
    assert (history.alpha, history.strength) == pytest.approx(worth, abs=0.005)
    assert several.sd == pytest.approx(
        fit_hierarchy(*np.array([worth] * 2).T, 1).betas.variance[0] ** 0.5, 2e-3
    )
    assert [priors.parse(each.spec) for each in (history, several)] == [history, several]
