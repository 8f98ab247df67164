"""How often `judge` rules out the truth on ordinary logs, and how often it decides.

python -m benchmarks.ordinary_logs [--runs N] [--first-seed N] [--only TEXT] [FAMILY ...]
"""

import argparse
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from scipy.stats import binom
from threadpoolctl import threadpool_limits

from benchmarks import (
    compared_arms,
    ordinary_experiments,
    ordinary_metrics,
    ordinary_rankers,
    team_exports,
    warehouse_tables,
)
from benchmarks.cases import outcome
from benchmarks.timing import print_table

FAMILIES = {
    "experiments": ordinary_experiments.WORLDS,
    "arms": compared_arms.WORLDS,
    "metrics": ordinary_metrics.WORLDS,
    "rankers": ordinary_rankers.WORLDS,
    "exports": team_exports.WORLDS,
    "tables": warehouse_tables.WORLDS,
}
MOST_WRONG, LEAST_RIGHT = 0.05, 0.9


def row(family, name, seeds):
    found = Counter()
    with threadpool_limits(1):
        for case in map(FAMILIES[family][name], seeds):
            found[outcome(case)] += 1
    # Beyond what the simulation's own error explains, at the 5% level.
    missed = binom.sf(found["wrong"] - 1, len(seeds), MOST_WRONG) < 0.05
    weak = case.decidable and found["right"] < LEAST_RIGHT * len(seeds)
    right = f"{found['right']}{' **missed**' * weak}" if case.decidable else ""
    stopped = found["refuted"] + found["asked"]
    return name, f"{found['wrong']}{' **missed**' * int(missed)}", right, stopped or ""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", default=list(FAMILIES))
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=10_000, help="tests use the low ones")
    parser.add_argument("--only", default="", help="only the worlds whose name holds this text")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.runs)
    header = (
        "World",
        f"Wrong of {options.runs}",
        "Right, where the log holds it",
        "Refuted or asked",
    )
    with ProcessPoolExecutor(options.jobs) as pool:
        for family in options.families:
            names = [name for name in FAMILIES[family] if options.only in name]
            print_table(header, pool.map(row, [family] * len(names), names, [seeds] * len(names)))


if __name__ == "__main__":
    main()
