import howsure
from howsure.cli.options import Data, Interval, Level, Prior, Reading, given
from howsure.cli.output import TableOutput, show


def estimate(
    data: Data,
    /,
    *,
    prior: Prior = None,
    level: Level = None,
    interval: Interval = None,
    reading: Reading | None = None,
    output: TableOutput | None = None,
) -> None:
    """What is the rate?

    Example: howsure estimate 6/9 --prior "history(5/6)"

    Example: howsure estimate payments.csv --outcome fraud --by merchant --prior pooled
    """
    show(
        howsure.estimate(data, **given(reading, prior=prior, level=level, interval=interval)),
        output,
    )
