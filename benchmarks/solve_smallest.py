"""One smallest or cheapest set a scenario, beside HiGHS: python -m benchmarks.solve_smallest

kbeval runs as a whole command on every scenario. HiGHS gets ready-made matrices of a seeded few,
and its time is scaled up; with --all it solves every one. Both must give the same totals.
"""

import json
import random
import sys
import time
from pathlib import Path

import kbeval
from benchmarks import solve_bases as bases
from benchmarks.solve_highs import Highs
from benchmarks.timing import KBEVAL, SCRATCH, print_table, run

ARCTIC = Path(__file__).parents[2] / "shared" / "data" / "arctic_flora" / "key.kb"
QUICK, ALL = "--quick" in sys.argv, "--all" in sys.argv
SCENARIOS = 40 if QUICK else 500


def generated(conditions, **options):
    SCRATCH.mkdir(parents=True, exist_ok=True)
    path = SCRATCH / "solve-key.kb"
    path.write_text(bases.key(SCENARIOS, conditions, seed=7, **options))
    return path


def row(name, path, sample, target="", cheapest=False):
    options = ["--limit", 1, "--format", "json", *["--cheapest"] * cheapest]
    ours = run([*KBEVAL, "solve", path, *options])
    answers = json.loads(ours.output)["scenarios"]
    names = list(answers) if ALL else random.Random(0).sample(list(answers), 2 if QUICK else sample)
    highs, start, missed = Highs(kbeval.load(path)), time.perf_counter(), 0
    for scenario in names:
        totals = answers[scenario].get("costs", map(len, answers[scenario]["sets"]))
        missed += next(iter(totals), None) != highs.least(scenario, cheapest)
    theirs = (time.perf_counter() - start) * len(answers) / len(names)
    return [
        name,
        max(len(found) for answer in answers.values() for found in answer["sets"]),
        f"{sum(answer['ordered'] for answer in answers.values())} of {len(answers)}",
        f"{missed} of {len(names)}",
        f"{ours.seconds:.3g} s",
        f"{theirs:.0f} s",
        f"{theirs / ours.seconds:.0f}×",
        target,
    ]


def rows():
    if ARCTIC.exists() and not QUICK:
        yield row("Arctic flora, 249×312", ARCTIC, 50, "20×")
    yield row(f"Generated, {SCENARIOS}×50", generated(50), 12)
    yield row(f"Generated, {SCENARIOS}×100", generated(100), 6)
    costly = generated(100, costs=(1, 2, 3, 5, 10))
    yield row("The same with costs, `--cheapest`", costly, 12, cheapest=True)


if __name__ == "__main__":
    columns = ["Largest set", "Proved", "Unlike HiGHS", "kbeval", "HiGHS", "Ratio", "Target"]
    print_table(["Key, `solve --limit 1`", *columns], rows())
