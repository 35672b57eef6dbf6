"""Rules about the source that import-linter cannot state, and the docstrings' examples."""

import ast
import doctest
import inspect
from pathlib import Path

import pytest

import howsure as hs

SOURCE = Path(hs.__file__).parent
PUBLIC = [
    *(getattr(hs, name) for name in hs.__all__ if inspect.isfunction(getattr(hs, name))),
    *(getattr(hs.priors, name) for name in hs.priors.__all__),
    hs.Beta,
    hs.Counts,
]


def test_each_folder_can_be_taken_in_at_a_glance():
    folders = {path.parent for path in SOURCE.rglob("__init__.py")}
    sizes = {each.name: len(list(each.glob("[!_]*.py"))) for each in folders}
    assert {name: size for name, size in sizes.items() if size > 16} == {}


def test_views_read_only_public_names():
    views = [
        path for path in SOURCE.glob("analyses/*/*.py") if path.stem.endswith(("view", "charts"))
    ]
    private = [
        f"{path.parent.name}/{path.name}: {node.attr}"
        for path in views
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Attribute) and node.attr.startswith("_")
    ]
    assert len(views) > 8
    assert private == []


@pytest.mark.parametrize("function", PUBLIC, ids=lambda each: each.__name__)
def test_each_public_function_has_an_example_that_runs(function):
    example = doctest.DocTestParser().get_doctest(function.__doc__, {"hs": hs}, "", None, 0)
    failed, tried = doctest.DocTestRunner().run(example)
    assert tried
    assert not failed
