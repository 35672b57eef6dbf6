"""Just past each stated limit of size is a refusal that names it."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from running import words

import howsure as hs
from howsure.analyses import modelling
from howsure.analyses.plan import charts, designs
from howsure.decision.designs import cheapest, induction, sizing

CLAIM = "p < 2%"
COSTS = {"cost_wrong_support": 900, "cost_missed_support": 900, "cost_trial": 1}


def differing(segments):
    return hs.Counts(np.zeros(segments), np.arange(1, segments + 1))


def mixture(components):
    return hs.priors.mix(*((1 / components, hs.Beta(1 + i, 99)) for i in range(components)))


PAST = {
    "other priors": (lambda: hs.decide("1/9", CLAIM, also=["uniform"] * 21), "20 or fewer"),
    "claim length": (lambda: hs.decide("1/9", CLAIM.ljust(1001)), "as a claim"),
    "rates": (lambda: hs.plan(CLAIM, trials=9, at=[0.1] * 1002), "1,001 or fewer"),
    "looks": (lambda: hs.plan(CLAIM, looks=range(1, 1002)), "1 to 1,000 sizes"),
    "open counts": (lambda: hs.plan(CLAIM, looks=[2 * 10**10, 10**11]), "counts undecided"),
    "one stage": (
        lambda: hs.plan("p > 50%", at=0.555, power=0.8, false_support=0.05, two_stage="largest"),
        "500 or fewer",
    ),
    "outcomes against": (lambda: hs.plan("p < 50%", at=0.49994, power=0.8), "1e8 outcomes"),
    "work of a plan": (
        lambda: hs.plan(CLAIM, at=0.01, power=0.8, lot=2000, prior=mixture(110)),
        "2 times the work",
    ),
    "least risk": (lambda: hs.plan(CLAIM, allow=0, false_support=9e-13), "from 1e-12"),
    "sizes to weigh": (
        lambda: hs.decide((10**10, 2 * 10**10), "p < 50%", **COSTS | {"cost_trial": 1e-9}).value,
        "past the limit",
    ),
    "lots": (lambda: hs.estimate(differing(100_001), lot=10**6), "limit is 100,000"),
    "tested": (
        lambda: hs.estimate(differing(2001), sensitivity=0.9, specificity=0.9),
        "limit is 2,000",
    ),
    "prior length": (lambda: hs.prior("uniform".ljust(100_001)), "limit is 100,000"),
    "prior nesting": (lambda: hs.prior("robust(" * 10 + "uniform" + ")" * 10), "over 10 deep"),
    "prior fits": (lambda: hs.prior(f"mix({'0.091*studies(1/9),' * 11})"), "over 10 studies"),
    "prior components": (lambda: mixture(201), "limit is 200"),
    "spread": (lambda: hs.priors.pooled(spread=5.01), "0.01 to 5"),
    "cost of a score": (lambda: hs.score([0.1], cost_review=2e100), "1e-100 to 1e100"),
}


@pytest.mark.parametrize("limit", PAST)
def test_just_past_a_limit(limit):
    call, says = PAST[limit]
    with pytest.raises(hs.InputError, match=says):
        call()


@pytest.mark.parametrize(
    ("module", "limit", "call"),
    [
        (modelling, "MAX_SEGMENTS", lambda: hs.estimate(differing(2))),
        (designs, "_MAX_MOVES", lambda: hs.plan(CLAIM, looks=[100, 200, 300])),
        (sizing, "MAX_AGAINST", lambda: hs.plan(CLAIM, at=0.01, power=0.8)),
        (designs, "_MAX_COUNTS_AT_RATES", lambda: hs.plan(CLAIM, trials=9, at=[0.1, 0.2])),
        *(
            (module, limit, lambda: hs.plan(CLAIM, "7/400", batch=20, **COSTS))
            for module, limit in [
                (cheapest, "MAX_LOOKS"),
                (cheapest, "MAX_OPEN_COUNTS"),
                (cheapest, "_MAX_NEAR_SUPPORT"),
                (cheapest, "_MAX_MOVES"),
                (induction, "MAX_WORK"),
            ]
        ),
    ],
)
def test_a_limit_too_costly_to_reach_is_enforced_once_lowered(module, limit, call, monkeypatch):
    call()
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(hs.InputError, match=r"limit|too many|can be followed"):
        call()


def test_a_total_of_very_many_counts_is_approximated():
    def notes(segments):
        counts = hs.Counts(np.full(segments, 5), 10)
        return [note.code for note in hs.predict(counts, 1).notes]

    assert (notes(5000), notes(5001)) == ([], ["approximate_total"])


def test_the_text_of_very_many_studies_is_that_of_their_fit():
    few, many = (hs.priors.studies(hs.Counts([1000] * n, 10_000)) for n in (2400, 2600))
    assert few.spec.startswith("studies(")
    assert len(many.spec) < 30_000
    assert not many.spec.startswith("studies(")


def test_a_long_prior_is_cut_short_on_screen():
    assert "Parts" in words(hs.prior(mixture(5)))
    assert "Parts" not in words(hs.prior(mixture(6)))
    text = words(hs.estimate("1/9", prior=mixture(6)).to_text(details=True))
    assert "mix(" in text
    assert mixture(6).spec not in text
    assert text.count(" from 16.7% to ") == 3


def test_a_long_name_is_cut_short_in_a_sentence_and_a_chart():
    name = "a" * 20 + "b" * 21
    r = hs.decide(hs.Counts([90, 0], 900, names=[name, "c"]), CLAIM)
    assert "a" * 20 in r.view().headline.text
    assert name not in r.view().headline.text
    labels = r.plot(ax=Figure().subplots()).get_yticklabels()
    assert max(len(each.get_text()) for each in labels) == 30


def test_the_chart_of_a_very_long_rule_is_thinned(monkeypatch):
    r = hs.plan(CLAIM, "7/400", **COSTS)
    whole = len(r.view().charts()[0].layers[0].x)
    monkeypatch.setattr(charts, "_MAX_STEPS", 4)
    assert len(r.view().charts()[0].layers[0].x) <= 8 < whole
