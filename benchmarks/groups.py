"""What segments and periods cost, as whole commands.

python -m benchmarks.groups [--quick]
"""

import argparse
import json
import math
import sys

from benchmarks import everything
from benchmarks.timing import KBEVAL, print_table, run

_PEER = """
import sys, polars as pl, tea_tasting as tt
rows = pl.read_parquet(sys.argv[1])
experiment = tt.Experiment(outcome=tt.Mean("outcome"), ratio=tt.SampleRatio(), variant="arm")

def analyse(part):
    {totals}
    return experiment.analyze(part, control="control")["outcome"].effect_size

analyse(rows)
print([analyse({segment}) for key in {keys}][0])
"""
PEERS = {
    "tea-tasting on Polars": _PEER.format(
        totals='part = part.group_by("unit").agg(pl.col("arm").first(), pl.col("outcome").sum())',
        segment='rows.filter(pl.col("segment") == key)',
        keys='rows["segment"].unique().sort()',
    ),
    # It takes on trust that each unit has one row, which kbeval checks.
    "the same, tuned": _PEER.format(totals="", segment="key", keys='rows.partition_by("segment")'),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    lists, repeats = (5_000, 1) if parser.parse_args().quick else (100_000, 5)
    everything.FOLDER.mkdir(parents=True, exist_ok=True)
    test = everything.saved(f"test{lists}", lambda: everything.trial("good", 20 * lists, True))
    shop = everything.saved(
        f"large{lists}", lambda: everything.shop(lists, {"segment": everything.segment})
    )
    options = ("--given", "randomised", "--by", "segment", "--format", "json")
    ours = run([*KBEVAL, "judge", "experiment", test, *options], repeats)
    lift = json.loads(ours.output)["groups"][0]["conditions"]["lift"]["estimate"]
    rows = []
    for name, script in PEERS.items():
        peer = run([sys.executable, "-c", script, test], repeats)
        assert math.isclose(float(peer.output), lift, rel_tol=1e-5), (peer.output, lift)
        label = f"`experiment`, {20 * lists:,} rows in 200 segments, beside {name}"
        rows.append((label, ours, peer, f"{peer.seconds / ours.seconds:.2f}× as fast", "2×"))
    ranking = [*KBEVAL, "judge", "ranking", shop, "-c", "product=product_*,customer=customer_*"]
    daily, whole = run([*ranking, "--every", "day"], repeats), run(ranking, repeats)
    label = f"`ranking --every day`, {10 * lists:,} rows in 28 days, beside the run without"
    rows.append((label, daily, whole, f"{daily.seconds / whole.seconds:.2f}× as long", "1.5×"))
    print_table(
        ("Whole command", "kbeval", "Other", "Ratio", "Target"),
        (
            (label, *(f"{r.seconds:.2f} s, {r.megabytes:,.0f} MB" for r in runs), ratio, target)
            for label, *runs, ratio, target in rows
        ),
    )


if __name__ == "__main__":
    main()
