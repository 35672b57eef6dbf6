"""Synthetic cases, whose true probabilities are known. Intervals are checked against SciPy."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from running import figures, howsure, words
from scipy import special, stats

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


def test_with_labels_the_answer_is_what_they_show():
    truth, labels = draw(1, 2000)
    scores = inflated(truth)
    r = hs.score(scores, label=labels)
    flags, wrong = scores >= 0.5, [((scores >= t / 100) != labels).sum() for t in range(101)]
    assert (r.best_threshold, r.observed_best.errors) == (0.85, min(wrong))
    assert wrong[85] == min(wrong)
    assert r.observed_precision == pytest.approx(labels[flags].mean())
    assert r.observed_recall == pytest.approx(flags[labels].mean())
    headline = r.view().headline
    assert headline.tone == "warning"
    assert headline.text.startswith(
        f"Flagging scores of 0.5 or more was wrong for {wrong[50]} of 2,000 labelled cases "
        f"(27.3%). A threshold of 0.85 would have been wrong for {wrong[85]}. "
        "The scores are not calibrated."
    )
    assert f"Precision {r.observed_precision:.1%} of the {flags.sum()} flags" in words(r)


@given(st.lists(st.tuples(st.floats(0, 1), st.booleans()), min_size=1, max_size=40))
def test_the_best_threshold_does_as_it_says_when_it_is_typed(cases):
    scores, labels = map(list, zip(*cases, strict=True))
    options = {"label": labels, "cost_false_positive": 1, "cost_false_negative": 6}
    best = hs.score(scores, **options).observed_best

    def cost(threshold):
        return np.mean([1 - y if s >= threshold else 6 * y for s, y in cases])

    assert best.cost == pytest.approx(cost(best.threshold))
    assert best.cost == pytest.approx(
        hs.score(scores, threshold=best.threshold, **options).observed_cost
    )
    assert best.cost <= min(cost(t / 100) for t in range(101)) + 1e-12


def test_a_lead_that_may_be_chance_does_not_move_the_best_threshold():
    scores, labels = draw(3, 500, (2, 2))
    r = hs.score(scores, label=labels)
    assert r.observed_best.threshold != r.best_threshold == 0.5
    assert "A threshold of" not in words(r)
    assert "Its lead over 0.5 may be chance" in words(r)


def test_reviews_are_judged_by_the_labels():
    # The scores promise 40 errors among these, worth more than the 30 that reviews cost.
    r = hs.score([0.4] * 100, label=[1] * 5 + [0] * 95, cost_review=0.3)
    assert (r.review.saving, r.observed_review.saving) == pytest.approx((10, -25))
    assert "would have lost 25" in words(r)


def test_one_range_that_is_off_is_named_with_its_gap():
    labels = np.r_[np.arange(10_000) < 450, np.arange(40_000) < 12_000, np.arange(500) < 400]
    text = words(hs.score(np.repeat([0.03, 0.3, 0.8], [10_000, 40_000, 500]), label=labels))
    assert "not calibrated in 1 range. Of the 10,000 cases scored 0.01 to 0.05" in text
    assert "4.50% were events, where the scores promise 3.00%: 1.5 points too low" in text
    assert "No other range of scores is clearly off" in text
    assert "trusted" not in text


def test_errors_that_cancel_overall_are_caught():
    assert hs.score([0.2] * 200 + [0.8] * 200, label=[0, 1] * 200).miscalibrated
    r = hs.score([0.5] * 400, label=[0] * 150 + [1] * 200 + [0] * 50, by=["a"] * 200 + ["b"] * 200)
    assert "not calibrated for a and b" in words(r)


def test_small_gaps_that_lean_one_way_are_caught():
    scores = np.repeat(np.arange(0.15, 0.9, 0.1), 100)
    labels = np.tile(np.arange(100), 8) < np.round(100 * scores) + 9
    r = hs.score(scores, label=labels)
    assert not any(each.miscalibrated for each in r.reliability)
    assert "too low: they promise about 400 events" in words(r)


def test_one_class_only():
    r = hs.score([0.01, 0.02, 0.03], label=[0, 0, 0])
    assert (r.observed_error, r.precision, r.miscalibrated) == (0, None, False)
    assert hs.score([0.9] * 10, label=["ok"] * 10, event="fraud").miscalibrated


def test_a_map_from_earlier_cases_recalibrates_the_scores():
    (old, old_labels), (new, new_labels) = draw(1, 50_000), draw(2, 5_000)
    r = hs.score(inflated(new), label=new_labels, calibrate_on=(inflated(old), old_labels))
    assert not r.miscalibrated
    assert np.abs(r.table["probability"].to_numpy() - new).mean() < 0.01
    assert r.calibration.score_reaching(0.5) == pytest.approx(inflated(0.5), abs=0.02)


@pytest.mark.parametrize("shapes", [(0.5, 99.5), (0.05, 9.95), (99.5, 0.5)])
def test_recalibrated_rare_scores_promise_the_events_that_there_are(shapes):
    """Calibrated scores with about 25 of the rarer outcome in 5,000."""
    ratios = []
    for seed in range(40):
        (old, labels), (new, _) = draw(seed, 5000, shapes), draw(100 + seed, 5000, shapes)
        promised = hs.score([0.5], calibrate_on=(old, labels)).calibration(new).mean()
        ratios.append(min(promised, 1 - promised) / min(labels.mean(), 1 - labels.mean()))
    assert np.mean(ratios) == pytest.approx(1, abs=0.05)


def test_the_map_by_hand():
    # The middle two are pooled, and the pure steps become (events + 1/2) / (cases + 1).
    scores = [0.1] * 9 + [0.4] * 2 + [0.6] * 2 + [0.9] * 3
    labels = [0] * 9 + [1, 1, 1, 0] + [1] * 3
    r = hs.score([0.0, 0.1, 0.5, 0.9, 1.0], calibrate_on=(scores, labels))
    first, *steps, last = r.table["probability"]
    assert (first, last) == pytest.approx((0.5 / 17, 16.5 / 17))
    shifts = special.logit(steps) - special.logit([0.05, 0.75, 0.875])
    assert shifts == pytest.approx([shifts[0]] * 3)
    assert r.calibration(np.array(scores)).sum() == pytest.approx(sum(labels))
    assert "rough_calibration" in [note.code for note in r.notes]


@given(st.lists(st.tuples(st.floats(0, 1), st.booleans()), min_size=1, max_size=40))
def test_the_map_rises_and_is_never_certain(earlier):
    scores, labels = map(list, zip(*earlier, strict=True))
    r = hs.score(np.linspace(0, 1, 21), calibrate_on=(scores, labels))
    mapped, least = r.table["probability"].to_numpy(), 0.499 / (len(earlier) + 1)
    assert (np.diff(mapped) >= -1e-15).all()
    assert least < mapped[0] <= mapped[-1] < 1 - least


def test_calibrating_on_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pl.DataFrame({"p": [0.9] * 99, "y": ["bad"] * 9 + ["ok"] * 90}).write_csv("old.csv")
    pl.DataFrame({"p": [0.9, 0.8], "month": ["May", "June"]}).write_csv("new.csv")
    options = "--score p --label y --event bad --calibrate-on old.csv"
    for new in ("new.csv --where month=May --by month", "0.9 0.9"):
        assert figures(f"score {new} {options}")["expected_error"] == pytest.approx(9 / 99)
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


def test_the_headline_gives_the_lean_and_the_range_that_is_most_off():
    labels = np.r_[np.arange(2000) < 700, np.arange(200) < 150, np.arange(100) < 93]
    r = hs.score(np.repeat([0.25, 0.55, 0.85], [2000, 200, 100]), label=labels)
    text = words(r)
    assert "They run too low: they promise about 695 events, and there were 943." in text
    assert "scored 0.2 to 0.3, 35.0% were events" in text
    assert "Some intervals miss by chance" in " ".join(r.to_text(details=True).split())
