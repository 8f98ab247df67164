"""How `candidate` fares on worlds whose gain is known, beside two habits of the trade.

python -m benchmarks.candidate_calibration [WORLD...] [--lists N] [--runs N] [--jobs N]
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

import kbeval
from benchmarks.timing import print_table
from kbeval.simulate.candidate import simulate
from kbeval.simulate.candidate_worlds import WORLDS

FIRST_SEED = 1_000  # the estimators were developed on lower ones
HEADER = (
    *("World", "Truth", "Reciprocal rank", "Raw click curve", "kbeval"),
    *("Mean error", "Interval covers", "Right", "Wrong"),
)


def habits(log):
    """The gain by the reciprocal rank of logged outcomes, and by weights from their own curve."""
    new = log.groupby("list").candidate.rank(ascending=False, method="first")
    old, rate = log.groupby("list").cumcount() + 1, log.groupby("position").outcome.mean()
    by_rank = (log.outcome / new).sum() / (log.outcome / old).sum() - 1
    moved = rate.to_numpy()[new.astype(int) - 1] / rate.to_numpy()[old - 1]
    return by_rank, np.nansum(log.outcome * moved) / log.outcome.sum() - 1


def score(log, gain, with_habits, given=()):
    verdict = kbeval.judge("candidate", log, given=given)
    truth = "better" if gain > 0.01 else "worse" if gain < -0.01 else "same"
    estimate = covers = np.nan
    if effect := verdict.effect:
        low, high = effect.relative_interval
        estimate, covers = effect.relative, low - 1e-9 <= gain <= high + 1e-9
    tried = habits(log) if with_habits else (np.nan, np.nan)
    judged = verdict.scenario == truth, truth not in verdict.possible
    return gain, *tried, estimate, abs(estimate - gain), covers, *judged


def run(name, lists, seed):
    table, truth = simulate(WORLDS[name], lists, seed)
    given = ["repeats_are_chance"] * (name == "repeats")
    return score(table.to_pandas(), truth.gain, seed < FIRST_SEED + 5, given)


def row(name, runs):
    *gains, errors, covers, right, wrong = (c[~np.isnan(c)] for c in np.array(runs, float).T)
    means = [f"{100 * each.mean():+.1f}" if len(each) else "none" for each in gains]
    error = f"{100 * errors.mean():.1f}" if len(errors) else ""
    covered = f"{covers.sum():.0f} of {len(covers)}" if len(covers) else ""
    return name, *means, error, covered, int(right.sum()), int(wrong.sum())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("worlds", nargs="*", default=list(WORLDS))
    parser.add_argument("--lists", type=int, default=200_000)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    seeds = range(FIRST_SEED, FIRST_SEED + options.runs)
    with ProcessPoolExecutor(options.jobs) as pool:
        runs = ((n, pool.map(partial(run, n, options.lists), seeds)) for n in options.worlds)
        print_table(HEADER, (row(name, list(found)) for name, found in runs))


if __name__ == "__main__":
    main()
