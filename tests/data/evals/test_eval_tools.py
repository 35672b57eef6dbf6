"""The records here have the keys that Inspect 0.3.299, promptfoo 0.121 and lm-eval 0.4.13 write."""

import json
import random
import zipfile
from contextlib import suppress
from pathlib import Path
from statistics import mean

import pytest

import howsure as hs
from howsure.data.counting.count import count
from howsure.data.readers.evals import inspect_log, results
from howsure.data.readers.json import stream as json_stream
from howsure.data.source import sheet_names
from howsure.errors import InputError
from howsure.notes import Severity

QUIZ = Path(__file__).with_name("quiz.eval")


def sample(id_, epoch=1, metadata=None, **scores):
    scored = {name: {"value": value} for name, value in scores.items()}
    return {"id": id_, "epoch": epoch, "scores": scored, "metadata": metadata or {}}


def log(*samples, status="success", **run):
    return {"status": status, "eval": {"task": "t", "model": "m"} | run, "samples": list(samples)}


@pytest.fixture(params=["json", "eval"])
def save_log(request, save):
    def write(log, name="log"):
        path = save(json.dumps(log, indent=1), f"{name}.{request.param}")
        if request.param == "eval":
            with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
                archive.writestr("header.json", json.dumps(log | {"samples": None}))
                summaries = [each | {"metadata": {}} for each in log["samples"]]
                archive.writestr("summaries.json", json.dumps(summaries))
                for number, each in enumerate(log["samples"]):
                    archive.writestr(f"samples/{number}.json", json.dumps(each))
        return path

    return write


def test_a_log_from_inspect_itself_gives_its_accuracy(cells, opened):
    rows = cells(QUIZ, "item", "graded", "metadata.topic")
    shares = [mean(float(v) for i, v, _ in rows if i == item and v) for item in "12345"]
    assert mean(shares) == pytest.approx(0.575)  # As make_inspect_log.py prints it.
    assert [row for row in rows if row[1] is None] == [("5", None, "b")]
    assert opened(QUIZ).implied.outcome("t") == "graded"
    assert sheet_names(QUIZ) == []


def test_a_log_that_fails_its_checksum_is_refused(save, refusal):
    with zipfile.ZipFile(QUIZ) as archive:
        checksum = archive.getinfo("summaries.json").CRC.to_bytes(4, "little")
    assert "damaged" in refusal(save(QUIZ.read_bytes().replace(checksum, b"0000")))


def test_a_second_log_in_one_file_is_not_passed_over(save, refusal):
    assert "give a pattern" in refusal(save(json.dumps(log(sample(1, s="C"))) * 2))


def test_errors_are_blanks_and_unknown_words_stay(save_log, cells):
    samples = sample(1, s="C"), sample(2), sample(3, s=float("nan")), sample("x", s="good")
    assert cells(save_log(log(*samples)), "s") == [("1",), (None,), (None,), ("good",)]


def test_a_later_run_of_a_sample_replaces_the_first(save_log, cells):
    assert cells(save_log(log(sample(1), sample(1, s="I"))), "item", "s") == [("1", "0")]


def test_metadata_that_a_summary_leaves_out(save_log, cells):
    path = save_log(log(sample(1, metadata={"a": {"b": 2}}, s="C")))
    assert cells(path, "metadata.a.b") == [("2",)]


def test_several_scorers_are_asked_about(save_log, opened):
    table = opened(save_log(log(sample(1, model="C", parts={"a": 1, "b": "I"}))))
    with pytest.raises(InputError, match=r"'scores.model', 'parts.a', 'parts.b'"):
        table.implied.outcome("t")


def test_samples_that_an_unfinished_run_never_reached_are_blanks(save_log, cells, opened):
    planned = {"dataset": {"sample_ids": [1, 2]}, "config": {"epochs": 2}}
    path = save_log(log(sample(1, s="C"), status="cancelled", **planned))
    assert sorted(cells(path, "s"), key=str) == [("1",), (None,), (None,), (None,)]
    (note,) = opened(save_log(log(sample(1, s="C"), status="error"))).notes
    assert note.severity == Severity.HOLDS_GATE


