"""How often `movement` finds a false cause, and how often a true one, in shops drawn at random.

Usage: python -m benchmarks.movement [--runs N] [--seed N]
"""

import argparse
from itertools import combinations, product

import numpy as np
import pandas as pd

import kbeval
from benchmarks.timing import print_table

CAUSES = ("mix", "one_segment", "across_the_board", "logging")


def shop(causes, seed):
    """Daily totals, and the segment that changed. The first value of `a` converts worst."""
    random = np.random.default_rng(seed)
    sizes = {"a": random.integers(2, 6), "b": random.integers(3, 7), "c": random.integers(1, 13)}
    weeks, days = random.integers(8, 21), random.choice([4, 7, 10, 14])
    log = pd.DataFrame(product(range(7 * weeks + days), *map(range, sizes.values())))
    log.columns = ["day", *sizes]
    week, after = log.day.to_numpy() // 7, log.day.to_numpy() >= 7 * weeks
    carry = random.uniform(0, 0.6)

    def swings(size):
        found = random.normal(size=(week.max() + 1, len(size)))
        for at in range(1, len(found)):
            found[at] = carry * found[at - 1] + np.sqrt(1 - carry**2) * found[at]
        return np.exp(found * size)

    weekend = log.day.to_numpy() % 7 > 4
    traffic = 10 ** random.uniform(4.5, 6) * np.where(weekend, 0.7, 1)
    rate = random.uniform(0.03, 0.15) * np.where(weekend, 1.1, 1)
    rate = rate * swings(random.uniform(0, 0.025, 1))[week, 0]
    for name, size in sizes.items():
        share, factor = random.dirichlet(np.full(size, 8.0)), random.lognormal(0, 0.2, size)
        factor[0] *= 0.4 if name == "a" else 1
        own = np.minimum(random.lognormal(np.log(0.012), 0.6, size), 0.05)
        value = log[name].to_numpy()
        traffic = traffic * share[value] * swings(np.full(size, 0.03))[week, value]
        rate = rate * factor[value] * swings(own)[week, value]
    if "mix" in causes:
        traffic *= np.where(after & (log.a == 0), 3, 1)
    if "one_segment" in causes:
        rate *= np.where(after & (log.b == 1), random.choice([0.6, 1.4]), 1)
    if "across_the_board" in causes:
        rate *= np.where(after, random.choice([0.75, 1.25]), 1)
    log["trials"] = random.poisson(traffic)
    log["outcome"] = random.binomial(log.trials, rate.clip(0, 1))
    log["time"] = pd.Timestamp("2025-01-06") + pd.to_timedelta(log.day, unit="D")
    log["after"] = after
    return broken(log, after & (log.b == 2), random) if "logging" in causes else log


def broken(log, rows, random):
    kind = random.choice(["outcomes", "rows", "labels", "blanks"])
    if kind == "rows":
        return log[~rows]
    if kind == "labels":
        return log.assign(b=log.b.mask(rows & (random.random(len(log)) < 0.6)))
    return log.assign(outcome=log.outcome.mask(rows, 0 if kind == "outcomes" else np.nan))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--seed", type=int, default=50_000)
    asked = parser.parse_args()
    columns, settings = {"segments": ["a", "b", "c"]}, {"missing_outcome": "drop"}
    rules, rows = kbeval.load("movement", columns=columns, settings=settings), []
    worlds = [(), (), (), *combinations(CAUSES, 1), *combinations(CAUSES, 2)]
    for number, causes in enumerate(worlds):
        false = found = denied = misnamed = 0
        for run in range(asked.runs):
            verdict = kbeval.judge(rules, shop(causes, asked.seed + 1_000 * number + run))
            present = {cause for cause in CAUSES if verdict.causes[cause] == "present"}
            false += bool(present - set(causes))
            found += len(present & set(causes))
            denied += any(verdict.causes[cause] == "absent" for cause in causes)
            if "one_segment" in present & set(causes):
                misnamed += verdict.conditions["segment_changed"].details["segment"] != "b = 1"
        share = f"{found} of {asked.runs * len(causes)}"
        rows.append([" and ".join(causes) or "none", asked.runs, false, share, denied, misnamed])
    print_table(["Causes", "Runs", "A false cause", "Found", "Called absent", "Misnamed"], rows)


if __name__ == "__main__":
    main()
