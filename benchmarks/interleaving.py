"""How often `interleaving` rules out the truth, decides it, or refutes the draft.

Usage: python -m benchmarks.interleaving [--runs N] [--lists N]
"""

import argparse

import kbeval
from benchmarks.timing import print_table
from kbeval.simulate.interleaving import simulate
from kbeval.simulate.interleaving_worlds import WORLDS

FIRST_SEED = 1_000  # the tests use lower ones


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--lists", type=int, default=10_000)
    asked = parser.parse_args()
    rules, rows = kbeval.load("interleaving", settings={"control": "live"}), []
    for name, world in WORLDS.items():
        seeds = range(FIRST_SEED, FIRST_SEED + asked.runs)
        runs = [kbeval.judge(rules, simulate(world, asked.lists, seed)) for seed in seeds]
        ends = [run.effect.interval for run in runs if run.effect and world.truth == "same"]
        counts = (
            sum(bool(run.possible) and world.truth not in run.possible for run in runs),
            sum(run.scenario == world.truth for run in runs),
            sum(run.status == "contradicted" for run in runs),
            sum(not low <= 0 <= high for low, high in ends) if ends else "",
        )
        rows.append([name, *map(str, counts)])
    print_table(["World", "Wrong", "Right", "Refuted", "Misses a true 0"], rows)


if __name__ == "__main__":
    main()
