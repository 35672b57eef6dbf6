"""`monitor` for groups against a control."""

import itertools
import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from running import error_from, figures, howsure, words
from scipy import stats

import howsure as hs
from howsure.decision import pair_sequential
from howsure.decision.pair_sequential import Lead


def watched(control, group, /, **options):
    return hs.monitor({"A": list(control), "B": list(group)}, **options)


def one_look(y1, n1, y0, n0):
    """The evidence of each of these looks on its own."""
    counts = [each.ravel().astype(float) for each in np.broadcast_arrays(y1, n1, y0, n0)]
    running = Lead.of(counts[:2], counts[2:], 1).tallies
    return Lead(np.diff(running, axis=0, prepend=0))


@settings(max_examples=60)
@given(st.integers(1, 40), st.integers(1, 40), st.floats(0, 1), st.floats(0, 1))
def test_a_look_is_worth_at_most_1_on_average_when_the_gap_is_true(n1, n0, p1, p0):
    """The step on which Ville's inequality rests, summed exactly over every table."""
    p1, p0 = round(p1, 4), round(min(p0, 0.999), 4)
    y1, y0 = np.indices((n1 + 1, n0 + 1))
    chances = (stats.binom.pmf(y1, n1, p1) * stats.binom.pmf(y0, n0, p0)).ravel()
    gains = pair_sequential._log_gains(np.array(p1 - p0))
    for_each_bet = chances @ np.exp(one_look(y1, n1, y0, n0).tallies @ gains)
    assert for_each_bet.max() <= 1 + 1e-9


def test_with_equal_groups_the_wealth_is_the_geometric_mean_over_all_matchings():
    ours, theirs, bets = (1, 1, 1, 0, 0), (1, 0, 0, 0, 0), pair_sequential._BETS
    logs = [
        sum(np.log1p(bets * (x - y + 0.1) / 0.9) for x, y in zip(ours, order, strict=True))
        for order in itertools.permutations(theirs)
    ]
    expected = math.log(np.exp(np.mean(logs, axis=0)) @ pair_sequential._WEIGHTS)
    assert pair_sequential._WEIGHTS.sum() == pytest.approx(1)
    found = watched([(1, 5)], [(3, 5)], margin=-0.1).contrasts[0].log_bf_claim
    assert found == pytest.approx(expected)


def test_the_median_stop_for_10_against_12_percent():
    tests = np.random.default_rng(0).binomial(250, [[0.1], [0.12]], (101, 2, 30)).tolist()
    stops = [watched(*([(y, 250) for y in each] for each in test)).stopped_at for test in tests]
    assert np.median([stop or np.inf for stop in stops]) / 2 <= 4250


def test_a_ramp_with_a_rising_base_rate_is_no_difference():
    r = watched([(95, 1900)] * 7 + [(150, 1000)] * 7, [(5, 100)] * 7 + [(150, 1000)] * 7)
    assert hs.compare({each.name: each[1:3] for each in r.groups}).passed
    assert (r.verdict, r.stopped_at) == ("undecided", None)
    assert r.contrasts[0].difference.mean == pytest.approx(0, abs=1e-12)


def test_a_ramp_with_a_falling_base_rate_hides_no_difference():
    r = watched([(380, 1900)] * 7 + [(50, 1000)] * 7, [(22, 100)] * 7 + [(70, 1000)] * 7)
    assert r.groups[1].observed < r.groups[0].observed
    assert r.passed


def test_with_a_steady_split_the_chance_is_that_of_compare():
    r = watched([(20, 300), (31, 300)], [(9, 100), (14, 100)], margin="1%")
    (fixed,) = hs.compare({"A": (51, 600), "B": (23, 200)}, margin="1%").contrasts
    assert r.contrasts[0].probability == pytest.approx(fixed.probability)


