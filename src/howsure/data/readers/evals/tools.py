"""Telling which eval tool wrote a JSON file."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from howsure.data.readers.evals import inspect_log, lm_eval, promptfoo
from howsure.data.readers.evals.results import Results
from howsure.data.readers.json.records import is_array, records
from howsure.data.readers.json.stream import members
from howsure.errors import InputError


def read_eval_json(path: Path, label: str, keys: Sequence[str], given: Path) -> Results | None:
    """None for plain records. `given` is the file as it was named, before any unpacking."""
    tool = None if is_array(path) else _tool_behind(path, label)
    if tool == "inspect":
        return inspect_log.read_json_log(path, label, keys)
    if tool == "promptfoo":
        results = (value for key, value in members(path, label) if key == "results[]")
        return promptfoo.read_promptfoo(results, label, keys)
    first = next(records(path, label), {})
    if promptfoo.is_result(first):
        return promptfoo.read_promptfoo(records(path, label), label, keys)
    if lm_eval.is_sample(first):
        return lm_eval.read_lm_eval(records(path, label), label, keys, given)
    return None


def _tool_behind(path: Path, label: str) -> str | None:
    """For a file that is one JSON object."""
    # JSON Lines go on after the first object, and what is broken is told when the rows are read.
    with suppress(InputError):
        for key, value in members(path, label):
            if inspect_log.is_log_header(key, value):
                return "inspect"
            if key == "results[]" and promptfoo.is_result(value):
                return "promptfoo"
    return None
