"""The worlds that `simulate candidate` makes: two rankers, their shoppers and a way of logging."""

from dataclasses import dataclass, replace
from typing import Literal


@dataclass(frozen=True)
class World:
    description: str
    truth: Literal["better", "worse", "same"]

    live_noise: float = 0.8  # in each ranker's view of appeal
    candidate_noise: float = 0.3
    chases_price: float = 0.0  # what the candidate adds for a dear item
    leak: float = 0.0  # what it adds for a row that was taken
    length: int = 10
    queries: int = 0  # this many sets of items recur, each with its scores

    attention: Literal["power", "flat", "grid", "fold", "devices"] = "power"
    shopper: Literal["any", "one", "always one", "stops", "reads on", "trusts"] = "any"
    rate: float = 0.08  # of a typical row, once it is seen
    revenue: bool = False

    score: str = "plain"  # how the live score is logged; "" for not at all
    reranker: float = 0.0  # the weight of what moves rows after the score
    drift: float = 0.0  # how far a recurring query's order moves from list to list
    shuffled: float = 0.0
    pinned: int = 0  # the slot of an advert
    keeps: Literal["all", "varied", "taken lists", "few rows", "down to the outcome"] = "all"


_BETTER = World("A candidate that sees appeal more sharply than the live ranker.", "better")
_SAME = World("A candidate that differs, and is no better.", "same", candidate_noise=0.8)


def _like(world: World, description: str, **changes: object) -> World:
    return replace(world, description=description, **changes)  # type: ignore[arg-type]


WORLDS = {
    "better": _BETTER,
    "same": _SAME,
    "worse": World("A noisier candidate.", "worse", live_noise=0.4, candidate_noise=1),
    "grid": _like(_BETTER, "Rows of three tiles.", attention="grid", length=12),
    "fold": _like(_BETTER, "Attention halves below the fourth slot.", attention="fold"),
    "devices": _like(_BETTER, "Attention falls faster on phones.", attention="devices"),
    "long-lists": _like(_BETTER, "Lists of up to 50.", length=50, keeps="varied", rate=0.04),
    "one-pick": _like(_BETTER, "Shoppers take one row at most.", shopper="one"),
    "stops": _like(_BETTER, "Shoppers often stop once they take a row.", shopper="stops"),
    "trust": _like(_BETTER, "Some take the top row whatever it is.", shopper="trusts"),
    "always-one": _like(
        _BETTER, "Shoppers always take one row, in any order.", shopper="always one", truth="same"
    ),
    "reads-on": _like(
        _BETTER,
        "Shoppers read on until they take a row, so no order brings more.",
        shopper="reads on",
        attention="flat",
        truth="same",
    ),
    "revenue": _like(_BETTER, "The outcome is what was paid.", revenue=True, chases_price=0.5),
    "pinned": _like(_BETTER, "An advert holds the third slot.", pinned=3),
    "shuffled": _like(_BETTER, "No score, but a shuffled slice.", score="", shuffled=0.05),
    "repeats": _like(
        _BETTER, "No score, but a query's items move by chance.", score="", queries=300, drift=0.5
    ),
    "no-source": _like(_BETTER, "No score and no shuffle.", score=""),
    "taken-lists": _like(_BETTER, "Only lists with an outcome are logged.", keeps="taken lists"),
    "skewed-score": _like(_SAME, "The score is a rate with a long tail.", score="skewed"),
    "query-scales": _like(_SAME, "Each list's scores have their own scale.", score="scaled"),
    "rounded-score": _like(_SAME, "The score is logged to one decimal.", score="rounded"),
    "coarse-score": _like(_SAME, "A second key breaks a coarse score's ties.", score="coarse"),
    "slot-in-score": _like(_SAME, "The score is logged after the slot is known.", score="slotted"),
    "reranked": _like(_SAME, "A re-ranker that knows more follows the score.", reranker=0.1),
    "few-queries": _like(_SAME, "The same 40 lists are shown all month.", queries=40),
    "leak": _like(_SAME, "The candidate was trained on this very log.", leak=1),
    "few-rows": _like(_SAME, "Most rows with no outcome are dropped.", keeps="few rows"),
    "cut-short": _like(_SAME, "Rows are logged down to the outcome.", keeps="down to the outcome"),
}
