"""Real Spark, with two executors on loopback, against the embedded engine."""

import shutil
import sys
from dataclasses import replace

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

import kbeval
from benchmarks import case_study_data, compared_arms, event_streams, ordinary_experiments
from kbeval.data.engines.draws import with_draw
from kbeval.data.engines.duck import start_duck
from kbeval.data.engines.spark import start_spark
from kbeval.data.opening import open_log
from kbeval.data.options import Join, Reading
from kbeval.data.planner.groups import Grouping
from kbeval.data.planner.planner import Planner
from kbeval.data.types import forms, time_forms
from kbeval.model.errors import KbevalError
from kbeval.model.roles import Input, Kind, Role
from kbeval.rules.arguments import parse_filter, parse_sources
from kbeval.rules.loading import parse_rules
from kbeval.simulate import candidate, candidate_worlds, launch, launch_worlds
from kbeval.simulate.writing import write_log
from tests import awkward

pytest.importorskip("pyspark", reason="the extra `spark` is not installed")
pytestmark = pytest.mark.xdist_group("spark")  # one cluster for the whole file
ZONE = "America/New_York"


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    from pyspark.sql import SparkSession

    if not shutil.which("java"):
        pytest.skip("Spark needs Java")
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.session.timeZone": ZONE,
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1",
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        session = SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings)
        with session.getOrCreate() as running:
            yield running


@pytest.fixture(params=["true", "false"], ids=["ansi", "lenient"])
def any_mode(spark, request):
    """The session as callers may have set it."""
    mode = {
        "spark.sql.ansi.enabled": request.param,
        "spark.sql.timestampType": "TIMESTAMP_LTZ" if request.param == "true" else "TIMESTAMP_NTZ",
    }
    for key, value in mode.items():
        spark.conf.set(key, value)
    yield spark
    assert {key: spark.conf.get(key) for key in mode} == mode
    for key in mode:
        spark.conf.unset(key)


def need(name, kind, columns=""):
    return Input(Role(name, parse_sources(name, columns) if columns else ()), kind)


def contents(data, needs, engine, **options):
    with open_log(data, needs, Reading(engine=engine, **options)) as log:
        fields = [field for need in needs for field in log.fields[need]]
        each_type = {field.type: field.name for field in fields}.values()
        drawn = with_draw(log.engine, log.frame, list(each_type), 3, "u")
        found = sorted(log.engine.arrow(drawn).to_pylist(), key=lambda row: row["u"])
        return found, fields, Planner(log, Grouping(*fields[:2], "week")).groups, log.intake


def test_untidy_parquet_reads_and_draws_alike(spark, tmp_path):
    folder = tmp_path / "a [b]+c"
    pd.DataFrame(
        {
            "shop": ["a b", "a b", "c", "c"],
            "user.id": ["007", "7", "é", None],
            "at": pd.date_range("2024-01-07 23:00", periods=4, freq="h", tz="UTC", unit="ns"),
            "day": ["31/01/2024", "01/02/2024 10:00", "02/02/2024", "03/02/2024"],
            "zoned": ["2024-01-31T14:30:00+02:00", "2024-01-31 12:30Z", "2024-01-31", "2024-02-01"],
            "epoch": [1706704200.5] * 4,
            "price": ["1,234.50", "NA", "$3", "-0.25"],
            "bought": ["yes", "no", "Y", "0"],
            "item": [1.0, 2.0, 1e10, np.nan],
        }
    ).to_parquet(folder, partition_cols=["shop"])
    (tmp_path / "items.csv").write_text("item;brand;added\n1;x;2024-01-01\n10000000000;y;\n")
    needs = [
        need("shop", Kind.LABEL),
        *(need(name, Kind.TIME) for name in ("at", "day", "zoned", "epoch")),
        need("price", Kind.NUMBER),
        need("bought", Kind.OUTCOME),
        need("rest", Kind.ATTRIBUTES, "brand, source_file, (at - added), `user.id`"),
    ]
    options = {
        "joins": (Join(tmp_path / "items.csv", ("item",)),),
        "where": parse_filter('at < "2024-01-08 02:00"'),
    }
    ours = contents(folder, needs, "spark", **options)
    assert len(ours[0]) == 3
    assert ours == contents(folder, needs, "duckdb", **options)


