"""A recommender of one's own: what people reach unprompted, in one step or two.

Usage: python two_ahead.py CLICKS.csv LISTS.csv
"""

import sys

import pandas as pd

clicks = pd.read_csv(sys.argv[1], dtype={"session": str, "item": str})
clicks["page"] = clicks.groupby("session")["item"].shift()
steps = clicks[clicks["source"] == "spontaneous"].dropna(subset="page")

items = sorted(clicks["item"].unique())
counts = pd.crosstab(steps["page"], steps["item"]).reindex(items, columns=items, fill_value=0)
chance = counts.div(counts.sum(axis=1).clip(lower=1), axis=0)
scores = (chance + 3 * chance @ chance).rename_axis(index="item", columns="recommended")

lists = scores.stack().rename("score").reset_index().query("item != recommended")
lists["rank"] = lists.groupby("item")["score"].rank(method="first", ascending=False).astype(int)
lists.query("rank <= 10").to_csv(sys.argv[2], columns=["item", "recommended", "rank"], index=False)
