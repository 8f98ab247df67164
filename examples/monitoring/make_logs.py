"""Writes a file a week. In the fifth week the ranker's score turns noisy, but is still good."""

from pathlib import Path

import numpy as np
import pandas as pd

LISTS, SLOTS = 4_000, 8
random = np.random.default_rng(0)
Path("logs").mkdir(exist_ok=True)
for week, noise in enumerate([0.3, 0.3, 0.3, 0.3, 1.5]):
    rating = random.normal(size=(LISTS, SLOTS))
    order = np.argsort(-(rating + noise * random.normal(size=rating.shape)))
    rating = np.take_along_axis(rating, order, axis=1)
    position = np.arange(1, SLOTS + 1)
    clicked = random.random(rating.shape) < 1 / (1 + np.exp(2 - rating)) / position
    days = 7 * (week + np.arange(LISTS) / LISTS)
    log = {
        "list": np.repeat(week * LISTS + np.arange(LISTS), SLOTS),
        "time": pd.Timestamp("2024-03-04") + pd.to_timedelta(np.repeat(days, SLOTS), unit="D"),
        "position": np.tile(position, LISTS),
        "product_rating": rating.ravel(),
        "outcome": clicked.ravel().astype(int),
    }
    pd.DataFrame(log).to_parquet(f"logs/week-{week + 1}.parquet")
