"""A verdict for the terminal: the answer first, then why, on what, and what to do next."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from kbeval.judging.verdict import Group, Judgement, State, Verdict
from kbeval.judging.views import grid, groups, wording
from kbeval.model.evidence import Evidence
from kbeval.model.rules import Clash
from kbeval.model.text import join
from kbeval.report.citing import cited
from kbeval.report.paragraphs import bullets, intake_lines, section, table, wrapped


def lines(verdict: Verdict) -> Iterator[str]:
    split = groups.parts(verdict)
    sliced = split.segments + split.periods
    yield from wrapped(wording.headline(verdict))
    if sliced:
        yield from wrapped(f"That is over the whole log. {groups.flag(verdict, sliced)}")
    if verdict.drop and verdict.drop.falls:
        yield from wrapped(verdict.drop.headline)
    for caveat in verdict.rules.caveats:
        yield from wrapped(caveat)
    yield from _reasoning(verdict)
    for arm in split.arms:
        yield from section(f"{arm.key}: {wording.answer(arm)}", _arm(arm))
    yield from section("Groups:", _table(sliced))
    if (drop := verdict.drop) and drop.changes:
        moves = [f"{'A drop' if c.dropped else 'No drop shown'}: {c}." for c in drop.changes]
        yield from section(f"The period from {drop.period}:", bullets([*moves, *drop.gaps]))
    for title, facts in (("Observed:", verdict.observed), ("Assuming:", verdict.assumptions)):
        said = wording.once_each(facts, verdict.rules).items()
        yield from section(title, bullets(": ".join(filter(None, pair)) for pair in said))
    yield from section("To decide, do one of:", bullets(step.advice for step in verdict.next))
    yield ""
    for point in verdict.tipping:
        yield from wrapped(wording.tipping(point))
    yield from wrapped(wording.promise(verdict))
    if verdict.log.sources:
        yield ""
        yield from intake_lines(verdict.log)


def _reasoning(judgement: Judgement) -> Iterator[str]:
    yield from section("Evidence:", _evidence(judgement))
    if judgement.clash:
        yield from section("These cannot all hold:", _clash(judgement.clash, judgement))
    elif judgement.causes:
        yield from section("Smallest explanations:", bullets(wording.explanations(judgement)))
        yield from section("Present:", _settled(judgement, "present"))
        yield from section("Absent:", _settled(judgement, "absent"))
        yield from section("Unknown:", wrapped(", ".join(judgement.causes_that_are("unknown"))))
    else:
        out = judgement.ruled_out.items()
        yield from section("Ruled out:", (x for pair in out for x in _because(judgement, *pair)))


def _arm(group: Group) -> Iterator[str]:
    yield from filter(None, _reasoning(group))
    for point in group.tipping:
        yield from wrapped(wording.tipping(point))


def _evidence(judgement: Judgement, said: Collection[str] = ()) -> Iterator[str]:
    """`said` are asides that stand elsewhere."""
    yield from _modules(judgement)
    modules = judgement.modules.items()
    verdicts = {*judgement.modules, *(f"{name}.{c}" for name, m in modules for c in m.causes)}
    for name, found in judgement.own_conditions.items():
        if name in verdicts or found.quiet or not found.measured:
            continue
        if grid.passed(found):
            yield from wrapped(f"{name}: not established. {found.summary}", hang="    ")
        else:
            yield wording.finding(name, found)
            figures = found.interval and f"{wording.numbers(found)}: {wording.basis(found)}"
            for text in filter(None, (found.summary, figures, *found.notes)):
                yield from wrapped(text, "    ")
    for aside in _asides(judgement):
        yield from () if aside in said else wrapped(aside, hang="    ")


def _modules(judgement: Judgement) -> Iterator[str]:
    modules = {name: m for name, m in judgement.modules.items() if m.conditions or m.ruled_out}
    first, *others = [_asides(module) for module in modules.values()] or [[]]
    common = [aside for aside in first if others and all(aside in other for other in others)]
    for name, module in modules.items():
        yield from wrapped(wording.of_module(name, module), hang="    ")
        yield from (f"    {line}" for line in _evidence(module, common))
    if common:
        yield "In each module:"
        yield from (line for aside in common for line in wrapped(aside, "    ", "    "))


def _asides(judgement: Judgement) -> list[str]:
    """What was looked for and not found, and what can't be measured."""
    unmeasured: dict[str, list[str]] = {}
    for name, found in judgement.own_conditions.items():
        if not found.measured:
            unmeasured.setdefault(found.reason, []).append(name)
    quiet = [name for name, found in judgement.own_conditions.items() if found.quiet]
    return [
        *([f"Looked for, and not found: {join(quiet)}."] if quiet else []),
        *(f"{join(names)} can't be measured: {why}." for why, names in unmeasured.items()),
    ]


def _settled(judgement: Judgement, state: State) -> Iterator[str]:
    for cause in judgement.causes_that_are(state):
        clash = wording.settling(judgement, cause)
        yield from _because(judgement, cause, clash) if clash else [f"{cause}, in every arm"]


def _because(judgement: Judgement, name: str, whole: Clash) -> Iterator[str]:
    clash = grid.essential(whole, judgement)
    grounds = [wording.finding(each, judgement.conditions[each]) for each in clash.findings]
    grounds += [f"you observed {join(map(str, clash.observed))}"] if clash.observed else []
    grounds += [f"you assume {given}" for given in clash.givens]
    alone = "the rules say so" if judgement.causes else "its rules clash"
    yield from wrapped(f"{name}, because {join(grounds) or alone}", hang="  ")
    yield from (f"    {line}" for line in cited(replace(clash, givens=(), observed=())))


def _clash(clash: Clash, judgement: Judgement) -> Iterator[str]:
    yield from cited(clash)
    for name in clash.findings:
        found = judgement.conditions.get(name)
        yield f"the log: {wording.finding(name, found) if found else name}"


def _table(sliced: Sequence[Group]) -> Iterator[str]:
    if not sliced:
        return
    names = [n for n in sliced[0].own_conditions if any(g.conditions[n].interval for g in sliced)]
    rows = [["", "rows", "verdict", *sliced[0].modules, *names, ""]]
    for group in sliced:
        cells = [wording.answer(module) for module in group.modules.values()]
        cells += [_cell(group.conditions[name]) for name in names]
        change = f"changed from {group.changed_from}" if group.changed_from else ""
        rows.append([group.key, f"{group.rows:,}", wording.answer(group), *cells, change])
    yield from table(rows)


def _cell(found: Evidence) -> str:
    return wording.numbers(found) if found.measured else "can't be measured"
