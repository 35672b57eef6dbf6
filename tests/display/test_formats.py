import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from howsure.call import shell_word
from howsure.display.formats import chance, from_log, number, printable, rate, span


@pytest.mark.parametrize(
    ("shown", "want"),
    [
        (chance(0.5408), "54.1%"),
        (chance(0.8996, 0.9), "89.96%"),
        (chance(0.9000004, 0.9), "90.00004%"),
        (chance(0.9996), "99.96%"),
        (chance(1.0), "over 99.9999%"),
        (chance(4.9e-32), "under 0.0001%"),
        (chance(1 - 1e-8, 1 - 1e-9), "99.999999%"),
        (rate(0.0175), "1.75%"),
        (rate(2.05e-9), "2.05 per billion"),
        (span(0.49999902, 0.50000098), "49.99990% to 50.00010%"),
        (from_log(-0.848), "0.428"),
        (from_log(3675.75), "over a million"),
        (from_log(-9.8), "1/18,000"),
        (number(5.48e-5), "0.0000548"),
    ],
)
def test_examples(shown, want):
    assert shown == want


@given(st.floats(0, 1) | st.floats(0.8999, 0.9001), st.sampled_from([0.9, 0.05, 0.999, 2 / 3]))
def test_a_chance_is_never_rounded_to_certainty_or_across_tau(probability, tau):
    shown = float(chance(probability, tau).split()[-1].rstrip("%"))
    assert 0 < shown < 100
    if abs(probability - tau) > 1e-13:
        assert (shown >= round(100 * tau, 12)) == (probability >= tau)


@given(st.text(st.characters(exclude_characters="\0")))
def test_users_text_stays_text(text):
    assert shlex.split(shell_word(text)) == [text]
    assert not set(printable(text)) & set("\x1b\x9b\r\n\x07\u202e")
