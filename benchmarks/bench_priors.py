"""Building priors."""

import warnings

import matplotlib.style
from timing import heading, median_seconds, race, row, scipy_stats_import

import howsure as hs

EIGHT = "23/107", "12/44", "19/51", "9/39", "39/139", "6/20", "9/78", "10/35"


def main():
    # PreliZ 0.24 looks for a module that matplotlib 3.11 has merged into its parent.
    vars(matplotlib.style).setdefault("core", matplotlib.style)
    warnings.filterwarnings("ignore", module="preliz|pytensor")
    import preliz

    heading("Priors")
    for low, high in ((0.01, 0.06), (0.4, 0.7)):
        race(
            f"between({low}, {high})",
            lambda low=low, high=high: hs.priors.between(low, high, prob=0.9),
            "PreliZ maxent",
            lambda low=low, high=high: preliz.maxent(preliz.Beta(), low, high, 0.9, plot=False),
            goal=10,
            repeats=21,
        )
    imported = scipy_stats_import()
    row(
        "studies, the eight trials",
        median_seconds(lambda: hs.priors.studies(*EIGHT), 11),
        "importing scipy.stats",
        imported,
        goal=10,
    )
    row(
        "studies, updated by data that contradict it",
        median_seconds(lambda: hs.priors.studies(*EIGHT).update(9900, 10_000)),
        "importing scipy.stats",
        imported,
    )
    row(
        "plan-compare --power, with a studies control",
        median_seconds(
            lambda: str(
                hs.plan_compare(0.25, at=0.3, power=0.8, control_prior=hs.priors.studies(*EIGHT))
            )
        ),
        "one second",
        1,
        goal=1,
    )
    many = hs.Counts([k % 17 for k in range(5000)], [100 + k for k in range(5000)])
    row(
        "studies, 5,000 of them",
        median_seconds(lambda: hs.priors.studies(many)),
        "importing scipy.stats",
        imported,
    )


if __name__ == "__main__":
    main()
