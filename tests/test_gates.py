"""Nothing passes by accident."""

import polars as pl
import pytest
from running import howsure, words

import howsure as hs

SURPRISED = "0/3", "p > 90%"


@pytest.mark.parametrize(
    ("result", "gate"),
    [
        (hs.decide("0/400", "p < 5%"), 0),
        (hs.decide("9/10", "p < 5%"), 4),
        (hs.decide("1/10", "p < 5%"), 3),
        (hs.decide(*SURPRISED, prior="history(98/100)"), 3),
        (hs.decide([(0, 400), (0, 0)], "p < 5%", prior="beta(1, 999)"), 3),
        (hs.decide([(99, 100), (0, 3)], "p > 90%", prior="history(98/100)"), 3),
        (hs.compare({"A": "1/100", "B": "30/100"}), 0),
        (
            hs.compare(
                {"A": "30/100", "B": "0/6"}, prior="beta(900, 100)", control_prior="uniform"
            ),
            3,
        ),
        (hs.monitor(["0/250", "70/2000"], "p < 2%"), 3),
    ],
    ids=lambda value: str(getattr(value, "call", value))[:60],
)
def test_passed_bool_and_require_follow_the_gate(result, gate):
    assert (result.gate, result.passed, bool(result)) == (gate, not gate, not gate)
    if gate:
        with pytest.raises(AssertionError) as raised:
            result.require()
        assert str(raised.value) == str(result)
    else:
        assert result.require() is None


def test_a_result_with_no_verdict_is_neither_true_nor_false():
    with pytest.raises(hs.InputError, match="no verdict"):
        bool(hs.estimate("1/9"))


def test_every_chart_carries_the_headlines_warning():
    view = hs.decide(*SURPRISED, prior="history(98/100)").view()
    assert view.headline.tone == "warning"
    assert all("does not pass" in chart.warning for chart in view.charts())


def test_a_verdict_that_later_data_contradict_is_withdrawn():
    rising = [(y, 500) for y in (1, 8, 11, 12, 13, 12, 14, 13, 14, 15, 14, 15)]
    r = hs.monitor(rising, "p < 2%")
    assert (r.verdict, r.stopped_at, r.drift) == ("undecided", 500, None)
    assert "It was supported after 500 trials" in words(r)
    assert "You can stop" not in words(r)


def test_a_surprised_prior_does_not_carry_a_monitor():
    r = hs.monitor(["0/60", "3/40"], "p < 5%", prior="beta(1, 9999)")
    assert (r.verdict, r.drift, r.passed) == ("supported", None, False)


def test_a_prior_that_the_data_do_not_surprise_may_carry_the_claim():
    assert not hs.decide("0/20", "p < 5%")
    assert hs.decide("0/20", "p < 5%", prior="beta(1, 199)")


def test_a_flat_prior_does_not_decide_however_extreme_its_chance():
    assert hs.decide("0/1", "p < 1e-6").verdict == "undecided"
    one_win = pl.DataFrame({"old": [0], "new": [1]})
    (contrast,) = hs.compare(one_win, outcome=["old", "new"], margin=0.9).contrasts
    assert (contrast.probability < 0.01, contrast.verdict) == (True, "undecided")


def test_pooling_does_not_pass_what_a_segments_own_data_do_not():
    alike = [(10, 2000)] * 300
    surprising = hs.decide([(2, 20), *alike], "p < 10%", prior="pooled")
    assert (surprising.segments[0].outlier, surprising.verdicts["supported"]) == (False, 301)
    assert not surprising.passed
    outlier = hs.decide([(3, 3), *alike], "p > 99%", prior="pooled").segments[0]
    assert (outlier.outlier, outlier.probability < 0.05, outlier.verdict) == (
        True,
        True,
        "undecided",
    )


@pytest.mark.parametrize(
    "command", ["plan --claim p<2% --at 1%", "plan-compare --baseline 10% --at 12%"]
)
def test_power_is_refused_where_one_trial_would_pass(command):
    ran = howsure(f"{command} --power 80% --tau 0.5")
    assert ran.status == 2
    assert "single trial" in ran.err


def test_no_ratio_or_evidence_comes_from_no_events():
    text = hs.compare({"a": "0/5000", "b": "0/50"}).to_text(details=True)
    assert "No group has an event" in " ".join(text.split())
    assert "Ratio" not in text
    assert "evidence" not in text


def test_priors_that_give_different_verdicts_are_not_equal():
    padded, stated = hs.priors.history("10/10"), hs.Beta(10, 1)
    assert padded.components == stated.components
    assert padded != stated
    assert hs.priors.history("5/6") == hs.Beta(5, 1)
    assert (hs.estimate("7/400", prior=(3, 97)).posterior.alpha, stated.beta) == (10, 1)
