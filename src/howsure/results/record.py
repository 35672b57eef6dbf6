"""What the end of a report gives: enough to repeat the analysis on the same input."""

import hashlib
import os
from collections.abc import Iterator, Sequence

from howsure.call import Call
from howsure.counts import Origin
from howsure.version import __version__


def record(call: Call | None, origins: Sequence[Origin]) -> list[tuple[str, str]]:
    rows = []
    if call and (command := call.command()):
        rows.append(("Command", command))
    if call:
        rows.append(("Python", call.python()))
    rows.append(("Version", f"howsure {__version__}"))
    for origin in origins:
        rows.append(("Input", "standard input" if origin.name == "-" else origin.name))
        rows += [("SHA-256", digest) for digest in _digests(origin)]
    return rows


def _digests(origin: Origin) -> Iterator[str]:
    if origin.sha256:
        yield origin.sha256
        return
    for path, stamp in zip(origin.paths, origin.stamps, strict=True):
        try:
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
                status = os.fstat(file.fileno())
            if (status.st_size, status.st_mtime_ns) != stamp:
                digest = "not known: the file has changed since it was read"
        except OSError:
            digest = "not known: the file can no longer be read"
        yield digest if len(origin.paths) == 1 else f"{digest}  {path.name}"
