"""The sentences of a verdict, shared by the text and the HTML views."""

import math
from collections.abc import Iterable

from kbeval.judging.verdict import Judgement, Tipping, Verdict
from kbeval.model.evidence import Evidence
from kbeval.model.formulas import Value, as_word
from kbeval.model.rules import Given, RuleBase
from kbeval.model.text import count, figure, join


def answer(judgement: Judgement) -> str:
    """The verdict in a few words."""
    if judgement.status == "contradicted":
        return "contradicted"
    return judgement.scenario or f"undecided: {join(judgement.possible, 'or')}"


def headline(verdict: Verdict) -> str:
    """The answer, in a sentence that can be repeated without the rest."""
    if verdict.status == "contradicted":
        return "Contradicted: the log fits no scenario, so a rule or an assumption is wrong."
    if verdict.scenario:
        meaning = verdict.rules.meanings.get(verdict.scenario, "")
        return f"Decided: {verdict.scenario}. {sentence(meaning)}".strip()
    if not verdict.conditions and any(group.scenario for group in verdict.groups):
        return "The arms differ. Each has its own verdict."
    out = [name for name in verdict.rules.scenarios if name not in verdict.possible]
    if not out:
        return f"Undecided: this log can't tell {join(verdict.possible)} apart."
    rest = f"{join(out)} {'are' if len(out) > 1 else 'is'} ruled out"
    return f"{sentence(answer(verdict))} {sentence(rest)}"


def sentence(text: str) -> str:
    return text and text[0].upper() + text[1:] + ("" if text[-1] in ".?!" else ".")


def values(possible: Iterable[Value]) -> str:
    return join(map(as_word, possible), "or")


def finding(name: str, evidence: Evidence) -> str:
    if not evidence.measured:
        return f"{name} can't be measured"
    return f"{name} is {values(evidence.values)}"


def numbers(evidence: Evidence) -> str:
    """The estimate and its interval, as in "+0.360 [+0.312, +0.408]"."""
    if evidence.estimate is None or evidence.interval is None:
        return ""
    estimate, low, high = (
        figure(number, signed=True) if math.isfinite(number) else "unbounded"
        for number in (evidence.estimate, *evidence.interval)
    )
    return f"{estimate} [{low}, {high}]"


def basis(evidence: Evidence) -> str:
    """What the interval is, and what it is held against."""
    digits = max(1, 1 - math.floor(math.log10(100 * (evidence.alpha or 1))))
    level = f"{100 * (1 - (evidence.alpha or 0)):.{digits}f}".rstrip("0").rstrip(".")
    margin = _margin(evidence.margin or 0)
    return f"{level}% interval from {count(evidence.units, evidence.unit)}, margin {margin}"


def _margin(size: float) -> str:
    """As it would be typed: with no trailing zeros, and in full when it is large."""
    return f"{size:.3g}" if size < 100 else figure(size)


def assumption(given: Given, rules: RuleBase) -> str:
    condition = rules.conditions[given.condition]
    described = condition.description and given.values != (False,)
    return f"{given}: {sentence(condition.description)}" if described else str(given)


def tipping(point: Tipping) -> str:
    side = "above" if point.changes_at >= point.margin else "below"
    return (
        f"The verdict would change with a margin {side} {figure(point.changes_at)} "
        f"for {point.condition}; it is {_margin(point.margin)} now."
    )


def promise(verdict: Verdict) -> str:
    scope = (
        "this run and its reruns on the growing log rule"
        if verdict.sequential
        else "this run rules"
    )
    return (
        f"If the rules and assumptions are right, {scope} out the true scenario "
        f"with probability at most {verdict.alpha * 100:g}%."
    )
