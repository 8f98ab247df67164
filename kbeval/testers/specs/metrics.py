"""Testers of metrics: their level, their differences, their trend and their correlation."""

from dataclasses import replace

from kbeval.model.formulas import BOOLEAN, DIRECTION
from kbeval.model.roles import Kind
from kbeval.model.specs import Amount, Each, Parameter, TesterSpec
from kbeval.testers.specs.common import LIST, USER


def _optional(kind: Kind, description: str, *choices: str) -> Parameter:
    return Parameter(kind, description, required=False, choices=choices)


def _margin(description: str) -> Parameter:
    return Parameter(Kind.AMOUNT, description, required=False, default=Amount(0.01, percent=True))


_METRIC = {
    "of": Parameter(Kind.OUTCOME, "what to measure: yes/no, a count or an amount"),
    "per": _optional(Kind.OUTCOME, "what to divide its total by, such as impressions"),
}
_IDS = {"user": USER, "list": LIST}
_EVERY = replace(_optional(Kind.WORD, "the period", "hour", "day", "week", "month"), default="day")

_ARMS = {
    "between": _optional(Kind.LABEL, "the arm that a row belongs to"),
    "control": _optional(Kind.WORD, "the arm to compare with"),
    "treatment": _optional(Kind.WORD, "the arm to judge; unset, each other arm is judged"),
    "unit": replace(_optional(Kind.LABEL, "what was assigned to an arm"), role="unit"),
    "trials": _optional(Kind.OUTCOME, "how many impressions a row stands for"),
    **_IDS,
}
_COMPARISON = {
    **_METRIC,
    **_ARMS,
    "after": _optional(Kind.FLAG, "whether the row is from after the change"),
    "baseline": _optional(Kind.NUMBER, "a measure of the unit from before the change"),
    "through": _optional(Kind.OUTCOME, "the part of the outcome credited to recommendations"),
    "time": _optional(Kind.TIME, "when the row was logged"),
    "margin": _margin("the smallest effect that matters; a percentage is of the control mean"),
}
_EXPERIMENTS = "kbeval.testers.experiments"
_SPLIT = _optional(Kind.AMOUNT, "the control's planned share of the two arms")
_EACH_ARM = Each("treatment", f"{_EXPERIMENTS}.arms:other_arms")

SPECS: tuple[TesterSpec, ...] = (
    TesterSpec(
        "level",
        "Does a mean or a ratio exceed a target?",
        DIRECTION,
        {
            **_METRIC,
            "against": replace(_optional(Kind.AMOUNT, "the number; 3% is 0.03"), default=Amount(0)),
            "margin": _margin("how near counts as level; a percentage is of that number"),
            **_IDS,
        },
        "kbeval.testers.level:level",
    ),
    TesterSpec(
        "difference",
        "Does a metric differ between arms, before and after, or both?",
        DIRECTION,
        {
            **_COMPARISON,
            "compare": _optional(Kind.WORD, "unset, whatever is bound", "arms", "periods", "both"),
            "better": _optional(Kind.WORD, "`lower` calls a fall positive", "higher", "lower"),
            "randomised": replace(
                _optional(Kind.WORD, "whether the design earns its R", "true", "false"),
                given="randomised",
            ),
            "split": _SPLIT,
        },
        f"{_EXPERIMENTS}.difference:difference",
        _EACH_ARM,
    ),
    TesterSpec(
        "trend",
        "Is a metric rising over time?",
        DIRECTION,
        {
            **_METRIC,
            "over": Parameter(Kind.TIME, "when the row was logged", role="time"),
            "every": _EVERY,
            "margin": _margin("the smallest change that matters; a percentage is of the mean"),
        },
        "kbeval.testers.trend:trend",
    ),
    TesterSpec(
        "correlation",
        "Do two metrics move together?",
        DIRECTION,
        {
            "of": _METRIC["of"],
            "with": Parameter(Kind.OUTCOME, "the other metric"),
            "per": _optional(Kind.ATTRIBUTES, "a number to divide `of` by, or a date or label"),
            "over": replace(_optional(Kind.TIME, "when the row was logged"), role="time"),
            "every": _EVERY,
            "margin": replace(_margin("the weakest correlation that matters"), default=Amount(0.1)),
            **_IDS,
        },
        "kbeval.testers.correlation:correlation",
    ),
    TesterSpec(
        "sample_ratio",
        "Do the arms' sizes depart from the planned split?",
        BOOLEAN,
        {**_ARMS, "split": _SPLIT},
        f"{_EXPERIMENTS}.checks:sample_ratio",
        _EACH_ARM,
    ),
    TesterSpec(
        "imbalance",
        "Did the arms differ before the change?",
        BOOLEAN,
        _COMPARISON,
        f"{_EXPERIMENTS}.checks:imbalance",
        _EACH_ARM,
    ),
    TesterSpec(
        "drift",
        "Did the control arm move between before and after?",
        BOOLEAN,
        _COMPARISON,
        f"{_EXPERIMENTS}.checks:drift",
        _EACH_ARM,
    ),
    TesterSpec(
        "credited",
        "Does an arm buy through recommendations?",
        BOOLEAN,
        {
            "of": _METRIC["of"],
            "through": replace(_COMPARISON["through"], required=True),
            **{name: parameter for name, parameter in _ARMS.items() if name != "trials"},
            "within": _optional(Kind.WORD, "the arm to look at", "treatment", "control"),
            "margin": _margin("the least that counts; a percentage is of the control's outcome"),
        },
        f"{_EXPERIMENTS}.credited:credited",
        _EACH_ARM,
    ),
)
