"""Plans as the trade writes them, plans for a lot, and a plan's judgement of its own looks."""

import itertools
import shlex
from fractions import Fraction
from math import comb

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from running import error_from, figures, howsure, words
from scipy import stats

import howsure as hs

SIMON = "--claim 'p > 20%' --at 40% --power 80% --false-support 5% --two-stage expected"


def next_step(result):
    (call,) = (block.call for block in result.view().answer if hasattr(block, "call"))
    return shlex.join(call.words()[1:])


def test_the_audit_tables():
    """Attribute sampling at a tolerable rate of 5% and a risk of 5%: AICPA, Audit Sampling."""
    sizes = [hs.plan("p < 5%", allow=allow, false_support=0.05).trials for allow in range(3)]
    assert sizes == [59, 93, 124]


@pytest.mark.parametrize("lot", [None, 150, 500])
@pytest.mark.parametrize(("claim", "at"), [("p < 8%", 0.02), ("p > 80%", 0.92)])
def test_two_risks_against_a_scan_of_every_plan(claim, at, lot):
    def passing(n, rate):
        rate = rate if "<" in claim else 1 - rate
        count = stats.hypergeom(lot, round(rate * lot), n) if lot else stats.binom(n, rate)
        return count.cdf(np.arange(n + 1))

    threshold = 0.08 if "<" in claim else 0.8
    for n in itertools.count(1):
        allowed = (passing(n, threshold) <= 0.1).sum() - 1
        if allowed >= 0 and passing(n, at)[allowed] >= 0.95:
            break
    result = hs.plan(claim, at=at, power=0.95, false_support=0.1, lot=lot)
    assert (result.trials, result.boundary) == (n, allowed if "<" in claim else n - allowed)
    assert result.false_support == pytest.approx(passing(n, threshold)[allowed], rel=1e-9)
    assert (result.tau, result.method) == (None, "classical")


def test_a_given_plan_and_the_rates_that_it_passes():
    result = hs.plan("p < 6.5%", trials=80, allow=2, at=0.01)
    assert result.false_support == pytest.approx(stats.binom.cdf(2, 80, 0.065))
    assert result.operating[0].support == pytest.approx(stats.binom.cdf(2, 80, 0.01))
    want = [
        (each, pytest.approx(stats.beta.isf(each, 3, 78), rel=1e-7)) for each in (0.95, 0.5, 0.1)
    ]
    assert list(result.rates_for) == want
    assert "95% of the time at 1.03%" in words(result)
    for support, rate in hs.plan("p < 5%", trials=80, allow=2, lot=300).rates_for:
        at, past = stats.hypergeom.cdf(2, 300, round(rate * 300) + np.arange(2), 80)
        assert at >= support > past


@pytest.mark.parametrize(
    ("claim", "lot", "trials"),
    [("p < 5%", 80, 42), ("p <= 5%", 80, 36), ("p >= 95%", 80, 36), ("p < 5%", 20, 19)],
)
def test_a_lot_in_exact_fractions(claim, lot, trials):
    """In a lot of 20 with one event, 19 trials leave a risk of exactly 5%."""
    bad = lot // 20 + ("=" in claim)
    risks = [Fraction(comb(lot - bad, n), comb(lot, n)) for n in (trials - 1, trials)]
    assert risks[0] > Fraction(1, 20) >= risks[1]
    result = hs.plan(claim, allow=0, false_support=0.05, lot=lot)
    assert (result.trials, result.false_support) == (trials, pytest.approx(float(risks[1])))


def test_a_lot_of_a_trillion_is_all_but_a_process():
    lot, process = (
        hs.plan("p < 2%", at=0.015, power=0.9, false_support=0.05, lot=lot) for lot in (1e12, None)
    )
    assert lot.looks == process.looks
    assert lot.false_support == pytest.approx(process.false_support, rel=1e-6)


@pytest.mark.parametrize("way", [{"allow": 1}, {"trials": 60}, {"power": 0.9, "at": 0.02}])
def test_a_bayesian_plan_for_a_lot_is_judged_by_decide(way):
    result = hs.plan("p <= 7%", lot=100, **way)
    verdicts = [
        figures(next_step(result).replace("EVENTS", str(result.boundary + more)))["verdict"]
        for more in (0, 1)
    ]
    assert verdicts[0] == "supported" != verdicts[1]
    want = stats.hypergeom.cdf(result.boundary, 100, 8, result.trials)
    assert result.false_support == pytest.approx(want)


