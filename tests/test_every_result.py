"""Every kind of result, through every kind of output."""

import hashlib
import html
import json
import pickle
import re
import shlex
from base64 import b64decode
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from every_result import EVERY_RESULT, HOSTILE, LOG
from matplotlib.figure import Figure
from running import figures, howsure

import howsure as hs


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_log(tmp_path, monkeypatch):
    LOG.write_csv(tmp_path / "log.csv")
    monkeypatch.chdir(tmp_path)


def recorded(report, label):
    return html.unescape(re.search(f"<dt>{label}</dt><dd>(.*?)</dd>", report)[1])


@pytest.mark.parametrize("command", EVERY_RESULT)
def test_text_json_notebook_chart_and_report(command, tmp_path):
    style = dict(matplotlib.rcParams)
    ran = howsure(f"{command} --plot chart.svg --report report.html")
    assert ran.status == 0, ran.err
    assert "\x1b" not in ran.out
    assert max(map(len, ran.out.splitlines())) <= 80
    ElementTree.parse(tmp_path / "chart.svg")

    report = (tmp_path / "report.html").read_text()
    assert "<script" not in report
    assert all(
        address.startswith("data:") for address in re.findall(r'(?:src|href)="([^"]*)', report)
    )
    for image in re.findall(r'base64,([^"]+)" alt="[^"]{20}', report):
        assert not list(ElementTree.fromstring(b64decode(image)).iterfind(".//{*}script"))
    assert (
        report.index('class="hs-headline')
        < report.index("<img")
        < report.index("What this assumes")
    )
    if "log.csv" in command:
        assert (
            recorded(report, "SHA-256")
            == hashlib.sha256((tmp_path / "log.csv").read_bytes()).hexdigest()
        )

    # The report's own command and call give the same figures again.
    want = figures(command)
    assert figures(recorded(report, "Command").removeprefix("howsure ")) == want
    result = eval(recorded(report, "Python"), {"hs": hs})
    assert json.loads(result.to_json()) == want
    assert (want["schema"], want["version"]) == (1, hs.__version__)
    assert all(hasattr(result, key) for key in want)
    assert str(result) == ran.out.rstrip("\n")
    assert html.escape(
        result.view().headline.text[:20], quote=False
    ) in result._repr_html_().replace("&#39;", "'")
    ax = Figure().subplots()
    assert result.plot(ax=ax) is ax
    assert ax.get_title()
    assert dict(matplotlib.rcParams) == style


@pytest.mark.parametrize(("kind", "start"), [("png", b"\x89PNG"), ("PDF", b"%PDF")])
def test_chart_formats(kind, start, tmp_path):
    hs.compare({HOSTILE: "1/9", "日本": "2/9"}).plot(f"chart.{kind}")
    assert (tmp_path / f"chart.{kind}").read_bytes().startswith(start)


def test_a_call_from_python_is_recorded_as_a_command():
    counts = hs.count("log.csv", outcome="ok", event=0, by="shop")
    LOG.select("ok").write_csv("plain.csv")
    for result in (
        hs.decide(counts, "p < 50%", prior=hs.Beta(3, 7), tau=0.9),
        hs.estimate((7, 400), prior=(1, 3)),
        hs.compare({"A": (1, 9), "B": "2/9"}, margin=-0.01),
        hs.plan("p > 20%", looks=[10, 20], at=[0.2, 0.4]),
        hs.monitor([(1, 200), [0, 200]], "p < 2%"),
        hs.plan(
            "p > 20%", hs.count("plain.csv", outcome="ok"), trials=200, at=np.array([0.2, 0.4])
        ),
    ):
        again = figures(shlex.join(result.call.words()[1:]))
        assert again | {"notes": []} == result.to_dict() | {"notes": []}
        assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()
    for only_python in (
        hs.estimate(LOG, outcome="ok"),
        hs.estimate([0, 1, 1]),
        hs.score([0.1], label=[0]),
    ):
        assert only_python.call.command() is None


def test_a_report_does_not_vouch_for_a_file_that_has_changed(tmp_path):
    result = hs.estimate("log.csv", outcome="ok")
    (tmp_path / "log.csv").write_text("ok\n1\n")
    assert "changed" in recorded(result.to_html(), "SHA-256")
