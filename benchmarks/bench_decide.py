"""One rate: whole commands, and calls from Python."""

from scipy import stats
from timing import heading, howsure, process, python, race

import howsure as hs

SCIPY_SCRIPT = (
    "from scipy.stats import beta; print(beta.cdf(0.02, 10, 490), beta.interval(0.95, 10, 490))"
)
PEER = "script: scipy.stats cdf and interval"
FRAUD = "--claim", "p < 2%", "--tau", "0.9"


def repeated(work):
    return lambda: [work() for _ in range(100)]


def main():
    heading("One rate, whole process")
    script = python(SCIPY_SCRIPT)
    race(
        "decide 7/400, beta(3, 97)",
        process(howsure, "decide", "7/400", *FRAUD, "--prior", "beta(3, 97)"),
        PEER,
        script,
        repeats=11,
    )
    for task, words in {
        "decide, 1e12 trials, robust prior": (
            "decide",
            "20000100000/1000000000000",
            *FRAUD,
            "--prior",
            "robust(beta(3, 97))",
        ),
        "estimate 6/9": ("estimate", "6/9", "--prior", "history(5/6)"),
        "prior between(1%, 6%)": ("prior", "between(1%, 6%)", "--trials", "400"),
        "compare, 2 groups": ("compare", "A=100/1000", "B=120/1000"),
        "plan --allow 1": ("plan", "--claim", "p > 90%", "--allow", "1"),
        "plan-compare, 10% against 12%": (
            "plan-compare",
            "--baseline",
            "10%",
            "--at",
            "12%",
            "--power",
            "80%",
        ),
        "monitor, 3 batches": ("monitor", "1/200", "0/200", "2/200", *FRAUD),
        "score, 3 scores": ("score", "0.1", "0.4", "0.9"),
    }.items():
        race(task, process(howsure, *words), PEER, script)

    heading("One rate, 100 calls from Python")
    for events, trials in ((7, 400), (2 * 10**7, 10**9)):

        def peer(a=events + 3, b=trials - events + 97):
            return stats.beta.cdf(0.02, a, b), stats.beta.interval(0.95, a, b)

        for prior in (hs.Beta(3, 97), hs.priors.robust(hs.Beta(3, 97))):

            def ours(data=(events, trials), prior=prior):
                result = hs.decide(data, "p < 2%", prior=prior)
                return result.probability, result.verdict, result.lower, result.upper

            kind = "Beta" if len(prior.components) == 1 else "robust"
            race(
                f"verdict and interval, {events}/{trials}, {kind}",
                repeated(ours),
                "scipy.stats cdf and interval, one Beta",
                repeated(peer),
            )


if __name__ == "__main__":
    main()
