"""Rows that only add up the others. One rule, for every engine and every shape of table."""
