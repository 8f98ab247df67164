"""What segments and periods cost, as whole commands.

python -m benchmarks.groups [--quick]
"""

import argparse
import json
import math
import sys

from benchmarks import everything
from benchmarks.timing import KBEVAL, print_table, run

# Each unit has one row, so the peer need not total them first, as kbeval does.
_PEER = """
import sys, polars as pl, tea_tasting as tt
units = pl.read_parquet(sys.argv[1])
experiment = tt.Experiment(outcome=tt.Mean("outcome"), variant="arm")
parts = {None: units, **units.partition_by("segment", as_dict=True)}
found = {key: experiment.analyze(part, control="control") for key, part in parts.items()}
print(found[(0,)]["outcome"].effect_size)
"""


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
    peer = run([sys.executable, "-c", _PEER, test], repeats)
    lift = json.loads(ours.output)["groups"][0]["conditions"]["lift"]["estimate"]
    assert math.isclose(float(peer.output), lift, rel_tol=1e-5), (peer.output, lift)
    ranking = [*KBEVAL, "judge", "ranking", shop, "-c", "product=product_*,customer=customer_*"]
    daily, whole = run([*ranking, "--every", "day"], repeats), run(ranking, repeats)
    rows = [
        (
            f"`experiment`, {20 * lists:,} rows in 200 segments, beside tea-tasting on Polars",
            ours,
            peer,
            f"{peer.seconds / ours.seconds:.2f}× as fast",
            "2×",
        ),
        (
            f"`ranking --every day`, {10 * lists:,} rows in 28 days, beside the run without",
            daily,
            whole,
            f"{daily.seconds / whole.seconds:.2f}× as long",
            "1.5×",
        ),
    ]
    print_table(
        ("Whole command", "kbeval", "Other", "Ratio", "Target"),
        (
            (label, *(f"{r.seconds:.2f} s, {r.megabytes:,.0f} MB" for r in runs), ratio, target)
            for label, *runs, ratio, target in rows
        ),
    )


if __name__ == "__main__":
    main()
