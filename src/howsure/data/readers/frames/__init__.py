"""Data that are no file: frames in memory, and tables in a database or cluster."""
