"""Paired outcomes, and a source for each group. Counts are read off the small tables here."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from running import error_from, figures, howsure

import howsure as hs

WIDE = "item,old,new\n1,1,1\n2,0,1\n3,0,1.0\n4,yes,no\n"
LONG = "item,model,ok\n1,old,1\n2,new,1\n1,new,1\n2,old,0\n3,old,0\n3,new,1\n4,new,0\n4,old,1\n"
AS_WIDE = {"outcome": ["old", "new"]}
AS_LONG = {"outcome": "ok", "by": "model", "paired": "item", "control": "old"}


@pytest.fixture(autouse=True)
def _in_the_folder_of_saved_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def items(result):
    (contrast,) = result.contrasts
    return contrast.won, contrast.lost, contrast.tied


def said(result):
    return {note.code: note.text for note in result.notes}


def test_both_layouts_give_the_same(save):
    wide, long = hs.compare(save(WIDE), **AS_WIDE), hs.compare(save(LONG), **AS_LONG)
    assert wide.contrasts == long.contrasts
    assert items(wide) == (2, 1, 1)
    assert wide.worse == long.worse == (("4", "new", 1, 0),)
    lower = hs.compare(save(LONG), **AS_LONG, better="lower")
    assert [each.item for each in lower.worse] == ["2", "3"]


def test_a_row_of_totals_is_no_item(save):
    assert items(hs.compare(save(WIDE.replace("yes,no", "1,0") + "Total,2,3\n"), **AS_WIDE)) == (
        2,
        1,
        1,
    )


def test_a_blank_drops_the_whole_item_but_not_an_item_s_other_tries(save, refusal):
    for text, options in ((WIDE + "5,,1\n", AS_WIDE), (LONG + "5,old,\n5,new,1\n", AS_LONG)):
        assert "--missing" in refusal(save(text), hs.compare, **options)
        result = hs.compare(save(text), missing="drop", **options)
        assert items(result) == (2, 1, 1)
        assert "Left out 1 item" in said(result)["missing"]
    assert items(hs.compare(save(LONG + "4,old,\n"), missing="drop", **AS_LONG)) == (2, 1, 1)


def test_a_system_that_never_has_the_event(save):
    path = save("a,b\npass,fail\nerror,fail\n")
    assert items(hs.compare(path, outcome=["a", "b"], event="pass")) == (0, 1, 1)


@pytest.mark.parametrize(
    ("text", "options", "says"),
    [
        (LONG + "5,old,1\n", AS_LONG, "'5' (line 10) has no row for 'new'"),
        (LONG + "5,old,1\n", AS_LONG | {"missing": "drop"}, "--unmatched drop"),
        ("item,model,ok\n1,old,1\n2,new,0\n", AS_LONG | {"unmatched": "drop"}, "out --paired"),
        (LONG + ",new,0\n,old,0\n", AS_LONG, "blank (line 10)"),
        (WIDE + ",0,1\n", AS_WIDE | {"paired": "item"}, "blank (line 6)"),
        (LONG, AS_LONG | {"where": "model=old"}, "1 system"),
        (LONG, {"outcome": "ok", "paired": "item"}, "--by"),
        (WIDE, {"outcome": ["old", "OLD"]}, "twice"),
        (WIDE + "5,0.5,7\n", AS_WIDE, "'7' in 'new' (line 6)"),
        ("old,new\n1,\n,0\n", AS_WIDE | {"missing": "drop"}, "none is left"),
        (WIDE, AS_WIDE | {"cluster": "item"}, "--cluster does not go with paired"),
        (WIDE, AS_WIDE | {"weight": "old"}, "twice"),
        (WIDE + "-5,1,1\n", AS_WIDE | {"weight": "item"}, "'-5' in 'item' (line 6) is negative"),
        ("old,new,w\n1,0,0\n0,1,0\n", AS_WIDE | {"weight": "w"}, "Every weight in 'w' is 0"),
        ("item,model,ok,w\n1,old,1,2\n1,new,0,\n", AS_LONG | {"weight": "w"}, "'w' is blank"),
        (LONG + "5,old,1\n", AS_LONG | {"paired": None, "item": "item"}, "with --cluster"),
        (LONG, AS_LONG | {"prior": "jeffreys"}, "--item in place of --paired"),
        (WIDE, AS_WIDE | {"any_of": 2}, "Name the items with --paired"),
        (WIDE, AS_WIDE | {"trials": "item"}, "rows of counts"),
        (LONG, AS_LONG | {"any_of": 2}, "has 1 try"),
        (LONG, AS_LONG | {"any_of": 1, "all_of": 1}, "different rates"),
        (LONG, AS_LONG | {"independent": True}, "opposite"),
        (LONG, AS_LONG | {"item": "item"}, "both name the items"),
        (LONG, AS_LONG | {"split": "50/50"}, "--split does not apply"),
        (LONG, {"outcome": "ok", "by": "model", "unmatched": "drop"}, "--paired"),
    ],
)
def test_items_that_do_not_pair_up(save, refusal, text, options, says):
    assert says in refusal(save(text), hs.compare, **options)


@pytest.mark.parametrize("rows", ["pass,1\nfail,0\n", "pass,1\npass,1\n", "pass,ok\nfail,bad\n"])
def test_columns_coded_differently(save, refusal, rows):
    path = save("a,b\n" + rows)
    assert "never occurs in 'b'" in refusal(path, hs.compare, outcome=["a", "b"], event="pass")


def test_an_unmatched_item_is_dropped_only_on_request_and_in_the_headline(save):
    result = hs.compare(save(LONG + "5,old,1\n"), unmatched="drop", **AS_LONG)
    assert items(result) == (2, 1, 1)
    assert [group.trials for group in result.groups] == [4, 4]
    assert "Left out 1 of 5 items" in result.to_text(brief=True).replace("\n", " ")


def test_an_item_may_take_two_columns(save):
    text = "set,n,model,ok\na,1,old,0\na,1,new,1\n,1,old,1\n,1,new,0\n"
    result = hs.compare(save(text), **AS_LONG | {"paired": ["set", "n"]})
    assert items(result) == (1, 1, 0)


def test_item_pairs_the_groups_only_if_they_share_items(save):
    options = {"outcome": "ok", "by": "model", "item": "item", "control": "old"}
    assert (
        hs.compare(save(LONG), **options).contrasts == hs.compare(save(LONG), **AS_LONG).contrasts
    )
    apart = hs.compare(save("item,model,ok\n1,old,1\n2,old,0\n3,new,1\n4,new,1\n"), **options)
    assert (apart.paired, apart.units) == (False, 4)
    assert len(apart.notes) == len(set(apart.notes))


def test_rows_of_counts_pair_like_their_trials(save):
    counts = "item,model,events,trials\n1,old,1,2\n1,new,2,2\n2,old,2,3\n2,new,0,1\n"
    log = "item,model,ok\n1,old,1\n1,old,0\n1,new,1\n1,new,1\n2,old,1\n2,old,1\n2,old,0\n2,new,0\n"
    summed = hs.compare(save(counts), **AS_LONG | {"outcome": None})
    assert summed.contrasts == hs.compare(save(log), **AS_LONG).contrasts


@pytest.mark.parametrize(("kind", "is_wide"), [("credit", True), ("any_of", False)])
def test_every_engine_gives_the_sums_that_numpy_does(engine, kind, is_wide):
    assert_sums(engine, kind, is_wide)


@pytest.mark.parametrize("kind", ["repeats", "credit", "any_of"])
@pytest.mark.parametrize("is_wide", [False, True])
def test_each_layout_gives_the_sums_that_numpy_does(kind, is_wide):
    assert_sums(pl.DataFrame.clone, kind, is_wide)


def assert_sums(engine, kind, is_wide):
    rng = np.random.default_rng(1)
    tries = (
        rng.integers(0, 5, (3, 12, 3)) / 4 if kind == "credit" else rng.integers(0, 2, (3, 12, 3))
    )
    shares = tries.max(axis=2) if kind == "any_of" else tries.mean(axis=2)
    gaps = shares[[0, 2]] - shares[1]
    wide = pl.DataFrame(dict(zip("abc", tries.reshape(3, -1), strict=True)))
    wide = wide.with_columns(q=np.repeat([f"q{i}" for i in range(12)], 3), keep=pl.lit("yes"))
    wide = pl.concat([wide, wide.head(2).with_columns(keep=pl.lit("no"))])
    long = wide.unpivot(index=["q", "keep"], variable_name="model", value_name="ok")
    options = {"paired": "q", "control": "b", "where": "keep=yes"}
    options |= {"any_of": 3} if kind == "any_of" else {}
    layout = {"outcome": [*"abc"]} if is_wide else {"outcome": "ok", "by": "model"}
    result = hs.compare(engine(wide if is_wide else long), **layout, **options)
    sums = result.pairs.differences
    assert [group.observed for group in result.groups] == pytest.approx(shares.mean(axis=1))
    assert [group.events for group in result.groups] == pytest.approx(tries.sum(axis=(1, 2)))
    assert sums.rise == pytest.approx(gaps.clip(0).sum(axis=1))
    assert sums.spread == pytest.approx(12 * gaps.var(axis=1))
    assert len(result.worse) == sums.lower.sum() == (gaps < -1e-9).sum()
    if kind != "any_of":
        noise = tries.var(axis=2, ddof=1).sum(axis=1) / 3
        assert sums.noise == pytest.approx(noise[[0, 2]] + noise[1])


def test_every_engine_takes_a_row_for_each_item(engine):
    frame = pl.DataFrame({"name": [*"uvwxy"], "old": [1, 0, 0, 1, None], "new": [1, 1, 1, 0, 1]})
    frame = frame.with_columns(weight=pl.Series([1, 2, 3, 4, 5]))
    result, want = (hs.compare(each, missing="drop", **AS_WIDE) for each in (engine(frame), frame))
    assert result.checks[0].probability == pytest.approx(want.checks[0].probability)
    assert (items(result), result.worse[0].item) == ((2, 1, 1), "x")


def test_an_engine_sends_back_no_row_for_each_item(monkeypatch):
    import duckdb

    from howsure.data.readers.frames import engines

    heights, collect = [], engines._collect
    monkeypatch.setattr(
        engines, "_collect", lambda rows: heights.append((got := collect(rows)).height) or got
    )
    rows = "select i // 4 as item, i % 2 as model, hash(i) % 10 > 2 as ok from range(40000) t(i)"
    old, new = (duckdb.sql(rows).filter(f"model = {each}") for each in (0, 1))
    result = hs.compare({"old": old, "new": new}, outcome="ok", paired="item")
    assert result.units == 10_000
    assert max(heights) <= 1_000 == len(result.worse) < result.contrasts[0].lost


OLD, NEW = "id,ok\n1,1\n2,0\n3,0\n4,1\n", "ok;note;ID\nno;x;4\nyes;x;3\nyes;x;2\nyes;x;1\n"


def test_a_source_for_each_group_in_any_format(save):
    save(OLD, "z.csv"), save(NEW, "a.csv")
    pl.read_csv("z.csv").cast({"ok": pl.Boolean, "id": pl.Float64}).write_parquet("z.parquet")
    pl.read_csv("z.csv").write_ndjson("z.jsonl")
    for old in ("z.csv", "z.parquet", "z.jsonl"):
        result = hs.compare([old, "a.csv"], outcome="ok", paired="id")
        assert (result.control, items(result)) == ("z", (2, 1, 1))
        assert [path.name for path in result.inputs] == [old, "a.csv"]
    apart = hs.compare(
        {"total": pl.read_csv("z.csv").to_pandas(), "a": Path("a.csv")}, outcome="ok"
    )
    assert apart.contrasts == hs.compare({"total": "2/4", "a": "3/4"}).contrasts
    assert (apart.gate, apart.call.command()) == (3, None)


def test_files_are_named_by_what_tells_them_apart(save):
    for name in ("runs/main/a.csv", "runs/main/b.csv", "runs/pr/a.csv", "day=1/x.csv.gz"):
        save(OLD, name)
    for words, names, trials in [
        (["runs/main/*.csv", "runs/pr/*.csv"], ["main", "pr"], [8, 4]),
        (["runs/main/a.csv", "runs/pr/a.csv"], ["main", "pr"], [4, 4]),
        (["day=1/x.csv.gz", "new=day=1/x.csv.gz"], ["x", "new"], [4, 4]),
    ]:
        result = hs.compare(words, outcome="ok")
        assert [(each.name, each.trials) for each in result.groups] == [
            *zip(names, trials, strict=True)
        ]
        assert figures(result.call.command().removeprefix("howsure ")) == result.to_dict()
    named = hs.compare({"b": Path("runs/pr/a.csv"), "a": "runs/main/*.csv"}, outcome="ok")
    assert figures(named.call.command().removeprefix("howsure ")) == named.to_dict()
    assert (
        howsure("compare runs/pr/a.csv runs/main/b.csv --outcome ok --out runs/main/b.csv").status
        == 2
    )


def test_designs_and_checks_see_across_the_sources(save):
    """Kidney stones, from Charig et al. (1986): the overall lead is reversed within each size."""
    save("size,events,trials\nsmall,810,870\nlarge,1920,2630\n", "open.csv")
    save("size,events,trials\nsmall,2340,2700\nlarge,550,800\n", "keyhole.csv")
    ran = howsure("compare open.csv keyhole.csv --gate")
    assert (ran.status, "--within size" in " ".join(ran.out.split())) == (3, True)
    result = hs.compare(["open.csv", "keyhole.csv"], within="size")
    assert result.groups[0].observed == pytest.approx(
        (810 / 870 * 3570 + 1920 / 2630 * 3430) / 7000
    )
    assert result.gate == 4


@pytest.mark.parametrize(
    ("words", "says"),
    [
        ("old.csv new.csv --by id", "each file or frame is one"),
        ("old.csv new=3/4", "given as counts"),
        ("old=1O/20 new=3/4", "Give a number"),
        ("old=old.csv", "groups, not 1"),
        ("old.csv old.csv", "two groups"),
        ("old.csv nwe.csv --outcome ok", "no file 'nwe.csv'"),
        ("old.csv new.csv --outcome ok --where note=x", "no column 'note' in 'old.csv'"),
        ("old.csv new.csv --outcome ok --where ok=yes", "No rows of 'old'"),
        ("old.csv odd.csv --outcome ok", "(line 3 of 'odd.csv')"),
    ],
)
def test_sources_that_cannot_be_compared(save, words, says):
    save(OLD, "old.csv"), save(NEW, "new.csv"), save("ok\n1\nmaybe\n", "odd.csv")
    assert says in error_from(f"compare {words}")


def test_a_fault_deep_in_one_source_is_placed_in_it(save, refusal):
    files = save(OLD, "old.csv"), save(OLD + "5,1\n" * 50_000 + "6,1,x,y\n", "new.csv")
    assert "50006" in refusal(files, hs.compare, outcome="ok").replace(",", "")


def test_a_source_that_needs_a_second_try_gets_it(save):
    """Polars cannot read the bare NaN that Python writes."""
    late_nan = save('{"ok": 1}\n' * 5_000 + '{"ok": NaN}\n', "new.jsonl")
    result = hs.compare([save(OLD, "old.csv"), late_nan], outcome="ok", missing="drop")
    assert [group.trials for group in result.groups] == [4, 5_000]


def test_the_checks_see_every_source_however_long_the_first():
    def log(easy, hard, gain):
        rows = pl.DataFrame({"is_easy": np.arange(easy + hard) < easy})
        rng = np.random.default_rng(0)
        rows = rows.with_columns(
            ok=rng.random(easy + hard) < gain + 0.2 + 0.6 * rows["is_easy"].to_numpy()
        )
        return rows.sample(fraction=1, shuffle=True, seed=0)

    result = hs.compare({"old": log(30_000, 90_000, 0.05), "new": log(9000, 3000, 0)}, outcome="ok")
    assert (result.gate, result.checks[0].column) == (3, "is_easy")


def test_sources_in_and_out_of_an_engine_do_not_mix(save, refusal):
    import duckdb

    sources = {"old": save(OLD), "new": duckdb.sql("select 1 as ok")}
    assert "same database" in refusal(sources, hs.compare, outcome="ok")


def lm_eval(scores, question="q", metric="acc"):
    rows = (
        {
            "doc_id": i,
            "doc": {},
            "doc_hash": f"{question}{i}",
            "filter": "none",
            "metrics": [metric],
        }
        | {"target": "", "arguments": {}, "resps": [], "filtered_resps": [], metric: score}
        for i, score in enumerate(scores)
    )
    return "\n".join(map(json.dumps, rows))


def junit(**passed):
    cases = (
        f'<testcase classname="t" name="{name}">{"" if ok else "<failure/>"}</testcase>'
        for name, ok in passed.items()
    )
    return f"<testsuite>{''.join(cases)}</testsuite>"


def test_files_of_results_are_paired_unasked(save, refusal):
    main = save(lm_eval([1, 0, 0, 1]), "main.jsonl")
    result = hs.compare([main, save(lm_eval([1, 1, 0.5, 0]), "pr.jsonl")])
    assert (result.control, items(result), result.groups[1].events) == ("main", (2, 1, 1), 2.5)
    assert not hs.compare([main, "pr.jsonl"], independent=True).paired
    tests = save(junit(a=True, b=True), "main.xml")
    assert hs.compare([tests, save(junit(b=False, a=True), "pr.xml")]).worse[0].item.endswith("b")
    for first, other, says in [
        (main, lm_eval([1, 1, 1, 1], question="other"), "not the same question"),
        (main, lm_eval([1, 1, 1]), "has no row for 'new'"),
        (main, lm_eval([1, 1, 1, 1], metric="f1"), "no score in common"),
        (main, OLD, "files of one kind"),
        (tests, junit(c=True, d=True), "--independent"),
    ]:
        assert says in refusal([first, save(other, "new")], hs.compare)


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"outcome": "old", "paired": "q"}, "Paired data need --outcome once for each"),
        ({"outcome": ["old", "new"], "by": "q"}, "Paired data need --outcome once for each"),
        ({"outcome": ["old", "new"], "trials": "n"}, "--trials is for rows of counts, not for"),
        ({"outcome": ["old", "new"], "cluster": "q"}, "with --item in place of --paired"),
        ({"outcome": ["old", "new"], "strata": "q"}, "with --cluster in place of --paired"),
    ],
)
def test_options_that_paired_data_cannot_take(refusal, options, says):
    log = pl.DataFrame({"q": [*"aabb"], "old": [0, 1, 0, 1], "new": [1, 1, 0, 1], "n": [1] * 4})
    assert says in refusal(log, hs.compare, **options)


def test_typed_groups_take_no_option_for_reading(refusal):
    assert "already counted" in refusal({"A": "1/9", "B": "2/9"}, hs.compare, outcome="ok")
