"""How often a candidate policy's interval misses its true gain, beside the usual interval's.

Usage: python -m benchmarks.bandits [--runs N] [--rows N]
"""

import argparse

import numpy as np

import kbeval
from benchmarks.timing import print_table
from kbeval.simulate.bandit import with_truth
from kbeval.simulate.bandit_worlds import WORLDS

FIRST_SEED = 1_000  # the tests use lower ones


def usual_interval(log):
    """Inverse propensity scoring, with a normal interval over rows."""
    outcome, live, new = (
        log[name].to_numpy() for name in ("outcome", "propensity", "candidate_propensity")
    )
    gains = (new / live - 1) * outcome / outcome.mean()
    reach = 1.96 * gains.std() / np.sqrt(len(gains))
    return gains.mean() - reach, gains.mean() + reach


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=60)
    parser.add_argument("--rows", type=int, default=30_000)
    asked = parser.parse_args()
    rules, rows = kbeval.load("candidate"), []
    for name, world in WORLDS.items():
        counts = np.zeros(5, int)
        for seed in range(FIRST_SEED, FIRST_SEED + asked.runs):
            log, gain = with_truth(world, asked.rows, seed)
            verdict, (low, high) = kbeval.judge(rules, log), usual_interval(log)
            ends = verdict.effect.interval if verdict.effect else (-np.inf, np.inf)
            counts += [
                world.truth not in verdict.possible,
                verdict.scenario == world.truth,
                verdict.effect is None,
                not ends[0] <= gain <= ends[1],
                not low <= gain <= high,
            ]
        rows.append([name, *counts])
    print_table(["World", "Wrong", "Right", "Declined", "Misses", "The usual one misses"], rows)


if __name__ == "__main__":
    main()
