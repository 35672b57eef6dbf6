"""Effective counts. Expected values are worked out here from the rows, by docs/methods.md."""

import itertools
import pickle

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from running import words
from scipy import stats

import howsure as hs
from howsure.counts import parse_many_counts
from howsure.data.counting.count import count

approx = pytest.approx
rng = np.random.default_rng(5)
TRIES = rng.integers(3, 9, 40)
PASSES = rng.binomial(TRIES, rng.beta(2, 1, 40))
COUNTS = {"q": [f"q{i}" for i in range(40)], "events": PASSES, "trials": TRIES}
LOG = {
    "q": np.repeat(COUNTS["q"], TRIES),
    "ok": np.concatenate([np.arange(n) < y for y, n in zip(PASSES, TRIES, strict=True)]),
}
# Bickel, Hammel and O'Connell (1975): the six largest departments.
BERKELEY = {
    "sex": [*"FFFFFFMMMMMM"],
    "dept": [*"ABCDEF"] * 2,
    "events": [89, 17, 202, 131, 94, 24, 512, 353, 120, 138, 53, 22],
    "trials": [108, 25, 593, 375, 393, 341, 825, 560, 325, 417, 191, 373],
}
BANDS = {"band": [*"abc"], "events": [1, 7, 83], "trials": [200] * 3, "n": [90_000, 9_000, 1_000]}


def worth(data, **options):
    found = count(data, **options).effective
    assert found.events == approx(found.observed * found.trials)
    return found.observed[0], found.trials[0]


def effective_trials(rate, total, spread, lump):
    return total * (total * rate * (1 - rate) + lump) / (spread + lump**2)


def small_sample_factor(clusters):
    return (stats.t.ppf(0.975, clusters - 1) / stats.norm.ppf(0.975)) ** 2


def test_items_count_equally_in_a_log_and_in_rows_of_counts():
    shares = PASSES / TRIES
    want = shares.mean(), effective_trials(shares.mean(), 40, 40 * shares.var(), 1)
    assert worth(LOG, outcome="ok", item="q") == approx(want)
    assert worth(COUNTS, item="q") == approx(want)
    counts = pickle.loads(pickle.dumps(count(COUNTS, item="q")))
    assert (counts.events, counts.trials, counts.credit) == (PASSES.sum(), TRIES.sum(), None)
    assert counts.effective.units.tolist() == [40]
    between = 40 * shares.var() - (shares * (1 - shares) / (TRIES - 1)).sum()
    assert counts.effective.most_trials == approx(effective_trials(shares.mean(), 40, between, 1))


def test_tries_are_never_worth_more_than_independent_ones():
    alike = {"q": range(100), "events": [1] * 100, "trials": [2] * 100}
    assert worth(alike, item="q") == worth(alike, cluster="q") == approx((0.5, 200))
    # The mean of shares over 2 and 8 tries is as sure as one over 3.2 each, their harmonic mean.
    uneven = {"q": range(100), "events": [1, 4] * 50, "trials": [2, 8] * 50}
    assert worth(uneven, item="q") == approx((0.5, 320))


@pytest.mark.parametrize(("option", "passes"), [("any_of", any), ("all_of", all)])
def test_k_tries_are_averaged_over_every_choice_of_them(option, passes):
    shares = [
        np.mean([*map(passes, itertools.combinations(np.arange(n) < y, 3))])
        for y, n in zip(PASSES, TRIES, strict=True)
    ]
    want = np.mean(shares), effective_trials(np.mean(shares), 40, 40 * np.var(shares), 1)
    assert worth(LOG, outcome="ok", item="q", **{option: 3}) == approx(want)


