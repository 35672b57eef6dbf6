"""Counts by period, and the sign that summed rows hide a change."""
