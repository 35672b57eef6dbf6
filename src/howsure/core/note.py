"""A remark that travels with a result."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Note:
    code: str
    """A stable name for programs to test."""
    text: str
    """A sentence for people, which may be reworded."""
