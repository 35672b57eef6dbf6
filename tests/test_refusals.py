"""Bad input that no other test brings: each is refused with its cause."""

from pathlib import Path

import pytest
from matplotlib.figure import Figure
from running import error_from, figures

import howsure as hs

FILES = {
    "log.csv": "day,ok,p,late\n1,1,0.9,\n2,0,0.2,\n2,1,0.4,\n",
    "blank.csv": "q,events,trials\na,,5\nb,,7\n",
    "huge.csv": "events,trials\n0,900000000000\n1,800000000000\n",
    "bare.csv": "1\n0\n0\n1\n",
    "bare-counts.csv": "a,3,100\nb,4,200\n",
}


@pytest.fixture(autouse=True)
def _among_small_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text)
    Path("folder.html").mkdir()


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("plan --allow 1", "--claim is missing. Such as"),
        ("estimate", "No data were given"),
        ("plan --claim 1%<p<3% --allow 1", "needs a one-sided claim"),
        ("estimate 1/9 2/9", "one argument too many"),
        ("estimate 1/9 --out rows.csv", "this result has none"),
        ("estimate 1/9 --report folder.html", "not an ordinary file"),
        ("estimate blank.csv --missing drop", "none is left"),
        ("estimate log.csv --outcome late --item day --missing drop", "none is left"),
        ("estimate bare.csv --outcome 1", "--header to 0"),
        ("estimate bare-counts.csv --events 3 --trials 100", "--header to 0"),
        ("decide 1/9 --claim p<2", "Error: The rate in the claim"),
        ("estimate log.csv --outcome ok --by day --lot nope", "no column 'nope'"),
        ("decide log.csv --outcome ok --by day --claim p<2% --also uniform", "for one rate"),
        ("decide 1/9 --claim p<2% --cost-wrong-support 1e20 --cost-missed-support 1", "far apart"),
        ("compare log.csv --outcome ok", "two or more groups"),
        ("compare A=1/9 2/9", "as a group"),
        ("compare A=1/9 B=2/9 --margin 2", "Did you mean 2%"),
        ("plan 3/9 --claim p<20% --allow 1", "give --allow 3"),
        ("plan 0/9000 --claim p<20% --trials 9001 --max-false-support 1%", "No tau"),
        ("plan-compare --baseline 10% --power 80%", "true rate"),
        ("plan-compare --baseline 10% --at 8% --power 80%", "claim is false"),
        ("plan-compare --baseline 10% --at 11% --power 80% --control-trials 20", "ceiling"),
        ("trend log.csv --outcome ok --order day --item day", "both name"),
        ("monitor huge.csv --claim p<2%", "1e12"),
        ("score log.csv --score p --label p", "same column"),
        ("score log.csv --score p --label late --missing drop --calibrate-on log.csv", "label"),
        ("prior --studies log.csv --outcome ok", "needs --by"),
        ("prior 'history(1/9, weight=2)'", "from 0 to 1"),
        ("prior guess(median=3%)", "below= or above="),
    ],
)
def test_a_command_is_refused_with_its_cause(command, says):
    assert says in error_from(command)


def by_day():
    return hs.count("log.csv", outcome="ok", by="day")


@pytest.mark.parametrize(
    ("call", "says"),
    [
        (lambda: hs.Counts([1, 2], [9]), "one of each"),
        (lambda: hs.Counts("x", 9), "Cannot read 'x'"),
        (lambda: hs.Counts([1, 2], 9, names=["a"]), "one name for each"),
        (lambda: hs.Beta(1, 9).update([1, 2], 9), "one pair"),
        (lambda: hs.Beta(1, 9).cdf(2), "from 0 to 1"),
        (lambda: hs.plan("p < 2%", by_day(), trials=9), "not segments"),
        (lambda: hs.monitor(by_day(), "p < 2%"), "sorted by name"),
        (lambda: hs.trend(by_day()), "which came first"),
        (lambda: hs.estimate("1/9").report(7), "not a file name"),
        (lambda: hs.estimate("1/9").plot("a.png", ax=Figure().subplots()), "not both"),
    ],
)
def test_a_call_is_refused_with_its_cause(call, says):
    with pytest.raises(hs.InputError, match=says):
        call()


def test_the_header_option_settles_a_first_row_that_could_be_data():
    trials = [figures(f"estimate bare.csv --outcome 1 --header {row}")["trials"] for row in (0, 1)]
    assert trials == [4, 3]
