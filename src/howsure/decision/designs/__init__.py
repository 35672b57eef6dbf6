"""Tests laid down in advance, and how they behave."""
