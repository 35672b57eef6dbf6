"""lm-evaluation-harness's samples, from `lm_eval --log_samples`: a row per document and filter."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

from howsure.data.readers.evals.results import Collector, Results, expecting
from howsure.data.readers.json.records import Record
from howsure.data.readers.table import Implied

_KIND = "lm-evaluation-harness's samples"
_FILE_NAME = re.compile(r"samples_(?P<task>.+)_\d{4}-\d\d-\d\dT[\d.-]+\.jsonl(\.gz)?")
_NOT_METRICS = {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps"}


def is_sample(record: Record) -> bool:
    names_metrics = isinstance(record.get("metrics"), list) and "filter" in record
    return "doc_id" in record and (names_metrics or "filtered_resps" in record)


def read_lm_eval(
    records: Iterable[Record], label: str, wanted: Collection[str], path: Path
) -> Results:
    """The task is only in the file's name, and the model only in that of its folder."""
    named = _FILE_NAME.fullmatch(path.name)
    in_own_folder = named and any(path.parent.glob("results_*.json"))
    run = {"task": named and named["task"], "model": path.parent.name if in_own_folder else None}
    table = Collector(label, wanted)
    is_outcome: dict[str, bool] = {}
    seen: Counter[object] = Counter()
    with expecting(_KIND, label):
        for record in records:
            # Older versions name neither the metrics nor the filter, but repeat each document.
            names = record.get("metrics") or [name for name in record if name not in _NOT_METRICS]
            seen[record["doc_id"]] += 1
            row = {
                "item": record["doc_id"],
                "filter": record.get("filter", seen[record["doc_id"]]),
                "doc_hash": record.get("doc_hash"),
                **run,
            }
            for name in map(str, names):
                value = record.get(name)
                # Perplexity, or the pair of labels that F1 is worked out from, is no outcome.
                is_credit = value is None or (isinstance(value, int | float) and 0 <= value <= 1)
                is_outcome[name] = is_credit and is_outcome.get(name, name not in row)
                if isinstance(value, int | float | None):
                    row.setdefault(name, value)
            table.add(row, record)
    outcomes = tuple(name for name, fits in is_outcome.items() if fits)
    return table.results(Implied(_KIND, outcomes, ("filter", "model"), fingerprint="doc_hash"))
