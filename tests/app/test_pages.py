"""What needs no browser."""

import socket
import sys

import pytest
from running import figures, howsure

from howsure.app.answer import answer_for
from howsure.app.pages import PAGES


@pytest.mark.parametrize(
    ("name", "example"), [(page.name, each) for page in PAGES.values() for each in page.examples]
)
def test_each_example_gives_an_answer_and_the_command_for_it(name, example):
    page = PAGES[name]
    answer = answer_for(page, page.opening_values(page.examples[example]), None, {}, 8)
    assert figures(answer.result.call.command().removeprefix("howsure ")) == answer.result.to_dict()


def test_without_the_extra_the_message_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "shiny", None)
    ran = howsure("app")
    assert ran.status == 2
    assert 'pip install ".[app]"' in ran.err


def test_a_port_in_use():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ran = howsure(f"app --no-browser --port {taken.getsockname()[1]}")
    assert ran.status == 2
    assert "--port 0" in ran.err
