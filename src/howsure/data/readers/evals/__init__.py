"""The result files of test runners and eval tools, one module for each."""
