"""A file of eval results says itself what the outcome and the items are."""

import json

import pytest

from howsure.data.counting.count import count


@pytest.fixture
def samples(save):
    """lm-evaluation-harness's samples, from (item, score, filter, hash)."""

    def write(*rows):
        defaults = (None, None, "none", "h")
        names = "doc_id", "acc", "filter", "doc_hash"
        records = (dict(zip(names, (*row, *defaults[len(row) :]), strict=True)) for row in rows)
        lines = (json.dumps(each | {"doc": {}, "metrics": ["acc"]}) for each in records)
        return save("\n".join(lines), "samples.jsonl")

    return write


def test_repeats_imply_items(samples):
    path = samples((0, 1), (0, 1), (0, 1), (1, 0))
    counts = count(path)
    assert (counts.events, counts.trials) == (3, 4)
    assert (counts.effective.option, counts.effective.observed[0]) == ("item", 0.5)
    assert count(path, all_of=1).effective.observed[0] == 0.5
    assert count(path, cluster="item").effective.observed[0] == 0.75
    for plain in ({"independent": True}, {"by": "item"}, {"where": "item=0"}):
        assert count(path, **plain).effective is None
    assert count(samples((0, 1), (1, 0))).effective is None


def test_partial_credit_is_never_rounded_away(samples):
    path = samples((0, 0.25), (1, 0.5), (1, 0.5))
    assert count(path).effective.observed[0] == 0.375
    assert count(path, independent=True).effective.events[0] == 1.25
    assert count(path, by="item").effective.events.tolist() == [0.25, 1]


@pytest.mark.parametrize("score", [1, 0.5])
def test_runs_are_never_counted_together(samples, refusal, score):
    path = samples((0, score, "strict"), (0, 0, "loose"), (1, 0, "strict"), (1, 0, "loose"))
    assert "2 values of 'filter'" in refusal(path)
    assert "--by filter" in refusal(path, by="item")
    assert count(path, where="filter=strict").trials == 2
    assert count(path, by="filter").trials.tolist() == [2, 2]


def test_different_questions_are_not_taken_for_repeats(samples, refusal):
    path = samples((0, 1, "none", "a"), (0, 0, "none", "b"), (1, 1))
    assert "item '0'" in refusal(path)
    assert count(path, independent=True).trials == 3


def test_beside_strata_the_repeats_are_clusters(save):
    rows = (
        {"doc_id": i // 4, "doc": {}, "filter": "none", "metrics": ["acc"], "acc": i // 4 % 2}
        | {"human": i // 4 % 2 if i < 24 else None}
        for i in range(80)
    )
    found = count(save("\n".join(map(json.dumps, rows)), "samples.jsonl"), truth="human").effective
    assert found.options == (("truth", "human"), ("cluster", "item"))
    assert found.trials[0] <= 20


def test_credit_with_too_many_values_to_tally_gets_the_same_refusals(samples, save, refusal):
    rows = [(i, i / 1500, "strict" if i % 2 else "loose") for i in range(1500)]
    assert "must not be counted together" in refusal(samples(*rows))
    path = save("q,score,kind\n" + "".join(f"{i},{score},{kind}\n" for i, score, kind in rows))
    assert "strict" in refusal(path, outcome="score", item="q", where="kind=none")
