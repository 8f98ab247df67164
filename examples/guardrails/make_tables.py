"""Writes an invented checkout test: a row for each user, and a row for each order.

The change brings 15% more orders and leaves latency alone. It also brings 50% more unsubscribes,
which the version in `mended.csv` does not.
"""

import numpy as np
import pandas as pd

rng, USERS = np.random.default_rng(0), 40_000
treated = rng.random(USERS) < 0.5
users = pd.DataFrame(
    {
        "user_id": np.arange(USERS),
        "variant": np.where(treated, "treatment", "control"),
        "assigned_at": pd.Timestamp("2025-06-02")
        + pd.to_timedelta(rng.integers(0, 336, USERS), "h"),
        "latency_ms": rng.lognormal(5.2, 0.4, USERS).round(),
    }
)
annoyance = rng.random(USERS)
users.assign(unsub=(annoyance < 0.02 * (1 + 0.5 * treated)) * 1).to_csv(
    "assignments.csv", index=False
)
users.assign(unsub=(annoyance < 0.02) * 1).to_csv("mended.csv", index=False)

buyers = users.loc[users.index.repeat(rng.poisson(0.25 * (1 + 0.15 * treated)))]
pd.DataFrame(
    {
        "order_id": np.arange(len(buyers)),
        "user_id": buyers.user_id,
        "ordered_at": buyers.assigned_at + pd.to_timedelta(rng.integers(1, 96, len(buyers)), "h"),
        "revenue": rng.lognormal(3.6, 0.5, len(buyers)).round(2),
    }
).to_csv("orders.csv", index=False)
