"""Blocks, number formats and renderers. No statistics happen here."""
