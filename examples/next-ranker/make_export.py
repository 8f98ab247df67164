"""Writes a made-up shop's export: its searches with their hits, and the clicks apart."""

import pandas as pd

from kbeval.simulate.candidate import simulate
from kbeval.simulate.candidate_worlds import WORLDS

table, truth = simulate(WORLDS["better"], 80_000, seed=0)
rows = table.to_pandas().rename(columns={"item": "product_id", "candidate": "new_score"})
rows["search_id"] = "s" + rows["list"].astype(str)
rows["time"] = pd.Timestamp("2025-03-03") + pd.to_timedelta(15 * rows["list"], unit="s")

hits = rows[["product_id", "score", "new_score"]].to_dict("records")
searches = rows.loc[rows.position == 1, ["search_id", "time"]]
searches["hits"] = [hits[at : at + 10] for at in range(0, len(hits), 10)]
searches.to_json("searches.jsonl", orient="records", lines=True, date_format="iso")

clicks = rows.loc[rows.outcome > 0, ["search_id", "product_id", "time"]]
clicks = clicks.assign(action="click", time=clicks.time + pd.Timedelta("9s"))
clicks.to_csv("events.csv", index=False)
print(f"The new ranker's true gain is {truth.gain:.1%}.")
