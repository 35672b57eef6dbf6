import io
import json

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from howsure.data.readers.json import stream as json_stream

RECORDS = [
    {"doc": {"topic": "a", "v1.0": {"ok": True}}, "n": 1},
    {"doc": {"topic": "b", "v1.0": {"ok": False}}, "n": 2},
    {"doc": None, "n": 3},
]


@pytest.fixture(params=["jsonl", "json", "parquet"])
def written(request, save):
    def write(records):
        if request.param == "parquet":
            pl.DataFrame(records, infer_schema_length=None).write_parquet(path := save(b""))
            return path
        lines = "\n".join(map(json.dumps, records))
        return save(lines if request.param == "jsonl" else json.dumps(records, indent=1))

    return write


def test_a_nested_key_is_a_column(written, counted, refusal):
    path = written(RECORDS)
    options = {"outcome": "doc.v1.0.ok", "missing": "event"}
    assert counted(path, by="Doc.Topic", **options) == {"": (1, 1), "a": (1, 1), "b": (0, 1)}
    assert counted(path, where="doc.topic=b", **options) == (0, 1)
    assert "no column 'doc.title'" in refusal(path, by="doc.title", **options)


def test_a_column_with_exactly_that_name_wins(written, counted):
    assert counted(written([{"a": {"b": 0}, "a.b": 1}]), outcome="a.b") == (1, 1)


def test_a_nested_key_may_come_late(written, counted):
    path = written([{"ok": 1, "a": {"x": 1}}] * 1_200 + [{"ok": 0, "a": {"x": 1, "b": "z"}}])
    assert counted(path, outcome="ok", by="a.b") == {"": (1200, 1200), "z": (0, 1)}


def test_a_key_that_holds_an_object_only_sometimes(save, counted):
    path = save('[{"r": {"ok": 1}}, {"r": "timed out"}, {"r": [1]}, {"r": {"ok": NaN}}]')
    assert counted(path, outcome="r.ok", missing="non-event") == (1, 4)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ('[{"ok": 1},\n{"ok": 7}]', "(record 2)"),
        ('[{"ok": 1}, 0]', "record 2"),
        ('[{"ok": 1},\n{"ok": 0}', "line 2 it ends too soon"),
        ('[{"ok": 1}]\n[{"ok": 0}]', "line 2"),
        ('[{"ok": 1}, {"ok": ' + "[" * 100_000, "nested too deeply"),
        ("[]", "no rows"),
        ('{\n"results": {"arc": 0.5}}', "samples_*.jsonl"),
    ],
    ids=range(7),
)
def test_arrays_that_are_refused(save, refusal, text, says):
    assert says in refusal(save(text), outcome="ok")


SCALARS = st.none() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
VALUES = st.recursive(SCALARS, lambda inner: st.dictionaries(st.text(), inner), max_leaves=5)


@given(st.lists(VALUES, max_size=6), st.integers(1, 9), st.sampled_from([None, 2]))
def test_the_stream_agrees_with_the_json_module(monkeypatch, values, block, indent):
    monkeypatch.setattr(json_stream, "_BLOCK", block)
    stream = json_stream.JsonStream(io.StringIO(json.dumps(values, indent=indent)), "t")
    assert [value for value, _ in stream.elements()] == values
    assert not stream.peek()