def differences(texts, readers):
    """The texts that the engines read differently, by one query on each."""
    table, found = pa.table({"t": sorted(set(texts))}), []
    with start_duck(None) as duck, start_spark(None, None, duck) as cluster:
        for engine in (duck, cluster):
            frame = engine.adopt(nw.from_native(duck.connection.from_arrow(table)))
            columns = {f"v{n}": read(engine, "t") for n, read in enumerate(readers)}
            found.append(engine.arrow(engine.select(frame, columns, keep=True)).sort_by("t"))
    assert all(column.null_count < len(table) for column in found[0].columns)
    ours, theirs = ([each.cast(pa.string()).to_pylist() for each in f.columns] for f in found)
    return [
        (text, place, one, other)
        for place, both in enumerate(zip(ours, theirs, strict=True))
        for text, one, other in zip(ours[0], *both, strict=True)
        if one != other
    ]


def test_awkward_numbers_and_ids_are_read_alike(any_mode):
    written = [forms.TEXT, forms.FLAG, *forms.INTEGERS, *forms.number_forms(None, False)]
    readers = [form.read for form in (*written, time_forms.COUNTED[0])]
    readers += [forms.is_id, forms.is_rounded_id, forms.may_be_number]
    readers += [lambda engine, text: forms.is_present(engine, text, "any")]
    assert differences(["30d", "0x1p3", *awkward.numbers(10_000)], readers) == []


def test_awkward_times_are_read_alike(any_mode):
    chosen = ["%y%m%d", "%d%m%Y", "%d%b%Y", "%Y-%m-%dT%H:%M:%S.%f%z", "%d/%m/%y %H:%M %z 'at'"]
    written = [*time_forms.WRITTEN, time_forms.COUNTED[-1], *map(time_forms.chosen_form, chosen)]
    texts = ["31/12/68 23:00 -0700 'at'", "2024-02-28T24:00Z", *awkward.times(3_000)]
    assert differences(texts, [form.read for form in written]) == []


def test_bare_periods_are_read_alike(any_mode):
    texts = ["2024", " 1989 ", "2024-3", "2024/03", "202403", "202413", "3/2024", "03-2024", "24"]
    texts += ["Mar 2024", "march 2024", "Mar-2024", "Mai 2024", "2024Q4", "2024-Q1", "2024 Q5"]
    texts += ["2024-W05", "2024W05", "2020-W53", "2021-W53", "2024-W00"]
    assert differences(texts, [form.read for form in time_forms.PERIODS]) == []


def test_a_launch_is_judged_alike(spark, tmp_path):
    log = tmp_path / "log.parquet"
    write_log(launch.simulate(launch_worlds.WORLDS["stages"], 12, 0).table, log, force=True)
    embedded, cluster = (
        kbeval.judge("experiment", log, given="parallel_trends", engine=name)
        for name in ("duckdb", "spark")
    )
    assert repr(cluster) == repr(embedded)


def test_every_stored_type_is_read_alike(any_mode, tmp_path):
    table = awkward.stored(300)
    parquet.write_table(table, tmp_path / "log.parquet")
    labels = [name for name in table.column_names if name not in ("nanos", "zoned")]
    needs = [
        need("segment", Kind.LABEL, "(single * 0 + 0.0001)"),
        *(need(f"{name}_time", Kind.TIME, name) for name in ("nanos", "zoned", "day", "epoch")),
        *(need(name, Kind.LABEL) for name in labels),
        need("rest", Kind.ATTRIBUTES, "float, single, exact, flag, (float / single)"),
    ]
    found = []
    for engine in ("spark", "duckdb"):
        reading = Reading(engine=engine, where=parse_filter("not epoch > 1900000000"))
        with open_log(tmp_path / "log.parquet", needs, reading) as log:
            fields = [field for each in needs for field in log.fields[each]]
            rows = log.engine.arrow(log.frame.select(field.name for field in fields)).to_pylist()
            groups = Planner(log, Grouping(fields[0])).groups
            found.append((sorted(rows, key=repr), fields, groups, log.intake))
    assert found[0] == found[1]
    assert found[0][2][0].segment == "0.0001"