@pytest.mark.parametrize(
    ("options", "verdict"),
    [
        ({}, "supported"),
        ({"better": "lower"}, "refuted"),
        ({"margin": "2%"}, "undecided"),
        ({"margin": "4%"}, "refuted"),
        ({"better": "lower", "margin": "-4%"}, "supported"),
        ({"control": "B"}, "refuted"),
    ],
)
def test_margins_and_directions(options, verdict):
    assert watched([(100, 1000)] * 20, [(120, 1000)] * 20, **options).verdict == verdict


def test_the_interval_ends_where_the_evidence_reaches_its_threshold():
    batches = [(100, 1000), (90, 800)], [(30, 200), (99, 700)]
    _, lower, upper = watched(*batches, level=0.9).contrasts[0].difference
    at_lower, at_upper = (watched(*batches, margin=end).contrasts[0] for end in (lower, upper))
    assert (at_lower.log_bf_claim, at_upper.log_bf_against) == pytest.approx([math.log(20)] * 2)


def test_the_trials_still_needed_would_settle_it():
    (found,) = watched([(100, 1000)], [(110, 1000)]).contrasts
    longer = watched([(100, 1000)] * 40, [(110, 1000)] * 40)
    assert found.heading_for == longer.verdict == "supported"
    assert 2000 + found.more_trials == pytest.approx(longer.stopped_at, abs=2000)
    assert watched([(100, 1000)], [(100, 1000)]).contrasts[0].more_trials is None


def test_several_groups_share_the_risk():
    control, better = [(100, 1000)] * 4, [(121, 1000)] * 4
    alone, among = watched(control, better), hs.monitor({"A": control, "B": better, "C": control})
    assert math.log(20) < alone.contrasts[0].log_bf_claim < math.log(40)
    assert (alone.verdict, among.verdict) == ("supported", None)
    assert among.contrasts[0].verdict == "undecided"
    assert among.contrasts[0].difference.lower < alone.contrasts[0].difference.lower


def test_a_verdict_is_withdrawn_when_later_data_disagree():
    r = watched([(100, 1000), (5200, 50_000)], [(170, 1000), (4700, 50_000)])
    assert (r.verdict, r.stopped_at, r.contrasts[0].reversed_at) == ("undecided", 2000, 102_000)
    assert [each.code for each in r.notes] == ["withdrawn", "reversed"]


def test_a_difference_that_has_faded_holds_the_gate():
    control, early = [(1000, 10_000)] * 20, [(1200, 10_000)] * 10
    faded, smaller = (watched(control, early + [(y, 10_000)] * 10) for y in (1000, 1080))
    assert (faded.verdict, faded.gate, faded.notes[0].code) == ("supported", 3, "faded")
    assert smaller.passed
    assert watched(early + control[:10], control, better="lower").gate == 3


def test_days_whose_difference_swings_do_not_settle_it():
    control, group = [(1000, 10_000)] * 10, [(y, 10_000) for y in [1150, 950] * 5]
    r = watched(control, group)
    assert (r.verdict, r.notes[0].code) == ("undecided", "overdispersed")
    assert watched(control, group, independent=True).verdict == "supported"


def test_of_several_groups_only_the_one_that_swings_loses_its_verdict():
    swings = [(y, 10_000) for y in [1150, 950] * 5]
    r = hs.monitor(
        {"A": swings, "B": [(1000, 10_000)] * 10, "C": [(1100, 10_000)] * 10}, control="B"
    )
    assert [each.verdict for each in r.contrasts] == ["undecided", "supported"]
    assert "It would be settled for A, but" in words(r)


def test_a_mismatch_leads_the_headline_and_holds_the_gate():
    r = watched([(100, 1000)] * 10, [(120, 880)] * 10, split="50/50")
    assert (r.verdict, r.split.mismatch, r.gate) == ("supported", True, 3)
    assert words(r).startswith("Do not trust this test: its split")
    assert watched([(100, 1000)] * 10, [(120, 880)] * 10, split="53/47").passed


