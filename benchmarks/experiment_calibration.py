"""How often `judge` rules out the truth in experiments, and how often it finds an effect.

python -m benchmarks.experiment_calibration [--quick] [--runs N]
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from scipy.stats import pearsonr, ttest_ind

import kbeval
from benchmarks.timing import print_table
from kbeval.simulate.experiment import simulate
from kbeval.simulate.experiment_worlds import WORLDS

RERUNS = 60


def draw(name, units, seed, **options):
    world = WORLDS[name]
    table = simulate(replace(world, options={**world.options, **options}), units, seed)
    return table if world.rules == "ctr_revenue" else table.drop_columns("time")


def judge(table, **options):
    return kbeval.judge("experiment", table, given={"randomised": True}, **options)


def welch(table):
    """The verdict of a plain Welch test on the rows, or None."""
    treated = table["arm"].to_numpy() == "treatment"
    outcome = table["outcome"].to_numpy()
    test = ttest_ind(outcome[treated], outcome[~treated], equal_var=False)
    return None if not test.pvalue < 0.05 else "good" if test.statistic > 0 else "bad"


def once(name, units, **options):
    def run(seed):
        table = draw(name, units, seed, **options)
        return [judge(table)], [welch(table)]

    return run


def segments(seed):
    table = draw("irrelevant", 20_000, seed)
    table = table.append_column("segment", pa.array(np.arange(20_000) % 20))
    verdict = judge(table, by="segment")
    plain = [welch(table.take(np.arange(first, 20_000, 20))) for first in range(20)]
    return [verdict, *verdict.groups], plain


def reruns(effect):
    def run(seed):
        table = draw("irrelevant", 200 * RERUNS, seed, effect=effect)
        days = [table.slice(0, 200 * day) for day in range(1, RERUNS + 1)]
        return [judge(day, sequential=True) for day in days], [welch(day) for day in days]

    return run


def series(name):
    def run(seed):
        table = draw(name, 0, seed)
        rate = table["clicks"].to_numpy() / table["impressions"].to_numpy()
        low, high = pearsonr(rate, table["revenue"].to_numpy()).confidence_interval()
        plain = "proxy" if low > 0.5 else "opposed" if high < -0.5 else None
        return [kbeval.judge("ctr_revenue", table)], [plain]

    return run


@dataclass(frozen=True)
class Trial:
    name: str
    truth: str
    run: Callable  # from a seed to our judgements and the plain test's verdicts
    share: float = 1  # of the runs, for the worlds that take many judgements each

    def rates(self, runs):
        """Ours wrong, plain wrong, ours right, plain right: in any look or segment of a run."""
        found = [
            (
                any(self.truth not in judgement.possible for judgement in ours),
                any(verdict not in (None, self.truth) for verdict in plain),
                any(judgement.scenario == self.truth for judgement in ours),
                self.truth in plain,
            )
            for ours, plain in map(self.run, range(runs))
        ]
        return np.mean(found, axis=0)


TRIALS = (
    Trial("Skewed revenue at 95/5, 10,000 users", "irrelevant", once("skewed", 10_000)),
    Trial("Session rows, 3,000 users", "irrelevant", once("same-spend", 3_000)),
    Trial("20 segments of 1,000 users", "irrelevant", segments, 0.2),
    Trial("Two unrelated rising series", "weak", series("both-rising"), 0.5),
    Trial("Two unrelated random walks", "weak", series("both-wandering"), 0.5),
    Trial("60 daily reruns, `--sequential`", "irrelevant", reruns(0), 0.1),
    Trial("Conversion +10%, 5,000 users", "good", once("good", 5_000, effect=0.1), 0.5),
    Trial("Skewed +60% at 95/5, 50,000 users", "good", once("skewed", 50_000, effect=0.6), 0.5),
    Trial("Session rows +12%, 3,000 users", "good", once("more-visits", 3_000), 0.5),
    Trial("Spend +3% with a baseline, 20,000 users", "good", once("baseline", 20_000), 0.5),
)  # fmt: skip


def rows(runs):
    for trial in TRIALS:
        count = max(1, round(runs * trial.share))
        rates = [f"{rate:.1%}" for rate in trial.rates(count)]
        effect = trial.truth == "good"
        yield trial.name, count, *rates[:2], *(rates[2:] if effect else ("", ""))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--runs", type=int, default=200)
    options = parser.parse_args()
    header = ("World", "Runs", "Wrong (target 5%)", "Plain test wrong", "Power", "Plain power")
    print_table(header, rows(2 if options.quick else options.runs))


if __name__ == "__main__":
    main()
