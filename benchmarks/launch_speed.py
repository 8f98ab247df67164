"""Times launches in a warm process beside their peers, and 100 million event rows.

python -m benchmarks.launch_speed [--peers PYTHON] [--causalimpact PYTHON] [--events ROWS]

`--peers` has diff-diff and pyfixest. `--causalimpact` has pycausalimpact, which needs pandas 1.
Each side starts from a frame in memory. A peer that is not installed, or fails, is marked so.
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

import kbeval
from benchmarks.launch_calibration import CHICAGO, chicago, made_up
from benchmarks.timing import KBEVAL, SCRATCH, print_table, run, seconds
from kbeval.simulate.launch import simulate
from kbeval.simulate.launch_worlds import WORLDS

_PEERS = Path(__file__).with_name("launch_peers.py")
_OF_PANELS = ("diff_diff_imputation", "diff_diff_group_time", "pyfixest_saturated")
_MOST_SECONDS = 25  # for one peer


def panel(units: int, weeks: int) -> pd.DataFrame:
    """Three cohorts and one that is never treated, with an effect that grows."""
    rng, week = np.random.default_rng(0), np.arange(weeks)
    since = week - rng.choice([0.3, 0.5, 0.7, 1], (units, 1)) * weeks
    outcome = rng.normal(100, 10, (units, 1)) + week / 2 + rng.normal(0, 5, since.shape)
    return pd.DataFrame(
        {
            "unit": np.repeat(np.arange(units), weeks),
            "time": np.tile(np.datetime64("2024-01-01", "s") + week * 7 * 86_400, units),
            "after": (since >= 0).ravel().astype(int),
            "outcome": (outcome + (since >= 0) * (2 + 6 * since / weeks)).ravel(),
        }
    )


def _beside(title, log, given, python, peers):
    path = SCRATCH / ("launch.parquet" if given == "parallel_trends" else "launch.csv")
    log.to_parquet(path) if path.suffix == ".parquet" else log.to_csv(path, index=False)
    estimate = kbeval.judge("experiment", log, given=[given]).effect.estimate
    ours = seconds(lambda: kbeval.judge("experiment", log, given=[given]), 3)
    yield title, "kbeval", f"{ours:.2f}", f"{estimate:.4g}", ""
    for peer in peers:
        try:
            command = [python, _PEERS, peer, path]
            done = subprocess.run(command, capture_output=True, check=True, timeout=_MOST_SECONDS)
        except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as fault:
            slow = isinstance(fault, subprocess.TimeoutExpired)
            yield title, peer, "stopped" if slow else "absent, or failed", "", ""
            continue
        theirs, estimate = map(float, done.stdout.split()[-2:])
        yield title, peer, f"{theirs:.2f}", f"{estimate:.4g}", f"{theirs / ours:.1f}"


def _rows(options):
    one = simulate(WORLDS["good"], 20, 0).table.to_pandas(date_as_object=False)
    if CHICAGO.exists():
        ((one, *_),) = made_up(chicago(), 1, controls=True)
    yield from _beside(
        "One of 20 series", one, "stable_controls", options.causalimpact, ["causalimpact"]
    )
    for units, weeks in ((50_000, 20), (10_000, 100)):
        title, log = f"{units:,} units, {weeks} weeks", panel(units, weeks)
        yield from _beside(title, log, "parallel_trends", options.peers, _OF_PANELS)


def _events(rows: int) -> list[str]:
    """Orders in 200 regions over 200 days; three quarters of the regions gain 5% in stages."""
    path = SCRATCH / f"launch_events_{rows}.parquet"
    if not path.exists():
        duckdb.execute(
            f"""COPY (SELECT unit, time, after, (1 + hash(i, 3) % 40) * (1 + after / 20) AS outcome
            FROM (SELECT i, (hash(i, 1) % 200)::INT AS unit, i * 200 * 86400 // {rows} AS s,
                TIMESTAMP '2025-01-01' + to_seconds(s) AS time,
                (s // 86400 >= 110 + 30 * (unit % 4))::INT AS after FROM range({rows}) t(i)))
            TO ?""",
            [str(path)],
        )
    done = run([*KBEVAL, "judge", "experiment", path, "--given", "parallel_trends"])
    status = re.findall(r"^(?:Decided: \w+|Undecided|Contradicted)", done.output, re.M)[0]
    return [f"{rows:,}", f"{done.seconds:.1f}", f"{done.megabytes:,.0f}", status]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", default=sys.executable)
    parser.add_argument("--causalimpact", default=sys.executable)
    parser.add_argument("--events", type=int, help="judge so many event rows instead")
    options = parser.parse_args()
    SCRATCH.mkdir(parents=True, exist_ok=True)
    if options.events:
        print_table(["Rows", "Seconds", "Peak MB", "Verdict"], [_events(options.events)])
    else:
        print_table(["Log", "Tool", "Seconds", "Estimate", "Times kbeval's"], _rows(options))


if __name__ == "__main__":
    main()
