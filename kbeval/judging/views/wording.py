"""The sentences of a verdict, shared by the text and the HTML views."""

import math
from collections.abc import Iterable, Sequence

from kbeval.judging.verdict import Judgement, Tipping, Verdict
from kbeval.model.evidence import Evidence
from kbeval.model.formulas import Value, as_word
from kbeval.model.rules import Clash, Given, RuleBase, absence
from kbeval.model.text import count, figure, join, shortened

_MOST_LISTED = 6  # causes in one sentence


def answer(judgement: Judgement) -> str:
    """The verdict in a few words."""
    if judgement.status == "contradicted":
        return "contradicted"
    if judgement.decision:
        return judgement.decision
    if judgement.causes:
        present = f"{listed(judgement.shown)} present; " if judgement.shown else ""
        return f"undecided: {present}{listed(judgement.causes_that_are('unknown'))} unknown"
    return f"undecided: {join(judgement.possible, 'or')}"


def of_module(name: str, module: Judgement) -> str:
    """Its verdict, with its main number if it has a base."""
    link = ":" if module.causes else " is"
    effect = module.effect
    if not effect or effect.relative is None or not effect.relative_interval:
        return f"{name}{link} {answer(module)}"
    share, low, high = (
        f"{number:+.1%}" if math.isfinite(number) else "unbounded"
        for number in (effect.relative, *effect.relative_interval)
    )
    return f"{name}{link} {answer(module)} ({share}, from {low} to {high})"


def listed(names: Sequence[str]) -> str:
    return join(names) if len(names) <= _MOST_LISTED else shortened(names, _MOST_LISTED - 1)


def _are(names: Sequence[str], state: str) -> str:
    return f"{listed(names)} {'are' if len(names) > 1 else 'is'} {state}"


def _of_causes(verdict: Verdict) -> str:
    present, unknown = verdict.shown, verdict.causes_that_are("unknown")
    found = _are(present, "present") if present else "no cause is present"
    if not unknown:
        meaning = verdict.rules.meanings.get(present[0], "") if len(present) == 1 else ""
        return f"Decided: {found}. {sentence(meaning)}".strip()
    found = found if present else "no cause is shown to be present"
    return f"Undecided: {found}. Still unknown: {listed(unknown)}."


def explanations(judgement: Judgement) -> list[str]:
    """None are needed once every cause is settled."""
    smallest, complete = judgement.explanations
    if judgement.status != "undecided" or not smallest:
        return []
    more = [] if complete else ["There may be others, but none is smaller."]
    return [*(join(causes) or "no cause at all" for causes in smallest), *more]


def settling(judgement: Judgement, cause: str) -> Clash | None:
    """What shows a cause present, or absent."""
    return judgement.ruled_out.get(cause) or judgement.ruled_out.get(absence(cause))


def source(verdict: Verdict) -> str:
    return "the log" if verdict.log.sources else "what is known"


def headline(verdict: Verdict) -> str:
    """The answer, in a sentence that can be repeated without the rest."""
    if verdict.status == "contradicted":
        fits = "no scenario" if verdict.rules.exclusive else "no combination of causes"
        suspects = ["a rule", "an assumption", *["an observation"] * bool(verdict.observed)]
        return f"Contradicted: {source(verdict)} fits {fits}, so {join(suspects, 'or')} is wrong."
    arms = [group for group in verdict.groups if group.key == group.arm]
    is_settled = any(group.decision for group in verdict.groups)
    differ = not verdict.conditions and (
        is_settled or any(a.causes != verdict.causes for a in arms)
    )
    if verdict.causes and (verdict.decision or not differ):
        return _of_causes(verdict)
    if verdict.scenario:
        meaning = verdict.rules.meanings.get(verdict.scenario, "")
        return f"Decided: {verdict.scenario}. {sentence(meaning)}".strip()
    if differ:
        return "The arms differ. Each has its own verdict."
    out = [name for name in verdict.rules.scenarios if name not in verdict.possible]
    if not out:
        seen = "this log" if verdict.log.sources else source(verdict)
        return f"Undecided: {seen} can't tell {join(verdict.possible)} apart."
    rest = f"{join(out)} {'are' if len(out) > 1 else 'is'} ruled out"
    return f"{sentence(answer(verdict))} {sentence(rest)}"


def sentence(text: str) -> str:
    return text and text[0].upper() + text[1:] + ("" if text[-1] in ".?!" else ".")


def values(possible: Iterable[Value]) -> str:
    return join(map(as_word, possible), "or")


def finding(name: str, evidence: Evidence) -> str:
    if not evidence.measured:
        return f"{name} can't be measured"
    return f"{name} is {values(evidence.values) or 'contradicted'}"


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


def _meaning(given: Given, rules: RuleBase) -> str:
    """Of an assumption or an observed fact, which may be of a cause."""
    condition = rules.conditions.get(given.condition)
    meaning = condition.description if condition else rules.meanings.get(given.condition)
    return sentence(meaning) if meaning and given.values != (False,) else ""


def once_each(facts: Sequence[Given], rules: RuleBase) -> dict[str, str]:
    """Each fact with its meaning. One that holds in every module that has it loses its prefixes."""
    known, found = {fact.condition: fact.values for fact in facts}, {}
    for fact in facts:
        short = fact.condition.rpartition(".")[2]
        reached = rules.reach(short) if rules.modules and short not in rules.scenarios else []
        is_same = fact.condition in reached and all(known.get(n) == fact.values for n in reached)
        found[str(Given(short, fact.values) if is_same else fact)] = _meaning(fact, rules)
    return found


def tipping(point: Tipping) -> str:
    side = "above" if point.changes_at >= point.margin else "below"
    return (
        f"The verdict would change with a margin {side} {figure(point.changes_at)} "
        f"for {point.condition}; it is {_margin(point.margin)} now."
    )


def promise(verdict: Verdict) -> str:
    trusted = join(["rules", "assumptions", *["observations"] * bool(verdict.observed)])
    if not verdict.log.sources:
        return f"No log was read. This is as sure as the {trusted} are."
    scope = "this run and its reruns on the growing log" if verdict.sequential else "this run"
    verb, rest = ("get", "any cause wrong") if verdict.causes else ("rule", "out the true scenario")
    return (
        f"If the {trusted} are right, {scope} {verb}{'s' * (not verdict.sequential)} {rest} "
        f"with probability at most {verdict.alpha * 100:g}%."
    )
