"""The tester behind the `clickstream` rule base."""

from kbeval.model.formulas import BOOLEAN
from kbeval.model.roles import Kind
from kbeval.model.specs import Amount, Parameter, TesterSpec
from kbeval.testers.specs.common import USER

SPECS: tuple[TesterSpec, ...] = (
    TesterSpec(
        "prompted",
        "Do more than a tolerated share of clicks follow a link, or the live list?",
        BOOLEAN,
        {
            "via": Parameter(Kind.WORD, "what prompts the click", choices=("link", "list")),
            "source": Parameter(Kind.LABEL, "where the click came from"),
            "session": Parameter(Kind.LABEL, "the visit that the click is part of"),
            "item": Parameter(Kind.LABEL, "the item that was clicked"),
            "time": Parameter(Kind.TIME, "when the click was made"),
            "user": USER,
            "tolerance": Parameter(
                Kind.AMOUNT,
                "the largest harmless share",
                required=False,
                default=Amount(0.01, True),
            ),
            "link_sources": Parameter(
                Kind.WORD, "the sources that mean a link, with commas between", required=False
            ),
            "list_sources": Parameter(
                Kind.WORD, "the sources that mean the live list, likewise", required=False
            ),
        },
        "kbeval.testers.prompted:prompted",
    ),
)
