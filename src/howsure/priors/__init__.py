"""Beliefs to distributions. Each function is named as in prior text."""

from howsure.priors.basic import beta, history, jeffreys, uniform
from howsure.priors.hierarchical import pooled, studies
from howsure.priors.mixing import mix, robust
from howsure.priors.opinion import between, guess
from howsure.priors.text import parse_prior as parse

__all__ = [
    "beta",
    "between",
    "guess",
    "history",
    "jeffreys",
    "mix",
    "parse",
    "pooled",
    "robust",
    "studies",
    "uniform",
]
