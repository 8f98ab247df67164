"""The worlds that `simulate ranking` makes: a ranker, its shoppers and a way of logging."""

from dataclasses import dataclass, replace
from typing import Literal


@dataclass(frozen=True)
class World:
    description: str
    truth: Literal["good", "bad", "irrelevant"]

    ranker: str = "random"  # what it sorts by
    noise: float = 0.0  # added to that
    items: int = 400
    length: int = 10
    candidates: int = 0  # the best `length` of this many are shown
    queries: int = 0  # this many sets of candidates recur
    lengths: Literal["equal", "varied", "two"] = "equal"
    sponsored: bool = False
    shuffled: float = 0.0  # the share of lists marked as shuffled
    truly_shuffled: float = 1.0  # the share of those that are

    bias: float = 1.0  # slot k is seen with probability k ** -bias
    overlooked: int = 0  # top slots that get a third of that
    rate: float = 0.03
    shopper: Literal["takes any", "at most one", "exactly one", "stops"] = "takes any"
    outcome: Literal["binary", "count", "revenue"] = "binary"
    short_lists_convert: float = 0.0
    price_levels: bool = False
    heavy_users: bool = False
    devices: str = ""  # the column that holds the device, or "unlogged"

    keeps: str = "all"
    event_rows: bool = False  # an outcome is a row of its own, after its impression
    omits: tuple[str, ...] = ()  # how the names of unlogged columns start
    logs_score: bool = False
    past_rate: bool = False
    leak: Literal["", "value", "missing", "soft"] = ""
    gaps: float = 0.0  # the share of one attribute that is missing
    idle_attributes: int = 0

    @property
    def complete_log(self) -> bool:
        """Whether the logged columns hold all that the ranker uses, noise apart."""
        if self.logs_score or self.ranker == "random":
            return True
        if "product_" in self.omits:
            return self.ranker in ("item appeal", "whim")
        return self.ranker not in ("appeal", "item appeal", "unlogged", "whim") and not self.gaps

    @property
    def columns(self) -> dict[str, str]:
        """The roles that need binding. The others' columns have the role's name."""
        return {
            role: f"{role}_*" for role in ("customer", "product") if f"{role}_" not in self.omits
        }


_GOOD = World("A good ranker, with some noise.", "good", "appeal", noise=0.6)
_RANDOM = World("A random order.", "irrelevant")
_USELESS = World(
    "Sorted, with noise, by an attribute that nobody cares for.", "irrelevant", "useless", noise=1
)
_REVERSED = World("The least appealing items come first.", "bad", "reversed", noise=0.2)
_WEAK = World("A ranker that is only a little better than chance.", "good", "attributes", noise=4.2)
_UNLOGGED = World("A good ranker that uses only what is not logged.", "good", "unlogged")
_STABLE = World("An arbitrary order that stays much the same.", "irrelevant", "whim", noise=0.4)
_ONLY_IDS = ("product_", "customer_")


def _vary(world: World, twist: str, **changes: object) -> World:
    return replace(world, description=f"{world.description} {twist}", **changes)  # type: ignore[arg-type]


_NO_BIAS = "Every slot is seen."
_ONE_PICK = "Shoppers take at most one item."
_CLICKED = "Only lists with an outcome are logged."
_CUT = "Rows are logged only down to the outcome."
_SCROLL = "Rows are logged until a little past the outcome."
_ALWAYS = "Shoppers always take exactly one item."
_THINNED = "Four in five rows without an outcome were dropped."
_SLICE = "A tenth of the lists are shuffled."

