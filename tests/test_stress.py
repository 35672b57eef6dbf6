"""Odd and extreme input: the only outcomes are a sound result or an InputError."""

import contextlib
import itertools
import json
import re

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import howsure as hs

BIG = 10**12
DATA = [(0, 0), (0, 1), (1, 1), (0, BIG), (BIG, BIG), (1, BIG), (BIG // 2, BIG)]
PRIORS = [
    None,
    "beta(0.001, 0.001)",
    "beta(1e12, 0.001)",
    "beta(1e12, 1e12)",
    "robust(beta(0.001, 1e12))",
    "history(0/0)",
]
CLAIMS = ["p < 1e-300", "p < 2%", "p > 0.999999999999", "p > 50%"]
TAUS = [1e-9, 0.95, 1 - 1e-15]


SHARES = {"mean", "lower", "upper", "probability", "complement", "risk", "support", "best"}
SHARES |= {"false_support", "assurance", "conflict", "clean_chance", "weight"}
NOT_SHARES = {"difference", "ratio", "predictive"}


def shares_in(value, key=""):
    """Every rate and chance in the JSON, however deep."""
    if isinstance(value, dict) and key not in NOT_SHARES:
        for name, each in value.items():
            yield from shares_in(each, name)
    elif isinstance(value, list):
        for each in value:
            yield from shares_in(each)
    elif key in SHARES and value is not None:
        yield key, value


def assert_sound(result, *, drawn=False):
    """No NaN in the figures or the words. Numerical warnings are errors in every test."""
    figures = json.loads(result.to_json())
    chances = list(shares_in(figures))
    assert chances
    assert [(key, value) for key, value in chances if not 0 <= value <= 1] == []
    assert None not in (figures.get(key, 0) for key in ("mean", "lower", "upper", "risk"))
    assert not re.search(r"\b(nan|inf)\b|-0%", str(result))
    charts = result.view().charts()
    assert "nan" not in repr(charts)
    if drawn:
        assert result.to_html().count("<img") == len(charts)
    return figures


def spread_over(*choices, every):
    """A fixed, even sample of all the combinations."""
    return list(itertools.product(*choices))[::every]


@pytest.mark.parametrize(("data", "prior"), list(itertools.product(DATA, PRIORS)))
def test_one_rate_at_the_edges(data, prior):
    assert_sound(hs.estimate(data, prior=prior, level=1 - 1e-12), drawn=data[0] == data[1])
    assert_sound(hs.estimate(data, prior=prior, interval="hdi"))
    for claim, tau in zip([*CLAIMS, "0.3 < p < 0.3000001"], TAUS * 2, strict=False):
        figures = assert_sound(hs.decide(data, claim, prior=prior, tau=tau))
        assert figures["probability"] + figures["complement"] == pytest.approx(1)
        assert result_has_logs(figures)


def result_has_logs(figures):
    factor = figures["bayes_factor"]
    return factor is None or None not in (factor["log_bf10"], factor["log_bf_claim"])


@pytest.mark.parametrize("prior", [*PRIORS, "pooled"])
def test_segments_and_priors_at_the_edges(prior):
    counts = hs.Counts(*zip(*DATA, strict=True))
    for claim, interval in zip(CLAIMS, ["central", "hdi"] * 2, strict=True):
        result = hs.decide(counts, claim, prior=prior, interval=interval)
        assert_sound(result, drawn=claim == "p < 2%")
        assert (
            result.table.filter(pl.col("trials") > 0)
            .drop("name", "verdict", "observed", "clean_trials", "verdict_chance")
            .fill_nan(None)
            .null_count()
            .sum_horizontal()[0]
            == 0
        )
    if prior not in (None, "pooled"):
        assert_sound(hs.prior(prior, claim="p < 2%", trials=BIG), drawn=True)


@pytest.mark.parametrize(("a", "b", "prior"), spread_over(DATA, DATA, PRIORS, every=11))
def test_compare_at_the_edges(a, b, prior):
    figures = assert_sound(
        hs.compare({"a": a, "b": b}, prior=prior, tau=1 - 1e-15, equivalent=1e-9), drawn=a == b
    )
    assert sum(group["best"] for group in figures["groups"]) == pytest.approx(1, abs=1e-8)
    assert None not in figures["contrasts"][0]["difference"].values()


DESIGNS = [
    {"allow": 0},
    {"trials": BIG},
    {"trials": 1},
    {"looks": [1, 5, 1000], "futility": 0.1},
    {"power": 0.999},
]


@pytest.mark.parametrize(
    ("claim", "prior", "tau", "design"), spread_over(CLAIMS, PRIORS, TAUS, DESIGNS, every=7)
)
def test_plan_at_the_edges(claim, prior, tau, design):
    at = [0, 1] if "<" in claim else [1, 0]
    try:
        result = hs.plan(claim, prior=prior, tau=tau, at=at, **design)
    except hs.InputError as error:
        assert ("single trial" if tau < 0.5 and "power" in design else "1e12") in str(error)  # noqa: PT017
    else:
        assert all(0 <= row["support"] <= 1 for row in assert_sound(result)["operating"])


@pytest.mark.parametrize(
    ("baseline", "prior", "tau", "trials"),
    spread_over([0, 1e-9, 0.5, 1], PRIORS, TAUS, [1, 300], every=11),
)
def test_plan_compare_at_the_edges(baseline, prior, tau, trials):
    assert_sound(hs.plan_compare(baseline, at=[0, 1], trials=trials, prior=prior, tau=tau))


@pytest.mark.parametrize(
    ("data", "prior", "claim", "tau"), spread_over(DATA, PRIORS, CLAIMS, TAUS, every=13)
)
def test_monitor_at_the_edges(data, prior, claim, tau):
    first = (data[0] // 2, data[1] // 2)
    batches = [(0, 0), first, (data[0] - first[0], data[1] - first[1])]
    assert_sound(hs.monitor(batches, claim, prior=prior, tau=tau), drawn=tau == 0.95)


def flat_mix(components):
    return hs.priors.mix(*((1 / components, hs.Beta(k + 1, 9)) for k in range(components)))


@pytest.mark.parametrize(
    ("call", "limit"),
    [
        (lambda: hs.estimate((0, BIG + 1)), "1,000,000,000,000"),
        (lambda: hs.Counts([0], [BIG + 1]), "1e12"),
        (lambda: hs.Beta(0.00099, 1), "0.001"),
        (lambda: flat_mix(201), "200"),
        (lambda: hs.prior("mix(" + "0.0909*studies(1/2)," * 11 + ")"), "10 studies"),
        (lambda: hs.decide("1/2", "p < 2%", also=["uniform"] * 21), "20"),
        (lambda: hs.plan("p < 2%", trials=9, at=[0.1] * 1002), "1,001"),
        (lambda: hs.plan("p < 2%", looks=range(1, 1002)), "1,000"),
        (lambda: hs.plan("p < 2%", looks=range(10**12)), "100,000"),
        (lambda: hs.plan("p < 50%", power=0.8, at=0.49999), "1e8"),
        (lambda: hs.plan_compare(0.1, trials=10**9 + 1), "1,000,000,000"),
        (lambda: hs.monitor([(0, BIG), (0, 1)], "p < 2%"), "1e12"),
    ],
)
def test_just_past_a_limit_is_refused_by_name(call, limit):
    with pytest.raises(hs.InputError, match=limit):
        call()


def scraps(*pieces):
    junk = [
        "",
        " ",
        "-",
        ".",
        "e",
        "%",
        "1e999",
        "1e-999",
        "nan",
        "0",
        "1",
        "0.5",
        "7",
        "400",
        ",",
        "\0",
        "٣",
        "²",
    ]
    return st.lists(st.sampled_from([*pieces, *pieces, *junk]), max_size=9).map("".join) | st.text(
        max_size=12
    )


def stays_in_the_folder(text):
    return not text.startswith(("/", "~", ".."))


anything = (
    st.none()
    | st.booleans()
    | st.floats()
    | st.integers()
    | st.binary(max_size=3)
    | st.lists(st.floats() | st.none(), max_size=3)
)
numbers = st.sampled_from(
    [
        "0",
        "1",
        "3",
        "0.5",
        "1e-300",
        "1e12",
        "0.001",
        "2%",
        "-1",
        "5/6",
        "0/0",
        "uniform",
        "pooled",
        "0.5*jeffreys",
        "0.999999999999",
    ]
)
keywords = st.sampled_from(
    [
        "",
        "",
        "",
        "mean=",
        "strength=",
        "weight=",
        "base=",
        "prob=",
        "median=",
        "mode=",
        "below=",
        "above=",
        "doubt=",
        "spread=",
    ]
)
calls = st.builds(
    lambda name, arguments: f"{name}({', '.join(map(''.join, arguments))})",
    st.sampled_from(["beta", "history", "between", "guess", "mix", "robust", "studies", "uniform"]),
    st.lists(st.tuples(keywords, numbers), max_size=3),
)


@settings(max_examples=250)
@given(st.data())
@pytest.mark.parametrize(
    ("keyword", "values"),
    [
        ("data", scraps("/", "/", " of ", "=").filter(stays_in_the_folder) | anything),
        ("claim", scraps("p", "<", ">", "<=", "p<", "2%") | anything),
        ("tau", scraps("balanced") | anything),
        ("level", scraps() | anything),
        ("prior", calls | scraps("beta(", ")", "mix(", "*", "=", "robust(", "uniform") | anything),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_fuzzed_input_gives_a_result_or_an_input_error(
    keyword, values, tmp_path, monkeypatch, data
):
    monkeypatch.chdir(tmp_path)
    with contextlib.suppress(hs.InputError):
        assert_sound(hs.decide(**{"data": "7/400", "claim": "p < 2%", keyword: data.draw(values)}))
