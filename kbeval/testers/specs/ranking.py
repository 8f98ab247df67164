"""The testers behind `ranking`."""

from kbeval.model.formulas import DIRECTION
from kbeval.model.roles import Kind
from kbeval.model.specs import Amount, Parameter, TesterSpec
from kbeval.testers.specs.common import LIST, USER

_LISTS = {
    "of": Parameter(Kind.OUTCOME, "the outcome: yes/no, a count or revenue"),
    "position": Parameter(Kind.POSITION, "the row's slot, lowest on top"),
    "list": LIST,
    "user": USER,
    "surface": Parameter(Kind.LABEL, "the device or page", required=False),
    "shuffled": Parameter(Kind.FLAG, "marks lists in random order", required=False),
    "margin": Parameter(
        Kind.AMOUNT, "the smallest slope that matters", required=False, default=Amount(0.05)
    ),
}
_ITEMS = {
    "item": Parameter(Kind.LABEL, "the item's id", required=False),
    "attributes": Parameter(Kind.ATTRIBUTES, "of the item and of the shopper", required=False),
}

SPECS = (
    TesterSpec(
        "rank_gradient",
        "Do a list's upper slots get more of the outcome?",
        DIRECTION,
        _LISTS,
        "kbeval.testers.ranking.gradient:rank_gradient",
    ),
    TesterSpec(
        "appeal_order",
        "With position held fixed, are the items that people prefer the ones put on top?",
        DIRECTION,
        _LISTS | _ITEMS,
        "kbeval.testers.ranking.appeal:appeal_order",
    ),
    TesterSpec(
        "beats_shuffle",
        "Does the outcome fall more steeply in ranked lists than in shuffled ones?",
        DIRECTION,
        _LISTS | _ITEMS | {"shuffled": Parameter(Kind.FLAG, "marks lists in random order")},
        "kbeval.testers.ranking.shuffle:beats_shuffle",
    ),
)