def test_files_that_disagree_on_a_type_are_read_by_the_driver(spark, tmp_path):
    ids = [2**60 + n for n in range(40)]
    parquet.write_table(pa.table({"id": ids}), tmp_path / "a.parquet")
    parquet.write_table(pa.table({"id": [7.0, None]}), tmp_path / "b.parquet")
    with open_log(tmp_path, [need("id", Kind.LABEL)], Reading(engine="spark")) as log:
        assert sorted(map(int, log.engine.collect(log.frame.select("f0").drop_nulls())["f0"])) == [
            7,
            *ids,
        ]


@pytest.mark.parametrize("without", ["ref", "at"])
def test_overlapping_exports_are_dropped_alike(spark, tmp_path, without):
    random = np.random.default_rng(0)
    at = pd.Timestamp("2025-01-01") + pd.to_timedelta(random.integers(5_000, size=900), "s")
    log = pd.DataFrame({"ref": range(900), "at": at, "who": random.integers(300, size=900)})
    log = log.assign(slot=log.who % 30 - 1).drop(columns=without).drop_duplicates()
    pd.concat([log, log[:200]]).to_parquet(tmp_path / "log.parquet", index=False)
    needs = [need("who", Kind.LABEL), need("slot", Kind.POSITION)]
    intakes = []
    for engine in ("spark", "duckdb"):
        with open_log(tmp_path / "log.parquet", needs, Reading(engine=engine)) as opened:
            intakes.append((opened.intake, opened.engine.count(opened.frame.drop_nulls())))
    assert intakes[0] == intakes[1]
    assert intakes[0][0].left_out == {"duplicate": 200}


def test_a_callers_session_is_left_as_it_was(spark):
    frame = spark.range(50).selectExpr("id AS `user id`")
    before = spark.conf.getAll
    with open_log(frame.union(frame), [need("user", Kind.LABEL, "`user id`")]) as log:
        assert log.frame.implementation.is_pyspark()
        assert (log.intake.rows_used, log.intake.left_out) == (50, {"duplicate": 50})
    assert spark.conf.getAll == before
    assert spark.catalog.listTables() == []
    assert spark.sparkContext._jsc.sc().getExecutorMemoryStatus().size() == 3  # with the driver


def visits(path):
    random = np.random.default_rng(0)
    rows = 6_000
    unit = random.integers(0, 2_000, rows)
    seconds = random.integers(0, 40 * 86_400, rows)
    pd.DataFrame(
        {
            "unit": [f"u{number}" for number in unit],
            "arm": np.where(unit % 2, "treatment", "control"),
            "outcome": random.poisson(1 + 0.3 * (unit % 2)),
            "recommended": (unit % 2) * random.integers(0, 2, rows),
            "time": pd.to_datetime(1_704_067_200 + seconds, unit="s"),
            "impressions": 20,
            "clicks": random.binomial(20, 0.1, rows),
            "revenue": random.exponential(5, rows),
            "session": unit,
            "item": random.integers(0, 30, rows),
            "source": random.choice(["link", "list", "spontaneous"], rows),
        }
    ).to_parquet(path)


@pytest.mark.parametrize(
    "base", ["ranking", "yang2005", "experiment", "incrementality", "ctr_revenue", "clickstream"]
)
def test_each_shipped_rule_base_prints_the_same(spark, tmp_path, base):
    log, rules = tmp_path / "log.parquet", tmp_path / "rules.kb"
    if base in ("ranking", "yang2005"):
        case_study_data.write(log, 20_000)
        bound = case_study_data.rules(base).replace("customer_*", "customer_*_1")
        rules.write_text(bound)
    else:
        visits(log)
        rules.write_text(f'include "{base}"')
    embedded, cluster = (kbeval.judge(rules, log, engine=name) for name in ("duckdb", "spark"))
    assert any(found.measured for found in embedded.conditions.values())
    assert repr(cluster) == repr(embedded)


