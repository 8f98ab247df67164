"""How often `predicts` and `effect` leave the true value possible, and how often nothing else.

python -m benchmarks.model_calibration [--quick]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa

import kbeval
from benchmarks.timing import print_table

ROWS = 10_000
# A margin of 0 makes any interval that misses the truth a wrong answer.
EFFECTS = {
    "effect(of: bought, on: noise, margin: 0)": "none",
    "effect(of: bought, on: trait, margin: 0)": "none",
    "effect(of: bought, on: rare, margin: 0)": "none",
    "effect(of: revenue, on: rare, margin: 0)": "none",
    "effect(of: revenue, on: trait, margin: 0)": "none",
    "effect(of: bought, on: echo, given: [price, item_id], margin: 0)": "none",
    "effect(of: bought, on: echo, given: [price, item_id], model: tree, margin: 0)": "none",
    "effect(of: bought, on: price)": "negative",
}
PREDICTIONS = {
    "predicts(of: bought, on: [noise, trait])": False,
    "predicts(of: bought, on: noise, given: [price, item_id])": False,
    "predicts(of: revenue, on: noise, given: price)": False,
    "predicts(of: bought, on: price, given: trait)": True,
}


def shop(seed: int) -> pa.Table:
    """Users of uneven activity. Only price, the item and each user's keenness drive sales."""
    rng = np.random.default_rng(seed)
    activity = rng.lognormal(size=ROWS // 10)
    user = rng.choice(len(activity), ROWS, p=activity / activity.sum())
    keenness, trait = rng.normal(size=(2, len(activity)))[:, user]
    item = rng.integers(500, size=ROWS)
    quality = rng.normal(size=500)[item]
    price, noise, blur = rng.normal(size=(3, ROWS))
    bought = rng.logistic(size=ROWS) < -3.2 - 0.6 * price + 0.5 * quality + 0.6 * keenness
    return pa.table(
        {
            "user": user,
            "item_id": item,
            "price": price,
            "noise": noise,
            "trait": trait,
            "echo": price + quality + blur,
            "rare": (rng.random(ROWS) < 0.01).astype(int),
            "bought": bought,
            "revenue": bought * rng.lognormal(3, 1.2, ROWS),
        }
    )


def calibrate(calls: dict[str, object], seeds: int) -> list[list[object]]:
    lines = [
        f"condition c{n} = {call}\nif a then c{n}{'' if isinstance(truth, bool) else ' is none'}\n"
        for n, (call, truth) in enumerate(calls.items())
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "calls.kb")
        path.write_text("scenarios a, b\n" + "".join(lines))
        rules = kbeval.load(path)
    # Shared out, this gives each condition 5%.
    runs = [kbeval.judge(rules, shop(seed), alpha=0.05 * len(calls)) for seed in range(seeds)]
    rows = []
    for number, (call, truth) in enumerate(calls.items()):
        found = [run.conditions[f"c{number}"] for run in runs]
        wrong = np.mean([truth not in evidence.values for evidence in found])
        alone = np.mean([evidence.values == (truth,) for evidence in found])
        rows.append([f"`{call}`", truth, f"{wrong:.1%}", f"{alone:.0%}"])
    return rows


def main(seeds: int) -> None:
    print_table(
        ["Call", "Truth", "Truth ruled out (target 5%)", "Only the truth left"],
        [*calibrate(EFFECTS, seeds), *calibrate(PREDICTIONS, seeds)],
    )


if __name__ == "__main__":
    main(3 if "--quick" in sys.argv else 200)