def test_another_reducer_is_noted(save_log, opened):
    config = {"epochs": 2, "epochs_reducer": ["max"]}
    assert "'max'" in opened(save_log(log(sample(1, s="C"), config=config))).notes[0].text


def test_another_reducer_holds_the_gate_until_the_mean_is_confirmed(save_log):
    samples = [sample(id_, epoch=epoch, s="C") for id_ in range(40) for epoch in (1, 2)]
    path = save_log(log(*samples, config={"epochs": 2, "epochs_reducer": ["max"]}))
    assert not hs.decide(path, "p > 50%").passed
    assert hs.decide(path, "p > 50%", item="item").passed


def test_items_of_different_tasks_stay_apart(save_log, cells):
    save_log(log(sample(1, s="C"), task="a"), "1")
    path = save_log(log(sample(1, s="C"), task="b"), "2")
    assert cells(path.with_stem("*"), "item") == [("a/1",), ("b/1",)]


@pytest.mark.parametrize(
    ("samples", "says"),
    [([], "no samples"), ([sample(1)], "has a score"), ([{"epoch": 1}], "lacks 'id'")],
)
def test_logs_with_nothing_to_count(save_log, opened, samples, says):
    with pytest.raises(InputError, match=says):
        opened(save_log(log(*samples)))


def test_limits(save, opened, monkeypatch):
    endless = log(sample(1, s=1), status="error", config={"epochs": 10**12})
    with pytest.raises(InputError, match="5,000,000 results"):
        opened(save(json.dumps(endless)))
    monkeypatch.setattr(inspect_log, "MAX_UNPACKED_BYTES", 2_000)
    with pytest.raises(InputError, match="when unpacked"):
        opened(QUIZ)
    monkeypatch.setattr(results, "MAX_RESULTS", 1)
    with pytest.raises(InputError, match="over 1 results"):
        opened(save(json.dumps([result(0), result(1)])))
    monkeypatch.setattr(json_stream, "_BLOCK", 10)
    monkeypatch.setattr(json_stream, "MAX_VALUE_LENGTH", 100)
    with pytest.raises(InputError, match="MiB long"):
        opened(save(json.dumps([{"a": "x" * 200}])))


def result(test, arm=0, reason=0, **keys):
    outcome = {"success": not reason, "failureReason": reason, "error": "No." if reason else None}
    return (
        {"testIdx": test, "promptIdx": arm, "provider": {"id": "m", "label": ""}} | outcome | keys
    )


@pytest.fixture(params=["json", "jsonl"])
def save_results(request, save):
    def write(*rows):
        whole = json.dumps({"config": {}, "results": {"version": 3, "results": rows}}, indent=1)
        return save(whole if request.param == "json" else "\n".join(map(json.dumps, rows)))

    return write


def test_only_a_call_that_went_wrong_is_a_blank(save_results, cells):
    old = [result(3, reason=1, gradingResult={"pass": False}), result(4, reason=2)]
    for each in old:
        del each["failureReason"]
    path = save_results(result(0), result(1, reason=1), result(2, reason=2), *old)
    assert [row[0] for row in cells(path, "passed")] == ["true", "false", None, "false", None]
    assert cells(path, "success") == cells(path, "passed")


def test_repeats_are_found_by_their_variables(save_results, cells):
    long = "x" * 200
    variables = [{"a": 1, "b": "x"}, {"b": "x", "a": 1, "__repeatIndex": 1}]
    variables += [{"a": f"{long}1"}, {"a": f"{long}2"}, {}]
    path = save_results(*(result(test, vars=each) for test, each in enumerate(variables)))
    items = [item for (item,) in cells(path, "item")]
    assert items[0] == items[1] == "a=1, b=x"
    assert len(set(items)) == 4
    assert max(map(len, items)) <= 80


def test_arms_with_the_same_names_stay_apart(save_results, cells, opened):
    named = {"prompt": {"label": "p"}}
    other = result(1, 2, provider={"id": "m", "label": "warm"}, **named)
    path = save_results(result(0, 1, **named), result(0, 0, **named), other)
    assert cells(path, "provider", "prompt") == [("m #2", "p"), ("m #1", "p"), ("warm", "p")]
    assert opened(path).implied.one_of == ("provider", "prompt")
    assert cells(save_results(result(0, 0), result(0, 1)), "prompt") == [("#1",), ("#2",)]


