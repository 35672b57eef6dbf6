import mpmath as mp
import numpy as np
import polars as pl
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from running import figures, howsure, words
from scipy import integrate, stats

import howsure as hs

sizes = st.sampled_from([0, 1, 7, 100, 10**4, 10**7, 10**12])
counts = sizes.flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))
small_counts = st.integers(0, 150).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))
priors = st.sampled_from([None, "jeffreys", "beta(0.01, 3)", "robust(beta(3, 97))"])


def close(want):
    return pytest.approx(want, rel=1e-8, abs=1e-12)


@given(st.lists(counts, min_size=2, max_size=6), priors, st.sampled_from(["higher", "lower"]))
def test_best_sums_to_one(groups, prior, better):
    result = hs.compare(dict(enumerate(groups)), prior=prior, better=better)
    assert sum(group.best for group in result.groups) == close(1)
    assert min(group.expected_loss for group in result.groups) >= 0


@given(counts, counts, priors, st.sampled_from([0, 0.01, -0.2]))
def test_swapping_the_groups_mirrors_the_answer(a, b, prior, margin):
    (one,) = hs.compare({"a": a, "b": b}, prior=prior, margin=margin).contrasts
    (other,) = hs.compare({"b": b, "a": a}, prior=prior, margin=-margin).contrasts
    assert one.probability + other.probability == close(1)
    assert one.difference.lower == close(-other.difference.upper)
    assert one.ratio.median * other.ratio.median == close(1)
    assert {one.verdict, other.verdict} in ({"undecided"}, {"supported", "refuted"})


@given(counts, counts, st.sampled_from([0, 0.01, -0.2]))
def test_swapping_events_and_direction_mirrors_the_answer(a, b, margin):
    one = hs.compare({"a": a, "b": b}, margin=margin)
    other = hs.compare(
        {"a": (a[1] - a[0], a[1]), "b": (b[1] - b[0], b[1])}, margin=margin, better="lower"
    )
    assert other.contrasts[0].probability == close(one.contrasts[0].probability)
    assert other.contrasts[0].verdict == one.contrasts[0].verdict
    assert other.contrasts[0].difference.upper == close(-one.contrasts[0].difference.lower)
    assert other.groups[0].expected_loss == close(one.groups[0].expected_loss)


@given(counts, priors)
def test_identical_groups_give_a_half(data, prior):
    result = hs.compare({"a": data, "b": data}, prior=prior)
    assert (result.contrasts[0].probability, result.groups[0].best) == (close(0.5), close(0.5))


@given(counts, counts, st.sampled_from(["a", "b"]), st.sampled_from(["higher", "lower"]))
def test_best_and_loss_do_not_depend_on_the_margin(a, b, control, better):
    """With a margin they are integrated, and without one they are in closed form."""
    plain, other = (
        hs.compare({"a": a, "b": b}, control=control, better=better, margin=m) for m in (0, 0.1)
    )
    for one, two in zip(plain.groups, other.groups, strict=True):
        assert (one.best, one.expected_loss) == (close(two.best), close(two.expected_loss))


