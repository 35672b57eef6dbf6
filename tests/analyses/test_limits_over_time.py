"""Each limit of `monitor`, `trend` and the pytest marker, from just past it."""

import numpy as np
import polars as pl
import pytest

import howsure as hs
from howsure.analyses.monitor import function, groups, pairs
from howsure.models.trend import steps
from howsure.priors import cost
from howsure.pytest_plugin.settling import Trials

HUGE = {"shop": ["a", "b"], "day": [1, 1], "events": [1, 1], "trials": [10**12] * 2}


def shops(size, days):
    """Each has a row on the first day, and one shop has a row on every day."""
    shop, day = np.r_[range(size), [0] * (days - 1)], np.r_[[0] * size, range(1, days)]
    return pl.DataFrame({"shop": shop, "day": day, "ok": day % 2})


def by_shop(size, days, **options):
    return hs.trend(shops(size, days), outcome="ok", order="day", by="shop", **options)


def blank(periods, **options):
    return hs.trend(hs.Counts(np.zeros(periods), 1), **options)


def mixture(size):
    return hs.priors.mix(*((1 / size, (1, each)) for each in range(1, size + 1)))


@pytest.mark.parametrize(
    ("call", "says"),
    [
        (lambda: blank(200_001), "limit is 200,000"),
        (lambda: blank(5001, interval="hdi"), "highest-density"),
        (lambda: blank(10_001, prior=mixture(100)), "100 components"),
        (lambda: by_shop(10_001, 1), "10,001 segments"),
        (lambda: by_shop(1000, 2001), "1,000 segments of 2,001 periods"),
        (lambda: by_shop(100, 601, prior=mixture(100)), "60,100 periods with a prior"),
        (lambda: hs.monitor({f"g{each}": "1/9" for each in range(201)}), "not 201"),
        (lambda: hs.trend(["1/1000000000000", "1/9"]), "batches add up to 1000000000009"),
        (lambda: hs.trend(HUGE, order="day", by="shop"), "add up to 2000000000000 trials"),
        (lambda: Trials("p > 50%", max_trials=1_000_001), "max.trials"),
    ],
)
def test_just_past_a_limit(call, says):
    with pytest.raises(hs.InputError, match=says):
        call()


@pytest.mark.parametrize(
    ("module", "limit", "call", "says"),
    [
        (steps, "MAX_WORK", lambda: hs.trend(["1/9", "2/9"]), "too much to follow"),
        (function, "MAX_LOOKS", lambda: hs.monitor([0, 1, 0, 0], "p < 5%"), "4 looks"),
        (pairs, "MAX_GROUP_LOOKS", lambda: hs.monitor("A=1/9 B=1/9 " * 2), "2 looks at 2 groups"),
    ],
)
def test_past_a_limit_that_is_too_large_to_reach_here(monkeypatch, module, limit, call, says):
    monkeypatch.setattr(module, limit, 3)
    with pytest.raises(hs.InputError, match=says):
        call()


def test_a_prior_too_slow_for_so_many_segments_or_looks(monkeypatch):
    watched = hs.monitor(["1/9", "2/9"], "p < 5%", prior=mixture(9))
    monkeypatch.setattr(cost, "MAX_SECONDS", 0)
    with pytest.raises(hs.InputError, match="listing 2 looks"):
        watched.to_dict()
    with pytest.raises(hs.InputError, match="watching 3 segments"):
        hs.monitor(shops(3, 2), "p < 5%", outcome="ok", by="shop", prior=mixture(9))


def test_very_many_looks_at_groups_are_listed_as_a_sample(monkeypatch):
    monkeypatch.setattr(groups, "_MAX_LOOKS_LISTED", 10)
    r = hs.monitor({name: [(1, 9)] * 9 for name in "ABC"})
    assert [each.look for each in r.looks] == [1, 3, 5, 7, 9] * 2


def test_the_periods_of_segments_are_listed_only_up_to_a_size():
    assert len(by_shop(2, 9).segments[0].periods) == 9
    assert by_shop(2, 10_001).segments[0].periods is None


def test_a_chart_of_many_periods_and_changes_stays_readable():
    r = hs.trend(hs.Counts(np.repeat([10, 500] * 25, 100), 1000))
    bars, _, level, changes = r.view().charts()[0].layers
    assert len(r.changes) == 49
    assert (len(bars.position), len(level.x), len(changes.x)) == (385, 4002, 40)


def test_a_chart_of_many_groups_has_the_surest_each_way():
    r = hs.monitor({name: [(100 + 9 * i, 1000)] * 2 for i, name in enumerate("ABCDEFG")})
    labels = [each.label for each in r.view().charts()[0].layers]
    assert [each for each in labels if len(each) == 1] == ["G", "F", "E", "B"]


def test_too_many_batches_are_not_typed_out_in_the_command_to_repeat():
    few, many = (hs.monitor({name: ["1/9"] * size for name in "AB"}) for size in (2, 2000))
    assert "A=1/9" in few.call.python()
    assert "1/9" not in many.call.python()


def test_no_number_of_trials_past_the_limit_is_suggested():
    r = hs.monitor({"A": "50000000000/100000000000", "B": "50000200000/100000000000"})
    assert r.contrasts[0].more_trials is None
    assert r.watch.processes[0].growth_needed()


def test_the_pointer_to_trend_is_not_sought_among_too_many_dates():
    def codes(days):
        rows = {"day": range(days), "events": [1] * 5000 + [9] * (days - 5000)}
        return [note.code for note in hs.count(rows | {"trials": [20] * days}).notes]

    assert "rate_changed" in codes(10_000)
    assert "rate_changed" not in codes(10_001)
