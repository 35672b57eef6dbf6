"""Counts in the order they came or by period, and the sign that summed rows hide a change."""
