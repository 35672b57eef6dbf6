import pytest

from howsure.data.counting.count import counts_in
from howsure.data.counting.sampling.design import Control
from howsure.data.counting.trials import open_trials


@pytest.fixture
def count_groups():
    """Counts as `compare` reads them."""

    def read(data, control=None, better=None, **options):
        with open_trials(data, options) as selection:
            return counts_in(selection, Control(control, better))

    return read
