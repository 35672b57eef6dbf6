"""Timing howsure beside a peer, in one run."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

howsure = str(Path(sys.executable).with_name("howsure"))
DATA = Path(__file__).parent / ".data"


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def process(*command):
    """A function that runs this command to its end."""
    return lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def python(code):
    return process(sys.executable, "-c", code)


def median_seconds(work, repeats=5):
    work()
    return statistics.median(seconds(work) for _ in range(repeats))


def race(task, ours, peer_name, peer, *, repeats=5):
    """Time both in turn, after a warm-up, and print the medians as a table row."""
    ours(), peer()
    pairs = [(seconds(ours), seconds(peer)) for _ in range(repeats)]
    own, other = (statistics.median(times) for times in zip(*pairs, strict=True))
    return row(task, own, peer_name, other)


def row(task, own, peer_name, other):
    ratio = other / own
    print(f"| {task} | {_time(own)} | {peer_name} | {_time(other)} | {ratio:.3g}x |", flush=True)
    return ratio


def heading(title):
    print(f"\n## {title}\n\n| task | howsure | peer | its time | ratio |\n|---|---|---|---|---|")


def _time(value):
    return f"{value:.3g} s" if value >= 1 else f"{1000 * value:.3g} ms"
