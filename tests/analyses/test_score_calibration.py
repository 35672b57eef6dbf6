"""Synthetic cases, whose true probabilities are known. Intervals are checked against SciPy."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from running import figures, howsure, words
from scipy import stats

import howsure as hs


def draw(seed, size, shapes=(0.6, 3)):
    rng = np.random.default_rng(seed)
    truth = rng.beta(*shapes, size)
    return truth, rng.random(size) < truth


def inflated(truth, odds=5):
    return odds * truth / (odds * truth + 1 - truth)


def test_bins_and_their_credible_intervals():
    scores = [0.1] * 40 + [0.75] * 50 + [0.95] * 2
    labels = [1] * 4 + [0] * 36 + [1] * 52
    low, high = hs.score(scores, label=labels, level=0.9).reliability
    assert low[:4] == (0.1, 0.2, 40, 4)
    assert (low.lower, low.upper) == pytest.approx(stats.beta.interval(0.9, 5, 37), rel=1e-8)
    assert high[:4] == (0.7, 0.99, 52, 52)
    assert (high.lower, high.upper) == pytest.approx((stats.beta.ppf(0.05, 53, 1), 1), rel=1e-8)
    assert (low.miscalibrated, high.miscalibrated) == (False, True)


def test_calibrated_scores_are_seldom_accused():
    draws = [draw(seed, 50 * (1 + seed % 40)) for seed in range(300)]
    assert sum(hs.score(scores, label=labels).miscalibrated for scores, labels in draws) <= 3


def test_a_negligible_gap_is_let_pass_however_many_labels_show_it():
    labels = np.arange(1_000_000) < 306_000
    assert not hs.score(np.full(len(labels), 0.3), label=labels).miscalibrated
    assert hs.score(np.full(len(labels), 0.27), label=labels).miscalibrated


def test_miscalibration_is_the_headline():
    truth, labels = draw(1, 2000)
    r = hs.score(inflated(truth), label=labels)
    assert words(r).startswith("The labels show that the scores are not calibrated")
    assert r.view().headline.tone == "warning"


def test_errors_that_cancel_overall_are_caught():
    assert hs.score([0.2] * 200 + [0.8] * 200, label=[0, 1] * 200).miscalibrated
    r = hs.score([0.5] * 400, label=[0] * 150 + [1] * 200 + [0] * 50, by=["a"] * 200 + ["b"] * 200)
    assert "not calibrated in 2 of 2 segments" in words(r)


def test_small_gaps_that_lean_one_way_are_caught():
    scores = np.repeat(np.arange(0.15, 0.9, 0.1), 100)
    labels = np.tile(np.arange(100), 8) < np.round(100 * scores) + 9
    r = hs.score(scores, label=labels)
    assert not any(each.miscalibrated for each in r.reliability)
    assert "They promise about 400 events" in words(r)


def test_one_class_only():
    r = hs.score([0.01, 0.02, 0.03], label=[0, 0, 0])
    assert (r.observed_error, r.precision, r.miscalibrated) == (0, None, False)
    assert hs.score([0.9] * 10, label=["ok"] * 10, event="fraud").miscalibrated


def test_a_map_from_earlier_cases_mends_the_scores():
    (old, old_labels), (new, new_labels) = draw(1, 50_000), draw(2, 5_000)
    r = hs.score(inflated(new), label=new_labels, calibrate_on=(inflated(old), old_labels))
    assert not r.miscalibrated
    assert np.abs(r.table["probability"].to_numpy() - new).mean() < 0.01
    assert r.calibration.score_reaching(0.5) == pytest.approx(inflated(0.5), abs=0.02)


def test_the_map_by_hand():
    # The middle two are pooled; each step is then (events + 1/2) / (cases + 1).
    scores = [0.1] * 9 + [0.4] * 2 + [0.6] * 2 + [0.9] * 3
    labels = [0] * 9 + [1, 1, 1, 0] + [1] * 3
    r = hs.score([0.0, 0.1, 0.3, 0.5, 0.9, 1.0], calibrate_on=(scores, labels))
    expected = [0.5 / 17, 0.05, 0.375, 0.7, 0.875, 16.5 / 17]
    assert r.table["probability"].to_list() == pytest.approx(expected)
    assert "rough_calibration" in [note.code for note in r.notes]


@given(st.lists(st.tuples(st.floats(0, 1), st.booleans()), min_size=1, max_size=40))
def test_the_map_rises_and_is_never_certain(earlier):
    scores, labels = map(list, zip(*earlier, strict=True))
    r = hs.score(np.linspace(0, 1, 21), calibrate_on=(scores, labels))
    mended, least = r.table["probability"].to_numpy(), 0.499 / (len(earlier) + 1)
    assert (np.diff(mended) >= -1e-15).all()
    assert least < mended[0] <= mended[-1] < 1 - least


def test_calibrating_on_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pl.DataFrame({"p": [0.9] * 99, "y": ["bad"] * 9 + ["ok"] * 90}).write_csv("old.csv")
    pl.DataFrame({"p": [0.9, 0.8], "month": ["May", "June"]}).write_csv("new.csv")
    options = "--score p --label y --event bad --calibrate-on old.csv"
    for new in ("new.csv --where month=May --by month", "0.9 0.9"):
        assert figures(f"score {new} {options}")["expected_error"] == pytest.approx(0.095)
    assert "these same cases" in howsure(f"score old.csv {options}").out
    assert "it is an input" in howsure(f"score new.csv {options} --out old.csv").err
    assert "needs --label" in howsure("score new.csv --score p --calibrate-on old.csv").err
    assert "In --calibrate-on" in howsure(f"score new.csv {options.replace('old', 'new')}").err


def test_scores_beyond_the_earlier_ones_are_not_flattened():
    earlier = np.linspace(0, 0.3, 2000)
    labels = np.random.default_rng(1).random(2000) < earlier
    r = hs.score([0.0, 0.3, 0.99], calibrate_on=(earlier, labels))
    assert r.table["probability"][2] == pytest.approx(0.99, abs=0.01)
    assert "from 0 to 0.3. For the 1 case outside" in words(r)


def test_the_headline_gives_the_lean_and_the_widest_gap():
    labels = np.r_[np.arange(2000) < 700, np.arange(200) < 150, np.arange(100) < 93]
    text = words(hs.score(np.repeat([0.25, 0.55, 0.85], [2000, 200, 100]), label=labels))
    assert "They run too low: they promise about 695 events, and there were 943." in text
    assert "scored 0.5 to 0.6, 75.0% were events" in text
    assert "Some intervals miss by chance" in text