@given(small_counts, counts)
def test_whole_shapes_agree_with_the_closed_form_sum(b, a):
    result = hs.compare({"a": a, "b": b})
    ours, theirs = (b[0] + 1, b[1] - b[0] + 1), (a[0] + 1, a[1] - a[0] + 1)
    chance = reference.beats(*ours, *theirs)
    gain = reference.beats(ours[0] + 1, ours[1], *theirs) * ours[0] / sum(ours)
    gain -= reference.beats(*ours, theirs[0] + 1, theirs[1]) * theirs[0] / sum(theirs)
    assert (result.contrasts[0].probability, result.groups[1].best) == (close(float(chance)),) * 2
    assert result.groups[0].expected_loss == close(float(gain))
    common = reference.log_beta(ours[0] + theirs[0] - 1, ours[1] + theirs[1] - 1)
    factor = reference.log_beta(*ours) + reference.log_beta(*theirs) - common
    assert result.contrasts[0].log_bf10 == pytest.approx(float(factor), rel=1e-8, abs=1e-8)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ((0.5, 20.5), (2.5, 9.5)),
        ((11, 91), (14, 88)),
        ((101, 901), (121, 881)),
        ((3, 2), (40, 0.7)),
    ],
)
def test_intervals_and_margins_against_mpmath(a, b):
    def below(line, kink):
        def integrand(x):
            return (
                mp.exp(reference.log_density(*a, x))
                * reference.tails(*b, min(max(line(x), 0), 1))[0]
            )

        cuts = {
            0,
            1,
            *stats.beta.ppf([1e-6, 0.1, 0.9, 1 - 1e-6], *a),
            *(x for x in kink if 0 < x < 1),
        }
        with mp.workdps(22):
            return float(mp.quad(integrand, sorted(cuts), maxdegree=4))

    result = hs.compare({"a": "0/0", "b": "0/0"}, control_prior=a, prior=b, margin=0.01)
    (contrast,) = result.contrasts
    low, high = contrast.difference.lower, contrast.ratio.upper
    assert below(lambda x: x + 0.01, [0.99]) == close(1 - contrast.probability)
    assert below(lambda x: x + low, [-low, 1 - low]) == close(0.025)
    assert below(lambda x: x * high, [1 / high]) == close(0.975)


def test_two_flat_rates_are_equivalent_as_geometry_says():
    result = hs.compare({"a": "0/0", "b": "0/0"}, equivalent="10%")
    assert result.contrasts[0].equivalent == close(1 - 0.9**2)
    assert result.contrasts[0].difference.upper == close(1 - 0.05**0.5)


@pytest.mark.parametrize(
    "groups", ["A=0/1000 B=0/1", "A=0/1 B=0/1000", "A=0/0 B=1000/1000", "A=0/1 B=5/1000"]
)
def test_the_default_prior_never_decides(groups):
    (contrast,) = figures(f"compare {groups}")["contrasts"]
    assert abs(contrast["probability"] - 0.5) > 0.45
    assert contrast["verdict"] == "undecided"
    assert figures(f"compare {groups} --prior uniform")["contrasts"][0]["verdict"] != "undecided"


def test_the_words_say_which_way_the_rate_goes():
    assert "B's rate is higher than A's" in words(hs.compare(["A=10/1000", "B=40/1000"]))
    assert "B's rate is lower than A's" in words(
        hs.compare(["A=10/1000", "B=40/1000"], better="lower")
    )
    assert "not more than 0.5 points lower" in " ".join(
        howsure("compare A=1/9 B=2/9 --margin -0.5%").out.split()
    )


def test_a_gate_on_a_file_needs_its_control_named(tmp_path):
    path = tmp_path / "runs.csv"
    path.write_text("model,events,trials\nold,90,100\nnew,60,100\n")
    refused = howsure(f"compare {path} --by model --gate --out {tmp_path}/out.csv")
    assert (refused.status, refused.out) == (2, "")
    assert "--control" in refused.err
    assert not (tmp_path / "out.csv").exists()
    assert howsure(f"compare {path} --by model --gate --control old").status == 4
    assert howsure(f"compare {path} --by model --gate --control new").status == 0


def test_a_surprised_historical_control_does_not_pass_the_gate():
    result = hs.compare({"old": "8/10", "new": "50/100"}, control_prior="history(100/1000)")
    assert (result.contrasts[0].verdict, result.gate) == ("supported", 3)
    assert "surprise" in result.view().headline.text


def test_a_thousand_groups():
    rng = np.random.default_rng(0)
    result = hs.compare(hs.Counts(rng.binomial(5000, 0.1, 1000), 5000), control="7")
    assert result.table["best"].sum() == close(1)
    assert result.table.filter(name="7")["probability"][0] is None
    assert len(str(result).splitlines()) < 60
    with pytest.raises(hs.InputError, match="2,000"):
        hs.compare(hs.Counts([1] * 2001, 5))


def items(both, won, lost, neither):
    rows = [(1, 1)] * both + [(0, 1)] * won + [(1, 0)] * lost + [(0, 0)] * neither
    return pl.DataFrame(rows, schema=["old", "new"], orient="row")


