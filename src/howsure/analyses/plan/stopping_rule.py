"""A long stopping rule in few rows: the runs of looks over which its counts stay the same."""

from typing import NamedTuple

import numpy as np

from howsure.decision.designs.design import Design
from howsure.numerics.arrays import Ints


class Runs(NamedTuple):
    """In counts of whichever outcome is the rarer at the threshold, since those change least."""

    of_events: bool
    few_accept: bool
    """Whether it is the low counts that accept the claim."""
    first: Ints
    """The trials at each run's first look."""
    last: Ints
    low: Ints
    """The most that stop the test on the low side, or -1."""
    high: Ints
    """The fewest that stop it on the high side, or -1."""
    undecided: Ints
    """The count beside one of those that stops it with no verdict, or -1."""


def runs_of(design: Design) -> Runs:
    claim, trials = design.rule.claim, design.trials
    of_events = claim.threshold <= 0.5
    few_accept = of_events == claim.is_below
    accept, reject, undecided = (
        np.where((each < 0) | (each > trials), -1, each if few_accept else trials - each)
        for each in (design.support, design.refute, design.undecided_at)
    )
    counts = np.array([accept, reject, undecided] if few_accept else [reject, accept, undecided])
    starts = np.flatnonzero(np.append(True, np.diff(counts).any(axis=0)))
    last = trials[np.append(starts[1:] - 1, -1)]
    return Runs(of_events, few_accept, trials[starts], last, *counts[:, starts])
