"""Spark as the engine. A session that kbeval did not start is left running and as it was."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import narwhals as nw

from kbeval.data.engines.duck import Duck
from kbeval.data.engines.engine import BATCH_ROWS, Arrays, Engine, Frame, Stored, is_packed
from kbeval.data.engines.memory import engine_budget
from kbeval.model.errors import error

_STORED: dict[str, Stored] = {
    **dict.fromkeys(["byte", "short", "integer", "long"], "integer"),
    **dict.fromkeys(["float", "double"], "float"),
    "decimal": "exact",
    "boolean": "boolean",
    "date": "time",
}
_WHILE_OPEN = {
    "spark.sql.ansi.enabled": "true",  # as in DuckDB, an overflow is an error and no wrong number
    "spark.sql.ansi.enforceReservedKeywords": "false",
    "spark.sql.timestampType": "TIMESTAMP_LTZ",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.legacy.timeParserPolicy": "CORRECTED",
    "spark.sql.legacy.parquet.nanosAsLong": "true",
    "spark.sql.parser.escapedStringLiterals": "false",
}
_JAVA_TIME = {
    "%Y": "yyyy", "%y": "yy", "%m": "M", "%d": "d", "%b": "MMM", "%B": "MMMM", "%H": "H",
    "%I": "h", "%M": "m", "%S": "s", "%f": "SSSSSS", "%p": "a",
}  # fmt: skip
_SPACES = " \u00a0\u1680\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
_PART_ROWS = 4_000_000  # that the driver holds at a time
_BLANK = r"[\s\x0b]"  # to DuckDB's parsers


class Spark(Engine):
    TIMESTAMP = "TIMESTAMP_NTZ"

    def __init__(self, session: Any, duck: Duck, cleanup: ExitStack) -> None:
        self.session = session
        self._duck = duck
        self._cleanup = cleanup

    def select(self, frame: Frame, columns: Mapping[str, str], keep: bool = False) -> Frame:
        listed = ["*"] * keep + [f"{sql} AS `{name}`" for name, sql in columns.items()]
        return wrap(frame.to_native().selectExpr(*listed))

    def stack(self, frame: Frame, texts: Sequence[str]) -> Frame:
        listed = f"posexplode(array({', '.join(texts)})) AS (place, text)"
        return wrap(frame.to_native().selectExpr(listed))

    def unnest(self, frame: Frame, lists: Mapping[str, str], index: str) -> Frame:
        (first, items), *others = lists.items()
        rows = frame.to_native().selectExpr("*", f"posexplode({items}) AS (_place, {first})")
        columns = {name: f"get({items}, _place)" for name, items in others}
        return self.select(wrap(rows), {**columns, index: "_place + 1"}, keep=True).drop("_place")

    def numbered(self, frame: Frame, name: str) -> Frame:
        numbered = self.select(frame, {name: "monotonically_increasing_id()"}, keep=True)
        return wrap(numbered.to_native().localCheckpoint())  # a cache could be computed again

    def stored(self, frame: Frame) -> dict[str, Stored]:
        kinds = {field.name: field.dataType.typeName() for field in frame.to_native().schema}
        return {
            name: "time" if kind.startswith("timestamp") else _STORED.get(kind, "text")
            for name, kind in kinds.items()
        }

    def collect(self, frame: Frame) -> Arrays:
        # By way of the embedded engine, so that both give the same arrays.
        return self._duck.collect(wrap(self._duck.connection.from_arrow(self.arrow(frame))))

    def arrow(self, frame: Frame) -> Any:
        return frame.to_native().toArrow()

    def stream(self, frame: Frame, order: Sequence[str], whole: str, rows: int) -> Iterator[Any]:
        parts = rows // _PART_ROWS + 1
        stored = self.store(self.select(frame, {"_part": f"pmod({whole}, {parts})"}, keep=True))
        for part in range(parts):
            table = self.arrow(stored.filter(nw.col("_part") == part).drop("_part").sort(order))
            yield from (table.slice(at, BATCH_ROWS) for at in range(0, len(table), BATCH_ROWS))
        self.release(stored)

    def store(self, frame: Frame, sorted_by: Sequence[str] = ()) -> Frame:
        native = frame.to_native()
        kept = (native.sortWithinPartitions(*sorted_by) if sorted_by else native).persist()
        self._cleanup.callback(kept.unpersist)
        return wrap(kept)

    def release(self, frame: Frame) -> None:
        frame.to_native().unpersist()

    def adopt(self, frame: Frame) -> Frame:
        if not frame.implementation.is_duckdb():
            return frame
        shipped = wrap(self.session.createDataFrame(self._duck.arrow(frame)))
        typed = {
            name: f"CAST({name} AS {self.TIMESTAMP})" if kind == "time" else name
            for name, kind in self.stored(shipped).items()
        }
        # Otherwise the rows are part of every query's plan.
        return wrap(self.select(shipped, typed).to_native().localCheckpoint())

    def text(self, value: str) -> str:
        return "'" + re.sub(r"[\\'$]", lambda match: f"\\u{ord(match[0]):04x}", value) + "'"

    def matches(self, text: str, pattern: str) -> str:
        whole = _java_regex(rf"^(?:{pattern})\z")  # `$` would pass a last line break
        return f"({text} RLIKE {self.text(whole)})"

    def remove(self, text: str, pattern: str) -> str:
        return f"regexp_replace({text}, {self.text(_java_regex(pattern))}, '')"

    def trim(self, text: str) -> str:
        return f"btrim({text}, '{_SPACES}')"

    def parse_number(self, text: str) -> str:
        # Java alone would also take 30d and 0x1p3.
        digits, nan = (
            self.matches(text, f"(?i){_BLANK}*[-+]?({form}){_BLANK}*")
            for form in (r"[-+.\de]+|inf|infinity", r"nan(\(\w*\))?")
        )
        return (
            f"CASE WHEN {digits} THEN TRY_CAST({text} AS DOUBLE) WHEN {nan} THEN double('NaN') END"
        )

    def print_number(self, number: str) -> str:
        # Java writes 1.0E-4 and 1.5E7. Its digits are kept, and laid out anew.
        java, size = f"CAST({number} AS STRING)", f"abs(double(CAST({number} AS STRING)))"
        fixed = self.remove(f"CAST(CAST({java} AS DECIMAL(38, 21)) AS STRING)", r"(?<!\.)0+$")
        power = f"lower(replace({java}, 'Infinity', 'inf'))"
        for found, put in ((r"\.0e", "e"), (r"e(\d)", "e+$1"), (r"e-(\d)$", "e-0$1")):
            power = f"regexp_replace({power}, {self.text(found)}, {self.text(put)})"
        return f"""CASE WHEN {size} = 0 THEN {java}
            WHEN {size} >= 1e-4 AND {size} < 1e16 THEN {fixed}
            ELSE {power} END"""

    def split(self, text: str, separator: str) -> str:
        return f"split({text}, {self.text(re.escape(separator))})"

    def length(self, items: str) -> str:
        return f"array_size({items})"

    def find(self, records: str, key: str, value: str) -> str:
        return f"get(filter({records}, r -> r[{self.text(key)}] = {self.text(value)}), 0)"

    def parse_json(self, text: str, shape: Any) -> str:
        return f"from_json({text}, {self.text(_declared(shape))}, map('mode', 'FAILFAST'))"

    def parse_time(self, text: str, formats: Sequence[str]) -> str:
        text = f"trim(regexp_replace({text}, {self.text(_BLANK + '+')}, ' '))"
        tries = (f"try_to_timestamp({text}, {self.text(_java_time(f))})" for f in formats)
        time = f"CAST(coalesce({', '.join(tries)}) AS {self.TIMESTAMP})"
        if "%y" not in formats[0]:
            return time
        # Spark's two-digit years run from 2000, and strptime's from 1969. A lambda parses once.
        earlier = "CASE WHEN year(t) < 2069 THEN t ELSE t - INTERVAL 100 YEARS END"
        return f"transform(array({time}), t -> {earlier})[0]"

    def parse_zoned(self, text: str) -> str:
        # Spark takes a zone only after seconds.
        minutes = self.text(r"([T ]\d+:\d\d)([-+Z ])")
        text = f"regexp_replace({text}, {minutes}, '$1:00$2')"
        # Nor does it take 24:00 for the end of a day.
        last_hour = f"regexp_replace({text}, '(?<=[T ])24(?=:00(:00([.]0+)?)?([^:.0-9]|$))', '23')"
        time = f"""coalesce(TRY_CAST({text} AS TIMESTAMP_LTZ),
            TRY_CAST({last_hour} AS TIMESTAMP_LTZ) + INTERVAL 1 HOUR)"""
        return f"CAST({time} AS {self.TIMESTAMP})"

    def from_micros(self, micros: str) -> str:
        return f"CAST(timestamp_micros({micros}) AS {self.TIMESTAMP})"

    def to_micros(self, time: str) -> str:
        return f"unix_micros(CAST({time} AS TIMESTAMP_LTZ))"

    def pick(self, numbers: Sequence[float], index: str) -> str:
        return f"array({', '.join(f'{number:.17e}' for number in numbers)})[{index}]"

    def xor(self, left: str, right: str) -> str:
        return f"({left} ^ {right})"

    def digest(self, text: str) -> str:
        # DuckDB reads the digest's bytes from last to first.
        turned = f"regexp_replace(md5({text}), '^..{'(..)' * 7}.*', '$7$6$5$4$3$2$1')"
        return f"CAST(conv({turned}, 16, 10) AS BIGINT)"

    def fingerprint(self, columns: Sequence[str]) -> str:
        return f"xxhash64(to_json(struct({', '.join(columns)})))"  # xxhash64 alone skips nulls


def wrap(native: Any) -> Frame:
    frame: Frame = nw.from_native(native)
    return frame


def _declared(shape: Any) -> str:
    if isinstance(shape, dict):
        fields = (f"`{key.replace('`', '``')}`: {_declared(shape[key])}" for key in shape)
        return f"STRUCT<{', '.join(fields)}>"
    return f"ARRAY<{_declared(shape[0])}>" if isinstance(shape, list) else "STRING"


def _java_regex(pattern: str) -> str:
    """With the meaning that DuckDB gives to a dot, to case and to white space."""
    return "(?du)" + re.sub(r"\\.", lambda m: r"[ \t\n\f\r]" if m[0] == r"\s" else m[0], pattern)


def _java_time(pattern: str) -> str:
    def translate(match: re.Match[str]) -> str:
        if not match[0].startswith("%"):
            return "'" + match[0].replace("'", "''") + "'"
        if match[0] not in _JAVA_TIME:
            raise error("bad-time-format", f"Spark cannot read `{match[0]}` in a time format")
        letters = _JAVA_TIME[match[0]]
        return letters.ljust(2, letters[0]) if is_packed(match) else letters

    return re.sub(r"%.|[^%]+", translate, " ".join(pattern.split()))


@contextmanager
def start_spark(frame: Any, master: str | None, duck: Duck) -> Iterator[Spark]:
    try:
        from py4j.protocol import Py4JError
        from pyspark.errors import PySparkException
        from pyspark.sql import SparkSession
    except ImportError as cause:
        hint = "Install kbeval with its extra `spark`, as in: pip install '.[spark]'"
        raise error("no-spark", "the Spark engine needs pyspark", hint=hint) from cause
    with ExitStack() as cleanup:
        try:
            session = frame.sparkSession if frame is not None else SparkSession.getActiveSession()
            if session is None:
                session = _own_session(SparkSession.builder, master or "local[*]", duck, cleanup)
                cleanup.callback(session.stop)
                session.sparkContext.setLogLevel("OFF")  # a failure is reported once, below
            elif master not in (None, session.conf.get("spark.master")):
                message = f"Spark is running on {session.conf.get('spark.master')}, not {master}"
                raise error("no-spark", message, hint="Leave the master out, or stop that session.")
            _configure(session.conf, cleanup)
            yield Spark(session, duck, cleanup)
        except (PySparkException, Py4JError) as cause:
            reason = " ".join(str(cause).splitlines()[:2])[:400]
            raise error("spark-failed", f"Spark failed: {reason}") from cause


def _configure(settings: Any, cleanup: ExitStack) -> None:
    before = dict(settings.getAll)
    for key, value in _WHILE_OPEN.items():
        if settings.get(key) == value:
            continue
        if key in before:
            cleanup.callback(settings.set, key, before[key])
        else:
            cleanup.callback(settings.unset, key)
        settings.set(key, value)


def _own_session(builder: Any, master: str, duck: Duck, cleanup: ExitStack) -> Any:
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=home and os.path.join(home, "bin")):
        hint = "Install Java 17 or later, and put it on PATH or set JAVA_HOME."
        raise error("no-java", "the Spark engine needs Java", hint=hint)
    settings = {
        "spark.ui.showConsoleProgress": "false",
        "spark.ui.enabled": "false",
        "spark.sql.warehouse.dir": str(duck.scratch()),
        "spark.driver.memory": f"{max(1024, int(engine_budget() / 2**20))}m",
    }
    if master.startswith("local"):  # nothing listens beyond this machine
        settings |= dict.fromkeys(["spark.driver.host", "spark.driver.bindAddress"], "127.0.0.1")
        if "SPARK_LOCAL_IP" not in os.environ:
            os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
            cleanup.callback(os.environ.pop, "SPARK_LOCAL_IP")
    return builder.master(master).appName("kbeval").config(map=settings).getOrCreate()
