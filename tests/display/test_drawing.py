import shutil
import subprocess

import matplotlib
import pytest

import howsure as hs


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