@pytest.mark.parametrize("table", [(12, 6, 0, 2), (800, 30, 45, 125), (0, 0, 0, 9), (0, 5, 1, 0)])
@pytest.mark.parametrize("margin", [0, 0.03, -0.02])
def test_paired_figures_against_another_route_through_the_dirichlet(table, margin):
    """The share of items that differ and the share of those that are won are independent Betas."""
    both, won, lost, neither = table
    differing, winning = (
        stats.beta(won + lost + 2, both + neither + 2),
        stats.beta(won + 1, lost + 1),
    )

    def above(gap):
        points = [abs(gap), *differing.ppf([0.001, 0.5, 0.999])]
        return integrate.quad(
            lambda s: differing.pdf(s) * winning.sf((1 + gap / s) / 2),
            0,
            1,
            points=points,
            epsabs=1e-13,
            epsrel=1e-11,
        )[0]

    result = hs.compare(items(*table), outcome=["old", "new"], margin=margin)
    (contrast,) = result.contrasts
    assert (contrast.won, contrast.lost, contrast.tied) == (won, lost, both + neither)
    assert (contrast.ratio, contrast.log_bf10, result.prior) == (None, None, None)
    assert contrast.probability == close(above(margin))
    assert (above(contrast.difference.lower), above(contrast.difference.upper)) == (
        close(0.975),
        close(0.025),
    )
    assert result.groups[1].best == close(winning.sf(0.5))
    shortfall = differing.mean() * winning.expect(lambda r: 1 - 2 * r, ub=0.5)
    assert result.groups[1].expected_loss == pytest.approx(shortfall, rel=1e-6)


def test_a_small_chance_keeps_its_digits():
    table = items(60_000, 400, 600, 30_000)
    want = float(reference.tails(401, 601, 0.5)[1])
    for outcome, group in ((["old", "new"], 1), (["new", "old"], 0)):
        assert hs.compare(table, outcome=outcome).groups[group].best == close(want)
    apart = hs.compare({"a": (20_000, 100_000), "b": (19_000, 100_000)}, equivalent=1e-4)
    mirror = hs.compare({"b": (19_000, 100_000), "a": (20_000, 100_000)}, equivalent=1e-4)
    assert apart.contrasts[0].equivalent == close(mirror.contrasts[0].equivalent)
    assert apart.contrasts[0].probability == close(mirror.groups[0].best)


def test_long_and_wide_pairs_agree_and_differ_from_independent_groups():
    wide = items(80, 9, 1, 10).with_row_index("item")
    long = wide.unpivot(index="item", variable_name="model", value_name="ok")
    paired = hs.compare(long, outcome="ok", by="model", paired="item", control="old")
    assert paired.contrasts == hs.compare(wide, outcome=["old", "new"]).contrasts
    assert paired.contrasts[0].verdict == "supported"
    assert (
        hs.compare(long, outcome="ok", by="model", control="old").contrasts[0].verdict
        == "undecided"
    )
    lower = hs.compare(wide, outcome=["old", "new"], better="lower").contrasts[0]
    assert (lower.verdict, lower.won, lower.lost) == ("refuted", 1, 9)
    with pytest.raises(hs.InputError, match="`prior` does not apply"):
        hs.compare(wide, outcome=["old", "new"], prior="jeffreys")


def test_a_control_that_only_sorts_first_is_said_to_and_never_passes():
    result = hs.compare(
        pl.DataFrame({"arm": ["old", "new"], "events": [90, 60], "trials": 100}), by="arm"
    )
    headline = result.view().headline
    assert "'new' is the control only because it sorts first" in headline.text
    assert (headline.tone, "keep new" in words(result).lower()) == ("warning", False)
    with pytest.raises(hs.InputError, match="control"):
        bool(result)


