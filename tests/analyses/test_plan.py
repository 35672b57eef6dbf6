import itertools
import shlex

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from running import error_from, figures, howsure, words
from scipy import special, stats

import howsure as hs
from howsure.decision.designs.pair_design import PairDesign

claims = st.sampled_from(["p < 2%", "p < 30%", "p > 20%", "p > 90%", "p < 0.0001%"])
priors = st.sampled_from([None, "jeffreys", "beta(3, 97)", "history(9/9)", "robust(beta(8, 2))"])
taus = st.sampled_from([0.3, 0.8, 0.95, 0.999])


def verdicts(trials, claim, **options):
    """`decide`'s verdict at every count."""
    return (
        hs.decide(hs.Counts(np.arange(trials + 1), trials), claim, **options)
        .table["verdict"]
        .to_numpy()
    )


@given(claims, priors, taus, st.sampled_from([1, 12, 300, 10**6, 10**12]))
def test_each_boundary_and_one_past_it_agree_with_decide(claim, prior, tau, trials):
    (look,) = hs.plan(claim, trials=trials, prior=prior, tau=tau).looks
    worse = 1 if "<" in claim else -1
    for count, step, verdict in (
        (look.support_at, worse, "supported"),
        (look.refute_at, -worse, "refuted"),
    ):
        past = (0 if step > 0 else trials) if count is None else count + step
        assert (
            count is None
            or hs.decide((count, trials), claim, prior=prior, tau=tau).verdict == verdict
        )
        assert (
            not 0 <= past <= trials
            or hs.decide((past, trials), claim, prior=prior, tau=tau).verdict != verdict
        )


@given(claims, priors, taus, st.integers(0, 5))
def test_allow_gives_the_fewest_trials(claim, prior, tau, allow):
    def verdict(trials):
        events = allow if "<" in claim else trials - allow
        return hs.decide((events, trials), claim, prior=prior, tau=tau).verdict

    trials = hs.plan(claim, allow=allow, prior=prior, tau=tau).trials
    assert verdict(trials) == "supported"
    assert trials == allow or verdict(trials - 1) != "supported"


def test_the_90_90_demonstration():
    plain = hs.plan("p > 90%", allow=0, tau=0.9)
    assert (plain.trials, plain.classical_trials, plain.assurance) == (21, 22, None)
    assert "Run 21 trials" in words(plain)
    strict = hs.plan("p > 90%", allow=0, tau=0.9, max_false_support="10%")
    assert (strict.trials, strict.false_support) == (22, pytest.approx(0.9**22))
    (command,) = (block.call.words() for block in strict.view().answer if hasattr(block, "call"))
    gate = shlex.join([*command[1:], "--gate"])
    assert howsure(gate.replace("EVENTS/22", "22/22")).status == 0
    assert howsure(gate.replace("EVENTS/22", "21/21")).status == 3


@pytest.mark.parametrize(
    "design", [{"trials": 300}, {"looks": [50, 100, 200]}, {"power": 0.8, "at": 0.4}, {"allow": 4}]
)
def test_raising_tau_meets_the_cap_and_no_more(design):
    capped = hs.plan("p > 30%", max_false_support=0.01, tau=0.9, **design)
    assert capped.false_support <= 0.01
    assert hs.plan("p > 30%", tau=capped.tau, **design).looks == capped.looks
    assert hs.plan("p > 30%", tau=1 - 1.5 * (1 - capped.tau), **design).false_support > 0.01


