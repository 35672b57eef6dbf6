"""The expected counts in these tests are read off the small tables beside them."""

import pytest

from howsure.data.counting.count import count
from howsure.errors import InputError


@pytest.fixture
def save(tmp_path):
    def write(content, name="t.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write


@pytest.fixture
def counted():
    """Counts as {segment: (events, trials)}, or (events, trials)."""

    def read(source, **options):
        counts = count(source, **options)
        if not counts.segmented:
            return counts.events, counts.trials
        pairs = zip(counts.events.tolist(), counts.trials.tolist(), strict=True)
        return dict(zip(counts.names, pairs, strict=True))

    return read


@pytest.fixture
def refusal():
    def message(source, read=count, **options):
        with pytest.raises(InputError) as error:
            read(source, **options)
        return str(error.value)

    return message


@pytest.fixture
def notes():
    return lambda source, **options: {n.code: n.text for n in count(source, **options).notes}
