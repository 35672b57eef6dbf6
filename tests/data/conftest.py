"""The expected counts in these tests are read off the small tables beside them."""

import importlib
import os

import polars as pl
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
        return error.value.message

    return message


@pytest.fixture
def notes():
    return lambda source, **options: {n.code: n.text for n in count(source, **options).notes}


def heavy(module):
    """CI must run these; elsewhere they may be left uninstalled."""
    if os.environ.get("CI"):
        return importlib.import_module(module)
    return pytest.importorskip(module, reason=f"{module} comes with the extra 'heavy'")


@pytest.fixture(scope="session")
def spark():
    sql = heavy("pyspark.sql")
    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.python.sql.dataFrameDebugging.enabled": "false",
        # These tables are tiny, so compiling and re-planning a query cost more than they save.
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.constraintPropagation.enabled": "false",
        "spark.sql.shuffle.partitions": "1",
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        session = sql.SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    yield session
    session.stop()


@pytest.fixture(
    params=[
        "csv",
        "parquet",
        "polars",
        "polars lazy",
        "pandas",
        "pyarrow",
        "duckdb",
        "duckdb enum",
        "ibis",
        "spark",
    ]
)
def engine(request):
    """Turns a Polars frame into a file, or into this engine's table."""
    if request.param == "spark":
        session = request.getfixturevalue("spark")
        return lambda frame: session.createDataFrame(frame.to_arrow())
    if request.param == "ibis":
        database = heavy("ibis").sqlite.connect()

        def stored(frame):
            rows = frame.with_columns(pl.col(pl.Date).cast(pl.String)).to_pandas()
            rows.to_sql("t", database.con, index=False, if_exists="replace")
            return database.table("t")

        return stored
    if request.param.startswith("duckdb"):
        database = importlib.import_module("duckdb").connect()

        def relation(frame):
            if request.param == "duckdb":
                return database.from_arrow(frame.to_arrow())
            rows = frame.to_pandas(use_pyarrow_extension_array=True)
            texts = [name for name in frame.columns if frame[name].dtype == pl.String]
            return database.from_df(
                rows.astype(dict.fromkeys(texts, object)).astype(dict.fromkeys(texts, "category"))
            )

        return relation
    if request.param in ("csv", "parquet"):
        path = request.getfixturevalue("tmp_path") / f"t.{request.param}"
        return lambda frame: getattr(frame, f"write_{request.param}")(path) or path
    return {
        "polars": pl.DataFrame.clone,
        "polars lazy": pl.DataFrame.lazy,
        "pandas": pl.DataFrame.to_pandas,
        "pyarrow": pl.DataFrame.to_arrow,
    }[request.param]
