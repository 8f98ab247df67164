"""`kbeval judge experiment` beside a group-by followed by tea-tasting, as whole commands.

python -m benchmarks.experiment_speed [--quick]
"""

import argparse
import json
import math
import sys

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from benchmarks.timing import KBEVAL, SCRATCH, print_table, run

_ANALYSE = """
import tea_tasting as tt
experiment = tt.Experiment(outcome=tt.Mean("outcome"), ratio=tt.SampleRatio(), variant="arm")
print(experiment.analyze(units, control="control")["outcome"].effect_size)
"""
# Taking each unit's first arm is quicker than grouping by both, and checks less than kbeval does.
_PANDAS = """
import sys, pandas as pd
events = pd.read_parquet(sys.argv[1], read_dictionary=["arm"])
units = events.groupby("unit", sort=False).agg(arm=("arm", "first"), outcome=("outcome", "sum"))
"""
_POLARS = """
import sys, polars as pl
events = pl.scan_parquet(sys.argv[1])
units = events.group_by("unit").agg(pl.col("arm").first(), pl.col("outcome").sum()).collect()
"""
PEERS = {"pandas": (_PANDAS, 2), "Polars": (_POLARS, 1)}


def events(units):
    """Three rows a unit on average, in no order, as a log of visits has them."""
    path = SCRATCH / f"experiment-{units}.parquet"
    if not path.exists():
        rng = np.random.default_rng(0)
        unit = rng.permutation(np.append(np.arange(units), rng.integers(units, size=2 * units)))
        treated = rng.integers(2, size=units, dtype=np.int8)[unit]
        spend = (rng.random(len(unit)) < 0.05 + 0.002 * treated) * rng.lognormal(3, 1, len(unit))
        arm = pa.array(["control", "treatment"]).take(treated)
        SCRATCH.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".part")
        parquet.write_table(pa.table({"unit": unit, "arm": arm, "outcome": spend.round(2)}), draft)
        draft.replace(path)
    return path


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    units, repeats = (50_000, 1) if parser.parse_args().quick else (10_000_000, 3)
    path = events(units)
    options = ("--given", "randomised", "--set", "split=50%", "--format", "json")
    ours = run([*KBEVAL, "judge", "experiment", path, *options], repeats)
    lift = json.loads(ours.output)["conditions"]["lift"]["estimate"]
    rows = [("kbeval", f"{ours.seconds:.2f}", f"{ours.megabytes:,.0f}", "", "")]
    for name, (script, target) in PEERS.items():
        peer = run([sys.executable, "-c", script + _ANALYSE, path], repeats)
        assert math.isclose(float(peer.output), lift, rel_tol=1e-5), (peer.output, lift)
        figures = f"{peer.seconds:.2f}", f"{peer.megabytes:,.0f}"
        ratio = f"{peer.seconds / ours.seconds:.2f}×"
        rows.append((f"{name} and tea-tasting", *figures, ratio, f"{target}×"))
    print(f"{3 * units:,} rows of {units:,} units, from Parquet\n")
    print_table(("Command", "Seconds", "Peak MB", "kbeval is faster by", "Target"), rows)


if __name__ == "__main__":
    main()
