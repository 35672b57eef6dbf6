"""Synthetic logs for the benchmarks of large files, and the memory that a command takes."""

import subprocess
import time
from pathlib import Path

import numpy as np
import polars as pl
from timing import DATA

MERCHANTS = 5_000
_PART = 1_000_000


def log_file(rows, kind, *, extra_columns=0, scored=False):
    """id, merchant and fraud for each payment. Made once, and kept."""
    path = DATA / f"log-{rows}-{extra_columns}{'-scored' * scored}.{kind}"
    if not path.exists():
        DATA.mkdir(exist_ok=True)
        parts = [_part(start, extra_columns, scored) for start in range(0, rows, _PART)]
        draft = path.with_suffix(".draft")
        getattr(pl.concat(parts), f"write_{kind}")(draft)
        draft.rename(path)
    return str(path)


def _part(start, extra_columns, scored):
    rng = np.random.default_rng(start)
    names = pl.Series([f"m{number:05d}" for number in range(MERCHANTS)])
    chance = rng.beta(0.5, 30, _PART).round(6)
    columns = {
        "id": np.arange(start, start + _PART),
        "merchant": names.gather(rng.integers(MERCHANTS, size=_PART)),
        "fraud": (rng.random(_PART) < chance).astype(np.int8),
    }
    columns |= {
        f"x{i}": rng.integers(1000, size=_PART, dtype=np.int16) for i in range(extra_columns)
    }
    return pl.DataFrame(columns | ({"score": chance} if scored else {}))


def ten_times(path):
    """A pattern for ten files with these rows. They are links, so they take no room."""
    path = Path(path)
    for number in range(10):
        link = DATA / f"copy-{number}-of-{path.name}"
        link.unlink(missing_ok=True)
        link.hardlink_to(path)
    return str(DATA / f"copy-*-of-{path.name}")


def print_memory(task, *command):
    """The most memory allocated at once. Pages of a mapped file are the system's, and left out."""
    if not Path("/proc/self/status").exists():
        print(f"- {task}: memory is measured on Linux only")
        return
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as child:
        while child.poll() is None:
            for line in Path(f"/proc/{child.pid}/status").read_text().splitlines():
                if line.startswith("RssAnon:"):
                    peak = max(peak, int(line.split()[1]) // 1024)
            time.sleep(0.005)
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, command)
    print(f"- {task}: {peak} MiB", flush=True)
