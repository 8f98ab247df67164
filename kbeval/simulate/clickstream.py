"""Runs a shop before and after a recommender goes live, and writes what `compare` reads."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from kbeval.comparing.clicks import Clicks
from kbeval.comparing.exposure import Exposure
from kbeval.comparing.pairs import EMPTY, Lists, listed
from kbeval.comparing.recommenders import RECOMMENDERS, Recommender
from kbeval.model.errors import error, suggest
from kbeval.model.origins import Origin
from kbeval.simulate.clickstream_shops import SHOPS, SLOTS, browse
from kbeval.simulate.simulation import Simulation
from kbeval.simulate.writing import check_target, write_log

DESCRIPTIONS = {
    "paper": "the shop of Chen et al., with ten categories and five promoted links a page.",
    "smooth": "tastes fade with distance; popularity and the attention to each slot are uneven.",
}
_FILES = ("clicks", "links", "shown", "before")


def simulate(
    out: Path,
    *,
    world: str = "paper",
    online: str | Path | Recommender = "CategoryTP",
    sessions: int = 1_000_000,
    items: int = 1_000,
    seed: int = 0,
    source: bool = True,
    suffix: str = ".csv",
    force: bool = False,
    progress: Callable[[str], None] = lambda stage: None,
) -> Simulation:
    """`online` is a built-in's name, a file of lists or a function like the built-ins.

    The shop and `before` depend on the seed and the sizes alone, so a user can train on `before`
    and run again with the result online.
    """
    paths = {name: out / f"{name}{suffix}" for name in _FILES}
    for path in paths.values():
        check_target(path, force=force)
    progress("Browsing with no recommender")
    rng = np.random.default_rng(seed)
    shop = SHOPS[world](items, rng)
    before = browse(shop, None, sessions, rng)
    live = online_lists(online, before)
    progress("Browsing with the recommender online")
    clicks = browse(shop, live, sessions, rng)

    tables = {
        "clicks": _log(clicks, source),
        "links": _panel(shop.links, "target").drop_columns("rank"),
        "shown": _panel(live, "recommended"),
        "before": _log(before, source),
    }
    for name, table in tables.items():
        progress(f"Writing {paths[name]}")
        write_log(table, paths[name], force=force)
    command = ("compare", paths["clicks"], "--links", paths["links"], "--shown", paths["shown"])
    return Simulation(
        world=world,
        description=DESCRIPTIONS[world],
        seed=seed,
        files={str(paths[name]): len(table) for name, table in tables.items()},
        facts={"online": getattr(online, "__name__", str(online)), **_rates(clicks, live)},
        command=("kbeval", *map(str, command)),
    )


def online_lists(online: str | Path | Recommender, before: Clicks) -> Lists:
    """The lists that go live, learned from the time with no recommender and then frozen."""
    everything = np.ones(len(before.item), np.bool_)
    if callable(online):
        return online(before.train_all(everything), SLOTS)
    for name, recommender in RECOMMENDERS.items():
        if str(online).casefold() == name.casefold():
            return recommender(before.train_all(everything), SLOTS)
        if str(online).casefold() == f"{name}/train-sel".casefold():
            return recommender(before.train_sel(Exposure(before, None, None).selected), SLOTS)
    if not Path(online).exists():
        hint = suggest(str(online), RECOMMENDERS, "The built-in ones are")
        raise error("unknown-model", f"`{online}` is neither a model nor a file", hint=hint)
    from kbeval.comparing.layout import read_lists

    return read_lists(online, pa.array(np.arange(before.items)).cast(pa.string()), SLOTS).lists


def _rates(clicks: Clicks, live: Lists) -> dict[str, float]:
    """What the live list really got, and the two things that offline measures aim at."""
    assert clicks.origin is not None
    origin = clicks.origin[clicks.is_step]
    hit = listed(live, clicks.page, clicks.item)[clicks.is_step]
    return {
        "live_click_through_rate": float((origin == Origin.LIST).mean()),
        "hit_rate_on_all_clicks": float(hit.mean()),
        "hit_rate_on_spontaneous_clicks": float(hit[origin == Origin.SPONTANEOUS].mean()),
    }


def _log(clicks: Clicks, source: bool) -> pa.Table:
    assert clicks.category is not None
    assert clicks.origin is not None
    columns: dict[str, Any] = {
        "session": clicks.session,
        "item": clicks.item,
        "time": clicks.time.astype("datetime64[us]").astype("datetime64[s]"),
        "category": clicks.category[clicks.item],
    }
    if source:
        labels = pa.array([*(origin.name.lower() for origin in Origin), "start"])
        columns["source"] = labels.take(np.where(clicks.is_step, clicks.origin, len(Origin)))
    return pa.table(columns)


def _panel(lists: Lists, name: str) -> pa.Table:
    page, slot = np.nonzero(lists != EMPTY)
    return pa.table({"item": page, name: lists[page, slot], "rank": slot + 1})
