"""The sample-ratio check."""

import math

import numpy as np
import pytest
from scipy import stats

from howsure.decision.split import SPLIT, check_split
from howsure.errors import InputError
from howsure.notes import Severity


def checked(split, sizes, control=0):
    return check_split(SPLIT.read_if_given(split), "ABCDEFGH"[: len(sizes)], sizes, control)


@pytest.mark.parametrize("sizes", [(520, 230, 250), (0, 3, 0), (50_000, 26_000, 24_000)])
def test_the_factor_is_that_of_scipys_dirichlet_multinomial(sizes):
    shares, total = np.array([0.5, 0.25, 0.25]), sum(sizes)
    faulty = [stats.dirichlet_multinomial.logpmf(sizes, 10**k * shares, total) for k in range(1, 8)]
    expected = np.logaddexp.reduce(faulty) - math.log(7)
    expected -= stats.multinomial.logpmf(sizes, total, shares)
    assert checked("2/1/1", sizes)[0].log_bf == pytest.approx(expected, abs=1e-6)


def test_a_mismatch_holds_the_gate_and_the_shares_start_with_the_control():
    split, (note,) = checked("50/50", [10_000, 8_800])
    assert split.mismatch
    assert note.severity is Severity.HOLDS_GATE
    assert not checked("90/10", [1_000, 9_000], control=1)[0].mismatch
    assert checked("90/10", [1_000, 9_000], control=0)[0].mismatch
    assert not checked("50/50", [0, 0])[0].mismatch
    assert not checked("50/50", [5 * 10**11, 5 * 10**11 - 10**6])[0].mismatch


def test_checking_a_fair_split_again_and_again_rarely_raises_an_alarm():
    running = np.random.default_rng(1).multinomial(400, [0.7, 0.3], (150, 20)).cumsum(axis=1)
    alarms = sum(any(checked("70/30", look)[0].mismatch for look in test) for test in running)
    assert alarms <= 3


@pytest.mark.parametrize(
    ("sizes", "mentioned"), [((10_000, 8_800), 1), ((10_000, 9_850), 0), ((9_000, 1_000), 0)]
)
def test_unasked_only_a_nearly_even_split_is_mentioned(sizes, mentioned):
    split, notes = checked(None, sizes)
    assert split is None
    assert [note.severity for note in notes] == [Severity.REMARK] * mentioned


@pytest.mark.parametrize("typed", ["75/25", "3:1", "75%/25%", "0.75, 0.25", (75, 25)])
def test_spellings(typed):
    assert SPLIT.read(typed) == SPLIT.read(SPLIT.typed(typed)) == pytest.approx((0.75, 0.25))


@pytest.mark.parametrize("typed", ["50", 1.0, "100/0", "50%/50", "a/b", "-1/-1", "1/1/1", ""])
def test_refusals(typed):
    with pytest.raises(InputError) as error:
        checked(typed, [5, 5])
    assert error.value.option == "split"
