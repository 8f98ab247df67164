"""Large logs: time and memory as rows grow, a run under a memory cap, and the cost of CSV.

python -m benchmarks.scale [--quick]

The first run also writes about 2 GB of logs, which are kept.
"""

import argparse
import sys
from pathlib import Path

import duckdb

from benchmarks import case_study_data
from benchmarks.timing import KBEVAL, SCRATCH, print_table, run

NARROW_ROWS = 100_000_000
CAP_KILOBYTES = 4_000_000
CAPPED = ("sh", "-c", f'ulimit -v {CAP_KILOBYTES} && exec "$@"', "sh")
BARE_READ = """
import sys, time, duckdb
start = time.perf_counter()
duckdb.execute("CREATE TABLE log AS FROM read_csv(?)", [sys.argv[1]])
print(time.perf_counter() - start)
"""


def wide(rows: int, suffix: str) -> Path:
    path = SCRATCH / f"scale_wide_{rows}{suffix}"
    if not path.exists():
        case_study_data.write(path, rows)
    return path


def narrow(rows: int) -> Path:
    """Lists of ten in a good order, which also serve as the units of an experiment."""
    path = SCRATCH / f"scale_narrow_{rows}.parquet"
    if not path.exists():
        draft = path.with_suffix(".part")
        duckdb.sql(
            f"""SELECT range // 10 AS list, range % 10 + 1 AS position,
                round(hash(range, 1) % 1000 / 500 - position / 10, 2) AS product,
                (hash(range, 2) % 100000 < 4000 * exp(product) / position)::INT AS outcome,
                CASE hash(list) % 2 WHEN 0 THEN 'control' ELSE 'treatment' END AS arm
            FROM range({rows})"""
        ).write_parquet(str(draft))
        draft.replace(path)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a smoke run on small logs")
    shrink = 100 if parser.parse_args().quick else 1
    rows, many = case_study_data.ROWS // shrink, NARROW_ROWS // shrink
    SCRATCH.mkdir(parents=True, exist_ok=True)
    rules = SCRATCH / "scale.kb"
    rules.write_text(case_study_data.rules("yang2005"))
    judge = (*KBEVAL, "judge")

    small = run([*judge, rules, wide(rows, ".parquet")], repeats=2)
    large = run([*judge, rules, wide(10 * rows, ".parquet")])
    text = run([*judge, rules, wide(rows, ".csv")], repeats=2)
    reads = (run([sys.executable, "-c", BARE_READ, wide(rows, ".csv")]) for _ in range(2))
    bare = min(float(read.output) for read in reads)
    ranking = run([*CAPPED, *judge, "ranking", narrow(many)])
    experiment = run([*CAPPED, *judge, "experiment", narrow(many), "-c", "unit=list"])

    runs = {
        f"yang2005, {rows:,} wide rows, Parquet": small,
        f"yang2005, {10 * rows:,} wide rows, Parquet": large,
        f"yang2005, {rows:,} wide rows, CSV": text,
        f"ranking, {many:,} narrow rows, capped": ranking,
        f"experiment, {many:,} narrow rows, capped": experiment,
    }
    print_table(
        ["Run", "Seconds", "Peak MB"],
        [(name, f"{done.seconds:.1f}", f"{done.megabytes:,.0f}") for name, done in runs.items()],
    )
    peak = max(ranking.megabytes, experiment.megabytes)
    extra = (text.seconds - small.seconds) / bare
    print_table(
        ["Measure", "Result", "Target"],
        [
            ("Time on ten times the rows", f"{large.seconds / small.seconds:.1f}×", "at most 10×"),
            ("Memory on ten times the rows", f"{large.megabytes:,.0f} MB", "at most 2 GB"),
            ("Narrow rows under `ulimit -v` of 4 GB", f"finished in {peak:,.0f} MB", "finishes"),
            (f"Extra time from CSV, in bare reads of {bare:.1f} s", f"{extra:.1f}", "at most 2.5"),
        ],
    )


if __name__ == "__main__":
    main()
