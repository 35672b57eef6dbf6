"""What `decide` says to do next, against a plain sum over every count that could follow."""

import numpy as np
import polars as pl
import pytest
from running import error_from, words
from scipy import stats

import howsure as hs
from howsure.analyses.segments import decided

COSTS = {"cost_wrong_support": 5000, "cost_missed_support": 5000}
FRAUD = {"data": "7/400", "claim": "p < 2%", "prior": "beta(3, 97)"}
REPEATS = {"question": np.repeat(np.arange(15), 4), "ok": np.repeat([1] * 12 + [0] * 3, 4)}


def after(y, n, more, claim, **options):
    """Each further count's chance, and the answers that they would bring."""
    counts = np.arange(more + 1)
    answers = hs.decide(hs.Counts(y + counts, n + more), claim, **options).columns
    return stats.betabinom.pmf(counts, more, y + 1, n - y + 1), answers


@pytest.mark.parametrize(
    ("y", "n", "claim", "lot"),
    [
        (3, 40, "p < 10%", None),
        (12, 20, "p > 50%", None),
        (10, 20, "30% < p < 70%", None),
        (1, 50, "p <= 5%", 120),
        (30, 60, "p >= 50%", 2000),
        (4, 96, "p < 5%", 103),
    ],
)
def test_the_chance_of_each_verdict(y, n, claim, lot):
    r = hs.decide((y, n), claim, lot=lot)
    more, supported, refuted = r.outlook
    chances, answers = after(y, n, more, claim, lot=lot)
    want = [chances[answers["verdict"] == each].sum() for each in (0, 1)]
    assert [supported, refuted] == pytest.approx(want, abs=1e-9)
    assert supported + refuted >= 0.8
    assert n + more <= (lot or np.inf)


def test_a_clean_run_in_a_lot():
    r = hs.decide("1/50", "p <= 5%", lot=120)
    verdicts = [hs.decide((1, 50 + r.clean_trials - i), "p <= 5%", lot=120).verdict for i in (0, 1)]
    assert verdicts == ["supported", "undecided"]
    assert "--lot 120" in words(r)
    assert hs.decide("7/50", "p <= 5%", lot=120).clean_trials is None


def test_more_data_are_counted_in_the_units_of_the_design():
    text = words(hs.decide(REPEATS, "p > 70%", outcome="ok", item="question"))
    assert "more items" in text
    assert "More repeats of the same items would not be enough" in text


@pytest.mark.parametrize(("claim", "lot"), [("p < 5%", None), ("p <= 5%", 120)])
def test_the_best_size_is_the_best_of_all(claim, lot):
    r = hs.decide("1/50", claim, lot=lot, cost_trial=15, **COSTS)
    gains = []
    for more in range(71):
        chances, answers = after(1, 50, more, claim, lot=lot)
        errors = 5000 * np.minimum(answers["probability"], 1 - answers["probability"])
        gains.append(r.value.cost_now - chances @ errors - 15 * more)
    assert gains[0] == pytest.approx(0, abs=1e-6)
    assert r.value[1:] == pytest.approx((np.argmax(gains), max(gains)), abs=1e-6)


def test_advice_to_test_more_is_in_the_headline_and_holds_the_gate():
    r = hs.decide(**FRAUD, **COSTS, cost_trial=1)
    headline = words(r.to_text(brief=True))
    assert headline.startswith("Run 361 more trials. That is expected to save 578, after paying")
    assert "Supported" not in headline
    assert (r.verdict, r.passed) == ("supported", False)
    assert "Knowing the rate for certain would save 2,296" in words(r)
    curve = r.view().charts()[1].layers[0]
    assert curve.x[np.argmax(curve.y)] == 361
    assert hs.decide(**FRAUD, **COSTS, cost_trial=500).passed


def test_when_no_test_pays():
    r = hs.decide(**FRAUD, cost_wrong_support=90000, cost_missed_support=10000, cost_trial=20)
    assert "Hold back now: no further test of a fixed size is worth its cost." in words(r)
    assert "howsure plan" not in words(r)


@pytest.mark.parametrize(
    ("data", "options"),
    [("1/40", {}), ("0/15", {}), ("1/40", {"lot": 2000}), ("1/30", {"prior": "history(0/10)"})],
)
def test_pseudo_counts_do_not_decide_to_hold_back(data, options):
    asked = {"claim": "p < 5%", "cost_missed_support": 100, "cost_trial": 50, **options}
    asked["cost_wrong_support"] = 200
    text = words(hs.decide(data, **asked))
    assert text.startswith("Undecided: holding back looks cheaper, but")
    assert hs.plan(data=data, **asked).status == "undecided"
    assert words(hs.decide(data, **asked | {"prior": "uniform"})).startswith("Hold back now")


