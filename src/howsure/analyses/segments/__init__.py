"""The same question, asked of every merchant, lot or model at once."""

from howsure.analyses.segments import view

__all__ = ["view"]
