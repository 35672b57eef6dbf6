"""Files and frames to rows and counts, and tables to files."""
