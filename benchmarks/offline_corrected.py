"""How far each measure is from the true spontaneous hit rate, over the 14 built-in models.

The estimator gets the clicks, the links and the live lists: no source, and no category.
It was developed on seeds below 200; the default ones had no part in that.
"""

import argparse
from dataclasses import replace

import numpy as np
from scipy import sparse

from benchmarks.timing import print_table
from kbeval.comparing.comparison import MEASURES
from kbeval.comparing.contest import Entrant, score, trained
from kbeval.comparing.exposure import Exposure
from kbeval.comparing.pairs import Pairs, best_of_rows, listed
from kbeval.comparing.recommenders import RECOMMENDERS
from kbeval.model.origins import Origin
from kbeval.simulate.clickstream import online_lists
from kbeval.simulate.clickstream_shops import SHOPS, SLOTS, browse

# The last knows every shopper's taste exactly. No recommender does; it marks the limit.
INCUMBENTS = ("TotalTP", "CategoryTP", "MC", "MC/train-sel", "oracle")


def trial(shop, live, sessions, rng):
    """The error of each measure, the interval's coverage, and what became of the incumbent."""
    clicks = browse(shop, live, sessions, rng)
    period = clicks.session < 0.7 * sessions
    spontaneous = clicks.steps(~period & (clicks.origin == Origin.SPONTANEOUS))
    panels = Pairs.in_lists(shop.links), Pairs.in_lists(live)
    blind = Exposure(replace(clicks, origin=None), *panels)
    entrants = [*trained(list(RECOMMENDERS), blind, period, SLOTS), Entrant("live", "live", live)]
    truth = {e.name: listed(e.lists, spontaneous.page, spontaneous.target).mean() for e in entrants}
    standings = score(entrants, blind, period, 0.05)
    rates = {found.name: found.hit_rate for found in standings.scores}
    covered = [r["corrected"].low <= truth[n] <= r["corrected"].high for n, r in rates.items()]
    incumbent = rates.pop("live")["corrected"].value
    errors = [np.mean([abs(r[m].value - truth[n]) for n, r in rates.items()]) for m in MEASURES]
    winner = standings.winners["corrected"]
    wrong = not winner.rivals and truth[winner.model] < max(truth.values())
    return (*errors, np.mean(covered), truth["live"], incumbent, wrong)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=200)
    parser.add_argument("--sessions", type=int, default=1_000_000)
    options = parser.parse_args()
    items, sessions, seeds = (1000, options.sessions, options.seeds)
    if options.quick:
        items, sessions, seeds = 200, 20_000, 1

    def rows():
        for world, make in SHOPS.items():
            runs = {name: [] for name in INCUMBENTS}
            for seed in range(options.first_seed, options.first_seed + seeds):
                rng = np.random.default_rng(seed)
                shop = make(items, rng)
                before = browse(shop, None, sessions, rng)
                oracle = best_of_rows(sparse.csr_array(shop.taste), SLOTS)
                for name in INCUMBENTS:
                    live = oracle if name == "oracle" else online_lists(name, before)
                    runs[name].append(trial(shop, live, sessions, rng))
            for name, found in runs.items():
                *errors, covered, true, estimated, _ = np.mean(found, axis=0)
                worst = max(run[2] / min(run[:2]) for run in found)
                yield (
                    world,
                    name,
                    *(f"{100 * error:.2f}" for error in errors),
                    f"{errors[2] / min(errors[:2]):.2f} ({worst:.2f})",
                    f"{true:.1%}, {estimated:.1%}",
                    f"{covered:.0%}",
                    sum(run[-1] for run in found),
                )

    print(f"Mean absolute error in points; {sessions:,} sessions, {seeds} seeds.\n")
    ratio = "Ratio (worst seed); target 0.5"
    last = "Incumbent: true, corrected", "Intervals that cover", "Wrong clear winners"
    print_table(("Shop", "Online", *MEASURES, ratio, *last), rows())


if __name__ == "__main__":
    main()
