"""Writes an invented shop's log as a European spreadsheet would save it, and its catalogue."""

import numpy as np
import pandas as pd

LISTS, SLOTS, ITEMS = 4_000, 8, 300
random = np.random.default_rng(0)

items = pd.DataFrame(
    {
        "sku": [f"{number:05d}" for number in range(ITEMS)],
        "rating": random.uniform(1, 5, ITEMS).round(1),
        "brand": random.choice(["Alder", "Birch", "Cedar"], ITEMS),
    }
)
shown = random.integers(0, ITEMS, (LISTS, SLOTS))
price = random.lognormal(3, 0.4, shown.shape).round(2)
appeal = 0.5 * (items.rating.to_numpy()[shown] - 3) - (np.log(price) - 3)
slot = (-appeal - random.normal(0, 0.6, shown.shape)).argsort().argsort() + 1
booked = random.random(shown.shape) < 0.1 * np.exp(appeal) / slot**0.5
days = pd.Timestamp("2024-03-01") + pd.to_timedelta(random.integers(0, 28, LISTS), unit="D")

log = pd.DataFrame(
    {
        "Search ID": np.repeat(np.arange(LISTS), SLOTS),
        "Day": days.repeat(SLOTS).strftime("%d.%m.%Y"),
        "Position ": slot.ravel(),
        "SKU": items.sku.to_numpy()[shown].ravel(),
        "Price": np.where(random.random(price.size) < 0.02, np.nan, price.ravel()),
        "Result": np.where(booked.ravel(), "booked", "no_click"),
    }
)
text = log.to_csv(sep=";", decimal=",", na_rep="NULL", index=False, lineterminator="\r\n")
with open("export.csv", "w", encoding="utf-8-sig", newline="") as export:
    export.write(f"Search results, March;;;;;\r\n;;;;;\r\n{text}4000;28.03.20")  # cut off
items[:-3].to_csv("items.csv", index=False)  # the newest items are not listed yet
