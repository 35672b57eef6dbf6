"""What further trials are likely to bring, against a sum over every count with SciPy."""

import numpy as np
import pytest
from running import words
from scipy import stats

import howsure as hs


def chances_by_summing(events, trials, more, claim, prior):
    further = np.arange(more + 1)
    posterior = hs.priors.parse(prior).update(events, trials)
    mass = sum(w * stats.betabinom.pmf(further, more, a, b) for w, a, b in posterior.components)
    after = hs.decide(hs.Counts(events + further, trials + more), claim, prior=prior)
    verdicts = after.table["verdict"].to_numpy()
    return mass[verdicts == "supported"].sum(), mass[verdicts == "refuted"].sum()


@pytest.mark.parametrize(
    ("events", "trials", "claim", "prior"),
    [
        (3, 100, "p < 5%", None),
        (0, 1, "p < 2%", None),
        (19, 20, "p > 90%", "robust(beta(9, 1))"),
        (24, 50, "40% < p < 60%", "jeffreys"),
    ],
)
def test_a_verdict_is_likely_at_the_size_given_and_not_much_sooner(events, trials, claim, prior):
    more, *chances = hs.decide((events, trials), claim, prior=prior).outlook
    assert chances == pytest.approx(
        chances_by_summing(events, trials, more, claim, prior), abs=1e-9
    )
    assert sum(chances) >= 0.8 > sum(chances_by_summing(events, trials, more // 2, claim, prior))


def test_it_says_when_nothing_in_reach_would_settle_it():
    result = hs.decide((5 * 10**11, 10**12), "p < 50%")
    assert result.outlook is None
    assert "No test within reach" in words(result)
    assert hs.decide("0/900", "p < 2%").outlook is None


def test_undecided_segments_are_ranked_by_what_more_trials_would_bring():
    names = ["known", "new", "clear"]
    result = hs.decide(hs.Counts([40, 2, 0], [2000, 30, 900], names=names), "p < 2%")
    known, new, clear = result.segments
    want = chances_by_summing(2, 30, result.more_trials, "p < 2%", None)
    assert new.verdict_chance == pytest.approx(sum(want))
    assert (known.verdict_chance < new.verdict_chance, clear.verdict_chance) == (True, None)
    assert "best spent on new (" in words(result)


@pytest.mark.parametrize("level", [0.95, 0.3])
def test_one_sided_limits(level):
    """SciPy's Beta, and the Clopper-Pearson and Wilson limits of its binomtest."""
    for kind, side, end in (("upper", "less", 1), ("lower", "greater", 0)):
        r = hs.estimate("2/60", interval=kind, level=level)
        limit = stats.beta(3, 59).ppf(level if end else 1 - level)
        assert (r.lower, r.upper) == pytest.approx((0, limit) if end else (limit, 1), rel=1e-8)
        test = stats.binomtest(2, 60, alternative=side)
        assert r.frequentist.clopper_pearson == pytest.approx(test.proportion_ci(level))
        assert r.frequentist.wilson == pytest.approx(test.proportion_ci(level, "wilson"))
        assert f"classical {kind} limit" in words(r)
