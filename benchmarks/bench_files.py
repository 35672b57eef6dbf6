"""A log with 5,000 segments, from the start of the process to its end."""

import polars as pl
from logs import log_file, print_memory, ten_times
from timing import DATA, heading, howsure, process, python, race, seconds

PANDAS = """
import pandas as pd
from scipy import stats
counts = pd.read_{kind}({path!r}).groupby("merchant")["fraud"].agg(["sum", "count"])
posterior = stats.beta(1 + counts["sum"], 1 + counts["count"] - counts["sum"])
print(posterior.cdf(0.02), posterior.mean(), posterior.interval(0.95))
"""
POLARS = """
import polars as pl, scipy.special
counts = pl.scan_{kind}({path!r}).group_by("merchant").agg(pl.col("fraud").sum(), pl.len())
print(counts.collect(engine="streaming"))
"""


def decide(path):
    return howsure, "decide", path, "--outcome", "fraud", "--by", "merchant", "--claim", "p < 2%"


heading("Large files")
for kind, millions, columns in (("csv", 20, 3), ("parquet", 20, 3), ("csv", 5, 20)):
    path = log_file(millions * 10**6, kind, extra_columns=columns - 3)
    task, ours = f"{millions} million rows, {columns} columns, {kind}", process(*decide(path))
    for name, script in (("pandas and SciPy", PANDAS), ("bare Polars", POLARS)):
        peer = python(script.format(kind=kind, path=path))
        race(task, ours, name, peer, repeats=3 if columns == 3 else 1)

# Quotation marks are checked before the rows are read, which takes time of its own.
log = pl.read_parquet(log_file(5 * 10**6, "parquet"))
answer = pl.format('Well, it says "{}".\n\nThat is all I found,\nso f(a,b) = 1.', "id")
for name, rows, style in (
    ("every value quoted", log, "always"),
    ("text that spans lines", log.head(10**6).with_columns(answer=answer), "necessary"),
):
    rows.write_csv(path := str(DATA / "quoted.csv"), quote_style=style)
    peer = python(PANDAS.format(kind="csv", path=path))
    task = f"{rows.height:,} rows of CSV, {name}"
    race(task, process(*decide(path)), "pandas and SciPy", peer, repeats=3)

print()
for kind in ("csv", "parquet"):
    path = log_file(20 * 10**6, kind)
    print_memory(f"20 million rows, {kind}", *decide(path))
    task, command = f"200 million rows in ten files, {kind}", decide(ten_times(path))
    print(f"- {task}: {seconds(process(*command)):.2g} s", flush=True)
    print_memory(task, *command)