@pytest.mark.parametrize(
    ("claim", "options"),
    [
        ("p < 2%", {"at": 0.01, "prior": "beta(3, 97)", "tau": 0.9}),
        ("p > 50%", {"at": 0.56}),
        ("p > 90%", {"at": 0.96, "data": "18/20"}),
        ("p < 80%", {"at": 0.74, "prior": "robust(beta(7, 3))"}),
        ("p > 30%", {"belief": "beta(40, 60)"}),
        ("p > 30%", {"belief": "beta(40, 60)", "data": "3/10"}),
    ],
)
def test_power_against_a_scan_of_every_size(claim, options):
    result = hs.plan(claim, power=0.8, **options)
    seen, done = result.so_far.values()
    sizes = np.arange(max(done, 1), 1500)
    rule = result.design.rule
    against = rule.most_against(sizes)
    more = sizes - done
    future = (
        stats.binom(more, options["at"])
        if "at" in options
        else stats.betabinom(more, 40 + seen, 60 + done - seen)
    )
    chance = future.cdf(against - seen) if "<" in claim else future.sf(sizes - against - seen - 1)
    assert result.trials == sizes[chance >= 0.8][0]
    assert result.stable_trials == sizes[chance < 0.8][-1] + 1


@pytest.mark.parametrize(
    ("options", "ceiling"),
    [({"at": "3%"}, "0%"), ({"at": "2%"}, "5%"), ({"prior": "beta(10, 490)"}, "54.1%")],
)
def test_a_power_out_of_reach_is_refused_with_its_ceiling(options, ceiling):
    with pytest.raises(hs.InputError, match=f"ceiling.*{ceiling}"):
        hs.plan("p < 2%", power=0.8, **options)


@pytest.mark.parametrize("so_far", [(0, 0), (1, 3)])
@pytest.mark.parametrize("futility", [None, 0.15])
@pytest.mark.parametrize(("claim", "prior"), [("p > 30%", None), ("p < 50%", "robust(beta(2, 6))")])
def test_looks_against_every_possible_sequence(claim, prior, futility, so_far):
    looks, tau, (seen, done) = [4, 7, 10, 14], 0.85, so_far
    table = {n: verdicts(n, claim, prior=prior, tau=tau) for n in looks}

    def hope(events, trials):
        belief = hs.estimate((events, trials), prior=prior).posterior
        more = np.arange(looks[-1] - trials + 1)
        chances = sum(
            w * stats.betabinom.pmf(more, more[-1], a, b) for w, a, b in belief.components
        )
        return chances @ (table[looks[-1]][events + more] == "supported")

    futile = {(y, n): futility and hope(y, n) < futility for n in looks for y in range(n + 1)}
    support = expected = assurance = 0
    for outcomes in itertools.product((0, 1), repeat=looks[-1] - done):
        for n in looks:
            y = seen + sum(outcomes[: n - done])
            if table[n][y] != "undecided" or futile[y, n]:
                break
        hits, misses = sum(outcomes), len(outcomes) - sum(outcomes)
        chance, a, b = 0.4**hits * 0.6**misses, 3 + seen, 4 + done - seen
        expected += chance * n
        if table[n][y] == "supported":
            support += chance
            assurance += special.beta(a + hits, b + misses) / special.beta(a, b)
    result = hs.plan(
        claim,
        so_far,
        looks=looks,
        prior=prior,
        tau=tau,
        futility=futility,
        at=0.4,
        belief="beta(3, 4)",
    )
    assert (*result.operating[0], result.assurance) == pytest.approx(
        (0.4, support, expected, assurance)
    )


def test_large_looks_against_a_forward_convolution():
    result = hs.plan("p < 2%", looks=[20_000, 50_000, 100_000], at=0.019)
    mass, done, support = np.ones(1), 0, 0
    for look in result.looks:
        mass = np.convolve(mass, stats.binom.pmf(np.arange(3000), look.trials - done, 0.019))[:3000]
        support += mass[: look.support_at + 1].sum()
        mass[: look.support_at + 1] = mass[look.refute_at :] = 0
        done = look.trials
    assert result.operating[0].support == pytest.approx(support, rel=1e-9)


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ("", "--allow"),
        ("--allow 0 --looks 5,9", "one of"),
        ("--looks 20,10", "larger"),
        ("--trials 9 --futility 10%", "--looks"),
        ("--power 80%", "--at"),
        ("3/50 --trials 40", "50"),
        ("--allow 100000000000", "1e12"),
        ("--looks 100000000000,200000000000", "too many"),
    ],
)
def test_designs_that_cannot_be_planned(options, says):
    assert says in error_from(f"plan --claim 'p < 2%' {options}")


