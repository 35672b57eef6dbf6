"""Reading the groups of a comparison: from one source or one each, separate or paired."""
