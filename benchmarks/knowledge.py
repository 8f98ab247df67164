"""The error rate of a rule base of modules, and the time to judge 40 causes.

The modules' margin is 0 and no metric moves, which is where the most of alpha is spent.
"""

import argparse
import random

import numpy as np
import pandas as pd

import kbeval
from benchmarks.timing import SCRATCH, print_table, seconds

GUARDS = """include "experiment" as clicks
include "experiment" as latency
column clicks.outcome = clicked
column latency.outcome = ms
scenarios still, moved
if still then clicks is irrelevant and latency is irrelevant
if moved then clicks is not irrelevant or latency is not irrelevant
"""
WHOLE = """include "experiment" as revenue
include "guards" as guards
column revenue.outcome = spend
set margin = 0
given randomised
scenarios still, moved
if still then revenue is irrelevant and guards is still
if moved then revenue is not irrelevant or guards is moved
"""


def saved(name, text):
    (path := SCRATCH / "knowledge" / f"{name}.kb").parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def unmoved(seed, units=4_000):
    draw = np.random.default_rng(seed)
    metrics = {
        "spend": draw.gamma(2, 10, units),
        "clicked": draw.binomial(1, 0.2, units),
        "ms": draw.normal(200, 20, units),
    }
    return pd.DataFrame({"arm": draw.choice(["control", "treatment"], units), **metrics})


def wrong_runs(seeds):
    saved("guards", GUARDS)
    rules = kbeval.load(saved("whole", WHOLE))
    return sum("still" not in kbeval.judge(rules, unmoved(seed)).possible for seed in seeds)


def causes_seconds(each):
    """40 causes with that many of 80 symptoms each. Six are present, and half is observed."""
    draw, symptoms = random.Random(0), [f"s{n}" for n in range(80)]
    effects = {f"c{n}": draw.sample(symptoms, each) for n in range(40)}
    sources = {s: [cause for cause in effects if s in effects[cause]] for s in symptoms}
    lines = [f"causes {', '.join(effects)}", f"condition {', '.join(symptoms)}"]
    lines += [f"if {cause} then {' and '.join(own)}" for cause, own in effects.items()]
    lines += [f"if {s} then {' or '.join(own)}" for s, own in sources.items() if own]
    true, path = set(draw.sample(list(effects), 6)), saved("causes", "\n".join(lines))
    observed = {s: not true.isdisjoint(sources[s]) for s in symptoms[:40]}
    return seconds(lambda: kbeval.judge(path, observed=observed), repeats=3)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=300)
    parser.add_argument("--seed", type=int, default=70_000)
    asked = parser.parse_args()
    rows = ([each, f"{causes_seconds(each):.2f} s", "1 s"] for each in (3, 5, 10))
    print_table(["Symptoms of each of 40 causes", "`judge`", "Target"], rows)
    wrong = wrong_runs(range(asked.seed, asked.seed + asked.runs))
    print_table(["Modules", "Runs", "Truth ruled out", "Target"], [[3, asked.runs, wrong, "5%"]])


if __name__ == "__main__":
    main()
