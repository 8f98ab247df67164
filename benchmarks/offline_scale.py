"""`kbeval compare` on 100,000 items and 10M clicks, with links and live lists but no source."""

import argparse
import json

import numpy as np
import pyarrow as pa

from benchmarks.timing import KBEVAL, SCRATCH, print_table, run
from kbeval.simulate.writing import write_log

CLICKS_A_SESSION = 5


def write_shop(folder, items, clicks):
    """Items lie on a ring and shoppers stray to nearby ones, so no table of all pairs is needed."""
    rng = np.random.default_rng(0)
    pages, sessions = np.arange(items), clicks // CLICKS_A_SESSION
    links = rng.integers(items, size=(items, 5))
    near = (pages[:, None] + np.arange(1, 9)) % items
    live = np.hstack([near, np.tile([0, items // 2], (items, 1))])  # two bestsellers on every page
    shown, popularity = np.hstack([links, live]), rng.lognormal(0, 1, items)
    path = [rng.choice(items, sessions, p=popularity / popularity.sum())]
    for _ in range(CLICKS_A_SESSION - 1):
        own = (path[-1] + rng.laplace(0, 100, sessions).astype(int)) % items
        prompted = shown[path[-1], rng.integers(shown.shape[1], size=sessions)]
        path.append(np.where(rng.random(sessions) < 0.4, own, prompted))
    item, session = np.column_stack(path).ravel(), np.arange(clicks) // CLICKS_A_SESSION
    time = (1_700_000_000 + session + 30 * (np.arange(clicks) % CLICKS_A_SESSION)).astype("M8[s]")
    names = pa.array([f"sku-{n}" for n in pages])
    tables = {
        "links": {"item": names.take(pages.repeat(5)), "target": names.take(links.ravel())},
        "shown": {
            "item": names.take(pages.repeat(10)),
            "recommended": names.take(live.ravel()),
            "rank": np.tile(np.arange(1, 11), items),
        },
        "clicks": {
            "session": session,
            "item": names.take(item),
            "time": time,
            "category": item // 500,
        },
    }
    for name, columns in tables.items():
        write_log(pa.table(columns), folder / f"{name}.parquet", force=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    items, clicks = (2_000, 100_000) if parser.parse_args().quick else (100_000, 10_000_000)
    folder = SCRATCH / f"clickstream-{items}"
    if not (folder / "clicks.parquet").exists():
        write_shop(folder, items, clicks)
    files = [f"--{name}={folder / name}.parquet" for name in ("links", "shown")]
    done = run([*KBEVAL, "compare", folder / "clicks.parquet", *files, "--format", "json"])
    models = len(json.loads(done.output)["models"])
    row = (f"{items:,}", f"{clicks:,}", models, f"{done.seconds:.0f}", f"{done.megabytes:,.0f}")
    print_table(("Items", "Clicks", "Models", "Seconds", "MB (target 4,000)"), [row])


if __name__ == "__main__":
    main()
