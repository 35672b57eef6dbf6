"""The expected confusion matrix of many scores, a large file of them, and recalibration."""

import numpy as np
from logs import log_file, print_memory, ten_times
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import confusion_matrix
from timing import DATA, heading, howsure, process, python, race, seconds

import howsure as hs

SCORES = np.random.default_rng(0).beta(0.5, 3, 5_000_000)
PANDAS = """
import numpy as np, pandas as pd
scores = pd.read_csv({path!r}, usecols=["score"])["score"]
print(np.where(scores >= 0.25, 1 - scores, scores).mean())
"""


def ours():
    return hs.score(SCORES, threshold=0.25).to_dict()


def weighted_confusion():
    """Each case counts once as an event and once as a non-event, weighted by its score."""
    truth = np.repeat([True, False], len(SCORES))
    weights = np.concatenate([SCORES, 1 - SCORES])
    return confusion_matrix(truth, np.tile(SCORES >= 0.25, 2), sample_weight=weights)


def promised_over_true(seed):
    """Calibrated scores with about 25 events in 5,000, recalibrated by us and by scikit-learn."""
    rng = np.random.default_rng(seed)
    earlier, later = rng.beta(0.5, 99.5, (2, 5000))
    labels = rng.random(5000) < earlier
    own = hs.score(later, calibrate_on=(earlier, labels)).calibration(later)
    peer = IsotonicRegression(out_of_bounds="clip").fit(earlier, labels).predict(later)
    return own.sum() / later.sum(), peer.sum() / later.sum()


expected = ours()["expected"]
np.testing.assert_allclose(
    [expected[k] for k in ("tn", "fp", "fn", "tp")], weighted_confusion().flat
)

heading("Scored cases")
race("5 million scores", ours, "scikit-learn", weighted_confusion)
path = log_file(20_000_000, "csv", scored=True)
command = howsure, "score", path, "--threshold", "0.25"
race(
    "20 million rows, csv",
    process(*command),
    "pandas",
    python(PANDAS.format(path=path)),
    repeats=3,
)

print()
own, peer = np.mean([promised_over_true(seed) for seed in range(200)], axis=0)
print(
    f"- Rare scores, recalibrated, promise {own:.2f} times their events; scikit-learn's {peer:.2f}"
)
tenfold = process(howsure, "score", ten_times(path), "--threshold", "0.25")
print(f"- 200 million rows in ten files: {seconds(tenfold):.2g} s", flush=True)
print_memory("20 million rows", *command)
everything = "--label", "fraud", "--by", "merchant", "--out", str(DATA / "decisions.parquet")
print_memory("the same with --label, --by and --out", *command, *everything)
