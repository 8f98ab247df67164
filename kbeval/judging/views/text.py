"""A verdict for the terminal: the answer first, then why, on what, and what to do next."""

from collections.abc import Collection, Iterator, Mapping, Sequence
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
    top = [*wording.opening(verdict), wording.headline(verdict), *wording.signs(verdict)]
    for text in dict.fromkeys(top):
        yield from wrapped(text)
    if sliced:
        yield from wrapped(f"That is over the whole log. {groups.flag(verdict, sliced)}")
    if verdict.drop and verdict.drop.falls:
        yield from wrapped(verdict.drop.headline)
    yield from _grounds(verdict)
    yield from _reasoning(verdict, verdict.detail)
    for arm in split.arms:
        yield from section(f"{arm.key}: {wording.answer(arm)}", _arm(arm, verdict.detail))
    yield from section("Groups:", _groups(verdict, sliced))
    if (drop := verdict.drop) and drop.changes:
        moves = [f"{'A drop' if c.dropped else 'No drop shown'}: {c}." for c in drop.changes]
        yield from section(f"The period from {drop.period}:", bullets([*moves, *drop.gaps]))
    yield from section("Observed:", _facts(wording.once_each(verdict.observed, verdict.rules)))
    if verdict.detail:
        yield from section("Given, and not needed:", _facts(wording.spare(verdict)))
    yield from section("To decide, do one of:", bullets(step.advice for step in verdict.next))
    yield ""
    for point in verdict.tipping:
        yield from wrapped(wording.tipping(point, verdict))
    yield from wrapped(wording.promise(verdict))
    if verdict.log.sources:
        yield ""
        yield from intake_lines(verdict.log)


def _grounds(verdict: Verdict) -> Iterator[str]:
    """What must be believed."""
    facts, checked = _facts(wording.beliefs(verdict)), wording.checked(verdict)
    if checked and verdict.detail:
        facts += _facts({f"{name}, which a check stands in for": m for name, m in checked.items()})
    elif checked:
        facts += bullets([f"{join(checked)}, which checks on the log found nothing against."])
    yield from section(wording.believing(verdict), facts)
    if verdict.rules.caveats:
        yield ""
        yield from (line for caveat in verdict.rules.caveats for line in wrapped(caveat))


def _facts(meanings: Mapping[str, str]) -> list[str]:
    return bullets(": ".join(filter(None, pair)) for pair in meanings.items())


def _reasoning(judgement: Judgement, detail: bool) -> Iterator[str]:
    yield from section("Evidence:", _evidence(judgement, detail))
    if judgement.clash:
        yield from section("These cannot all hold:", _clash(judgement.clash, judgement))
    elif judgement.causes:
        yield from section("Smallest explanations:", bullets(wording.explanations(judgement)))
        yield from section("Present:", _settled(judgement, "present", detail))
        yield from section("Absent:", _settled(judgement, "absent", detail))
        yield from section("Unknown:", wrapped(", ".join(judgement.causes_that_are("unknown"))))
    else:
        yield from section("Ruled out:", _reasons(judgement, judgement.ruled_out, detail))


def _arm(group: Group, detail: bool) -> Iterator[str]:
    yield from filter(None, _reasoning(group, detail))
    for point in group.tipping:
        yield from wrapped(wording.tipping(point, group))


def _evidence(judgement: Judgement, detail: bool, said: Collection[str] = ()) -> Iterator[str]:
    """`said` are asides that stand elsewhere."""
    yield from _modules(judgement, detail)
    modules = judgement.modules.items()
    verdicts = {*judgement.modules, *(f"{name}.{c}" for name, m in modules for c in m.causes)}
    for name, found in grid.shown(judgement, detail).items():
        if name in verdicts or found.quiet or not found.measured:
            continue
        if grid.passed(found):
            yield from wrapped(f"{name}: not established. {found.summary}", hang="    ")
        else:
            yield wording.finding(name, found)
            design = wording.design(found) * detail
            for text in filter(
                None, (found.summary, design, *wording.figures(found), *found.notes)
            ):
                yield from wrapped(text, "    ")
    for aside in _asides(judgement, detail):
        yield from () if aside in said else wrapped(aside, hang="    ")


