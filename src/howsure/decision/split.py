"""The sample-ratio check: did the groups get the shares of the trials that were intended?"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from howsure.display.formats import chance
from howsure.errors import InputError, quoted
from howsure.notes import Note, Severity
from howsure.numerics.arrays import Floats, log_sum
from howsure.numerics.beta import Point
from howsure.numerics.predictive import log_beta_binomial, log_binomial
from howsure.options import Kind, Option, Typed, as_typed
from howsure.parsing import each_of, parse_number

MISMATCH_ODDS = 100.0
MISMATCH_LEAD = "Do not trust this test: its split is not the intended one."
"""What a headline starts with when there is a mismatch. The note then gives the figures."""

# Nobody said that an even split was meant, so a mention needs more evidence than a mismatch.
_MENTION_ODDS = 1000.0
_NEARLY_EVEN = 1.25
# How closely a faulty split might follow the intended one: from roughly, to within 0.02 points.
_CONCENTRATIONS = 10.0 ** np.arange(1, 8)
_MAX_GROUPS_SHOWN = 6


def _parts(value: object) -> list[object]:
    return each_of(re.sub("[/:]", ",", value) if isinstance(value, str) else value)


def _parse_shares(value: object, name: str) -> tuple[float, ...]:
    parts = _parts(value)
    sizes = [parse_number(part, name, percent=True) for part in parts]
    marked = {"%" in str(part) for part in parts}
    if len(sizes) < 2 or len(marked) > 1 or not 0 < max(sizes) * 1e-9 <= min(sizes):
        raise InputError(
            f"Cannot read {quoted(value)} for --split. Give each group's share, all above 0 and "
            'written one way, with the control first: such as "50/50", "90/10" or "1/1/1".'
        )
    scaled = [size / max(sizes) for size in sizes]
    return tuple(size / math.fsum(scaled) for size in scaled)


def _typed_shares(value: object) -> Typed:
    return as_typed(value) if isinstance(value, str) else "/".join(map(str, _parts(value)))


SPLIT = Option(
    "split",
    Kind("SHARES", _parse_shares, typed=_typed_shares),
    "Intended split",
    "The intended shares of the trials, such as 50/50, with the control first. A test whose "
    "groups are out of proportion does not pass.",
)


@dataclass(frozen=True)
class Split:
    """Each tuple has an element per group, with the control first."""

    mismatch: bool
    names: tuple[str, ...]
    intended: tuple[float, ...]
    observed: tuple[float, ...]
    log_bf: float
    """For some other split against the intended one."""


def check_split(
    shares: Sequence[float] | None, names: Sequence[str], sizes: ArrayLike, control: int
) -> tuple[Split | None, list[Note]]:
    """The check, if `shares` were given, and what there is to say with or without them.

    `sizes` count whatever was assigned to the groups at random, in the order of `names`.
    """
    order = [control, *(each for each in range(len(names)) if each != control)]
    named, counts = tuple(names[each] for each in order), np.asarray(sizes, np.float64)[order]
    if shares is None:
        return None, _mention(counts)
    if len(shares) != len(named):
        raise InputError(
            f"--split has {len(shares):,} shares, but there are {len(named):,} groups: "
            f"{quoted(list(named))}. Give one share for each, in that order.",
            option="split",
        )
    log_bf = _log_bf(np.array(shares), counts)
    observed = tuple((counts / max(counts.sum(), 1)).tolist())
    split = Split(log_bf >= math.log(MISMATCH_ODDS), named, tuple(shares), observed, log_bf)
    if not split.mismatch:
        return split, [Note("split", "The groups' sizes fit the intended split.")]
    worst = int(np.abs(np.subtract(observed, shares) / np.sqrt(shares)).argmax())
    text = (
        f"{quoted(named[worst])} got {chance(observed[worst], shares[worst])} where --split "
        f"intends {chance(shares[worst])}, which chance does not explain. Find the fault in how "
        "trials are assigned or logged before using the result."
    )
    return split, [Note("split_mismatch", text, Severity.HOLDS_GATE)]


def _mention(counts: Floats) -> list[Note]:
    even = np.full(len(counts), 1 / len(counts))
    if counts.max() > _NEARLY_EVEN * counts.min() or counts.max() == counts.min():
        return []
    if _log_bf(even, counts) < math.log(_MENTION_ODDS):
        return []
    shares = "/".join(["50" if len(counts) == 2 else "1"] * len(counts))
    text = (
        f"The groups' sizes, from {counts.min():,.0f} to {counts.max():,.0f}, are nearly even, but "
        "too uneven for an even split at random. If one was intended, trials are being lost or "
        f"misassigned: check with --split{f' {shares}' * (len(counts) <= _MAX_GROUPS_SHOWN)}."
    )
    return [Note("uneven_split", text)]


def _log_bf(shares: Floats, counts: Floats) -> float:
    """The Bayes factor of Dirichlet priors about `shares` against exactly `shares`.

    Under the intended split it is a martingale, so by Ville's inequality it ever reaches 100 in at
    most 1% of tests, however often it is checked. Both models are written as each group against
    those after it, which keeps the digits at any size.
    """
    share_left, trials_left = (np.cumsum(each[::-1])[::-1] for each in (shares, counts))
    own, rest, taken, among = shares[:-1], share_left[1:], counts[:-1], trials_left[:-1]
    strength = _CONCENTRATIONS[:, None]
    faulty = log_beta_binomial(strength * own, strength * rest, taken, among).sum(axis=1)
    intended = log_binomial(taken, among, Point.at(own / share_left[:-1])).sum()
    return float(log_sum(faulty) - math.log(len(faulty)) - intended)
