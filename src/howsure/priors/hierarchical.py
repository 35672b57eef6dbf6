"""Priors from several groups, under one hierarchical model."""

from itertools import islice

from howsure.counts import Counts, parse_many_counts
from howsure.errors import InputError, quoted
from howsure.numerics.arrays import floats
from howsure.parsing import Number, exact_text, parse_number
from howsure.priors.basic import weighted_counts
from howsure.priors.prior import Pooled, Prior
from howsure.priors.text import form

SPREAD_LIMITS = 0.01, 5.0
# What a command line can carry on every system. Past it, the text is that of the fitted mixture.
_MAX_SPEC_LENGTH = 30_000


@form("pooled or pooled(spread=1)")
def pooled(*, spread: Number = 1) -> Pooled:
    """For segments: each borrows from the rest, as far as they prove alike.

    >>> hs.estimate([(1, 90), (3, 80), (0, 40)], prior=hs.priors.pooled()).pooled
    'pooled(spread=1)'
    """
    return Pooled(parse_spread(spread))


@form("studies(23/107, 12/44, 19/51, spread=1)")
def studies(*counts: object, spread: Number = 1, weight: Number = 1) -> Prior:
    """The rate of a new study, from earlier ones: pairs of counts, or `Counts` with a row each.

    Each earlier trial counts for `weight` of an independent one.

    >>> round(hs.priors.studies("23/107", "12/44", "19/51").mean, 2)
    0.29
    """
    from howsure.priors.hierarchy import fit_hierarchy
    from howsure.priors.new_group import new_group_prior

    scale, earlier = parse_spread(spread), _gathered(counts)
    events, trials, worth = weighted_counts(earlier, weight, "studies")
    fitted = new_group_prior(fit_hierarchy(*floats(worth * events, worth * trials), scale))
    pairs = (f"{y}/{n}" for y, n in islice(zip(events, trials, strict=True), _MAX_SPEC_LENGTH))
    settings = f"spread={exact_text(scale)}" + f", weight={exact_text(worth)}" * (worth != 1)
    text = f"studies({', '.join(pairs)}, {settings})"
    short = text if len(text) <= _MAX_SPEC_LENGTH else None
    return Prior(fitted.components, stand_ins=fitted.stand_ins, text=short)


def _gathered(counts: tuple[object, ...]) -> Counts:
    if len(counts) == 1 and isinstance(only := counts[0], Counts):
        return only
    if len(counts) == 1 and isinstance(given := counts[0], list | tuple):
        is_one_pair = len(given) == 2 and all(isinstance(each, int | float) for each in given)
        counts = counts if is_one_pair else tuple(given)
    if not counts:
        raise InputError("studies needs at least one pair of counts, as in studies(23/107, 12/44).")
    return parse_many_counts(counts)


def parse_spread(spread: object) -> float:
    scale = parse_number(spread, "the spread between groups")
    if not SPREAD_LIMITS[0] <= scale <= SPREAD_LIMITS[1]:
        raise InputError(
            f"spread must be from {SPREAD_LIMITS[0]} to {SPREAD_LIMITS[1]:g}, not "
            f"{quoted(spread)}. The default, spread=1, allows for groups that differ widely."
        )
    return scale