def test_it_holds_back_with_no_prior_where_the_data_alone_agree():
    assert stats.beta.cdf(0.05, 1, 39) < 0.9
    r = hs.decide("1/40", "p < 5%", cost_wrong_support=900, cost_missed_support=100, cost_trial=50)
    assert words(r).startswith("Hold back now")


def test_when_only_stopping_early_pays():
    r = hs.decide(**FRAUD, cost_wrong_support=90000, cost_missed_support=10000, cost_trial=3)
    assert r.value.more_trials == 0 < r.gain_by_stopping_early
    assert "Test more, by a rule that may stop early" in words(r)
    assert "--cost-trial 3" in words(r)


def test_a_repeated_item_costs_all_of_its_trials():
    r = hs.decide(REPEATS, "p > 70%", outcome="ok", item="question", cost_trial=1, **COSTS)
    once = hs.decide("12/15", "p > 70%", cost_trial=4, **COSTS)
    assert r.value == pytest.approx(once.value._replace(more_trials=4 * once.value.more_trials))


def test_segments_are_ranked_by_gain(monkeypatch):
    data = ["9/420", "0/9000", "3/150", "7/400"]
    r = hs.decide(data, "p < 2%", cost_trial=1, **COSTS)
    alone = [hs.decide(each, "p < 2%", cost_trial=1, **COSTS).value for each in data]
    for row, value in zip(r.segments, alone, strict=True):
        assert row.value == pytest.approx(value._asdict(), abs=1e-6)
    assert r.best_to_test.tolist() == sorted([0, 2, 3], key=lambda i: -alone[i].gain)
    assert not hs.decide(["7/400"], "p < 2%", cost_trial=1, **COSTS).passed
    monkeypatch.setattr(decided, "MAX_WEIGHED", 1)
    assert "not weighed for 2 segments" in words(hs.decide(data, "p < 2%", cost_trial=1, **COSTS))


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ("0/0", "nothing to weigh"),
        ("7/400 --sensitivity 0.9 --specificity 0.9", "Leave out --cost-trial"),
    ],
)
def test_refusals(options, says):
    costs = "--cost-wrong-support 9 --cost-missed-support 9 --cost-trial 1"
    assert says in error_from(f"decide {options} --claim 'p < 2%' {costs}")


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (REPEATS, {"outcome": "ok", "cluster": "question", "lot": 200}),
        ({"j": [1, 0, 1, 0], "t": [1, 0, None, 1]}, {"outcome": "j", "truth": "t"}),
    ],
)
def test_trials_of_more_than_one_kind_have_no_price(data, options):
    with pytest.raises(hs.InputError, match="further trials of one kind"):
        hs.decide(data, "p > 70%", cost_trial=1, **COSTS, **options)


def test_a_withheld_verdict_is_not_turned_into_advice_to_act():
    costs = {"cost_wrong_support": 19, "cost_missed_support": 1, "cost_trial": 5}
    r = hs.decide(REPEATS, "p > 68%", outcome="ok", **costs)
    assert r.appraisal.value.cost_of_acting < r.appraisal.value.cost_of_holding
    assert words(r).startswith("Undecided")


@pytest.mark.parametrize(
    "costs", [{}, {"cost_wrong_support": 900, "cost_missed_support": 900, "cost_trial": 1}]
)
def test_no_size_is_given_while_the_rows_look_like_repeats(costs):
    rows = {"task": [i // 5 for i in range(200)], "ok": [int(i < 130) for i in range(200)]}
    text = words(hs.decide(rows, "p > 63%", outcome="ok", **costs))
    assert "Before you size a larger test, add --item task" in text
    assert "more trials" not in text


def test_more_rows_are_not_advised_where_a_check_on_the_rows_stands_in_the_way():
    items = np.repeat(range(12), 5)
    rows = pl.DataFrame({"suite": "a", "q": items, "ok": items < 9})
    (segment,) = hs.decide(rows, "p > 60%", outcome="ok", by="suite").segments
    assert (segment.probability > 0.95, segment.verdict) == (True, "undecided")
    assert (segment.verdict_chance, segment.clean_trials) == (None, None)


def test_segments_that_were_not_weighed_hold_the_gate(monkeypatch):
    data, costs = hs.Counts([3, 4], [500, 600]), {"cost_trial": 1, **COSTS}
    assert hs.decide(data, "p < 2%", **costs).passed
    monkeypatch.setattr(decided, "MAX_WEIGHED", 0)
    r = hs.decide(data, "p < 2%", **costs)
    assert [note.code for note in r.notes] == ["not_weighed"]
    assert not r.passed
