"""A remark that travels with a result."""

from dataclasses import dataclass
from enum import IntEnum


class Severity(IntEnum):
    DETAIL = 0
    """Shown only with --details."""
    REMARK = 1
    """Shown beneath the answer."""
    WARNING = 2
    """Part of the headline."""
    HOLDS_GATE = 3
    """Part of the headline, and the result does not pass."""


@dataclass(frozen=True)
class Note:
    code: str
    """A stable name for programs to test."""
    text: str
    """A sentence for people, which may be reworded."""
    severity: Severity = Severity.REMARK

    def to_dict(self) -> dict[str, str]:
        return {"code": self.code, "text": self.text}
