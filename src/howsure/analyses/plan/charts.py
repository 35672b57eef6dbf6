"""A plan's charts: where the cheapest rule stops, and any plan's operating characteristic."""

import numpy as np

from howsure.analyses.plan.result import Plan
from howsure.display.chart import Area, Axis, Chart, Curve, Dots, Layer, Marker
from howsure.display.formats import rate
from howsure.parsing import percent_text
from howsure.results.operating_chart import operating_chart

_MAX_STEPS = 1500


def charts(r: Plan) -> list[Chart]:
    has_regions = r.method == "cheapest" and not r.design.has_stopped
    return [_regions(r), _operating(r)] if has_regions else [_operating(r)]


def _operating(r: Plan) -> Chart:
    edge = r.rule.edge_rate
    steep = [end for share in (0.995, 0.005) if (end := r.rate_with_support(share)) is not None]
    name = "Threshold" if r.lot is None else "Best lot that breaks the claim"
    return operating_chart(
        r.design.support_at,
        "True rate" if r.lot is None else "True rate in the lot",
        Marker(edge, f"{name}: {rate(edge) if r.lot else percent_text(edge)}"),
        r.false_support,
        steep if len(steep) == 2 else [*steep, edge / 2, (1 + edge) / 2],
        r.rates,
        lot=r.lot,
    )


def _regions(r: Plan) -> Chart:
    runs, end, (events, done) = r.runs, r.stops_by(0.99), r.so_far.values()
    seen = events if runs.of_events else done - events
    shown = np.flatnonzero(runs.first <= end)
    shown = shown[:: len(shown) // _MAX_STEPS + 1]
    left, right = done - max(0.02 * (end - done), 0.5), end + 0.5
    top = max(runs.high[shown].max(), runs.low[shown].max() + 1, seen + 4)
    top += max(0.15 * (top - seen), 0.5)
    bottom = seen - max(0.03 * (top - seen), 0.5)
    # Each boundary is a staircase, halfway between the counts that stop and those that go on.
    x = np.repeat(np.r_[left, runs.first[shown[1:]] - 0.5, right], 2)[1:-1]
    low = np.repeat(np.where(runs.low < 0, bottom, runs.low + 0.5)[shown], 2)
    out_of_reach = np.minimum(seen + runs.last - done + 0.5, top)
    high = np.repeat(np.where(runs.high < 0, out_of_reach, runs.high - 0.5)[shown], 2)
    below, above = (low, bottom), (high, top)
    accept, reject = (below, above) if runs.few_accept else (above, below)
    layers: list[Layer] = [
        Area(x, accept[0], "Stop and accept", accept[1], "supported"),
        Area(x, reject[0], "Stop and reject", reject[1], "refuted"),
        Curve(x, accept[0], style="supported"),
        Curve(x, reject[0], style="refuted"),
        Dots(done, seen, "Now"),
    ]
    if (neither := np.repeat(runs.undecided[shown], 2)).max() >= 0:
        middle = np.where(neither < 0, np.nan, neither)
        layers.append(Area(x, middle + 0.5, "Stop, undecided", middle - 0.5, "undecided"))
    counted = "events" if runs.of_events else "non-events"
    return Chart(
        "When to stop: go on between the lines",
        Axis("Trials in all", limits=(left, right)),
        Axis(f"{counted.capitalize()} in all", limits=(bottom, top)),
        layers,
        f"A rising band of {counted} in which to go on testing, with acceptance "
        f"{'below' if runs.few_accept else 'above'} it and rejection on the other side. At least "
        f"99 tests in 100 stop by {end:,} trials.",
    )
