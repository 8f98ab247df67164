"""What a verdict rests on, and what played no part in it."""

from collections.abc import Iterable, Iterator

from kbeval.judging.case import Case, Findings
from kbeval.judging.verdict import Grounds, Judgement
from kbeval.model.formulas import Formula, Statement, leaves
from kbeval.model.rules import Clash

_NOT_RUN = "not checked"  # how the reason of a check begins, where it applies and could not run


def in_play(case: Case, name: str) -> bool:
    """Whether the assumptions bring its rules into play, and no check withholds them."""
    return name in case.reasoner.consulted and any(_would_rule_out(case, name))


def _would_rule_out(case: Case, name: str) -> Iterator[tuple[Findings, str]]:
    """Findings in which a value of this condition rules out an answer, with that answer."""
    possible = case.reasoner.possible
    others = {other: values for other, values in case.found.items() if other != name}
    for known in (_checks(case, others), others):
        for value in case.rules.conditions[name].values:
            then = {**known, name: (value,)}
            left = possible(then)
            yield from ((then, answer) for answer in possible(known) if answer not in left)


def _checks(case: Case, findings: Findings) -> Findings:
    return {n: values for n, values in findings.items() if case.measurements[n].alpha is not None}


def grounds(case: Case, found: Judgement, quoted: Iterable[str]) -> Grounds:
    """Of the verdict, and of the numbers that are quoted with it."""
    names = set(_relied_on(case, found, list(quoted)))
    givens = case.rules.givens
    checked = (name for name in case.rules.assumable if name in names and name not in givens)
    return Grounds(tuple(givens[name] for name in givens if name in names), tuple(checked))


def _relied_on(case: Case, found: Judgement, quoted: list[str]) -> Iterator[str]:
    clashes = [found.clash] if found.clash else list(found.ruled_out.values())
    used = {name for clash in clashes for name in clash.findings}
    for name in quoted:
        if name not in used and name in case.reasoner.consulted:
            supposed = next(_would_rule_out(case, name), None)
            clashes += [case.reasoner.clash(*supposed)] if supposed else []
    for clash in clashes:
        yield from (given.condition for given in clash.givens)
        yield from _stood_in_for(case, clash)
        for name in clash.findings:
            if not found.conditions[name].guard:
                yield from _read_by_tester(case, name)
    for prefix, module in found.modules.items():
        own = [name.removeprefix(f"{prefix}.") for name in quoted if name.startswith(f"{prefix}.")]
        if own or any(name.partition(".")[0] == prefix for name in used):
            yield from (f"{prefix}.{n}" for n in _relied_on(case.modules[prefix], module, own))


def _stood_in_for(case: Case, clash: Clash) -> Iterator[str]:
    """The assumptions that follow from a check which found nothing."""
    quiet = {name for name in case.observations if case.found[name] == (False,)}
    for rule in clash.rules:
        if rule.premise and quiet.intersection(_named(rule.premise)):
            is_about_scenarios = any(not isinstance(s, Statement) for s in leaves(rule.premise))
            yield from () if is_about_scenarios else _named(rule.conclusion)


def _named(formula: Formula) -> list[str]:
    return [leaf.condition for leaf in leaves(formula) if isinstance(leaf, Statement)]


def _read_by_tester(case: Case, name: str) -> Iterator[str]:
    """An assumption may be in no rule, and yet narrow an interval."""
    call = case.rules.conditions[name].call
    for parameter in call.tester.parameters.values() if call else ():
        read = case.rules.qualified.get(parameter.given or "", parameter.given or "")
        if read in case.rules.givens:
            yield read


def idle(case: Case, found: Judgement) -> frozenset[str]:
    """Its own checks that found nothing, and designs that were not used."""
    used = {name for clash in found.ruled_out.values() for name in clash.findings}
    own = (name for name in found.own_conditions if name in case.readings)
    return frozenset(name for name in own if _is_idle(case, found, name, name in used))


def _is_idle(case: Case, found: Judgement, name: str, is_used: bool) -> bool:
    evidence, designs = found.conditions[name], case.rules.effect
    if evidence.guard:
        if evidence.values != (True,):
            return len(evidence.values) > 1 or evidence.values == (False,)
        is_beside = found.status == "decided" and found.effect is not None and not is_used
        return is_beside and not _bears_on_a_given(case, name)
    if evidence.measured:
        is_rival = name in designs and found.effect is not None
        return is_rival and not is_used and not in_play(case, name)
    if evidence.reason.startswith(_NOT_RUN):
        return not in_play(case, name)
    if not designs:
        return False
    if found.effect or found.status != "undecided":
        return True
    if name not in designs and _can_refute(case, name):
        return True
    return not in_play(case, name) and (
        name not in designs or any(design in case.measurements for design in designs)
    )


def _bears_on_a_given(case: Case, name: str) -> bool:
    """Whether a check stands in for an assumption that was given, and so is overruled."""
    rules = (rule for rule in case.rules.rules if rule.premise and name in _named(rule.premise))
    return any(each in case.rules.givens for rule in rules for each in _named(rule.conclusion))


def _can_refute(case: Case, name: str) -> bool:
    known, values = _checks(case, case.found), case.rules.conditions[name].values
    return any(not case.reasoner.possible({**known, name: (value,)}) for value in values)