def test_a_candidate_is_judged_alike_in_several_parts(spark, tmp_path, monkeypatch):
    monkeypatch.setattr("kbeval.data.engines.spark._PART_ROWS", 30_000)
    world = replace(candidate_worlds.WORLDS["devices"], queries=900, shuffled=0.2)
    candidate.simulate(world, 5_000, 0)[0].to_pandas().to_parquet(log := tmp_path / "log.parquet")
    embedded, cluster = (kbeval.judge("candidate", log, engine=e) for e in ("duckdb", "spark"))
    assert sum(found.interval is not None for found in embedded.conditions.values()) == 3
    assert repr(cluster) == repr(embedded)


@pytest.mark.parametrize(
    "world",
    [
        "A ramp-up, +8%",
        "Running totals, +6%",
        "Sessions, id not bound",
        "The same, declared",
        "Regions, +25%",
        "Summary rows that run on",
        "A cap on resellers",
        "A percentile of few users",
        "Opting in, few users",
        "Turns in four cities, a row a block",
    ],
)
def test_what_a_row_means_is_read_alike(spark, tmp_path, world):
    case, log = (
        (ordinary_experiments.WORLDS | compared_arms.WORLDS)[world](0),
        tmp_path / "log.parquet",
    )
    case.data.to_parquet(log, coerce_timestamps="us")
    embedded, cluster = (
        kbeval.judge(data=log, engine=name, **case.options) for name in ("duckdb", "spark")
    )
    assert repr(cluster) == repr(embedded)


def test_a_clear_error_without_pyspark(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark.errors", None)
    with pytest.raises(KbevalError, match="needs pyspark"):
        kbeval.judge("ranking", "log.csv", engine="spark")


def test_a_clear_error_without_java(monkeypatch, tmp_path):
    monkeypatch.setattr("pyspark.sql.SparkSession.getActiveSession", lambda: None)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(KbevalError, match="needs Java"):
        kbeval.judge("ranking", "log.csv", engine="spark")


def test_nested_rows_and_their_totals_are_alike(any_mode, tmp_path):
    rows, events = event_streams.streams(seed=4)
    requests = [
        {
            "kind": "shown" if row["n"] % 9 else "other",
            "user": row["user"],
            "time": row["time"],
            "hits": [{"item": (row["item"] + step) % 3} for step in range(row["n"] % 3)],
            "labels": "|".join(["a.b-1", "c-0"][: row["n"] % 3]),
            "params": [{"key": "page", "value": {"text": None, "number": row["n"]}}],
            "json": f'{{"a": {{"b": {row["n"]}}}}}' if row["n"] % 2 else "NULL",
        }
        for row in rows
    ]
    parquet.write_table(pa.Table.from_pylist(requests), tmp_path / "requests.parquet")
    rules = parse_rules(f"""scenarios a, b
        rows where kind = "shown"
        unnest hits, labels by "|" and "-"
        column item = hits.item
        column x = index(hits), labels.key, labels.value, params.page, json.a.b
        column y = {event_streams.written("sum", 10)}
        column later = (time + params.page / 24)""")
    kinds = {"later": Kind.TIME}
    needs = [Input(role, kinds.get(name, Kind.ATTRIBUTES)) for name, role in rules.roles.items()]
    found = []
    for engine in ("spark", "duckdb"):
        tables = {"events": pa.Table.from_pylist(events)}
        reading = Reading(engine=engine, tables=tables, shaping=rules.shaping())
        with open_log(tmp_path / "requests.parquet", needs, reading) as log:
            found.append((sorted(log.engine.arrow(log.frame).to_pylist(), key=repr), log.intake))
    assert found[0] == found[1]
    assert len(found[0][0]) == 60