WORLDS = {
    # Rankers and shoppers
    "good": _GOOD,
    "good-exact": replace(_GOOD, description="Sorted exactly by appeal.", noise=0),
    "good-exact-no-bias": replace(
        _GOOD, description=f"Sorted exactly by appeal. {_NO_BIAS}", noise=0, bias=0
    ),
    "good-one-pick": _vary(_GOOD, _ONE_PICK, shopper="at most one"),
    "weak": _WEAK,
    "good-unlogged": _UNLOGGED,
    "good-fixed-order": World(
        "One good order, the same for everyone.", "good", "item appeal", queries=1
    ),
    "random": _RANDOM,
    "random-no-bias": _vary(_RANDOM, _NO_BIAS, bias=0),
    "random-short-lists": _vary(
        _RANDOM,
        f"{_NO_BIAS} Short lists convert more.",
        bias=0,
        length=16,
        lengths="varied",
        short_lists_convert=1,
    ),
    "random-stop": _vary(
        _RANDOM, "Shoppers read down and stop at their first purchase.", bias=0, shopper="stops"
    ),
    "useless": _USELESS,
    "useless-exact": replace(
        _USELESS, description="Sorted exactly by an attribute that nobody cares for.", noise=0
    ),
    "reversed-no-bias": _vary(_REVERSED, _NO_BIAS, bias=0),
    "reversed": _REVERSED,
    "reversed-one-pick": _vary(_REVERSED, _ONE_PICK, shopper="at most one"),
    # Shuffled slices
    "good-unlogged-shuffled": _vary(_UNLOGGED, _SLICE, shuffled=0.1),
    "reversed-shuffled": _vary(_REVERSED, _SLICE, shuffled=0.1),
    "random-shuffled": _vary(_RANDOM, "Half the lists are marked as shuffled.", shuffled=0.5),
    "random-shuffled-on-phones": _vary(
        _RANDOM,
        "Only phones, where bias is steep, get shuffled lists.",
        shuffled=0.6,
        devices="customer_device",
    ),
    "good-false-shuffle": _vary(
        _GOOD,
        "Most lists that are marked as shuffled were ranked.",
        shuffled=0.5,
        truly_shuffled=0.05,
        rate=0.1,
    ),
    # Pages and traffic
    "sponsored": _vary(_RANDOM, "The top two slots are flagged as sponsored.", sponsored=True),
    "overlooked-top": _vary(
        _RANDOM, "People overlook the top two slots, and see the rest.", bias=0, overlooked=2
    ),
    "good-sponsored": _vary(_GOOD, "The top two slots are flagged as sponsored.", sponsored=True),
    "price-levels": _vary(
        _USELESS, "Its level and conversion differ between lists.", noise=0.3, price_levels=True
    ),
    "devices": _vary(_USELESS, "Two devices have different bias.", noise=0.2, devices="surface"),
    "devices-unbound": _vary(
        _USELESS, "The device is only one of the attributes.", noise=0.2, devices="customer_device"
    ),
    "devices-unlogged": _vary(_USELESS, "The device is not logged.", noise=0.2, devices="unlogged"),
    "heavy-users": _vary(
        _USELESS, "A few users, each with habits, see most lists.", heavy_users=True
    ),
    "few-queries": _vary(
        _STABLE, "Twenty queries each always get the same list.", noise=0, queries=20
    ),
    "random-always-one": _vary(_RANDOM, _ALWAYS, shopper="exactly one"),
    "good-always-one": _vary(_GOOD, _ALWAYS, shopper="exactly one"),
    "good-long-lists": _vary(_GOOD, "Lists have 60 items.", length=60, items=2400, rate=0.006),
    "good-top-of-many": _vary(_GOOD, "It shows the best 10 of 40.", candidates=40),
    "personal": World(
        "A ranker that only matches products to each shopper.", "good", "match", noise=0.3
    ),
    "weak-personal": World(
        "A ranker that matches products to shoppers, faintly.", "good", "match", noise=1.2
    ),
    # Attributes
    "past-rate": _vary(
        _STABLE, "Each item's past click-through rate is an attribute.", past_rate=True
    ),
    "past-rate-no-item": _vary(
        _STABLE, "So is the past rate, and no item id is logged.", past_rate=True, omits=("item",)
    ),
    "good-ids-only": World(
        "A good ranker of 5,000 items, with only their ids logged.",
        "good",
        "item appeal",
        noise=0.6,
        items=5000,
        omits=_ONLY_IDS,
    ),
    "weak-ids-only": World(
        "A weak ranker of 5,000 items, with only their ids logged.",
        "good",
        "item appeal",
        noise=5.5,
        items=5000,
        omits=_ONLY_IDS,
    ),
    "good-score": _vary(_UNLOGGED, "Its score is logged.", noise=0.2, logs_score=True),
    "leak-viewed": _vary(_RANDOM, "One attribute says whether the row was seen.", leak="value"),
    "leak-paid": _vary(
        _RANDOM, "One attribute is the price paid, missing elsewhere.", leak="missing"
    ),
    "leak-cart": _vary(
        _RANDOM, "One attribute is a cart flag, which mostly follows the outcome.", leak="soft"
    ),
    "score-spread": _vary(
        _RANDOM,
        "Its score is logged, and is more spread where attention is steeper.",
        ranker="noise by device",
        devices="unlogged",
        logs_score=True,
    ),
    "good-messy": _vary(
        _GOOD, "An attribute has gaps, and 20 more are noise.", gaps=0.3, idle_attributes=20
    ),
    "useless-revenue": _vary(_USELESS, "The outcome is skewed revenue.", outcome="revenue"),
    "good-revenue": _vary(_GOOD, "The outcome is skewed revenue.", outcome="revenue"),
    "good-counts": _vary(_GOOD, "The outcome is a count.", outcome="count", rate=0.15),
    # Logging
    "no-list-id": _vary(
        _RANDOM,
        "A carousel and a page are mixed, with no list id.",
        bias=0,
        lengths="two",
        short_lists_convert=-1,
        omits=("list", "user"),
    ),
    "random-clicked-lists": _vary(_RANDOM, _CLICKED, keeps="lists with an outcome"),
    "good-clicked-lists": _vary(_GOOD, _CLICKED, keeps="lists with an outcome"),
    "random-few-empty-lists": _vary(
        _RANDOM, "Nine in ten lists without an outcome were dropped.", keeps="few empty lists"
    ),
    "random-few-empty-rows": _vary(_RANDOM, _THINNED, keeps="few empty rows"),
    "good-few-empty-rows": _vary(_GOOD, _THINNED, keeps="few empty rows"),
    "random-event-rows": _vary(_RANDOM, "Outcomes are logged as extra rows.", event_rows=True),
    "random-cut": _vary(_RANDOM, _CUT, keeps="down to the outcome"),
    "good-cut": _vary(_GOOD, _CUT, keeps="down to the outcome"),
    "price-levels-cut": _vary(
        replace(_USELESS, ranker="useless, lowest first"),
        f"Its level differs between lists. {_CUT}",
        noise=0.3,
        price_levels=True,
        keeps="down to the outcome",
    ),
    "random-scrolled": _vary(_RANDOM, _SCROLL, bias=0, keeps="as far as scrolled"),
    "good-scrolled": _vary(_GOOD, _SCROLL, keeps="as far as scrolled"),
}
