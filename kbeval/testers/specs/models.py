"""The testers that fit models to the shared sample."""

from kbeval.model.formulas import BOOLEAN, DIRECTION
from kbeval.model.roles import Kind
from kbeval.model.specs import Amount, Parameter, TesterSpec
from kbeval.testers.specs.common import LIST, USER

_OF = Parameter(Kind.OUTCOME, "the outcome: yes or no, a count or an amount")
_SHAPE = Parameter(
    Kind.WORD,
    "a straight trend (regression) or one step (tree)",
    required=False,
    default="regression",
    choices=("regression", "tree"),
)


def _margin(percent: int, meaning: str) -> Parameter:
    default = Amount(percent / 100, percent=True)
    return Parameter(Kind.AMOUNT, meaning, required=False, default=default)


SPECS: tuple[TesterSpec, ...] = (
    TesterSpec(
        "predicts",
        "Does adding these columns predict unseen rows better?",
        BOOLEAN,
        {
            "of": _OF,
            "on": Parameter(Kind.ATTRIBUTES, "the columns in question"),
            "given": Parameter(Kind.ATTRIBUTES, "the columns to improve on", required=False),
            "beside": Parameter(
                Kind.ATTRIBUTES,
                "columns that they may work through; `false` must hold beside these too",
                required=False,
            ),
            "model": Parameter(
                Kind.WORD,
                "the learner",
                required=False,
                default="tree",
                choices=("tree", "boosting", "regression"),
            ),
            "margin": _margin(2, "the smallest gain in lift that matters"),
            "user": USER,
            "list": LIST,
        },
        "kbeval.testers.predicts:predicts",
    ),
    TesterSpec(
        "effect",
        "Does the outcome rise or fall as this column grows?",
        DIRECTION,
        {
            "of": _OF,
            "on": Parameter(Kind.NUMBER, "the column in question"),
            "given": Parameter(Kind.ATTRIBUTES, "the columns to hold fixed", required=False),
            "model": _SHAPE,
            "margin": _margin(5, "the smallest change that matters, as a share of the mean"),
            "user": USER,
            "list": LIST,
        },
        "kbeval.testers.effect:effect",
    ),
    TesterSpec(
        "rank_effect",
        "Do rows nearer the top sell more, and how much does rank add to a tree's lift?",
        DIRECTION,
        {
            "of": _OF,
            "position": Parameter(Kind.POSITION, "where the row was shown, lowest on top"),
            "beside": Parameter(
                Kind.ATTRIBUTES, "the columns of the trees that are reported", required=False
            ),
            "model": _SHAPE,
            "margin": _margin(10, "the smallest change that matters, as a share of the mean"),
            "user": USER,
            "list": LIST,
        },
        "kbeval.testers.rank_effect:rank_effect",
    ),
)
