"""The marker, in pytest processes of its own."""

import re
import subprocess
import sys
import textwrap
from xml.etree import ElementTree

import pytest

import howsure as hs

MARKED = """
import asyncio, itertools, pytest

ticks, wide, narrow = itertools.count(), [], []

@pytest.fixture(scope="module")
def shared():
    wide.append(1)
    yield
    assert len(wide) == 1

@pytest.fixture
def fresh():
    narrow.append(1)
    return []

@pytest.fixture
def breaks_afterwards():
    yield
    raise OSError("left a mess")

@pytest.mark.howsure("p > 90%")
def test_sound(shared, fresh):
    assert not fresh
    fresh.append(1)

@pytest.mark.howsure("p > 90%")
def test_flaky(shared):
    tick = next(ticks)
    if tick == 0:
        raise KeyError("rare")
    assert tick % 2, "the usual trouble"

@pytest.mark.parametrize("every", [1000, 9])
@pytest.mark.howsure("p > 85%", tau=0.9, max_trials=60)
def test_some(every, counts={}):
    counts[every] = counts.get(every, 0) + 1
    assert counts[every] % every

@pytest.mark.asyncio
@pytest.mark.howsure("p > 50%")
async def test_async():
    await asyncio.sleep(0)

class TestMethods:
    @pytest.mark.howsure("p > 50%")
    def test_new_self(self):
        assert not vars(self)
        self.used = True

@pytest.mark.howsure("p > 50%")
def test_teardown(breaks_afterwards):
    pass

@pytest.mark.howsure("p > 50%")
def test_skips(calls=[]):
    calls.append(1)
    if len(calls) == 2:
        pytest.skip("no key")

@pytest.mark.howsure("p > 99%", max_trials=20)
def test_too_few():
    pass

@pytest.mark.howsure("p > 90%", trials=20)
def test_mistyped():
    pass

def test_plain():
    pass
"""


def run_pytest(folder, source, *options):
    (folder / "test_it.py").write_text(textwrap.dedent(source))
    command = [sys.executable, "-m", "pytest", "--strict-markers", "--junitxml=out.xml", *options]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("options", [[], ["-n", "2"]], ids=["alone", "xdist"])
def test_marked_tests_are_rerun_and_reported_once(options, tmp_path):
    ran = run_pytest(tmp_path, MARKED, *options)
    cases = list(ElementTree.parse(tmp_path / "out.xml").iter("testcase"))
    ends = {
        case.get("name"): [each for each in case if each.tag in ("failure", "error", "skipped")]
        for case in cases
    }
    assert len(cases) == len(ends)
    assert {name: [each.tag for each in found] for name, found in ends.items()} == {
        "test_sound": [],
        "test_flaky": ["failure"],
        "test_some[1000]": [],
        "test_some[9]": ["failure"],
        "test_async": [],
        "test_new_self": [],
        "test_teardown": ["failure"],
        "test_skips": ["skipped"],
        "test_too_few": ["error"],
        "test_mistyped": ["error"],
        "test_plain": [],
    }, ran.stdout
    flaky = ends["test_flaky"][0].text
    assert ("Refuted after" in flaky, "usual trouble" in flaky) == (True, True)
    assert "KeyError: 'rare'" not in flaky
    assert "could support the claim from here" in ends["test_some[9]"][0].text
    assert int(re.match(r"\d+ of (\d+)", ends["test_some[9]"][0].text)[1]) < 60
    assert "even a perfect run takes" in ends["test_too_few"][0].text
    stop = hs.monitor([1] * 200, "p > 90%").stopped_at
    summary = f"{stop} of {stop} passed (100%); p > 90% is supported"
    assert f"test_it.py::test_sound: {summary}" in ran.stdout
    assert summary in {each.get("value") for case in cases for each in case.iter("property")}


def test_unused_it_imports_nothing_heavy(tmp_path):
    source = """
    import sys
    def test_imports():
        assert "howsure.pytest_plugin" in sys.modules
        assert not {"numpy", "scipy", "polars"} & set(sys.modules)
    """
    ran = run_pytest(tmp_path, source, "--disable-plugin-autoload", "-p", "howsure")
    assert ran.returncode == 0, ran.stdout
