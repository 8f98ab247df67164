"""Random rows and events with ties, repeats and late events, and their totals by brute force."""

from collections import defaultdict
from datetime import datetime, timedelta
from random import Random

START = datetime(2025, 3, 1)
FUNCTIONS = {
    "any": lambda values: int(bool(values)),
    "count": len,
    "sum": lambda values: sum(v for v in values if v is not None),
    "min": lambda values: min((v for v in values if v is not None), default=None),
    "max": lambda values: max((v for v in values if v is not None), default=None),
    "distinct": lambda values: len({v for v in values if v is not None}),
}


def streams(seed, size=60):
    """Times are whole minutes, so that many coincide. Some keys and times are missing."""
    draw = Random(seed)

    def record(number, last_minute):
        time = START + timedelta(minutes=draw.randrange(last_minute))
        return {
            "n": number,
            "user": None if draw.random() < 0.04 else f"u{draw.randrange(4)}",
            "item": draw.randrange(3),
            "time": None if draw.random() < 0.04 else time,
        }

    rows = [record(number, 60) for number in range(size)]
    events = [
        record(number, 64)
        | {"kind": draw.choice(["click", "click", "view"]), "value": draw.choice([None, 1, 2, 5])}
        for number in range(3 * size)
    ]
    events += [event | {"user": "stranger"} for event in events[:5]]
    return rows, events + draw.sample(events, 4)


def totals(rows, events, function, minutes):
    """For each (user, item, time), the totals of its rows in order. One of them takes it all."""
    window = timedelta(minutes=minutes) if minutes else None
    end = max(event["time"] for event in events if event["time"])
    credited = defaultdict(list)
    for event in events:
        key, time = (event["user"], event["item"]), event["time"]
        if event["kind"] != "click" or None in (*key, time):
            continue
        times = [r["time"] for r in rows if (r["user"], r["item"]) == key and r["time"]]
        latest = max((shown for shown in times if shown <= time), default=None)
        if latest and (window is None or time - latest <= window):
            credited[*key, latest].append(event["value"])
    found = defaultdict(list)
    for row in rows:
        moment = row["user"], row["item"], row["time"]
        is_unknown = None in moment or (window and row["time"] + window > end)
        found[moment].append(None if is_unknown else FUNCTIONS[function](credited.pop(moment, [])))
    return {moment: in_order(values) for moment, values in found.items()}


def in_order(values):
    return sorted(values, key=lambda value: (value is None, value))


def written(function, minutes, table="events"):
    """The same total in the rule language."""
    value = "" if function in ("any", "count") else "value, "
    source = f"from: {table}, " if table else ""
    window = f", within: {minutes} minutes" if minutes else ""
    return f'{function}({value}{source}on: [user, item], where: kind = "click", at: time{window})'
