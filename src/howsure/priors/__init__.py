"""Beliefs to distributions."""
