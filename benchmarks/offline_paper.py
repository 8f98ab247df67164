"""Tables 2, 3 and 4 of Chen et al. at full size."""

import argparse
import json
import sys

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.timing import print_table, run
from kbeval.comparing.contest import trained
from kbeval.comparing.exposure import Exposure
from kbeval.comparing.pairs import Pairs, listed
from kbeval.comparing.recommenders import RECOMMENDERS
from kbeval.model.origins import Origin
from kbeval.simulate.clickstream import online_lists
from kbeval.simulate.clickstream_shops import SLOTS, browse, paper_shop

MODELS = list(RECOMMENDERS)
# Per cent, in the order of MODELS, by table, training and test.
PAPER = {
    "2 all": (1.48, 1.84, 100.0, 93.22, 1.40, 1.48, 1.34),
    "2 sel": (0.86, 0.98, 1.08, 14.46, 1.28, 1.32, 1.24),
    "3 all all": (37.61, 5.41, 58.89, 46.88, 28.37, 16.54, 8.78),
    "3 sel all": (4.36, 0.71, 4.05, 17.02, 21.79, 5.78, 16.19),
    "3 all sel": (2.76, 1.02, 1.88, 1.60, 2.38, 2.54, 2.52),
    "3 sel sel": (2.75, 1.03, 2.86, 3.03, 2.66, 1.74, 2.73),
    "4 all all": (5.28, 40.80, 60.40, 48.61, 23.85, 13.29, 1.53),
    "4 sel all": (0.86, 1.47, 1.22, 16.40, 10.77, 0.80, 4.17),
    "4 all sel": (2.66, 0.93, 1.01, 1.04, 1.00, 1.08, 1.12),
    "4 sel sel": (2.89, 1.18, 2.98, 2.62, 2.07, 2.39, 2.03),
}
# What the paper leaves open puts these cells off on most seeds, whatever fits the factors.
KNOWN_MISSES = {
    "2 all": ("ICF-U2I", "ICF-I2I"),
    "3 all all": ("CategoryTP", "MC", "ICF-U2I"),
    "3 sel all": ("ICF-U2I",),
    "4 all all": ("ICF-I2I", "NMF-I2I"),
}


def tolerance(row, model):
    """In points: how far a cell moves from one random shop to the next."""
    if row.startswith("2"):
        return {("2 all", "MC"): 0, ("2 sel", "ICF-U2I"): 1}.get((row, model), 0.7)
    if row.endswith("sel"):
        return 0.6 if model == "NMF-I2I" else 0.3
    return 3 if model.endswith("TP") else 4.5 if model.endswith("I2I") else 1.2


def cells(sessions, seed):
    rng = np.random.default_rng(seed)
    shop = paper_shop(1000, rng)
    before, links = browse(shop, None, sessions, rng), Pairs.in_lists(shop.links)
    found = {row: [] for row in PAPER}
    for table, online in (("3", "CategoryTP"), ("4", "TotalTP")):
        clicks = browse(shop, online_lists(online, before), sessions, rng)
        period = clicks.session < 0.7 * sessions
        own = clicks.origin == Origin.SPONTANEOUS
        tests = {"all": clicks.steps(~period), "sel": clicks.steps(~period & own)}
        for model in trained(MODELS, Exposure(clicks, None, None), period, SLOTS):
            offered = Pairs.in_lists(model.lists)
            for name, test in tests.items():
                hits = test.on(offered).sum()
                found[f"{table} {model.training} {name}"].append(100 * hits / len(test))
            if table == "3":
                learned = listed(model.lists, links.page, links.target).mean()
                found[f"2 {model.training}"].append(100 * learned)
    return found


def misses(found):
    return [
        (row, model)
        for row in PAPER
        for model, ours, theirs in zip(MODELS, found[row], PAPER[row], strict=True)
        if abs(ours - theirs) > tolerance(row, model)
    ]


def print_tables(found):
    missed = misses(found)

    def mark(row, model):
        return " †" if model in KNOWN_MISSES.get(row, ()) else " ‡" * ((row, model) in missed)

    def line(row):
        table, *uses = row.split()
        label = ", ".join(f"{a}-{b}" for a, b in zip(("train", "test"), uses, strict=False))
        figures = zip(MODELS, found[row], PAPER[row], strict=True)
        return table, label, *(f"{a:.2f} ({b:.2f}){mark(row, m)}" for m, a, b in figures)

    print("Per cent: ours (the paper's). † a known miss; ‡ another cell outside its tolerance.\n")
    print_table(("Table", "Data", *MODELS), map(line, PAPER))
    others = sum(model not in KNOWN_MISSES.get(row, ()) for row, model in missed)
    print(f"Outside tolerance: {len(missed)} of 70 cells, {others} of them not known misses.\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="too few sessions to match the paper")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--run", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.run:
        with threadpool_limits(1):  # as in `compare`, so that near ties fall one way
            print(json.dumps(cells(10_000 if options.quick else 1_000_000, options.seed)))
        return
    done = run([sys.executable, "-m", "benchmarks.offline_paper", *sys.argv[1:], "--run"])
    print_tables(found := json.loads(done.output))
    row = (f"{done.seconds:.1f}", f"{done.megabytes:.0f}", len(misses(found)))
    print_table(("Seconds", "MB (target 1,500)", "Cells missed"), [row])


if __name__ == "__main__":
    main()
