"""The value of further trials, and the induction, against their definitions."""

import numpy as np
import pytest
from by_brute_force import World
from hypothesis import given, settings
from hypothesis import strategies as st

from howsure import InputError
from howsure.decision.claim import parse_claim
from howsure.decision.designs.induction import gain_by_stopping_early, induct, looks_up_to
from howsure.decision.designs.prospect import Prospect, Sampled
from howsure.decision.designs.value import DecisionCosts, Valuation
from howsure.distributions.mixture import BetaMixture

MIXTURE = [(0.6, 30.0, 70.0), (0.3, 4.5, 2.5), (0.1, 0.5, 0.5)]
FRAUD = [(1.0, 10.0, 490.0)]


def value_of(components, claim, costs, lot=None):
    betas = BetaMixture(tuple(components)).betas
    return Valuation(
        Prospect.of(betas, parse_claim(claim, of_lot=True), lot), DecisionCosts(*costs)
    )


CASES = [
    (FRAUD, "p < 2%", World(FRAUD, high=0.02), None, (900, 700, 1)),
    (FRAUD, "1% < p < 2.5%", World(FRAUD, 0.01, 0.025), None, (2000, 1500, 1)),
    (MIXTURE, "p > 35%", World(MIXTURE, low=0.35), None, (800, 300, 1)),
    (MIXTURE, "25% < p < 40%", World(MIXTURE, 0.25, 0.4), None, (500, 600, 0.5)),
    ([(1.0, 18.5, 1.25)], "p > 90%", World([(1.0, 18.5, 1.25)], low=0.9), None, (4e3, 400, 1)),
    # With 3 events seen in 10 of 70, 30% is 21 events, which leaves 18 for the other 60.
    (MIXTURE, "p < 30%", World(MIXTURE, lot=(60, 0, 17)), Sampled(70, 3, 10), (300, 400, 1)),
    (MIXTURE, "p >= 30%", World(MIXTURE, lot=(60, 18, 60)), Sampled(70, 3, 10), (300, 200, 1)),
    (MIXTURE, "20% < p <= 40%", World(MIXTURE, lot=(60, 12, 25)), Sampled(70, 3, 10), (99, 99, 1)),
]


@pytest.mark.parametrize(("components", "claim", "world", "lot", "costs"), CASES)
def test_the_best_size_against_a_scan_of_every_size(components, claim, world, lot, costs):
    value = value_of(components, claim, costs, lot)
    sizes = np.arange(61 if lot else 260)
    totals = np.array([world.fixed_cost(n, costs) for n in sizes])
    assert value.cost_now == pytest.approx(totals[0], rel=1e-10)
    assert value.gain_at(sizes) == pytest.approx(totals[0] - totals, abs=1e-7)
    assert value.best == (totals.argmin(), pytest.approx(totals[0] - totals.min(), abs=1e-7))


@pytest.mark.parametrize("batch", [1, 7])
@pytest.mark.parametrize(
    ("components", "claim", "world", "lot", "costs"), [c for c in CASES if c[1][0] == "p"]
)
def test_the_induction_against_one_over_every_count(components, claim, world, lot, costs, batch):
    looks = looks_up_to(60 if lot or batch == 1 else 200, batch)
    rule = induct(value_of(components, claim, costs, lot), looks)
    cost, actions = world.cheapest(looks.tolist(), costs)
    assert rule.cost == pytest.approx(cost, rel=1e-10)
    assert rule.accept.tolist() == [(actions[n] == 1).sum() - 1 for n in looks]
    assert rule.reject.tolist() == [(actions[n] >= 0).sum() for n in looks]


@settings(max_examples=25)
@given(
    st.sampled_from([1e-4, 0.02, 0.5, 0.97]),
    st.floats(0.5, 2),
    st.sampled_from([0.01, 2, 40]),
    st.sampled_from([0.1, 1, 30]),
)
def test_no_size_beats_the_best_and_no_size_beats_the_rule(threshold, off, events, ratio):
    components = [(1.0, events * off, events * (1 - threshold) / threshold)]
    value = value_of(components, f"p < {threshold}", (3000 * ratio, 3000, 1))
    assert value.best.gain == pytest.approx(value.gain_at(np.arange(1500)).max(), abs=1e-7)
    assert induct(value, looks_up_to(1500, 1)).cost <= value.cost_now - value.best.gain + 1e-7


def test_a_gain_that_starts_below_zero():
    value = value_of(FRAUD, "p < 2.5%", (20_000, 20_000, 1))
    assert value.gain_at(np.array([1, 5, 20])).max() < 0 < value.best.gain


def test_stopping_early_can_pay_where_no_fixed_size_does():
    value = value_of(FRAUD, "p < 2.5%", (5000, 5000, 1))
    assert value.best == (0, 0)
    assert gain_by_stopping_early(value) > 10
    assert gain_by_stopping_early(value_of(FRAUD, "p < 2%", (90_000, 10_000, 20))) == 0


def test_a_rare_rate_is_the_poisson_limit_of_a_commoner_one():
    rare, rarer = (
        value_of([(1.0, 1.0, scale)], f"p < {1 / scale}", (1e3 * scale, 1e3 * scale, 1)).best
        for scale in (1e4, 1e7)
    )
    assert np.divide(rarer, rare) == pytest.approx([1e3, 1e3], rel=1e-3)


def test_trials_that_are_all_but_free_are_refused():
    with pytest.raises(InputError, match="same units"):
        _ = value_of([(1.0, 1.0, 1.0)], "p < 50%", (1e15, 1e15, 0.01)).best
