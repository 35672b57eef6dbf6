"""Writes quiz.eval with Inspect itself (inspect-ai 0.3.299), from synthetic scores."""

import shutil
import tempfile
from pathlib import Path

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, accuracy, scorer

VALUES = {1: ["C", "P"], 2: ["N", 0.25], 3: [True, "no"], 4: ["I", "C"], 5: ["C", float("nan")]}


@scorer(metrics=[accuracy()])
def graded():
    async def score(state, target):
        return Score(value=VALUES[state.sample_id][state.epoch - 1])

    return score


samples = [Sample(input="Why?", id=i, metadata={"topic": "ab"[i % 2]}) for i in VALUES]
task = Task(dataset=samples, solver=[], scorer=graded(), name="quiz", epochs=2)
with tempfile.TemporaryDirectory() as folder:
    (log,) = eval(task, model="mockllm/model", log_dir=folder, display="none")
    shutil.copy(log.location, Path(__file__).with_name("quiz.eval"))
print(log.results.scores[0].metrics["accuracy"].value)
