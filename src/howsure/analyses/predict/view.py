"""A prediction in words and charts."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

from howsure.analyses.predict.result import Prediction
from howsure.display.blocks import Block, Fact, Facts, Headline, Table, Text, View
from howsure.display.chart import Axis, Chart, Intervals
from howsure.display.formats import chance, counted, number, setting, share, significant
from howsure.results import designs, wording
from howsure.results.count_chart import count_chart, counts_range
from howsure.results.result import TabularResult, describe

if TYPE_CHECKING:
    from howsure.analyses.predict.segments import SegmentPredictions

_ON_SCREEN, _ON_A_PAGE, _IN_CHART = 24, 200, 30
_WORTH_SAYING = 1e-6


@describe.register
def prediction_view(r: Prediction) -> View:
    by_segment = cast("SegmentPredictions", r) if isinstance(r, TabularResult) else None
    coming = f"the next {counted(r.next, _trial(r))}".replace("next 1 ", "next ")
    if by_segment is not None:
        coming += f" of {counted(by_segment.figures.height, 'segment')} together"
    facts = _cost(r)
    if r.none is not None and r.none >= _WORTH_SAYING and r.at_most != 0:
        facts.append(("None", f"The chance of no event at all is {chance(r.none)}."))
    return View(
        f"The events in {coming}",
        Headline(_headline(r, coming)),
        lambda: [*_count_chart(r, coming), *([] if by_segment is None else [_ranges(by_segment)])],
        answer=[Facts([*facts, ("Basis", _basis(r))])],
        figures=[] if by_segment is None else _segments(by_segment),
        prior=[Text(wording.prior_sentence(r.prior), detail=True)],
        assumptions=[*r.model.assumptions, _to_come(r)],
    )


def _trial(r: Prediction) -> str:
    return "item" if r.design and r.design.option == "item" else "trial"


def _to_come(r: Prediction) -> str:
    if r.design and r.design.option == "cluster":
        return "The trials to come are in new clusters, of about the size of those seen."
    return f"The {_trial(r)}s to come are new ones, independent of each other, at the same rate."


def _headline(r: Prediction, coming: str) -> str:
    if r.mean is None:
        return f"No total can be given for {coming}."
    about = _expected(r.mean)
    expect = f"Expect {'about ' * about[0].isdigit()}{about} event{'s' * (about != '1')}"
    if r.lower is None or r.upper is None:
        return f"{expect} in {coming}."
    within = counts_range(r.interval, r.lower, r.upper)
    within = f" You can be {setting(r.level)} sure of {within}." * (r.upper - r.lower < r.next)
    if r.probability is None:
        return f"{expect} in {coming}.{within}"
    asked = f"The chance of {_asked(r)} in {coming} is {_chance(r, r.probability, r.next)}."
    return f"{asked} {expect}.{within}"


def _expected(mean: float) -> str:
    if mean < 0.001:
        return "under 0.001"
    return significant(mean, 2) if mean < 10 else f"{mean:,.0f}"


def _asked(r: Prediction) -> str:
    if r.at_least is not None:
        return f"at least {counted(r.at_least, 'event')}"
    return counts_range("upper", 0, r.at_most or 0)


def _chance(r: Prediction, probability: float, trials: int) -> str:
    """Certain only where no count of so many trials could make it otherwise."""
    most = r.at_most if r.at_most is not None else (r.at_least or 0) - 1
    return chance(probability) if 0 <= most < trials else share(probability)


def _cost(r: Prediction) -> list[Fact]:
    if r.cost is None or r.cost.mean is None:
        return []
    text = f"At {number(r.cost.each)} each, expect a cost of {number(r.cost.mean)}."
    if r.cost.budget is not None:
        text += f" Budget {number(r.cost.budget)} to be {setting(r.level)} sure of having enough."
    return [("Cost", text)]


def _basis(r: Prediction) -> str:
    data = wording.counts_words(r.events, r.trials)
    if r.design:
        data = designs.worth_words(r.design, r.trials)
    prior = "no prior" if r.prior.is_default else f"the prior {wording.prior_name(r.prior)}"
    if r.forecast.pooled:
        prior = "each segment borrowing from the rest"
    return (
        f"{wording.capitalised(data)}, with {prior}. A range allows both for doubt about the rate "
        "and for luck."
    )


def _count_chart(r: Prediction, coming: str) -> list[Chart]:
    if r.count is None or r.lower is None or r.upper is None:
        return []
    shaded = r.lower, r.upper
    label = f"{setting(r.level)} interval: {counts_range(r.interval, *shaded)}"
    if r.probability is not None:
        shaded = r.at_least or 0, r.next if r.at_most is None else r.at_most
        label = f"Chance of {_asked(r)}: {_chance(r, r.probability, r.next)}"
    return [count_chart(f"The events in {coming}", "Events", r.count, shaded, label)]


def _most_first(r: "SegmentPredictions", rows: int) -> list[dict[str, Any]]:
    return r.figures.sort("mean", descending=True, maintain_order=True).head(rows).to_dicts()


def _segments(r: "SegmentPredictions") -> list[Block]:
    shown, size = _most_first(r, _ON_A_PAGE), r.figures.height
    columns = {
        "Segment": [wording.whole_name(row["name"]) for row in shown],
        "So far": [f"{round(row['events'], 2):,}/{row['trials']:,}" for row in shown],
        "Next": [f"{row['next']:,}" for row in shown],
        "Expect": [_expected(row["mean"]) for row in shown],
        f"{setting(r.level)} interval": [f"{row['lower']:,} to {row['upper']:,}" for row in shown],
    }
    if "probability" in r.figures.columns:
        asked = _asked(r).removesuffix("s").removesuffix(" event").replace("no", "none")
        columns[asked.capitalize()] = [_chance(r, row["probability"], row["next"]) for row in shown]
    if r.cost:
        columns["Budget"] = [number(row["budget"]) for row in shown]
    blocks: list[Block] = [replace(Table.of(columns), on_screen=_ON_SCREEN)]
    if r.count is not None:
        blocks.append(Text("The total's range is narrower than these added up, as luck evens out."))
    if size > _ON_SCREEN:
        blocks.append(Text(f"All {size:,} segments are in the table that --out saves."))
    return blocks


def _ranges(r: "SegmentPredictions") -> Chart:
    shown, size = _most_first(r, _IN_CHART), r.figures.height
    lower, upper, mean = ([row[key] for row in shown] for key in ("lower", "upper", "mean"))
    return Chart(
        "The events to expect in "
        + ("each segment" if size == len(shown) else f"the top {len(shown)} of {size:,} segments"),
        Axis("Events"),
        Axis("", names=[wording.whole_name(row["name"]) for row in shown]),
        [Intervals(range(len(shown)), lower, upper, mean, f"Mean and {setting(r.level)} interval")],
        f"The means run from {number(mean[-1])} to {number(mean[0])}. The table gives the figures.",
    )
