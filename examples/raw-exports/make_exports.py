"""Writes one invented shop's searches in the shapes that teams keep, and an experiment's tables."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

START = pd.Timestamp("2025-03-03")


def searches(lists=3000, seed=0):
    """A row for each item shown. The ranker is good, and the top gets most looks."""
    rng = np.random.default_rng(seed)
    stars = rng.uniform(1, 5, 400).round(1)
    shown = np.array([rng.choice(400, 8, replace=False) for _ in range(lists)])
    order = np.argsort(rng.normal(0, 1, shown.shape) - stars[shown], axis=1)
    shown = np.take_along_axis(shown, order, axis=1)
    clicked = rng.random(shown.shape) < 0.015 * stars[shown] ** 2 / np.arange(1, 9) ** 0.6
    seconds = np.sort(rng.choice(7 * 86_400, lists, replace=False))
    return pd.DataFrame(
        {
            "request_id": np.repeat([f"r{number}" for number in range(lists)], 8),
            "visitor_id": np.repeat([f"v{number}" for number in rng.integers(0, 2000, lists)], 8),
            "served_at": np.repeat(START + pd.to_timedelta(seconds, "s"), 8),
            "slot": np.tile(np.arange(1, 9), lists),
            "sku": [f"P{number:03}" for number in shown.ravel()],
            "stars": stars[shown.ravel()],
            "clicked": clicked.ravel().astype(int),
        }
    )


def each_list(flat):
    rows = flat.to_dict("records")
    return [rows[start : start + 8] for start in range(0, len(rows), 8)]


def clicks(flat):
    """Some items are clicked twice."""
    once = flat[flat["clicked"] == 1]
    twice = once[::5].assign(slot=lambda rows: rows["slot"] + 10)
    both = pd.concat([once, twice])
    return both.assign(ts=both["served_at"] + pd.to_timedelta(both["slot"], "s"))


def write_lines(records, path):
    path.write_text("".join(json.dumps(record, default=str) + "\n" for record in records))


def requests_and_events(flat, folder):
    write_lines(
        (
            {key: rows[0][key] for key in ("request_id", "visitor_id", "served_at")}
            | {"results": [{"sku": row["sku"], "stars": row["stars"]} for row in rows]}
            for rows in each_list(flat)
        ),
        folder / "requests.jsonl",
    )
    events = clicks(flat)[["request_id", "sku", "ts"]].assign(action="click")
    orders = events[::4].assign(
        action="purchase", ts=events["ts"][::4].array + pd.Timedelta(hours=3)
    )
    pd.concat([events, orders]).sort_values("ts").to_csv(folder / "events.csv", index=False)


def one_stream(flat, folder):
    """Clicks don't say which list they are from."""

    def event(name, time, rows):
        items = [{"id": row["sku"], "stars": row["stars"]} for row in rows]
        user = {"id": rows[0]["visitor_id"]}
        return {"event": name, "timestamp": time.value // 10**6, "user": user, "items": items}

    shown = [event("list_viewed", rows[0]["served_at"], rows) for rows in each_list(flat)]
    picked = [event("item_clicked", row["ts"], [row]) for row in clicks(flat).to_dict("records")]
    write_lines(sorted(shown + picked, key=lambda e: e["timestamp"]), folder / "stream.jsonl")


def packed_lists(flat, folder):
    table = [
        {
            "request_id": rows[0]["request_id"],
            "shown": "|".join(row["sku"] for row in rows),
            "stars": "|".join(str(row["stars"]) for row in rows),
            "clicked": "|".join(row["sku"] for row in rows if row["clicked"]),
        }
        for rows in each_list(flat)
    ]
    pd.DataFrame(table).to_csv(folder / "packed.csv", index=False)


def sessions(flat, folder):
    visits = {}
    for row in clicks(flat).sort_values("ts").to_dict("records"):
        step = {"sku": row["sku"], "ts": row["ts"], "type": "view"}
        visits.setdefault(row["visitor_id"], []).append(step)
    records = ({"session": session, "steps": steps} for session, steps in visits.items())
    write_lines(records, folder / "sessions.jsonl")


def users_and_orders(folder, seed=0):
    """The new checkout brings a fifth more orders. Some orders are from before the test."""
    rng = np.random.default_rng(seed)
    is_new = rng.random(20_000) < 0.5
    entered = START + pd.to_timedelta(rng.integers(0, 7 * 86_400, 20_000), "s")
    users = pd.DataFrame({"customer_id": range(20_000), "entered_at": entered})
    users["variant"] = np.where(is_new, "new", "control")
    after = np.repeat(users.index, rng.poisson(np.where(is_new, 0.48, 0.4)))
    before = rng.choice(users.index, 2000)
    buyers = np.concatenate([after, before])
    seconds = rng.integers(1, 3 * 86_400, len(buyers)) * np.repeat([1, -1], [len(after), 2000])
    orders = pd.DataFrame({"order_id": range(10**6, 10**6 + len(buyers)), "customer_id": buyers})
    orders["placed_at"] = entered[buyers] + pd.to_timedelta(seconds, "s")
    orders["amount"] = rng.lognormal(3.5, 0.5, len(buyers)).round(2)
    users.to_csv(folder / "users.csv", index=False)
    orders.to_csv(folder / "orders.csv", index=False)


if __name__ == "__main__":
    for write in (requests_and_events, one_stream, packed_lists, sessions):
        write(searches(), Path())
    users_and_orders(Path())
