"""What a large mixture would make too slow is refused at once, and the rest is answered."""

import numpy as np
import pytest
from scipy import stats

import howsure as hs
from howsure.numerics.arrays import floats
from howsure.priors.conflict import surprises
from howsure.priors.cost import MAX_SECONDS, seconds_for_posteriors


def evenly(shapes):
    return hs.priors.mix(*((1 / len(shapes), hs.Beta(*each)) for each in shapes))


NEEDLES = evenly([(1e8 * k, 1e8 * (201 - k)) for k in range(1, 201)])
SPIKES_AT_THE_ENDS = evenly([(k / 1000, (201 - k) / 1000) for k in range(1, 201)])


def test_many_wide_components_are_compared():
    (contrast,) = hs.compare({"A": "0/10", "B": "0/10"}, prior=SPIKES_AT_THE_ENDS).contrasts
    assert contrast.probability == pytest.approx(0.5, abs=1e-8)
    assert contrast.difference.lower == pytest.approx(-contrast.difference.upper)


@pytest.mark.parametrize(
    "call",
    [
        lambda: hs.compare({"A": "0/10", "B": "0/10"}, prior=NEEDLES),
        lambda: hs.compare(hs.Counts([0] * 2000, 10), prior="beta(0.001, 0.001)"),
        lambda: hs.plan_compare(0.25, at=0.5, power=0.8, prior=NEEDLES),
    ],
)
def test_too_much_work_is_refused_with_its_estimate(call):
    with pytest.raises(hs.InputError, match=r"about [\d,]+ seconds, and the limit is 20"):
        call()


def test_the_estimate_for_many_posteriors():
    events, trials = floats(np.arange(1000), 5000)
    assert seconds_for_posteriors(NEEDLES, events, trials) < MAX_SECONDS
    assert seconds_for_posteriors(
        NEEDLES, events, trials * 0 + 1000, hdi=True
    ) > seconds_for_posteriors(NEEDLES, events, trials)
    assert seconds_for_posteriors(NEEDLES, *floats(np.arange(10**6), 10**7)) > MAX_SECONDS


@pytest.mark.parametrize("trials", [30, 400, 5000])
def test_the_bounds_on_a_surprise_agree_with_scipy(trials):
    events = np.arange(trials + 1)
    chances = stats.betabinom.pmf(events, trials, 12, 50)
    conflict = np.minimum(np.cumsum(chances), np.cumsum(chances[::-1])[::-1])
    found = surprises(hs.priors.parse("beta(12, 50)"), *floats(events, trials))
    assert found.tolist() == (conflict < 0.01).tolist()
