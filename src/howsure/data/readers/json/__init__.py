"""JSON and JSON Lines, read a piece at a time."""
