"""`candidate` and the attention curve beside their peers, as whole commands.

python -m benchmarks.candidate_speed [--lists N ...] [--huge] [--toolkit PYTHON]
"""

import argparse
import json
import sys
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc
from pyarrow import parquet

from benchmarks.timing import KBEVAL, SCRATCH, print_table, run
from kbeval.simulate.candidate import simulate
from kbeval.simulate.candidate_worlds import WORLDS

_PART = 200_000  # lists
_TOOLKIT = """
import sys, pandas as pd
from ultr_bias_toolkit.bias.intervention_harvesting import PivotEstimator
log = pd.read_parquet(sys.argv[1], columns=["query", "item", "position", "outcome"])
print(PivotEstimator()(log.rename(columns={"outcome": "click"}), "query", "item"))
"""
# Its package imports PyTorch for another estimator, which this spares it.
_SPARED = """
import sys, types
unused = "ultr_bias_toolkit.bias.intervention_harvesting.all_pairs"
sys.modules[unused] = types.SimpleNamespace(AllPairsEstimator=None)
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


def saved(name, world, lists, drop=()):
    path = SCRATCH / f"{name}-{lists}.parquet"
    if not path.exists():
        SCRATCH.mkdir(parents=True, exist_ok=True)
        part = simulate(world, min(lists, _PART), 0)[0].drop_columns(drop)
        with parquet.ParquetWriter(draft := path.with_suffix(".new"), part.schema) as writer:
            for first in range(0, lists, _PART):
                part = simulate(world, min(lists, _PART), first)[0].drop_columns(drop)
                for column in {"list", "query"} & set(part.column_names):
                    at = part.column_names.index(column)
                    part = part.set_column(at, column, pc.add(part[column], first))
                writer.write_table(part)
        draft.rename(path)
    return path


def as_lines(log):
    """The two files that rankkit's command takes. Writing them is not timed."""
    paths = log.with_suffix(".shown.jsonl"), log.with_suffix(".next.jsonl")
    if not paths[1].exists():
        table = parquet.read_table(log)
        item, taken, score = (
            table[name].to_numpy().reshape(-1, 10) for name in ("item", "outcome", "candidate")
        )
        item = item.astype(str)
        orders = item, np.take_along_axis(item, np.argsort(-score), 1)
        for path, order in zip(paths, orders, strict=True):
            with path.open("w") as file:
                for at, ranking in enumerate(order.tolist()):
                    clicks = item[at][taken[at] > 0].tolist()
                    print(json.dumps({"qid": at, "ranking": ranking, "clicks": clicks}), file=file)
    return paths


def rows(lists, toolkit):
    log, python = saved("candidate", WORLDS["better"], lists), sys.executable
    ours = run([*KBEVAL, "judge", "candidate", log], 3)
    assert "Decided: better" in ours.output
    yield (
        "`candidate`",
        "`rankkit bias`",
        ours,
        run([python, "-m", "rankkit", "bias", *as_lines(log)]),
    )
    yield "`candidate`", "rankkit's sum alone", ours, run([python, "-c", _RANKKIT, log])
    log = saved("repeats", replace(WORLDS["repeats"], queries=5_000), lists, drop=["list"])
    options = "-c", "query=query", "--given", "repeats_are_chance"
    ours = run([*KBEVAL, "judge", "attention", log, *options], 3)
    if toolkit:
        yield "`attention`", "ultr-bias-toolkit", ours, run([toolkit, "-c", _TOOLKIT, log], 3)
    yield (
        "`attention`",
        "the same, spared PyTorch",
        ours,
        run([python, "-c", _SPARED + _TOOLKIT, log], 3),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lists", type=int, nargs="*", default=[200_000, 1_000_000])
    parser.add_argument("--huge", action="store_true", help="also judge 100 million rows")
    parser.add_argument("--toolkit", help="a Python that has ultr-bias-toolkit with PyTorch")
    options = parser.parse_args()
    print_table(
        ("kbeval", "Peer", "Rows", "kbeval", "Peer", "Ratio"),
        (
            (
                *(work, other, f"{10 * lists:,}"),
                *(f"{r.seconds:.2f} s, {r.megabytes:,.0f} MB" for r in (ours, peer)),
                f"{peer.seconds / ours.seconds:.1f}×",
            )
            for lists in options.lists
            for work, other, ours, peer in rows(lists, options.toolkit)
        ),
    )
    if options.huge:
        found = run([*KBEVAL, "judge", "candidate", saved("candidate", WORLDS["better"], 10**7)])
        print(f"100 million rows: {found.seconds:.0f} s, {found.megabytes:,.0f} MB")


if __name__ == "__main__":
    main()