@pytest.mark.parametrize("so_far", [(0, 0), (1, 2)])
@pytest.mark.parametrize("rule", [{"tau": 0.85, "futility": 0.2}, {"false_support": 0.2}])
def test_looks_at_a_lot_against_every_order(rule, so_far):
    seen, done = so_far
    result = hs.plan("p > 25%", so_far, looks=[4, 7, 10], lot=14, at=0.5, **rule)
    ends = []
    for events in itertools.combinations(range(done, 14), 7 - seen):
        for n, support, refute, futile in result.looks:
            y = seen + sum(each < n for each in events)
            passed = support is not None and y >= support
            if passed or any(stop is not None and y <= stop for stop in (refute, futile)):
                break
        ends.append((passed, n))
    assert result.operating[0][1:] == pytest.approx(np.mean(ends, axis=0))


def test_classical_looks_share_the_risk():
    result = hs.plan("p > 20%", looks=[10, 20, 30], false_support=0.05)
    assert 0.03 < result.false_support <= 0.05


# The settings of tables 1 and 2 in Simon (1989), Controlled Clinical Trials 10:1-10. The figures
# were not checked against the paper. Each is what a plain search of every design of up to 130
# patients gives, with scipy.stats.binom, and `searched` below repeats that for the smaller ones.
# A row has the two rates, alpha and beta; r1/n1, r/n and the mean size of the optimal design; and
# r1/n1 and r/n of the minimax design.
SIMONS_TABLES = """
.05 .25 .10 .10  0/9   2/24   14.5  0/13  2/20
.05 .25 .05 .20  0/9   2/17   12.0  0/12  2/16
.05 .25 .05 .10  0/9   3/30   16.8  0/15  3/25
.10 .30 .10 .10  1/12  5/35   19.8  1/16  4/25
.10 .30 .05 .20  1/10  5/29   15.0  1/15  5/25
.10 .30 .05 .10  2/18  6/35   22.5  2/22  6/33
.20 .40 .10 .10  3/17  10/37  26.0  3/19  10/36
.20 .40 .05 .20  3/13  12/43  20.6  4/18  10/33
.20 .40 .05 .10  4/19  15/54  30.4  5/24  13/45
.30 .50 .10 .10  7/22  17/46  29.9  7/28  15/39
.30 .50 .05 .20  5/15  18/46  23.6  6/19  16/39
.30 .50 .05 .10  8/24  24/63  34.7  7/24  21/53
.40 .60 .10 .10  7/18  22/46  30.2  11/28 20/41
.40 .60 .05 .20  7/16  23/46  24.5  17/34 20/39
.40 .60 .05 .10  11/25 32/66  36.0  12/29 27/54
.50 .70 .10 .10  11/21 26/45  29.0  11/23 23/39
.50 .70 .05 .20  8/15  26/43  23.5  12/23 23/37
.50 .70 .05 .10  13/24 36/61  34.0  14/27 32/53
.60 .80 .10 .10  6/11  26/38  25.4  18/27 24/35
.60 .80 .05 .20  7/11  30/43  20.5  8/13  25/35
.60 .80 .05 .10  12/19 37/53  29.5  15/26 32/45
.70 .90 .10 .10  6/9   22/28  17.8  11/16 20/25
.70 .90 .05 .20  4/6   22/27  14.8  19/23 21/26
.70 .90 .05 .10  11/15 29/36  21.2  13/18 26/32
.05 .20 .10 .10  0/12  3/37   23.5  0/18  3/32
.05 .20 .05 .20  0/10  3/29   17.6  0/13  3/27
.05 .20 .05 .10  1/21  4/41   26.7  1/29  4/38
.10 .25 .10 .10  2/21  7/50   31.2  2/27  6/40
.10 .25 .05 .20  2/18  7/43   24.7  2/22  7/40
.10 .25 .05 .10  2/21  10/66  36.8  3/31  9/55
.20 .35 .10 .10  5/27  16/63  43.6  6/33  15/58
.20 .35 .05 .20  5/22  19/72  35.4  6/31  15/53
.20 .35 .05 .10  8/37  22/83  51.4  8/42  21/77
.30 .45 .10 .10  9/30  29/82  51.4  16/50 25/69
.30 .45 .05 .20  9/27  30/81  41.7  16/46 25/65
.30 .45 .05 .10  13/40 40/110 60.8  27/77 33/88
.40 .55 .10 .10  16/38 40/88  54.5  18/45 34/73
.40 .55 .05 .20  11/26 40/84  44.9  28/59 34/70
.40 .55 .05 .10  19/45 49/104 64.0  24/62 45/94
.50 .65 .10 .10  18/35 47/84  53.0  19/40 41/72
.50 .65 .05 .20  15/28 48/83  43.7  39/66 40/68
.50 .65 .05 .10  22/42 60/105 62.3  28/57 54/93
"""


