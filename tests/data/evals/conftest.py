import os

import pytest

from howsure.data.readers.formats import read_files
from howsure.data.readers.local import Workspace, locate


@pytest.fixture
def opened():
    """The table of a file or pattern, in which `wanted` are named by options."""

    def read(source, *wanted):
        workspace = Workspace("'t'")
        paths, _ = locate(os.fspath(source), workspace)
        named = [("by", name) for name in wanted]
        return read_files(paths, named, workspace, sheet=None, encoding=None, partitioned=False)

    return read


@pytest.fixture
def cells(opened):
    """The rows of the named columns."""

    def read(source, *names):
        table = opened(source, *names)
        keys = [table.keys[table.names.index(name)] for name in names]
        return table.rows(keys).select(keys).collect().rows()

    return read
