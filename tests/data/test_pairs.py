import pytest

from howsure.data.counting.pairs import read_paired

WIDE = "item,old,new\n1,1,1\n2,0,1\n3,0,1.0\n4,yes,no\n"
LONG = "item,model,ok\n1,old,1\n2,new,1\n1,new,1\n2,old,0\n3,old,0\n3,new,1\n4,new,0\n4,old,1\n"
LONG_OPTIONS = {"outcome": "ok", "by": "model", "paired": "item"}
NEW_THEN_OLD = {(False, True): 1, (True, False): 2, (True, True): 1}


def tallied(paired):
    return dict(zip(map(tuple, paired.patterns.tolist()), paired.items.tolist(), strict=True))


def test_both_forms_give_the_same_table(save):
    wide = read_paired(save(WIDE), outcome=["new", "old"])
    long = read_paired(save(LONG), **LONG_OPTIONS)
    assert wide.names == long.names == ("new", "old")
    assert tallied(wide) == tallied(long) == NEW_THEN_OLD
    assert read_paired(save(WIDE), outcome=["old", "new"]).names == ("old", "new")


def test_a_blank_drops_the_whole_item(save, refusal):
    for text, options in (
        (WIDE + "5,,1\n", {"outcome": ["new", "old"]}),
        (LONG + "5,old,\n5,new,1\n", LONG_OPTIONS),
    ):
        assert "--missing" in refusal(save(text), read_paired, **options)
        paired = read_paired(save(text), missing="drop", **options)
        assert tallied(paired) == NEW_THEN_OLD
        assert "Left out 1 item" in paired.notes[-1].text


def test_a_system_that_never_has_the_event(save):
    paired = read_paired(save("a,b\npass,fail\nerror,fail\n"), outcome=["a", "b"], event="pass")
    assert tallied(paired) == {(False, False): 1, (True, False): 1}


@pytest.mark.parametrize(
    ("text", "options", "says"),
    [
        (LONG + "5,old,1\n", LONG_OPTIONS, "'5' (line 10) has no row for 'new'"),
        (LONG + "2,new,0\n", LONG_OPTIONS, "'2' (line 3) is repeated"),
        (LONG + ",new,0\n,old,0\n", LONG_OPTIONS, "blank (line 10)"),
        (LONG, LONG_OPTIONS | {"where": "model=old"}, "1 system"),
        (LONG, {"outcome": "ok", "paired": "item"}, "--by"),
        (WIDE, {"outcome": ["old", "OLD"]}, "twice"),
        (WIDE + "4,1,1\n", {"outcome": ["old", "new"], "paired": "item"}, "repeated"),
    ],
)
def test_items_that_do_not_pair_up(save, refusal, text, options, says):
    assert says in refusal(save(text), read_paired, **options)


@pytest.mark.parametrize("rows", ["pass,1\nfail,0\n", "pass,1\npass,1\n", "pass,ok\nfail,bad\n"])
def test_columns_coded_differently(save, refusal, rows):
    path = save("a,b\n" + rows)
    assert "never occurs in 'b'" in refusal(path, read_paired, outcome=["a", "b"], event="pass")
