"""From nested requests and their events to a verdict, beside Polars followed by kbeval 0.1.0.

python -m benchmarks.raw_events [--quick] [--large]
"""

import argparse
import json
import math
import subprocess
import sys
from pathlib import Path

import duckdb

from benchmarks.timing import KBEVAL, SCRATCH, print_table, run

RELEASED = "c3ef6ba"
RULES = """include "ranking"
unnest hits
column list = request_id
column position = index(hits)
column item = hits.sku
column user = user_id
column product = hits.price, hits.score
column outcome = any(from: events, on: [{key}, item = sku], where: action = "click",
    at: shown_at = ts, within: 30 minutes)
"""
# A request's id makes an as-of join needless, and only the clicks' times are compared.
_POLARS = """
import sys, polars as pl
requests, events, flat = sys.argv[1:]
is_text = requests.endswith(".jsonl")
requests = pl.scan_ndjson(requests) if is_text else pl.scan_parquet(requests)
events = pl.scan_csv(events, try_parse_dates=True) if is_text else pl.scan_parquet(events)
if is_text:
    requests = requests.with_columns(pl.col("shown_at").str.to_datetime("%Y-%m-%d %H:%M:%S"))
window = pl.duration(minutes=30)
end = events.select(pl.max("ts")).collect().item()
clicks = (
    events.filter(pl.col("action") == "click")
    .join(requests.select("request_id", "shown_at"), on="request_id")
    .filter(pl.col("ts").is_between(pl.col("shown_at"), pl.col("shown_at") + window))
    .select("request_id", "sku", outcome=pl.lit(1, pl.Int8))
    .unique()
)
(
    requests.filter(pl.col("shown_at") + window <= end)
    .with_columns(position=pl.int_ranges(1, pl.col("hits").list.len() + 1, dtype=pl.Int16))
    .explode("hits", "position")
    .unnest("hits")
    .join(clicks, on=["request_id", "sku"], how="left")
    .with_columns(pl.col("outcome").fill_null(0))
    .drop("shown_at")
    .sink_parquet(flat, compression="lz4")
)
"""
_COLUMNS = "list=request_id,item=sku,user=user_id,product=price,score"


def exports(requests, form, bot=False):
    """Ten hits a request. With `bot`, one user makes every request and always sees one item."""
    folder = SCRATCH / f"raw-{requests}-{form}{'-bot' * bot}"
    names = ("requests.jsonl", "events.csv") if form == "text" else ("r.parquet", "e.parquet")
    paths = [folder / name for name in names]
    if paths[1].exists():
        return paths
    folder.mkdir(parents=True, exist_ok=True)
    duckdb.sql("SET enable_progress_bar = false")

    def draw(salt):
        return f"(hash(hash(n * 16 + k) // 7 + {salt}) % 1000000 / 1e6)"

    sku = (
        "CASE WHEN k = 1 THEN 0 ELSE 1 + n % 4999 * 10 + k END"
        if bot
        else "hash(n) % 4999 * 10 + (k * 7 + n) % 10"
    )
    hit = f"""{{sku: 'P' || ({sku}), price: round(5 + 95 * {draw(1)}, 2),
        score: round(1 - (k + 4 * {draw(2)}) / 15, 3)}}"""
    shown = f"""SELECT n, 'r' || n AS request_id,
        'u' || {0 if bot else f"hash(n + 1) % {requests // 4}"} AS user_id,
        TIMESTAMP '2025-03-03' + to_seconds(n * {max(1, 1_200_000 // requests)}) AS shown_at,
        [{hit} FOR k IN range(1, 11)] AS hits FROM range({requests}) AS lists(n)"""
    chance = "(k = 1)::INT + " * bot + "0.25 * hit.score / sqrt(k)"
    clicked = f"""SELECT request_id, user_id, hit.sku AS sku,
        CASE WHEN {draw(4)} < 0.1 THEN 'purchase' ELSE 'click' END AS action,
        shown_at + to_seconds(({draw(5)} ** 8 * 2000)::INT) AS ts
        FROM (SELECT *, unnest(hits) AS hit, generate_subscripts(hits, 1) AS k FROM ({shown}))
        WHERE {draw(3)} < {chance}"""
    duckdb.sql(f"COPY (SELECT * EXCLUDE (n) FROM ({shown})) TO '{paths[0]}'")
    duckdb.sql(f"COPY ({clicked}) TO '{paths[1]}'")
    return paths


def released():
    """A command that runs 0.1.0, from this repository's history."""
    folder = SCRATCH / "released"
    if not folder.exists():
        folder.mkdir(parents=True)
        top = Path(__file__).parents[1]
        archive = subprocess.run(
            ["git", "archive", RELEASED], cwd=top, capture_output=True, check=True
        )
        subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)
        for packaged in ("grammar", "rulebases"):
            (folder / packaged).rename(folder / "kbeval" / packaged)
    start = (
        f"import sys; sys.path.insert(0, {str(folder)!r}); import kbeval.cli.main as m; m.main()"
    )
    return sys.executable, "-c", start


def judge(requests, events, key="list", repeats=1):
    rules = requests.with_name("rules.kb")
    rules.write_text(RULES.format(key=key))
    return run(
        [*KBEVAL, "judge", rules, requests, "--table", f"events={events}", "--format", "json"],
        repeats,
    )


def gradient(done):
    return json.loads(done.output)["conditions"]["rank_gradient"]["estimate"]


def against_polars(size, repeats):
    for form in ("text", "parquet"):
        requests, events = exports(size, form)
        ours, flat = judge(requests, events, repeats=repeats), requests.with_name("flat.parquet")
        first = run([sys.executable, "-c", _POLARS, requests, events, flat], repeats)
        second = run(
            [*released(), "judge", "ranking", flat, "-c", _COLUMNS, "--format", "json"], repeats
        )
        assert math.isclose(gradient(ours), gradient(second), abs_tol=0.03)  # each has its sample
        peak = max(first.megabytes, second.megabytes)
        yield (
            "JSON Lines and CSV" if form == "text" else "Parquet",
            f"{ours.seconds:.1f} s, {ours.megabytes:,.0f} MB",
            f"{first.seconds:.1f} + {second.seconds:.1f} s, {peak:,.0f} MB",
            f"{(first.seconds + second.seconds) / ours.seconds:.2f}×",
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--large", action="store_true", help="also 100 million items")
    options = parser.parse_args()
    size, repeats = (20_000, 1) if options.quick else (1_000_000, 2)
    print(f"{10 * size:,} items shown\n")
    print_table(
        ("From", "kbeval", "Polars, then 0.1.0", "Faster by"), against_polars(size, repeats)
    )
    cases = [(size // 10, "parquet", True), (size, "parquet", True)]
    cases += [(10 * size, form, False) for form in ("parquet", "text") if options.large]
    rows = (
        (
            f"{10 * requests:,}",
            form,
            "one user's" if bot else "",
            f"{d.seconds:.1f}",
            f"{d.megabytes:,.0f}",
        )
        for requests, form, bot in cases
        for d in [judge(*exports(requests, form, bot), "user" if bot else "list")]
    )
    print_table(("Items shown", "From", "Events", "Seconds", "Peak MB"), rows)


if __name__ == "__main__":
    main()
