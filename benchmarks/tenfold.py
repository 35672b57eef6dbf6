"""A log ten times as large, without writing it."""

from pathlib import Path

from timing import DATA


def ten_times(path):
    """A pattern for ten files with these rows. They are links, so they take no room."""
    path = Path(path)
    for number in range(10):
        link = DATA / f"copy-{number}-of-{path.name}"
        link.unlink(missing_ok=True)
        link.hardlink_to(path)
    return str(DATA / f"copy-*-of-{path.name}")
