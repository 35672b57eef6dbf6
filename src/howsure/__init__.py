"""Exact Bayesian answers about pass/fail rates, in plain words."""
