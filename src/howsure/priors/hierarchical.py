"""Priors from several groups, under one hierarchical model."""

from dataclasses import dataclass, replace

from howsure.counts import Counts, parse_many_counts
from howsure.distributions.mixture import BetaMixture
from howsure.errors import InputError, quoted
from howsure.parsing import Number, exact_text, parse_number

SPREAD_LIMITS = 0.01, 5.0
# With more, the text would be longer than the components it stands for.
_MAX_STUDIES_IN_TEXT = 100


@dataclass(frozen=True, repr=False)
class Pooled:
    """The request that segments borrow from each other."""

    spread: float = 1.0

    @property
    def spec(self) -> str:
        return f"pooled(spread={exact_text(self.spread)})"

    def __repr__(self) -> str:
        return self.spec


def pooled(*, spread: Number = 1) -> Pooled:
    """For segments: each borrows from the rest, as far as they prove alike."""
    return Pooled(_parse_spread(spread))


def studies(*counts: object, spread: Number = 1) -> BetaMixture:
    """The rate of a new study, from earlier ones: pairs of counts, or `Counts` with a row each."""
    from howsure.priors.hierarchy import fit_hierarchy
    from howsure.priors.new_group import new_group_prior

    scale, earlier = _parse_spread(spread), _gathered(counts)
    prior = new_group_prior(fit_hierarchy(earlier.event_counts, earlier.trial_counts, scale))
    if len(earlier) > _MAX_STUDIES_IN_TEXT:
        return prior
    pairs = (f"{y}/{n}" for y, n in zip(earlier.event_counts, earlier.trial_counts, strict=True))
    return replace(prior, wording=f"studies({', '.join(pairs)}, spread={exact_text(scale)})")


def _gathered(counts: tuple[object, ...]) -> Counts:
    if len(counts) == 1 and isinstance(only := counts[0], Counts):
        return only
    if len(counts) == 1 and isinstance(listed := counts[0], list | tuple):
        is_one_pair = len(listed) == 2 and all(isinstance(each, int | float) for each in listed)
        counts = counts if is_one_pair else tuple(listed)
    if not counts:
        raise InputError("studies needs at least one pair of counts, as in studies(23/107, 12/44).")
    return parse_many_counts(counts)


def _parse_spread(spread: object) -> float:
    scale = parse_number(spread, "the spread between groups")
    if not SPREAD_LIMITS[0] <= scale <= SPREAD_LIMITS[1]:
        raise InputError(
            f"spread must be from {SPREAD_LIMITS[0]} to {SPREAD_LIMITS[1]:g}, not "
            f"{quoted(spread)}. The default, spread=1, allows for groups that differ widely."
        )
    return scale
