"""A verdict's arms, segments and periods: which a page shows first, and what it says of all."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace

from kbeval.judging.verdict import Effect, Group, Judgement, Verdict
from kbeval.judging.views import grid, wording
from kbeval.model.evidence import Evidence
from kbeval.model.text import count, join

_MOST_TALLIED = 6
_MOST_NAMED = 3
_FEW = 5  # segments, which are as short listed as counted
_MOST_LISTED = 20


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
    """Where not all fit: contradictions, changes, the rarer verdicts, the largest."""
    alike = Counter(group.decision for group in groups)
    return lambda group: (
        group.status != "contradicted",
        group.changed_from is None,
        group.decision is None,
        alike[group.decision],
        group.decision or "",
        -abs(group.effect.relative or 0) if group.effect and group.decision else 0,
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
    answers = _answers(groups)
    if len(groups) > len(answers) == 1:
        return f"Each of the {total}{crossed} is {answers[0][0]}."
    counts = (f"{number:,} {'is' if number == 1 else 'are'} {word}" for word, number in answers)
    return f"Of {total}{crossed}, {join(counts)}."


def counted(groups: Sequence[Group]) -> str:
    """As in "5 good and 3 undecided"."""
    return join(f"{number:,} {word}" for word, number in _answers(groups))


def _answers(groups: Sequence[Group]) -> list[tuple[str, int]]:
    answers = Counter(group.decision or group.status for group in groups).most_common()
    if others := sum(number for _, number in answers[_MOST_TALLIED:]):
        answers[_MOST_TALLIED:] = [("something else", others)]
    return answers


def differing(verdict: Verdict, groups: Sequence[Group]) -> list[Group]:
    """The notable ones, then those whose main number lies clear of the whole log's or arm's."""
    whole = {arm.arm: arm.effect for arm in parts(verdict).arms}
    first = notable(verdict, groups)
    known, rest = set(map(id, first)), []
    for group in groups:
        if id(group) not in known and (
            group.changed_from or _apart(group.effect, whole.get(group.arm, verdict.effect))
        ):
            rest.append(group)
    return [*first, *sorted(rest, key=urgency(groups))]


def _apart(one: Effect | None, other: Effect | None) -> bool:
    if not (one and other and one.condition == other.condition):
        return False
    pair = one.relative_interval, other.relative_interval
    first, second = (pair[0], pair[1]) if pair[0] and pair[1] else (one.interval, other.interval)
    return first[1] < second[0] or second[1] < first[0]


def ordered(verdict: Verdict, groups: Sequence[Group]) -> list[Group]:
    """Segments that differ from the whole, then the rest as they came. Periods keep their order."""
    first = [] if any(group.period for group in groups) else differing(verdict, groups)
    known = set(map(id, first))
    return [*first, *(group for group in groups if id(group) not in known)]


def leading(verdict: Verdict, groups: Sequence[Group]) -> tuple[list[Group], list[Group]]:
    """Those to list, and those to count. A few are all listed, as are plain periods."""
    every = ordered(verdict, groups)
    if verdict.detail or len(every) <= _FEW or all(group.segment is None for group in every):
        return every, []
    chosen = set(map(id, differing(verdict, groups)[:_MOST_LISTED]))
    return [g for g in every if id(g) in chosen], [g for g in every if id(g) not in chosen]


def idle(verdict: Verdict) -> frozenset[str]:
    """The conditions that played no part in any arm, nor in any group."""
    judged: Sequence[Judgement] = parts(verdict).arms or (verdict,)
    whole = frozenset.intersection(*(part.idle for part in judged))
    numbers = {group.effect.condition for group in verdict.groups if group.effect}
    return whole - numbers


def notable(verdict: Verdict, groups: Sequence[Group]) -> list[Group]:
    """Those that are contradicted or decided, or rule out the whole log's or arm's verdict.

    Where that says the same, they are left out.
    """
    whole = {arm.arm: arm for arm in parts(verdict).arms}
    unlike = (
        group
        for group in groups
        for above in [whole.get(group.arm, verdict)]
        for other in [verdict if above is group else above]
        if (group.status != "undecided" or group.shown or other.scenario in group.ruled_out)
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


def main_numbers(verdict: Verdict) -> list[tuple[str, Evidence]]:
    """To draw beside the first sentence: each arm's or module's that has a base, with its name."""
    arms: list[tuple[str, Judgement]] = [(arm.key, arm) for arm in parts(verdict).arms]
    named = arms or list(_innermost(verdict)) or [("", verdict)]
    return [
        (name, _as_quoted(part.effect, part.conditions[part.effect.condition]))
        for name, part in named
        if part.effect and part.effect.relative_interval and not verdict.clash
    ]


def _innermost(judgement: Judgement) -> Iterator[tuple[str, Judgement]]:
    for name, module in judgement.modules.items():
        yield from _innermost(module) if module.modules else [(name, module)]


def _as_quoted(effect: Effect, found: Evidence) -> Evidence:
    """The main number need not be the condition's estimate, and then it has no margin."""
    if effect.estimate == found.estimate:
        return found
    numbers = {key: value for key, value in asdict(effect).items() if hasattr(found, key)}
    return replace(found, margin=None, **numbers)


def findings(groups: Iterable[Group], condition: str | None = None) -> list[Evidence]:
    """Each group's evidence on one condition, or on all."""
    return [
        found
        for group in groups
        for name, found in group.conditions.items()
        if condition in (None, name)
    ]
