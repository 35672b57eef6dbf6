"""The inputs that several analyses share, checked on their way in."""

import numbers
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from howsure.counts import Counts, Origin, looks_like_counts, parse_counts, parse_many_counts
from howsure.data.options import given_options
from howsure.decision.claim import parse_claim
from howsure.decision.rule import Rule, parse_tau
from howsure.distributions.mixture import BetaMixture
from howsure.errors import InputError, quoted
from howsure.numerics.arrays import Floats
from howsure.parsing import blame, each_of, flag, parse_probability
from howsure.priors.text import parse_prior

MAX_RATES = 1001

Data = Any
"""`Counts`, "7/400", (7, 400), or anything that `howsure.count` reads."""

Prior = object
"""Prior text such as "beta(3, 97)", or a distribution. None is the default prior."""


def is_typed_counts(data: Data) -> bool:
    """Whether `data` is one pair of counts, right or wrong, rather than a source of rows."""
    if isinstance(data, str):
        # Unlike Path.exists, this never raises, whatever the text.
        return looks_like_counts(data) and not os.path.exists(data)  # noqa: PTH110
    is_pair = isinstance(data, tuple) and len(data) == 2
    return is_pair or data is None or isinstance(data, numbers.Real)


def is_typed_list(data: Data) -> bool:
    """Whether `data` is a list of pairs of counts, rather than of outcomes."""
    return isinstance(data, list | tuple) and any(
        isinstance(each, tuple | list | Counts)
        or (isinstance(each, str) and "/" in each and looks_like_counts(each))
        for each in data[:3]
    )


def read_counts(data: Data, reading: Mapping[str, Any]) -> Counts:
    if is_typed_list(data):
        refuse_reading_options(data, reading)
        with blame("data"):
            return parse_many_counts(data)
    match data.tolist() if isinstance(data, np.ndarray) and data.shape == (2,) else data:
        # [0, 1] is two outcomes, so [7, 400] must not be taken for counts.
        case list((events, int() as trials)) if trials > 1 and not reading:
            raise InputError(
                f"A list holds outcomes, 0 or 1. For counts, write ({events}, {trials})."
            )
    if not isinstance(data, Counts) and not is_typed_counts(data):
        from howsure.data.counting.count import count

        return count(data, **reading)
    refuse_reading_options(data, reading)
    with blame("data"):
        return data if isinstance(data, Counts) else parse_counts(data)


def refuse_reading_options(data: Data, reading: Mapping[str, Any]) -> None:
    for option in given_options(**reading):
        given = "no file was given" if data is None else f"{quoted(data)} is already counted"
        raise InputError(
            f"{flag(option)} is for reading a file or frame, but {given}. Leave it out, or give "
            "the file.",
            option=option,
        )


def origins_of(counts: Counts) -> tuple[Origin, ...]:
    return (counts.origin,) if counts.origin else ()


def read_prior(prior: Prior, option: str = "prior") -> BetaMixture:
    with blame(option):
        return parse_prior(prior)


def read_rates(at: object) -> Floats:
    """The true rates that a plan is examined at."""
    if len(given := each_of(at)) > MAX_RATES:
        raise InputError(
            f"--at has {len(given):,} rates. Give {MAX_RATES:,} or fewer.", option="at"
        )
    return np.array([parse_probability(each, "at", ends=True) for each in given])


def read_rule(claim: object, prior: Prior, tau: object, *costs: object) -> Rule:
    return Rule(parse_claim(claim), parse_tau(tau, *costs), read_prior(prior))
