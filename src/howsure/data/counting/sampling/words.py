"""What each design assumes, and whose rate it gives."""

from howsure.data.counting.sampling.design import SamplingDesign
from howsure.data.options import Reading
from howsure.errors import quoted


def assumptions(design: SamplingDesign, *, shared: bool = False) -> tuple[str, ...]:
    """In place of the assumption that the trials are independent."""
    name = {option: quoted(column) for option, column in design.options}
    said = []
    if design.truth:
        said.append(
            f"{name['truth']} is right, and among the rows with the same call by the judge, those "
            "that were checked were picked at random."
        )
    if design.strata:
        said.append(f"The trials are a random sample from each stratum of {name['strata']}.")
    if design.within:
        said.append(f"Within each {name['within']}, the groups' trials are comparable.")
    if design.has_clusters:
        clusters = f"clusters in {name['cluster']}" if design.cluster else "rows"
        said.append(
            f"The {clusters} are independent of each other, and a fair sample of all such. Trials "
            "within one may be alike."
        )
    elif design.item:
        said.append(
            f"The items in {name['item']} are independent of each other, and a fair sample of all "
            "such. Tries of one item may be alike."
        )
    elif not design.has_strata:
        said.append("The trials are independent.")
    if shared:
        said.append(
            "What a cluster does to every group cancels from the differences, so each group's own "
            "interval is for these clusters only."
        )
    if design.weight:
        said.append(f"Each trial counts in proportion to {name['weight']}.")
    if design != SamplingDesign():
        said.append("What the trials are worth in independent ones is an approximation.")
    return tuple(said)


def rate_of(design: SamplingDesign, reading: Reading) -> str:
    """Empty where the rate is that of a trial."""
    if design.truth:
        return f"the true outcome in {quoted(design.truth.name)}"
    if design.strata:
        return "the whole population"
    if design.within:
        return f"the same mix of {quoted(design.within.name)}"
    weighted = f" weighted by {quoted(design.weight.name)}" if design.weight else ""
    if not design.item:
        return weighted and f"the trials{weighted}"
    how, k = ("any", reading.any_of) if reading.any_of else ("all", reading.all_of)
    return f"the average item{weighted}" + (f" (in {how} of {k:,} tries)" if k and k > 1 else "")
