"""A watched test in words, and a chart of its path."""

import numpy as np

from howsure.analyses.monitor.result import Monitoring
from howsure.analyses.monitor.shared_view import (
    EvidenceScale,
    assumptions,
    settled_words,
    trials_axis,
    undecided_words,
)
from howsure.decision.sequential import EProcess
from howsure.display.blocks import Facts, Headline, Table, Text, View
from howsure.display.chart import Area, Axis, Chart, Curve, Dots, Layer, Marker
from howsure.display.formats import chance, counted, from_log, number, setting
from howsure.models import binomial
from howsure.numerics.arrays import Ints
from howsure.parsing import percent_text
from howsure.results import wording
from howsure.results.result import describe

_ON_SCREEN = 8
_IN_CHART = 500


@describe.register
def monitor_view(r: Monitoring) -> View:
    claim, needed = r.rule.claim, number(1 / (1 - r.tau))
    looks = counted(len(r.running_trials), "look")
    if r.verdict == "undecided":
        text = undecided_words(r.trials, f"the rate is {claim.words}", not r.holds_gate)
    else:
        finding = f"the rate is {'not ' * (r.verdict == 'refuted')}{claim.words}"
        text = settled_words(r.verdict, r.stopped_at or 0, finding, r.holds_gate)
    ((_, _, probability, log_for, log_against),) = r.rows_at(slice(-1, None))
    facts = [
        (
            "So far",
            f"{wording.counts_words(r.events, r.trials).capitalize()}, over {looks}. The chance "
            f"that the rate is {claim.words} is now {chance(probability, r.tau, 1 - r.tau)}.",
        ),
        (
            "Evidence",
            f"The Bayes factor is now {from_log(log_for)} for the claim and "
            f"{from_log(log_against)} against it. A verdict needs {needed}, as well as a chance "
            f"of {setting(r.tau)}.",
        ),
        (
            "Risk",
            f"However often you look, a false claim is supported at most {setting(1 - r.tau)} of "
            "the time. This freedom costs more trials than a fixed plan.",
        ),
    ]
    return View(
        f"Is the rate {claim.words}? A test watched as it runs",
        Headline(text, wording.as_verdict(r.verdict)),
        lambda: [_evidence_chart(r), _rate_chart(r)],
        answer=[Facts(facts)],
        figures=[_table(r)],
        prior=[Text(wording.prior_sentence(r.prior), detail=r.prior.is_default)],
        assumptions=assumptions(r.watch.unit, *binomial.assumptions(r.prior)),
    )


def _some_looks(r: Monitoring, most: int) -> Ints:
    """Spread evenly, with those that gave a verdict among them."""
    even = np.linspace(0, len(r.running_trials) - 1, most).round()
    return np.unique([*even, *(look for look, _ in r.settling_looks)]).astype(np.int64)


def _table(r: Monitoring) -> Table:
    looks, fired = _some_looks(r, _ON_SCREEN), dict(r.settling_looks)
    rows = [
        (
            f"{look + 1:,}",
            f"{number(events)}/{trials:,}",
            chance(probability, r.tau, 1 - r.tau),
            from_log(log_for),
            from_log(log_against),
            ("supported", "refuted", "")[fired.get(look, 2)],
        )
        for look, (events, trials, probability, log_for, log_against) in zip(
            looks.tolist(), r.rows_at(looks), strict=True
        )
    ]
    caption = (
        ""
        if len(looks) == len(r.running_trials)
        else f"{len(looks)} of the {len(r.running_trials):,} looks; --out FILE has them all."
    )
    return Table(
        ("Look", "Events", "Chance", "Factor for", "Factor against", ""), rows, caption, (5,)
    )


def _evidence_chart(r: Monitoring) -> Chart:
    looks, scale = _some_looks(r, _IN_CHART), EvidenceScale(EProcess(r.rule).log_needed)
    _, trials, _, *factors = r.columns_at(looks)
    favour, against = map(scale.path, factors)
    x = np.append(0, trials)
    layers: list[Layer] = [
        Curve(x, favour, f"For the rate being {r.rule.claim.words}"),
        Curve(x, against, "Against it", "second"),
        scale.marker(upright=False),
    ]
    for look, verdict in r.settling_looks:
        name, at = ("Supported", "Refuted")[verdict], np.searchsorted(looks, look)
        height = scale.dots(factors[verdict][at])
        layers.append(
            Dots(
                trials[at],
                height,
                f"{name} after {trials[at]:,} trials",
                wording.as_verdict(name.lower()),
            )
        )
    return Chart(
        "The evidence at each look",
        trials_axis("Trials", r.trials),
        scale.axis("Bayes factor"),
        layers,
        f"The evidence for the claim ends at {from_log(factors[0][-1])}, and against it at "
        f"{from_log(factors[1][-1])}.",
    )


def _rate_chart(r: Monitoring) -> Chart:
    looks, threshold = _some_looks(r, _IN_CHART), r.rule.claim.threshold
    trials = np.append(0, r.running_trials[looks])
    posterior = r.prior.betas.updated(np.append(0, r.running_events[looks]), trials)
    lower, upper = posterior.central_interval(0.95)
    # The first looks are so uncertain that they would dwarf the rest.
    settled = trials >= trials[-1] / 10
    low, high = min(lower[settled].min(), threshold), max(upper[settled].max(), threshold)
    margin = max(0.1 * (high - low), 1e-13 * high)
    layers: list[Layer] = [
        Curve(trials, posterior.mean, "The rate, from all trials so far"),
        Area(trials, upper, "95% interval", lower),
        Marker(threshold, f"Threshold: {percent_text(threshold)}", upright=False),
    ]
    if r.drift:
        layers.append(
            Dots(
                r.drift.at,
                np.interp(r.drift.at, trials, posterior.mean),
                f"The rate changes near trial {r.drift.at:,}",
                "second",
            )
        )
    return Chart(
        "The rate as the trials came in",
        trials_axis("Trials", r.trials),
        Axis("Rate", "rate", (max(low - margin, 0), min(high + margin, 1))),
        layers,
        f"It ends at {wording.counts_words(r.events, r.trials)}.",
    )