@settings(max_examples=12)
@given(
    st.sampled_from([None, "jeffreys"]),
    st.sampled_from([None, "robust(beta(4, 12))"]),
    st.sampled_from([0, 0.1, -0.15]),
    st.sampled_from(["higher", "lower"]),
)
def test_two_groups_against_compare_at_every_outcome(prior, control_prior, margin, better):
    options = {
        "prior": prior,
        "control_prior": control_prior,
        "margin": margin,
        "better": better,
        "tau": 0.8,
    }
    passes = np.array(
        [
            [
                each.verdict == "supported"
                for each in hs.compare(
                    hs.Counts([y, *range(13)], [7, *[12] * 13]), **options
                ).contrasts
            ]
            for y in range(8)
        ]
    )
    null = 0.3 + margin * (1 if better == "higher" else -1)
    want = [
        stats.binom.pmf(range(8), 7, 0.3) @ passes @ stats.binom.pmf(range(13), 12, rate)
        for rate in (0.45, null)
    ]
    result = hs.plan_compare(0.3, at=0.45, trials=12, control_trials=7, **options)
    assert [result.operating[0].support, result.false_support] == pytest.approx(want, rel=1e-10)


@pytest.mark.parametrize(
    ("baseline", "trials", "options"),
    [
        (0.02, 250_000, {}),
        (0.5, 3000, {"margin": -0.02}),
        (0.1, 900, {"better": "lower", "control_trials": 2500}),
        (0.3, 400, {"control_prior": "robust(beta(30, 70))"}),
    ],
)
def test_the_interpolated_boundary_is_the_exact_one(baseline, trials, options, monkeypatch):
    quick = hs.plan_compare(baseline, trials=trials, **options).design.boundary[1]
    monkeypatch.setattr(PairDesign, "_interpolated", lambda self, counts: None)
    assert (quick == hs.plan_compare(baseline, trials=trials, **options).design.boundary[1]).all()


@pytest.mark.parametrize(("baseline", "at"), [(0.5, 0.75), (0.1, 0.3)])
def test_two_group_power_against_a_scan_of_every_size(baseline, at):
    found = hs.plan_compare(baseline, at=at, power=0.8).trials
    power = [
        hs.plan_compare(baseline, at=at, trials=n).operating[0].support for n in range(1, found + 1)
    ]
    assert max(power[:-1]) < 0.8 <= power[-1]


def test_a_web_sized_test_matches_the_normal_approximation():
    normal = (
        (stats.norm.ppf(0.95) + stats.norm.ppf(0.8)) ** 2 * (0.02 * 0.98 + 0.021 * 0.979) / 0.001**2
    )
    result = figures("plan-compare --baseline 2% --at 2.1% --power 80%")
    assert result["trials"] == pytest.approx(normal, rel=1e-3)
    assert result["false_support"] == pytest.approx(0.05, rel=1e-2)


def test_a_large_boundary_asks_the_rule_at_few_counts(monkeypatch):
    """Interpolation changes no answer, so only the work that it saves can show that it is on."""
    asked, needed = [], PairDesign._needed
    monkeypatch.setattr(
        PairDesign,
        "_needed",
        lambda self, control, *rest: asked.append(len(control)) or needed(self, control, *rest),
    )
    counts, _ = hs.plan_compare(0.02, trials=250_000).design.boundary
    assert 0 < sum(asked) < len(counts) / 4


@pytest.mark.parametrize("more", [{"power": 0.5}, {"power": 0.8, "at": 0.015, "lot": 100_000}])
def test_a_search_that_would_take_minutes_is_refused(more):
    prior = hs.priors.mix(*(0.005 * hs.Beta(20 + 3 * i, 20_000) for i in range(200)))
    with pytest.raises(hs.InputError, match="fewer components"):
        hs.plan("p < 2%", prior=prior, max_false_support=0.01, **more)