def test_a_split_that_is_off_leads_the_headline_and_holds_the_gate():
    groups = {"A": "500/10000", "B": "520/8800"}
    unasked, off = hs.compare(groups), hs.compare(groups, split="50/50")
    assert (unasked.gate, unasked.split, off.gate, off.split.mismatch) == (0, None, 3, True)
    assert "--split 50/50" in words(unasked)
    assert words(off).startswith("Do not trust this test")
    assert hs.compare(groups, split=[88, 100], control="B").split.mismatch is False


def test_the_split_is_of_users_and_not_of_their_visits():
    visits = np.r_[np.full(2000, 5), np.full(2000, 6)]
    log = pl.DataFrame({"user": np.arange(4000).repeat(visits)})
    log = log.with_columns(arm=pl.col("user") >= 2000, ok=pl.col("user") % 3 == 0)
    options = {"outcome": "ok", "by": "arm", "control": "false", "split": "50/50"}
    assert not hs.compare(log, cluster="user", **options).split.mismatch
    assert hs.compare(log, independent=True, **options).split.mismatch
    options["split"] = None
    assert "too uneven" in words(hs.compare(log, independent=True, **options))
    assert "too uneven" not in words(hs.compare(log, **options))


# Bickel, Hammel and O'Connell (1975): applicants to Berkeley's six largest departments.
BERKELEY = pl.DataFrame(
    {
        "sex": [*"FFFFFFMMMMMM"],
        "dept": [*"ABCDEF"] * 2,
        "events": [89, 17, 202, 131, 94, 24, 512, 353, 120, 138, 53, 22],
        "trials": [108, 25, 593, 375, 393, 341, 825, 560, 325, 417, 191, 373],
    }
)


def test_a_check_on_the_rows_gives_both_figures_and_the_option_to_add():
    pooled, within, forced = (
        hs.compare(BERKELEY, by="sex", control="F", **options)
        for options in ({}, {"within": "dept"}, {"independent": True})
    )
    assert (pooled.gate, within.gate, forced.gate, forced.checks) == (3, 4, 0, ())
    check, (contrast,) = pooled.checks[0], within.contrasts
    assert (check.option, check.column, check.name) == ("within", "dept", "M")
    assert (check.probability, check.lower) == (
        close(contrast.probability),
        close(contrast.difference.lower),
    )
    headline = pooled.view().headline.text
    for part in ("over 99.9999%", f"{contrast.probability:.1%}", "--within dept", "--independent"):
        assert part in headline
    y, n = (BERKELEY[name].to_numpy().reshape(2, 6) for name in ("events", "trials"))
    assert [group.observed for group in within.groups] == close((y / n) @ n.sum(0) / n.sum())
    assert (within.units, within.groups[0].events) == (6, 557)


def test_each_of_several_groups_is_checked_against_its_own_counts():
    alike = BERKELEY.filter(sex="F").with_columns(sex=pl.lit("A"), events=pl.col("events") // 2)
    result = hs.compare(pl.concat([BERKELEY, alike]), by="sex", control="F")
    assert [each.verdict for each in result.contrasts] == ["refuted", "undecided"]
    assert "for M from over 99.9999% to" in result.view().headline.text


def test_the_control_s_history_cannot_make_a_difference_out_of_days_that_lift_both_groups():
    events = [560, 640, 500, 700, 610, 590, 660, 540]
    days = {"arm": [*"A" * 8, *"B" * 8], "day": [*range(8)] * 2, "events": events * 2}
    days = pl.DataFrame(days).with_columns(trials=5000)
    options = {"by": "arm", "control": "A", "cluster": "day"}
    result = hs.compare(days, control_prior="history(11500/100000)", **options)
    assert result.contrasts[0].probability > 0.95
    assert result.contrasts[0].verdict == "undecided"
    assert "leave out --control-prior" in result.view().headline.text


def test_no_test_is_sized_from_rows_that_seem_to_repeat():
    rows = pl.DataFrame({"arm": [*"AB"] * 60, "task": np.arange(120) // 6})
    rows = rows.with_columns(ok=pl.col("task") % 3 > 0)
    text = words(hs.compare(rows, outcome="ok", by="arm", control="A"))
    assert "add --item task" in text
    assert "plan-compare" not in text
