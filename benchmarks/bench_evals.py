"""Test and eval results, read in process beside each tool's own reader."""

import json
import sys

from logs import print_memory
from timing import DATA, heading, howsure, race

import howsure as hs

CASES, SAMPLES = 100_000, 10_000


def made(name, write):
    """A synthetic file. Made once, and kept."""
    path = DATA / name
    if not path.exists():
        DATA.mkdir(exist_ok=True)
        write(draft := path.with_stem("draft"))
        draft.rename(path)
    return str(path)


def write_junit(path):
    failure = f'<failure message="assert 0">{"Traceback line&#10;" * 30}</failure>'
    cases = (
        f'<testcase classname="tests.test_{i // 50}" name="test_case[{i}]" time="0.001">'
        f"{failure * (i % 20 == 0)}</testcase>"
        for i in range(CASES)
    )
    path.write_text(
        f'<testsuites><testsuite name="pytest">{"".join(cases)}</testsuite></testsuites>'
    )


def inspect_writer(samples, words):
    """Inspect writes the log, with a transcript of so many words in each sample."""

    def write(path):
        messages = [ChatMessageUser(content="word " * words)]
        spec = {"created": "2025-01-31T09:30:00+00:00", "task": "quiz", "model": "mockllm/model"}
        log = EvalLog(status="success", eval=spec | {"dataset": {}, "config": {}})
        log.samples = [
            EvalSample(
                id=i + 1,
                epoch=1,
                input=f"Question {i}",
                target="A",
                messages=messages,
                scores={"choice": Score(value="CI"[i % 4 == 0], answer="A")},
            )
            for i in range(samples)
        ]
        write_eval_log(log, str(path))

    return write


def write_array(path):
    records = ({"id": i, "result": {"ok": i % 4 > 0}} for i in range(1_000_000))
    path.write_text(json.dumps(list(records)))


def with_junitparser(path):
    from junitparser import JUnitXml

    cases = [case for suite in JUnitXml.fromfile(path) for case in suite]
    return [(case.classname, case.name, case.is_passed) for case in cases]


def with_pandas(path):
    import pandas as pd

    return pd.read_json(path)["result"].str["ok"].sum()


def scores(samples):
    return [(sample.id, sample.epoch, sample.scores["choice"].value) for sample in samples]


heading("Test and eval results")
junit, array = made("junit.xml", write_junit), made("array.json", write_array)
race(
    f"{CASES:,} JUnit cases",
    lambda: hs.count(junit),
    "junitparser",
    lambda: with_junitparser(junit),
)
race(
    "A JSON array of a million records, by a nested key",
    lambda: hs.count(array, outcome="result.ok"),
    "pandas",
    lambda: with_pandas(array),
    repeats=1,
)

try:
    from inspect_ai.log import (
        EvalLog,
        EvalSample,
        read_eval_log,
        read_eval_log_sample_summaries,
        write_eval_log,
    )
    from inspect_ai.model import ChatMessageUser
    from inspect_ai.scorer import Score
except ImportError:
    print("\nInstall inspect-ai to time its logs.")
    sys.exit()

archive, plain = (made(f"quiz.{kind}", inspect_writer(SAMPLES, 500)) for kind in ("eval", "json"))
race(
    f"An Inspect log of {SAMPLES:,} samples, .eval",
    lambda: hs.count(archive),
    "read_eval_log_sample_summaries",
    lambda: scores(read_eval_log_sample_summaries(archive)),
)
race(
    f"An Inspect log of {SAMPLES:,} samples, .json",
    lambda: hs.count(plain),
    "read_eval_log",
    lambda: scores(read_eval_log(plain).samples),
    repeats=3,
)

print()
for kind in ("eval", "json"):
    for words in (100, 100_000):
        path = made(f"transcripts-{words}.{kind}", inspect_writer(500, words))
        print_memory(f"500 transcripts of {words:,} words, .{kind}", howsure, "estimate", path)
