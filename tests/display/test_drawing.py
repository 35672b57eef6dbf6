import re
import shutil
import subprocess

import matplotlib
import pytest

import howsure as hs
from howsure.display.chart import Axis, Chart
from howsure.display.drawing import as_image


def saved(path, name="north"):
    hs.compare({name: "3/100", "b": "9/100"}).plot(path)
    return path.read_bytes()


@pytest.mark.parametrize("kind", ["png", "svg"])
def test_the_users_style_stays_out_of_a_saved_chart(tmp_path, kind):
    plain = saved(tmp_path / f"a.{kind}")
    style = {"axes.facecolor": "black", "font.family": "serif", "savefig.bbox": "tight"}
    with matplotlib.rc_context(style):
        assert saved(tmp_path / f"b.{kind}") == plain
        assert matplotlib.rcParams["axes.facecolor"] == "black"


def test_chinese_names_are_drawn(tmp_path):
    if not (shutil.which("fc-list") and subprocess.check_output(["fc-list", ":lang=zh"])):
        pytest.skip("No Chinese font is installed.")
    # As boxes, the two names would look the same.
    assert saved(tmp_path / "a.png", "北京") != saved(tmp_path / "b.png", "上海")


def test_a_warning_is_drawn_once_and_ticks_have_no_exponent():
    tiny = (
        Axis("Rate", kind="rate", limits=(0, 4e-9)),
        Axis("Cost", kind="number", limits=(0, 5e-5)),
    )
    chart = Chart("Supported", *tiny, [], "", warning="The rate is rising.")
    texts = re.findall(r">([^<>]+)</text>", as_image([chart, chart], "svg").decode())
    assert texts.count("The rate is rising.") == 1
    assert {"2 per billion", "0.00002"} <= set(texts)
