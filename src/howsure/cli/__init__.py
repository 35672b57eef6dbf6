"""The command line: parse the options, call one analysis, show its result."""