def document(number, filter_="none", **metrics):
    own = {"doc_id": number, "doc": {"topic": "ab"[number]}, "doc_hash": f"h{number}"}
    return json.dumps(own | {"filter": filter_, "metrics": list(metrics)} | metrics) + "\n"


def test_lm_eval_has_a_row_for_each_document_and_filter(save, cells, opened):
    text = "".join(
        document(number, filter_, acc=float(number), f1=[0, 1], perplexity=-3.5)
        for filter_ in ("strict", "loose")
        for number in (0, 1)
    )
    save("{}", "gpt2/results_2025-01-31T09-30-00.123456.json")
    path = save(text, "gpt2/samples_arc_easy_2025-01-31T09-30-00.123456.jsonl")
    assert cells(path, "item", "filter", "acc", "doc.topic", "task", "model", "doc_hash")[1:3] == [
        ("1", "strict", "1", "b", "arc_easy", "gpt2", "h1"),
        ("0", "loose", "0", "a", "arc_easy", "gpt2", "h0"),
    ]
    assert cells(save(text, f"copies/{path.name}"), "model")[0] == (None,)
    implied = opened(path).implied
    assert (implied.outcomes, implied.fingerprint) == (("acc",), "doc_hash")
    assert "filter" in implied.one_of
    with pytest.raises(InputError, match="No score"):
        opened(save(document(0, perplexity=-3.5))).implied.outcome("t")


def test_older_lm_eval_files_name_no_filter(save, cells, opened):
    path = save('{"doc_id": 0, "target": 1, "filtered_resps": [], "acc": 1}\n' * 2)
    assert cells(path, "filter") == [("1",), ("2",)]
    assert opened(path).implied.outcomes == ("acc",)


def test_other_records_with_a_doc_id_are_a_plain_table(save, opened):
    assert opened(save('{"doc_id": 0, "metrics": {"a": 1}, "success": 1}')).implied is None


CLEAN = {
    "junit": '<testsuite><testcase name="a"><failure/></testcase><testcase name="b"/></testsuite>',
    "inspect": json.dumps(log(sample(1, s="C"), sample(2, s={"a": 1}), config={"epochs": 1})),
    "promptfoo": json.dumps({"results": {"results": [result(0, vars={"a": 1}), result(1, 1, 2)]}}),
    "lm-eval": document(0, acc=1) + document(1, acc=0),
    "array": '[{"item": {"a": 1}}, {"item": {"a": 0}}]',
}


def damaged(node, rng):
    """The same JSON with one value swapped for one of another kind."""
    if not isinstance(node, dict | list) or not node or rng.random() < 0.15:
        return rng.choice([None, [], [[1]], {}, {"a": {}}, "", "\ud800", -1, 10**30, 0.5, True])
    key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
    node[key] = damaged(node[key], rng)
    return node


@pytest.mark.parametrize("kind", [*CLEAN, "eval"])
def test_a_damaged_file_gives_a_result_or_a_message(save, kind):
    clean = QUIZ.read_bytes() if kind == "eval" else CLEAN[kind].encode()
    pieces = [b"", b",", b'"', b"\n", b"\0", b"\xff", b"<", b"&", b"{", b"[", b"]", b"[" * 5_000]
    rng = random.Random(1)
    for turn in range(100):
        data = bytearray(clean)
        if turn % 2 and kind not in ("junit", "eval"):
            lines = damaged([json.loads(line) for line in clean.splitlines()], rng)
            data = "\n".join(map(json.dumps, lines if isinstance(lines, list) else [])).encode()
        else:
            start = rng.randrange(max(len(data) - 3_000, 0), len(data))
            data[start : start + rng.choice([0, 1, 1, 5])] = rng.choice(pieces)
        with suppress(InputError):
            assert count(save(bytes(data)), outcome="item", event="1").trials <= 10
