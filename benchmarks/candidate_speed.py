"""`candidate` and the attention curve beside their peers, as whole commands.

python -m benchmarks.candidate_speed [--lists N ...] [--huge]
"""

import argparse
import sys
from dataclasses import replace

import pyarrow.compute as pc
from pyarrow import parquet

from benchmarks.timing import KBEVAL, SCRATCH, print_table, run
from kbeval.simulate.candidate import simulate
from kbeval.simulate.candidate_worlds import WORLDS

_PART = 200_000  # lists
# Its package imports PyTorch for another estimator. The peer is spared that.
_TOOLKIT = """
import sys, types, pandas as pd
unused = "ultr_bias_toolkit.bias.intervention_harvesting.all_pairs"
sys.modules[unused] = types.SimpleNamespace(AllPairsEstimator=None)
from ultr_bias_toolkit.bias.intervention_harvesting import PivotEstimator
log = pd.read_parquet(sys.argv[1], columns=["query", "item", "position", "outcome"])
print(PivotEstimator()(log.rename(columns={"outcome": "click"}), "query", "item"))
"""
# It is told the curve, and gives no interval.
_RANKKIT = """
import sys, pyarrow.parquet as pq
from rankkit import bias
from rankkit.data import ClickQuery
log = pq.read_table(sys.argv[1], columns=["list", "item", "outcome", "candidate"]).to_pydict()
queries, rankings = [], {}
for at in range(0, len(log["list"]), 10):
    name, items = str(log["list"][at]), tuple(map(str, log["item"][at : at + 10]))
    clicks = frozenset(i for i, y in zip(items, log["outcome"][at : at + 10]) if y)
    queries.append(ClickQuery(name, items, clicks))
    rankings[name] = [i for _, i in sorted(zip(log["candidate"][at : at + 10], items))[::-1]]
for policy in (bias.logged_policy, bias.policy_from(rankings)):
    print(bias.estimate(queries, policy, eta=0.9).ips)
"""


def saved(name, world, lists):
    path = SCRATCH / f"{name}-{lists}.parquet"
    if not path.exists():
        SCRATCH.mkdir(parents=True, exist_ok=True)
        part = simulate(world, min(lists, _PART), 0)[0]
        with parquet.ParquetWriter(draft := path.with_suffix(".new"), part.schema) as writer:
            for first in range(0, lists, _PART):
                part = simulate(world, min(lists, _PART), first)[0]
                for column in {"list", "query"} & set(part.column_names):
                    at = part.column_names.index(column)
                    part = part.set_column(at, column, pc.add(part[column], first))
                writer.write_table(part)
        draft.rename(path)
    return path


def rows(lists):
    log = saved("candidate", WORLDS["better"], lists)
    ours = run([*KBEVAL, "judge", "candidate", log], 3)
    assert ours.output.startswith("Decided: better")
    yield "The comparison, beside rankkit", ours, run([sys.executable, "-c", _RANKKIT, log], 2)
    log = saved("repeats", replace(WORLDS["repeats"], queries=5_000), lists)
    peer = run([sys.executable, "-c", _TOOLKIT, log], 3)
    ours = run([*KBEVAL, "judge", "candidate", log, "--given", "repeats_are_chance"], 3)
    yield "The curve and the comparison, beside ultr-bias-toolkit's curve", ours, peer


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lists", type=int, nargs="*", default=[200_000, 1_000_000])
    parser.add_argument("--huge", action="store_true", help="also judge 100 million rows")
    options = parser.parse_args()
    print_table(
        ("Work", "Rows", "kbeval", "Peer", "Ratio"),
        (
            (
                *(work, f"{10 * lists:,}"),
                *(f"{r.seconds:.2f} s, {r.megabytes:,.0f} MB" for r in (ours, peer)),
                f"{peer.seconds / ours.seconds:.1f}×",
            )
            for lists in options.lists
            for work, ours, peer in rows(lists)
        ),
    )
    if options.huge:
        found = run([*KBEVAL, "judge", "candidate", saved("candidate", WORLDS["better"], 10**7)])
        print(f"100 million rows: {found.seconds:.0f} s, {found.megabytes:,.0f} MB")


if __name__ == "__main__":
    main()
