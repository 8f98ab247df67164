"""The sentences of a verdict, shared by the text and the HTML views."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from kbeval.judging.verdict import Judgement, Tipping, Verdict
from kbeval.model.evidence import Evidence
from kbeval.model.formulas import Value, as_word
from kbeval.model.rules import Clash, Given, RuleBase, absence
from kbeval.model.text import count, figure, join, percent, shortened

_MOST_LISTED = 6  # causes in one sentence
_ARMS_DIFFER = "The arms differ. Each has its own verdict."  # so no one arm may speak first
_MOST_ARMS = 4  # that get a sentence at the top
_LOWER_IS_BETTER: dict[Value, str] = {"positive": "lower (better)", "negative": "higher (worse)"}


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


def opening(verdict: Verdict) -> list[str]:
    """The answer, in sentences that can be repeated without the rest."""
    status, numbers = headline(verdict), quoted(verdict)
    return [status, *numbers] if status == _ARMS_DIFFER or not numbers else numbers


def quoted(verdict: Verdict) -> list[str]:
    """The sentences with numbers. Of several arms, the unlike ones come first."""
    arms = [group for group in verdict.groups if group.key == group.arm]
    if not arms or verdict.clash:
        return list(verdict.sentences)
    alike = Counter(arm.possible for arm in arms)
    shown = sorted(arms, key=lambda arm: alike[arm.possible])[:_MOST_ARMS]
    return list(dict.fromkeys(text for arm in shown for text in arm.sentences))


def signs(verdict: Verdict) -> list[str]:
    """What in the log contradicts the rules, or keeps them from deciding."""
    parts = [verdict, *(group for group in verdict.groups if group.key == group.arm)]
    blocking = {name for step in verdict.next for name in step.conditions}
    said = (
        found.summary
        for part in parts
        for name, found in part.conditions.items()
        if (name in part.clash.findings if part.clash else name in blocking and found.guard)
        and not found.quiet
    )
    return [*map(sentence, dict.fromkeys(filter(None, said)))][:_MOST_LISTED]


def beliefs(verdict: Verdict) -> dict[str, str]:
    """The assumptions that it rests on, each with its meaning."""
    return once_each(verdict.rests_on.assumed, verdict.rules)


def spare(verdict: Verdict) -> dict[str, str]:
    """The same of those that are given, and that it does not rest on."""
    unused = [given for given in verdict.assumptions if given not in verdict.rests_on.assumed]
    return once_each(unused, verdict.rules)


def checked(verdict: Verdict) -> dict[str, str]:
    """Those for which a check stands in, once for all modules."""
    return {
        name.rpartition(".")[2]: sentence(verdict.rules.conditions[name].description)
        for name in verdict.rests_on.checked
    }


def believing(verdict: Verdict) -> str:
    return "In doubt:" if verdict.clash else "Assuming:"


def headline(verdict: Verdict) -> str:
    """The status, and what it leaves."""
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
        return _ARMS_DIFFER
    out = [name for name in verdict.rules.scenarios if name not in verdict.possible]
    if not out:
        seen = "this log" if verdict.log.sources else source(verdict)
        return f"Undecided: {seen} can't tell {join(verdict.possible)} apart."
    rest = f"{join(out)} {'are' if len(out) > 1 else 'is'} ruled out"
    return f"{sentence(answer(verdict))} {sentence(rest)}"


def sentence(text: str) -> str:
    return text and text[0].upper() + text[1:] + ("" if text[-1] in ".?!" else ".")


def values(possible: Iterable[Value], evidence: Evidence) -> str:
    """Where a fall is `positive`, that word would belie the sign of the number beside it."""
    words = _LOWER_IS_BETTER if evidence.lower_is_better else {}
    return join((words.get(value) or as_word(value) for value in possible), "or")


def finding(name: str, evidence: Evidence) -> str:
    if not evidence.measured:
        return f"{name} can't be measured"
    return f"{name} is {values(evidence.values, evidence) or 'contradicted'}"


def numbers(evidence: Evidence) -> str:
    """The estimate and its interval, as in "+0.360 [+0.312, +0.408]"."""
    return _bracketed(figure, evidence.estimate, evidence.interval)


def shares(evidence: Evidence) -> str:
    """The same in percent, as in "+12% [+8.1%, +16%]", where there is a base."""
    return _bracketed(percent, evidence.relative, evidence.relative_interval)


def _bracketed(
    written: Callable[[float, bool], str], centre: float | None, ends: tuple[float, float] | None
) -> str:
    if centre is None or ends is None:
        return ""
    estimate, low, high = (
        written(number, True) if math.isfinite(number) else "unbounded"
        for number in (centre, *ends)
    )
    return f"{estimate} [{low}, {high}]"


def figures(evidence: Evidence) -> list[str]:
    """The interval with its basis, and again in percent if that is another scale."""
    if not evidence.interval:
        return []
    if _is_share(evidence):
        return [f"{shares(evidence)}: {basis(evidence)}"]
    in_percent = [f"In percent, {shares(evidence)}."] if shares(evidence) else []
    return [f"{numbers(evidence)}: {basis(evidence)}", *in_percent]


def _is_share(evidence: Evidence) -> bool:
    return evidence.interval is not None and evidence.relative_interval == evidence.interval


def design(evidence: Evidence) -> str:
    found = evidence.details.get("design")
    return f"Design {found}." if found else ""


def basis(evidence: Evidence) -> str:
    """What the interval is, and what it is held against."""
    digits = max(1, 1 - math.floor(math.log10(100 * (evidence.alpha or 1))))
    level = f"{100 * (1 - (evidence.alpha or 0)):.{digits}f}".rstrip("0").rstrip(".")
    size = evidence.margin or 0
    margin = f"{_margin(100 * size)}%" if _is_share(evidence) else _margin(size)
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
    known, found = {fact.condition: fact.values for fact in (*rules.facts, *facts)}, {}
    for fact in facts:
        short = fact.condition.rpartition(".")[2]
        reached = rules.reach(short) if rules.modules and short not in rules.scenarios else []
        is_same = fact.condition in reached and all(known.get(n) == fact.values for n in reached)
        found[str(Given(short, fact.values) if is_same else fact)] = _meaning(fact, rules)
    return found


def tipping(point: Tipping, judgement: Judgement) -> str:
    found = judgement.conditions[point.condition]
    side = "above" if point.changes_at >= point.margin else "below"
    then, now = figure(point.changes_at), _margin(point.margin)
    if base := found.share(1):
        far, near = percent(point.changes_at * base), f"{_margin(100 * point.margin * base)}%"
        then, now = (far, near) if _is_share(found) else (f"{then} ({far})", f"{now} ({near})")
    change = f"The verdict would change with a margin {side} {then} for {point.condition}"
    return f"{change}; it is {now} now."


def promise(verdict: Verdict) -> str:
    trusted = join(["rules", "assumptions", *["observations"] * bool(verdict.observed)])
    if not verdict.log.sources:
        return f"No log was read. This is as sure as the {trusted} are."
    wrong = "gets any cause wrong" if verdict.causes else "gives a wrong verdict"
    scope = "logs, however often each is judged as it grows" if verdict.sequential else "runs"
    share = f"{verdict.alpha * 100:g}% of {scope}"
    return f"If the {trusted} are right, chance {wrong} in at most {share}."
