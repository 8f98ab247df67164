"""Judgements of segments, periods and arms, and what they say together."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from kbeval.judging.verdict import Group, Judgement, Step
from kbeval.logic.diagnosis import Explanations


def mark_changes(groups: Sequence[Group]) -> Iterator[Group]:
    """Notes where a period is decided otherwise than the last one that was decided."""
    last: dict[tuple[str | None, str | None], str] = {}
    for group in groups:
        if group.period is None or group.decision is None:
            yield group
            continue
        before = last.get((group.segment, group.arm), group.decision)
        last[group.segment, group.arm] = group.decision
        yield group if before == group.decision else replace(group, changed_from=before)


def across_arms(arms: Sequence[Judgement], scenarios: Sequence[str]) -> Judgement:
    """Decided only where every arm is decided alike. Pooling would hide one bad arm."""
    clash = next((arm.clash for arm in arms if arm.clash), None)
    possible = () if clash else tuple(s for s in scenarios if any(s in a.possible for a in arms))
    steps: dict[tuple[object, ...], list[Step]] = {}
    for step in (step for arm in arms for step in arm.next):
        steps.setdefault((step.kind, step.conditions, step.statements), []).append(step)
    explained = {arm.explanations for arm in arms}
    return Judgement(
        possible=possible,
        assumptions=arms[0].assumptions,
        observed=arms[0].observed,
        causes={
            cause: state if all(a.causes[cause] == state for a in arms) else "unknown"
            for cause, state in arms[0].causes.items()
        },
        explanations=explained.pop() if len(explained) == 1 else Explanations(complete=False),
        next=tuple(_for_all(alike, len(arms)) for alike in steps.values()),
        clash=clash,
    )


def _for_all(steps: Sequence[Step], arms: int) -> Step:
    """The step that asks most, promising a verdict only if it holds for every arm."""
    hardest = max(steps, key=lambda step: step.more or 0)
    if hardest.verdict is None or [step.verdict for step in steps] == [hardest.verdict] * arms:
        return hardest
    return replace(hardest, verdict=None, outlook="The verdict may differ between arms.")
