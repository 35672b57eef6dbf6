"""Markdown, read back by markdown-it with GitHub's tables turned on."""

import re
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from running import howsure

import howsure as hs
from howsure.display.blocks import Facts, Headline, Table, Text, View
from howsure.display.markdown import as_markdown

PIECES = [*"\\`*_[]()<>|&~$#@!-+=:. 1a", "**", "<b>", "&amp;", "1. ", "http://a.com", "www.a.com"]
PIECES += ["@ann", "#12", "a@b.com", "![x](y)", "---", "    ", ":smile:"]


def rendered(markdown):
    return ElementTree.fromstring(
        f"<all>{MarkdownIt().enable(['table', 'strikethrough']).render(markdown)}</all>"
    )


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join).filter(str.strip))
def test_users_text_stays_text(text):
    blocks = [Text(text), Facts([("Name", text)]), Table(["Name", "n"], [(text, "1")])]
    page = rendered(as_markdown(View(text, Headline(f"Is {text} so?"), list, answer=blocks)))
    tags = [each.tag for each in page.iter()]
    assert " ".join(tags) == "all h3 p strong p ul li strong table thead tr th th tbody tr td td"
    for shown in (page[0].text, page[2].text, page.find(".//td").text):
        assert shown.replace("\N{ZERO WIDTH SPACE}", "") == text.strip()
        assert not re.search(r"[@#:][\w/]|www\.", shown)


def test_the_command_prints_the_results_markdown_and_still_gates(tmp_path):
    report = tmp_path / "report.html"
    ran = howsure(
        f"decide 7/400 --claim p<2% --markdown --title 'Fraud <May>' --gate --report {report}"
    )
    result = hs.decide("7/400", "p < 2%")
    assert (ran.status, ran.out) == (3, result.to_markdown(title="Fraud <May>") + "\n")
    page = rendered(ran.out)
    assert page[0].text == "Fraud <May>"
    assert page.find("pre/code").text.startswith("howsure plan 7/400")
    assert "Bayes factor" in "".join(page.find("details").itertext())
    assert "<h1>Fraud &lt;May&gt;</h1>" in report.read_text("utf-8")
    assert result.view("Fraud").charts()[0].title.startswith("Fraud. Undecided")


def test_a_long_table_is_cut_to_fit_a_comment():
    markdown = hs.estimate(hs.Counts([1] * 500, 9)).to_markdown()
    assert "And 150 more." in markdown
    assert len(markdown) < 65_536


@pytest.mark.parametrize("pair", ["--brief --details", "--json --markdown"])
def test_formats_that_contradict_each_other_are_refused(pair):
    assert howsure(f"estimate 1/9 {pair}").status == 2
