"""Building priors."""

import warnings

import matplotlib.style
from timing import heading, median_seconds, race

import howsure as hs

EIGHT = "23/107", "12/44", "19/51", "9/39", "39/139", "6/20", "9/78", "10/35"


def contradicted():
    return hs.priors.studies(*EIGHT).update(9900, 10_000)


def planned():
    return str(hs.plan_compare(0.25, at=0.3, power=0.8, control_prior=hs.priors.studies(*EIGHT)))


def many_studies(count):
    counts = hs.Counts([k % 17 for k in range(count)], [100 + k for k in range(count)])
    return lambda: hs.priors.studies(counts)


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
            repeats=21,
        )
    print()
    for task, work, repeats in (
        ("studies, the eight trials", lambda: hs.priors.studies(*EIGHT), 11),
        ("the same, updated by data that contradict it", contradicted, 5),
        ("plan-compare --power, with the same as the control's prior", planned, 3),
        ("studies, 5,000 of them", many_studies(5000), 3),
        ("studies, 50,000 of them", many_studies(50_000), 1),
    ):
        print(f"- {task}: {1000 * median_seconds(work, repeats):,.0f} ms", flush=True)


if __name__ == "__main__":
    main()