def test_partial_credit(save):
    path = save("q,score\na,0.5\na,TRUE\nb,25%\nb,\nc,1e-12\nq,score\nAverage,0.4375\n")
    options = {"outcome": "score", "item": "q", "totals": "drop"}
    counts = count(path, **options, missing="drop")
    assert (counts.events, counts.trials, counts.credit[0]) == (2, 4, approx(1.75))
    assert counts.effective.observed[0] == approx(1 / 3)
    assert worth(path, **options, missing="event", where="q!=c")[0] == approx(0.6875)
    many = {"q": np.arange(3000) // 2, "score": rng.random(3000)}
    assert worth(many, outcome="score", item="q")[0] == approx(many["score"].mean())


def cluster_trials(events, sizes, least_lump):
    rate = events.sum() / sizes.sum()
    residuals = events - rate * sizes
    unseen = 5 * sizes.max() * abs(residuals @ sizes) / (sizes @ sizes)
    unseen *= sizes.max() > 10 * sizes.mean()
    lump = max(abs(residuals).max(), min(sizes.max(), least_lump), unseen)
    spread = small_sample_factor(len(sizes)) * residuals @ residuals
    return rate, effective_trials(rate, sizes.sum(), spread, lump)


def test_clusters():
    assert worth(LOG, outcome="ok", cluster="q") == approx(cluster_trials(PASSES, TRIES, 30))
    for events, sizes in (
        ([0, 0, 0, 0], [500, 500, 500, 500]),
        ([90, 300, 150, 200], [900, 1000, 800, 700]),
        ([5, 9, 12, 400], [300, 400, 500, 2000]),
        ([*[1] * 300, 300], [*[20] * 300, 1500]),
    ):
        rows = {"u": range(len(sizes)), "events": events, "trials": sizes}
        assert worth(rows, cluster="u") == approx(cluster_trials(*np.array([events, sizes]), 30))


def test_names_are_the_same_whatever_their_spacing_or_accents():
    rows = {"u": ["é", "e\u0301 ", "b", " b"], "ok": [1, 1, 0, 0], "g": ["x", "x ", "x", "x"]}
    for option in ("item", "cluster"):
        found = count(rows, outcome="ok", by="g", **{option: "u"}).effective
        assert (found.units.tolist(), found.trials.tolist()) == ([2], [2])


@pytest.mark.parametrize("chance", [0, 0.01, 0.5, 0.99])
def test_weights(chance):
    seeded = np.random.default_rng(1)
    amounts, events = seeded.lognormal(0, 1.5, 500), seeded.random(500) < chance
    rate = np.average(events, weights=amounts)
    want = effective_trials(rate, amounts.sum(), amounts**2 @ (events - rate) ** 2, amounts.max())
    for scale in (1, 1e-9, 1e12):
        rows = {"ok": events, "w": scale * amounts}
        assert worth(rows, outcome="ok", weight="w") == approx((rate, want))


def test_weights_with_clusters_and_items():
    weights = np.where(np.arange(40) % 2, 3.0, 2.0)
    rows = COUNTS | {"w": weights}
    want = cluster_trials(weights * PASSES, weights * TRIES, 75)
    assert worth(rows, cluster="q", weight="w") == approx(want)
    shares = PASSES / TRIES
    rate = np.average(shares, weights=weights)
    trials = effective_trials(rate, weights.sum(), weights**2 @ (shares - rate) ** 2, 3)
    assert worth(rows, item="q", weight="w") == approx((rate, trials))


def test_items_in_clusters():
    want = cluster_trials((PASSES / TRIES).reshape(20, 2).sum(axis=1), np.full(20, 2), 30)
    assert worth(COUNTS | {"text": np.arange(40) // 2}, item="q", cluster="text") == approx(want)


@pytest.mark.parametrize(
    ("separator", "written", "meant"),
    [
        (",", ['"1,200"', "$ 3"], [1200, 3]),
        (",", ["1.200", "3"], [1.2, 3]),
        (",", ['"1,200"', '"0,5"'], [1.2, 0.5]),
        (";", ["1.200", "3"], [1200, 3]),
        (";", ["1.200", "0.5"], [1.2, 0.5]),
        (";", ["1.200,50 €", "2,5"], [1200.5, 2.5]),
    ],
)
def test_amounts_as_people_write_them(save, separator, written, meant):
    path = save(f"ok{separator}w\n1{separator}{written[0]}\n0{separator}{written[1]}\n")
    assert worth(path, outcome="ok", weight="w")[0] == approx(meant[0] / sum(meant))


def strata_trials(events, trials, sizes, *, sizes_are_sampled=False):
    events, trials, sizes = np.array([events, trials, sizes], float)
    own, share, weight = events / trials, sizes / sizes.sum(), sizes / trials
    rate = share @ own
    thin = rate * (1 - rate) * (1 - share) * (1 - 1 / weight)
    spread = weight**2 @ (events * (1 - own) + thin) + sizes_are_sampled * sizes @ (own - rate) ** 2
    return rate, effective_trials(rate, sizes.sum(), spread, weight.max())


def test_strata_with_sizes_or_with_their_unchecked_rows():
    want = strata_trials(BANDS["events"], BANDS["trials"], BANDS["n"])
    assert worth(BANDS, strata="band", size="n") == approx(want)
    rows = {
        "band": [*"a" * 50, *"b" * 10],
        "ok": [1, 0, 0, 0, *[None] * 46, *[1] * 5, 0, *[None] * 4],
    }
    want = strata_trials([1, 5], [4, 6], [50, 10], sizes_are_sampled=True)
    assert worth(rows, outcome="ok", strata="band") == approx(want)
    assert count(rows, outcome="ok", strata="band").trials == 10


def test_segments_share_out_a_stratum_unless_each_has_its_own_size():
    rows = {
        "shop": [*"xxyy"],
        "band": [*"abab"],
        "events": [0, 10, 3, 5],
        "trials": [10, 30, 30, 10],
    }
    options = {"by": "shop", "strata": "band", "size": "n"}
    shared = count(rows | {"n": [4000, 400, 4000, 400]}, **options)
    own = count(rows | {"n": [1000, 300, 3000, 100]}, **options)
    assert shared.effective.observed == approx([100 / 1300, 350 / 3100])
    assert own.effective.observed == approx(shared.effective.observed)
    assert all(shared.effective.trials < own.effective.trials)
    assert ["sizes_shared" in [note.code for note in each.notes] for each in (shared, own)] == [
        1,
        0,
    ]


def test_a_judge_is_corrected_by_the_checked_rows():
    judge = ["pass"] * 300 + ["fail"] * 100 + [None]
    human = [*["pass"] * 18, *["fail"] * 2, *[None] * 280, *["pass"] * 10, *["fail"] * 30]
    rows = {"judge": judge, "human": [*human, *[None] * 60, "fail"]}
    options = {"outcome": "judge", "truth": "human", "event": "pass", "missing": "drop"}
    want = strata_trials([18, 10], [20, 40], [300, 100], sizes_are_sampled=True)
    assert worth(rows, **options) == approx(want)
    counts = count(rows, **options)
    assert (counts.events, counts.trials) == (300, 400)
    # 270 of the 295 true passes are called passes, and 75 of the 105 true failures are caught.
    assert counts.effective.judge == approx((60, 270 / 295, 75 / 105))


def test_copies_of_a_judged_row_add_nothing_once_they_are_a_cluster():
    truth = rng.random(400) < 0.6
    rows = pl.DataFrame(
        {"id": range(400), "judge": truth ^ (rng.random(400) < 0.1), "human": truth}
    )
    rows = rows.with_columns(pl.when(pl.col("id") < 100).then("human"))
    once = worth(rows, outcome="judge", truth="human")
    copied = worth(pl.concat([rows] * 4), outcome="judge", truth="human", cluster="id")
    assert copied == approx(once, rel=0.08)


def test_groups_are_put_on_the_mix_of_all(count_groups):
    found = count_groups(BERKELEY, by="sex", within="dept").effective
    events, trials = (np.reshape(BERKELEY[name], (2, 6)) for name in ("events", "trials"))
    for group in (0, 1):
        want = strata_trials(events[group], trials[group], trials.sum(axis=0))
        assert (found.observed[group], found.trials[group]) == approx(want)
    assert np.diff(found.observed) == approx(-0.0426, abs=1e-4)


def days(events, trials=5000):
    group, day = np.indices(np.shape(events))
    rows = {"arm": np.array([*"abc"])[group], "day": day, "events": np.array(events)}
    return {name: each.ravel() for name, each in rows.items()} | {"trials": [trials] * day.size}


def variance_of_difference(found, one, other):
    return (found.observed * (1 - found.observed) / found.trials)[[one, other]].sum()


def test_what_shared_clusters_do_to_every_group_cancels(count_groups):
    base = rng.uniform(0.05, 0.4, 300)
    events = np.round(5000 * (base + rng.normal(0, [[0.01], [0.012], [0.025]], (3, 300)))).clip(0)
    for control, name, better in (
        (0, None, None),
        (2, "C", None),
        (events.sum(1).argmin(), "best", "lower"),
    ):
        found = count_groups(days(events), name, better, by="arm", cluster="day").effective
        assert found.shared
        for other in {0, 1, 2} - {control}:
            paired = stats.sem((events[other] - events[control]) / 5000) ** 2
            assert paired < variance_of_difference(found, control, other) < 1.1 * paired
    apart = days(events) | {"day": np.arange(900)}
    found = count_groups(apart, by="arm", cluster="day").effective
    assert not found.shared
    assert found.trials == approx(count(days(events), by="arm", cluster="day").effective.trials)


def test_a_cluster_that_one_group_lacks_cancels_nothing(count_groups):
    rows = pl.DataFrame(days([[500] * 9 + [2000], [500] * 10])).head(19)
    found = count_groups(rows, by="arm", cluster="day").effective
    own = count(rows, by="arm", cluster="day").effective
    assert variance_of_difference(found, 0, 1) == approx(
        variance_of_difference(own, 0, 1), rel=0.15
    )


def test_a_group_with_one_cluster_is_worth_one_trial_even_if_it_is_shared(count_groups):
    rows = pl.DataFrame(days([[500] * 4, [600] * 4])).head(5)
    assert count_groups(rows, by="arm", cluster="day").effective.trials[1] == 1


def test_k_tries_have_a_limit(refusal):
    rows = {"q": [*"ab"], "events": [1, 1], "trials": [5, 1_000_001]}
    assert "'b' in 'q' has 1,000,001 tries" in refusal(rows, item="q", any_of=2)


def test_a_segment_with_one_cluster_is_worth_one_trial_and_an_empty_one_none():
    rows = {"g": [*"xyyz"], "u": [*"abcd"], "events": [5, 1, 9, 0], "trials": [90, 10, 10, 0]}
    found = count(rows, by="g", cluster="u").effective
    assert found.trials[[0, 2]].tolist() == [1, 0]
    assert found.events[2] == 0


@settings(max_examples=25)
@given(st.lists(st.booleans(), min_size=2, max_size=30), st.integers(1, 6))
def test_copies_and_equal_weights_give_the_plain_answer(outcomes, copies):
    plain = approx((np.mean(outcomes), len(outcomes)))
    rows = pl.DataFrame({"ok": outcomes, "id": range(len(outcomes))}).with_columns(w=2.5)
    assert worth(rows, outcome="ok", weight="w") == plain
    assert worth(rows.with_columns(true="ok"), outcome="ok", truth="true") == plain
    for design in ({"item": "id"}, {"cluster": "id"}, {"cluster": "id", "weight": "w"}):
        assert worth(pl.concat([rows] * copies), outcome="ok", **design) == plain


def test_counts_keep_their_designs_when_put_side_by_side():
    named, unnamed = count(COUNTS, item="q"), count(COUNTS)
    credit = count({"q": [1, 2], "score": [0.25, 0.5]}, outcome="score", item="q")
    both = parse_many_counts([named, "3/10", unnamed, credit])
    (check,) = both.checks
    assert both.effective.trials == approx([*named.effective.trials, 10, TRIES.sum(), 2])
    assert check.trials == approx([*named.effective.trials, 10, *unnamed.checks[0].trials, 2])
    assert (check.option, both.credit.tolist()) == (
        "cluster",
        [PASSES.sum(), 3, PASSES.sum(), 0.75],
    )


SMALL = {"ok": [1, 0, 1, 1], "q": [*"aabb"], "g": [*"xyxx"], "n": [9, 9, 5, 5]}


@pytest.mark.parametrize(
    ("changes", "options", "says"),
    [
        ({"n": [1, -2, 1, 1]}, {"weight": "n"}, "'-2' in 'n' (row 2) is negative"),
        ({"n": [1, None, 1, 1]}, {"weight": "n"}, "'n' is blank (row 2)"),
        ({"n": ["1", "inf", "1", "1"]}, {"weight": "n"}, "'inf' in 'n' (row 2) is not a number"),
        ({"n": [0] * 4}, {"weight": "n"}, "Every weight in 'n' is 0"),
        ({}, {"weight": "ok"}, "'ok' is already what is being counted"),
        ({"q": [*"aaaa"]}, {"cluster": "q"}, "'q' holds only one cluster,"),
        ({}, {"item": "q", "by": "q"}, "only one item in each segment"),
        ({"q": [*"ab b"]}, {"cluster": "q"}, "'q' is blank (row 3)"),
        ({"q": [*"ab b"]}, {"item": "q"}, "'q' is blank (row 3)"),
        ({"q": [*"aa  "]}, {"strata": "q", "size": "n"}, "'q' is blank (row 3)"),
        ({"q": [*"aa  "]}, {"within": "q", "by": "g"}, "'q' is blank (row 3)"),
        ({}, {"item": "g", "any_of": 2}, "'y' in 'g' has 1 try"),
        ({}, {"all_of": 2}, "Name the items with --item"),
        ({}, {"item": "q", "any_of": 2, "all_of": 2}, "different rates"),
        ({"ok": [0.5, 1, 0.2, 1]}, {"item": "q", "any_of": 2}, "are partial credit"),
        ({"ok": [0.5, 1, 7, 1]}, {"item": "q"}, "'7' in 'ok' (row 3) is not a share"),
        ({"ok": [0.5, None, 0.2, 1]}, {"item": "q"}, "1 row has a blank 'ok' (row 2)"),
        ({"ok": [0.5, 1, 0.2, 1]}, {"cluster": "q"}, "name the column of items with --item"),
        ({"ok": [0.5, 1, 0.2, 1]}, {"item": "q", "where": "g=z"}, "No row has 'z'"),
        ({}, {"size": "n"}, "Also give --strata"),
        ({}, {"strata": "q"}, "Nothing says how large each stratum is"),
        ({"ok": [1, 0, None, None]}, {"strata": "q"}, "stratum 'b' of 'q' has no trials"),
        ({"ok": [1, 0, 1, None]}, {"strata": "q", "missing": "drop"}, "without --missing"),
        (
            {"n": [9, 8, 5, 5]},
            {"strata": "q", "size": "n"},
            "'a' of 'q' has two sizes in 'n', 8 and 9",
        ),
        ({"n": [0.9, 0.9, 5, 5]}, {"strata": "q", "size": "n"}, "2 trials, but a size of only 0.9"),
        ({}, {"within": "q", "by": "g"}, "'y' has no trials in the stratum 'b' of 'q'"),
        ({"n": [1, None, 0, 1]}, {"truth": "n"}, "No row that the judge calls a non-event"),
        ({}, {"truth": "ok"}, "--truth and --outcome name the same column"),
        ({}, {"truth": "n", "strata": "q"}, "strata of its own"),
        ({}, {"truth": "n", "item": "q"}, "name the items with --cluster"),
        ({}, {"strata": "q", "weight": "n"}, "already set each row's weight"),
        ({}, {"item": "q", "cluster": "q"}, "both name 'q'"),
        ({}, {"item": "q", "independent": True}, "say opposite things"),
        ({}, {"cluster": "q", "each_row": True}, "nothing for --cluster to combine"),
    ],
)
def test_refusals(refusal, count_groups, changes, options, says):
    assert says in refusal(SMALL | changes, count_groups, outcome="ok", **options)


def test_items_in_clusters_are_said_to_be_counted_by_cluster():
    rows = {"q": [*range(6)] * 2, "topic": [*"aabbcc"] * 2, "ok": [1, 0, 0] * 4}
    text = words(hs.estimate(rows, outcome="ok", item="q", cluster="topic"))
    assert "12 trials in 3 clusters of 'topic'" in text


def test_a_total_of_partial_credit_is_dropped_once_that_was_asked_for(save, refusal, counted):
    path = save("q,score\n" + "".join(f"q{i},{i % 5 / 4}\n" for i in range(20)) + "x,10\n")
    assert "may be a total" in refusal(path, outcome="score", item="q")
    assert counted(path, outcome="score", item="q", totals="drop") == (10, 20)
