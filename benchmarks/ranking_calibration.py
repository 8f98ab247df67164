"""How often `ranking` rules out the truth, and how often it decides, beside the paper's rule.

Usage: python -m benchmarks.ranking_calibration [--quick] [--runs N] [--jobs N] [WORLD ...]
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache

from scipy.stats import binom
from threadpoolctl import threadpool_limits

import kbeval
from benchmarks.timing import print_table
from kbeval.logic.elimination import Reasoner
from kbeval.simulate.ranking import simulate
from kbeval.simulate.ranking_worlds import WORLDS

PAPER_SEEDS = 5
ALPHA = 0.05

# What each world must give at 20,000 lists: as it stands, and then given `complete_log`.
GOOD, BAD, UNDECIDED = {"good"}, {"bad"}, {None}
ANY = {"good", "bad", "irrelevant", None}
NEITHER = {"irrelevant", None}
RANDOM = (UNDECIDED, {"irrelevant"})
REVERSED = ({"bad", None}, BAD)
MUST_BE = {
    "good-unlogged": (UNDECIDED, ANY),
    "good-fixed-order": (UNDECIDED, ANY),
    "good-score": ({"good", None}, ANY),
    "weak-ids-only": ({"good", None}, {"good", None}),
    "random": RANDOM,
    "random-no-bias": RANDOM,
    "random-short-lists": RANDOM,
    "random-stop": RANDOM,
    "reversed": REVERSED,
    "reversed-one-pick": REVERSED,
}
BY_TRUTH = {"good": (GOOD, GOOD), "bad": (BAD, BAD), "irrelevant": (NEITHER, NEITHER)}


@dataclass(frozen=True)
class Trial:
    wrong: bool  # the truth was ruled out, under every assumption that holds
    as_it_must: bool
    verdict: str | None
    given_complete_log: str | None


@cache
def rules_for(base, name):
    rules = kbeval.load(base, columns=WORLDS[name].columns)
    return rules, Reasoner(rules)


def trial(name, lists, seed):
    world = WORLDS[name]
    rules, reasoner = rules_for("ranking", name)
    verdict = kbeval.judge(rules, simulate(world, lists, seed)[0], alpha=ALPHA)
    possible = verdict.possible
    if world.complete_log:
        findings = {condition: found.values for condition, found in verdict.conditions.items()}
        possible = reasoner.possible({**findings, "complete_log": (True,)})
    assumed = possible[0] if len(possible) == 1 else None
    plain, complete = MUST_BE.get(name, BY_TRUTH[world.truth])
    as_it_must = bool(possible) and verdict.scenario in plain and assumed in complete
    return Trial(world.truth not in possible, as_it_must, verdict.scenario, assumed)


def papers_verdict(name, lists, seed):
    if len(WORLDS[name].columns) < 2:
        return "n/a"  # it needs customer and product attributes
    verdict = kbeval.judge(rules_for("yang2005", name)[0], simulate(WORLDS[name], lists, seed)[0])
    return verdict.scenario or verdict.status


def usual(verdicts):
    verdicts = [verdict or "undecided" for verdict in verdicts]
    return max(sorted(set(verdicts)), key=verdicts.count)


def row(name, seeds):
    world, largest = WORLDS[name], max(seeds)
    with threadpool_limits(1):
        trials = {n: [trial(name, n, seed) for seed in range(runs)] for n, runs in seeds.items()}
        paper = usual(
            papers_verdict(name, largest, s) for s in range(min(PAPER_SEEDS, seeds[largest]))
        )
    wrong = {lists: sum(t.wrong for t in found) for lists, found in trials.items()}
    met = sum(t.as_it_must for t in trials[largest])
    # Too many to be a rate of alpha, allowing for simulation error.
    missed = any(binom.sf(wrong[n] - 1, seeds[n], ALPHA) < 0.05 for n in seeds)
    missed |= met < 0.95 * seeds[largest]
    return (
        name,
        world.truth,
        f"**{paper}**" if paper in BY_TRUTH and paper != world.truth else paper,
        usual(t.verdict for t in trials[largest]),
        usual(t.given_complete_log for t in trials[largest]) if world.complete_log else "",
        *wrong.values(),
        f"{met}{' **missed**' if missed else ''}",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("worlds", nargs="*", default=list(WORLDS))
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--runs", type=int, default=100, help="a fifth as many at 20,000 lists")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    runs = 3 if options.quick else options.runs
    seeds = {500: runs, 2_000: runs, 20_000: max(runs // 5, 1)}
    header = ["World", "Truth", "`yang2005`", "`ranking`", "Given `complete_log`"]
    header += [f"Wrong of {runs}, {lists:,} lists" for lists, runs in seeds.items()]
    header += [f"As it must be, of {seeds[20_000]}"]
    with ProcessPoolExecutor(options.jobs) as pool:
        print_table(header, pool.map(row, options.worlds, [seeds] * len(options.worlds)))


if __name__ == "__main__":
    main()
