"""The grid of scenarios against conditions: what each expects, and what ruled it out."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from kbeval.judging.verdict import Judgement
from kbeval.judging.views import wording
from kbeval.model.evidence import Evidence
from kbeval.model.formulas import Statement, leaves
from kbeval.model.rules import Clash, RuleBase
from kbeval.report.budget import Budget, Excerpt

_ACROSS = 4  # scenarios side by side, as many as a phone holds


@dataclass(frozen=True)
class Cell:
    # "jointly": it rules the scenario out only together with other findings.
    state: Literal["out", "jointly", "fits", "open"]
    expects: str  # empty where it allows any value


@dataclass(frozen=True)
class Grid:
    tables: list[list[str]]  # the scenarios of each
    conditions: list[str]
    rest_scenarios: int
    rest_conditions: int


def scenarios(judgement: Judgement, rules: RuleBase, budget: Budget, most: int) -> Excerpt[str]:
    def rank(name: str) -> tuple[bool, bool]:
        return name not in judgement.shown, name not in judgement.possible

    return budget.some(rules.scenarios, most, rank)


def lay_out(judgement: Judgement, rules: RuleBase, budget: Budget, detail: bool = True) -> Grid:
    names = scenarios(judgement, rules, budget, 24)
    telling = [
        name
        for name in by_weight(judgement, detail)
        if judgement.conditions[name].measured
        or len({expected[name] for expected in judgement.expected.values()}) > 1
    ]
    conditions = budget.some(telling, 30)
    across = math.ceil(len(names) / math.ceil(len(names) / _ACROSS))
    tables = [names.kept[at : at + across] for at in range(0, len(names), across)]
    return Grid(tables if telling else [], conditions.kept, names.rest, conditions.rest)


def cell(judgement: Judgement, rules: RuleBase, scenario: str, condition: str) -> Cell:
    found, allowed = judgement.conditions[condition], judgement.expected[scenario][condition]
    anything = len(allowed) == len(rules.conditions[condition].values)
    expects = "" if anything else wording.values(allowed, found)
    clash = judgement.ruled_out.get(scenario)
    if allowed and not set(allowed) & set(found.values):
        return Cell("out", expects)
    if clash and condition in clash.findings:
        return Cell("jointly", expects)
    return Cell("fits" if set(found.values) <= set(allowed) else "open", expects)


def shown(judgement: Judgement, detail: bool) -> dict[str, Evidence]:
    """Its own conditions. Only the detail has those that played no part."""
    own = judgement.own_conditions.items()
    return {name: found for name, found in own if detail or name not in judgement.idle}


def passed(found: Evidence) -> bool:
    """Whether this is a check on an assumption that found nothing against it."""
    return found.quiet or (found.guard and len(found.values) > 1)


def by_weight(judgement: Judgement, detail: bool = True) -> list[str]:
    """Its own but the passed checks: first what ruled something out, last the unmeasured."""
    deciding = {name for clash in judgement.ruled_out.values() for name in clash.findings}
    names = [name for name, found in shown(judgement, detail).items() if not passed(found)]
    return sorted(names, key=lambda n: (n not in deciding, not judgement.conditions[n].measured))


def with_modules(judgement: Judgement) -> list[str]:
    """The same, and then each module's."""
    inner = (f"{name}.{each}" for name, m in judgement.modules.items() for each in with_modules(m))
    return [*by_weight(judgement), *inner]


def aside(judgement: Judgement, listed: Iterable[str], detail: bool) -> list[tuple[str, Evidence]]:
    """The passed checks, and those of the listed conditions that could not be measured."""
    names = set(listed)
    return [
        (name, found)
        for name, found in shown(judgement, detail).items()
        if passed(found) or (name in names and not found.measured)
    ]


def essential(clash: Clash, judgement: Judgement) -> Clash:
    """Without the looks that found nothing, and the rules by which they stand in."""
    quiet = {name for name, found in judgement.conditions.items() if found.quiet}
    rules = tuple(
        rule
        for rule in clash.rules
        if not rule.premise
        or not all(isinstance(s, Statement) and s.condition in quiet for s in leaves(rule.premise))
    )
    findings = tuple(name for name in clash.findings if name not in quiet)
    return replace(clash, rules=rules, findings=findings) if findings else clash
