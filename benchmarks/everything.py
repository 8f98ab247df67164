"""Times every command and its Python call, on small inputs and on awkward large ones.

Each is set beside one bare DuckDB read of the same file, imports included.
"""

import argparse
import sys

import numpy as np
import pyarrow as pa
from pyarrow import parquet

import kbeval
from benchmarks.timing import KBEVAL, SCRATCH, print_table, run, seconds
from kbeval.simulate import experiment, experiment_worlds, ranking, ranking_worlds

FOLDER = SCRATCH / "everything"
SHOP = {"product": "product_*", "customer": "customer_*"}
READ = "import duckdb, sys; duckdb.execute('create table t as from query_table(?)', [sys.argv[1]])"


def saved(name, make):
    path = FOLDER / f"{name}.parquet"
    if not path.exists():
        parquet.write_table(make(), path)
    return path


def shop(lists, extra=None, **changes):
    world = ranking_worlds.World("", "good", "appeal", noise=0.6, **changes)
    table = ranking.simulate(world, lists, seed=91)[0]
    random = np.random.default_rng(91)
    for name, make in (extra or {}).items():
        table = table.append_column(name, pa.array(make(random, table)))
    return table


def segment(random, table):
    return table["list"].to_numpy() % 200


def seller(random, table):
    return np.char.add("seller ", random.integers(100_000, size=len(table)).astype(str))


def trial(name, units, extra=False):
    table = experiment.simulate(experiment_worlds.WORLDS[name], units, 91, 365)
    return table.append_column("segment", pa.array(np.arange(len(table)) % 200)) if extra else table


def judging(label, rules, path, columns=None, **options):
    words = [word for item in (columns or {}).items() for word in ("-c", "=".join(item))]
    words += [word for name, value in options.items() for word in (f"--{name}", value)]
    return (
        f"`judge {rules}`, {label}",
        ["judge", rules, path, *words],
        lambda: kbeval.judge(rules, path, columns, **options),
        path,
    )


def deep_rules(depth):
    formula = "c0"
    for level in range(1, depth):
        formula = f"(c{level} {'or' if level % 2 else 'and'} {formula})"
    names = ", ".join(f"c{level}" for level in range(depth))
    path = FOLDER / f"deep{depth}.kb"
    path.write_text(
        f"scenarios a, b\ncondition {names}\nif a then {formula}\nif b then not {formula}\n"
    )
    return path


def cases(scale):
    lists = 100_000 // scale
    small = saved("small", lambda: shop(500))
    large = saved(f"large{lists}", lambda: shop(lists, {"segment": segment}))
    awkward = {
        "300 attributes": saved(f"wide{lists}", lambda: shop(lists // 5, idle_attributes=292)),
        "lists of 1,000": saved(
            f"long{lists}", lambda: shop(lists // 100, length=1000, items=20_000, rate=0.002)
        ),
        "text of 100,000 values": saved(
            f"text{lists}", lambda: shop(lists, {"product_seller": seller})
        ),
    }
    for rules in ("ranking", "yang2005"):
        yield judging("small", rules, small, SHOP)
        yield judging("large", rules, large, SHOP)
        for label, path in awkward.items():
            yield judging(label, rules, path, SHOP)
        yield judging("200 segments", rules, large, SHOP, by="segment")
    yield judging("28 days", "ranking", large, SHOP, every="day")

    tiny = saved("tiny-test", lambda: trial("good", 2_000))
    test = saved(f"test{lists}", lambda: trial("good", 20 * lists, extra=True))
    yield judging("small", "experiment", tiny, given="randomised")
    yield judging("large", "experiment", test, given="randomised")
    yield judging("200 segments", "experiment", test, given="randomised", by="segment")
    yield judging(
        "large", "incrementality", saved(f"holdout{lists}", lambda: trial("redirected", 20 * lists))
    )
    yield judging("a year", "ctr_revenue", saved("days", lambda: trial("weak", 1_000)))

    report = FOLDER / "report.html"
    yield (
        "`judge ranking --report`, small",
        ["judge", "ranking", small, "-c", "product=product_*", "--report", report],
        lambda: kbeval.write_report(
            kbeval.judge("ranking", small, {"product": "product_*"}), report
        ),
        small,
    )
    for label, path in {
        "small": small,
        "large": large,
        "300 attributes": awkward["300 attributes"],
    }.items():
        yield f"`init`, {label}", ["init", path], lambda path=path: kbeval.draft(path), path

    for sessions in (5_000, 5 * lists):
        folder = FOLDER / f"clicks{sessions}"
        make = ["--world", "smooth", "--sessions", sessions, "--seed", 91, "--file-type", "parquet"]
        yield (
            f"`simulate clickstream`, {sessions:,} sessions",
            ["simulate", "clickstream", "-o", folder, "--force", *make],
            None,
            None,
        )
        clicks, links, shown = (folder / f"{name}.parquet" for name in ("clicks", "links", "shown"))
        yield (
            "`compare`",
            ["compare", clicks, "--links", links, "--shown", shown, "--ignore-source"],
            lambda c=clicks, k=links, s=shown: kbeval.compare(
                c, links=k, shown=s, ignore_source=True
            ),
            clicks,
        )
        yield judging("the same", "clickstream", clicks)
    for kind, size in (("ranking", ["--lists", lists]), ("experiment", ["--units", 10 * lists])):
        yield (
            f"`simulate {kind}`, {10 * lists:,} rows",
            ["simulate", kind, *size, "-o", FOLDER / "made.parquet", "--force"],
            None,
            None,
        )
    for label, rules in (("`ranking`", "ranking"), ("rules 60 deep", deep_rules(60))):
        yield f"`solve`, {label}", ["solve", rules], lambda rules=rules: kbeval.solve(rules), None
        yield f"`check`, {label}", ["check", rules], lambda rules=rules: kbeval.check(rules), None
    yield "`show`", ["show"], None, None


def row(label, words, call, path):
    command = run([*KBEVAL, *words], keep_output=False)
    python = f"{seconds(call, repeats=2 if command.seconds < 3 else 1):.2f}" if call else ""
    rows = f"{parquet.read_metadata(path).num_rows:,}" if path else ""
    ratio = (
        f"{command.seconds / run([sys.executable, '-c', READ, path], 2).seconds:.1f}"
        if path
        else ""
    )
    return label, rows, f"{command.seconds:.2f}", python, f"{command.megabytes:,.0f}", ratio


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--only", default="", help="only the rows whose label holds this text")
    options = parser.parse_args()
    FOLDER.mkdir(parents=True, exist_ok=True)
    chosen = (case for case in cases(20 if options.quick else 1) if options.only in case[0])
    header = ["What", "Rows", "Command, s", "Python, s", "Peak, MB", "Command over one read"]
    print_table(header, (row(*case) for case in chosen))


if __name__ == "__main__":
    main()