@pytest.fixture
def log():
    rng = np.random.default_rng(3)
    arm = rng.choice(["old", "new"], 6000)
    ok = rng.random(6000) < np.where(arm == "new", 0.2, 0.1)
    return pl.DataFrame({"day": np.arange(6000) // 500, "arm": arm, "ok": ok})


def test_a_log_daily_counts_and_typed_batches_agree(log):
    days = log.group_by("day", "arm").agg(events=pl.sum("ok"), trials=pl.len()).sort("arm", "day")
    typed = [
        f"{arm}={y}/{n}" for _, arm, y, n in days.reverse().sort("day", maintain_order=True).rows()
    ]
    groups = {"by": "arm", "control": "old"}
    first, *others = (
        hs.monitor(log.reverse(), outcome="ok", order="day", **groups),
        hs.monitor(days.reverse(), order="day", **groups),
        hs.monitor(days, **groups),
        hs.monitor(typed),
    )
    assert first.passed
    assert all(each.contrasts == first.contrasts for each in others)


def test_small_days_stay_apart_however_long_the_test_runs():
    """Joined, these would favour B, which gets most of the trials on the good days."""
    rows = [("A", 1, 20), ("B", 0, 2), ("A", 1, 2), ("B", 9, 20)] * 500
    days = pl.DataFrame(rows, ["arm", "events", "trials"], orient="row")
    r = hs.monitor(days.with_columns(day=np.arange(2000) // 2), by="arm", order="day")
    assert len(r.looks) == 1000
    assert r.verdict != "supported"


def test_more_rows_change_no_earlier_look(log):
    early, late = (hs.monitor(log.head(n), outcome="ok", by="arm") for n in (3001, 6000))
    evidence = [r.table["log_bf_claim"].head(len(early.looks)).to_list() for r in (early, late)]
    assert evidence[0] == pytest.approx(evidence[1])
    assert f"the last {3001 - early.looks[-1].trials} trials" in words(early)
    assert early.stopped_at == late.stopped_at is not None


def test_groups_that_never_ran_together_are_not_compared(log):
    r = hs.monitor(log.sort("arm"), outcome="ok", by="arm", control="old")
    assert (r.verdict, r.notes[-2].code) == ("undecided", "no_overlap")


def test_repeats_of_a_user_are_not_fresh_trials():
    users = pl.DataFrame({"user": range(200), "arm": ["A", "B"] * 100})
    users = users.with_columns(ok=pl.col("user") % 20 < pl.col("user") % 2 * 2 + 6)
    visits = pl.concat([users] * 30)
    options = {"outcome": "ok", "by": "arm", "control": "A"}
    assert hs.monitor(visits, **options, independent=True).passed
    unasked, named = hs.monitor(visits, **options), hs.monitor(visits, **options, item="user")
    assert unasked.verdict == named.verdict == "undecided"
    assert "--item user" in unasked.view().headline.text
    assert named.trials == 200


@pytest.mark.parametrize(
    "batches",
    ["A=0/0 B=0/0", "A=0/9 B=0/0", "A=9/9 B=0/1", "A=0/500000000000 B=1/500000000000"],
)
def test_edges(batches):
    (found,) = figures(f"monitor {batches} --tau 0.999999")["contrasts"]
    assert -1 <= found["difference"]["lower"] <= 0 <= found["difference"]["upper"] <= 1
    assert howsure(f"monitor {batches} --gate").status == 3


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("1/9 2/9", "Say what to watch"),
        ("A=1/9 B=1/9 A=2/9", "from 1 to 2 batches"),
        ("A=1/9 2/9", "no group's name"),
        ("A=1/9", "from 2 to 200"),
        ("A=1/9 B=1/9 --control a", "Did you mean 'A'"),
        ("A=1/9 B=1/9 --claim p<2%", "take no --claim"),
        ("A=1/9 B=1/9 --prior uniform", "--prior is for a claim"),
        ("A=1/9 B=1/9 --order day", "already counted"),
        ("1/9 --claim p<2% --margin 1%", "--margin is for groups"),
        ("{file} --by arm", "different numbers of rows"),
        ("{file} --by arm --order day --gate", "needs --control"),
        ("{file} --by arm --order arm", "both name 'arm'"),
    ],
)
def test_refusals(command, says, tmp_path):
    (file := tmp_path / "t.csv").write_text("day,arm,events,trials\n1,A,1,9\n1,B,1,9\n2,A,1,9\n")
    assert says in error_from("monitor " + command.format(file=file.as_posix()))


def test_a_group_that_starts_late_does_not_flatten_the_chart():
    r = hs.monitor({"A": ["100/1000"] * 9, "B": ["0/0"] * 6 + ["120/1000"] * 3})
    low, high = r.view().charts()[0].y.limits
    assert -10 < low < 0 < high < 10


@pytest.mark.parametrize("last", ["2024-01-01T09:00:00", "2024-01-01 09:00", " 2024-01-01"])
def test_a_time_that_is_written_otherwise_keeps_its_place(last):
    rows = {"t": ["2024-01-01T10:00:00", last], "events": [1, 2], "trials": [10, 20]}
    assert [each.trials for each in hs.monitor(rows, "p < 5%", order="t").looks] == [20, 30]


def test_running_totals_are_pointed_out():
    def codes(*sizes, **options):
        groups = {"A": [(n // 10, n) for n in sizes], "B": [(n // 9, n) for n in sizes]}
        return [note.code for note in hs.monitor(groups, **options).notes]

    with pytest.raises(hs.InputError, match="running totals"):
        codes(1000, 2000, 3000)
    assert codes(1000, 2000, 3000, independent=True) == ["running_totals"]
    assert codes(1000, 2000, 1500) == codes(1000, 2000) == []


@pytest.mark.parametrize(
    ("batches", "asks"),
    [
        ("1/200 3/410 3/600", True),
        ("1/200 3/410 3/410 5/650", True),
        ("50/5000 51/5100 53/5300 53/5400 55/5500", True),
        ("1/200 3/210 3/230 4/260", False),
        ("0/10 1/50 4/250", False),
        ("1/200 3/410 2/600", False),
        ("1/200 300/410 301/600", False),
        ("0/200 0/200 0/200 0/200 0/200 0/400", False),
        ("A=1/90 B=1/90 C=1/90 D=1/90 A=2/200 B=2/200 C=2/200 D=2/200", True),
    ],
)
def test_which_growth_is_asked_about(batches, asks):
    ran = howsure(f"monitor {batches}" + " --claim 'p < 2%'" * ("=" not in batches))
    assert (ran.status, "running totals" in " ".join(ran.err.split())) == (2 * asks, asks)


@pytest.mark.parametrize("analysis", [hs.monitor, hs.trend])
def test_rows_of_counts_may_be_running_totals_but_a_log_cannot(analysis):
    days = [1, 2, 3, 4, 5]
    counts = {"day": days, "events": [0] * 5, "trials": [90, 200, 310, 405, 520]}
    with pytest.raises(hs.InputError, match="running totals"):
        analysis(counts, "p < 2%", order="day")
    log = {"day": [day for day in days for _ in range(100 * day)], "bad": [0] * 1500}
    assert analysis(log, "p < 2%", order="day", outcome="bad").passed


@pytest.mark.parametrize("analysis", [hs.monitor, hs.trend])
def test_neither_of_item_and_cluster_is_ignored(analysis):
    log = {"t": [1, 2], "q": [1, 2], "topic": [1, 1], "ok": [1, 0]}
    with pytest.raises(hs.InputError, match="only one"):
        analysis(log, "p < 5%", outcome="ok", order="t", item="q", cluster="topic")