def searched(p0, p1, alpha, beta, most):
    """Every design that meets both risks, as its mean size, n, n1, r1 and r."""
    k = np.arange(most + 1)
    tables = [
        (stats.binom.pmf(k, k[:, None], p), stats.binom.sf(k - 1, k[:, None], p)) for p in (p0, p1)
    ]
    for n1, n in itertools.combinations(range(1, most + 1), 2):
        still_needed = (k[:n] + 1 - k[: n1 + 1, None]).clip(0)
        risk, power = (
            (exactly[n1, : n1 + 1, None] * at_least[n - n1][still_needed])[::-1].cumsum(axis=0)[
                -2::-1
            ]
            for exactly, at_least in tables
        )
        for r1, r in np.argwhere((risk <= alpha) & (power >= 1 - beta)).tolist():
            yield n1 + tables[0][1][n1, r1 + 1] * (n - n1), n, n1, r1, r


@pytest.mark.parametrize("row", SIMONS_TABLES.strip().splitlines()[:8])
def test_the_table_of_simons_designs_is_what_a_plain_search_finds(row):
    risks, want = row.split()[:4], row.split()[4:]
    designs = list(searched(*map(float, risks), most=50))
    optimal, minimax = min(designs), min(designs, key=lambda each: (each[1], each[0]))
    first, second = ([f"{r1}/{n1}", f"{r}/{n}"] for _, n, n1, r1, r in (optimal, minimax))
    assert [*first, f"{optimal[0]:.1f}", *second] == want


@pytest.mark.parametrize("row", SIMONS_TABLES.strip().splitlines())
def test_simons_designs(row):
    p0, p1, alpha, beta, *optimal, expected, first, second = row.split()
    for kind, want in (("largest", [first, second]), ("expected", optimal)):
        result = hs.plan(
            f"p > {p0}", at=[p1, p0], power=1 - float(beta), false_support=alpha, two_stage=kind
        )
        early, last = result.looks
        assert [f"{early.futile_at}/{early.trials}", f"{last.support_at - 1}/{last.trials}"] == want
    assert result.operating[1].expected_trials == pytest.approx(float(expected), abs=0.06)


@pytest.mark.parametrize(("lot", "cap"), [(None, 16), (30, 30)])
def test_two_stages_against_every_design(lot, cap):
    def exactly(n, rate):
        count = stats.hypergeom(lot, round(rate * lot), n) if lot else stats.binom(n, rate)
        return count.pmf(np.arange(n + 1))

    designs = []
    for first, n in itertools.combinations(range(1, min(cap, 20) + 1), 2):
        early = stats.hypergeom.cdf(np.arange(first)[:, None], n, np.arange(n + 1), first)
        risk, power = ((early * exactly(n, rate)).cumsum(axis=1) for rate in (0.4, 0.1))
        for allowed in np.flatnonzero(((risk <= 0.1) & (power >= 0.85)).any(axis=1)):
            going_on = exactly(first, 0.4)[: allowed + 1].sum()
            designs.append((first + going_on * (n - first), n, first, allowed + 1))
    for kind, order in (("expected", None), ("largest", lambda each: (each[1], each[0]))):
        result = hs.plan(
            "p < 40%", at=0.1, power=0.85, false_support=0.1, two_stage=kind, lot=lot, trials=cap
        )
        early = result.looks[0]
        assert (result.trials, early.trials, early.futile_at) == min(designs, key=order)[1:]