def _modules(judgement: Judgement, detail: bool) -> Iterator[str]:
    modules = {name: m for name, m in judgement.modules.items() if m.conditions or m.ruled_out}
    first, *others = [_asides(module, detail) for module in modules.values()] or [[]]
    common = [aside for aside in first if others and all(aside in other for other in others)]
    for name, module in modules.items():
        yield from wrapped(wording.of_module(name, module), hang="    ")
        yield from (f"    {line}" for line in _evidence(module, detail, common))
    if common:
        yield "In each module:"
        yield from (line for aside in common for line in wrapped(aside, "    ", "    "))


def _asides(judgement: Judgement, detail: bool) -> list[str]:
    """What was looked for and not found, and what can't be measured."""
    unmeasured: dict[str, list[str]] = {}
    shown = grid.shown(judgement, detail).items()
    for name, found in shown:
        if not found.measured:
            unmeasured.setdefault(found.reason, []).append(name)
    quiet = [name for name, found in shown if found.quiet]
    return [
        *([f"Looked for, and not found: {join(quiet)}."] if quiet else []),
        *(f"{join(names)} can't be measured: {why}." for why, names in unmeasured.items()),
    ]


def _settled(judgement: Judgement, state: State, detail: bool) -> Iterator[str]:
    clashes = {
        cause: wording.settling(judgement, cause) for cause in judgement.causes_that_are(state)
    }
    yield from _reasons(judgement, {c: clash for c, clash in clashes.items() if clash}, detail)
    yield from (f"{cause}, in every arm" for cause, clash in clashes.items() if not clash)


def _reasons(judgement: Judgement, clashes: Mapping[str, Clash], detail: bool) -> Iterator[str]:
    """Without their rules, those that share a reason share a line."""
    alike: dict[str, list[str]] = {}
    for name, whole in clashes.items():
        clash = grid.essential(whole, judgement)
        if detail:
            yield from wrapped(f"{name}, because {_because(judgement, clash)}", hang="  ")
            yield from (f"    {line}" for line in cited(replace(clash, givens=(), observed=())))
        else:
            alike.setdefault(_because(judgement, clash), []).append(name)
    for reason, names in alike.items():
        yield from wrapped(f"{join(names)}, because {reason}", hang="  ")


def _because(judgement: Judgement, clash: Clash) -> str:
    grounds = [wording.finding(each, judgement.conditions[each]) for each in clash.findings]
    grounds += [f"you observed {join(map(str, clash.observed))}"] if clash.observed else []
    grounds += [f"you assume {join(map(str, clash.givens))}"] if clash.givens else []
    return join(grounds) or ("the rules say so" if judgement.causes else "its rules clash")


def _clash(clash: Clash, judgement: Judgement) -> Iterator[str]:
    yield from cited(clash)
    for name in clash.findings:
        found = judgement.conditions.get(name)
        yield f"the log: {wording.finding(name, found) if found else name}"


def _groups(verdict: Verdict, sliced: Sequence[Group]) -> Iterator[str]:
    if not sliced:
        return
    listed, rest = groups.leading(verdict, sliced)
    hidden = set() if verdict.detail else groups.idle(verdict)
    names = [
        name
        for name in sliced[0].own_conditions
        if any(g.conditions[name].interval for g in listed)
        and (name not in hidden or any(g.clash and name in g.clash.findings for g in listed))
    ]
    rows = [["", "rows", "verdict", *sliced[0].modules, *names, ""]]
    for group in listed:
        cells = [wording.answer(module) for module in group.modules.values()]
        cells += [_cell(group.conditions[name]) for name in names]
        change = f"changed from {group.changed_from}" if group.changed_from else ""
        rows.append([group.key, f"{group.rows:,}", wording.answer(group), *cells, change])
    yield from table(rows) if listed else ()
    if rest:
        lead = "The rest" if listed else "None is shown to differ from the whole log"
        yield from wrapped(f"{lead}: {groups.counted(rest)}. --detail lists them.")


def _cell(found: Evidence) -> str:
    return wording.shares(found) or wording.numbers(found) or "can't be measured"
