"""`check --cases`: which rules the past refutes or never tried, and what they would decide."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from kbeval.logic.cases import Cases, Cells, PastCase, read_cases
from kbeval.logic.causes import Causes
from kbeval.logic.checkup import Checkup
from kbeval.logic.clashes import Clashes
from kbeval.logic.constraints import (
    FALSE,
    TRUE,
    Among,
    Constraint,
    conjuncts,
    gate,
    simplify,
    specialise,
)
from kbeval.logic.diagnosis import Diagnoser
from kbeval.logic.knowledge import Findings, domains_of, knowledge_of
from kbeval.logic.neighbours import Neighbours
from kbeval.logic.sat import Sat
from kbeval.logic.sealing import sealed
from kbeval.logic.trial import CaseFinding, Tally, Trial
from kbeval.model.formulas import Scenario, Statement, leaves
from kbeval.model.rules import Clash, Given, RuleBase
from kbeval.model.text import count, join, shortened

_MOST_ROWS = 10  # that a message names


class _Reading(NamedTuple):
    """A rule, with one scenario true."""

    rule: int
    whole: Constraint
    premise: Constraint
    conclusion: tuple[Constraint, ...]


class _Bench:
    """Tries the rules on one case after another. Facts come with each case."""

    def __init__(self, rules: RuleBase) -> None:
        bare = replace(rules, givens={}, observed={})
        self._causes = Causes(bare) if rules.causes else None
        self._diagnoser = Diagnoser(bare) if rules.causes else None
        self._rules = self._causes.knowledge.rules if self._causes else bare
        self._knowledge, self._domains = knowledge_of(self._rules), domains_of(self._rules)
        self._neighbours = Neighbours(self._knowledge)
        self._numbers = {id(rule): n for n, rule in enumerate(self._rules.rules)}
        self._of_scenario: dict[str | None, list[int]] = defaultdict(list)
        for n, rule in enumerate(self._rules.rules):
            only = rule.premise.name if isinstance(rule.premise, Scenario) else None
            self._of_scenario[only].append(n)
        self._readings = cache(self._read)
        self._clashes = cache(lambda scenario: Clashes(self._knowledge[scenario]))
        self._sat = Sat(self._rules)
        self.tested: set[int] = set()

    def outcome(self, truth: Sequence[str], findings: Findings) -> str:
        if self._diagnoser:
            possible = list(self._diagnoser.possible(findings))
        else:
            near = self._neighbours.fitting(findings)
            possible = [name for name in near if self._knowledge[name].admits(findings)]
        if not set(truth) <= set(possible):
            return "wrong" if possible else "contradicted"
        return "decided" if len(possible) == len(truth) else "undecided"

    def refuted(self, truth: Sequence[str], findings: Findings) -> list[tuple[int, ...]]:
        """Each rule that fails alone. If none does, any rules that fail together."""
        scenario = self._rules.scenarios[0] if self._causes else truth[0]
        if self._causes:
            findings = {**findings, **dict(self._causes.atoms[answer] for answer in truth)}
        known = {**self._domains, **{name: frozenset(v) for name, v in findings.items()}}
        readings = self._readings(scenario)
        for rule, _, premise, conclusion in readings:
            if rule not in self.tested and simplify(premise, known) == TRUE:
                parts = (simplify(part, known) for part in conclusion)
                self.tested.update(rule for part in parts if part in (TRUE, FALSE))
        if self._knowledge[scenario].admits(findings):
            return []
        failing: list[tuple[int, ...]] = [
            (each.rule,) for each in readings if not self._can_hold(simplify(each.whole, known))
        ]
        if not failing:
            facts = gate(True, [Among(name, known[name]) for name in findings])
            clash = self._clashes(scenario).find({}, facts)
            failing = [tuple(self._numbers[id(rule)] for rule in clash.rules)]
        self.tested.update(*failing)
        return failing

    def _can_hold(self, constraint: Constraint) -> bool:
        if isinstance(constraint, Among) or not constraint.parts:
            return constraint != FALSE
        return self._sat.holds([self._sat.literal(constraint)])

    def _read(self, scenario: str) -> list[_Reading]:
        readings = []
        for n in (*self._of_scenario[scenario], *self._of_scenario[None]):
            rule = self._rules.rules[n]
            premise = specialise(rule.premise, scenario, self._domains) if rule.premise else TRUE
            if premise != FALSE:
                conclusion = specialise(rule.conclusion, scenario, self._domains)
                whole = specialise(rule.formula, scenario, self._domains)
                readings.append(_Reading(n, whole, premise, conjuncts(conclusion) or (TRUE,)))
        return readings


def tried(checkup: Checkup, rules: RuleBase, cells: Cells) -> Trial:
    """The checkup, with what the cases add to it."""
    rules = sealed(rules)
    cases, bench = read_cases(rules, cells), _Bench(rules)
    # An assumption fills a blank cell, and yields to a full one.
    assumed = {fact.condition: fact.values for fact in rules.facts}
    outcomes, refuting = Counter[str](), defaultdict[tuple[int, ...], list[PastCase]](list)
    for case, rows in cases.rows.items():
        findings = {**assumed, **{name: (value,) for name, value in case.facts}}
        outcomes[bench.outcome(case.truth, findings)] += len(rows)
        for numbers in bench.refuted(case.truth, findings):
            refuting[numbers].append(case)
    faults = [_refuted(rules, cases, *pair) for pair in sorted(refuting.items())]
    untested = [r for n, r in enumerate(rules.rules) if n not in bench.tested and not r.module]
    hint = "No case has its premise true and its conclusion filled in."
    notes = [
        CaseFinding("untested-rule", f"no case tests `{r.text}`", hint, r.span) for r in untested
    ]
    found = [*faults, *notes, *_against(rules.facts, cases), *_unused(cases), *checkup.findings]
    tally = Tally(
        total=outcomes.total(),
        **{kind: outcomes[kind] for kind in ("decided", "undecided", "wrong", "contradicted")},
        left_out=cases.unresolved,
        refuted_rules=len(faults),
        untested_rules=len(untested),
    )
    return Trial(checkup.name, tuple(sorted(found, key=lambda f: f.severity != "fault")), tally)


def _refuted(
    rules: RuleBase, cases: Cases, numbers: Sequence[int], against: Sequence[PastCase]
) -> CaseFinding:
    broken = tuple(rules.rules[n] for n in numbers)
    rows, where = _rows(cases, against)
    named = {
        s.condition for rule in broken for s in leaves(rule.formula) if isinstance(s, Statement)
    }
    blank = {name for case in against for name in named.difference(dict(case.facts))}
    assumed = [fact for fact in rules.facts if fact.condition in blank]
    if len(broken) == 1:
        message, hint = f"`{broken[0].text}` fails in {where}", "Weaken it, or correct the cases."
    else:
        message = f"{len(broken)} rules cannot all hold in {where}"
        hint = "Weaken one of these, or correct the cases."
    clash = Clash(broken, tuple(assumed))
    return CaseFinding("refuted-rule", message, hint, broken[-1].span, clash=clash, rows=rows)


def _against(assumptions: Sequence[Given], cases: Cases) -> Iterator[CaseFinding]:
    for given in assumptions:
        others = [
            case
            for case in cases.rows
            if any(name == given.condition and v not in given.values for name, v in case.facts)
        ]
        if others:
            rows, where = _rows(cases, others)
            message, hint = f"`{given}` is assumed, but not so in {where}", "Each row was believed."
            yield CaseFinding("unmet-assumption", message, hint, given.span, rows=rows)


def _unused(cases: Cases) -> Iterator[CaseFinding]:
    if cases.unused:
        names = shortened([f"`{name}`" for name in cases.unused], _MOST_ROWS)
        message = f"{count(len(cases.unused), 'column')} of {cases.title} went unread: {names}"
        yield CaseFinding("unused-column", message, "A column is read if a condition has its name.")


def _rows(cases: Cases, some: Sequence[PastCase]) -> tuple[tuple[int, ...], str]:
    """Their numbers, and the words for them."""
    rows = tuple(sorted(row for case in some for row in cases.rows[case]))
    words = list(map(str, rows))
    listed = shortened(words, _MOST_ROWS) if len(rows) > _MOST_ROWS else join(words)
    return rows, f"row{'s' * (len(rows) > 1)} {listed} of {cases.title}"
