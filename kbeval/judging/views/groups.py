"""A verdict's arms, segments and periods: which a page shows first, and what it says of all."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from kbeval.judging.verdict import Group, Verdict
from kbeval.judging.views import grid, wording
from kbeval.model.evidence import Evidence
from kbeval.model.text import count, join

_MOST_TALLIED = 6
_MOST_NAMED = 3


@dataclass(frozen=True)
class Parts:
    arms: list[Group]  # each over the whole log
    segments: list[Group]
    periods: list[Group]


def parts(verdict: Verdict) -> Parts:
    undated = [group for group in verdict.groups if group.period is None]
    return Parts(
        arms=[group for group in undated if group.segment is None],
        segments=[group for group in undated if group.segment is not None],
        periods=[group for group in verdict.groups if group.period is not None],
    )


def urgency(groups: Sequence[Group]) -> Callable[[Group], tuple[object, ...]]:
    """Where not all fit: contradictions, changes, the rarer decided verdicts, the largest."""
    alike = Counter(group.decision for group in groups)
    return lambda group: (
        group.status != "contradicted",
        group.changed_from is None,
        group.decision is None,
        alike[group.decision],
        -group.rows,
    )


def telling(groups: Sequence[Group]) -> list[str]:
    """The conditions that ruled out most; where none ruled out anything, those measured."""
    measured = dict.fromkeys(
        name for g in groups for name in grid.with_modules(g) if g.conditions[name].interval
    )
    clashes = (clash for group in groups for clash in group.ruled_out.values())
    uses = Counter(name for clash in clashes for name in clash.findings if name in measured)
    return [name for name, _ in uses.most_common()] or list(measured)


def tally(groups: Sequence[Group]) -> str:
    """As in "Of 8 periods, 5 are good and 3 are undecided."."""
    first = groups[0]
    kinds = (("segment", first.segment), ("period", first.period), ("arm", first.arm))
    nouns = [noun for noun, part in kinds if part is not None]
    total = count(len(groups), nouns[0] if len(nouns) == 1 else "group")
    crossed = f" by {join(nouns)}" if len(nouns) > 1 else ""
    answers = Counter(group.decision or group.status for group in groups).most_common()
    if len(groups) > len(answers) == 1:
        return f"Each of the {total}{crossed} is {answers[0][0]}."
    if others := sum(number for _, number in answers[_MOST_TALLIED:]):
        answers[_MOST_TALLIED:] = [("something else", others)]
    counts = (f"{number:,} {'is' if number == 1 else 'are'} {word}" for word, number in answers)
    return f"Of {total}{crossed}, {join(counts)}."


def notable(verdict: Verdict, groups: Sequence[Group]) -> list[Group]:
    """Those that are contradicted or decided, unless the whole log or arm says the same."""
    whole = {arm.arm: arm for arm in parts(verdict).arms}
    unlike = (
        group
        for group in groups
        for above in [whole.get(group.arm, verdict)]
        for other in [verdict if above is group else above]
        if (group.status != "undecided" or group.shown)
        and (group.possible, group.causes) != (other.possible, other.causes)
    )
    return sorted(unlike, key=urgency(groups))


def flag(verdict: Verdict, groups: Sequence[Group]) -> str:
    """What a reader who stops at the top must not miss."""
    changed = sorted((g for g in groups if g.changed_from), key=lambda group: group.period or "")
    if changed:
        more = f" That is the latest of {len(changed):,} changes." if len(changed) > 1 else ""
        return f"{tally(groups)} {change(changed[-1])}{more}"
    unlike = [f"{group.key} is {wording.answer(group)}" for group in notable(verdict, groups)]
    rest = "; more below." if len(unlike) > _MOST_NAMED else "." if unlike else ""
    return f"{tally(groups)} {'; '.join(unlike[:_MOST_NAMED])}{rest}".strip()


def change(group: Group) -> str:
    return (
        f"{lane(group) or 'The verdict'} changed from {group.changed_from} to {group.decision} "
        f"in the period that began on {group.period}."
    )


def lane(group: Group) -> str:
    """The segment and arm whose periods follow one another."""
    return " / ".join(part or "(blank)" for part in (group.segment, group.arm) if part is not None)


def findings(groups: Iterable[Group], condition: str | None = None) -> list[Evidence]:
    """Each group's evidence on one condition, or on all."""
    return [
        found
        for group in groups
        for name, found in group.conditions.items()
        if condition in (None, name)
    ]