@pytest.mark.parametrize(
    ("so_far", "status", "says"),
    [
        ("3/13", "futile", "gives up as futile with 3 or fewer"),
        ("4/13", "go_on", "run 30 more"),
        ("1/6", "go_on", "run 7 more"),
        ("0/10", "futile", "can no longer pass"),
        ("3/20", "futile", "had already ended"),
        ("8/20", "go_on", "no look at this size"),
        ("12/43", "not_supported", "needed 13 or more"),
        ("13/43", "supported", "Stop, and accept"),
    ],
)
def test_a_look_is_judged_by_its_own_plan(so_far, status, says):
    result = figures(f"plan {so_far} {SIMON}")
    assert (result["status"], result["looks"]) == (status, figures(f"plan {SIMON}")["looks"])
    text = " ".join(howsure(f"plan {so_far} {SIMON}").out.split())
    assert says in text
    assert "decide" not in text
    assert (result["assurance"] == 0) == (status in ("futile", "not_supported"))


@settings(max_examples=30)
@given(
    st.sampled_from(
        [
            {"looks": [10, 20, 30], "max_false_support": 0.03},
            {"looks": [10, 20, 30], "futility": 0.1, "prior": "beta(2, 5)"},
            {"looks": [10, 20, 30], "false_support": 0.05},
            {"power": 0.8, "at": 0.45, "false_support": 0.05},
            {"allow": 15, "false_support": 0.05},
            {"trials": 30, "allow": 19},
        ]
    ),
    st.integers(0, 2),
    st.integers(0, 10),
)
def test_the_next_step_judges_by_the_plan_as_laid_down(options, look, events):
    laid_down = hs.plan("p > 20%", **options)
    n, support, *_ = laid_down.looks[min(look, len(laid_down.looks) - 1)]
    command = next_step(laid_down).replace("EVENTS", str(events)).replace("TRIALS", str(n))
    judged = figures(command)
    assert judged["looks"] == laid_down.to_dict()["looks"]
    if events >= support:
        assert judged["status"] == "supported"
    elif n == laid_down.looks[0].trials:
        assert judged["status"] != "supported"


def test_a_refuting_look_says_so():
    assert hs.plan("p > 20%", "0/20", looks=[10, 20, 30]).status == "refuted"


def test_no_false_pass_is_left_once_the_lot_must_meet_the_claim():
    assert hs.plan("p < 10%", "0/95", trials=98, allow=3, lot=100).false_support == 0


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ("--allow 0 --false-support 5% --tau 0.9", "--tau does not go with --false-support"),
        ("--allow 0 --false-support 95%", "give 5%"),
        ("--trials 9 --allow 0 --false-support 5%", "already fix"),
        ("--trials 9 --allow 9", "every outcome"),
        ("--two-stage expected --at 1% --power 80%", "Add --false-support"),
        ("--two-stage expected --at 1.9% --power 80% --false-support 5%", "500 or fewer"),
        ("--two-stage largest --at 0 --power 80% --false-support 5% --trials 99", "Raise --trials"),
        ("0/200 --allow 0 --false-support 5%", "ends after 149"),
        ("--allow 3 --lot 100", "1 is the most"),
        ("--trials 101 --lot 100", "only 100"),
        ("0/101 --allow 0 --lot 100", "whole lot"),
        ("3/50 --trials 90 --lot 100 --at 1%", "from 3 to 53"),
        ("--power 80% --at 1.6% --lot 100", "is false"),
        ("--looks 2e7,4e7,6e7,8e7 --lot 1e9", "too many"),
        ("--trials 9 --batch 3", "needs --cost-trial"),
    ],
)
def test_refusals(options, says):
    assert says in error_from(f"plan --claim 'p < 2%' {options}")


@pytest.mark.parametrize("aim", [{"at": 0.05}, {"belief": "beta(5, 95)"}])
def test_power_in_a_lot_against_a_scan_of_every_size(aim):
    result, sizes = hs.plan("p < 10%", "1/20", power=0.8, lot=300, **aim), np.arange(20, 301)
    more = (
        stats.hypergeom(280, 14, sizes - 20) if "at" in aim else stats.betabinom(sizes - 20, 6, 114)
    )
    chance = np.nan_to_num(more.cdf(result.design.rule.most_against(sizes) - 1))
    assert result.trials == sizes[chance >= 0.8][0]
    assert result.stable_trials == sizes[chance < 0.8][-1] + 1


def test_simons_own_names_lead_to_the_options():
    assert (
        "his minimax design is largest"
        in howsure(f"plan {SIMON.replace('expected', 'minimax')}").err
    )
