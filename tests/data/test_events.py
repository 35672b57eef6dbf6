"""Values that are like the event, or plainly its opposite."""

import pytest


@pytest.mark.parametrize(
    ("event", "value"),
    [
        ("fail", "FAIL: timeout"),
        ("fail", "F"),
        ("fail", "fai"),
        ("failed", "failed_setup"),
        ("fraud", "Fraudulent"),
        ("defect", "defective"),
        ("timeout", "Time Out"),
    ],
)
def test_a_value_like_the_event_is_asked_about(counted, refusal, event, value):
    outcomes = [event, "fine", value]
    assert f"holds '{value}'" in refusal(outcomes, event=event)
    assert counted(outcomes, event=event, non_event=["fine", value]) == (1, 3)


@pytest.mark.parametrize(
    ("event", "value"), [("A+", "A"), ("A", "A-"), ("AAA", "AA"), ("defect", "defect-free")]
)
def test_other_values_are_no_events(counted, event, value):
    assert counted([event, value], event=event) == (1, 2)


@pytest.mark.parametrize(
    ("event", "value"), [("fail", "not failed"), ("spam", "ham"), ("error", "error-free")]
)
def test_an_event_may_be_absent_beside_its_opposite(counted, event, value):
    assert counted([value, value], event=event) == (0, 2)
